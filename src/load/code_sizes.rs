//! How many bytes of machine code each function has.

use object::read::archive::ArchiveFile;
use object::{File, Object, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

/// By symbol. It is empty if the sizes are not known: of the formats in use, only ELF records them.
#[derive(Debug, Default)]
pub struct CodeSizes(pub FxHashMap<Vec<u8>, usize>);

impl CodeSizes {
    /// Those in an object, a program or an archive.
    pub fn of(bytes: &[u8]) -> CodeSizes {
        let objects = match ArchiveFile::parse(bytes) {
            Ok(archive) => {
                archive.members().map_while(Result::ok).filter_map(|member| member.data(bytes).ok()).collect()
            }
            Err(_) => vec![bytes],
        };
        let mut sizes = FxHashMap::default();
        for file in objects.into_iter().filter_map(|object| File::parse(object).ok()) {
            let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
            sizes.extend(
                functions.filter_map(|symbol| Some((symbol.name_bytes().ok()?.to_vec(), symbol.size() as usize))),
            );
        }
        CodeSizes(sizes)
    }
}
