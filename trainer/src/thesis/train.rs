//! Training on the squared error.

use anyhow::{Result, ensure};
use burn::tensor::Device;
use framecast::internal::features::INPUTS;
use indicatif::ProgressBar;
use rand::{Rng, seq::SliceRandom};

use super::scaling::Scaling;
use crate::descent::Settings;
use crate::network::{Activation, Layer, Network, matrix, random_layers};

/// The width of the input and of each layer.
const WIDTHS: [usize; 4] = [INPUTS, 16, 8, 1];
const BATCH: usize = 128;
/// The thesis too keeps the best of three, since so small a network can start badly.
pub const STARTS: u32 = 3;

/// A trained network with its scaling.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// What comes before and after the network.
    pub scaling: Scaling,
    /// The network.
    pub layers: Vec<Layer>,
}

impl Model {
    /// Burn's frame time, in milliseconds, for each row of raw inputs.
    pub fn run(&self, rows: &[[f64; INPUTS]]) -> Result<Vec<f64>> {
        let device = Device::flex();
        let scaled = self.scaling.apply(rows, &device);
        let output = Network::new(&self.layers, &device).forward(scaled.inputs, Activation::Relu);
        Ok((scaled.offset_ms + scaled.unit_ms * output).try_into_vec_as()?)
    }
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
        let outputs = network.forward(matrix(&inputs, INPUTS, device), Activation::Relu);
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
        let network = Network::new(&random_layers(&WIDTHS, random), &device);
        let mut order: Vec<usize> = (0..self.targets.len()).collect();
        let batches = (order.len() / BATCH).max(1);
        let network = settings.descend(network, bar, |network, step| {
            let batch = step as usize % batches;
            if batch == 0 {
                order.shuffle(random);
            }
            let rows = &order[batch * order.len() / batches..(batch + 1) * order.len() / batches];
            self.loss(network, rows, &device)
        });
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
    let bar = settings.progress(STARTS)?;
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
