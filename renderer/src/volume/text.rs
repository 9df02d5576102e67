//! Voxels that are written as text: as numbers, or in base64.

use std::io::{self, BufRead, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Scalar;

const LONGEST_WORD: usize = 400;

/// Reads the next word into `word`, which stays empty at the end. What ends it is not consumed.
pub(super) fn read_word(text: &mut impl BufRead, word: &mut Vec<u8>) -> io::Result<()> {
    let separates = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
    word.clear();
    loop {
        let buffer = text.fill_buf()?;
        let start = match word.is_empty() {
            true => buffer.iter().take_while(|byte| separates(byte)).count(),
            false => 0,
        };
        let end = start + buffer[start..].iter().take_while(|byte| !separates(byte)).count();
        word.extend(&buffer[start..end]);
        let is_whole = end < buffer.len() || buffer.is_empty();
        text.consume(end);
        if word.len() > LONGEST_WORD {
            return Err(io::Error::other("binary data stands where text should"));
        } else if is_whole {
            return Ok(());
        }
    }
}

fn drain(pending: &mut Vec<u8>, out: &mut [u8]) -> io::Result<usize> {
    let length = pending.as_slice().read(out)?;
    pending.drain(..length);
    Ok(length)
}

/// Numbers written as text, read as little-endian voxels.
pub(super) struct Numbers<R> {
    text: R,
    scalar: Scalar,
    /// Whether a byte is written as a share of 255.
    fractions: bool,
    count: u64,
    pending: Vec<u8>,
}

impl<R> Numbers<R> {
    pub fn new(text: R, scalar: Scalar) -> Self {
        Self { text, scalar, fractions: false, count: 0, pending: Vec::new() }
    }

    pub fn fractions(text: R) -> Self {
        Self { fractions: true, ..Self::new(text, Scalar::U8) }
    }

    fn push(&mut self, word: &str) -> Option<()> {
        if !self.fractions {
            return self.scalar.push_parsed(word, &mut self.pending);
        }
        let share = word.parse::<f64>().ok().filter(|share| (0.0..=1.0).contains(share))?;
        self.pending.push((share * 255.0).round() as u8);
        Some(())
    }
}

impl<R: BufRead> Read for Numbers<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut word = Vec::new();
        while self.pending.len() < out.len() {
            read_word(&mut self.text, &mut word)?;
            if word.is_empty() {
                break;
            }
            self.count += 1;
            let word = String::from_utf8_lossy(&word);
            if self.push(&word).is_none() {
                let kind =
                    if self.fractions { "share of 1".into() } else { self.scalar.to_string() };
                let cause = format!("value {}, {word:.40?}, is no {kind}", self.count);
                return Err(io::Error::other(cause));
            }
        }
        drain(&mut self.pending, out)
    }
}

/// Base64 up to the next XML tag. VTK encodes sizes and data apart, so padding comes anywhere.
pub(super) struct Base64<R> {
    text: R,
    letters: Vec<u8>,
    pending: Vec<u8>,
}

impl<R> Base64<R> {
    pub fn new(text: R) -> Self {
        Self { text, letters: Vec::new(), pending: Vec::new() }
    }
}

impl<R: BufRead> Read for Base64<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.pending.is_empty() {
            let buffer = self.text.fill_buf()?;
            let text = buffer.split(|byte| *byte == b'<').next().unwrap_or_default();
            self.letters.extend(text.iter().filter(|byte| !byte.is_ascii_whitespace()));
            let length = text.len();
            self.text.consume(length);
            let whole = if length == 0 { self.letters.len() } else { self.letters.len() / 4 * 4 };
            let mut rest = &self.letters[..whole];
            while !rest.is_empty() {
                let padding = rest.iter().position(|letter| *letter == b'=');
                let run;
                (run, rest) =
                    rest.split_at(padding.map_or(whole, |at| at / 4 * 4 + 4).min(rest.len()));
                let decoded = STANDARD.decode_vec(run, &mut self.pending);
                decoded.map_err(|_| io::Error::other("it has text that is not base64"))?;
            }
            self.letters.drain(..whole);
            if length == 0 {
                break;
            }
        }
        drain(&mut self.pending, out)
    }
}
