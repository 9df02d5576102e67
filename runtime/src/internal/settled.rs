//! A query once the cluster, the profile and the defaults have filled it in.

use super::Setup;
use super::cost::{Case, Constants, Cost};
use super::local::{Counter, View, Work};
use super::ratios;
use crate::query::Times;
use crate::{Error, Load, Query, Result, Volume};

/// All that arithmetic needs.
#[derive(Clone, Debug)]
pub struct Settled {
    /// The settings.
    pub case: Case,
    /// The render times.
    pub load: Load,
    /// The mean of each frame's slowest.
    pub slowest_ms: f64,
    /// How far off, as a logarithm, an extended profile's times may be.
    pub doubt: f64,
    /// The volume and the work of its slowest brick, where the local-time model gave the times.
    pub modelled: Option<(Volume, Work)>,
}

impl Settled {
    /// The settings of `query`, then of `cluster`, then of its profile, then of `site`.
    ///
    /// It fails if there can be no render times for them. That takes no time to find out.
    pub fn case(query: &Query, cluster: &Setup, site: &Setup, has_local: bool) -> Result<Case> {
        let mut measured = query.profile().map_or(query.profiled, |profile| profile.setup);
        let stated = query.setup.or(*cluster).or(measured);
        // The filled share goes with the image's shape.
        if let Some(view) = query.profile().map(|profile| profile.view)
            && stated.sparse == Some(true)
            && query.image != view.image
        {
            let share = View { image: query.image, ..view }.box_fraction() / view.box_fraction();
            measured.active_fraction = measured.active_fraction.map(|a| (a * share).min(1.0));
        }
        // The filled share is the volume's, so a profile knows it better than a cluster.
        let active_fraction = measured.active_fraction.or(cluster.active_fraction);
        let cluster = &Setup { active_fraction, ..*cluster };
        let fallbacks = [*cluster, measured, *site].map(|setup| setup.blending(stated.pixel_bytes));
        let setup = fallbacks.into_iter().fold(query.setup, Setup::or);
        query.check_ranks(&setup)?;
        let case = Case::new(query, &setup);
        let bricks = case.ranks.saturating_mul(case.gpus);
        match (&query.times, query.volume()) {
            (Times::Stated(_), _) => {}
            (_, Some(volume)) if volume.voxels() < bricks.into() => {
                let cause =
                    format!("{volume} voxels do not split into {bricks} bricks; use fewer ranks");
                return Err(Error::invalid("nodes", cause));
            }
            (Times::Profiled(profile), volume) => profile.admit(bricks, volume)?,
            _ if has_local => {}
            _ => {
                let cause = "it has no value, and a volume's size gives render times only on a cluster \
                             that was calibrated on runs with volume sizes; give --render-ms, --profile or such a --cluster";
                return Err(Error::invalid("render_mean_ms", cause));
            }
        }
        Ok(case)
    }

    /// Finds the render times of `query`, whose settings are `case`.
    pub fn new(
        query: &Query,
        case: Case,
        constants: &Constants,
        counter: &mut Counter,
    ) -> Result<Self> {
        let (load, doubt, modelled) = match (&query.times, query.volume()) {
            (Times::Stated(load), _) => (load.clone(), 0.0, None),
            (Times::Profiled(profile), volume) => {
                let bricks = case.ranks.saturating_mul(case.gpus);
                let extended = profile.load(counter, bricks, query.image, volume)?;
                (extended.load, extended.doubt, None)
            }
            (_, Some(volume)) => {
                // A rank's GPUs are taken to share its brick's work evenly, however they cut it.
                let gpus = f64::from(case.gpus);
                let view = View::standard(volume.size(), query.image);
                let bricks =
                    counter.bricks(&view, case.ranks, &constants.local().map(|ns| ns / gpus))?;
                (bricks.load, 0.0, Some((volume, bricks.slowest.map(|work| work / gpus))))
            }
            (_, None) => return Err(Error::invalid("volume_x", "it has no value; give --volume")),
        };
        Ok(Self { case, slowest_ms: load.slowest_ms(case.ranks), load, doubt, modelled })
    }

    /// A query with stated render times, and the table format's defaults.
    pub fn stated(query: &Query) -> Result<Self> {
        let case = Self::case(query, &Setup::default(), &Setup::default(), false)?;
        Self::new(query, case, &Constants::NOMINAL, &mut Counter::default())
    }

    /// The compositing's cost. `is_known` says that the compositor is the one that the model knows.
    pub fn cost(&self, constants: &Constants, is_known: bool) -> Cost {
        Cost::new(&self.case, constants, is_known, &self.load, self.slowest_ms)
    }

    /// What the `general` network is given for this cost.
    pub fn ratios(&self, cost: &Cost) -> [f64; ratios::INPUTS] {
        ratios::inputs(&self.case, cost, &self.load)
    }
}
