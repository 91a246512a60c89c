//! A text in which some bodies are stubs, and the way from the loaded stubs back to what they stand for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::nodes::{self, write_line};
use super::numbers::NodeList;
use super::parameters::Parameters;
use super::{Reason, Skipped};
use crate::ir::{ItemId, Line, Module, SharedUse, Stub};
use crate::load::llvm::Printed;
use crate::load::survey::{Extent, Mention, NameId, Role, Survey};
use crate::syntax::{LineKind, Span};

pub struct AbridgedText<'p> {
    pub text: Vec<u8>,
    survey: &'p Survey<'p>,
    /// In the order of the text.
    stubs: Vec<WrittenStub<'p>>,
    /// The distinct uses in all stubs.
    uses: Vec<Mention>,
    without_debug_info: Vec<(&'p Extent, Stub)>,
    /// Only if debug info is left out. Otherwise the stubs use all nodes that their bodies did, and no number changes.
    nodes_to_renumber: Option<NodeList<'p>>,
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
        let stubbed_bytes: usize = stubs.iter().map(|stub| stub.function.body.len()).sum();
        let mut stubs: Vec<(usize, &Skipped)> = stubs.into_iter().enumerate().collect();
        stubs.sort_unstable_by_key(|(_, stub)| stub.function.text.start);
        let mut stubs = stubs.into_iter().peekable();
        let mut abridged = AbridgedText {
            // With room for the stubs, so that it need not be copied as it grows.
            text: Vec::with_capacity(survey.text.len() - stubbed_bytes + survey.text.len() / 16),
            survey,
            stubs: Vec::new(),
            uses: Vec::new(),
            without_debug_info: Vec::new(),
            nodes_to_renumber: None,
        };
        let (mut places, mut roots) = (FxHashMap::default(), Vec::new());

        // LLVM wants the target before all else.
        let (settings, definitions) =
            survey.extents.split_at(survey.extents.iter().take_while(|it| it.kind == LineKind::Setting).count());
        settings.iter().for_each(|setting| write_line(&mut abridged.text, survey.text_of(setting)));
        let parameters = Parameters::of(survey);
        let after_settings = abridged.text.len();
        for extent in definitions.iter().filter(|extent| extent.kind != LineKind::Node) {
            match stubs.next_if(|(_, stub)| stub.function.text == extent.text) {
                Some((pair, stub)) if stub.reason == Reason::WithoutDebugInfo => {
                    abridged.write_part(extent.text.clone(), extent, true, &mut roots);
                    abridged.text.push(b'\n');
                    abridged.without_debug_info.push((extent, stub_for(stub.reason, pair)));
                }
                Some((pair, stub)) => {
                    let end = extent.body.start;
                    let left_out = match stub.reason {
                        // Only then are the two headers known to be equal, and no pairing depends on them.
                        Reason::SameText => parameters.dispensable_in(extent).unwrap_or(end..end),
                        _ => end..end,
                    };
                    for part in [extent.text.start..left_out.start, left_out.end..end] {
                        abridged.write_part(part, extent, ignores_debug_info, &mut roots);
                    }
                    abridged.write_body(pair, stub, &mut places);
                }
                None => {
                    write_line(&mut abridged.text, survey.text_of(extent));
                    roots.extend(survey.mentions_in(extent).iter().map(|mention| mention.name));
                }
            }
        }
        roots.extend(abridged.uses.iter().map(|mention| mention.name));
        let nodes = nodes::write(survey, roots, ignores_debug_info);
        abridged.text.splice(after_settings..after_settings, nodes.early);
        abridged.text.extend(nodes.late);
        if ignores_debug_info && survey.has_debug_info() {
            let list = NodeList::new(survey, nodes.unabridged.into_iter());
            abridged.text.extend(list.declaration());
            abridged.nodes_to_renumber = Some(list);
        }
        abridged
    }

    /// Takes what LLVM printed of this text, and numbers its nodes as the input does.
    pub fn with_numbers_of_input(&self, printed: Printed) -> Option<Printed> {
        match &self.nodes_to_renumber {
            Some(list) => list.restore(printed),
            None => Some(printed),
        }
    }

    /// Copies a part of a function, and adds what that uses to `roots`.
    fn write_part(&mut self, part: Range<usize>, function: &Extent, drops_debug_info: bool, roots: &mut Vec<NameId>) {
        let (survey, Range { start: mut copied, end }) = (self.survey, part.clone());
        let up_to_end = survey.mentions_in(function).iter().take_while(|mention| (mention.start as usize) < end);
        for &mention in up_to_end.filter(|mention| mention.start as usize >= part.start) {
            if !drops_debug_info || !survey.is_debug_info(mention) {
                roots.push(mention.name);
            } else if mention.start as usize >= copied {
                let dropped = attachment_or_record(survey, mention);
                self.text.extend(&survey.text[copied..dropped.start.max(copied)]);
                copied = dropped.end.min(end);
            }
        }
        self.text.extend(&survey.text[copied..end]);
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
        let kind = stub_for(stub.reason, pair);
        self.stubs.push(WrittenStub { kind, function: stub.function, uses, new_uses: self.uses.len() - known });
    }

    /// Gives each stub in the loaded module its list of uses. `None` if LLVM dropped or renamed any of those.
    pub fn mark_stubs(&self, module: &mut Module) -> Option<()> {
        let symbols = module.items.iter_enumerated().filter(|(_, item)| item.kind.is_symbol());
        let symbols: FxHashMap<&[u8], ItemId> =
            symbols.map(|(symbol, item)| (module.str(item.name).as_bytes(), symbol)).collect();
        let loaded = |function: &Extent| symbols.get(self.survey.name(function.name?)).copied();
        let without_debug_info: Vec<_> = self
            .without_debug_info
            .iter()
            .map(|&(function, kind)| Some((loaded(function)?, kind)))
            .collect::<Option<_>>()?;
        let (mut functions, mut resolved) = (Vec::new(), Vec::new());
        for stub in &self.stubs {
            let function = loaded(stub.function)?;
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
            let uses = if matches!(stub.kind, Stub::NotChosen { .. }) { &[] } else { &stub.uses[..] };
            let uses = uses.iter().map(|&place| resolved[place as usize]).collect();
            module.items[function].body.as_mut()?.make_stub(stub.kind, uses);
        }
        for (function, kind) in without_debug_info {
            module.items[function].body.as_mut()?.stub = Some(kind);
        }
        Some(())
    }
}

fn stub_for(reason: Reason, pair: usize) -> Stub {
    match reason {
        Reason::SameText => Stub::SameText { pair },
        Reason::SameTextAmongNamesakes => Stub::SameTextAmongNamesakes { pair },
        Reason::WithoutDebugInfo => Stub::WithoutDebugInfo { pair },
        Reason::NotChosen => Stub::NotChosen { pair },
    }
}

/// The text that goes with a mention: its `, !dbg`, or its record's line.
fn attachment_or_record(survey: &Survey, mention: Mention) -> Range<usize> {
    let node = survey.range_of(mention);
    let Role::Attachment(kind) = mention.role else { return survey.line_around(node.start) };
    let before = &survey.text[..node.start - " ".len() - survey.attachment_kinds[kind].text.len()];
    before.strip_suffix(b", ").unwrap_or(before).len()..node.end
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
