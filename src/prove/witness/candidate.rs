//! Turns a model of a failed proof into an input.

use rustc_hash::FxHashMap;

use super::hints::{Base, Candidate, HintedLane};
use super::random::Random;
use crate::pair::Side;
use crate::prove::interpreter::{
    Chooser, Code, Conduct, Context, Extent, Input, Key, Lane, Object, Options, Origin, Placement, Pointer, Program,
    Question, Scalar, ones, truncate,
};

/// How far an object reaches around an address of the model, if no other is in the way.
const REACHES: [i64; 3] = [1 << 16, 1 << 8, 1 << 4];

/// Answers what the model has, and leaves the rest to chance.
pub struct Follower<'f> {
    random: &'f mut Random,
    /// Whether objects lie where the model has them. Otherwise each address is an object of its own.
    keeps_addresses: bool,
    pointers: FxHashMap<u128, Lane>,
    bytes: FxHashMap<(Object, i64), u8>,
    /// By the callee, which is `None` for a pointer, and by how many of its calls came before.
    results: FxHashMap<(Option<Object>, usize), &'f [HintedLane]>,
    quiet_calls: FxHashMap<Object, usize>,
}

impl<'f> Follower<'f> {
    /// With an input that has the arguments.
    pub fn new(
        candidate: &'f Candidate,
        keeps_addresses: bool,
        program: &mut Program,
        code: &Code,
        random: &'f mut Random,
    ) -> (Follower<'f>, Input) {
        let (pointers, bytes, results, quiet_calls) = Default::default();
        let mut follower = Follower { random, keeps_addresses, pointers, bytes, results, quiet_calls };
        let (mut input, mut arguments) = (Input::default(), Vec::new());
        for (index, parameter) in code.contract.iter().flat_map(|it| &it.parameters).enumerate() {
            for (lane, scalar) in parameter.shape.scalars().enumerate() {
                let key = (Question::Argument { index, lane }, scalar);
                let hinted = candidate.arguments.get(index).and_then(|lanes| lanes.get(lane));
                let value = hinted.and_then(|&hinted| follower.lane(hinted, scalar, &mut input));
                let value =
                    value.unwrap_or_else(|| follower.random.value(&key, Context::default(), &mut input, program));
                input.set(key, value);
                arguments.extend((lane == 0).then_some((index, value)));
            }
        }
        let global = |program: &mut Program, side: Side, item| program.global(side as usize, item);
        for &(base, offset, byte) in &candidate.memory {
            let base = match base {
                Base::Argument(wanted) => arguments.iter().find(|&&(index, _)| index == wanted).map(|&(_, lane)| lane),
                Base::Global(side, item) => global(program, side, item).map(|it| Lane::Address(Pointer::to(it, 0))),
                Base::Address(address) => Some(follower.pointer(address.into(), program.pointer_type(), &mut input)),
            };
            if let Some(Lane::Address(base)) = base {
                follower.bytes.insert((base.object, base.offset.wrapping_add(offset)), byte);
            }
        }
        for result in &candidate.results {
            let callee = result.callee.and_then(|(side, item)| global(program, side, item));
            follower.results.insert((callee, result.nth), &result.lanes);
        }
        (follower, input)
    }

    fn lane(&mut self, hinted: HintedLane, scalar: Scalar, input: &mut Input) -> Option<Lane> {
        Some(match hinted {
            HintedLane::Poison => Lane::Poison(None),
            HintedLane::Undef => Lane::undef(scalar.width()),
            HintedLane::Bits(bits) if scalar.is_pointer() => {
                self.pointer(truncate(bits, scalar.width()), scalar, input)
            }
            HintedLane::Bits(bits) => Lane::Bits(truncate(bits, scalar.width())),
        })
    }

    fn pointer(&mut self, address: u128, scalar: Scalar, input: &mut Input) -> Lane {
        let place = |input: &mut Input, reach: i64| {
            let (before, after) = (address - 1, ones(scalar.width()) - address);
            let extent = Extent { start: -(before.min(reach as u128) as i64), end: after.min(reach as u128) as i64 };
            input.place(Placement { address: address as u64, extent, scalar })
        };
        *self.pointers.entry(address).or_insert_with(|| match address {
            0 => Lane::NULL,
            _ if !self.keeps_addresses => input.add_object(scalar, Placement::ample(scalar)),
            _ => {
                let placed = input.pointer_at(address).or_else(|| REACHES.iter().find_map(|&it| place(input, it)));
                placed.map_or(Lane::Bits(address), Lane::Address)
            }
        })
    }

    fn hint(&mut self, (question, scalar): &Key, program: &Program) -> Option<HintedLane> {
        let (callee, nth, lane) = match *question {
            Question::Memory { origin: Origin::Entry(object), offset } => {
                let mut bytes: Vec<_> =
                    (offset..).take(scalar.size()).map(|at| self.bytes.get(&(object, at))).collect();
                if !program.is_big_endian {
                    bytes.reverse();
                }
                let bits = bytes.iter().fold(0, |bits, byte| bits << 8 | byte.map_or(0, |&byte| u128::from(byte)));
                return bytes.iter().any(Option::is_some).then_some(HintedLane::Bits(bits));
            }
            Question::Result { call, lane } => (call.callee, call.nth as usize, lane),
            Question::QuietResult { callee, lane, .. } => {
                let count = self.quiet_calls.entry(callee).or_default();
                *count += usize::from(lane == 0);
                (callee, count.saturating_sub(1), lane)
            }
            _ => return None,
        };
        let hinted = *self.results.get(&(matches!(callee, Object::Global(_)).then_some(callee), nth))?.get(lane)?;
        matches!(hinted, HintedLane::Bits(_)).then_some(hinted)
    }
}

impl Chooser for Follower<'_> {
    fn value(&mut self, key: &Key, context: Context, input: &mut Input, program: &Program) -> Lane {
        let hinted = self.hint(key, program).and_then(|hinted| self.lane(hinted, key.1, input));
        hinted.unwrap_or_else(|| self.random.value(key, context, input, program))
    }

    fn conduct(&mut self, options: &Options) -> Conduct {
        if self.random.temper.oddness == 0 { Conduct::default() } else { self.random.conduct(options) }
    }
}
