//! The arithmetic that framecast's predictor, renderer and trainer share. It is no stable API.
//!
//! What is predicted cannot drift from what runs, because the [`partition`], the [`orbit`], each
//! [`schedule`] and the [`mlp_inputs`] are defined once, here. The [`cost`] of a frame's compositing
//! follows from its [`settings`], its [`render_times`] and a [`compositor`].
//!
//! Nothing here opens a file, runs a model or supplies a default.

pub mod brick_shape;
pub mod card;
pub mod compositor;
pub mod constants;
pub mod cost;
pub mod error;
pub mod histogram;
pub mod local;
pub mod mlp_inputs;
pub mod nnls;
pub mod orbit;
pub mod partition;
pub mod pool;
#[cfg(feature = "serde")]
pub mod profile_data;
pub mod render_times;
pub mod renderer;
pub mod schedule;
pub mod score;
pub mod settings;
pub mod slowest_brick;
pub mod statistics;
pub mod subset;
pub mod thesis_inputs;
pub mod time;
#[cfg(feature = "serde")]
pub mod versioned;
