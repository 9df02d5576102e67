//! Recommended node counts against testbed curves that the model never saw.
//!
//! `--nocapture` prints the figures of `docs/sizing.md`.

use std::collections::BTreeMap;
use std::path::Path;

use framecast::{Choice, Job, Plan, Predictor, Profile, Run, Scheme};
use framecast_core::statistics;
use framecast_core::time::{duration, millis};
use framecast_io::runs::{Defaults, SCHEMA};
use framecast_io::table::Table;
use serde_json::json;

use crate::synthetic;

const MODELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../models");
/// Its ranks replayed a profile frame by frame, so that profile is what the plan is given.
const REPLAY: &str = "general/test-replay";
const TARGETS: u32 = 20;
const FRAMES: u32 = 400;

/// What a profile of the curve's work would hold: ranks that draw from each run's histogram.
fn drawn_profile(curve: &[Run], path: &Path) -> Profile {
    let mut state = 1_u64;
    let mut uniform = || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    let split = |run: &Run| {
        let (load, ranks) = (&run.query().load().unwrap().as_ref().histogram, run.query().nodes());
        let frame = |_| Vec::from_iter((0..ranks).map(|_| load.quantile_ms(uniform())));
        json!({"bricks": ranks, "render_ms": Vec::from_iter((0..FRAMES).map(frame))})
    };
    let (image, blend_ns) =
        (curve[0].query().image(), curve[0].query().settings().unwrap().blend_ns());
    let rest = json!({
        "width": image.width(), "height": image.height(), "frames": FRAMES, "blend_ns": blend_ns,
    });
    Profile::open(synthetic::write(path, curve.iter().map(split).collect(), rest)).unwrap()
}

/// Targets, by what became of them.
#[derive(Debug, Default)]
struct Tally {
    targets: u32,
    /// The recommended count's measured p95 met it.
    met: u32,
    /// A count was recommended, at most one node or a tenth above the fewest that met it.
    near: u32,
    both: u32,
    /// No count was recommended.
    none: u32,
    /// The recommended count missed it by more than 5%.
    far_miss: u32,
}

impl Tally {
    fn add(&mut self, curve: &[Run], target_ms: f64, choice: Option<&Choice>) {
        let enough = curve.iter().filter(|run| run.p95().map(millis).unwrap() <= target_ms);
        let enough = Vec::from_iter(enough.map(|run| run.query().nodes()));
        let (best, nodes) = (*enough.iter().min().unwrap(), choice.map(Choice::nodes));
        let met = nodes.is_some_and(|nodes| enough.contains(&nodes));
        let near = nodes.is_some_and(|nodes| nodes <= best + 1 || 10 * nodes <= 11 * best);
        let ran = curve.iter().find(|run| Some(run.query().nodes()) == nodes);
        self.none += u32::from(nodes.is_none());
        let p95_ms = ran.and_then(|run| run.p95().map(millis));
        self.far_miss += u32::from(p95_ms.is_some_and(|ms| ms > 1.05 * target_ms));
        self.targets += 1;
        self.met += u32::from(met);
        self.near += u32::from(near);
        self.both += u32::from(met && near);
    }
}

/// Plans for targets that are evenly spread, as ratios, from the curve's best p95 to its worst.
fn plans(predictor: &Predictor, curve: &[Run], profile: &Profile) -> Vec<(f64, Plan)> {
    let network = curve[curve.len() - 1].query().settings().unwrap().network();
    let query = profile.query(1).unwrap().with_network(network).with_scheme(Scheme::TwoThreeSwap);
    let times = Vec::from_iter(curve.iter().map(|run| run.p95().map(millis).unwrap()));
    let [best, worst] = [0.0, 1.0].map(|share| statistics::percentile(&times, share));
    let plan = |step: u32| {
        let target_ms = best * (worst / best).powf((f64::from(step) + 0.5) / f64::from(TARGETS));
        let counts = curve.iter().map(|run| run.query().nodes());
        (
            target_ms,
            predictor.plan(&Job::from_query(query.clone()), duration(target_ms), counts).unwrap(),
        )
    };
    (0..TARGETS).map(plan).collect()
}

#[test]
fn recommended_counts_are_near_the_best_and_85_percent_meet_their_target() {
    let folder = tempfile::tempdir().unwrap();
    let mut tallies: BTreeMap<(&str, &str), Tally> = BTreeMap::new();
    for name in ["test-fast", "repeat-fast", "test-mixed", "test-slow", REPLAY] {
        // The other runs are of the stepwise compositor.
        let model = if name == REPLAY { "general" } else { "general-stepwise" };
        let predictor = Predictor::open(format!("{MODELS}/{model}.onnx")).unwrap();
        let table = Table::open(format!("{MODELS}/runs/{name}.csv").as_ref(), SCHEMA).unwrap();
        let mut curves: BTreeMap<_, Vec<Run>> = BTreeMap::new();
        for run in table.map(|row| Defaults::default().run(&row.unwrap()).unwrap()) {
            let size = (run.query().image().pixels(), run.query().volume().unwrap().voxels());
            curves.entry(size).or_default().push(run);
        }
        for curve in curves.values() {
            let profile = match name {
                REPLAY => Profile::open(format!("{MODELS}/profiles/aneurism.json")).unwrap(),
                _ => drawn_profile(curve, &folder.path().join("profile.json")),
            };
            let one = curve
                .iter()
                .min_by_key(|run| run.query().nodes())
                .unwrap()
                .p95()
                .map(millis)
                .unwrap();
            for (target_ms, plan) in plans(&predictor, curve, &profile) {
                let kind =
                    if one <= target_ms { "the least count is enough" } else { "it is too few" };
                for group in ["all", name, kind] {
                    for (count, choice) in [("nodes", plan.fewest()), ("safe_nodes", plan.safe())] {
                        tallies.entry((count, group)).or_default().add(curve, target_ms, choice);
                    }
                }
            }
        }
    }
    tallies.iter().for_each(|(group, tally)| println!("{group:?}: {tally:?}"));
    let all = &tallies[&("nodes", "all")];
    assert_eq!(all.targets, 25 * TARGETS);
    assert!(10 * all.near >= 9 * all.targets && 100 * all.met >= 85 * all.targets, "{all:?}");
}
