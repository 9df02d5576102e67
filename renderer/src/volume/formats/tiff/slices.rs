//! The TIFF files of a folder, in the order in which a person would number them.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::names::{self, Dot, Word};
use crate::volume::LONGEST_SIDE;
use crate::volume::formats::last_ending;

/// The slices in `folder`, of which there may be none.
pub(in crate::volume::formats) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden && ["tif", "tiff"].contains(&last_ending(&entry.path()).as_str()) {
            files.push(entry.path());
        }
        ensure!(files.len() <= LONGEST_SIDE as usize, "it has over 2^20 slices; keep fewer");
    }
    files.sort();
    Ok(files)
}

/// Which word counts up from one name to the next, and by how much.
fn step(from: &[Word], to: &[Word]) -> Option<(usize, u128)> {
    let mut changed = (0..from.len().max(to.len())).filter(|at| from.get(*at) != to.get(*at));
    let at = changed.next().filter(|_| changed.next().is_none())?;
    let (from, to) = from.get(at).zip(to.get(at)).filter(|(from, to)| from.text == to.text)?;
    Some((at, to.number?.abs_diff(from.number?)))
}

/// Slices in the order of the numbers in their names.
pub(super) struct Sequence {
    pub files: Vec<PathBuf>,
    names: Vec<Vec<Word>>,
    /// From each name to the next.
    steps: Vec<Option<(usize, u128)>>,
}

impl Sequence {
    fn sorted(files: &[PathBuf], dot: Dot) -> Self {
        let mut named = Vec::from_iter(names::words(files, dot).into_iter().zip(files.to_vec()));
        named.sort();
        let (names, files): (Vec<_>, Vec<_>) = named.into_iter().unzip();
        let steps = names.windows(2).map(|pair| step(&pair[0], &pair[1])).collect();
        Self { files, names, steps }
    }

    /// Takes a dot for whatever makes the names count up more evenly. It fails if that leaves
    /// their order open, or if they are not of one volume.
    pub fn of(files: &[PathBuf]) -> Result<Self> {
        let counted = Self::sorted(files, Dot::Separator);
        let decimal = Self::sorted(files, Dot::DecimalPoint);
        let differs = (0..files.len()).find(|at| counted.files[*at] != decimal.files[*at]);
        let sequence = match (counted.faults().cmp(&decimal.faults()), differs) {
            (Ordering::Greater, _) => decimal,
            (Ordering::Equal, Some(at)) => bail!(
                "its slice {:?} comes before {:?} if their names have decimals, and after it if \
                 a dot separates two counts; rename the slices with whole numbers",
                decimal.name(at),
                counted.name(at)
            ),
            _ => counted,
        };
        sequence.check_one_volume().map(|()| sequence)
    }

    fn name(&self, at: usize) -> &OsStr {
        self.files[at].file_name().unwrap_or_default()
    }

    /// The slices that are not followed by the usual step. Rounded decimals differ a little.
    fn uneven(&self) -> impl Iterator<Item = usize> {
        let usual = self.steps.iter().flatten().min().copied();
        (0..self.steps.len()).filter(move |at| {
            self.steps[*at].zip(usual).is_none_or(|((word, step), (usual_word, least))| {
                word != usual_word || step - least > least / 3
            })
        })
    }

    /// How often no single number counts up, and then how often it does so unevenly.
    fn faults(&self) -> (usize, usize) {
        (self.steps.iter().filter(|step| step.is_none()).count(), self.uneven().count())
    }

    /// Fails if one number runs through the same values again and again, as a channel's does.
    fn check_one_volume(&self) -> Result<()> {
        let Some(&Some((at, _))) = self.steps.first() else { return Ok(()) };
        let words = Vec::from_iter(self.names.iter().map(|name| name.get(at)));
        let Some(period) = (2..words.len()).find(|later| words[*later] == words[0]) else {
            return Ok(());
        };
        let repeats =
            words.len().is_multiple_of(period) && words[period..] == words[..words.len() - period];
        let [first, second, again] = [0, 1, period].map(|at| self.name(at));
        ensure!(
            !repeats,
            "its names count in two ways, from {first:?} to {second:?} and to {again:?}, so it holds \
             several channels or time steps; put or link one volume's slices into a folder of their own"
        );
        Ok(())
    }

    /// A warning if the names do not count up evenly, as when a slice is missing or one is a stray.
    pub fn warning(&self) -> Option<String> {
        let is_numbered = self.steps.iter().any(Option::is_some);
        let odd = self.uneven().next().filter(|_| is_numbered)?;
        let [before, after] = [odd, odd + 1].map(|at| self.name(at));
        Some(format!(
            "its slice {after:?} follows {before:?}, and both are read; check that no slice is \
             missing, and that the folder holds one volume alone"
        ))
    }
}
