//! The symbols that are named where LLVM sees only text, or nothing at all. Their names must stay as they are.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::ir::{ItemKind, Module};
use crate::rules::roles::metadata::attributes_in;
use crate::syntax::{Opcode, unescape, unquote};

/// What ELF, Mach-O, COFF and XCOFF put before names.
const PRIVATE_PREFIXES: [&str; 6] = [".L", "L", "L_", "l_", "L..", ".L.."];
const OTHER_PREFIXES: [&str; 3] = ["", "_", "."];

/// The words of a module's assembly, of the values of its attributes, and of its options for later tools.
pub struct Mentions {
    /// What is left of each word without a prefix that private names get, and without one that other names get.
    after_private_prefix: FxHashSet<Vec<u8>>,
    after_other_prefix: FxHashSet<Vec<u8>>,
    /// ELF and Mach-O do. There the instruction `str` cannot be taken for a private `@str`.
    prefixes_private_names: bool,
}

impl Mentions {
    pub fn of(module: &Module) -> Self {
        let mut words: FxHashSet<Vec<u8>> = FxHashSet::default();
        for string in assembly(module).chain(attribute_values(module)).chain(options(module)) {
            let text = unescape(unquote(string));
            let separates = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_.$".contains(byte);
            for word in text.split(separates) {
                // A dollar can start an address, or a suffix such as `$non_lazy_ptr`.
                let bare = &word[word.iter().take_while(|&&byte| byte == b'$').count()..];
                let unsuffixed = &bare[..bare.iter().rposition(|&byte| byte == b'$').unwrap_or(bare.len())];
                words.extend([word, bare, unsuffixed].map(<[u8]>::to_vec));
            }
            // An assembler quotes a name with odd characters in it.
            words.extend(text.split(|&byte| byte == b'"').map(<[u8]>::to_vec));
        }
        let layout = module.items_of(ItemKind::Setting).find(|&setting| module.name(setting) == "target datalayout");
        let layout = layout.map_or("", |layout| module.str(module.definition(layout)));
        let after = |prefixes: &[&str]| {
            let rests =
                prefixes.iter().flat_map(|prefix| words.iter().filter_map(|word| word.strip_prefix(prefix.as_bytes())));
            rests.map(<[u8]>::to_vec).collect()
        };
        Mentions {
            after_private_prefix: after(&PRIVATE_PREFIXES),
            after_other_prefix: after(&OTHER_PREFIXES),
            prefixes_private_names: layout.contains("m:e") || layout.contains("m:o"),
        }
    }

    pub fn include(&self, symbol: &str, is_private: bool) -> bool {
        // `\01` asks for no prefix.
        let may_be_bare = !(is_private && self.prefixes_private_names) || symbol.starts_with("\\01");
        let symbol = unescape(symbol.trim_start_matches("\\01"));
        self.after_private_prefix.contains(&symbol) || (may_be_bare && self.after_other_prefix.contains(&symbol))
    }
}

/// Both at the top level and inline.
fn assembly(module: &Module) -> impl Iterator<Item = &str> {
    let module_level = module.items_of(ItemKind::Setting).map(|setting| module.items[setting].line);
    let locals = module.items.iter().filter_map(|item| item.body.as_ref()).flat_map(|body| &body.locals);
    let calls = locals.filter(|local| local.opcode == Opcode::Call).map(|call| call.line);
    let lines = module_level.chain(calls).filter(|line| module.str(line.span).contains(" asm"));
    lines.flat_map(|line| {
        let after_keyword = module.tokens(line.span).skip_while(|token| token.text != "asm");
        let strings = after_keyword.map(|token| token.text).filter(|text| text.starts_with('"'));
        // Inline assembly has its constraints in a second string.
        strings.take(if module.str(line.span).starts_with("module ") { usize::MAX } else { 1 })
    })
}

/// Such as the function in `"probe-stack"="probe"`.
fn attribute_values(module: &Module) -> impl Iterator<Item = &str> {
    let attributes = module.items_of(ItemKind::AttributeGroup).flat_map(|group| attributes_in(module, group));
    let may_name_symbols = |key: &str| !matches!(unquote(key), "target-features" | "target-cpu" | "tune-cpu");
    attributes.filter(move |it| it.argument.starts_with('"') && may_name_symbols(it.name)).map(|it| it.argument)
}

/// The strings in module flags and linker options, such as the symbol of a stack protector's guard.
fn options(module: &Module) -> impl Iterator<Item = &str> {
    let lists = module.items_of(ItemKind::NamedMetadata);
    let lists = lists.filter(|&list| matches!(module.name(list), "llvm.module.flags" | "llvm.linker.options"));
    let nodes = lists.flat_map(|list| module.items_in(module.items[list].line));
    let tokens = nodes.flat_map(|node| module.tokens(module.definition(node)));
    tokens.filter(|token| token.text.starts_with("!\"")).map(|token| &token.text[1..])
}

/// Whether code generation may refer to a symbol of this name by itself, as it calls `memcpy` for `llvm.memcpy`.
pub fn is_runtime_name(name: &str) -> bool {
    const MEMORY: &str = "memcpy memmove memset memcmp memchr mempcpy bcmp bzero strlen abort mcount _mcount _alloca \
        _chkstk _fltused _tls_index _tls_array setjmp longjmp";
    const MATH: &str = "acos asin atan atan2 cbrt ceil copysign cos cosh exp exp2 exp10 fabs floor fma fmax fmaximum \
        fmin fminimum fmod frexp ldexp llrint llround log log2 log10 lrint lround modf nearbyint pow rint round \
        roundeven sin sincos sincospi sinh sqrt tan tanh trunc fegetenv fesetenv fegetmode fesetmode";
    /// The reserved names that a front end gives to code and data of its own.
    const GENERATED: [&str; 10] =
        ["cxx_global", "dtor_", "anon_", "omp_", "block_", "Block_", "unnamed_", "cuda_", "hip_", "objc_"];
    if name.contains('.') {
        return false;
    }
    if let Some(reserved) = name.strip_prefix("__") {
        return !GENERATED.iter().any(|start| reserved.starts_with(start));
    }
    static KNOWN: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
        let variants = |function| ["", "f", "l", "f128"].map(|suffix| format!("{function}{suffix}"));
        MEMORY.split(' ').map(str::to_owned).chain(MATH.split(' ').flat_map(variants)).collect()
    });
    name.starts_with("_Unwind_") || KNOWN.contains(name)
}
