//! What changed between two versions of a function that bears on speed.
//!
//! It needs no remarks from the compiler, only the two modules. Each function is summed up in a [`Profile`](profile::Profile), and two
//! profiles are compared. A count that follows from another effect, as from an inlining, is not an effect itself.

mod body;
mod costs;
mod inlining;
mod loops;
mod profile;
mod work;

use crate::diff::Effect;
use crate::ir::{ItemId, Module};
use crate::pair::{Pair, Side};
pub use inlining::source_name;
use profile::Profiles;

pub struct Analysis<'m> {
    profiles: Pair<Profiles<'m>>,
}

impl<'m> Analysis<'m> {
    pub fn new(modules: Pair<&'m Module>) -> Self {
        Analysis { profiles: modules.map(Profiles::new) }
    }

    /// Whether the effects so far needed the code of a callee that the loader left out.
    pub fn has_missed_a_body(&self) -> bool {
        self.profiles.left.has_met_a_stub() || self.profiles.right.has_met_a_stub()
    }

    /// There are none unless both functions have a body.
    pub fn effects(&self, functions: Pair<ItemId>) -> Vec<Effect> {
        self.effects_knowing(functions, &|_, _| false)
    }

    /// `has_inlined` tells of a side and a callee's [`source_name`] what the modules may not show.
    pub fn effects_knowing(&self, functions: Pair<ItemId>, has_inlined: &dyn Fn(Side, &str) -> bool) -> Vec<Effect> {
        let all = self.profiles.as_ref();
        let Some(profiles) = Pair::from_fn(|side| all[side].of(functions[side])).both() else { return Vec::new() };
        let inlinings = inlining::compare(all, profiles, has_inlined);
        let loops = loops::compare(profiles, &inlinings);
        let costs = costs::compare(profiles, &inlinings, &loops);
        let mut effects: Vec<Effect> =
            inlinings.into_iter().map(|inlining| inlining.effect).chain(loops).chain(costs).collect();
        effects.sort_by(|one, other| one.measure.cmp(&other.measure));
        effects
    }
}
