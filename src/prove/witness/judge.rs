//! Finds the first thing in a target's run that its source's does not allow. In doubt, it finds nothing.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::pair::{Pair, Side};
use crate::prove::interpreter::{
    Byte, Bytes, Call, Fault, Lane, Object, Origin, Pointer, Run, Scalar, Stop, Typed, World, is_nan, scalars,
};

pub enum Difference<'m> {
    /// The target is.
    Undefined(Fault),
    /// With the first pair of lanes that differ.
    Values { place: Place, values: Box<Pair<Typed<'m>>>, lanes: Pair<Lane> },
    /// After this many calls, the two go on differently: one returns, unwinds, or calls another function.
    Step(usize),
}

#[derive(Clone, Copy)]
pub enum Place {
    Result,
    Argument {
        call: usize,
        index: usize,
    },
    Pointee {
        call: usize,
        index: usize,
        offset: usize,
    },
    /// At a call, or else at the end.
    Memory {
        call: Option<usize>,
        pointer: Pointer,
    },
}

pub struct Judge<'j, 'w, 'm> {
    world: &'j mut World<'w, 'm>,
    source: Side,
    runs: Pair<&'j Run<'m>>,
    memory: Pair<FxHashMap<(Object, i64), Byte>>,
    /// How many of each side's writes `memory` has.
    applied: Pair<usize>,
    /// The object, the offset and the size of the writes that are yet to be compared.
    pending: BTreeSet<(Object, i64, usize)>,
}

impl<'j, 'w, 'm> Judge<'j, 'w, 'm> {
    pub fn new(world: &'j mut World<'w, 'm>, side: Side, source: &'j Run<'m>, target: &'j Run<'m>) -> Self {
        let runs = Pair::oriented(side, source, target);
        Judge { world, source: side, runs, memory: Pair::default(), applied: Pair::default(), pending: BTreeSet::new() }
    }

    pub fn difference(mut self, judges_result: bool) -> Option<Difference<'m>> {
        let (source, target) = (self.runs[self.source], self.runs[self.source.other()]);
        let shared = source.calls.len().min(target.calls.len());
        for number in 0..shared {
            let calls = self.runs.map(|run| &run.calls[number]);
            if calls.left.callee != calls.right.callee {
                return Some(Difference::Step(number));
            }
            if !self.have_one_signature(calls) {
                return None;
            }
            if let Some(difference) = self.at_call(number, calls) {
                return Some(difference);
            }
        }
        match (&source.end, &target.end) {
            _ if target.calls.len() > shared => Some(Difference::Step(shared)),
            (_, Err(Stop::Inconclusive)) => None,
            (_, &Err(Stop::Undefined(fault))) => Some(Difference::Undefined(fault)),
            _ if source.calls.len() > shared => Some(Difference::Step(shared)),
            (Err(Stop::Exits), _) => None,
            (Ok(expected), Ok(found)) => {
                let results = Pair::oriented(self.source, expected, found);
                self.in_values(Place::Result, results).filter(|_| judges_result).or_else(|| self.at_end())
            }
            (Err(Stop::Unwinds), Err(Stop::Unwinds)) => self.at_end(),
            _ => Some(Difference::Step(shared)),
        }
    }

    fn have_one_signature(&self, calls: Pair<&Call<'m>>) -> bool {
        let types = Pair::from_fn(|side| {
            let layout = self.world.program.subjects[side].layout;
            calls[side].arguments.iter().map(move |argument| scalars(layout, &argument.value.ty))
        });
        types.left.eq(types.right)
    }

    fn at_call(&mut self, call: usize, calls: Pair<&Call<'m>>) -> Option<Difference<'m>> {
        for index in 0..calls.left.arguments.len() {
            let arguments = calls.map(|call| &call.arguments[index]);
            if let Some(difference) = self.in_values(Place::Argument { call, index }, arguments.map(|it| &it.value)) {
                return Some(difference);
            }
        }
        self.apply_writes(calls.map(|call| call.writes_before));
        if calls[self.source].reads_memory
            && let Some(difference) = self.in_memory(Some(call))
        {
            return Some(difference);
        }
        (0..calls.left.arguments.len()).find_map(|index| {
            let pointees = calls.map(|call| &call.arguments[index].pointee);
            (0..pointees.left.len().min(pointees.right.len())).find_map(|offset| {
                self.in_bytes(
                    Place::Pointee { call, index, offset },
                    pointees.map(|bytes| bytes[offset..=offset].into()),
                )
            })
        })
    }

    fn at_end(&mut self) -> Option<Difference<'m>> {
        self.apply_writes(self.runs.map(|run| run.writes.len()));
        self.in_memory(None)
    }

    fn apply_writes(&mut self, counts: Pair<usize>) {
        for side in Side::BOTH {
            for write in &self.runs[side].writes[self.applied[side]..counts[side]] {
                self.memory[side]
                    .extend((write.offset..).map(|at| (write.object, at)).zip(write.bytes.iter().copied()));
                // A long write is compared in pieces that can be shown as numbers.
                let size = if write.bytes.len() <= 16 { write.bytes.len() } else { 1 };
                let starts = (0..write.bytes.len()).step_by(size.max(1));
                self.pending.extend(starts.map(|start| (write.object, write.offset + start as i64, size)));
            }
        }
        self.applied = counts;
    }

    fn in_memory(&mut self, call: Option<usize>) -> Option<Difference<'m>> {
        for piece @ (object, start, size) in std::mem::take(&mut self.pending) {
            let is_hidden = matches!(object, Object::Global(index) if self.world.program.symbol(index).is_hidden);
            let runs = [self.runs.left, self.runs.right];
            if is_hidden || runs.iter().any(|run| run.dead.contains(&object)) {
                continue;
            }
            if call.is_some() && runs.iter().any(|run| run.exclusive.contains(&object)) {
                self.pending.insert(piece);
                continue;
            }
            let bytes = self.memory.as_ref().map(|memory| {
                let byte = |at| memory.get(&(object, at)).copied().unwrap_or(Byte::Given(Origin::Entry(object), at));
                (start..start + size as i64).map(byte).collect()
            });
            if let Some(difference) = self.in_bytes(Place::Memory { call, pointer: Pointer::to(object, start) }, bytes)
            {
                return Some(difference);
            }
        }
        None
    }

    /// Reads both as one scalar: a pointer if either holds one, and otherwise an integer.
    fn in_bytes(&mut self, place: Place, mut bytes: Pair<Bytes>) -> Option<Difference<'m>> {
        if bytes.agrees() {
            return None;
        }
        let size = bytes.left.len();
        let scalar = bytes.left.iter().chain(&bytes.right).find_map(|byte| match *byte {
            Byte::Pointer(..) if size == self.world.program.size_of(Scalar::Pointer) => Some(Scalar::Pointer),
            Byte::Partial { width, .. } if size == width.div_ceil(8) as usize => Some(Scalar::Integer(width)),
            _ => None,
        });
        let scalar = scalar.unwrap_or(Scalar::Integer(8 * size as u32));
        let values = Pair::from_fn(|side| {
            self.world.resolve(&mut bytes[side], scalar);
            Typed { ty: scalar.ty(), lanes: [self.world.program.decode(&bytes[side], scalar)].into() }
        });
        self.in_values(place, values.as_ref())
    }

    fn in_values(&self, place: Place, values: Pair<&Typed<'m>>) -> Option<Difference<'m>> {
        let scalars = scalars(self.world.program.subjects.left.layout, &values.left.ty)?;
        scalars.into_iter().enumerate().find_map(|(lane, scalar)| {
            let lanes = values.map(|value| value.lanes[lane]);
            let differs = self.differs(scalar, lanes[self.source], lanes[self.source.other()]);
            differs.then(|| Difference::Values { place, values: Box::new(values.map(Typed::clone)), lanes })
        })
    }

    fn differs(&self, scalar: Scalar, source: Lane, target: Lane) -> bool {
        match (scalar, source, target) {
            (_, Lane::Poison(_) | Lane::Unknown, _) | (_, _, Lane::Unknown) => false,
            // Nothing pairs the allocations of the two sides, and this one may be dead.
            (_, Lane::Pointer(Pointer { object: Some(Object::Local(_)), .. }), _) => false,
            (_, _, Lane::Poison(_)) => true,
            (_, Lane::Pointer(source), Lane::Pointer(target)) => self.addresses_differ(source, target),
            (Scalar::Float(format), ..) if is_nan(format, source) && is_nan(format, target) => false,
            _ => source != target,
        }
    }

    /// Provenance alone makes no difference here: LLVM itself loses it when it copies a pointer as an integer.
    fn addresses_differ(&self, a: Pointer, b: Pointer) -> bool {
        let program = &self.world.program;
        if let Some((a, b)) = program.address(a).zip(program.address(b)) {
            return a != b;
        }
        match (a.object, b.object) {
            (Some(Object::Global(index)), _) if a.object == b.object => {
                a.offset != b.offset && !program.symbol(index).is_hidden
            }
            (None, _) | (_, None) => a.offset == 0 && b.offset == 0,
            _ => false,
        }
    }
}
