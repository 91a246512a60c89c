//! The parts of a name that a compiler makes up.

use std::borrow::Cow;

/// An unquoted name less all that a rule may forgive. Symbols with one stem may pair crosswise.
pub fn stem_of(name: &str) -> Cow<'_, str> {
    without_rust_hash(base_of(name))
}

/// The name of an internal symbol less the numbers that a compiler gives out in order: LLVM's `.N`, `.llvm.N` and
/// `.__uniq.N`, the `$_N` of clang's lambdas and unnamed types, and the `__anon_N` of Zig. Also less HIP's hashes,
/// and the file's name in that of the function which runs C++'s static constructors.
pub fn base_of(name: &str) -> Cow<'_, str> {
    const CONSTRUCTORS: &str = "_GLOBAL__sub_I_";
    const MARKERS: [&str; 6] = ["$_", "__anon_", "__struct_", "__enum_", "__union_", "__opaque_"];
    if let Some(prefix) = hip_prefix(name) {
        return prefix.into();
    }
    if name.starts_with(CONSTRUCTORS) {
        return CONSTRUCTORS.into();
    }
    let mut name = without_suffixes(name, true);
    let may_have_marker = name.as_bytes().windows(2).any(|bytes| matches!(bytes, b"$_" | b"__"));
    for marker in MARKERS {
        if may_have_marker && name.contains(marker) {
            name = without_numbers_after(marker, &name).into();
        }
    }
    name
}

fn without_numbers_after(marker: &str, name: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut parts = name.split(marker);
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let digits = part.len() - part.trim_start_matches(is_digit).len();
        // In a mangled name the length comes first, as in `3$_0`, and the next length can follow the number.
        let is_length = |digits: &usize| marker == "$_" && kept.ends_with(&(marker.len() + digits).to_string());
        match (1..=digits).find(is_length) {
            Some(own) => {
                kept.truncate(kept.len() - (marker.len() + own).to_string().len());
                kept.extend([marker, &part[own..]]);
            }
            None if marker == "$_" => kept.extend([marker, part]),
            None => kept.extend([marker, &part[digits..]]),
        }
    }
    kept
}

/// Drops `.llvm.N` and `.__uniq.N` anywhere in a name and, if `counters`, each trailing `.N`.
pub fn without_suffixes(name: &str, counters: bool) -> Cow<'_, str> {
    if !name.contains('.') {
        return name.into();
    }
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let mut kept: Vec<&str> = Vec::new();
    for part in name.split('.') {
        if is_number(part) && kept.len() > 1 && matches!(kept.last(), Some(&("llvm" | "__uniq"))) {
            kept.pop();
        } else {
            kept.push(part);
        }
    }
    while counters && kept.len() > 1 && kept.last().is_some_and(|last| is_number(last)) {
        kept.pop();
    }
    // An empty base would pass for a name that is wholly invented.
    Some(kept.join(".")).filter(|base| !base.is_empty()).map_or(name.into(), Cow::Owned)
}

pub fn without_rust_hash(name: Cow<'_, str>) -> Cow<'_, str> {
    const DIGITS: usize = 16;
    // A v0 hash has no fixed length, and the back-references after it shift with it.
    if name.starts_with("_R")
        && let Ok(demangled) = rustc_demangle::try_demangle(&name)
    {
        return format!("{demangled:#}").into();
    }
    if !name.starts_with("_ZN") {
        return name;
    }
    let is_hash = |rest: &[u8]| rest.get(DIGITS) == Some(&b'E') && rest[..DIGITS].iter().all(u8::is_ascii_hexdigit);
    let mut starts = name.rmatch_indices("17h").map(|(at, marker)| at + marker.len());
    match starts.find(|&start| is_hash(&name.as_bytes()[start..])) {
        Some(start) => [&name[..start], &name[start + DIGITS..]].concat().into(),
        None => name,
    }
}

/// The start of a name that HIP ends with a hash of the compiler's command line, to keep each unit's apart.
pub fn hip_prefix(name: &str) -> Option<&'static str> {
    let is_hash = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_hexdigit());
    ["__hip_cuid_", "__hip_gpubin_handle_", "__hip_fatbin_"]
        .into_iter()
        .find(|prefix| name.strip_prefix(prefix).is_some_and(is_hash))
}

/// The `s_`, `s0_`, ... in a v0 name that tell items with one path apart. A demangled name does not show them.
pub fn v0_disambiguators(name: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = name.strip_prefix("_R").unwrap_or_default();
    while let Some(start) = rest.find(['B', 'C', 's']) {
        rest = &rest[start..];
        let number = rest.find(|c: char| !c.is_ascii_alphanumeric()).filter(|&end| rest[end..].starts_with('_'));
        let length = match number {
            // A back-reference and a crate's hash are passed over.
            Some(end) if rest.starts_with('B') || rest.starts_with("Cs") => end,
            Some(end @ ..=3) if rest.starts_with('s') => {
                found.push(&rest[..end]);
                end
            }
            _ => 1,
        };
        rest = &rest[length..];
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lambda_loses_its_number_and_its_length() {
        assert_eq!(base_of("_ZZ1gvENK3$_9clEv"), base_of("_ZZ1gvENK4$_10clEv"));
        assert_eq!(base_of("_ZN3$_04nextEv"), "_ZN$_4nextEv");
        assert_eq!(base_of("price$_12"), "price$_12");
    }

    #[test]
    fn a_crate_hash_is_no_disambiguator() {
        assert_eq!(v0_disambiguators("_RNvNvCs1s_4demo1fs0_5inner"), ["s0"]);
        assert!(v0_disambiguators("_RNvNvCsAb3s_4demo1f5inner").is_empty());
    }
}
