// The premultiplied pixels of one rectangle, row by row, in the format that goes on the wire.
// A pixel is 1, 2 or 4 words: rgba8, rgba16f or rgba32f.

@group(0) @binding(0) var<storage, read_write> pixels: array<u32>;

fn load_pixel(index: u32, words: u32) -> vec4f {
    let at = index * words;
    if words == 1u {
        return unpack4x8unorm(pixels[at]);
    }
    if words == 2u {
        return vec4f(unpack2x16float(pixels[at]), unpack2x16float(pixels[at + 1u]));
    }
    return bitcast<vec4f>(vec4u(pixels[at], pixels[at + 1u], pixels[at + 2u], pixels[at + 3u]));
}

fn store_pixel(index: u32, words: u32, colour: vec4f) {
    let at = index * words;
    if words == 1u {
        pixels[at] = pack4x8unorm(colour);
    } else if words == 2u {
        pixels[at] = pack2x16float(colour.rg);
        pixels[at + 1u] = pack2x16float(colour.ba);
    } else {
        let bits = bitcast<vec4u>(colour);
        pixels[at] = bits.r;
        pixels[at + 1u] = bits.g;
        pixels[at + 2u] = bits.b;
        pixels[at + 3u] = bits.a;
    }
}
