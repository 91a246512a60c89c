//! The differences outside of function bodies that proofs account for.

use rustc_hash::FxHashSet;

use super::Program;
use crate::ir::ItemId;
use crate::pair::{Pair, Side};
use crate::prove::code::{Attributes, Code, Operand, Parameter, Symbol, SymbolKind};
use crate::prove::reshape::is_borne_out;

impl Program<'_> {
    /// Of some symbols that only one side has, those that nothing can use but each other and functions that are proved.
    pub fn covered(&self, side: Side, symbols: &[ItemId], is_proved: impl Fn(ItemId) -> bool) -> FxHashSet<ItemId> {
        let unit = &self.units[side];
        let is_private = |symbol: &Symbol| {
            let is_true = |header: &Attributes| {
                !Parameter { is_noundef: false, ..header.result.clone() }.is_constrained()
                    && is_borne_out(&symbol.name, header)
            };
            // Then no call can rely on what it promises.
            let is_only_a_personality = || {
                let is_named = |code: &Code| {
                    code.operands().any(|each| matches!(each, Operand::Symbol(its) if its.item == symbol.item))
                };
                unit.users(symbol.item).iter().all(|&user| {
                    unit.code(user)
                        .is_ok_and(|code| code.attributes.personality() == Some(&symbol.name) && !is_named(&code))
                })
            };
            let promises_the_truth = || {
                side == Side::Left
                    || symbol.name.starts_with("llvm.")
                    || is_only_a_personality()
                    || unit.attributes(symbol.item).is_ok_and(|header| is_true(&header))
            };
            let is_declared =
                symbol.kind == SymbolKind::Function && unit.subject(symbol.item).is_none() && promises_the_truth();
            let is_unchanging =
                matches!(symbol.kind, SymbolKind::Function | SymbolKind::Variable { is_constant: true, .. });
            let is_dropped = side == Side::Left && symbol.is_discardable;
            (is_declared || is_dropped || (symbol.is_internal && is_unchanging))
                && !symbol.has_section
                && !unit.is_named_in_assembly(symbol)
        };
        let mut covered: FxHashSet<ItemId> = symbols
            .iter()
            .copied()
            .filter(|&item| self.is_whole && unit.symbol(item).is_ok_and(|symbol| is_private(&symbol)))
            .collect();
        let mut pending: Vec<ItemId> = covered.iter().copied().collect();
        while let Some(item) = pending.pop() {
            if covered.contains(&item)
                && !unit.users(item).iter().all(|&user| covered.contains(&user) || is_proved(user))
            {
                covered.remove(&item);
                pending.extend(unit.named_by(item));
            }
        }
        covered
    }

    /// Whether a variable only gains a `constant` or an `unnamed_addr` that the right's uses of it bear out.
    pub fn only_gains_true_promises(&self, variables: Pair<ItemId>) -> bool {
        let Some(symbols) = Pair::from_fn(|side| self.units[side].symbol(variables[side]).ok()).both() else {
            return false;
        };
        let uses = self.uses(&symbols.right);
        let is_borne_out = |word: &str| match word {
            "local_unnamed_addr" => uses.hides_address,
            "unnamed_addr" => uses.hides_address && symbols.right.is_internal,
            "constant" | "global" => {
                uses.is_only_read && symbols.right.is_internal && symbols.right.is_exact && !symbols.right.has_section
            }
            _ => false,
        };
        let rest = |side: Side| self.units[side].variable_without(variables[side], is_borne_out);
        self.is_whole && Pair::from_fn(rest).both().is_some_and(|both| both.agrees())
    }
}
