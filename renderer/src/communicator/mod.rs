//! The ranks of a job, and the messages between them.
//!
//! A process that no launcher started is a [`Communicator`] of one rank, and needs no MPI.

mod cores;
#[cfg_attr(feature = "mpi", path = "mpi.rs")]
#[cfg_attr(not(feature = "mpi"), path = "no_mpi.rs")]
mod edge;
mod job;
mod latency;
mod link;
mod message;
mod transfers;

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use framecast_io::terminal::note;
use serde::{Serialize, de::DeserializeOwned};

pub use edge::library;
pub use job::{Copies, Reported, run, run_without_mpi};
pub use link::Link;
pub use message::Ticket;
pub use transfers::{PendingTransfers, Wait};

/// The tag of values. The tags of pixels count a frame's steps, and stay far below.
const CONTROL: i32 = 1000;
/// The tag of messages whose content does not matter.
const SIGNAL: i32 = 1001;

/// A group of consecutive ranks of the job, as one of them sees it.
#[derive(Clone)]
pub struct Communicator {
    world: Option<Rc<edge::World>>,
    /// The job's rank that is this communicator's rank 0. An offset stands in for
    /// `MPI_Comm_split`, which spins and would starve ranks that share a core.
    first: u32,
    nap: Duration,
    /// Each rank's machine.
    hosts: Vec<String>,
    is_crowded: bool,
}

impl Communicator {
    /// This process by itself.
    pub fn alone() -> Result<Self> {
        Self::new(None, Wait::Spin)
    }

    fn new(world: Option<edge::World>, wait: Wait) -> Result<Self> {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let mut communicator = Self {
            hosts: vec![String::new(); world.as_ref().map_or(1, edge::World::size) as usize],
            world: world.map(Rc::new),
            first: 0,
            nap: wait.nap(),
            is_crowded: false,
        };
        communicator.hosts = communicator.all_gather(&host)?;
        Ok(communicator)
    }

    /// This rank.
    pub fn rank(&self) -> u32 {
        self.world.as_ref().map_or(0, |world| world.rank() - self.first)
    }

    /// How many ranks there are.
    pub fn size(&self) -> u32 {
        self.hosts.len() as u32
    }

    /// Whether this is rank 0, which prints and writes.
    pub fn is_root(&self) -> bool {
        self.rank() == 0
    }

    /// Each rank's machine.
    pub fn hosts(&self) -> &[String] {
        &self.hosts
    }

    /// The ranks on this rank's machine.
    fn neighbours(&self) -> Vec<u32> {
        let own = &self.hosts[self.rank() as usize];
        (0..self.size()).filter(|rank| self.hosts[*rank as usize] == *own).collect()
    }

    /// The ranks of each machine, in no order.
    pub fn ranks_by_host(&self) -> Vec<u32> {
        let mut counts = std::collections::HashMap::<&String, u32>::new();
        self.hosts.iter().for_each(|host| *counts.entry(host).or_default() += 1);
        counts.into_values().collect()
    }

    /// How many ranks on this rank's machine come before it.
    pub fn place_on_host(&self) -> usize {
        self.neighbours().partition_point(|rank| *rank < self.rank())
    }

    /// Prints a warning once, from rank 0.
    pub fn warn(&self, warning: impl std::fmt::Display) {
        if self.is_root() {
            note(format_args!("warning: {warning}"));
        }
    }

    /// The same ranks, waiting in another way.
    #[must_use]
    pub fn waiting(&self, wait: Wait) -> Self {
        let nap = wait.nap();
        Self { nap, ..self.clone() }
    }

    /// The same ranks for a long wait, in which they leave the cores to those that are measuring.
    #[must_use]
    pub fn idle(&self) -> Self {
        let nap = Duration::from_millis(10);
        Self { nap, ..self.clone() }
    }

    /// Cuts the ranks into consecutive groups of these `sizes`, from rank 0 on. Returns this rank's
    /// group and its index, or nothing if the rank is left over.
    pub fn split(&self, sizes: &[u32]) -> Option<(usize, Self)> {
        let ranges = sizes
            .iter()
            .scan(0, |first, size| Some(std::mem::replace(first, *first + size)..*first));
        let (index, ranks) = ranges.enumerate().find(|(_, ranks)| ranks.contains(&self.rank()))?;
        let communicator = Self {
            first: self.first + ranks.start,
            hosts: self.hosts[ranks.start as usize..ranks.end as usize].to_vec(),
            ..self.clone()
        };
        Some((index, communicator))
    }

    /// Runs `work` and then waits for its messages. Without MPI, it is not run.
    pub fn with_transfers<'a, R>(
        &self,
        work: impl FnOnce(&mut PendingTransfers<'a, '_>) -> R,
    ) -> Option<R> {
        self.with_delayed_transfers(Duration::ZERO, work)
    }

    /// The same with a testbed's added `latency`.
    pub fn with_delayed_transfers<'a, R>(
        &self,
        latency: Duration,
        work: impl FnOnce(&mut PendingTransfers<'a, '_>) -> R,
    ) -> Option<R> {
        Some(self.world.as_ref()?.with_requests(|requests| {
            let mut transfers = PendingTransfers::new(requests, self.first, self.nap, latency);
            let result = work(&mut transfers);
            transfers.drain();
            result
        }))
    }

    fn send<T: Serialize>(&self, ranks: std::ops::Range<u32>, value: &T) -> Result<()> {
        let bytes = serde_json::to_vec(value)?;
        self.with_transfers(|transfers| {
            for rank in ranks {
                transfers.send(rank, CONTROL, &bytes);
            }
        });
        Ok(())
    }

    fn receive<T: DeserializeOwned>(&self, rank: u32) -> Result<T> {
        let take = |world: &Rc<edge::World>| {
            transfers::poll(self.nap, || world.try_receive(self.first + rank, CONTROL))
        };
        Ok(serde_json::from_slice(&self.world.as_ref().map(take).unwrap_or_default())?)
    }

    /// Every rank's value on rank 0, and nothing elsewhere.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        if !self.is_root() {
            return self.send(0..1, &value).map(|()| Vec::new());
        }
        let others = (1..self.size()).map(|rank| self.receive(rank));
        std::iter::once(Ok(value)).chain(others).collect()
    }

    /// What `make` gives on rank 0, on every rank.
    pub fn broadcast<T: Serialize + DeserializeOwned>(
        &self,
        make: impl FnOnce() -> T,
    ) -> Result<T> {
        if !self.is_root() {
            return self.receive(0);
        }
        let value = make();
        self.send(1..self.size(), &value).map(|()| value)
    }

    /// Every rank's value on every rank.
    pub fn all_gather<T: Clone + Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>> {
        let values = self.gather(value.clone())?;
        self.broadcast(|| values)
    }

    /// Holds the others until rank 0 is here, so that what they send next cannot slow its frame.
    pub fn wait_for_root(&self) -> Result<()> {
        self.broadcast(|| ())
    }

    /// Trades a byte with the ranks that are `distance` before and after this one.
    fn pass_around(&self, distance: u32) {
        let rank = self.rank();
        let size = self.size();
        let buffer = &mut [0][..];
        self.with_transfers(|transfers| {
            transfers.receive((rank + size - distance) % size, SIGNAL, buffer);
            transfers.send((rank + distance) % size, SIGNAL, &[0]);
        });
    }

    /// Returns when all ranks have come, and on all of them within log₂N latencies.
    pub fn barrier(&self) {
        let distances = (0..self.size().next_power_of_two().ilog2()).map(|round| 1 << round);
        distances.for_each(|distance| self.pass_around(distance));
    }

    /// Has every pair of ranks talk once, since MPI may connect them only on first use.
    pub fn connect(&self) {
        (1..=self.size() / 2).for_each(|distance| self.pass_around(distance));
    }
}
