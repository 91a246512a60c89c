//! A line without its noise.
//!
//! `%r = add nsw i32 %a, 1` has the head `add nsw i32` and the entries `%a` and `1`. Two forms are
//! equal when their heads are, and their entries are in some order.

use crate::hash::{hash, hash_in_any_order, hash_in_order};
use crate::ir::{LocalId, Ref};
use crate::lists::Few;
use crate::syntax::{Span, tokens};

/// Stands for a reference in a term's text.
pub const OPERAND: char = '\0';
/// Stands for the entries in a head's text.
pub const ENTRIES: char = '\x01';
/// Follows an operand that is used above its definition, which no rule may hide.
pub const USED_EARLY: char = '\x02';
/// Starts the form of an instruction that stands where LLVM does not allow it.
pub const MISPLACED: char = '\x03';
/// Tag the operands of a comparison with their sides of the `<`.
pub const LESSER: char = '\x04';
pub const GREATER: char = '\x05';
/// Encloses a branch weight, which follows the successor that it belongs to.
pub const WEIGHT: char = '\x06';

/// Text with references lifted out of it.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    pub text: &'a str,
    pub text_hash: u64,
    pub operands: &'a [Ref],
    /// Where in the module's text it came from.
    pub source: Span,
}

impl<'a> Term<'a> {
    /// The local that is all there is to this term. One that is used above its definition has a mark too.
    pub fn lone_local(self) -> Option<LocalId> {
        self.operands.first()?.local().filter(|_| self.text.chars().eq([OPERAND]))
    }

    pub fn weight(self) -> Option<&'a str> {
        self.text.split(WEIGHT).nth(1)
    }

    /// The `i32 7` of a switch's case.
    pub fn case_value(self) -> &'a str {
        self.text.split(',').next().unwrap_or_default()
    }

    /// The integers that stand as words before any alignment, which are nearly all constant operands.
    pub fn integers(self) -> impl Iterator<Item = i64> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let starts_word = move |at: usize| at == 0 || [' ', ',', LESSER, GREATER].contains(&bytes[at - 1].into());
        let starts = (0..bytes.len()).filter(move |&at| matches!(bytes[at], b'-' | b'0'..=b'9') && starts_word(at));
        starts.take_while(|&at| !text[..at].ends_with(", align ")).filter_map(|at| {
            let length = bytes[at..].iter().take_while(|byte| !matches!(byte, b' ' | b',')).count();
            text[at..at + length].parse().ok()
        })
    }

    /// A hash of its text without numbers and strings.
    pub fn hash_without_constants(self) -> u64 {
        let is_constant = |token: &str| {
            token.starts_with(|first: char| first.is_ascii_digit() || first == '-') || token.starts_with("c\"")
        };
        tokens(self.text, 0).filter(|token| !is_constant(token.text)).fold(0, |sum, token| hash((sum, token.text)))
    }

    pub fn hash(self, key: impl Fn(Ref) -> u64) -> u64 {
        hash_in_order(self.text_hash, self.operands.iter().map(|&operand| key(operand)))
    }
}

#[derive(Clone, Copy)]
pub struct Form<'a> {
    forms: &'a Forms,
    id: FormId,
}

impl<'a> Form<'a> {
    pub fn head(self) -> Term<'a> {
        self.forms.term(self.id.terms.start as usize)
    }

    pub fn entries(self) -> impl ExactSizeIterator<Item = Term<'a>> {
        (self.id.terms.start as usize + 1..self.id.terms.end as usize).map(move |index| self.forms.term(index))
    }

    pub fn terms(self) -> impl ExactSizeIterator<Item = Term<'a>> {
        self.id.terms.range().map(move |index| self.forms.term(index))
    }

    /// Whether the order of the entries counts.
    pub fn is_ordered(self) -> bool {
        self.id.ordered
    }

    pub fn operands(self) -> &'a [Ref] {
        let terms = &self.forms.terms[self.id.terms.range()];
        &self.forms.operands[terms[0].operands.through(terms[terms.len() - 1].operands).range()]
    }

    /// Whether each term has the text of the one in its place.
    pub fn has_texts_of(self, other: Form) -> bool {
        let [(terms, text), (other_terms, other_text)] = [self, other].map(|form| {
            let terms = &form.forms.terms[form.id.terms.range()];
            (terms, &form.forms.text.as_bytes()[terms[0].text.through(terms[terms.len() - 1].text).range()])
        });
        let lengths = |term: &StoredTerm| (term.text.range().len(), term.operands.range().len());
        text == other_text && terms.iter().map(lengths).eq(other_terms.iter().map(lengths))
    }

    /// How the instruction's position breaks LLVM's rules, if it does.
    pub fn oddity(self) -> Option<&'static str> {
        if self.head().text.starts_with(MISPLACED) {
            Some("it stands where LLVM does not allow it")
        } else {
            self.terms().any(|term| term.text.contains(USED_EARLY)).then_some("it uses a value above its definition")
        }
    }

    /// Whether two forms of one body are equal, with the very same operands.
    pub fn is_identical_to(self, other: Form) -> bool {
        let is_identical = |one: Term, other: Term| one.text == other.text && one.operands == other.operands;
        let mut unmatched: Few<Term> = other.entries().collect();
        for entry in self.entries() {
            match unmatched.iter().position(|&other| is_identical(entry, other)) {
                Some(index) if index == 0 || !self.is_ordered() => unmatched.remove(index),
                _ => return false,
            };
        }
        unmatched.is_empty() && is_identical(self.head(), other.head())
    }

    /// A hash that equal forms share, given a `key` that equal operands share.
    pub fn hash(self, key: impl Fn(Ref) -> u64) -> u64 {
        // Pairing spends much of its time here, so this does not look at the terms' texts.
        let of_term = |term: &StoredTerm| {
            let operands = &self.forms.operands[term.operands.range()];
            hash_in_order(term.text_hash, operands.iter().map(|&operand| key(operand)))
        };
        let terms = &self.forms.terms[self.id.terms.range()];
        hash_in_any_order(of_term(&terms[0]), terms[1..].iter().map(of_term))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FormId {
    terms: Span,
    ordered: bool,
}

/// Holds many forms, which are written one after another: text and operands, then the end of a
/// term, then the end of the form.
#[derive(Clone, Default)]
pub struct Forms {
    text: String,
    operands: Vec<Ref>,
    terms: Vec<StoredTerm>,
    finished_terms: usize,
}

#[derive(Clone, Copy, Default)]
struct StoredTerm {
    text_hash: u64,
    text: Span,
    operands: Span,
    source: Span,
}

impl Forms {
    /// With room for the forms of about this many instructions, so that they are not copied as they grow.
    pub fn with_capacity(instructions: usize) -> Forms {
        Forms {
            text: String::with_capacity(32 * instructions),
            operands: Vec::with_capacity(2 * instructions),
            terms: Vec::with_capacity(2 * instructions),
            finished_terms: 0,
        }
    }

    pub fn get(&self, id: FormId) -> Form<'_> {
        Form { forms: self, id }
    }

    /// Those of all forms, in order.
    pub fn all_operands(&self) -> &[Ref] {
        &self.operands
    }

    fn term(&self, index: usize) -> Term<'_> {
        let StoredTerm { text_hash, text, operands, source } = self.terms[index];
        Term { text: &self.text[text.range()], text_hash, operands: &self.operands[operands.range()], source }
    }

    pub fn push_text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn push_mark(&mut self, mark: char) {
        self.text.push(mark);
    }

    pub fn push_operand(&mut self, operand: Ref) {
        self.text.push(OPERAND);
        self.operands.push(operand);
    }

    pub fn end_term(&mut self, source: Span) {
        let previous = self.terms.last().copied().unwrap_or_default();
        let text = Span::new(previous.text.end as usize, self.text.len());
        let operands = Span::new(previous.operands.end as usize, self.operands.len());
        self.terms.push(StoredTerm { text_hash: hash(&self.text[text.range()]), text, operands, source });
    }

    /// Adds a whole term, whose text already holds its [`OPERAND`] marks.
    pub fn add_term(&mut self, text: &str, operands: &[Ref], source: Span) {
        self.text.push_str(text);
        self.operands.extend(operands);
        self.end_term(source);
    }

    /// Ends a form, whose first term is its head.
    pub fn end_form(&mut self, ordered: bool) -> FormId {
        let first = std::mem::replace(&mut self.finished_terms, self.terms.len());
        FormId { terms: Span::new(first, self.terms.len()), ordered }
    }

    pub fn shrink_to_fit(&mut self) {
        self.text.shrink_to_fit();
        self.operands.shrink_to_fit();
        self.terms.shrink_to_fit();
    }
}
