//! Many queries, on many threads.
#![cfg(feature = "onnx")]

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::time::Duration;

use framecast::{Cluster, Error, Image, Load, Plan, Prediction, Predictor, Query, Scheme};

/// Its render time, in microseconds, says which it is.
fn query(index: u64) -> Query {
    let load = Load::constant(Duration::from_micros(index + 1)).unwrap();
    Query::new(Image::new(1920, 1080).unwrap(), 2 + index as u32 % 30, load).unwrap()
}

fn on(threads: usize) -> Predictor {
    Predictor::thesis().unwrap().with_threads(NonZeroUsize::new(threads).unwrap())
}

#[test]
fn what_a_program_keeps_can_cross_threads() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<(Predictor, Query, Prediction, Plan, Cluster, Error)>();
}

#[test]
fn a_batch_keeps_its_order_on_any_number_of_threads() {
    let queries = Vec::from_iter((0..20_000).map(query));
    let alone = on(1).predict_batch(&queries).unwrap();
    assert!(alone.iter().map(|frame| frame.render().as_micros()).eq(1..=20_000));
    assert!(
        [2, 7].into_iter().all(|threads| on(threads).predict_batch(&queries).unwrap() == alone)
    );
}

#[test]
fn a_stream_keeps_its_order_and_its_failures_in_their_places() {
    let is_bad = |index: u64| index % 1000 == 7;
    let queries = (0..20_000)
        .map(|at| if is_bad(at) { query(at).with_scheme(Scheme::Naive) } else { query(at) });
    let renders = on(3)
        .predict_stream(queries)
        .map(|frame| frame.ok().map(|own| own.render().as_micros() as u64));
    assert!(renders.eq((0..20_000).map(|at| (!is_bad(at)).then_some(at + 1))));
}

#[test]
fn an_endless_stream_is_read_only_a_little_ahead() {
    let read = Cell::new(0);
    let queries = (0..).inspect(|index| read.set(index + 1)).map(query);
    assert_eq!(on(2).predict_stream(queries).take(30_000).count(), 30_000);
    assert!(read.get() <= 30_000 + 2 * 4096);
}
