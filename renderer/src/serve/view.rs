//! What all viewers see, and how one of them changes it.

use anyhow::{Context, Result, ensure};
use framecast::{Image, Scheme};
use framecast_core::orbit::{Camera, Vector};
use serde::{Deserialize, Serialize};

use crate::scene::ZOOMS;

/// This bounds the memory that a click can ask of the ranks.
const LONGEST_SIDE: u32 = 4096;

/// Fails if the operator would not stream an image of this size.
pub fn check_size(image: Image) -> Result<()> {
    ensure!(
        image.width().max(image.height()) <= LONGEST_SIDE,
        "{image} is over serve's limit of {LONGEST_SIDE} pixels a side; use a smaller image"
    );
    Ok(())
}

/// Everything that the page can set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// Degrees around the y axis.
    pub azimuth: f64,
    /// Degrees above the XZ plane.
    pub elevation: f64,
    /// As in a [`Style`](crate::scene::Style).
    pub zoom: f64,
    /// A place in the painter's list of transfer functions.
    pub transfer: usize,
    /// The picture's size.
    #[serde(with = "as_text")]
    pub image: Image,
    /// How the ranks composite.
    #[serde(with = "as_text")]
    pub scheme: Scheme,
    /// Whether each rank's brick has that rank's colour.
    pub tint: bool,
    /// Whether the camera turns by itself.
    pub orbit: bool,
}

/// A message from the page. The camera's changes are relative, so those of two viewers add up.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Request {
    /// A picture has been shown, so another may come.
    Next,
    /// Degrees of azimuth and of elevation.
    Turn([f64; 2]),
    /// A factor.
    Zoom(f64),
    /// Back to the first camera.
    Reset,
    /// A name to look up. It is never parsed as `--transfer` is, which may name a file.
    Transfer(String),
    Image(#[serde(with = "as_text")] Image),
    Scheme(#[serde(with = "as_text")] Scheme),
    Tint(bool),
    Orbit(bool),
}

impl View {
    /// Its camera, around a volume of this `extent`.
    pub(super) fn camera(&self, extent: Vector) -> Camera {
        Camera::around(extent, self.zoom, self.azimuth, self.elevation)
    }

    /// The first view.
    pub fn new(image: Image, zoom: f64) -> Self {
        let azimuth = 0.0;
        let elevation = 0.0;
        let scheme = Scheme::default();
        Self { azimuth, elevation, zoom, transfer: 0, image, scheme, tint: false, orbit: false }
    }

    pub(super) fn turn(&mut self, [azimuth, elevation]: [f64; 2]) {
        self.azimuth = (self.azimuth + azimuth).rem_euclid(360.0);
        self.elevation = (self.elevation + elevation).clamp(-90.0, 90.0);
    }

    /// Does what `request` says, or fails and stays as it is.
    pub(super) fn apply(&mut self, request: Request, first: &Self, names: &[String]) -> Result<()> {
        match request {
            Request::Next => {}
            Request::Turn(degrees) => self.turn(degrees),
            Request::Zoom(factor) => {
                ensure!(factor > 0.0, "a zoom's factor must be above 0");
                self.zoom = (self.zoom * factor).clamp(*ZOOMS.start(), *ZOOMS.end());
            }
            Request::Reset => {
                (self.azimuth, self.elevation) = (first.azimuth, first.elevation);
                self.zoom = first.zoom;
            }
            Request::Transfer(name) => {
                self.transfer = (names.iter().position(|known| *known == name))
                    .with_context(|| format!("no such transfer; use {}", names.join(", ")))?;
            }
            Request::Image(image) => {
                check_size(image)?;
                self.image = image;
            }
            Request::Scheme(scheme) => self.scheme = scheme,
            Request::Tint(tint) => self.tint = tint,
            Request::Orbit(orbit) => self.orbit = orbit,
        }
        Ok(())
    }
}

/// A value as it is written on the command line.
mod as_text {
    use std::{fmt::Display, str::FromStr};

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(value)
    }

    pub fn deserialize<'de, T: FromStr<Err: Display>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<T, D::Error> {
        String::deserialize(from)?.parse().map_err(D::Error::custom)
    }
}
