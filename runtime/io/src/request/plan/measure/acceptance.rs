//! The test to put in a contract: a command for the delivered cluster, and the figure to reach.

use framecast::{Choice, Gpu, GpuEvidence, Offer, PlannedOffer, Pricing, Profile, Scene, Settings};
use framecast_core::orbit;
use framecast_core::renderer::OUR_RENDERER;

use super::commands::{launched, paraview_job, with_view};
use super::shell::{CommandLine, Data};
use super::storage_hours;
use crate::counts::counted;
use crate::digits::{ms, short};
use crate::millis;
use crate::request::frames::has_two_kinds;
use crate::request::plan::study::Study;
use crate::request::plan::words;

const RUNS: &str = "acceptance.csv";
const TRACE: &str = "acceptance.json";

/// One test.
pub struct Acceptance {
    /// What the vendor is to do, in words.
    pub task: String,
    /// One line for a POSIX shell.
    pub command: String,
    /// What the cluster must reach, in words.
    pub figure: String,
}

fn of_our_renderer(settings: &Settings, data: Data<'_>, scene: Option<&Scene>) -> String {
    // The profile may have been of its file at another size.
    let size = settings.volume().filter(|_| matches!(data, Data::File(_)));
    let line = launched("framecast-render render", settings.ranks(), settings)
        .data(data)
        .optional("rescale", size)
        .flag("image", settings.image())
        .flag("pixel", settings.pixel());
    with_view(line, scene)
        .flag("scheme", settings.scheme())
        .switch("sparse", settings.active_fraction().is_some())
        .switch("no-gather", !settings.gather())
        .optional("gpus", Some(settings.gpus()).filter(|gpus| *gpus > 1))
        .flag("frames", orbit::FRAMES)
        .flag("trace", TRACE)
        .text()
}

/// Holds the vendor's own timings against the prediction.
fn of_another_renderer(study: &Study<'_>, planned: &PlannedOffer, settings: &Settings) -> String {
    let cluster = study.candidate(planned).and_then(|own| own.cluster.as_ref());
    let flags = study.flags;
    CommandLine::new(format!("framecast check {RUNS}"))
        .optional("profile", study.profile_file(planned).map(|path| path.display()))
        .optional("cluster", cluster.or(flags.cluster.as_ref()).map(|path| path.display()))
        .optional("model", flags.query.model.as_ref().map(|path| path.display()))
        .optional("gpu", settings.gpu().map(Gpu::key))
        .flag("image", settings.image())
        .optional("volume", settings.volume())
        .flag("network", words::network(settings.network()))
        .flag("ranks-per-node", settings.ranks_per_node())
        .text()
}

/// What `shown` must reach. A batch's frames may take as long as its deadline allows. On nodes that
/// are paid by the hour they must also keep to the top of their interval, as the price does.
fn figure(study: &Study<'_>, offer: &Offer, shown: &Choice) -> String {
    let Some((batch, time)) = study.batch.zip(shown.batch()) else {
        let top_ms = millis(shown.p95_high());
        let (fps, slow_ms) = match study.target_fps {
            Some(fps) => (fps.to_string(), 1e3 / fps),
            None => (short(1e3 / top_ms), top_ms),
        };
        return format!(
            "19 frames in 20 (p95) must take at most {} ms, which is {fps} frames a second",
            short(slow_ms)
        );
    };
    let spare_ms = millis(batch.deadline()) - 3.6e6 * storage_hours(time);
    let allowed_ms = spare_ms / f64::from(batch.frames().div_ceil(time.groups()));
    let frame = shown.prediction();
    if allowed_ms <= 0.0 {
        return "None can be set: loading and writing alone miss the deadline".to_owned();
    }
    let (mean, aim) = match offer.pricing() {
        Pricing::Hourly if millis(frame.high()) < allowed_ms => (ms(frame.high()), "price's range"),
        _ => (short(allowed_ms), "deadline"),
    };
    let assumed = framecast::Batch::ASSUMED_STORAGE_GBPS.central();
    let rate = offer.job().storage_gbps().unwrap_or(assumed);
    format!(
        "To keep to the {aim}, a frame must take at most {mean} ms on average, and the storage must \
         deliver {rate} Gb/s"
    )
}

/// The test for the count of `planned` that is `shown`. That of a batch runs on one of its groups.
pub fn acceptance(study: &Study<'_>, planned: &PlannedOffer, shown: &Choice) -> Acceptance {
    let offer = planned.offer();
    let settings = shown.prediction().settings();
    let is_paraview = has_two_kinds(settings);
    let is_ours = match offer.renderer() {
        Some(name) => name == OUR_RENDERER,
        None => offer.gpu_evidence() == GpuEvidence::DataSheet,
    };
    let query = offer.job().query();
    let is_of_renderer = |own: &&Profile| {
        offer
            .renderer()
            .is_some_and(|name| own.renderer().to_lowercase().starts_with(&name.to_lowercase()))
    };
    let profile = query.timed_profile().filter(is_of_renderer);
    let scene = profile.and_then(Profile::scene);
    let is_own_data =
        profile.is_some_and(|own| own.volume() == settings.volume() && own.stand_in().is_none());
    let (data, place) = match scene.filter(|_| is_own_data) {
        Some(scene) => (Data::File(scene.data()), format!("in the folder of {}", scene.data())),
        None if is_paraview => (Data::Variable, "with VOLUME set to your saved state".to_owned()),
        None => (Data::Variable, "with VOLUME set to your data".to_owned()),
    };
    let nodes = counted(settings.nodes(), "node");
    let mut task = format!("The vendor runs this on {nodes}, {place}.");
    let command = if is_paraview {
        if settings.ranks_per_node() > 1 {
            task += " The numbers after --displays are a node's GPUs in ParaView's EGL build; \
                     with X servers, give their names.";
        }
        let job = paraview_job(settings, data, settings.ranks());
        job.optional("target-fps", study.target_fps).writing(RUNS)
    } else if is_ours {
        of_our_renderer(settings, data, scene)
    } else {
        task = format!(
            "The vendor times {} frames of your renderer and data on {nodes}, and writes nodes, \
             frame_ms and frame_p95_ms into {RUNS}. This holds them against the prediction.",
            orbit::FRAMES
        );
        of_another_renderer(study, planned, settings)
    };
    if scene.and_then(Scene::camera_path).is_some() {
        task += " It circles the data, which may be faster than the film's own cameras.";
    }
    Acceptance { task, command, figure: figure(study, offer, shown) }
}
