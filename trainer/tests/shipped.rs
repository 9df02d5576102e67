//! The shipped file, in three runtimes.

use std::path::PathBuf;
use std::process::Command;

use framecast::Predictor;
use framecast::internal::features::INPUTS;
use framecast::internal::{Engine, card::Card};
use framecast_train::data::{self, Data};
use framecast_train::network::{Layer, Model};
use framecast_train::scaling::Scaling;
use prost::Message;

const SHIPPED: &str = "../models/thesis.onnx";

fn runs(names: &[&str]) -> Data {
    Data::open(
        &names
            .iter()
            .map(|name| PathBuf::from(format!("../models/runs/{name}.csv")))
            .collect::<Vec<_>>(),
    )
    .unwrap()
}

/// The test runs' inputs, and some far outside the trained range.
fn rows() -> Vec<[f64; INPUTS]> {
    let mut rows = data::inputs(&runs(&["test-fast", "test-slow"]).runs);
    for (column, value) in [(0, 60_000.0), (1, 2.0), (2, 64.0)] {
        let mut row = rows[100];
        row[column] = value;
        rows.push(row);
    }
    rows
}

/// The file's numbers in the trainer's own network, which takes nothing else from the graph.
fn by_burn(rows: &[[f64; INPUTS]]) -> Vec<f64> {
    let file =
        tract_onnx::pb::ModelProto::decode(std::fs::read(SHIPPED).unwrap().as_slice()).unwrap();
    let tensors = file.graph.unwrap().initializer;
    let floats =
        |name: &str| tensors.iter().find(|tensor| tensor.name == name).unwrap().float_data.clone();
    let [least, greatest, centre, gain] = ["least", "greatest", "centre", "gain"].map(floats);
    let layer = |index| Layer {
        weights: floats(&format!("weights{index}")),
        biases: floats(&format!("biases{index}")),
    };
    let model = Model {
        scaling: Scaling { wire_ms: floats("wire_ms_per_pixel")[0], least, greatest, centre, gain },
        layers: (0..3).map(layer).collect(),
    };
    assert_eq!(
        model.layers.iter().map(|layer| layer.weights.len()).collect::<Vec<_>>(),
        [16 * 16, 16 * 8, 8]
    );
    let predictor = Predictor::thesis().unwrap();
    framecast_train::bounds::apply(rows, model.run(rows).unwrap(), Card::of(&predictor)).unwrap()
}

fn by_tract(rows: &[[f64; INPUTS]]) -> Vec<f64> {
    Engine::load("thesis", &std::fs::read(SHIPPED).unwrap()).unwrap().run(rows).unwrap()
}

fn assert_agree(a: &[f64], b: &[f64]) {
    let worst = a.iter().zip(b).map(|(a, b)| (a / b - 1.0).abs()).fold(0.0, f64::max);
    println!("the worst relative difference of {} rows is {worst:e}", a.len());
    assert!(a.len() == b.len() && worst <= 1e-4 && a.iter().chain(b).all(|ms| ms.is_finite()));
}

#[test]
fn burn_and_tract_agree() {
    assert_agree(&by_burn(&rows()), &by_tract(&rows()));
}

#[test]
#[ignore = "needs onnx and onnxruntime: scripts/test"]
fn with_python_it_passes_the_checker_and_onnxruntime_agrees() {
    let (rows, file) = (rows(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, format!("{rows:?}")).unwrap();
    let mut python = Command::new(std::env::var("FRAMECAST_PYTHON").unwrap());
    let output = python.args(["tests/run_onnx.py", SHIPPED]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let times: Vec<f64> =
        String::from_utf8(output.stdout).unwrap().lines().map(|ms| ms.parse().unwrap()).collect();
    assert_agree(&times, &by_burn(&rows));
    assert_agree(&times, &by_tract(&rows));
}

#[test]
fn it_was_trained_on_the_committed_training_runs_and_no_others() {
    let (predictor, data) =
        (Predictor::thesis().unwrap(), runs(&["generated", "measured", "stated"]));
    assert_eq!(Card::of(&predictor).data_sha256, data.sha256);
    assert!(data.runs.len() >= 594);
}
