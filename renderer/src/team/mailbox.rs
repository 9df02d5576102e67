//! Messages under way, and how a rank waits for them.

use std::time::Duration;

use super::edge::Requests;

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

/// Sends and receives that run while the rank does other work.
pub struct Mailbox<'a, 's> {
    requests: Requests<'a, 's>,
    /// The job's rank that is this team's rank 0.
    first: u32,
    nap: Duration,
    /// By ticket, the buffer of each message that is through.
    finished: Vec<Option<&'a [u8]>>,
    under_way: usize,
}

impl<'a, 's> Mailbox<'a, 's> {
    pub(super) fn new(requests: Requests<'a, 's>, first: u32, nap: Duration) -> Self {
        Self { requests, first, nap, finished: Vec::new(), under_way: 0 }
    }

    /// Starts sending less than 2 GiB. Messages with one tag and peer keep their order.
    pub fn send(&mut self, rank: u32, tag: i32, bytes: &'a [u8]) -> Ticket {
        self.finished.push(None);
        self.under_way += 1;
        self.requests.send(self.first + rank, tag, bytes)
    }

    /// Starts receiving a message that is no longer than `buffer`.
    pub fn receive(&mut self, rank: u32, tag: i32, buffer: &'a mut [u8]) -> Ticket {
        self.finished.push(None);
        self.under_way += 1;
        self.requests.receive(self.first + rank, tag, buffer)
    }

    /// The message's buffer, once it is through.
    pub fn get(&self, ticket: Ticket) -> Option<&'a [u8]> {
        self.finished[ticket]
    }

    /// Waits until more messages are through, and returns them; none if none was under way.
    pub fn wait(&mut self) -> Vec<Ticket> {
        if self.under_way == 0 {
            return Vec::new();
        }
        let through = poll(self.nap, || Some(self.requests.test()).filter(|t| !t.is_empty()));
        self.under_way -= through.len();
        for &(ticket, bytes) in &through {
            self.finished[ticket] = Some(bytes);
        }
        through.into_iter().map(|(ticket, _)| ticket).collect()
    }

    /// Waits until every message is through.
    pub fn drain(&mut self) {
        while !self.wait().is_empty() {}
    }
}
