//! Cuts the body of a machine function into labels, lists and instructions, where LLVM's parser does.
//!
//! LLVM prints one to a line. It also takes an instruction after a label, after the `{` of a bundle and after its `}`.

use crate::syntax::{Token, tokens};

/// The body with one statement on each line, and without the `/* ... */` that LLVM's lexer skips.
pub fn one_to_a_line(body: &str) -> String {
    let mut statements = Statements::default();
    for line in without_block_comments(body).split(['\n', '\r']) {
        let mut rest = line.trim_ascii();
        while !rest.is_empty() {
            let (statement, after) = rest.split_at(length_of_first(rest));
            statements.add(statement);
            rest = after.trim_ascii_start();
        }
    }
    statements.0.join("\n")
}

#[derive(Default)]
struct Statements(Vec<String>);

impl Statements {
    /// Several lists of one kind at the start of a block are one.
    fn add(&mut self, statement: &str) {
        let list = ["successors:", "liveins:"].into_iter().find(|&list| statement.starts_with(list));
        let Some(list) = list else { return self.0.push(statement.to_owned()) };
        let code = without_comment(statement);
        let mut in_block = self.0.iter_mut().rev().take_while(|earlier| !earlier.starts_with("bb."));
        match (in_block.find(|earlier| earlier.starts_with(list)), code[list.len()..].trim_ascii()) {
            (None, _) => self.0.push(code.to_owned()),
            (Some(_), "") => {}
            (Some(earlier), _) if earlier == list => code.clone_into(earlier),
            (Some(earlier), entries) => earlier.extend([", ", entries]),
        }
    }
}

fn without_comment(line: &str) -> &str {
    let end = tokens(line, 0).take_while(|token| token.text != ";").last().map_or(0, |last| last.span.end);
    &line[..end as usize]
}

fn length_of_first(line: &str) -> usize {
    let is_label = line.starts_with("bb.");
    if !is_label && !line.contains(['{', '}']) {
        return line.len();
    }
    let mut previous = "";
    for Token { text, span, depth } in tokens(line, 0).take_while(|token| token.text != ";") {
        let is_end = match text {
            ":" => is_label && depth == 0,
            "{" => depth == 0 && previous != "!",
            "}" => span.start == 0,
            _ => false,
        };
        if is_end {
            return span.end as usize;
        }
        previous = text;
    }
    line.len()
}

fn without_block_comments(body: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(body.len()), body);
    while let Some(at) = rest.find(['"', ';', '/']) {
        let (before, from) = rest.split_at(at);
        let through = |ends: &[char]| from[1..].find(ends).map_or(from.len(), |end| end + 2);
        kept.push_str(before);
        rest = match from.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            Some((_, after)) => {
                kept.truncate(kept.trim_end_matches(' ').len());
                kept.push_str(if after.starts_with([',', ' ', '\n']) { "" } else { " " });
                after
            }
            None => {
                let length = match from.as_bytes()[0] {
                    b'"' => through(&['"', '\n', '\r']),
                    b';' => through(&['\n', '\r']),
                    _ => 1,
                };
                kept.push_str(&from[..length]);
                &from[length..]
            }
        };
    }
    kept + rest
}
