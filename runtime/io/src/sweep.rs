//! What the renderer and the trainer both know of a sweep.

use std::path::Path;

use framecast_core::versioned::Format;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::input::read_versioned;

/// The format of a sweep's `sweep.json`.
pub const MANIFEST: Format =
    Format { name: "framecast-sweep", version: 1, writer: "framecast-render sweep" };

/// The fewest runs that are fitted. A fifth is held out at a time, and a 90% interval needs at
/// least nine of those.
pub const FEWEST_RUNS: usize = 50;

/// What a sweep rendered, and on what: the `subject` of its `sweep.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepSubject {
    /// The name of rank 0's device.
    pub device: String,
    /// Whether that is a CPU's software.
    pub software_device: bool,
    /// The least memory of any rank's device.
    pub device_memory_bytes: u64,
    /// The volume's file, its type and how it was looked at, in words.
    pub data: String,
    /// Whether rays passed over empty space.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip: bool,
}

impl SweepSubject {
    /// That of the sweep in whose folder `table` lies, if there is one and it rendered.
    pub fn beside(table: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Manifest {
            subject: Option<SweepSubject>,
        }
        let path = table.with_file_name("sweep.json");
        if !path.is_file() {
            return Ok(None);
        }
        Ok(read_versioned::<Manifest>(&path, &MANIFEST)?.subject)
    }
}
