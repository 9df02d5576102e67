//! From a file's graph to tract's, for a fixed number of rows.
//!
//! The file has a row for each query. Here the axes change places, so that queries lie along the
//! fast axis and fill the vector registers. Only the operators below are ever built from a file.

use tract_core::internal::*;
use tract_core::ops::array::{Slice, TypedConcat};
use tract_core::ops::{cast::cast, einsum::EinSum, math};

use super::file::{self, Constant, Graph, Node};

/// With these two limits, no file can ask for much memory or time.
const MOST_NODES: usize = 256;
const MOST_COLUMNS: usize = 1024;

/// A graph that is valid ONNX, perhaps, but that our trainer does not write.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Foreign(String);

struct Lowering<'g> {
    graph: &'g Graph,
    model: TypedModel,
    /// What has been computed, by its name in the file.
    values: HashMap<&'g str, OutletId>,
}

fn element(number: i64) -> TractResult<DatumType> {
    match i32::try_from(number) {
        Ok(file::FLOAT) => Ok(DatumType::F32),
        Ok(file::DOUBLE) => Ok(DatumType::F64),
        _ => bail!("it computes with other numbers than floats and doubles"),
    }
}

impl<'g> Lowering<'g> {
    fn constant(&self, name: &str) -> TractResult<(&'g Constant, Vec<f64>)> {
        let found = self.graph.constants.iter().find(|constant| constant.name == name);
        let found = found.with_context(|| format!("it lacks {name:?}"))?;
        Ok((found, found.numbers().with_context(|| format!("{name:?} does not fill its shape"))?))
    }

    fn fresh_name(&self) -> String {
        self.model.nodes.len().to_string()
    }

    fn columns(&self, value: OutletId) -> TractResult<usize> {
        Ok(self.model.outlet_fact(value)?.shape[0].to_usize()?)
    }

    fn computed(&self, name: &str) -> TractResult<OutletId> {
        self.values.get(name).copied().with_context(|| format!("{name:?} is not computed"))
    }

    /// Adds a constant of two axes. One number for each column becomes a column itself.
    fn add_constant(&mut self, name: &str, is_matrix: bool) -> TractResult<OutletId> {
        let (constant, numbers) = self.constant(name)?;
        let shape = match (is_matrix, &constant.shape[..]) {
            (true, &[rows, columns]) => [rows as usize, columns as usize],
            (false, [] | [_] | [1, _]) => [numbers.len(), 1],
            _ => bail!("{name:?} has the wrong shape"),
        };
        let tensor = Tensor::from_shape(&shape, &numbers)?;
        let tensor = tensor.cast_to_dt(element(constant.element.into())?)?.into_owned();
        self.model.add_const(self.fresh_name(), tensor)
    }

    fn wire(&mut self, op: impl TypedOp, inputs: &[OutletId]) -> TractResult<OutletId> {
        let element = |input: &OutletId| self.model.outlet_fact(*input).ok().map(|f| f.datum_type);
        let is_uniform = inputs.iter().all(|input| element(input) == element(&inputs[0]));
        ensure!(is_uniform, "it mixes floats and doubles");
        let output = self.model.wire_node(self.fresh_name(), op, inputs)?[0];
        ensure!(self.columns(output)? <= MOST_COLUMNS, "a layer is wider than {MOST_COLUMNS}");
        Ok(output)
    }

    fn operand(&mut self, name: &str) -> TractResult<OutletId> {
        self.computed(name).or_else(|_| self.add_constant(name, false))
    }

    fn pairwise(&mut self, op: impl TypedOp, left: OutletId, right: &str) -> TractResult<OutletId> {
        let right = self.operand(right)?;
        let sides = [self.columns(left)?, self.columns(right)?];
        ensure!(sides[0] == sides[1] || sides.contains(&1), "two of its shapes do not match");
        self.wire(op, &[left, right])
    }

    fn product(&mut self, values: OutletId, weights: &str) -> TractResult<OutletId> {
        let weights = self.add_constant(weights, true)?;
        ensure!(self.columns(weights)? == self.columns(values)?, "two of its shapes do not match");
        let element = self.model.outlet_fact(values)?.datum_type;
        self.wire(EinSum::new("km,kn->mn".parse()?, element), &[weights, values])
    }

    fn split(&mut self, whole: OutletId, widths: &str) -> TractResult<Vec<OutletId>> {
        let (widths, mut start) = (self.constant(widths)?.1, 0);
        let is_whole = widths.iter().sum::<f64>() == self.columns(whole)? as f64;
        let is_count = |width: &f64| *width >= 1.0 && width.fract() == 0.0;
        ensure!(is_whole && widths.iter().all(is_count), "a split does not add up");
        let part = |width: f64| {
            start += width as usize;
            self.wire(Slice::new(0, start - width as usize, start), &[whole])
        };
        widths.into_iter().map(part).collect()
    }

    fn node(&mut self, node: &Node) -> TractResult<Vec<OutletId>> {
        let foreign = || {
            Foreign(format!("it has an operator that no model of ours has, {:?}", node.operator))
        };
        let attribute = match &node.attributes[..] {
            [] if node.domain.is_empty() => None,
            [only] if node.domain.is_empty() => Some((only.name.as_str(), only.value)),
            _ => bail!(foreign()),
        };
        let (first, rest) = node.inputs.split_first().ok_or_else(foreign)?;
        let x = self.computed(first)?;
        let output = match (node.operator.as_str(), attribute, rest) {
            ("Add", None, [y]) => self.pairwise(math::add(), x, y),
            ("Sub", None, [y]) => self.pairwise(math::sub(), x, y),
            ("Mul", None, [y]) => self.pairwise(math::mul(), x, y),
            ("Div", None, [y]) => self.pairwise(math::div(), x, y),
            ("Min", None, [y]) => self.pairwise(math::min(), x, y),
            ("Max", None, [y]) => self.pairwise(math::max(), x, y),
            // Our bases are shares. tract has vector code for these three, and none for a power.
            ("Pow", None, [y]) => {
                let logarithm = self.wire(math::ln(), &[x])?;
                let product = self.pairwise(math::mul(), logarithm, y)?;
                self.wire(math::exp(), &[product])
            }
            ("Exp", None, []) => self.wire(math::exp(), &[x]),
            ("Log", None, []) => self.wire(math::ln(), &[x]),
            ("Tanh", None, []) => self.wire(math::tanh(), &[x]),
            ("Reciprocal", None, []) => self.wire(math::recip(), &[x]),
            ("Relu", None, []) => {
                let zero = Tensor::zero_dt(self.model.outlet_fact(x)?.datum_type, &[1, 1])?;
                let zero = self.model.add_const(self.fresh_name(), zero)?;
                self.wire(math::max(), &[x, zero])
            }
            ("Cast", Some(("to", to)), []) => self.wire(cast(element(to)?), &[x]),
            ("MatMul", None, [weights]) => self.product(x, weights),
            ("Gemm", None, [weights, biases]) => {
                let sums = self.product(x, weights)?;
                self.pairwise(math::add(), sums, biases)
            }
            ("Concat", Some(("axis", 1)), _) if rest.len() < MOST_COLUMNS => {
                let parts = node.inputs.iter().map(|name| self.computed(name));
                self.wire(TypedConcat { axis: 0 }, &parts.collect::<TractResult<Vec<_>>>()?)
            }
            ("Split", Some(("axis", 1)), [widths]) => return self.split(x, widths),
            _ => bail!(foreign()),
        };
        Ok(vec![output?])
    }
}

/// A plan that takes `columns` × `rows` floats, and gives one for each row.
///
/// That is the value named `early`, if the graph has one, and else its output.
pub fn plan(
    graph: &Graph,
    [columns, rows]: [usize; 2],
    early: Option<&str>,
) -> TractResult<Arc<TypedRunnableModel>> {
    let ([input], [output]) = (&graph.inputs[..], &graph.outputs[..]) else {
        bail!(Foreign("it has not one input and one output".to_owned()));
    };
    let count: usize = graph.nodes.iter().map(|node| node.outputs.len().max(1)).sum();
    ensure!(count <= MOST_NODES, Foreign(format!("it has more than {MOST_NODES} operators")));
    let mut lowering = Lowering { graph, model: TypedModel::default(), values: HashMap::new() };
    let source = lowering.model.add_source("inputs", f32::fact([columns, rows]))?;
    lowering.values.insert(&input.name, source);
    for node in &graph.nodes {
        let outputs = lowering.node(node)?;
        ensure!(outputs.len() == node.outputs.len(), "an operator has the wrong outputs");
        lowering.values.extend(node.outputs.iter().map(String::as_str).zip(outputs));
    }
    let output = lowering.computed(&output.name)?;
    let output = early.and_then(|name| lowering.computed(name).ok()).unwrap_or(output);
    let is_float = lowering.model.outlet_fact(output)?.datum_type == DatumType::F32;
    ensure!(is_float && lowering.columns(output)? == 1, "it does not give one float a row");
    lowering.model.outputs = vec![output];
    lowering.model.compact()?;
    TypedRunnableModel::new(lowering.model.into_optimized()?)
}
