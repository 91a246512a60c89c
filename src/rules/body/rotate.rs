//! The rule `rotate`: each spelling of a rotation by a constant folds into one `rotl`.

use rustc_hash::FxHashSet;

use super::code::Fold;
use super::folding::{FoldMember, Folding};
use crate::ir::LocalId;
use crate::rules::form::Forms;
use crate::rules::line::{LineOf, Used, Writer};
use crate::rules::roles::metadata::callee_name;
use crate::syntax::{Opcode, Type};

/// The rotations that are not part of one of the `trees`.
pub fn folds(body: &Folding, trees: &[Fold], forms: &mut Forms) -> Vec<Fold> {
    let in_trees: FxHashSet<LocalId> =
        trees.iter().flat_map(|tree| tree.inner.iter().chain([&tree.root])).copied().collect();
    let fold = |root: LocalId| {
        let rotation = Rotation::computed_by(body, &Rotation::root_at(body, root)?)?;
        rotation.write(body, root, forms).end_head();
        Some(Fold { root, inner: rotation.inner, form: forms.end_form(true) })
    };
    body.function.instructions().filter(|root| !in_trees.contains(root)).filter_map(fold).collect()
}

pub struct Rotation<'m> {
    ty: Type<'m>,
    value: Used,
    leftward: i128,
    /// The instructions that exist only to compute it.
    pub inner: Vec<LocalId>,
}

/// A shift by a constant, with one use and nothing else to it.
struct Shift<'m> {
    local: LocalId,
    ty: Type<'m>,
    value: Used,
    amount: i128,
}

impl<'m> Rotation<'m> {
    /// An instruction that may compute a rotation: an `or`, or a funnel shift.
    pub fn root_at(body: &Folding<'_, 'm>, local: LocalId) -> Option<FoldMember<'m>> {
        let instruction = &body.function.locals[local];
        let may_rotate = match instruction.opcode {
            Opcode::Commutative => body.keyword(local) == "or",
            _ => callee_name(body.sieve.module, instruction).is_some_and(|callee| callee.starts_with("@llvm.fsh")),
        };
        if may_rotate { body.member(local) } else { None }
    }

    pub fn computed_by(body: &Folding<'_, 'm>, root: &FoldMember<'m>) -> Option<Rotation<'m>> {
        if root.view.call().is_some() {
            return funnel_shift(body, root);
        }
        // The two shifts never share a bit, so `disjoint` says nothing new.
        if root.compared_flags().any(|flag| flag != "disjoint") {
            return None;
        }
        Rotation::among(body, root.view.operands.iter().filter_map(|operand| body.used(root, operand).local())).pop()
    }

    /// The rotations that the shifts among the operands of an `or` make.
    pub fn among(body: &Folding<'_, 'm>, operands: impl Iterator<Item = LocalId> + Clone) -> Vec<Rotation<'m>> {
        let shifts = |keyword| operands.clone().filter_map(move |operand| Shift::at(body, operand, keyword));
        let (mut rotations, mut right_shifts) = (Vec::new(), shifts("lshr").collect::<Vec<_>>());
        for left in shifts("shl") {
            let completes = |right: &Shift| {
                left.value.is(right.value, body.sieve.module)
                    && left.amount.checked_add(right.amount) == width(&left.ty)
            };
            if let Some(index) = right_shifts.iter().position(completes) {
                let inner = vec![left.local, right_shifts.remove(index).local];
                rotations.push(Rotation { ty: left.ty, value: left.value, leftward: left.amount, inner });
            }
        }
        rotations
    }

    /// Writes it as in `rotl i32 %x, 5`. The writer still has the root's metadata to add.
    pub fn write<'w>(&self, body: &Folding<'_, 'm>, root: LocalId, forms: &'w mut Forms) -> Writer<'w, 'm> {
        let instruction = &body.function.locals[root];
        let mut writer = Writer::new(body.sieve, forms, instruction.line, LineOf::Instruction(instruction.opcode));
        writer.forms.push_text(&format!("rotl {} ", self.ty));
        writer.operand(self.value);
        writer.forms.push_text(&format!(", {}", self.leftward));
        writer
    }
}

impl<'m> Shift<'m> {
    fn at(body: &Folding<'_, 'm>, local: LocalId, keyword: &str) -> Option<Shift<'m>> {
        if body.uses[local] != 1
            || body.function.locals[local].opcode != Opcode::Binary
            || body.keyword(local) != keyword
        {
            return None;
        }
        let shift =
            body.member(local).filter(|shift| !shift.has_metadata() && shift.compared_flags().next().is_none())?;
        let [value, amount] = &shift.view.operands[..] else { return None };
        if shift.sifted.is_noise(value.span) || shift.sifted.is_noise(amount.span) {
            return None;
        }
        let amount = amount.value.splat_integer().filter(|&amount| amount > 0)?;
        Some(Shift { local, ty: value.ty.clone(), value: body.used(&shift, value), amount })
    }
}

fn funnel_shift<'m>(body: &Folding<'_, 'm>, root: &FoldMember<'m>) -> Option<Rotation<'m>> {
    let call = root.view.call()?;
    let [high, low, amount] = &call.arguments[..] else { return None };
    let of_arguments = call.arguments.iter().flat_map(|argument| &argument.attributes);
    let mut attributes =
        call.modifiers.iter().chain(&call.result_attributes).chain(&call.attributes).chain(of_arguments);
    let is_plain = root.view.keyword.text == "call"
        && root.compared_flags().all(|flag| flag == "tail")
        && call.bundles.is_empty()
        && attributes.all(|attribute| root.sifted.is_noise(attribute.span))
        && !call.arguments.iter().any(|argument| root.sifted.is_noise(argument.value.span));
    let value = body.used(root, high);
    if !is_plain || !value.is(body.used(root, low), body.sieve.module) {
        return None;
    }
    let width = width(&high.ty)?;
    let amount = amount.value.splat_integer().filter(|amount| (1..width).contains(amount))?;
    let leftward = match call.intrinsic()?.split_once('.')?.0 {
        "fshl" => amount,
        "fshr" => width - amount,
        _ => return None,
    };
    Some(Rotation { ty: high.ty.clone(), value, leftward, inner: Vec::new() })
}

fn width(ty: &Type) -> Option<i128> {
    match ty.scalar() {
        Type::Integer(bits) => Some((*bits).into()),
        _ => None,
    }
}
