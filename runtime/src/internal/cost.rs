//! What compositing costs.

/// The share of a message's latency for which its receiver is busy, and can take no other.
pub const HANDLING_SHARE: f64 = 0.2;
