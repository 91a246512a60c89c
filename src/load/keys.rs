//! LLVM prints a few strings without escapes: the keys of attributes, the names of garbage collectors, and the triple.
//!
//! With a quote or a backslash in one of those, two modules can print alike. A NUL cuts the printed text short. No
//! printed text shows that, so the input itself is searched.

use memchr::memchr2;

use super::bitstream::{self, Entry};
use super::survey::Survey;
use super::words::{as_ascii, words};
use crate::syntax::{LineKind, unescape, unquote};

fn is_ambiguous(key: &[u8]) -> bool {
    key.iter().any(|byte| matches!(byte, b'"' | b'\\' | b'\0'))
}

pub fn first_ambiguous_in_text(survey: &Survey) -> Option<Vec<u8>> {
    if survey.is_irregular {
        return in_text(survey.text);
    }
    let with_strings = survey.extents.iter().filter(|extent| extent.has_string && extent.kind != LineKind::Node);
    with_strings.map(|extent| survey.text_of(extent)).find_map(in_text)
}

fn in_text(text: &[u8]) -> Option<Vec<u8>> {
    memchr2(b'\\', b'\0', text)?;
    let text = as_ascii(text);
    let mut words = words(&text);
    let (mut before_previous, mut previous, mut is_module_asm) = ("", "", false);
    while let Some(word) = words.next() {
        let is_string = word.text.starts_with('"');
        is_module_asm = match (previous, word.text) {
            ("module", "asm") => true,
            _ => is_module_asm && (is_string || word.depth > 0 || matches!(word.text, "(" | ")")),
        };
        let is_printed_raw = match previous {
            "=" => before_previous == "triple",
            "(" | "[" | "," | ":" | "section" | "partition" => false,
            "asm" | "sideeffect" | "alignstack" | "inteldialect" | "unwind" => false,
            _ => !is_module_asm && !words.is_at_colon(),
        };
        if is_string && is_printed_raw {
            let key = unescape(unquote(word.text));
            if is_ambiguous(&key) {
                return Some(key);
            }
        }
        (before_previous, previous) = (previous, word.text);
    }
    None
}

const ATTRIBUTE_GROUP_BLOCK: u64 = 10;
const TRIPLE_RECORD: u64 = 2;
const COLLECTOR_RECORD: u64 = 11;

/// `Err` if the bitcode is not laid out as LLVM writes it.
pub fn first_ambiguous_in_bitcode(bitcode: &[u8]) -> Result<Option<Vec<u8>>, ()> {
    Ok(keys_in_bitcode(bitcode).ok_or(())?.into_iter().find(|key| is_ambiguous(key)))
}

fn keys_in_bitcode(bitcode: &[u8]) -> Option<Vec<Vec<u8>>> {
    let bytes = bitstream::unwrapped(bitcode)?;
    let mut keys = Vec::new();
    for entry in bitstream::entries(bytes, &bitstream::first_block(bytes, bitstream::MODULE_BLOCK)?)? {
        match entry {
            Entry::Record(record) => {
                if let [TRIPLE_RECORD | COLLECTOR_RECORD, name @ ..] = &record[..] {
                    keys.push(as_bytes(name));
                }
            }
            Entry::Block(block) if block.id == ATTRIBUTE_GROUP_BLOCK => {
                for group in bitstream::entries(bytes, &block)? {
                    // The record's code, the group's number and what it is on come first.
                    let Entry::Record(group) = group else { continue };
                    add_keys(group.get(3..)?, &mut keys)?;
                }
            }
            Entry::Block(_) => {}
        }
    }
    Some(keys)
}

/// Each attribute is a code for its form, and then its fields.
fn add_keys(mut fields: &[u64], keys: &mut Vec<Vec<u8>>) -> Option<()> {
    loop {
        fields = match fields {
            [] => return Some(()),
            // A keyword, with no argument, a number or a type.
            [0 | 5, _, rest @ ..] | [1 | 6, _, _, rest @ ..] => rest,
            // A string, with no value or with one.
            [form @ (3 | 4), rest @ ..] => {
                let (key, rest) = split_string(rest)?;
                keys.push(as_bytes(key));
                if *form == 4 { split_string(rest)?.1 } else { rest }
            }
            [7, _, width, rest @ ..] => after_range(*width, rest)?,
            [8, _, count, width, rest @ ..] => (0..*count).try_fold(rest, |rest, _| after_range(*width, rest))?,
            // A form of a later LLVM has no known end, so any of what follows may be a key.
            [_, rest @ ..] => {
                keys.extend(rest.split(|&field| field == 0).map(as_bytes));
                return Some(());
            }
        };
    }
}

fn split_string(fields: &[u64]) -> Option<(&[u64], &[u64])> {
    let end = fields.iter().position(|&field| field == 0)?;
    Some((&fields[..end], &fields[end + 1..]))
}

/// The bounds of a range that is wider than 64 bits come after a field with the number of words in each.
fn after_range(width: u64, fields: &[u64]) -> Option<&[u64]> {
    let length =
        if width <= 64 { 2 } else { fields.first().map(|counts| 1 + (counts >> 32) + (counts & 0xFFFF_FFFF))? };
    fields.get(usize::try_from(length).ok()?..)
}

fn as_bytes(fields: &[u64]) -> Vec<u8> {
    fields.iter().map(|&field| field as u8).collect()
}
