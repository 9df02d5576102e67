//! What is open about ParaView where it was not measured.

use std::f64::consts::LN_2;

use framecast_core::compositor::Knowledge;
use framecast_core::cost::Cost;
use framecast_core::renderer::{OUR_RENDERER, is_paraview};

use super::gpu::of_first_estimate;
use super::margins::{Frame, Margins};
use crate::paraview::BLEND_NS;
use crate::resolve::ResolvedQuery;
use crate::warning::Warning;

/// How far IceT's passes on another CPU may be from the default's, as a logarithm. Our own blend
/// differs threefold between the stored profiles' machines, which is a factor of 1.7 either way.
const OTHER_CPU: f64 = LN_2;
/// How far the ranks of a job may be from one process that draws their bricks in turn: a factor of
/// 1.25. It is sized on `models/runs/paraview/development.csv`, which is of a software device.
const IN_A_JOB: f64 = 0.223;

impl Margins {
    /// Allows for what no profile of ParaView gave, and adds the `warnings` that say so.
    pub fn with_paraview(
        mut self,
        resolved: &ResolvedQuery<'_>,
        frame: Frame,
        cost: &Cost,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let ResolvedQuery { query, settings, compositor, .. } = resolved;
        if !settings.uses_icet() {
            let is_changed = compositor.knowledge == Knowledge::Assumed
                && query.renderer().is_some_and(is_paraview);
            warnings.extend(is_changed.then_some(Warning::NotParaViewsSetting));
            return self;
        }
        if settings.blend_ns() == BLEND_NS {
            self = self.widened(cost.exchange.cpu + cost.gather.cpu, OTHER_CPU);
        }
        if settings.window_ns().is_none() {
            return self;
        }
        let profile = query.timed_profile();
        if profile.is_some_and(|profile| profile.renderer().starts_with(OUR_RENDERER)) {
            warnings.push(Warning::NotParaViewsTimes);
            // Real renderers differ as much as a first estimate allows for.
            self = self.with_other_render(resolved, frame, of_first_estimate());
        }
        if profile.is_some_and(|profile| profile.window_ns().is_some()) {
            self = self.with_other_render(resolved, frame, IN_A_JOB);
        }
        let assumed_ms = settings.assumed_window_ms();
        if assumed_ms > 0.0 {
            warnings.push(Warning::AssumedWindow);
            // The render times may hold all of it already, and it may as well be twice as long.
            self.below_ms += assumed_ms;
            self.above_ms += assumed_ms;
        }
        self
    }

    /// Allows for a render that is e^`log_uncertainty` times off, beyond what its times say.
    fn with_other_render(
        self,
        resolved: &ResolvedQuery<'_>,
        frame: Frame,
        log_uncertainty: f64,
    ) -> Self {
        let wider = |render_ms| self.widened(render_ms, log_uncertainty);
        // The times' own uncertainty is taken off later, and the two must not take off all.
        let least_ms = frame.render_ms * (-resolved.load.times.log_uncertainty).exp();
        Self { below_ms: wider(least_ms).below_ms, ..wider(frame.render_ms) }
    }
}
