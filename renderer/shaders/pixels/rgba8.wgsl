// A premultiplied pixel as it goes on the wire, with a byte for each channel.

alias Pixel = u32;

fn pack(colour: vec4f) -> Pixel {
    return pack4x8unorm(colour);
}

fn unpack(pixel: Pixel) -> vec4f {
    return unpack4x8unorm(pixel);
}

fn is_filled(pixel: Pixel) -> bool {
    return pixel != 0u;
}
