//! Puts the effects in the section of each function that changed.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::check::Finding;
use crate::diff::{Diff, Effect, Effects, SectionKind};
use crate::effects::Analysis;
use crate::ir::Module;
use crate::pair::Pair;

/// `None` if they depend on a body that was left out.
pub fn add(modules: Pair<&Module>, findings: &[Finding], diff: &mut Diff) -> Option<()> {
    let analysis = Analysis::new(modules);
    let changed = findings.par_iter().filter(|finding| finding.verdicts.is_some()).filter_map(|it| it.items.both());
    let mut by_name: FxHashMap<&str, Vec<Effect>> =
        changed.map(|functions| (modules.left.name(functions.left), analysis.effects(functions))).collect();
    for section in diff.sections.iter_mut().filter(|section| section.kind == SectionKind::Function) {
        let list = section.name.left.as_deref().and_then(|name| by_name.remove(name)).unwrap_or_default();
        section.effects = Effects { list, bytes: None };
    }
    (!analysis.has_missed_a_body()).then_some(())
}
