//! RMSProp on the squared error, with L2.

use anyhow::{Result, ensure};
use burn::optim::{GradientsParams, RmsPropConfig, decay::WeightDecayConfig};
use burn::tensor::Device;
use framecast::internal::features::INPUTS;
use indicatif::{ProgressBar, ProgressStyle};
use rand::{Rng, seq::SliceRandom};

use crate::network::{Layer, Model, Network, random_layers};
use crate::scaling::{Scaling, matrix};

const BATCH: usize = 128;
const LEARNING_RATE: f64 = 1e-3;
/// The thesis too keeps the best of three, since so small a network can start badly.
pub const STARTS: u32 = 3;

/// How to train.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Steps of each start.
    pub steps: u32,
    /// The weight of the L2 penalty.
    pub l2: f32,
}

/// Scaled rows with their targets.
struct Examples {
    inputs: Vec<[f32; INPUTS]>,
    targets: Vec<f32>,
}

impl Examples {
    fn loss(&self, network: &Network, rows: &[usize], device: &Device) -> burn::tensor::Tensor<1> {
        let inputs: Vec<f32> = rows.iter().flat_map(|row| self.inputs[*row]).collect();
        let targets: Vec<f32> = rows.iter().map(|row| self.targets[*row]).collect();
        let outputs = network.forward(matrix(&inputs, INPUTS, device));
        (outputs - matrix(&targets, 1, device)).square().mean()
    }

    /// Trains from one random start. Returns the layers and their loss on all rows.
    fn descend(
        &self,
        settings: Settings,
        random: &mut impl Rng,
        bar: &ProgressBar,
    ) -> Result<(Vec<Layer>, f32)> {
        let device = Device::flex().autodiff();
        let mut network = Network::new(&random_layers(random), &device);
        let mut optimiser = RmsPropConfig::new()
            .with_momentum(0.9)
            .with_epsilon(1e-7)
            .with_weight_decay(Some(WeightDecayConfig::new(settings.l2)))
            .init();
        let mut order: Vec<usize> = (0..self.targets.len()).collect();
        let batches = (order.len() / BATCH).max(1);
        for step in 0..settings.steps {
            let batch = step as usize % batches;
            if batch == 0 {
                order.shuffle(random);
            }
            let rows = &order[batch * order.len() / batches..(batch + 1) * order.len() / batches];
            let gradients = self.loss(&network, rows, &device).backward();
            let gradients = GradientsParams::from_grads(gradients, &network);
            // Half a cosine, down to zero: RMSProp's steps do not shrink by themselves.
            let done = f64::from(step) / f64::from(settings.steps);
            let rate = LEARNING_RATE * (1.0 + (std::f64::consts::PI * done).cos()) / 2.0;
            network = optimiser.step(rate, network, gradients);
            bar.inc(1);
        }
        Ok((network.layers()?, self.loss(&network, &order, &device).into_scalar()))
    }
}

/// Fits `frames_ms` from raw `rows`, with a progress bar on a terminal.
pub fn train(
    rows: &[[f64; INPUTS]],
    frames_ms: &[f64],
    scaling: Scaling,
    settings: Settings,
    random: &mut impl Rng,
) -> Result<Model> {
    let device = Device::flex();
    let scaled = scaling.apply(rows, &device);
    let frames: Vec<f32> = frames_ms.iter().map(|ms| *ms as f32).collect();
    let targets = (matrix(&frames, 1, &device) - scaled.offset_ms) / scaled.unit_ms;
    let examples = Examples {
        inputs: scaled.inputs.try_into_vec_as()?.as_chunks().0.to_vec(),
        targets: targets.try_into_vec_as()?,
    };
    let style = ProgressStyle::with_template("training {bar:30} {percent}%, about {eta} left")?;
    let bar = ProgressBar::new(u64::from(STARTS) * u64::from(settings.steps)).with_style(style);
    let mut best = (Vec::new(), f32::INFINITY);
    for _ in 0..STARTS {
        let (layers, loss) = examples.descend(settings, random, &bar)?;
        if loss < best.1 {
            best = (layers, loss);
        }
    }
    bar.finish_and_clear();
    ensure!(
        best.1.is_finite(),
        "the training diverged; look for runs with absurd times, or lower --l2"
    );
    Ok(Model { scaling, layers: best.0 })
}
