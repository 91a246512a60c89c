//! Takes modules out of objects, archives and bitcode that holds several. LLVM has no part in it.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, ensure};
use object::read::archive::{ArchiveFile, ArchiveMember};
use object::{Object, ObjectSection};

use super::Source;
use super::bitstream::{self, Block};
use super::limits::check_size;

#[derive(Default)]
pub struct Unpacked {
    pub members: Vec<Member>,
    /// The names of an archive's other members.
    pub without_bitcode: Vec<String>,
}

pub struct Member {
    /// As in the archive, where it need not be unique. The modules of one file count from `1`, as in `a.o/1`. It is
    /// empty if the input is just this module.
    pub name: String,
    /// Messages call it `lib.a(a.o)`.
    pub source: Source,
}

/// The error for an object or an archive that holds only machine code.
#[derive(Debug)]
pub struct NoBitcode {
    name: String,
    what: &'static str,
}

impl fmt::Display for NoBitcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let NoBitcode { name, what } = self;
        write!(f, "{name} is {what} with no bitcode in it; ")?;
        write!(f, "clang adds that with -fembed-bitcode or -flto -ffat-lto-objects, and rustc with -Cembed-bitcode=yes")
    }
}

impl std::error::Error for NoBitcode {}

/// The modules in an input. One that is no container gives itself.
pub fn unpack(source: Source) -> Result<Unpacked> {
    Ok(match members_of(&source)? {
        Some(unpacked) => unpacked,
        None => Unpacked { members: vec![Member { name: String::new(), source }], without_bitcode: Vec::new() },
    })
}

/// `None` if the input is no container.
pub(super) fn members_of(source: &Source) -> Result<Option<Unpacked>> {
    let mut unpacker = Unpacker { container: source, unpacked: Unpacked::default(), size: 0 };
    let no_bitcode = |what| NoBitcode { name: source.name.clone(), what };
    if is_archive(source.content()) {
        unpacker.add_archive().with_context(|| format!("cannot unpack {}", source.name))?;
        let Unpacked { members, without_bitcode } = &unpacker.unpacked;
        ensure!(!members.is_empty() || without_bitcode.is_empty(), no_bitcode("an archive"));
    } else if source.is_bitcode() && modules(source.content()).len() > 1 {
        unpacker.add_bitcode("", source.content()).with_context(|| format!("cannot unpack {}", source.name))?;
    } else {
        // Had it bitcode, the source would be that by now.
        ensure!(object::File::parse(source.content()).is_err(), no_bitcode("an object file"));
        return Ok(None);
    }
    Ok(Some(unpacker.unpacked))
}

fn is_archive(bytes: &[u8]) -> bool {
    use object::archive::{AIX_BIG_MAGIC, MAGIC, THIN_MAGIC};
    [MAGIC, THIN_MAGIC, AIX_BIG_MAGIC].iter().any(|magic| bytes.starts_with(magic))
}

pub(super) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(bitstream::MAGIC) || bytes.starts_with(bitstream::WRAPPER_MAGIC)
}

/// The bitcode in an object file or a program.
pub(super) fn embedded_bitcode(bytes: &[u8]) -> Option<&[u8]> {
    /// That of `-ffat-lto-objects`, and those of `-fembed-bitcode` in ELF and COFF, and in Mach-O.
    const SECTIONS: [&str; 3] = [".llvm.lto", ".llvmbc", "__bitcode"];
    let object = object::File::parse(bytes).ok()?;
    // `-fembed-bitcode=marker` makes the section, but leaves it empty.
    SECTIONS.iter().filter_map(|name| object.section_by_name(name)?.data().ok()).find(|data| is_bitcode(data))
}

struct Unpacker<'s> {
    container: &'s Source,
    unpacked: Unpacked,
    /// Of all members so far.
    size: u64,
}

impl Unpacker<'_> {
    fn add_archive(&mut self) -> Result<()> {
        let bytes = self.container.content();
        for member in ArchiveFile::parse(bytes)?.members() {
            let member = member?;
            let name = String::from_utf8_lossy(member.name());
            let outside = if member.is_thin() { Some(self.read_thin(&member)?) } else { None };
            let data = match &outside {
                Some(source) => source.content(),
                None => member.data(bytes)?,
            };
            match if is_bitcode(data) { Some(data) } else { embedded_bitcode(data) } {
                Some(bitcode) => self.add_bitcode(&name, bitcode)?,
                // An rlib's own metadata is no code.
                None if name.starts_with("lib.rmeta") => {}
                None => self.unpacked.without_bitcode.push(name.into_owned()),
            }
        }
        Ok(())
    }

    /// A thin archive has only the paths of its members.
    fn read_thin(&self, member: &ArchiveMember) -> Result<Source> {
        let folder = self.container.folder.as_ref().context("a thin archive has to be read where its members are")?;
        let path = folder.join(OsStr::from_bytes(member.name()));
        ensure!(path.is_file(), "its member {} is missing", path.display());
        Source::read(&path)
    }

    fn add_bitcode(&mut self, name: &str, bitcode: &[u8]) -> Result<()> {
        let modules = modules(bitcode);
        if modules.len() <= 1 {
            return self.add(name.to_owned(), &[bitcode]);
        }
        for (index, parts) in modules.iter().enumerate() {
            let number = index + 1;
            self.add(if name.is_empty() { number.to_string() } else { format!("{name}/{number}") }, parts)?;
        }
        Ok(())
    }

    fn add(&mut self, name: String, parts: &[&[u8]]) -> Result<()> {
        self.size += parts.iter().map(|part| part.len() as u64).sum::<u64>();
        check_size(self.size)?;
        let source = Source::verbatim(&format!("{}({name})", self.container.name), parts.concat());
        self.unpacked.members.push(Member { name, source });
        Ok(())
    }
}

/// For each module in some bitcode, the parts of a file that holds it alone. Damaged bitcode has none.
fn modules(bitcode: &[u8]) -> Vec<Vec<&[u8]>> {
    const BLOCK_HEADER_BYTES: usize = 8;
    let Some(bytes) = bitstream::unwrapped(bitcode) else { return Vec::new() };
    let blocks = bitstream::top_level_blocks(bytes).unwrap_or_default();
    let whole = |block: &Block| &bytes[block.content.start - BLOCK_HEADER_BYTES..block.content.end];

    // A module's identification comes right before it, and its names are in the next string table.
    let (mut modules, mut with_names) = (Vec::new(), 0);
    for (index, block) in blocks.iter().enumerate() {
        if block.id == bitstream::MODULE_BLOCK {
            let identification = blocks[..index].last().filter(|block| block.id == bitstream::IDENTIFICATION_BLOCK);
            modules.push(vec![bitstream::MAGIC, identification.map_or(&[][..], whole), whole(block)]);
        } else if block.id == bitstream::STRING_TABLE_BLOCK {
            modules[with_names..].iter_mut().for_each(|parts| parts.push(whole(block)));
            with_names = modules.len();
        }
    }
    modules
}
