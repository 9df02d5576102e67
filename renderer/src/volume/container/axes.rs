//! Which of an array's axes are x, y and z, and how far apart their samples are.

use anyhow::{Result, bail};

use super::{Choices, Series};

/// The names of x, y and z: OME's, and those that are customary in NetCDF files.
const SPACE_NAMES: [&str; 3] = [
    "x,nx,lon,longitude,rlon,west_east,west_east_stag",
    "y,ny,lat,latitude,rlat,south_north,south_north_stag",
    "z,nz,lev,level,plev,pressure_level,depth,height,altitude,bottom_top,bottom_top_stag",
];
const IMAGE_NAMES: [&str; 3] = ["width", "height", "z,depth"];
const TIME_NAMES: &str = "t,time,times,valid_time";
const CHANNEL_NAMES: &str = "c,channel,channels,component,components,s";
/// A last axis of up to this length may hold a voxel's colours or components.
const MOST_COMPONENTS: u64 = 4;
/// The names of each unit of length, with its metres.
const LENGTH_UNITS: [(&str, f64); 7] = [
    ("å,angstrom", 1e-10),
    ("nm,nanometer", 1e-9),
    ("um,µm,μm,micron,microns,micrometer", 1e-6),
    ("mm,millimeter", 1e-3),
    ("cm,centimeter", 1e-2),
    ("m,meter,meters,metre,metres", 1.0),
    ("km,kilometer,kilometers", 1e3),
];

fn is_among(name: &str, names: &str) -> bool {
    let name = name.trim().to_lowercase();
    names.split(',').any(|known| known == name)
}

/// One axis of an array.
#[derive(Clone, Debug, Default)]
pub(in crate::volume) struct Axis {
    /// Empty if the metadata has none.
    pub name: String,
    pub length: u64,
    /// The distance between its samples.
    pub step: Option<f64>,
    pub unit: Option<String>,
    /// Whether `step` is only the mean of distances that differ.
    pub is_uneven: bool,
}

impl Axis {
    pub fn new(name: &str, length: u64) -> Self {
        Self { name: name.to_owned(), length, ..Self::default() }
    }

    pub fn unnamed(lengths: &[u64]) -> Vec<Self> {
        lengths.iter().map(|length| Self::new("", *length)).collect()
    }

    /// What it runs through, if its name says that this is not space.
    pub fn series(&self) -> Option<Series> {
        if is_among(&self.name, TIME_NAMES) {
            Some(Series::TimeStep)
        } else {
            is_among(&self.name, CHANNEL_NAMES).then_some(Series::Channel)
        }
    }

    fn metres_per_unit(&self) -> Option<f64> {
        let unit = self.unit.as_ref()?;
        LENGTH_UNITS.iter().find(|(names, _)| is_among(unit, names)).map(|(_, metres)| *metres)
    }
}

/// The indices of x, y and z. Axes whose names say so come first, and then the last ones.
pub(super) fn spatial_axes(
    axes: &[Axis],
    choices: &Choices,
    warnings: &mut Vec<String>,
) -> Result<[usize; 3]> {
    let named = |names: &str| axes.iter().position(|axis| is_among(&axis.name, names));
    // Beside a width, a height is an image's, and not an altitude.
    let is_image = named("width").is_some();
    let mut found = if is_image { IMAGE_NAMES } else { SPACE_NAMES }.map(named);
    let is_spare =
        |index: &usize| !found.contains(&Some(*index)) && axes[*index].series().is_none();
    let mut spare: Vec<usize> = (0..axes.len()).filter(is_spare).collect();
    let lacking = found.iter().filter(|index| index.is_none()).count();
    while spare.len() > lacking
        && let Some(single) = spare.iter().position(|index| axes[*index].length == 1)
    {
        spare.remove(single);
    }
    for index in &mut found {
        *index = index.or_else(|| spare.pop());
    }

    // Unless they are told otherwise, ImageJ and tifffile save a stack as frames or channels.
    let is_free = |index: &usize| {
        let axis = &axes[*index];
        let is_chosen = axis.series().is_some_and(|series| choices.of(series).is_some());
        axis.length > 1 && !is_chosen && !found.contains(&Some(*index))
    };
    let free: Vec<usize> = (0..axes.len()).filter(is_free).collect();
    if let (true, &[only]) = (found[2].is_none_or(|z| axes[z].length == 1), &free[..]) {
        let Axis { name, length, .. } = &axes[only];
        warnings.push(format!(
            "it has no depth, so the {length} images along its axis {name:?} are stacked as z; \
             if they are not slices, name a 3-D volume"
        ));
        found[2] = Some(only);
    }
    let [Some(x), Some(y), Some(z)] = found else {
        bail!("its array of {} has no three axes in space; give a 3-D volume", shape_text(axes));
    };
    let is_series = |index: &usize| ![x, y, z].contains(index) && axes[*index].name.is_empty();
    let longest_series = (0..axes.len()).filter(is_series).map(|index| axes[index].length).max();
    if axes[x].name.is_empty()
        && axes[x].length <= MOST_COMPONENTS
        && longest_series > Some(MOST_COMPONENTS)
    {
        warnings.push(format!(
            "its array of {} names no axes, so the last is x, and only {} voxels wide; \
             if that holds colours or components, move it to the front",
            shape_text(axes),
            axes[x].length
        ));
    }
    Ok([x, y, z])
}

/// The lengths of the axes in their order, with any names.
pub(super) fn shape_text(axes: &[Axis]) -> String {
    let named = |axis: &Axis| match axis.name.as_str() {
        "" => axis.length.to_string(),
        name => format!("{:.40}={}", name.escape_debug().to_string(), axis.length),
    };
    format!("({})", axes.iter().map(named).collect::<Vec<_>>().join(", "))
}

/// The sides of a voxel, in the unit of x.
pub(super) fn spacing(axes: [&Axis; 3], warnings: &mut Vec<String>) -> [f64; 3] {
    let step = |axis: &Axis| axis.step.filter(|step| step.is_normal() && axis.series().is_none());
    let with_units = axes.into_iter().filter(|axis| axis.unit.is_some() && step(axis).is_some());
    let with_units: Vec<&Axis> = with_units.collect();
    let units: Vec<&str> = with_units.iter().filter_map(|axis| axis.unit.as_deref()).collect();
    let are_lengths = with_units.iter().all(|axis| axis.metres_per_unit().is_some());
    if !are_lengths && units.iter().any(|unit| *unit != units[0]) {
        warnings.push(format!(
            "its axes are in the units {units:?}, so its voxels are drawn as cubes; \
             --spacing gives them another shape"
        ));
        return [1.0; 3];
    }
    for axis in axes.into_iter().filter(|axis| axis.is_uneven && step(axis).is_some()) {
        warnings.push(format!(
            "its {:?} coordinates are not evenly spaced, and are drawn at their mean step; \
             resample it for a true shape",
            axis.name
        ));
    }
    let common = with_units.first().and_then(|axis| axis.metres_per_unit());
    axes.map(|axis| {
        let factor = axis.metres_per_unit().zip(common).map_or(1.0, |(own, common)| own / common);
        step(axis).map_or(1.0, |step| step * factor)
    })
}
