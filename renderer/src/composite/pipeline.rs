//! One rank's frame, in which all steps run at once.
//!
//! A step blends what the rank held before it with what it receives, into the blocks that it holds
//! after it. A block that is ready is sent on, or blended in the next step, whatever the rest of its
//! own step is waiting for. So the link has no rest between two steps.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use super::blending::{Blending, Own};
use super::holding::{Content, Holding};
use super::layer::Layer;
use super::plan::{Message, Plan};
use super::sending::Sending;
use super::{CompositorSettings, carve};
use crate::communicator::{PendingTransfers, Ticket};
use crate::picture::Picture;
use crate::timeline::{Phase, Timeline};

/// The tag of the gather. A step's tag is its index.
const GATHER: i32 = 100;

/// The room for one frame.
pub(super) struct Buffers<'a> {
    pub inbox: &'a mut [u8],
    /// For sparse messages.
    pub outbox: &'a mut [u8],
    /// For the output of every step but the last.
    pub work: &'a mut [u8],
    /// For the pixels that the rank ends with.
    pub finished: &'a mut [u8],
}

/// A segment of which a layer has come. The least is blended first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Task {
    step: usize,
    /// That of the block that it is blended into.
    urgency: usize,
    block: usize,
    segment: usize,
}

/// The steps, and after them the gather. Step i takes `holdings[i]` and makes `holdings[i + 1]`.
pub(super) struct Pipeline<'a> {
    settings: &'a CompositorSettings,
    holdings: Vec<Holding<'a>>,
    sendings: Vec<Sending<'a>>,
    blendings: Vec<Blending<'a>>,
    outbox: &'a mut [u8],
    tasks: BTreeSet<Task>,
}

impl<'a> Pipeline<'a> {
    /// Sends what the first step does, which its partners may be waiting for. Then it posts every
    /// receive, so that no message waits for a buffer.
    pub fn new(
        settings: &'a CompositorSettings,
        plan: &'a Plan,
        picture: &'a Picture,
        buffers: Buffers<'a>,
        transfers: &mut PendingTransfers<'a, '_>,
        timeline: &mut Timeline,
    ) -> Self {
        let Buffers { mut inbox, outbox, mut work, mut finished } = buffers;
        let size = settings.pixel_size();
        let chunk = settings.chunk_pixels;
        let mut post = |messages: &[Message],
                        tag: i32,
                        transfers: &mut PendingTransfers<'a, '_>| {
            let first = transfers.next_ticket();
            for message in messages {
                transfers.receive(message.rank, tag, carve(&mut inbox, settings.capacity(message)));
            }
            first..transfers.next_ticket()
        };

        // The last step writes straight into the finished image, between the other ranks' parts.
        let ends_with = plan.rounds.last().map_or(0..0, |last| last.keeps.clone());
        let pixels_before = ends_with.start.saturating_sub(plan.gather.keeps.start);
        let mut before = carve(&mut finished, pixels_before * size);
        let mut own_part = carve(&mut finished, ends_with.len() * size);
        let mut room_of_part = |pixels: &Range<usize>| match pixels.start < ends_with.start {
            true => carve(&mut before, pixels.len() * size),
            false => carve(&mut finished, pixels.len() * size),
        };

        let rendered = match settings.sparse {
            true => Layer::Rendered(picture),
            false => Layer::Dense { first: 0, bytes: picture.bytes() },
        };
        let whole = 0..picture.image().pixels() as usize;
        let first =
            Holding::new(&whole, &plan.rounds[0], chunk, |_| Content::Ready(rendered.clone()));
        let tagged = plan.rounds.iter().zip(0..).chain([(&plan.gather, GATHER)]);
        let sendings = tagged.map(|(round, tag)| Sending::new(settings, &round.sends, tag));
        let mut pipeline = Self {
            settings,
            holdings: vec![first],
            sendings: sendings.collect(),
            blendings: Vec::new(),
            outbox,
            tasks: BTreeSet::new(),
        };
        for message in &plan.rounds[0].sends {
            pipeline.send_next(0, message.rank, transfers);
        }
        timeline.mark(Phase::Exchange);

        for (step, round) in plan.rounds.iter().enumerate() {
            let next = plan.rounds.get(step + 1);
            let room = if next.is_some() { &mut work } else { &mut own_part };
            let output =
                Holding::new(&round.keeps, next.unwrap_or(&plan.gather), chunk, |pixels| {
                    Content::Blending(carve(room, pixels.len() * size))
                });
            let tickets = post(&round.receives, step as i32, transfers);
            let is_final = next.is_none() && plan.gather.sends.is_empty();
            pipeline.add_blending(plan.position, &round.receives, tickets, output, is_final);
        }

        let parts = &plan.gather.receives;
        if settings.sparse {
            // Unpacking a part is blending it alone.
            let pixels = parts.iter().map(|part| part.pixels.clone());
            let output = Holding::of(pixels, |pixels| Content::Blending(room_of_part(pixels)));
            let tickets = post(parts, GATHER, transfers);
            pipeline.add_blending(plan.position, parts, tickets, output, true);
        } else {
            for part in parts {
                transfers.receive(part.rank, GATHER, room_of_part(&part.pixels));
            }
        }
        pipeline
    }

    fn add_blending(
        &mut self,
        position: u32,
        receives: &'a [Message],
        tickets: Range<Ticket>,
        output: Holding<'a>,
        is_final: bool,
    ) {
        let own = Own { position, holding: &self.holdings[self.blendings.len()] };
        let blending = Blending::new(self.settings, receives, tickets, own, &output, is_final);
        self.blendings.push(blending);
        self.holdings.push(output);
    }

    fn is_gather(&self, step: usize) -> bool {
        step + 1 == self.sendings.len()
    }

    /// What the work of `step` is booked as, where it would otherwise be `phase`.
    fn phase(&self, step: usize, phase: Phase) -> Phase {
        if self.is_gather(step) { self.settings.last_phase() } else { phase }
    }

    /// Notes that `step` has a further layer of these `pixels`.
    fn add_tasks(&mut self, step: usize, pixels: &Range<usize>) {
        let Some(blending) = self.blendings.get(step) else { return };
        let output = &self.holdings[step + 1];
        self.tasks.extend(blending.segments(pixels).map(|(first, segment)| {
            let block = output.find(first);
            Task { step, urgency: output.blocks[block].urgency, block, segment }
        }));
    }

    fn send_next(
        &mut self,
        step: usize,
        rank: u32,
        transfers: &mut PendingTransfers<'a, '_>,
    ) -> bool {
        self.sendings[step].send_next(rank, &self.holdings[step], &mut self.outbox, transfers)
    }

    /// Blends all that can be, and passes each block on as it becomes ready.
    fn blend(&mut self, transfers: &mut PendingTransfers<'a, '_>, timeline: &mut Timeline) {
        let mut busy_until = timeline.start() + timeline.elapsed();
        while let Some(Task { step, urgency, block, segment }) = self.tasks.pop_first() {
            let (earlier, later) = self.holdings.split_at_mut(step + 1);
            let output = &mut later[0].blocks[block];
            let progress = self.blendings[step].advance(segment, &earlier[step], output, transfers);
            if let Some(ns) = self.settings.stretched_blend_ns.filter(|_| !self.is_gather(step)) {
                busy_until += Duration::from_nanos((ns * progress.blended as f64) as u64);
                transfers.pause_until(busy_until);
            }
            timeline.mark(self.phase(step, Phase::Blend));
            let Some(pixels) = progress.finished else { continue };
            if let Some(message) =
                self.sendings.get(step + 1).and_then(|next| next.sends.get(urgency))
            {
                while self.send_next(step + 1, message.rank, transfers) {}
                timeline.mark(self.phase(step + 1, Phase::Exchange));
            } else {
                self.add_tasks(step + 1, &pixels);
            }
        }
    }

    /// Waits for a further message that is to be blended. Returns false if none is missing.
    fn receive(
        &mut self,
        transfers: &mut PendingTransfers<'a, '_>,
        timeline: &mut Timeline,
    ) -> bool {
        let Some(step) = self.blendings.iter().position(|own| own.missing > 0) else {
            return false;
        };
        let has_begun = self.blendings[step].missing < self.blendings[step].tickets.len();
        while self.tasks.is_empty() {
            for ticket in transfers.wait() {
                let step = self.blendings.partition_point(|own| own.tickets.end <= ticket);
                let blending = self.blendings.get_mut(step);
                let Some(blending) = blending.filter(|own| own.tickets.contains(&ticket)) else {
                    continue;
                };
                blending.missing -= 1;
                let pixels = blending.pixels_of(ticket);
                self.add_tasks(step, &pixels);
            }
        }
        let phase = if has_begun { Phase::Exchange } else { Phase::Wait };
        timeline.mark_blocked(self.phase(step, phase));
        true
    }

    /// Runs until all is blended and every send is posted.
    pub fn run(mut self, transfers: &mut PendingTransfers<'a, '_>, timeline: &mut Timeline) {
        self.add_tasks(0, &(0..usize::MAX));
        self.blend(transfers, timeline);
        while self.receive(transfers, timeline) {
            self.blend(transfers, timeline);
        }
    }
}
