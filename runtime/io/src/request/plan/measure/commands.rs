//! The commands that profile a job, run it and calibrate on it.

use std::fmt::Display;

use framecast::{Profile, Scene, Settings};

use super::files::Files;
use super::shell::{CommandLine, Data, quoted};
use crate::counts::show_counts;
use crate::request::plan::words;

/// A larger volume is profiled on a sample of its bricks, within this time.
const LARGE_VOLUME_BYTES: f64 = (1 << 30) as f64;
const BUDGET: &str = "5min";

/// A file's name, without the digest that a profile records after it.
fn without_digest(text: &str) -> &str {
    let before_digest = text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
    before_digest.map_or(text, |(file, _)| file)
}

/// The text of a scene's view, by the name that both a flag and a sweep's key have. Defaults are left out.
fn look(scene: &Scene) -> Vec<(&'static str, &str)> {
    let mut rest = scene.transfer();
    let mut options = Vec::new();
    for name in ["fill", "range", "preset"] {
        if let Some((before, value)) = rest.rsplit_once(&format!(", {name} ")) {
            options.push((name, value));
            rest = before;
        }
    }
    let transfer = without_digest(rest);
    options.extend((transfer != "default").then_some(("transfer", transfer)));
    options.reverse();
    options
}

/// The same for its numbers.
fn camera(scene: &Scene) -> impl Iterator<Item = (&'static str, f64)> {
    [("zoom", scene.zoom()), ("step", scene.step())].into_iter().filter(|(_, value)| *value != 1.0)
}

/// Adds both, and how empty space was treated, if there is a `scene`.
pub fn with_view(mut line: CommandLine, scene: Option<&Scene>) -> CommandLine {
    for (name, text) in scene.into_iter().flat_map(look) {
        line = line.flag(name, text);
    }
    for (name, number) in scene.into_iter().flat_map(camera) {
        line = line.flag(name, number);
    }
    line.switch("no-skip", scene.is_some_and(|scene| !scene.skips_empty_space()))
}

/// Starts `program` on so many `ranks`, in nodes like those of `settings`.
pub fn launched(program: &str, ranks: impl Display, settings: &Settings) -> CommandLine {
    let each = settings.ranks_per_node();
    CommandLine::new(format!("mpirun -np {ranks} --map-by ppr:{each}:node {program}"))
}

/// Adds the ranks of a node and the GPUs of a rank, where there are several.
fn with_node(line: CommandLine, settings: &Settings) -> CommandLine {
    let several = |count: u32| (count > 1).then_some(count);
    line.optional("ranks-per-node", several(settings.ranks_per_node()))
        .optional("gpus", several(settings.gpus()))
}

/// Profiles with our renderer, in the view of an `earlier` profile of ours. Without one, the data has
/// the job's size and the default view.
pub fn profile(
    settings: &Settings,
    earlier: Option<&Profile>,
    data: Data<'_>,
    nodes: &[u32],
    files: &Files,
) -> String {
    let scene = earlier.and_then(Profile::scene);
    let is_large = settings.volume().is_some_and(|volume| volume.bytes() > LARGE_VOLUME_BYTES);
    let line = CommandLine::new("framecast-render profile")
        .data(data)
        .optional("rescale", scene.and(settings.volume()))
        .flag("image", settings.image())
        .flag("pixel", settings.pixel())
        .optional("camera-path", scene.and_then(Scene::camera_path).map(without_digest));
    with_node(with_view(line, scene), settings)
        .flag("nodes", show_counts(nodes))
        .optional("budget", is_large.then_some(BUDGET))
        .writing(&files.profile)
}

/// Profiles with ParaView.
pub fn profile_paraview(
    settings: &Settings,
    data: Data<'_>,
    nodes: &[u32],
    files: &Files,
) -> String {
    let line =
        CommandLine::new("framecast measure paraview").data(data).flag("image", settings.image());
    with_node(line, settings).flag("nodes", show_counts(nodes)).writing(&files.profile)
}

/// Times ParaView's real frames on so many `ranks`. Without `--displays`, all ranks of a node would
/// draw on its first GPU.
pub fn paraview_job(settings: &Settings, data: Data<'_>, ranks: impl Display) -> CommandLine {
    let displays = Vec::from_iter((0..settings.ranks_per_node()).map(|gpu| gpu.to_string()));
    launched("framecast measure paraview", ranks, settings)
        .data(data)
        .flag("image", settings.image())
        .switch("interactive", settings.is_interactive())
        .optional("displays", (displays.len() > 1).then(|| displays.join(",")))
}

/// Runs ParaView on each count of `nodes`, and calibrates on those runs.
pub fn run_paraview(settings: &Settings, data: Data<'_>, nodes: &[u32], files: &Files) -> String {
    let each = settings.ranks_per_node();
    let ranks = Vec::from_iter(nodes.iter().map(|count| (count * each).to_string())).join(" ");
    let run = paraview_job(settings, data, "$n");
    let Files { runs, cluster, .. } = files;
    format!(
        "for n in {ranks}; do {}; done && framecast calibrate {runs} -o {cluster}",
        run.flag("network", words::network(settings.network())).writing(runs)
    )
}

/// Makes a profile of another renderer's timings.
pub fn import(settings: &Settings, profile: Option<&Profile>, files: &Files) -> String {
    CommandLine::new(format!("framecast import timings {}", files.timings))
        .flag("image", settings.image())
        .optional("volume", settings.volume())
        .flag("pixel", settings.pixel())
        .optional("renderer", profile.map(Profile::renderer))
        .writing(&files.profile)
}

/// The lines of a sweep's file, up to its `[render]` table's volume.
fn sweep_file(settings: &Settings, scene: &Scene, nodes: &[u32]) -> Vec<String> {
    let mut lines = vec![format!("images = [\"{}\"]", settings.image())];
    lines.extend(settings.volume().map(|volume| format!("volumes = [\"{volume}\"]")));
    lines.extend([
        format!("nodes = {nodes:?}"),
        format!("ranks_per_node = {}", settings.ranks_per_node()),
        format!("schemes = [\"{}\"]", settings.scheme()),
        format!("pixel = \"{}\"", settings.pixel()),
        format!("sparse = {}", settings.active_fraction().is_some()),
        format!("gather = {}", settings.gather()),
        "[render]".to_owned(),
        format!("gpus = {}", settings.gpus()),
    ]);
    lines.extend(look(scene).into_iter().map(|(name, text)| toml_text(name, text)));
    lines.extend(camera(scene).map(|(name, number)| format!("{name} = {number:?}")));
    lines.extend((!scene.skips_empty_space()).then(|| "no_skip = true".to_owned()));
    lines
}

/// A string of JSON is one of TOML too.
fn toml_text(key: &str, text: &str) -> String {
    format!("{key} = {}", serde_json::Value::from(text))
}

/// Writes a sweep's file, runs it with our renderer, and calibrates on its runs.
pub fn sweep(
    settings: &Settings,
    scene: &Scene,
    data: Data<'_>,
    nodes: &[u32],
    files: &Files,
) -> String {
    let mut lines =
        Vec::from_iter(sweep_file(settings, scene, nodes).iter().map(|one| quoted(one)));
    lines.push(match data {
        Data::File(name) => quoted(&toml_text("volume", name)),
        Data::Variable => "\"volume = '''$VOLUME'''\"".to_owned(),
    });
    let each = settings.ranks_per_node();
    let ranks = nodes.last().map_or(each, |most| most * each);
    let Files { sweep, sweep_folder, cluster, .. } = files;
    let run = launched(&format!("framecast-render sweep {sweep}"), ranks, settings);
    format!(
        "printf '%s\\n' {} > {sweep} && {} && \
         framecast calibrate {sweep_folder}/runs.csv -o {cluster}",
        lines.join(" "),
        run.writing(sweep_folder)
    )
}

/// Calibrates on frame times that the user measured, with the render times of the file `profile`.
pub fn calibrate(settings: &Settings, profile: Option<&str>, files: &Files) -> String {
    let line = CommandLine::new(format!("framecast calibrate {}", files.runs))
        .optional("profile", profile)
        .optional("renderer", settings.renderer())
        .flag("image", settings.image())
        .optional("volume", settings.volume())
        .flag("network", words::network(settings.network()))
        .flag("scheme", settings.scheme())
        .flag("pixel", settings.pixel())
        .switch("sparse", settings.active_fraction().is_some())
        .switch("no-gather", !settings.gather());
    with_node(line, settings).writing(&files.cluster)
}
