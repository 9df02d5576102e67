//! The recommended cluster with other schemes and other networks, side by side.

use std::time::Duration;

use anyhow::Result;
use framecast::internal::cost::Case;
use framecast::{Choice, Error, Network, Query, Scheme};

use crate::answer::short;
use crate::plan::study::Outcome;
use crate::plan::words;
use crate::plot::chart::Chart;
use crate::plot::curves;

/// Those that a job's own network is compared with.
const NETWORKS: [Network; 6] =
    [Network::GBE_1, Network::GBE_10, Network::GBE_25, Network::FDR, Network::EDR, Network::NDR];

/// One job under several values of a setting. The recommended value is the first.
pub struct Sides {
    pub setting: &'static str,
    curves: Vec<(String, Vec<Choice>)>,
}

impl Sides {
    fn new<T: Copy + PartialEq>(
        setting: &'static str,
        outcome: &Outcome,
        (own, others): (T, &[T]),
        name: fn(T) -> String,
        set: fn(Query, T) -> Query,
    ) -> Result<Self> {
        let mut curves = Vec::new();
        for value in std::iter::once(own).chain(others.iter().copied().filter(|one| *one != own)) {
            let job = outcome.job(|query| set(query, value))?;
            match outcome.predictor.plan(&job, Duration::MAX, outcome.counts.iter().copied()) {
                Ok(plan) => curves.push((name(value), plan.choices().to_vec())),
                Err(Error::Unsupported { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(Self { setting, curves })
    }

    /// Every scheme that the model knows.
    pub fn schemes(outcome: &Outcome, shown: &Choice) -> Result<Self> {
        let values = (shown.scheme(), Scheme::ALL);
        Self::new("scheme", outcome, values, |scheme| scheme.to_string(), Query::with_scheme)
    }

    /// Common networks, each with its best scheme.
    pub fn networks(outcome: &Outcome, shown: &Choice) -> Result<Self> {
        let case = Case::behind(shown.prediction());
        let own = Network::new(Duration::from_secs_f64(case.latency_us / 1e6), case.link_gbps)?;
        Self::new("network", outcome, (own, &NETWORKS[..]), words::network, Query::with_network)
    }

    pub fn chart(&self, target_fps: Option<f64>) -> Chart {
        let curves = self.curves.iter().map(|(name, all)| (name.clone(), super::curve(all)));
        curves::slow_frames(&Vec::from_iter(curves), target_fps)
    }

    /// For each value, its choice at `nodes`, and its fewest nodes that meet the target.
    fn named(&self, nodes: u32, fps: Option<f64>) -> Vec<(&str, [Option<&Choice>; 2])> {
        let meets = |choice: &&Choice| fps.is_some_and(|fps| words::fps(choice) >= fps);
        let named = self.curves.iter().map(|(name, all)| {
            let there = all.iter().find(|choice| choice.nodes() == nodes);
            (name.as_str(), [there, all.iter().find(meets)])
        });
        named.collect()
    }

    /// A header, and a line for each value.
    pub fn table(&self, shown: &Choice, target_fps: Option<f64>) -> Vec<Vec<String>> {
        let rate = format!("p95 fps on {}", words::nodes(shown));
        let mut rows = vec![vec![self.setting.to_owned(), rate, "fewest nodes".to_owned()]];
        for (name, [there, fewest]) in self.named(shown.nodes(), target_fps) {
            let rate = there.map(|choice| short(words::fps(choice))).unwrap_or_default();
            let fewest = fewest.map_or("misses".to_owned(), |choice| choice.nodes().to_string());
            rows.push(vec![name.to_owned(), rate, fewest]);
        }
        rows.iter_mut().for_each(|row| row.truncate(2 + usize::from(target_fps.is_some())));
        rows
    }

    /// The warnings of that table's figures, but for those that `shown` has itself.
    pub fn warnings(&self, shown: &Choice, target_fps: Option<f64>) -> Vec<String> {
        let named = self.named(shown.nodes(), target_fps).into_iter();
        let places =
            named.flat_map(|(name, both)| both.into_iter().flatten().map(|c| (name.to_owned(), c)));
        let own = Vec::from_iter(shown.prediction().warnings().iter().map(ToString::to_string));
        let mut all = words::gathered(places);
        all.retain(|text| !own.iter().any(|own| text.ends_with(own)));
        all
    }
}
