//! LLVM's intrinsics.

use smallvec::{SmallVec, smallvec};

use super::aliasing::Labels;
use super::bytes::Byte;
use super::float;
use super::integer::{self, combine, signed, truncate, wrapping};
use super::machine::{Frame, Machine};

use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::{Computed, Lane, Object, Pointer, Scalar, Value};
use crate::syntax::{Attribute, Bundle, Call, Instruction, Type};

/// A name without the types that it is overloaded on: `sadd.sat` for `sadd.sat.v4i32`.
fn base_name(mut name: &str) -> &str {
    while let Some((base, suffix)) = name.rsplit_once('.')
        && suffix.contains(|letter: char| letter.is_ascii_digit())
    {
        name = base;
    }
    name
}

impl<'m> Machine<'_, '_, 'm> {
    pub fn intrinsic(
        &mut self,
        frame: &Frame<'_, 'm>,
        at: &Instruction<'m>,
        call: &Call<'m>,
        name: &str,
    ) -> Flow<Value> {
        let name = base_name(name);
        if matches!(name, "donothing" | "sideeffect" | "experimental.noalias.scope.decl") || name.starts_with("dbg.") {
            return Ok(Value::new());
        }
        if (!call.bundles.is_empty() && name != "assume") || call.attributes.iter().any(|it| it.name == "strictfp") {
            return Err(Inconclusive);
        }
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            let value = self.operand(frame, argument)?;
            arguments.push(self.under_attributes(&argument.attributes, &argument.ty, value)?);
        }
        let mut result = Value::new();
        match (name, &arguments[..]) {
            ("prefetch", _) => {}
            ("assume", [condition]) => {
                if self.number(condition, "assumes poison")? == 0 {
                    return Err(self.undefined("assumes what is false"));
                }
                call.bundles.iter().try_for_each(|bundle| self.assume_bundle(frame, bundle))?;
            }
            ("lifetime.start" | "lifetime.end", [.., address]) => {
                self.mark_lifetime(address, name == "lifetime.start")?
            }
            ("memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline", [to, from, length, is_volatile]) => {
                let length = self.number(length, "has a length that is poison")?.try_into().or(Err(Inconclusive))?;
                let is_on_stack = |value: &Value| matches!(value[0], Lane::Pointer(it) if self.memory.is_on_stack(it));
                self.doubt_if(at.has_flag("tail") && (is_on_stack(to) || is_on_stack(from)))?;
                if is_volatile[0] != Lane::Bits(0) {
                    return Err(Inconclusive);
                }
                self.transfer(frame, at, name, [to, from], length)?;
            }
            ("expect" | "expect.with.probability" | "threadlocal.address", [value, ..]) => result = value.clone(),
            // The optimizer decides these.
            ("is.constant" | "objectsize", _) => result.push(Lane::Unknown),
            _ => result = self.arithmetic_intrinsic(at, call, name, &arguments)?,
        }
        self.under_attributes(&call.result_attributes, call.result_type(), result)
    }

    fn arithmetic_intrinsic(&mut self, at: &Instruction, call: &Call, name: &str, arguments: &[Value]) -> Flow<Value> {
        let scalar = call.arguments.first().and_then(|first| Scalar::of(&first.ty)).ok_or(Inconclusive)?;
        let to = Scalar::of(call.result_type());
        // Poison and unknown operands never reach an operation, so a name that is not modelled is caught here.
        let zeros: SmallVec<[Lane; 4]> = smallvec![Lane::Bits(0); arguments.len()];
        match (scalar, name.strip_suffix(".with.overflow"), name.strip_prefix("vector.reduce.")) {
            (Scalar::Integer(width), Some(operation), _) => {
                let (signedness, operation) = operation.split_at_checked(1).ok_or(Inconclusive)?;
                let wrapped = |lanes: &[Lane]| wrapping(operation, width, numbers(lanes)?[0], *numbers(lanes)?.get(1)?);
                let mut result = self.lanewise(arguments, |_, lanes| Some(Computed::bits(wrapped(lanes)?.bits)))?;
                result.extend(self.lanewise(arguments, |_, lanes| {
                    let wrapped = wrapped(lanes)?;
                    Some(Computed::bits(if signedness == "s" { wrapped.as_signed } else { wrapped.as_unsigned }))
                })?);
                Ok(result)
            }
            (Scalar::Integer(width), _, Some(operation)) => {
                let elements: Vec<Value> = arguments[0].iter().map(|&lane| smallvec![lane]).collect();
                self.lanewise(&elements, |_, lanes| {
                    let numbers = numbers(lanes)?;
                    numbers[1..]
                        .iter()
                        .try_fold(numbers[0], |a, &b| combine(operation, width, a, b))
                        .map(Computed::bits)
                })
            }
            _ => {
                self.scalar_intrinsic(at, name, scalar, to, &zeros).ok_or(Inconclusive)?;
                self.lanewise(arguments, |machine, lanes| machine.scalar_intrinsic(at, name, scalar, to, lanes))
            }
        }
    }

    fn scalar_intrinsic(
        &self,
        at: &Instruction,
        name: &str,
        from: Scalar,
        to: Option<Scalar>,
        lanes: &[Lane],
    ) -> Option<Computed> {
        match (name, from, to?, lanes) {
            ("scmp" | "ucmp", Scalar::Integer(width), Scalar::Integer(to), &[Lane::Bits(a), Lane::Bits(b)]) => {
                let order = if name == "scmp" { signed(a, width).cmp(&signed(b, width)) } else { a.cmp(&b) };
                Some(Computed::bits(truncate(order as i128 as u128, to)))
            }
            ("fptosi.sat" | "fptoui.sat", Scalar::Float(format), Scalar::Integer(width), &[lane]) => {
                Some(float::to_integer(format, lane, width, name == "fptosi.sat", true))
            }
            ("is.fpclass", Scalar::Float(format), _, &[lane, Lane::Bits(mask)]) => {
                let class = float::class(format, lane);
                let matching = class & mask as u32;
                Some(if matching == 0 || matching == class { Computed::bits(matching != 0) } else { Computed::UNKNOWN })
            }
            (_, Scalar::Integer(width), ..) => integer::intrinsic(name, width, &numbers(lanes)?),
            (_, Scalar::Float(format), ..) => self.float_arithmetic(at, name, format, lanes),
            _ => None,
        }
    }

    /// A bundle says what the attribute of its name would say of a `noundef` argument.
    fn assume_bundle(&mut self, frame: &Frame<'_, 'm>, bundle: &Bundle<'m>) -> Flow<()> {
        let name = bundle.tag.trim_matches('"');
        let values = self.operands(frame, &bundle.operands)?;
        let (value, argument) = match (name, &values[..]) {
            ("ignore" | "cold", _) => return Ok(()),
            ("nonnull" | "noundef", [value]) => (value[0], 0),
            ("align" | "dereferenceable", [value, size]) => (value[0], self.number(size, "assumes poison")?),
            ("align", [address, size, offset]) => {
                let Some(Scalar::Integer(width)) = Scalar::of(&bundle.operands[2].ty) else { return Err(Inconclusive) };
                let offset = signed(self.number(offset, "assumes poison")?, width);
                let start = self.pointer(address)?.plus(offset.wrapping_neg() as u64);
                (Lane::Pointer(start), self.number(size, "assumes poison")?)
            }
            _ => return Err(Inconclusive),
        };
        if values[0].len() != 1 || (name == "align" && !argument.is_power_of_two()) {
            return Err(Inconclusive);
        }
        let (argument, span) = (argument.to_string(), bundle.operands[0].span);
        let attributes = [name, "noundef"].map(|name| Attribute { name, argument: &argument, span });
        self.under_attributes(&attributes, &Type::Pointer(0), smallvec![value]).map(drop)
    }

    fn mark_lifetime(&mut self, address: &[Lane], starts: bool) -> Flow<()> {
        match *address {
            [Lane::Poison(_)] => Ok(()),
            [Lane::Pointer(pointer @ Pointer { object: Some(object @ Object::Local(index)), offset: 0, .. })]
                if self.memory.is_on_stack(pointer) =>
            {
                self.memory.set_alive(index, starts);
                self.forget_accesses(object);
                Ok(())
            }
            _ => Err(Inconclusive),
        }
    }

    /// `memcpy`, `memmove` or `memset`.
    fn transfer(
        &mut self,
        frame: &Frame<'_, 'm>,
        at: &Instruction<'m>,
        name: &str,
        [to, from]: [&Value; 2],
        length: u64,
    ) -> Flow<()> {
        if length == 0 {
            return self.doubt_if([to[0], from[0]].iter().any(|lane| matches!(lane, Lane::Poison(_) | Lane::Unknown)));
        }
        let (to, labels) = (self.pointer(to)?, self.labels(frame, at)?);
        self.object_at(to, length)?;
        if name.starts_with("memset") {
            let bytes = self.world.program.encode(from[0], Scalar::Integer(8));
            return self.write(to, &bytes.repeat(length as usize), &labels);
        }
        let from = self.pointer(from)?;
        let mut bytes = self.read(from, length, &labels)?;
        if name != "memmove" && from.object == to.object && (1..length).contains(&from.offset.abs_diff(to.offset)) {
            return Err(self.undefined("copies between ranges that overlap"));
        }
        if let Some(fields) = self.copied_fields(frame, at, &labels)? {
            for (start, size, labels) in &fields {
                self.record_access(from.plus(*start), *size, false, labels)?;
                self.record_access(to.plus(*start), *size, true, labels)?;
            }
            for (offset, byte) in (0..).zip(&mut bytes) {
                if !fields.iter().any(|&(start, size, _)| (start..start + size).contains(&offset)) {
                    *byte = Byte::Unknown;
                }
            }
        }
        self.write(to, &bytes, &labels)
    }

    /// The offset, the size and the type of each field that a source's `!tbaa.struct` lists. What lies between them
    /// need not be copied.
    fn copied_fields(
        &mut self,
        frame: &Frame<'_, 'm>,
        at: &Instruction<'m>,
        whole: &Labels,
    ) -> Flow<Option<Vec<(u64, u64, Labels)>>> {
        let attachment = at.attachments.iter().find(|attachment| attachment.kind.text == "!tbaa.struct");
        let Some(attachment) = attachment.filter(|_| self.is_source()) else { return Ok(None) };
        let subject = frame.code.subject;
        let (node, line) = subject.node(frame.place().line, &attachment.node).ok_or(Inconclusive)?;
        let mut fields = Vec::new();
        for field in node.elements().chunks_exact(3) {
            let number = |index: usize| u32::try_from(field[index].integer()?).ok().map(u64::from);
            let (start, size) = number(0).zip(number(1)).ok_or(Inconclusive)?;
            let path = self.type_path(frame.code.side, subject.item(line, field[2].span).ok_or(Inconclusive)?)?;
            fields.push((start, size, Labels::of_type(path, whole)));
        }
        Ok(Some(fields))
    }
}

fn numbers(lanes: &[Lane]) -> Option<SmallVec<[u128; 4]>> {
    lanes.iter().map(|&lane| if let Lane::Bits(bits) = lane { Some(bits) } else { None }).collect()
}
