//! The inside of the `framecast-render` program, open to its tests and benchmarks.
//!
//! The program's commands and files are stable. This library is no public API.
#![doc(hidden)]

pub mod blend;
pub mod clock;
pub mod communicator;
pub mod composite;
pub mod doctor;
pub mod gpu;
pub mod metrics;
pub mod node;
pub mod number;
pub mod picture;
pub mod profile;
pub mod scene;
pub mod serve;
pub mod session;
mod skip;
pub mod sweep;
pub mod timeline;
pub mod transfer;
pub mod volume;

use framecast_io::measure::{lock, progress};

/// This renderer, as profiles and runs name it.
pub const RENDERER: &str = concat!("framecast-render ", env!("CARGO_PKG_VERSION"));
