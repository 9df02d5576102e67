//! Prints the profile that `--budget` would write if the device gave the times of a full profile.
//! `scripts/accuracy FOLDER samples` runs it.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use framecast_core::profile_data::ProfileData;
use framecast_io::duration;
use framecast_render::profile::Replay;

#[derive(Parser)]
struct Arguments {
    profile: PathBuf,
    /// What the loads and the frames may take together
    #[arg(long, value_parser = duration::parse)]
    budget: Duration,
    /// What loading the whole volume takes
    #[arg(long, value_parser = duration::parse)]
    load: Duration,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let Arguments { profile, budget, load, seed } = Arguments::parse();
    let full = ProfileData::parse(&std::fs::read_to_string(profile)?)?;
    let sample = Replay { full: &full, budget, load, seed }.run()?;
    Ok(std::io::stdout().write_all(&sample.to_bytes())?)
}
