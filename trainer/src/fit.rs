//! From runs to a model file that says how good it is.

use std::time::Duration;

use anyhow::{Result, ensure};
use framecast::internal::Engine;
use framecast::internal::card::Card;
use framecast::internal::score::Score;
use framecast::internal::table::Run;
use framecast::internal::time::{millis, rounded};
use framecast::{Prediction, Predictor, Query};
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};

use crate::data::{self, Data};
use crate::scaling::Scaling;
use crate::train::{STARTS, Settings, train};
use crate::{bounds, onnx};

/// A finished fit.
pub struct Fit {
    /// The ONNX file.
    pub bytes: Vec<u8>,
    /// What it says about itself.
    pub card: Card,
    /// The errors on the held-out runs.
    pub score: Score,
    /// Those of the network before its bounds.
    pub unbounded: Score,
    /// Those of "the frame takes as long as its slowest render".
    pub baseline: Score,
}

fn frames_ms(runs: &[Run]) -> Vec<f64> {
    runs.iter().map(|run| run.frame_ms).collect()
}

/// The percentage of `part` that a new run's error stays within nine times in ten (split conformal).
fn interval_percent(
    answers: &[Prediction],
    measured: &[f64],
    part: fn(&Prediction) -> Duration,
) -> f64 {
    let pairs = answers.iter().zip(measured).filter(|(answer, _)| !part(answer).is_zero());
    let error = |(answer, ms): (&Prediction, &f64)| {
        100.0 * (ms - millis(answer.mean())).abs() / millis(part(answer))
    };
    let mut errors: Vec<f64> = pairs.map(error).collect();
    errors.sort_by(f64::total_cmp);
    errors.truncate((9 * (errors.len() + 1)).div_ceil(10));
    errors.pop().unwrap_or(0.0)
}

fn composite_range(data: &Data) -> [f64; 2] {
    let ratios = data.runs.iter().filter(|run| run.query.nodes() > 1).map(|run| {
        let composite_ms = run.frame_ms - millis(run.query.slowest_render());
        [rounded(composite_ms.max(0.0) / data.cluster.exchange_ms(&run.query))]
    });
    data::ranges(&Vec::from_iter(ratios))[0]
}

/// Trains on four fifths of the runs, and scores the exported file on the rest.
pub fn fit(data: &Data, settings: Settings, seed: u64) -> Result<Fit> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut runs = data.runs.clone();
    runs.shuffle(&mut random);
    let (held_out, fitted) = runs.split_at(runs.len() / 5);
    let rows = data::inputs(fitted);
    let scaling = Scaling::fit(&rows, (data.cluster.wire_ns() / 1e6) as f32)?;
    let model = train(&rows, &frames_ms(fitted), scaling, settings, &mut random)?;

    let Settings { steps, l2 } = settings;
    let mut card = Card {
        cluster: data.cluster,
        ranges: data::ranges(&data::inputs(&runs)),
        composite_range: composite_range(data),
        renderer: data.renderer.clone(),
        origin: data.origin.clone(),
        data_sha256: data.sha256.clone(),
        training: format!(
            "RMSProp, best of {STARTS} starts of {steps} steps, L2 {l2:e}, seed {seed}"
        ),
        fitted_rows: fitted.len() as u32,
        held_out_rows: held_out.len() as u32,
        held_out_mape_percent: 0.0,
        held_out_r2: 0.0,
        interval_percent: 0.0,
        composite_interval_percent: 0.0,
    };
    // The figures are those of the file as users will run it.
    let draft = onnx::export(&model, &card);
    let by_tract = Engine::load("the new model", &draft)?.run(&rows)?;
    let agrees = |(tract, burn): (&f64, f64)| (tract - burn).abs() <= 1e-3 * burn.abs().max(1.0);
    ensure!(
        by_tract.iter().zip(bounds::apply(&rows, model.run(&rows)?, &card)?).all(agrees),
        "the exported file does not predict what was trained; look for runs with absurd times"
    );
    let queries: Vec<Query> =
        held_out.iter().map(|run| run.clone().without_slowest().query).collect();
    let answers = Predictor::from_bytes("the new model", &draft)?.predict_batch(&queries)?;
    let predicted: Vec<f64> = answers.iter().map(|answer| millis(answer.mean())).collect();
    let slowest: Vec<f64> = answers.iter().map(|answer| millis(answer.render())).collect();
    let measured = frames_ms(held_out);
    let score = Score::new(&predicted, &measured);
    card.held_out_mape_percent = score.mape_percent;
    card.held_out_r2 = score.r2.unwrap_or(0.0);
    card.interval_percent = interval_percent(&answers, &measured, Prediction::mean);
    card.composite_interval_percent = interval_percent(&answers, &measured, Prediction::composite);
    Ok(Fit {
        bytes: onnx::export(&model, &card),
        card,
        score,
        unbounded: Score::new(&model.run(&data::inputs(held_out))?, &measured),
        baseline: Score::new(&slowest, &measured),
    })
}
