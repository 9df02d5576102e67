// Brings a rectangle of the picture in the CPU's memory up to date.
//
// Only pixels that are filled cross the bus, and zeros for those that were filled a frame earlier.
// A workgroup walks along one tile of a row, so its writes are neighbours, and so few run that
// the next strip is cast beside them.

struct Delivery {
    corner: vec2u,
    size: vec2u,
    // The pixels in a row of the picture.
    width: u32,
    // The index in `picture` at which the rectangle's first row begins.
    first_row: u32,
    // Whether `strip` has the rectangle's pixels. Otherwise they are empty.
    is_drawn: u32,
}

const LANES = 64u;
// An invocation has every 64th pixel of a tile, and a bit for each of them.
const TILE = 32u * LANES;

var<immediate> delivery: Delivery;
@group(0) @binding(0) var<storage, read> strip: array<Pixel>;
@group(0) @binding(1) var<storage, read_write> picture: array<Pixel>;
// Which pixels of the picture are filled: by row, tile and lane.
@group(0) @binding(2) var<storage, read_write> filled: array<u32>;

// The first of an invocation's pixels at `x` or right of it.
fn turn_at(x: u32, first_x: u32) -> u32 {
    return min((max(x, first_x) - first_x + LANES - 1u) / LANES, 32u);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = delivery.corner.x / TILE + group.x;
    let tiles = (delivery.width + TILE - 1u) / TILE;
    let word = ((delivery.corner.y + group.y) * tiles + tile) * LANES + lane;
    let first_x = tile * TILE + lane;
    let end = turn_at(delivery.corner.x + delivery.size.x, first_x);

    var bits = filled[word];
    for (var turn = turn_at(delivery.corner.x, first_x); turn < end; turn++) {
        let x = first_x + turn * LANES;
        var pixel = Pixel();
        if delivery.is_drawn != 0u {
            pixel = strip[group.y * delivery.size.x + x - delivery.corner.x];
        }
        let bit = 1u << turn;
        if is_filled(pixel) || (bits & bit) != 0u {
            picture[delivery.first_row + group.y * delivery.width + x] = pixel;
        }
        bits = select(bits & ~bit, bits | bit, is_filled(pixel));
    }
    filled[word] = bits;
}
