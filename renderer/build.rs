//! Compiles the WGSL shaders to SPIR-V, so that building needs no shader compiler.

use std::{env, error::Error, fs, path::PathBuf};

use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for name in ["cast", "merge"] {
        let source = fs::read_to_string("shaders/pixels.wgsl")?
            + &fs::read_to_string(format!("shaders/{name}.wgsl"))?;
        let module =
            naga::front::wgsl::parse_str(&source).map_err(|e| e.emit_to_string(&source))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::IMMEDIATES)
            .validate(&module)
            .map_err(|error| error.emit_to_string(&source))?;
        let options = spv::Options {
            // The host bounds the one loop.
            force_loop_bounding: false,
            ..spv::Options::default()
        };
        let words = spv::write_vec(&module, &info, &options, None)?;
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        fs::write(out.join(format!("{name}.spv")), bytes)?;
    }
    Ok(())
}
