//! Messages under way, and how a rank waits for them.

use std::time::Duration;

use super::edge::Requests;
use super::latency::AddedLatency;
use super::message::{Received, Ticket, UnpostedSend};
use crate::clock;

/// How a rank waits for a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Wait {
    /// Keep testing, which is fastest when each rank has a core
    Spin,
    /// Sleep half a millisecond between tests, so that ranks can share cores
    Sleep,
}

impl Wait {
    pub(super) fn nap(self) -> Duration {
        match self {
            Self::Spin => Duration::ZERO,
            Self::Sleep => Duration::from_micros(500),
        }
    }
}

/// Repeats `test` until it gives something.
pub(super) fn poll<T>(nap: Duration, mut test: impl FnMut() -> Option<T>) -> T {
    loop {
        // MPI moves data only inside a test, and reports that in the next one.
        if let Some(found) = test().or_else(&mut test) {
            return found;
        }
        if !nap.is_zero() {
            std::thread::sleep(nap);
        }
    }
}

/// Sends and receives that run while the rank does other work.
pub struct PendingTransfers<'a, 's> {
    requests: Requests<'a, 's>,
    /// The job's rank that is this communicator's rank 0.
    first: u32,
    nap: Duration,
    /// By ticket, each message that has come.
    received: Vec<Option<Received<'a>>>,
    /// Each request's ticket.
    posted: Vec<Ticket>,
    under_way: usize,
    /// Only on a testbed.
    added_latency: Option<AddedLatency<'a>>,
}

impl<'a, 's> PendingTransfers<'a, 's> {
    pub(super) fn new(
        requests: Requests<'a, 's>,
        first: u32,
        nap: Duration,
        added_latency: Duration,
    ) -> Self {
        Self {
            requests,
            first,
            nap,
            received: Vec::new(),
            posted: Vec::new(),
            under_way: 0,
            added_latency: (!added_latency.is_zero()).then(|| AddedLatency::new(added_latency)),
        }
    }

    /// The ticket that the next message will get. They count up from 0.
    pub fn next_ticket(&self) -> Ticket {
        self.received.len()
    }

    fn ticket(&mut self) -> Ticket {
        self.received.push(None);
        self.received.len() - 1
    }

    /// Starts sending less than 2 GiB. Messages with one tag and peer keep their order.
    pub fn send(&mut self, rank: u32, tag: i32, bytes: &'a [u8]) -> Ticket {
        let ticket = self.ticket();
        let send = UnpostedSend { ticket, rank, tag, bytes };
        match &mut self.added_latency {
            Some(latency) => latency.hold(send),
            None => self.post(send),
        }
        ticket
    }

    fn post(&mut self, send: UnpostedSend<'a>) {
        self.requests.send(self.first + send.rank, send.tag, send.bytes);
        self.posted.push(send.ticket);
        self.under_way += 1;
    }

    /// When the next send that is held back is due.
    fn next_due(&self) -> Option<Duration> {
        self.added_latency.as_ref()?.next_due()
    }

    fn post_due(&mut self) {
        while let Some(send) = self.added_latency.as_mut().and_then(AddedLatency::take_due) {
            self.post(send);
        }
    }

    /// Starts receiving a message that is no longer than `buffer`.
    pub fn receive(&mut self, rank: u32, tag: i32, buffer: &'a mut [u8]) -> Ticket {
        let ticket = self.ticket();
        self.requests.receive(self.first + rank, tag, buffer);
        self.posted.push(ticket);
        self.under_way += 1;
        if let Some(latency) = &mut self.added_latency {
            latency.note_receive(ticket, rank, tag);
        }
        ticket
    }

    /// The message of a receive, once it has come.
    pub fn get(&self, ticket: Ticket) -> Option<&[u8]> {
        self.received[ticket].as_ref().map(|message| &message.buffer[..message.length])
    }

    /// The same with its buffer, which is the caller's again.
    pub fn take(&mut self, ticket: Ticket) -> Option<Received<'a>> {
        self.received[ticket].take()
    }

    /// Sleeps as a rank that is busy until `deadline`, while the sends it holds back leave on time.
    pub fn pause_until(&mut self, deadline: Duration) {
        while let Some(due) = self.next_due().filter(|due| *due < deadline) {
            clock::sleep_until(due);
            self.post_due();
        }
        clock::sleep_until(deadline);
    }

    /// Waits until more messages are through, and returns them; none if none was under way.
    pub fn wait(&mut self) -> Vec<Ticket> {
        if self.under_way == 0 && self.next_due().is_none() {
            return Vec::new();
        }
        let through = poll(self.nap, || {
            self.post_due();
            Some(self.requests.test(self.under_way)).filter(|done| !done.is_empty())
        });
        self.under_way -= through.len();
        let finish = |(request, message): (usize, Option<Received<'a>>)| {
            let ticket = self.posted[request];
            self.received[ticket] = message;
            ticket
        };
        let tickets: Vec<Ticket> = through.into_iter().map(finish).collect();
        if let Some(latency) = &self.added_latency {
            self.pause_until(clock::now() + latency.handling(&tickets));
        }
        tickets
    }

    /// Waits until every message is through.
    pub fn drain(&mut self) {
        while !self.wait().is_empty() {}
    }
}
