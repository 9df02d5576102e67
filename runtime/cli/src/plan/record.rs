//! A study's outcome as JSON or CSV.

use anyhow::Result;
use framecast::{Choice, internal::time::millis};

use super::study::{Outcome, Study};
use super::words;
use crate::cells::{ADDED, ERROR, RESULTS};
use crate::output::{Record, Value};

fn nodes(choice: Option<&Choice>) -> Value {
    Value::number(choice.map(|choice| f64::from(choice.nodes())))
}

fn text(text: Option<impl ToString>) -> Value {
    text.map_or(Value::number(None), |text| Value::Text(text.to_string()))
}

/// The plan's keys, and `predict`'s for the recommended count, or else for the fastest.
pub fn record(study: &Study, outcome: &Outcome) -> Result<Record> {
    let Outcome { plan, candidate, break_even, .. } = outcome;
    let ([renderer, device], shown, safe) = (outcome.subject(), study.shown(outcome), plan.safe());
    let mut cells = vec![("renderer", text(renderer)), ("device", text(device))];
    if study.is_comparison() {
        // Six digits are too few for a price.
        let cost = |choice: Option<&Choice>| match choice.map(|c| candidate.cost(c.nodes())) {
            Some(cost) => Value::Json(cost.to_string()),
            None => Value::number(None),
        };
        let break_even = break_even.as_ref();
        cells.extend([
            ("candidate", Value::Text(candidate.name.clone())),
            ("cost", cost(plan.fewest())),
            ("safe_cost", cost(safe)),
            ("assumed_speedup", Value::number(candidate.render_speedup)),
            ("break_even_speedup", Value::number(break_even.and_then(|even| even.speedup))),
            ("break_even_with", text(break_even.and_then(|even| even.rival.as_ref()))),
        ]);
    }
    let safe_warnings = safe.iter().flat_map(|safe| safe.prediction().warnings());
    cells.extend([
        ("target_fps", Value::number(study.target_fps)),
        ("nodes", nodes(plan.fewest())),
        ("safe_nodes", nodes(safe)),
        ("scheme", text(shown.map(Choice::scheme))),
        ("safe_scheme", text(safe.map(Choice::scheme))),
        ("p95_high_ms", Value::number(shown.map(|shown| millis(shown.p95_high())))),
        ("saturation_nodes", nodes(plan.saturation())),
        ("memory_floor_nodes", Value::number(f64::from(plan.memory_floor()))),
        ("best_nodes", nodes(plan.fastest())),
        ("best_fps", Value::number(plan.fastest().map(words::fps))),
        ("changes", Value::List(plan.remedies().iter().map(words::remedy).collect())),
        ("safe_warnings", Value::List(safe_warnings.map(ToString::to_string).collect())),
    ]);
    let answer = shown.map(|shown| outcome.answer(shown)).transpose()?;
    let mut predicted = answer.map(|answer| answer.record()).unwrap_or_else(|| {
        let absent =
            |key| if key == "warnings" { Value::List(Vec::new()) } else { Value::number(None) };
        ADDED[RESULTS..ERROR].iter().map(|&key| (key.to_owned(), absent(key))).collect()
    });
    predicted.retain(|(name, _)| cells.iter().all(|(taken, _)| taken != name));
    Ok(cells.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(predicted).collect())
}
