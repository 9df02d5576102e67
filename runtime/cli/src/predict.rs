//! `framecast predict`.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use framecast::internal::table::{Defaults, Row};
use framecast::internal::{Setup, cost::Case};
use framecast::{Predictor, Profile, Query};

use crate::answer::{Answer, failure, print_warnings, table};
use crate::assumptions;
use crate::flags::{ONE_LOAD_ONE_COUNT, Predicting, Usage};
use crate::output::{self, Format, Value};
use crate::plot;

#[derive(clap::Args)]
pub struct Predict {
    /// Queries as CSV or JSON Lines, or - for stdin. A cell wins over a flag
    table: Option<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Put a bad row's error in its place and go on. The exit code is still 1
    #[arg(long)]
    keep_going: bool,
    /// Also draw frame time against nodes
    #[arg(long, value_name = "FILE.svg", value_parser = plot::svg_path)]
    plot: Option<PathBuf>,
    #[command(flatten)]
    predicting: Predicting,
}

impl Predict {
    fn queries_of_flags(
        &self,
        defaults: &mut Defaults,
        predictor: &Predictor,
    ) -> Result<Vec<(Row, Query)>> {
        let flags = &self.predicting.flags;
        let has_times = flags.render_ms.is_some() || flags.volume.is_some();
        let counts = match (&flags.nodes, &defaults.profile) {
            (Some(counts), Some(_)) => counts.clone(),
            (Some(counts), None) if flags.image.is_some() && has_times => counts.clone(),
            (None, Some(profile)) => profiled_counts(profile, defaults, predictor)?,
            _ => {
                return Err(Usage(
                    "give --image, --nodes and --render-ms; or --profile; or --cluster, --image, \
                     --volume and --nodes; or a table of queries",
                )
                .into());
            }
        };
        if flags.render_ms.is_some() && counts.len() > 1 {
            return Err(ONE_LOAD_ONE_COUNT.into());
        }
        let query = |nodes: u32| {
            defaults.nodes = Some(nodes);
            Ok((Row::default(), Row::default().query(defaults)?))
        };
        counts.into_iter().map(query).collect()
    }

    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let (flags, predictor) = (&self.predicting.flags, self.predicting.predictor()?);
        let mut defaults = flags.defaults()?;
        let has_query = flags.image.is_some()
            || flags.nodes.is_some()
            || flags.render_ms.is_some()
            || flags.profile.is_some();
        let piped = (!has_query && is_piped()).then_some(Path::new("-"));
        // The bad rows, by their places among all.
        let mut failures = BTreeMap::new();
        let asked = match self.table.as_deref().or(piped) {
            None => self.queries_of_flags(&mut defaults, &predictor)?,
            Some(path) => {
                let rows = flags.read_rows(path, &defaults, self.keep_going, |row, defaults| {
                    let query = row.query(defaults)?;
                    Case::of(&predictor, &query).map(|_| (query, ()))
                })?;
                let mut asked = Vec::new();
                for (place, (row, read)) in rows.into_iter().enumerate() {
                    match read {
                        Ok((query, ())) => asked.push((row, query)),
                        Err(error) => drop(failures.insert(place, (row, error))),
                    }
                }
                asked
            }
        };
        let (rows, queries): (Vec<Row>, Vec<Query>) = asked.into_iter().unzip();
        let predictions = predictor.predict_batch(&queries)?;
        let is_profiled = defaults.profile.is_some();
        let answers = rows.into_iter().zip(queries).zip(predictions);
        let answers: Vec<Answer> = answers
            .map(|((row, query), prediction)| Answer { row, query, prediction, is_profiled })
            .collect();
        if let Some(path) = &self.plot {
            let assumed = assumptions::list(&self.predicting, &predictor, &defaults, &answers);
            let inputs = plot::inputs(&self.predicting, self.table.as_slice());
            plot::save(path, &plot::predictions(&answers, assumed)?, &inputs)?;
        }
        let count = answers.len() + failures.len();
        let no_error = self.keep_going.then(|| ("error", Value::number(None)));
        let records =
            (0..count).scan(answers.iter(), |answers, place| match failures.get(&place) {
                Some((row, error)) => Some(failure(row, error)),
                None => answers.next().map(|answer| answer.record(no_error.clone())),
            });
        match self.format {
            Format::Json => output::write_json(out, records)?,
            Format::Csv => output::write_csv(out, records)?,
            Format::Table => {
                output::write_table(out, &with_errors(table(&answers), &failures))?;
                assumptions::write(out, &self.predicting, &predictor, &defaults, &answers)?;
            }
        }
        out.flush()?;
        print_warnings(&answers);
        match failures.values().next() {
            Some((_, first)) => {
                bail!("{} of {count} rows failed, and the first is {first}", failures.len())
            }
            None => Ok(()),
        }
    }
}

/// A header and its lines, with a line for each failure whose last cell is the error.
fn with_errors(
    good: Vec<Vec<String>>,
    failures: &BTreeMap<usize, (Row, framecast::Error)>,
) -> Vec<Vec<String>> {
    let (blanks, mut good) = (vec![String::new(); good[0].len() - 1], good.into_iter());
    let mut lines = Vec::new();
    for (place, (_, error)) in failures {
        lines.extend(good.by_ref().take(place + 1 - lines.len()));
        lines.push([&blanks[..], &[format!("error: {error}")]].concat());
    }
    lines.extend(good);
    lines
}

/// The node counts whose bricks `profile` has measured.
fn profiled_counts(
    profile: &Profile,
    defaults: &Defaults,
    predictor: &Predictor,
) -> Result<Vec<u32>> {
    let setup = Setup::given(predictor, defaults.setup);
    let per_node = setup.ranks_per_node.unwrap_or(1).saturating_mul(setup.gpus.unwrap_or(1));
    let whole = profile.brick_counts().into_iter().filter(|bricks| bricks % per_node == 0);
    let counts: Vec<u32> = whole.map(|bricks| bricks / per_node).collect();
    anyhow::ensure!(
        !counts.is_empty(),
        "the profile has no times for nodes of {per_node} GPUs; profile with --gpus {per_node}, or give --nodes"
    );
    Ok(counts)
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
