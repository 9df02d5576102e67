//! A renderer picks its compositing scheme for each frame, from the last frame's brick times.
//!
//! `cargo run --package framecast --example choose_scheme`

use std::time::Duration;

use framecast::{Image, Load, Network, Predictor, Query, Scheme};

const NODES: u32 = 24;

/// Stands in for the renderer: as the camera closes in, a few bricks take ever more of the time.
fn brick_times(frame: u32) -> Vec<Duration> {
    let time =
        |brick: u32| Duration::from_micros((2000 + 40 * frame * brick * brick / NODES).into());
    (0..NODES).map(time).collect()
}

fn main() -> Result<(), framecast::Error> {
    // Load it once. A query then takes microseconds.
    let predictor = Predictor::embedded()?;
    for frame in 0..8 {
        // While the user drags, the picture is small.
        let image = if frame % 4 < 2 { Image::new(160, 90)? } else { Image::new(3840, 2160)? };
        let load = Load::from_samples(&brick_times(frame))?;
        let query = Query::new(image, NODES, load)?.with_network(Network::GBE_10);
        let queries = Vec::from_iter(Scheme::ALL.iter().map(|own| query.clone().with_scheme(*own)));
        let answers = Scheme::ALL.iter().zip(predictor.predict_batch(&queries)?);
        if let Some((scheme, best)) = answers.min_by_key(|(_, answer)| answer.mean()) {
            println!("frame {frame} at {image}: {scheme}, {:.1?}", best.mean());
        }
    }
    Ok(())
}
