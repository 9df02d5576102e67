//! Asking the cost model which scheme is the fastest for this job.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result};
use framecast::{Load, Predictor, Query, Scheme};

use crate::blend;
use crate::communicator::Communicator;
use crate::picture::{Picture, active_fraction};

/// What `--scheme` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemeChoice {
    /// The one that [`fastest_scheme`] finds.
    Auto,
    /// This one.
    Named(Scheme),
}

impl Default for SchemeChoice {
    fn default() -> Self {
        Self::Named(Scheme::default())
    }
}

impl fmt::Display for SchemeChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Named(scheme) => scheme.fmt(f),
        }
    }
}

impl FromStr for SchemeChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        text.parse().map(Self::Named).map_err(|error| format!("{error}, or auto"))
    }
}

/// One rank's part in a frame that stands for those to come.
pub struct Trial<'t> {
    /// What it drew.
    pub picture: &'t Picture,
    /// How long that took.
    pub render: Duration,
    /// Whether empty pixels will be left out.
    pub sparse: bool,
    /// Whether the image will end on rank 0.
    pub gather: bool,
}

/// The query about frames like the `trial`, on rank 0, after the link and the blend are measured.
fn query(communicator: &Communicator, trial: &Trial<'_>) -> Result<Option<Query>> {
    let format = trial.picture.format();
    let renders = communicator.gather(trial.render)?;
    let filled = trial.sparse.then(|| active_fraction(format, trial.picture.bytes()));
    let filled = communicator.gather(filled.unwrap_or(1.0))?;
    let link = communicator.measure_link()?;
    let memory_gbps = communicator.measure_memory_gbps(link)?;
    let Some(link) = link.filter(|_| communicator.is_root()) else { return Ok(None) };

    let ranks = communicator.size();
    let ranks_per_node = communicator.ranks_by_host().into_iter().max().unwrap_or(1);
    let nodes = ranks.div_ceil(ranks_per_node);
    let mut query = Query::new(trial.picture.image(), nodes, Load::from_samples(&renders)?)?
        .with_ranks_per_node(ranks_per_node)?
        .with_ranks(ranks)?
        .with_latency_us(link.latency_us)?
        .with_link_gbps(link.link_gbps)?
        .with_blend_ns(blend::measure_ns(format))?
        .with_pixel(format)
        .with_gather(trial.gather);
    if let Some(rate) = memory_gbps {
        query = query.with_memory_gbps(rate)?;
    }
    if trial.sparse {
        // The cost takes each of N bricks to fill N^-⅔ of what they fill together.
        let together = filled.iter().sum::<f64>() / f64::from(ranks).cbrt();
        query = query.with_sparse(true).with_active_fraction(together.min(1.0))?;
    }
    Ok(Some(query))
}

fn predicted_fastest(query: &Query) -> Result<Scheme> {
    let queries = Vec::from_iter(Scheme::ALL.iter().map(|own| query.clone().with_scheme(*own)));
    let answers = Scheme::ALL.iter().zip(Predictor::embedded()?.predict_batch(&queries)?);
    let fastest = answers.min_by_key(|(_, answer)| answer.mean());
    fastest.map(|(scheme, _)| *scheme).context("there is no scheme")
}

/// The scheme whose frames are predicted to be the shortest. All ranks call this, and agree on it.
pub fn fastest_scheme(communicator: &Communicator, trial: &Trial<'_>) -> Result<Scheme> {
    let chosen = query(communicator, trial)
        .and_then(|query| query.as_ref().map(predicted_fastest).transpose());
    let chosen = communicator.idle().agree(chosen)?.unwrap_or_default();
    Ok(communicator.broadcast(|| chosen.to_string())?.parse()?)
}
