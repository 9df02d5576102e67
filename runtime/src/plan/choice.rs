use std::time::Duration;

use super::Job;
use crate::internal::cost::Case;
use crate::internal::time::{duration, millis};
use crate::{Error, Prediction, Predictor, Query, Result, Scheme, Warning};

/// Node counts in one batch. More would only take memory.
const BATCH: usize = 1024;

/// A node count, with the scheme whose slow frames are fastest there.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    prediction: Prediction,
}

impl Choice {
    /// The number of machines.
    pub fn nodes(&self) -> u32 {
        Case::behind(&self.prediction).nodes()
    }

    /// The scheme.
    pub fn scheme(&self) -> Scheme {
        Case::behind(&self.prediction).scheme
    }

    /// Its frame time. Show its warnings with it.
    pub fn prediction(&self) -> &Prediction {
        &self.prediction
    }

    /// A slow frame, if all frames are as much longer as the top of the mean's interval is.
    pub fn p95_high(&self) -> Duration {
        let p = &self.prediction;
        duration(millis(p.p95()) * (millis(p.high()) / millis(p.mean()))).max(p.p95())
    }

    pub(super) fn meets(&self, target: Duration) -> bool {
        self.prediction.p95() <= target
    }
}

fn at(query: &Query, nodes: u32, scheme: Scheme) -> Query {
    Query { nodes, ranks: None, ..query.clone() }.with_scheme(scheme)
}

/// The schemes to choose from, of which the first wins a tie. There is at least one.
fn schemes(predictor: &Predictor, query: &Query) -> Vec<Scheme> {
    let cluster = predictor.cluster();
    // A scheme that a cluster never ran lacks that renderer's overhead, and would win for that.
    let ran = cluster.and_then(|cluster| cluster.fit.as_ref()).map(|fit| &fit.span.schemes);
    let mut schemes = match (query.setup.scheme, ran.filter(|ran| !ran.is_empty())) {
        (Some(stated), _) => vec![stated],
        (None, Some(ran)) => ran.clone(),
        (None, None) => {
            cluster.and_then(|c| c.setup.scheme).map_or(Scheme::ALL.to_vec(), |own| vec![own])
        }
    };
    schemes.sort_by_key(|scheme| *scheme != Scheme::default());
    let is_known = |scheme: &Scheme| {
        !matches!(Case::of(predictor, &at(query, 2, *scheme)), Err(Error::Unsupported { .. }))
    };
    let known: Vec<Scheme> = schemes.iter().copied().filter(is_known).collect();
    if known.is_empty() { schemes } else { known }
}

/// The choice at each of `counts` that the job can have. It fails if the job can have none.
pub(super) fn choices(predictor: &Predictor, job: &Job, counts: &[u32]) -> Result<Vec<Choice>> {
    let query = job.assumed();
    let schemes = schemes(predictor, &query);
    let warning = job.speedup.map(|speedup| Warning::AssumedSpeedup { speedup });
    let (mut choices, mut refusal) = (Vec::with_capacity(counts.len()), None);
    for batch in counts.chunks(BATCH) {
        let mut queries = Vec::with_capacity(batch.len() * schemes.len());
        for &nodes in batch {
            match Case::of(predictor, &at(&query, nodes, schemes[0])) {
                Ok(_) => queries.extend(schemes.iter().map(|scheme| at(&query, nodes, *scheme))),
                Err(error @ Error::Invalid { input: "nodes" | "ranks_per_node", .. }) => {
                    refusal.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        if queries.is_empty() {
            continue;
        }
        let mut predictions = predictor.predict_batch(&queries)?.into_iter();
        while let Some(mut prediction) =
            predictions.by_ref().take(schemes.len()).min_by_key(Prediction::p95)
        {
            if prediction.warnings.contains(&Warning::Implausible) {
                let cause =
                    "the model gives no plausible time for these node counts; fit another kind";
                refusal.get_or_insert_with(|| Error::invalid("nodes", cause));
                continue;
            }
            prediction.warnings.extend(warning.clone());
            choices.push(Choice { prediction });
        }
    }
    refusal.filter(|_| choices.is_empty()).map_or(Ok(choices), Err)
}
