//! The shipped files.

use std::path::Path;

use framecast::{Predictor, Query};
use framecast_core::card::Card;
use framecast_core::score::Score;
use framecast_core::time::millis;

use crate::runtimes::{
    assert_agree, assert_onnxruntime_agrees, by_program, by_tract, general_rows, runs, thesis_rows,
};

const THESIS: &str = "../models/thesis.onnx";
const GENERAL: &str = "../models/general.onnx";
const ICET: &str = "../models/icet.onnx";

#[test]
#[ignore = "needs trainer/import: scripts/test"]
fn as_modules_from_burn_import_they_predict_as_tract_does() {
    let by_burn = by_program("FRAMECAST_IMPORT", &[Path::new("thesis")], &thesis_rows());
    assert_agree(&by_burn, &by_tract(THESIS.as_ref(), &thesis_rows()), 1e-4);
    let by_burn = by_program("FRAMECAST_IMPORT", &[Path::new("general")], &general_rows());
    assert_agree(&by_burn, &by_tract(GENERAL.as_ref(), &general_rows()), 1e-4);
}

#[test]
#[ignore = "needs onnx and onnxruntime: scripts/test"]
fn with_python_they_pass_the_checker_and_onnxruntime_agrees() {
    assert_onnxruntime_agrees(THESIS.as_ref(), &thesis_rows(), 1e-4);
    assert_onnxruntime_agrees(GENERAL.as_ref(), &general_rows(), 1e-4);
    assert_onnxruntime_agrees(ICET.as_ref(), &general_rows(), 1e-4);
}

#[test]
fn they_were_trained_on_the_committed_training_runs_and_no_others() {
    let general = "link stated blend latency latency-link sparse skipping gpus-2 gpus-4 gpus-8 \
                   shared-2 shared-3 shared-4 handshake large large-fans large-shared";
    let general =
        runs(&Vec::from_iter(general.split(' ').map(|name| format!("general/{name}"))).join(" "));
    let card = |predictor: &Predictor| Card::from_metadata(&predictor.metadata()).unwrap();
    assert_eq!(card(&Predictor::embedded().unwrap()).data_sha256, general.sha256);
    let thesis = runs("protocol/generated protocol/grid measured stated");
    assert_eq!(card(&Predictor::thesis().unwrap()).data_sha256, thesis.sha256);
    let icet = "slow slower medium fast handshake shared-2 shared-4".split(' ');
    let icet = runs(&Vec::from_iter(icet.map(|name| format!("icet/{name}"))).join(" "));
    assert_eq!(card(&Predictor::open(ICET).unwrap()).data_sha256, icet.sha256);
}

#[test]
fn the_thesis_model_holds_on_the_validation_runs_at_every_image_size() {
    let (data, predictor) =
        (runs("protocol/validate-replay protocol/validate-render"), Predictor::thesis().unwrap());
    let score = |keep: &dyn Fn(&Query) -> bool| {
        let asked = data.runs.iter().filter(|run| keep(&run.query));
        let pairs =
            asked.map(|run| (millis(predictor.predict(&run.asked).unwrap().mean()), run.frame_ms));
        let (predicted, measured): (Vec<f64>, Vec<f64>) = pairs.unzip();
        Score::new(&predicted, &measured)
    };
    let all = score(&|_| true);
    assert!(all.r2() >= Some(0.98) && all.mape_percent() <= 6.0, "{all:?}");
    for side in (1..=6).map(|step| 1024 * step) {
        assert!(score(&|query| query.image().width() == side).mape_percent() <= 10.0, "{side}");
    }
}
