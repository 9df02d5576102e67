//! Fitting the cost's constants, and the local-time model's, to one cluster's own runs.

mod next;
mod problem;
mod select;

pub use next::NextRun;

use super::card::Kind;
use super::cost::{Case, Constant, Constants, nominal_blend_ns};
use super::frames::percentile;
use super::settled::Settled;
use super::table::Run;
use super::{Setup, time::rounded};
use crate::cluster::{Fit, span::Span};
use crate::query::Times;
use crate::{Cluster, Error, Predictor, Query, Result, Warning};
use problem::{LeftOut, Line, Observed, Problem};
use select::Selected;

/// Three constants, and one run to leave out.
const FEWEST_RUNS: usize = 4;
const MOST_RUNS: usize = 10_000;
/// Those of the local-time model that one curve determines.
const LOCAL: [Constant; 2] = [Constant::Sample, Constant::Surface];

/// One constant, as it is shown.
#[derive(Clone, Debug)]
pub struct Value {
    /// Its name, with its unit's symbol.
    pub name: &'static str,
    /// What predictions use.
    pub value: f64,
    /// Its unit, in words.
    pub unit: &'static str,
    /// Its standard error, if the runs determined it. If not, the value is nominal.
    pub standard_error: Option<f64>,
}

/// A cluster, and how well it fits its runs.
#[derive(Clone, Debug)]
pub struct Calibration {
    /// What predictions use.
    pub cluster: Cluster,
    /// Its constants.
    pub values: Vec<Value>,
    /// For each run, its prediction from the others over its measurement, less 1.
    pub left_out: Vec<f64>,
    /// The mean size of that for the slowest render, where the runs gave that.
    pub render_error: Option<f64>,
    /// The runs that are far from what the others say. They are in the fit all the same.
    pub suspects: Vec<usize>,
    /// The run that would help most.
    pub next: Option<NextRun>,
    /// A warning that every prediction with it will carry.
    pub poor_fit: Option<Warning>,
    /// Whether the model's correction applies.
    pub is_corrected: bool,
}

/// The value of all `items`, if they agree.
fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}

/// What a query on this cluster runs with, unless it says otherwise.
fn usual_setup(runs: &[Observed]) -> Setup {
    let cases = || runs.iter().map(|run| run.case);
    let middle = |cell: &dyn Fn(&Observed) -> Option<f64>| {
        let values: Vec<f64> = runs.iter().filter_map(cell).collect();
        (!values.is_empty()).then(|| rounded(percentile(&values, 0.5)))
    };
    let pixel_bytes = common(cases().map(|case| case.pixel_bytes));
    let to_usual =
        |run: &Observed| f64::from(pixel_bytes.unwrap_or(8)) / f64::from(run.case.pixel_bytes);
    Setup {
        scheme: common(cases().map(|case| case.scheme)),
        pixel_bytes,
        sparse: common(cases().map(|case| case.active_fraction.is_some())),
        active_fraction: middle(&|run| {
            run.query.setup.active_fraction.and(run.case.active_fraction)
        }),
        gather: common(cases().map(|case| case.gather)),
        ranks_per_node: common(
            cases().filter(|case| case.nodes() > 1).map(|case| case.ranks_per_node),
        ),
        gpus: common(cases().map(|case| case.gpus)),
        latency_us: middle(&|run| run.query.setup.latency_us),
        link_gbps: middle(&|run| run.query.setup.link_gbps),
        memory_gbps: middle(&|run| run.query.setup.memory_gbps),
        blend_ns: middle(&|run| Some(run.case.blend_ns * to_usual(run))),
    }
}

/// The local-time model from the runs that have both a volume's size and render times.
fn fit_to_render_times(runs: &[Observed]) -> Result<Option<Selected>> {
    let render = |run: &Observed| {
        let measured_ms = run.query.load()?.slowest_ms(run.case.ranks);
        let query = Query { times: Times::Modelled, ..run.query.clone() };
        (measured_ms > 0.0 && query.volume.is_some()).then_some(Observed {
            query,
            measured_ms,
            ..*run
        })
    };
    let problem =
        Problem { runs: runs.iter().filter_map(render).collect(), model: None, composites: false };
    let is_enough = problem.runs.len() >= FEWEST_RUNS;
    is_enough.then(|| problem.select(&LOCAL, None, &[Constant::Footprint])).transpose()
}

fn is_suspect(run: &LeftOut) -> bool {
    run.scatter.is_some_and(|scatter| run.error.abs() > (4.0 * scatter).max(0.15))
}

fn check(predictor: &Predictor, runs: &[Run]) -> Result<()> {
    let count = runs.len();
    let (input, cause) = if !matches!(predictor.model.card.kind, Kind::General(_)) {
        ("model", "only a general model can be calibrated; leave --model out".to_owned())
    } else if count < FEWEST_RUNS {
        (
            "frame_ms",
            format!(
                "there are {count} runs, and a calibration needs {FEWEST_RUNS}; add runs on other node counts"
            ),
        )
    } else if count > MOST_RUNS {
        (
            "frame_ms",
            format!("there are {count} runs, and the limit is 10,000; average those that repeat"),
        )
    } else if common(runs.iter().map(Run::renderer)).is_none() {
        (
            "renderer",
            "the runs name different renderers, or some name none; calibrate each apart".to_owned(),
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(input, cause))
}

/// The settings with which a calibration takes `query`, or the reason why it cannot.
pub fn case(query: &Query) -> Result<Case> {
    Settled::case(query, &Setup::default(), &Setup::default(), true)
}

/// Fits a cluster to `runs`, whose GPUs are called `device`.
pub fn calibrate(
    predictor: &Predictor,
    runs: &[Run],
    device: Option<String>,
) -> Result<Calibration> {
    check(predictor, runs)?;
    let observe = |run: &Run| {
        Ok(Observed {
            case: case(&run.query)?,
            query: run.query.clone(),
            measured_ms: run.frame_ms,
        })
    };
    let renderer = runs[0].renderer();
    let is_corrected = renderer == Some(&predictor.model.card.renderer);
    let problem = Problem {
        runs: runs.iter().map(observe).collect::<Result<_>>()?,
        model: is_corrected.then_some(&*predictor.model),
        composites: true,
    };
    let observed = &problem.runs;
    let is_modelled = observed.iter().any(|run| run.query.times == Times::Modelled);
    let states_blend = observed.iter().any(|run| run.query.setup.blend_ns.is_some());
    // Our compositor hides its blend behind the link. If that blend is known, what is left is not it.
    let rest = if is_corrected && states_blend { Constant::Overhead } else { Constant::Blend };
    let rates = observed.iter().filter(|run| run.case.nodes() > 1).map(|run| run.case.link_gbps);
    // At one rate, link and blend both cost so much a pixel, and cannot be told apart.
    let has_rates = rates.clone().fold(0.0, f64::max) > 1.5 * rates.fold(f64::INFINITY, f64::min);
    let is_open = |constant: &Constant| match constant {
        Constant::Sample | Constant::Surface | Constant::Overhead => false,
        Constant::Link => has_rates,
        _ => true,
    };
    let further: Vec<Constant> = Constant::ALL.into_iter().filter(is_open).collect();
    let frames = problem.select(if is_modelled { &LOCAL } else { &[] }, Some(rest), &further)?;
    let rendered = |line: &Line| {
        Constant::LOCAL.iter().map(|c| line.slopes[*c] * frames.linear.at[*c]).sum::<f64>()
    };
    if is_modelled && frames.linear.lines.iter().all(|line| rendered(line) < 1e-3) {
        let cause = "the best fit leaves no time for rendering, since some runs took less than their \
                     stated network needs; check --network, and that every frame_ms is in milliseconds";
        return Err(Error::invalid("frame_ms", cause));
    }
    let renders = if is_modelled { None } else { fit_to_render_times(observed)? };

    let mut setup = usual_setup(observed);
    let blend_ns = setup.blend_ns.unwrap_or(nominal_blend_ns(8));
    let (mut constants, mut determined, mut values) = (Constants::NOMINAL, Vec::new(), Vec::new());
    for constant in Constant::ALL {
        let fit = [Some(&frames), renders.as_ref()]
            .into_iter()
            .flatten()
            .find(|fit| fit.free.contains(&constant));
        if let Some(fit) = fit {
            constants[constant] = rounded(fit.linear.at[constant]);
            determined.push(constant);
        }
        let (name, unit, scale) = match constant {
            Constant::Blend => ("blend_ns", "ns a blended pixel", blend_ns),
            _ => (constant.key(), constant.unit(), 1.0),
        };
        let standard_error = fit.map(|fit| scale * fit.linear.standard_error(&fit.free, constant));
        values.push(Value { name, value: scale * constants[constant], unit, standard_error });
    }
    if !states_blend {
        // A query that states its own blend then means just that.
        setup.blend_ns =
            Some(rounded(blend_ns * std::mem::replace(&mut constants[Constant::Blend], 1.0)));
    }
    setup.check()?;

    let left_out = frames.linear.left_out(&frames.free);
    let error = frames.linear.left_out_error(&frames.free);
    let render_error = renders.map(|fit| fit.linear.left_out_error(&fit.free));
    let has_local = constants.local().iter().any(|ns| *ns > 0.0);
    let mut span = Span::default();
    observed.iter().for_each(|run| span.include(&run.case, run.query.volume));
    let fit = Fit {
        runs: runs.len() as u32,
        origin: Run::origins(runs),
        corrected: is_corrected,
        constants,
        determined,
        error,
        local_error: has_local.then_some(render_error.unwrap_or(error)),
        span,
    };
    let profiled =
        runs.iter().find_map(|run| run.query.profile()).map(|profile| profile.device.clone());
    Ok(Calibration {
        poor_fit: fit.poor_percent().map(|error_percent| Warning::PoorFit { error_percent }),
        cluster: Cluster {
            renderer: renderer.map(str::to_owned),
            device: device.or(profiled),
            setup,
            fit: Some(fit),
        },
        values,
        suspects: (0..runs.len()).filter(|run| is_suspect(&left_out[*run])).collect(),
        left_out: left_out.iter().map(|run| run.error).collect(),
        render_error,
        next: problem.next_run(&frames)?,
        is_corrected,
    })
}
