//! Predicts the frame time of sort-last parallel volume rendering on a cluster, from render times
//! measured on one machine.
//!
//! ```
//! # #[cfg(feature = "onnx")] {
//! use framecast::{Image, Load, Predictor, Query};
//! use std::time::Duration;
//!
//! // What one of 16 nodes takes for its own brick: shortest, mean and longest.
//! let [min, mean, max] = [20, 35, 60].map(Duration::from_millis);
//! let query = Query::new(Image::new(3840, 2160)?, 16, Load::bell(min, mean, max)?)?;
//! let frame = Predictor::embedded()?.predict(&query)?;
//! assert!(frame.mean() > frame.render());
//! for warning in frame.warnings() {
//!     eprintln!("warning: {warning}");
//! }
//! # }
//! # Ok::<(), framecast::Error>(())
//! ```
//!
//! The default feature `onnx` brings `Predictor`, which runs a model with tract. The feature
//! `files` reads a `Profile` that `framecast-render profile` measured, and a [`Cluster`] that
//! `framecast calibrate` fitted. Nothing here prints, and nothing reads a file that it was not given.

// Without tract nothing predicts, and parts of a query are only written.
#![cfg_attr(not(all(feature = "onnx", feature = "files")), allow(dead_code))]

mod cluster;
#[cfg(feature = "onnx")]
mod engine;
mod error;
mod image;
#[doc(hidden)]
pub mod internal;
mod load;
mod network;
#[cfg(feature = "onnx")]
mod plan;
mod prediction;
#[cfg(feature = "onnx")]
mod predictor;
#[cfg(feature = "files")]
mod profile;
mod query;
mod scheme;
mod volume;
mod warning;

pub use cluster::Cluster;
pub use error::{Error, ModelFault, Result};
pub use image::{Image, PixelFormat};
pub use load::Load;
pub use network::Network;
#[cfg(feature = "onnx")]
pub use plan::{Change, Choice, Job, Plan, Remedy};
pub use prediction::{Basis, Bottleneck, Prediction};
#[cfg(feature = "onnx")]
pub use predictor::Predictor;
#[cfg(feature = "files")]
pub use profile::Profile;
pub use query::Query;
pub use scheme::Scheme;
pub use volume::Volume;
pub use warning::Warning;
