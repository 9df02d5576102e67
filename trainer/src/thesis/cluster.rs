//! The one cluster that all runs must be of.

use anyhow::{Context, Result, bail, ensure};
use framecast::internal::card::OneCluster;
use framecast::internal::{Setup, frames::percentile, settled::Settled};

use crate::data::Data;

/// The cluster of the first run, with the middle rate and blend, and the shortest latency, of all.
pub fn common(data: &Data) -> Result<OneCluster> {
    let column = |name: &str, cell: fn(Setup) -> Option<f64>| {
        let values: Option<Vec<f64>> =
            data.runs.iter().map(|run| cell(Setup::of(&run.query))).collect();
        values.with_context(|| {
            format!("a run has no {name}, and a model must state it; `framecast-render doctor` measures it")
        })
    };
    let first = Settled::stated(&data.runs[0].query)?.case;
    ensure!(
        first.active_fraction.is_none(),
        "these runs are sparse, so their times depend on how much of the image is filled, \
         which this kind of model is not told; sweep with dense images, or use --kind general"
    );
    let cluster = OneCluster {
        scheme: first.scheme,
        pixel_bytes: first.pixel_bytes,
        sparse: false,
        gather: first.gather,
        gpus: first.gpus,
        link_gbps: percentile(&column("link_gbps", |setup| setup.link_gbps)?, 0.5),
        latency_us: percentile(&column("latency_us", |setup| setup.latency_us)?, 0.0),
        blend_ns: percentile(&column("blend_ns", |setup| setup.blend_ns)?, 0.5),
    };
    for (run, place) in data.runs.iter().zip(&data.places) {
        // In a run, an absent cell has the table format's meaning, and not "whatever the rest say".
        let stated = Settled::stated(&run.query)?.case.setup();
        if let Err(framecast::Error::Unsupported { input, asked, known, .. }) =
            cluster.admit(&stated).and(cluster.admit_query(&run.query))
        {
            bail!(
                "{place}, column {input:?}: it is {asked} here, and this model is for {known}; this kind \
                 has one scheme, one network and one rank a node, so fit other runs apart, or use --kind general"
            );
        }
    }
    Ok(cluster)
}
