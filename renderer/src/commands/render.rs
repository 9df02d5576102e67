use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use framecast_core::orbit::{Camera, orbit_azimuth};
use framecast_core::statistics::{longest, mean, percentile};
use framecast_core::time::millis;
use framecast_io::output::{Kind, Output, Outputs, Overwrite};
use framecast_io::terminal::note;
use framecast_render::clock;
use framecast_render::communicator::Communicator;
use framecast_render::composite::{Compositor, CompositorSettings, SchemeChoice};
use framecast_render::metrics::{self, FrameRecord};
use framecast_render::node::{Merge, Node};
use framecast_render::picture::{self, Picture};
use framecast_render::session::{Session, WARM_UP_FRAMES};
use framecast_render::timeline::Timeline;
use framecast_render::volume::RawOptions;

use super::{Devices, Scene, frame_count, gpu_count};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("result").required(true).multiple(true))]
pub struct Render {
    #[command(flatten)]
    scene: Scene,
    /// The PNG file to write. Several frames are numbered: head-000.png, head-001.png
    #[arg(short, long, value_name = "FILE", group = "result")]
    output: Option<PathBuf>,
    /// Frames in the orbit's two turns
    #[arg(long, default_value_t = 1, value_parser = frame_count())]
    frames: u32,
    /// Degrees around the y axis at which the orbit starts
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_negative_numbers = true)]
    azimuth: f64,
    /// Degrees above the XZ plane
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_negative_numbers = true)]
    elevation: f64,
    /// naive, direct-send, binary-swap, 2-3-swap, radix-k, or auto for the one that is predicted to be the fastest
    #[arg(long, default_value_t)]
    scheme: SchemeChoice,
    /// Neither send nor blend empty pixels
    #[arg(long)]
    sparse: bool,
    /// Leave the image in parts on the ranks, which gives timings and no picture
    #[arg(long, conflicts_with = "output")]
    no_gather: bool,
    #[command(flatten)]
    devices: Devices,
    /// GPUs of each rank, among which its brick is split
    #[arg(long, default_value_t = 1, value_parser = gpu_count())]
    gpus: u32,
    /// Where the images of a rank's GPUs become one
    #[arg(long, value_enum, default_value_t)]
    merge: Merge,
    /// Write each rank's phases, GPU timestamps and counters as CSV. Counting slows the GPU
    #[arg(long, value_name = "FILE", group = "result")]
    metrics: Option<PathBuf>,
    /// Write each rank's phases as a Chrome trace
    #[arg(long, value_name = "FILE", group = "result")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    raw: RawOptions,
}

/// What rank 0 writes.
#[derive(Default)]
struct Files {
    /// One for each frame, or none.
    pictures: Vec<Output>,
    metrics: Option<Output>,
    trace: Option<Output>,
}

impl Render {
    /// Checks the flags, and claims the files that they name.
    fn prepare(&self, inputs: Vec<&Path>) -> Result<Files> {
        ensure!(
            self.azimuth.is_finite() && self.elevation.is_finite(),
            "--azimuth and --elevation must be numbers of degrees"
        );
        let mut outputs = Outputs::new(self.overwrite, inputs);
        let mut pictures = Vec::new();
        if let Some(path) = &self.output {
            let is_png = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
            ensure!(
                is_png,
                "{}: the picture is a PNG file; end its name with .png",
                path.display()
            );
            for frame in 0..self.frames {
                pictures.push(outputs.claim(&self.picture_path(path, frame), Kind::Picture)?);
            }
        }
        Ok(Files {
            pictures,
            metrics: outputs.claim_if_given(self.metrics.as_deref(), Kind::Metrics)?,
            trace: outputs.claim_if_given(self.trace.as_deref(), Kind::Trace)?,
        })
    }

    fn picture_path(&self, output: &Path, frame: u32) -> PathBuf {
        if self.frames == 1 {
            return output.to_owned();
        }
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{frame:03}.png"));
        output.with_file_name(name)
    }

    pub fn run(&self, communicator: &Communicator) -> Result<()> {
        let (volume, size, style) = communicator.agree(self.scene.open(communicator, &self.raw))?;
        let files = communicator
            .on_root(|| self.prepare(Scene::files(&volume, &style)))?
            .unwrap_or_default();
        let node = Node::open(
            communicator,
            &self.devices.named,
            self.gpus,
            self.merge,
            self.metrics.is_some(),
        )?;
        let session = Session::load(communicator, &node, &volume, size, &style)?;
        let mut picture = Picture::new(self.scene.image, style.pixel)?;
        let camera_of = |frame: u32| {
            let azimuth = self.azimuth + orbit_azimuth(frame, self.frames);
            Camera::around(session.grid.extent(), style.zoom, azimuth, self.elevation)
        };
        let gather = !self.no_gather;
        let scheme = session.scheme(
            communicator,
            self.scheme,
            &camera_of(0),
            &mut picture,
            self.sparse,
            gather,
        )?;
        let mut compositor =
            Compositor::new(CompositorSettings::new(scheme, style.pixel, self.sparse, gather));
        let is_timed = self.metrics.is_some() || self.trace.is_some();
        let warm_ups = if is_timed { WARM_UP_FRAMES } else { 0 };
        let mut records = Vec::new();
        for (turn, frame) in (0..).zip((0..warm_ups).chain(0..self.frames)) {
            let camera = camera_of(frame);
            communicator.barrier();
            let mut timeline = Timeline::starting(clock::now());
            let gpus = session.render(&camera, &mut picture, &mut timeline)?;
            let finished = compositor.composite(
                communicator,
                &session.order(&camera),
                &picture,
                &mut timeline,
            );
            if turn < warm_ups {
                continue;
            }
            records.push(FrameRecord { timeline, gpus });
            if self.output.is_some() {
                communicator.on_root(|| {
                    let png = picture::to_png(self.scene.image, style.pixel, finished.bytes)?;
                    Ok(files.pictures[frame as usize].write(&png)?)
                })?;
            }
        }
        if is_timed {
            communicator.wait_for_root()?;
            let ranks = metrics::gather(communicator, records)?;
            communicator.on_root(|| self.write_timings(communicator, &files, &ranks))?;
        }
        Ok(())
    }

    fn write_timings(
        &self,
        communicator: &Communicator,
        files: &Files,
        ranks: &[Vec<FrameRecord>],
    ) -> Result<()> {
        if let Some(file) = &files.metrics {
            file.write(&metrics::to_csv(ranks)?)?;
        }
        if let Some(file) = &files.trace {
            file.write(&metrics::to_chrome_trace(communicator.hosts(), ranks)?)?;
        }
        let frame_ms = |frame: usize| {
            longest(
                &ranks
                    .iter()
                    .map(|rank| millis(rank[frame].timeline.elapsed()))
                    .collect::<Vec<_>>(),
            )
        };
        let frames: Vec<f64> = (0..self.frames as usize).map(frame_ms).collect();
        note(format_args!(
            "{:.2} ms a frame, as the mean of {}; slow frames (p95) take {:.2} ms",
            mean(&frames),
            frames.len(),
            percentile(&frames, 0.95)
        ));
        Ok(())
    }
}
