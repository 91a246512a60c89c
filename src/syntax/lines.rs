//! What kind of line a line of IR is, judged from its first few tokens.

use super::{Span, Token, debug_info, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Nothing but white space or a comment.
    Blank,
    /// `source_filename`, `target triple`, `target datalayout` or `module asm`.
    Setting,
    Type,
    Comdat,
    Variable,
    /// An alias or an ifunc.
    Alias,
    Declare,
    /// The header of a function that has a body.
    Define,
    AttributeGroup,
    NamedMetadata,
    Node,
    /// An entry of a ThinLTO summary, as in `^0 = module: ...`.
    Summary,
    Label,
    Instruction,
    DebugRecord,
    /// The brace that closes a function.
    EndOfBody,
    /// Not IR, or not the start of anything, as a case of a `switch` is.
    Unknown,
}

/// The kind of a line, and the span of the name that it defines, which counts from `offset`.
///
/// The name has its sigil; that of a setting is its keywords. It is empty if the line defines none.
pub fn classify(line: &str, offset: u32) -> (LineKind, Span) {
    let nameless = |kind| (kind, Span { start: offset, end: offset });
    let named = |kind, name: Option<Token>| name.map_or(nameless(LineKind::Unknown), |name| (kind, name.span));
    let mut words = tokens(line, offset);
    let Some(first) = words.next().filter(|first| first.text != ";") else { return nameless(LineKind::Blank) };
    let second = words.next();
    let is_symbol = |word: &Token| word.text.starts_with('@');
    match (first.text, second.map_or("", |second| second.text)) {
        (_, ":") => (LineKind::Label, first.span),
        ("source_filename", "=") => (LineKind::Setting, first.span),
        ("target", "triple" | "datalayout") | ("module", "asm") => {
            (LineKind::Setting, first.span.through(second.unwrap_or(first).span))
        }
        ("define", _) => named(LineKind::Define, words.find(is_symbol)),
        ("declare", _) => named(LineKind::Declare, words.find(is_symbol)),
        ("attributes", _) => named(LineKind::AttributeGroup, second.filter(|name| name.text.starts_with('#'))),
        ("}", "" | ";") => nameless(LineKind::EndOfBody),
        ("^", _) => nameless(LineKind::Summary),
        (name, "=") => (defined_by(name, words), first.span),
        (word, _) if debug_info::is_record(word.as_bytes()) => nameless(LineKind::DebugRecord),
        (word, _) if may_have_no_result(word) => nameless(LineKind::Instruction),
        _ => nameless(LineKind::Unknown),
    }
}

/// What `name = rest` defines.
fn defined_by<'t>(name: &str, mut rest: impl Iterator<Item = Token<'t>>) -> LineKind {
    match name.as_bytes() {
        [b'@', ..] => rest
            .find_map(|word| match word.text {
                "global" | "constant" => Some(LineKind::Variable),
                "alias" | "ifunc" => Some(LineKind::Alias),
                _ => None,
            })
            .unwrap_or(LineKind::Unknown),
        [b'%', ..] if rest.next().is_some_and(|word| word.text == "type") => LineKind::Type,
        [b'%', ..] => LineKind::Instruction,
        [b'$', ..] => LineKind::Comdat,
        [b'!', b'0'..=b'9', ..] => LineKind::Node,
        [b'!', ..] => LineKind::NamedMetadata,
        _ => LineKind::Unknown,
    }
}

fn may_have_no_result(keyword: &str) -> bool {
    matches!(keyword, "store" | "fence" | "call" | "tail" | "musttail" | "notail" | "invoke" | "callbr")
        || matches!(
            keyword,
            "ret" | "br" | "switch" | "indirectbr" | "unreachable" | "resume" | "catchret" | "cleanupret"
        )
}

/// Whether a line that LLVM printed goes on with the instruction above it, as the cases of a `switch` do.
///
/// The printer indents instructions by two, and their further lines by more. So it does debug records.
pub fn continues_instruction(printed: &[u8]) -> bool {
    printed.starts_with(b"  ]") || (printed.starts_with(b"   ") && !printed.starts_with(b"    #"))
}
