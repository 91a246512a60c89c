//! Which LLVM wrote an input.

use super::bitstream;
use super::survey::Survey;
use super::words::as_ascii;
use crate::syntax::LineKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Writer {
    pub major: u32,
    /// Whether it is a build of LLVM's main branch, whose syntax changes from day to day.
    pub is_snapshot: bool,
}

impl Writer {
    /// Apple's does not say.
    pub fn of_bitcode(bitcode: &[u8]) -> Option<Writer> {
        Writer::of_version(bitstream::producer(bitcode)?.strip_prefix("LLVM")?)
    }

    /// Only the front end is named, in `!llvm.ident`, so a later `opt` may have printed the text since. The numbers
    /// of rustc and of Apple's clang are not LLVM's.
    pub fn of_text(survey: &Survey) -> Option<Writer> {
        let mut lists = survey.extents_of(LineKind::NamedMetadata);
        let list = lists.find(|list| survey.text_of(list).starts_with(b"!llvm.ident "))?;
        let nodes = survey.mentions_in(list).iter().filter_map(|mention| survey.definition(mention.name));
        let writer = |identification: String| {
            let (vendor, version) = identification.split_once("lang version ")?;
            Writer::of_version(version).filter(|_| !vendor.contains("Apple"))
        };
        nodes.filter_map(|node| writer(as_ascii(survey.content_of(node)))).max()
    }

    /// From the start of `23.1.3 (...)` or `24.0.0git`. Releases count from `.1`.
    fn of_version(version: &str) -> Option<Writer> {
        let (major, rest) = version.split_once('.')?;
        Some(Writer { major: major.parse().ok()?, is_snapshot: rest.starts_with("0.0") })
    }
}
