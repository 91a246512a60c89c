//! Takes modules out of objects, archives and bitcode that holds several. LLVM has no part in it.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use object::archive::{AIX_BIG_MAGIC, Header, MAGIC, THIN_MAGIC};
use object::read::archive::{ArchiveFile, ArchiveOffset};

use super::bitstream::{self, Block, is_bitcode};
use super::code_sizes::CodeSizes;
use super::limits::check_size;
use super::machine_code::Uncovered;
use super::source::{Source, embedded_bitcode};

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
    /// Otherwise it is machine code, or anything else that an archive was given.
    pub has_ir: bool,
}

/// The error for an object or an archive that holds only machine code.
#[derive(Debug)]
pub struct NoBitcode {
    name: String,
    what: &'static str,
}

impl NoBitcode {
    pub fn of(source: &Source) -> NoBitcode {
        let what = if is_archive(source.content()) { "an archive" } else { "an object file" };
        NoBitcode { name: source.name.clone(), what }
    }
}

impl fmt::Display for NoBitcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let NoBitcode { name, what } = self;
        write!(f, "{name} is {what} with no bitcode in it; ")?;
        write!(f, "clang adds that with -fembed-bitcode or -flto -ffat-lto-objects, and rustc with -Cembed-bitcode=yes")
    }
}

impl std::error::Error for NoBitcode {}

/// All that an input holds, in order. One that is no container gives itself.
pub fn all_members(source: Source) -> Result<Vec<Member>> {
    Ok(match contained(&source)? {
        Some(members) => members,
        None => vec![Member { name: String::new(), has_ir: !is_machine_code(&source), source }],
    })
}

/// The modules in an input, which must not hold only machine code. One that is no container gives itself.
pub fn unpack(source: Source) -> Result<Unpacked> {
    Ok(match members_of(&source)? {
        Some(unpacked) => unpacked,
        None => Unpacked { members: all_members(source)?, without_bitcode: Vec::new() },
    })
}

/// `None` if the input is no container.
pub(super) fn members_of(source: &Source) -> Result<Option<Unpacked>> {
    ensure!(!is_machine_code(source), NoBitcode::of(source));
    let Some(members) = contained(source)? else { return Ok(None) };
    let (members, others): (Vec<Member>, Vec<Member>) = members.into_iter().partition(|member| member.has_ir);
    ensure!(!members.is_empty() || others.is_empty(), NoBitcode::of(source));
    Ok(Some(Unpacked { members, without_bitcode: others.into_iter().map(|member| member.name).collect() }))
}

fn contained(source: &Source) -> Result<Option<Vec<Member>>> {
    let mut unpacker = Unpacker { container: source, members: Vec::new(), size: 0 };
    let added = if source.content().starts_with(THIN_MAGIC.as_slice()) {
        unpacker.add_thin_archive()
    } else if is_archive(source.content()) {
        unpacker.add_archive()
    } else if source.is_bitcode() && modules(source.content()).len() > 1 {
        unpacker.add_bitcode("", source.content(), source.uncovered.clone(), &source.code_sizes)
    } else {
        return Ok(None);
    };
    added.with_context(|| format!("cannot unpack {}", source.name))?;
    Ok(Some(unpacker.members))
}

/// Had an object bitcode, the source would be that by now.
fn is_machine_code(source: &Source) -> bool {
    object::File::parse(source.content()).is_ok()
}

fn is_archive(bytes: &[u8]) -> bool {
    [MAGIC, THIN_MAGIC, AIX_BIG_MAGIC].iter().any(|magic| bytes.starts_with(magic))
}

struct Unpacker<'s> {
    container: &'s Source,
    members: Vec<Member>,
    /// Of all members so far.
    size: u64,
}

impl Unpacker<'_> {
    fn add_archive(&mut self) -> Result<()> {
        let bytes = self.container.content();
        for member in ArchiveFile::parse(bytes)?.members() {
            let member = member?;
            self.add_member(member.name(), member.data(bytes)?)?;
        }
        Ok(())
    }

    /// A thin archive has only the paths of its members.
    fn add_thin_archive(&mut self) -> Result<()> {
        let folder = self.container.folder.as_ref().context("a thin archive has to be read where its members are")?;
        for references in thin_members(self.container.content()).context("it is damaged")?.chunk_by(|a, b| a.0 == b.0) {
            let name = references[0].0;
            let path = folder.join(OsStr::from_bytes(name));
            ensure!(path.is_file(), "its member {} is missing", path.display());
            let file = Source::read(&path)?;
            for &(_, offset) in references {
                match offset {
                    None if file.is_bitcode() => {
                        self.add_bitcode(
                            &String::from_utf8_lossy(name),
                            file.content(),
                            file.uncovered.clone(),
                            &file.code_sizes,
                        )?;
                    }
                    None => self.add_member(name, file.content())?,
                    Some(offset) => {
                        let member = ArchiveFile::parse(file.content())?.member(ArchiveOffset(offset))?;
                        self.add_member(member.name(), member.data(file.content())?)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn add_member(&mut self, name: &[u8], data: &[u8]) -> Result<()> {
        let name = String::from_utf8_lossy(name);
        match embedded_bitcode(data) {
            Some(bitcode) => {
                self.add_bitcode(&name, &bitcode, Uncovered::of(data, &bitcode), &CodeSizes::of(data).into())
            }
            None if is_bitcode(data) => self.add_bitcode(&name, data, None, &Arc::default()),
            // An rlib's own metadata is no code.
            None if name.starts_with("lib.rmeta") => Ok(()),
            None => self.add(name.into_owned(), &[data], false),
        }
    }

    /// What the bitcode leaves `uncovered` goes with its first module.
    fn add_bitcode(
        &mut self,
        name: &str,
        bitcode: &[u8],
        uncovered: Option<Arc<Uncovered>>,
        code_sizes: &Arc<CodeSizes>,
    ) -> Result<()> {
        let (modules, first) = (modules(bitcode), self.members.len());
        if modules.len() <= 1 {
            self.add(name.to_owned(), &[bitcode], true)?;
        } else {
            for (number, parts) in (1..).zip(&modules) {
                self.add(if name.is_empty() { format!("{number}") } else { format!("{name}/{number}") }, parts, true)?;
            }
        }
        self.members[first..].iter_mut().for_each(|member| member.source.code_sizes = code_sizes.clone());
        self.members[first].source.uncovered = uncovered;
        Ok(())
    }

    fn add(&mut self, name: String, parts: &[&[u8]], has_ir: bool) -> Result<()> {
        self.size += parts.iter().map(|part| part.len() as u64).sum::<u64>();
        check_size(self.size)?;
        let source = Source::verbatim(&format!("{}({name})", self.container.name), parts.concat());
        self.members.push(Member { name, source, has_ir });
        Ok(())
    }
}

/// The path of each member. GNU ar refers to a member of an ordinary archive by that archive's path and an offset, as
/// in `/0:8`, which the `object` crate refuses.
fn thin_members(archive: &[u8]) -> Option<Vec<(&[u8], Option<u64>)>> {
    let (mut rest, mut paths, mut members) = (&archive[THIN_MAGIC.len()..], &[][..], Vec::new());
    while !rest.is_empty() {
        let header: &Header;
        (header, rest) = object::pod::from_bytes(rest).ok()?;
        let name = str::from_utf8(&header.name).ok()?.split(' ').next()?;
        if matches!(name, "/" | "//" | "/SYM64/") {
            let size: usize = str::from_utf8(&header.size).ok()?.trim_end().parse().ok()?;
            if name == "//" {
                paths = rest.get(..size)?;
            }
            rest = rest.get(size..)?.get(size % 2..).unwrap_or_default();
        } else if let Some(reference) = name.strip_prefix('/') {
            let (start, offset) = reference.split_once(':').map_or((reference, None), |(start, at)| (start, Some(at)));
            let path = paths.get(start.parse().ok()?..)?.split(|&byte| byte == b'\n').next()?;
            members.push((path.strip_suffix(b"/")?, offset.map(str::parse).transpose().ok()?));
        } else {
            members.push((name.strip_suffix('/')?.as_bytes(), None));
        }
    }
    Some(members)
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
