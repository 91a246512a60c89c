//! Single files: their names, their bytes, and how one is replaced.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::decode::push_decoded;
use crate::pair::Pair;
use crate::process::guard::Draft;

/// The files that must hold IR.
const IR_ENDINGS: [&str; 2] = [".ll", ".bc"];
/// The files that often hold something else. A `.mir` file may be rustc's MIR.
const MIXED_ENDINGS: [&str; 7] = [".snap", ".mir", ".o", ".obj", ".a", ".lib", ".rlib"];

/// Compressed or not.
fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    let name = name.strip_suffix(b".gz").or_else(|| name.strip_suffix(b".zst")).unwrap_or(name);
    endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
}

pub fn has_known_extension(path: &Path) -> bool {
    ends_in(path, &IR_ENDINGS) || may_hold_no_ir(path)
}

/// Whether it is no fault if a file of this name holds no IR.
pub fn may_hold_no_ir(path: &Path) -> bool {
    ends_in(path, &MIXED_ENDINGS)
}

/// A path as text. Bytes that are not UTF-8 are escaped as in IR, so that two names stay apart.
pub fn shown(path: &Path) -> String {
    let mut text = String::new();
    push_decoded(&mut text, path.as_os_str().as_encoded_bytes());
    text
}

pub fn have_same_bytes(paths: Pair<&Path>) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 16;
    let files = paths.map(File::open).transpose()?;
    if files.left.metadata()?.len() != files.right.metadata()?.len() {
        return Ok(false);
    }
    let next_chunk = |file: &File| {
        let mut chunk = Vec::with_capacity(CHUNK as usize);
        file.take(CHUNK).read_to_end(&mut chunk).map(|_| chunk)
    };
    loop {
        let chunks = files.as_ref().map(next_chunk).transpose()?;
        // Two thin archives can name different files in the same words.
        if chunks.left.starts_with(&object::archive::THIN_MAGIC) {
            return Ok(false);
        }
        if !chunks.agrees() || chunks.left.is_empty() {
            return Ok(chunks.agrees());
        }
    }
}

/// Writes a file atomically: after a crash or a full disk it holds its old content or the new. It keeps
/// its permissions, and a symbolic link to it stays one.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        let mut draft = Draft::new_in(folder)?;
        if let Ok(old) = path.metadata() {
            if !old.is_file() {
                return Err(io::Error::other("it is no regular file"));
            }
            draft.file.set_permissions(old.permissions())?;
        }
        draft.file.write_all(content)?;
        draft.persist(&path)
    };
    write().with_context(|| format!("cannot write {}", shown(path)))
}
