//! The typed view of a line. Each file holds one part of the grammar, with the method of [`Parser`] that reads it.

pub mod attribute;
pub mod call;
pub mod definition;
pub mod instruction;
pub mod metadata;
pub mod types;
pub mod value;

use std::str::FromStr;

use super::{Span, Token, tokens};

/// The parser recurses, so a line with more brackets open at once has no view.
const MOST_NESTING: u32 = 64;

/// A position among the tokens of one line. A method returns `None` if the text is not what it reads.
struct Parser<'t> {
    text: &'t str,
    offset: u32,
    tokens: Vec<Token<'t>>,
    at: usize,
}

impl<'t> Parser<'t> {
    /// Reads all of `text`, up to any comment, with `read`.
    fn read_all<T>(text: &'t str, offset: u32, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut all = Vec::with_capacity(32);
        for token in tokens(text, offset).take_while(|token| token.text != ";") {
            if token.depth > MOST_NESTING {
                return None;
            }
            all.push(token);
        }
        let mut parser = Parser { text, offset, tokens: all, at: 0 };
        read(&mut parser).filter(|_| parser.at == parser.tokens.len())
    }

    /// The next token, or nothing at the end.
    fn peek(&self) -> &'t str {
        self.peek_past(0)
    }

    fn peek_past(&self, skipped: usize) -> &'t str {
        self.tokens.get(self.at + skipped).map_or("", |token| token.text)
    }

    fn next(&mut self) -> Option<Token<'t>> {
        let token = *self.tokens.get(self.at)?;
        self.at += 1;
        Some(token)
    }

    fn next_if(&mut self, is_wanted: impl FnOnce(&str) -> bool) -> Option<Token<'t>> {
        if is_wanted(self.peek()) { self.next() } else { None }
    }

    /// Moves past `word`, if that comes next.
    fn accept(&mut self, word: &str) -> bool {
        self.expect(word).is_some()
    }

    fn expect(&mut self, word: &str) -> Option<Token<'t>> {
        self.next_if(|next| next == word)
    }

    /// Moves past a comma if `is_wanted` holds of the token after it.
    fn accept_comma_before(&mut self, is_wanted: impl FnOnce(&str) -> bool) -> bool {
        is_wanted(self.peek_past(1)) && self.accept(",")
    }

    fn number<N: FromStr>(&mut self) -> Option<N> {
        self.next()?.text.parse().ok()
    }

    fn string(&mut self) -> Option<Token<'t>> {
        self.next_if(|next| next.starts_with('"'))
    }

    /// Elements with commas between them, from `open` through `close`.
    fn list<T>(&mut self, open: &str, close: &str, mut element: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.expect(open)?;
        let mut elements = Vec::new();
        while !self.accept(close) {
            if !elements.is_empty() {
                self.expect(",")?;
            }
            elements.push(element(self)?);
        }
        Some(elements)
    }

    /// Moves past a pair of parentheses, and returns the text between them, without the spaces around it.
    fn parenthesized(&mut self) -> Option<&'t str> {
        let open = self.expect("(")?;
        self.at += self.tokens[self.at..].iter().position(|token| token.depth <= open.depth)?;
        let close = self.expect(")")?;
        Some(self.str(Span { start: open.span.end, end: close.span.start }).trim())
    }

    /// From the token at position `first` through the last one that was read. There must be one.
    fn span_from(&self, first: usize) -> Span {
        self.tokens[first].span.through(self.tokens[self.at - 1].span)
    }

    fn str(&self, span: Span) -> &'t str {
        &self.text[(span.start - self.offset) as usize..(span.end - self.offset) as usize]
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic()) && !token.starts_with("c\"")
}
