//! Compressed and text volumes, which can only be read from their start.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use framecast::internal::partition::Brick;

use super::{Encoding, Scalar, Volume, open_file};

/// Numbers written as text, read as little-endian voxels.
struct Numbers<R> {
    text: io::Bytes<R>,
    scalar: Scalar,
    count: u64,
    pending: Vec<u8>,
}

impl<R: BufRead> Read for Numbers<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        const LONGEST_NUMBER: usize = 400;
        while self.pending.len() < out.len() {
            let mut word = String::new();
            for byte in self.text.by_ref() {
                let byte = byte?;
                let separates = byte.is_ascii_whitespace() || byte == b',';
                if !separates {
                    word.push(char::from(byte));
                }
                if (separates && !word.is_empty()) || word.len() > LONGEST_NUMBER {
                    break;
                }
            }
            if word.is_empty() {
                break;
            }
            self.count += 1;
            if self.scalar.push_parsed(&word, &mut self.pending).is_none() {
                let (count, scalar) = (self.count, self.scalar);
                return Err(io::Error::other(format!("value {count}, {word:?}, is no {scalar}")));
            }
        }
        let length = self.pending.as_slice().read(out)?;
        self.pending.drain(..length);
        Ok(length)
    }
}

impl Volume {
    fn decoder(&self) -> Result<Box<dyn Read>> {
        let mut file = BufReader::with_capacity(1 << 16, open_file(&self.data)?);
        file.seek(SeekFrom::Start(self.offset))?;
        Ok(match self.encoding {
            Encoding::Raw => Box::new(file),
            Encoding::Gzip => Box::new(Members(Some(flate2::bufread::GzDecoder::new(file)))),
            Encoding::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
            Encoding::Text => Box::new(Numbers {
                text: file.bytes(),
                scalar: self.scalar,
                count: 0,
                pending: Vec::new(),
            }),
        })
    }

    /// Decodes the stream once, and keeps the voxels of `region` in a file that has no name.
    pub(super) fn decode(&self, region: &Brick) -> Result<File> {
        const SCRATCH: &str = "no room to decompress it; point TMPDIR at a folder with more";
        let broken = || format!("{} does not decode; copy or save it again", self.data.display());
        let pass = |stream: &mut dyn Read, bytes: u64| {
            io::copy(&mut stream.take(bytes), &mut io::sink()).with_context(broken)
        };
        let start = match self.skip {
            Some(bytes) => bytes,
            None => self.voxels_start(pass(&mut self.decoder()?, u64::MAX)?)?,
        };
        let mut stream = BufReader::with_capacity(1 << 16, self.decoder()?);
        let mut kept = BufWriter::new(tempfile::tempfile().context(SCRATCH)?);
        let [width, height, depth] = self.grid.size;
        let voxel = self.scalar.bytes();
        let (row_bytes, mut row) = (width as usize * voxel, Vec::new());
        let mut held = pass(&mut stream, start)?;
        for (z, y) in (0..depth).flat_map(|z| (0..height).map(move |y| (z, y))) {
            row.clear();
            let read = stream.by_ref().take(row_bytes as u64).read_to_end(&mut row);
            held += read.with_context(broken)? as u64;
            if row.len() < row_bytes {
                break;
            }
            let inside = |axis: usize, at: u32| (region.low[axis]..region.high[axis]).contains(&at);
            if inside(1, y) && inside(2, z) {
                let columns = region.low[0] as usize * voxel..region.high[0] as usize * voxel;
                kept.write_all(&row[columns]).context(SCRATCH)?;
            }
        }
        // The checksum is at the end. A stream far longer than its header says is not read out.
        self.voxels_start(held + pass(&mut stream, 1 << 28)?)?;
        kept.into_inner().context(SCRATCH)
    }
}

/// A gzip stream's members in turn. What follows the last one, such as a line's end, is left.
struct Members<R>(Option<flate2::bufread::GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(mut member) = self.0.take() {
            let length = member.read(out)?;
            if length > 0 || out.is_empty() {
                self.0 = Some(member);
                return Ok(length);
            }
            let mut rest = member.into_inner();
            if rest.fill_buf()?.first() == Some(&0x1F) {
                self.0 = Some(flate2::bufread::GzDecoder::new(rest));
            }
        }
        Ok(0)
    }
}
