//! From a file's bytes to its text, all at once or piece by piece.

use std::path::Path;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Error, Result};

enum Encoding {
    /// Unless a mark has said so, it may yet turn out to be the next.
    Utf8 {
        is_marked: bool,
    },
    /// As Excel saves "CSV" in the West.
    Windows1252,
    Utf16(encoding_rs::Decoder),
}

/// Decodes UTF-8, UTF-16 or Windows-1252.
pub struct Decoder {
    encoding: Encoding,
    /// Whether lines end with CR alone, as Excel for the Mac long wrote them. The first piece tells.
    is_mac: Option<bool>,
}

impl Decoder {
    /// The decoder for a file that starts with `bytes`, from which it takes any byte order mark.
    pub fn detect(bytes: &mut Vec<u8>, path: &Path) -> Result<Self> {
        let encoding = match bytes.as_slice() {
            [0xFF, 0xFE, ..] | [1..128, 0, 1..128, 0, ..] => {
                Encoding::Utf16(UTF_16LE.new_decoder_with_bom_removal())
            }
            [0xFE, 0xFF, ..] | [0, 1..128, 0, 1..128, ..] => {
                Encoding::Utf16(UTF_16BE.new_decoder_with_bom_removal())
            }
            [0xEF, 0xBB, 0xBF, ..] => {
                bytes.drain(..3);
                Encoding::Utf8 { is_marked: true }
            }
            [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                let cause = "it is a workbook or an archive; save the sheet as CSV".to_owned();
                return Err(Error::File { path: path.to_owned(), cause });
            }
            _ => Encoding::Utf8 { is_marked: false },
        };
        Ok(Self { encoding, is_mac: None })
    }

    fn letters(&mut self, bytes: &mut Vec<u8>, is_last: bool) -> Option<String> {
        let piece = std::mem::take(bytes);
        match &mut self.encoding {
            Encoding::Utf8 { is_marked } => {
                let error = match String::from_utf8(piece) {
                    Ok(text) => return Some(text),
                    Err(error) => error,
                };
                let (fault, mut piece) = (error.utf8_error(), error.into_bytes());
                if fault.error_len().is_none() && !is_last {
                    *bytes = piece.split_off(fault.valid_up_to());
                    return String::from_utf8(piece).ok();
                }
                (!*is_marked).then_some(())?;
                self.encoding = Encoding::Windows1252;
                self.letters(&mut piece, is_last)
            }
            Encoding::Windows1252 => {
                Some(WINDOWS_1252.decode_without_bom_handling(&piece).0.into_owned())
            }
            Encoding::Utf16(decoder) => {
                let mut text = String::with_capacity(decoder.max_utf8_buffer_length(piece.len())?);
                let (_, _, has_faults) = decoder.decode_to_string(&piece, &mut text, is_last);
                (!has_faults).then_some(text)
            }
        }
    }

    /// The text of the next piece. A letter that is cut in two stays in `bytes`.
    pub fn decode(&mut self, bytes: &mut Vec<u8>, is_last: bool, path: &Path) -> Result<String> {
        let text = self.letters(bytes, is_last).filter(|text| !text.contains('\0'));
        let mut text = text.ok_or_else(|| Error::File {
            path: path.to_owned(),
            cause: "it is not text; save it as UTF-8".to_owned(),
        })?;
        if is_last {
            // DOS ends a file with Ctrl-Z.
            text.truncate(text.trim_end_matches('\x1A').len());
        }
        let is_mac = *self.is_mac.get_or_insert_with(|| !text.contains('\n'));
        Ok(if is_mac { text.replace('\r', "\n") } else { text })
    }
}

/// All of a file's `bytes` as text.
pub fn decode(mut bytes: Vec<u8>, path: &Path) -> Result<String> {
    Decoder::detect(&mut bytes, path)?.decode(&mut bytes, true, path)
}
