//! The charts of what decides a plan: slow frames against a rate, or a batch's time against its deadline.

use std::time::Duration;

use framecast::{Basis, Choice, Plan, PlannedOffer, Verdict};
use framecast_io::chart::{COLOURS, Chart, INK, LINES, Mark, Point, Series};
use framecast_io::millis;
use framecast_io::request::plan::study::Study;
use framecast_io::request::plan::words;

use crate::plot::curves::{self, Target};

/// The plan of an offer of a fixed size on other sizes too, up to twice its own, if it can have them.
pub fn around_fixed_size(planned: &PlannedOffer) -> Option<Plan> {
    const MOST_COUNTS: u32 = 64;
    let offer = planned.offer();
    let own = offer.nodes()?;
    let most = 2 * own;
    let counts = (1..=most).step_by(most.div_ceil(MOST_COUNTS) as usize).chain([own]);
    offer.predictor().plan(offer.job(), planned.plan().goal(), counts).ok()
}

/// A time of a [`Choice`] at its count, in hours for a batch and else in milliseconds.
fn point(choice: &Choice, time: fn(&Choice) -> Duration) -> Point {
    let unit_ms = if choice.batch().is_some() { 3.6e6 } else { 1.0 };
    (f64::from(choice.nodes()), millis(time(choice)) / unit_ms)
}

fn points(choices: &[Choice], time: fn(&Choice) -> Duration) -> Vec<Point> {
    choices.iter().map(|choice| point(choice, time)).collect()
}

fn chart(study: &Study<'_>, title: String, series: Vec<Series>) -> Chart {
    let Some(batch) = study.batch else {
        return curves::against_nodes(
            title,
            "frame, ms",
            series,
            study.target_fps.map(Target::fps),
        );
    };
    let label = format!("deadline, {}", words::wall_time(batch.deadline()));
    let deadline = Target { label, time: batch.deadline().as_secs_f64() / 3600.0 };
    curves::against_nodes(title, "wall time, h", series, Some(deadline))
}

/// What is held against the goal.
fn quantity(study: &Study<'_>) -> &'static str {
    if study.batch.is_some() { "wall time" } else { "slow frames (p95)" }
}

/// `text`, after the name of `planned` if it has one.
pub fn named(study: &Study<'_>, planned: &PlannedOffer, text: &str) -> String {
    match study.has_prices() {
        true => format!("{}: {text}", planned.offer().name()),
        false => text[..1].to_uppercase() + &text[1..],
    }
}

/// The top of the interval. It is solid only where a count can be safe.
fn top_of_interval(study: &Study<'_>, plan: &Plan) -> Vec<Series> {
    let is_tested = |choice: &Choice| choice.prediction().evidence().is_tested();
    let mut series: Vec<Series> = Vec::new();
    let mut last = None;
    for stretch in plan.choices().chunk_by(|a, b| is_tested(a) == is_tested(b)) {
        let (label, mark) = match is_tested(&stretch[0]) {
            true => (format!("{} at the top: decides", quantity(study)), LINES[0]),
            false => ("the top, where untested and never safe".to_owned(), LINES[6]),
        };
        let is_new = series.iter().all(|own| own.label != label);
        let line = Vec::from_iter(last.into_iter().chain(points(stretch, Choice::time_high)));
        last = line.last().copied();
        series.push(Series::new(
            if is_new { label } else { String::new() },
            COLOURS[1],
            mark,
            line,
        ));
    }
    series
}

/// A ring on the count that the verdict of `planned` is about, at the time that decides it.
fn pointer(study: &Study<'_>, planned: &PlannedOffer, shown: &Choice) -> Series {
    let nodes = words::nodes(shown);
    let (label, time): (_, fn(&Choice) -> Duration) = match planned.plan().verdict() {
        _ if !study.has_goal() => (nodes, Choice::time),
        Verdict::Safe => (format!("safe: {nodes}"), Choice::time_high),
        verdict => (format!("{verdict}: {nodes}"), Choice::time),
    };
    Series::new(label, INK, Mark::Pointer, [point(shown, time)])
}

/// The verdict of `planned` against the counts of `plan`.
pub fn of_offer(
    study: &Study<'_>,
    (planned, shown): (&PlannedOffer, &Choice),
    plan: &Plan,
) -> Chart {
    let choices = plan.choices();
    let outline =
        curves::between(points(choices, Choice::time_low), points(choices, Choice::time_high));
    let (kind, interval) = match shown.prediction().basis() {
        Basis::Estimated => ("estimated", "range of the estimate"),
        _ => ("predicted", "90% interval"),
    };
    let expected = format!("{}, {kind}", quantity(study));
    let mut series = vec![
        Series::new(interval, COLOURS[0], Mark::Area(0.2), outline),
        Series::new(expected, COLOURS[0], LINES[1], points(choices, Choice::time)),
    ];
    series.extend(top_of_interval(study, plan));
    series.push(pointer(study, planned, shown));
    let title = format!("{kind} {} against nodes. Lower is better", quantity(study));
    chart(study, named(study, planned, &title), series)
}

/// Several named `plans` at the top of their intervals, each with a ring on its safe count.
pub fn side_by_side(study: &Study<'_>, subject: &str, plans: &[(&str, &Plan)]) -> Chart {
    let mut series = Vec::new();
    let mut safe = Vec::new();
    for ((name, plan), (colour, mark)) in plans.iter().zip(COLOURS.into_iter().zip(LINES)) {
        series.push(Series::new(*name, colour, mark, points(plan.choices(), Choice::time_high)));
        let own = plan.safe().filter(|_| study.has_goal());
        safe.extend(own.map(|choice| point(choice, Choice::time_high)));
    }
    series.push(Series::new("safe count", INK, Mark::Pointer, safe));
    let title = format!("{subject} predicted {} at the top of the interval", quantity(study));
    chart(study, title + ". Lower is better", series)
}

/// Each offer's interval at the count that its verdict is about.
pub fn of_offers(study: &Study<'_>) -> Chart {
    let mut series = Vec::new();
    let styles = COLOURS.into_iter().zip(LINES);
    for (planned, (colour, mark)) in study.comparison.ranked().iter().zip(styles) {
        let plan = planned.plan();
        let Some(shown) = study.usable(planned) else { continue };
        let label =
            format!("{}, {}: {}", plan.verdict(), words::nodes(shown), planned.offer().name());
        let ends = [point(shown, Choice::time_low), point(shown, Choice::time_high)];
        let line = match plan.choices() {
            [_] => ends.to_vec(),
            several => points(several, Choice::time_high),
        };
        series.push(Series::new(label, colour, mark, line));
        series.push(Series::new("", colour, Mark::Pointer, [ends[1]]));
    }
    let title = format!("All offers: predicted {} at the top of the interval", quantity(study));
    let note = "A ring is the count that the verdict is about. An upright line is the interval of an \
                offer of a fixed size.";
    Chart { notes: vec![note.to_owned()], ..chart(study, title + ". Lower is better", series) }
}
