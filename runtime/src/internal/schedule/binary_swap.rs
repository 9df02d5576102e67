use super::{Part, Step, Transfer, direct_send};

/// Neighbours among the ranks that hold the same part swap halves of it.
///
/// Where those ranks are odd in number, the last gives its halves to the pair before it and stops.
pub(super) fn steps(position: u32, ranks: u32) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut held = Part::WHOLE;
    for round in 0..ranks.ilog2() {
        let (stride, size, member) = (1 << round, ranks >> round, position >> round);
        let spare = (size % 2 == 1).then_some(size - 1);
        if spare == Some(member) {
            let sends = (0..2).map(|half| Transfer {
                peer: position - (2 - half) * stride,
                part: held.piece(half, 2),
            });
            steps.push(Step { sends: sends.collect(), receives: Vec::new(), keeps: Part::NONE });
            break;
        }
        let mut step = direct_send::step(position, 2, stride, held);
        held = step.keeps;
        if let Some(spare) = spare.filter(|spare| spare - member <= 2) {
            let peer = position + (spare - member) * stride;
            step.receives.push(Transfer { peer, part: held });
        }
        steps.push(step);
    }
    steps
}
