//! Predicting with a `general` model: arithmetic carries the scale, and the network corrects it.

use super::load_warnings;
use crate::cluster::Fit;
use crate::internal::card::General;
use crate::internal::cost::{Case, Constant, Constants, Cost};
use crate::internal::local::Counter;
use crate::internal::ratios::{INPUTS, NAMES};
use crate::internal::settled::Settled;
use crate::prediction::Estimate;
use crate::{Basis, Prediction, Predictor, Query, Result, Warning};

/// A ratio that passes its trained range by less than this is as good as inside.
const RATIO_SLACK: f64 = 0.1;
/// What each doubling beyond the runs adds to an interval's half width, as a logarithm.
const DOUBT_PER_OCTAVE: f64 = 0.04;
/// What it adds where the network is not trusted: the bare cost's own scatter on the testbed.
const BARE_DOUBT: f64 = 0.15;
/// No calibrated interval is narrower: neighbouring runs of real clusters differ by half of this.
const CALIBRATED_FLOOR: f64 = 0.05;
/// Nine in ten normal errors are within this many times their mean size.
const NINETY_PERCENT: f64 = 2.06;
/// Published compositors take up to about this many times as long as ours.
const OTHER_COMPOSITORS: f64 = 20.0;

/// One query on its way.
struct Priced<'p> {
    query: &'p Query,
    settled: Settled,
    cost: Cost,
    /// Whether the compositor is the one that the model was trained on.
    is_known: bool,
}

pub(super) fn predict(
    predictor: &Predictor,
    card: &General,
    queries: &[Query],
    counter: &mut Counter,
) -> Result<Vec<Prediction>> {
    let fit = predictor.cluster().and_then(|cluster| cluster.fit.as_ref());
    let constants = fit.map_or(&Constants::NOMINAL, |fit| &fit.constants);
    let (mut cases, mut rows) =
        (Vec::with_capacity(queries.len()), Vec::with_capacity(queries.len()));
    for query in queries {
        let settled = Settled::new(query, Case::of(predictor, query)?, constants, counter)?;
        let is_known = match fit {
            Some(fit) => fit.corrected,
            None => query.renderer().is_none_or(|name| name == predictor.model.card.renderer),
        };
        let cost = settled.cost(constants, is_known);
        rows.push(settled.ratios(&cost));
        cases.push(Priced { query, settled, cost, is_known });
    }
    let corrections = predictor.model.corrections(&rows)?;
    let answer = |((priced, ratios), correction): ((Priced<'_>, &[f64; INPUTS]), f64)| {
        let is_corrected = priced.is_known && priced.settled.case.is_correctable();
        let mut estimate = Estimate {
            composite_ms: priced.cost.total_ms(if is_corrected { correction } else { 1.0 }),
            margins_ms: [0.0; 2],
            cause: priced.cost.cause(),
            basis: if card.is_nominal { Basis::Nominal } else { Basis::Trained },
            warnings: load_warnings(priced.query, &priced.settled),
        };
        if is_corrected {
            estimate.warnings.extend(ratio_warnings(card, ratios));
            estimate.warnings.extend(predictor.model.card.poor_warning());
        }
        match fit {
            Some(fit) => priced.calibrated(fit, &mut estimate),
            None => priced.uncalibrated(card, &mut estimate),
        }
        if is_corrected {
            estimate.widen(estimate.composite_ms, BARE_DOUBT * (1.0 - card.trust(ratios)));
        }
        estimate.warnings.extend(priced.mismatch(predictor));
        estimate.finish(priced.settled)
    };
    Ok(cases.into_iter().zip(&rows).zip(corrections).map(answer).collect())
}

fn ratio_warnings(card: &General, ratios: &[f64; INPUTS]) -> impl Iterator<Item = Warning> {
    NAMES.into_iter().zip(*ratios).zip(card.ranges).filter_map(|((input, value), [low, high])| {
        let outside = !(low - RATIO_SLACK..=high + RATIO_SLACK).contains(&value);
        outside.then_some(Warning::OutsideRange { input, value, low, high })
    })
}

impl Priced<'_> {
    /// The interval of the model's held-out runs, wider past the ranks that were measured.
    fn uncalibrated(&self, card: &General, estimate: &mut Estimate) {
        let (ranks, composite_ms) = (self.settled.case.ranks, estimate.composite_ms);
        let octaves = (f64::from(ranks) / f64::from(card.measured_ranks.max(1))).log2().max(0.0);
        // No run has several GPUs a rank, whose merge may be done on them and cost next to nothing.
        let margin = card.margin_ms(
            self.settled.case.active_fraction.is_some(),
            self.settled.slowest_ms,
            composite_ms,
        ) + self.cost.own_ms;
        estimate.margins_ms = [margin; 2];
        estimate.widen(composite_ms, DOUBT_PER_OCTAVE * octaves);
        if ranks > card.most_ranks {
            let [value, high] = [ranks, card.most_ranks].map(f64::from);
            estimate.warnings.push(Warning::OutsideRange { input: "ranks", value, low: 1.0, high });
        } else if ranks > card.measured_ranks {
            estimate.warnings.push(Warning::Simulated { measured_ranks: card.measured_ranks });
        }
        if !self.is_known && ranks > 1 {
            estimate.margins_ms[1] += (OTHER_COMPOSITORS - 1.0) * composite_ms;
            estimate.warnings.push(Warning::OtherRenderer);
        }
    }

    /// The interval of the runs that were left out in turn, wider with the distance from them.
    fn calibrated(&self, fit: &Fit, estimate: &mut Estimate) {
        let (settled, composite_ms) = (&self.settled, estimate.composite_ms);
        let volume = settled.modelled.map(|(volume, _)| volume);
        let far =
            DOUBT_PER_OCTAVE * fit.span.distance(&settled.case, volume, &mut estimate.warnings);
        // Runs that are hardly more than the constants can fit well by chance.
        let spare = (fit.runs as usize).saturating_sub(fit.determined.len()).max(1);
        let near = |error: f64| {
            (NINETY_PERCENT * error).max(CALIBRATED_FLOOR * (1.0 + 2.0 / spare as f64))
        };
        match fit.local_error.filter(|_| volume.is_some()) {
            Some(error) => estimate.widen(settled.slowest_ms, near(error) + far),
            None => estimate.widen(settled.slowest_ms, near(fit.error)),
        }
        estimate.widen(composite_ms, near(fit.error) + far);
        estimate.basis = Basis::Calibrated;
        estimate
            .warnings
            .extend(fit.poor_percent().map(|error_percent| Warning::PoorFit { error_percent }));
        let is_fitted = fit.determined.iter().any(|constant| !Constant::LOCAL.contains(constant));
        if !fit.corrected && !is_fitted && settled.case.ranks > 1 {
            estimate.margins_ms[1] += (OTHER_COMPOSITORS - 1.0) * composite_ms;
            estimate.warnings.push(Warning::CompositingUndetermined);
        }
    }

    /// Whether the render times are of another renderer or device than the cluster's runs.
    fn mismatch(&self, predictor: &Predictor) -> Option<Warning> {
        let cluster = predictor.cluster()?;
        let device = self.query.profile().map(|profile| profile.device.as_str());
        // Runs that name no renderer are not of the model's own.
        let is_own = self.query.renderer() == Some(&predictor.model.card.renderer);
        let unnamed = (is_own && cluster.fit.is_some()).then_some("another renderer");
        let pairs = [
            ("renderer", self.query.renderer(), cluster.renderer().or(unnamed)),
            ("device", device, cluster.device()),
        ];
        pairs.into_iter().find_map(|(input, times, cluster)| {
            let (times, cluster) = times.zip(cluster).filter(|(a, b)| a != b)?;
            Some(Warning::Mismatch { input, times: times.to_owned(), cluster: cluster.to_owned() })
        })
    }
}
