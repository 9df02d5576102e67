//! Each offer at a glance: its GPU, its ranks, its margin and its row of the ranking.

use framecast::{GpuEvidence, Offer, PlannedOffer, Verdict, Warning};

use super::{price, remedy, speed, speedup};
use crate::counts::counted;
use crate::digits::three_digits;
use crate::request::assumptions::Lines;
use crate::request::plan::measure;
use crate::request::plan::study::Study;
use crate::rounded;
use crate::writer::Cells;

/// The GPU that an offer is taken to have: the one that it names, or else the measured one.
pub fn gpu_name<'s>(study: &'s Study<'_>, planned: &'s PlannedOffer) -> Option<&'s str> {
    let offer = planned.offer();
    let label = study.candidate(planned).and_then(|candidate| candidate.gpu.as_deref());
    let named = offer.job().query().gpu().map(|gpu| gpu.name()).or(label);
    let is_measured =
        matches!(offer.gpu_evidence(), GpuEvidence::Measured | GpuEvidence::SoftwareDevice);
    named.or(offer.measured_device().filter(|_| is_measured))
}

/// That GPU, and whether it was measured.
pub fn gpu(study: &Study<'_>, planned: &PlannedOffer) -> String {
    let evidence = match planned.offer().gpu_evidence() {
        GpuEvidence::Measured => "measured".to_owned(),
        GpuEvidence::AssumedSpeedup(speedup) => format!("assumed {}x", rounded(speedup)),
        GpuEvidence::SoftwareDevice => "timed on a CPU".to_owned(),
        GpuEvidence::DataSheet => "estimated".to_owned(),
        _ => "assumed".to_owned(),
    };
    gpu_name(study, planned).map_or(evidence.clone(), |name| format!("{name}, {evidence}"))
}

/// What keeps the offer's GPU from running its renderer well, unless it was measured doing so.
pub fn gpu_caution(planned: &PlannedOffer) -> Option<String> {
    planned.plan().decisive()?.prediction().warnings().iter().find_map(|warning| match warning {
        Warning::UnsuitedGpu { gpu, shortcoming, .. } => Some(format!("the {gpu} {shortcoming}")),
        _ => None,
    })
}

/// How ranks lie over a node's GPUs, as in `4 ranks a node, with 1 GPU each`.
pub fn layout(offer: &Offer) -> String {
    let ranks = offer.ranks_per_node();
    let each = if ranks > 1 { " each" } else { "" };
    let share = counted(offer.gpus_per_node() / ranks, "GPU");
    format!("{} a node, with {share}{each}", counted(ranks, "rank"))
}

/// The headroom or the shortfall of the count that the verdict is about, in a few words.
pub fn margin(planned: &PlannedOffer) -> String {
    let plan = planned.plan();
    match plan.headroom() {
        None if !plan.runs_renderer() => "cannot run the renderer".to_owned(),
        None => format!("memory needs {}", counted(plan.memory_floor(), "node")),
        Some(headroom @ 1.0..) => format!("{}x as fast as needed", three_digits(1.0 + headroom)),
        Some(headroom) if plan.verdict() != Verdict::Misses => {
            format!("{:.0}% headroom", (100.0 * headroom).floor())
        }
        Some(headroom @ -0.5..) => format!("{:.0}% short", (-100.0 * headroom).ceil()),
        Some(headroom) => format!("{}x too slow", three_digits(1.0 / (1.0 + headroom))),
    }
}

/// A row for each candidate, about the count that its verdict is about.
pub fn ranking<'s>(study: &'s Study<'_>) -> Vec<Cells<'s>> {
    let row = |planned: &'s PlannedOffer| {
        let offer = planned.offer();
        let shown = study.usable(planned);
        let mut row = vec![
            ("candidate", offer.name().into()),
            ("verdict", planned.plan().verdict().to_string().into()),
            ("nodes", shown.map(|choice| choice.nodes()).or(offer.nodes()).into()),
            ("cost", price::price(study, planned).into()),
        ];
        if study.batch.is_some() {
            let time = shown.and_then(|choice| choice.batch());
            row.push(("wall time", shown.map(speed).into()));
            row.push(("groups", time.map(|time| time.groups()).into()));
        } else {
            row.push(("slow frames", shown.map(speed).into()));
        }
        let ranks = format!(
            "{} x {}",
            offer.ranks_per_node(),
            offer.gpus_per_node() / offer.ranks_per_node()
        );
        row.extend([
            ("margin", margin(planned).into()),
            ("ranks x GPUs", ranks.into()),
            ("GPU", gpu(study, planned).into()),
        ]);
        row
    };
    study.comparison.ranked().iter().map(row).collect()
}

/// What stands below that table: what was assumed, and what bears on the offers behind the best.
pub fn about_others(study: &Study<'_>) -> Lines {
    let offers = study.comparison.ranked();
    let mut lines = Lines::from_iter(price::mixed_pricing(study).map(|text| ("Prices", text)));
    lines.extend(offers.iter().filter_map(speedup).map(|text| ("Assumed", text)));
    for planned in &offers[1..] {
        let named = |text: String| format!("for {}, {text}", planned.offer().name());
        lines.extend(gpu_caution(planned).map(|text| ("Caution", named(text))));
        lines.extend(planned.plan().remedies().iter().map(|one| ("Change", named(remedy(one)))));
        lines.extend(measure::named_lines(study, planned));
    }
    lines
}
