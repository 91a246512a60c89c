//! When two forms are equal.

use super::Classes;
use crate::engine::map::BodyMap;
use crate::ir::{Function, LocalId, Ref};
use crate::lists::{Few, common_subsequence, matches_in_order, zip};
use crate::pair::{Pair, Side};
use crate::rules::{Form, Term};
use crate::syntax::Opcode;

/// What a reference means, in terms that hold on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Item(u64),
    Paired(LocalId),
    Unpaired(Side, LocalId),
}

/// Compares forms under a pairing. An operand is equal when its definitions are paired, even if
/// they changed: this is what keeps a change from cascading.
#[derive(Clone, Copy)]
pub struct Equality<'a> {
    classes: Pair<&'a Classes>,
    body: Option<(Pair<&'a Function>, &'a BodyMap)>,
    in_phi: bool,
}

impl<'a> Equality<'a> {
    pub fn new(classes: Pair<&'a Classes>) -> Self {
        Equality { classes, body: None, in_phi: false }
    }

    pub fn within(self, functions: Pair<&'a Function>, map: &'a BodyMap) -> Self {
        Equality { body: Some((functions, map)), ..self }
    }

    /// For the operands of an instruction with this opcode.
    pub fn at(self, opcode: Opcode) -> Self {
        Equality { in_phi: opcode == Opcode::Phi, ..self }
    }

    pub fn class(&self, side: Side, operand: Ref) -> Class {
        let local = match operand {
            Ref::Item(item) => return Class::Item(self.classes[side][item]),
            Ref::Local(local) => local,
        };
        let shared = self.body.and_then(|(functions, map)| match functions[side].locals[local].opcode {
            Opcode::Label if self.in_phi => map.exit_place(side, local),
            _ => map.locals.shared_id(side, map.stand_in(side, local)),
        });
        shared.map_or(Class::Unpaired(side, local), Class::Paired)
    }

    pub fn terms(&self, terms: Pair<Term>) -> bool {
        terms.left.text == terms.right.text && self.operands(terms.map(|term| term.operands))
    }

    fn operands(&self, operands: Pair<&[Ref]>) -> bool {
        let are_equal = |pair: Pair<&Ref>| self.class(Side::Left, *pair.left) == self.class(Side::Right, *pair.right);
        operands.map(<[Ref]>::len).agrees() && zip(operands).all(are_equal)
    }

    pub fn forms(&self, forms: Pair<Form>) -> bool {
        if forms.left.has_texts_of(forms.right) && self.operands(forms.map(Form::operands)) {
            return true;
        }
        let count = forms.left.entries().len();
        count == forms.right.entries().len()
            && self.terms(forms.map(Form::head))
            && self.equal_entries(forms).len() == count
    }

    /// The positions of the entries that the two forms have in common.
    pub fn equal_entries(&self, forms: Pair<Form>) -> Vec<Pair<usize>> {
        let keys = Pair::from_fn(|side| {
            let key =
                |entry: Term<'_>| entry.operands.iter().map(|&operand| self.class(side, operand)).collect::<Few<_>>();
            forms[side].entries().map(|entry| (entry.text, key(entry))).collect::<Few<_>>()
        });
        if forms.left.is_ordered() || forms.right.is_ordered() {
            return common_subsequence(keys.as_ref().map(|keys| &keys[..]));
        }
        let positions = keys.as_ref().map(|keys| (0..keys.len()).collect::<Few<_>>());
        matches_in_order(positions.as_ref().map(|positions| &positions[..]), |side, position| &keys[side][position])
    }
}
