//! A model as an ONNX file that takes raw inputs and gives milliseconds, in any runtime.

use framecast::internal::card::Card;
use framecast::internal::features::{INPUTS, NAMES};
use prost::Message;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::tensor_shape_proto::{Dimension, dimension};
use tract_onnx::pb::{self, type_proto};

use crate::graph::{Graph, along_columns};
use crate::network::Model;

const INPUT: &str = "inputs";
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

    /// The steps of [`crate::scaling`], up to `scaled`.
    fn scale(&mut self, model: &Model) {
        let scaling = &model.scaling;
        self.floats("wire_ms_per_pixel", &[1], &[scaling.wire_ms]);
        for (name, values) in [
            ("least", &scaling.least),
            ("greatest", &scaling.greatest),
            ("centre", &scaling.centre),
            ("gain", &scaling.gain),
        ] {
            self.floats(name, &[INPUTS], values);
        }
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
        self.node("raised", "Max", &["ratios", "least"]);
        self.node("held", "Min", &["raised", "greatest"]);
        self.node("centred", "Sub", &["held", "centre"]);
        self.node("scaled", "Mul", &["centred", "gain"]);
    }

    /// The layers, from `scaled` on. Returns the name of their output.
    fn layers(&mut self, model: &Model) -> String {
        let mut values = "scaled".to_owned();
        for (index, layer) in model.layers.iter().enumerate() {
            let [weights, biases, active, sums] =
                ["weights", "biases", "active", "sums"].map(|name| format!("{name}{index}"));
            let neurons = layer.biases.len();
            self.floats(&weights, &[layer.weights.len() / neurons, neurons], &layer.weights);
            self.floats(&biases, &[neurons], &layer.biases);
            if index > 0 {
                self.node(&active, "Relu", &[&values]);
                values = active;
            }
            self.node(&sums, "Gemm", &[&values, &weights, &biases]);
            values = sums;
        }
        values
    }
}

/// Any number of rows of floats.
fn rows(name: &str, columns: usize) -> pb::ValueInfoProto {
    let sides =
        [dimension::Value::DimParam("rows".to_owned()), dimension::Value::DimValue(columns as i64)];
    let dim = sides.map(|side| Dimension { value: Some(side), ..Default::default() }).to_vec();
    let tensor = type_proto::Tensor {
        elem_type: DataType::Float.into(),
        shape: Some(pb::TensorShapeProto { dim }),
    };
    pb::ValueInfoProto {
        name: name.to_owned(),
        r#type: Some(pb::TypeProto {
            value: Some(type_proto::Value::TensorType(tensor)),
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// The bytes of the file.
pub fn export(model: &Model, card: &Card) -> Vec<u8> {
    let mut graph = Graph::default();
    graph.split_input();
    graph.scale(model);
    let output = graph.layers(model);
    graph.node("above_mean_ms", "Mul", &[&output, "unit_ms"]);
    graph.node("network_ms", "Add", &["render_mean_ms", "above_mean_ms"]);
    graph.bound("network_ms", OUTPUT, card);
    let entries = card.to_metadata().into_iter();
    let file = pb::ModelProto {
        ir_version: 8,
        opset_import: vec![pb::OperatorSetIdProto { domain: String::new(), version: 17 }],
        producer_name: "framecast-train".to_owned(),
        doc_string: "The mean frame time of sort-last volume rendering on a cluster.".to_owned(),
        graph: Some(pb::GraphProto {
            name: framecast::internal::card::KIND.to_owned(),
            input: vec![rows(INPUT, INPUTS)],
            output: vec![rows(OUTPUT, 1)],
            ..graph.0
        }),
        metadata_props: entries
            .map(|(key, value)| pb::StringStringEntryProto { key, value })
            .collect(),
        ..Default::default()
    };
    file.encode_to_vec()
}
