//! Reading and writing the keys of a model's metadata.

use std::fmt::Display;
use std::str::FromStr;

use crate::internal::time::rounded;
use crate::{Error, ModelFault, Result};

/// One key and its value.
pub(super) fn entry(key: &str, value: impl Display) -> (String, String) {
    (key.to_owned(), value.to_string())
}

/// The key and value that [`Entries::range`] reads.
pub(super) fn range_entry((name, [low, high]): (&str, [f64; 2])) -> (String, String) {
    let short = |end: f64| if end.fract() == 0.0 { end } else { rounded(end) };
    (format!("range.{name}"), format!("{}..{}", short(low), short(high)))
}

pub(super) fn amount(text: &str) -> Option<f64> {
    let value: f64 = text.parse().ok()?;
    (0.0..=1e9).contains(&value).then_some(value)
}

/// Metadata that is being read.
pub(super) struct Entries<'a> {
    pub name: &'a str,
    pub pairs: &'a [(String, String)],
}

impl Entries<'_> {
    pub fn wrong(&self, cause: String) -> Error {
        Error::model(self.name, ModelFault::Damaged, cause)
    }

    pub fn read<T>(&self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let Some((_, text)) = self.pairs.iter().find(|(found, _)| found == key) else {
            return Err(self.wrong(format!("its metadata has no {key:?}")));
        };
        parse(text).ok_or_else(|| self.wrong(format!("its {key:?} cannot be {text:?}")))
    }

    pub fn get<T: FromStr>(&self, key: &str) -> Result<T> {
        self.read(key, |text| text.parse().ok())
    }

    pub fn amount(&self, key: &str) -> Result<f64> {
        self.read(key, amount)
    }

    pub fn optional_amount(&self, key: &str) -> Result<Option<f64>> {
        let is_there = self.pairs.iter().any(|(found, _)| found == key);
        is_there.then(|| self.amount(key)).transpose()
    }

    pub fn range(&self, name: &str) -> Result<[f64; 2]> {
        self.read(&format!("range.{name}"), |text| {
            let (low, high) = text.split_once("..")?;
            Some([amount(low)?, amount(high)?]).filter(|[low, high]| low <= high)
        })
    }

    /// The range of each input, once the model has said that these are its inputs.
    pub fn input_ranges<const N: usize>(&self, names: [&str; N]) -> Result<[[f64; 2]; N]> {
        self.read("inputs", |listed| (listed == names.join(",")).then_some(()))?;
        let mut ranges = [[0.0; 2]; N];
        for (range, name) in ranges.iter_mut().zip(names) {
            *range = self.range(name)?;
        }
        Ok(ranges)
    }
}
