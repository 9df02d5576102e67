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
use super::plan::Plan;
use super::sending::Sending;
use super::{CompositorSettings, carve, packed};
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
    turn: usize,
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
    /// The receives of a sparse gather, and those of them that have come and are still packed.
    gather_tickets: Range<Ticket>,
    packed_parts: Vec<Ticket>,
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

        // The last step writes straight into the finished image, between the other ranks' parts.
        let own_pixels = plan.own_part();
        let pixels_before = own_pixels.start.saturating_sub(plan.ends_with().start);
        let mut before = carve(&mut finished, pixels_before * size);
        let mut own_part = carve(&mut finished, own_pixels.len() * size);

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
            gather_tickets: 0..0,
            packed_parts: Vec::new(),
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
            let first = transfers.next_ticket();
            for message in &round.receives {
                let buffer = carve(&mut inbox, settings.capacity(message));
                transfers.receive(message.rank, step as i32, buffer);
            }
            let tickets = first..transfers.next_ticket();
            let own = Own { position: plan.position, holding: &pipeline.holdings[step] };
            let is_final = next.is_none() && plan.gather.sends.is_empty();
            let blending =
                Blending::new(settings, &round.receives, tickets, own, &output, is_final);
            pipeline.blendings.push(blending);
            pipeline.holdings.push(output);
        }

        let first = transfers.next_ticket();
        for part in &plan.gather.receives {
            let side =
                if part.pixels.start < own_pixels.start { &mut before } else { &mut finished };
            transfers.receive(part.rank, GATHER, carve(side, settings.capacity(part)));
        }
        if settings.sparse {
            pipeline.gather_tickets = first..transfers.next_ticket();
        }
        pipeline
    }

    /// Notes that `step` has a further layer of these `pixels`.
    fn add_tasks(&mut self, step: usize, pixels: &Range<usize>) {
        let Some(blending) = self.blendings.get(step) else { return };
        let output = &self.holdings[step + 1];
        self.tasks.extend(blending.segments(pixels).map(|(first, segment)| {
            let block = output.find(first);
            Task { step, turn: output.blocks[block].turn, block, segment }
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
        while let Some(Task { step, block, segment, .. }) = self.tasks.pop_first() {
            let (earlier, later) = self.holdings.split_at_mut(step + 1);
            let output = &mut later[0].blocks[block];
            let progress = self.blendings[step].advance(segment, &earlier[step], output, transfers);
            if let Some(ns) = self.settings.stretched_blend_ns {
                busy_until += Duration::from_nanos((ns * progress.blended as f64) as u64);
                transfers.pause_until(busy_until);
            }
            timeline.mark(Phase::Blend);
            let Some(pixels) = progress.finished else { continue };
            if let Some(receiver) = output.receiver {
                while self.send_next(step + 1, receiver, transfers) {}
                let is_gather = step + 1 == self.blendings.len();
                timeline.mark(if is_gather { Phase::Gather } else { Phase::Exchange });
            } else {
                self.add_tasks(step + 1, &pixels);
            }
        }
    }

    /// Gives the gathered parts that have come their empty pixels back.
    fn unpack(&mut self, transfers: &mut PendingTransfers<'a, '_>, timeline: &mut Timeline) {
        for part in self.packed_parts.drain(..).filter_map(|ticket| transfers.take(ticket)) {
            packed::unpack(part.buffer, part.length, self.settings.pixel_size());
            timeline.mark(Phase::Gather);
        }
    }

    /// Notes the work that a message brings, if it is one that was received.
    fn note(&mut self, ticket: Ticket) {
        let step = self.blendings.partition_point(|own| own.tickets.end <= ticket);
        let blending = self.blendings.get_mut(step).filter(|own| own.tickets.contains(&ticket));
        if let Some(blending) = blending {
            blending.missing -= 1;
            let pixels = blending.pixels_of(ticket);
            self.add_tasks(step, &pixels);
        } else if self.gather_tickets.contains(&ticket) {
            self.packed_parts.push(ticket);
        }
    }

    /// Waits for further work. Returns false once every message is through.
    fn receive(
        &mut self,
        transfers: &mut PendingTransfers<'a, '_>,
        timeline: &mut Timeline,
    ) -> bool {
        let phase = match self.blendings.iter().find(|own| own.missing > 0) {
            Some(step) if step.missing == step.tickets.len() => Phase::Wait,
            Some(_) => Phase::Exchange,
            None => self.settings.last_phase(),
        };
        let mut is_over = false;
        while self.tasks.is_empty() && self.packed_parts.is_empty() && !is_over {
            let through = transfers.wait();
            is_over = through.is_empty();
            through.into_iter().for_each(|ticket| self.note(ticket));
        }
        timeline.mark_blocked(phase);
        !is_over
    }

    /// Runs until all is blended and every message is through.
    pub fn run(mut self, transfers: &mut PendingTransfers<'a, '_>, timeline: &mut Timeline) {
        self.add_tasks(0, &(0..usize::MAX));
        self.blend(transfers, timeline);
        while self.receive(transfers, timeline) {
            self.blend(transfers, timeline);
            self.unpack(transfers, timeline);
        }
    }
}
