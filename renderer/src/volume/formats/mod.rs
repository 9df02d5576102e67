//! One file for each format's header, and how a file's format is told.

mod arrays;
mod dat;
mod fields;
mod files;
mod metaimage;
mod nifti;
mod nrrd;
pub(super) mod raw;
mod vti;
mod vtk;
mod xml;

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::Volume;
use super::storage::open_file;
use raw::RawOptions;

const READ: &str = "NRRD, MetaImage, NIfTI, .vti, legacy .vtk, .dat and raw voxels are read";

/// The name's last ending in lower case, and the one before it if that is `.gz` or `.bz2`.
fn ending(path: &Path) -> String {
    let last = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match last(path) {
        packed if packed == "gz" || packed == "bz2" => last(&path.with_extension("")),
        ending => ending,
    }
}

/// The name of a format that is not read, by the file's first bytes.
fn foreign(start: &[u8]) -> Option<&'static str> {
    const MARKS: [(usize, &[u8], &str); 8] = [
        (128, b"DICM", "DICOM"),
        (0, b"II*\0", "TIFF"),
        (0, b"MM\0*", "TIFF"),
        (0, b"\x89HDF\r\n", "HDF5"),
        (0, b"\x89PNG\r\n", "PNG"),
        (0, b"\x93NUMPY", "a NumPy array"),
        (0, b"PK\x03\x04", "a ZIP archive"),
        (0, b"version https://git-lfs", "a Git LFS pointer"),
    ];
    let found = MARKS.iter().find(|(at, mark, _)| start.get(*at..at + mark.len()) == Some(mark));
    found.map(|(.., name)| *name)
}

/// Reads the header of whichever format the file's first bytes show, or else its name.
pub(super) fn open(path: &Path, options: &RawOptions) -> Result<Volume> {
    let mut start = Vec::new();
    open_file(path)?.take(1024).read_to_end(&mut start)?;
    // Without a byte order mark, and the zeros of UTF-16.
    let letters = start.iter().filter(|byte| (1..128).contains(*byte));
    let text = letters.map(|byte| char::from(*byte).to_ascii_lowercase()).collect::<String>();
    let (text, array) = (text.trim_start(), options.array.as_deref());
    let volume = match ending(path).as_str() {
        _ if text.starts_with("nrrd000") => nrrd::open(path)?,
        _ if text.starts_with("# vtk datafile") => vtk::open(path, array)?,
        _ if text.starts_with('<') && text.contains("<vtkfile") => vti::open(path, array)?,
        "img" if !options.describes_voxels() && nifti::partner(path, "hdr").is_some() => {
            nifti::open(path)?
        }
        "nii" | "hdr" => nifti::open(path)?,
        "mha" | "mhd" => metaimage::open(path)?,
        "dat" if dat::is_header(text) => dat::open(path)?,
        "dat" if dat::has_sizes(path, &start) => dat::open_sized(path, &start)?,
        "nrrd" | "nhdr" => bail!("its first line is not NRRD0001 to NRRD0005; is it whole?"),
        "vtk" => bail!("its first line is not \"# vtk DataFile Version\"; is it whole?"),
        "vti" => bail!("it does not start with <VTKFile>; is it whole?"),
        _ if nifti::has_magic(&start) => nifti::open(path)?,
        _ => match (raw::open(path, options), foreign(&start)) {
            (Err(_), Some(name)) => bail!("it is {name}, and only {READ}; convert it"),
            (volume, _) => volume?,
        },
    };
    let format = volume.format;
    ensure!(
        format == raw::FORMAT || !options.describes_voxels(),
        "a {format} file states its own size, type and layout; leave those flags out"
    );
    ensure!(
        array.is_none() || volume.array.is_some(),
        "a {format} file has one array, with no name; leave --array out"
    );
    Ok(volume)
}
