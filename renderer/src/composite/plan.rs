//! A schedule's fractions and positions as one frame's pixels and ranks.

use std::ops::Range;
use std::sync::Arc;

use framecast_core::schedule::{Schedule, Stage, Step, Transfer};

use super::CompositorSettings;
use super::layer::overlap;

/// The last step cuts a sparse part into so many messages, if it is to be gathered.
const MESSAGES_OF_SPARSE_PART: usize = 4;

/// One message: no more than a chunk, so that the first can be blended while others travel.
#[derive(Clone, Debug)]
pub(crate) struct Message {
    pub rank: u32,
    /// That rank's place in the visibility order.
    pub position: u32,
    pub pixels: Range<usize>,
}

/// One step. Messages leave in the order in which they are listed, as far as they are ready.
#[derive(Clone, Debug, Default)]
pub(crate) struct Round {
    pub sends: Vec<Message>,
    pub receives: Vec<Message>,
    pub keeps: Range<usize>,
}

/// All that one rank does in one frame.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub position: u32,
    /// At least one.
    pub rounds: Vec<Round>,
    /// Its receives are in the image's order. Without a gather, it keeps what the last step did.
    pub gather: Round,
}

/// `pixels` in chunks. These lie on one grid, so that the layers of a pixel are cut at the same
/// places. What fits one stays one: over TCP a second message can wait a whole queue for its turn.
pub(super) fn chunks(pixels: Range<usize>, chunk: usize) -> impl Iterator<Item = Range<usize>> {
    let Range { mut start, end } = pixels;
    std::iter::from_fn(move || {
        let next = if end - start <= chunk { end } else { (start / chunk + 1) * chunk };
        (start < end).then(|| std::mem::replace(&mut start, next)..next)
    })
}

/// Cuts a schedule's transfers into messages, alike at both of their ends.
struct Cutter<'c> {
    settings: &'c CompositorSettings,
    schedule: Schedule,
    /// One for each step that any rank has.
    stages: Arc<[Stage]>,
    order: &'c [u32],
    pixels: usize,
}

/// A message's place among those of one transfer. The least is needed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    /// The later steps through which the receiver keeps its pixels.
    kept_for: usize,
    /// Its index among the messages that are kept for as long.
    index: usize,
}

impl Cutter<'_> {
    /// What `receiver` gets in `step`, by the number of later steps through which it keeps that.
    fn by_urgency(
        &self,
        mut pixels: Range<usize>,
        receiver: u32,
        step: usize,
    ) -> Vec<Vec<Range<usize>>> {
        let least = self.settings.least_piece_pixels;
        let is_cut = pixels.len() >= 2 * least && step + 1 < self.stages.len();
        let steps = if is_cut { self.schedule.steps(receiver) } else { Vec::new() };
        let mut classes = Vec::new();
        for later in steps.iter().skip(step + 1) {
            let kept = overlap(&pixels, &later.keeps.pixels(self.pixels));
            if kept.len() < least {
                break;
            }
            let mut passed_on = Vec::new();
            if kept.start - pixels.start >= least {
                passed_on.push(std::mem::replace(&mut pixels.start, kept.start)..kept.start);
            }
            if pixels.end - kept.end >= least {
                passed_on.push(kept.end..std::mem::replace(&mut pixels.end, kept.end));
            }
            classes.push(passed_on);
        }
        classes.push(vec![pixels]);
        classes
    }

    /// The most pixels of a message in `step`.
    ///
    /// Sparse parts are uneven, and rank 0 may have little to take in before the gather. That
    /// starts sooner if the parts are finished bit by bit.
    fn chunk(&self, step: usize) -> usize {
        let CompositorSettings { sparse, gather, chunk_pixels, least_piece_pixels, .. } =
            *self.settings;
        if !(sparse && gather) || step + 1 < self.stages.len() {
            return chunk_pixels;
        }
        let part = self.stages.last().map_or(1.0, |last| last.keeps) * self.pixels as f64;
        let share = (part as usize).div_ceil(MESSAGES_OF_SPARSE_PART);
        share.max(least_piece_pixels).min(chunk_pixels)
    }

    fn messages(&self, transfer: &Transfer, receiver: u32, step: usize) -> Vec<(Turn, Message)> {
        let position = transfer.peer;
        let rank = self.order[position as usize];
        let classes = self.by_urgency(transfer.part.pixels(self.pixels), receiver, step);
        let mut messages = Vec::new();
        for (kept_for, pieces) in classes.into_iter().enumerate() {
            let cut = pieces.into_iter().flat_map(|piece| chunks(piece, self.chunk(step)));
            for (index, pixels) in cut.enumerate() {
                messages.push((Turn { kept_for, index }, Message { rank, position, pixels }));
            }
        }
        messages
    }

    /// The round of the rank at `position`, whose `step` has this `index`.
    fn round(&self, position: u32, index: usize, step: &Step) -> Round {
        let sends = step.sends.iter().flat_map(|send| self.messages(send, send.peer, index));
        let mut sends: Vec<(Turn, Message)> = sends.collect();
        // Receivers take turns. Each rank starts with the next one, so that no two meet on a link.
        let ranks = self.schedule.ranks;
        sends.sort_by_key(|(turn, message)| (*turn, (message.position + ranks - position) % ranks));
        let receives = step.receives.iter().flat_map(|got| self.messages(got, position, index));
        Round {
            sends: sends.into_iter().map(|(_, message)| message).collect(),
            receives: receives.map(|(_, message)| message).collect(),
            keeps: step.keeps.pixels(self.pixels),
        }
    }
}

impl Plan {
    /// The plan of `rank` for an image of `pixels`, with at least two ranks in `order`.
    pub fn new(settings: &CompositorSettings, order: &[u32], rank: u32, pixels: usize) -> Self {
        let place = |rank: u32| order.iter().position(|r| *r == rank).unwrap_or(0) as u32;
        let schedule =
            Schedule { scheme: settings.scheme.into(), ranks: order.len() as u32, root: place(0) };
        let cutter = Cutter { settings, schedule, stages: schedule.cached_stages(), order, pixels };
        let position = place(rank);
        let steps = schedule.steps(position);
        let rounds = steps.iter().enumerate().map(|(at, step)| cutter.round(position, at, step));
        let rounds: Vec<Round> = rounds.collect();
        let mut gather = Round::default();
        if settings.gather {
            gather = cutter.round(position, cutter.stages.len(), &schedule.gather(position));
            gather.receives.sort_by_key(|message| message.pixels.start);
        }
        let mut plan = Self { position, rounds, gather };
        if plan.gather.sends.is_empty() && plan.gather.receives.is_empty() {
            plan.gather.keeps = plan.own_part();
        }
        plan
    }

    /// The pixels that this rank blends in the last step.
    pub fn own_part(&self) -> Range<usize> {
        self.rounds.last().map_or(0..0, |last| last.keeps.clone())
    }

    /// The finished pixels that this rank has in the end, whether or not it has also sent them.
    pub fn ends_with(&self) -> Range<usize> {
        if self.gather.receives.is_empty() { self.own_part() } else { self.gather.keeps.clone() }
    }
}
