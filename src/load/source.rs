//! An input's bytes, as LLVM should see them.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use memmap2::Mmap;
use object::{Object, ObjectSection};

use super::bitstream::{self, is_bitcode};
use super::code_sizes::CodeSizes;
use super::limits::{Budget, MOST_BYTES, check_size};
use super::machine_code::{BITCODE_SECTIONS, Uncovered};

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Textual IR, bitcode or an archive, not yet parsed.
#[derive(Clone, Debug)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Where its file is, if it has one.
    pub(super) folder: Option<PathBuf>,
    /// The object that the bitcode is from, if that holds other code too.
    pub uncovered: Option<Arc<Uncovered>>,
    /// Those in the object that the bitcode is from.
    pub code_sizes: Arc<CodeSizes>,
    bytes: Bytes,
}

#[derive(Clone, Debug)]
enum Bytes {
    /// The content and a NUL.
    Terminated(Vec<u8>),
    Mapped(Arc<Mmap>),
}

impl Source {
    /// Reads a file or a pipe; `-` is standard input.
    pub fn read(path: &Path) -> Result<Source> {
        let name = path.display().to_string();
        let read = || {
            if is_stdin(path) {
                return Source::decoded("<stdin>", read_all(std::io::stdin().lock(), 0)?);
            }
            let file = File::open(path)?;
            let content = read_all(&file, file.metadata()?.len())?;
            Ok(Source { folder: path.parent().map(Path::to_owned), ..Source::decoded(&name, content)? })
        };
        read().with_context(|| format!("cannot read {name}"))
    }

    /// Like [`Source::read`], but a large text is not copied. The file must not change until the source has been loaded.
    pub fn map(path: &Path) -> Result<Source> {
        match map_plain_text(path) {
            Some(text) => Ok(Source {
                name: path.display().to_string(),
                folder: path.parent().map(Path::to_owned),
                uncovered: None,
                code_sizes: Arc::default(),
                bytes: Bytes::Mapped(Arc::new(text)),
            }),
            None => Source::read(path),
        }
    }

    pub fn new(name: &str, content: &[u8]) -> Result<Source> {
        let source = read_all(content, content.len() as u64).and_then(|content| Source::decoded(name, content));
        source.with_context(|| format!("cannot read {name}"))
    }

    /// Takes off what is around the IR: compression, an object file, another encoding, or the header of a snapshot.
    fn decoded(name: &str, mut content: Vec<u8>) -> Result<Source> {
        if infer::archive::is_gz(&content) {
            content = read_all(MultiGzDecoder::new(&content[..]), 0).context("it does not unpack as gzip")?;
        } else if infer::archive::is_zst(&content) {
            content = read_all(zstd::Decoder::new(&content[..])?, 0).context("it does not unpack as zstd")?;
        }
        if let Some(bitcode) = embedded_bitcode(&content) {
            let (uncovered, code_sizes) = (Uncovered::of(&content, &bitcode), CodeSizes::of(&content).into());
            return Ok(Source { uncovered, code_sizes, ..Source::verbatim(name, bitcode) });
        }
        // Only a byte-order mark makes the decoder do anything, and none is ASCII.
        if content.first().is_some_and(|byte| !byte.is_ascii()) {
            let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&content[..]);
            content = read_all(decoder, content.len() as u64)?;
        }
        blank_snapshot_header(&mut content);
        Ok(Source::verbatim(name, content))
    }

    /// Content that needs no decoding.
    pub(super) fn verbatim(name: &str, mut content: Vec<u8>) -> Source {
        content.push(0);
        Source {
            name: name.to_owned(),
            folder: None,
            uncovered: None,
            code_sizes: Arc::default(),
            bytes: Bytes::Terminated(content),
        }
    }

    pub fn content(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Terminated(bytes) => &bytes[..bytes.len() - 1],
            Bytes::Mapped(bytes) => bytes,
        }
    }

    /// The content and a NUL: LLVM's lexer reads one byte past the end.
    pub(super) fn terminated(&self) -> Cow<'_, [u8]> {
        match &self.bytes {
            Bytes::Terminated(bytes) => bytes.into(),
            Bytes::Mapped(bytes) => [bytes, &b"\0"[..]].concat().into(),
        }
    }

    pub fn is_bitcode(&self) -> bool {
        is_bitcode(self.content())
    }

    /// What LLVM may spend on it.
    pub(super) fn budget(&self) -> Budget {
        // Bitcode is several times denser than text.
        Budget::for_bytes(self.content().len() as u64 * if self.is_bitcode() { 8 } else { 1 })
    }
}

/// The bitcode in an object file or a program: that of each section in turn, as a linker would join them.
pub(super) fn embedded_bitcode(bytes: &[u8]) -> Option<Vec<u8>> {
    let object = object::File::parse(bytes).ok()?;
    let named = |name: &'static str| object.sections().filter(move |section| section.name() == Ok(name));
    // `-fembed-bitcode=marker` makes the section, but leaves it empty.
    let sections = BITCODE_SECTIONS.into_iter().flat_map(named).filter_map(|section| section.data().ok());
    match sections.filter(|data| is_bitcode(data)).collect::<Vec<_>>().as_slice() {
        [] => None,
        [only] => Some(only.to_vec()),
        several => Some(several.iter().flat_map(|data| bitstream::unwrapped(data).unwrap_or(data)).copied().collect()),
    }
}

/// A large file that starts as LLVM prints a module, and so has nothing around it to take off.
fn map_plain_text(path: &Path) -> Option<Mmap> {
    const LEAST_BYTES: u64 = 1 << 20;
    let is_suitable = |file: std::fs::Metadata| file.is_file() && (LEAST_BYTES..=MOST_BYTES).contains(&file.len());
    if is_stdin(path) || !path.metadata().is_ok_and(is_suitable) {
        return None;
    }
    // SAFETY: it holds while no other program writes to the file, which LLVM's own tools assume of their inputs too.
    let text = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
    text.starts_with(b"; ModuleID").then_some(text)
}

fn read_all(reader: impl Read, expected_size: u64) -> Result<Vec<u8>> {
    check_size(expected_size)?;
    let mut content = Vec::new();
    content.try_reserve_exact(expected_size as usize + 64)?;
    reader.take(MOST_BYTES + 1).read_to_end(&mut content)?;
    check_size(content.len() as u64)?;
    Ok(content)
}

/// Overwrites the YAML header of an insta snapshot with spaces, so that positions stay as they are.
fn blank_snapshot_header(content: &mut [u8]) {
    let is_rule = |line: &[u8]| line.trim_ascii_end() == b"---";
    let mut lines = content.split_inclusive(|&byte| byte == b'\n');
    if !content.starts_with(b"---") || !lines.next().is_some_and(is_rule) {
        return;
    }
    // Machine IR may start with a YAML document too, that of a function.
    let is_function = |line: &[u8]| line.starts_with(b"name:");
    if lines.find(|line| is_rule(line) || is_function(line)).is_some_and(is_rule) {
        let end = content.len() - lines.map(<[u8]>::len).sum::<usize>();
        content[..end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
}
