//! The CF conventions of NetCDF and xarray: packed numbers, fill values and coordinates.

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::rectilinear::even_step;
use crate::volume::container::{Array, Axis};
use crate::volume::{LONGEST_SIDE, Scalar, Scaling};

/// An array's attributes, in any of the formats that have them.
pub(super) type Attributes = Map<String, Value>;

/// The finite numbers of an attribute, which may be one or a list.
pub(super) fn numbers(attributes: &Attributes, name: &str) -> Vec<f64> {
    match attributes.get(name) {
        Some(Value::Array(list)) => list.iter().filter_map(Value::as_f64).collect(),
        value => value.and_then(Value::as_f64).into_iter().collect(),
    }
}

pub(super) fn text<'a>(attributes: &'a Attributes, name: &str) -> Option<&'a str> {
    attributes.get(name)?.as_str()
}

/// What NetCDF writes where a program wrote nothing.
fn default_fill(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::I8 => -127.0,
        Scalar::U8 => 255.0,
        Scalar::I16 => -32767.0,
        Scalar::U16 => 65535.0,
        Scalar::I32 => -2_147_483_647.0,
        Scalar::U32 => u32::MAX.into(),
        Scalar::I64 => (i64::MIN + 2) as f64,
        Scalar::U64 => (u64::MAX - 1) as f64,
        Scalar::F32 | Scalar::F64 => 9.969_209_968_386_869e36,
    }
}

/// Reads the array's type, scale, offset, fill values and valid range from its `attributes`.
pub(super) fn unpack(array: &mut Array, attributes: &Attributes) -> Result<()> {
    let declared = array.element.scalar;
    let is_unsigned = text(attributes, "_Unsigned").is_some_and(|t| t.eq_ignore_ascii_case("true"));
    let scalar = match declared {
        Scalar::I8 if is_unsigned => Scalar::U8,
        Scalar::I16 if is_unsigned => Scalar::U16,
        Scalar::I32 if is_unsigned => Scalar::U32,
        _ => declared,
    };
    // A number that the type cannot hold is in other units than the stored ones, and is left out.
    let stored = |number: f64| match scalar {
        Scalar::F32 => Some(f64::from(number as f32)),
        Scalar::F64 => Some(number),
        _ if scalar != declared && number < 0.0 => {
            Some(number + 256_f64.powi(scalar.bytes() as i32))
        }
        _ => scalar.push_parsed(&number.to_string(), &mut Vec::new()).map(|()| number),
    };
    let stored_numbers = |name: &str| numbers(attributes, name).into_iter().filter_map(stored);

    let valid = match stored_numbers("valid_range").collect::<Vec<_>>()[..] {
        [least, most] => [least, most],
        _ => [
            stored_numbers("valid_min").next().unwrap_or(f64::NEG_INFINITY),
            stored_numbers("valid_max").next().unwrap_or(f64::INFINITY),
        ],
    };
    let mut fills: Vec<f64> = stored_numbers("_FillValue").collect();
    if fills.is_empty() {
        // Bytes have no number to spare, unless a valid range says so.
        let is_spare = |fill: &f64| scalar.bytes() > 1 || !(valid[0]..=valid[1]).contains(fill);
        fills.extend(stored(default_fill(declared)).filter(is_spare));
    }
    fills.extend(stored_numbers("missing_value"));
    fills.dedup();

    let number = |name: &str, default: f64| match attributes.get(name) {
        None | Some(Value::Null) => Ok(default),
        Some(_) => numbers(attributes, name).first().copied().with_context(|| {
            format!("its {name} is not a finite number; correct it, or remove it")
        }),
    };
    array.scaling = Scaling::new(number("scale_factor", 1.0)?, number("add_offset", 0.0)?)?;
    array.element.scalar = scalar;
    array.valid = valid.iter().any(|end| end.is_finite()).then_some(valid);
    array.fills = fills;
    Ok(())
}

/// Whether an array of these `lengths` can be the coordinates of `axis`, and they are of use.
pub(super) fn can_place(axis: &Axis, lengths: &[u64]) -> bool {
    lengths == [axis.length] && axis.series().is_none() && axis.length <= LONGEST_SIDE.into()
}

/// Takes the step and the unit of `axis` from its `coordinates`, which have these `attributes`.
pub(super) fn place(
    axis: &mut Axis,
    mut coordinates: Array,
    attributes: &Attributes,
) -> Result<()> {
    let values = unpack(&mut coordinates, attributes).and_then(|()| coordinates.values());
    let values = values.with_context(|| format!("its coordinates {:?}", axis.name))?;
    // Coordinates that were declared but never written say nothing.
    if let [first, .., last] = values[..]
        && first != last
    {
        axis.step = Some((last - first) / (values.len() - 1) as f64);
        axis.is_uneven = even_step(&axis.name, &values).is_err();
        let unit = text(attributes, "units").filter(|unit| !unit.is_empty());
        axis.unit =
            unit.map(|unit| if unit.starts_with("degree") { "degrees" } else { unit }.into());
    }
    Ok(())
}
