//! `framecast-train`: turns a sweep's runs into a model.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use framecast::internal::{card::Card, disk, score::Score};
use framecast_train::{data::Data, descent::Settings, general, thesis};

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
    /// A correction to the compositing cost, for any network, scheme and number of ranks
    General,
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
    #[arg(long, value_enum, default_value_t = Kind::General)]
    kind: Kind,
    /// Fixes the held-out runs, the starts and the batches
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Training steps. With 0, a general model is the bare cost [default: 3000; thesis: 40000]
    #[arg(long)]
    steps: Option<u32>,
    /// The weight of the L2 penalty [default: 1e-3; thesis: 1e-5]
    #[arg(long)]
    l2: Option<f32>,
}

impl Fit {
    fn run(&self) -> Result<()> {
        let (defaults, fit): (_, fn(_, _, _) -> _) = match self.kind {
            Kind::General => (general::SETTINGS, general::fit),
            Kind::Thesis => (thesis::SETTINGS, thesis::fit),
        };
        let (steps, l2) = (self.steps.unwrap_or(defaults.steps), self.l2.unwrap_or(defaults.l2));
        ensure!((0.0..=1.0).contains(&l2), "--l2 must be 0 to 1, not {l2}");
        disk::check_writable(&self.output, &self.runs)?;
        let data = Data::open(&self.runs)?;
        let fit = fit(&data, Settings { steps, l2 }, self.seed)?;
        disk::write(&self.output, &fit.bytes)?;
        let Card { fitted_rows, held_out_rows, origin, .. } = &fit.card;
        let mut lines = vec![format!(
            "fitted {fitted_rows} runs ({origin}); {held_out_rows} held-out runs give:"
        )];
        for (name, Score { mape_percent, worst_percent, r2, .. }) in &fit.scores {
            let r2 = r2.map_or("undefined".to_owned(), |r2| format!("{r2:.4}"));
            lines.push(format!(
                "{name:22}mean error {mape_percent:.1}%, worst {worst_percent:.1}%, R² {r2}"
            ));
        }
        lines.push(format!("{:22}{}", "90% interval", fit.interval));
        // The model is written, so a reader that has left loses nothing.
        let _ = writeln!(std::io::stdout(), "{}", lines.join("\n"));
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
