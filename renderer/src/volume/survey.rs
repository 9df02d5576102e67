//! One pass over a volume's numbers, which ranks share and whose result does not depend on how.
//!
//! Every voxel counts towards the range and the extremes, unless the survey is limited to some
//! [`Tiles`]. All else comes from a lattice of rows.

use anyhow::Result;
use framecast_core::partition::Brick;
use serde::{Deserialize, Serialize};

use super::tiles::Tiles;
use super::{Scalar, Voxels};

/// A volume is sampled at this many places along each axis, from face to face.
pub(super) const LATTICE: u32 = 24;
/// The numbers that stand for no label: usually 0, or -1 where labels count from 0, or 1 where the
/// background is the first class.
pub(super) const LABEL_BACKGROUNDS: [f64; 3] = [0.0, -1.0, 1.0];
/// How many of the greatest voxels are kept, and of the least.
const EXTREMES: usize = 256;
/// Voxels are looked at one by one only if a run of this many may hold an extreme or a fill value.
const CHUNK_VOXELS: usize = 1 << 13;
/// The threads that survey a brick, if the rank has as many cores.
const MOST_READERS: usize = 4;
/// The voxels that are read past each end of a rank's part of a row.
const ROW_MARGIN: u32 = 2;

/// A stored number, with its place in the volume or in the lattice.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sample {
    pub place: [u32; 3],
    pub number: f64,
}

impl Sample {
    /// Whether this sample of the lattice lies on one of the volume's faces.
    pub fn is_on_face(&self) -> bool {
        self.place.iter().any(|at| at % (LATTICE - 1) == 0)
    }
}

/// The voxels that lie furthest in one direction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Extremes {
    /// 1 for the greatest, and -1 for the least.
    direction: f64,
    /// After [`Self::prune`], the furthest comes first, and of equal ones the first in the file.
    pub voxels: Vec<Sample>,
    /// What a later voxel must pass to be among them.
    bar: Option<f64>,
}

impl Extremes {
    fn towards(direction: f64) -> Self {
        Self { direction, voxels: Vec::new(), bar: None }
    }

    fn would_take(&self, number: f64) -> bool {
        self.bar.is_none_or(|bar| self.direction * number > self.direction * bar)
    }

    #[inline]
    fn offer(&mut self, number: f64, place: impl FnOnce() -> [u32; 3]) {
        if self.would_take(number) {
            // Adding zero makes -0 equal to 0 in the order below.
            self.keep(Sample { place: place(), number: number + 0.0 });
        }
    }

    #[cold]
    fn keep(&mut self, voxel: Sample) {
        self.voxels.push(voxel);
        if self.voxels.len() >= 4 * EXTREMES {
            self.prune();
        }
    }

    fn prune(&mut self) {
        let reach = |voxel: &Sample| self.direction * voxel.number;
        let file_order = |voxel: &Sample| [2, 1, 0].map(|axis| voxel.place[axis]);
        self.voxels.sort_by(|a, b| {
            reach(b).total_cmp(&reach(a)).then_with(|| file_order(a).cmp(&file_order(b)))
        });
        self.voxels.truncate(EXTREMES);
        self.bar = self.voxels.get(EXTREMES - 1).map(|voxel| voxel.number);
    }
}

/// How the numbers change along the lattice's rows, which tells labels from measurements.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Edges {
    /// Pairs of neighbours that differ.
    pub all: u64,
    /// Those between two runs of equal voxels.
    pub clean: u64,
    /// The clean ones across which the number changes by more than 1.
    pub jumps: u64,
    /// The greatest number of which every edge's x is a multiple, as after repeating each voxel.
    pub period: u32,
    /// For each of the [`LABEL_BACKGROUNDS`], the least number above it that has a run.
    pub lowest_runs: [Option<f64>; LABEL_BACKGROUNDS.len()],
    /// Whether any number is not a whole one.
    pub has_fractions: bool,
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Edges {
    /// Counts the middle pair of four voxels in a row, which meet at `x`.
    fn count(&mut self, x: u32, [before, from, to, after]: [f64; 4]) {
        self.has_fractions |= from.fract() != 0.0;
        if from != to {
            let is_clean = before == from && to == after;
            self.all += 1;
            self.period = greatest_common_divisor(x, self.period);
            self.clean += u64::from(is_clean);
            self.jumps += u64::from(is_clean && (to - from).abs() > 1.0);
        } else {
            self.keep_lowest(LABEL_BACKGROUNDS.map(|floor| (from > floor).then_some(from)));
        }
    }

    fn keep_lowest(&mut self, runs: [Option<f64>; LABEL_BACKGROUNDS.len()]) {
        for (lowest, run) in self.lowest_runs.iter_mut().zip(runs) {
            *lowest = lowest.iter().copied().chain(run).reduce(f64::min);
        }
    }

    fn join(&mut self, other: Self) {
        self.all += other.all;
        self.clean += other.clean;
        self.jumps += other.jumps;
        self.period = greatest_common_divisor(self.period, other.period);
        self.keep_lowest(other.lowest_runs);
        self.has_fractions |= other.has_fractions;
    }
}

/// What has been seen of a volume's stored numbers. Empty voxels are left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    pub(super) least: Extremes,
    pub(super) greatest: Extremes,
    pub(super) lattice: Vec<Sample>,
    pub(super) edges: Edges,
    /// Whether any voxel is NaN or infinite.
    pub(super) has_nan: bool,
    /// How many voxels hold a fill value.
    pub(super) filled: u64,
}

impl Survey {
    fn new() -> Self {
        Self {
            least: Extremes::towards(-1.0),
            greatest: Extremes::towards(1.0),
            lattice: Vec::new(),
            edges: Edges::default(),
            has_nan: false,
            filled: 0,
        }
    }

    /// The survey of all that the `parts` cover.
    pub fn joined(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::new();
        for part in parts {
            whole.least.voxels.extend(part.least.voxels);
            whole.greatest.voxels.extend(part.greatest.voxels);
            whole.lattice.extend(part.lattice);
            whole.edges.join(part.edges);
            whole.has_nan |= part.has_nan;
            whole.filled += part.filled;
        }
        whole.least.prune();
        whole.greatest.prune();
        whole
    }

    /// The least and the greatest number, unless every voxel is empty.
    pub(super) fn range(&self) -> Option<[f64; 2]> {
        Some([self.least.voxels.first()?.number, self.greatest.voxels.first()?.number])
    }

    /// How many different numbers the lattice and the greatest voxels hold.
    pub(super) fn distinct_numbers(&self) -> usize {
        let seen = self.lattice.iter().chain(&self.greatest.voxels);
        let mut numbers: Vec<f64> = seen.map(|sample| sample.number).collect();
        numbers.sort_by(f64::total_cmp);
        numbers.dedup();
        numbers.len()
    }

    /// Takes in the `stored` voxels of `slab`. Slabs must come in the file's order.
    fn scan(&mut self, slab: &Brick, stored: &[u8], scalar: Scalar, fills: &[f64]) {
        let [width, height, _] = slab.size().map(|side| side as usize);
        for (chunk, voxels) in stored.chunks(CHUNK_VOXELS * scalar.bytes()).enumerate() {
            let bounds = scalar.bounds(voxels);
            self.has_nan |= bounds.has_nan;
            let matters = self.least.would_take(bounds.least)
                || self.greatest.would_take(bounds.most)
                || fills.iter().any(|fill| (bounds.least..=bounds.most).contains(fill));
            if !matters {
                continue;
            }
            for (index, number) in (chunk * CHUNK_VOXELS..).zip(scalar.numbers(voxels)) {
                let place = || {
                    let within = [index % width, index / width % height, index / width / height];
                    [0, 1, 2].map(|axis| slab.low[axis] + within[axis] as u32)
                };
                if fills.contains(&number) {
                    self.filled += 1;
                } else if number.is_finite() {
                    self.least.offer(number, place);
                    self.greatest.offer(number, place);
                }
            }
        }
    }
}

/// The stored voxels that `brick` of the rescaled volume surveys. Each belongs to one brick.
fn share(brick: &Brick, size: [u32; 3], stored: [u32; 3]) -> Brick {
    let scaled = |corner: [u32; 3]| {
        [0, 1, 2].map(|a| (u64::from(corner[a]) * u64::from(stored[a]) / u64::from(size[a])) as u32)
    };
    Brick { low: scaled(brick.low), high: scaled(brick.high) }
}

/// The stored voxels that the survey of `brick` reads.
pub(super) fn reach(brick: &Brick, size: [u32; 3], stored: [u32; 3]) -> Brick {
    let mut reach = share(brick, size, stored);
    reach.low[0] = reach.low[0].saturating_sub(ROW_MARGIN);
    reach.high[0] = stored[0].min(reach.high[0] + ROW_MARGIN);
    reach
}

/// The surveys of `parts`, which threads share.
fn in_parallel(
    parts: &[Brick],
    survey: impl Fn(&[Brick]) -> Result<Survey> + Sync,
) -> Result<Survey> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let parts_each = parts.len().div_ceil(cores.min(MOST_READERS)).max(1);
    std::thread::scope(|scope| {
        let survey = &survey;
        let readers = parts.chunks(parts_each).map(|own| scope.spawn(move || survey(own)));
        let results = Vec::from_iter(readers)
            .into_iter()
            .map(|reader| reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok(Survey::joined(results.collect::<Result<Vec<_>>>()?))
    })
}

impl Voxels {
    /// Surveys the stored voxels that fall to `brick`.
    pub fn survey(&self, brick: &Brick) -> Result<Survey> {
        if let Some(most_bytes) = self.sampled_bytes() {
            return self.survey_sample(brick, &Tiles::sample(self.volume(), most_bytes));
        }
        let size = self.volume().grid.size;
        let share = share(brick, self.grid().size, size);
        if share.voxels() == 0 {
            return Ok(Survey::new());
        }
        let mut survey = Survey::new();
        for batch in self.batches(share) {
            let slabs = Vec::from_iter(self.slabs(batch?));
            let of_batch = in_parallel(&slabs, |slabs| self.survey_slabs(slabs))?;
            survey = Survey::joined([survey, of_batch]);
        }
        let rows = self.survey_rows(brick, &Brick::whole(size), &Tiles::whole(size).lattice())?;
        Ok(Survey::joined([survey, rows]))
    }

    fn survey_sample(&self, brick: &Brick, sample: &Tiles) -> Result<Survey> {
        let share = share(brick, self.grid().size, self.volume().grid.size);
        let lattice = sample.lattice();
        let mut tiles = sample.bricks();
        tiles.retain(|tile| tile.shared_with(&share).voxels() > 0);
        in_parallel(&tiles, |tiles| {
            let mut parts = Vec::new();
            for tile in tiles {
                // Both read the tile, so the second finds it decoded.
                let slabs = Vec::from_iter(self.slabs(tile.shared_with(&share)));
                parts.push(self.survey_slabs(&slabs)?);
                parts.push(self.survey_rows(brick, tile, &lattice)?);
            }
            Ok(Survey::joined(parts))
        })
    }

    fn survey_slabs(&self, slabs: &[Brick]) -> Result<Survey> {
        let scalar = self.volume().scalar;
        let mut survey = Survey::new();
        let mut stored = Vec::new();
        for slab in slabs {
            stored.resize(slab.voxels() as usize * scalar.bytes(), 0);
            self.read_stored(slab, &mut stored)?;
            survey.scan(slab, &stored, scalar, self.fills());
        }
        survey.least.prune();
        survey.greatest.prune();
        Ok(survey)
    }

    /// Reads the rows of the `lattice` where they pass through `tile` and fall to `brick`.
    fn survey_rows(&self, brick: &Brick, tile: &Brick, lattice: &[Vec<u32>; 3]) -> Result<Survey> {
        let size = self.volume().grid.size;
        let share = share(brick, self.grid().size, size).shared_with(tile);
        let reach = reach(brick, self.grid().size, size).shared_with(tile);
        let lattice = |axis: usize| {
            let steps = (0..).zip(lattice[axis].iter().copied());
            steps.filter(move |(_, at)| (share.low[axis]..share.high[axis]).contains(at))
        };
        let mut survey = Survey::new();
        for (k, z) in lattice(2) {
            for (j, y) in lattice(1) {
                let row = Brick { low: [reach.low[0], y, z], high: [reach.high[0], y + 1, z + 1] };
                let row = self.numbers(&row)?;
                let at =
                    |x: u32| row[(x.clamp(tile.low[0], tile.high[0] - 1) - reach.low[0]) as usize];
                let samples = lattice(0).map(|(i, x)| Sample { place: [i, j, k], number: at(x) });
                survey.lattice.extend(samples.filter(|sample| !self.is_empty(sample.number)));
                for x in share.low[0]..share.high[0] {
                    let four = [at(x.saturating_sub(1)), at(x), at(x + 1), at(x + 2)];
                    if !self.is_empty(four[1]) && !self.is_empty(four[2]) {
                        survey.edges.count(x + 1, four);
                    }
                }
            }
        }
        Ok(survey)
    }
}
