//! Cuts the text of `--emit=mir` into functions and constants, less what a comment or a renaming would change.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

/// A function or a constant, with its closures and the data that it refers to.
pub struct Item {
    /// As in `parse::<impl>::next`.
    path: String,
    /// The last part of that.
    pub name: String,
    pub is_function: bool,
    /// A function's type of result.
    pub result: String,
    pub text: String,
}

/// Statics are left out, since they are in the IR.
pub fn items(mir: &str) -> Vec<Item> {
    let (mut items, mut latest) = (Vec::<Item>::new(), FxHashMap::<String, usize>::default());
    let (mut current, mut is_for_constants) = (None, false);
    for line in mir.lines() {
        if line.starts_with("//") {
            // A `const fn` is printed again, as it is evaluated at compile time.
            is_for_constants |= line == "// MIR FOR CTFE";
            continue;
        }
        let is_header = !line.is_empty() && !line.starts_with([' ', '}']) && !DATA.is_match(line);
        if is_header {
            let item = Item::of_header(line);
            let is_inner = name_in(header_path(line)).1;
            current = match latest.get(&item.name) {
                _ if std::mem::take(&mut is_for_constants) => None,
                Some(&outer) if is_inner => Some(outer),
                _ => {
                    latest.insert(item.name.clone(), items.len());
                    items.push(item);
                    Some(items.len() - 1)
                }
            };
        }
        if let Some(index) = current.filter(|_| !NOISE.is_match(line)) {
            items[index].text.extend([line, "\n"]);
        }
    }
    items.retain(|item| !item.text.starts_with("static ") && item.name != "_");
    items.iter_mut().for_each(|item| item.text = without_places(&item.text));
    items
}

static DATA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^alloc\d+ \(").expect("it is valid"));
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(debug .* => .*|Storage(Live|Dead)\(.*|scope \d+.*\{| \})?$").expect("it is valid")
});

impl Item {
    fn of_header(line: &str) -> Item {
        static IMPL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<impl at [^>]*>").expect("it is valid"));
        let (path, is_function) = (header_path(line), line.starts_with("fn "));
        let result = line.split_once(") -> ").filter(|_| is_function).map_or("", |(_, result)| result);
        Item {
            path: IMPL.replace_all(path, "<impl>").into_owned(),
            name: name_in(path).0,
            is_function,
            result: result.trim_end_matches('{').to_owned(),
            text: String::new(),
        }
    }
}

fn header_path(line: &str) -> &str {
    let rest =
        ["fn ", "const ", "static mut ", "static "].iter().find_map(|start| line.strip_prefix(start)).unwrap_or(line);
    let is_end = |&(at, letter): &(usize, char)| letter == '(' || rest[at..].starts_with(": ");
    &rest[..outside_angles(rest).find(is_end).map_or(rest.len(), |(at, _)| at)]
}

/// The last name in a path of MIR or of a symbol, and whether the path goes on to a closure or the like within that.
pub fn name_in(path: &str) -> (String, bool) {
    let plain: String = outside_angles(path).map(|(_, letter)| letter).collect();
    let mut parts = plain.rsplit("::").filter(|part| !part.is_empty()).enumerate();
    let is_name = |part: &str| !part.contains(['{', '}', '[']);
    let (inner, name) = parts.find(|(_, part)| is_name(part)).unwrap_or_default();
    (name.trim_start_matches("r#").to_owned(), inner > 0)
}

fn outside_angles(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    text.char_indices().filter(move |&(at, letter)| {
        let closes = letter == '>' && !text[..at].ends_with('-');
        depth += usize::from(letter == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(closes.into());
        is_outside
    })
}

/// Puts a number of its own, in the order of mention, for each place in the source and each number within the crate.
fn without_places(text: &str) -> String {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        let span = r"[^@<>{}\n]*?:\d+:\d+: \d+:\d+";
        Regex::new(&format!(
            r"(<impl) at {span}|(@){span}|\b(alloc)\d+|(DefId\()\d+:\d+ ~ \w+\[\w+\]|(?m)^(?: {{4}})+(    let )"
        ))
        .expect("it is valid")
    });
    let mut numbers = FxHashMap::default();
    let replace = |found: &Captures| {
        let kept = found.iter().skip(1).flatten().next().map_or("", |kept| kept.as_str());
        if kept != "@" && kept != "alloc" {
            return kept.to_owned();
        }
        let next = numbers.len();
        format!("{kept}{}", numbers.entry(found[0].to_owned()).or_insert(next))
    };
    PLACE.replace_all(text, replace).into_owned()
}

/// Items of one path, such as the `next` of several types, are sorted, so that moving them changes nothing.
pub fn by_path(mut items: Vec<&Item>) -> BTreeMap<String, String> {
    items.sort_by_key(|item| &item.text);
    let mut texts: BTreeMap<String, String> = BTreeMap::new();
    for item in items {
        texts.entry(item.path.clone()).or_default().push_str(&item.text);
    }
    texts
}
