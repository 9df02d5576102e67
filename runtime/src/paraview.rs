//! What is particular to ParaView: its compositor's fixed settings, its own cost for a frame, and
//! its interactive frames.

use std::borrow::Cow;

use framecast_core::renderer::{PARAVIEW, is_paraview};
use framecast_core::schedule::Scheme;
use framecast_core::settings::PartialSettings;

use crate::error::{Error, Result};
use crate::image::{Image, PixelFormat};
use crate::query::Query;

/// What IceT took to blend a pixel on one server: the mean in `models/runs/icet/memory.csv`.
pub(crate) const BLEND_NS: f64 = 3.0;
/// What a parallel frame takes beyond its render and IceT, for each pixel of the window. In the job
/// logs of TACC's SVBench, an empty 1920x1080 frame takes 14 ms, of which IceT's cost is 1.5.
pub(crate) const ASSUMED_WINDOW_NS: f64 = 6.0;
/// ParaView's default `ImageReductionFactor`.
const IMAGE_REDUCTION: u32 = 2;

/// `renderer` with ParaView's own spelling, if it is ParaView or one of its programs.
pub(crate) fn spelt_as_usual(renderer: &str) -> Cow<'_, str> {
    let text = renderer.trim();
    let version = |name: &str| {
        let (start, rest) = text.split_at_checked(name.len())?;
        let version = rest.trim_start_matches([' ', '-', '_', '/', 'v', 'V']);
        let is_version = version.chars().next().is_none_or(|first| first.is_ascii_digit());
        (start.eq_ignore_ascii_case(name) && is_version).then_some(version)
    };
    match [PARAVIEW, "pvbatch", "pvserver"].into_iter().find_map(version) {
        Some("") => PARAVIEW.into(),
        Some(version) => format!("{PARAVIEW} {version}").into(),
        None => renderer.into(),
    }
}

/// How ParaView sets IceT up for a volume.
pub(crate) fn icet_settings() -> PartialSettings {
    PartialSettings {
        scheme: Some(Scheme::RadixK),
        pixel_bytes: Some(PixelFormat::Rgba8.bytes()),
        sparse: Some(true),
        gather: Some(true),
        blend_ns: Some(BLEND_NS),
        ..PartialSettings::default()
    }
}

/// What `stated` says of the machines and the data, and not of how another renderer composites.
pub(crate) fn without_compositor(stated: PartialSettings) -> PartialSettings {
    PartialSettings {
        scheme: None,
        pixel_bytes: None,
        sparse: None,
        gather: None,
        blend_ns: None,
        ..stated
    }
}

/// Fails if `stated` has a setting that ParaView cannot have.
pub(crate) fn check(stated: &PartialSettings) -> Result<()> {
    let own = icet_settings();
    if let Some(scheme) = stated.scheme.filter(|scheme| Some(*scheme) != own.scheme) {
        let cause = format!(
            "ParaView composites with IceT's radix-k, and cannot use {scheme}; leave the scheme out"
        );
        return Err(Error::invalid("scheme", cause));
    }
    if let Some(bytes) = stated.pixel_bytes.filter(|bytes| Some(*bytes) != own.pixel_bytes) {
        let pixel = PixelFormat::from_bytes(bytes)?;
        let cause = format!(
            "ParaView composites a volume in rgba8, and cannot use {pixel}; leave the pixel out"
        );
        return Err(Error::invalid("pixel_bytes", cause));
    }
    if stated.gather == Some(false) {
        let cause = "ParaView always gathers the image on rank 0; leave that setting out";
        return Err(Error::invalid("gather", cause));
    }
    if let Some(gpus) = stated.gpus.filter(|gpus| *gpus > 1) {
        let cause = format!(
            "a rank of ParaView draws on one GPU, not {gpus}; give them as ranks per node instead"
        );
        return Err(Error::invalid("gpus", cause));
    }
    Ok(())
}

impl Query {
    /// Sets whether it is about ParaView's interactive frames, which are drawn at half the image's
    /// width and height while the camera moves. By default it is about still frames.
    ///
    /// Stated render times must be those of such frames. A profile gives its own for either kind.
    ///
    /// ```
    /// use framecast::{Image, Predictor, Query};
    ///
    /// let query = Query::new(Image::new(3840, 2160)?, 16, "20:35:60".parse()?)?;
    /// let still = query.with_renderer("paraview");
    /// let frames = Predictor::embedded()?.predict_batch(&[still.clone(), still.with_interactive(true)])?;
    /// assert_eq!(frames[1].settings().drawn_image(), Image::new(1920, 1080)?);
    /// assert!(frames[1].composite() < frames[0].composite());
    /// # Ok::<(), framecast::Error>(())
    /// ```
    #[must_use]
    pub fn with_interactive(self, is_interactive: bool) -> Self {
        Self { is_interactive, ..self }
    }

    /// Sets what a parallel frame of ParaView takes beyond its render times and IceT, in nanoseconds
    /// for each pixel of the image. The default is the profile's, or else 6, with a warning.
    ///
    /// It has no effect on another renderer, or on a calibrated cluster, whose constants hold it.
    pub fn with_window_ns(self, window_ns: f64) -> Result<Self> {
        if !(0.0..=1e9).contains(&window_ns) {
            let cause = format!("a pixel of the window takes 0 to 1e9 ns, not {window_ns}");
            return Err(Error::invalid("window_ns", cause));
        }
        Ok(Self { window_ns: Some(window_ns), ..self })
    }

    /// Whether it is about interactive frames.
    pub fn is_interactive(&self) -> bool {
        self.is_interactive
    }

    /// Whether it names ParaView or IceT, and states nothing that ParaView's IceT does not do.
    pub(crate) fn suits_icet(&self) -> bool {
        let uses_icet = |name: &str| is_paraview(name) || name.eq_ignore_ascii_case("IceT");
        self.renderer().is_some_and(uses_icet) && check(&self.stated).is_ok()
    }

    /// The image that is drawn and composited.
    pub(crate) fn drawn_image(&self) -> Image {
        if self.is_interactive { self.image.reduced(IMAGE_REDUCTION) } else { self.image }
    }

    /// The image at which its profile is asked for times. One that timed interactive frames knows
    /// them by their window.
    pub(crate) fn profiled_image(&self) -> Image {
        let knows_both = self.profile.as_ref().is_some_and(|own| own.has_interactive_times());
        if knows_both { self.image } else { self.drawn_image() }
    }
}
