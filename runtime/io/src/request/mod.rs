//! What the command line and the Python package both ask of the library, and the answers' records.
//!
//! A request is a struct of flags. The Python package fills the same structs from its keyword
//! arguments, so each flag and each key exists once.

pub mod assumptions;
pub mod calibrate;
pub mod candidates;
pub mod curve_names;
pub mod flags;
pub mod frames;
pub mod memory;
pub mod plan;
pub mod warnings;
