//! What a run takes for granted before it can know.
//!
//! Each guess starts as the boldest one, and a run that finds it wrong makes it weaker. Only a round in which none was
//! revised counts, and in that round they are inductive: true on entering a loop, and again after any turn of it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Role;
use super::invariants::Invariant;
use super::state::Variable;
use crate::ir::LocalId;
use crate::lists::common_subsequence;
use crate::pair::Pair;
use crate::prove::code::Code;
use crate::prove::code::graph::NodeId;
use crate::prove::terms::Sign;

/// An alloca or an argument. One that both functions have goes by the source's.
pub type Owner = (Role, LocalId);

#[derive(Clone, Default)]
pub struct Guesses {
    pub is_revised: bool,
    /// The slots that are not private, and so are part of memory.
    pub in_memory: FxHashSet<Owner>,
    pub captured: FxHashSet<Owner>,
    /// For a slot of the target's, the source's that stands at the same address.
    pub partners: FxHashMap<LocalId, LocalId>,
    pub loops: FxHashMap<(Role, NodeId), AboutLoop>,
    /// A loop of the target's, one of its variables, and one of the source's that it turned out not to follow, when
    /// extended with this sign if it is narrower.
    pub not_following: FxHashSet<(NodeId, Variable, Variable, Sign)>,
    pub has_invariants: bool,
    /// The invariants of the source's loops that turned out not to be any.
    pub broken: FxHashSet<(NodeId, Variable, Invariant)>,
}

#[derive(Clone, Default, PartialEq)]
pub struct AboutLoop {
    /// All other variables keep the values that they enter with.
    pub varying: BTreeMap<Variable, Variation>,
    /// The local objects that it writes to.
    pub written: BTreeSet<Owner>,
    pub writes_elsewhere: bool,
    pub writes_hidden: bool,
    pub frees: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Variation {
    pub changes_object: bool,
    pub may_be_poison: bool,
    pub may_be_undef: bool,
    /// Variables of one family that enter with the same value stay equal.
    pub family: u32,
}

impl Guesses {
    pub fn owner(&self, role: Role, slot: LocalId) -> Owner {
        self.partners
            .get(&slot)
            .filter(|_| role == Role::Target)
            .map_or((role, slot), |&partner| (Role::Source, partner))
    }

    /// Pairs the slots that are in memory, in order. A slot is in memory on both sides if it is on one.
    pub fn pair_slots(&mut self, source: &Code, target: &Code) {
        let codes = Pair::new((Role::Source, source), (Role::Target, target));
        let listed = |picks: &dyn Fn(Owner) -> bool| {
            let slots = codes
                .map(|(role, code)| BTreeMap::from_iter(code.slots.iter().filter(|&(&slot, _)| picks((role, slot)))));
            let shapes = slots
                .as_ref()
                .map(|slots| slots.values().map(|slot| (slot.size, slot.starts_dead)).collect::<Vec<_>>());
            (slots.map(|slots| slots.into_keys().copied().collect::<Vec<_>>()), shapes)
        };
        let (slots, shapes) = Some(listed(&|_| true))
            .filter(|(_, shapes)| shapes.agrees())
            .unwrap_or_else(|| listed(&|owner| self.in_memory.contains(&owner)));
        for positions in common_subsequence(shapes.as_ref().map(Vec::as_slice)) {
            let (own, partner) = (slots.right[positions.right], slots.left[positions.left]);
            // The source may put its slot wherever the target's is, if that is aligned enough.
            if target.slots[&own].alignment >= source.slots[&partner].alignment {
                self.partners.insert(own, partner);
                for set in [&mut self.in_memory, &mut self.captured] {
                    if set.contains(&(Role::Target, own)) {
                        set.insert((Role::Source, partner));
                    }
                }
            }
        }
    }
}
