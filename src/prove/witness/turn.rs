//! Changes one answer of an input, so that a comparison comes out another way or a run gets past where it stopped.
//!
//! A run says which answer each value last depended on. How it did is guessed: as a copy, a sum, a multiple or a field
//! of bits.

use std::cmp::Ordering;

use super::random::Random;
use crate::prove::interpreter::{
    Decision, Input, Key, Lane, NO_OBJECT, Program, Question, Run, Scalar, Stop, float, ones, signed, truncate,
};

/// How many of the last decisions of a run are taken to have decided how it ended.
const DECISIVE: usize = 8;

/// The ways in which a decision can come out: less, equal or greater, or else the cases of a branch and its default.
pub fn ways(decision: &Decision) -> u32 {
    decision.cases.as_ref().map_or(3, |cases| cases.len() as u32 + 1)
}

/// `None` if that is open.
pub fn way_taken(decision: &Decision) -> Option<u32> {
    let [(a, _), (b, _)] = decision.operands;
    let order = match (a, b, decision.scalar, &decision.cases) {
        (Lane::Bits(bits), _, _, Some(cases)) => {
            return Some(cases.binary_search_by_key(&bits, |case| case.0).unwrap_or(cases.len()) as u32);
        }
        (Lane::Bits(a), Lane::Bits(b), Scalar::Float(format), None) => float::order(format, a, b)?,
        (Lane::Bits(a), Lane::Bits(b), scalar, None) => signed(a, scalar.width()).cmp(&signed(b, scalar.width())),
        (Lane::Address(a), Lane::Address(b), _, None) => (a.object, a.offset).cmp(&(b.object, b.offset)),
        (Lane::Address(_), Lane::Bits(_), _, None) => Ordering::Greater,
        (Lane::Bits(_), Lane::Address(_), _, None) => Ordering::Less,
        _ => return None,
    };
    Some((order as i32 + 1) as u32)
}

/// Whether a way can be had at all. No pointer is taken to be below null.
pub fn is_possible(decision: &Decision, way: u32) -> bool {
    !(decision.scalar.is_pointer() && decision.operands[1].0 == Lane::NULL && way == 0)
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
        let is_of_flag = decision.scalar == Scalar::Integer(1) && self.random.rng.u8(..4) > 0;
        if is_of_flag || self.random.rng.u8(..8) == 0 || self.turn_directly(decision, way).is_none() {
            return self
                .turn_any(earlier, if is_of_flag { 3 } else { DECISIVE })
                .or_else(|| self.turn_directly(decision, way));
        }
        Some(())
    }

    /// Turns one of the last decisions in which the input has a say.
    fn turn_any(&mut self, decisions: &[Decision], among: usize) -> Option<()> {
        let has_say =
            |it: &&Decision| it.operands.iter().any(|&(_, influence)| influence > 0) && it.scalar != Scalar::Integer(1);
        let last: Vec<&Decision> = decisions.iter().rev().filter(has_say).take(among).collect();
        let index = self.random.rng.usize(..last.len().max(1)).min(self.random.rng.usize(..among));
        self.turn_aside(last.get(index)?)
    }

    fn turn_aside(&mut self, decision: &Decision) -> Option<()> {
        let (ways, taken) = (ways(decision), way_taken(decision).unwrap_or(0));
        let way = if decision.cases.is_none() && taken != 1 && self.random.rng.bool() {
            1
        } else {
            (taken + self.random.rng.u32(1..ways.max(2))) % ways
        };
        self.turn_directly(decision, way)
    }

    fn turn_directly(&mut self, decision: &Decision, way: u32) -> Option<()> {
        let [first, second] = decision.operands;
        let (have, influence, goal, nudge) = match &decision.cases {
            Some(cases) => {
                let beyond =
                    || cases.last().map_or(0, |last| truncate(last.0.wrapping_add(1), decision.scalar.width()));
                (first.0, first.1, Lane::Bits(cases.get(way as usize).map_or_else(beyond, |case| case.0)), 0)
            }
            // The later answer has less of the run depending on it.
            None if (first.1 >= second.1) != (first.1.min(second.1) > 0 && self.random.rng.u8(..4) == 0) => {
                (first.0, first.1, second.0, i128::from(way) - 1)
            }
            None => (second.0, second.1, first.0, 1 - i128::from(way)),
        };
        let (key, old) = self.answer(influence)?;
        let new = match (decision.scalar, key.1) {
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
        let step = nudge * self.random.one_of(&[1, 8, 16, 16, 32, 64]);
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
        let decisions = &run.record.decisions;
        let deed = match run.end {
            Err(Stop::Undefined(fault)) => fault.cause.deed,
            Err(Stop::Doubt(cause)) => cause.deed,
            Err(Stop::OutOfSteps) if self.random.rng.u8(..4) > 0 => {
                // A loop is left at one of its first turns.
                let late = decisions[decisions.len().saturating_sub(4 * DECISIVE)..]
                    .iter()
                    .filter(|it| it.scalar != Scalar::Integer(1));
                let site = self.random.rng.choice(late.collect::<Vec<_>>())?.site;
                let turn = self.random.one_of(&[0, 0, 1, 1, 2, 3]);
                let early = decisions.iter().filter(|decision| decision.site == site).take(turn + 1).last()?;
                return self.turn_aside(early).or_else(|| self.turn_any(decisions, DECISIVE));
            }
            Err(Stop::OutOfSteps) => "",
            _ => return self.turn_any(decisions, DECISIVE),
        };
        let Some((key, old)) = self.answer(run.influence).filter(|_| self.random.rng.u8(..4) > 0) else {
            return self.turn_any(decisions, DECISIVE).or_else(|| self.forget(run.influence));
        };
        let is_pointer_sized = key.1 == Scalar::Integer(self.program.pointer_width);
        let new = match old {
            Lane::Bits(bits) if is_pointer_sized && (deed == NO_OBJECT || (bits == 0 && deed.contains("null"))) => {
                self.plain_pointer(key.1)
            }
            Lane::Address(_) if key.1.is_pointer() && self.random.rng.bool() => {
                self.random.plain_pointer(key.1, self.input, true)
            }
            _ if key.1.is_pointer() => self.plain_pointer(key.1),
            _ if matches!(key.1, Scalar::Float(_)) => return self.forget(run.influence),
            _ => Lane::Bits(truncate(self.random.one_of(&[0, 1, 1, 2, 3, 8]), key.1.width())),
        };
        self.input.set(key, new);
        Some(())
    }

    /// Forgets a few choices, for the next run to make anew. Those that the function's own decisions rest on are spared.
    pub fn vary(&mut self, decisions: &[Decision]) {
        let spares = self.random.rng.bool();
        let is_spared =
            |number| spares && decisions.iter().any(|it| it.operands.iter().any(|operand| operand.1 == number));
        let is_varied = |key: &Key| !(spares && key.1.is_pointer() && !matches!(key.0, Question::Argument { .. }));
        let answers = self.input.answers.iter().filter(|(key, answer)| is_varied(key) && !is_spared(answer.number));
        let keys: Vec<Key> = answers.map(|(key, _)| key.clone()).collect();
        for _ in 0..self.random.rng.usize(1..=2 + if spares { keys.len() / 2 } else { 0 }) {
            self.random.rng.choice(&keys).map(|key| self.input.answers.remove(key));
        }
        self.input.conducts.retain(|_, _| self.random.rng.u8(..4) > 0);
    }
}
