use std::{fmt, time::Duration};

use framecast_core::cost::Cost;
use framecast_core::time::duration;

use crate::evidence::{Evidence, Frame, Margins};
use crate::load::Load;
use crate::resolve::ResolvedQuery;
use crate::scheme::Scheme;
use crate::settings::{LoadSource, Settings};
use crate::warning::Warning;

/// No interval starts at no time.
const SHORTEST: Duration = Duration::from_nanos(1);

/// How long a frame will take, and how far to trust that.
///
/// ```
/// use framecast::{Basis, Bottleneck, Image, Network, Predictor, Query};
///
/// let query = Query::new(Image::new(3840, 2160)?, 16, "20:35:60".parse()?)?;
/// let frame = Predictor::embedded()?.predict(&query.with_network(Network::GBE_1))?;
/// assert!(frame.low() < frame.mean() && frame.mean() < frame.high());
/// assert_eq!((frame.bottleneck(), frame.basis()), (Bottleneck::Link, Basis::Nominal));
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    render: Duration,
    composite: Duration,
    p95: Duration,
    low: Duration,
    high: Duration,
    bottleneck: Bottleneck,
    basis: Basis,
    evidence: Evidence,
    warnings: Vec<Warning>,
    load: Load,
    load_source: LoadSource,
    settings: Settings,
    frame: Frame,
    /// The model's or the calibration's, before those of the render times are added.
    model_margins: Margins,
}

impl Prediction {
    /// The mean frame time: [`render`](Self::render) plus [`composite`](Self::composite).
    pub fn mean(&self) -> Duration {
        self.render.saturating_add(self.composite)
    }

    /// The wait for the slowest rank.
    pub fn render(&self) -> Duration {
        self.render
    }

    /// The rest of the frame.
    pub fn composite(&self) -> Duration {
        self.composite
    }

    /// A slow frame: the 95th percentile, from the jitter of the slowest render and of compositing.
    pub fn p95(&self) -> Duration {
        self.p95
    }

    /// The lower end of a 90% interval for the mean.
    ///
    /// The interval comes from runs that were held out of the model's training, or of the
    /// cluster's calibration, and holds where they were measured.
    pub fn low(&self) -> Duration {
        self.low
    }

    /// The upper end of that interval.
    pub fn high(&self) -> Duration {
        self.high
    }

    /// Whether a measured mean frame time lies inside that interval.
    pub fn holds(&self, measured: Duration) -> bool {
        (self.low..=self.high).contains(&measured)
    }

    /// What takes most of the frame.
    pub fn bottleneck(&self) -> Bottleneck {
        self.bottleneck
    }

    /// What the prediction rests on.
    pub fn basis(&self) -> Basis {
        self.basis
    }

    /// What was measured, and how far the question lies from that.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// The scheme that it is for: the query's, or else the cluster's or the model's.
    pub fn scheme(&self) -> Scheme {
        self.settings.scheme()
    }

    /// The render times that it is for: as stated, from the profile, or from the volume's size.
    pub fn load(&self) -> &Load {
        &self.load
    }

    /// Where those came from.
    pub fn load_source(&self) -> LoadSource {
        self.load_source
    }

    /// All that it is for, and where each setting came from.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Reasons to trust it less than its interval says. Show them with the number.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// What takes most of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bottleneck {
    /// The slowest rank's rendering.
    Render,
    /// Moving pixels between nodes.
    Link,
    /// Waiting for messages to start.
    Latency,
    /// Blending pixels, and all else that a node does with them.
    Blend,
}

impl Bottleneck {
    pub(crate) fn of_compositing(cost: &Cost) -> Self {
        let parts = cost.exchange.plus(1.0, cost.gather);
        let cpu = parts.cpu + cost.own_ms;
        if parts.latency > parts.link.max(cpu) {
            Self::Latency
        } else if parts.link >= cpu {
            Self::Link
        } else {
            Self::Blend
        }
    }

    /// The word that it displays as.
    pub fn name(self) -> &'static str {
        match self {
            Self::Render => "render",
            Self::Link => "link",
            Self::Latency => "latency",
            Self::Blend => "blend",
        }
    }
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What a prediction rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// Our compositor on a link that delivers its rate. Nothing of the user's cluster was measured.
    Nominal,
    /// Constants that were fitted to the cluster's own runs.
    Calibrated,
    /// A model that was trained on one site's runs.
    Trained,
    /// A named GPU's data sheet. Nothing was measured, and only the range means anything.
    Estimated,
}

impl Basis {
    /// The word that it displays as.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nominal => "nominal",
            Self::Calibrated => "calibrated",
            Self::Trained => "trained",
            Self::Estimated => "estimated",
        }
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What a model makes of a query.
pub(crate) struct Estimate {
    pub frame: Frame,
    pub margins: Margins,
    /// What takes most of the compositing.
    pub cause: Bottleneck,
    pub basis: Basis,
    pub warnings: Vec<Warning>,
}

impl ResolvedQuery<'_> {
    /// The frame that waits for the slowest render, and then composites for so long.
    pub(crate) fn frame(&self, composite_ms: f64) -> Frame {
        Frame { ranks: self.settings.ranks(), render_ms: self.load.slowest_ms, composite_ms }
    }

    /// What is doubtful about the render times, whatever the model.
    pub(crate) fn load_warnings(&self) -> Vec<Warning> {
        let times = &self.load.times;
        let is_guess =
            times.slowest_ms.is_none() && self.settings.ranks() > 1 && self.load.slowest_ms > 0.0;
        let profile = self.query.timed_profile();
        let is_software = profile.is_some_and(|own| own.is_software_device())
            || self.site_of_times().is_some_and(|own| own.site.is_software_device());
        let Settings { values, image, volume, .. } = &self.settings;
        // A profile's times may be uncertain even at their own size.
        let is_uncertain = times.log_uncertainty > self.load.gpu_log_uncertainty
            && !profile.is_some_and(|own| own.has_times(values.bricks(), *image, *volume));
        let cause =
            if profile.is_some() { Warning::ExtendedProfile } else { Warning::UncertainTimes };
        let warnings = [
            (times.histogram.is_constant() && is_guess).then_some(Warning::ConstantLoad),
            is_uncertain.then_some(cause),
            profile.and_then(|own| own.stand_in()).map(|_| Warning::StandIn),
            is_software.then_some(Warning::SoftwareDevice),
        ];
        warnings.into_iter().flatten().collect()
    }
}

impl Prediction {
    pub(crate) fn new(resolved: ResolvedQuery<'_>, estimate: Estimate) -> Self {
        let Estimate { frame, margins, cause, basis, mut warnings } = estimate;
        let (basis, model_margins) = match resolved.load.source {
            LoadSource::Estimated => (Basis::Estimated, margins.on_unmeasured_host(frame)),
            _ if resolved.site().is_some() => (Basis::Trained, margins),
            _ => (basis, margins),
        };
        resolved.add_gpu_warnings(&mut warnings);
        let speedup = resolved.query.timed_profile().and_then(|profile| profile.speedup);
        let speedup = speedup.or(resolved.query.calibrated_speedup);
        warnings.extend(speedup.map(|speedup| Warning::AssumedSpeedup { speedup }));
        let evidence = Evidence::new(&resolved, &warnings);
        let ResolvedQuery { query, settings, load, .. } = resolved;
        let margins = model_margins.with_times(frame, &load.times);
        let composite = duration(frame.composite_ms);
        // No frame takes no time.
        let render =
            duration(frame.render_ms).max(Duration::from_nanos(composite.is_zero().into()));
        let mean = render.saturating_add(composite);
        // A frame is never shorter than a render that was measured. ParaView's ranks may be faster
        // than a profile, though, as its margins say.
        let is_modelled = matches!(load.source, LoadSource::Calibration | LoadSource::Model);
        let may_differ = settings.window_ns().is_some() && query.timed_profile().is_some();
        let is_measured = !is_modelled && !may_differ && load.times.log_uncertainty == 0.0;
        let least_ms = if is_measured { load.times.least_wait_ms(load.slowest_ms) } else { 0.0 };
        let least = duration(least_ms).max(SHORTEST);
        let jitter_ms =
            frame.jitter_ms(&load.times, load.source, settings.active_fraction().is_some());
        Self {
            render,
            composite,
            p95: mean.saturating_add(duration(jitter_ms)),
            low: mean.saturating_sub(duration(margins.below_ms)).max(least),
            high: mean.saturating_add(duration(margins.above_ms)),
            bottleneck: if render >= composite { Bottleneck::Render } else { cause },
            basis,
            evidence,
            warnings,
            load: Load(load.times),
            load_source: load.source,
            settings,
            frame,
            model_margins,
        }
    }

    /// Makes an extended profile's interval as large a share of the frame as that of any of the
    /// `nearer` predictions would be, with render times as uncertain as its own.
    ///
    /// It does so through its render times, which a table's cells keep when they are read again.
    pub(crate) fn widen_to<'n>(&mut self, nearer: impl Iterator<Item = &'n Self>) {
        let times = &mut self.load.0;
        // What is nearer to the profile may be further from a calibration's runs.
        let from_runs = self.evidence.doublings_from_runs();
        let nearer = nearer.filter(|other| other.evidence.doublings_from_runs() <= from_runs);
        let width =
            |other: &Self| other.model_margins.relative_width(other.frame, times.log_uncertainty);
        let widest = nearer.map(width).fold(0.0, f64::max);
        let needed = self.model_margins.log_uncertainty_for(self.frame, widest);
        if needed.is_finite() && needed > times.log_uncertainty {
            times.log_uncertainty = needed;
            let margins = self.model_margins.with_times(self.frame, times);
            self.low = self.mean().saturating_sub(duration(margins.below_ms)).max(SHORTEST);
            self.high = self.mean().saturating_add(duration(margins.above_ms));
        }
    }
}
