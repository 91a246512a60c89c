//! Reads a `.mir` file: a YAML document with an IR module, and then one for each machine function.

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::yaml::{self, Value};
use super::{Printed, PrintedFunction, statements};
use crate::rules::{Rule, Rules};

/// The lists whose entries have an `id`, and how instructions refer to one.
const DECLARATIONS: [(&str, &str); 5] = [
    ("registers", "%"),
    ("stack", "%stack."),
    ("fixedStack", "%fixed-stack."),
    ("constants", "%const."),
    ("jumpTable.entries", "%jump-table."),
];

enum Document {
    Ir(String),
    Function(PrintedFunction),
}

pub fn read(text: &str, rules: Rules) -> Result<Printed> {
    let read_part = |(part, lines_before)| {
        let values = yaml::parse(part, lines_before)?.into_iter().filter(|value| !value.is_empty());
        values.map(|value| document(value, part, lines_before, rules)).collect::<Result<Vec<_>>>()
    };
    let parts: Vec<Result<Vec<Document>>> = split(text).into_par_iter().map(read_part).collect();
    let mut printed = Printed::default();
    for part in parts {
        for document in part? {
            match document {
                Document::Function(function) => printed.functions.push(function),
                Document::Ir(ir) => {
                    ensure!(printed.ir.is_empty(), "it has more than one IR module");
                    printed.ir = ir;
                }
            }
        }
    }
    Ok(printed)
}

/// Cuts before each `---`, so that the parts can be read at once. Each comes with the number of lines before it.
fn split(text: &str) -> Vec<(&str, usize)> {
    let ends = memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|newline| newline + 1).chain([text.len()]);
    let (mut parts, mut start, mut lines) = (Vec::new(), 0, 0);
    for end in ends {
        // A directive such as `%YAML 1.2` says nothing here, and is no document by itself.
        if !text[start..end].lines().all(|line| line.trim_ascii().is_empty() || line.starts_with(['%', '#'])) {
            parts.push((&text[start..end], lines));
        }
        lines += memchr::memchr_iter(b'\n', &text.as_bytes()[start..end]).count();
        start = end;
    }
    parts
}

fn document(value: Value, part: &str, lines_before: usize, rules: Rules) -> Result<Document> {
    let line = lines_before + 1;
    let fields = match value {
        // Blank lines keep the positions in LLVM's errors true.
        Value::Scalar(ir) if part.lines().next().is_some_and(|first| first.contains('|')) => {
            return Ok(Document::Ir("\n".repeat(line) + &ir));
        }
        Value::Map(fields) => fields,
        _ => bail!("line {line}: this document is neither an IR module nor a machine function"),
    };
    let mut function = PrintedFunction::default();
    let mut name = None;
    for (key, value) in fields {
        match (key.as_str(), value) {
            ("name", Value::Scalar(text)) if name.is_none() => name = Some(text),
            ("body", Value::Scalar(text)) => function.body.push_str(&statements::one_to_a_line(&text)),
            // Without this key, the registers are those of the calling convention.
            ("calleeSavedRegisters", none) if none.is_empty() => function.properties.push(format!("{key}: []")),
            (key, value) => add_property(&mut function.properties, key, value, rules),
        }
    }
    let Some(name) = name else { bail!("line {line}: this machine function has no `name`") };
    Ok(Document::Function(PrintedFunction { name, ..function }))
}

/// Adds a line for each scalar in `value` and each entry of a list. An empty value is the same as none.
fn add_property(properties: &mut Vec<String>, path: &str, value: Value, rules: Rules) {
    if is_left_out(path, &value, rules) {
        return;
    }
    match value {
        Value::Map(fields) => {
            for (key, value) in fields {
                add_property(properties, &format!("{path}.{key}"), value, rules);
            }
        }
        Value::List(members) if path == "machineMetadataNodes" => {
            properties.extend(members.iter().map(Value::to_string));
        }
        Value::List(members) if members.iter().all(|member| matches!(member, Value::Map(_))) => {
            properties.extend(members.into_iter().filter_map(|member| entry(path, member, rules)));
        }
        value => properties.push(format!("{path}: {value}")),
    }
}

fn entry(list: &str, entry: Value, rules: Rules) -> Option<String> {
    let Value::Map(mut fields) = entry else { return None };
    fields.retain(|(key, value)| !is_left_out(key, value, rules));
    // A call site is there for the debugger, unless it says what types of function it may call.
    if list == "callSites" && rules.ignores(Rule::DebugInfo) && fields.iter().all(|(key, _)| key != "calleeTypeIds") {
        return None;
    }
    for (key, value) in &mut fields {
        if key == "bb" {
            *value = Value::Scalar(format!("%bb.{value}"));
        }
    }
    let prefix = DECLARATIONS.iter().find(|(name, _)| *name == list);
    let Some(((_, prefix), id)) = prefix.zip(fields.iter().position(|(key, _)| key == "id")) else {
        return Some(format!("{list}: {}", Value::Map(fields)));
    };
    let (_, id) = fields.remove(id);
    // A stack object has the name of its `alloca`, which is noise like that of any value.
    fields.retain(|(key, _)| key != "name");
    Some(format!("{prefix}{id}: {}", Value::Map(fields)))
}

fn is_left_out(key: &str, value: &Value, rules: Rules) -> bool {
    let is_debug_info = key.starts_with("debug-info-")
        || matches!(key, "debugInstrRef" | "tracksDebugUserValues" | "debugValueSubstitutions" | "entry_values");
    value.is_empty() || (is_debug_info && rules.ignores(Rule::DebugInfo))
}
