// Blends another GPU's rectangle behind this GPU's.

struct Merge {
    size: vec2u,
}

var<immediate> merge: Merge;
// Both are rectangles of that size, row by row.
@group(0) @binding(0) var<storage, read_write> front: array<Pixel>;
@group(0) @binding(1) var<storage, read> behind: array<Pixel>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= merge.size) {
        return;
    }
    let index = id.y * merge.size.x + id.x;
    let colour = unpack(front[index]);
    front[index] = pack(colour + (1.0 - colour.a) * unpack(behind[index]));
}
