//! Metadata, and its attachment to a line.

use super::Parser;
use super::value::Operand;
use crate::syntax::{Span, Token};

#[derive(Clone, Debug)]
pub struct Metadata<'t> {
    pub kind: MetadataKind<'t>,
    pub text: &'t str,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum MetadataKind<'t> {
    /// As in `!3`.
    Reference,
    /// What is between the quotes, with its escapes.
    String(&'t str),
    Null,
    Value(Operand<'t>),
    Tuple(Vec<Metadata<'t>>),
    /// As in `!DILocation(line: 3, scope: !7)`.
    Specialized {
        name: &'t str,
        fields: Vec<Field<'t>>,
    },
}

/// One of the comma-separated parts of a specialized node.
#[derive(Clone, Copy, Debug)]
pub struct Field<'t> {
    /// Empty in a `!DIExpression` or a `!DIArgList`.
    pub name: &'t str,
    pub value: &'t str,
    /// It ends where the value does.
    pub span: Span,
}

/// As in `!tbaa !3`.
#[derive(Clone, Debug)]
pub struct Attachment<'t> {
    pub kind: Token<'t>,
    pub node: Metadata<'t>,
}

impl<'t> Metadata<'t> {
    /// The elements of a tuple. Anything else has none.
    pub fn elements(&self) -> &[Metadata<'t>] {
        match &self.kind {
            MetadataKind::Tuple(elements) => elements,
            _ => &[],
        }
    }

    pub fn field(&self, wanted: &str) -> Option<Field<'t>> {
        match &self.kind {
            MetadataKind::Specialized { fields, .. } => fields.iter().copied().find(|field| field.name == wanted),
            _ => None,
        }
    }

    pub fn string(&self) -> Option<&'t str> {
        match self.kind {
            MetadataKind::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i128> {
        match &self.kind {
            MetadataKind::Value(operand) => operand.value.integer(),
            _ => None,
        }
    }
}

pub(super) fn is_attachment_kind(token: &str) -> bool {
    matches!(token.as_bytes(), [b'!', first, ..] if !first.is_ascii_digit() && *first != b'"')
}

impl<'t> Parser<'t> {
    pub(super) fn metadata(&mut self) -> Option<Metadata<'t>> {
        let first = self.at;
        let kind = match self.peek().as_bytes() {
            b"null" => self.next().map(|_| MetadataKind::Null)?,
            b"!" => {
                self.next();
                MetadataKind::Tuple(self.list("{", "}", Parser::metadata)?)
            }
            [b'!', b'"', ..] => MetadataKind::String(self.next()?.text[2..].strip_suffix('"')?),
            [b'!', b'0'..=b'9', ..] => self.next().map(|_| MetadataKind::Reference)?,
            [b'!', ..] => {
                MetadataKind::Specialized { name: self.next()?.text, fields: self.list("(", ")", Parser::field)? }
            }
            b"metadata" => return None,
            _ => MetadataKind::Value(self.operand()?),
        };
        let span = self.span_from(first);
        Some(Metadata { kind, text: self.str(span), span })
    }

    fn field(&mut self) -> Option<Field<'t>> {
        let (first, depth) = (self.at, self.tokens.get(self.at)?.depth);
        let mut name = "";
        if self.peek_past(1) == ":" {
            name = self.peek();
            self.at += 2;
        }
        let first_of_value = self.at;
        let is_past = |token: &Token| token.depth < depth || (token.depth == depth && token.text == ",");
        self.at += self.tokens[self.at..].iter().position(is_past).filter(|&length| length > 0)?;
        Some(Field { name, value: self.str(self.span_from(first_of_value)), span: self.span_from(first) })
    }

    /// Those of a function have no commas before them.
    pub(super) fn attachments(&mut self) -> Option<Vec<Attachment<'t>>> {
        let mut attachments = Vec::new();
        while self.accept_comma_before(is_attachment_kind) || is_attachment_kind(self.peek()) {
            attachments.push(Attachment { kind: self.next()?, node: self.metadata()? });
        }
        Some(attachments)
    }
}
