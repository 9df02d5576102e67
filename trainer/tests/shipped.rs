//! The shipped files, in three runtimes.

use std::path::PathBuf;
use std::process::Command;

use framecast::Predictor;
use framecast::internal::card::{Card, Kind};
use framecast::internal::{Engine, features, ratios};
use framecast_train::data::Data;
use framecast_train::network::Layer;
use framecast_train::standard::Standard;
use framecast_train::thesis::scaling::Scaling;
use framecast_train::{general, thesis};
use prost::Message;

const THESIS: &str = "../models/thesis.onnx";
const GENERAL: &str = "../models/general.onnx";

fn runs(names: &str) -> Data {
    let paths = names.split(' ').map(|name| PathBuf::from(format!("../models/runs/{name}.csv")));
    Data::open(&Vec::from_iter(paths)).unwrap()
}

/// The test runs' inputs, and some far outside the trained range.
fn thesis_rows() -> Vec<[f64; features::INPUTS]> {
    let mut rows = thesis::inputs(&runs("test-fast test-slow").runs);
    for (column, value) in [(0, 60_000.0), (1, 2.0), (2, 64.0)] {
        let mut row = rows[100];
        row[column] = value;
        rows.push(row);
    }
    rows
}

fn general_rows() -> Vec<[f64; ratios::INPUTS]> {
    let data = runs("general/link general/large");
    let rows = data.runs.iter().map(|run| general::Example::of(run).unwrap().ratios);
    rows.chain([[-1.0; ratios::INPUTS], [2.0; ratios::INPUTS]]).collect()
}

/// A file's numbers, for the trainer's own network, which takes nothing else from the graph.
struct Numbers(Vec<tract_onnx::pb::TensorProto>);

impl Numbers {
    fn of(path: &str) -> Self {
        let file = tract_onnx::pb::ModelProto::decode(std::fs::read(path).unwrap().as_slice());
        Self(file.unwrap().graph.unwrap().initializer)
    }

    fn floats(&self, name: &str) -> Vec<f32> {
        self.0.iter().find(|tensor| tensor.name == name).unwrap().float_data.clone()
    }

    fn standard(&self) -> Standard {
        let [least, greatest, centre, gain] =
            ["least", "greatest", "centre", "gain"].map(|name| self.floats(name));
        Standard { least, greatest, centre, gain }
    }

    fn layers(&self) -> Vec<Layer> {
        let layer = |index| Layer {
            weights: self.floats(&format!("weights{index}")),
            biases: self.floats(&format!("biases{index}")),
        };
        (0..3).map(layer).collect()
    }
}

fn thesis_by_burn(rows: &[[f64; features::INPUTS]]) -> Vec<f64> {
    let (file, predictor) = (Numbers::of(THESIS), Predictor::thesis().unwrap());
    let scaling =
        Scaling { wire_ms: file.floats("wire_ms_per_pixel")[0], standard: file.standard() };
    let model = thesis::Model { scaling, layers: file.layers() };
    assert_eq!(
        Vec::from_iter(model.layers.iter().map(|layer| layer.weights.len())),
        [16 * 16, 16 * 8, 8]
    );
    let Kind::Thesis(card) = &Card::of(&predictor).kind else { panic!("it is of another kind") };
    thesis::bounds::apply(rows, model.run(rows).unwrap(), card).unwrap()
}

fn general_by_burn(rows: &[[f64; ratios::INPUTS]]) -> Vec<f64> {
    let file = Numbers::of(GENERAL);
    general::Model { standard: file.standard(), layers: file.layers() }.run(rows).unwrap()
}

fn by_tract<const N: usize>(path: &str, rows: &[[f64; N]]) -> Vec<f64> {
    Engine::load(path, &std::fs::read(path).unwrap()).unwrap().run(rows).unwrap()
}

/// It passes `onnx.checker` first.
fn by_onnxruntime<const N: usize>(path: &str, rows: &[[f64; N]]) -> Vec<f64> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{rows:?}")).unwrap();
    let mut python = Command::new(std::env::var("FRAMECAST_PYTHON").unwrap());
    let output = python.args(["tests/run_onnx.py", path]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(|ms| ms.parse().unwrap()).collect()
}

fn assert_agree(a: &[f64], b: &[f64]) {
    let worst = a.iter().zip(b).map(|(a, b)| (a / b - 1.0).abs()).fold(0.0, f64::max);
    println!("the worst relative difference of {} rows is {worst:e}", a.len());
    assert!(a.len() == b.len() && worst <= 1e-4 && a.iter().chain(b).all(|ms| ms.is_finite()));
}

#[test]
fn burn_and_tract_agree() {
    assert_agree(&thesis_by_burn(&thesis_rows()), &by_tract(THESIS, &thesis_rows()));
    assert_agree(&general_by_burn(&general_rows()), &by_tract(GENERAL, &general_rows()));
}

#[test]
#[ignore = "needs onnx and onnxruntime: scripts/test"]
fn with_python_they_pass_the_checker_and_onnxruntime_agrees() {
    assert_agree(&by_onnxruntime(THESIS, &thesis_rows()), &by_tract(THESIS, &thesis_rows()));
    assert_agree(&by_onnxruntime(GENERAL, &general_rows()), &by_tract(GENERAL, &general_rows()));
}

#[test]
fn they_were_trained_on_the_committed_training_runs_and_no_others() {
    let general = "link stated blend latency latency-link sparse shared-2 shared-3 shared-4 handshake large large-fans large-shared";
    let general =
        runs(&Vec::from_iter(general.split(' ').map(|name| format!("general/{name}"))).join(" "));
    assert_eq!(Card::of(&Predictor::embedded().unwrap()).data_sha256, general.sha256);
    let thesis = runs("generated measured stated");
    assert_eq!(Card::of(&Predictor::thesis().unwrap()).data_sha256, thesis.sha256);
    assert!(thesis.runs.len() >= 594);
}
