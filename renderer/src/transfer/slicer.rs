//! 3D Slicer's volume properties (`.vp`): six settings of shading, and then three functions.

use anyhow::{Context, Result, bail, ensure};

use super::curve::{Curve, Point};
use super::{Space, Transfer};

/// A function's numbers, which follow their count.
fn numbers(line: &str) -> Result<Vec<f64>> {
    let number =
        |word: &str| word.parse().ok().with_context(|| format!("{word:.40?} is not a number"));
    let mut numbers = line.split_whitespace().map(number).collect::<Result<Vec<f64>>>()?;
    let (stated, found) = (numbers.remove(0), numbers.len());
    ensure!(stated == found as f64, "it announces {stated} numbers and has {found}; save it again");
    Ok(numbers)
}

pub(super) fn read(text: &str) -> Result<Transfer> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    // The opacity by gradient is not used, since the raycaster takes no gradients.
    let [_, _, _, _, _, _, opacity, _, colour] = lines.collect::<Vec<(u32, &str)>>()[..] else {
        bail!(
            "it is neither ParaView's JSON nor the nine lines of 3D Slicer's .vp; export it again"
        );
    };
    let opacities = numbers(opacity.1)
        .and_then(|numbers| Curve::read(&numbers, |at, [value]| Point::straight(at, value)))
        .with_context(|| format!("line {}, the opacity", opacity.0))?;
    let colours = numbers(colour.1)
        .and_then(|numbers| Curve::read(&numbers, Point::straight))
        .with_context(|| format!("line {}, the colour", colour.0))?;
    Transfer::in_own_values(colours, Space::Rgb, opacities)
}
