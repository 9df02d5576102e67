// A premultiplied pixel as it goes on the wire, in floats.

alias Pixel = vec4u;

fn pack(colour: vec4f) -> Pixel {
    return bitcast<vec4u>(colour);
}

fn unpack(pixel: Pixel) -> vec4f {
    return bitcast<vec4f>(pixel);
}

fn is_filled(pixel: Pixel) -> bool {
    return any(pixel != Pixel());
}
