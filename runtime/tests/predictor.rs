//! The library with its embedded model.
#![cfg(feature = "onnx")]

use framecast::{Error, Image, Predictor, Query};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn queries() -> impl Strategy<Value = Query> {
    let size = || (0.0..=16.0).prop_map(|power: f64| power.exp2() as u32);
    (size(), size(), size(), -3.0..7.0, 0.0..=1.0, 0.001..=1.0).prop_map(
        |(width, height, nodes, power, low, place)| {
            let max = 10_f64.powf(power);
            let mean = f64::min(max * (low + (1.0 - low) * place), max);
            let load = format!("{}:{mean}:{max}", max * low).parse().unwrap();
            Query::new(Image::new(width, height).unwrap(), nodes, load).unwrap()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 8, ..ProptestConfig::default() })]

    #[test]
    fn any_valid_query_gets_an_ordered_answer_alone_and_in_a_batch(queries in prop::collection::vec(queries(), 1100)) {
        let predictor = Predictor::embedded().unwrap();
        for (query, frame) in queries.iter().zip(predictor.predict_batch(&queries).unwrap()) {
            prop_assert!([query.load().mean(), frame.render(), frame.low(), frame.mean(), frame.high()].is_sorted(), "{frame:?}");
            prop_assert!(frame.p95() >= frame.mean());
            let alone = predictor.predict(query).unwrap();
            prop_assert!(alone.mean().abs_diff(frame.mean()) <= frame.mean() / 1000);
        }
    }
}

#[test]
fn a_model_that_is_cut_short_or_newer_gets_a_typed_error() {
    let bytes = include_bytes!("../../fixtures/model-v1.onnx");
    for length in (0..bytes.len()).step_by(37) {
        assert!(
            matches!(Predictor::from_bytes("m", &bytes[..length]), Err(Error::Model { .. })),
            "{length}"
        );
    }
    let key = b"format_version\x12\x011";
    let mut newer = bytes.to_vec();
    newer[bytes.windows(key.len()).position(|window| window == key).unwrap() + key.len() - 1] =
        b'2';
    assert!(matches!(Predictor::from_bytes("m", &newer), Err(Error::NewerFormat { found: 2, .. })));
}
