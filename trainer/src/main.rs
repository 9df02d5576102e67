//! `framecast-train`: turns a sweep's runs into a model.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use framecast::internal::{disk, score::Score};
use framecast_train::{data::Data, fit::fit, train::Settings};

/// Trains models for `framecast predict --model`.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Fit a model to runs, and write it as an ONNX file
    #[command(after_help = "Example:\n  framecast-train fit runs/runs.csv -o site.onnx")]
    Fit(Fit),
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// 16 inputs, 16 and 8 ReLU neurons, for one network and one scheme
    Thesis,
}

#[derive(clap::Args)]
struct Fit {
    /// Tables of runs, as `framecast-render sweep` writes them
    #[arg(required = true)]
    runs: Vec<PathBuf>,
    /// The ONNX file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The kind of model
    #[arg(long, value_enum, default_value_t = Kind::Thesis)]
    kind: Kind,
    /// Fixes the held-out runs, the starts and the batches
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Training steps of each of three starts
    #[arg(long, default_value_t = 40_000, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// The weight of the L2 penalty
    #[arg(long, default_value_t = 1e-5)]
    l2: f32,
}

impl Fit {
    fn run(&self) -> Result<()> {
        ensure!((0.0..=1.0).contains(&self.l2), "--l2 must be 0 to 1, not {}", self.l2);
        disk::check_writable(&self.output, &self.runs)?;
        let data = Data::open(&self.runs)?;
        let settings = Settings { steps: self.steps, l2: self.l2 };
        let fit = match self.kind {
            Kind::Thesis => fit(&data, settings, self.seed)?,
        };
        disk::write(&self.output, &fit.bytes)?;
        let line = |score: &Score| {
            let r2 = score.r2.map_or("undefined".to_owned(), |r2| format!("{r2:.4}"));
            format!(
                "mean error {:.1}%, worst {:.1}%, R² {r2}",
                score.mape_percent, score.worst_percent
            )
        };
        let card = &fit.card;
        // The model is written, so a reader that has left loses nothing.
        let _ = writeln!(
            std::io::stdout(),
            "fitted {} runs and held out {} (origin: {})\n\
             model:               {}\n\
             without its bounds:  {}\n\
             slowest render only: {}\n\
             90% interval:        ±{:.1}% of the frame or ±{:.1}% of its compositing, whichever is more",
            card.fitted_rows,
            card.held_out_rows,
            card.origin,
            line(&fit.score),
            line(&fit.unbounded),
            line(&fit.baseline),
            card.interval_percent,
            card.composite_interval_percent,
        );
        eprintln!("wrote {}", self.output.display());
        Ok(())
    }
}

fn main() -> ExitCode {
    let Command::Fit(fit) = Command::parse();
    match fit.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
