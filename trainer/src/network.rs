//! The thesis's final network: 16 inputs, 16 and 8 ReLU neurons, one output.

use anyhow::Result;
use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::{Device, Tensor, TensorData, activation::relu};
use framecast::internal::features::INPUTS;
use rand::{Rng, RngExt};

use crate::scaling::{Scaling, matrix};

/// The width of the input and of each layer.
pub const WIDTHS: [usize; 4] = [INPUTS, 16, 8, 1];

/// One layer's numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// A row for each input, and a column for each neuron.
    pub weights: Vec<f32>,
    /// One for each neuron.
    pub biases: Vec<f32>,
}

/// He's start for ReLU layers, from our own generator, so that a seed fixes it on any back end.
pub fn random_layers(random: &mut impl Rng) -> Vec<Layer> {
    let layer = |widths: &[usize]| {
        let bound = (3.0 / widths[0] as f32).sqrt();
        Layer {
            weights: (0..widths[0] * widths[1])
                .map(|_| random.random_range(-bound..bound))
                .collect(),
            biases: vec![0.1; widths[1]],
        }
    };
    WIDTHS.windows(2).map(layer).collect()
}

/// The layers as Burn runs and trains them.
#[derive(Module, Debug)]
pub struct Network {
    layers: Vec<Linear>,
}

impl Network {
    /// The network with these numbers.
    pub fn new(layers: &[Layer], device: &Device) -> Self {
        let linear = |Layer { weights, biases }: &Layer| {
            let bias = Tensor::from_data(TensorData::new(biases.clone(), [biases.len()]), device);
            Linear {
                weight: Param::from_tensor(matrix(weights, biases.len(), device)),
                bias: Some(Param::from_tensor(bias)),
            }
        };
        Self { layers: layers.iter().map(linear).collect() }
    }

    /// One output for each row of scaled inputs.
    pub fn forward(&self, inputs: Tensor<2>) -> Tensor<2> {
        let through = |values: Tensor<2>, (index, layer): (usize, &Linear)| {
            layer.forward(if index == 0 { values } else { relu(values) })
        };
        self.layers.iter().enumerate().fold(inputs, through)
    }

    /// Its numbers.
    pub fn layers(&self) -> Result<Vec<Layer>> {
        let numbers = |linear: &Linear| {
            let biases = linear.bias.as_ref().map(|bias| bias.val().try_into_vec_as());
            Ok(Layer {
                weights: linear.weight.val().try_into_vec_as()?,
                biases: biases.transpose()?.unwrap_or_default(),
            })
        };
        self.layers.iter().map(numbers).collect()
    }
}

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
        let output = Network::new(&self.layers, &device).forward(scaled.inputs);
        Ok((scaled.offset_ms + scaled.unit_ms * output).try_into_vec_as()?)
    }
}
