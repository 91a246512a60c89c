//! The functions of C libraries and sanitizers that are told a place in the source.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, ItemId, ItemKind, Line, LocalId, Module, Ref};
use crate::syntax::{Call, Opcode, Operand, Span, Type, unquote};

/// A letter for each parameter: `F` is the file, `L` the line, `N` the function's name, `C` the text of the
/// condition, and `i` any other integer.
const ASSERTIONS: &[(&str, &str)] = &[
    ("__assert_fail", "CFLN"),                         // glibc, musl
    ("__assert_perror_fail", "iFLN"),                  // glibc
    ("__assert_rtn", "NFLC"),                          // Darwin
    ("_assert", "CFL"),                                // Windows
    ("_wassert", "CFL"),                               // Windows
    ("__assert_func", "FLNC"),                         // newlib
    ("__assert2", "FLNC"),                             // Android, OpenBSD
    ("__assert13", "FLNC"),                            // NetBSD
    ("__assert_c99", "CFLN"),                          // Solaris
    ("__assert", "NFLC"),                              // FreeBSD
    ("__assert", "FLC"),                               // Android, newlib
    ("__assert", "CFL"),                               // Solaris, AIX
    ("__assertfail", "CFLNi"),                         // CUDA
    ("_ZSt21__glibcxx_assert_failPKciS0_S0_", "FLNC"), // libstdc++
];

const UBSAN: &str = "__ubsan_handle_";

/// What an argument of such a function is.
#[derive(Clone, Copy, PartialEq)]
enum ArgumentRole {
    /// A file, a line or a function's name.
    Location,
    /// The text of an assertion.
    Condition,
    /// The address of a record that has locations in it.
    Record,
    Other,
}

pub fn is_reporter(module: &Module, item: ItemId) -> bool {
    let name = unquote(module.name(item));
    // A name with two underscores is the C library's even where the module holds that library too.
    module.items[item].kind == ItemKind::Function
        && (module.is_declaration(item) || name.starts_with("__"))
        && (name.starts_with(UBSAN) || ASSERTIONS.iter().any(|&(known, _)| known == name))
}

/// What each argument of a call to a reporter is. Empty if the call has not the expected types.
fn roles_of_arguments(call: &Call) -> Vec<ArgumentRole> {
    let name = unquote(&call.callee.text[1..]);
    if let Some(check) = name.strip_prefix(UBSAN) {
        // These two are also told where the `return` is.
        let has_two_records = check.starts_with("nonnull_return") || check.starts_with("nullability_return");
        return vec![ArgumentRole::Record; 1 + usize::from(has_two_records)];
    }
    let fits = |letters: &str| {
        let mut types = letters.chars().zip(&call.arguments);
        letters.len() == call.arguments.len()
            && types.all(|(letter, argument)| matches!(letter, 'L' | 'i') == matches!(argument.ty, Type::Integer(_)))
    };
    let signature = ASSERTIONS.iter().find(|&&(known, letters)| known == name && fits(letters));
    let argument = |letter: char| match letter {
        'F' | 'L' | 'N' => ArgumentRole::Location,
        'C' => ArgumentRole::Condition,
        _ => ArgumentRole::Other,
    };
    signature.map_or_else(Vec::new, |(_, letters)| letters.chars().map(argument).collect())
}

/// The constants that are passed to reporters, by what they are. The last two lists are sorted.
#[derive(Default)]
pub struct ReportedConstants {
    pub locations: Vec<Span>,
    pub conditions: Vec<Span>,
    pub records: Vec<Span>,
}

impl ReportedConstants {
    pub fn of(module: &Module) -> ReportedConstants {
        let mut found = ReportedConstants::default();
        let reporters: FxHashSet<ItemId> =
            module.items_of(ItemKind::Function).filter(|&item| is_reporter(module, item)).collect();
        if !reporters.is_empty() {
            for function in module.items.iter().filter_map(|item| item.body.as_ref()) {
                found.search(module, function, &reporters);
            }
        }
        found.conditions.sort_unstable();
        found.records.sort_unstable();
        found
    }

    fn search(&mut self, module: &Module, function: &Function, reporters: &FxHashSet<ItemId>) {
        let mut pending: Vec<(Line, Operand, ArgumentRole)> = Vec::new();
        for call in function.locals.iter().filter(|local| local.opcode == Opcode::Call) {
            let callee = module.callee(call.line).and_then(|callee| callee.target.item());
            if callee.is_some_and(|callee| reporters.contains(&callee))
                && let Some(view) = module.view(call)
                && let Some(passed) = view.call()
            {
                let arguments = passed.arguments.iter().zip(roles_of_arguments(passed));
                pending.extend(arguments.map(|(operand, role)| (call.line, operand.clone(), role)));
            }
        }
        pending.retain(|&(.., role)| role != ArgumentRole::Other);

        // Where LLVM has merged two calls, a phi or a `select` chooses the argument.
        let mut other_uses: Option<FxHashMap<LocalId, usize>> = None;
        while let Some((line, operand, role)) = pending.pop() {
            let Some(Ref::Local(local)) = module.target(line, operand.value.span) else {
                match role {
                    ArgumentRole::Location => self.locations.push(operand.span),
                    ArgumentRole::Condition => self.conditions.push(operand.span),
                    ArgumentRole::Record => self.records.push(operand.span),
                    ArgumentRole::Other => {}
                }
                continue;
            };
            let count = other_uses.get_or_insert_with(|| use_counts(module, function)).entry(local).or_default();
            *count = count.wrapping_sub(1);
            if *count == 0 {
                let chooser = &function.locals[local];
                pending.extend(choices(module, function, local).into_iter().map(|choice| (chooser.line, choice, role)));
            }
        }
    }
}

fn use_counts(module: &Module, function: &Function) -> FxHashMap<LocalId, usize> {
    let mut counts = FxHashMap::default();
    for user in function.locals.iter().filter(|local| local.opcode != Opcode::DebugRecord) {
        for used in module.slots(user.line).iter().filter_map(|slot| slot.target.local()) {
            *counts.entry(used).or_default() += 1;
        }
    }
    counts
}

/// The values among which a phi or a `select` chooses.
fn choices<'m>(module: &'m Module, function: &Function, local: LocalId) -> Vec<Operand<'m>> {
    let instruction = &function.locals[local];
    if !instruction.opcode.is_instruction() {
        return Vec::new();
    }
    match module.view(instruction) {
        Some(view) if view.keyword.text == "phi" => view.operands.into_iter().step_by(2).collect(),
        Some(view) if view.keyword.text == "select" => view.operands.into_iter().skip(1).collect(),
        _ => Vec::new(),
    }
}
