//! Instructions, and the constant expressions that mirror them.

use super::attribute::{Attribute, Attributes};
use super::call::Call;
use super::metadata::{Attachment, Metadata, is_attachment_kind};
use super::types::{Type, starts_type};
use super::value::Operand;
use super::{Parser, is_word};
use crate::syntax::words::{is_atomic_operation, is_ordering};
use crate::syntax::{Opcode, Span, Token, debug_info, is_cast, is_flag};

/// In `%r = load volatile i32, ptr %p, align 4, !range !0`: the result, the keyword, a flag, the details (the type), an
/// operand, a qualifier and an attachment.
#[derive(Clone, Debug)]
pub struct Instruction<'t> {
    pub result: Option<Token<'t>>,
    pub keyword: Token<'t>,
    /// The words around the keyword: poison and fast-math flags, `tail`, `volatile`, `atomic`, `weak`, `inalloca`,
    /// `inrange(...)`, a landing pad's `cleanup`, and the operation of an `atomicrmw`.
    pub flags: Attributes<'t>,
    pub details: Details<'t>,
    /// In the order written, blocks too. A phi and a switch alternate values and blocks. Those of a call are its
    /// targets; its arguments are among the details.
    pub operands: Vec<Operand<'t>>,
    /// The words after the operands: `syncscope(...)`, orderings, `align` and `addrspace(...)`.
    pub qualifiers: Attributes<'t>,
    pub attachments: Vec<Attachment<'t>>,
}

/// What only some instructions have.
#[derive(Clone, Debug)]
pub enum Details<'t> {
    None,
    /// Of `icmp` and `fcmp`.
    Predicate(Token<'t>),
    /// What `load` and `va_arg` read, `alloca` makes room for, `getelementptr` steps over, or a cast converts to.
    Type(Type<'t>),
    /// Of `extractvalue` and `insertvalue`.
    Indices(Vec<u32>),
    /// With the span of each `[ value, %block ]`.
    Phi {
        ty: Type<'t>,
        entries: Vec<Span>,
    },
    /// The span of each `i32 1, label %block` of a `switch`.
    Cases(Vec<Span>),
    Call(Box<Call<'t>>),
    /// With `catch` or `filter` for each operand.
    LandingPad {
        ty: Type<'t>,
        clauses: Vec<&'t str>,
    },
    /// Of `catchswitch` and `cleanupret`. If it does not, the last operand is where it unwinds to.
    UnwindsToCaller(bool),
    /// The arguments of a debug record.
    Record(Vec<Metadata<'t>>),
}

impl<'t> Instruction<'t> {
    /// The view of an instruction, with or without its `%name =`. Spans count from `offset`.
    pub fn parse(text: &'t str, offset: u32) -> Option<Instruction<'t>> {
        Parser::read_all(text, offset, Parser::instruction)
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    pub fn qualifier(&self, name: &str) -> Option<&Attribute<'t>> {
        self.qualifiers.iter().find(|qualifier| qualifier.name == name)
    }

    pub fn call(&self) -> Option<&Call<'t>> {
        match &self.details {
            Details::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The operands, and those of a call's arguments and bundles. The callee is not among them.
    pub fn all_operands(&self) -> impl Iterator<Item = &Operand<'t>> {
        let passed = self
            .call()
            .into_iter()
            .flat_map(|call| call.arguments.iter().chain(call.bundles.iter().flat_map(|bundle| &bundle.operands)));
        passed.chain(&self.operands)
    }
}

type Body<'t> = (Details<'t>, Vec<Operand<'t>>);

/// The type of the pad that a funclet's instruction names.
const PAD: Type = Type::Opaque("token");

impl<'t> Parser<'t> {
    fn instruction(&mut self) -> Option<Instruction<'t>> {
        let result = self.next_if(|first| first.starts_with('%'));
        if result.is_some() {
            self.expect("=")?;
        }
        let mut flags = self.attributes_while(|next| matches!(next, "tail" | "musttail" | "notail"))?;
        let keyword = self.next()?;
        flags.extend(self.flags(keyword.text)?);
        let (details, operands) = self.body(keyword.text, &mut flags)?;
        let mut qualifiers = self.attributes_while(|next| next == "syncscope" || is_ordering(next))?;
        while self.accept_comma_before(|next| matches!(next, "align" | "addrspace")) {
            qualifiers.push(self.attribute()?);
        }
        Some(Instruction { result, keyword, flags, details, operands, qualifiers, attachments: self.attachments()? })
    }

    pub(super) fn constant_expression(&mut self) -> Option<Instruction<'t>> {
        let keyword = self.next_if(|word| Opcode::of(word) != Opcode::Other)?;
        let flags = self.flags(keyword.text)?;
        self.expect("(")?;
        let (details, operands) = match keyword.text {
            "getelementptr" => self.type_and_operands()?,
            cast if is_cast(cast) => self.cast()?,
            _ => (Details::None, self.operands()?),
        };
        self.expect(")")?;
        Some(Instruction {
            result: None,
            keyword,
            flags,
            details,
            operands,
            qualifiers: Vec::new(),
            attachments: Vec::new(),
        })
    }

    fn flags(&mut self, keyword: &str) -> Option<Attributes<'t>> {
        self.attributes_while(|next| match keyword {
            "load" | "store" => matches!(next, "volatile" | "atomic"),
            "alloca" => matches!(next, "inalloca" | "swifterror"),
            "cmpxchg" => matches!(next, "volatile" | "weak"),
            "atomicrmw" => matches!(next, "volatile" | "elementwise") || is_atomic_operation(next),
            _ => is_flag(next) || next == "inrange",
        })
    }

    /// What lies between the flags and the qualifiers.
    fn body(&mut self, keyword: &str, flags: &mut Attributes<'t>) -> Option<Body<'t>> {
        let plain = |operands| (Details::None, operands);
        match keyword {
            "unreachable" | "fence" => Some(plain(Vec::new())),
            "ret" if self.accept("void") => Some(plain(Vec::new())),
            "ret" | "br" | "resume" | "store" | "select" | "freeze" | "fneg" | "cmpxchg" | "atomicrmw" => {
                self.operands().map(plain)
            }
            "extractelement" | "insertelement" | "shufflevector" => self.operands().map(plain),
            "load" | "alloca" | "getelementptr" => self.type_and_operands(),
            "icmp" | "fcmp" => Some((Details::Predicate(self.next_if(is_word)?), self.two_of_one_type()?)),
            "extractvalue" | "insertvalue" => self.operands_and_indices(),
            "phi" => self.phi(),
            "switch" => self.switch(),
            "call" | "invoke" | "callbr" => Some((Details::Call(Box::new(self.call()?)), self.targets(keyword)?)),
            "indirectbr" => {
                let address = self.operand()?;
                self.expect(",")?;
                Some(plain([vec![address], self.list("[", "]", Parser::operand)?].concat()))
            }
            "va_arg" => {
                let list = self.operand()?;
                self.expect(",")?;
                Some((Details::Type(self.ty()?), vec![list]))
            }
            "landingpad" => self.landing_pad(flags),
            "catchpad" | "cleanuppad" | "catchswitch" | "catchret" | "cleanupret" => self.funclet(keyword),
            _ if is_cast(keyword) => self.cast(),
            _ if debug_info::is_record(keyword.as_bytes()) => {
                Some((Details::Record(self.list("(", ")", Parser::metadata)?), Vec::new()))
            }
            _ => match Opcode::of(keyword) {
                Opcode::Commutative | Opcode::Binary | Opcode::Division => self.two_of_one_type().map(plain),
                _ => None,
            },
        }
    }

    fn operands(&mut self) -> Option<Vec<Operand<'t>>> {
        let mut operands = vec![self.operand()?];
        while self.accept_comma_before(starts_type) {
            operands.push(self.operand()?);
        }
        Some(operands)
    }

    fn two_of_one_type(&mut self) -> Option<Vec<Operand<'t>>> {
        let ty = self.ty()?;
        let first = self.operand_of(ty.clone())?;
        self.expect(",")?;
        Some(vec![first, self.operand_of(ty)?])
    }

    fn type_and_operands(&mut self) -> Option<Body<'t>> {
        let ty = self.ty()?;
        let operands = if self.accept_comma_before(starts_type) { self.operands()? } else { Vec::new() };
        Some((Details::Type(ty), operands))
    }

    fn cast(&mut self) -> Option<Body<'t>> {
        let operand = self.operand()?;
        self.expect("to")?;
        Some((Details::Type(self.ty()?), vec![operand]))
    }

    fn operands_and_indices(&mut self) -> Option<Body<'t>> {
        let (operands, mut indices) = (self.operands()?, Vec::new());
        while self.accept_comma_before(|next| !is_attachment_kind(next)) {
            indices.push(self.number()?);
        }
        Some((Details::Indices(indices), operands))
    }

    fn phi(&mut self) -> Option<Body<'t>> {
        let (ty, mut entries, mut operands) = (self.ty()?, Vec::new(), Vec::new());
        while self.peek() == "[" || self.accept_comma_before(|next| next == "[") {
            let first = self.at;
            self.expect("[")?;
            operands.push(self.operand_of(ty.clone())?);
            self.expect(",")?;
            operands.push(self.operand_of(Type::Label)?);
            self.expect("]")?;
            entries.push(self.span_from(first));
        }
        Some((Details::Phi { ty, entries }, operands))
    }

    fn switch(&mut self) -> Option<Body<'t>> {
        let (mut operands, mut cases) = (vec![self.operand()?], Vec::new());
        self.expect(",")?;
        operands.push(self.operand()?);
        self.expect("[")?;
        while !self.accept("]") {
            let first = self.at;
            operands.push(self.operand()?);
            self.expect(",")?;
            operands.push(self.operand()?);
            cases.push(self.span_from(first));
        }
        Some((Details::Cases(cases), operands))
    }

    /// The blocks at which control goes on after a call.
    fn targets(&mut self, keyword: &str) -> Option<Vec<Operand<'t>>> {
        if keyword == "call" {
            return Some(Vec::new());
        }
        self.expect("to")?;
        let mut targets = vec![self.operand()?];
        if keyword == "invoke" {
            self.expect("unwind")?;
            targets.push(self.operand()?);
        } else {
            targets.extend(self.list("[", "]", Parser::operand)?);
        }
        Some(targets)
    }

    fn landing_pad(&mut self, flags: &mut Attributes<'t>) -> Option<Body<'t>> {
        let (ty, mut clauses, mut operands) = (self.ty()?, Vec::new(), Vec::new());
        flags.extend(self.attributes_while(|next| next == "cleanup")?);
        while let Some(clause) = self.next_if(|next| matches!(next, "catch" | "filter")) {
            clauses.push(clause.text);
            operands.push(self.operand()?);
        }
        Some((Details::LandingPad { ty, clauses }, operands))
    }

    /// The instructions of Windows' and WebAssembly's exception handling.
    fn funclet(&mut self, keyword: &str) -> Option<Body<'t>> {
        let is_return = matches!(keyword, "catchret" | "cleanupret");
        self.expect(if is_return { "from" } else { "within" })?;
        let mut operands = vec![self.operand_of(PAD)?];
        if !is_return {
            operands.extend(self.list("[", "]", Parser::operand)?);
        }
        let details = match keyword {
            "catchret" => {
                self.expect("to")?;
                operands.push(self.operand()?);
                Details::None
            }
            "catchswitch" | "cleanupret" => {
                self.expect("unwind")?;
                let to_caller = self.accept("to");
                if to_caller {
                    self.expect("caller")?;
                } else {
                    operands.push(self.operand()?);
                }
                Details::UnwindsToCaller(to_caller)
            }
            _ => Details::None,
        };
        Some((details, operands))
    }
}
