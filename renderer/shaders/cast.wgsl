// Marches one ray for each pixel through one brick, from front to back.
//
// Sample k of a ray lies k + 1/2 steps from the eye, whichever brick holds it. Two bricks compute
// their common face's distance from the same numbers, so each sample is taken exactly once.
//
// A ray passes over the cells in which no sample would show. It takes the other samples where it
// would have without that, so the picture is the same.
//
// Each entry point calls `march` with constants, so the driver compiles one loop with only what that
// case needs. `main` is the ordinary case.

struct View {
    // In the whole volume's voxel coordinates.
    eye: vec3f,
    // Whether the pixels already hold what is in front of this brick.
    resume: u32,
    // World directions: of the image's first pixel, and to the next pixel across and down.
    first_ray: vec3f,
    count: u32,
    across: vec3f,
    // A ray that has met a cell which is not empty takes so many samples before it looks again.
    least_run: f32,
    down: vec3f,
    // One row of workgroups draws so many rows below the one before it, and on from the top.
    row_stride: u32,
    // The rectangle to draw.
    corner: vec2u,
    size: vec2u,
}

struct Brick {
    // The box that has all of its visible voxels.
    low: vec3f,
    // Take a texel to its place in an even transfer table.
    value_scale: f32,
    high: vec3f,
    value_offset: f32,
    // The voxel at the texture's origin.
    texture_low: vec3f,
    // The texel of a voxel that has no value.
    empty: f32,
    // One voxel in texture coordinates.
    texture_from_voxel: vec3f,
    entries_per_stretch: f32,
    last_cell: vec3f,
    // One voxel in cells.
    cell_from_voxel: f32,
    // The voxels that one step along each world axis covers, as columns.
    voxels_per_step: mat3x3f,
    // Take a texel to its place in each of the table's stretches.
    stretch_scales: mat4x4f,
    stretch_offsets: mat4x4f,
}

var<immediate> view: View;
// The rectangle, row by row.
@group(0) @binding(0) var<storage, read_write> pixels: array<Pixel>;
// Rays, samples and early stops, each as a low and a high word.
@group(0) @binding(1) var<storage, read_write> counters: array<atomic<u32>, 6>;
@group(0) @binding(2) var<uniform> brick: Brick;
@group(0) @binding(3) var voxels: texture_3d<f32>;
@group(0) @binding(4) var linear: sampler;
// Premultiplied colour and opacity of one step.
@group(0) @binding(5) var transfer: texture_1d<f32>;
// For each cell, the distance in cells to the nearest of the other kind. It is negative if the cell is empty.
@group(0) @binding(6) var distances: texture_3d<i32>;
@group(0) @binding(7) var unfiltered: sampler;

const ENTRIES = 4096.0;
// What lies behind this little light changes no channel by more than half of 1/255.
const OPAQUE = 0.5 / 255.0;

// How a sample is taken: by the sampler, from the voxels that are not empty, or from the nearest.
const LINEAR = 0;
const AROUND_GAPS = 1;
const NEAREST = 2;
// How the table's entries are spaced.
const EVEN = 0;
const IN_STRETCHES = 1;
// A quarter of the distance between two 16-bit texels.
const SAME_TEXEL = 0.25 / 65535.0;

fn texel(voxel: vec3f) -> f32 {
    let last = vec3f(textureDimensions(voxels)) - 1.0;
    return textureLoad(voxels, vec3i(clamp(voxel - brick.texture_low, vec3f(0.0), last)), 0).r;
}

// The sum of weight times texel, and of weight, over those voxels of a 2 x 2 square that have a value.
fn weigh_square(corner: vec3f, weights: vec4f) -> vec2f {
    let texels = vec4f(
        texel(corner),
        texel(corner + vec3f(1.0, 0.0, 0.0)),
        texel(corner + vec3f(0.0, 1.0, 0.0)),
        texel(corner + vec3f(1.0, 1.0, 0.0)),
    );
    let kept = select(weights, vec4f(0.0), abs(texels - brick.empty) < vec4f(SAME_TEXEL));
    return vec2f(dot(kept, texels), dot(kept, vec4f(1.0)));
}

// Trilinear interpolation in which empty voxels have no weight. The nearest must not be one.
fn interpolate_around_gaps(place: vec3f) -> f32 {
    let corner = floor(place - 0.5);
    let far = place - 0.5 - corner;
    let near = 1.0 - far;
    let square = vec4f(near.x, far.x, near.x, far.x) * vec4f(near.y, near.y, far.y, far.y);
    let sums = weigh_square(corner, square * near.z)
        + weigh_square(corner + vec3f(0.0, 0.0, 1.0), square * far.z);
    return sums.x / sums.y;
}

// How far `value` has come through each of four stretches, from 0 to 1.
fn progress(value: f32, scales: vec4f, offsets: vec4f) -> vec4f {
    return saturate(value * scales + offsets);
}

fn entry_in_stretches(value: f32) -> f32 {
    let passed = progress(value, brick.stretch_scales[0], brick.stretch_offsets[0])
        + progress(value, brick.stretch_scales[1], brick.stretch_offsets[1])
        + progress(value, brick.stretch_scales[2], brick.stretch_offsets[2])
        + progress(value, brick.stretch_scales[3], brick.stretch_offsets[3]);
    return dot(passed, vec4f(1.0)) * brick.entries_per_stretch + 0.5;
}

fn add_to_counter(counter: u32, amount: u32) {
    let before = atomicAdd(&counters[2u * counter], amount);
    if before + amount < before {
        atomicAdd(&counters[2u * counter + 1u], 1u);
    }
}

struct Ray {
    // One step in voxels.
    stride: vec3f,
    // Sample 0 and one step, in texture coordinates.
    start: vec3f,
    along: vec3f,
    // Take a texel to its coordinate in an even table. A software device would read the brick's own
    // numbers anew for each sample.
    table_scale: f32,
    table_offset: f32,
}

// The premultiplied colour of a ray's sample.
fn sample(ray: Ray, at: f32, sampling: i32, spacing: i32) -> vec4f {
    var value: f32;
    var is_empty = false;
    if sampling == LINEAR {
        value = textureSampleLevel(voxels, linear, ray.start + at * ray.along, 0.0).r;
    } else {
        // In the whole volume's coordinates, so that every brick would find the same voxel.
        let place = view.eye + (at + 0.5) * ray.stride;
        value = texel(floor(place));
        is_empty = abs(value - brick.empty) < SAME_TEXEL;
        if sampling == AROUND_GAPS && !is_empty {
            value = interpolate_around_gaps(place);
        }
    }
    var entry = value * ray.table_scale + ray.table_offset;
    if spacing == IN_STRETCHES {
        entry = entry_in_stretches(value) / ENTRIES;
    }
    // A sampler's own clamp comes too late for a coordinate that overflows its integers.
    return select(textureSampleLevel(transfer, unfiltered, saturate(entry), 0.0), vec4f(0.0), is_empty);
}

// An invocation's pixel. Eight that run in step take 4 x 2 pixels, whose rays are more alike than a row's.
fn pixel_of(id: vec2u) -> vec2u {
    let rows = (view.size.y + 7u) / 8u;
    let top = id.y / 8u * view.row_stride % rows * 8u;
    return vec2u((id.x & ~4u) | ((id.y & 1u) << 2u), top | (id.y & 6u) | ((id.x >> 2u) & 1u));
}

fn march(invocation: vec3u, sampling: i32, spacing: i32) {
    let id = pixel_of(invocation.xy);
    if any(id >= view.size) {
        return;
    }
    let index = id.y * view.size.x + id.x;
    let pixel = vec2f(view.corner + id);
    let direction = normalize(view.first_ray + pixel.x * view.across + pixel.y * view.down);
    // A ray that runs along a face is tilted into one of the two bricks.
    let straight = brick.voxels_per_step * direction;
    let stride = select(straight, vec3f(1e-12), abs(straight) < vec3f(1e-12));

    let to_low = (brick.low - view.eye) / stride;
    let to_high = (brick.high - view.eye) / stride;
    let near = min(to_low, to_high);
    let far = max(to_low, to_high);
    let first = ceil(max(max(near.x, near.y), max(near.z, 0.0)) - 0.5);
    let end = ceil(min(min(far.x, far.y), far.z) - 0.5);

    var colour = vec4f(0.0);
    if view.resume != 0u {
        colour = unpack(pixels[index]);
    }
    let entry = view.eye - brick.texture_low + 0.5 * stride;
    let ray = Ray(
        stride,
        entry * brick.texture_from_voxel,
        stride * brick.texture_from_voxel,
        brick.value_scale * ((ENTRIES - 1.0) / ENTRIES),
        (brick.value_offset * (ENTRIES - 1.0) + 0.5) / ENTRIES,
    );
    let cell_start = (entry - 0.5) * brick.cell_from_voxel;
    let cell_along = stride * brick.cell_from_voxel;
    let per_cell = 1.0 / cell_along;
    let ahead = select(vec3f(-1.0), vec3f(1.0), stride > vec3f(0.0));
    var at = first;
    var taken = 0.0;
    // Loops test at their ends, since a software device runs a whole turn to leave at the start.
    if at < end && 1.0 - colour.a > OPAQUE {
        loop {
            var until: f32;
            loop {
                let cell = clamp(floor(cell_start + at * cell_along), vec3f(0.0), brick.last_cell);
                let distance = f32(textureLoad(distances, vec3i(cell), 0).r);
                let exits = (cell + 0.5 + ahead * (abs(distance) - 0.5) - cell_start) * per_cell;
                until = max(ceil(min(exits.x, min(exits.y, exits.z))), at + 1.0);
                at = select(at, until, distance < 0.0);
                continuing {
                    break if (distance > 0.0) | (at >= end);
                }
            }
            until = min(max(until, at + view.least_run), end);
            if at < end {
                taken -= at;
                loop {
                    colour += (1.0 - colour.a) * sample(ray, at, sampling, spacing);
                    at += 1.0;
                    continuing {
                        break if (at >= until) | (1.0 - colour.a <= OPAQUE);
                    }
                }
                taken += at;
            }
            continuing {
                break if (at >= end) | (1.0 - colour.a <= OPAQUE);
            }
        }
    }
    pixels[index] = pack(colour);

    if view.count != 0u && taken > 0.0 {
        add_to_counter(0u, 1u);
        add_to_counter(1u, u32(taken));
        add_to_counter(2u, u32(at < end));
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    march(id, LINEAR, EVEN);
}

@compute @workgroup_size(8, 8)
fn linear_in_stretches(@builtin(global_invocation_id) id: vec3u) {
    march(id, LINEAR, IN_STRETCHES);
}

@compute @workgroup_size(8, 8)
fn around_gaps(@builtin(global_invocation_id) id: vec3u) {
    march(id, AROUND_GAPS, EVEN);
}

@compute @workgroup_size(8, 8)
fn around_gaps_in_stretches(@builtin(global_invocation_id) id: vec3u) {
    march(id, AROUND_GAPS, IN_STRETCHES);
}

@compute @workgroup_size(8, 8)
fn nearest(@builtin(global_invocation_id) id: vec3u) {
    march(id, NEAREST, EVEN);
}

@compute @workgroup_size(8, 8)
fn nearest_in_stretches(@builtin(global_invocation_id) id: vec3u) {
    march(id, NEAREST, IN_STRETCHES);
}
