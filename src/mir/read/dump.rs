//! Reads what `-print-after` and its kin print of machine functions.

use anyhow::{Result, bail};

use super::{Printed, PrintedFunction};
use crate::mir::words::{is_label, without_slot_index};
use crate::rules::{Rule, Rules};

pub const DUMP_START: &str = "# Machine code for function ";
pub const DUMP_END: &str = "# End machine code for function ";

/// Lines that only say what follows, or that nothing does.
const HEADINGS: [&str; 6] = [
    "Frame Objects:",
    "Jump Tables:",
    "Constant Pool:",
    "save/restore points:",
    "save points are empty",
    "restore points are empty",
];

/// The function whose dump starts with `line`.
pub fn dumped_name(line: &str) -> Option<&str> {
    first_line(line).map(|(name, _)| name)
}

/// The name and the properties.
fn first_line(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix(DUMP_START)?.rsplit_once(':')
}

pub fn read(text: &str, rules: Rules) -> Result<Printed> {
    let mut functions = Vec::new();
    let mut lines = text.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let Some((name, properties)) = first_line(line) else {
            if line.trim_ascii().is_empty() || line.starts_with('#') {
                continue;
            }
            bail!("line {number} is no part of a machine function; `irdiff passes --codegen` reads a whole log");
        };
        let mut inside = Vec::new();
        loop {
            match lines.next() {
                Some((line, _)) if line.starts_with(DUMP_END) => break,
                Some((line, _)) if !line.starts_with(DUMP_START) => inside.push(without_slot_index(line)),
                _ => bail!("the dump of {name}, from line {number} on, is cut off before its end"),
            }
        }
        functions.push(function(name, properties, &inside, rules));
    }
    Ok(Printed { ir: String::new(), functions })
}

fn function(name: &str, flags: &str, lines: &[&str], rules: Rules) -> PrintedFunction {
    let (head, body) = lines.split_at(lines.iter().position(|line| is_label(line)).unwrap_or(lines.len()));
    let is_noise = |flag: &str| flag == "TracksDebugUserValues" && rules.ignores(Rule::DebugInfo);
    let flags: Vec<&str> = flags.split(',').map(str::trim_ascii).filter(|flag| !is_noise(flag)).collect();
    let mut properties = vec![format!("properties: {}", flags.join(", "))];

    let fixed_objects = head.iter().filter(|line| line.starts_with("fi#-")).count();
    for line in head.iter().filter(|line| !line.is_empty() && !HEADINGS.contains(line)) {
        properties.push(declaration(line, fixed_objects).unwrap_or_else(|| (*line).to_owned()));
    }
    PrintedFunction { name: name.to_owned(), properties, body: body.join("\n") }
}

/// A line about `fi#0` or `cp#0`, under the name that instructions use.
fn declaration(line: &str, fixed_objects: usize) -> Option<String> {
    let (name, rest) = line.split_once(':')?;
    let name = match name.split_once('#')? {
        ("cp", number) => format!("%const.{number}"),
        ("fi", number) => match number.strip_prefix('-') {
            Some(below) => format!("%fixed-stack.{}", fixed_objects.checked_sub(below.parse().ok()?)?),
            None => format!("%stack.{number}"),
        },
        _ => return None,
    };
    Some(format!("{name}:{rest}"))
}
