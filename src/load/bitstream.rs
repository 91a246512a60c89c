//! The framing of bitcode: blocks and records. What the records mean is left to LLVM.
//!
//! Everything here gives `None` for damaged input, which LLVM then diagnoses.

use std::ops::Range;

use rustc_hash::FxHashSet;

pub const MAGIC: &[u8] = b"BC\xC0\xDE";
/// Apple's targets put a header with this magic in front.
pub const WRAPPER_MAGIC: &[u8] = &0x0B17_C0DE_u32.to_le_bytes();

pub const MODULE_BLOCK: u64 = 8;
pub const IDENTIFICATION_BLOCK: u64 = 13;
pub const STRING_TABLE_BLOCK: u64 = 23;

const END_BLOCK: u64 = 0;
const ENTER_SUBBLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED_RECORD: u64 = 3;

#[derive(Clone)]
pub struct Block {
    pub id: u64,
    /// The width in bits of the code that starts each of its entries.
    pub code_width: u64,
    /// In bytes. A block at the top level has eight more in front.
    pub content: Range<usize>,
}

pub enum Entry {
    Block(Block),
    /// The code, and then the operands.
    Record(Vec<u64>),
}

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// The bitcode inside the wrapper, if there is one.
pub fn unwrapped(bytes: &[u8]) -> Option<&[u8]> {
    if !bytes.starts_with(WRAPPER_MAGIC) {
        return Some(bytes);
    }
    let field = |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize);
    bytes.get(field(2)?..)?.get(..field(3)?)
}

/// The blocks at the top level, also of several files in a row, as a linker leaves them in a section.
pub fn top_level_blocks(bytes: &[u8]) -> Option<Vec<Block>> {
    let mut blocks: Vec<Block> = Vec::new();
    while let Some(start) = next_block_at(bytes, blocks.last().map_or(0, |block| block.content.end)) {
        blocks.push(block_at(bytes, start)?);
    }
    Some(blocks)
}

/// The first top-level block of a kind. As in LLVM, it does not matter what follows.
pub fn first_block(bytes: &[u8], id: u64) -> Option<Block> {
    let after = |end: usize| block_at(bytes, next_block_at(bytes, end)?);
    std::iter::successors(after(0), |block| after(block.content.end)).find(|block| block.id == id)
}

fn next_block_at(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match bytes.get(at..)? {
            [] => return None,
            rest if rest.starts_with(MAGIC) => at += MAGIC.len(),
            // Linkers and archivers pad with these.
            [b'\0' | b'\n', ..] => at += 1,
            _ => return Some(at),
        }
    }
}

fn block_at(bytes: &[u8], at: usize) -> Option<Block> {
    let mut cursor = Cursor { bytes: &bytes[at..], bit: 0 };
    if cursor.fixed(2)? != ENTER_SUBBLOCK {
        return None;
    }
    let block = cursor.skip_block()?;
    Some(Block { content: at + block.content.start..at + block.content.end, ..block })
}

/// The entries of a block that defines all its abbreviations itself, as the top-level blocks do.
pub fn entries(bytes: &[u8], block: &Block) -> Option<Vec<Entry>> {
    let mut cursor = Cursor { bytes: &bytes[..block.content.end], bit: 8 * block.content.start };
    let (mut entries, mut abbreviations) = (Vec::new(), Vec::new());
    loop {
        match cursor.fixed(block.code_width)? {
            END_BLOCK => return Some(entries),
            ENTER_SUBBLOCK => entries.push(Entry::Block(cursor.skip_block()?)),
            DEFINE_ABBREVIATION => abbreviations.push(cursor.abbreviation()?),
            UNABBREVIATED_RECORD => {
                let mut record = vec![cursor.variable(6)?];
                cursor.array(Encoding::Variable(6), &mut record)?;
                entries.push(Entry::Record(record));
            }
            code => entries.push(Entry::Record(cursor.record(abbreviations.get(code as usize - 4)?)?)),
        }
    }
}

/// The content of a block with some records, each a code and its operands, all below 32.
pub fn block_content(code_width: u64, records: &[&[u8]]) -> Vec<u8> {
    let mut bits = Vec::new();
    let mut write = |value: u64, width: u64| bits.extend((0..width).map(|bit| u8::from(value >> bit & 1 == 1)));
    for (code, operands) in records.iter().filter_map(|record| record.split_first()) {
        write(UNABBREVIATED_RECORD, code_width);
        for &field in [*code, operands.len() as u8].iter().chain(operands) {
            write(field.into(), 6);
        }
    }
    write(END_BLOCK, code_width);
    bits.resize(bits.len().next_multiple_of(32), 0);
    bits.chunks(8).map(|byte| byte.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect()
}

/// What wrote some bitcode, as in `LLVM22.1.8`.
pub fn producer(bytes: &[u8]) -> Option<String> {
    let bytes = unwrapped(bytes)?;
    let identification = first_block(bytes, IDENTIFICATION_BLOCK)?;
    let Some(Entry::Record(record)) = entries(bytes, &identification)?.into_iter().next() else { return None };
    Some(record.iter().skip(1).map(|&byte| char::from(byte as u8)).collect())
}

/// The names of the symbols that the modules in some bitcode define, and their `module asm`.
pub fn definitions(bytes: &[u8]) -> Option<(FxHashSet<String>, String)> {
    const ASSEMBLY: u64 = 4;
    const VARIABLE: u64 = 7;
    const FUNCTION: u64 = 8;
    const ALIAS: u64 = 14;
    const IFUNC: u64 = 15;
    let bytes = unwrapped(bytes)?;
    let (mut names, mut assembly, mut ranges) = (FxHashSet::default(), String::new(), Vec::new());
    for block in top_level_blocks(bytes)? {
        if block.id == STRING_TABLE_BLOCK {
            let Some(Entry::Record(table)) = entries(bytes, &block)?.pop() else { return None };
            for (start, length) in ranges.drain(..) {
                let name: Vec<u8> = table.get(1 + start..)?.get(..length)?.iter().map(|&byte| byte as u8).collect();
                names.insert(String::from_utf8_lossy(&name).trim_start_matches('\u{1}').to_owned());
            }
        } else if block.id == MODULE_BLOCK {
            for entry in entries(bytes, &block)? {
                let Entry::Record(record) = entry else { continue };
                match record[..] {
                    [ASSEMBLY, ref text @ ..] => assembly.extend(text.iter().map(|&byte| char::from(byte as u8))),
                    // The fields are a variable's initializer, and whether a function is only declared.
                    [VARIABLE, start, length, _, _, (1..), ..]
                    | [FUNCTION, start, length, _, _, 0, ..]
                    | [ALIAS | IFUNC, start, length, ..] => ranges.push((start as u32 as usize, length as usize)),
                    _ => {}
                }
            }
        }
    }
    Some((names, assembly))
}

/// How an abbreviation encodes one operand.
#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    /// Its elements have the encoding that follows.
    Array,
    Char6,
    /// Bytes, with padding to 32 bits before and after them.
    Blob,
}

struct Cursor<'b> {
    bytes: &'b [u8],
    bit: usize,
}

impl Cursor<'_> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        let end = self.bit + usize::try_from(width).ok().filter(|&width| width <= 32)?;
        let bytes = self.bytes.get(self.bit / 8..end.div_ceil(8))?;
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) >> (self.bit % 8);
        self.bit = end;
        Some(bits & ((1 << width) - 1))
    }

    /// A number in chunks, whose top bits say that another follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let (chunk, more) = (self.fixed(width)?, 1 << width.checked_sub(1)?);
            number |= (chunk & !more).checked_shl(shift)?;
            if chunk & more == 0 {
                return Some(number);
            }
            shift += width as u32 - 1;
        }
    }

    fn skip_block(&mut self) -> Option<Block> {
        let (id, code_width) = (self.variable(8)?, self.variable(4).filter(|width| (2..=32).contains(width))?);
        self.bit = self.bit.next_multiple_of(32);
        let length = 4 * self.fixed(32)? as usize;
        let content = self.bit / 8..self.bit / 8 + length;
        self.bytes.get(content.clone())?;
        self.bit = 8 * content.end;
        Some(Block { id, code_width, content })
    }

    fn abbreviation(&mut self) -> Option<Vec<Encoding>> {
        (0..self.variable(5)?).map(|_| self.encoding()).collect()
    }

    fn encoding(&mut self) -> Option<Encoding> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Encoding::Literal);
        }
        match self.fixed(3)? {
            1 => self.variable(5).map(Encoding::Fixed),
            2 => self.variable(5).map(Encoding::Variable),
            3 => Some(Encoding::Array),
            4 => Some(Encoding::Char6),
            5 => Some(Encoding::Blob),
            _ => None,
        }
    }

    fn record(&mut self, abbreviation: &[Encoding]) -> Option<Vec<u64>> {
        let (mut record, mut encodings) = (Vec::new(), abbreviation.iter().copied());
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => self.array(encodings.next()?, &mut record)?,
                Encoding::Blob => self.blob(&mut record)?,
                _ => record.push(self.scalar(encoding)?),
            }
        }
        Some(record)
    }

    fn array(&mut self, element: Encoding, record: &mut Vec<u64>) -> Option<()> {
        // An element that takes no bits would let a few bytes fill memory.
        if matches!(element, Encoding::Literal(_) | Encoding::Fixed(0)) {
            return None;
        }
        for _ in 0..self.variable(6)? {
            record.push(self.scalar(element)?);
        }
        Some(())
    }

    fn blob(&mut self, record: &mut Vec<u64>) -> Option<()> {
        let length = usize::try_from(self.variable(6)?).ok()?;
        let start = self.bit.next_multiple_of(32) / 8;
        record.extend(self.bytes.get(start..)?.get(..length)?.iter().map(|&byte| u64::from(byte)));
        self.bit = (8 * (start + length)).next_multiple_of(32);
        Some(())
    }

    fn scalar(&mut self, encoding: Encoding) -> Option<u64> {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Literal(value) => Some(value),
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(width) => self.variable(width),
            Encoding::Char6 => Some(CHAR6[self.fixed(6)? as usize].into()),
            Encoding::Array | Encoding::Blob => None,
        }
    }
}
