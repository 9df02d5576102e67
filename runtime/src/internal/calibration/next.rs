//! The run that would teach a calibration most.

use super::problem::{Observed, Problem};
use super::select::Selected;
use crate::internal::cost::{Case, Constant};
use crate::internal::nnls::Normal;
use crate::internal::setup::MOST_RANKS;
use crate::query::Times;
use crate::{Image, Query, Result, Volume};

/// A run to add, and why.
#[derive(Clone, Debug)]
pub struct NextRun {
    /// Its size. All else is as in the run with the most ranks.
    pub query: Query,
    /// What it would show.
    pub reason: &'static str,
}

/// Changes of one thing in the `largest` run.
fn candidates(largest: &Observed) -> Vec<(Observed, &'static str)> {
    let Observed { query, case, .. } = largest;
    let on = |nodes: u32| {
        let ranks = nodes.checked_mul(case.ranks_per_node).filter(|ranks| *ranks <= MOST_RANKS)?;
        Some(Observed {
            query: Query { nodes, ranks: None, ..query.clone() },
            case: Case { ranks, ..*case },
            ..*largest
        })
    };
    let wider =
        Image::new(2 * query.image.width(), 2 * query.image.height()).ok().map(|image| Observed {
            query: query.clone().with_image(image),
            case: Case { pixels: image.pixels() as f64, ..*case },
            ..*largest
        });
    let coarser = query.volume.filter(|_| query.times == Times::Modelled).and_then(|volume| {
        let [x, y, z] = volume.size().map(|side| side.div_ceil(2));
        Some(Observed { query: query.clone().with_volume(Volume::new(x, y, z).ok()?), ..*largest })
    });
    let even = (2 * query.nodes).next_power_of_two();
    let all = [
        (on(even), "more nodes make the compositing a larger share of the frame"),
        (on(even - 1), "more nodes, in groups of unequal size, show what several senders cost"),
        (wider, "another image size tells what grows with the pixels from what does not"),
        (coarser, "another volume size tells the rays' samples from the cost of a pixel"),
    ];
    all.into_iter().filter_map(|(run, reason)| Some((run?, reason))).collect()
}

impl Problem<'_> {
    /// The candidate whose time the present runs leave most open.
    pub fn next_run(&self, fit: &Selected) -> Result<Option<NextRun>> {
        /// What is taken to be known of each constant without any run, as a share of one run.
        const PRIOR: f64 = 0.2;
        let largest = self.runs.iter().max_by_key(|run| run.case.ranks);
        let (runs, reasons): (Vec<_>, Vec<_>) =
            largest.map(candidates).unwrap_or_default().into_iter().unzip();
        let mut open = fit.free.clone();
        for constant in [Constant::Blend, Constant::Footprint, Constant::Contention] {
            open.extend((!open.contains(&constant)).then_some(constant));
        }
        // Their own times are not known, so each is taken to be as predicted.
        let lines = self.linear(&runs, fit.linear.at)?.lines;
        let relative = |line: &super::problem::Line| {
            Vec::from_iter(line.row(&open).iter().map(|slope| slope / line.ratio))
        };
        let rows: Vec<Vec<f64>> = lines.iter().map(relative).collect();
        let mut normal: Normal = fit.linear.normal(&open);
        for (at, constant) in open.iter().enumerate() {
            let slopes = fit.linear.lines.iter().map(|line| line.slopes[*constant]);
            let mut prior = vec![0.0; open.len()];
            prior[at] = PRIOR * slopes.chain(rows.iter().map(|row| row[at])).fold(0.0, f64::max);
            normal.add(&prior, 0.0, 1.0);
        }
        let scored = rows.iter().map(|row| normal.leverage(row)).zip(runs.into_iter().zip(reasons));
        let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best });
        Ok(best.map(|(_, (run, reason))| NextRun { query: run.query, reason }))
    }
}
