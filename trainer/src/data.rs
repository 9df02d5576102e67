//! The runs that a model is fitted on.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use framecast::internal::card::Cluster;
use framecast::internal::features::{self, INPUTS};
use framecast::internal::frames::percentile;
use framecast::internal::table::{Defaults, Run, Table};
use framecast::internal::{Setup, Source};
use sha2::{Digest, Sha256};

/// A fifth is held out, and a 90% interval needs at least nine of those.
const FEWEST_ROWS: usize = 50;

/// Runs of one cluster.
pub struct Data {
    /// In the order of their files.
    pub runs: Vec<Run>,
    /// What they have in common.
    pub cluster: Cluster,
    /// What ran.
    pub renderer: String,
    /// Where they were measured.
    pub origin: String,
    /// SHA-256 of the files' text, one after another.
    pub sha256: String,
}

/// The cluster of the first run, with the middle rate and blend, and the shortest latency, of all.
fn common_cluster(runs: &[Run]) -> Result<Cluster> {
    let setups: Vec<Setup> = runs.iter().map(|run| Setup::of(&run.query)).collect();
    let column = |name: &str, cell: fn(&Setup) -> Option<f64>| {
        let values: Option<Vec<f64>> = setups.iter().map(cell).collect();
        values.with_context(|| {
            format!("a run has no {name}, and a model must state it; `framecast-render doctor` measures it")
        })
    };
    let first = setups[0];
    Ok(Cluster {
        scheme: first.scheme.unwrap_or_default(),
        pixel_bytes: first.pixel_bytes.unwrap_or(8),
        sparse: first.sparse.unwrap_or(false),
        gather: first.gather.unwrap_or(true),
        gpus: first.gpus.unwrap_or(1),
        link_gbps: percentile(&column("link_gbps", |setup| setup.link_gbps)?, 0.5),
        latency_us: percentile(&column("latency_us", |setup| setup.latency_us)?, 0.0),
        blend_ns: percentile(&column("blend_ns", |setup| setup.blend_ns)?, 0.5),
    })
}

impl Data {
    /// Reads tables of runs.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        // In a run, an absent cell has the table format's meaning, and not "whatever the rest say".
        let setup = Setup {
            scheme: Some(framecast::Scheme::default()),
            pixel_bytes: Some(8),
            sparse: Some(false),
            gather: Some(true),
            gpus: Some(1),
            ..Setup::default()
        };
        let defaults = Defaults { setup, ..Defaults::default() };
        let (mut hash, mut runs, mut places) = (Sha256::new(), Vec::new(), Vec::new());
        for path in paths {
            let table = Table::open(path)?;
            hash.update(table.text());
            for (line, run) in table.read(|row| Ok((row.line, row.run(&defaults)?)))? {
                places.push(format!("{}, line {line}", table.name()));
                runs.push(run);
            }
        }
        ensure!(
            runs.len() >= FEWEST_ROWS,
            "there are {} runs, and a fit needs {FEWEST_ROWS} or more; sweep more points",
            runs.len()
        );
        let cluster = common_cluster(&runs)?;
        ensure!(
            !cluster.sparse,
            "these runs are sparse, so their times depend on how much of the image is filled, \
             which a thesis model is not told; sweep with dense images"
        );
        let renderers: BTreeSet<_> =
            runs.iter().filter_map(|run| Source::of(&run.query).renderer.clone()).collect();
        ensure!(
            renderers.len() <= 1,
            "these runs are of the renderers {renderers:?}; fit each apart"
        );
        for (run, place) in runs.iter().zip(&places) {
            if let Err(framecast::Error::Unsupported { input, asked, known, .. }) =
                cluster.admit_query(&run.query)
            {
                anyhow::bail!(
                    "{place}, column {input:?}: it is {asked} here, and this model is for {known}; \
                     a thesis model has one scheme, one network and one rank a node, so fit other runs apart"
                );
            }
        }
        ensure!(
            runs.iter().any(|run| run.query.nodes() > 1),
            "every run is on one node, which shows nothing of compositing; sweep more nodes"
        );
        let origins: BTreeSet<&str> = runs.iter().map(|run| run.origin).collect();
        Ok(Self {
            runs,
            cluster,
            renderer: renderers.into_iter().next().unwrap_or_else(|| "unnamed".to_owned()),
            origin: Vec::from_iter(origins).join("+"),
            sha256: format!("{:x}", hash.finalize()),
        })
    }
}

/// The raw inputs of each run.
pub fn inputs(runs: &[Run]) -> Vec<[f64; INPUTS]> {
    runs.iter().map(|run| features::inputs(&run.query)).collect()
}

/// The least and greatest value in each column.
pub fn ranges<const N: usize>(rows: &[[f64; N]]) -> [[f64; 2]; N] {
    std::array::from_fn(|column| {
        let values = rows.iter().map(|row| row[column]);
        values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], v| [low.min(v), high.max(v)])
    })
}
