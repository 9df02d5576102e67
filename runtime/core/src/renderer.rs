//! The names of the renderers that framecast knows.

/// Our own renderer, which a query that names none is for.
pub const OUR_RENDERER: &str = "framecast-render";
/// ParaView, as answers spell it.
pub const PARAVIEW: &str = "ParaView";

/// A renderer's name and version, without the version.
pub fn without_version(renderer: &str) -> &str {
    let starts_version = |(at, space): &(usize, &str)| {
        renderer[at + space.len()..].starts_with(|c: char| c.is_ascii_digit())
    };
    let mut spaces = renderer.match_indices(char::is_whitespace);
    let end = spaces.find(starts_version).map_or(renderer.len(), |(at, _)| at);
    renderer[..end].trim()
}

/// Whether `renderer` is ParaView, in any case and of any version.
pub fn is_paraview(renderer: &str) -> bool {
    without_version(renderer).eq_ignore_ascii_case(PARAVIEW)
}
