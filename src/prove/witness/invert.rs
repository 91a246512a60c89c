//! Works out what one answer would have to be for a value of a run to be another, by undoing the operations between.
//!
//! This is one move of propagation-based local search: at each operation it picks an operand, and takes the other as
//! fixed. A pointer is reckoned with as its address.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;

use super::random::Random;
use super::turn::{has_say, is_branch, other_way};
use crate::prove::interpreter::integer::{IntegerOp, Predicate, Ring, Sign, evaluate};
use crate::prove::interpreter::{
    Computed, Decided, Decision, Derivation, Derivations, Flags, Influence, Influenced, Input, Key, Lane, Object,
    Pointer, Program, Rule, Run, Scalar, float, ones, signed, truncate,
};

/// A chain of operations that is longer than this is a loop's, and is not followed.
const LONGEST_CHAIN: u32 = 200;

/// A new value for one answer.
pub struct Change {
    pub key: Key,
    pub old: Influenced,
    pub new: Lane,
}

/// What a change does to the rest of a run, as far as its derivations tell.
pub struct Forecast {
    values: FxHashMap<Influence, u128>,
    /// How many comparisons come out otherwise, and whether some address moves.
    pub upsets: u32,
    pub moves_memory: bool,
}

pub struct Inverter<'i, 'm> {
    input: &'i mut Input,
    program: &'i Program<'m>,
    random: &'i mut Random,
    run: &'i Run<'i>,
    derivations: &'i Derivations,
    /// A pointer that is wanted as such, and not only for its address.
    wanted: Option<Pointer>,
    operations: u32,
}

impl<'i, 'm> Inverter<'i, 'm> {
    pub fn new(input: &'i mut Input, program: &'i Program<'m>, random: &'i mut Random, run: &'i Run<'i>) -> Self {
        Inverter { input, program, random, run, derivations: &run.record.derivations, wanted: None, operations: 0 }
    }

    /// An object whose address the input does not decide gets one that serves to compare offsets.
    pub fn number(&self, lane: Lane) -> Option<u128> {
        match lane {
            Lane::Address(pointer @ Pointer { object: Object::Given(_), .. }) => {
                self.input.address(self.program, pointer)
            }
            Lane::Address(pointer) => Some(pointer.far_address()),
            _ => Some(lane.as_open()?.bits),
        }
    }

    /// Which of two operands to change. The later answer has less of the run depending on it.
    fn pick(&mut self, operands: &[Influenced; 2]) -> usize {
        let [first, second] = operands.map(|(_, it)| (self.derivations.latest(it), it != Influence::NONE));
        let takes_earlier = first.1 && second.1 && self.random.rng.u8(..3) == 0;
        usize::from((second > first) != takes_earlier)
    }

    /// Makes a decision go one way.
    pub fn decide(&mut self, decision: &Decision, way: u32) -> Option<Change> {
        match decision.subject {
            Decided::Call { .. } => None,
            Decided::Comparison { scalar, ref operands } => self.order(scalar, operands, way.cmp(&1)),
            Decided::Branch { width, condition, ref cases, .. } => {
                let is_default = |bits: &u128| cases.iter().all(|case| case.0 != *bits);
                let start = if self.random.rng.bool() { 0 } else { cases.last().map_or(0, |last| last.0) };
                let default =
                    || (0..=cases.len() as u128).map(|it| truncate(start.wrapping_add(it), width)).find(is_default);
                self.steer(condition, cases.get(way as usize).map(|case| case.0).or_else(default)?)
            }
        }
    }

    /// Turns the branch that chose a constant. All its ways may lead to the same, so at times it takes an earlier one.
    fn choose_anew(&mut self, branch: usize) -> Option<Change> {
        let (decisions, rng) = (self.run.record.decisions.get(..=branch)?, &mut self.random.rng);
        let is_rival = |it: &&Decision| it.frame == decisions[branch].frame && is_branch(it) && has_say(it);
        let decision =
            decisions.iter().rev().filter(is_rival).take(1 + rng.u8(..).trailing_zeros() as usize / 2).last()?;
        let way = other_way(decision, rng)?;
        self.decide(decision, way)
    }

    /// Makes the first operand less than the second, equal or greater.
    pub fn order(&mut self, scalar: Scalar, operands: &[Influenced; 2], order: Ordering) -> Option<Change> {
        let side = self.pick(operands);
        let (other, direction) = (operands[1 - side].0, if side == 0 { order } else { order.reverse() } as i128);
        if let Scalar::Float(format) = scalar {
            let near =
                float::as_double(format, self.number(other)?) + direction as f64 * self.random.one_of(&[1.0, 0.5]);
            return self.steer_float(operands[side].1, near);
        }
        let distance = match other {
            Lane::NULL if scalar.is_pointer() && order.is_ne() => return self.point_anew(operands[side]),
            Lane::Address(pointer) => {
                self.wanted = Some(pointer);
                self.random.one_of(&[1, 8, 16, 16, 16, 16, 32, 64])
            }
            _ => self.random.one_of(&[1, 1, 1, 2, 5]),
        };
        let goal = self.number(other)?.wrapping_add_signed(direction * distance);
        self.steer(operands[side], truncate(goal, scalar.width()))
    }

    /// Makes a value a pointer that nothing is wrong with.
    fn point_anew(&mut self, value: Influenced) -> Option<Change> {
        let is_flat = self.random.temper.is_flat;
        let fresh = self.random.plain_pointer(self.program.pointer_type(), self.input, is_flat);
        self.wanted = if let Lane::Address(pointer) = fresh { Some(pointer) } else { None };
        self.steer(value, self.number(fresh)?)
    }

    pub fn steer(&mut self, (lane, influence): Influenced, goal: u128) -> Option<Change> {
        self.operations += 1;
        let have = self.number(lane).filter(|_| self.operations <= LONGEST_CHAIN)?;
        if let Some(branch) = influence.branch() {
            return self.choose_anew(branch);
        }
        let Some(derivation) = self.derivations.get(influence) else {
            let (key, old) = self.input.answer(influence)?;
            let new = match self.guess(old, have, goal) {
                Some(goal) if !matches!(key.1, Scalar::Float(_)) => self.as_answer(key.1, goal)?,
                _ => self.random.number(key.1),
            };
            return Some(Change { key, old: (old, influence), new });
        };
        let goal = self.guess(derivation.result, have, goal)?;
        self.undo(derivation, goal)
    }

    /// What `origin` should be for `have` to become `goal`. Unless the two are equal, something that is not recorded lies
    /// between them, such as a narrower load or a look-up in a table.
    fn guess(&mut self, origin: Lane, have: u128, goal: u128) -> Option<u128> {
        let origin = self.number(origin)?;
        Some(match self.random.rng.u8(..8) {
            _ if origin == have => goal,
            0..2 => origin.wrapping_add(goal).wrapping_sub(have),
            2 => origin ^ have ^ goal,
            3 => goal,
            4 => origin.wrapping_add(self.random.integer(8) as u128),
            _ => origin.wrapping_add(self.random.rng.u128(..128) * self.random.one_of(&[1, 1, 2, 4, 8])),
        })
    }

    fn as_answer(&self, scalar: Scalar, goal: u128) -> Option<Lane> {
        let is_lasting = |pointer: &Pointer| match pointer.object {
            Object::Given(_) => scalar.width() == self.program.pointer_width,
            object => scalar.is_pointer() && self.program.symbol(object).is_some_and(|symbol| !symbol.is_hidden()),
        };
        let wanted = self.wanted.filter(is_lasting).filter(|&it| self.number(Lane::Address(it)) == Some(goal));
        match (wanted, self.input.pointer_at(goal), truncate(goal, scalar.width())) {
            (Some(pointer), ..) => Some(Lane::Address(pointer)),
            (_, Some(pointer), _) if scalar.is_pointer() || self.wanted.is_some_and(|it| is_lasting(&it)) => {
                Some(Lane::Address(pointer))
            }
            (.., bits) => (bits == 0 || !scalar.is_pointer()).then_some(Lane::Bits(bits)),
        }
    }

    fn steer_float(&mut self, influence: Influence, goal: f64) -> Option<Change> {
        let (key, old) = self.input.answer(Influence::of_answer(self.derivations.latest(influence)))?;
        let new = match key.1 {
            Scalar::Float(format) => Lane::Bits(float::nearest(format, goal)),
            Scalar::Integer(width) if self.random.rng.bool() => Lane::Bits(truncate(goal as i128 as u128, width)),
            Scalar::Integer(_) => self.random.number(key.1),
            Scalar::Pointer { .. } => return None,
        };
        Some(Change { key, old: (old, influence), new })
    }

    fn undo(&mut self, derivation: &Derivation, goal: u128) -> Option<Change> {
        let (operands, have) = (&derivation.operands, self.number(derivation.result)?);
        let side = self.pick(operands);
        let numbers = [self.number(operands[0].0)?, self.number(operands[1].0)?];
        let new = match (derivation.rule, side) {
            (Rule::Integer { op: IntegerOp::Compare(predicate), from, .. }, _) => {
                return self.satisfy(predicate, from, operands, goal & 1 == 1);
            }
            (Rule::FloatComparison(scalar), _) => {
                let order = self.random.one_of(&[Ordering::Less, Ordering::Equal, Ordering::Greater]);
                return self.order(scalar, operands, order);
            }
            (Rule::Integer { op, from, to }, _) => {
                let inverse = Inverse { width: from.width(), to, have, goal: truncate(goal, to) };
                truncate(inverse.of(op, side, numbers, self.random), from.width())
            }
            (Rule::Offset { .. }, 0) => truncate(numbers[0].wrapping_add(goal).wrapping_sub(have), 64),
            (Rule::Offset { width, size }, _) => {
                let bytes = signed(goal.wrapping_sub(have), 64);
                let elements = bytes.signum() * bytes.unsigned_abs().div_ceil(size.max(1).into()) as i128;
                truncate(numbers[1].wrapping_add_signed(elements), width)
            }
            (Rule::Lookup(scalar), _) => self.look_for(operands[0], scalar, have, goal)?,
            (Rule::Selection, 0) => numbers[0] ^ 1,
            (Rule::Selection, _) => goal,
        };
        self.steer(operands[side], new)
    }

    /// The address of another entry of a table: one that is the goal, or has the bits that are to change, or else any.
    fn look_for(&mut self, (address, influence): Influenced, scalar: Scalar, have: u128, goal: u128) -> Option<u128> {
        const REACH: i64 = 256;
        let Lane::Address(pointer) = address else { return None };
        let stride = match self.derivations.get(influence).map(|derivation| derivation.rule) {
            Some(Rule::Offset { size: size @ 1.., .. }) => size,
            _ => scalar.size() as u64,
        };
        let entries = (-REACH..REACH).map(|index| pointer.plus(stride.wrapping_mul(index as u64))).filter_map(|at| {
            let wrong = self.number(self.run.look_up(at, scalar, self.program.is_big_endian)?)? ^ goal;
            Some((at, (wrong & (have ^ goal) != 0, wrong != 0)))
        });
        let entries: Vec<_> = entries.collect();
        let (at, _) = entries.into_iter().min_by_key(|&(_, misses)| (misses, self.random.rng.u32(..)))?;
        self.number(Lane::Address(at))
    }

    /// Gives a comparison one outcome, at its bound or with a small number.
    fn satisfy(
        &mut self,
        predicate: Predicate,
        from: Scalar,
        operands: &[Influenced; 2],
        holds: bool,
    ) -> Option<Change> {
        let (side, width) = (self.pick(operands), from.width());
        if from.is_pointer() || self.random.rng.bool() {
            let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
            let fitting: Vec<Ordering> = orders.into_iter().filter(|&it| predicate.holds(it) == holds).collect();
            let order = self.random.rng.choice(fitting)?;
            return self.order(from, operands, order);
        }
        let other = self.number(operands[1 - side].0)?;
        let near = [0, 1, 2, 3, other, other.wrapping_add(1), other.wrapping_sub(1)].map(|it| truncate(it, width));
        let fits = |&new: &u128| {
            let order = predicate.sign.compare(new, other, width);
            predicate.holds(if side == 0 { order } else { order.reverse() }) == holds
        };
        let goal = self.random.rng.choice(near.into_iter().filter(fits).collect::<Vec<_>>())?;
        self.steer(operands[side], goal)
    }

    /// Changes what a pointer was made from, since it could not be used; or a number, since it was out of range.
    pub fn mend(&mut self, influence: Influence, wants_pointer: bool) -> Option<Change> {
        self.operations += 1;
        if let Some(branch) = influence.branch() {
            return self.choose_anew(branch);
        }
        let Some(derivation) = self.derivations.get(influence).filter(|_| self.operations <= LONGEST_CHAIN) else {
            let (key, old) = self.input.answer(influence)?;
            let is_pointer = key.1.is_pointer() || (wants_pointer && key.1.width() == self.program.pointer_width);
            let new = match key.1 {
                _ if is_pointer => {
                    let scalar = if key.1.is_pointer() { key.1 } else { self.program.pointer_type() };
                    let is_flat = self.random.temper.is_flat || self.random.rng.u8(..4) == 0;
                    self.random.plain_pointer(scalar, self.input, is_flat)
                }
                Scalar::Integer(width) if self.random.rng.u8(..4) > 0 => Lane::Bits(truncate(self.small(), width)),
                scalar => self.random.number(scalar),
            };
            return Some(Change { key, old: (old, influence), new });
        };
        let [first, second] = derivation.operands;
        let spoilt = [first, second].into_iter().find(|&(lane, _)| self.number(lane).is_none());
        let is_broken = self.number(derivation.result).is_none();
        match (derivation.rule, spoilt) {
            (Rule::Lookup(_), _) => self.mend(first.1, false),
            (Rule::Offset { .. }, Some((lane, influence))) => self.mend(influence, lane == first.0),
            (_, Some((_, influence))) => self.mend(influence, false),
            (Rule::Offset { .. }, _) if !matches!(first.0, Lane::Address(_)) => self.mend(first.1, true),
            (Rule::Offset { size, .. }, _) if second.1.is_some() && self.random.rng.u8(..4) > 0 => {
                let count = if size == 1 && self.random.rng.bool() { 16 * self.small() } else { self.small() };
                self.steer(second, count)
            }
            (Rule::Offset { .. }, _) => self.mend(first.1, true),
            (Rule::Selection, _) if second.1.is_some() => self.mend(second.1, wants_pointer),
            (Rule::Selection, _) => self.undo(derivation, 0),
            _ if wants_pointer && !is_broken => self.point_anew((derivation.result, influence)),
            _ => {
                let (side, small) = (self.pick(&derivation.operands), self.small() * self.random.one_of(&[1, 1, 16]));
                self.steer(derivation.operands[side], small)
            }
        }
    }

    fn small(&mut self) -> u128 {
        self.random.one_of(&[0, 0, 1, 1, 2, 3, 8])
    }

    /// Computes anew what depends on a change, among the derivations before `end`.
    pub fn forecast(&self, change: &Change, end: Influence) -> Forecast {
        let mut forecast = Forecast { values: FxHashMap::default(), upsets: 0, moves_memory: false };
        forecast.values.extend(self.number(change.new).map(|new| (change.old.1, new)));
        let first = self.derivations.latest(change.old.1);
        for (influence, derivation) in self.derivations.iter().take_while(|&(influence, _)| influence < end) {
            if self.derivations.latest(influence) < first
                || !derivation.operands.iter().any(|operand| forecast.values.contains_key(&operand.1))
            {
                continue;
            }
            let [Some(a), Some(b)] = derivation.operands.map(|operand| self.foreseen(&forecast, operand)) else {
                continue;
            };
            let ([Some(old_a), Some(old_b)], Some(old)) =
                (derivation.operands.map(|(lane, _)| self.number(lane)), self.number(derivation.result))
            else {
                continue;
            };
            let new = match derivation.rule {
                Rule::Integer { op, from, to } => {
                    let operands = [a, b, 0].map(|it| truncate(it, from.width()));
                    let Computed::Bits(new) = evaluate(op, &Flags::default(), from.width(), to, operands) else {
                        continue;
                    };
                    forecast.upsets += u32::from(matches!(op, IntegerOp::Compare(_)) && new != old);
                    new
                }
                Rule::Offset { width, size } => {
                    forecast.moves_memory = true;
                    let bytes = signed(b.wrapping_sub(old_b), width).wrapping_mul(size.into());
                    truncate(old.wrapping_add(a).wrapping_sub(old_a).wrapping_add_signed(bytes), 64)
                }
                Rule::Selection if a == old_a => b,
                Rule::Selection | Rule::FloatComparison(_) | Rule::Lookup(_) => continue,
            };
            forecast.values.extend((new != old).then_some((influence, new)));
        }
        forecast
    }

    /// What a value becomes.
    pub fn foreseen(&self, forecast: &Forecast, (lane, influence): Influenced) -> Option<u128> {
        forecast.values.get(&influence).copied().or_else(|| self.number(lane))
    }
}

/// That the result of an operation is to change from `have` to `goal`.
struct Inverse {
    width: u32,
    to: u32,
    have: u128,
    goal: u128,
}

impl Inverse {
    /// What one operand should be. Bits that do not matter stay as they are, and a goal that cannot be met is overshot.
    fn of(&self, op: IntegerOp, side: usize, operands: [u128; 2], random: &mut Random) -> u128 {
        use {IntegerOp::*, Ring::*};
        let Inverse { width, to, have, goal } = *self;
        let (old, other) = (operands[side], operands[1 - side]);
        let (change, shift) = (signed(goal.wrapping_sub(have), to), other.min(u128::from(width) - 1) as u32);
        let in_units_of = |unit: i128| {
            let count = change.unsigned_abs().div_ceil(unit.unsigned_abs().max(1)) as i128;
            count.wrapping_mul(change.signum() * unit.signum())
        };
        match (op, side) {
            (Wrapping(Subtract), 1) => old.wrapping_add_signed(change.wrapping_neg()),
            (Wrapping(Add | Subtract), _) | (Remainder(_), 0) | (Saturating(Add, _), _) => {
                old.wrapping_add_signed(change)
            }
            (Wrapping(Multiply), _) => old.wrapping_add_signed(in_units_of(signed(other, width))),
            (Divide(_), 0) => goal.wrapping_mul(other),
            (Xor, _) => old ^ have ^ goal,
            (And, _) if goal & !other == 0 => old & !other | goal,
            (And, _) if have == 0 => old | random.one_of(&[other, other & other.wrapping_neg()]),
            (And, _) => old & !other | random.one_of(&[goal, 0, u128::MAX]) & other,
            (Or, _) => old & other | goal & !other,
            (ShiftLeft, 0) => old.wrapping_add_signed(in_units_of(1 << shift.min(126))),
            (ShiftLeft, _) if goal != 0 && random.rng.bool() => {
                (goal.ilog2().saturating_sub(other.max(1).ilog2())).into()
            }
            (ShiftRight(_), 0) => goal << shift | old & ((1 << shift) - 1),
            (ShiftLeft | ShiftRight(_), _) => random.rng.u32(..width.min(8)).into(),
            (Resize(_), _) if to < width && (old >> to == 0 || random.rng.bool()) => old & !ones(to) | goal,
            (Resize(Sign::Unsigned), _) if to < width => signed(goal, to) as u128,
            (Resize(_) | Least(_) | Greatest(_) | Absolute, _) => goal,
            (SwapBytes, _) => goal.swap_bytes() >> (128 - width),
            _ => random.integer(width) as u128,
        }
    }
}
