//! The thesis's final model: 16 inputs, 16 and 8 ReLU neurons, for one cluster.

pub mod bounds;
mod cluster;
mod onnx;
pub mod scaling;
mod train;

pub use train::Model;

use std::time::Duration;

use anyhow::Result;
use framecast::internal::card::{Kind, OneCluster, Thesis};
use framecast::internal::features::{self, INPUTS};
use framecast::internal::time::{millis, rounded};
use framecast::internal::{score::Score, settled::Settled, table::Run};
use framecast::{Prediction, Predictor, Query};
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};

use crate::data::{self, Data};
use crate::descent::Settings;
use crate::fit::{self, Fit};
use scaling::Scaling;
use train::{STARTS, train};

/// The defaults of `--steps` and `--l2`.
pub const SETTINGS: Settings = Settings { steps: 40_000, l2: 1e-5 };

/// The raw inputs of each run.
pub fn inputs(runs: &[Run]) -> Vec<[f64; INPUTS]> {
    runs.iter().filter_map(|run| Some(features::inputs(&run.query, run.query.load()?))).collect()
}

fn frames_ms(runs: &[Run]) -> Vec<f64> {
    runs.iter().map(|run| run.frame_ms).collect()
}

/// The percentage of `part` that a new run's error stays within nine times in ten.
fn interval_percent(
    answers: &[Prediction],
    measured: &[f64],
    part: fn(&Prediction) -> Duration,
) -> f64 {
    let pairs = answers.iter().zip(measured).filter(|(answer, _)| !part(answer).is_zero());
    let errors =
        pairs.map(|(answer, ms)| (ms - millis(answer.mean())).abs() / millis(part(answer)));
    fit::ninety_percent(errors.collect())
}

fn composite_range(data: &Data, cluster: &OneCluster) -> Result<[f64; 2]> {
    let ratios = data.runs.iter().filter(|run| run.query.nodes() > 1).map(|run| {
        let composite_ms = run.frame_ms - Settled::stated(&run.query)?.slowest_ms;
        Ok([rounded(composite_ms.max(0.0) / cluster.exchange_ms(&run.query))])
    });
    Ok(data::ranges(&ratios.collect::<Result<Vec<_>>>()?)[0])
}

/// Trains on four fifths of the runs, and scores the exported file on the rest.
pub fn fit(data: &Data, settings: Settings, seed: u64) -> Result<Fit> {
    let cluster = cluster::common(data)?;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut runs = data.runs.clone();
    runs.shuffle(&mut random);
    let (held_out, fitted) = runs.split_at(runs.len() / 5);
    let rows = inputs(fitted);
    let scaling = Scaling::fit(&rows, (cluster.wire_ns() / 1e6) as f32)?;
    let model = train(&rows, &frames_ms(fitted), scaling, settings, &mut random)?;

    let Settings { steps, l2 } = settings;
    let mut thesis = Thesis {
        cluster,
        ranges: data::ranges(&inputs(&runs)),
        composite_range: composite_range(data, &cluster)?,
        interval_percent: 0.0,
        composite_interval_percent: 0.0,
    };
    let card = |thesis: &Thesis, score| {
        let training =
            format!("RMSProp, best of {STARTS} starts of {steps} steps, L2 {l2:e}, seed {seed}");
        fit::card(
            Kind::Thesis(thesis.clone()),
            data,
            training,
            [fitted.len(), held_out.len()],
            score,
        )
    };
    // The figures are those of the file as users will run it.
    let draft = onnx::export(&model, &thesis, &card(&thesis, None));
    fit::check_export(&draft, &rows, &bounds::apply(&rows, model.run(&rows)?, &thesis)?)?;
    let queries: Vec<Query> =
        held_out.iter().map(|run| run.clone().without_slowest().query).collect();
    let answers = Predictor::from_bytes("the new model", &draft)?.predict_batch(&queries)?;
    let measured = frames_ms(held_out);
    let score = |time: fn(&Prediction) -> Duration| {
        Score::new(&Vec::from_iter(answers.iter().map(time).map(millis)), &measured)
    };
    thesis.interval_percent = interval_percent(&answers, &measured, Prediction::mean);
    thesis.composite_interval_percent =
        interval_percent(&answers, &measured, Prediction::composite);
    let card = card(&thesis, Some(score(Prediction::mean)));
    Ok(Fit {
        bytes: onnx::export(&model, &thesis, &card),
        card,
        scores: vec![
            ("model", score(Prediction::mean)),
            ("without its bounds", Score::new(&model.run(&inputs(held_out))?, &measured)),
            ("slowest render alone", score(Prediction::render)),
        ],
        interval: format!(
            "±{:.1}% of the frame or ±{:.1}% of its compositing, whichever is more",
            thesis.interval_percent, thesis.composite_interval_percent
        ),
    })
}
