//! Keeps a slower blend, link or brick from giving a faster frame.
//!
//! The cost never does, but the MLP's factor on it can fall by more than the cost grows: with a
//! blend that hides behind the link, with a small latency, and with the other ranks' lead over the
//! slowest. So the MLP is also asked about variants of a query, whose answers bound its own.

use std::ops::Range;

use framecast_core::compositor::Compositor;
use framecast_core::cost::Cost;
use framecast_core::histogram::Histogram;
use framecast_core::mlp_inputs::{self, INPUTS};
use framecast_core::settings::Settings;

use crate::resolve::ResolvedQuery;

/// The blends that are tried, as shares of the time that a pixel from each rank of a node takes on
/// its link. A slower one no longer hides, and the cost grows with it.
const BLENDS: [f64; 5] = [0.5, 0.25, 0.125, 0.0625, 0.0];
/// A link without latency is tried too, unless the latency is less than this share of its cost.
const LEAST_LATENCY: f64 = 0.005;
/// The shipped MLP's factor changes by less than this between variants, so one whose cost is
/// smaller by more need not be tried.
const MOST_CHANGE: f64 = 2.0;
/// A lead that is only a guess shortens the compositing by at most this share of itself. Then p95,
/// and the top of the interval with up to twice the compositing, still grow with the render times.
const LEAD_SAVES: f64 = 0.4;
/// It lengthens it by at most this share, so that a longer mean, which cuts the lead, saves nothing.
const LEAD_ADDS: f64 = 0.05;
/// The shipped MLP keeps to both by itself where the lead is this many times the cost.
const LONG_LEAD: f64 = 3.0;

/// Some queries and their variants, which the MLP is asked about in one call.
pub(super) struct Variants {
    pub inputs: Vec<[f64; INPUTS]>,
    /// The part of each one's cost that the MLP corrects.
    shared_ms: Vec<f64>,
    /// The last query's faster variants, whose costs also give those for ranks that start together.
    tried: Vec<Tried>,
}

struct Tried {
    blend_ns: f64,
    latency_us: f64,
    cost: Cost,
}

/// A frame's compositing, after these renders.
#[derive(Clone, Copy)]
struct Compositing<'c> {
    settings: &'c Settings,
    compositor: &'c Compositor,
    renders: &'c Histogram,
    slowest_ms: f64,
}

impl Compositing<'_> {
    fn cost(self) -> Cost {
        Cost::new(self.settings, self.compositor, self.renders, self.slowest_ms)
    }

    fn inputs(self, cost: &Cost) -> [f64; INPUTS] {
        mlp_inputs::inputs(self.settings, cost, self.renders)
    }
}

impl Variants {
    /// None yet, with room for so many usual `queries`.
    pub fn for_queries(queries: usize) -> Self {
        let rows = 2 * queries + 4;
        Self {
            inputs: Vec::with_capacity(rows),
            shared_ms: Vec::with_capacity(rows),
            tried: Vec::new(),
        }
    }

    /// Adds the `inputs` for a frame with this `cost`, and gives their row.
    pub fn add(&mut self, inputs: [f64; INPUTS], cost: &Cost) -> usize {
        self.inputs.push(inputs);
        self.shared_ms.push(cost.shared_ms());
        self.inputs.len() - 1
    }

    /// Adds those of `own`, which has this `cost`, that have a faster blend, no latency, or both.
    fn add_faster(&mut self, own: Compositing<'_>, cost: &Cost) {
        let settings = *own.settings;
        let pixel_ns = settings.image_ms(settings.link_gbps) * 1e6 / settings.pixels;
        let blends_ns = BLENDS.map(|share| share * pixel_ns * f64::from(settings.ranks_per_node));
        let mut add_if_near = |blend_ns: f64, latency_us: f64| {
            let settings = Settings { blend_ns, latency_us, ..settings };
            let faster = Compositing { settings: &settings, ..own };
            let is_same = |own: &&Tried| own.blend_ns == blend_ns && own.latency_us == latency_us;
            let faster_cost = match self.tried.iter().find(is_same) {
                Some(with_lead) => with_lead.cost.without_lead(&settings, own.compositor),
                None => faster.cost(),
            };
            let is_near = MOST_CHANGE * faster_cost.shared_ms() > cost.shared_ms();
            if is_near {
                self.add(faster.inputs(&faster_cost), &faster_cost);
            }
            if own.slowest_ms > 0.0 {
                self.tried.push(Tried { blend_ns, latency_us, cost: faster_cost });
            }
            is_near
        };
        let latency_ms = cost.exchange.latency + cost.gather.latency;
        let has_latency = latency_ms > LEAST_LATENCY * cost.shared_ms();
        let tries_no_latency = has_latency && add_if_near(settings.blend_ns, 0.0);
        for blend_ns in blends_ns.into_iter().filter(|blend_ns| *blend_ns < settings.blend_ns) {
            if !add_if_near(blend_ns, settings.latency_us) {
                break;
            }
            if tries_no_latency {
                add_if_near(blend_ns, 0.0);
            }
        }
    }

    /// Adds those of `query`, which has this `cost`, and says where they stand.
    pub fn add_bounds(&mut self, query: &ResolvedQuery<'_>, cost: &Cost) -> Bounds {
        let ResolvedQuery { settings, compositor, load, .. } = query;
        let is_corrected = compositor.is_corrected(&settings.values);
        let own = Compositing {
            settings: &settings.values,
            compositor,
            renders: &load.times.histogram,
            slowest_ms: load.slowest_ms,
        };
        self.tried.clear();
        let first = self.inputs.len();
        if is_corrected {
            self.add_faster(own, cost);
        }
        let mut bare_together_ms = None;
        let first_together = self.inputs.len();
        if load.times.is_guess() && cost.lead_ms > 0.0 {
            let together = Compositing { renders: &Histogram::IDLE, slowest_ms: 0.0, ..own };
            let together_cost = cost.without_lead(own.settings, compositor);
            if !is_corrected {
                bare_together_ms = Some(together_cost.shared_ms());
            } else if cost.lead_ms < LONG_LEAD * together_cost.shared_ms() {
                self.add(together.inputs(&together_cost), &together_cost);
                self.add_faster(together, &together_cost);
            }
        }
        let together = first_together..self.inputs.len();
        Bounds { faster: first..first_together, together, bare_together_ms }
    }

    /// A query's `factor` on its `cost`, held to its `bounds`. `factors` are the MLP's for all rows.
    pub fn bounded(&self, factor: f64, cost: &Cost, bounds: &Bounds, factors: &[f64]) -> f64 {
        let longest_ms = |rows: &Range<usize>| {
            rows.clone().map(|row| factors[row] * self.shared_ms[row]).reduce(f64::max)
        };
        let own_ms = factor * cost.shared_ms();
        let mut bounded_ms = own_ms.max(longest_ms(&bounds.faster).unwrap_or(0.0));
        if let Some(together_ms) = longest_ms(&bounds.together).or(bounds.bare_together_ms) {
            let least_ms = together_ms - LEAD_SAVES * cost.lead_ms;
            bounded_ms = bounded_ms.clamp(least_ms, together_ms + LEAD_ADDS * cost.lead_ms);
        }
        if bounded_ms != own_ms && cost.shared_ms() > 0.0 {
            bounded_ms / cost.shared_ms()
        } else {
            factor
        }
    }
}

/// Where one query's variants stand among all.
pub(super) struct Bounds {
    /// Those with its own render times.
    faster: Range<usize>,
    /// Those whose ranks start together.
    together: Range<usize>,
    /// What stands for those where the MLP corrects nothing: the cost of such ranks.
    bare_together_ms: Option<f64>,
}
