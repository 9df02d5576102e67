//! Going on from what an earlier run left.

use anyhow::{Result, ensure};
use framecast_core::profile_data::{ProfileData, Subject};
use framecast_core::statistics::rounded;
use framecast_io::counts::show_counts;
use framecast_io::duration;
use framecast_io::terminal::note;

use super::checkpoint::{Checkpoint, Unfinished};
use super::{Budget, LARGE_BYTES, Profiler};
use crate::blend;
use crate::progress::Progress;

impl Profiler<'_> {
    /// What tells the volume from any other: its content, unless it is too large to be read for that.
    fn stamp(&self) -> Result<String> {
        let _progress = Progress::during(&format!("reading {}", self.volume.name()));
        let most_bytes = self.budget.map_or(LARGE_BYTES, Budget::survey_bytes);
        match self.volume.stored_bytes() > most_bytes {
            true => self.volume.stamp(),
            false => self.volume.digest(),
        }
    }

    /// Whether `saved` is of this volume, by either kind of stamp.
    fn is_same_volume(&self, saved: &Unfinished, new: &Unfinished) -> Result<bool> {
        if saved.stamp.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let _progress = Progress::during(&format!("reading {}", self.volume.name()));
            return Ok(saved.stamp == new.stamp || saved.stamp == self.volume.digest()?);
        }
        Ok(saved.stamp == self.volume.stamp()?
            && saved.profile.subject.volume == self.volume.name())
    }

    /// What `checkpoint` has, if it has anything. It fails if that is of other settings than `new`.
    fn saved(&self, checkpoint: &Checkpoint, new: &Unfinished) -> Result<Option<Unfinished>> {
        let Some(mut saved) = checkpoint.read()? else { return Ok(None) };
        let is_same_volume = self.is_same_volume(&saved, new)?;
        let wanted = &new.profile.subject;
        let subject = &mut saved.profile.subject;
        // The stamp answers for these, so a renamed copy is the same volume.
        subject.volume.clone_from(&wanted.volume);
        if subject.stand_in.is_none() {
            subject.voxel_bytes = wanted.voxel_bytes;
            subject.voxel_type.clone_from(&wanted.voxel_type);
        }
        // What did not fit is quick to try again, and memory may have been freed.
        subject.device_memory_bytes = wanted.device_memory_bytes;
        saved.profile.splits.retain(|split| !split.render_ms.is_empty());
        saved.visits.retain(|visit| self.counts.contains(&visit.bricks));
        ensure!(
            saved.profile.subject.skip || !wanted.skip,
            "{} holds an unfinished profile that skipped no empty space; \
             finish it with --no-skip, remove the file, or choose another -o",
            checkpoint.path().display()
        );
        ensure!(
            is_same_volume && saved.profile.subject == *wanted,
            "{} holds an unfinished profile of another volume, device or settings; \
             finish that one, remove the file, or choose another -o",
            checkpoint.path().display()
        );
        Ok(Some(Unfinished { stamp: new.stamp.clone(), ..saved }))
    }

    /// What an earlier run with the same settings left in `checkpoint`, or else an empty profile.
    pub(super) fn resume(&self, checkpoint: &Checkpoint, subject: Subject) -> Result<Unfinished> {
        let blend_ns = Some(rounded(blend::measure_ns(self.style.pixel)));
        let profile = ProfileData { subject, blend_ns, ..ProfileData::default() };
        let new = Unfinished { stamp: self.stamp()?, profile, visits: Vec::new() };
        let saved = match self.saved(checkpoint, &new) {
            Ok(Some(saved)) => saved,
            Err(error) if !self.force => return Err(error),
            _ => return Ok(new),
        };
        let (done, mut unlisted): (Vec<u32>, Vec<u32>) =
            saved.profile.counts().into_iter().partition(|count| self.counts.contains(count));
        unlisted.sort_unstable();
        let path = checkpoint.path().display();
        if self.budget.is_some() && !saved.visits.is_empty() {
            let spent = duration::show(saved.sampled_time());
            note(format_args!("resuming from {path}: {spent} of the budget are spent"));
        } else {
            let (done, all) = (done.len(), self.counts.len());
            note(format_args!("resuming from {path}: {done} of {all} node counts are done"));
        }
        if !unlisted.is_empty() {
            note(format_args!("its times for {} bricks are kept too", show_counts(&unlisted)));
        }
        Ok(saved)
    }
}
