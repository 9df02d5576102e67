//! One message between two ranks.

/// A message's number among a rank's pending transfers.
pub type Ticket = usize;

/// A send that MPI has not been given yet.
pub(super) struct UnpostedSend<'a> {
    pub ticket: Ticket,
    pub rank: u32,
    pub tag: i32,
    pub bytes: &'a [u8],
}

/// A message that has come, at the start of the buffer that was posted for it.
pub struct Received<'a> {
    /// All of that buffer.
    pub buffer: &'a mut [u8],
    /// The message's bytes.
    pub length: usize,
}
