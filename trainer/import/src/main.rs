//! Runs a shipped ONNX file as the Burn module that `burn-import` has made of it.
//!
//! `framecast-import general|thesis ROWS` prints the answer for each row of a JSON list.

use std::error::Error;

use burn::tensor::{Device, Tensor, TensorData};

// Generated code is not ours to tidy.
#[allow(unused, clippy::all)]
mod general {
    include!(concat!(env!("OUT_DIR"), "/general.rs"));
}

#[allow(unused, clippy::all)]
mod thesis {
    include!(concat!(env!("OUT_DIR"), "/thesis.rs"));
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, rows] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: framecast-import general|thesis ROWS".into());
    };
    let (text, device) = (std::fs::read_to_string(rows)?, Device::flex());
    let cells = text.split(['[', ']', ',']).map(str::trim).filter(|cell| !cell.is_empty());
    let numbers = cells.map(str::parse).collect::<Result<Vec<f32>, _>>()?;
    let rows = text.matches('[').count().max(2) - 1;
    let shape = [rows, numbers.len() / rows];
    let inputs = Tensor::<2>::from_data(TensorData::new(numbers, shape), &device);
    let answers = match model.as_str() {
        "general" => general::Model::from_embedded(&device).forward(inputs),
        "thesis" => thesis::Model::from_embedded(&device).forward(inputs),
        _ => return Err("the models are general and thesis".into()),
    };
    answers.try_into_vec_as::<f32>()?.iter().for_each(|answer| println!("{answer}"));
    Ok(())
}
