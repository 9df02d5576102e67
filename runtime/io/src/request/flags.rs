//! The flags that stand in for a table's absent cells.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use framecast::{Cluster, Image, Load, Predictor, Profile, Volume};

use crate::Error::{Usage, Value};
use crate::counts::node_counts;
use crate::runs::{Defaults, Record, SCHEMA, SettingFlags};
use crate::table::{Mapping, Naming, Row, Table};

/// Loads a shipped model by its name, or else a file.
pub fn open_model(model: Option<&Path>) -> Result<Predictor> {
    Ok(match model {
        None => Predictor::embedded()?,
        Some(name) if name == Path::new("general") => Predictor::embedded()?,
        Some(name) if name == Path::new("thesis") => Predictor::thesis()?,
        Some(name) if name.extension().is_none() && !name.exists() => {
            bail!(
                "there is no model {name:?}; give general, thesis, or an ONNX file from `framecast-train fit`"
            )
        }
        Some(path) => Predictor::open(path)?,
    })
}

/// The flag of a command that reads tables.
#[derive(clap::Args)]
pub struct ColumnFlags {
    /// Read a table's column as one of framecast's, as in time=frame_s. It may be repeated
    #[arg(long = "column", value_name = "THEIRS=OURS")]
    #[arg(value_parser = |text: &str| Mapping::parse(text, &SCHEMA))]
    pub mappings: Vec<Mapping>,
}

impl ColumnFlags {
    /// How a table's header is read.
    pub fn naming(&self) -> Result<Naming> {
        Naming::new(SCHEMA, &self.mappings).map_err(|cause| anyhow!("--column: {cause}"))
    }
}

/// `error` about `row`, with a word on `--column` if a column is absent and others are not read.
pub fn with_column_hint(error: crate::Error, row: &Row) -> crate::Error {
    let mut unread = row.header.columns.iter().filter(|column| column.known.is_none());
    match error {
        Value { column, cause } if row.header.find(column).is_none() && unread.next().is_some() => {
            let hint = "If the table has it under another name, give --column THEIRS=OURS";
            Value { column, cause: format!("{cause}. {hint}") }
        }
        other => other,
    }
}

/// The flags that state a query.
#[derive(clap::Args)]
pub struct QueryFlags {
    /// The image's size: WxH, 1080p, 4k or 8k
    #[arg(long, value_name = "WxH")]
    pub image: Option<Image>,
    /// Node counts: 16, 1..64 (which includes 64) or 4,8,16
    #[arg(long, value_name = "LIST", value_parser = node_counts)]
    pub nodes: Option<std::vec::Vec<u32>>,
    /// One node's time for its own brick at this node count: min:mean:max, or a mean alone
    #[arg(long, value_name = "MS")]
    pub render_ms: Option<Load>,
    /// Render times from `framecast-render profile`
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
    /// The volume's size, from which a calibrated cluster works out render times
    #[arg(long, value_name = "XxYxZ")]
    pub volume: Option<Volume>,
    /// general, thesis, or an ONNX file from `framecast-train fit` [default: general]
    #[arg(long)]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
    /// Settings that have a column and no flag, which the Python package takes as arguments.
    #[arg(skip)]
    pub cells: Record,
}

impl QueryFlags {
    /// The files that these flags name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.profile.iter().chain(&self.model)
    }

    /// What the flags and the profile give to a row. It has the node count if there is just one.
    pub fn defaults(&self) -> Result<Defaults> {
        let mut record = Record::from(&self.settings).or_image(self.image).or_volume(self.volume);
        record.nodes =
            self.nodes.as_ref().filter(|counts| counts.len() == 1).map(|counts| counts[0]);
        let profile = self.profile.as_ref().map(Profile::open).transpose()?;
        Ok(Defaults::new(record.or(&self.cells), self.render_ms.clone(), profile))
    }

    /// Opens a table whose absent cells these flags stand in for.
    pub fn open_table(&self, path: &Path, columns: &ColumnFlags) -> Result<Table> {
        Ok(Table::open(path, self.naming(columns)?)?)
    }

    /// How the header of such a table is read.
    pub fn naming(&self, columns: &ColumnFlags) -> Result<Naming> {
        if self.nodes.as_ref().is_some_and(|counts| counts.len() > 1) {
            bail!(Usage("with a table, --nodes fills absent cells, so it takes one count"));
        }
        columns.naming()
    }
}

/// The flags of a command that predicts.
#[derive(clap::Args)]
pub struct PredictFlags {
    /// A cluster file from `framecast calibrate`
    #[arg(long, value_name = "FILE")]
    pub cluster: Option<PathBuf>,
    /// The query and the model.
    #[command(flatten)]
    pub query: QueryFlags,
}

impl PredictFlags {
    /// The files that these flags name.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.query.files().chain(&self.cluster)
    }

    /// What the flags give to a row that `predictor` is to answer.
    pub fn defaults(&self, predictor: &Predictor) -> Result<Defaults> {
        let mut defaults = self.query.defaults()?;
        defaults.needs_times = !predictor.predicts_volumes();
        Ok(defaults)
    }

    /// The model, with the cluster file if there is one.
    pub fn predictor(&self) -> Result<Predictor> {
        let predictor = open_model(self.query.model.as_deref())?;
        Ok(match &self.cluster {
            Some(path) => predictor.with_cluster(Cluster::open(path)?),
            None => predictor,
        })
    }
}
