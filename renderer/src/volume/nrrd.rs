//! NRRD headers, attached (`.nrrd`) or detached (`.nhdr`).

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};

use super::{Encoding, Scalar, Volume, open_file};
use crate::scene::Grid;

const HEADER_LIMIT: u64 = 16 << 20;

/// Each field's line and value, by its name in lower case and without spaces.
struct Fields(HashMap<String, (usize, String)>);

impl Fields {
    /// Reads from the magic line's end to an empty line or the file's end.
    fn read(reader: &mut impl BufRead) -> Result<Self> {
        let mut reader = reader.take(HEADER_LIMIT);
        let mut fields = HashMap::new();
        for number in 2.. {
            let mut bytes = Vec::new();
            reader.read_until(b'\n', &mut bytes)?;
            ensure!(reader.limit() > 0, "its header is over the limit of 16 MiB");
            let line = String::from_utf8_lossy(&bytes);
            let line = line.trim();
            match line.split_once(':') {
                _ if line.is_empty() => break,
                _ if line.starts_with('#') => {}
                // `key:=value` lines are the writer's own notes.
                Some((_, value)) if value.starts_with('=') => {}
                Some((name, value)) => {
                    let key = name.to_lowercase().replace([' ', '\t'], "");
                    // A list of files follows, and it is refused where the field is read.
                    let ends = key == "datafile" && value.trim().starts_with("LIST");
                    let earlier = fields.insert(key, (number, value.trim().to_owned()));
                    ensure!(earlier.is_none(), "line {number}: {name:?} comes twice; remove one");
                    if ends {
                        break;
                    }
                }
                None => bail!(
                    "line {number} is not \"field: value\"; an empty line must end the header"
                ),
            }
        }
        Ok(Self(fields))
    }

    fn get<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let parsed = self.0.get(&name.replace(' ', "")).map(|(line, value)| {
            parse(value).with_context(|| format!("line {line}, field {name:?}"))
        });
        parsed.transpose()
    }

    fn need<T>(&self, name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        let value = self.get(name, parse)?;
        value.with_context(|| format!("its header has no {name:?} field; add one"))
    }
}

fn number<T: FromStr>(text: &str) -> Result<T> {
    let parsed = text.trim().parse().ok();
    parsed.with_context(|| format!("{text:?} is not a number that this field can have"))
}

fn three<T>(values: impl Iterator<Item = Result<T>>) -> Result<[T; 3]> {
    let values = values.collect::<Result<Vec<T>>>()?.try_into().ok();
    values.context("it needs three values, one for each axis")
}

fn numbers<T: FromStr>(text: &str) -> Result<[T; 3]> {
    three(text.split_whitespace().map(number))
}

/// The lengths of `(x,y,z) (x,y,z) (x,y,z)`.
fn direction_lengths(text: &str) -> Result<[f64; 3]> {
    ensure!(!text.contains("none"), "one axis is not in space; give a 3-D volume of scalars");
    three(text.split_terminator(')').map(|vector| {
        let parts = vector.trim().trim_start_matches('(').split(',');
        let squares = parts.map(|part| Ok(number::<f64>(part)?.powi(2)));
        Ok(squares.sum::<Result<f64>>()?.sqrt())
    }))
}

fn check_shape(fields: &Fields) -> Result<()> {
    fields.need("dimension", |text| {
        ensure!(text == "3", "it has {text} dimensions; give a 3-D volume of scalars");
        Ok(())
    })?;
    fields.get("kinds", |text| {
        let spatial = |kind: &&str| ["domain", "space", "???", "none"].contains(kind);
        match text.to_lowercase().split_whitespace().find(|kind| !spatial(kind)) {
            Some(kind) => bail!("one axis is {kind}, not space; give a 3-D volume of scalars"),
            None => Ok(()),
        }
    })?;
    Ok(())
}

fn encoding(text: &str) -> Result<Encoding> {
    Ok(match text.to_lowercase().as_str() {
        "raw" => Encoding::Raw,
        "gz" | "gzip" => Encoding::Gzip,
        "bz2" | "bzip2" => Encoding::Bzip2,
        "txt" | "text" | "ascii" => Encoding::Text,
        _ => bail!("{text:?} is not read; save it as raw, gzip, bzip2 or ascii"),
    })
}

fn is_big_endian(text: &str) -> Result<bool> {
    match text.to_lowercase().as_str() {
        "little" => Ok(false),
        "big" => Ok(true),
        _ => bail!("{text:?} is neither little nor big"),
    }
}

/// The file with the voxels, and where they start after the skipped lines.
fn locate(path: &Path, fields: &Fields, header_end: u64) -> Result<(std::path::PathBuf, u64)> {
    let detached = fields.get("data file", |name| {
        let data = path.with_file_name("").join(name);
        let several = name.starts_with("LIST") || (name.contains('%') && !data.exists());
        ensure!(!several, "the voxels are in several files; join them into one");
        open_file(&data).with_context(|| data.display().to_string())?;
        Ok(data)
    })?;
    let (data, start) = detached.map_or((path.to_owned(), header_end), |data| (data, 0));
    let mut reader = BufReader::new(open_file(&data)?);
    reader.seek(SeekFrom::Start(start))?;
    fields.get("line skip", |text| {
        for _ in 0..number::<u64>(text)? {
            ensure!(reader.skip_until(b'\n')? > 0, "the data has fewer than {text} lines");
        }
        Ok(())
    })?;
    Ok((data, reader.stream_position()?))
}

/// The volume, or nothing if the file does not start as NRRD does.
pub(super) fn open(path: &Path) -> Result<Option<Volume>> {
    let mut reader = BufReader::new(open_file(path)?);
    let mut magic = Vec::new();
    reader.by_ref().take(32).read_until(b'\n', &mut magic)?;
    if !magic.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&magic).starts_with(b"NRRD000") {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        ensure!(
            ending != "nrrd" && ending != "nhdr",
            "its first line is not NRRD0001 to NRRD0005; save the header as plain UTF-8 text"
        );
        return Ok(None);
    }
    let fields = Fields::read(&mut reader)?;
    check_shape(&fields)?;
    let size = fields.need("sizes", numbers)?;
    let scalar: Scalar = fields.need("type", str::parse)?;
    let encoding = fields.need("encoding", encoding)?;
    let has_order = scalar.bytes() > 1 && encoding != Encoding::Text;
    let big_endian = has_order && fields.need("endian", is_big_endian)?;
    let spacing = match fields.get("space directions", direction_lengths)? {
        Some(lengths) => lengths,
        None => fields.get("spacings", numbers)?.unwrap_or([1.0; 3]),
    };
    let skip = fields.get("byte skip", |text| match text {
        "-1" if encoding != Encoding::Text => Ok(None),
        _ => number(text).map(Some),
    })?;
    let (data, offset) = locate(path, &fields, reader.stream_position()?)?;
    Ok(Some(Volume {
        path: path.to_owned(),
        grid: Grid {
            size,
            // NaN is NRRD's word for "not known".
            spacing: spacing.map(|side| if side.is_nan() { 1.0 } else { side.abs() }),
        },
        scalar,
        big_endian,
        encoding,
        data,
        offset,
        skip: skip.unwrap_or(Some(0)),
    }))
}
