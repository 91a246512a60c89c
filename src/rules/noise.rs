//! The parts of a line that are left out of its form: the rules `flags`, `attributes`,
//! `alignment` and `metadata`, and the attachments of `debug-info`.

use smallvec::SmallVec;

use super::parameters::possible_parameters;
use super::{NormalModule, Purpose, Rule, bpf, metadata};
use crate::ir::{ItemKind, Line, Module, Opcode, Slot, Span, Token};

const FLAGS: &[&str] = &[
    "nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", // poison
    "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", // fast math
];

/// Attributes of parameters and results. Those of functions are printed as a group, like `#0`.
const ATTRIBUTES: &[&str] = &[
    "align",
    "alignstack",
    "allocalign",
    "allocptr",
    "byref",
    "byval",
    "captures",
    "dead_on_return",
    "dead_on_unwind",
    "dereferenceable",
    "dereferenceable_or_null",
    "elementtype",
    "immarg",
    "inalloca",
    "initializes",
    "inreg",
    "nest",
    "noalias",
    "nocapture",
    "noext",
    "nofpclass",
    "nofree",
    "nonnull",
    "noundef",
    "preallocated",
    "range",
    "readnone",
    "readonly",
    "returned",
    "signext",
    "sret",
    "swiftasync",
    "swifterror",
    "swiftself",
    "writable",
    "writeonly",
    "zeroext",
];

/// How a function is linked, as opposed to what it does.
const LINKAGE: &[&str] = &[
    "private",
    "internal",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "available_externally",
    "dso_local",
    "hidden",
    "protected",
    "dllexport",
    "unnamed_addr",
    "local_unnamed_addr",
];

pub fn is_flag(word: &str) -> bool {
    FLAGS.contains(&word)
}

pub type Spans = SmallVec<[Span; 4]>;

/// A line, sorted into what is compared and what is not.
#[derive(Default)]
pub struct Sifted<'m> {
    /// Spans that are not compared, in order.
    pub noise: Spans,
    /// The attachments that are compared, by the name of their kind. LLVM prints custom kinds in
    /// the order in which it first met them.
    pub attachments: SmallVec<[Attachment<'m>; 2]>,
}

pub struct Attachment<'m> {
    pub kind: &'m str,
    pub node: Slot,
    /// With the comma or space before it.
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    Instruction(Opcode),
    Item(ItemKind),
}

impl<'m> NormalModule<'m> {
    pub fn sift(&self, line: Line, kind: LineKind) -> Sifted<'m> {
        let (module, rules) = (self.module, self.rules);
        let mut sifted = Sifted::default();
        match kind {
            LineKind::Item(ItemKind::Node) if !self.roles.bpf_types.is_empty() => {
                let places = bpf::places_in_source(module, line).into_iter();
                return Sifted { noise: places.map(|span| with_separator(module, span)).collect(), ..sifted };
            }
            LineKind::Item(kind) if !kind.is_symbol() => return sifted,
            _ => {}
        }
        for (kind, node) in module.attachments(line) {
            let span =
                with_separator(module, Span { start: node.span.start - kind.len() as u32 - 1, end: node.span.end });
            let counts = |item| !metadata::ignores_attachment(rules, kind) || self.roles.bpf_types.contains(&item);
            match node.target.item() {
                Some(item) if counts(item) && self.is_compared(item) => {
                    sifted.attachments.push(Attachment { kind, node, span });
                }
                _ => sifted.noise.push(span),
            }
        }
        sifted.attachments.sort_by_key(|attachment| attachment.kind);

        let has_signature = matches!(kind, LineKind::Instruction(Opcode::Call) | LineKind::Item(ItemKind::Function));
        let drops_attributes = has_signature && rules.ignores_some(Rule::Attributes);
        let drops_groups = has_signature && rules.ignores_all(Rule::Attributes);
        for slot in module.slots(line).iter().filter(|slot| module.str(slot.span).starts_with('#')) {
            if drops_groups || slot.target.item().is_some_and(|group| !self.is_compared(group)) {
                sifted.noise.push(with_separator(module, slot.span));
            }
        }
        if rules.ignores_some(Rule::Flags) {
            let flags = module.tokens(line.span).filter(|token| is_flag(token.text) && rules.ignores_flag(token.text));
            sifted.noise.extend(flags.map(|flag| with_separator(module, flag.span)));
        }
        if rules.ignores(Rule::Alignment) || drops_attributes {
            let tokens: Vec<Token> = module.tokens(line.span).collect();
            let own_alignment = own_alignment(&tokens, kind);
            if drops_attributes {
                let attributes = attributes(&tokens)
                    .filter(|&span| Some(span) != own_alignment && rules.ignores_attribute(module.str(span)));
                sifted.noise.extend(attributes.map(|span| with_separator(module, span)));
            }
            if rules.ignores(Rule::Alignment) {
                sifted.noise.extend(own_alignment.map(|span| with_separator(module, span)));
            }
        }
        match (self.purpose, kind) {
            (Purpose::MergeWithParameters, LineKind::Instruction(opcode)) => {
                sifted.noise.extend(possible_parameters(module, line, opcode))
            }
            (Purpose::Merge | Purpose::MergeWithParameters, LineKind::Item(ItemKind::Function)) => {
                let comdat = module
                    .slots(line)
                    .iter()
                    .map(|slot| slot.span)
                    .filter(|&span| module.str(span).starts_with("comdat"));
                let words =
                    module.tokens(line.span).filter(|token| LINKAGE.contains(&token.text)).map(|token| token.span);
                sifted.noise.extend(words.chain(comdat).map(|span| with_separator(module, span)));
            }
            _ => {}
        }
        sifted.noise.sort_unstable();
        sifted
    }
}

/// Widens a span over the `, ` or the space before it.
fn with_separator(module: &Module, span: Span) -> Span {
    let before = &module.text[..span.start as usize];
    let separator = [", ", " "].into_iter().find(|separator| before.ends_with(separator)).unwrap_or_default();
    Span { start: span.start - separator.len() as u32, end: span.end }
}

/// The `align N` of the instruction or symbol itself, as opposed to the attribute of that name.
fn own_alignment(tokens: &[Token], kind: LineKind) -> Option<Span> {
    let from = match kind {
        LineKind::Instruction(Opcode::Call) => return None,
        LineKind::Item(ItemKind::Function) => tokens.iter().position(|token| token.text.starts_with('@'))?,
        _ => 0,
    };
    let found = tokens[from..].windows(2).find(|pair| pair[0].depth == 0 && pair[0].text == "align")?;
    Some(found[0].span.through(found[1].span))
}

/// The attributes of the result and the parameters, in a call or a function's header.
fn attributes(tokens: &[Token]) -> impl Iterator<Item = Span> {
    // From the callee on, what is outside all brackets is about assembly, a section or the like.
    let callee =
        tokens.iter().position(|token| token.depth == 0 && (token.text == "asm" || token.text.starts_with('@')));
    (1..tokens.len()).filter_map(move |index| {
        let (token, rest) = (tokens[index], &tokens[index + 1..]);
        let is_keyword = ATTRIBUTES.contains(&token.text);
        let is_string = token.text.starts_with('"') && !matches!(tokens[index - 1].text, "(" | "[" | "," | "=");
        let is_in_signature = token.depth > 0 || callee.is_none_or(|callee| index < callee);
        let last = match rest.first().map(|next| next.text) {
            _ if !(is_in_signature && (is_keyword || is_string)) => return None,
            Some("(") => *rest[1..].iter().find(|close| close.depth == token.depth)?,
            Some("=") => *rest.get(1)?,
            Some(_) if token.text == "align" => rest[0],
            _ => token,
        };
        Some(token.span.through(last.span))
    })
}
