//! Tells the files that compilers, archivers and linkers make from all others.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use object::read::archive::ArchiveFile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    /// An object, a program or a shared library.
    MachineCode,
    Bitcode,
    Archive,
}

impl Binary {
    /// `bytes` need only be the start of a file.
    pub fn of(bytes: &[u8]) -> Option<Binary> {
        match bytes {
            [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => Some(Binary::Bitcode),
            _ if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") => Some(Binary::Archive),
            [0, b'a', b's', b'm', ..] | [b'M', b'Z', _, 0, ..] => Some(Binary::MachineCode),
            _ => object::FileKind::parse(bytes).ok().map(|_| Binary::MachineCode),
        }
    }

    pub fn at(path: &Path) -> Option<Binary> {
        let mut start = Vec::new();
        File::open(Some(path).filter(|path| path.is_file())?).ok()?.take(64).read_to_end(&mut start).ok()?;
        Binary::of(&start)
    }
}

/// The name and the content of each member, in order. Those of a thin archive have no content.
pub fn members(archive: &[u8]) -> object::Result<Vec<(String, &[u8])>> {
    let mut members = Vec::new();
    for member in ArchiveFile::parse(archive)?.members() {
        let member = member?;
        members.push((String::from_utf8_lossy(member.name()).into_owned(), member.data(archive)?));
    }
    Ok(members)
}
