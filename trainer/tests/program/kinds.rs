//! The models that know sizes alone.

use framecast::{Error, Image, Job, Prediction, Predictor, Query, Volume, Warning};
use framecast_train::grid::monomials;

use crate::launch::{fit, grid};

type Form = fn(f64, f64, f64) -> f64;

/// Samples that the nodes share, and an image that each of them sends.
const SCALING: Form =
    |image, volume, nodes| 2e-7 * image * image * volume / nodes + 1e-5 * image * image;

fn trained(kind: &str, form: Form) -> Predictor {
    Predictor::from_bytes("m", &fit(&grid(form), &format!("--kind {kind}")).unwrap()).unwrap()
}

fn ask(predictor: &Predictor, [image, volume, nodes]: [u32; 3]) -> Prediction {
    let (image, volume) =
        (Image::new(image, image).unwrap(), Volume::new(volume, volume, volume).unwrap());
    predictor.predict(&Query::for_volume(image, nodes, volume).unwrap()).unwrap()
}

#[test]
fn the_polynomial_has_the_thesiss_276_features() {
    assert_eq!(monomials::polynomial().len(), 276);
}

#[test]
fn each_kind_finds_a_form_that_it_can_take() {
    let forms: [(&str, Form, f64); 6] = [
        ("linear", |a, b, n| 50.0 + 0.1 * a + 0.2 * b - 3.0 * n, 1e-5),
        ("linear-work", |a, b, n| 9.0 + 1e-14 * a * a * b.powi(3) + 1e-6 * a * a + n, 1e-5),
        ("linear-fps", |a, _, n| 1e3 / (40.0 + 2.0 * n - 1e-6 * a * a), 1e-5),
        ("polynomial", |a, b, n| 3e-4 * a * a / n + 1e-2 * a * b / 64.0 + n * n / b, 1e-5),
        ("tanh", |a, b, n| 100.0 + a * b / 400.0 / (n + 9.0), 0.03),
        ("relu", |a, b, n| 100.0 + a * b / 400.0 / (n + 9.0), 0.05),
    ];
    for (kind, form, tolerance) in forms {
        let predictor = trained(kind, form);
        for sizes @ [a, b, n] in [[4096, 512, 7], [6144, 1024, 2], [5120, 256, 30]] {
            let ratio = ask(&predictor, sizes).mean().as_secs_f64() * 1e3
                / form(a.into(), b.into(), n.into());
            assert!((ratio - 1.0).abs() < tolerance, "{kind} at {sizes:?}: {ratio}");
        }
    }
}

#[test]
fn away_from_its_runs_it_warns_and_its_interval_holds_the_truth() {
    let predictor =
        trained("polynomial", |a, b, n| SCALING(a, b, n) * (1.0 + 0.01 * (a + b + n).sin()));
    assert_eq!(ask(&predictor, [4096, 512, 7]).warnings(), []);
    let between = ask(&predictor, [4096, 700, 7]);
    assert!(matches!(between.warnings(), [Warning::Unswept { input: "volume", .. }]));
    let truth = std::time::Duration::from_secs_f64(SCALING(4096.0, 700.0, 7.0) / 1e3);
    assert!((between.low()..between.high()).contains(&truth), "{between:?}");
    let beyond = ask(&predictor, [65_536, 1 << 20, 65_536]);
    assert!(beyond.warnings().contains(&Warning::Implausible) && !beyond.low().is_zero());
    assert!(matches!(beyond.warnings()[2], Warning::OutsideRange { input: "nodes", .. }));
}

#[test]
fn a_line_through_a_hyperbola_says_that_it_is_poor_and_never_goes_below_zero() {
    let frame = ask(&trained("linear", SCALING), [1024, 256, 33]);
    assert!(
        matches!(frame.warnings(), [Warning::Implausible, Warning::PoorModel { .. }])
            && !frame.mean().is_zero()
    );
}

#[test]
fn it_needs_a_volume_and_says_that_it_ignores_render_times() {
    let predictor = trained("polynomial", SCALING);
    let query = Query::new(Image::new(2048, 2048).unwrap(), 4, "1:2:3".parse().unwrap()).unwrap();
    assert!(matches!(predictor.predict(&query), Err(Error::Invalid { input: "volume_x", .. })));
    let frame = predictor.predict(&query.with_volume(Volume::new(512, 512, 512).unwrap())).unwrap();
    assert_eq!(frame.warnings(), [Warning::IgnoredLoad]);
}

#[test]
fn another_shape_is_outside_its_range() {
    let query =
        Query::for_volume(Image::new(1024, 4096).unwrap(), 4, Volume::new(512, 512, 512).unwrap());
    let frame = trained("polynomial", SCALING).predict(&query.unwrap()).unwrap();
    assert!(matches!(frame.warnings(), [Warning::OutsideRange { input: "image_aspect", .. }]));
}

#[test]
fn a_plan_does_not_choose_where_a_line_has_left_the_possible() {
    let job = Job::new(Volume::new(256, 256, 256).unwrap(), Image::new(4096, 4096).unwrap());
    // No count is truly below 168 ms.
    let plan = trained("linear", SCALING)
        .plan(&job, std::time::Duration::from_millis(10), 1..=64)
        .unwrap();
    assert!(plan.fewest().is_none() && plan.choices().len() < 64);
}
