//! Readable names for Rust and C++ symbols.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

use crate::syntax::unquote;

/// A mangled name can refer back to its own parts, so a short one can stand for gigabytes of text.
const LONGEST: usize = 4096;

/// The demangled form of a symbol, without its Rust hash; `None` if it is not mangled. A very long one ends in `...`.
pub fn demangle(symbol: &str) -> Option<String> {
    demangle_with(symbol, DemangleOptions::new())
}

/// The same, but without the return type that a C++ template has in front.
pub fn demangle_without_result(symbol: &str) -> Option<String> {
    demangle_with(symbol, DemangleOptions::new().no_return_type())
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> Option<String> {
    let symbol = unquote(symbol);
    let mut out = Bounded::default();
    // A C++ variable in a namespace also parses as a legacy Rust name, and reads the same.
    let written = match rustc_demangle::try_demangle(symbol) {
        _ if !symbol.starts_with('_') => return None,
        Ok(rust) => write!(out, "{rust:#}"),
        Err(_) if symbol.starts_with("_Z") => Symbol::new(symbol).ok()?.structured_demangle(&mut out, &options),
        Err(_) => return None,
    };
    if out.is_full { Some(out.text + "...") } else { written.ok().map(|()| out.text) }
}

/// Text that stops its writer once it has [`LONGEST`] bytes.
#[derive(Default)]
struct Bounded {
    text: String,
    is_full: bool,
}

impl Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let room = LONGEST - self.text.len();
        self.text.push_str(&piece[..piece.floor_char_boundary(room)]);
        self.is_full |= piece.len() > room;
        if self.is_full { Err(fmt::Error) } else { Ok(()) }
    }
}
