// A premultiplied pixel as it goes on the wire, in half floats.

alias Pixel = vec2u;

fn pack(colour: vec4f) -> Pixel {
    return vec2u(pack2x16float(colour.rg), pack2x16float(colour.ba));
}

fn unpack(pixel: Pixel) -> vec4f {
    return vec4f(unpack2x16float(pixel.x), unpack2x16float(pixel.y));
}

fn is_filled(pixel: Pixel) -> bool {
    return any(pixel != Pixel());
}
