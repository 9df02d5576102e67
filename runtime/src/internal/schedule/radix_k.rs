use super::{Part, Step, direct_send};

/// The largest group that a round has, where the rank count allows.
const TARGET: u32 = 8;

/// One round of direct-send for each factor of `ranks`.
pub(super) fn steps(position: u32, ranks: u32) -> Vec<Step> {
    let mut steps = Vec::new();
    let (mut stride, mut held) = (1, Part::WHOLE);
    while stride < ranks {
        let left = ranks / stride;
        let mut sizes = (2..=TARGET).rev().chain(TARGET + 1..left);
        let size = sizes.find(|k| left.is_multiple_of(*k)).unwrap_or(left);
        let step = direct_send::step(position, size, stride, held);
        (stride, held) = (stride * size, step.keeps);
        steps.push(step);
    }
    steps
}
