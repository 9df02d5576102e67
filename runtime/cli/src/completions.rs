//! `framecast completions`.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that is to complete framecast's commands and flags
    shell: Shell,
}

impl Completions {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Command::command(),
            "framecast",
            &mut script,
        );
        Ok(out.write_all(&script)?)
    }
}
