//! The lines outside function bodies.

use super::attribute::Attributes;
use super::metadata::{Attachment, Metadata};
use super::types::{Type, starts_type};
use super::value::{Operand, Value, is_attribute};
use super::{Parser, is_word};
use crate::syntax::{Span, Token};

/// Each name has its sigil.
#[derive(Clone, Debug)]
pub enum Definition<'t> {
    /// `source_filename`, `target triple`, `target datalayout` or `module asm`, and what is between its quotes.
    Setting {
        name: &'t str,
        value: &'t str,
    },
    /// An opaque struct has no body.
    Type {
        name: Token<'t>,
        body: Option<Type<'t>>,
    },
    Comdat {
        name: Token<'t>,
        selection: &'t str,
    },
    Variable(Variable<'t>),
    Function(Header<'t>),
    AttributeGroup {
        name: Token<'t>,
        attributes: Attributes<'t>,
    },
    /// A numbered node, or named metadata.
    Metadata {
        name: Token<'t>,
        is_distinct: bool,
        node: Metadata<'t>,
    },
}

/// A global variable, an alias or an ifunc.
#[derive(Clone, Debug)]
pub struct Variable<'t> {
    pub name: Token<'t>,
    /// Linkage, visibility, `thread_local`, `unnamed_addr`, `addrspace(...)` and the like.
    pub modifiers: Attributes<'t>,
    /// `global`, `constant`, `alias` or `ifunc`.
    pub keyword: &'t str,
    pub ty: Type<'t>,
    /// The initializer, the aliasee or the resolver. A declaration has none.
    pub value: Option<Operand<'t>>,
    /// `section`, `comdat`, `align` and the like, and any attribute group.
    pub attributes: Attributes<'t>,
    pub attachments: Vec<Attachment<'t>>,
}

/// A function, up to its body.
#[derive(Clone, Debug)]
pub struct Header<'t> {
    pub has_body: bool,
    /// Linkage, visibility, the calling convention and the like.
    pub modifiers: Attributes<'t>,
    pub result_attributes: Attributes<'t>,
    pub result: Type<'t>,
    pub name: Token<'t>,
    pub parameters: Vec<Parameter<'t>>,
    pub is_variadic: bool,
    /// All that follows the parameters: `unnamed_addr`, attributes or their group, `section`, `personality` and the like.
    pub attributes: Attributes<'t>,
    pub attachments: Vec<Attachment<'t>>,
}

#[derive(Clone, Debug)]
pub struct Parameter<'t> {
    pub ty: Type<'t>,
    pub attributes: Attributes<'t>,
    pub name: Option<Token<'t>>,
    pub span: Span,
}

impl<'t> Definition<'t> {
    /// The view of a line. A function's may end in the brace that opens its body. Spans count from `offset`.
    pub fn parse(text: &'t str, offset: u32) -> Option<Definition<'t>> {
        Parser::read_all(text, offset, Parser::definition)
    }
}

impl<'t> Variable<'t> {
    pub fn has_modifier(&self, name: &str) -> bool {
        self.modifiers.iter().any(|modifier| modifier.name == name)
    }

    pub fn initializer(&self) -> Option<&Value<'t>> {
        self.value.as_ref().filter(|_| matches!(self.keyword, "global" | "constant")).map(|operand| &operand.value)
    }
}

impl<'t> Parser<'t> {
    fn definition(&mut self) -> Option<Definition<'t>> {
        let first = self.next()?;
        match first.text {
            "define" | "declare" => return self.header(first.text == "define").map(Definition::Function),
            "source_filename" | "target" | "module" => return self.setting(),
            _ => {}
        }
        let name = if first.text == "attributes" { self.next()? } else { first };
        self.expect("=")?;
        Some(match name.text.as_bytes() {
            [b'@', ..] => Definition::Variable(self.variable(name)?),
            [b'#', ..] => Definition::AttributeGroup { name, attributes: self.attribute_group()? },
            [b'!', ..] => Definition::Metadata { name, is_distinct: self.accept("distinct"), node: self.metadata()? },
            [b'$', ..] => {
                self.expect("comdat")?;
                Definition::Comdat { name, selection: self.next()?.text }
            }
            [b'%', ..] => {
                self.expect("type")?;
                Definition::Type { name, body: if self.accept("opaque") { None } else { Some(self.ty()?) } }
            }
            _ => return None,
        })
    }

    fn setting(&mut self) -> Option<Definition<'t>> {
        self.next_if(is_word);
        let name = self.str(self.span_from(0));
        self.accept("=");
        Some(Definition::Setting { name, value: self.string()?.text[1..].strip_suffix('"')? })
    }

    fn variable(&mut self, name: Token<'t>) -> Option<Variable<'t>> {
        let modifiers = self.attributes_while(|next| !matches!(next, "global" | "constant" | "alias" | "ifunc"))?;
        let (keyword, ty) = (self.next()?.text, self.ty()?);
        let value = if matches!(keyword, "alias" | "ifunc") {
            self.expect(",")?;
            // LLVM prints a constant expression without its type here.
            Some(if starts_type(self.peek()) { self.operand()? } else { self.operand_of(Type::Pointer(0))? })
        } else if modifiers.iter().any(|modifier| matches!(modifier.name, "external" | "extern_weak")) {
            None
        } else {
            Some(self.operand_of(ty.clone())?)
        };
        let mut attributes = Vec::new();
        while self.accept_comma_before(is_word) {
            attributes.push(self.attribute()?);
        }
        let attachments = self.attachments()?;
        attributes.extend(self.function_attributes()?);
        Some(Variable { name, modifiers, keyword, ty, value, attributes, attachments })
    }

    fn header(&mut self, has_body: bool) -> Option<Header<'t>> {
        // A declaration has its attachments in front.
        let mut attachments = self.attachments()?;
        let (modifiers, result_attributes) = self.before_result()?;
        let (result, name) = (self.ty()?, self.next_if(|name| name.starts_with('@'))?);
        let (parameters, is_variadic) = self.parameter_list(Parser::parameter)?;
        let attributes = self.function_attributes()?;
        attachments.extend(self.attachments()?);
        if has_body {
            self.accept("{");
        }
        Some(Header {
            has_body,
            modifiers,
            result_attributes,
            result,
            name,
            parameters,
            is_variadic,
            attributes,
            attachments,
        })
    }

    fn parameter(&mut self) -> Option<Parameter<'t>> {
        let first = self.at;
        let (ty, attributes) = (self.ty()?, self.attributes_while(is_attribute)?);
        Some(Parameter {
            ty,
            attributes,
            name: self.next_if(|name| name.starts_with('%')),
            span: self.span_from(first),
        })
    }
}
