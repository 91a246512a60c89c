//! Leaves out the function bodies that two files of bitcode share.
//!
//! A body names all else by its place in the module's tables. So when those tables are equal bit for bit, two equal
//! bodies are the same, provided that the engine pairs each item with the one in its place.

use super::LEAST_SAVED_BYTES;
use crate::ir::{ItemKind, Module, Stub};
use crate::load::bitstream::{self, Block, Entry};
use crate::pair::Pair;

const FUNCTION_BLOCK: u64 = 12;
/// The function bodies' offsets, and the two kinds of summary for link-time optimization.
const BLOCKS_THAT_FOLLOW_BODIES: [u64; 3] = [14, 20, 24];
/// The offset of the first of those, and the module's hash.
const RECORDS_THAT_FOLLOW_BODIES: [u64; 2] = [13, 17];

pub struct AbridgedBitcode {
    pub files: Pair<Vec<u8>>,
    /// For each function that has a body.
    is_stub: Vec<bool>,
}

impl AbridgedBitcode {
    pub fn new(files: Pair<&[u8]>) -> Option<AbridgedBitcode> {
        let files = files.map(bitstream::unwrapped).both()?;
        let parts = Pair::in_parallel(|side| Parts::of(files[side])).both()?;
        if parts.left.tables != parts.right.tables || parts.left.bodies.len() != parts.right.bodies.len() {
            return None;
        }
        let mut abridged = AbridgedBitcode { files: files.map(<[u8]>::to_vec), is_stub: Vec::new() };
        let mut saved_bytes = 0;
        for (left, right) in parts.left.bodies.iter().zip(&parts.right.bodies) {
            let (stub, contents) = (stub_like(left), Pair::new(left.content.clone(), right.content.clone()));
            let is_stub = left.code_width == right.code_width
                && contents.left.len() >= stub.len()
                && files.left[contents.left.clone()] == files.right[contents.right.clone()];
            if is_stub {
                // LLVM finds each body by its offset, and stops reading where the stub ends.
                abridged.files.left[contents.left.clone()][..stub.len()].copy_from_slice(&stub);
                abridged.files.right[contents.right][..stub.len()].copy_from_slice(&stub);
                saved_bytes += contents.left.len();
            }
            abridged.is_stub.push(is_stub);
        }
        (saved_bytes >= LEAST_SAVED_BYTES).then_some(abridged)
    }

    /// `None` unless the two have the same types, groups and nodes. LLVM prints only those that are used, so where they
    /// differ, it takes the other bodies to tell whether one was changed or another was put in its place.
    pub fn mark_stubs(&self, mut modules: Pair<Module>) -> Option<Pair<Module>> {
        let lines = modules.as_ref().map(|module| {
            let others = module.items.iter().filter(|item| item.kind != ItemKind::Function);
            others.map(|item| module.str(item.line.span))
        });
        if !lines.left.eq(lines.right) {
            return None;
        }
        for module in [&mut modules.left, &mut modules.right] {
            let bodies: Vec<_> = module.items.iter_mut().filter_map(|item| item.body.as_mut()).collect();
            if bodies.len() != self.is_stub.len() {
                return None;
            }
            for (body, _) in bodies.into_iter().zip(&self.is_stub).filter(|(_, is_stub)| **is_stub) {
                body.make_stub(Stub::SameBitcode, Vec::new());
            }
        }
        Some(modules)
    }
}

#[derive(Default)]
struct Parts<'b> {
    tables: Vec<Table<'b>>,
    bodies: Vec<Block>,
}

#[derive(PartialEq)]
enum Table<'b> {
    Block(u64, &'b [u8]),
    Record(Vec<u64>),
}

impl<'b> Parts<'b> {
    fn of(file: &'b [u8]) -> Option<Parts<'b>> {
        let table = |block: Block| Table::Block(block.id, &file[block.content]);
        let mut parts = Parts::default();
        for block in bitstream::top_level_blocks(file)? {
            if matches!(block.id, bitstream::IDENTIFICATION_BLOCK | bitstream::STRING_TABLE_BLOCK) {
                parts.tables.push(table(block));
            } else if block.id == bitstream::MODULE_BLOCK {
                for entry in bitstream::entries(file, &block)? {
                    match entry {
                        Entry::Block(block) if block.id == FUNCTION_BLOCK => parts.bodies.push(block),
                        Entry::Block(block) if BLOCKS_THAT_FOLLOW_BODIES.contains(&block.id) => {}
                        Entry::Block(block) => parts.tables.push(table(block)),
                        Entry::Record(record) if RECORDS_THAT_FOLLOW_BODIES.contains(record.first()?) => {}
                        Entry::Record(record) => parts.tables.push(Table::Record(record)),
                    }
                }
            }
        }
        Some(parts)
    }
}

/// The content of a function block with nothing but an `unreachable`.
fn stub_like(body: &Block) -> Vec<u8> {
    const DECLARE_ONE_BLOCK: &[u8] = &[1, 1];
    const UNREACHABLE: &[u8] = &[15];
    bitstream::block_content(body.code_width, &[DECLARE_ONE_BLOCK, UNREACHABLE])
}
