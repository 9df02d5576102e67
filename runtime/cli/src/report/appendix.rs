//! The engineering behind the first page.

use anyhow::Result;
use framecast::{Choice, Plan, PlannedOffer};
use framecast_io::chart::{COLOURS, Chart};
use framecast_io::counts::counted;
use framecast_io::request::assumptions::MEASURED;
use framecast_io::request::frames;
use framecast_io::request::plan::measure::{COMMAND, SETTLE};
use framecast_io::request::plan::study::Study;
use framecast_io::request::plan::words;
use framecast_io::request::warnings::Warnings;

use super::page::Page;
use super::runs::Runs;
use super::sides::Sides;
use super::verdict_charts::{self, named};
use crate::plot::curves;

/// What `plan` prints, with the warnings that bear on it.
fn findings(page: &mut Page, study: &Study<'_>) {
    let best = study.comparison.best();
    page.text("h2 class=appendix", "Appendix: the engineering");
    page.text("p", &format!("{}: {}.", words::subject(best.offer()), words::headline(study)));
    page.topics(&words::findings(study, best));
    let warnings = words::warnings(study, best);
    if !warnings.is_empty() {
        page.within("section class=caution", |page| {
            page.text("h3", "Warnings");
            page.list(&warnings);
        });
    }
}

/// The mean frame of `plan`, under any measured `runs`.
fn mean_frames(study: &Study<'_>, plan: &Plan, runs: Option<Runs>) -> Chart {
    let curve = curves::of_plan(plan);
    let mut series = curves::frame_times(&curve);
    series.push(curves::warned(curve.into_iter()));
    let mut notes =
        vec!["Each count has its best scheme. The interval is for the mean.".to_owned()];
    if let Some(runs) = runs {
        series.extend(runs.series);
        notes.push(runs.caption);
    }
    let whose = if study.batch.is_some() { " of one group" } else { "" };
    let title = format!("predicted frame time against the nodes{whose}. Lower is better");
    let title = named(study, study.comparison.best(), &title);
    Chart { notes, ..curves::against_nodes(title, "frame, ms", series, None) }
}

fn parts(page: &mut Page, study: &Study<'_>, plan: &Plan, shown: &Choice) -> Result<()> {
    let with_name = |chart: Chart| Chart {
        title: named(study, study.comparison.best(), &chart.title),
        ..chart
    };
    page.within("section", |page| {
        page.text("h2", "Render and compositing");
        page.chart(&with_name(curves::split(&curves::of_plan(plan))))
    })?;
    page.within("section", |page| {
        let nodes = shown.prediction().settings().nodes();
        page.text("h2", &format!("The load on {}", counted(nodes, "node")));
        page.chart(&with_name(curves::histogram(shown.prediction())))
    })
}

fn side_by_side(page: &mut Page, study: &Study<'_>, plan: &Plan, shown: &Choice) -> Result<()> {
    let best = study.comparison.best();
    let around = (best.offer(), plan, shown);
    // ParaView's users cannot choose a scheme.
    let first = match frames::has_two_kinds(shown.prediction().settings()) {
        true => ("Still and interactive frames", Sides::frames(around)?),
        false => ("Schemes", Sides::schemes(around)?),
    };
    for (title, sides) in [first, ("Networks", Sides::networks(around)?)] {
        let subject = named(study, best, &format!("by {},", sides.setting));
        page.within("section", |page| -> Result<()> {
            page.text("h2", title);
            page.chart(&verdict_charts::side_by_side(study, &subject, &sides.plans()))?;
            page.table(&sides.table(study.has_goal()));
            for text in sides.warnings(shown, study.has_goal()) {
                page.text("p class=aside", &text);
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn candidates(page: &mut Page, study: &Study<'_>) -> Result<()> {
    let ranked = study.comparison.ranked();
    page.text("h2", "All offers, by their verdict and cost");
    page.cards(&words::ranking(study));
    ranked.iter().filter_map(words::speedup).for_each(|text| page.text("p", &text));
    let mut chart = verdict_charts::of_offers(study);
    if ranked.len() > COLOURS.len() {
        chart.notes.push(format!("The first {} are drawn.", COLOURS.len()));
    }
    if study.shown(study.comparison.best()).is_some() {
        page.within("section", |page| page.wide_chart(&chart))?;
    }
    Ok(())
}

fn assumptions(page: &mut Page, study: &Study<'_>, planned: &PlannedOffer, is_best: bool) {
    let mut lines = words::assumed(study, planned);
    if study.has_prices() {
        lines.push(("Price", words::price_list(study, planned.offer())));
    }
    if !is_best {
        let topics = ["Unproven", SETTLE, COMMAND, MEASURED, "Memory", "Change"];
        let own = words::findings(study, planned).into_iter();
        lines.extend(own.filter(|(topic, _)| topics.contains(topic)));
        lines.extend(words::warnings(study, planned).into_iter().map(|text| ("Warning", text)));
    }
    let on_curve = Warnings::of(curves::of_plan(planned.plan()));
    lines.extend(on_curve.lines("node count").map(|text| ("Curve", text)));
    page.within("section", |page| {
        if study.has_prices() {
            page.text("h3", planned.offer().name());
            page.text("p class=aside", &words::subject(planned.offer()));
        }
        page.topics(&lines);
    });
}

/// `runs` are drawn over the best offer's mean frames.
pub fn write(page: &mut Page, study: &Study<'_>, runs: Option<Runs>) -> Result<()> {
    let best = study.comparison.best();
    findings(page, study);
    if let Some(shown) = study.usable(best) {
        let wider = verdict_charts::around_fixed_size(best);
        let plan = wider.as_ref().unwrap_or(best.plan());
        page.within("section", |page| {
            page.text("h2", "What decides the verdict");
            page.wide_chart(&verdict_charts::of_offer(study, (best, shown), plan))
        })?;
        page.within("section", |page| {
            page.text("h2", "Frame time against nodes");
            page.wide_chart(&mean_frames(study, plan, runs))
        })?;
        page.within("div class=pair", |page| parts(page, study, plan, shown))?;
        page.within("div class=pair", |page| side_by_side(page, study, plan, shown))?;
    }
    if study.has_prices() {
        candidates(page, study)?;
    }
    page.text("h2", "Assumptions, and all warnings");
    for (rank, planned) in study.comparison.ranked().iter().enumerate() {
        assumptions(page, study, planned, rank == 0);
    }
    page.text("p class=aside", concat!("Made by framecast ", env!("CARGO_PKG_VERSION"), "."));
    Ok(())
}
