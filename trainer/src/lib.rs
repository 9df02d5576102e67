//! The inside of the `framecast-train` program, open to its tests.
//!
//! The program's commands and files are stable. This library is no public API.
#![doc(hidden)]

pub mod data;
pub mod descent;
pub mod fit;
pub mod general;
mod graph;
pub mod network;
pub mod standard;
pub mod thesis;
