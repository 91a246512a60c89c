//! Cuts text into definitions, labels and instructions. With no grammar to go by, it relies on line breaks.

use anyhow::{Result, ensure};

use crate::load::words::Word;

/// A definition, or what stands in the place of one.
pub struct Statement<'w> {
    /// Of a function, the header up to the brace.
    pub words: &'w [Word<'w>],
    /// The labels and instructions of a function.
    pub body: Option<Vec<&'w [Word<'w>]>>,
}

pub fn split<'w>(mut words: &'w [Word<'w>]) -> Result<Vec<Statement<'w>>> {
    let count = |is_counted: fn(&Word<'w>) -> bool| words.iter().filter(|word| is_counted(word)).count();
    ensure!(count(Word::opens) == count(Word::closes), "its brackets do not match");
    ensure!(words.iter().all(|word| word.text.matches('"').count() != 1), "a string has no end");

    let mut statements = Vec::new();
    while let Some(first) = words.first() {
        if first.text == "define" {
            let (header, body, rest) = split_function(words)?;
            statements.push(Statement { words: header, body: Some(split_body(body)) });
            words = rest;
        } else {
            let end = (1..words.len()).find(|&at| starts_definition(words[at - 1], words[at])).unwrap_or(words.len());
            statements.push(Statement { words: &words[..end], body: None });
            words = &words[end..];
        }
    }
    Ok(statements)
}

fn starts_definition(previous: Word, word: Word) -> bool {
    // LLVM 23 prints the strings of `module asm` on lines of their own.
    word.depth == 0 && breaks_line(previous, word) && !word.text.starts_with('"')
}

fn breaks_line(previous: Word, word: Word) -> bool {
    let is_cut_short = matches!(previous.text, "," | "=");
    word.starts_line() && !is_cut_short && !word.opens() && !word.closes() && !matches!(word.text, "," | "=")
}

/// The header, what is between the braces, and the rest of the text.
fn split_function<'w>(words: &'w [Word<'w>]) -> Result<(&'w [Word<'w>], &'w [Word<'w>], &'w [Word<'w>])> {
    let (mut has_name, mut has_data) = (false, false);
    for (at, word) in words.iter().enumerate().skip(1).filter(|(_, word)| word.depth == 0) {
        ensure!(!matches!(word.text, "define" | "declare" | "="), "a function has no body");
        has_name |= word.text.starts_with('@');
        has_data |= matches!(word.text, "prefix" | "prologue");
        // Braces also enclose a struct that is returned or is prefix data, and a node.
        let ends_line = words.get(at + 1).is_some_and(Word::starts_line);
        if word.text == "{" && has_name && words[at - 1].text != "!" && (ends_line || !has_data) {
            let rest = &words[at + 1..];
            let end = rest.iter().position(|word| word.depth == 0).unwrap_or(rest.len());
            return Ok((&words[..at], &rest[..end], rest.get(end + 1..).unwrap_or_default()));
        }
    }
    anyhow::bail!("a function has no body")
}

fn split_body<'w>(words: &'w [Word<'w>]) -> Vec<&'w [Word<'w>]> {
    let starts_line = |at: usize| {
        let (previous, word) = (words[at - 1], words[at]);
        let next = words.get(at + 1).map_or("", |next| next.text);
        let is_definition = next == ":" || (next == "=" && word.text.starts_with('%'));
        let is_clause = matches!(word.text, "to" | "unwind" | "cleanup" | "catch" | "filter");
        word.depth == 1 && (is_definition || previous.text == ":" || (breaks_line(previous, word) && !is_clause))
    };
    let ends = (1..=words.len()).filter(|&at| at == words.len() || starts_line(at));
    let mut start = 0;
    ends.map(|end| &words[std::mem::replace(&mut start, end)..end]).collect()
}

pub fn is_label(line: &[Word]) -> bool {
    matches!(line, [_, colon] if colon.text == ":")
}

/// The word that names an instruction.
pub fn keyword<'w>(instruction: &[Word<'w>]) -> &'w str {
    match instruction {
        [_, equals, keyword, ..] if equals.text == "=" => keyword.text,
        _ => instruction.first().map_or("", |first| first.text),
    }
}
