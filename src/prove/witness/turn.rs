//! Changes one answer of an input, so that a comparison comes out another way or a run gets past where it stopped.
//!
//! A run says which answer each value last depended on. How it did is guessed: as a copy, a sum, a multiple or a field
//! of bits.

use std::cmp::Ordering;
use std::ops::Range;

use super::random::Random;
use crate::prove::interpreter::{
    Decided, Decision, Input, Key, Lane, NO_FUNCTION, NO_OBJECT, Object, Origin, Pointer, Program, Question, Run,
    Scalar, Stop, float, ones, signed, truncate,
};

/// How many of the last decisions of a run are taken to have decided how it ended.
const DECISIVE: usize = 8;

/// The ways in which a decision can come out: less, equal or greater; the cases of a branch and its default; or that a
/// call is made, and that it returns.
pub fn ways(decision: &Decision) -> Range<u32> {
    match &decision.subject {
        // No pointer is taken to be below null.
        Decided::Comparison { scalar: Scalar::Pointer { .. }, operands: [_, (Lane::NULL, _)] } => 1..3,
        Decided::Comparison { .. } => 0..3,
        Decided::Branch { cases, .. } => 0..cases.len() as u32 + 1,
        Decided::Call { .. } => 0..2,
    }
}

/// `None` if that is open.
pub fn way_taken(decision: &Decision) -> Option<u32> {
    let order = match decision.subject {
        Decided::Call { has_returned } => return Some(has_returned.into()),
        Decided::Branch { condition: (condition, _), ref cases, .. } => {
            let bits = condition.as_open()?.bits;
            return Some(cases.binary_search_by_key(&bits, |case| case.0).unwrap_or(cases.len()) as u32);
        }
        Decided::Comparison { scalar, operands: [(a, _), (b, _)] } => match (a, b, scalar) {
            (Lane::Bits(a), Lane::Bits(b), Scalar::Float(format)) => float::order(format, a, b)?,
            (Lane::Bits(a), Lane::Bits(b), _) => signed(a, scalar.width()).cmp(&signed(b, scalar.width())),
            (Lane::Address(a), Lane::Address(b), _) => (a.object, a.offset).cmp(&(b.object, b.offset)),
            (Lane::Address(_), Lane::Bits(_), _) => Ordering::Greater,
            (Lane::Bits(_), Lane::Address(_), _) => Ordering::Less,
            _ => return None,
        },
    };
    Some((order as i32 + 1) as u32)
}

/// The influences on a decision, unless it only follows the outcome of a comparison or a call.
fn influences(decision: &Decision) -> [u32; 2] {
    match decision.subject {
        Decided::Comparison { operands, .. } => operands.map(|(_, influence)| influence),
        Decided::Branch { width: 2.., condition: (_, influence), .. } => [influence, 0],
        _ => [0; 2],
    }
}

/// Whether a run that was cut short is in a loop whose counter is on its way to its bound, and not far from it.
pub fn would_end(run: &Run) -> bool {
    const MOST_TURNS: u128 = 2_000;
    let distance = |decision: &Decision| match decision.subject {
        Decided::Comparison { scalar, operands: [(Lane::Bits(a), _), (Lane::Bits(b), _)] } => {
            Some(signed(a.wrapping_sub(b), scalar.width()).unsigned_abs())
        }
        Decided::Comparison { operands: [(Lane::Address(a), _), (Lane::Address(b), _)], .. }
            if a.object == b.object =>
        {
            Some(a.offset.abs_diff(b.offset).into())
        }
        _ => None,
    };
    let late = &run.record.decisions[run.record.decisions.len().saturating_sub(8 * DECISIVE)..];
    let closes_in = |last: &Decision| {
        let distances: Vec<u128> = late.iter().filter(|it| it.site == last.site).filter_map(distance).collect();
        matches!(distances[..], [.., a, b, c] if a > b && a - b == b.wrapping_sub(c) && c / (a - b) <= MOST_TURNS)
    };
    matches!(run.end, Err(Stop::OutOfSteps)) && late.iter().rev().take(DECISIVE).any(closes_in)
}

pub struct Turner<'t, 'm> {
    pub input: &'t mut Input,
    pub program: &'t Program<'m>,
    pub random: &'t mut Random,
}

impl Turner<'_, '_> {
    fn answer(&self, influence: u32) -> Option<(Key, Lane)> {
        let (key, answer) =
            self.input.answers.iter().find(|(_, answer)| answer.number == influence && influence > 0)?;
        Some((key.clone(), answer.lane))
    }

    /// Tries to make the last of some decisions go one way. If the input has no direct say in it, it turns an earlier one.
    pub fn turn(&mut self, decisions: &[Decision], way: u32) -> Option<()> {
        let (decision, earlier) = decisions.split_last()?;
        let is_of_flag = matches!(decision.subject, Decided::Branch { width: 1, .. }) && self.random.rng.u8(..4) > 0;
        if is_of_flag || self.random.rng.u8(..8) == 0 || self.turn_directly(decision, way).is_none() {
            return self
                .turn_any(earlier, if is_of_flag { 3 } else { DECISIVE })
                .or_else(|| self.turn_directly(decision, way));
        }
        Some(())
    }

    /// Turns one of the last decisions in which the input has a say.
    fn turn_any(&mut self, decisions: &[Decision], among: usize) -> Option<()> {
        let has_say = |it: &&Decision| influences(it) != [0; 2];
        let last: Vec<&Decision> = decisions.iter().rev().filter(has_say).take(among).collect();
        let index = self.random.rng.usize(..last.len().max(1)).min(self.random.rng.usize(..among));
        self.turn_aside(last.get(index)?)
    }

    fn turn_aside(&mut self, decision: &Decision) -> Option<()> {
        let taken = way_taken(decision);
        let others: Vec<u32> = ways(decision).filter(|&way| Some(way) != taken).collect();
        let is_unequal = matches!(decision.subject, Decided::Comparison { .. }) && taken != Some(1);
        let way = if is_unequal && self.random.rng.bool() { 1 } else { self.random.rng.choice(others)? };
        self.turn_directly(decision, way)
    }

    fn turn_directly(&mut self, decision: &Decision, way: u32) -> Option<()> {
        let (scalar, (have, influence), goal, nudge) = match decision.subject {
            Decided::Call { .. } => return None,
            Decided::Branch { width, condition, ref cases } => {
                let beyond = || cases.last().map_or(0, |last| truncate(last.0.wrapping_add(1), width));
                (
                    Scalar::Integer(width),
                    condition,
                    Lane::Bits(cases.get(way as usize).map_or_else(beyond, |it| it.0)),
                    0,
                )
            }
            Decided::Comparison { scalar, operands: [first, second] } => {
                // The later answer has less of the run depending on it.
                let takes_earlier = first.1.min(second.1) > 0 && self.random.rng.u8(..4) == 0;
                if (first.1 >= second.1) != takes_earlier {
                    (scalar, first, second.0, i128::from(way) - 1)
                } else {
                    (scalar, second, first.0, 1 - i128::from(way))
                }
            }
        };
        let (key, old) = self.answer(influence)?;
        let new = match (scalar, key.1) {
            (Scalar::Float(from), Scalar::Float(to)) => {
                let near =
                    float::as_double(from, goal.as_open()?.bits) + nudge as f64 * self.random.one_of(&[1.0, 0.5]);
                Lane::Bits(float::nearest(to, near))
            }
            (Scalar::Float(_), _) | (_, Scalar::Float(_)) => return self.forget(influence),
            (Scalar::Pointer { .. }, _) | (_, Scalar::Pointer { .. }) => self.moved(key.1, old, [have, goal], nudge)?,
            (scalar, _) => {
                let width = scalar.width();
                let [old, have, goal] =
                    [(old, key.1.width()), (have, width), (goal, width)].map(|(it, width)| self.number(it, width));
                let distance = self.random.one_of(&[1, 1, 1, 2, 5]);
                let new = self.solved(old?, have?, goal?.wrapping_add(nudge * distance), key.1.width());
                Lane::Bits(truncate(new as u128, key.1.width()))
            }
        };
        self.input.set(key, new);
        Some(())
    }

    fn number(&self, lane: Lane, width: u32) -> Option<i128> {
        let bits = if let Lane::Address(pointer) = lane {
            self.input.address(self.program, pointer)?
        } else {
            lane.as_open()?.bits
        };
        Some(signed(bits, width))
    }

    /// What an answer might have to be for a value to become `goal`, given that `old` makes it `have`.
    fn solved(&mut self, old: i128, have: i128, goal: i128, width: u32) -> i128 {
        let (change, flipped) = (goal.wrapping_sub(have), have ^ goal);
        let is_copy = truncate((old ^ have) as u128, width) == 0;
        match self.random.rng.u8(..16) {
            0..6 if is_copy && old != 0 => goal,
            0..4 => old.wrapping_add(change),
            4..6 => old ^ flipped,
            6 => old.wrapping_sub(change),
            7 => old.checked_mul(goal).and_then(|product| product.checked_div(have)).unwrap_or(goal),
            8 => old.wrapping_add(change.checked_div(self.random.integer(width)).unwrap_or(change)),
            9..13 => {
                let field = u128::MAX.unbounded_shr((have | goal).leading_zeros()) as i128;
                let mut shifts: Vec<u32> = (1..width).filter(|&shift| (old >> shift ^ have) & field == 0).collect();
                if self.random.rng.u8(..4) > 0 {
                    shifts.retain(|&shift| self.random.is_mentioned(shift.into()));
                }
                old ^ flipped.wrapping_shl(self.random.rng.choice(shifts).unwrap_or(0))
            }
            13 if goal == 0 => 0,
            13 => old | self.random.one_of(&[0xff, -1]),
            14 => old ^ self.random.integer(width),
            _ => old ^ 1i128.wrapping_shl(self.random.rng.u32(..width)),
        }
    }

    /// The same, where the answer or the values are pointers.
    fn moved(&mut self, scalar: Scalar, old: Lane, [have, goal]: [Lane; 2], nudge: i128) -> Option<Lane> {
        let width = scalar.width();
        let step = nudge * self.random.one_of(&[1, 8, 16, 16, 16, 16, 32, 64]);
        match (old, have, goal) {
            (_, Lane::Address(_), Lane::NULL) if scalar.is_pointer() => return Some(Lane::NULL),
            (Lane::NULL, Lane::NULL, Lane::NULL) => return Some(self.plain_pointer(scalar)),
            // An input cannot point to what the run allocates, nor to what only the module can name.
            (_, _, Lane::Address(goal)) if self.input.address(self.program, goal).is_none() => {
                let is_lasting = self.program.symbol(goal.object).is_some_and(|symbol| !symbol.is_hidden());
                return (is_lasting && old == have && nudge == 0).then_some(Lane::Address(goal));
            }
            (_, _, Lane::Address(goal)) if old == have => return Some(Lane::Address(goal.plus(step as u64))),
            _ => {}
        }
        let change = self.number(goal, 64)?.wrapping_sub(self.number(have, 64)?);
        let (old_number, size) = (self.number(old, width)?, self.random.one_of(&[1, 1, 1, 4, 8, 16, 16, 24]));
        let sign = self.random.one_of(&[1, 1, -1]);
        if !scalar.is_pointer() {
            return Some(Lane::Bits(truncate((old_number + sign * (change / size + nudge)) as u128, width)));
        }
        let is_of_pointers = matches!(have, Lane::Address(_));
        let distance =
            if is_of_pointers { change + step } else { (change + nudge * self.random.one_of(&[1, 1, 16])) * size };
        // A pointer that is no longer aligned would seldom get further.
        let distance =
            if self.random.rng.u8(..8) > 0 { distance.signum() * ((distance.abs() + 15) & !15) } else { distance };
        let address = (old_number + sign * distance) as u128 & ones(width);
        self.input.pointer_at(address).map(Lane::Address)
    }

    fn plain_pointer(&mut self, scalar: Scalar) -> Lane {
        let scalar = if scalar.is_pointer() { scalar } else { self.program.pointer_type() };
        self.random.plain_pointer(scalar, self.input, self.random.temper.is_flat)
    }

    fn forget(&mut self, influence: u32) -> Option<()> {
        let (key, _) = self.answer(influence)?;
        self.input.answers.remove(&key).map(drop)
    }

    /// Tries to get a run past what stopped it.
    pub fn repair(&mut self, run: &Run) -> Option<()> {
        let (decisions, reach) = (&run.record.decisions, DECISIVE * self.random.one_of(&[1, 1, 2, 6]));
        let deed = match run.end {
            _ if run.record.fails_in_callee => {
                return self.turn_any(decisions, if reach > DECISIVE { DECISIVE } else { 2 });
            }
            Err(Stop::Undefined(fault)) => fault.cause.deed,
            Err(Stop::Doubt(cause)) => cause.deed,
            Err(Stop::OutOfSteps) if self.random.rng.u8(..4) > 0 => {
                // A loop is left at one of its first turns.
                let late = decisions[decisions.len().saturating_sub(4 * DECISIVE)..]
                    .iter()
                    .filter(|it| influences(it) != [0; 2]);
                let site = self.random.rng.choice(late.collect::<Vec<_>>())?.site;
                let turn = self.random.one_of(&[0, 0, 1, 1, 2, 3]);
                let early = decisions.iter().filter(|decision| decision.site == site).take(turn + 1).last()?;
                return self.turn_aside(early).or_else(|| self.turn_any(decisions, DECISIVE));
            }
            Err(Stop::OutOfSteps) => "",
            _ => return self.turn_any(decisions, reach),
        };
        let Some((key, old)) =
            self.answer(run.influence).filter(|_| deed == NO_FUNCTION || self.random.rng.u8(..3) > 0)
        else {
            return self.turn_any(decisions, reach).or_else(|| self.forget(run.influence));
        };
        let is_pointer_sized = key.1 == Scalar::Integer(self.program.pointer_width);
        let new = match old {
            _ if deed == NO_FUNCTION && key.1.is_pointer() => self.random.plain_pointer(key.1, self.input, false),
            Lane::Bits(_) if is_pointer_sized && (deed == NO_OBJECT || self.random.rng.u8(..3) == 0) => {
                self.plain_pointer(key.1)
            }
            Lane::Address(_) if key.1.is_pointer() && self.random.rng.bool() => {
                self.random.plain_pointer(key.1, self.input, true)
            }
            _ if key.1.is_pointer() => self.plain_pointer(key.1),
            _ if matches!(key.1, Scalar::Float(_)) => return self.forget(run.influence),
            _ if self.random.rng.u8(..3) == 0 => {
                Lane::Bits(truncate(self.random.integer(key.1.width()) as u128, key.1.width()))
            }
            _ => Lane::Bits(truncate(self.random.one_of(&[0, 1, 1, 2, 3, 8]), key.1.width())),
        };
        self.input.set(key, new);
        Some(())
    }

    /// Moves one object of the input into another, so that a place that was read or written lies where one was written.
    pub fn overlap(&mut self, writes: &[Pointer]) -> Option<()> {
        let written = *self.random.rng.choice(writes)?;
        let read = self.input.answers.keys().filter_map(|key| match key.0 {
            Question::Memory { origin: Origin::Entry(object), offset } => Some(Pointer::to(object, offset)),
            _ => None,
        });
        let is_movable = |it: &Pointer| matches!(it.object, Object::Given(_)) && it.object != written.object;
        let places: Vec<Pointer> = read.chain(writes.iter().copied()).filter(is_movable).collect();
        let moved = self.random.rng.choice(places)?;
        let types = [written, moved].map(|it| {
            if let Object::Given(index) = it.object {
                self.input.objects[index as usize].scalar
            } else {
                self.program.pointer_type()
            }
        });
        let is_reachable = self.program.symbol(written.object).is_none_or(|symbol| symbol.has_address());
        (types[0] == types[1] && is_reachable).then(|| {
            self.input.move_pointers(|it| match it.object == moved.object {
                true => written.plus(it.offset.wrapping_sub(moved.offset) as u64),
                false => it,
            })
        })
    }

    /// Forgets a few answers, for the next run to make anew, or else many on which no decision rests.
    pub fn vary(&mut self, decisions: &[Decision]) {
        let spares = self.random.rng.bool();
        let is_spared = |number| spares && decisions.iter().any(|it| influences(it).contains(&number));
        let is_varied = |key: &Key| !(spares && key.1.is_pointer() && !matches!(key.0, Question::Argument { .. }));
        let answers = self.input.answers.iter().filter(|(key, answer)| is_varied(key) && !is_spared(answer.number));
        let keys: Vec<Key> = answers.map(|(key, _)| key.clone()).collect();
        for _ in 0..self.random.rng.usize(1..=2 + if spares { keys.len() / 2 } else { 0 }) {
            self.random.rng.choice(&keys).map(|key| self.input.answers.remove(key));
        }
        self.input.conducts.retain(|_, _| self.random.rng.u8(..4) > 0);
    }
}
