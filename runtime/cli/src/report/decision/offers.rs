//! One row for each offer.

use framecast::{GpuEvidence, PlannedOffer, Verdict};
use framecast_io::counts::counted;
use framecast_io::request::plan::study::Study;
use framecast_io::request::plan::words;
use framecast_io::writer::Cells;

use super::sentence;
use crate::report::page::Page;

/// More would not leave the decision on one page.
const MOST_ROWS: usize = 6;

const VERDICTS: &str = "Safe: it passes even on the cautious figure. Unproven: it may pass, and \
                        needs a measurement. Misses: it is predicted to fail.";

fn machine(study: &Study<'_>, planned: &PlannedOffer) -> String {
    let offer = planned.offer();
    let shown = study.shown(planned);
    let nodes = shown.map(|choice| choice.nodes()).or(offer.nodes());
    let nodes = nodes.map_or("Nodes".to_owned(), |nodes| counted(nodes, "node"));
    let gpu = words::gpu_name(study, planned).unwrap_or("GPU");
    let evidence = match offer.gpu_evidence() {
        GpuEvidence::Measured => "measured",
        _ => "not measured",
    };
    let link = shown.map(|choice| choice.prediction().settings().network().gigabits_per_second());
    let link = link.map(|rate| format!(", {rate}\u{a0}Gb/s")).unwrap_or_default();
    format!("{nodes} of {} × {gpu} ({evidence}){link}", offer.gpus_per_node())
}

fn row<'s>(study: &Study<'_>, planned: &'s PlannedOffer) -> Cells<'s> {
    let plan = planned.plan();
    let shown = study.usable(planned);
    let margin = words::margin(planned);
    let verdict = match plan.verdict() {
        Verdict::Safe => format!("Safe: {margin}"),
        // A first estimate has no central figure to take a margin from.
        Verdict::Unproven if planned.offer().gpu_evidence() == GpuEvidence::DataSheet => {
            "Unproven".to_owned()
        }
        Verdict::Unproven => format!("Unproven: perhaps {margin}"),
        _ if shown.is_some_and(|own| !own.prediction().evidence().is_tested()) => {
            format!("Misses: perhaps {margin}")
        }
        _ => format!("Misses: {margin}"),
    };
    let speed = if study.batch.is_some() { "Time" } else { "Frames a second (fps)" };
    vec![
        ("Offer", planned.offer().name().into()),
        ("Verdict", verdict.into()),
        ("Price", words::price(study, planned).into()),
        (speed, shown.map(words::speed).into()),
        ("Machine", machine(study, planned).into()),
    ]
}

/// What could be had for less, at a risk.
fn gamble(study: &Study<'_>) -> Option<String> {
    let planned = study.comparison.gamble()?;
    let fewest = planned.plan().fewest()?;
    Some(format!(
        "{} of {} would cost {} and may be enough, but that is not safe.",
        words::nodes(fewest),
        planned.offer().name(),
        words::price_of(study, planned, fewest)
    ))
}

pub fn write(page: &mut Page, study: &Study<'_>) {
    let ranked = study.comparison.ranked();
    let first = &ranked[..ranked.len().min(MOST_ROWS)];
    page.cards(&Vec::from_iter(first.iter().map(|planned| row(study, planned))));
    let mut notes = vec![VERDICTS.to_owned()];
    if ranked.len() > first.len() {
        notes.push(format!("These are the best of {} offers; the appendix has all.", ranked.len()));
    }
    for caution in first.iter().filter_map(words::gpu_caution).map(|text| sentence(&text)) {
        if !notes.contains(&caution) {
            notes.push(caution);
        }
    }
    notes.extend(gamble(study));
    notes.extend(words::mixed_pricing(study).map(|text| sentence(&text)));
    page.text("p class=aside", &notes.join(" "));
}
