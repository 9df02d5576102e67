use std::{fmt, str::FromStr};

use crate::{Error, Result};

/// How the ranks' images become one.
///
/// ```
/// use framecast::Scheme;
///
/// assert_eq!("2-3-swap".parse::<Scheme>()?, Scheme::TwoThreeSwap);
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// All ranks send their image to rank 0.
    Naive,
    /// Each rank owns a part of the image and gets it from all others.
    DirectSend,
    /// Pairs swap halves; an odd group's last three ranks merge into two.
    BinarySwap,
    /// Groups merge in twos and threes, so that every rank works at any count.
    #[default]
    TwoThreeSwap,
    /// Direct-send in groups, one round for each factor of the rank count.
    RadixK,
}

impl Scheme {
    /// Every scheme.
    pub const ALL: &'static [Self] =
        &[Self::Naive, Self::DirectSend, Self::BinarySwap, Self::TwoThreeSwap, Self::RadixK];

    fn name(self) -> &'static str {
        match self {
            Self::Naive => "naive",
            Self::DirectSend => "direct-send",
            Self::BinarySwap => "binary-swap",
            Self::TwoThreeSwap => "2-3-swap",
            Self::RadixK => "radix-k",
        }
    }
}

impl FromStr for Scheme {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_lowercase().replace([' ', '_'], "-");
        let found = Self::ALL.iter().find(|scheme| scheme.name() == name);
        found.copied().ok_or_else(|| {
            let names: Vec<&str> = Self::ALL.iter().map(|scheme| scheme.name()).collect();
            let cause = format!("{text:?} is not a scheme; use one of {}", names.join(", "));
            Error::invalid("scheme", cause)
        })
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
