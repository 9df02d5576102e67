//! The only place that knows tract.

use std::sync::Arc;

use tract_onnx::prelude::*;

use crate::internal::card::Card;
use crate::{Error, Result};

/// A model that is ready to run.
#[derive(Debug)]
pub struct Engine {
    name: String,
    pub(crate) card: Card,
    plan: Arc<TypedRunnableModel>,
}

impl Engine {
    /// Loads the bytes of an ONNX file, which messages call `name`.
    pub fn load(name: &str, mut bytes: &[u8]) -> Result<Self> {
        let wrong = |cause: String| Error::Model { name: name.to_owned(), cause };
        let onnx = tract_onnx::onnx();
        let proto = onnx
            .proto_model_for_read(&mut bytes)
            .map_err(|_| wrong("it is not an ONNX file, or is cut short".to_owned()))?;
        let entries = proto.metadata_props.iter();
        let metadata: Vec<_> = entries.map(|e| (e.key.clone(), e.value.clone())).collect();
        let card = Card::from_metadata(name, &metadata)?;
        let plan = onnx
            .model_for_proto_model(&proto)
            .and_then(|model| model.into_optimized()?.into_runnable())
            .map_err(|error| wrong(format!("its graph does not load: {error:#}")))?;
        let name = name.to_owned();
        Ok(Self { name, card, plan })
    }

    /// The network's own answer for each row of raw inputs.
    pub fn run<const INPUTS: usize>(&self, rows: &[[f64; INPUTS]]) -> Result<Vec<f64>> {
        /// Rows of one call: enough to hide its overhead, and few enough to stay in the cache.
        const CHUNK: usize = 1024;
        let mut times = Vec::with_capacity(rows.len());
        for chunk in rows.chunks(CHUNK) {
            times.extend(self.run_chunk(chunk).map_err(|error| Error::Model {
                name: self.name.clone(),
                cause: format!("its graph does not run: {error:#}"),
            })?);
        }
        Ok(times)
    }

    fn run_chunk<const INPUTS: usize>(&self, rows: &[[f64; INPUTS]]) -> TractResult<Vec<f64>> {
        let values: Vec<f32> = rows.as_flattened().iter().map(|v| *v as f32).collect();
        let input = Tensor::from_shape(&[rows.len(), INPUTS], &values)?;
        let outputs = self.plan.run(tvec!(input.into()))?;
        let mut times = Vec::new();
        for output in &outputs {
            let values = output.to_plain_array_view::<f32>()?;
            times.extend(values.iter().copied().map(f64::from));
        }
        if times.len() != rows.len() || times.iter().any(|time| !time.is_finite()) {
            return Err(TractError::msg("it gives no finite number for each row"));
        }
        Ok(times)
    }
}
