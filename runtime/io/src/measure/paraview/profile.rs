//! Timing every brick of every rank count, in one process.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use framecast_core::profile_data::{MOST_TIMES, ProfileData, Split};
use framecast_core::statistics::{longest, mean, rounded};
use serde::Deserialize;
use serde_json::json;

use super::MeasureRequest;
use super::pvbatch::Ranks;
use super::scene::Scene;
use crate::counts::show_counts;
use crate::duration;
use crate::measure::checkpoint::{Checkpoint, Unfinished};
use crate::measure::progress::Progress;
use crate::output::{Kind, Outputs};
use crate::terminal::{note, warn};

/// What the script found for one number of bricks.
#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
enum Outcome {
    Timed(Times),
    BeyondDevice,
    /// The machine that measures has too little memory to read a brick.
    BeyondMemory,
}

#[derive(Deserialize)]
struct Times {
    /// By brick, then by frame, without the costs of the window below.
    still_ms: Vec<Vec<f64>>,
    interactive_ms: Vec<Vec<f64>>,
    active_fraction: f64,
    readback_ms: f64,
    /// Putting the finished image into rank 0's window.
    write_ms: f64,
    /// Anti-aliasing it there.
    fxaa_ms: f64,
    /// Drawing what lies over it, such as a colour legend, and showing the window.
    show_ms: f64,
}

impl Times {
    /// What a rank spends on the whole window before IceT. One rank uses no IceT, so it reads
    /// nothing back, and its time is the whole frame.
    fn window_ms(&self) -> f64 {
        if self.still_ms.len() == 1 { self.fxaa_ms + self.show_ms } else { self.readback_ms }
    }

    /// Each rank's time before IceT, by frame and then by brick.
    fn by_frame(&self, by_brick: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let frames = by_brick.iter().map(Vec::len).min().unwrap_or(0);
        let frame = |index: usize| {
            Vec::from_iter(by_brick.iter().map(|brick| rounded(brick[index] + self.window_ms())))
        };
        (0..frames).map(frame).collect()
    }

    fn add_to(&self, profile: &mut ProfileData) {
        let bricks = self.still_ms.len() as u32;
        let interactive = self.by_frame(&self.interactive_ms);
        let slowest = Vec::from_iter(interactive.iter().map(|frame| longest(frame)));
        profile.active_fraction.get_or_insert(rounded(self.active_fraction));
        // It is the mean over the counts.
        let earlier = profile.splits.len() as f64;
        let own_ms = self.write_ms + self.fxaa_ms + self.show_ms;
        let sum_ms = earlier * profile.overhead_ms.unwrap_or(0.0) + own_ms;
        profile.overhead_ms = Some(rounded(sum_ms / (earlier + 1.0)));
        profile.splits.push(Split {
            bricks,
            render_ms: self.by_frame(&self.still_ms),
            readback_ms: Some(rounded(self.window_ms())),
            interactive_ms: Some(rounded(mean(&slowest))),
            ..Split::default()
        });
    }
}

/// What an earlier run of the same scene left in `checkpoint`, or else an empty profile.
fn resume(scene: &Scene<'_>, checkpoint: &Checkpoint, force: bool) -> Result<Unfinished> {
    let profile = ProfileData { subject: scene.subject(), ..ProfileData::default() };
    let new = Unfinished { stamp: scene.shown.stamp.clone(), profile, visits: Vec::new() };
    let path = checkpoint.path().display();
    match checkpoint.read() {
        Ok(Some(saved))
            if saved.stamp == new.stamp && saved.profile.subject == new.profile.subject =>
        {
            let mut done = saved.profile.counts();
            done.sort_unstable();
            note(format_args!("resuming from {path}: {} bricks are done", show_counts(&done)));
            Ok(saved)
        }
        Ok(Some(_)) if !force => bail!(
            "{path} holds an unfinished profile of other data, another device or other settings; \
             finish that one, remove the file, or choose another -o"
        ),
        Err(error) if !force => Err(error),
        _ => Ok(new),
    }
}

/// The counts that have no times, and why.
#[derive(Default)]
struct TooLarge {
    for_device: Vec<u32>,
    for_memory: Vec<u32>,
}

impl TooLarge {
    /// Marks what did not fit the device, and says what is missing.
    fn report(mut self, profile: &mut ProfileData) -> Result<()> {
        self.for_device.sort_unstable();
        self.for_memory.sort_unstable();
        let causes = [
            (&self.for_device, profile.subject.device.as_str()),
            (&self.for_memory, "this machine's free memory"),
        ];
        for (counts, room) in causes.into_iter().filter(|(counts, _)| !counts.is_empty()) {
            let problem = format!("with {} ranks a brick does not fit {room}", show_counts(counts));
            ensure!(!profile.splits.is_empty(), "{problem}; measure more nodes");
            warn(format_args!("{problem}, so those counts have no times"));
        }
        let marks = self.for_device.iter().map(|&bricks| Split { bricks, ..Split::default() });
        profile.splits.extend(marks);
        Ok(())
    }
}

/// Writes the profile for these numbers of bricks to `path`. Run again after a kill, it goes on.
pub fn measure(request: &MeasureRequest, mut counts: Vec<u32>, path: &Path) -> Result<()> {
    let flags = &request.scene;
    let times = counts.iter().map(|count| u64::from(*count) * u64::from(flags.frames)).sum::<u64>();
    ensure!(
        times <= MOST_TIMES,
        "that is {times} brick frames, and the limit is {MOST_TIMES}; \
         list fewer node counts, as in --nodes 256,512,1024"
    );
    let mut outputs = Outputs::new(request.overwrite, [&flags.data]);
    let output = outputs.claim(path, Kind::Profile)?;
    let mut checkpoint = Checkpoint::claim(&mut outputs, &output)?;
    // The smallest bricks come first, so all that fit are saved before one can exhaust the memory.
    counts.sort_unstable_by(|a, b| b.cmp(a));
    let most_bricks = counts.first().copied().unwrap_or(1);

    let mut pvbatch = request.program.start(&flags.name(), Ranks::One)?;
    let scene = flags.open(&mut pvbatch, Some(most_bricks))?;
    Outputs::new(request.overwrite, &scene.shown.files).claim(path, Kind::Profile)?;
    let voxels: f64 = scene.shown.size.into_iter().map(f64::from).product();
    // Halving leaves a rank with nothing well before there are as many ranks as voxels.
    ensure!(
        f64::from(most_bricks) <= (voxels / 8.0).max(1.0),
        "{}: {voxels} voxels are too few for {most_bricks} bricks; list fewer --nodes",
        flags.name()
    );
    let mut state = resume(&scene, &checkpoint, request.overwrite.force)?;

    let total = counts.len();
    let done = state.profile.counts();
    counts.retain(|count| !done.contains(count));
    // All counts cast about the same rays, and each brick also pays for a whole window.
    let work = |bricks: u32| f64::from(bricks).sqrt();
    let mut progress = Progress::new(counts.iter().copied().map(work).sum());
    pvbatch.ask::<()>(&scene.orbit(false), &mut progress, 0.0, "starting")?;
    let mut too_large = TooLarge::default();
    for (done, &bricks) in (total - counts.len()..).zip(&counts) {
        let place = format!("{done} of {total} node counts done");
        match pvbatch.ask(&json!({"bricks": bricks}), &mut progress, work(bricks), &place)? {
            Outcome::Timed(times) => {
                scene.check_visible(times.active_fraction)?;
                times.add_to(&mut state.profile);
                checkpoint.save(&state)?;
            }
            Outcome::BeyondDevice => too_large.for_device.push(bricks),
            Outcome::BeyondMemory => too_large.for_memory.push(bricks),
        }
    }
    drop(progress);

    let mut profile = state.profile;
    too_large.report(&mut profile)?;
    profile.splits.sort_by_key(|split| split.bricks);
    profile.date = Some(duration::today());
    output.write(&profile.to_bytes())?;
    checkpoint.remove()?;
    let timed = show_counts(&profile.counts());
    note(format_args!("wrote {}, with times for {timed} bricks", path.display()));
    Ok(())
}
