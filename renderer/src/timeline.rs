//! Where one rank's time goes in one frame.

use std::collections::HashMap;
use std::time::Duration;

use framecast_core::time::millis;
use serde::{Deserialize, Serialize};

use crate::clock;

/// What a rank is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Casting rays, or stalling in place of that.
    Render,
    /// Bringing the GPUs' pixels into one image in the CPU's memory, even while rays are cast.
    Readback,
    /// Waiting for a step's first message, and for any message until the slowest rank has drawn.
    Wait,
    /// Packing, sending and receiving.
    Exchange,
    /// Blending what came.
    Blend,
    /// Bringing the finished parts to rank 0.
    Gather,
}

impl Phase {
    /// Every phase, in a frame's order.
    pub const ALL: [Self; 6] =
        [Self::Render, Self::Readback, Self::Wait, Self::Exchange, Self::Blend, Self::Gather];

    /// Its name in files.
    pub fn name(self) -> &'static str {
        ["render", "readback", "wait", "exchange", "blend", "gather"][self as usize]
    }
}

/// The end of a stretch of one phase.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mark {
    phase: Phase,
    /// From the frame's start.
    end: Duration,
    /// Whether the rank could do nothing until a message was through.
    blocked: bool,
}

/// Phases one after another, with no gap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeline {
    start: Duration,
    marks: Vec<Mark>,
}

impl Timeline {
    /// A frame that starts at this time of the [`clock`].
    pub fn starting(start: Duration) -> Self {
        Self { start, marks: Vec::new() }
    }

    /// Books the time since the last mark to `phase`.
    pub fn mark(&mut self, phase: Phase) {
        self.push(Mark { phase, end: clock::now().saturating_sub(self.start), blocked: false });
    }

    /// Books the last `length` of the time since the last mark to `then`, and the rest to `first`.
    pub fn mark_both(&mut self, first: Phase, then: Phase, length: Duration) {
        let end = clock::now().saturating_sub(self.start);
        let between = end.saturating_sub(length).max(self.elapsed());
        self.push(Mark { phase: first, end: between, blocked: false });
        self.push(Mark { phase: then, end, blocked: false });
    }

    /// [`Self::mark`] for time spent waiting for messages, which [`book_waits`] may find to be a wait.
    pub fn mark_blocked(&mut self, phase: Phase) {
        self.push(Mark { phase, end: clock::now().saturating_sub(self.start), blocked: true });
    }

    fn push(&mut self, mark: Mark) {
        self.marks.pop_if(|last| last.phase == mark.phase && last.blocked == mark.blocked);
        self.marks.push(mark);
    }

    /// The time from the start until the rank had its own picture.
    fn drawn(&self) -> Duration {
        let is_local = |mark: &&Mark| matches!(mark.phase, Phase::Render | Phase::Readback);
        self.marks.iter().rfind(is_local).map_or(Duration::ZERO, |mark| mark.end)
    }

    /// Books as wait all the time that the rank was blocked before `deadline`.
    fn wait_until(&mut self, deadline: Duration) {
        for mark in std::mem::take(&mut self.marks) {
            if mark.blocked && self.elapsed() < deadline {
                self.push(Mark { phase: Phase::Wait, end: mark.end.min(deadline), ..mark });
                if mark.end <= deadline {
                    continue;
                }
            }
            self.push(mark);
        }
    }

    /// When the frame started.
    pub fn start(&self) -> Duration {
        self.start
    }

    /// The time up to the last mark.
    pub fn elapsed(&self) -> Duration {
        self.marks.last().map_or(Duration::ZERO, |mark| mark.end)
    }

    /// Each stretch of work, with its start and end from the frame's start.
    pub fn spans(&self) -> impl Iterator<Item = (Phase, Duration, Duration)> {
        self.marks.iter().scan(Duration::ZERO, |start, &Mark { phase, end, .. }| {
            Some((phase, std::mem::replace(start, end), end))
        })
    }

    /// The milliseconds of each phase, in the order of [`Phase::ALL`].
    pub fn totals_ms(&self) -> [f64; 6] {
        let mut totals = [0.0; 6];
        for (phase, start, end) in self.spans() {
            totals[phase as usize] += millis(end - start);
        }
        totals
    }
}

/// Books as wait the time that ranks were blocked while the slowest was still drawing.
///
/// `timelines` are of one frame, by rank. A rank alone cannot tell a slow partner from a slow link,
/// nor that its partner is held up by a third, so this is done afterwards and costs a frame nothing.
pub fn book_waits<'t>(hosts: &[String], timelines: impl IntoIterator<Item = &'t mut Timeline>) {
    let ranks: Vec<(&String, &mut Timeline)> = hosts.iter().zip(timelines).collect();
    // A machine's clock shows which of its ranks started late. Machines are taken to start together.
    let mut first_starts = HashMap::new();
    for (host, timeline) in &ranks {
        let first = first_starts.entry(*host).or_insert(timeline.start);
        *first = timeline.start.min(*first);
    }
    let delay = |host: &String, timeline: &Timeline| timeline.start - first_starts[host];
    let drawn = ranks.iter().map(|(host, timeline)| delay(host, timeline) + timeline.drawn());
    let all_drawn = drawn.max().unwrap_or_default();
    for (host, timeline) in ranks {
        timeline.wait_until(all_drawn.saturating_sub(delay(host, timeline)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A rank that draws until `drawn_ms` on its machine's clock, and is then blocked in a gather.
    fn rank(start_ms: u64, drawn_ms: u64, end_ms: u64) -> Timeline {
        let since_start = |ms: u64| Duration::from_millis(ms - start_ms);
        let marks = vec![
            Mark { phase: Phase::Render, end: since_start(drawn_ms), blocked: false },
            Mark { phase: Phase::Gather, end: since_start(end_ms), blocked: true },
        ];
        Timeline { start: Duration::from_millis(start_ms), marks }
    }

    #[test]
    fn a_gather_is_wait_until_the_slowest_rank_has_drawn_and_no_longer() {
        // Rank 1 starts 30 ms late. Rank 2's machine has a clock of its own.
        let mut ranks = [rank(100, 110, 200), rank(130, 170, 200), rank(9000, 9020, 9050)];
        book_waits(&["a", "a", "b"].map(String::from), &mut ranks);
        assert_eq!(ranks[0].totals_ms(), [10.0, 0.0, 60.0, 0.0, 0.0, 30.0]);
        assert_eq!(ranks[1].totals_ms(), [40.0, 0.0, 0.0, 0.0, 0.0, 30.0]);
        assert_eq!(ranks[2].totals_ms(), [20.0, 0.0, 30.0, 0.0, 0.0, 0.0]);
    }
}
