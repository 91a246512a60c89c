//! Gives each string of `module asm` a line of its own, so that it is a setting like any other.
//!
//! LLVM 23 prints `module asm(properties)`, and then the strings on the lines below. Earlier versions repeat `module asm`
//! before each.

use std::fmt::Write;

use crate::syntax::{LineKind, classify, tokens};

const KEYWORDS: &str = "module asm";

pub fn with_line_for_each_string(mut text: String) -> String {
    let is_at_top =
        |line: &&str| matches!(classify(line, 0).0, LineKind::Blank | LineKind::Setting | LineKind::Unknown);
    let top: usize = text.split_inclusive('\n').take_while(is_at_top).map(str::len).sum();
    if text[..top].contains(KEYWORDS) {
        let respelled = respell(&text[..top]);
        text.replace_range(..top, &respelled);
    }
    text
}

fn respell(settings: &str) -> String {
    let mut respelled = String::new();
    let (mut is_in_assembly, mut has_properties) = (false, false);
    for line in settings.split_inclusive('\n') {
        let starts_assembly = line.starts_with(KEYWORDS);
        is_in_assembly = starts_assembly || (is_in_assembly && line.trim_start().starts_with('"'));
        if !is_in_assembly {
            respelled.push_str(line);
            continue;
        }
        let words: Vec<_> = tokens(line, 0).collect();
        let strings = words.iter().rev().take_while(|word| word.depth == 0 && word.text.starts_with('"')).count();
        let (head, strings) = words.split_at(words.len() - strings);
        if let Some(last) = head.last() {
            let head = &line[..last.span.end as usize];
            // A head with no properties matters only if it ends those of the one before.
            if head != KEYWORDS || has_properties {
                _ = writeln!(respelled, "{head}");
            }
            has_properties = head != KEYWORDS;
        }
        for string in strings {
            _ = writeln!(respelled, "{KEYWORDS} {}", string.text);
        }
    }
    respelled
}
