//! All that is known of one function by itself.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::body::Body;
use super::costs::{self, Site};
use super::inlining::{self, Callee};
use super::loops::{self, Loop};
use super::work::Work;
use crate::demangle::demangle;
use crate::diff::Measure;
use crate::ir::{ItemId, ItemKind, Module};
use crate::syntax::{Layout, unquote};

pub struct Profile<'m> {
    pub module: &'m Module,
    /// Whether it has debug info that names each function that was inlined into it.
    pub has_debug_info: bool,
    pub work: Work,
    /// By their names in the source.
    pub callees: BTreeMap<String, Callee<'m>>,
    /// Those of the source. The loops that do the last turns of a vectorized or unrolled one are not among them.
    pub loops: Vec<Loop<'m>>,
    pub costs: BTreeMap<Measure, Vec<Site>>,
}

/// Those of a module, each made when it is first needed.
pub struct Profiles<'m> {
    module: &'m Module,
    layout: Option<Layout<'m>>,
    made: FxHashMap<ItemId, OnceLock<Profile<'m>>>,
    by_symbol: FxHashMap<&'m str, ItemId>,
    has_met_a_stub: AtomicBool,
}

impl<'m> Profiles<'m> {
    pub fn new(module: &'m Module) -> Self {
        let defined = || module.items_of(ItemKind::Function).filter(|&item| !module.is_declaration(item));
        Profiles {
            module,
            layout: module.layout(),
            made: defined().map(|item| (item, OnceLock::new())).collect(),
            by_symbol: defined().map(|item| (unquote(module.name(item)), item)).collect(),
            has_met_a_stub: AtomicBool::new(false),
        }
    }

    pub fn has_met_a_stub(&self) -> bool {
        self.has_met_a_stub.load(Ordering::Relaxed)
    }

    /// `None` for a declaration, and for a body that was not loaded.
    pub fn of(&self, function: ItemId) -> Option<&Profile<'m>> {
        if self.module.stub(function).is_some() {
            self.has_met_a_stub.store(true, Ordering::Relaxed);
            return None;
        }
        let code = self.module.items[function].body.as_deref().filter(|code| !code.blocks.is_empty())?;
        Some(self.made.get(&function)?.get_or_init(|| {
            let body = Body::new(self.module, code);
            let loops = loops::read(&body);
            // Line tables alone lack the mangled names.
            let names = self.module.frame_of(self.module.items[function].line).map_or(0, |frame| frame.names().count());
            Profile {
                has_debug_info: names > usize::from(demangle(self.module.name(function)).is_some()),
                module: self.module,
                work: Work::of(body.steps()),
                callees: inlining::callees(&body),
                costs: costs::read(&body, self.layout.as_ref(), &loops),
                loops: loops::of_source(loops),
            }
        }))
    }

    pub fn named(&self, symbol: &str) -> Option<&Profile<'m>> {
        self.of(*self.by_symbol.get(symbol)?)
    }
}
