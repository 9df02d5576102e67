//! What some answers rest on, in words: every default that they used.

use std::io::Write;
use std::path::Path;

use framecast::{Basis, LoadSource, Prediction, Predictor, Settings};

use crate::counts::counted;
use crate::digits::short;
use crate::request::flags::PredictFlags;
use crate::rounded;
use crate::terminal::printable;

/// Topics, each with what there is to say about it.
pub type Lines = Vec<(&'static str, String)>;

/// The topic that says what was measured.
pub const MEASURED: &str = "Measured";

/// One setting in words, if it has any bearing.
type Describe = fn(&Settings) -> Option<String>;

const CLUSTER: [Describe; 6] = [
    |s| Some(format!("{} Gb/s", s.network().gigabits_per_second())),
    |s| Some(format!("{} us latency", rounded(s.network().latency_us()))),
    |s| Some(format!("{} a node", counted(s.ranks_per_node(), "rank"))),
    |s| (s.ranks_per_node() > 1).then(|| format!("{} Gb/s between them", s.memory_gbps())),
    |s| Some(format!("{} a rank", counted(s.gpus(), "GPU"))),
    |s| s.gpu().map(|gpu| format!("{gpu} with {} GB", gpu.memory_bytes() as f64 / 1e9)),
];
const PIXELS: [Describe; 6] = [
    |s| Some(format!("{} bytes", s.pixel().bytes())),
    |s| Some(s.active_fraction().map_or("dense".to_owned(), filled)),
    |s| Some(s.scheme().to_string()),
    |s| Some(format!("{} ns to blend one", rounded(s.blend_ns()))),
    |s| Some(if s.gather() { "gathered on rank 0" } else { "not gathered" }.to_owned()),
    |s| s.window_ns().map(|ns| format!("{} ns a pixel of ParaView's own work", short(ns))),
];
/// The most values of one setting that are named.
const MOST_LISTED: usize = 3;

fn filled(share: f64) -> String {
    format!("sparse with {:.0}% filled", 100.0 * share)
}

/// What stands in for measured render times in `prediction`.
fn load_guess(prediction: &Prediction) -> Option<&'static str> {
    let load = prediction.load();
    match prediction.load_source() {
        LoadSource::Stated if load.is_bell() && load.min() < load.max() => Some(
            "without bins, a slowest brick as in profiled scans with this mean and longest time",
        ),
        LoadSource::Calibration => Some(
            "from the volume's size, for data, a transfer function and a view like the calibration runs'",
        ),
        LoadSource::Estimated => Some(
            "for a camera that orbits the whole volume, a sample a voxel, and rays that cross it all",
        ),
        LoadSource::Model => Some(
            "from the sizes alone, for data and a view like the runs'. Its split into render and \
             compositing is an estimate",
        ),
        _ => None,
    }
}

/// The first few values that something has had.
#[derive(Default)]
struct Seen(Vec<String>);

impl Seen {
    fn see(&mut self, text: Option<String>) {
        let has_room = self.0.len() <= MOST_LISTED;
        self.0.extend(text.filter(|text| has_room && !self.0.contains(text)));
    }

    fn text(&self) -> Option<String> {
        match self.0.len() {
            0 => None,
            1..=MOST_LISTED => Some(self.0.join(" or ")),
            _ => Some(format!("{} and others", self.0[..MOST_LISTED].join(" or "))),
        }
    }
}

/// The assumptions of any number of answers, in constant memory.
#[derive(Default)]
pub struct Assumptions {
    /// The model's file and the cluster's, in words.
    model: String,
    cluster_file: String,
    /// Where the model's runs were measured.
    origin: String,
    measured: Seen,
    basis: Option<Basis>,
    cluster: [Seen; CLUSTER.len()],
    pixels: [Seen; PIXELS.len()],
    loads: Seen,
    /// Whether IceT composited in every answer.
    uses_icet: bool,
    frames: Seen,
}

impl Assumptions {
    /// For the answers of `predictor`, which was read from the files of `flags`.
    pub fn new(flags: &PredictFlags, predictor: &Predictor) -> Self {
        let model = flags.query.model.as_deref().unwrap_or(Path::new("general"));
        Self {
            model: model.display().to_string(),
            origin: predictor.origin().to_owned(),
            ..Self::default()
        }
        .with_cluster_file(flags.cluster.as_deref())
    }

    /// The same with another cluster file, if there is one.
    pub fn with_cluster_file(self, path: Option<&Path>) -> Self {
        let cluster_file = path.map_or(self.cluster_file, |path| path.display().to_string());
        Self { cluster_file, ..self }
    }

    /// Adds what one more answer rests on.
    pub fn see(&mut self, prediction: &Prediction) {
        self.uses_icet =
            (self.uses_icet || self.basis.is_none()) && prediction.settings().uses_icet();
        self.frames.see(super::frames::describe(prediction));
        self.basis = Some(prediction.basis());
        self.measured.see(Some(prediction.evidence().line()));
        let seen = self.cluster.iter_mut().chain(&mut self.pixels);
        for (seen, describe) in seen.zip(CLUSTER.iter().chain(&PIXELS)) {
            seen.see(describe(prediction.settings()));
        }
        self.loads.see(load_guess(prediction).map(str::to_owned));
    }

    /// Each topic, and what was taken for it. There are none without an answer.
    pub fn lines(&self) -> Lines {
        let Self { model, cluster_file, origin, .. } = self;
        let basis = match self.basis {
            None => return Lines::new(),
            Some(Basis::Calibrated) => format!(
                "calibrated on the runs of {cluster_file}. Low to high is a 90% interval, wider the \
                 further from them."
            ),
            Some(Basis::Nominal) if self.uses_icet => {
                "nominal: IceT on a link that delivers its rate, from testbed runs on up to 33 ranks. \
                 Low to high is a 90% interval for such runs only; calibrate for a real cluster."
                    .to_owned()
            }
            Some(Basis::Nominal) => format!(
                "nominal: our compositor on a link that delivers its rate, from {origin} runs. \
                 Low to high is a 90% interval for such runs only; calibrate for a real cluster."
            ),
            Some(Basis::Estimated) => "estimated: nothing was measured. Low to high is as wide as \
                 three real GPUs differ, and is no 90% interval."
                .to_owned(),
            Some(_) => {
                format!(
                    "{model}, from {origin} runs. Low to high is a 90% interval for such runs only."
                )
            }
        };
        let join = |seen: &[Seen]| Vec::from_iter(seen.iter().filter_map(Seen::text)).join(", ");
        let mut lines = Vec::from_iter(self.measured.0.iter().map(|text| (MEASURED, text.clone())));
        lines.extend([
            ("Model", basis),
            ("Cluster", join(&self.cluster)),
            ("Pixels", join(&self.pixels)),
        ]);
        lines.extend(self.frames.0.iter().map(|text| ("Frames", text.clone())));
        lines.extend(self.loads.0.iter().map(|text| ("Load", text.clone())));
        lines
    }
}

/// Prints `lines` after an empty one, with their texts from the column `indent` on.
pub fn write_lines(out: &mut impl Write, lines: Lines, indent: usize) -> std::io::Result<()> {
    if !lines.is_empty() {
        writeln!(out)?;
    }
    for (topic, text) in lines {
        writeln!(out, "{:indent$}{}", format!("{topic}: "), printable(&text))?;
    }
    Ok(())
}
