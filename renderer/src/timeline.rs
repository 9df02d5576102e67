//! Where one rank's time goes in one frame.

use std::time::Duration;

use framecast::internal::time::millis;
use serde::{Deserialize, Serialize};

use crate::clock;

/// What a rank is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Casting rays, or stalling in place of that.
    Render,
    /// Bringing the GPUs' pixels into one image in the CPU's memory.
    Readback,
    /// Waiting for a step's first message, which mostly means for a slower rank.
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

/// Phases one after another, with no gap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeline {
    start: Duration,
    /// Each phase and the time from the start to its end.
    ends: Vec<(Phase, Duration)>,
}

impl Timeline {
    /// A frame that starts at this time of the [`clock`].
    pub fn starting(start: Duration) -> Self {
        let ends = Vec::new();
        Self { start, ends }
    }

    /// Books the time since the last mark to `phase`.
    pub fn mark(&mut self, phase: Phase) {
        let end = clock::now().saturating_sub(self.start);
        self.ends.pop_if(|(last, _)| *last == phase);
        self.ends.push((phase, end));
    }

    /// When the frame started.
    pub fn start(&self) -> Duration {
        self.start
    }

    /// The time up to the last mark.
    pub fn elapsed(&self) -> Duration {
        self.ends.last().map_or(Duration::ZERO, |(_, end)| *end)
    }

    /// Each stretch of work, with its start and end from the frame's start.
    pub fn spans(&self) -> impl Iterator<Item = (Phase, Duration, Duration)> {
        self.ends.iter().scan(Duration::ZERO, |start, &(phase, end)| {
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
