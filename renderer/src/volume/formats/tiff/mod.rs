//! TIFF and BigTIFF: stacks of pages, with ImageJ's or OME's metadata, and folders of slices.

mod directory;
mod names;
mod ome;
mod page;
mod series;
pub(super) mod slices;
mod stack;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::volume::Volume;
use crate::volume::container::{Axis, Candidate, Choices, choose_array};
use directory::{Directories, Outline};
use stack::{Plane, Stack};

/// One file's pages, and the stacks that its metadata makes of them.
struct Contents {
    pages: Vec<Outline>,
    pixel: series::Pixel,
    stacks: Vec<(String, Stack)>,
}

impl Contents {
    fn of(path: &Path) -> Result<Self> {
        let mut directories = Directories::open(path)?;
        let pages = directories.pages()?;
        let pixel = directories.pixel(pages[0].offset)?;
        let description = &pages[0].description;
        let mut stacks = Vec::new();
        if ome::is_ome(description) {
            stacks = ome::stacks(path, description, pages.len())?;
        } else if description.starts_with("ImageJ=") {
            stacks.push(("0".to_owned(), series::imagej(path, &pages, pixel)?));
        }
        if stacks.is_empty() {
            stacks = series::stacks(path, &pages, pixel)?;
        }
        Ok(Self { pages, pixel, stacks })
    }

    /// The volume in the file `file`, for a user who named `path`.
    fn into_volume(
        mut self,
        path: &Path,
        file: &Path,
        wanted: Option<&str>,
        choices: &mut Choices,
    ) -> Result<Volume> {
        let candidate = |(name, stack): &(String, Stack)| {
            let [x, y] = &stack.pixel;
            let image = [Axis::new("y", y.length), Axis::new("x", x.length)];
            Candidate {
                name: name.clone(),
                axes: stack.leading.iter().cloned().chain(image).collect(),
            }
        };
        let has_choice = self.stacks.len() > 1 || wanted.is_some();
        let candidates: Vec<Candidate> = self.stacks.iter().map(candidate).collect();
        let index = if has_choice { choose_array(&candidates, wanted)? } else { 0 };
        let (name, stack) = self.stacks.swap_remove(index);
        let is_image = stack.leading.iter().all(|axis| axis.length == 1) && stack.names[2] == "s";
        ensure!(
            !is_image,
            "it is a single image; name a stack, or the folder that has all the slices"
        );

        let format = stack.format;
        let offsets = self.pages.iter().map(|page| page.offset).collect();
        let array = stack.into_array((file, offsets), choices)?;
        let mut volume = array.into_volume(path, format, choices)?;
        if wanted.is_none() && !self.stacks.is_empty() {
            let others: usize = self.stacks.iter().map(|(_, stack)| stack.planes.len()).sum();
            volume.warnings.push(format!(
                "{others} of its pages are not of its stack, and are not read; check its depth"
            ));
        }
        Ok(if has_choice { volume.named(&name) } else { volume })
    }
}

pub(super) fn open(path: &Path, wanted: Option<&str>, choices: &mut Choices) -> Result<Volume> {
    Contents::of(path)?.into_volume(path, path, wanted, choices)
}

/// Opens the folder `path`, which has these `files`, at least one.
pub(super) fn open_slices(
    path: &Path,
    files: Vec<PathBuf>,
    wanted: Option<&str>,
    choices: &mut Choices,
) -> Result<Volume> {
    let first = files[0].clone();
    let contents =
        Contents::of(&first).with_context(|| format!("its slice {}", first.display()))?;
    // OME's metadata says itself which files make a stack.
    if files.len() == 1 || contents.stacks.iter().any(|(_, stack)| stack.files.len() > 1) {
        return contents.into_volume(path, &first, wanted, choices);
    }
    let sequence = slices::Sequence::of(&files)?;
    let warning = sequence.warning();
    let stack = Stack {
        leading: vec![Axis::new("z", files.len() as u64)],
        planes: (0..files.len() as u32).map(|file| Some(Plane { file, page: 0 })).collect(),
        files: sequence.files,
        is_of_slices: true,
        ..series::plain(&first, 0..1, contents.pixel)
    };
    let offsets = contents.pages.iter().map(|page| page.offset).collect();
    let array = stack.into_array((&first, offsets), choices)?;
    let mut volume = array.into_volume(path, "TIFF slices", choices)?;
    volume.warnings.extend(warning);
    Ok(volume)
}
