//! Makes up the values of an input, with a taste for those at which code goes wrong.

use fastrand::Rng;

use super::Hints;
use crate::pair::Pair;
use crate::prove::interpreter::{
    Chooser, Conduct, Ending, Extent, Format, Input, Lane, Options, Pointer, Program, Question, Scalar, float_literal,
    nearest_float, signed, truncate,
};
use crate::prove::subject::Subject;

const NOTABLE_FLOATS: [f64; 14] =
    [0.0, 0.0, 1.0, 2.0, 0.5, 0.1, 3.0, 1e5, 1e-40, 3e38, 1e300, 5e-324, f64::INFINITY, f64::NAN];

pub struct Random<'h> {
    pub rng: Rng,
    hints: &'h Hints,
    /// Those that the two functions mention.
    integers: Vec<i128>,
    floats: Vec<f64>,
    /// The integers that this input has so far.
    recent: Vec<i128>,
    compared: Vec<i128>,
    /// In how many of 16 cases a pointer is null, aliased, misaligned or short of room, or a callee does something.
    oddness: u8,
    follows_hints: bool,
}

impl<'h> Random<'h> {
    pub fn new(functions: Pair<&Subject>, hints: &'h Hints) -> Random<'h> {
        let (mut integers, mut floats) = (vec![0], vec![0.0]);
        for function in [functions.left, functions.right] {
            let lines = function.body.instructions().filter(|&local| !function.skips(local));
            let lines = lines
                .map(|local| function.body.locals[local].line)
                .chain([function.module.items[function.function].line]);
            for token in lines.flat_map(|line| function.module.tokens(line.span)) {
                if !token.text.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
                    continue;
                }
                match token.text.parse() {
                    Ok(integer) => integers.push(integer),
                    Err(_) => {
                        floats.extend(float_literal(Format::Double, token.text).map(|it| f64::from_bits(it as u64)))
                    }
                }
            }
        }
        integers.sort_unstable();
        integers.dedup();
        Random {
            rng: Rng::with_seed(0),
            hints,
            integers,
            floats,
            recent: Vec::new(),
            compared: Vec::new(),
            oddness: 0,
            follows_hints: false,
        }
    }

    /// Sets the temper for the input of one trial. `compared` is from the run of the input that it varies, if any.
    pub fn begin(&mut self, trial: u32, compared: &[i128]) {
        self.compared = compared.to_vec();
        self.recent.clear();
        self.oddness = [0, 2, 8, 1, 4, 12][trial as usize % 6];
        self.follows_hints = trial < 12 || trial.is_multiple_of(5);
    }

    fn is_odd(&mut self) -> bool {
        self.rng.u8(..16) < self.oddness
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn hint(&mut self, question: &Question) -> Option<u128> {
        match *question {
            _ if !self.follows_hints => None,
            Question::Argument { index, lane } => self.hints.arguments.get(index)?.as_ref()?.get(lane).copied(),
            _ if self.rng.u8(..4) == 0 => None,
            _ => self.rng.choice(&self.hints.values).copied(),
        }
    }

    fn integer(&mut self, width: u32) -> i128 {
        let nudge = self.one_of(&[0, 0, 0, 1, -1]);
        let is_guided = !self.compared.is_empty() && self.rng.bool();
        let constants = if is_guided { &self.compared } else { &self.integers };
        let constant = constants[self.rng.usize(..constants.len())];
        let least = signed(1 << (width - 1), width);
        let near = match self.rng.u8(..20) {
            0..14 if is_guided => constant,
            0..4 => self.one_of(&[0, 0, 1, 2, 3, -1]),
            4..6 => self.rng.i128(0..=width.into()),
            6..8 => least,
            8 => 1i128.wrapping_shl(self.rng.u32(..width)),
            9..13 => constant,
            13 => self.one_of(&[
                constant.wrapping_neg(),
                least.wrapping_sub(constant),
                1i128.wrapping_shl(constant as u32),
            ]),
            14..16 => self.rng.choice(&self.recent).copied().unwrap_or(constant),
            16 => self.rng.i128(-256..256),
            17 => self.rng.i128(..) >> self.rng.u32(128 - width..128),
            _ => self.rng.i128(..),
        };
        near.wrapping_add(nudge)
    }

    fn float(&mut self, format: Format) -> u128 {
        let size = match self.rng.u8(..8) {
            0..4 => self.one_of(&NOTABLE_FLOATS),
            4 => self.floats[self.rng.usize(..self.floats.len())],
            5 => self.integer(64) as f64,
            _ => self.rng.f64() * 100.0,
        };
        nearest_float(format, if self.rng.u8(..3) == 0 { -size } else { size })
    }

    fn pointer(&mut self, input: &mut Input, program: &Program) -> Pointer {
        // A long run would hardly survive an odd pointer at each of its loads.
        if !self.is_odd() || self.rng.usize(..=input.answers.len()) > 4 {
            return input.add_object(Extent::AMPLE);
        }
        let earlier = input.answers.values().filter_map(|answer| match answer.lane {
            Lane::Pointer(pointer) if pointer.object.is_some() => Some(pointer),
            _ => None,
        });
        let variables = program.symbols().filter(|(_, symbol)| symbol.has_address && symbol.variables.left.is_some());
        let others: Vec<Pointer> = earlier.chain(variables.map(|(object, _)| Pointer::to(object, 0))).collect();
        match (self.rng.u8(..10), self.rng.choice(others)) {
            (0..3, Some(other)) => other,
            (3, Some(other)) => other.plus(self.one_of(&[1, -1, 2, -2, 3, 4, -4, 8, -8, 16i64]) as u64),
            (0 | 4 | 5, _) => input.add_object(Extent::AMPLE).plus(self.one_of(&[1, 1, 2, 4, 8, 16])),
            (1 | 6, _) => input.add_object(Extent { start: 0, end: self.one_of(&[1, 2, 4, 4, 8, 16, 64]) }),
            _ => Pointer::NULL,
        }
    }
}

impl Chooser for Random<'_> {
    /// Only an argument is ever poison. LLVM widens and merges loads as if memory held none.
    fn value(&mut self, question: &Question, scalar: Scalar, input: &mut Input, program: &Program) -> Lane {
        if matches!(question, Question::Argument { .. }) && self.is_odd() && self.rng.u8(..4) == 0 {
            return Lane::Poison(None);
        }
        let width = scalar.width(program.pointer_width);
        match (scalar, self.hint(question)) {
            (Scalar::Pointer, Some(0)) if self.rng.bool() => Lane::Pointer(Pointer::NULL),
            (Scalar::Pointer, _) => Lane::Pointer(self.pointer(input, program)),
            (_, Some(bits)) => Lane::Bits(truncate(bits, width)),
            (Scalar::Float(format), None) => Lane::Bits(self.float(format)),
            (Scalar::Integer(_), None) => {
                let bits = truncate(self.integer(width) as u128, width);
                self.recent.push(signed(bits, width));
                Lane::Bits(bits)
            }
        }
    }

    fn conduct(&mut self, options: &Options) -> Conduct {
        let ending = match self.rng.u8(..4) {
            0 if self.is_odd() => Ending::Exits,
            1 if options.may_unwind && self.is_odd() => Ending::Unwinds,
            _ => Ending::Returns,
        };
        Conduct { ending, write: self.rng.choice(&options.writes).copied().filter(|_| self.rng.bool()) }
    }
}
