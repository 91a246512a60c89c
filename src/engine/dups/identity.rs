//! When two items of a set of modules are one thing in the linked program.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::check::{Classes, Classifier};
use crate::engine::pairing::Keys;
use crate::ir::{ItemId, ItemKind, Slot};
use crate::lists::Few;
use crate::rules::{NormalModule, Rule, declares_alias_scope};
use crate::syntax::Opcode;

/// Keys that are exact, but for the open items: the distinct nodes that each function has for
/// itself, such as alias scopes. Those are told apart only once two functions are compared.
pub fn keys<'n>(classifier: &mut Classifier<'n>, module: &'n NormalModule) -> Keys {
    let mut given: FxHashMap<ItemId, u64> = FxHashMap::default();
    let mut is_open: IndexVec<ItemId, bool> = index_vec![false; module.identities.len()];
    let shared_nodes = shared_nodes(module);
    let mut literals: FxHashMap<u64, u64> = FxHashMap::default();
    for entity in module.entities() {
        let Some(head) = module.form(entity).map(|form| form.head()) else { continue };
        let class = match module.kind(entity) {
            ItemKind::Node if !shared_nodes[entity] => {
                is_open[entity] = true;
                classifier.of_content(head.text, Few::new())
            }
            // Equal literals of two modules can be one. Within a module each stays itself.
            ItemKind::Variable
                if head.text.starts_with("private unnamed_addr constant ") && head.operands.is_empty() =>
            {
                let copies = literals.entry(classifier.of_content(head.text, Few::new())).or_default();
                *copies += 1;
                classifier.of_content(head.text, Few::from_slice(&[*copies]))
            }
            kind if kind.is_symbol() && !module.is_local(entity) => {
                classifier.of_content(module.module.str(module.module.items[entity].name), Few::new())
            }
            _ => continue,
        };
        given.insert(entity, class);
    }
    classify_types(classifier, module, &mut given);

    let classes: Classes = classifier.module(module, |item| given.get(&item).copied());
    for &item in &module.contents {
        is_open[item] = module.references(item).any(|operand| is_open[operand]);
    }
    Keys::settled(classes, is_open)
}

/// The nodes whose identity counts across functions, because calls or globals name them. That is
/// how control-flow integrity ties a `llvm.type.test` to its targets.
fn shared_nodes(module: &NormalModule) -> IndexVec<ItemId, bool> {
    let ir = module.module;
    let mut pending: Vec<ItemId> = Vec::new();
    for item in ir.items.iter().filter(|item| item.kind.is_symbol()) {
        pending.extend(
            ir.attachments(item.line).filter(|(kind, _)| *kind != "!dbg").filter_map(|(_, slot)| slot.target.item()),
        );
        for call in item.body.iter().flat_map(|body| &body.locals).filter(|local| local.opcode == Opcode::Call) {
            let is_operand = |slot: &&Slot| ir.text[..slot.span.start as usize].ends_with("metadata ");
            if !declares_alias_scope(ir, call) {
                pending.extend(ir.slots(call.line).iter().filter(is_operand).filter_map(|slot| slot.target.item()));
            }
        }
    }
    module.reachable(pending, |used| module.kind(used) == ItemKind::Node)
}

/// A struct type is its layout.
fn classify_types<'n>(classifier: &mut Classifier<'n>, module: &'n NormalModule, given: &mut FxHashMap<ItemId, u64>) {
    let mut entered = FxHashSet::default();
    let mut pending: Vec<ItemId> = module.module.items_of(ItemKind::Type).collect();
    while let Some(&current) = pending.last() {
        if entered.insert(current) {
            pending.extend(module.references(current).filter(|field| !entered.contains(field)));
            continue;
        }
        pending.pop();
        let Some(head) = module.form(current).map(|form| form.head()).filter(|_| !given.contains_key(&current)) else {
            continue;
        };
        let mut parts: Few<u64> = module
            .references(current)
            .map(|field| given.get(&field).copied().unwrap_or_else(|| classifier.fresh()))
            .collect();
        if head.text == "type opaque" || !module.rules.ignores(Rule::GeneratedNames) {
            parts.push(classifier.of_content(module.module.str(module.module.items[current].name), Few::new()));
        }
        given.insert(current, classifier.of_content(head.text, parts));
    }
}
