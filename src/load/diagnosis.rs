//! Turns LLVM's complaint about an input into one that says what to do.

use std::path::Path;

use anyhow::anyhow;
use regex::bytes::Regex;

use super::llvm::{self, Complaint, Llvm};
use super::writer::Writer;
use super::{Source, containers};

/// Why an input has not been printed.
pub enum Refusal {
    Complaint(Complaint),
    /// See [`keys`](super::keys).
    AmbiguousKey(Vec<u8>),
    /// It says that a later LLVM wrote it than the one that was to read it.
    TooNew,
}

pub fn explain(source: &Source, writer: Option<Writer>, llvm: &Llvm, refusal: &Refusal) -> anyhow::Error {
    let written_by = writer.map(|writer| writer.major);
    let name = &source.name;
    match (refusal, containers::members_of(source)) {
        (Refusal::AmbiguousKey(key), _) => anyhow!(
            "{name}: cannot read the module as LLVM prints it: it prints `{}` without escapes, which is ambiguous",
            key.escape_ascii()
        ),
        (_, Err(error)) => error,
        (_, Ok(Some(unpacked))) => {
            anyhow!(
                "{name} is an archive, or bitcode with several modules ({} in all), where one module is needed",
                unpacked.members.len()
            )
        }
        (Refusal::TooNew, Ok(None)) => anyhow!("{name}: {}", too_new(written_by.unwrap_or_default(), llvm)),
        (Refusal::Complaint(Complaint(complaint)), Ok(None)) => explain_complaint(source, written_by, llvm, complaint),
    }
}

fn explain_complaint(source: &Source, written_by: Option<u32>, llvm: &Llvm, complaint: &str) -> anyhow::Error {
    let name = &source.name;
    if let Some(kind) = infer::get(source.content())
        .filter(|kind| !source.is_bitcode() && kind.matcher_type() != infer::MatcherType::Text)
    {
        return match kind.extension() {
            "elf" | "mach" | "obj" | "exe" | "dll" | "wasm" => {
                anyhow!("{name} is not LLVM IR: it seems to be an object file or a program. {HOW_TO_GET_IR}")
            }
            extension => anyhow!("{name} is not LLVM IR: it seems to be a .{extension} file"),
        };
    }
    let advice = if source.is_bitcode() {
        Some(about_bitcode(written_by, llvm))
    } else {
        about_text(source, written_by.filter(|&major| major != llvm.major()), llvm, complaint)
    };
    anyhow!(
        "{name}{}{}",
        around_the_caret(complaint),
        advice.map(|advice| format!("\nnote: {advice}")).unwrap_or_default()
    )
}

const HOW_TO_GET_IR: &str = "`clang -S -emit-llvm` and `rustc --emit=llvm-ir` write IR";

fn about_bitcode(written_by: Option<u32>, llvm: &Llvm) -> String {
    let damaged = "the bitcode seems to be truncated or damaged";
    match written_by {
        Some(_) => damaged.to_owned(),
        None => format!("{damaged}, unless it is from a later LLVM than {}; --llvm PATH names one", llvm.version()),
    }
}

fn too_new(major: u32, llvm: &Llvm) -> String {
    if matches!(llvm::named(), Ok(Some(_))) {
        return format!("it was written by LLVM {major}, and --llvm or IRDIFF_LLVM names {llvm}");
    }
    let failures = llvm::newer().err().unwrap_or_default().iter().map(|failure| format!("\nnote: {failure}"));
    format!(
        "it was written by LLVM {major}, and irdiff found no libLLVM or opt that new (--llvm PATH names one){}",
        failures.collect::<String>()
    )
}

/// `written_by` is its version of LLVM, if that is known and not the one that refuses it.
fn about_text(source: &Source, written_by: Option<u32>, llvm: &Llvm, complaint: &str) -> Option<String> {
    let (text, reason) = (source.content(), complaint.lines().next()?);
    let has = |pattern: &str| Regex::new(&format!("(?m-u){pattern}")).is_ok_and(|regex| regex.is_match(text));
    let extension = Path::new(&source.name).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let source_language = match extension {
        "c" | "h" => Some("C"),
        "cc" | "cpp" | "cxx" | "hpp" => Some("C++"),
        "rs" => Some("Rust"),
        _ if has(r"^\s*#\s*include\b|^(static |unsigned )*(int|void) \w+\(") => Some("C or C++"),
        _ => None,
    };
    let may_be_fragment = ["undefined value '@", "undefined metadata", "undefined type", "undefined comdat", "sized"];
    let is_undefined = may_be_fragment.iter().any(|words| reason.contains(words));
    let or_as_written =
        if llvm::allows_incomplete_ir() { "" } else { "; --allow-incomplete-ir compares it as written" };
    Some(match (source_language, written_by) {
        (Some(language), _) => format!("this seems to be {language} source, not LLVM IR; {HOW_TO_GET_IR}"),
        _ if has(r"^(; )?\*\*\* IR Dump ") && !is_undefined => {
            "this seems to be a pass log; `irdiff passes` reads those".to_owned()
        }
        _ if has(r"^body: +\|") => "this seems to be Machine IR, which this command does not read".to_owned(),
        _ if has(r"^<<<<<<< ") => "the file has the markers of a merge conflict".to_owned(),
        _ if has(r"^version https://git-lfs") => {
            "this is a Git LFS pointer; `git lfs pull` fetches the file".to_owned()
        }
        _ if has(r"^\s*\.(text|globl|file|section)\b") => {
            format!("this seems to be assembly, not LLVM IR; {HOW_TO_GET_IR}")
        }
        _ if is_undefined && !llvm::allows_incomplete_ir() => {
            "if this is a fragment, as from Compiler Explorer, try --allow-incomplete-ir".to_owned()
        }
        (_, Some(major)) if major > llvm.major() => too_new(major, llvm) + or_as_written,
        _ if written_by.is_some() || reason.contains("no longer supported") => {
            let (writer, suffix) = written_by.map_or(("an older LLVM".to_owned(), String::new()), |major| {
                (format!("LLVM {major}"), format!("-{major}"))
            });
            format!(
                "it was written by {writer}, and LLVM {} may no longer take its syntax; bitcode stays readable, so assemble it with that version's `llvm-as{suffix}` and compare the result{or_as_written}",
                llvm.version()
            )
        }
        _ if memchr::memchr(0, text).is_some() => {
            "this seems to be binary data, or UTF-16 with no byte-order mark".to_owned()
        }
        _ if !llvm::allows_incomplete_ir() && has("^define ") => {
            "if it is from a later LLVM, --llvm PATH names that; --allow-incomplete-ir compares text that LLVM refuses, as it is written".to_owned()
        }
        _ => return None,
    })
}

/// Cuts a very long line of the file down to the part around the caret.
fn around_the_caret(complaint: &str) -> String {
    const MARGIN: usize = 100;
    let &[reason, line, caret] = &complaint.lines().collect::<Vec<_>>()[..] else { return complaint.to_owned() };
    if line.len() <= 2 * MARGIN {
        return complaint.to_owned();
    }
    let start = line.floor_char_boundary(caret.len().saturating_sub(MARGIN));
    format!(
        "{reason}\n{}\n{}",
        &line[start..line.floor_char_boundary(start + 2 * MARGIN)],
        caret.get(start..).unwrap_or(caret)
    )
}
