//! The sending side of one step: each message leaves as soon as its block is ready.

use std::collections::{BTreeMap, VecDeque};

use super::holding::Holding;
use super::plan::Message;
use super::{CompositorSettings, carve, packed};
use crate::communicator::PendingTransfers;

/// The messages of one step, and which of them have not left yet.
pub(super) struct Sending<'a> {
    settings: &'a CompositorSettings,
    sends: &'a [Message],
    tag: i32,
    /// By receiver, the messages' indices. A receiver tells its messages apart by their order.
    queues: BTreeMap<u32, VecDeque<usize>>,
}

impl<'a> Sending<'a> {
    pub fn new(settings: &'a CompositorSettings, sends: &'a [Message], tag: i32) -> Self {
        let mut queues = BTreeMap::<u32, VecDeque<usize>>::new();
        for (index, message) in sends.iter().enumerate() {
            queues.entry(message.rank).or_default().push_back(index);
        }
        Self { settings, sends, tag, queues }
    }

    /// Sends the next message to `rank` and returns true, if its block is ready. What has gaps is
    /// packed into `outbox`, and the rest is sent from where it lies.
    pub fn send_next(
        &mut self,
        rank: u32,
        held: &Holding<'a>,
        outbox: &mut &'a mut [u8],
        transfers: &mut PendingTransfers<'a, '_>,
    ) -> bool {
        let size = self.settings.pixel_size();
        let queue = self.queues.entry(rank).or_default();
        let Some(pixels) = queue.front().map(|at| &self.sends[*at].pixels) else { return false };
        let Some(layer) = held.blocks[held.find(pixels.start)].layer() else { return false };
        let bytes = match &layer.runs(pixels, size)[..] {
            [whole] if whole.pixels == *pixels => whole.bytes,
            runs => {
                let length = packed::pack(runs, pixels, size, outbox);
                carve(outbox, length)
            }
        };
        transfers.send(rank, self.tag, bytes);
        queue.pop_front();
        true
    }
}
