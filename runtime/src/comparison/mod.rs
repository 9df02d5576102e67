//! Which of several clusters to buy or rent.

mod layout;
mod offer;
mod planned;

use std::num::NonZeroUsize;
use std::time::Duration;

use framecast_core::pool;

pub use offer::{GpuEvidence, Offer, Pricing};
pub use planned::{BreakEven, PlannedOffer};

use crate::error::{Error, Result};
use crate::plan::{Breadth, Choice, Goal};

/// Offers, ranked by their [verdicts](crate::Plan::verdict) and then by the cost of the count that those
/// are about.
///
/// Within a verdict, purchases stand before rentals, or for a batch behind them, whatever they cost.
///
/// ```
/// # #[cfg(feature = "files")] {
/// # std::env::set_current_dir("../models/profiles/h200").unwrap();
/// use framecast::{Comparison, Job, Network, Offer, Predictor, Profile};
/// use std::time::Duration;
///
/// let query = Profile::open("aneurism-4096x4096-512.json")?.query(1)?.with_sparse(true);
/// let offer = |name, network, node_price, fixed_price| {
///     let job = Job::from_query(query.clone().with_network(network));
///     Offer::new(name, Predictor::embedded()?, job).with_prices(node_price, fixed_price)
/// };
/// let offers = [
///     offer("Ethernet", Network::GBE_10, 38_000.0, 3_000.0)?,
///     offer("InfiniBand", Network::EDR, 39_500.0, 14_000.0)?,
/// ];
/// let comparison = Comparison::plan(offers, Duration::from_secs(1) / 50, None, |_| ())?;
/// assert_eq!(comparison.best().offer().name(), "InfiniBand");
/// assert_eq!(comparison.best().safe_cost(), Some(172_000.0));
/// // Four nodes of Ethernet cost less, but miss the target at the top of their interval.
/// assert_eq!(comparison.gamble().and_then(|gamble| gamble.fewest_cost()), Some(155_000.0));
/// # }
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Comparison {
    ranked: Vec<PlannedOffer>,
}

/// The first of those `offers` whose fewest nodes cost least, and that cost.
fn cheapest<'o>(offers: impl Iterator<Item = &'o PlannedOffer>) -> Option<(&'o PlannedOffer, f64)> {
    offers.filter_map(|one| Some((one, one.fewest_cost()?))).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// The image and the volume of an offer's job, in words.
fn size(offer: &Offer) -> String {
    let query = offer.job().query();
    let volume = query.volume().map(|volume| format!(" of {volume}")).unwrap_or_default();
    format!("{}{volume}", query.image())
}

/// Fails unless there are `offers`, and all are for one image and one volume.
fn check_alike<'o>(mut offers: impl Iterator<Item = &'o Offer>) -> Result<()> {
    let Some(first) = offers.next() else {
        return Err(Error::invalid("offers", "a comparison needs at least one offer"));
    };
    let Some(other) = offers.find(|other| size(other) != size(first)) else { return Ok(()) };
    let [first, other] = [first, other].map(|one| format!("{:?} is for {}", one.name(), size(one)));
    let cause = format!("{first}, and {other}; give all of them one image and one volume");
    Err(Error::invalid("image", cause))
}

/// Puts the best of `offers` first.
fn rank(offers: &mut [PlannedOffer]) {
    offers.sort_by_cached_key(|one| {
        let plan = one.plan();
        let usual = if plan.goal().batch().is_some() { Pricing::Hourly } else { Pricing::Purchase };
        // After a miss only the time counts. The bits of costs, which are not negative, are in their order.
        let price = plan
            .recommended()
            .map(|choice| (one.offer().pricing() != usual, one.cost_of(choice).abs().to_bits()));
        let choice = plan.decisive().filter(|_| plan.runs_renderer());
        (plan.verdict(), price, choice.map_or(Duration::MAX, Choice::time))
    });
}

/// The offer's plan, or an error that has its name.
fn plan_named(
    offer: Offer,
    goal: Goal,
    nodes: Option<&[u32]>,
    breadth: Breadth,
) -> Result<PlannedOffer> {
    let name = offer.name().to_owned();
    offer.planned(goal, nodes, breadth).map_err(|cause| Error::Offer { name, cause: cause.into() })
}

impl Comparison {
    /// Plans and ranks one or more offers, which must be for one image and one volume.
    ///
    /// Those of no fixed size are tried on `nodes`, or else on the counts that are worth it. The best
    /// is predicted at each of those. The others are predicted at a shortlist, and at every count
    /// near one that their plan names or that narrowly misses. So on a flat curve their fastest count
    /// may be a little slower than the fastest of all. `progress` hears of each offer when it is planned.
    pub fn plan(
        offers: impl IntoIterator<Item = Offer>,
        goal: impl Into<Goal>,
        nodes: Option<&[u32]>,
        mut progress: impl FnMut(&PlannedOffer),
    ) -> Result<Self> {
        let goal = goal.into();
        let offers = Vec::from_iter(offers);
        check_alike(offers.iter())?;
        let is_alone = offers.len() == 1;
        let threads = offers[0].predictor.threads();
        let plan = |mut offer: Offer| {
            if is_alone {
                return plan_named(offer, goal, nodes, Breadth::Every);
            }
            // The offers have all threads already.
            let predictor = offer.predictor.clone();
            offer.predictor = offer.predictor.with_threads(NonZeroUsize::MIN);
            let mut planned = plan_named(offer, goal, nodes, Breadth::Shortlist)?;
            planned.offer.predictor = predictor;
            Ok(planned)
        };
        let mut all = Vec::with_capacity(offers.len());
        let keep =
            |planned: Result<PlannedOffer>| planned.inspect(&mut progress).map(|one| all.push(one));
        pool::in_order(threads, offers.into_iter(), plan, keep)?;
        rank(&mut all);
        if all[0].plan().is_shortlisted() {
            all[0] = plan_named(all[0].offer.clone(), goal, nodes, Breadth::Every)?;
        }
        Self::new(all)
    }

    /// Ranks one or more offers that are planned already, for one image and one volume.
    pub fn new(offers: impl IntoIterator<Item = PlannedOffer>) -> Result<Self> {
        let mut ranked = Vec::from_iter(offers);
        check_alike(ranked.iter().map(PlannedOffer::offer))?;
        rank(&mut ranked);
        let rival = |pricing: Pricing| {
            let is_measured = |one: &&PlannedOffer| {
                matches!(
                    one.offer.gpu_evidence(),
                    GpuEvidence::Measured | GpuEvidence::SoftwareDevice
                )
            };
            let alike = ranked.iter().filter(|one| one.offer.pricing() == pricing);
            cheapest(alike.filter(is_measured)).map(|(rival, _)| rival)
        };
        let break_even = |one: &PlannedOffer| {
            let assumed = one.offer.job().render_speedup();
            assumed.map(|_| one.break_even_with(rival(one.offer.pricing()))).transpose()
        };
        let break_evens = ranked.iter().map(break_even).collect::<Result<Vec<_>>>()?;
        for (one, break_even) in ranked.iter_mut().zip(break_evens) {
            one.break_even = break_even;
        }
        Ok(Self { ranked })
    }

    /// All offers, the best first.
    pub fn ranked(&self) -> &[PlannedOffer] {
        &self.ranked
    }

    /// The cheapest offer that is safe; or else that may meet the target; or else the fastest.
    pub fn best(&self) -> &PlannedOffer {
        &self.ranked[0]
    }

    /// The first offer that is rented if the best is bought, or the reverse. Show it too, since
    /// their prices were not compared.
    pub fn best_of_other_pricing(&self) -> Option<&PlannedOffer> {
        self.ranked.iter().find(|one| one.offer.pricing() != self.best().offer.pricing())
    }

    /// The offer whose fewest nodes are not safe, but cost less than the best one's safe count.
    pub fn gamble(&self) -> Option<&PlannedOffer> {
        let best = self.best();
        let alike = self.ranked.iter().filter(|one| one.offer.pricing() == best.offer.pricing());
        let (cheapest, cost) = cheapest(alike)?;
        let is_fewer =
            best.plan().fewest().map(Choice::nodes) < best.plan().safe().map(Choice::nodes);
        (cost < best.safe_cost()? || is_fewer).then_some(cheapest)
    }
}
