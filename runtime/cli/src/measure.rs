//! `framecast measure`.

use std::io::Write;

use anyhow::Result;
use framecast_io::counts::counted;
use framecast_io::digits::short;
use framecast_io::measure::paraview::{MeasureRequest, RUN, WallClock};
use framecast_io::request::plan::flags::rate;

use crate::plan::Unmet;

#[derive(clap::Subcommand)]
pub enum Measure {
    /// Time ParaView's bricks on one machine for a profile, or its real frames under mpirun
    #[command(after_help = "Examples:
  framecast measure paraview head.pvsm --image 1920x1080 --nodes 1..64 -o head.json
  mpirun -np 16 framecast measure paraview head.pvsm --image 1920x1080 --target-fps 10 -o runs.csv")]
    Paraview {
        #[command(flatten)]
        request: MeasureRequest,
        /// Exit with 3 unless slow frames (p95) reach this rate
        #[arg(long, value_name = "FPS", value_parser = rate, help_heading = RUN)]
        target_fps: Option<f64>,
    },
}

impl Measure {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let Self::Paraview { request, target_fps } = self;
        let Some(WallClock { ranks, mean_ms, p95_ms }) = request.measure(target_fps.is_some())?
        else {
            return Ok(());
        };
        let fps = 1e3 / p95_ms;
        let written = writeln!(
            out,
            "On {}, slow frames (p95) take {} ms, or {} fps; the mean is {} ms.",
            counted(ranks, "rank"),
            short(p95_ms),
            short(fps),
            short(mean_ms)
        );
        let written = written.and_then(|()| out.flush());
        match target_fps {
            Some(target) if fps < *target => Err(Unmet(format!("That misses {target} fps")).into()),
            Some(target) => Ok(written.and_then(|()| writeln!(out, "That meets {target} fps."))?),
            None => Ok(written?),
        }
    }
}
