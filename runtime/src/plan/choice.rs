use std::sync::Arc;
use std::time::Duration;

use framecast_core::renderer::is_paraview;
use framecast_core::time::{duration, millis};

use super::batch::BatchTime;
use super::goal::Goal;
use super::job::Job;
use crate::error::{Error, Result};
use crate::prediction::{Basis, Prediction};
use crate::predictor::Predictor;
use crate::query::Query;
use crate::scheme::Scheme;
use crate::warning::Warning;

/// Node counts that are predicted together. More would only take memory.
const AT_ONCE: usize = 1024;
const HOUR_MS: f64 = 3.6e6;

/// A node count, with the scheme that is fastest there. For a batch, it is split into groups.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    prediction: Arc<Prediction>,
    batch: Option<BatchTime>,
}

impl Choice {
    /// The number of machines.
    pub fn nodes(&self) -> u32 {
        self.batch.map_or(self.prediction.settings().nodes(), |batch| batch.nodes())
    }

    /// The scheme.
    pub fn scheme(&self) -> Scheme {
        self.prediction.scheme()
    }

    /// Its frame time, or that of one of its groups. Show its warnings with it.
    pub fn prediction(&self) -> &Prediction {
        &self.prediction
    }

    /// A slow frame, if all frames are as much longer as the top of the mean's interval is.
    pub fn p95_high(&self) -> Duration {
        let p = &self.prediction;
        duration(millis(p.p95()) * (millis(p.high()) / millis(p.mean()))).max(p.p95())
    }

    /// If it is for a batch, its groups and their wall time.
    pub fn batch(&self) -> Option<&BatchTime> {
        self.batch.as_ref()
    }

    /// What is held against the goal: a slow frame (p95), or a batch's wall time.
    pub fn time(&self) -> Duration {
        self.batch.map_or(self.prediction.p95(), |batch| duration(batch.hours().central * HOUR_MS))
    }

    /// The same at the top of its interval.
    pub fn time_high(&self) -> Duration {
        match self.batch {
            Some(batch) => duration(batch.hours().high * HOUR_MS),
            None => self.p95_high(),
        }
    }

    /// The same at the bottom.
    pub fn time_low(&self) -> Duration {
        let p = &self.prediction;
        duration(match self.batch {
            Some(batch) => batch.hours().low * HOUR_MS,
            None => millis(p.p95()) * (millis(p.low()) / millis(p.mean())),
        })
    }

    /// Whether it is predicted to take no longer than `target`, on a GPU that runs the renderer.
    pub(super) fn meets(&self, target: Duration) -> bool {
        self.time() <= target && self.runs_renderer()
    }

    /// False if the GPU has neither the Vulkan nor the OpenGL for the renderer. A first estimate that
    /// names no renderer is for ours, and other times that name none may be of any.
    pub(super) fn runs_renderer(&self) -> bool {
        let is_fatal = |warning: &Warning| matches!(warning, Warning::UnsuitedGpu { gpu, .. } if !gpu.has_vulkan());
        let is_of_any = self.prediction.settings().renderer().is_none()
            && self.prediction.basis() != Basis::Estimated;
        is_of_any || !self.prediction.warnings().iter().any(is_fatal)
    }

    /// Groups like this one, which share a batch.
    pub(super) fn in_batch(&self, time: BatchTime) -> Self {
        Self { prediction: self.prediction.clone(), batch: Some(time) }
    }
}

/// The schemes to choose from, of which the first wins a tie. There is at least one.
fn schemes(predictor: &Predictor, query: &Query) -> Vec<Scheme> {
    let cluster = predictor.cluster_for(query);
    // A scheme that a cluster never ran lacks that renderer's overhead, and would win for that.
    let ran = cluster.and_then(|cluster| cluster.fit.as_ref()).map(|fit| &fit.range.schemes);
    let clusters_own = cluster.and_then(|cluster| cluster.settings.scheme);
    // That of a cluster file with no runs is for our renderer.
    let clusters_own = clusters_own.filter(|_| !query.suits_icet());
    let mut schemes = match (query.stated.scheme, ran.filter(|ran| !ran.is_empty()), clusters_own) {
        (None, Some(ran), _) => ran.iter().copied().map(Scheme::from_core).collect(),
        (Some(only), ..) | (_, _, Some(only)) => vec![Scheme::from_core(only)],
        _ if predictor.context().uses_icet(query) => vec![Scheme::RadixK],
        _ => Scheme::ALL.to_vec(),
    };
    schemes.sort_by_key(|scheme| *scheme != Scheme::default());
    let is_known = |scheme: &Scheme| {
        predictor.context().check_choice(&query.on(2).with_scheme(*scheme)).is_ok()
    };
    let known: Vec<Scheme> = schemes.iter().copied().filter(is_known).collect();
    if known.is_empty() { schemes } else { known }
}

/// One frame on each of `counts` that the job can have. It fails if the job can have none.
pub(super) fn frames(
    predictor: &Predictor,
    job: &Job,
    goal: Goal,
    counts: &[u32],
) -> Result<Vec<Choice>> {
    // Nobody waits for a film's slow frames.
    let pace = if goal.batch().is_some() { Prediction::mean } else { Prediction::p95 };
    let query = job.assumed();
    if query.renderer().is_some_and(is_paraview) {
        predictor.context().check_choice(&query)?;
    }
    let schemes = schemes(predictor, &query);
    let mut choices = Vec::with_capacity(counts.len());
    let mut first_refusal = None;
    for some in counts.chunks(AT_ONCE) {
        let mut queries = Vec::with_capacity(some.len() * schemes.len());
        for query in some.iter().map(|nodes| query.on(*nodes)) {
            match predictor.context().ranks(&query) {
                Ok(_) => queries.extend(schemes.iter().map(|own| query.clone().with_scheme(*own))),
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
        }
        let mut predictions = predictor.predict_batch(&queries)?.into_iter();
        while let Some(prediction) = predictions.by_ref().take(schemes.len()).min_by_key(pace) {
            if prediction.warnings().contains(&Warning::Implausible) {
                let cause =
                    "the model gives no plausible time for these node counts; fit another kind";
                first_refusal.get_or_insert_with(|| Error::invalid("nodes", cause));
            } else {
                choices.push(Choice { prediction: prediction.into(), batch: None });
            }
        }
    }
    first_refusal.filter(|_| choices.is_empty()).map_or(Ok(choices), Err)
}

/// The choice at each of `counts`. Only a batch has groups, whose sizes are among `group_sizes`.
pub(super) fn choices(
    predictor: &Predictor,
    job: &Job,
    goal: Goal,
    counts: &[u32],
    group_sizes: &[u32],
) -> Result<Vec<Choice>> {
    match goal.batch() {
        Some(batch) => batch.share(job, &frames(predictor, job, goal, group_sizes)?, counts),
        None => frames(predictor, job, goal, counts),
    }
}
