//! Transfer functions from files. The expected colours and opacities are those of VTK 9.2's
//! `vtkColorTransferFunction::GetColor` and `vtkPiecewiseFunction::GetValue`.

use std::path::Path;

use framecast_render::transfer::Transfer;
use framecast_render::volume::Levels;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SLICER: &str = "1\r\n1\r\n0.9\r\n0.1\r\n0.2\r\n10\r\n8 -20 0 0 0 0 0.5 60 1\r\n4 0 1 255 1\r\n8 -20 1 0 0 60 0 0 1\r\n";
const LEVELS: Levels = Levels { whole: [-5.0, 900.0], subject: [3.0, 700.0] };

fn preset(more: &str) -> String {
    format!(
        r#"[{{{more}, "Name": "a", "RGBPoints": [10, 0.23, 0.30, 0.75, 50, 0.71, 0.12, 0.02],
            "Points": [10, 0, 0.3, 0.4, 30, 0.8, 0.6, 1, 50, 0.2, 0.5, 0]}}]"#
    )
}

fn assert_close(found: &[f64], expected: &[f64], case: &str) {
    let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 2e-4);
    assert!(is_close, "{case}: {found:?}, not {expected:?}");
}

#[test]
fn a_paraview_preset_has_vtks_colours_and_opacities() {
    for (space, wraps, at_20, at_38) in [
        ("RGB", false, [0.35, 0.255, 0.5675], [0.566, 0.174, 0.239]),
        ("HSV", false, [0.1754, 0.74, 0.7035], [0.5546, 0.722, 0.0807]),
        ("HSV", true, [0.4212, 0.1754, 0.74], [0.722, 0.0807, 0.4263]),
        ("Lab", false, [0.4787, 0.2605, 0.5701], [0.6502, 0.185, 0.2617]),
        ("Diverging", false, [0.5447, 0.6886, 0.9918], [0.9929, 0.6984, 0.5617]),
        ("Step", false, [0.71, 0.12, 0.02], [0.71, 0.12, 0.02]),
    ] {
        let text = preset(&format!(r#""ColorSpace": "{space}", "HSVWrap": {wraps}"#));
        let transfer = Transfer::from_text(&text).unwrap();
        assert_eq!(transfer.span(&LEVELS), [10.0, 50.0]);
        let at = |value: f64| transfer.at((value - 10.0) / 40.0);
        assert_close(&at(20.0), &at_20, space);
        assert_close(&at(38.0), &at_38, space);
        assert_close(
            &[14.0, 18.0, 40.0, 44.0].map(|v| at(v)[3]),
            &[0.0356, 0.6455, 0.8, 0.2],
            space,
        );
    }
}

#[test]
fn colours_alone_are_laid_over_the_subject_with_the_default_opacity() {
    let transfer = Transfer::from_text(r#"{"RGBPoints": [-1, 0, 0, 1, 1, 1, 0, 0]}"#).unwrap();
    assert_eq!(transfer.span(&LEVELS), LEVELS.subject);
    assert_close(&transfer.at(0.35), &[0.35, 0.0, 0.65, 0.1], "at the default's fourth point");
}

#[test]
fn a_slicer_file_may_have_a_step_and_its_name_changes_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let open = |text: &str| {
        std::fs::write(folder.path().join("a.vp"), text).unwrap();
        Transfer::open(Path::new("a.vp"), folder.path()).unwrap()
    };
    let transfer = open(&format!("\u{FEFF}{SLICER}"));
    assert_eq!(transfer.span(&LEVELS), [-20.0, 60.0]);
    assert_close(&transfer.at(0.2499), &[0.75, 0.0, 0.25, 0.0], "before the step");
    assert_close(&transfer.at(0.625), &[0.375, 0.0, 0.625, 0.75], "after it");
    assert_ne!(open(&SLICER.replace("0.5", "0.6")).name(), transfer.name());
    assert_eq!(transfer.mismatch(&LEVELS), None);
    let far = Levels { whole: [100.0, 900.0], subject: [100.0, 900.0] };
    assert!(transfer.mismatch(&far).unwrap().contains("-20 to 60"));
}

#[test]
fn every_name_is_a_function_and_a_path_is_no_name() {
    for name in Transfer::NAMES {
        assert_eq!(name.parse::<Transfer>().unwrap().name(), name);
    }
    assert!("Cargo.toml".parse::<Transfer>().is_err());
}

#[test]
fn a_broken_function_is_refused_with_its_cause() {
    let plain = preset(r#""ColorSpace": "RGB""#);
    for (text, cause) in [
        (plain.replace("0.23", "59"), "RGBPoints: point 1"),
        (plain.replace(", 0.5, 0]", "]"), "Points: it has 10 numbers"),
        (plain.replace("\"RGB\"", "\"YUV\""), "\"YUV\""),
        (plain.replace("}]", "}, {}]"), "2 presets"),
        (plain.replace("RGBPoints", "IndexedColors"), "no RGBPoints"),
        (SLICER.replace("8 -20 1", "4 -20 1"), "line 9, the colour: it announces 4"),
        (SLICER.replace("0.5", "0,5"), "line 7"),
        (String::new(), "neither"),
    ] {
        let message = format!("{:#}", Transfer::from_text(&text).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_function_is_refused_or_gives_premultiplied_colours(
        text in prop::sample::select(vec![SLICER.to_owned(), preset(r#""ColorSpace":"Diverging""#)]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[-, \n.e019]{0,2}|nan|e308"), 1..4),
    ) {
        let mut letters: Vec<String> = text.chars().map(String::from).collect();
        for (place, text) in edits {
            *place.get_mut(&mut letters) = text;
        }
        for [r, g, b, a] in Transfer::from_text(&letters.concat()).map_or(Vec::new(), |t| t.table(0.7)) {
            prop_assert!(a <= 1.0 && [r, g, b].iter().all(|channel| (0.0..=a).contains(channel)));
        }
    }
}

#[test]
#[ignore = "needs outside files: scripts/test FOLDER"]
fn with_shared_files_exported_functions_span_their_own_values() {
    let folder =
        Path::new(&std::env::var("FRAMECAST_SHARED").unwrap()).join("volumes/transfer-functions");
    for (name, span, last_opacity) in [
        ("Crossect.json", [0.0, 0.07543], 0.98125),
        ("OkuboWeiss.json", [0.0, 2.0], 1.0),
        ("hl_Cloud_white_realistic_tf.json", [0.0, 0.1214], 0.8125),
        ("VolumeProperty.vp", [-17.0, 235.0], 1.0),
    ] {
        let transfer = Transfer::open(Path::new(name), &folder).unwrap();
        assert_close(&transfer.span(&LEVELS), &span, name);
        assert_close(&transfer.at(1.0)[3..], &[last_opacity], name);
    }
}
