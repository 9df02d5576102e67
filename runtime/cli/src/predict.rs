//! `framecast predict`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use framecast::internal::card::Card;
use framecast::internal::table::{Defaults, Row};
use framecast::{Predictor, Query};

use crate::answer::{Answer, print_warnings, table};
use crate::flags::{Flags, ONE_LOAD_ONE_COUNT, Usage, open_model};
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Predict {
    /// Queries as CSV or JSON Lines, or - for stdin. A cell wins over a flag
    table: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    flags: Flags,
}

impl Predict {
    fn queries_of_flags(
        &self,
        defaults: &mut Defaults,
        predictor: &Predictor,
    ) -> Result<Vec<(Row, Query)>> {
        let flags = &self.flags;
        let card = Card::of(predictor);
        let gpus = card.cluster.gpus;
        let counts = match (&flags.nodes, &defaults.profile) {
            (Some(counts), Some(_)) => counts.clone(),
            (Some(counts), None) if flags.image.is_some() && flags.render_ms.is_some() => {
                counts.clone()
            }
            (None, Some(profile)) => {
                let whole = profile.brick_counts().into_iter().filter(|bricks| bricks % gpus == 0);
                whole.map(|bricks| bricks / gpus).collect()
            }
            _ => {
                return Err(Usage(
                    "give --image, --nodes and --render-ms, or --profile, or a table of queries",
                )
                .into());
            }
        };
        anyhow::ensure!(
            !counts.is_empty(),
            "the profile has no times for nodes of {gpus} GPUs; profile with --gpus {gpus}"
        );
        if flags.render_ms.is_some() && counts.len() > 1 {
            return Err(ONE_LOAD_ONE_COUNT.into());
        }
        card.cluster.admit(&defaults.setup)?;
        let query = |nodes: u32| {
            defaults.nodes = Some(nodes);
            Ok((Row::default(), Row::default().query(defaults)?))
        };
        counts.into_iter().map(query).collect()
    }

    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let flags = &self.flags;
        let predictor = open_model(flags.model.as_deref())?;
        let mut defaults = flags.defaults(&predictor)?;
        let has_query = flags.image.is_some()
            || flags.nodes.is_some()
            || flags.render_ms.is_some()
            || flags.profile.is_some();
        let piped = (!has_query && is_piped()).then_some(Path::new("-"));
        let asked = match self.table.as_deref().or(piped) {
            None => self.queries_of_flags(&mut defaults, &predictor)?,
            Some(path) => {
                let rows = flags
                    .read_table(path, &predictor, &defaults, |row, d| Ok((row.query(d)?, ())))?;
                rows.into_iter().map(|(row, query, ())| (row, query)).collect()
            }
        };
        let (rows, queries): (Vec<Row>, Vec<Query>) = asked.into_iter().unzip();
        let predictions = predictor.predict_batch(&queries)?;
        let answers = rows.into_iter().zip(queries).zip(predictions);
        let answers: Vec<Answer> =
            answers.map(|((row, query), prediction)| Answer { row, query, prediction }).collect();
        match self.format {
            Format::Json => output::write_json(out, answers.iter().map(Answer::record))?,
            Format::Csv => output::write_csv(out, answers.iter().map(Answer::record))?,
            Format::Table => {
                output::write_table(out, &table(&answers))?;
                self.write_assumptions(out, Card::of(&predictor), &defaults, &answers)?;
            }
        }
        out.flush()?;
        print_warnings(&answers);
        Ok(())
    }

    fn write_assumptions(
        &self,
        out: &mut impl Write,
        card: &Card,
        defaults: &Defaults,
        answers: &[Answer],
    ) -> Result<()> {
        writeln!(out)?;
        if let Some(profile) = &defaults.profile {
            let [renderer, device] = [profile.renderer(), profile.device()].map(str::escape_debug);
            writeln!(out, "Profile:  {renderer} on {device}")?;
        }
        let model = self.flags.model.as_deref().unwrap_or(Path::new("thesis")).display();
        let origin = card.origin.escape_debug();
        writeln!(
            out,
            "Model:    {model}, from {origin} runs. Low to high is a 90% interval for such runs only."
        )?;
        let c = &card.cluster;
        writeln!(
            out,
            "Cluster:  {} Gb/s, {:.0} us latency, 1 rank a node, {} GPU a rank",
            c.link_gbps, c.latency_us, c.gpus
        )?;
        writeln!(
            out,
            "Pixels:   {} bytes, {}, {}, {} ns to blend one, {}",
            c.pixel_bytes,
            if c.sparse { "sparse" } else { "dense" },
            c.scheme,
            c.blend_ns,
            if c.gather { "gathered on rank 0" } else { "not gathered" },
        )?;
        let has_bell = |answer: &Answer| {
            let (row, load) = (&answer.row, answer.query.load());
            let stated = row.text("render_mean_ms").is_some() || defaults.load.is_some();
            stated && row.text("bin0").is_none() && load.min() < load.max()
        };
        if answers.iter().any(has_bell) {
            writeln!(
                out,
                "Load:     without bins, a bell between the shortest and the longest time"
            )?;
        }
        Ok(())
    }
}

/// Whether stdin is a pipe or a file, and not a terminal or /dev/null.
fn is_piped() -> bool {
    #[cfg(unix)]
    if std::fs::metadata("/dev/stdin")
        .is_ok_and(|file| std::os::unix::fs::FileTypeExt::is_char_device(&file.file_type()))
    {
        return false;
    }
    !std::io::stdin().is_terminal()
}
