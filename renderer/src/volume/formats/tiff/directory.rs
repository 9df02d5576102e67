//! A TIFF file's directories, which the `tiff` crate reads: one of tags for each page.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, IfdDecoder, Limits};
use tiff::tags::{ByteOrder, IfdPointer, Tag};
use tiff::{TiffError, TiffFormatError};

use super::page::{Page, PageFormat, Predictor};
use crate::volume::container::{Codec, Element};
use crate::volume::part::open_file;

pub(super) const MOST_PAGES: usize = 1 << 22;
/// The most bytes in a tag's value, which may be the XML of an image with many planes.
const LONGEST_VALUE: usize = 64 << 20;
/// SGI's tag for a page that holds a whole volume.
const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
const VOLUME_IN_A_PAGE: &str = "a volume in one page, as from tifffile's volumetric=True, is not \
                                read; save it with a page for each slice";

/// What a page's directory says of its place in the file.
pub(super) struct Outline {
    /// Where the directory is.
    pub offset: u64,
    /// Columns, rows and samples.
    pub shape: [u64; 3],
    /// Its description, if it is the first page's or is JSON.
    pub description: String,
}

pub(super) struct Directories {
    path: PathBuf,
    decoder: Decoder<BufReader<File>>,
    first: u64,
}

fn broken(error: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("its tags are broken: {error}; copy or save it again")
}

/// The `tiff` crate shows no tag of a file whose first page has other segments than a flat image.
fn unopened(error: TiffError) -> anyhow::Error {
    match error {
        TiffError::FormatError(TiffFormatError::InconsistentSizesEncountered) => anyhow!(
            "its page 0 lists other strips or tiles than one image has, so it is damaged or holds \
             a volume: {VOLUME_IN_A_PAGE}"
        ),
        other => broken(other),
    }
}

fn integers(tags: &mut IfdDecoder<'_>, tag: Tag) -> Result<Vec<u64>> {
    let Some(value) = tags.find_tag(tag).map_err(broken)? else { return Ok(Vec::new()) };
    match value {
        Value::List(list) => list.into_iter().map(Value::into_u64).collect(),
        single => single.into_u64().map(|number| vec![number]),
    }
    .map_err(broken)
}

/// The tag's first number.
fn integer(tags: &mut IfdDecoder<'_>, tag: Tag) -> Result<Option<u64>> {
    Ok(integers(tags, tag)?.first().copied())
}

fn shape(tags: &mut IfdDecoder<'_>) -> Result<[u64; 3]> {
    ensure!(integer(tags, IMAGE_DEPTH)?.unwrap_or(1) == 1, VOLUME_IN_A_PAGE);
    let width = integer(tags, Tag::ImageWidth)?.unwrap_or(0);
    let height = integer(tags, Tag::ImageLength)?.unwrap_or(0);
    let shape = [width, height, integer(tags, Tag::SamplesPerPixel)?.unwrap_or(1)];
    let is_valid = shape.iter().all(|side| (1..=u32::MAX.into()).contains(side));
    ensure!(is_valid, broken("a page has no size"));
    Ok(shape)
}

fn description(tags: &mut IfdDecoder<'_>) -> Result<String> {
    let Some(entry) = tags.find_entry(Tag::ImageDescription) else { return Ok(String::new()) };
    ensure!(entry.count() <= LONGEST_VALUE as u64, broken("a description is over 64 MiB"));
    let mut bytes = vec![0; entry.count() as usize];
    tags.find_tag_bytes(Tag::ImageDescription, &mut bytes, 0).map_err(broken)?;
    let text = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
    Ok(String::from_utf8_lossy(text).into_owned())
}

fn codec(number: u64) -> Result<Option<Codec>> {
    Ok(Some(match number {
        1 => return Ok(None),
        5 => Codec::Lzw,
        8 | 32946 => Codec::Zlib,
        32773 => Codec::PackBits,
        34925 => Codec::Xz,
        34926 | 50000 => Codec::Zstd,
        _ => {
            let name =
                if [6, 7].contains(&number) { "JPEG".to_owned() } else { number.to_string() };
            bail!("its compression {name} is not read; save it with zlib, zstd, LZW or none")
        }
    }))
}

impl Directories {
    pub fn open(path: &Path) -> Result<Self> {
        let mut limits = Limits::default();
        limits.ifd_value_size = LONGEST_VALUE;
        let mut decoder = Decoder::new(BufReader::new(open_file(path)?)).map_err(unopened)?;
        let first = decoder.ifd_pointer().context("it has no page; save it again")?.0;
        Ok(Self { path: path.to_owned(), decoder: decoder.with_limits(limits), first })
    }

    fn with_tags<T>(
        &mut self,
        offset: u64,
        read: impl FnOnce(&mut IfdDecoder<'_>) -> Result<T>,
    ) -> Result<T> {
        let directory = self.decoder.read_directory(IfdPointer(offset)).map_err(broken)?;
        read(&mut self.decoder.read_directory_tags(&directory))
    }

    /// All the pages but thumbnails. There is at least one.
    pub fn pages(&mut self) -> Result<Vec<Outline>> {
        let mut pages = Vec::new();
        let mut seen = HashSet::new();
        let mut next = Some(self.first);
        while let Some(offset) = next {
            ensure!(seen.insert(offset), broken("its pages lead in a circle"));
            ensure!(seen.len() <= MOST_PAGES, "it has over {MOST_PAGES} pages; save fewer");
            let number = seen.len() - 1;
            let read = self.with_tags(offset, |tags| {
                next = tags.directory().next().map(|pointer| pointer.0);
                let is_reduced = integer(tags, Tag::NewSubfileType)?.unwrap_or(0) & 1 == 1;
                if !is_reduced || pages.is_empty() {
                    let mut description = description(tags)?;
                    if !pages.is_empty() && !description.starts_with("{\"shape\"") {
                        description = String::new();
                    }
                    pages.push(Outline { offset, shape: shape(tags)?, description });
                }
                Ok(())
            });
            read.with_context(|| format!("its page {number}"))?;
        }
        Ok(pages)
    }

    /// The directories of a page at each level of its pyramid, from its own on.
    pub fn levels(&mut self, offset: u64) -> Result<Vec<u64>> {
        let coarser = self.with_tags(offset, |tags| integers(tags, Tag::SubIfd))?;
        Ok([offset].into_iter().chain(coarser).collect())
    }

    /// A pixel's width and height, in the unit of the file's resolution.
    pub fn pixel(&mut self, offset: u64) -> Result<[Option<f64>; 2]> {
        self.with_tags(offset, |tags| {
            Ok([Tag::XResolution, Tag::YResolution].map(|tag| match tags.find_tag(tag) {
                Ok(Some(Value::Rational(pixels, units))) if pixels > 0 && units > 0 => {
                    Some(f64::from(units) / f64::from(pixels))
                }
                _ => None,
            }))
        })
    }

    pub fn page(&mut self, offset: u64) -> Result<Page> {
        let file = open_file(&self.path)?;
        let big_endian = self.decoder.byte_order() == ByteOrder::BigEndian;
        self.with_tags(offset, |tags| {
            let [width, height, samples] = shape(tags)?;
            let bits = integer(tags, Tag::BitsPerSample)?.unwrap_or(1);
            let number = integer(tags, Tag::SampleFormat)?.unwrap_or(1);
            let kind = ['?', 'u', 'i', 'f'].get(number as usize).copied().unwrap_or('?');
            let element = Element::of_kind(kind, bits.div_ceil(8) as usize, false);
            let element = element.filter(|_| bits % 8 == 0 || (bits == 1 && samples == 1));
            let name = || format!("of {bits} bits in sample format {number}");
            let format = PageFormat {
                width,
                height,
                samples,
                element: element.with_context(|| Element::refusal(&name()))?,
            };

            let is_tiled = tags.find_entry(Tag::TileOffsets).is_some();
            let (segment, [offsets, lengths]) = if is_tiled {
                let sides = [integer(tags, Tag::TileWidth)?, integer(tags, Tag::TileLength)?];
                (sides.map(Option::unwrap_or_default), [Tag::TileOffsets, Tag::TileByteCounts])
            } else {
                let rows = integer(tags, Tag::RowsPerStrip)?.unwrap_or(height).min(height);
                ([width, rows], [Tag::StripOffsets, Tag::StripByteCounts])
            };
            let page = Page {
                file,
                format,
                big_endian,
                is_bilevel: bits == 1,
                is_planar: samples > 1 && integer(tags, Tag::PlanarConfiguration)? == Some(2),
                codec: codec(integer(tags, Tag::Compression)?.unwrap_or(1))?,
                predictor: match integer(tags, Tag::Predictor)? {
                    None | Some(1) => Predictor::None,
                    Some(2) => Predictor::Horizontal,
                    Some(3) => Predictor::FloatingPoint,
                    Some(other) => bail!("its predictor {other} is not read; save it with none"),
                },
                is_tiled,
                segment,
                offsets: integers(tags, offsets)?,
                lengths: integers(tags, lengths)?,
            };
            let is_reversed = integer(tags, Tag::FillOrder)? == Some(2);
            ensure!(!is_reversed, "its bits are in reverse order; save it with FillOrder 1");
            page.check()?;
            Ok(page)
        })
    }
}
