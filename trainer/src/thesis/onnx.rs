//! A model as an ONNX file that takes raw inputs and gives milliseconds, in any runtime.

use framecast::internal::card::{Card, Thesis};
use framecast::internal::features::{INPUTS, NAMES};
use tract_onnx::pb::{self, tensor_proto::DataType};

use super::Model;
use crate::graph::{Graph, INPUT, along_columns};
use crate::network::Activation;

const OUTPUT: &str = "frame_ms";

impl Graph {
    /// Splits the input into its first six columns, by their names, and `bins`.
    fn split_input(&mut self) {
        let names = NAMES[..6].iter().chain(&["bins"]);
        self.0.initializer.push(pb::TensorProto {
            name: "column_widths".to_owned(),
            dims: vec![7],
            data_type: DataType::Int64.into(),
            int64_data: vec![1, 1, 1, 1, 1, 1, INPUTS as i64 - 6],
            ..Default::default()
        });
        let split = self.node("columns", "Split", &[INPUT, "column_widths"]);
        split.output = names.map(|name| (*name).to_owned()).collect();
        split.attribute.push(along_columns());
    }

    /// The steps of [`super::scaling`], up to `scaled`.
    fn scale(&mut self, model: &Model) {
        let scaling = &model.scaling;
        self.floats("wire_ms_per_pixel", &[1], &[scaling.wire_ms]);
        self.node("pixels", "Mul", &["width", "height"]);
        self.node("wire_ms", "Mul", &["pixels", "wire_ms_per_pixel"]);
        self.node("spread_ms", "Sub", &["render_max_ms", "render_min_ms"]);
        self.node("unit_ms", "Add", &["spread_ms", "wire_ms"]);
        self.node("log_pixels", "Log", &["pixels"]);
        self.node("wire_share", "Div", &["wire_ms", "unit_ms"]);
        self.node("log_nodes", "Log", &["nodes"]);
        self.node("per_node", "Reciprocal", &["nodes"]);
        self.node("above_min_ms", "Sub", &["render_mean_ms", "render_min_ms"]);
        self.node("mean_place", "Div", &["above_min_ms", "unit_ms"]);
        self.node("mean_and_wire_ms", "Add", &["render_mean_ms", "wire_ms"]);
        self.node("render_share", "Div", &["render_mean_ms", "mean_and_wire_ms"]);
        self.node("spread_share", "Div", &["spread_ms", "unit_ms"]);
        self.node("shape", "Mul", &["bins", "spread_share"]);
        let ratios = [
            "log_pixels",
            "wire_share",
            "log_nodes",
            "per_node",
            "mean_place",
            "render_share",
            "shape",
        ];
        self.join_columns("ratios", &ratios);
        self.standardise("ratios", &scaling.standard);
    }
}

/// The bytes of the file.
pub fn export(model: &Model, thesis: &Thesis, card: &Card) -> Vec<u8> {
    let mut graph = Graph::default();
    graph.split_input();
    graph.scale(model);
    let output = graph.layers(&model.layers, Activation::Relu);
    graph.node("above_mean_ms", "Mul", &[&output, "unit_ms"]);
    graph.node("network_ms", "Add", &["render_mean_ms", "above_mean_ms"]);
    graph.bound("network_ms", OUTPUT, thesis);
    graph.into_file(
        INPUTS,
        OUTPUT,
        "The mean frame time of sort-last volume rendering on a cluster.",
        card,
    )
}
