//! The names of slices as text and numbers in turn, so that `s9` comes before `s10`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Numbers are kept as multiples of 10⁻¹², so that a long timestamp keeps its last digit.
const ONE: i128 = 1_000_000_000_000;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Word {
    /// What comes before the number, in lower case.
    pub text: String,
    /// Only a name's last word may have none.
    pub number: Option<i128>,
}

/// What a dot between digits means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dot {
    /// As in `scan2.9`, which comes before `scan2.10`.
    Separator,
    /// As in `z2.25`, which comes before `z2.5`.
    DecimalPoint,
}

/// The length of the digits in `text` after one of `marks`, with that mark, or else 0.
fn digits_after(text: &str, marks: &[&str]) -> usize {
    let Some(rest) = marks.iter().find_map(|mark| text.strip_prefix(mark)) else { return 0 };
    match rest.bytes().take_while(u8::is_ascii_digit).count() {
        0 => 0,
        digits => text.len() - rest.len() + digits,
    }
}

/// The number that `text` starts with, and what follows it.
fn split_number(text: &str, dot: Dot) -> (i128, &str) {
    let whole = digits_after(text, &[""]);
    let fraction = whole + digits_after(&text[whole..], &["."]);
    if dot == Dot::Separator || fraction == whole {
        let number = text[..whole].parse().unwrap_or(i128::MAX);
        return (number.saturating_mul(ONE), &text[whole..]);
    }
    let (number, rest) = text.split_at(fraction + digits_after(&text[fraction..], &["e-", "e+"]));
    ((number.parse().unwrap_or(f64::MAX) * ONE as f64).round() as i128, rest)
}

fn unsigned_words(path: &Path, dot: Dot) -> Vec<Word> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut words = Vec::new();
    let mut rest = name.as_str();
    while let Some(start) = rest.find(|letter: char| letter.is_ascii_digit()) {
        let (number, after) = split_number(&rest[start..], dot);
        let text = rest[..start].trim_end_matches('+').to_owned();
        words.push(Word { text, number: Some(number) });
        rest = after;
    }
    words.push(Word { text: rest.to_owned(), number: None });
    words
}

/// The words of each file's name.
///
/// A hyphen is a minus sign where another name has a number without it, as `z1` has beside `z-1`,
/// or where it separates nothing, as in `z_-1`.
pub(super) fn words(files: &[PathBuf], dot: Dot) -> Vec<Vec<Word>> {
    let mut names = Vec::from_iter(files.iter().map(|file| unsigned_words(file, dot)));
    let all = names.iter().flat_map(|name| name.iter().enumerate());
    let numbered = all.filter(|(_, word)| word.number.is_some());
    let texts: HashSet<_> = numbered.map(|(at, word)| (at, word.text.clone())).collect();
    for (at, word) in names.iter_mut().flat_map(|name| name.iter_mut().enumerate()) {
        if let (Some(text), Some(number)) = (word.text.strip_suffix('-'), word.number)
            && (texts.contains(&(at, text.to_owned()))
                || text.ends_with(['_', '='])
                || (at == 0 && text.is_empty()))
        {
            *word = Word { text: text.to_owned(), number: Some(-number) };
        }
    }
    names
}
