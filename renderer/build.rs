//! Compiles the WGSL shaders to SPIR-V, so that building needs no shader compiler.

use std::{env, error::Error, fs, path::PathBuf};

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

fn compile(source: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(source).map_err(|e| e.emit_to_string(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES)
        .validate(&module)
        .map_err(|error| error.emit_to_string(source))?;
    let options = spv::Options {
        // The host bounds the loops.
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &options, None)?;
    Ok(words.iter().flat_map(|word| word.to_le_bytes()).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for shader in ["cast", "merge", "deliver"] {
        for format in ["rgba8", "rgba16f", "rgba32f"] {
            let source = fs::read_to_string(format!("shaders/pixels/{format}.wgsl"))?
                + &fs::read_to_string(format!("shaders/{shader}.wgsl"))?;
            fs::write(out.join(format!("{shader}-{format}.spv")), compile(&source)?)?;
        }
    }
    Ok(())
}
