//! What is kept of rows once they are text.

use anyhow::Result;

use super::part::{Outcome, Part};
use super::printer::Printer;
use super::warnings::Warnings;
use crate::answer::Answer;
use crate::assumptions;
use crate::watch::Watch;

/// It takes no more memory for more rows.
#[derive(Default)]
pub struct Tally {
    pub rows: u64,
    pub failures: u64,
    pub first_failure: Option<framecast::Error>,
    pub warnings: Warnings,
    /// The answers that show what was assumed.
    pub telling: Vec<Answer>,
    pub watch: Watch,
}

/// The text of a part, up to what ends the table if anything does.
pub struct Printed {
    pub text: String,
    pub tally: Tally,
    pub ending: Result<()>,
}

/// How parts become text.
pub struct Job<'j> {
    pub printer: Printer,
    /// What messages call the table.
    pub file: &'j str,
    pub keep_going: bool,
    pub lists_assumptions: bool,
}

/// Takes the first bad row and all after it from `outcomes`, and gives its error.
pub fn cut_at_failure(outcomes: &mut Vec<Outcome>) -> framecast::Result<()> {
    let first = outcomes.iter().position(Result::is_err).unwrap_or(outcomes.len());
    outcomes.drain(first..).next().and_then(Result::err).map_or(Ok(()), |failure| Err(failure.1))
}

impl Job<'_> {
    pub fn print(&self, Part { mut outcomes, watch }: Part) -> Printed {
        let failed = if self.keep_going { Ok(()) } else { cut_at_failure(&mut outcomes) };
        let mut text = String::with_capacity(256 * outcomes.len());
        let ending =
            self.printer.write(&outcomes, self.file, &mut text).and(failed.map_err(Into::into));
        let mut tally = Tally { rows: outcomes.len() as u64, watch, ..Tally::default() };
        let answers = outcomes.into_iter().filter_map(|outcome| match outcome {
            Ok(answer) => {
                tally.warnings.see(&answer);
                self.lists_assumptions.then_some(answer)
            }
            Err(failure) => {
                tally.failures += 1;
                tally.first_failure.get_or_insert(failure.1);
                None
            }
        });
        tally.telling = assumptions::telling(answers);
        Printed { text, tally, ending }
    }
}

impl Tally {
    /// Adds that of `later` rows of `file`.
    pub fn extend(&mut self, later: Self, file: &str) -> Result<()> {
        self.watch.report(later.watch, file)?;
        self.rows += later.rows;
        self.failures += later.failures;
        self.first_failure = self.first_failure.take().or(later.first_failure);
        self.warnings.extend(later.warnings);
        self.telling = assumptions::telling(self.telling.drain(..).chain(later.telling));
        Ok(())
    }
}
