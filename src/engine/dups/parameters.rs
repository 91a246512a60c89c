//! The table of the constants in which the members of a group differ.

use rustc_hash::FxHashMap;

use super::program::{Definition, Program};
use crate::diff::Parameter;
use crate::engine::check::{Classes, Equality};
use crate::engine::map::BodyMap;
use crate::ir::{Line, LocalId, Module};
use crate::lists::zip;
use crate::pair::{Pair, Side};
use crate::rules::{Form, NormalModule, Outline};
use crate::syntax::Span;

/// One member's constants, in the order in which the group's first member has them.
pub type Row = Vec<Constant>;

pub struct Constant {
    text: String,
    /// Its text less its references, and their classes.
    identity: (String, Vec<u64>),
    /// The first member's instruction.
    instruction: String,
}

/// The right function's constants, if the two are otherwise the same.
pub fn if_same(program: &mut Program, functions: Pair<Definition>) -> Option<Row> {
    program.compare(functions, |modules, map, classes, finding| {
        let body_map = map.bodies.get(&functions.left.function).filter(|_| finding.is_none())?;
        let bodies = Pair::from_fn(|side| modules[side].body(functions[side].function)).both()?;
        Some(constants(modules, body_map.outlines(bodies).as_ref(), body_map, classes))
    })
}

fn constants(modules: Pair<&NormalModule>, outlines: Pair<&Outline>, map: &BodyMap, classes: Pair<&Classes>) -> Row {
    let equality = Equality::new(classes).within(outlines.map(Outline::function), map);
    let all = Pair::from_fn(|side| modules[side].parameters_in(outlines[side].function()));
    let within = |side: Side, span: Span| {
        let from = all[side].partition_point(|&(constant, _)| constant.start < span.start);
        all[side][from..].iter().take_while(move |&&(constant, _)| span.contains(constant))
    };
    let mut corresponding: Vec<Pair<(Span, LocalId)>> = Vec::new();
    for pair in map.locals.pairs().filter(|_| !all.left.is_empty()) {
        let Some(forms) = Pair::from_fn(|side| outlines[side].form(pair[side])).both() else { continue };
        let entries = forms.map(|form: Form| form.entries().map(|entry| entry.source).collect::<Vec<_>>());
        let in_head = |side: Side| {
            let mut in_entries: Vec<Span> =
                entries[side].iter().flat_map(|&entry| within(side, entry)).map(|&(constant, _)| constant).collect();
            in_entries.sort_unstable();
            within(side, forms[side].head().source)
                .copied()
                .filter(move |(constant, _)| in_entries.binary_search(constant).is_err())
        };
        corresponding.extend(zip(Pair::from_fn(in_head)));
        for positions in equality.at(outlines.left.opcode(pair.left)).equal_entries(forms) {
            corresponding.extend(zip(Pair::from_fn(|side| within(side, entries[side][positions[side]]).copied())));
        }
    }
    corresponding.sort_unstable();
    let constant = |pair: Pair<(Span, LocalId)>| {
        let lines = Pair::from_fn(|side| outlines[side].function().locals[pair[side].1].whole_line());
        Constant {
            text: modules.right.module.str(pair.right.0).to_owned(),
            identity: identity(modules.right.module, lines.right, pair.right.0, classes.right),
            instruction: modules.left.module.str(lines.left.span).split_whitespace().collect::<Vec<_>>().join(" "),
        }
    };
    corresponding.into_iter().map(constant).collect()
}

fn identity(module: &Module, line: Line, mut constant: Span, classes: &Classes) -> (String, Vec<u64>) {
    let (mut text, mut references, whole) = (String::new(), Vec::new(), constant);
    for slot in module.slots(line).iter().filter(|slot| whole.contains(slot.span)) {
        text.push_str(module.str(Span { end: slot.span.start, ..constant }));
        references.extend(slot.target.item().map(|item| classes[item]));
        constant.start = slot.span.end;
    }
    (text + module.str(constant), references)
}

/// The columns in which the rows differ. Columns that are equal to each other are one parameter.
pub fn table(rows: &[Row]) -> Vec<Parameter> {
    let (mut parameters, mut known): (Vec<Parameter>, FxHashMap<Vec<_>, usize>) = Default::default();
    for column in 0..rows.iter().map(Vec::len).min().unwrap_or(0) {
        let identities: Vec<_> = rows.iter().map(|row| &row[column].identity).collect();
        if identities.iter().all(|identity| *identity == identities[0]) {
            continue;
        }
        let index = *known.entry(identities).or_insert_with(|| {
            let values = rows.iter().map(|row| row[column].text.clone()).collect();
            parameters.push(Parameter { instruction: rows[0][column].instruction.clone(), uses: 0, values });
            parameters.len() - 1
        });
        parameters[index].uses += 1;
    }
    parameters
}
