use std::{fmt, str::FromStr, time::Duration};

use crate::internal::setup::check_rate;
use crate::{Error, Result};

/// The link between any two nodes.
///
/// ```
/// use framecast::Network;
/// use std::time::Duration;
///
/// assert_eq!("edr".parse::<Network>()?, Network::EDR);
/// assert_eq!("25us,2GB/s".parse::<Network>()?, Network::new(Duration::from_micros(25), 16.0)?);
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    latency: Duration,
    gigabits_per_second: f64,
}

impl Network {
    /// Gigabit Ethernet, with TCP.
    pub const GBE_1: Self = Self::preset(50_000, 0.94);
    /// 10 Gb Ethernet, with TCP.
    pub const GBE_10: Self = Self::preset(25_000, 9.4);
    /// 25 Gb Ethernet, with RDMA (RoCE).
    pub const GBE_25: Self = Self::preset(1_400, 25.0);
    /// 100 Gb Ethernet, with RDMA (RoCE).
    pub const GBE_100: Self = Self::preset(1_400, 100.0);
    /// InfiniBand DDR.
    pub const DDR: Self = Self::preset(2_000, 16.0);
    /// InfiniBand QDR.
    pub const QDR: Self = Self::preset(1_500, 32.0);
    /// InfiniBand FDR.
    pub const FDR: Self = Self::preset(1_000, 54.5);
    /// InfiniBand EDR.
    pub const EDR: Self = Self::preset(1_000, 100.0);
    /// InfiniBand HDR.
    pub const HDR: Self = Self::preset(1_000, 200.0);
    /// InfiniBand NDR.
    pub const NDR: Self = Self::preset(1_000, 400.0);

    /// Each preset with its name, the slowest first. `docs/predicting.md` gives their sources.
    pub const PRESETS: &'static [(&'static str, Self)] = &[
        ("1gbe", Self::GBE_1),
        ("10gbe", Self::GBE_10),
        ("ddr", Self::DDR),
        ("25gbe", Self::GBE_25),
        ("qdr", Self::QDR),
        ("fdr", Self::FDR),
        ("100gbe", Self::GBE_100),
        ("edr", Self::EDR),
        ("hdr", Self::HDR),
        ("ndr", Self::NDR),
    ];

    const fn preset(latency_ns: u64, gigabits_per_second: f64) -> Self {
        Self { latency: Duration::from_nanos(latency_ns), gigabits_per_second }
    }

    /// A network with this one-way time for an empty message, and this rate in each direction.
    pub fn new(latency: Duration, gigabits_per_second: f64) -> Result<Self> {
        check_rate("link_gbps", gigabits_per_second)?;
        Ok(Self { latency, gigabits_per_second })
    }

    pub(crate) fn from_micros(latency_us: f64, gigabits_per_second: f64) -> Result<Self> {
        let latency = Duration::try_from_secs_f64(latency_us / 1e6).map_err(|_| {
            let cause = format!("{latency_us} is not a latency; give microseconds, 0 or more");
            Error::invalid("latency_us", cause)
        })?;
        Self::new(latency, gigabits_per_second)
    }

    /// One-way time of an empty message.
    pub fn latency(self) -> Duration {
        self.latency
    }

    /// What one node can send while it also receives.
    pub fn gigabits_per_second(self) -> f64 {
        self.gigabits_per_second
    }

    pub(crate) fn latency_us(self) -> f64 {
        self.latency.as_nanos() as f64 / 1e3
    }
}

/// The number before one of `units`, times that unit's factor.
///
/// Case counts: `GB/s` is eight times `Gb/s`.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    units.iter().find_map(|(unit, factor)| {
        let number: f64 = text.trim().strip_suffix(unit)?.trim().parse().ok()?;
        Some(number * factor)
    })
}

impl FromStr for Network {
    type Err = Error;

    /// Reads a preset's name, such as `edr`, or a latency and a rate such as `25us,10Gb/s`.
    fn from_str(text: &str) -> Result<Self> {
        const TIMES: &[(&str, f64)] = &[("ns", 1e-3), ("us", 1.0), ("µs", 1.0), ("ms", 1e3)];
        const RATES: &[(&str, f64)] = &[
            ("Mb/s", 1e-3),
            ("Mbps", 1e-3),
            ("Gb/s", 1.0),
            ("Gbps", 1.0),
            ("MB/s", 8e-3),
            ("GB/s", 8.0),
        ];
        let named = Self::PRESETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        if let Some((_, network)) = named {
            return Ok(*network);
        }
        let parts = text.split_once(',');
        match parts.map(|(time, rate)| (quantity(time, TIMES), quantity(rate, RATES))) {
            Some((Some(latency_us), Some(rate))) => Self::from_micros(latency_us, rate),
            _ => Err(Error::invalid(
                "network",
                format!(
                    "{text:?} is not a network; give one of {}, or a latency and a rate, as in 25us,16Gb/s",
                    Vec::from_iter(Self::PRESETS.iter().map(|(name, _)| *name)).join(", ")
                ),
            )),
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}us,{}Gb/s", self.latency_us(), self.gigabits_per_second)
    }
}
