//! The least program that runs our `general` file with tract-onnx. Its size is a benchmark's peer.

use tract_onnx::prelude::*;

fn main() -> TractResult<()> {
    let path = std::env::args().nth(1).unwrap_or_default();
    let model = tract_onnx::onnx().model_for_path(path)?.into_optimized()?.into_runnable()?;
    println!("{:?}", model.run(tvec!(Tensor::zero::<f32>(&[1, 15])?.into()))?);
    Ok(())
}
