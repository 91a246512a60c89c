//! The rule `source-locations`: finds the files, lines, columns and function names that are stored for messages.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::metadata::is_debug_node;
use super::reporters::ReportedConstants;
use super::rust_location::{RustLocation, constant_value, string_at};
use crate::ir::{ItemId, ItemKind, Line, Module};
use crate::syntax::{Definition, Opcode, Operand, Span, Type, Value, ValueKind};

/// The `"file.c", 12` of an `assert` that a macro has expanded within the condition of another.
static NESTED_ASSERTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\\22[^\\]+\.\w+\\22, [0-9]+)[,)]").unwrap());
/// In ASan's description of a frame, the length and the line in a variable's `8 name:123`.
static STACK_VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" ([0-9]+) [^ :]+(:[0-9]+)").unwrap());

#[derive(Default)]
pub struct Locations {
    /// The text that only says where something is in the source, in order.
    pub spans: Vec<Span>,
    /// The constants that describe a location. A compiler merges equal ones, so they do not pair one to one.
    pub constants: FxHashSet<ItemId>,
    /// The strings that only locations use.
    pub strings: FxHashSet<ItemId>,
}

impl Locations {
    pub fn of(module: &Module) -> Locations {
        let ReportedConstants { locations: mut spans, conditions, records } = ReportedConstants::of(module);
        for record in only_used_within(module, &records) {
            if module.linkage(record) == "private"
                && let Some(Definition::Variable(view)) = module.view_of(record)
                && let Some(initializer) = &view.value
            {
                find_sanitizer_locations(initializer, &mut spans);
            }
        }
        for condition in only_used_within(module, &conditions) {
            if module.str(module.definition(condition)).contains("_assert") {
                find_in_string(module, condition, &NESTED_ASSERTION, &mut spans);
            }
        }
        let mut constants = FxHashSet::default();
        for variable in module.items_of(ItemKind::Variable).filter(|&variable| module.linkage(variable) == "private") {
            if module.name(variable).starts_with("___asan_gen_stack") {
                find_in_string(module, variable, &STACK_VARIABLE, &mut spans);
            } else if let Some(span) = location_by_content(module, variable) {
                spans.push(span);
                constants.insert(variable);
            }
        }
        spans.sort_unstable();
        let strings = only_used_within(module, &spans).into_iter().filter(|&it| is_literal(module, it)).collect();
        Locations { spans, constants, strings }
    }

    pub fn within(&self, line: Line) -> impl Iterator<Item = Span> {
        let first = self.spans.partition_point(|span| span.start < line.span.start);
        self.spans[first..].iter().copied().take_while(move |&span| line.span.contains(span))
    }
}

/// The variables that are named within these sorted spans, and nowhere else.
fn only_used_within(module: &Module, spans: &[Span]) -> FxHashSet<ItemId> {
    let (mut within, mut elsewhere) = (FxHashSet::default(), FxHashSet::default());
    if spans.is_empty() {
        return within;
    }
    for (_, item) in module.items.iter_enumerated().filter(|&(id, _)| !is_debug_node(module, id)) {
        let body = item.body.iter().flat_map(|body| &body.locals).filter(|local| local.opcode != Opcode::DebugRecord);
        for slot in body.map(|local| local.line).chain([item.line]).flat_map(|line| module.slots(line)) {
            let Some(used) = slot.target.item().filter(|&used| module.items[used].kind == ItemKind::Variable) else {
                continue;
            };
            let before = &spans[..spans.partition_point(|span| span.start <= slot.span.start)];
            let is_within = before.last().is_some_and(|span| span.contains(slot.span));
            if is_within {
                within.insert(used);
            } else {
                elsewhere.insert(used);
            }
        }
        let shared_uses = item.body.iter().flat_map(|body| body.shared.iter().flatten());
        elsewhere.extend(shared_uses.map(|used| used.item));
    }
    &within - &elsewhere
}

/// Whether a variable is a constant that no other module can miss. Windows gives each literal a comdat.
fn is_literal(module: &Module, variable: ItemId) -> bool {
    let Some(Definition::Variable(view)) = module.view_of(variable) else { return false };
    let is_discardable = matches!(module.linkage(variable), "private" | "internal")
        || (view.has_modifier("linkonce_odr") && view.has_modifier("unnamed_addr"));
    let has_section = view.attributes.iter().any(|attribute| attribute.name == "section");
    view.keyword == "constant" && is_discardable && !has_section
}

/// Finds what the groups of a pattern match in a constant string. The length in its type goes with them.
fn find_in_string(module: &Module, variable: ItemId, pattern: &Regex, spans: &mut Vec<Span>) {
    let Some(string) = constant_value(module, variable).filter(|it| matches!(it.kind, ValueKind::Bytes)) else {
        return;
    };
    let (start, known) = (string.span.start as usize, spans.len());
    for captures in pattern.captures_iter(string.text) {
        spans.extend(
            captures.iter().skip(1).flatten().map(|group| Span::new(start + group.start(), start + group.end())),
        );
    }
    if spans.len() > known
        && let Some(bracket) = module.text[..start].rfind('[')
    {
        spans.push(Span::new(bracket, start));
    }
}

/// Finds each `{ ptr @file, i32 LINE, i32 COLUMN }` in one of UBSan's records.
fn find_sanitizer_locations(constant: &Operand, spans: &mut Vec<Span>) {
    let ValueKind::Aggregate(fields) = &constant.value.kind else { return };
    let types: Vec<&Type> = fields.iter().map(|field| &field.ty).collect();
    if let [Type::Pointer(_), Type::Integer(32), Type::Integer(32)] = types[..] {
        spans.push(constant.value.span);
    } else {
        fields.iter().for_each(|field| find_sanitizer_locations(field, spans));
    }
}

/// The part of a private constant that its name, or its layout and content, show to be a location.
fn location_by_content(module: &Module, variable: ItemId) -> Option<Span> {
    let text = module.str(module.definition(variable));
    if module.name(variable).starts_with("___asan_gen_module") {
        return Some(module.definition(variable));
    }
    if RustLocation::of(module, variable).is_some() {
        return Some(constant_value(module, variable)?.span);
    }
    if text.contains(" { i32 0, i32 ") {
        return openmp_location(module, variable, &constant_value(module, variable)?);
    }
    None
}

/// The last two fields of an `ident_t`: the length and the address of a string like `;file;function;12;3;;`.
fn openmp_location(module: &Module, variable: ItemId, value: &Value) -> Option<Span> {
    let ValueKind::Aggregate(fields) = &value.kind else { return None };
    let [_, _, _, length, address] = &fields[..] else { return None };
    let string = string_at(module, module.target(module.items[variable].line, address.value.span)?.item()?)?;
    let inside = string.strip_prefix(b";")?.strip_suffix(b";;\0")?;
    let parts: Vec<&[u8]> = inside.rsplitn(4, |&byte| byte == b';').collect();
    let is_number = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let is_location = parts.len() == 4 && is_number(parts[0]) && is_number(parts[1]);
    let is_laid_out = fields[..4].iter().all(|field| field.ty == Type::Integer(32));
    (is_location && is_laid_out).then(|| length.span.through(address.span))
}
