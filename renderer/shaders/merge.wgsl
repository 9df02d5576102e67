// Blends another GPU's rectangle, which follows this GPU's in the same buffer, behind it.

struct Merge {
    size: vec2u,
    words: u32,
    // The index of the other rectangle's first pixel.
    behind: u32,
}

var<immediate> merge: Merge;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= merge.size) {
        return;
    }
    let index = id.y * merge.size.x + id.x;
    let front = load_pixel(index, merge.words);
    let back = load_pixel(merge.behind + index, merge.words);
    store_pixel(index, merge.words, front + (1.0 - front.a) * back);
}
