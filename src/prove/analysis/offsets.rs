//! The pointers that are always a known distance from a slot or a parameter.

use index_vec::{IndexVec, index_vec};

use super::pointers::{Root, derived_from};
use crate::prove::code::{Action, Code, Operand, Operation, Variable};
use crate::prove::terms::signed;

#[derive(Clone, Copy, PartialEq)]
enum Offset {
    /// So far it is only poison or `undef`.
    Unset,
    At(Root, i64),
    Varies,
}

pub struct Offsets(IndexVec<Variable, Offset>);

impl Offsets {
    pub fn new(code: &Code) -> Offsets {
        let mut offsets = Offsets(index_vec![Offset::Unset; code.variables.len()]);
        for (index, lanes) in code.parameters.iter().enumerate() {
            let offset = if lanes.len() == 1 { Offset::At(Root::Parameter(index), 0) } else { Offset::Varies };
            lanes.iter().for_each(|&lane| offsets.0[lane] = offset);
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for instruction in code.instructions() {
                for result in
                    instruction.action.results().into_iter().filter(|&result| code.variables[result].is_pointer())
                {
                    let joined = join(offsets.0[result], offsets.of_result(&instruction.action));
                    has_changed |= std::mem::replace(&mut offsets.0[result], joined) != joined;
                }
            }
        }
        offsets
    }

    /// It holds wherever the pointer is neither poison nor `undef`.
    pub fn of(&self, pointer: &Operand) -> Option<(Root, i64)> {
        match self.of_operand(pointer) {
            Offset::At(root, offset) => Some((root, offset)),
            _ => None,
        }
    }

    fn of_operand(&self, operand: &Operand) -> Offset {
        match operand {
            Operand::Variable(variable) => self.0[*variable],
            Operand::Slot(slot) => Offset::At(Root::Slot(*slot), 0),
            Operand::Poison(_) | Operand::Undef(_) => Offset::Unset,
            _ => Offset::Varies,
        }
    }

    fn of_result(&self, action: &Action) -> Offset {
        let Action::Compute { operation, operands, .. } = action else { return Offset::Varies };
        match (operation, self.of_operand(operands.first().unwrap_or(&Operand::number(0, 1)))) {
            (Operation::Advance(strides, _), Offset::At(root, start)) => {
                let step = |offset: i64, (index, &stride): (&Operand, &u64)| {
                    let Operand::Constant(ty, index) = index else { return None };
                    offset.checked_add(
                        i64::try_from(signed(*index, ty.width())).ok()?.checked_mul(stride.try_into().ok()?)?,
                    )
                };
                operands[1..]
                    .iter()
                    .zip(&**strides)
                    .try_fold(start, step)
                    .map_or(Offset::Varies, |offset| Offset::At(root, offset))
            }
            (Operation::Freeze | Operation::MaskPointer, _) => Offset::Varies,
            _ => derived_from(operation, operands)
                .iter()
                .map(|each| self.of_operand(each))
                .reduce(join)
                .unwrap_or(Offset::Varies),
        }
    }
}

fn join(one: Offset, other: Offset) -> Offset {
    match (one, other) {
        (Offset::Unset, only) | (only, Offset::Unset) => only,
        _ if one == other => one,
        _ => Offset::Varies,
    }
}
