//! The directives of lit and FileCheck. They are comments to LLVM, but they are what a test says.

use memchr::{memchr, memchr_iter, memchr2_iter, memmem, memrchr};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::diff::{Detail, Section, SectionKind};
use crate::load::Source;
use crate::pair::{Pair, Side};
use crate::text_diff::text_diff;

/// These hold commands, and so name FileCheck's prefixes.
const LIT_COMMANDS: [&str; 3] = ["RUN", "DEFINE", "REDEFINE"];
const KEYWORDS: [&str; 5] = ["REQUIRES", "UNSUPPORTED", "XFAIL", "ALLOW_RETRIES", "CHECK"];
const FILECHECK_SUFFIXES: [&str; 6] = ["-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-EMPTY"];
/// Words that look like a prefix but start a remark, unless a command names them.
const REMARKS: [&str; 6] = ["NOTE", "TODO", "FIXME", "XXX", "NB", "COM"];

struct Comment<'s> {
    /// Where it starts.
    offset: usize,
    text: &'s [u8],
}

/// A text diff of the directives, if they differ.
pub fn compare(sources: Pair<&Source>, detail: Detail) -> Option<Section> {
    let comments = find(sources);
    let keys = comments.as_ref().map(|comments| comments.iter().map(|comment| comment.text).collect::<Vec<_>>());
    if keys.agrees() {
        return None;
    }

    let readable = |text: &&[u8]| String::from_utf8_lossy(text).replace('\t', "    ");
    let texts = keys.as_ref().map(|keys| keys.iter().map(readable).collect::<Vec<_>>());
    let texts = texts.as_ref().map(|texts| texts.iter().map(String::as_str).collect::<Vec<_>>());
    let diff = text_diff(texts.as_ref().map(Vec::as_slice), keys.as_ref().map(Vec::as_slice), Detail::Context);
    let mut section = diff.sections.into_iter().next()?;
    section.kind = SectionKind::Directives;
    for side in Side::BOTH {
        let lines = section.rows.iter_mut().filter_map(|row| row.lines[side].as_mut());
        for (line, number) in lines.zip(line_numbers(sources[side].content(), &comments[side])) {
            line.source = Some(format!("{}:{number}", sources[side].name));
        }
    }
    if detail == Detail::Changes {
        section.rows.retain(|row| row.is_marked());
    }
    Some(section)
}

/// Whether both have directives, but not the same. What `opt` makes of a test has none, which is no news.
pub fn were_edited(sources: Pair<&Source>) -> bool {
    if !are_in(sources.left) {
        return false;
    }
    let texts = find(sources).map(|comments| comments.iter().map(|comment| comment.text).collect::<Vec<_>>());
    !texts.agrees() && !texts.right.is_empty()
}

/// Whether the left has directives and the right has none.
pub fn were_dropped(sources: Pair<&Source>) -> bool {
    find(sources).map(|comments| comments.is_empty()) == Pair::new(false, true)
}

pub fn are_in(source: &Source) -> bool {
    let comments = candidates(source);
    let named = prefixes_named(comments.iter());
    comments.iter().any(|comment| is_directive(comment.text, &named))
}

fn find(sources: Pair<&Source>) -> Pair<Vec<Comment<'_>>> {
    let mut comments = Pair::in_parallel(|side| candidates(sources[side]));
    let named = prefixes_named(comments.left.iter().chain(&comments.right));
    for side in Side::BOTH {
        comments[side].retain(|comment| is_directive(comment.text, &named));
    }
    comments
}

/// Every word of the commands among some comments.
fn prefixes_named<'c, 's: 'c>(comments: impl Iterator<Item = &'c Comment<'s>>) -> FxHashSet<&'s str> {
    comments.filter(|comment| is_command(comment.text)).flat_map(|command| words(command.text)).collect()
}

/// The comments that could be directives: after a `;`, or in Machine IR on a line that starts with `#`.
fn candidates(source: &Source) -> Vec<Comment<'_>> {
    let content = if source.is_bitcode() { &[] } else { source.content() };
    // A module that LLVM printed is no Machine IR, and may be large.
    let machine_ir = if content.starts_with(b"; ModuleID") { &[] } else { content };
    let mut starts: Vec<usize> = memmem::find_iter(machine_ir, b"\n#").map(|newline| newline + 1).collect();
    if content.starts_with(b"#") {
        starts.push(0);
    }
    starts.par_extend(starts_of_comments(content));
    let comments = starts
        .into_iter()
        .map(|offset| Comment { offset, text: content[offset..line_end(content, offset)].trim_ascii_end() });
    let mut comments: Vec<_> = comments.filter(|comment| may_be_directive(comment.text)).collect();
    comments.sort_by_key(|comment| comment.offset);
    comments
}

/// Those after a `;`. This goes through all of a large input, where nearly every comment is like `; preds = %1`.
fn starts_of_comments(content: &[u8]) -> impl ParallelIterator<Item = usize> {
    const PART_BYTES: usize = 1 << 20;
    let line_start = |at: usize| memrchr(b'\n', &content[..at]).map_or(0, |newline| newline + 1);
    let mut bounds = vec![0];
    while let Some(&start) = bounds.last().filter(|&&start| start < content.len()) {
        bounds.push(line_end(content, content.len().min(start + PART_BYTES)));
    }
    (1..bounds.len()).into_par_iter().flat_map_iter(move |part| {
        let (mut at, end, mut starts) = (bounds[part - 1], bounds[part], Vec::new());
        while let Some(semicolon) = memchr(b';', &content[at..end]).map(|distance| at + distance) {
            at = line_end(content, semicolon);
            if may_be_directive(&content[semicolon..at]) {
                let line = line_start(semicolon);
                let column = comment_start(&content[line..at]).filter(|_| content[line] != b'#');
                starts.extend(column.map(|column| line + column));
            }
        }
        starts
    })
}

fn line_end(content: &[u8], at: usize) -> usize {
    memchr(b'\n', &content[at..]).map_or(content.len(), |length| at + length)
}

fn may_be_directive(comment: &[u8]) -> bool {
    labels(comment).next().is_some() || ends_lit_script(comment.trim_ascii_end())
}

/// The first `;` outside of quotes. LLVM's strings cannot escape a quote.
fn comment_start(line: &[u8]) -> Option<usize> {
    let mut is_quoted = false;
    memchr2_iter(b';', b'"', line).find(|&at| {
        is_quoted ^= line[at] == b'"';
        line[at] == b';' && !is_quoted
    })
}

fn line_numbers(content: &[u8], comments: &[Comment]) -> impl Iterator<Item = usize> {
    let (mut number, mut counted) = (1, 0);
    comments.iter().map(move |comment| {
        number += memchr_iter(b'\n', &content[counted..comment.offset]).count();
        counted = comment.offset;
        number
    })
}

/// lit and FileCheck find their keywords anywhere in a line. A prefix that no command names, as when
/// `lit.local.cfg` adds it, is known by its suffix, or by being in capitals at the start of the comment.
fn is_directive(comment: &[u8], named: &FxHashSet<&str>) -> bool {
    let is_known = |label: &str| {
        KEYWORDS.contains(&label)
            || named.contains(label)
            || label.contains("-COUNT-")
            || FILECHECK_SUFFIXES.iter().any(|suffix| label.ends_with(suffix))
    };
    let looks_like_prefix = |label: &str| {
        words(comment).next() == Some(label)
            && label.starts_with(|first: char| first.is_ascii_uppercase())
            && !label.contains(|letter: char| letter.is_ascii_lowercase())
            && !REMARKS.contains(&label)
    };
    ends_lit_script(comment) || labels(comment).any(|label| is_known(label) || looks_like_prefix(label))
}

fn is_command(comment: &[u8]) -> bool {
    labels(comment).any(|label| LIT_COMMANDS.contains(&label))
}

fn ends_lit_script(comment: &[u8]) -> bool {
    comment.ends_with(b"END.")
}

/// The words that a single colon follows: `CHECK` in `CHECK:` and in `CHECK{LITERAL}:`, but no `A` in `A::b`.
fn labels(comment: &[u8]) -> impl Iterator<Item = &str> {
    memchr_iter(b':', comment).filter_map(|colon| {
        let before = &comment[..colon];
        let before = before.strip_suffix(b"{LITERAL}").unwrap_or(before);
        let label = before.rsplit(|&byte| !is_word_byte(byte)).next()?;
        str::from_utf8(label).ok().filter(|label| !label.is_empty() && comment.get(colon + 1) != Some(&b':'))
    })
}

fn words(comment: &[u8]) -> impl Iterator<Item = &str> {
    let words = comment.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty());
    words.filter_map(|word| str::from_utf8(word).ok())
}

/// The bytes of a FileCheck prefix.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}
