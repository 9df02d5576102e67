//! Measured runs, to be drawn over a curve.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use framecast::{Choice, Load, Origin, Plan, Settings};
use framecast_io::chart::{COLOURS, INK, Mark, Series};
use framecast_io::millis;
use framecast_io::request::flags::ColumnFlags;
use framecast_io::runs::{Defaults, Record};
use framecast_io::table::Table;
use framecast_io::terminal::warn;

/// The runs of the job's image and volume, and a sentence about all.
pub struct Runs {
    pub series: [Series; 2],
    pub caption: String,
}

/// Whether two have the same settings, of those that matter on the first's nodes.
fn are_alike(run: &Settings, planned: &Settings) -> bool {
    let key = |own: &Settings| {
        let rate = own.network().gigabits_per_second();
        let between_nodes = (own.scheme(), rate, own.active_fraction().is_some(), own.gather());
        ((run.nodes() > 1).then_some(between_nodes), own.pixel(), own.ranks_per_node(), own.gpus())
    };
    key(run) == key(planned)
}

/// Reads `paths`. What a run leaves out is as in the plan. There is nothing to draw without any.
pub fn read(
    paths: &[PathBuf],
    columns: &ColumnFlags,
    plan: &Plan,
    shown: &Choice,
) -> Result<Option<Runs>> {
    let job = shown.prediction().settings();
    let planned = |nodes: u32| {
        let there = plan.frames().binary_search_by_key(&nodes, Choice::nodes);
        there.map_or(job, |index| plan.frames()[index].prediction().settings())
    };
    let (mut alike, mut others, mut origins) = (Vec::new(), Vec::new(), Vec::new());
    let mut count = 0;
    for path in paths {
        Table::open(path, columns.naming()?)?.read(|row| {
            let planned = planned(row.whole("nodes")?.unwrap_or_default());
            // Only the frame's time is drawn, so a run needs no render times.
            let no_times = Load::constant(Duration::ZERO)?;
            let record = Record { nodes: None, ..planned.into() };
            let run = Defaults::new(record, Some(no_times), None).run(row)?;
            let settings = run.query().settings()?;
            let size = |own: &Settings| own.volume().map(|volume| volume.size());
            count += 1;
            if settings.image() == job.image()
                && size(job).is_none_or(|own| size(&settings) == Some(own))
            {
                let points = if are_alike(&settings, planned) { &mut alike } else { &mut others };
                points.push((f64::from(settings.nodes()), millis(run.frame())));
                origins.push(run.origin());
            }
            Ok(())
        })?;
    }
    let mut caption = match origins.len() {
        0 => String::new(),
        drawn => format!(
            "Measured runs: {drawn}, of origin {}. ",
            Origin::joined(origins.iter().copied())
        ),
    };
    if origins.len() < count {
        let left_out = count - origins.len();
        let text =
            format!("{left_out} of {count} runs are of another image or volume, and are not drawn");
        warn(&text);
        caption += &format!("{text}.");
    }
    let series = [
        Series::new("measured mean", INK, Mark::Dots, alike),
        Series::new("measured with other settings", COLOURS[7], Mark::Crosses, others),
    ];
    Ok((count > 0).then_some(Runs { series, caption }))
}
