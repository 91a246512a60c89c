//! Tells from a loop's code and metadata what the vectorizer and the unroller made of it.

use crate::effects::body::{Body, Step};
use crate::ir::{Cycle, ItemId, LocalId, Opcode};
use crate::syntax::{Details, Type, Value};

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    /// The elements in each vector. 0 if it is not vectorized.
    pub width: usize,
    pub is_scalable: bool,
    /// The copies of the body, where the code shows that there are several. Else 1.
    pub copies: usize,
}

/// A value that each turn moves on by the same amount.
pub struct Counter<'b, 'm> {
    /// The phi, and the instruction that moves it on.
    pub steps: [Step<'b, 'm>; 2],
    start: &'b Value<'m>,
    /// `None` unless it is constant.
    pub stride: Option<i128>,
    /// The comparison that ends the loop, if it tests this counter.
    pub test: Option<Step<'b, 'm>>,
}

pub fn counters<'b, 'm>(body: &'b Body<'m>, cycle: &Cycle) -> Vec<Counter<'b, 'm>> {
    let exits = cycle.latches.iter().chain([&cycle.header]).filter_map(|&block| body.step(body.flow.terminator(block)));
    let tests: Vec<Step> =
        exits.filter_map(|branch| branch.definition(branch.operand(0)?)).filter(|it| it.keyword() == "icmp").collect();
    let counter = |phi: Step<'b, 'm>| {
        let incoming = |is_back: bool| {
            let is_latch = |block: LocalId| body.flow.is_available(cycle.header, block);
            let mut entries = phi.view.operands.chunks_exact(2);
            entries
                .find(|entry| phi.local_of(&entry[1].value).is_some_and(is_latch) == is_back)
                .map(|entry| &entry[0].value)
        };
        let next = phi.definition(incoming(true)?).filter(|next| matches!(next.keyword(), "add" | "getelementptr"))?;
        let position = next.view.operands.iter().position(|operand| next.local_of(&operand.value) == Some(phi.id))?;
        let stride = next.view.operands.last().filter(|_| position == 0).and_then(|stride| stride.value.integer());
        let is_tested = |test: &Step| {
            test.operand(0).and_then(|value| test.local_of(value)).is_some_and(|it| it == phi.id || it == next.id)
        };
        Some(Counter {
            steps: [phi, next],
            start: incoming(false)?,
            stride,
            test: tests.iter().copied().find(is_tested),
        })
    };
    body.steps_in(cycle.header).take_while(|step| step.local.opcode == Opcode::Phi).filter_map(counter).collect()
}

impl Counter<'_, '_> {
    /// How often the loop turns, give or take one, if that is constant.
    pub fn turns(&self) -> Option<usize> {
        let distance = self.test?.operand(1)?.integer()?.checked_sub(self.start.integer()?)?;
        usize::try_from(distance.checked_div(self.stride?)?).ok()
    }

    /// The mask in `n & mask`, if it counts up to such a value or down from one. `n - (n & 3)` is `n & -4`.
    fn mask(&self) -> Option<i128> {
        let mask_of = |step: Step| step.operand(1).filter(|_| step.keyword() == "and")?.integer();
        let (phi, test) = (self.steps[0], self.test?);
        let mut ends = [test.definition(test.operand(1)?), phi.definition(self.start)].into_iter().flatten();
        ends.find_map(|end| match end.keyword() {
            "sub" => Some(!mask_of(end.definition(end.operand(1)?)?)?),
            _ => mask_of(end),
        })
    }

    /// If the unroller made it to do `n & 3` turns, by how much it unrolled the loop that does the others.
    pub fn remainder_of(&self) -> Option<usize> {
        let mask = self.mask().filter(|mask| matches!(mask, 1 | 3 | 7 | 15 | 31) && size(self.stride) == Some(1))?;
        Some(mask as usize + 1)
    }

    /// The instructions whose results it may start from.
    pub fn origins(&self) -> impl Iterator<Item = LocalId> {
        let merge = self.steps[0].definition(self.start).filter(|start| start.local.opcode == Opcode::Phi);
        merge
            .into_iter()
            .flat_map(|phi| phi.view.operands.iter().step_by(2).filter_map(move |it| phi.local_of(&it.value)))
    }

    fn strides_from_zero(&self) -> bool {
        self.start.integer() == Some(0) && self.stride != Some(1)
    }
}

impl Shape {
    /// `steps` are the loop's own, and `properties` is its `!llvm.loop`. `None` for a remainder: a loop that does the turns
    /// which a vectorized or an unrolled one has left over.
    pub fn of(body: &Body, steps: &[Step], counters: &[Counter], properties: Option<ItemId>) -> Option<Shape> {
        let module = body.module;
        let has = |property: &str| {
            let mut nodes = properties.into_iter().flat_map(|node| module.items_in(module.items[node].line));
            nodes.any(|node| module.str(module.definition(node)).contains(&format!("\"llvm.loop.{property}\"")))
        };
        let scalar = |copies| Shape { width: 0, is_scalable: false, copies };
        let vector = |(width, is_scalable): (usize, bool), counter: &Counter| Shape {
            width,
            is_scalable,
            copies: (size(counter.stride).unwrap_or(0) / width).max(1),
        };
        // Interleaved accesses are wider than the rest.
        let narrowest = steps.iter().flat_map(|&step| types(step)).filter_map(lanes).min();

        // The vectorizer marks all the loops that it leaves. Only the main one counts from zero.
        if has("isvectorized") {
            let counter = counters.iter().filter(|it| it.strides_from_zero()).max_by_key(|it| it.test.is_some())?;
            return match narrowest {
                Some(lanes) => Some(vector(lanes, counter)),
                None => size(counter.stride).filter(|_| has("unroll.runtime.disable")).map(scalar),
            };
        }
        // The unroller splits a count `n` into `n & -4` and `n & 3`.
        if has("unroll.disable") && counters.iter().any(|counter| counter.remainder_of().is_some()) {
            return None;
        }
        let unrolled = counters.iter().find_map(|counter| {
            let (stride, mask) = (size(counter.stride)?, counter.mask()?);
            (Some(stride) == 1_usize.checked_shl(mask.trailing_zeros()) && stride > 1).then_some(stride)
        });
        let moves_all =
            |copies: usize| counters.iter().filter_map(|it| size(it.stride)).all(|it| it.is_multiple_of(copies));
        if let Some(stride) = unrolled.filter(|&stride| moves_all(stride) && !has_vector_stride(steps, stride)) {
            return Some(scalar(stride));
        }
        // A snapshot may have lost its metadata, and a programmer may have written the vectors.
        let counter =
            counters.iter().find(|counter| size(counter.stride).is_some_and(|stride| has_vector_stride(steps, stride)));
        Some(narrowest.zip(counter).map_or(scalar(1), |(lanes, counter)| vector(lanes, counter)))
    }
}

/// Whether all loads and stores are of vectors, and few enough that `stride` counts their elements.
fn has_vector_stride(steps: &[Step], stride: usize) -> bool {
    let accesses = steps.iter().filter(|step| matches!(step.keyword(), "load" | "store"));
    let widths: Vec<_> = accesses.map(|&step| types(step).find_map(lanes)).collect();
    let stores = steps.iter().filter(|step| step.keyword() == "store").count();
    let fits = |width: &Option<(usize, bool)>| width.is_some_and(|(width, _)| stride.is_multiple_of(width));
    !widths.is_empty() && widths.iter().all(fits) && stores < stride
}

pub fn size(stride: Option<i128>) -> Option<usize> {
    stride?.unsigned_abs().try_into().ok().filter(|&size| size > 0)
}

fn types<'b, 'm>(step: Step<'b, 'm>) -> impl Iterator<Item = &'b Type<'m>> {
    let loaded = if let Details::Type(ty) = &step.view.details { Some(ty) } else { None };
    loaded.into_iter().chain(step.view.all_operands().map(|operand| &operand.ty))
}

fn lanes(ty: &Type) -> Option<(usize, bool)> {
    match *ty {
        Type::Vector { length, is_scalable, .. } if length > 1 || (is_scalable && length > 0) => {
            Some((length as usize, is_scalable))
        }
        _ => None,
    }
}
