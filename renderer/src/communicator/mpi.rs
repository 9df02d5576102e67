//! The only place that calls MPI.

use std::ptr::NonNull;

use anyhow::{Context, Result};
use mpi::point_to_point::Status;
use mpi::request::{LocalScope, RequestCollection};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};

use super::message::Received;

/// MPI itself, which is finalised when this is dropped.
pub struct Runtime {
    _universe: mpi::environment::Universe,
}

/// All ranks of the job.
pub struct World(SimpleCommunicator);

pub fn start() -> Result<(Runtime, World)> {
    // Vulkan drivers start threads, but only this one calls MPI.
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled)
        .context("MPI was started twice")?;
    let world = World(universe.world());
    Ok((Runtime { _universe: universe }, world))
}

/// The name and version of the MPI library, if there is one.
pub fn library() -> Option<String> {
    let text = mpi::environment::library_version().unwrap_or_default();
    text.split([',', '\n', '\0']).next().map(str::to_owned)
}

/// Ends every rank of the job.
pub fn abort() -> ! {
    SimpleCommunicator::world().abort(1)
}

impl World {
    pub fn rank(&self) -> u32 {
        self.0.rank() as u32
    }

    pub fn size(&self) -> u32 {
        self.0.size() as u32
    }

    /// The next message with this tag from `rank`, of any length, if one has come.
    pub fn try_receive(&self, rank: u32, tag: i32) -> Option<Vec<u8>> {
        let source = self.0.process_at_rank(rank as i32);
        let probed = source.immediate_matched_probe_with_tag(tag)?;
        Some(mpi::point_to_point::MatchedReceiveVec::matched_receive_vec(probed).0)
    }

    /// Runs `work`, which must see all its requests through.
    pub fn with_requests<'a, R>(&self, work: impl FnOnce(Requests<'a, '_>) -> R) -> R {
        mpi::request::multiple_scope(0, |scope, collection| {
            work(Requests { world: &self.0, scope, collection, buffers: Vec::new() })
        })
    }
}

/// Messages under way. Each is known by its index, in the order of posting.
pub struct Requests<'a, 's> {
    world: &'s SimpleCommunicator,
    scope: &'s LocalScope<'a>,
    collection: &'s mut RequestCollection<'a, [u8]>,
    /// By index, each receive's buffer, which rsmpi gives back only to be read.
    buffers: Vec<Option<NonNull<[u8]>>>,
}

impl<'a> Requests<'a, '_> {
    pub fn send(&mut self, rank: u32, tag: i32, bytes: &'a [u8]) -> usize {
        let peer = self.world.process_at_rank(rank as i32);
        self.buffers.push(None);
        self.collection.add(peer.immediate_send_with_tag(self.scope, bytes, tag))
    }

    #[expect(unsafe_code)]
    pub fn receive(&mut self, rank: u32, tag: i32, bytes: &'a mut [u8]) -> usize {
        let peer = self.world.process_at_rank(rank as i32);
        let mut buffer = NonNull::from(bytes);
        self.buffers.push(Some(buffer));
        // SAFETY: it was borrowed for as long, and nothing else uses it until the request has ended.
        let lent = unsafe { buffer.as_mut() };
        self.collection.add(peer.immediate_receive_into_with_tag(self.scope, lent, tag))
    }

    /// The requests that have just finished, each receive with its message. So many must be `under_way`.
    #[expect(unsafe_code)]
    pub fn test(&mut self, under_way: usize) -> Vec<(usize, Option<Received<'a>>)> {
        // rsmpi 0.8's `test_some` gives requests each other's statuses.
        let finished = std::iter::from_fn(|| self.collection.test_any());
        let message = |(index, status, _): (usize, Status, &[u8])| {
            let received = self.buffers[index].take().map(|mut buffer| Received {
                // SAFETY: the request that it was lent to has ended, and it is taken only once.
                buffer: unsafe { buffer.as_mut() },
                length: status.count(u8::equivalent_datatype()) as usize,
            });
            (index, received)
        };
        finished.take(under_way).map(message).collect()
    }
}
