//! An offer with its plan, and what its counts cost.

use super::offer::{GpuEvidence, Offer, Pricing};
use crate::error::Result;
use crate::plan::{Choice, Interval, Plan};

/// The speed-up that an assumed GPU needs: ask the vendor to show that much.
#[derive(Clone, Debug, PartialEq)]
pub struct BreakEven {
    rival: Option<String>,
    speedup: Option<f64>,
}

impl BreakEven {
    /// The measured offer whose fewest nodes cost least. Without one, only the target counts.
    pub fn rival(&self) -> Option<&str> {
        self.rival.as_deref()
    }

    /// The speed-up with which it meets the target for no more than that. None if none is enough.
    pub fn speedup(&self) -> Option<f64> {
        self.speedup
    }
}

/// An offer with its plan.
#[derive(Clone, Debug)]
pub struct PlannedOffer {
    pub(super) offer: Offer,
    plan: Plan,
    pub(super) break_even: Option<BreakEven>,
}

impl PlannedOffer {
    pub(super) fn new(offer: Offer, plan: Plan) -> Self {
        Self { offer, plan, break_even: None }
    }

    /// The offer.
    pub fn offer(&self) -> &Offer {
        &self.offer
    }

    /// Its plan.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Whether money can be spent on it: its plan has a [safe](Plan::safe) count, and the render
    /// times are a GPU's. A software device's plan is safe only for nodes that draw on such CPUs.
    pub fn is_safe_to_buy(&self) -> bool {
        self.plan.safe().is_some() && self.offer.gpu_evidence() != GpuEvidence::SoftwareDevice
    }

    /// What a batch costs on one of its plan's choices, with all that is paid once. None unless the
    /// goal is a batch, and the nodes are paid by the hour.
    pub fn job_cost(&self, choice: &Choice) -> Option<Interval> {
        let batch = choice.batch().filter(|_| self.offer.pricing() == Pricing::Hourly)?;
        let cost = |node_hours| self.offer.fixed_price() + self.offer.node_price() * node_hours;
        Some(batch.node_hours().map(cost))
    }

    /// What such a choice is ranked by: that [cost of the job](Self::job_cost), or else the
    /// [cost of its nodes](Offer::cost).
    pub fn cost_of(&self, choice: &Choice) -> f64 {
        self.job_cost(choice).map_or(self.offer.cost(choice.nodes()), Interval::central)
    }

    /// The cost of its [safe](Plan::safe) count.
    pub fn safe_cost(&self) -> Option<f64> {
        self.plan.safe().map(|safe| self.cost_of(safe))
    }

    /// The cost of its [fewest](Plan::fewest) nodes.
    pub fn fewest_cost(&self) -> Option<f64> {
        self.plan.fewest().map(|fewest| self.cost_of(fewest))
    }

    /// The cost of its [recommended](Plan::recommended) count. An offer of a fixed size has its
    /// cost after a miss too, but for a batch by the hour whose volume does not fit.
    pub fn cost(&self) -> Option<f64> {
        let Some(size) = self.offer.nodes() else {
            return self.plan.recommended().map(|choice| self.cost_of(choice));
        };
        let needs_time =
            self.plan.goal().batch().is_some() && self.offer.pricing() == Pricing::Hourly;
        let of_nodes = (!needs_time).then(|| self.offer.cost(size));
        self.plan.decisive().map(|choice| self.cost_of(choice)).or(of_nodes)
    }

    /// What its GPU needs, if it has an assumed speed-up and is in a [`Comparison`](crate::Comparison).
    pub fn break_even(&self) -> Option<&BreakEven> {
        self.break_even.as_ref()
    }

    /// What its GPU needs to reach the goal for no more than the `rival`'s fewest nodes cost.
    pub(super) fn break_even_with(&self, rival: Option<&Self>) -> Result<BreakEven> {
        let Self { offer, plan, .. } = self;
        let budget = rival.and_then(Self::fewest_cost).unwrap_or(f64::INFINITY);
        // What a batch by the hour costs is not known until it is timed.
        let is_timed = plan.goal().batch().is_some() && offer.pricing() == Pricing::Hourly;
        let may_be_affordable = |nodes: &u32| is_timed || offer.cost(*nodes) <= budget;
        let mut counts =
            Vec::from_iter(plan.choices().iter().map(Choice::nodes).filter(may_be_affordable));
        // A shortlist may lack the most nodes that the budget buys.
        let most = plan.counts().iter().copied().rfind(may_be_affordable);
        let last_tried = plan.choices().last().map(Choice::nodes);
        counts.extend(most.filter(|most| Some(most) > counts.last() && Some(*most) < last_tried));
        let is_affordable = |choice: &Choice| self.cost_of(choice) <= budget;
        let speedup =
            offer.predictor.least_speedup(&offer.job, plan.goal(), counts, is_affordable)?;
        Ok(BreakEven { rival: rival.map(|rival| rival.offer.name().to_owned()), speedup })
    }
}
