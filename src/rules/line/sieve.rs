//! The parts of a line that are left out of its form: the rules `flags`, `attributes`, `alignment`, `metadata`,
//! `lifetimes` and `source-locations`, and the attachments and records of `debug-info`.

use index_vec::IndexVec;
use smallvec::SmallVec;

use super::parameters::possible_parameters;
use crate::ir::{ItemId, ItemKind, Line, Local, Module, Slot};
use crate::rules::choice::Rules;
use crate::rules::roles::metadata::callee_name;
use crate::rules::roles::{Roles, declares_alias_scope, places_in_source};
use crate::rules::table::Rule;
use crate::syntax::{Attribute, Definition, Instruction, Layout, Opcode, Span, debug_info, is_flag};

/// How a function is linked, as opposed to what it does.
const LINKAGE: &str = "private internal linkonce linkonce_odr weak weak_odr available_externally dso_local hidden \
    protected dllexport unnamed_addr local_unnamed_addr comdat";

/// What the forms are going to be compared for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Diff,
    /// To find equal functions. Their linkage is noise too.
    Merge,
    /// And so are the constants that could be passed in.
    MergeWithParameters,
}

/// What a line defines.
#[derive(Clone, Copy, PartialEq)]
pub enum LineOf {
    Instruction(Opcode),
    Item(ItemKind),
}

/// All that decides which parts of a module's lines are compared.
pub struct Sieve<'m> {
    pub module: &'m Module,
    pub rules: Rules,
    pub purpose: Purpose,
    pub roles: Roles,
    /// Only if a rule needs it.
    pub layout: Option<Layout<'m>>,
    pub is_compared: IndexVec<ItemId, bool>,
}

/// A line, sorted into what is compared and what is not.
#[derive(Default)]
pub struct Sifted<'m> {
    /// Spans that are not compared, in order.
    pub noise: SmallVec<[Span; 4]>,
    /// The attachments that are compared, by the name of their kind. LLVM prints custom kinds in
    /// the order in which it first met them.
    pub attachments: SmallVec<[Attached<'m>; 2]>,
}

pub struct Attached<'m> {
    pub kind: &'m str,
    pub node: Slot,
    /// With the comma or space before it.
    pub span: Span,
}

impl Sifted<'_> {
    pub fn is_noise(&self, span: Span) -> bool {
        self.noise.iter().any(|noise| noise.contains(span))
    }
}

impl<'m> Sieve<'m> {
    /// Whether the whole of an instruction is noise.
    pub fn ignores(&self, instruction: &Local) -> bool {
        let (module, rules) = (self.module, self.rules);
        if instruction.opcode == Opcode::DebugRecord {
            return rules.ignores(Rule::DebugInfo);
        }
        let Some(callee) = callee_name(module, instruction).filter(|callee| callee.starts_with("@llvm.")) else {
            return false;
        };
        let is_ignored = (rules.ignores(Rule::DebugInfo) && debug_info::is_intrinsic(callee))
            || (rules.ignores(Rule::Lifetimes) && callee.starts_with("@llvm.lifetime."))
            || (rules.ignores_attachment("!alias.scope")
                && rules.ignores_attachment("!noalias")
                && declares_alias_scope(module, instruction));
        is_ignored && Opcode::keyword(module.str(instruction.line.span)) == "call"
    }

    pub fn sift(&self, line: Line, kind: LineOf) -> Sifted<'m> {
        let mut sifted = Sifted::default();
        // These parts each take the comma or the space before them along.
        let mut parts = SmallVec::new();
        match kind {
            LineOf::Item(ItemKind::Node) if !self.roles.bpf_types.is_empty() => {
                parts.extend(places_in_source(self.module, line));
            }
            LineOf::Item(kind) if !kind.is_symbol() => return sifted,
            _ => {
                self.sift_attachments(line, &mut sifted);
                self.find_ignored_words(line, kind, &mut parts);
            }
        }
        sifted.noise.extend(parts.into_iter().map(|part| with_separator(self.module, part)));
        sifted.noise.extend(self.roles.locations.within(line));
        if let (Purpose::MergeWithParameters, LineOf::Instruction(_)) = (self.purpose, kind) {
            sifted.noise.extend(possible_parameters(self.module, self.layout.as_ref(), line));
        }
        sifted.noise.sort_unstable();
        sifted
    }

    fn sift_attachments(&self, line: Line, sifted: &mut Sifted<'m>) {
        for (kind, node) in self.module.attachments(line) {
            let span = Span { start: node.span.start - kind.len() as u32 - 1, end: node.span.end };
            let span = with_separator(self.module, span);
            let counts = |node: ItemId| {
                self.is_compared[node] && (!self.rules.ignores_attachment(kind) || self.roles.bpf_types.contains(&node))
            };
            if node.target.item().is_some_and(counts) && !self.roles.derived_guids.contains(&node.span) {
                sifted.attachments.push(Attached { kind, node, span });
            } else {
                sifted.noise.push(span);
            }
        }
        sifted.attachments.sort_by_key(|attachment| attachment.kind);
    }

    fn find_ignored_words(&self, line: Line, kind: LineOf, ignored: &mut SmallVec<[Span; 4]>) {
        let (module, rules) = (self.module, self.rules);
        let has_signature = matches!(kind, LineOf::Instruction(Opcode::Call) | LineOf::Item(ItemKind::Function));
        let is_bare = rules.has_bare_markers && kind == LineOf::Instruction(Opcode::Call) && is_marker(module, line);
        for slot in module.slots(line).iter().filter(|slot| module.str(slot.span).starts_with('#')) {
            let is_noise = |group: ItemId| {
                !self.is_compared[group] || (is_bare && module.str(module.definition(group)) == "{ nounwind }")
            };
            if slot.target.item().is_some_and(is_noise) || (has_signature && rules.ignores_all(Rule::Attributes)) {
                ignored.push(slot.span);
            }
        }
        if rules.ignores_some(Rule::Flags) {
            let flags = module.tokens(line.span).filter(|token| is_flag(token.text) && rules.ignores_flag(token.text));
            ignored.extend(flags.map(|flag| flag.span));
        }

        let ignores_linkage = self.purpose != Purpose::Diff && kind == LineOf::Item(ItemKind::Function);
        let ignores_attributes = has_signature && rules.ignores_some(Rule::Attributes);
        if ignores_linkage || ignores_attributes || is_bare || rules.ignores(Rule::Alignment) {
            let Keywords { own, of_values } = Keywords::of(module, line, kind).unwrap_or_default();
            let is_ignored = |word: &&Attribute| match word.name {
                "align" => rules.ignores(Rule::Alignment),
                name => ignores_linkage && LINKAGE.split(' ').any(|linkage| linkage == name),
            };
            ignored.extend(own.iter().filter(is_ignored).map(|word| word.span));
            let is_noise = |name: &str| rules.ignores_attribute(name) || (is_bare && name == "nonnull");
            let attributes = of_values.iter().filter(|attribute| is_noise(attribute.name));
            ignored.extend(attributes.map(|attribute| attribute.span));
        }
    }
}

fn is_marker(module: &Module, call: Line) -> bool {
    let callee = module.items_in(call).find(|&item| module.items[item].kind == ItemKind::Function);
    callee.is_some_and(|callee| module.name(callee).starts_with("llvm.lifetime."))
}

/// The keywords that qualify a line.
#[derive(Default)]
struct Keywords<'m> {
    /// Those of the instruction or symbol itself, such as its alignment and linkage.
    own: Vec<Attribute<'m>>,
    /// The attributes of its result and its parameters or arguments.
    of_values: Vec<Attribute<'m>>,
}

impl<'m> Keywords<'m> {
    fn of(module: &'m Module, line: Line, kind: LineOf) -> Option<Self> {
        let (text, offset) = (module.str(line.span), line.span.start);
        if let LineOf::Instruction(_) = kind {
            let view = Instruction::parse(text, offset)?;
            let mut of_values = view.call().map_or_else(Vec::new, |call| call.result_attributes.clone());
            of_values.extend(view.all_operands().flat_map(|operand| &operand.attributes));
            return Some(Keywords { own: view.qualifiers, of_values });
        }
        match Definition::parse(text, offset)? {
            Definition::Variable(variable) => Some(Keywords { own: variable.attributes, of_values: Vec::new() }),
            Definition::Function(header) => {
                let mut of_values = header.result_attributes;
                of_values.extend(header.parameters.iter().flat_map(|parameter| &parameter.attributes));
                Some(Keywords { own: [header.modifiers, header.attributes].concat(), of_values })
            }
            _ => None,
        }
    }
}

/// Widens a span over the `, ` or the space before it.
fn with_separator(module: &Module, span: Span) -> Span {
    let before = &module.text[..span.start as usize];
    let separator = [", ", " "].into_iter().find(|separator| before.ends_with(separator)).unwrap_or_default();
    Span { start: span.start - separator.len() as u32, end: span.end }
}
