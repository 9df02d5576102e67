//! The runs that a model is fitted on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use framecast::internal::table::{Defaults, Run, Table};
use framecast::internal::{Setup, cost::Case, disk, histogram::LONGEST_MS, time::millis};
use rand::{Rng, seq::SliceRandom};
use sha2::{Digest, Sha256};

/// A fifth is held out at a time, and a 90% interval needs at least nine of those.
pub const FEWEST_ROWS: usize = 50;
/// The parts into which runs are dealt, to hold one out.
pub const FOLDS: u32 = 5;

/// Runs of one renderer.
#[derive(Clone)]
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
    /// The files that `paths` stand for. A sweep's folder has one, and another folder all its CSV.
    pub fn tables(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut tables = Vec::new();
        for path in paths {
            let is_sweep = path.join("sweep.json").exists();
            tables.extend(if is_sweep {
                vec![path.join("runs.csv")]
            } else {
                disk::files_in(path, "csv")?
            });
        }
        Ok(tables)
    }

    /// Reads tables of runs.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let (mut hash, mut runs, mut places) = (Sha256::new(), Vec::new(), Vec::new());
        for path in paths {
            let table = Table::open(path)?;
            hash.update(table.text());
            for (line, run) in table.read(|row| Ok((row.line, row.run(&Defaults::default())?)))? {
                let place = format!("{}, line {line}", table.name());
                ensure!(
                    (1e-6..=LONGEST_MS).contains(&run.frame_ms),
                    "{place}, column \"frame_ms\": {:e} ms is no frame time; correct or remove the run",
                    run.frame_ms
                );
                places.push(place);
                runs.push(run);
            }
        }
        let renderers: BTreeSet<&str> = runs.iter().filter_map(Run::renderer).collect();
        ensure!(
            renderers.len() <= 1,
            "these runs are of the renderers {renderers:?}; fit each apart"
        );
        Ok(Self {
            renderer: renderers.first().unwrap_or(&"unnamed").to_string(),
            origin: Run::origins(&runs),
            sha256: format!("{:x}", hash.finalize()),
            runs,
            places,
        })
    }

    /// The settings of each run, with the table format's defaults.
    pub fn cases(&self) -> Vec<Case> {
        self.runs.iter().map(|run| Case::new(&run.query, &Setup::of(&run.query))).collect()
    }

    /// The runs that `keep` names by their indices.
    #[must_use]
    pub fn part(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = (0..self.runs.len()).filter(|at| keep(*at));
        let (runs, places) =
            kept.map(|at| (self.runs[at].clone(), self.places[at].clone())).unzip();
        let Self { renderer, origin, sha256, .. } = self;
        Self {
            runs,
            places,
            renderer: renderer.clone(),
            origin: origin.clone(),
            sha256: sha256.clone(),
        }
    }

    /// Fails unless the runs are enough, and differ enough, for a model of any kind.
    pub fn check_enough(&self) -> Result<()> {
        ensure!(
            self.runs.len() >= FEWEST_ROWS,
            "there are {} runs, and a fit needs {FEWEST_ROWS} or more; sweep more points, \
             or use `framecast calibrate`, which needs four",
            self.runs.len()
        );
        let row = |Run { query, frame_ms, .. }: &Run| {
            let [width, height, nodes] =
                [query.image().width(), query.image().height(), query.nodes()].map(f64::from);
            [nodes, width, height, *frame_ms]
        };
        check_varied(
            ["nodes", "width", "height", "frame_ms"],
            &Vec::from_iter(self.runs.iter().map(row)),
        )
    }

    /// Fails unless every run has its render times, and a frame that they could be part of.
    pub fn check_loads(&self) -> Result<()> {
        for (Run { query, frame_ms, .. }, place) in self.runs.iter().zip(&self.places) {
            let Some(render_ms) = query.load().map(|load| millis(load.mean())) else {
                bail!(
                    "{place}: it has no render times, which this kind of model needs; \
                     `framecast calibrate` and --kind polynomial take runs without them"
                );
            };
            ensure!(
                2.0 * frame_ms >= render_ms,
                "{place}, column \"frame_ms\": {frame_ms} ms is far less than the {render_ms} ms that \
                 its rendering alone takes; check that both are milliseconds"
            );
        }
        Ok(())
    }
}

/// Fails if one of the columns with these `names` is the same in all `rows`.
pub fn check_varied<const N: usize>(names: [&str; N], rows: &[[f64; N]]) -> Result<()> {
    for (name, [low, high]) in names.into_iter().zip(ranges(rows)) {
        ensure!(
            low < high,
            "column {name:?} is constant: it is {low} in every run, so a model can learn nothing \
             about it; sweep more values of it, or use `framecast calibrate`"
        );
    }
    Ok(())
}

/// Deals `cases` into [`FOLDS`] folds. Those of one image size, rank count, scheme and link stay
/// together, so that a repeat of a run cannot vouch for it.
pub fn folds(cases: &[Case], random: &mut impl Rng) -> Result<Vec<u32>> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, case) in cases.iter().enumerate() {
        let key =
            (case.pixels as u64, case.ranks, case.scheme.to_string(), case.link_gbps.to_bits());
        groups.entry(key).or_default().push(index);
    }
    ensure!(
        groups.len() >= 2 * FOLDS as usize,
        "the runs that can be fitted have {} combinations of image, ranks, scheme and link, \
         and a fit needs {}; sweep more of them",
        groups.len(),
        2 * FOLDS
    );
    let (mut groups, mut folds) = (Vec::from_iter(groups.into_values()), vec![0; cases.len()]);
    groups.shuffle(random);
    for (group, fold) in groups.iter().zip((0..FOLDS).cycle()) {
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
