//! Has `burn-import` write a Burn module for each shipped file.

// `burn-import` is now a second name for `burn-onnx`.
#![allow(deprecated)]

use burn_import::onnx::{LoadStrategy, ModelGen};

fn main() {
    for name in ["general", "thesis"] {
        let path = format!("../../models/{name}.onnx");
        println!("cargo::rerun-if-changed={path}");
        ModelGen::new()
            .input(&path)
            .out_dir("")
            .load_strategy(LoadStrategy::Embedded)
            .run_from_script();
    }
}
