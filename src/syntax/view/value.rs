//! Operands: named values and constants.

use super::attribute::Attributes;
use super::instruction::Instruction;
use super::metadata::Metadata;
use super::types::{Type, is_byte_type};
use super::{Parser, is_word};
use crate::syntax::{Opcode, Span, Token};

/// A value with its type.
#[derive(Clone, Debug)]
pub struct Operand<'t> {
    pub ty: Type<'t>,
    /// Only the arguments of a call have any.
    pub attributes: Attributes<'t>,
    pub value: Value<'t>,
    /// From the type on, unless the instruction writes one type for all its operands.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Value<'t> {
    pub kind: ValueKind<'t>,
    pub text: &'t str,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ValueKind<'t> {
    /// An argument, a result or a block, as in `%x`.
    Local,
    Global,
    /// Also `true` and `false`.
    Integer,
    Float,
    /// `null`, and the `none` of tokens.
    Null,
    Undef,
    Poison,
    /// `zeroinitializer`.
    Zero,
    /// As in `c"text\00"`.
    Bytes,
    /// An array, a vector or a struct.
    Aggregate(Vec<Operand<'t>>),
    Splat(Box<Operand<'t>>),
    /// As in `getelementptr (i8, ptr @g, i64 4)`.
    Expression(Box<Instruction<'t>>),
    /// Inline assembly, with the string of its code.
    Assembly(Token<'t>),
    Metadata(Box<Metadata<'t>>),
    /// An address that the linker or the code generator works out: `blockaddress`, `dso_local_equivalent`, `no_cfi`,
    /// `ptrauth`.
    SpecialAddress,
}

impl Value<'_> {
    /// The number that an integer constant spells, with its sign. `true` is 1.
    pub fn integer(&self) -> Option<i128> {
        match (&self.kind, self.text) {
            (ValueKind::Integer, "true") => Some(1),
            (ValueKind::Integer, "false") => Some(0),
            (ValueKind::Integer, digits) => digits.parse().ok(),
            _ => None,
        }
    }

    /// That number, or the one in every element of a vector.
    pub fn splat_integer(&self) -> Option<i128> {
        match &self.kind {
            ValueKind::Splat(element) => element.value.integer(),
            ValueKind::Zero => Some(0),
            _ => self.integer(),
        }
    }
}

/// The value that one token spells.
fn of_token<'t>(token: &str, ty: &Type) -> Option<ValueKind<'t>> {
    Some(match (token, token.as_bytes()) {
        (_, [b'%', ..]) => ValueKind::Local,
        (_, [b'@', ..]) => ValueKind::Global,
        (_, [b'c', b'"', ..]) => ValueKind::Bytes,
        ("true" | "false", _) => ValueKind::Integer,
        ("null" | "none", _) => ValueKind::Null,
        ("undef", _) => ValueKind::Undef,
        ("poison", _) => ValueKind::Poison,
        ("zeroinitializer", _) => ValueKind::Zero,
        (_, [b'0'..=b'9' | b'-', ..]) if matches!(ty, Type::Integer(_)) => ValueKind::Integer,
        (_, [b'0'..=b'9' | b'-', ..]) if matches!(ty, Type::Opaque(name) if is_byte_type(name)) => ValueKind::Integer,
        (_, [b'0'..=b'9' | b'-' | b'+', ..] | [b'f', b'0', b'x', ..]) if matches!(ty, Type::Float(_)) => {
            ValueKind::Float
        }
        _ => return None,
    })
}

/// Whether a token that follows the type of an argument is one of its attributes, and not yet its value.
pub(super) fn is_attribute(token: &str) -> bool {
    let starts_constant = || {
        matches!(token, "splat" | "asm" | "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth")
            || token.starts_with("f0x")
            || of_token(token, &Type::Void).is_some()
            || Opcode::of(token) != Opcode::Other
    };
    token.starts_with('"') || (is_word(token) && !starts_constant())
}

impl<'t> Parser<'t> {
    pub(super) fn operand(&mut self) -> Option<Operand<'t>> {
        let first = self.at;
        let ty = self.ty()?;
        let attributes = if ty == Type::Metadata { Vec::new() } else { self.attributes_while(is_attribute)? };
        let value = self.value(&ty)?;
        Some(Operand { ty, attributes, value, span: self.span_from(first) })
    }

    /// An operand whose type was written earlier, or goes without saying.
    pub(super) fn operand_of(&mut self, ty: Type<'t>) -> Option<Operand<'t>> {
        let value = self.value(&ty)?;
        Some(Operand { ty, attributes: Vec::new(), span: value.span, value })
    }

    pub(super) fn value(&mut self, ty: &Type) -> Option<Value<'t>> {
        let first = self.at;
        let kind = self.value_kind(ty)?;
        let span = self.span_from(first);
        Some(Value { kind, text: self.str(span), span })
    }

    fn value_kind(&mut self, ty: &Type) -> Option<ValueKind<'t>> {
        if *ty == Type::Metadata {
            return Some(ValueKind::Metadata(Box::new(self.metadata()?)));
        }
        if let Some(kind) = of_token(self.peek(), ty) {
            self.next();
            // As in `+nan(0x1)`.
            if matches!(kind, ValueKind::Float) && self.peek() == "(" {
                self.parenthesized()?;
            }
            return Some(kind);
        }
        Some(match (self.peek(), self.peek_past(1)) {
            ("[", _) => ValueKind::Aggregate(self.list("[", "]", Parser::operand)?),
            ("{", _) => ValueKind::Aggregate(self.list("{", "}", Parser::operand)?),
            ("<", "{") => {
                self.next();
                let fields = self.list("{", "}", Parser::operand)?;
                self.expect(">")?;
                ValueKind::Aggregate(fields)
            }
            ("<", _) => ValueKind::Aggregate(self.list("<", ">", Parser::operand)?),
            ("splat", _) => {
                self.next();
                let [element] = self.list("(", ")", Parser::operand)?.try_into().ok()?;
                ValueKind::Splat(Box::new(element))
            }
            ("asm", _) => {
                while self.next_if(is_word).is_some() {}
                let code = self.string()?;
                self.expect(",")?;
                self.string()?;
                ValueKind::Assembly(code)
            }
            ("blockaddress" | "ptrauth", _) => {
                self.next();
                self.parenthesized()?;
                ValueKind::SpecialAddress
            }
            ("dso_local_equivalent" | "no_cfi", symbol) if symbol.starts_with('@') => {
                self.at += 2;
                ValueKind::SpecialAddress
            }
            _ => ValueKind::Expression(Box::new(self.constant_expression()?)),
        })
    }
}
