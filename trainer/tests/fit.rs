//! Fitting, on runs whose frame time is a closed form.

use std::fmt::Write;
use std::process::Command;

use framecast::{Image, Load, Predictor, Query};

/// The slowest of n uniform draws, and an image that crosses a 10 Gb/s link twice.
fn frame_ms(side: u32, nodes: u32, min: f64, max: f64) -> f64 {
    let n = f64::from(nodes);
    min + (max - min) * n / (n + 1.0) + 2.0 * (1.0 - 1.0 / n) * f64::from(side).powi(2) * 6.4e-6
}

fn runs(count: u32) -> String {
    let bins: String = (0..10).map(|bin| format!(",bin{bin}")).collect();
    let mut csv = format!(
        "width,height,nodes,link_gbps,latency_us,blend_ns,origin,render_min_ms,render_max_ms,frame_ms{bins}\n"
    );
    for index in 0..count {
        let (side, nodes, max) =
            (500 + 400 * (index % 7), 1 + index % 16, 1.3_f64.powi(index as i32 % 25) * 4.0);
        let frame = frame_ms(side, nodes, max / 3.0, max);
        writeln!(
            csv,
            "{side},{side},{nodes},10,20,1,simulated,{},{max},{frame}{}",
            max / 3.0,
            ",1".repeat(10)
        )
        .unwrap();
    }
    csv
}

/// The model's bytes, or the message.
fn fit(runs: &str, flags: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("runs.csv"), runs).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_framecast-train"));
    command
        .args(format!("fit runs.csv -o m.onnx {flags}").split_whitespace())
        .current_dir(folder.path());
    let output = command.output().unwrap();
    let model = std::fs::read(folder.path().join("m.onnx"));
    assert_eq!(output.status.code(), Some(i32::from(model.is_err())));
    model.map_err(|_| String::from_utf8(output.stderr).unwrap())
}

#[test]
fn the_model_learns_the_closed_form_between_its_runs() {
    for flags in ["--kind thesis --steps 4000", "--steps 1000"] {
        learns(&Predictor::from_bytes("m", &fit(&runs(500), flags).unwrap()).unwrap());
    }
}

fn learns(predictor: &Predictor) {
    for (side, nodes, max) in [(700, 3, 9.0), (2000, 12, 30.0), (1111, 7, 1500.0)] {
        let [min, mean, top] = [max / 3.0, max * 2.0 / 3.0, max]
            .map(|ms| std::time::Duration::from_secs_f64(ms / 1e3));
        let load = Load::from_bins(min, mean, top, [1.0; 10]).unwrap();
        let frame = predictor
            .predict(&Query::new(Image::new(side, side).unwrap(), nodes, load).unwrap())
            .unwrap();
        let ratio = frame.mean().as_secs_f64() * 1e3 / frame_ms(side, nodes, max / 3.0, max);
        assert!((ratio - 1.0).abs() < 0.03, "{side}, {nodes}, {max}: {ratio}");
    }
}

#[test]
fn the_seed_fixes_the_file() {
    for kind in ["general", "thesis"] {
        let fit =
            |seed| fit(&runs(80), &format!("--kind {kind} --steps 50 --seed {seed}")).unwrap();
        let [first, again, other] = [1, 1, 2].map(fit);
        assert!(first == again && first != other, "{kind}");
    }
}

#[test]
fn runs_that_cannot_give_a_model_give_a_reason_and_no_file() {
    for (runs, cause) in [
        (runs(20), "sweep more points"),
        (runs(80).replace("origin", "sparse").replace("simulated", "true"), "dense images"),
        (runs(80).replacen(",10,20,", ",100,20,", 1), "line 2, column \"link_gbps\""),
        (runs(80).replacen(",10,20,", ",,20,", 1), "no link_gbps"),
        (runs(80).replacen("500,500", "500,nan", 1), "line 2, column \"height\""),
    ] {
        let message = fit(&runs, "--kind thesis --steps 10").unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
