//! What would settle a plan, as a task in words and a command to run.

mod acceptance;
mod commands;
mod files;
mod shell;

use framecast::{Basis, BatchTime, Gpu, Measurement, PlannedOffer, Profile, Scene};
use framecast::{Settings, Verdict};
use framecast_core::profile_data::StandIn;
use framecast_core::renderer::{OUR_RENDERER, is_paraview};

use super::study::Study;
use super::words::gpu_name;
use crate::counts::{counted, show_counts};
use crate::request::assumptions::Lines;
use files::Files;
use shell::Data;

pub use acceptance::{Acceptance, acceptance};

/// The topic of a task.
pub const SETTLE: &str = "To settle";
/// The topic of its command.
pub const COMMAND: &str = "Command";
/// What a command needs if no profile names its data.
const OWN_DATA: &str = "with VOLUME set to your data";
const OWN_STATE: &str = "with VOLUME set to your saved state or your data";

/// One measurement.
pub struct Step {
    /// What to do, in words.
    pub task: String,
    /// One line for a POSIX shell.
    pub command: String,
}

/// What is to be measured.
struct Subject<'s> {
    settings: &'s Settings,
    profile: Option<&'s Profile>,
    /// The profile's data and view, if our renderer made it.
    scene: Option<&'s Scene>,
    /// The renderer, if that is known.
    renderer: Option<&'s str>,
    /// The GPU that the cluster will have, if that was named.
    gpu: Option<&'s str>,
    is_calibrated: bool,
    files: Files,
}

impl Subject<'_> {
    fn is_paraview(&self) -> bool {
        self.renderer.is_some_and(is_paraview)
    }

    /// Rescaling gives the profile's data another size, but not another type, nor far more detail.
    fn data<'d>(&self, scene: &'d Scene) -> Data<'d> {
        let profiled = self.profile.and_then(Profile::volume);
        match self.settings.volume().zip(profiled) {
            // A stand-in settles nothing.
            _ if self.profile.and_then(Profile::stand_in).is_some() => Data::Variable,
            Some((asked, own)) if asked.voxel_bytes() != own.voxel_bytes() => Data::Variable,
            Some((asked, own)) if asked.voxels() / own.voxels() > StandIn::MOST_GROWTH => {
                Data::Variable
            }
            _ => Data::File(scene.data()),
        }
    }

    /// What the command needs to find the data.
    fn place(&self, scene: &Scene) -> String {
        match (self.data(scene), self.settings.volume()) {
            (Data::Variable, Some(volume)) => {
                format!("{OWN_DATA}, of {} a voxel", counted(volume.voxel_bytes(), "byte"))
            }
            (_, asked) if asked != self.profile.and_then(Profile::volume) => {
                format!(
                    "in the folder of {}, or better with your own data in its place",
                    scene.data()
                )
            }
            _ => format!("in the folder of {}", scene.data()),
        }
    }

    fn profile(&self, nodes: &[u32], on_other_gpu: bool) -> Step {
        let gpu = match self.gpu {
            Some(name) => format!("one {name}"),
            None if on_other_gpu => "the GPU that the cluster will have".to_owned(),
            None => "that GPU".to_owned(),
        };
        let files = &self.files;
        let then = format!("then plan with the profile {}", files.profile);
        let task =
            |data: &str| format!("profile this job on one machine with {gpu}, {data}; {then}");
        match self.scene {
            Some(scene) => Step {
                task: task(&self.place(scene)),
                command: commands::profile(
                    self.settings,
                    self.profile,
                    self.data(scene),
                    nodes,
                    files,
                ),
            },
            None if self.is_paraview() => Step {
                task: task(OWN_STATE),
                command: commands::profile_paraview(self.settings, Data::Variable, nodes, files),
            },
            None if self.renderer == Some(OUR_RENDERER) => Step {
                task: task(OWN_DATA),
                command: commands::profile(self.settings, None, Data::Variable, nodes, files),
            },
            None => {
                let each = self.settings.ranks_per_node().saturating_mul(self.settings.gpus());
                let bricks = Vec::from_iter(nodes.iter().map(|nodes| nodes.saturating_mul(each)));
                let task = format!(
                    "time each brick of this job for {} ranks on {gpu}, and write ranks, frame, \
                     rank and render_ms into {}; {then}",
                    show_counts(&bricks),
                    files.timings
                );
                Step { task, command: commands::import(self.settings, self.profile, files) }
            }
        }
    }

    /// `profile` is the file that has the render times of the runs, if one has.
    fn runs(&self, nodes: &[u32], profile: Option<String>) -> Step {
        let run = format!("run this job on {} such nodes", show_counts(nodes));
        let earlier = match self.is_calibrated {
            true => "give calibrate the tables of your earlier runs too; ",
            false => "",
        };
        let files = &self.files;
        let then = format!("{earlier}then plan with the cluster file {}", files.cluster);
        match self.scene {
            Some(scene) => Step {
                task: format!("{run}, {}; {then}, which has their network", self.place(scene)),
                command: commands::sweep(self.settings, scene, self.data(scene), nodes, files),
            },
            None if self.is_paraview() => Step {
                task: format!("{run}, {OWN_STATE}; {then}"),
                command: commands::run_paraview(self.settings, Data::Variable, nodes, files),
            },
            None => Step {
                task: format!(
                    "{run}, and write nodes and the mean frame_ms into {}; {then}",
                    files.runs
                ),
                command: commands::calibrate(self.settings, profile.as_deref(), files),
            },
        }
    }
}

/// The hours that a batch is expected to spend on loading and writing.
fn storage_hours(time: &BatchTime) -> f64 {
    time.loading_hours().central() + time.writing_hours().central()
}

/// Times a read, if a batch would be safe but for the range of its unstated storage rate.
fn storage_step(study: &Study<'_>, planned: &PlannedOffer) -> Option<Step> {
    let plan = planned.plan();
    let choice = plan.decisive().filter(|_| plan.verdict() == Verdict::Unproven)?;
    let (batch, time) = study.batch.zip(choice.batch())?;
    let hours = storage_hours(time) + time.rendering_hours().high();
    let is_only_doubt = planned.offer().job().storage_gbps().is_none()
        && choice.prediction().evidence().is_tested()
        && choice.time_high() > batch.deadline()
        && hours * 3600.0 <= batch.deadline().as_secs_f64();
    is_only_doubt.then(|| Step {
        task: format!(
            "time a read from the cluster's storage, {OWN_DATA}; then plan with --storage-gbps at \
             eight times its GB/s"
        ),
        command: "dd if=\"$VOLUME\" of=/dev/null bs=16M count=1000 iflag=direct".to_owned(),
    })
}

/// What would settle the plan of `planned`. There is nothing if it is safe, or surely misses.
pub fn steps(study: &Study<'_>, planned: &PlannedOffer) -> Vec<Step> {
    let plan = planned.plan();
    let Some(choice) = plan.decisive() else { return Vec::new() };
    if let Some(step) = storage_step(study, planned) {
        return vec![step];
    }
    let query = planned.offer().job().query();
    let profile = query.timed_profile();
    let scene = profile.and_then(Profile::scene).filter(|_| query.renderer() == Some(OUR_RENDERER));
    let basis = choice.prediction().basis();
    let may_be_ours = basis == Basis::Estimated && query.gpu().is_some_and(Gpu::has_vulkan);
    let place = study.candidates.iter().position(|one| one.name == planned.offer().name());
    let subject = Subject {
        settings: choice.prediction().settings(),
        profile,
        scene,
        renderer: planned.offer().renderer().or(may_be_ours.then_some(OUR_RENDERER)),
        gpu: gpu_name(study, planned),
        is_calibrated: basis == Basis::Calibrated,
        files: Files::new(place),
    };
    let file = study.profile_file(planned).filter(|_| profile.is_some());
    let mut profile_file = file.map(|path| path.display().to_string());
    let step = |measurement: Measurement| match measurement {
        Measurement::Profile { nodes, on_other_gpu, .. } => {
            profile_file = Some(subject.files.profile.clone());
            Some(subject.profile(&nodes, on_other_gpu))
        }
        Measurement::Runs { nodes, .. } => Some(subject.runs(&nodes, profile_file.clone())),
        _ => None,
    };
    plan.measurements().into_iter().filter_map(step).collect()
}

fn lines_after(prefix: &str, steps: Vec<Step>) -> Lines {
    let both = |step: Step| [(SETTLE, format!("{prefix}{}", step.task)), (COMMAND, step.command)];
    steps.into_iter().flat_map(both).collect()
}

/// Each of the [`steps`] as a task and its command.
pub fn lines(study: &Study<'_>, planned: &PlannedOffer) -> Lines {
    lines_after("", steps(study, planned))
}

/// The same with the candidate's name before each task.
pub fn named_lines(study: &Study<'_>, planned: &PlannedOffer) -> Lines {
    lines_after(&format!("for {}, ", planned.offer().name()), steps(study, planned))
}
