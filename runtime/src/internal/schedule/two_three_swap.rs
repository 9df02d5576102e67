use super::{Part, Step, Transfer};

/// Neighbouring positions that have merged. The one in slot j of n owns piece j of n.
#[derive(Clone, Copy, PartialEq)]
struct Group {
    first: u32,
    size: u32,
}

impl Group {
    /// The groups that merge into this one, in the order in which they take its slots in turn.
    ///
    /// Halving 2ᵏ − 1 would leave one half a level deeper than the other, so it splits in three.
    fn children(self) -> Vec<Self> {
        let ways = if (self.size + 1).is_power_of_two() { 3 } else { 2 };
        let small = self.size / ways;
        let mut children: Vec<Self> = (0..ways)
            .map(|child| Self {
                first: self.first + child * small,
                size: small + if child + 1 == ways { self.size % ways } else { 0 },
            })
            .collect();
        children.sort_by_key(|child| std::cmp::Reverse(child.size));
        children
    }

    fn position_in(self, slot: u32) -> u32 {
        if self.size == 1 {
            return self.first;
        }
        let children = self.children();
        let ways = children.len() as u32;
        children[(slot % ways) as usize].position_in(slot / ways)
    }

    fn part_of(self, slot: u32) -> Part {
        Part::WHOLE.piece(slot, self.size)
    }

    /// The members whose pieces overlap piece `slot` of `other`, each with the overlap.
    fn overlapping(self, other: Self, slot: u32) -> impl Iterator<Item = Transfer> {
        let first = u64::from(slot) * u64::from(self.size) / u64::from(other.size);
        (first as u32..self.size).map_while(move |own| {
            let part = self.part_of(own).overlap(other.part_of(slot))?;
            let peer = self.position_in(own);
            Some(Transfer { peer, part })
        })
    }

    /// Adds the steps that take `position` up to this group, and returns its slot there.
    fn merge(self, position: u32, steps: &mut Vec<Step>) -> u32 {
        if self.size == 1 {
            return 0;
        }
        let children = self.children();
        let holds = |child: &Self| (child.first..child.first + child.size).contains(&position);
        let turn = children.iter().position(holds).unwrap_or(0);
        let before = children[turn].merge(position, steps);
        let slot = before * children.len() as u32 + turn as u32;
        let remote = |transfer: &Transfer| transfer.peer != position;
        let sends = self.overlapping(children[turn], before);
        let receives = children.iter().flat_map(|c| c.overlapping(self, slot));
        steps.push(Step {
            sends: sends.filter(remote).collect(),
            receives: receives.filter(remote).collect(),
            keeps: self.part_of(slot),
        });
        slot
    }
}

/// Groups merge up a tree of twos and threes, and share out the image anew at each merge.
pub(super) fn steps(position: u32, ranks: u32) -> Vec<Step> {
    let mut steps = Vec::new();
    let all = Group { first: 0, size: ranks };
    all.merge(position, &mut steps);
    steps
}
