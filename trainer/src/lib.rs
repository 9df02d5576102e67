//! The inside of the `framecast-train` program, open to its tests.
//!
//! The program's commands and files are stable. This library is no public API.
#![doc(hidden)]

pub mod bounds;
pub mod data;
pub mod fit;
mod graph;
pub mod network;
pub mod onnx;
pub mod scaling;
pub mod train;
