/// Every column that has a meaning, in the order in which a sweep writes them.
pub const COLUMNS: [&str; 37] = [
    "width",
    "height",
    "nodes",
    "ranks_per_node",
    "ranks",
    "gpus",
    "scheme",
    "pixel_bytes",
    "sparse",
    "gather",
    "active_fraction",
    "latency_us",
    "link_gbps",
    "memory_gbps",
    "blend_ns",
    "volume_x",
    "volume_y",
    "volume_z",
    "voxel_bytes",
    "render_min_ms",
    "render_mean_ms",
    "render_max_ms",
    "bin0",
    "bin1",
    "bin2",
    "bin3",
    "bin4",
    "bin5",
    "bin6",
    "bin7",
    "bin8",
    "bin9",
    "render_slowest_ms",
    "frame_ms",
    "frame_p95_ms",
    "renderer",
    "origin",
];

/// Columns that may stand in for others: for `width` and `height`, and twice for `frame_ms`.
pub const ALIASES: [&str; 3] = ["image", "fps", "frame_s"];

/// A header without its case, and with one underscore between its words.
pub(super) fn key(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| c.is_whitespace() || "_-()[]".contains(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let joined = words.concat();
    let known = |column: &&str| column.bytes().filter(|b| *b != b'_').eq(joined.bytes());
    let column = COLUMNS.into_iter().find(known);
    column.map_or_else(|| words.join("_"), str::to_owned)
}

/// The column that an unknown `key` may have been meant as.
///
/// Unknown columns pass through, so a misspelt one would otherwise be left out in silence.
pub fn resembled_column(key: &str) -> Option<&'static str> {
    const OTHER_NAMES: [(&str, &str); 9] = [
        ("network bandwidth", "link_gbps"),
        ("latency", "latency_us"),
        ("pixel", "pixel_bytes"),
        ("image_size resolution", "image"),
        ("node_count num_nodes n_nodes", "nodes"),
        ("volume volume_size", "volume_x"),
        ("render_ms render_time render_mean", "render_mean_ms"),
        ("frame_time frametime frame_time_ms time_ms", "frame_ms"),
        ("frame_rate framerate frames_per_second", "fps"),
    ];
    if COLUMNS.contains(&key) || ALIASES.contains(&key) {
        return None;
    }
    let other = OTHER_NAMES.iter().find(|(names, _)| names.split(' ').any(|name| name == key));
    other.map(|(_, column)| *column).or_else(|| {
        let distance = |column: &&str| strsim::osa_distance(key, column);
        let nearest = COLUMNS.into_iter().chain(["image"]).min_by_key(distance);
        nearest.filter(|column| distance(column) <= 1 + column.len() / 12)
    })
}
