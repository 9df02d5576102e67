//! `framecast-train experiments`.

use std::collections::HashMap;
use std::path::Path;

use crate::launch::{grid, runs, train, with_cells};

const QUICK: &str = "experiments runs -o out --steps 20 --seeds 3";

fn folder(tables: &[(&str, String)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("runs")).unwrap();
    for (name, text) in tables {
        std::fs::write(folder.path().join("runs").join(name), text).unwrap();
    }
    folder
}

fn sheet(folder: &Path, name: &str) -> Vec<HashMap<String, String>> {
    let text = std::fs::read_to_string(folder.join("out").join(name)).unwrap();
    let mut lines = text.lines().map(|line| line.split(',').map(str::to_owned));
    let header = lines.next().unwrap();
    lines.map(|cells| header.clone().zip(cells).collect()).collect()
}

fn number(row: &HashMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn runs_with_sizes_alone_give_table_1_and_say_what_is_missing() {
    let folder = folder(&[("a.csv", grid(|image, volume, nodes| image / nodes + volume))]);
    let message = String::from_utf8(train(folder.path(), QUICK).stderr).unwrap();
    assert!(message.contains("only Table 1") && message.contains("no render times"), "{message}");
    let table = sheet(folder.path(), "table1.csv");
    let row = |experiment, kind| {
        table.iter().find(|row| row["experiment"] == experiment && row["kind"] == kind).unwrap()
    };
    let exact = row("extrapolate", "polynomial");
    assert_eq!(
        ["trained_rows", "scored_rows"].map(|count| number(exact, count)),
        [16.0 * 18.0, 17.0 * 18.0]
    );
    assert!(
        number(exact, "mape_percent") < 1e-3 && number(row("fit", "linear"), "mape_percent") > 10.0
    );
    let [least, median, most] =
        ["mse_min", "mse", "mse_max"].map(|column| number(row("fit", "tanh"), column));
    assert!(least < median && median < most);
}

#[test]
fn one_sweep_gives_every_table_and_figure() {
    let folder = folder(&[("runs.csv", runs(200))]);
    assert!(train(folder.path(), QUICK).status.success());
    for name in ["table1", "final", "no-bins", "jitter", "learning-curves"] {
        assert!(
            sheet(folder.path(), &format!("{name}.csv"))
                .iter()
                .all(|row| row["origin"] == "simulated")
        );
        let svg = std::fs::read_to_string(folder.path().join(format!("out/{name}.svg"))).unwrap();
        assert!(svg.contains("<polyline") && svg.contains("simulated"), "{name}");
    }
}

#[test]
fn the_validation_runs_change_no_training_and_no_choice() {
    let outcome = |validating: String| {
        let folder = folder(&[
            ("a.csv", runs(100)),
            ("choose.csv", runs(30)),
            ("valid=1,2.csv", validating),
        ]);
        assert!(train(folder.path(), QUICK).status.success());
        let (curves, finals) =
            (sheet(folder.path(), "learning-curves.csv"), sheet(folder.path(), "final.csv"));
        assert_eq!((finals[1]["set"].as_str(), number(&finals[1], "rows")), ("valid_1_2", 40.0));
        let training = Vec::from_iter(curves.into_iter().filter(|row| row["set"] == "training"));
        (
            training,
            Vec::from_iter(finals.iter().map(|row| row["l2"].clone())),
            number(&finals[0], "mse"),
        )
    };
    let (first, second) =
        (outcome(runs(40)), outcome(with_cells(&runs(40), "frame_ms", "5000", |line| line < 20)));
    assert!(first.0 == second.0 && first.1 == second.1 && first.2 < second.2);
}

#[test]
fn too_few_runs_give_a_reason_and_no_folder() {
    let folder = folder(&[("a.csv", runs(20))]);
    let output = train(folder.path(), QUICK);
    assert!(String::from_utf8_lossy(&output.stderr).contains("sweep more points"));
    assert!(output.status.code() == Some(1) && !folder.path().join("out").exists());
}
