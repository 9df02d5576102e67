//! The runs that a model is fitted on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use framecast::internal::cost::Case;
use framecast::internal::settled::Settled;
use framecast::internal::table::{Defaults, Run, Table};
use rand::{Rng, seq::SliceRandom};
use sha2::{Digest, Sha256};

/// A fifth is held out at a time, and a 90% interval needs at least nine of those.
pub const FEWEST_ROWS: usize = 50;

/// Runs of one renderer, each with its render times.
pub struct Data {
    /// In the order of their files.
    pub runs: Vec<Run>,
    /// The file and line of each.
    pub places: Vec<String>,
    /// What ran.
    pub renderer: String,
    /// Where they were measured.
    pub origin: String,
    /// SHA-256 of the files' text, one after another.
    pub sha256: String,
}

impl Data {
    /// Reads tables of runs.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let (mut hash, mut runs, mut places) = (Sha256::new(), Vec::new(), Vec::new());
        for path in paths {
            let table = Table::open(path)?;
            hash.update(table.text());
            for (line, run) in table.read(|row| Ok((row.line, row.run(&Defaults::default())?)))? {
                let place = format!("{}, line {line}", table.name());
                ensure!(
                    run.query.load().is_some(),
                    "{place}: it has no render times, which this kind of model needs; \
                     `framecast calibrate` takes runs without them"
                );
                places.push(place);
                runs.push(run);
            }
        }
        ensure!(
            runs.len() >= FEWEST_ROWS,
            "there are {} runs, and a fit needs {FEWEST_ROWS} or more; sweep more points, \
             or use `framecast calibrate`, which needs four",
            runs.len()
        );
        let renderers: BTreeSet<&str> = runs.iter().filter_map(Run::renderer).collect();
        ensure!(
            renderers.len() <= 1,
            "these runs are of the renderers {renderers:?}; fit each apart"
        );
        let composites =
            |run: &Run| Settled::stated(&run.query).is_ok_and(|run| run.case.nodes() > 1);
        ensure!(
            runs.iter().any(composites),
            "every run is on one node, which shows nothing of compositing; sweep more nodes"
        );
        Ok(Self {
            renderer: renderers.first().unwrap_or(&"unnamed").to_string(),
            origin: Run::origins(&runs),
            sha256: format!("{:x}", hash.finalize()),
            runs,
            places,
        })
    }
}

/// Deals `cases` into `count` folds. Those of one image size, rank count, scheme and link stay
/// together, so that a repeat of a run cannot vouch for it.
pub fn folds(cases: &[Case], count: u32, random: &mut impl Rng) -> Result<Vec<u32>> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, case) in cases.iter().enumerate() {
        let key =
            (case.pixels as u64, case.ranks, case.scheme.to_string(), case.link_gbps.to_bits());
        groups.entry(key).or_default().push(index);
    }
    ensure!(
        groups.len() >= 2 * count as usize,
        "the runs on several nodes have {} combinations of image, ranks, scheme and link, \
         and a fit needs {}; sweep more of them",
        groups.len(),
        2 * count
    );
    let (mut groups, mut folds) = (Vec::from_iter(groups.into_values()), vec![0; cases.len()]);
    groups.shuffle(random);
    for (group, fold) in groups.iter().zip((0..count).cycle()) {
        group.iter().for_each(|index| folds[*index] = fold);
    }
    Ok(folds)
}

/// The least and greatest value in each column.
pub fn ranges<const N: usize>(rows: &[[f64; N]]) -> [[f64; 2]; N] {
    std::array::from_fn(|column| {
        let values = rows.iter().map(|row| row[column]);
        values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], v| [low.min(v), high.max(v)])
    })
}
