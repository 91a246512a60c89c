//! Cuts printed IR into lines, and finds the references in each.
//!
//! It finds the same names as [`tokens`](crate::syntax::tokens) would, but leaps over the text between them.

use crate::ir::{ItemId, Line, Ref, Slot};
use crate::syntax::{Span, continues_instruction, is_name_byte};

/// The target of a slot whose name has not been looked up yet.
pub const UNRESOLVED: Ref = Ref::Item(ItemId::from_raw_unchecked(u32::MAX));

const NOTABLE: [bool; 256] = byte_set(b"\n\"%@!#");

/// A table that says of each byte whether it is one of `members`.
const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [first, rest @ ..] = members {
        (table[*first as usize], members) = (true, rest);
    }
    table
}

pub struct Scanner<'t> {
    bytes: &'t [u8],
    at: usize,
    pub slots: Vec<Slot>,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        Scanner { bytes: text.as_bytes(), at: 0, slots: Vec::with_capacity(text.len() / 20) }
    }

    /// The next line that is neither blank nor a comment, with its continuation lines.
    pub fn next_line(&mut self) -> Option<Line> {
        while matches!(self.bytes.get(self.at)?, b'\n' | b';') {
            self.at = self.after(b'\n', self.at);
        }
        let (start, first_slot) = (self.at, self.slots.len());
        while let Some(skipped) = self.bytes[self.at..].iter().position(|&byte| NOTABLE[byte as usize]) {
            self.at += skipped;
            match &self.bytes[self.at..] {
                [b'\n', next @ ..] if continues_instruction(next) => self.at += 1,
                [b'\n', ..] => return Some(self.line(start, first_slot)),
                [b'"', ..] => self.at = self.after(b'"', self.at + 1),
                [b'!' | b'#', b'0'..=b'9', ..] | [b'%' | b'@', ..] => self.scan_reference(),
                _ => self.at += 1,
            }
        }
        self.at = self.bytes.len();
        Some(self.line(start, first_slot))
    }

    fn line(&self, start: usize, first_slot: usize) -> Line {
        Line { span: Span::new(start, self.at), slots: Span::new(first_slot, self.slots.len()) }
    }

    fn scan_reference(&mut self) {
        const BLOCK_ADDRESS: &[u8] = b"blockaddress(";
        let mut start = self.at;
        self.skip_name();
        if self.bytes[..start].ends_with(BLOCK_ADDRESS) && self.bytes[self.at..].starts_with(b", %") {
            start -= BLOCK_ADDRESS.len();
            self.at += ", ".len();
            self.skip_name();
            self.at = self.after(b')', self.at);
        }
        self.slots.push(Slot { span: Span::new(start, self.at), target: UNRESOLVED });
    }

    /// Moves from a sigil to the end of its name.
    fn skip_name(&mut self) {
        self.at = match &self.bytes[self.at + 1..] {
            [b'"', ..] => self.after(b'"', self.at + 2),
            name => self.at + 1 + name.iter().take_while(|&&byte| is_name_byte(byte)).count(),
        };
    }

    fn after(&self, byte: u8, from: usize) -> usize {
        memchr::memchr(byte, &self.bytes[from..]).map_or(self.bytes.len(), |at| from + at + 1)
    }

    /// Drops the slot at `span` from the latest line: a definition's own name refers to nothing.
    pub fn forget_slot(&mut self, line: &mut Line, span: Span) {
        if let Some(index) = line.slots.range().find(|&index| self.slots[index].span == span) {
            self.slots.remove(index);
            line.slots.end -= 1;
        }
    }

    /// Ends the latest line at `end`.
    pub fn truncate(&mut self, line: &mut Line, end: u32) {
        let kept = self.slots[line.slots.range()].partition_point(|slot| slot.span.end <= end);
        (line.span.end, line.slots.end) = (end, line.slots.start + kept as u32);
        self.slots.truncate(line.slots.end as usize);
    }

    /// Adds a slot to the latest line.
    pub fn insert_slot(&mut self, line: &mut Line, slot: Slot) {
        let earlier = self.slots[line.slots.range()].partition_point(|other| other.span < slot.span);
        self.slots.insert(line.slots.start as usize + earlier, slot);
        line.slots.end += 1;
    }
}
