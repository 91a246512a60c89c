//! Demangles symbols, and shortens them so that what tells them apart stays.
//!
//! A name loses its template arguments and its parameters. Names that would then read the same get back those in which
//! they differ, shortened in the same way: `std::vector<int>::push_back` beside `std::vector<char>::push_back`.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::demangle::demangle_without_result;
use crate::diff::left_only;
use crate::pair::Pair;
use crate::syntax::unquote;

/// The short name of each mangled symbol of some set.
#[derive(Default)]
pub struct ShortNames(FxHashMap<String, String>);

impl ShortNames {
    /// Those that are not mangled keep their names, and no other is given one of them.
    pub fn new<'s>(symbols: impl IntoIterator<Item = &'s str>) -> ShortNames {
        let mut by_full_name = BTreeMap::<String, Vec<&str>>::new();
        for symbol in symbols.into_iter().map(unquote).collect::<BTreeSet<_>>() {
            let full = demangle_without_result(symbol).unwrap_or_else(|| symbol.to_owned());
            by_full_name.entry(full).or_default().push(symbol);
        }
        let full: Vec<&str> = by_full_name.keys().map(String::as_str).collect();
        let short = keep_apart(tell_apart(&full), |index| full[index].to_owned());
        let shorter = keep_apart(short.iter().map(|name| without_paths(name)).collect(), |index| short[index].clone());

        let mut names = FxHashMap::default();
        for ((full, symbols), name) in by_full_name.iter().zip(shorter) {
            for (symbol, mark) in symbols.iter().zip(marks(symbols)).filter(|(symbol, _)| *symbol != full) {
                names.insert((*symbol).to_owned(), format!("{name}{mark}"));
            }
        }
        ShortNames(names)
    }

    /// The symbol in a name with its sigil. The inliner names a block after the callee, as in `%_Z1fv.exit`.
    pub fn symbol_in(name: &str) -> Option<&str> {
        let (sigil, name) = name.split_at_checked(1)?;
        let name = unquote(name.strip_prefix(&left_only("")).unwrap_or(name));
        match sigil {
            "%" if name.starts_with('_') => name.split(".exit").next(),
            "%" => None,
            _ => Some(name),
        }
    }

    /// `None` if it is not mangled.
    pub fn symbol(&self, symbol: &str) -> Option<&str> {
        self.0.get(unquote(symbol)).map(String::as_str)
    }

    /// A name with its sigil, as it stands in a line. `None` if it has no mangled symbol.
    pub fn token(&self, name: &str) -> Option<String> {
        let symbol = ShortNames::symbol_in(name)?;
        let short = self.symbol(symbol)?;
        let (lead, suffix) = name.split_once(symbol)?;
        let quote = if short.contains([' ', '(']) { "\"" } else { "" };
        Some(format!("{}{quote}{short}{}{quote}", lead.trim_end_matches('"'), suffix.trim_end_matches('"')))
    }

    /// The name of a value or a block, without its `%`.
    pub fn local(&self, name: &str) -> String {
        self.token(&format!("%{name}")).map_or_else(|| name.to_owned(), |short| short[1..].to_owned())
    }

    pub fn values(&self, values: &Pair<String>) -> Pair<String> {
        values.as_ref().map(|value| self.token(value).unwrap_or_else(|| value.clone()))
    }

    /// What a pass ran on.
    pub fn in_unit(&self, unit: &str) -> String {
        let shorten = |piece: &str| {
            let word = super::words(piece).next().unwrap_or_default();
            format!("{}{}", self.symbol(word).unwrap_or(word), &piece[word.len()..])
        };
        unit.split_inclusive([' ', '(', ')', ',']).map(shorten).collect()
    }
}

/// Symbols that were seen before, by the shortest name that they could have.
#[derive(Default)]
pub struct Namesakes(FxHashMap<String, Vec<String>>);

impl Namesakes {
    /// Remembers these symbols, and returns the earlier ones that they could be mistaken for.
    pub fn add(&mut self, symbols: &[&str]) -> Vec<String> {
        /// A generic function can have thousands of instances, and each pass would work through them all.
        const MOST_KEPT: usize = 32;
        let mut namesakes = Vec::new();
        for symbol in symbols {
            let Some(full) = demangle_without_result(symbol) else { continue };
            let seen = self.0.entry(without_paths(&Outline::of(&full).bare)).or_default();
            if !seen.iter().any(|other| other == symbol) {
                seen.push((*symbol).to_owned());
            }
            seen.drain(..seen.len().saturating_sub(MOST_KEPT));
            namesakes.extend_from_slice(seen);
        }
        namesakes
    }
}

/// A demangled name, and apart from it the details that may be left out.
struct Outline<'n> {
    bare: String,
    /// Each without its brackets, by its place in `bare`.
    details: BTreeMap<(usize, Detail), &'n str>,
}

/// In the order in which they can follow a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    TemplateArguments,
    Parameters,
    /// The `const` of a method.
    Qualifier,
}

impl<'n> Outline<'n> {
    fn of(name: &'n str) -> Outline<'n> {
        let mut outline = Outline { bare: String::new(), details: BTreeMap::new() };
        let (mut rest, mut braces) = (name, 0);
        while let Some(next) = rest.chars().next() {
            let operator = operator_length(&outline.bare, rest);
            let detail = match next {
                '<' => Some(Detail::TemplateArguments),
                // Not the parentheses in `{lambda(int)#1}`.
                '(' if braces == 0 => Some(Detail::Parameters),
                _ => None,
            };
            if let Some(detail) = detail.filter(|_| operator == 0 && follows_a_name(&outline.bare, rest))
                && !outline.details.contains_key(&(outline.bare.len(), detail))
                && let Some(end) = closing_bracket(rest)
            {
                let place = outline.bare.trim_end_matches([':', ' ']).len();
                outline.bare.truncate(place);
                outline.details.insert((place, detail), rest[1..end].trim_end());
                rest = &rest[end + 1..];
                if let Some(later) = rest.strip_prefix(" const").filter(|_| detail == Detail::Parameters) {
                    outline.details.insert((place, Detail::Qualifier), "const");
                    rest = later;
                }
                continue;
            }
            braces += i32::from(next == '{') - i32::from(next == '}');
            let (kept, later) = rest.split_at(operator.max(next.len_utf8()));
            outline.bare.push_str(kept);
            rest = later;
        }
        outline
    }

    fn with(&self, details: &BTreeMap<(usize, Detail), String>) -> String {
        let mut name = self.bare.clone();
        for (&(place, detail), text) in details.iter().rev() {
            let text = match detail {
                Detail::TemplateArguments => format!("<{text}>"),
                Detail::Parameters => format!("({text})"),
                Detail::Qualifier => format!(" {text}"),
            };
            name.insert_str(place, &text);
        }
        name
    }
}

/// Whether the bracket that starts `rest` belongs to the name `before` it. Rust's `<T as Trait>` and `<impl T>`, and
/// C++'s `(anonymous namespace)`, are parts of the path instead.
fn follows_a_name(before: &str, rest: &str) -> bool {
    before.ends_with(|last: char| !matches!(last, ' ' | ':' | '<' | '(' | '&' | '['))
        || before.trim_end_matches(['<', '&', ' ']).ends_with("operator")
        || (before.ends_with("::") && rest.starts_with('<') && !rest.starts_with("<impl "))
}

/// How much of `rest` is the sign of an operator, as in `operator<<`, after the text `before` it.
fn operator_length(before: &str, rest: &str) -> usize {
    let signs = ["()", "<=>", "<<=", "<<", "<=", "<", "->"];
    signs.into_iter().find(|sign| before.ends_with("operator") && rest.starts_with(sign)).map_or(0, str::len)
}

/// Where the bracket that starts `text` is closed.
fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '<' | '(' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' if depth == 1 => return Some(at),
            '>' | ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A short form of each of some different names.
fn tell_apart(names: &[&str]) -> Vec<String> {
    let outlines: Vec<Outline> = names.iter().map(|name| Outline::of(name)).collect();
    let mut kept = vec![BTreeMap::new(); names.len()];
    let mut alike = group_by((0..names.len()).collect(), |index| &outlines[index].bare);
    while let Some(members) = alike.pop() {
        let places: BTreeSet<_> = members.iter().flat_map(|&index| outlines[index].details.keys().copied()).collect();
        let list = |index: usize, place| outlines[index].details.get(&place).copied();
        let differs = |place: &_| members.iter().any(|&index| list(index, *place) != list(members[0], *place));
        let Some(place) = places.into_iter().find(differs) else { continue };

        let groups = group_by(members, |index| list(index, place));
        let having: Vec<&Vec<usize>> = groups.iter().filter(|group| list(group[0], place).is_some()).collect();
        let lists: Vec<&str> = having.iter().filter_map(|group| list(group[0], place)).collect();
        for (group, short) in having.into_iter().zip(tell_apart(&lists)) {
            for &index in group {
                kept[index].insert(place, short.clone());
            }
        }
        alike.extend(groups);
    }
    outlines.iter().zip(&kept).map(|(outline, lists)| outline.with(lists)).collect()
}

fn group_by<K: Ord>(members: Vec<usize>, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    for member in members {
        groups.entry(key(member)).or_default().push(member);
    }
    groups.into_values().collect()
}

/// Puts the `longer` form in the place of each name that is not the only one to read so.
fn keep_apart(mut names: Vec<String>, longer: impl Fn(usize) -> String) -> Vec<String> {
    let groups = group_by((0..names.len()).collect(), |index| &names[index]);
    for index in groups.into_iter().filter(|group| group.len() > 1).flatten() {
        names[index] = longer(index);
    }
    names
}

/// Drops the modules and namespaces of the types between brackets: `<Split as Iterator>::next`.
fn without_paths(name: &str) -> String {
    let (mut short, mut depth) = (String::new(), 0);
    for piece in name.split_inclusive(['<', '>', '(', ')', ' ', ',', '&', '*', '[']) {
        let last_segment = piece
            .rsplit_once("::")
            .filter(|(path, last)| depth > 0 && !path.is_empty() && last.starts_with(char::is_alphabetic));
        short.push_str(last_segment.map_or(piece, |(_, last)| last));
        depth +=
            i32::from(piece.ends_with(['<', '('])) - i32::from(piece.ends_with(['>', ')']) && !piece.ends_with("->"));
    }
    short
}

/// For symbols that demangle alike, a few letters in which they differ: the start of a Rust hash, or the `C1` or `C2`
/// of a constructor.
fn marks(symbols: &[&str]) -> Vec<String> {
    let [first, .., last] = symbols else { return vec![String::new()] };
    // They are sorted, so what the first and the last share, all do.
    let common = first.bytes().zip(last.bytes()).take_while(|(one, other)| one == other).count();
    let start = first.floor_char_boundary(common.saturating_sub(1));
    let mut length = 2;
    loop {
        let marks: Vec<String> = symbols
            .iter()
            .map(|symbol| format!("#{}", &symbol[start..symbol.ceil_char_boundary(start + length)]))
            .collect();
        if marks.windows(2).all(|pair| pair[0] != pair[1]) {
            return marks;
        }
        length += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_short(expected: &[(&str, &str)]) {
        let names = ShortNames::new(expected.iter().map(|&(symbol, _)| symbol));
        for &(symbol, short) in expected {
            assert_eq!(names.symbol(symbol).unwrap_or(symbol), short);
        }
    }

    #[test]
    fn a_name_that_is_alone_loses_its_arguments() {
        assert_short(&[
            ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"),
            ("_ZSt3maxIiERKT_S2_S2_", "std::max"),
            ("_ZN1AlsEi", "A::operator<<"),
            ("_ZNK1A4sizeEv", "A::size"),
            ("_ZN1AclEi", "A::operator()"),
            ("_ZN12_GLOBAL__N_11fEv", "(anonymous namespace)::f"),
            ("_ZTV1A", "vtable for A"),
            ("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE", "core::ptr::drop_in_place"),
            ("_ZN38_$LT$a..B$LT$T$GT$$u20$as$u20$c..D$GT$4next17h0123456789abcdefE", "<B as D>::next"),
        ]);
    }

    #[test]
    fn namesakes_keep_what_tells_them_apart() {
        assert_short(&[("_ZN1VIiE4pushEl", "V<int>::push"), ("_ZN1VIcE4pushEl", "V<char>::push")]);
        assert_short(&[("_ZN1VIiE4pushEl", "V::push(long)"), ("_ZN1VIiE4pushEc", "V::push(char)")]);
        assert_short(&[("_Z1fN1a1TE", "f(a::T)"), ("_Z1fN1b1TE", "f(b::T)"), ("f", "f")]);
        assert_short(&[("_ZN1A5beginEv", "A::begin"), ("_ZNK1A5beginEv", "A::begin const")]);
        assert_short(&[("_ZN1AC1Ev", "A::A#C1"), ("_ZN1AC2Ev", "A::A#C2")]);
        assert_short(&[("_ZN1a1f17h0123456789abcdefE", "a::f#h0"), ("_ZN1a1f17hf123456789abcdefE", "a::f#hf")]);
    }

    #[test]
    fn a_block_that_is_named_after_a_callee_is_shortened_too() {
        let names = ShortNames::new(ShortNames::symbol_in("%_Z4workii.exit.i"));
        assert_eq!(names.token("%old:_Z4workii.exit.i").unwrap(), "%old:work.exit.i");
    }
}
