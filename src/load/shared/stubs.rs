//! A text in which some bodies are stubs, and the way from the loaded stubs back to what they stand for.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::Skipped;
use crate::ir::{ItemId, Line, Module, SharedUse, Stub};
use crate::load::survey::{Extent, Mention, NameId, Role, Survey};
use crate::syntax::{LineKind, Span};

pub struct AbridgedText<'p> {
    pub text: Vec<u8>,
    survey: &'p Survey<'p>,
    /// In the order of the text.
    stubs: Vec<WrittenStub<'p>>,
    /// The distinct uses in all stubs.
    uses: Vec<Mention>,
}

struct WrittenStub<'p> {
    kind: Stub,
    function: &'p Extent,
    /// Each use in the body, by its place in [`AbridgedText::uses`].
    uses: Vec<u32>,
    /// How many of those no earlier stub has. LLVM prints only the types, groups and nodes that are used, and numbers
    /// them in the order of their first use, so the stub has an instruction for each.
    new_uses: usize,
}

impl<'p> AbridgedText<'p> {
    pub(super) fn new(survey: &'p Survey, stubs: Vec<&'p Skipped>, ignores_debug_info: bool) -> Self {
        let mut stubs: Vec<(usize, &Skipped)> = stubs.into_iter().enumerate().collect();
        stubs.sort_unstable_by_key(|(_, stub)| stub.function.text.start);
        let mut stubs = stubs.into_iter().peekable();
        let mut abridged = AbridgedText { text: Vec::new(), survey, stubs: Vec::new(), uses: Vec::new() };
        let (mut places, mut roots) = (FxHashMap::default(), Vec::new());

        for extent in survey.extents.iter().filter(|extent| extent.kind != LineKind::Node) {
            match stubs.next_if(|(_, stub)| stub.function.text == extent.text) {
                Some((pair, stub)) => {
                    abridged.write_header(extent, ignores_debug_info, &mut roots);
                    abridged.write_body(pair, stub, &mut places);
                }
                None => {
                    abridged.write_line(extent);
                    roots.extend(survey.mentions_in(extent).iter().map(|mention| mention.name));
                }
            }
        }
        roots.extend(abridged.uses.iter().map(|mention| mention.name));
        abridged.write_nodes_used_by(roots);
        abridged
    }

    fn write_line(&mut self, extent: &Extent) {
        self.text.extend(self.survey.text_of(extent));
        self.text.push(b'\n');
    }

    /// Adds what the header uses to `roots`.
    fn write_header(&mut self, function: &Extent, ignores_debug_info: bool, roots: &mut Vec<NameId>) {
        let (survey, mut copied) = (self.survey, function.text.start);
        let in_header = |mention: &&Mention| (mention.start as usize) < function.body.start;
        for &mention in survey.mentions_in(function).iter().take_while(in_header) {
            match mention.role {
                Role::Attachment(kind) if ignores_debug_info && survey.is_debug_info(mention) => {
                    let node = survey.range_of(mention);
                    self.text.extend(
                        &survey.text[copied..node.start - survey.attachment_kinds[kind].text.len() - " ".len()],
                    );
                    copied = node.end;
                }
                _ => roots.push(mention.name),
            }
        }
        self.text.extend(&survey.text[copied..function.body.start]);
    }

    fn write_body(&mut self, pair: usize, stub: &'p Skipped, places: &mut FxHashMap<(NameId, Role), u32>) {
        let known = self.uses.len();
        let mut place_of = |&mention: &Mention| {
            *places.entry((mention.name, mention.role)).or_insert_with(|| {
                self.uses.push(mention);
                self.uses.len() as u32 - 1
            })
        };
        let uses = stub.uses.iter().map(&mut place_of).collect();
        for &Mention { name, role, .. } in &self.uses[known..] {
            let name = self.survey.name(name);
            let instruction: &[&[u8]] = match (name[0], role) {
                (b'@', _) => &[],
                (b'%', _) => &[b"\nfreeze ", name, b" poison"],
                (b'#', _) => &[b"\ncall void null() ", name],
                (_, Role::Attachment(kind)) => {
                    &[b"\nfence seq_cst, ", self.survey.attachment_kinds[kind].text, b" ", name]
                }
                _ => &[b"\ncall void @llvm.experimental.noalias.scope.decl(metadata ", name, b")"],
            };
            instruction.iter().for_each(|part| self.text.extend(*part));
        }
        self.text.extend(b"\nunreachable\n}\n");
        let kind = if stub.is_shared { Stub::SameText { pair } } else { Stub::NotChosen { pair } };
        self.stubs.push(WrittenStub { kind, function: stub.function, uses, new_uses: self.uses.len() - known });
    }

    /// LLVM would parse the other nodes only to drop them. Most debug info is among those.
    fn write_nodes_used_by(&mut self, mut pending: Vec<NameId>) {
        let survey = self.survey;
        let mut is_used: IndexVec<NameId, bool> = index_vec![false; survey.names.len()];
        while let Some(name) = pending.pop() {
            let is_new = !std::mem::replace(&mut is_used[name], true);
            if is_new && let Some(node) = survey.definition(name).filter(|extent| extent.kind == LineKind::Node) {
                pending
                    .extend(survey.mentions_in(node).iter().map(|mention| mention.name).filter(|&name| !is_used[name]));
            }
        }
        for node in survey.extents_of(LineKind::Node).filter(|node| node.name.is_none_or(|name| is_used[name])) {
            self.write_line(node);
        }
    }

    /// Gives each stub in the loaded module its list of uses. `None` if LLVM dropped or renamed any of those.
    pub fn mark_stubs(&self, module: &mut Module) -> Option<()> {
        let symbols = module.items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol());
        let symbols: FxHashMap<&[u8], ItemId> =
            symbols.map(|(symbol, item)| (module.str(item.name).as_bytes(), symbol)).collect();
        let (mut functions, mut resolved) = (Vec::new(), Vec::new());
        for stub in &self.stubs {
            let function = *symbols.get(self.survey.name(stub.function.name?))?;
            let body = module.items[function].body.as_ref()?;
            let mut lines = body.instructions().map(|instruction| body.locals[instruction].line);
            for mention in &self.uses[resolved.len()..][..stub.new_uses] {
                resolved.push(match self.survey.name(mention.name) {
                    name @ [b'@', ..] => SharedUse { item: *symbols.get(name)?, attachment: Span::default() },
                    name => used_by(module, lines.next()?, name)?,
                });
            }
            let has_only_its_terminator_left = lines.count() == 1;
            if !has_only_its_terminator_left {
                return None;
            }
            functions.push(function);
        }
        for (stub, function) in self.stubs.iter().zip(functions) {
            // The engine takes two lists to correspond place by place, which only those of shared bodies do.
            let uses = if matches!(stub.kind, Stub::SameText { .. }) { &stub.uses[..] } else { &[] };
            let uses = uses.iter().map(|&place| resolved[place as usize]).collect();
            module.items[function].body.as_mut()?.make_stub(stub.kind, uses);
        }
        Some(())
    }
}

/// What an instruction of a stub uses, which was written as `name`.
fn used_by(module: &Module, instruction: Line, name: &[u8]) -> Option<SharedUse> {
    let slot = module.slots(instruction).last()?;
    let printed = module.str(slot.span).as_bytes();
    // LLVM numbers groups and nodes anew. `%name` may abbreviate a type that is no struct, and then LLVM forgets it.
    if printed[0] != name[0] || (name[0] == b'%' && printed != name) {
        return None;
    }
    let kind = module.attachments(instruction).next().map_or(0, |(kind, _)| kind.len() as u32);
    let attachment = Span { start: slot.span.start - 1 - kind, end: slot.span.start - 1 };
    Some(SharedUse { item: slot.target.item()?, attachment })
}
