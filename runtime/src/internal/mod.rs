//! What framecast's own crates share. It is no part of the public API, and changes without notice.

#[cfg(feature = "onnx")]
pub mod card;
pub mod cost;
pub mod disk;
pub mod features;
pub mod frames;
pub mod histogram;
pub mod lists;
pub mod orbit;
pub mod partition;
#[cfg(feature = "files")]
pub mod profile_file;
pub mod schedule;
pub mod score;
#[cfg(feature = "files")]
pub mod table;
pub mod time;
#[cfg(feature = "files")]
pub mod versioned;

#[cfg(feature = "onnx")]
pub use crate::engine::Engine;
pub use crate::query::{Setup, Source};
