//! Planning an offer, with the best way to lay ranks over a node's GPUs.

use std::time::Duration;

use framecast_core::renderer::OUR_RENDERER;

use super::offer::Offer;
use super::planned::PlannedOffer;
use crate::error::{Error, Result};
use crate::evidence::Measured;
use crate::plan::{Breadth, Choice, Goal, Job, Plan, Verdict, in_order};

impl Offer {
    /// Finds which of `nodes` reach the `goal`, or whether its fixed size does.
    pub fn plan(
        self,
        goal: impl Into<Goal>,
        nodes: impl IntoIterator<Item = u32>,
    ) -> Result<PlannedOffer> {
        let nodes = in_order(nodes)?;
        self.planned(goal.into(), Some(&nodes), Breadth::Every)
    }

    /// Its job with each way to lay ranks over a node's GPUs, the most ranks first.
    fn layouts(&self) -> Result<Vec<Job>> {
        let Some(gpus) = self.gpus_per_node else { return Ok(vec![self.job.clone()]) };
        let query = self.job.query();
        let stated = query.stated;
        let (_, usual_share) = self.predictor.context().node_shape(query);
        let is_calibrated = self.cluster().is_some_and(|own| own.fit.is_some());
        let is_ours = self.renderer().map_or(!is_calibrated, |name| name == OUR_RENDERER);
        let is_possible = |ranks: &u32| {
            let share = gpus / ranks;
            let can_share = is_ours || share == 1 || share == usual_share;
            gpus.is_multiple_of(*ranks)
                && stated.gpus.is_none_or(|own| own == share)
                && stated.ranks_per_node.map_or(can_share, |own| own == *ranks)
        };
        let lay = |ranks: u32| {
            let laid = query.on(1).with_ranks_per_node(ranks)?.with_gpus(gpus / ranks)?;
            Ok(self.job.changed(|_| laid))
        };
        (1..=gpus).rev().filter(is_possible).map(lay).collect()
    }

    /// The plan of its best layout. Without `nodes` it tries those that are worth it.
    pub(super) fn planned(
        mut self,
        goal: Goal,
        nodes: Option<&[u32]>,
        breadth: Breadth,
    ) -> Result<PlannedOffer> {
        let layouts = self.layouts()?;
        let first_breadth = if layouts.len() > 1 { Breadth::Shortlist } else { breadth };
        let search = |job: Job| {
            let counts = match (self.nodes, nodes) {
                (Some(size), _) => vec![size],
                (None, Some(counts)) => counts.to_vec(),
                (None, None) => self.predictor.node_counts_for(&job, goal)?.collect(),
            };
            Ok((self.predictor.search(&job, goal, counts, first_breadth)?, job))
        };
        // A layout may have more ranks than the limit, or be one that the model does not know.
        let (plans, refusals): (Vec<Result<_>>, Vec<_>) =
            layouts.into_iter().map(search).partition(Result::is_ok);
        let best =
            plans.into_iter().flatten().reduce(|a, b| if is_better(&b.0, &a.0) { b } else { a });
        let Some((plan, job)) = best else {
            let cause = "ranks_per_node times gpus must make gpus_per_node; leave those two out, \
                         and the plan chooses them";
            let refusal = refusals.into_iter().find_map(Result::err);
            return Err(refusal.unwrap_or_else(|| Error::invalid("gpus_per_node", cause)));
        };
        let plan = match breadth == Breadth::Every && plan.is_shortlisted() {
            true => self.predictor.plan(&job, goal, plan.counts().iter().copied())?,
            false => self.predictor.with_remedies(&job, plan)?,
        };
        self.job = job;
        Ok(PlannedOffer::new(self, plan))
    }
}

/// Whether one layout's `plan` has a better verdict than the `other`'s; or else needs no runs on the
/// cluster to be settled; or else costs less; or else is faster.
fn is_better(plan: &Plan, other: &Plan) -> bool {
    let merit = |plan: &Plan| {
        let verdict = plan.verdict();
        let lacks_runs = plan.recommended().is_some_and(|choice| {
            choice.prediction().evidence().untested().any(|far| far.from() == Measured::Runs)
        });
        let expense = plan.recommended().map(|choice| plan.expense(choice));
        // The top of the interval holds the doubt about merging a rank's GPUs.
        let time = |choice: &Choice| {
            if verdict == Verdict::Misses { choice.time() } else { choice.time_high() }
        };
        (verdict, lacks_runs, expense, plan.decisive().map_or(Duration::MAX, time))
    };
    merit(plan) < merit(other)
}
