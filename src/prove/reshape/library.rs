//! Spells calls of the C library one way, whichever way LLVM left them, and adds what the C standard says of them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::standard::{Job, Prototype, is_borne_out};
use crate::prove::code::{
    Access, Action, Argument, Attributes, Call, Callee, Captures, Claims, Code, Comparison, Emitter, Flags,
    FloatOperation, Intrinsic, Limit, Operand, Operation, Parameter, Promises, ScalarType, Symbol, Variable,
};
use crate::prove::terms::{Arithmetic, FloatOperator, Format, Rounding, Sign, sign_bit};
use crate::syntax::MemoryEffects;

/// The text of a constant, up to its terminator or for so many bytes.
pub type Strings<'a> = &'a dyn Fn(&Symbol, Option<u64>) -> Option<Vec<u8>>;

/// `is_declared` says whether a function has no body here. The calls must be annotated. With `keeps_claims`, a call stays a
/// call unless all that it claims is true. `is_surplus` says whether this is the source, and calls a function more often
/// than the target does.
pub fn spell_library_calls(
    code: &mut Code,
    keeps_claims: bool,
    is_declared: impl Fn(&Symbol) -> bool,
    is_surplus: impl Fn(&Symbol) -> bool,
    strings: Strings,
) {
    let (pointer_bits, caller) = (code.pointer_bits, &code.attributes.clone());
    let prototype = |call: &Call| {
        prototype(call, caller, pointer_bits).filter(|_| call.symbol().is_some_and(|symbol| is_declared(symbol)))
    };
    if !code.calls().any(|call| prototype(call).is_some()) {
        return;
    }
    let (uses, mut originals) = (Uses::new(code), FxHashMap::default());
    code.rewrite(|emit, action| {
        let original = |operand: &Operand| {
            operand.variable().and_then(|variable| originals.get(&variable)).unwrap_or(operand).clone()
        };
        match action {
            Action::Compute { result, ref operation, ref operands }
                if operation.passes_on() && uses.is_assigned_once(result) =>
            {
                let value = original(&operands[0]);
                let may_be_poison = matches!(operation, Operation::Limit(limit) if !(*limit == Limit::NonNull && matches!(value, Operand::Symbol(_))) && *limit != Limit::Aligned(1));
                if value.variable().is_none() && !may_be_poison {
                    originals.insert(result, value);
                }
                Some(action)
            }
            Action::Call(call) if let Some(prototype) = prototype(&call) => {
                let constants =
                    call.arguments.iter().filter_map(|argument| argument.lanes.first()).map(original).collect();
                let is_surplus = call.symbol().is_some_and(|symbol| is_surplus(symbol));
 Respelling { emit, call, name: prototype.name, constants, is_surplus, uses: &uses, strings }.run(&prototype, keeps_claims)
            }
            other => Some(other),
        }
    });
}

fn prototype(call: &Call, caller: &Attributes, pointer_bits: u32) -> Option<Prototype> {
    let symbol = call.symbol().filter(|_| pointer_bits >= 32 && call.claimed.convention.is_empty())?;
    let prototype @ Prototype { name, letters, .. } = Prototype::of(&symbol.name)?;
    let is_forgone = |each: &String| each == "\"no-builtins\"" || *each == format!("\"no-builtin-{name}\"");
    if call.known.has("nobuiltin") || caller.fixed.iter().chain(&call.known.fixed).any(is_forgone) {
        return None;
    }
    let fits = |(letter, parameter): (char, &Parameter)| match letter {
        'p' | 's' | 'm' | 'o' => parameter.ty == "ptr",
        'i' => parameter.ty == "i32",
        'z' => parameter.ty == format!("i{pointer_bits}"),
        'q' => parameter.ty == "i64",
        'f' => parameter.ty == "float",
        'd' => parameter.ty == "double",
        _ => parameter.ty == "void",
    };
    let (fixed, types) =
        (letters.trim_end_matches('.'), [&call.claimed.result].into_iter().chain(&call.claimed.parameters));
    let has_all = if call.claimed.is_variadic {
        types.clone().count() >= fixed.len()
    } else {
        types.clone().count() == fixed.len()
    };
    (has_all && call.claimed.is_variadic == letters.ends_with('.') && fixed.chars().zip(types).all(fits))
        .then_some(prototype)
}

/// How the variables are used, looking through what only passes a value on.
struct Uses {
    assignments: FxHashMap<Variable, usize>,
    /// Each use, as the variable that it passes the value to, or else whether it only compares it with zero.
    all: FxHashMap<Variable, Vec<Result<Variable, bool>>>,
}

impl Uses {
    fn new(code: &Code) -> Uses {
        let (mut assignments, mut all) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for action in code.instructions().map(|instruction| &instruction.action) {
            action.results().into_iter().for_each(|result| *assignments.entry(result).or_default() += 1);
            let kind = match action {
                Action::Compute { result, operation: Operation::Copy | Operation::NoUndef, .. } => Ok(*result),
                Action::Compute {
                    operation: Operation::Compare(Comparison::Equal | Comparison::Unequal, flags),
                    operands,
                    ..
                } => Err(flags.is_empty() && operands.iter().any(|operand| operand.constant() == Some(0))),
                _ => Err(false),
            };
            action.uses().into_iter().for_each(|used| all.entry(used).or_default().push(kind));
        }
        let of_exits = code.blocks.iter().flat_map(|block| block.exit.operands()).filter_map(Operand::variable);
        of_exits.for_each(|used| all.entry(used).or_default().push(Err(false)));
        Uses { assignments, all }
    }

    fn is_assigned_once(&self, variable: Variable) -> bool {
        self.assignments.get(&variable) == Some(&1)
    }

    /// For each use in the end, whether it is a comparison with zero.
    fn ends(&self, variable: Variable) -> Vec<bool> {
        let (mut ends, mut seen) = (Vec::new(), vec![variable]);
        let mut next = 0;
        while let Some(&variable) = seen.get(next) {
            for &each in self.all.get(&variable).into_iter().flatten() {
                match each {
                    Ok(copy) if seen.contains(&copy) => {}
                    Ok(copy) => seen.push(copy),
                    Err(is_test) => ends.push(is_test),
                }
            }
            next += 1;
        }
        ends
    }
}

struct Respelling<'a, 'c> {
    emit: &'a mut Emitter<'c>,
    call: Box<Call>,
    name: &'static str,
    /// The arguments, as the constants that they are if they are any.
    constants: Vec<Operand>,
    is_surplus: bool,
    uses: &'a Uses,
    strings: Strings<'a>,
}

impl Respelling<'_, '_> {
    fn run(mut self, prototype: &Prototype, keeps_claims: bool) -> Option<Action> {
        self.require_memory(&prototype.letters[1..]);
        let known = Arc::make_mut(&mut self.call.known);
        if known.memory.writes & MemoryEffects::OTHER == 0 {
            known.promises |= Promises::NOSYNC;
        }
        let Claims { tag, is_tail, others, .. } = &self.call.claims;
        let has_claims = tag.is_some() || *is_tail || !others.is_empty() || self.call.claims.has_scopes();
        let is_printing = self.call.claimed.is_variadic || prototype.job == Job::Prints;
        let claims_too_much = (has_claims && !is_printing) || !is_borne_out(self.name, &self.call.claimed);
        if self.call.way_out.is_some() || (keeps_claims && claims_too_much && self.name != "free") {
            return Some(Action::Call(self.call));
        }
        if let Some(value) = self.as_value().or_else(|| self.as_transfer()).or_else(|| self.as_shortcut()) {
            self.call.results.first().inspect(|&&result| self.emit.copy(result, value));
            return None;
        }
        if self.call.results.iter().all(|&result| self.uses.ends(result).is_empty()) && self.as_output().is_none() {
            return None;
        }
        self.rename();
        Some(Action::Call(self.call))
    }

    fn argument(&self, index: usize) -> Operand {
        self.call.arguments[index].lanes[0].clone()
    }

    fn size(&self, bytes: usize) -> Operand {
        Operand::number(bytes as u128, self.emit.pointer_bits)
    }

    fn text(&self, index: usize, length: Option<u64>) -> Option<Vec<u8>> {
        let Operand::Symbol(symbol) = self.constants.get(index)? else { return None };
        (self.strings)(symbol, length)
    }

    fn number(&self, index: usize) -> Option<u128> {
        self.constants.get(index)?.constant()
    }

    /// LLVM takes this for granted when it adds attributes to such calls.
    fn require_memory(&mut self, letters: &str) {
        let count = letters.rfind('z');
        for (index, letter) in letters.chars().enumerate() {
            let is_read = letter == 'p'
                && (matches!(self.name, "strncmp" | "strncpy" | "memchr") || (self.name, index) == ("snprintf", 0))
                && count.and_then(|count| self.number(count)) > Some(0);
            let size = match (letter, count) {
                ('m', Some(count)) if self.number(count) > Some(0) => self.argument(count),
                _ if letter == 's' || letter == 'o' || is_read => self.size(1),
                _ => continue,
            };
            let pointer = self.argument(index);
            let pointer = self.emit.apply(Operation::Defined, &[pointer]);
            self.emit.apply(Operation::Dereferenceable { or_null: false }, &[pointer, size]);
        }
    }

    /// The calls that only compute.
    fn as_value(&mut self) -> Option<Operand> {
        let arguments: Vec<Operand> = (0..self.call.arguments.len()).map(|index| self.argument(index)).collect();
        let ty = self.call.results.first().map(|&result| self.emit.variables[result]);
        let to_integral = |rounding| FloatOperation::Arithmetic(FloatOperator::ToIntegral(rounding));
        let operation = match self.name.strip_suffix('f').unwrap_or(self.name) {
            "strlen" => return Some(self.size(self.text(0, None)?.len())),
            "ffs" | "ffsl" | "ffsll" => return Some(self.first_set_bit(&arguments[0])),
            "abs" | "labs" => return Some(self.absolute(&arguments[0])),
            "memcmp" | "bcmp" | "strncmp" if self.number(2) == Some(0) => return Some(Operand::Constant(ty?, 0)),
            "fwrite" if self.number(1) == Some(0) || self.number(2) == Some(0) => {
                return Some(Operand::Constant(ty?, 0));
            }
            "free" if self.number(0) == Some(0) && !self.call.known.promises.contains(Promises::NORETURN) => {
                return Some(self.size(0));
            }
            "memcmp" | "bcmp" => return self.as_comparison(),
            "fabs" => FloatOperation::Absolute,
            "copysign" => FloatOperation::CopySign,
            "floor" => to_integral(Rounding::Down),
            "ceil" => to_integral(Rounding::Up),
            "trunc" => to_integral(Rounding::TowardZero),
            "round" => to_integral(Rounding::NearestAway),
            "rint" => to_integral(Rounding::NearestEven),
            _ => return None,
        };
        let width = ty.filter(|_| self.call.flags.is_empty() && !self.call.known.has("strictfp"))?.width();
        let format = Format { width, fraction_bits: if width == 32 { 23 } else { 52 } };
        Some(self.emit.apply(Operation::Float(operation, format, Flags::empty()), &arguments))
    }

    /// That of the least integer is undefined in C, and not only poison.
    fn absolute(&mut self, value: &Operand) -> Operand {
        let width = self.emit.type_of(value).width();
        let operands = [value.clone(), Operand::number(sign_bit(width), width)];
        let fits = self.emit.test(Operation::Compare(Comparison::Unequal, Flags::empty()), &operands);
        self.emit.apply(Operation::Assume, &[fits]);
        self.emit.apply(Operation::Intrinsic(Intrinsic::Absolute(true)), &operands[..1])
    }

    fn first_set_bit(&mut self, value: &Operand) -> Operand {
        let (int, zero) = (ScalarType::Bits(32), Operand::Constant(self.emit.type_of(value), 0));
        let zeros = self.emit.apply(Operation::Intrinsic(Intrinsic::TrailingZeros(false)), std::slice::from_ref(value));
        let zeros = self.emit.compute(int, Operation::Slice(0), &[zeros]);
        let position =
            self.emit.apply(Operation::Arithmetic(Arithmetic::Add, Flags::empty()), &[zeros, Operand::number(1, 32)]);
        let is_zero = self.emit.test(Operation::Compare(Comparison::Equal, Flags::empty()), &[value.clone(), zero]);
        self.emit.select(is_zero, Operand::number(0, 32), position)
    }

    /// The calls that need not read all that they are handed. Only the source may forget that the rest must be there.
    fn as_shortcut(&mut self) -> Option<Operand> {
        let ty = self.emit.variables[*self.call.results.first().filter(|_| self.is_surplus)?];
        let is_empty = |index| self.text(index, None).is_some_and(|text| text.is_empty());
        let string = match self.name {
            "memcmp" | "bcmp" | "strcmp" | "strncmp" if self.constants[0] == self.constants[1] => {
                return Some(Operand::Constant(ty, 0));
            }
            "strlen" => 0,
            "strcmp" => (0..2).find(|&index| is_empty(1 - index))?,
            _ => return None,
        };
        self.is_only_tested().then(|| {
            let result = self.emit.variables.push(ScalarType::Bits(8));
            self.emit.push(Action::Load { result, from: Access::plain(self.argument(string), 1) });
            self.emit.compute(ty, Operation::Resize(Sign::Unsigned, Flags::empty()), &[Operand::Variable(result)])
        })
    }

    /// Whether a few bytes are equal is a comparison of two loads.
    fn as_comparison(&mut self) -> Option<Operand> {
        let bytes = self.number(2).filter(|bytes| [1, 2, 4, 8].contains(bytes) && self.is_only_tested())?;
        let loaded = [0, 1].map(|index| {
            let (result, from) =
                (self.emit.variables.push(ScalarType::Bits(8 * bytes as u32)), Access::plain(self.argument(index), 1));
            self.emit.push(Action::Load { result, from });
            Operand::Variable(result)
        });
        let differ = self.emit.test(Operation::Compare(Comparison::Unequal, Flags::empty()), &loaded);
        Some(self.emit.compute(ScalarType::Bits(32), Operation::Resize(Sign::Unsigned, Flags::empty()), &[differ]))
    }

    fn is_only_tested(&self) -> bool {
        self.call.results.iter().all(|&result| self.uses.ends(result).into_iter().all(|is_test| is_test))
    }

    fn as_transfer(&mut self) -> Option<Operand> {
        let length = match self.name {
            "memcpy" | "memmove" | "memset" => self.argument(2),
            "strcpy" => self.size(self.text(1, None)?.len() + 1),
            _ => return None,
        };
        let (to, content) = (Access::plain(self.argument(0), 1), self.argument(1));
        let action = if self.name == "memset" {
            Action::Fill { byte: self.emit.compute(ScalarType::Bits(8), Operation::Slice(0), &[content]), length, to }
        } else {
            Action::Transfer {
                from: Box::new(Access::plain(content, 1)),
                length,
                to,
                may_overlap: self.name == "memmove",
            }
        };
        self.emit.push(action);
        Some(self.argument(0))
    }

    /// Respells a call that prints and whose result is not used. `None` if it prints nothing.
    fn as_output(&mut self) -> Option<()> {
        let character = |index| self.number(index).map(|code| vec![code as u8]);
        let plain = |index| self.text(index, None).filter(|text| !text.contains(&b'%'));
        let is_format = |index: usize, format: &[u8], ty: &str| {
            self.text(index, None).is_some_and(|text| text == format)
                && self.call.claimed.parameters.get(index + 1).is_some_and(|next| next.ty == ty)
        };
        let line = |index| self.text(index, None).map(|text| [text, vec![b'\n']].concat());
        let length = || u64::try_from(self.number(1)?.checked_mul(self.number(2)?)?).ok();
        // What is printed, as a constant or as the kind and the index of an argument, and the index of the stream.
        let (text, otherwise, stream) = match self.name {
            "printf" if is_format(0, b"%s\n", "ptr") => (line(1), Some(("line", 1)), None),
            "printf" if is_format(0, b"%c", "i32") => (character(1), Some(("character", 1)), None),
            "printf" if is_format(0, b"%s", "ptr") => (self.text(1, None), None, None),
            "printf" => (plain(0), None, None),
            "puts" => (line(0), Some(("line", 0)), None),
            "putchar" => (character(0), Some(("character", 0)), None),
            "fprintf" if is_format(1, b"%s", "ptr") => (self.text(2, None), Some(("string", 2)), Some(0)),
            "fprintf" if is_format(1, b"%c", "i32") => (character(2), Some(("character", 2)), Some(0)),
            "fprintf" => (plain(1), None, Some(0)),
            "fputs" => (self.text(0, None), Some(("string", 0)), Some(1)),
            "fputc" => (character(0), Some(("character", 0)), Some(1)),
            "fwrite" => (length().and_then(|length| self.text(0, Some(length))), None, Some(3)),
            _ => (None, None, None),
        };
        match (text, otherwise) {
            (Some(text), _) if text.is_empty() => return None,
            (Some(text), _) => self
                .respell(format!("print {text:?}"), stream.map(|stream| self.argument(stream)).into_iter().collect()),
            (None, Some((kind, index))) => self.respell(
                format!("print {kind}"),
                [index].into_iter().chain(stream).map(|index| self.argument(index)).collect(),
            ),
            (None, None) => return Some(()),
        }
        // The functions give results of different types.
        for result in std::mem::take(&mut self.call.results) {
            self.emit.copy(result, Operand::Constant(self.emit.variables[result], 0));
        }
        let known = Arc::make_mut(&mut self.call.known);
        (known.memory, known.promises) = (MemoryEffects::ANY, known.promises & (Promises::NOUNWIND | Promises::NOFREE));
        known.parameters.iter_mut().for_each(|parameter| parameter.captures = Captures::empty());
        Some(())
    }

    /// The pairs of functions of which LLVM turns one into the other.
    fn rename(&mut self) {
        let arguments = |count| (0..count).map(|index| self.argument(index)).collect::<Vec<_>>();
        let (key, arguments) = match self.name {
            "memcmp" | "bcmp" if self.is_only_tested() => ("bcmp", arguments(3)),
            "memchr" => ("memchr", arguments(3)),
            "strchr" if let Some(text) = self.text(0, None) => {
                ("memchr", [arguments(2), vec![self.size(text.len() + 1)]].concat())
            }
            _ => return,
        };
        self.respell(key.to_owned(), arguments);
        let known = Arc::make_mut(&mut self.call.known);
        known.memory = MemoryEffects { reads: MemoryEffects::ARGUMENTS, writes: 0 };
        for parameter in &mut known.parameters {
            parameter.captures_by_result = if key == "memchr" { Captures::all() } else { Captures::empty() };
        }
        known.promises |= Promises::NOUNWIND | Promises::WILLRETURN | Promises::NOSYNC;
    }

    /// What the call promised of its arguments was true of any such function, and is not kept.
    fn respell(&mut self, key: String, arguments: Vec<Operand>) {
        let is_noundef = self.call.known.parameters.iter().all(Parameter::demands_noundef);
        let parameter = |lane: &Operand| Parameter {
            is_noundef,
            ty: if self.emit.type_of(lane).is_pointer() { "ptr" } else { "int" }.to_owned(),
            ..Parameter::default()
        };
        let parameters: Vec<Parameter> = arguments.iter().map(parameter).collect();
        let call = &mut self.call;
        (call.callee, call.key) = (Callee::Spelled, key.into());
        call.arguments = arguments.into_iter().map(|lane| Argument { lanes: vec![lane], key: "".into() }).collect();
        Arc::make_mut(&mut call.known).parameters.clone_from(&parameters);
        Arc::make_mut(&mut call.claimed).parameters = parameters;
    }
}
