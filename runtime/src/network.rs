use std::{fmt, str::FromStr, time::Duration};

use crate::{Error, Result};

/// The link between any two nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    latency: Duration,
    gigabits_per_second: f64,
}

impl Network {
    /// InfiniBand EDR: its nominal 100 Gb/s, and a microsecond of latency.
    pub const EDR: Self = Self { latency: Duration::from_micros(1), gigabits_per_second: 100.0 };

    /// A network with this one-way time for an empty message, and this rate in each direction.
    pub fn new(latency: Duration, gigabits_per_second: f64) -> Result<Self> {
        if !(gigabits_per_second.is_finite() && gigabits_per_second > 0.0) {
            let cause = format!("a link's rate must be above 0, not {gigabits_per_second}");
            return Err(Error::invalid("link_gbps", cause));
        }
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

    /// Reads `edr`, or a latency and a rate such as `25us,10Gb/s`.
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
        if text.trim().eq_ignore_ascii_case("edr") {
            return Ok(Self::EDR);
        }
        let parts = text.split_once(',');
        match parts.map(|(time, rate)| (quantity(time, TIMES), quantity(rate, RATES))) {
            Some((Some(latency_us), Some(rate))) => Self::from_micros(latency_us, rate),
            _ => Err(Error::invalid(
                "network",
                format!("{text:?} is not a network; give a latency and a rate, as in 25us,16Gb/s"),
            )),
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}us,{}Gb/s", self.latency_us(), self.gigabits_per_second)
    }
}
