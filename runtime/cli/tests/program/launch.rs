//! Running the program in the fixtures' folder.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

pub fn start(arguments: &str) -> std::process::Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_framecast"));
    command.args(arguments.split_whitespace()).current_dir(FIXTURES);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit code, stdout and stderr.
pub fn run(arguments: &str, input: impl AsRef<[u8]>) -> (i32, String, String) {
    let mut child = start(arguments);
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // Answers may come before all input is read, and so may a refusal.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

pub fn json(arguments: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
    let (code, out, err) = run(&format!("{arguments} --format json"), input);
    assert_eq!(code, 0, "{err}");
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn number(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap_or_else(|| panic!("no {key} in {row}"))
}
