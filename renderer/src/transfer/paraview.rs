//! ParaView's presets, as it exports them in JSON.

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::curve::{Curve, Point};
use super::{Space, Transfer, named};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Preset {
    #[serde(default)]
    name: String,
    color_space: Option<String>,
    #[serde(rename = "HSVWrap")]
    hsv_wrap: Option<serde_json::Value>,
    #[serde(rename = "RGBPoints")]
    rgb_points: Option<Vec<f64>>,
    points: Option<Vec<f64>>,
}

impl Preset {
    fn space(&self) -> Result<Space> {
        let name = self.color_space.as_deref().unwrap_or("RGB");
        let wraps = self.hsv_wrap.as_ref().is_some_and(|flag| *flag == true || *flag == 1);
        Ok(match name.to_lowercase().as_str() {
            "rgb" => Space::Rgb,
            "hsv" => Space::Hsv { wraps },
            "wrapped" => Space::Hsv { wraps: true },
            "lab" | "cielab" | "lab/ciede2000" | "ciede2000" => Space::Lab,
            "diverging" => Space::Diverging,
            "step" => Space::Step,
            _ => bail!("its ColorSpace {name:?} is not read; use RGB, HSV, Lab, Diverging or Step"),
        })
    }
}

pub(super) fn read(text: &str) -> Result<Transfer> {
    let presets: serde_json::Result<Vec<Preset>> = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text),
        false => serde_json::from_str(text).map(|preset| vec![preset]),
    };
    let presets = presets.context("it is not a ParaView preset; export one again")?;
    let [preset] = &presets[..] else {
        let names: Vec<&str> = presets.iter().take(5).map(|preset| &*preset.name).collect();
        bail!("it has {} presets, such as {names:?}; export one alone", presets.len());
    };
    let colours = preset.rgb_points.as_ref();
    let colours = colours
        .context("it has no RGBPoints; export a ParaView preset that is no list of categories")?;
    let colour = Curve::read(colours, Point::straight).context("RGBPoints")?;
    let Some(opacities) = &preset.points else {
        // A map of colours alone has no units.
        let (colour, space) = (colour.normalised(), preset.space()?);
        return Ok(Transfer { colour, space, ..named::default() });
    };
    let point =
        |at, [value, midpoint, sharpness]: [f64; 3]| Point { at, value, midpoint, sharpness };
    Transfer::in_own_values(
        colour,
        preset.space()?,
        Curve::read(opacities, point).context("Points")?,
    )
}
