//! The files and messages that framecast's three programs share. It is no stable API.
//!
//! A [`table`] is read a row at a time, and [`runs`] says what its cells mean. Results leave through
//! the one [`writer`], into a file that [`output`] has checked or beside messages on the [`terminal`].

#[cfg(feature = "chart")]
pub mod chart;
pub mod counts;
pub mod digits;
pub mod duration;
mod error;
#[cfg(feature = "import")]
pub mod import;
pub mod input;
#[cfg(feature = "chart")]
pub mod markup;
#[cfg(feature = "measure")]
pub mod measure;
pub mod output;
#[cfg(feature = "request")]
pub mod request;
pub mod runs;
pub mod sweep;
pub mod table;
pub mod terminal;
pub mod writer;

pub use error::{Error, Result};
pub use framecast_core::statistics::rounded;
pub use framecast_core::time::millis;
