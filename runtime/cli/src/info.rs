//! `framecast info`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use framecast::internal::card::Card;

use crate::flags::open_model;
use crate::output::{self, Format, Value};

#[derive(clap::Args)]
pub struct Info {
    /// general, thesis, or an ONNX file from `framecast-train fit` [default: general]
    model: Option<PathBuf>,
    /// The same, as the other commands take it
    #[arg(long = "model", value_name = "MODEL", conflicts_with = "model")]
    flag: Option<PathBuf>,
    /// How to print the description
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Info {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let predictor = open_model(self.model.as_deref().or(self.flag.as_deref()))?;
        let typed = |(key, text): (String, String)| match serde_json::from_str(&text) {
            Ok(serde_json::Value::Number(_) | serde_json::Value::Bool(_)) => {
                (key, Value::Json(text))
            }
            _ => (key, Value::Text(text)),
        };
        let metadata = Card::of(&predictor).to_metadata();
        output::write_record(out, self.format, metadata.into_iter().map(typed).collect())
    }
}
