//! How sure the recommendation is.

use framecast::{Axis, Basis, Choice, GpuEvidence, PlannedOffer, Verdict};
use framecast_io::digits::three_digits;
use framecast_io::request::plan::study::Study;
use framecast_io::request::plan::words;

/// The answer in a few words.
pub fn lead(study: &Study<'_>) -> &'static str {
    let best = study.comparison.best();
    let plan = best.plan();
    let Some(shown) = study.usable(best) else { return "Certain." };
    let is_tested = shown.prediction().evidence().is_tested();
    match plan.verdict() {
        _ if !study.has_goal() && is_tested => "Well supported by measurements.",
        _ if !study.has_goal() => "A rough guide only.",
        _ if best.is_safe_to_buy() => "Sure enough to sign.",
        Verdict::Safe => "Not sure for any GPU.",
        Verdict::Misses if is_tested && shown.time_low() > plan.target() => {
            "Sure that it falls short."
        }
        Verdict::Misses if is_tested || shown.time_low() > plan.target() => {
            "It is likely to fall short."
        }
        _ => "Not sure enough to sign.",
    }
}

/// The expected figure between the cautious and the hopeful one, and what is needed.
fn figures(study: &Study<'_>, shown: &Choice) -> String {
    let times = [shown.time(), shown.time_high(), shown.time_low()];
    let is_estimate = shown.prediction().basis() == Basis::Estimated;
    if let Some(batch) = study.batch {
        let [expected, cautious, hopeful] = times.map(words::wall_time);
        let deadline = words::wall_time(batch.deadline());
        return match is_estimate {
            true => format!("The job could take {hopeful} to {cautious}, and you have {deadline}."),
            false => format!(
                "We expect the job to take {expected}, and you have {deadline}. The cautious figure \
                 is {cautious}, and the hopeful one {hopeful}."
            ),
        };
    }
    let [expected, cautious, hopeful] = times.map(|time| three_digits(1.0 / time.as_secs_f64()));
    let need = study.target_fps.map(|fps| format!(", and you need {fps}")).unwrap_or_default();
    match is_estimate {
        true => format!("It could draw {cautious} to {hopeful} frames a second{need}."),
        false => format!(
            "We expect {expected} frames a second or more for 19 frames in 20{need}. The cautious \
             figure is {cautious}, and the hopeful one {hopeful}."
        ),
    }
}

/// What it means that the job is far from the measurements along `axis`.
fn gap(axis: Axis) -> &'static str {
    match axis {
        Axis::Ranks | Axis::PowerOfTwo => "nothing was measured at a cluster size like this",
        Axis::Pixels => "the measured pictures were of another size",
        Axis::Voxels => "the measured data was of another size",
        Axis::Shape => "the measured data was of another shape",
        Axis::VoxelType => "the measured data was of another type",
        Axis::Link => "the measured network was of another speed",
        Axis::Renderer => "this rendering program was not measured",
        Axis::Gpu => "this GPU was not measured",
        Axis::Memory => "the data may not fit the GPUs",
        Axis::GpusPerRank => "several GPUs were not measured together",
        Axis::Fit => "the measurements disagree with each other",
        Axis::StandIn => "a much smaller scan stood in for the data",
        Axis::Subject => "the measured pictures were empty",
        Axis::View => "other cameras were measured",
        _ => "the measurements were set up in another way",
    }
}

/// How far those figures can be trusted.
fn trust(study: &Study<'_>, best: &PlannedOffer, shown: &Choice) -> String {
    let prediction = shown.prediction();
    match best.offer().gpu_evidence() {
        GpuEvidence::DataSheet => {
            return "Nothing was measured: that range comes from the GPU's data sheet.".to_owned();
        }
        GpuEvidence::SoftwareDevice => {
            return "But the drawing was timed on an ordinary processor, so these figures say \
                    nothing about a GPU."
                .to_owned();
        }
        _ => {}
    }
    let mut gaps = Vec::new();
    for gap in prediction.evidence().untested().map(|distance| gap(distance.axis())) {
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }
    if !gaps.is_empty() {
        return format!("The truth may lie outside even these, since {}.", gaps.join("; "));
    }
    // `docs/accuracy.md` has both shares.
    let mut text = String::from(match prediction.settings().uses_icet() {
        true => {
            "In our tests of ParaView, 12 results in 14 fell between such figures, and the others \
             were slower."
        }
        false => "In our tests, about nine results in ten fell between such figures.",
    });
    if study.has_goal() && best.plan().verdict() == Verdict::Unproven {
        text += match shown.time_high() > best.plan().target() {
            true => " Here the cautious one is not enough.",
            false => {
                " But a slightly larger cluster may fail, so this pass is too narrow to trust."
            }
        };
    }
    if prediction.basis() == Basis::Nominal && shown.nodes() > 1 {
        text += " No real cluster was measured, so hold the vendor to the test below.";
    }
    text
}

/// The figures, and how far they can be trusted.
pub fn explanation(study: &Study<'_>) -> String {
    let best = study.comparison.best();
    match study.usable(best) {
        Some(shown) => format!("{} {}", figures(study, shown), trust(study, best, shown)),
        None => "This follows from the data's size and the GPU's specification.".to_owned(),
    }
}
