//! What an object of machine code holds, in parts that can be compared one by one.
//!
//! Debug sections shift every offset and index in the file. So a part speaks of sections and symbols by name.

use std::fmt::Debug;
use std::sync::Arc;

use object::read::Result;
use object::read::macho::{MachHeader, MachOFile};
use object::{
    BinaryFormat, File, Object, ObjectComdat, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, RelocationTarget,
    Section, SectionFlags, SectionIndex, SectionKind, Symbol, SymbolIndex, SymbolKind, macho,
};
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::bitstream;

/// That of `-ffat-lto-objects`, and those of `-fembed-bitcode` in ELF and COFF, and in Mach-O.
pub(super) const BITCODE_SECTIONS: [&str; 3] = [".llvm.lto", ".llvmbc", "__bitcode"];

/// What [`Defined::name`] is for the constructors and destructors of an object, as it is in IR.
pub const CONSTRUCTORS: &str = "llvm.global_ctors";

#[derive(PartialEq, Eq, Hash)]
pub struct Part {
    pub purpose: Purpose,
    /// As in `.text: 24 bytes`.
    pub title: String,
    pub checksum: [u8; 32],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Program,
    Bitcode,
    DebugInfo,
    /// The source file's name and the compiler's identification.
    Provenance,
}

#[derive(Debug, PartialEq)]
pub struct Defined {
    /// As IR has it.
    pub name: String,
    pub is_function: bool,
    /// Whether other objects see it, and it matters whose definition they get.
    pub competes: bool,
}

/// An object or a program that has bitcode for only some of its code, as when it was linked of both kinds.
#[derive(Debug, PartialEq)]
pub struct Uncovered {
    pub object: Vec<u8>,
    /// Those that the bitcode does not define.
    pub symbols: Vec<Defined>,
}

impl Uncovered {
    pub(super) fn of(object: &[u8], bitcode: &[u8]) -> Option<Arc<Uncovered>> {
        let (in_bitcode, assembly) = bitstream::definitions(bitcode)?;
        let is_program = File::parse(object).ok()?.kind() != ObjectKind::Relocatable;
        // What it takes from another file is only in the object.
        let assembly = if assembly.contains(".incbin") || assembly.contains(".include") { "" } else { &assembly };
        let in_assembly: FxHashSet<&str> =
            assembly.split(|it: char| !it.is_alphanumeric() && !"_.$".contains(it)).collect();
        let is_covered = |name: &str| {
            let is_list = name == CONSTRUCTORS && (is_program || in_bitcode.contains("llvm.global_dtors"));
            let is_defined = spellings(name).iter().any(|name| in_bitcode.contains(*name));
            is_defined || is_list || in_assembly.contains(name) || (is_program && is_of_runtime(name))
        };
        let mut symbols = definitions(object);
        symbols.retain(|symbol| symbol.competes && !is_covered(&symbol.name));
        (!symbols.is_empty()).then(|| Arc::new(Uncovered { object: object.to_vec(), symbols }))
    }
}

/// What IR may call a symbol that the target decorates, as in `_f@8` and `__emutls_v.x`.
fn spellings(name: &str) -> [&str; 3] {
    let bare =
        name.split('@').next().unwrap_or(name).trim_start_matches("__emutls_v.").trim_start_matches("__emutls_t.");
    [name, bare, bare.strip_prefix('_').unwrap_or(bare)]
}

/// Whether the linker or the C library gives a symbol to any program that needs it.
fn is_of_runtime(name: &str) -> bool {
    let is_reserved = name.starts_with('_') && !name.starts_with("_Z") && !name.starts_with("_R");
    is_reserved || name.contains('@') || name.starts_with("DW.ref.") || name == "data_start"
}

/// `None` unless it is an object, or a program in ELF, and whole.
pub fn parts(bytes: &[u8]) -> Option<Vec<Part>> {
    let is_known = |file: &File| file.kind() == ObjectKind::Relocatable || file.format() == BinaryFormat::Elf;
    // A program can do without its table of sections.
    let file = File::parse(bytes).ok().filter(|file| is_known(file) && file.sections().next().is_some())?;
    Reader::new(&file).and_then(|reader| reader.parts()).ok()
}

/// The symbols that an object or a program defines.
pub fn definitions(bytes: &[u8]) -> Vec<Defined> {
    let Ok(file) = File::parse(bytes) else { return Vec::new() };
    let in_comdats: FxHashSet<SectionIndex> = file.comdats().flat_map(|comdat| comdat.sections()).collect();
    let prefix = if file.format() == BinaryFormat::MachO { "_" } else { "" };
    let defined = |symbol: Symbol| {
        let name = String::from_utf8_lossy(symbol.name_bytes().ok()?);
        Some(Defined {
            name: name.strip_prefix(prefix).unwrap_or(&name).to_owned(),
            is_function: symbol.kind() != SymbolKind::Data && symbol.kind() != SymbolKind::Tls,
            competes: symbol.is_global() && symbol.section_index().is_none_or(|index| !in_comdats.contains(&index)),
        })
    };
    let is_named = |symbol: &Symbol| !matches!(symbol.kind(), SymbolKind::Section | SymbolKind::File);
    let symbols = file.symbols().filter(|symbol| !symbol.is_undefined()).filter(is_named).filter_map(defined);
    let lists = [".init_array", ".fini_array", ".ctors", ".dtors", ".CRT$XC", "__mod_init_func"];
    let is_list = |section: Section| section.name().is_ok_and(|name| lists.iter().any(|list| name.starts_with(list)));
    let constructors = Defined { name: CONSTRUCTORS.to_owned(), is_function: false, competes: true };
    symbols.chain(file.sections().any(is_list).then_some(constructors)).collect()
}

impl Part {
    /// A file as one part.
    pub fn whole(bytes: &[u8]) -> Part {
        let title = format!("the file: {} bytes", bytes.len());
        Part { purpose: Purpose::Program, title, checksum: Sha256::digest(bytes).into() }
    }

    fn new(purpose: Purpose, title: String, facts: impl Debug, data: &[u8]) -> Part {
        let checksum = Sha256::new().chain_update(format!("{facts:?}")).chain_update(data).finalize().into();
        Part { purpose, title, checksum }
    }
}

struct Reader<'f> {
    file: &'f File<'f>,
    sections: FxHashMap<SectionIndex, Named>,
}

struct Named {
    /// With a number, if an earlier section has the same.
    name: String,
    purpose: Purpose,
}

impl<'f> Reader<'f> {
    fn new(file: &'f File<'f>) -> Result<Self> {
        let (mut sections, mut counts) = (FxHashMap::default(), FxHashMap::<String, usize>::default());
        for section in file.sections() {
            let mut name = String::from_utf8_lossy(section.name_bytes()?).into_owned();
            let purpose = purpose_of(&section, &name);
            let count = counts.entry(name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                name = format!("{name} ({count})");
            }
            sections.insert(section.index(), Named { name, purpose });
        }
        Ok(Reader { file, sections })
    }

    fn parts(&self) -> Result<Vec<Part>> {
        let mut parts = vec![self.header()?];
        // The others are tables of symbols, strings, relocations and comdats, which are read for what they say.
        for section in
            self.file.sections().filter(|section| section.kind() != SectionKind::Metadata || is_loaded(section))
        {
            parts.push(self.section(&section)?);
        }
        let (mut symbols, mut comdats) = (Vec::new(), Vec::new());
        for symbol in self.file.symbols() {
            symbols.push((self.purpose_of_symbol(&symbol)?, self.symbol(symbol.index())?));
        }
        for comdat in self.file.comdats() {
            let sections: Vec<&Named> = comdat.sections().filter_map(|index| self.sections.get(&index)).collect();
            // Each section of debug info is in the group with its relocations.
            let is_code = |section: &&&Named| section.purpose == Purpose::Program && !section.name.starts_with(".rel");
            let names: Vec<&str> = sections.iter().filter(is_code).map(|section| section.name.as_str()).collect();
            if !names.is_empty() {
                comdats.push((Purpose::Program, format!("{:?}", (comdat.name_bytes()?, comdat.kind(), names))));
            }
        }
        for (purpose, title) in [
            (Purpose::Program, "symbols"),
            (Purpose::DebugInfo, "symbols of the debug info"),
            (Purpose::Provenance, "the name of the source file"),
        ] {
            let listed = symbols.iter().chain(&comdats).filter(|(own, _)| *own == purpose);
            let mut listed: Vec<&String> = listed.map(|(_, facts)| facts).collect();
            listed.sort();
            parts.push(Part::new(purpose, title.to_owned(), listed, &[]));
        }
        Ok(parts)
    }

    fn header(&self) -> Result<Part> {
        let file = self.file;
        let commands = match file {
            File::MachO32(file) => load_commands(file)?,
            File::MachO64(file) => load_commands(file)?,
            _ => Vec::new(),
        };
        let machine = (file.architecture(), file.sub_architecture(), file.endianness(), file.is_64());
        // Only a linker gives addresses their meaning.
        let addresses = (file.kind() != ObjectKind::Relocatable).then(|| {
            let segments = file.segments().map(|segment| (segment.address(), segment.size(), segment.flags()));
            let sections = file.sections().filter(is_loaded).map(|section| section.address());
            (file.entry(), segments.collect::<Vec<_>>(), sections.collect::<Vec<_>>())
        });
        let facts = (file.format(), file.kind(), machine, file.flags(), addresses);
        Ok(Part::new(Purpose::Program, "header".to_owned(), facts, &commands))
    }

    fn section(&self, section: &Section) -> Result<Part> {
        let Named { name, purpose } = &self.sections[&section.index()];
        let mut references = Vec::new();
        for (offset, relocation) in section.relocations() {
            let target = match relocation.target() {
                RelocationTarget::Symbol(index) => self.symbol(index)?,
                RelocationTarget::Section(index) => self.name(Some(index)).to_owned(),
                _ => String::new(),
            };
            let subtractor = relocation.subtractor().map(|index| self.symbol(index)).transpose()?;
            references.push(format!("{:?}", (offset, relocation.flags(), relocation.addend(), target, subtractor)));
        }
        let mut data = section.data()?;
        if name == ".llvm_addrsig" {
            let mut indices = object::Bytes(std::mem::take(&mut data));
            while let Ok(index) = indices.read_uleb128() {
                references.push(self.symbol(SymbolIndex(index as usize))?);
            }
        }
        let facts = (section.segment_name_bytes()?, section.flags(), section.align(), self.elf_details(section)?);
        let title = if data.is_empty() && !references.is_empty() {
            name.clone()
        } else {
            format!("{name}: {} bytes", section.size())
        };
        Ok(Part::new(*purpose, title, (facts, references), data))
    }

    /// The size of a section's entries, and the section that it is linked to.
    fn elf_details(&self, section: &Section) -> Result<Option<(u64, &str)>> {
        use object::read::elf::SectionHeader;
        let (entry_size, link) = match self.file {
            File::Elf32(file) => {
                let header = file.elf_section_table().section(section.index())?;
                (header.sh_entsize(file.endian()).into(), header.link(file.endian()))
            }
            File::Elf64(file) => {
                let header = file.elf_section_table().section(section.index())?;
                (header.sh_entsize(file.endian()), header.link(file.endian()))
            }
            _ => return Ok(None),
        };
        Ok(Some((entry_size, self.name(Some(link)))))
    }

    fn name(&self, section: Option<SectionIndex>) -> &str {
        section.and_then(|index| self.sections.get(&index)).map_or("", |section| &section.name)
    }

    /// All that is known of a symbol.
    fn symbol(&self, index: SymbolIndex) -> Result<String> {
        let symbol = self.file.symbol_by_index(index)?;
        let (place, start) = match symbol.section_index() {
            Some(index) => (self.name(Some(index)).to_owned(), self.file.section_by_index(index)?.address()),
            None => (format!("{:?}", symbol.section()), 0),
        };
        let extent = (place, symbol.address().wrapping_sub(start), symbol.size());
        Ok(if is_label(&symbol)? {
            format!("{extent:?}")
        } else {
            format!("{:?}", (symbol.name_bytes()?, extent, symbol.scope(), symbol.is_weak(), symbol.flags()))
        })
    }

    fn purpose_of_symbol(&self, symbol: &Symbol) -> Result<Purpose> {
        Ok(match symbol.section_index().and_then(|index| self.sections.get(&index)) {
            _ if symbol.kind() == SymbolKind::File => Purpose::Provenance,
            // One that the program uses counts at its relocation.
            _ if is_label(symbol)? => Purpose::DebugInfo,
            Some(section) if symbol.is_local() => section.purpose,
            _ => Purpose::Program,
        })
    }
}

/// Whether a symbol only marks a place, for relocations to refer to.
fn is_label(symbol: &Symbol) -> Result<bool> {
    let name = symbol.name_bytes()?;
    let is_temporary = name.is_empty() || name.starts_with(b".L") || name.starts_with(b"ltmp");
    Ok(symbol.kind() == SymbolKind::Section || (symbol.is_local() && is_temporary))
}

fn is_loaded(section: &Section) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(object::elf::SHF_ALLOC))
}

fn purpose_of(section: &Section, name: &str) -> Purpose {
    let is_debug = [".debug", ".zdebug", ".stab"].iter().any(|start| name.starts_with(start))
        || section.segment_name_bytes() == Ok(Some(b"__DWARF"));
    match name {
        _ if BITCODE_SECTIONS.contains(&name) => Purpose::Bitcode,
        // It is a hash of all else, by which a debugger finds the debug info.
        ".note.gnu.build-id" => Purpose::DebugInfo,
        _ if is_loaded(section) => Purpose::Program,
        _ if is_debug => Purpose::DebugInfo,
        ".comment" | ".GCC.command.line" | ".llvmcmd" | "__cmdline" => Purpose::Provenance,
        _ => Purpose::Program,
    }
}

/// Those that do not just say where in the file something is, such as the options for the linker.
fn load_commands<'f, Header: MachHeader>(file: &MachOFile<'f, Header, &'f [u8]>) -> Result<Vec<u8>> {
    use macho::{LC_DATA_IN_CODE, LC_DYSYMTAB, LC_LINKER_OPTIMIZATION_HINT, LC_SEGMENT, LC_SEGMENT_64, LC_SYMTAB};
    let tables = [LC_SEGMENT, LC_SEGMENT_64, LC_SYMTAB, LC_DYSYMTAB, LC_DATA_IN_CODE, LC_LINKER_OPTIMIZATION_HINT];
    let (mut commands, mut kept) = (file.macho_load_commands()?, Vec::new());
    while let Some(command) = commands.next()? {
        if !tables.contains(&command.cmd()) {
            kept.extend(command.raw_data());
        }
    }
    Ok(kept)
}
