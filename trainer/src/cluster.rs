//! The one cluster that all runs must be of.

use anyhow::{Result, bail};
use framecast::internal::card::OneCluster;
use framecast::internal::{cost::Case, frames::percentile};

use crate::data::Data;

/// The cluster of the first run, with the middle rate and blend, and the shortest latency, of all.
pub fn common(data: &Data) -> Result<OneCluster> {
    let cases = data.cases();
    let share =
        |cell: fn(&Case) -> f64, share| percentile(&Vec::from_iter(cases.iter().map(cell)), share);
    let cluster = OneCluster {
        scheme: cases[0].scheme,
        pixel_bytes: cases[0].pixel_bytes,
        sparse: cases[0].active_fraction.is_some(),
        gather: cases[0].gather,
        ranks_per_node: cases[0].ranks_per_node,
        gpus: cases[0].gpus,
        link_gbps: share(|case| case.link_gbps, 0.5),
        latency_us: share(|case| case.latency_us, 0.0),
        blend_ns: share(|case| case.blend_ns, 0.5),
    };
    admit(&cluster, data).map(|()| cluster)
}

/// Fails unless all runs are of `cluster`.
pub fn admit(cluster: &OneCluster, data: &Data) -> Result<()> {
    for ((run, place), case) in data.runs.iter().zip(&data.places).zip(data.cases()) {
        // In a run, an absent cell has the table format's meaning, and not "whatever the rest say".
        if let Err(framecast::Error::Unsupported { input, asked, known, .. }) =
            cluster.admit(&case.setup()).and(cluster.admit_query(&run.query))
        {
            bail!(
                "{place}, column {input:?}: it is {asked} here, and this model is for {known}; this kind \
                 knows one value of each setting, so fit other runs apart, or use --kind general"
            );
        }
    }
    Ok(())
}
