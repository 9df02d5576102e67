//! Messages under way, and how a rank waits for them.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use framecast::internal::cost::HANDLING_SHARE;

use super::edge::Requests;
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

/// A message's number in its mailbox.
pub type Ticket = usize;

/// A send that a testbed's added latency still holds back.
struct Delayed<'a> {
    due: Duration,
    ticket: Ticket,
    rank: u32,
    tag: i32,
    bytes: &'a [u8],
}

/// Sends and receives that run while the rank does other work.
pub struct Mailbox<'a, 's> {
    requests: Requests<'a, 's>,
    /// The job's rank that is this team's rank 0.
    first: u32,
    nap: Duration,
    /// By ticket, the buffer of each message that is through.
    finished: Vec<Option<&'a [u8]>>,
    /// By request, its ticket, and whether it is the first receive of its peer and tag.
    posted: Vec<(Ticket, bool)>,
    under_way: usize,
    added_latency: Duration,
    delayed: VecDeque<Delayed<'a>>,
    heard: HashSet<(u32, i32)>,
}

impl<'a, 's> Mailbox<'a, 's> {
    pub(super) fn new(requests: Requests<'a, 's>, first: u32, nap: Duration) -> Self {
        let (finished, posted, added_latency, delayed, heard) = Default::default();
        Self { requests, first, nap, finished, posted, under_way: 0, added_latency, delayed, heard }
    }

    /// On a testbed, holds every send back this long, and makes each partner's first message cost
    /// the receiver its share of that. Not every kernel can delay a link's packets.
    pub fn add_latency(&mut self, latency: Duration) {
        self.added_latency = latency;
    }

    fn ticket(&mut self) -> Ticket {
        self.finished.push(None);
        self.finished.len() - 1
    }

    /// Starts sending less than 2 GiB. Messages with one tag and peer keep their order.
    pub fn send(&mut self, rank: u32, tag: i32, bytes: &'a [u8]) -> Ticket {
        let (ticket, due) = (self.ticket(), clock::now() + self.added_latency);
        self.delayed.push_back(Delayed { due, ticket, rank, tag, bytes });
        self.release();
        ticket
    }

    /// Hands the sends that are due to MPI.
    fn release(&mut self) {
        while let Some(send) = self.delayed.pop_front_if(|send| send.due <= clock::now()) {
            self.requests.send(self.first + send.rank, send.tag, send.bytes);
            self.posted.push((send.ticket, false));
            self.under_way += 1;
        }
    }

    /// Starts receiving a message that is no longer than `buffer`.
    pub fn receive(&mut self, rank: u32, tag: i32, buffer: &'a mut [u8]) -> Ticket {
        let ticket = self.ticket();
        self.requests.receive(self.first + rank, tag, buffer);
        self.posted.push((ticket, !self.added_latency.is_zero() && self.heard.insert((rank, tag))));
        self.under_way += 1;
        ticket
    }

    /// The message's buffer, once it is through.
    pub fn get(&self, ticket: Ticket) -> Option<&'a [u8]> {
        self.finished[ticket]
    }

    /// Sleeps as a rank that is busy until `deadline`, while its delayed sends leave on time.
    pub fn pause_until(&mut self, deadline: Duration) {
        while let Some(due) = self.delayed.front().map(|s| s.due).filter(|due| *due < deadline) {
            clock::sleep_until(due);
            self.release();
        }
        clock::sleep_until(deadline);
    }

    /// Waits until more messages are through, and returns them; none if none was under way.
    pub fn wait(&mut self) -> Vec<Ticket> {
        if self.under_way == 0 && self.delayed.is_empty() {
            return Vec::new();
        }
        let through = poll(self.nap, || {
            self.release();
            (self.under_way > 0).then(|| self.requests.test()).filter(|done| !done.is_empty())
        });
        self.under_way -= through.len();
        let partners = through.iter().filter(|(request, _)| self.posted[*request].1).count();
        if partners > 0 {
            let handling = self.added_latency.mul_f64(HANDLING_SHARE * partners as f64);
            self.pause_until(clock::now() + handling);
        }
        let finish = |(request, bytes): (usize, &'a [u8])| {
            let (ticket, _) = self.posted[request];
            self.finished[ticket] = Some(bytes);
            ticket
        };
        through.into_iter().map(finish).collect()
    }

    /// Waits until every message is through.
    pub fn drain(&mut self) {
        while !self.wait().is_empty() {}
    }
}
