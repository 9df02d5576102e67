//! A calibration as it is stored: in a cluster file, or in a site's model.

use std::collections::BTreeMap;

use framecast_core::compositor::Compositor;
use framecast_core::constants::{Constant, Constants};
use framecast_core::schedule::Scheme;
use framecast_core::statistics::rounded;
#[cfg(feature = "files")]
use serde::{Deserialize, Serialize};

use super::range::{AXES, CalibratedRange, LEAST};
use super::{Fit, Growth, MOST_RIVALS, Part, Rival, Side, Spread};

/// No constant of a real cluster comes near this, and below it no time overflows.
const LARGEST_CONSTANT: f64 = 1e12;

/// Constants by their keys. One that is missing is nominal.
pub(super) type Keyed = BTreeMap<String, f64>;

#[cfg_attr(feature = "files", derive(Serialize, Deserialize))]
#[cfg_attr(feature = "files", serde(deny_unknown_fields))]
pub(super) struct Record {
    pub runs: u32,
    pub origin: String,
    /// The name of the one that the constants are of.
    pub compositor: String,
    pub site_model: Option<String>,
    pub compositing_known: bool,
    #[cfg_attr(feature = "files", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub binned_wait: bool,
    #[cfg_attr(feature = "files", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub merge_in_render: bool,
    pub constants: Keyed,
    pub error_percent: f64,
    pub margin: f64,
    pub render_margin: Option<f64>,
    pub ranges: BTreeMap<String, [f64; 2]>,
    pub schemes: Vec<Scheme>,
    pub sparse: Vec<bool>,
    pub gather: Vec<bool>,
    pub contended: Vec<bool>,
    pub rivals: Vec<RivalRecord>,
    #[cfg_attr(feature = "files", serde(default, skip_serializing_if = "Option::is_none"))]
    pub cliff_gap_mib: Option<[f64; 2]>,
    /// For each doubling, what is added below and above.
    pub growth: BTreeMap<String, Vec<[f64; 2]>>,
}

#[cfg_attr(feature = "files", derive(Serialize, Deserialize))]
#[cfg_attr(feature = "files", serde(deny_unknown_fields))]
pub(super) struct RivalRecord {
    pub weight: f64,
    pub constants: Keyed,
}

/// Format 1, which has one fit.
#[cfg_attr(feature = "files", derive(Deserialize))]
#[cfg_attr(feature = "files", serde(deny_unknown_fields))]
pub(super) struct RecordV1 {
    runs: u32,
    origin: String,
    corrected: bool,
    /// Only those that the runs determined.
    constants: Keyed,
    error_percent: f64,
    local_error_percent: Option<f64>,
    ranges: BTreeMap<String, [f64; 2]>,
    schemes: Vec<Scheme>,
    sparse: Vec<bool>,
    gather: Vec<bool>,
    contended: Vec<bool>,
}

impl RecordV1 {
    /// The one fit as the only rival.
    pub fn migrate(self) -> Record {
        let spare_runs = (self.runs as usize).saturating_sub(self.constants.len());
        // That format stored no margin, and meant this one.
        let floor = 0.05 * (1.0 + 2.0 / spare_runs.max(1) as f64);
        let margin = |percent: f64| (2.06 * percent / 100.0).max(floor);
        let is_of_compositing = |key: &String| named(key).is_ok_and(|own| !own.is_of_render());
        Record {
            runs: self.runs,
            origin: self.origin,
            compositor: if self.corrected { Compositor::STEPWISE } else { Compositor::GENERIC }
                .name
                .to_owned(),
            site_model: None,
            compositing_known: self.corrected || self.constants.keys().any(is_of_compositing),
            binned_wait: true,
            merge_in_render: false,
            constants: self.constants.clone(),
            error_percent: self.error_percent,
            margin: margin(self.error_percent),
            render_margin: self.local_error_percent.map(margin),
            ranges: self.ranges,
            schemes: self.schemes,
            sparse: self.sparse,
            gather: self.gather,
            contended: self.contended,
            rivals: vec![RivalRecord { weight: 1.0, constants: self.constants }],
            cliff_gap_mib: None,
            growth: BTreeMap::new(),
        }
    }
}

fn amount(key: &str, value: f64) -> Result<f64, String> {
    let fits = (0.0..=LARGEST_CONSTANT).contains(&value);
    fits.then_some(value).ok_or_else(|| format!("{key} must be 0 to 1e12, not {value}"))
}

fn named(key: &str) -> Result<Constant, String> {
    let constant = Constant::ALL.into_iter().find(|own| own.key_and_unit().0 == key);
    constant.ok_or_else(|| format!("there is no constant {key:?}"))
}

fn keyed(constants: &Constants) -> Keyed {
    let fitted =
        Constant::ALL.into_iter().filter(|own| constants[*own] != Constants::NOMINAL[*own]);
    fitted.map(|own| (own.key_and_unit().0.to_owned(), constants[own])).collect()
}

fn read_constants(keyed: &Keyed) -> Result<Constants, String> {
    let mut constants = Constants::NOMINAL;
    for (key, value) in keyed {
        constants[named(key)?] = amount(key, *value)?;
    }
    Ok(constants)
}

fn read_rivals(records: &[RivalRecord]) -> Result<Vec<Rival>, String> {
    let total: f64 = records.iter().map(|record| record.weight).sum();
    if records.len() > MOST_RIVALS || (total - 1.0).abs() > 1e-9 {
        return Err(format!("there must be 1 to {MOST_RIVALS} rivals, whose weights add up to 1"));
    }
    let rival = |RivalRecord { weight, constants }: &RivalRecord| {
        Ok(Rival { weight: amount("weight", *weight)?, constants: read_constants(constants)? })
    };
    records.iter().map(rival).collect()
}

/// Such as `frame_above_ranks`.
fn growth_key((part, side): (Part, Side)) -> String {
    let part = if part == Part::Frame { "frame" } else { "compositing" };
    format!("{part}_{}_{}", if side.is_above { "above" } else { "below" }, side.axis.name())
}

fn read_growth(keyed: BTreeMap<String, Vec<[f64; 2]>>) -> Result<Growth, String> {
    let mut growth = Growth::default();
    for (key, steps) in keyed {
        let mut all = Side::all().flat_map(|side| Part::ALL.map(|part| (part, side)));
        let place = all.find(|place| growth_key(*place) == key);
        let place = place.ok_or_else(|| format!("there is no growth {key:?}"))?;
        let spread = |[below, above]: [f64; 2]| {
            Ok(Spread { below: amount(&key, below)?, above: amount(&key, above)? })
        };
        growth.0.insert(place, steps.into_iter().map(spread).collect::<Result<_, String>>()?);
    }
    Ok(growth)
}

impl Record {
    pub fn of(fit: &Fit) -> Self {
        let ranges = AXES.into_iter().zip(fit.range.ranges);
        let rival = |rival: &Rival| RivalRecord {
            weight: rival.weight,
            constants: keyed(&rival.constants),
        };
        let step =
            |spread: &Spread| [spread.below, spread.above].map(|log| (log * 1e3).round() / 1e3);
        let growth = fit.growth.0.iter().filter(|(_, steps)| !steps.is_empty());
        Self {
            runs: fit.runs,
            origin: fit.origin.clone(),
            compositor: fit.compositor.name.to_owned(),
            site_model: fit.site_model.clone(),
            compositing_known: fit.knows_compositor,
            binned_wait: fit.binned_wait,
            merge_in_render: fit.merge_in_render,
            constants: keyed(&fit.compositor.constants),
            error_percent: rounded(100.0 * fit.error),
            margin: rounded(fit.margin),
            render_margin: fit.render_margin.map(rounded),
            ranges: ranges
                .filter_map(|((name, _), range)| Some((name.to_owned(), range?)))
                .collect(),
            schemes: fit.range.schemes.clone(),
            sparse: fit.range.sparse.clone(),
            gather: fit.range.gather.clone(),
            contended: fit.range.contended.clone(),
            rivals: fit.rivals.iter().map(rival).collect(),
            cliff_gap_mib: fit.cliff_gap_mib,
            growth: growth
                .map(|(place, steps)| (growth_key(*place), steps.iter().map(step).collect()))
                .collect(),
        }
    }

    pub fn read(self) -> Result<Fit, String> {
        let mut compositor = Compositor::named(&self.compositor)
            .ok_or_else(|| format!("there is no compositor {:?}", self.compositor))?;
        compositor.constants = read_constants(&self.constants)?;
        let mut range = CalibratedRange {
            ranges: Default::default(),
            schemes: self.schemes,
            sparse: self.sparse,
            gather: self.gather,
            contended: self.contended,
        };
        for (key, [low, high]) in self.ranges {
            let axis = AXES
                .iter()
                .position(|(name, _)| *name == key)
                .filter(|_| LEAST <= low && low <= high);
            let axis = axis.ok_or_else(|| format!("{key:?} cannot range from {low} to {high}"))?;
            range.ranges[axis] = Some([low, high]);
        }
        let render_margin = self.render_margin.map(|margin| amount("render_margin", margin));
        let has_rays = compositor.constants.local().iter().any(|ns| *ns > 0.0);
        Ok(Fit {
            runs: self.runs,
            origin: self.origin,
            compositor,
            site_model: self.site_model,
            rivals: read_rivals(&self.rivals)?,
            knows_compositor: self.compositing_known,
            binned_wait: self.binned_wait,
            merge_in_render: self.merge_in_render,
            size_factors: None,
            cliff_gap_mib: self.cliff_gap_mib,
            error: amount("error_percent", self.error_percent)? / 100.0,
            margin: amount("margin", self.margin)?,
            render_margin: render_margin.transpose()?.filter(|_| has_rays),
            range,
            growth: read_growth(self.growth)?,
        })
    }
}
