//! The recommendation, and the job that it is for.

use framecast::{GpuEvidence, Pricing, Verdict, Volume};
use framecast_io::counts::counted;
use framecast_io::digits::three_digits;
use framecast_io::request::plan::study::Study;
use framecast_io::request::plan::words;

/// What to do, with the offer's name and its price if it has them.
pub fn headline(study: &Study<'_>) -> String {
    let best = study.comparison.best();
    let Some(goal) = words::goal(study).filter(|_| study.has_prices()) else {
        let is_software = best.offer().gpu_evidence() == GpuEvidence::SoftwareDevice;
        let start = if is_software { "With no GPU measured: " } else { "" };
        return format!("{start}{}", words::headline(study));
    };
    let (verb, command) = match best.offer().pricing() {
        Pricing::Hourly => ("rent", "Rent"),
        _ => ("buy", "Buy"),
    };
    let Some(shown) = study.usable(best) else {
        return format!("{command} none of these. {}", words::headline(study));
    };
    let name = best.offer().name();
    let offer = format!("{} for {}", words::nodes(shown), words::price_of(study, best, shown));
    match best.plan().verdict() {
        _ if best.is_safe_to_buy() => format!("{command} {name}: {offer}"),
        Verdict::Misses if best.plan().measurements().is_empty() => format!(
            "{command} none of these: no offer meets {goal}. The closest is {name}, {offer}"
        ),
        Verdict::Misses => format!(
            "Do not {verb} yet: no offer is predicted to meet {goal}. The closest is {name}, {offer}"
        ),
        _ => format!("Measure before you {verb}: the first choice is {name}, {offer}"),
    }
}

/// As in `512 × 512 × 256 voxels (67.1 MB)`.
pub fn volume(volume: Volume) -> String {
    let [x, y, z] = volume.size();
    let (unit, bytes) = match volume.bytes() {
        ..1e9 => ("MB", 1e6),
        ..1e12 => ("GB", 1e9),
        _ => ("TB", 1e12),
    };
    format!("{x} × {y} × {z} voxels ({}\u{a0}{unit})", three_digits(volume.bytes() / bytes))
}

/// What the cluster is to do.
pub fn job(study: &Study<'_>) -> String {
    let offer = study.comparison.best().offer();
    let query = offer.job().query();
    let [width, height] = query.image().size();
    let pictures = match (study.batch, study.target_fps) {
        (Some(batch), _) => counted(batch.frames(), "frame"),
        (None, Some(fps)) => format!("{fps} frames a second"),
        (None, None) => "frames".to_owned(),
    };
    let mut text = format!("The job: to draw {pictures} of {width} × {height} pixels");
    if let Some(data) = query.volume() {
        text += &format!(", from {}", volume(data));
    }
    if let (Some(renderer), _) = words::renderer_and_device(offer) {
        text += &format!(", with {renderer}");
    }
    if let Some(batch) = study.batch {
        text += &format!(", within {}", words::wall_time(batch.deadline()));
    }
    text + "."
}
