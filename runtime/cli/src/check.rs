//! `framecast check`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use framecast::internal::{score::Score, time::millis};
use framecast::{Prediction, Query};

use crate::flags::{Flags, open_model};
use crate::output::{self, Format, Value};

#[derive(clap::Args)]
pub struct Check {
    /// Runs as CSV or JSON Lines, with their measured frame_ms, or - for stdin
    #[arg(required = true)]
    runs: Vec<PathBuf>,
    /// Do not use render_slowest_ms, which someone who has no cluster yet may not know
    #[arg(long)]
    ignore_slowest: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    flags: Flags,
}

impl Check {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let predictor = open_model(self.flags.model.as_deref())?;
        let defaults = self.flags.defaults(&predictor)?;
        let (mut queries, mut measured, mut origins) =
            (Vec::<Query>::new(), Vec::new(), BTreeSet::new());
        for path in &self.runs {
            let rows = self.flags.read_table(path, &predictor, &defaults, |row, defaults| {
                let run = row.run(defaults)?;
                let run = if self.ignore_slowest { run.without_slowest() } else { run };
                Ok((run.query, (run.frame_ms, run.origin)))
            })?;
            for (_, query, (frame_ms, origin)) in rows {
                queries.push(query);
                measured.push(frame_ms);
                origins.insert(origin);
            }
        }
        let predictions = predictor.predict_batch(&queries)?;
        let score = |time: fn(&Prediction) -> std::time::Duration| {
            Score::new(&predictions.iter().map(time).map(millis).collect::<Vec<_>>(), &measured)
        };
        let share = |holds: fn(&Prediction, f64) -> bool| {
            let count = predictions.iter().zip(&measured).filter(|(p, ms)| holds(p, **ms)).count();
            Value::number(count as f64 / measured.len() as f64)
        };
        let (model, baseline) = (score(Prediction::mean), score(Prediction::render));
        let record = [
            ("rows", Value::Json(measured.len().to_string())),
            ("mape_percent", Value::number(model.mape_percent)),
            ("worst_percent", Value::number(model.worst_percent)),
            ("mse", Value::number(model.mse)),
            ("r2", Value::number(model.r2)),
            (
                "interval_coverage",
                share(|p, ms| (millis(p.low())..=millis(p.high())).contains(&ms)),
            ),
            ("slowest_render_mape_percent", Value::number(baseline.mape_percent)),
            ("slowest_render_r2", Value::number(baseline.r2)),
            ("compositing_bound_share", share(|p, ms| 2.0 * millis(p.render()) <= ms)),
            ("warned_share", share(|p, _| !p.warnings().is_empty())),
            ("origin", Value::Text(Vec::from_iter(origins).join("+"))),
        ];
        output::write_record(
            out,
            self.format,
            record.map(|(name, value)| (name.to_owned(), value)).to_vec(),
        )
    }
}
