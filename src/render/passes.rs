//! What only the commands about passes print.

use std::fmt;

use super::proof::write_verdict;
use super::stat::{write_cell, write_counts};
use super::terminal::{Role, Terminal};
use super::wording::{counted, grouped};
use crate::demangle::demangle;
use crate::diff::{Blamed, Cause, Chains, Conclusion, Diff, Entry, Parting, Pass, Section, Summary, Verdict};
use crate::pair::{Pair, Side};

/// The columns are of one width and the pass comes last, so that rows can be printed as they come.
pub fn write_table_head(out: &mut Terminal) -> fmt::Result {
    out.write_line(Role::Heading, "  instructions             lines")?;
    out.write_line(Role::Heading, " before    after    added  removed  changed")
}

/// `size` is in instructions, and is not known for a pass that the log has no dump of.
pub fn write_table_row(out: &mut Terminal, entry: &Entry, size: Option<Pair<usize>>) -> fmt::Result {
    Side::BOTH.into_iter().try_for_each(|side| write_cell(out, Role::Plain, size.map(|size| size[side])))?;
    write_counts(out, entry.diff().map(Diff::counts))?;
    out.write_line(if entry.is_same() { Role::Comment } else { Role::Plain }, &entry.heading().unwrap_or_default())
}

/// What `passes --prove` ends with. `is_whole` says whether no pass was left out.
pub fn write_chains(out: &mut Terminal, chains: &Chains, is_whole: bool) -> fmt::Result {
    let Some(steps) = chains.steps.describe() else { return Ok(()) };
    out.write_line(Role::Heading, &format!("steps: {steps}"))?;
    let (proved, open): (Vec<_>, Vec<_>) = chains.functions.iter().partition(|(_, gap)| gap.is_none());
    let extent = match &chains.blind_spot {
        Some(pass) => format!("at each step that could be compared, which pass {} could not", pass.title()),
        None if is_whole => "from first to last".to_owned(),
        None => "at each step of these passes".to_owned(),
    };
    out.write_line(
        Role::Heading,
        &format!("{} of {} proved {extent}", grouped(proved.len()), counted(chains.functions.len(), "function")),
    )?;
    for (name, gap) in proved.into_iter().chain(open) {
        out.write(Role::Plain, &format!("  {name}: "))?;
        match gap {
            Some(gap) => {
                out.write(gap.verdict.role(), &format!("{} at pass {}", gap.verdict.name(), gap.pass.title()))?
            }
            None => out.write(Verdict::Equivalent.role(), "proved")?,
        }
        out.end_with_comment(demangle(name).as_deref())?;
    }
    Ok(())
}

/// How large a function is in the end, and how many lines of it `--final` shows as different.
pub fn write_ending(out: &mut Terminal, Summary { function, sizes, lines, .. }: &Summary) -> fmt::Result {
    let ending = match lines {
        0 => "the same".to_owned(),
        _ => format!(
            "with {} on the left and {} on the right; {} {} (--final)",
            counted(sizes.left, "instruction"),
            grouped(sizes.right),
            counted(*lines, "line"),
            if *lines == 1 { "differs" } else { "differ" }
        ),
    };
    out.write(Role::Heading, &format!("function {function} ends {ending}"))?;
    out.end_with_comment(demangle(function).as_deref())
}

/// The passes that do more to a function on one side, with how many lines they change on each.
pub fn write_uneven(out: &mut Terminal, Summary { uneven, .. }: &Summary) -> fmt::Result {
    const MOST_ROWS: usize = 8;
    if !uneven.is_empty() {
        out.write_line(Role::Label, "   left    right  lines changed by")?;
    }
    for work in uneven.iter().take(MOST_ROWS) {
        for side in Side::BOTH {
            write_cell(out, Role::Line(side), Some(work.lines[side]))?;
        }
        out.write_line(Role::Plain, &work.pass)?;
    }
    match uneven.len().saturating_sub(MOST_ROWS) {
        0 => Ok(()),
        more => out.write_line(Role::Comment, &format!("{:18}and {more} more, with less effect", "")),
    }
}

pub fn write_parting(out: &mut Terminal, parting: &Parting, is_text_diff: bool) -> fmt::Result {
    let how = if parting.shared.is_some() { "part" } else { "differ from the start" };
    let note = if is_text_diff { " (text diff: not valid IR by itself)" } else { "" };
    out.write(Role::Heading, &format!("function {}: the pipelines {how}{note}", parting.function))?;
    out.end_with_comment(demangle(&parting.function).as_deref())?;
    if let Some(shared) = &parting.shared {
        write_sides(out, "last shared state", shared, "after pass", "the start")?;
        write_sides(
            out,
            "next",
            &parting.next,
            "pass",
            if parting.set_aside.is_empty() { "no further change" } else { "no such pass" },
        )?;
    }
    match &parting.meeting {
        Some(meeting) => write_sides(out, "they meet again", meeting, "after pass", "the start"),
        None if parting.set_aside.is_empty() => out.write_line(Role::Label, "  they never meet again"),
        None => {
            let rules = parting.set_aside.join(",");
            out.write_line(
                Role::Label,
                &format!("  they are followed further as with --ignore {rules}, which hides this"),
            )
        }
    }
}

fn write_sides(
    out: &mut Terminal,
    label: &str,
    passes: &Pair<Option<Pass>>,
    lead: &str,
    otherwise: &str,
) -> fmt::Result {
    out.write_line(Role::Label, &format!("  {label}:"))?;
    Side::BOTH.into_iter().try_for_each(|side| {
        out.write(Role::Line(side), &format!("    {:7}", format!("{}:", side.name())))?;
        let pass = passes[side].as_ref().map(|pass| format!("{lead} {}", pass.title()));
        out.write_line(Role::Plain, pass.as_deref().unwrap_or(otherwise))
    })
}

/// `commands` are for the last good limit and the first bad one.
pub fn write_reproduction(out: &mut Terminal, heading: &str, commands: &Pair<String>) -> fmt::Result {
    out.end_line()?;
    out.write_line(Role::Heading, heading)?;
    [(Side::Left, "good"), (Side::Right, "bad")].into_iter().try_for_each(|(side, verdict)| {
        out.write(Role::Plain, &format!("  {}", commands[side]))?;
        out.write_line(Role::Line(side), &format!("  # {verdict}"))
    })
}

/// `proved` are the functions whose verdicts the diff before this has not shown. Where the run does not tell the cause,
/// the proofs may.
pub fn write_cause(out: &mut Terminal, cause: &Cause, conclusion: &Conclusion, proved: &[Section]) -> fmt::Result {
    out.end_line()?;
    proved.iter().try_for_each(|section| write_verdict(out, section, "  "))?;
    let is_witnessed = matches!(conclusion, Conclusion::Miscompiled | Conclusion::MayBeMiscompiled);
    let blamed = match cause.blamed {
        Blamed::Pass => "the pass",
        Blamed::Unknown if is_witnessed => "the pass",
        Blamed::Program => "the program",
        Blamed::CodeGeneration => "code generation",
        Blamed::Unknown => "unknown",
    };
    out.write_line(Role::Heading, &format!("cause: {blamed}"))?;
    let of_run = if cause.blamed == Blamed::Unknown && is_witnessed { &[][..] } else { &cause.evidence };
    let of_proofs = if cause.blamed == Blamed::Unknown { lines_of(conclusion) } else { Vec::new() };
    of_run.iter().chain(&of_proofs).try_for_each(|line| out.write_line(Role::Plain, &format!("  {line}")))
}

fn lines_of(conclusion: &Conclusion) -> Vec<String> {
    const ENTITLED: &str = "The pass was entitled to this change.";
    const MOST_LINES: usize = 6;
    let mut lines = vec![match conclusion {
        Conclusion::Miscompiled => "This is a bug in the compiler: the pass changed what the function does.".into(),
        Conclusion::MayBeMiscompiled => {
            "This is a bug in the compiler, unless the rest of the module rules out the witness.".into()
        }
        Conclusion::UsedPromise => format!("{ENTITLED} Check that the program keeps the promise in the verdict."),
        Conclusion::ReliedOn(promise) => {
            format!("{ENTITLED} It relied on `{}`; check that the program keeps that promise:", promise.word)
        }
        Conclusion::Preserved => {
            format!("{ENTITLED} Either the program has undefined behaviour, or code generation mishandles the result.")
        }
        Conclusion::Unknown => "No proof tells whether the pass or the program is at fault.".into(),
    }];
    if let Conclusion::ReliedOn(promise) = conclusion {
        lines.extend(promise.lines.iter().take(MOST_LINES).map(|line| format!("  {line}")));
        lines
            .extend(promise.lines.len().checked_sub(MOST_LINES + 1).map(|more| format!("  ... and {} more", more + 1)));
        lines.push("The change shows on an input that breaks it:".to_owned());
        let witness = promise.without.proof.as_ref().map(|proof| proof.lines().1).unwrap_or_default();
        lines.extend(witness.iter().map(|line| format!("  {line}")));
    }
    lines
}
