use std::path::Path;
use std::sync::Arc;

use crate::engine::Engine;
use crate::internal::features::{self, INPUTS, NAMES};
use crate::internal::time::{duration, millis};
use crate::{Basis, Bottleneck, Prediction, Query, Result, Warning};

const MODEL_LIMIT_MIB: u64 = 64;
/// Where the node count stands among the inputs.
const NODES: usize = 2;

/// A model, loaded once to answer any number of queries. Clones share it.
#[derive(Clone, Debug)]
pub struct Predictor {
    pub(crate) model: Arc<Engine>,
}

impl Predictor {
    /// The default model among those that are compiled in. A later release may have a better one.
    pub fn embedded() -> Result<Self> {
        Self::thesis()
    }

    /// The compiled-in `thesis` model: 2-3 swap of 8-byte pixels at 16 Gb/s, on 1 to 33 nodes.
    pub fn thesis() -> Result<Self> {
        Self::from_bytes("thesis", framecast_models::THESIS)
    }

    /// A model of up to 64 MiB that `framecast-train fit` wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = crate::internal::disk::read(path, MODEL_LIMIT_MIB)?;
        Self::from_bytes(&path.display().to_string(), &bytes)
    }

    /// The same from memory. Errors call the model `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let model = Arc::new(Engine::load(name, bytes)?);
        Ok(Self { model })
    }

    /// Predicts one frame time. It fails if the query states a setting that the model lacks.
    pub fn predict(&self, query: &Query) -> Result<Prediction> {
        let mut answers = self.predict_batch(std::slice::from_ref(query))?;
        Ok(answers.remove(0))
    }

    /// Predicts many, in their order, and faster than one by one. One failure fails all.
    pub fn predict_batch(&self, queries: &[Query]) -> Result<Vec<Prediction>> {
        let card = &self.model.card;
        let [fewest, most] = card.ranges[NODES];
        let mut rows = Vec::with_capacity(queries.len());
        for query in queries {
            card.cluster.admit_query(query)?;
            let mut inputs = features::inputs(query);
            // Past the trained counts the compositing time is held, and only the render time moves.
            inputs[NODES] = inputs[NODES].clamp(fewest, most);
            rows.push(inputs);
        }
        let frames = self.model.run(&rows)?;
        let answers = queries.iter().zip(&rows).zip(frames);
        Ok(answers
            .map(|((query, inputs), frame_ms)| self.explain(query, inputs, frame_ms))
            .collect())
    }

    /// Splits the network's `frame_ms` into its parts.
    fn explain(&self, query: &Query, inputs: &[f64; INPUTS], frame_ms: f64) -> Prediction {
        let card = &self.model.card;
        let (load, histogram) = (&query.load, &query.load.histogram);
        // The graph holds these bounds too, but in floats that lose a short time beside a long one.
        let [least, most] =
            card.composite_range.map(|times| times * card.cluster.exchange_ms(query));
        let composite = frame_ms - histogram.expected_max_ms(inputs[NODES] as u32);
        let composite = composite.clamp(least, most);
        let render = millis(query.slowest_render());
        let render_p95 = load.slowest_p95_ms.unwrap_or_else(|| {
            let above_mean = histogram.max_quantile_ms(query.nodes, 0.95)
                - histogram.expected_max_ms(query.nodes);
            (render + above_mean).min(histogram.max_ms())
        });
        let mean = render + composite;
        // The error is in the compositing, so one share of the whole frame is too little where that dominates.
        let margin =
            (mean * card.interval_percent).max(composite * card.composite_interval_percent) / 100.0;
        let (render_time, composite_time) = (duration(render), duration(composite));
        Prediction {
            render: render_time,
            composite: composite_time,
            p95: duration(render_p95).max(render_time) + composite_time,
            low: duration(mean - margin).max(render_time),
            high: duration(mean + margin),
            bottleneck: if render >= composite {
                Bottleneck::Render
            } else if card.cluster.wire_ns() >= card.cluster.blend_ns {
                Bottleneck::Link
            } else {
                Bottleneck::Blend
            },
            basis: Basis::Trained,
            warnings: self.warnings(query),
        }
    }

    fn warnings(&self, query: &Query) -> Vec<Warning> {
        /// A bin that passes its trained range by less than this is as good as inside.
        const BIN_SLACK: f64 = 0.05;
        let values = NAMES.into_iter().zip(features::inputs(query));
        let mut warnings: Vec<Warning> = values
            .zip(self.model.card.ranges)
            .filter_map(|((input, value), [low, high])| {
                let is_bin = features::BIN_NAMES.contains(&input);
                let slack = if is_bin { BIN_SLACK } else { 0.0 };
                // The ranges are stored with six digits.
                let outside = !(low * 0.99999 - slack..=high * 1.00001 + slack).contains(&value);
                outside.then_some(Warning::OutsideRange { input, value, low, high })
            })
            .collect();
        let load = &query.load;
        if load.histogram.is_constant() && load.slowest_ms.is_none() && query.nodes > 1 {
            warnings.push(Warning::ConstantLoad);
        }
        let (card, source) = (&self.model.card, &query.source);
        // A blend's time varies by half from one measurement to the next, and mostly hides behind the link.
        let known = card.cluster.blend_ns;
        if let Some(value) = source.blend_ns.filter(|ns| *ns > 2.0 * known && query.nodes > 1) {
            warnings.push(Warning::OutsideRange {
                input: "blend_ns",
                value,
                low: known,
                high: known,
            });
        }
        if source.renderer.as_ref().is_some_and(|name| *name != card.renderer) {
            warnings.push(Warning::OtherRenderer);
        }
        if source.software_device {
            warnings.push(Warning::SoftwareDevice);
        }
        warnings
    }
}
