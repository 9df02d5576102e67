//! Least squares on products of powers of the image's side, the volume's side and the nodes.

use anyhow::{Context, Result, anyhow};
use framecast::internal::features::{self, SIZES};
use framecast::internal::frames::mean;
use nalgebra::{DMatrix, DVector};
use tract_onnx::pb::tensor_proto::DataType;

use crate::graph::{Graph, INPUT};

/// The powers of the image's side, the volume's side and the nodes in one feature.
pub type Powers = [i32; 3];

/// The three themselves, then pixels, voxels, and pixels × voxels.
pub const BASE: [Powers; 6] = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [2, 0, 0], [0, 3, 0], [2, 3, 0]];
/// Directions in which the runs vary by less than this share of the most are left at zero.
const CUTOFF: f64 = 1e-9;

/// The thesis's 276: the base, and each ordered pair of it with each pair of the degrees −1, 1 and 2.
pub fn polynomial() -> Vec<Powers> {
    const DEGREES: [i32; 3] = [-1, 1, 2];
    let pairs = BASE.into_iter().flat_map(|a| BASE.map(|b| (a, b))).filter(|(a, b)| a != b);
    let products = pairs.flat_map(|(a, b)| {
        let product = move |i: i32, j: i32| std::array::from_fn(|at| i * a[at] + j * b[at]);
        DEGREES.into_iter().flat_map(move |i| DEGREES.map(|j| product(i, j)))
    });
    BASE.into_iter().chain(products).collect()
}

/// A weighted sum of features, each of which is e^(powers · logarithms of the sizes + offset).
#[derive(Clone, Debug, PartialEq)]
pub struct Monomials {
    powers: Vec<Powers>,
    /// They give each feature a mean square of 1 in training. Raw, they span eighty powers of ten.
    offsets: Vec<f64>,
    weights: Vec<f64>,
    intercept: f64,
}

fn logarithm(row: &[f64; SIZES], powers: &Powers) -> f64 {
    let [image, volume] = features::sides(*row);
    [image, volume, row[2]]
        .iter()
        .zip(powers)
        .map(|(size, power)| size.ln() * f64::from(*power))
        .sum()
}

impl Monomials {
    /// The fit of least squared error, and among those that of the least weights.
    pub fn fit(mut powers: Vec<Powers>, rows: &[[f64; SIZES]], targets: &[f64]) -> Result<Self> {
        powers.sort_unstable();
        powers.dedup();
        powers.retain(|powers| *powers != [0; 3]);
        let mut design = DMatrix::from_fn(rows.len(), powers.len(), |row, at| {
            logarithm(&rows[row], &powers[at])
        });
        let (mut offsets, mut centres) = (Vec::new(), Vec::new());
        for mut column in design.column_iter_mut() {
            let largest = column.max();
            let offset =
                -largest - column.map(|log| (2.0 * (log - largest)).exp()).mean().ln() / 2.0;
            column.apply(|log| *log = (*log + offset).exp());
            let centre = column.mean();
            column.add_scalar_mut(-centre);
            offsets.push(offset);
            centres.push(centre);
        }
        let level = mean(targets);
        let mut wanted =
            DVector::from_iterator(rows.len(), targets.iter().map(|target| target - level));
        // The normal equations would square the condition. QR leaves a small matrix for the SVD.
        let qr = design.qr();
        qr.q_tr_mul(&mut wanted);
        let triangle = qr.r();
        let wanted = wanted.rows(0, triangle.nrows()).into_owned();
        let svd = triangle.try_svd(true, true, f64::EPSILON, 100_000);
        let svd =
            svd.context("least squares found no solution; look for runs with absurd sizes")?;
        let weights = svd
            .solve(&wanted, CUTOFF * svd.singular_values.max())
            .map_err(|cause| anyhow!(cause))?;
        let intercept = level - weights.dot(&DVector::from_vec(centres));
        Ok(Self { powers, offsets, weights: weights.as_slice().to_vec(), intercept })
    }

    /// Its value for these sizes.
    pub fn at(&self, row: &[f64; SIZES]) -> f64 {
        let features = self
            .powers
            .iter()
            .zip(&self.offsets)
            .map(|(powers, offset)| (logarithm(row, powers) + offset).exp());
        self.intercept
            + features.zip(&self.weights).map(|(feature, weight)| feature * weight).sum::<f64>()
    }

    /// The same as `output`, held between `limits`. Large weights cancel, so it works in doubles.
    pub fn write(&self, graph: &mut Graph, limits: [f64; 2], output: &str) {
        // Which side each input belongs to, and its share in that side's logarithm.
        const SHARES: [(usize, f64); SIZES] =
            [(0, 0.5), (0, 0.5), (2, 1.0), (1, 1.0 / 3.0), (1, 1.0 / 3.0), (1, 1.0 / 3.0)];
        let count = self.powers.len();
        let powers = SHARES
            .iter()
            .flat_map(|(side, share)| self.powers.iter().map(move |p| f64::from(p[*side]) * share));
        graph.doubles("powers", &[SIZES, count], &Vec::from_iter(powers));
        graph.doubles("offsets", &[count], &self.offsets);
        graph.doubles("weights", &[count, 1], &self.weights);
        for (name, value) in
            [("intercept", self.intercept), ("lowest", limits[0]), ("highest", limits[1])]
        {
            graph.doubles(name, &[1], &[value]);
        }
        graph.cast("sizes", INPUT, DataType::Double);
        graph.node("log_sizes", "Log", &["sizes"]);
        graph.node("log_features", "Gemm", &["log_sizes", "powers", "offsets"]);
        graph.node("features", "Exp", &["log_features"]);
        graph.node("sum", "Gemm", &["features", "weights", "intercept"]);
        graph.node("raised_sum", "Max", &["sum", "lowest"]);
        graph.node("held_sum", "Min", &["raised_sum", "highest"]);
        graph.cast(output, "held_sum", DataType::Float);
    }
}
