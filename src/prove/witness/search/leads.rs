//! What is left to try. A way of a decision that no compared run has taken is a *lead*, kept with an input that came to
//! that decision.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Pace;
use crate::prove::interpreter::{Input, Pointer, SiteId};
use crate::prove::witness::random::Temper;
use crate::prove::witness::turn::Way;

/// An input that has been run.
pub struct Seed {
    pub input: Input,
    pub temper: Temper,
    pub(super) pace: Pace,
    /// The answers that its decisions rest on.
    pub decisive: FxHashSet<u32>,
    pub writes: Vec<Pointer>,
    /// Whether it came to the landmark.
    pub has_arrived: bool,
    /// Where it got stuck.
    pub jam: Option<SiteId>,
    pub steps: u64,
}

pub struct Lead {
    pub seed: Rc<Seed>,
    /// How much less often than others it is tried.
    pub penalty: u32,
    pub attempts: u32,
}

#[derive(Default)]
pub struct Leads {
    taken: FxHashSet<Way>,
    pub open: BTreeMap<Way, Lead>,
}

impl Leads {
    pub fn is_taken(&self, way: Way) -> bool {
        self.taken.contains(&way)
    }

    /// How many ways it knows of.
    pub fn count(&self) -> u64 {
        (self.taken.len() + self.open.len()) as u64
    }

    /// Returns whether no run had taken it.
    pub fn take(&mut self, way: Way) -> bool {
        let is_new = self.taken.insert(way);
        if is_new {
            self.open.remove(&way);
        }
        is_new
    }

    /// The open one of the lowest rank, with its seed. That counts as an attempt.
    pub fn next<K: Ord>(&mut self, most_attempts: u32, rank: impl Fn(&Lead) -> K) -> Option<(Way, Rc<Seed>)> {
        let open = self.open.iter_mut().filter(|(_, lead)| lead.attempts < most_attempts);
        let (&way, lead) = open.min_by_key(|(_, lead)| rank(lead))?;
        lead.attempts += 1;
        Some((way, lead.seed.clone()))
    }
}
