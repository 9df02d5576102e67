//! The k-d tree that gives each rank its brick.

use crate::error::{Error, Result};
use crate::orbit::Vector;

/// The share of a GPU's memory that a brick may fill. The rest is for pictures and the driver.
pub const USABLE_MEMORY: f64 = 0.9;

/// A box of voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Brick {
    /// The first voxel.
    pub low: [u32; 3],
    /// One past the last voxel.
    pub high: [u32; 3],
}

impl Brick {
    /// All of a volume of this size.
    pub fn whole(size: [u32; 3]) -> Self {
        let low = [0; 3];
        Self { low, high: size }
    }

    /// Voxels along each axis.
    pub fn size(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.high[axis] - self.low[axis])
    }

    /// Voxels in all.
    pub fn voxels(&self) -> u64 {
        let sides = self.size().map(u64::from);
        sides.into_iter().fold(1, u64::saturating_mul)
    }

    /// The brick with the layer of its neighbours' voxels that interpolation at its faces reads.
    #[must_use]
    pub fn with_ghosts(&self, volume: [u32; 3]) -> Self {
        Self {
            low: self.low.map(|low| low.saturating_sub(1)),
            high: std::array::from_fn(|axis| self.high[axis].saturating_add(1).min(volume[axis])),
        }
    }

    /// The voxels that are also in `other`. There may be none.
    #[must_use]
    pub fn shared_with(&self, other: &Self) -> Self {
        let low = [0, 1, 2].map(|axis| self.low[axis].max(other.low[axis]));
        Self { low, high: [0, 1, 2].map(|a| self.high[a].min(other.high[a]).max(low[a])) }
    }

    /// The least box that holds both this and `other`.
    #[must_use]
    pub fn around(&self, other: &Self) -> Self {
        Self {
            low: [0, 1, 2].map(|axis| self.low[axis].min(other.low[axis])),
            high: [0, 1, 2].map(|axis| self.high[axis].max(other.high[axis])),
        }
    }

    /// The parts below and above `plane`.
    pub fn cut(&self, axis: usize, plane: u32) -> [Self; 2] {
        let [mut below, mut above] = [*self; 2];
        below.high[axis] = plane;
        above.low[axis] = plane;
        [below, above]
    }
}

/// A box split into bricks of about the same number of voxels.
#[derive(Clone, Debug)]
pub struct Partition {
    bricks: Vec<Brick>,
    /// The axis and plane between brick i and brick i + 1: each gap is one node of the tree.
    cuts: Vec<(usize, u32)>,
}

impl Partition {
    /// Splits along x, y and z in turn, in proportion to the bricks on each side.
    ///
    /// An axis that is too thin to give both sides their voxels is passed over.
    pub fn new(volume: [u32; 3], count: u32) -> Result<Self> {
        Self::from_axis(Brick::whole(volume), count, 0)
    }

    /// Splits one rank's brick among its GPUs in the same way, from its longest side on.
    pub fn within(brick: Brick, count: u32) -> Result<Self> {
        let longest = (0..3).rev().max_by_key(|axis| brick.size()[*axis]);
        Self::from_axis(brick, count, longest.unwrap_or(0))
    }

    fn from_axis(whole: Brick, count: u32, axis: usize) -> Result<Self> {
        let (bricks, cuts) = (Vec::new(), Vec::new());
        let mut partition = Self { bricks, cuts };
        if count == 0 || partition.split(whole, count, axis).is_none() {
            let [x, y, z] = whole.size();
            let cause =
                format!("{x} x {y} x {z} voxels do not split into {count} bricks; use fewer ranks");
            return Err(Error::invalid("nodes", cause));
        }
        Ok(partition)
    }

    fn split(&mut self, brick: Brick, count: u32, first_axis: usize) -> Option<()> {
        if count == 1 {
            self.bricks.push(brick);
            return Some(());
        }
        let counts = [count / 2, count - count / 2];
        let (axis, halves) = (first_axis..first_axis + 3).find_map(|turn| {
            let axis = turn % 3;
            let share = f64::from(brick.size()[axis]) * f64::from(counts[0]) / f64::from(count);
            let halves = brick.cut(axis, brick.low[axis] + share.round() as u32);
            let roomy = (0..2).all(|side| halves[side].voxels() >= u64::from(counts[side]));
            roomy.then_some((axis, halves))
        })?;
        self.split(halves[0], counts[0], axis + 1)?;
        self.cuts.push((axis, halves[1].low[axis]));
        self.split(halves[1], counts[1], axis + 1)
    }

    /// The bricks, by rank.
    pub fn bricks(&self) -> &[Brick] {
        &self.bricks
    }

    /// The ranks from front to back, for an eye in voxel coordinates.
    pub fn visibility_order(&self, eye: Vector) -> Vec<u32> {
        let mut order = Vec::with_capacity(self.bricks.len());
        let mut pending = vec![(0, self.bricks.len())];
        while let Some((first, end)) = pending.pop() {
            if end - first == 1 {
                order.push(first as u32);
                continue;
            }
            let middle = first + (end - first) / 2;
            let (axis, plane) = self.cuts[middle - 1];
            if eye[axis] < f64::from(plane) {
                pending.extend([(middle, end), (first, middle)]);
            } else {
                pending.extend([(first, middle), (middle, end)]);
            }
        }
        order
    }
}
