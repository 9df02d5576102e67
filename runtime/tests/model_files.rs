//! A model file is untrusted input.
#![cfg(feature = "onnx")]

use framecast::{Error, Image, ModelFault, Predictor, Query, Volume};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const THESIS: &[u8] = include_bytes!("../../fixtures/model-v1.onnx");
const POLYNOMIAL: &[u8] = include_bytes!("../../fixtures/model-v1-polynomial.onnx");
const GENERAL: &[u8] = include_bytes!("../../fixtures/model-v1-general.onnx");

fn query() -> Query {
    let query = Query::new(Image::new(2048, 2048).unwrap(), 8, "20:35:60".parse().unwrap());
    query.unwrap().with_volume(Volume::new(512, 512, 512).unwrap())
}

fn fault(bytes: &[u8]) -> ModelFault {
    match Predictor::from_bytes("m", bytes).and_then(|predictor| predictor.predict(&query())) {
        Err(Error::Model { fault, .. }) => fault,
        other => panic!("{other:?}"),
    }
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..at], new, &bytes[at + old.len()..]].concat()
}

/// A protocol buffer's field that holds fewer than 128 bytes.
fn field(number: u8, parts: &[&[u8]]) -> Vec<u8> {
    [&[number << 3 | 2, u8::try_from(parts.concat().len()).unwrap()], &parts.concat()[..]].concat()
}

/// A second graph in a file is merged into the first.
fn with_more(graph: &[&[u8]]) -> Vec<u8> {
    [GENERAL, &field(7, graph)].concat()
}

fn node(operator: &str, inputs: &[&str], output: &str) -> Vec<u8> {
    let inputs = Vec::from_iter(inputs.iter().flat_map(|name| field(1, &[name.as_bytes()])));
    field(1, &[&inputs, &field(2, &[output.as_bytes()]), &field(4, &[operator.as_bytes()])])
}

#[test]
fn the_samples_of_every_kind_of_file_open() {
    for bytes in [THESIS, POLYNOMIAL, GENERAL] {
        assert!(
            !Predictor::from_bytes("m", bytes).unwrap().predict(&query()).unwrap().mean().is_zero()
        );
    }
}

#[test]
fn one_that_is_cut_short_is_refused() {
    for bytes in [THESIS, POLYNOMIAL, GENERAL] {
        for length in (0..bytes.len()).step_by(37) {
            assert!(matches!(fault(&bytes[..length]), ModelFault::Damaged | ModelFault::Foreign));
        }
    }
}

#[test]
fn a_newer_one_is_refused_by_name() {
    let newer = replaced(THESIS, b"format_version\x12\x011", b"format_version\x12\x012");
    assert!(matches!(Predictor::from_bytes("m", &newer), Err(Error::NewerFormat { found: 2, .. })));
}

#[test]
fn one_that_is_too_large_is_refused_unread() {
    assert_eq!(fault(&[GENERAL, &vec![0; 1 << 20]].concat()), ModelFault::TooLarge);
    let endless = Predictor::open("/dev/zero");
    assert!(matches!(endless, Err(Error::Model { fault: ModelFault::TooLarge, .. })));
}

#[test]
fn another_programs_model_is_foreign() {
    assert_eq!(fault(&field(7, &[&node("Relu", &["x"], "y")])), ModelFault::Foreign);
    assert_eq!(fault(&with_more(&[&node("Loop", &["inputs"], "y")])), ModelFault::Foreign);
    let endless = node("Exp", &["inputs"], "y");
    assert_eq!(
        fault(&[GENERAL, &field(7, &[&endless]).repeat(1000)].concat()),
        ModelFault::Foreign
    );
}

#[test]
fn external_data_is_refused_though_its_file_is_there() {
    let location = field(13, &[&field(1, &[b"location"]), &field(2, &[b"Cargo.toml"])]);
    // One float, with its data outside.
    let tensor = field(5, &[&[8, 1, 16, 1], &field(8, &[b"w"]), &location, &[112, 1]]);
    let refusal = Predictor::from_bytes("m", &with_more(&[&tensor])).unwrap_err();
    assert!(refusal.to_string().contains("external data is never read"), "{refusal}");
}

#[test]
fn one_that_holds_or_gives_nan_is_refused() {
    let tensor =
        field(5, &[&[8, 1, 16, 1], &field(8, &[b"w"]), &field(9, &[&f32::NAN.to_le_bytes()])]);
    assert_eq!(fault(&with_more(&[&tensor])), ModelFault::NotFinite);
    let zero = node("Sub", &["sums2", "sums2"], "zero");
    assert_eq!(
        fault(&with_more(&[&zero, &node("Log", &["zero"], "correction")])),
        ModelFault::NotFinite
    );
}

#[test]
fn a_graph_that_doubles_its_width_again_and_again_is_stopped() {
    let axis = field(5, &[&field(1, &[b"axis"]), &[24, 1]]);
    let name = |number| field(number, &[b"inputs"]);
    let doubling =
        field(7, &[&field(1, &[&name(1), &name(1), &name(2), &field(4, &[b"Concat"]), &axis])]);
    let refusal =
        Predictor::from_bytes("m", &[GENERAL, &doubling.repeat(60)].concat()).unwrap_err();
    assert!(refusal.to_string().contains("wider than 1024"), "{refusal}");
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_changed_bytes_give_an_ordered_answer_or_an_error(
        sample in prop::sample::select(&[THESIS, POLYNOMIAL, GENERAL][..]),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let mut bytes = sample.to_vec();
        changes.into_iter().for_each(|(at, byte)| bytes[at.index(sample.len())] = byte);
        let frames = Predictor::from_bytes("m", &bytes).and_then(|own| own.predict_batch(&vec![query(); 9]));
        for frame in frames.unwrap_or_default() {
            prop_assert!([frame.low(), frame.mean(), frame.high()].is_sorted());
        }
    }
}
