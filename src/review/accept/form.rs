//! How a snapshot is stored. Other programs read it too, so a new version has to take the same form.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::load::Source;
use crate::review::snapshots::{Beginning, beginning};

pub struct Form {
    compression: Compression,
    /// In words.
    kind: &'static str,
    /// That of an insta snapshot, or nothing.
    header: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Compression {
    None,
    Gzip,
    Zstd,
}

const TEXT: &str = "textual IR";
const BITCODE: &str = "bitcode";

impl Form {
    /// `source` is what was made of the `stored` bytes.
    pub fn of(stored: &[u8], source: &Source) -> Result<Form> {
        Ok(Form::with_content(stored, source)?.0)
    }

    /// Also gives the bytes, uncompressed.
    fn with_content<'b>(stored: &'b [u8], source: &Source) -> Result<(Form, Cow<'b, [u8]>)> {
        let compression = Compression::of(stored);
        let content = compression.undo(stored)?;
        let kind = match beginning(source) {
            _ if source.is_bitcode() && *content == *source.content() => BITCODE,
            _ if source.is_bitcode() => "an object file",
            _ if content.starts_with(&object::archive::THIN_MAGIC) => "a thin archive",
            _ if content.starts_with(&object::archive::MAGIC) => "an archive",
            Beginning::MachineIr => "Machine IR",
            _ => TEXT,
        };
        let header = if kind == TEXT { header(&content, source).to_vec() } else { Vec::new() };
        Ok((Form { compression, kind, header }, content))
    }

    /// The form for a first snapshot: what its name says, unless the new version has that name in spite of its form.
    pub fn named_like(mut self, target: &Path, new_name: &str) -> Form {
        let said = |name: &str| {
            let (rest, compression) = match name.rsplit_once('.') {
                Some((rest, "gz")) => (rest, Compression::Gzip),
                Some((rest, "zst")) => (rest, Compression::Zstd),
                _ => (name, Compression::None),
            };
            let kind = [(".ll", TEXT), (".bc", BITCODE)].into_iter().find(|(ending, _)| rest.ends_with(ending));
            (compression, kind.map(|(_, kind)| kind))
        };
        let (compression, kind) = said(&target.to_string_lossy());
        if (compression, kind) != said(new_name) || kind == Some(TEXT) {
            (self.compression, self.kind) = (compression, kind.unwrap_or(self.kind));
        }
        self
    }

    /// The `stored` bytes of a new version, in this form.
    pub fn give_to(&self, stored: &[u8], source: &Source) -> Result<Vec<u8>> {
        let (own, content) = Form::with_content(stored, source)?;
        ensure!(own.kind == self.kind, "it is to hold {}, and {} is {}", self.kind, source.name, own.kind);
        if own.header.is_empty() != self.header.is_empty() {
            // The source has spaces where its header was.
            let text = if own.header.is_empty() { source.content() } else { source.content().trim_ascii_start() };
            self.compression.apply([&self.header, text].concat())
        } else if own.compression == self.compression {
            Ok(stored.to_vec())
        } else {
            self.compression.apply(content.into_owned())
        }
    }
}

/// The lines up to the second `---`, if the loader took them off.
fn header<'c>(content: &'c [u8], source: &Source) -> &'c [u8] {
    let mut lines = content.split_inclusive(|&byte| byte == b'\n');
    let is_rule = |line: &[u8]| line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line).trim_ascii_end() == b"---";
    let has_header = lines.next().is_some_and(is_rule) && !source.content().starts_with(b"---") && lines.any(is_rule);
    if has_header { &content[..content.len() - lines.map(<[u8]>::len).sum::<usize>()] } else { &[] }
}

impl Compression {
    fn of(stored: &[u8]) -> Compression {
        if infer::archive::is_gz(stored) {
            Compression::Gzip
        } else if infer::archive::is_zst(stored) {
            Compression::Zstd
        } else {
            Compression::None
        }
    }

    /// The loader has checked the size by now.
    fn undo(self, stored: &[u8]) -> Result<Cow<'_, [u8]>> {
        let mut content = Vec::new();
        match self {
            Compression::None => return Ok(stored.into()),
            Compression::Gzip => MultiGzDecoder::new(stored).read_to_end(&mut content)?,
            Compression::Zstd => zstd::Decoder::new(stored)?.read_to_end(&mut content)?,
        };
        Ok(content.into())
    }

    fn apply(self, content: Vec<u8>) -> Result<Vec<u8>> {
        Ok(match self {
            Compression::None => content,
            Compression::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(&content)?;
                encoder.finish()?
            }
            Compression::Zstd => zstd::encode_all(&content[..], 0)?,
        })
    }
}
