//! Items that would be equal but for one part, in which a small edit of the source changes many at once.

use rustc_hash::FxHashSet;

use crate::hash::hash;
use crate::ir::{ItemId, ItemKind};
use crate::lists::unique_matches;
use crate::pair::{Pair, Side};
use crate::rules::{NormalModule, Rule, RustLocation};
use crate::syntax::unquote;

/// Items of each side, each with a hash of its text less the part that changed.
type Blurred = Pair<Vec<(ItemId, u64)>>;

/// The types of `!tbaa` whose names the other side lacks.
pub fn renamed_access_types(modules: Pair<&NormalModule>) -> Blurred {
    /// An access that went from one of these to another has changed its type, not the type its name.
    const BUILT_IN: &str = "_Bool,bool,short,int,long,long long,__int128,float,double,long double,omnipotent char,\
        any pointer,vtable pointer";
    let names = modules.map(|module| module.access_types().map(|(_, name)| name).collect::<FxHashSet<_>>());
    let can_be_renamed = |side: Side, node: ItemId, name: &str| {
        let is_root = modules[side].references(node).next().is_none();
        let is_built_in = is_root || BUILT_IN.split(',').any(|known| known == unquote(&name[1..]));
        !is_built_in || modules[side].rules.ignores(Rule::Renames)
    };
    let blurred = Pair::from_fn(|side| {
        let own = modules[side].access_types().filter(|(_, name)| !names[side.other()].contains(name));
        let without_name = |(node, name): (ItemId, &str)| {
            Some((node, hash(modules[side].form(node)?.head().text.split_once(name)?.1)))
        };
        own.filter(|&(node, name)| can_be_renamed(side, node, name)).filter_map(without_name).collect::<Vec<_>>()
    });
    if blurred.left.is_empty() || blurred.right.is_empty() { Pair::default() } else { blurred }
}

/// Rust's locations in the files where lines have moved. One of them may now have the very line of another.
pub fn moved_locations(modules: Pair<&NormalModule>) -> Blurred {
    let locations = Pair::in_parallel(|side| {
        let variables = modules[side].entities().filter(|&item| modules[side].kind(item) == ItemKind::Variable);
        variables.filter_map(|item| Some((item, RustLocation::of(modules[side].module, item)?))).collect::<Vec<_>>()
    });
    let all = locations.as_ref().map(|locations| locations.iter().map(|(_, it)| it).collect::<FxHashSet<_>>());
    let files_with_own = Pair::from_fn(|side| {
        all[side].difference(&all[side.other()]).map(|location| &location.file).collect::<FxHashSet<_>>()
    });
    // A pass that deletes a call leaves a location on one side only.
    let has_moved_lines = |file: &String| Side::BOTH.into_iter().all(|side| files_with_own[side].contains(file));
    locations.as_ref().map(|locations| {
        let moved = locations.iter().filter(|(_, location)| has_moved_lines(&location.file));
        moved.map(|(item, location)| (*item, hash(("location", location.column)))).collect()
    })
}

/// Under the rule `renames`, internal symbols that look equal, though the name of one now belongs to another symbol.
pub fn symbols_with_exchanged_names(modules: Pair<&NormalModule>) -> Vec<Pair<ItemId>> {
    let rules = modules.left.rules;
    if !rules.ignores(Rule::Renames) {
        return Vec::new();
    }
    let name = |side: Side, symbol| &modules[side].naming(symbol).base;
    let symbols = Pair::from_fn(|side| {
        let module = modules[side];
        let is_renamable = |&item: &ItemId| module.naming(item).is_arbitrary(rules) && !name(side, item).is_empty();
        module.entities().filter(is_renamable).filter(|&item| module.shared_uses(item).is_none()).collect::<Vec<_>>()
    });
    let names = Pair::from_fn(|side| symbols[side].iter().map(|&it| name(side, it)).collect::<FxHashSet<_>>());
    let mut pairs =
        unique_matches(symbols.as_ref().map(Vec::as_slice), |side, symbol| text_hash(modules[side], symbol));
    pairs.retain(|pair| {
        let is_reused = |side: Side| names[side.other()].contains(name(side, pair[side]));
        name(Side::Left, pair.left) != name(Side::Right, pair.right) && Side::BOTH.into_iter().any(is_reused)
    });
    pairs.into_vec()
}

/// Of a definition and its instructions in any order, less all references.
fn text_hash(module: &NormalModule, symbol: ItemId) -> u64 {
    let outline = module.body(symbol).map(|body| body.outline(|_| false));
    let instructions = outline.iter().flat_map(|outline| outline.instructions().map(|(_, form)| form));
    let terms = module.form(symbol).into_iter().chain(instructions).flat_map(|form| form.terms());
    terms.fold(0, |sum, term| sum.wrapping_add(term.text_hash))
}
