//! Puts a witness into words.

use super::Found;
use super::judge::{Difference, Place};
use super::notation::Notation;
use super::trial::{Goal, Trials};
use crate::diff::Witness;
use crate::pair::{Pair, Side};
use crate::prove::interpreter::{
    Call, CauseId, Ending, Extent, Fault, Input, Lane, Object, Origin, Pointer, Program, Question, Run, Scalar, Stop,
    Target, Typed,
};
use crate::syntax::Type;

/// Of more values in memory than this, the zeros are not listed one by one.
const MOST_CELLS: usize = 6;

struct Narrator<'n, 'm> {
    program: &'n Program<'m>,
    input: &'n Input,
    runs: &'n Pair<Run<'m>>,
    source: Side,
    notation: Notation<'n, 'm>,
}

pub fn describe<'m>(trials: &Trials<'m>, input: &Input, runs: &Pair<Run<'m>>, difference: &Difference<'m>) -> Found {
    let source = trials.goal.source();
    let mut narrator =
        Narrator { program: &trials.program, input, runs, source, notation: Notation::new(&trials.program) };
    let arguments = narrator.arguments();
    let mut memory = narrator.memory();
    let calls = narrator.calls();
    let outcomes = Pair::from_fn(|side| narrator.outcome(side, difference));
    let reason = narrator.reason(trials.goal, difference);
    memory.extend(narrator.objects());
    let both_defined = match difference {
        Difference::Undefined(_) => false,
        Difference::Values { lanes, .. } => !matches!(lanes[source.other()], Lane::Poison(_)),
        Difference::Step(_) => true,
    };
    Found { witness: Witness { arguments, memory, calls, outcomes }, reason, both_defined }
}

impl<'n, 'm> Narrator<'n, 'm> {
    fn answers(&self) -> impl Iterator<Item = (&'n Question, Scalar, Lane)> + use<'n> {
        self.input.answers.iter().map(|((question, scalar), answer)| (question, *scalar, answer.lane))
    }

    fn arguments(&mut self) -> Vec<String> {
        let function = self.program.subjects.left;
        let parameters = function.header(function.function).map_or(Vec::new(), |header| header.parameters);
        let describe = |(position, parameter): (usize, crate::syntax::Parameter<'m>)| {
            let answers =
                self.answers().filter(|it| matches!(*it.0, Question::Argument { index, .. } if index == position));
            let value = Typed { ty: parameter.ty, lanes: answers.map(|(.., lane)| lane).collect() };
            format!(
                "{} {} = {}",
                value.ty,
                parameter.name.map_or("", |name| name.text),
                self.notation.value(Side::Left, &value)
            )
        };
        parameters.into_iter().enumerate().map(describe).collect()
    }

    fn memory(&mut self) -> Vec<String> {
        let cells: Vec<_> = self
            .answers()
            .filter_map(|(question, scalar, lane)| match *question {
                Question::Memory { origin: Origin::Entry(object), offset } => {
                    Some((Pointer::to(object, offset), scalar, lane))
                }
                _ => None,
            })
            .collect();
        let listed = cells.iter().filter(|&&(.., lane)| cells.len() <= MOST_CELLS || lane != Lane::Bits(0));
        let mut lines: Vec<String> = listed
            .map(|&(at, scalar, lane)| {
                format!("{} at {} = {}", scalar.ty(), self.notation.pointer(at), self.notation.lane(scalar, lane))
            })
            .collect();
        if lines.len() < cells.len() {
            lines.push("every other number that is read = 0".to_owned());
        }
        lines
    }

    /// The bounds and the addresses of the objects, where they matter.
    fn objects(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for index in self.notation.named.clone() {
            let anchor = Pointer::to(Object::Given(index), 0);
            let extent = self.input.extents[index as usize];
            if extent != Extent::AMPLE {
                let unit = if extent.end == 1 { "byte" } else { "bytes" };
                lines.push(format!("{} is an object of {} {unit}", self.notation.pointer(anchor), extent.end));
            }
            if let Some(address) = self.program.address(anchor)
                && (self.runs.left.reads_addresses || self.runs.right.reads_addresses)
            {
                lines.push(format!("{} is at address {address:#x}", self.notation.pointer(anchor)));
            }
        }
        lines
    }

    fn calls(&mut self) -> Vec<String> {
        let calls = self.runs[self.source].calls.iter().enumerate();
        let mut lines: Vec<String> = calls.map(|(number, call)| self.conduct(number, call)).collect();
        for (question, scalar, lane) in self.answers() {
            if let Question::QuietResult { callee, arguments, .. } = question {
                let numbers =
                    arguments.iter().map(|&(scalar, bits)| self.notation.typed_lane(scalar, Lane::Bits(bits)));
                let numbers = numbers.collect::<Vec<_>>().join(", ");
                let given = if numbers.is_empty() { numbers } else { format!(" for {numbers}") };
                lines.push(format!(
                    "{} returns {}{given}",
                    self.notation.callee(*callee),
                    self.notation.typed_lane(scalar, lane)
                ));
            }
        }
        lines
    }

    fn conduct(&mut self, number: usize, call: &Call<'m>) -> String {
        let mut deeds = Vec::new();
        let mut results = Vec::new();
        let written = call.conduct.write.map(|(target, _)| match target {
            Target::At(pointer) => Lane::Pointer(pointer),
            Target::Argument(index) => call.arguments[index].value.lanes[0],
        });
        let mut contents = Vec::new();
        for (question, scalar, lane) in self.answers() {
            match (question, written) {
                (&Question::Result { call, .. }, _) if call == number => {
                    results.push(self.notation.typed_lane(scalar, lane))
                }
                (&Question::Memory { origin: Origin::Write(call), offset }, Some(Lane::Pointer(start)))
                    if call == number =>
                {
                    deeds.push(format!(
                        "stores {} at {}",
                        self.notation.typed_lane(scalar, lane),
                        self.notation.pointer(start.plus(offset as u64))
                    ));
                }
                (&Question::Memory { origin: Origin::Allocation(call), offset }, _) if call == number => {
                    contents.push(format!("{} at offset {offset}", self.notation.typed_lane(scalar, lane)));
                }
                _ => {}
            }
        }
        if let (Some(Lane::Pointer(start)), true) = (written, deeds.is_empty()) {
            deeds.push(format!("writes at {}", self.notation.pointer(start)));
        }
        deeds.push(match call.conduct.ending {
            Ending::Exits => "does not return".to_owned(),
            Ending::Unwinds => "unwinds".to_owned(),
            Ending::Returns if !contents.is_empty() => format!("returns an object with {}", contents.join(", ")),
            Ending::Returns if results.is_empty() => "returns".to_owned(),
            Ending::Returns => format!("returns {}", results.join(", ")),
        });
        format!("{} {}", self.notation.callee(call.callee), deeds.join(" and "))
    }

    fn outcome(&mut self, side: Side, difference: &Difference<'m>) -> String {
        let run = &self.runs[side];
        match *difference {
            Difference::Values { place: Place::Memory { call, pointer }, ref values, .. } => {
                let (value, pointer) = (self.notation.typed(side, &values[side]), self.notation.pointer(pointer));
                match call {
                    Some(call) => {
                        format!(
                            "has {value} at {pointer} when it calls {}",
                            self.notation.callee(run.calls[call].callee)
                        )
                    }
                    None => format!("leaves {value} at {pointer}"),
                }
            }
            Difference::Values { place: Place::Pointee { call, index, offset }, ref values, .. } => {
                let (value, callee) =
                    (self.notation.typed(side, &values[side]), self.notation.callee(run.calls[call].callee));
                format!("calls {callee} with {value} at offset {offset} from argument {}", index + 1)
            }
            Difference::Values { place: Place::Argument { call, .. }, .. } | Difference::Step(call) => {
                self.step(side, call)
            }
            Difference::Values { place: Place::Result, .. } => self.step(side, run.calls.len()),
            Difference::Undefined(_) if matches!(run.end, Err(Stop::Exits)) && side == self.source => {
                format!("{}, which does not return", self.step(side, run.calls.len().saturating_sub(1)))
            }
            Difference::Undefined(_) => self.step(side, run.calls.len()),
        }
    }

    /// What a side does after some number of calls.
    fn step(&mut self, side: Side, calls_made: usize) -> String {
        let run = &self.runs[side];
        match (run.calls.get(calls_made), &run.end) {
            (Some(call), _) => {
                let arguments: Vec<String> =
                    call.arguments.iter().map(|it| self.notation.typed(side, &it.value)).collect();
                format!("calls {}({})", self.notation.callee(call.callee), arguments.join(", "))
            }
            (None, Ok(result)) if result.ty == Type::Void => "returns".to_owned(),
            (None, Ok(result)) => format!("returns {}", self.notation.typed(side, result)),
            (None, Err(Stop::Unwinds)) => "unwinds".to_owned(),
            (None, Err(Stop::Undefined(_))) => "has undefined behaviour".to_owned(),
            (None, Err(_)) => "does not return".to_owned(),
        }
    }

    fn reason(&mut self, goal: Goal, difference: &Difference<'m>) -> String {
        let target = goal.source().other();
        let side = target.name();
        match *difference {
            Difference::Undefined(Fault { cause, poison: Some(poison) }) if self.quote(poison) != self.quote(cause) => {
                format!("on the {side}, {}, which gives poison, and then {}", self.deed(poison), self.deed(cause))
            }
            Difference::Undefined(Fault { cause, poison }) => {
                format!("on the {side}, {}, which is undefined", self.deed(poison.unwrap_or(cause)))
            }
            Difference::Values { place, lanes, .. } => match (lanes[target], place) {
                (Lane::Poison(Some(cause)), _) => format!("on the {side}, {}, which gives poison", self.deed(cause)),
                (Lane::Poison(None), _) => format!("only the {side} has poison in {}", self.place(place)),
                _ => format!("the two differ in {}", self.place(place)),
            },
            Difference::Step(number) => match Pair::from_fn(|side| self.runs[side].calls.get(number)) {
                Pair { left: None, right: None } => "only one of the two unwinds".to_owned(),
                calls => match calls.only() {
                    Some((side, call)) => {
                        format!("only the {} goes on to call {}", side.name(), self.notation.callee(call.callee))
                    }
                    None => "the two call different functions".to_owned(),
                },
            },
        }
    }

    fn place(&mut self, place: Place) -> String {
        let calls = &self.runs.left.calls;
        match place {
            Place::Result => "the result".to_owned(),
            Place::Memory { call: None, .. } => "the memory that is left".to_owned(),
            Place::Memory { call: Some(call), .. } | Place::Pointee { call, .. } => {
                format!("memory that {} may read", self.notation.callee(calls[call].callee))
            }
            Place::Argument { call, index } => {
                format!("argument {} of {}", index + 1, self.notation.callee(calls[call].callee))
            }
        }
    }

    /// On one line, and without its location.
    fn quote(&self, cause: CauseId) -> String {
        let text = self.program.cause(cause).text.split_whitespace().collect::<Vec<_>>().join(" ");
        match text.split_once(", !dbg !") {
            Some((before, after)) => before.to_owned() + after.trim_start_matches(|digit: char| digit.is_ascii_digit()),
            None => text,
        }
    }

    fn deed(&self, cause: CauseId) -> String {
        format!("`{}` {}", self.quote(cause), self.program.cause(cause).deed)
    }
}
