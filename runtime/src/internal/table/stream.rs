//! A table of any length, as blocks of whole rows that can be read side by side.

use std::collections::VecDeque;
use std::io::Read;
use std::path::Path;

use super::dialect::{Dialect, Syntax, fault, line_ends};
use super::{COLUMNS, LIMIT_MIB, json_lines};
use crate::internal::encoding::Decoder;
use crate::{Error, Result};

/// The encoding, the delimiter and the decimal mark are those that this many bytes show.
const START_BYTES: usize = 1 << 20;
/// A block has at most this many bytes and lines, unless one row alone has more.
const BLOCK_BYTES: usize = 1 << 16;
const BLOCK_LINES: usize = 512;
const ROW_LIMIT_MIB: usize = 8;

/// Whole rows, for [`Dialect::rows`].
#[derive(Debug)]
pub struct Block {
    /// Their text.
    pub text: String,
    /// The line on which it starts.
    pub line: u64,
}

/// Text that is read as it is needed.
struct Source {
    name: String,
    reader: Box<dyn Read>,
    decoder: Option<Decoder>,
    bytes: Vec<u8>,
    /// What has been decoded. All before `start` has been handed out.
    text: String,
    start: usize,
    has_ended: bool,
}

impl Source {
    /// What has not been handed out: more than `wanted` bytes, or else all that is left.
    fn ahead(&mut self, wanted: usize) -> Result<&str> {
        while !self.has_ended && self.text.len() - self.start <= wanted {
            self.text.drain(..std::mem::take(&mut self.start));
            let (path, most) = (Path::new(&self.name), wanted.clamp(BLOCK_BYTES, START_BYTES));
            let read = self.reader.by_ref().take(most as u64).read_to_end(&mut self.bytes);
            self.has_ended = read.map_err(|cause| Error::io(path, cause))? < most;
            let decoder = match &mut self.decoder {
                Some(decoder) => decoder,
                none => none.insert(Decoder::detect(&mut self.bytes, path)?),
            };
            self.text += &decoder.decode(&mut self.bytes, self.has_ended, path)?;
        }
        Ok(&self.text[self.start..])
    }
}

/// The blocks of a CSV or JSON Lines file. Nothing follows an error.
pub struct Stream {
    dialect: Dialect,
    source: Source,
    line: u64,
    /// The blocks of JSON that is not in lines, which has to be read whole.
    ready: VecDeque<Block>,
}

impl Stream {
    /// Starts on a file, or on standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new("stdin", Box::new(std::io::stdin()));
        }
        let file = std::fs::File::open(path).map_err(|cause| Error::io(path, cause))?;
        Self::new(&path.display().to_string(), Box::new(file))
    }

    /// Starts on what `reader` gives, which messages call `name`.
    pub fn new(name: &str, reader: Box<dyn Read>) -> Result<Self> {
        let (bytes, text) = Default::default();
        let mut source = Source {
            name: name.to_owned(),
            reader,
            decoder: None,
            bytes,
            text,
            start: 0,
            has_ended: false,
        };
        let start = source.ahead(START_BYTES)?;
        // A number that is cut in two could show the wrong decimal mark.
        let whole = start.rfind('\n').filter(|_| start.len() > START_BYTES).unwrap_or(start.len());
        let (dialect, length) = Dialect::detect(name, &start[..whole], &COLUMNS)?;
        let line = 1 + line_ends(&start[..length]);
        source.start = length;
        let mut stream = Self { dialect, source, line, ready: VecDeque::new() };
        if matches!(stream.dialect.syntax, Syntax::Json) {
            stream.ready = stream.objects()?;
            stream.end();
        }
        Ok(stream)
    }

    /// What reads its blocks.
    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    fn end(&mut self) {
        (self.source.text, self.source.start, self.source.has_ended) = (String::new(), 0, true);
    }

    fn objects(&mut self) -> Result<VecDeque<Block>> {
        let (name, limit) = (&self.dialect.name, (LIMIT_MIB as usize) << 20);
        let text = self.source.ahead(limit)?;
        if text.len() > limit {
            let cause = format!(
                "it is over the limit of {LIMIT_MIB} MiB; write one JSON object a line, which has none"
            );
            return Err(Error::File { path: name.into(), cause });
        }
        let (objects, is_array) =
            (json_lines::split(name, text, 1)?, text.trim_start().starts_with('['));
        let offset = |object: &str| object.as_ptr().addr() - text.as_ptr().addr();
        let block = |objects: &[(u64, &str)]| {
            let ((line, first), (_, last)) = (objects[0], objects[objects.len() - 1]);
            let text = &text[offset(first)..offset(last) + last.len()];
            Block { text: if is_array { format!("[{text}]") } else { text.to_owned() }, line }
        };
        Ok(objects.chunks(BLOCK_LINES).map(block).collect())
    }

    fn block(&mut self) -> Result<Option<Block>> {
        let whole_rows = |bytes: &[u8]| match &self.dialect.syntax {
            Syntax::Delimited(delimited) => delimited.whole_records(bytes),
            _ => memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1),
        };
        let ahead = self.source.ahead(BLOCK_BYTES)?.as_bytes();
        let mut ends = memchr::memchr_iter(b'\n', &ahead[..ahead.len().min(BLOCK_BYTES)]);
        let mut reach = ends.nth(BLOCK_LINES - 1).map_or(BLOCK_BYTES, |at| at + 1);
        let text = loop {
            let ahead = self.source.ahead(reach)?;
            match ahead.as_bytes().get(..=reach).map(|bytes| whole_rows(&bytes[..reach])) {
                None => break ahead.to_owned(),
                Some(0) if reach < ROW_LIMIT_MIB << 20 => {
                    reach = (2 * reach).min(ROW_LIMIT_MIB << 20)
                }
                Some(0) => {
                    let cause = format!(
                        "this row is over the limit of {ROW_LIMIT_MIB} MiB; close any quote that opens in it"
                    );
                    return Err(fault(&self.dialect.name, self.line, None, cause));
                }
                Some(length) => break ahead[..length].to_owned(),
            }
        };
        let line = self.line;
        (self.source.start, self.line) = (self.source.start + text.len(), line + line_ends(&text));
        Ok((!text.is_empty()).then_some(Block { text, line }))
    }
}

impl Iterator for Stream {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Result<Block>> {
        let line = self.line;
        match self.ready.pop_front() {
            Some(block) => Some(Ok(block)),
            None => {
                let placed = |error| match error {
                    Error::File { path, cause } => {
                        Error::File { path, cause: format!("soon after line {line}, {cause}") }
                    }
                    other => other,
                };
                self.block().inspect_err(|_| self.end()).map_err(placed).transpose()
            }
        }
    }
}
