//! Writing an ONNX graph.

use tract_onnx::pb::{self, attribute_proto::AttributeType, tensor_proto::DataType};

/// A graph that is being written. Each node is named after its one output.
#[derive(Default)]
pub struct Graph(pub pb::GraphProto);

impl Graph {
    pub fn floats(&mut self, name: &str, shape: &[usize], values: &[f32]) {
        self.0.initializer.push(pb::TensorProto {
            name: name.to_owned(),
            dims: shape.iter().map(|side| *side as i64).collect(),
            data_type: DataType::Float.into(),
            float_data: values.to_vec(),
            ..Default::default()
        });
    }

    pub fn node(&mut self, output: &str, operator: &str, inputs: &[&str]) -> &mut pb::NodeProto {
        self.0.node.push_mut(pb::NodeProto {
            name: output.to_owned(),
            op_type: operator.to_owned(),
            input: inputs.iter().map(|name| (*name).to_owned()).collect(),
            output: vec![output.to_owned()],
            ..Default::default()
        })
    }

    pub fn join_columns(&mut self, output: &str, inputs: &[&str]) {
        self.node(output, "Concat", inputs).attribute.push(along_columns());
    }
}

pub fn along_columns() -> pb::AttributeProto {
    pb::AttributeProto {
        name: "axis".to_owned(),
        r#type: AttributeType::Int.into(),
        i: 1,
        ..Default::default()
    }
}
