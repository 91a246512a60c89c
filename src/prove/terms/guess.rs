//! Guesses values that meet a question's conditions, which spares the solver most questions that it would say `sat` to.
//!
//! Each move takes a condition that is false, and walks down from it: at each gate it picks an
//! operand, and the value that this would need. The unknown that it ends at gets that value. A guess proves nothing, so
//! a fault here could lose a proof but not make one.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::circuit::{Circuit, Gate};
use super::evaluate::evaluate;
use super::{Arithmetic, Name, Operator, Sign, mask, sign_bit, signed};

type Numbers = SmallVec<[u128; 3]>;

/// A gate, and the value that it should have.
type Wish = (usize, u128);

struct Guess<'c> {
    gates: &'c [Gate],
    /// What each unknown gives for some operands.
    unknowns: FxHashMap<(Name, Numbers), u128>,
    /// By gate, as far as they were needed since the last move.
    values: Vec<Option<u128>>,
    random: Rng,
    steps: u64,
}

/// The values that are wanted, if it meets the conditions within about so many steps, and how many it took.
pub fn values(circuit: &Circuit, most_steps: u64) -> (Option<Vec<u128>>, u64) {
    let gates = &circuit.gates[..];
    if gates.iter().any(|gate| matches!(gate.operator, Operator::Float(..))) {
        return (None, 0);
    }
    let (unknowns, values) = (FxHashMap::default(), vec![None; gates.len()]);
    let mut guess = Guess { gates, unknowns, values, random: Rng::with_seed(0), steps: 0 };
    while guess.steps < most_steps {
        let (before, after) = circuit.conditions.split_at(guess.random.usize(..=circuit.conditions.len()));
        match after.iter().chain(before).find(|&&condition| guess.value(condition) == 0) {
            Some(&condition) => guess.make_move((condition, 1)),
            None => return (Some(circuit.wanted.iter().map(|&gate| guess.value(gate)).collect()), guess.steps),
        }
    }
    (None, guess.steps)
}

impl Guess<'_> {
    fn value(&mut self, index: usize) -> u128 {
        if let Some(known) = self.values[index] {
            return known;
        }
        self.steps += 1;
        let gate = &self.gates[index];
        let value = match (gate.operator, &gate.operands[..]) {
            // Only one path through a BDD is looked at.
            (Operator::Decide | Operator::Choose, &[condition, then, otherwise]) => {
                let taken = if self.value(condition) == 1 { then } else { otherwise };
                self.value(taken)
            }
            (Operator::Unknown(name), _) => {
                let key = (name, self.operands(gate));
                *self.unknowns.entry(key).or_insert(gate.start)
            }
            (operator, operands) => {
                let width = operands.first().map_or(gate.width, |&first| self.gates[first].width);
                evaluate(operator, width, &self.operands(gate)).unwrap_or(0) & mask(gate.width)
            }
        };
        *self.values[index].insert(value)
    }

    fn operands(&mut self, gate: &Gate) -> Numbers {
        gate.operands.iter().map(|&operand| self.value(operand)).collect()
    }

    fn is_constant(&self, index: usize) -> bool {
        matches!(self.gates[index].operator, Operator::Constant(_))
    }

    fn one_in(&mut self, many: u32) -> bool {
        self.random.u32(..many) == 0
    }

    fn make_move(&mut self, (mut index, mut wanted): Wish) {
        loop {
            self.steps += 1;
            let gate = &self.gates[index];
            (index, wanted) = match (gate.operator, &gate.operands[..]) {
                // Two uses of one function can differ only once their operands do.
                (Operator::Unknown(name), operands) if operands.is_empty() || !self.one_in(16) => {
                    let key = (name, self.operands(gate));
                    self.unknowns.insert(key, wanted);
                    self.steps += self.values.len() as u64 / 32;
                    return self.values.fill(None);
                }
                (Operator::Decide | Operator::Choose, &[condition, then, otherwise]) => {
                    self.wish_of_choice([condition, then, otherwise], wanted)
                }
                (_, operands) => {
                    let open: SmallVec<[usize; 3]> =
                        (0..operands.len()).filter(|&place| !self.is_constant(operands[place])).collect();
                    let Some(place) = self.random.choice(open) else { return };
                    (operands[place], self.needed(index, place, wanted) & mask(self.gates[operands[place]].width))
                }
            };
        }
    }

    /// Turning a condition undoes more than changing the arm that is taken, so it is the rarer move.
    fn wish_of_choice(&mut self, [condition, then, otherwise]: [usize; 3], wanted: u128) -> Wish {
        let holds = self.value(condition);
        let (taken, other) = if holds == 1 { (then, otherwise) } else { (otherwise, then) };
        let turns = self.is_constant(taken)
            || if self.value(other) == wanted { self.one_in(4) } else { !self.is_constant(other) && self.one_in(32) };
        if turns { (condition, 1 - holds) } else { (taken, wanted) }
    }

    /// A value for the operand at some place, with which a gate is likely to give what is wanted.
    fn needed(&mut self, index: usize, place: usize, wanted: u128) -> u128 {
        let gate = &self.gates[index];
        let (operands, width) = (self.operands(gate), self.gates[gate.operands[place]].width);
        let (own, other) = (operands[place], operands[(place + 1) % operands.len()]);
        // For the bits that the gate does not look at.
        let spare = if self.random.bool() { own } else { self.pick(0, mask(width)) };
        let distance = u32::try_from(other).unwrap_or(u32::MAX);
        match gate.operator {
            Operator::Sum => own.wrapping_add(wanted).wrapping_sub(self.value(index)),
            Operator::Multiply if other != 0 => {
                signed(wanted, width).wrapping_div(signed(other, width)).cast_unsigned()
            }
            Operator::Divide(_) if place == 0 => wanted.wrapping_mul(other),
            Operator::Remainder(_) if place == 0 => wanted,
            Operator::And => wanted | spare & !other,
            Operator::Or => wanted & (spare | !other),
            Operator::Xor => wanted ^ other,
            Operator::ShiftLeft | Operator::ShiftRight(_) if place == 1 => self.random.u32(..width).into(),
            Operator::ShiftLeft => wanted.unbounded_shr(distance),
            Operator::ShiftRight(_) => wanted.unbounded_shl(distance) | spare & !u128::MAX.unbounded_shl(distance),
            Operator::Extend(_) | Operator::Folded => wanted,
            Operator::Truncate => wanted | spare & !mask(gate.width),
            Operator::Below | Operator::Less(_) | Operator::InBounds => {
                let bias = if gate.operator == Operator::Less(Sign::Signed) { sign_bit(width) } else { 0 };
                let gap = u128::from((gate.operator != Operator::InBounds) == (wanted == 1));
                let (least, most) = match (place == 0) == (wanted == 1) {
                    true => (0, (other ^ bias).wrapping_sub(gap) & mask(width)),
                    false => ((other ^ bias).wrapping_add(gap) & mask(width), mask(width)),
                };
                self.pick(least, most) ^ bias
            }
            Operator::Overflows(Arithmetic::Subtract, _) if wanted == 0 && self.random.bool() => other,
            Operator::Overflows(..) if wanted == 0 => self.pick(0, 15),
            Operator::Overflows(_, Sign::Signed) => self.pick(0, mask(width)) ^ sign_bit(width),
            _ => self.pick(0, mask(width)),
        }
    }

    /// Mostly one of the two ends, since that is where conditions meet.
    fn pick(&mut self, least: u128, most: u128) -> u128 {
        let anywhere = self.random.u128(..=most - least).unbounded_shr(self.random.u32(..64));
        let inward = if self.one_in(4) { anywhere } else { 0 };
        if self.random.bool() { least + inward } else { most - inward }
    }
}
