//! Decides whether two functions have the same text but for names.

use std::collections::hash_map::Entry;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::digests::Digests;
use super::{Reason, Skipped};
use crate::lists::zip;
use crate::load::survey::{Extent, Mention, Role, Survey};
use crate::load::words::words;
use crate::pair::Pair;
use crate::syntax::{debug_info, unquote};

pub struct Judge<'j, 's> {
    pub surveys: Pair<&'s Survey<'s>>,
    pub digests: Pair<&'j Digests<'s>>,
    pub ignores_debug_info: bool,
}

/// How a stub stands in for a name in its body.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// It uses the name too, and the engine checks it.
    Kept,
    /// The name is not compared.
    Ignored,
    /// The name means the same wherever it is spelled the same.
    Literal,
    /// It cannot, so the body has to be loaded.
    Impossible,
}

pub fn use_of(survey: &Survey, mention: Mention, ignores_debug_info: bool) -> Use {
    let name = survey.name(mention.name);
    match (name, mention.role) {
        _ if ignores_debug_info && survey.is_debug_info(mention) => Use::Ignored,
        // It goes on with a label of another function.
        (_, Role::BlockAddress) => Use::Impossible,
        ([b'!', ..], Role::Attachment(_) | Role::ScopeDeclaration) => Use::Kept,
        ([b'!', ..], _) => Use::Impossible,
        // The parser may declare an intrinsic itself, or upgrade it to another.
        _ if name.starts_with(b"@llvm.") => Use::Literal,
        // LLVM numbers these anew.
        ([b'@', b'0'..=b'9', ..], _) => Use::Impossible,
        _ if survey.definition(mention.name).is_none() => Use::Impossible,
        _ => Use::Kept,
    }
}

impl<'s> Judge<'_, 's> {
    pub fn shared_among(&self, functions: &[Pair<&'s Extent>], reason: Reason) -> Vec<Pair<Skipped<'s>>> {
        functions.par_iter().filter_map(|&functions| self.skipped_if_shared(functions, reason)).collect()
    }

    fn skipped_if_shared(&self, functions: Pair<&'s Extent>, reason: Reason) -> Option<Pair<Skipped<'s>>> {
        let surveys = self.surveys;
        let mentions = Pair::from_fn(|side| surveys[side].mentions_in(functions[side]));
        if mentions.left.len() != mentions.right.len() {
            return None;
        }
        let mut skipped = functions.map(|function| Skipped { function, uses: Vec::new(), reason });
        let mut seen = FxHashSet::with_capacity_and_hasher(mentions.left.len() / 2, Default::default());
        for (&left, &right) in mentions.left.iter().zip(mentions.right) {
            // The names in the header are loaded with it.
            let is_in_body = functions.left.body.contains(&(left.start as usize));
            // Most uses repeat an earlier one, such as the `!tbaa` of each load.
            let is_new = seen.insert((left.name, left.role, right.name, right.role, is_in_body));
            if is_new && self.use_of_both(Pair::new(left, right), is_in_body)? == Use::Kept && is_in_body {
                skipped.left.uses.push(left);
                skipped.right.uses.push(right);
            }
        }
        self.have_equal_texts(functions).then_some(skipped)
    }

    /// Two functions that are loaded, but are unlikely to be shown.
    pub fn without_debug_info_if_equal(&self, functions: Pair<&'s Extent>) -> Option<Pair<Skipped<'s>>> {
        let (survey, mentions) =
            (self.surveys.left, Pair::from_fn(|side| self.surveys[side].mentions_in(functions[side])));
        // Unlike a record, a call of an old intrinsic stays, and needs its `!dbg`.
        let is_intrinsic = |used: &Mention| str::from_utf8(survey.name(used.name)).is_ok_and(debug_info::is_intrinsic);
        let are_equal = !functions.left.body.is_empty()
            && mentions.left.iter().any(|&used| survey.is_debug_info(used))
            && self.have_equal_gaps(functions)
            && !mentions.left.iter().any(is_intrinsic)
            && zip(mentions).all(|mentions| self.use_of_both(mentions.map(|&used| used), false).is_some());
        let reason = Reason::WithoutDebugInfo;
        are_equal.then(|| functions.map(|function| Skipped { function, uses: Vec::new(), reason }))
    }

    /// Two functions that may differ. Their stubs still use what they do, so that all else is numbered and paired alike.
    pub fn skipped_unseen(&self, functions: Pair<&'s Extent>) -> Pair<Skipped<'s>> {
        Pair::from_fn(|side| {
            let (survey, function) = (self.surveys[side], functions[side]);
            let is_kept = |mention: &Mention| {
                function.body.contains(&(mention.start as usize))
                    && use_of(survey, *mention, self.ignores_debug_info) == Use::Kept
            };
            Skipped {
                function,
                uses: survey.mentions_in(function).iter().copied().filter(is_kept).collect(),
                reason: Reason::NotChosen,
            }
        })
    }

    /// `None` if two names in the same place are unlikely to mean the same, or cannot be checked.
    fn use_of_both(&self, mentions: Pair<Mention>, is_in_body: bool) -> Option<Use> {
        let names = Pair::from_fn(|side| self.surveys[side].name(mentions[side].name));
        let uses = Pair::from_fn(|side| use_of(self.surveys[side], mentions[side], self.ignores_debug_info));
        let are_alike = match uses.left {
            Use::Ignored => true,
            Use::Literal => names.agrees(),
            Use::Impossible if is_in_body => false,
            // A value may have the name of a type.
            _ if names.left[0] == b'%' && !names.agrees() => false,
            _ => Pair::from_fn(|side| self.digests[side].get(mentions[side].name)).agrees(),
        };
        (are_alike && uses.agrees() && names.left[0] == names.right[0]).then_some(uses.left)
    }

    fn have_equal_gaps(&self, functions: Pair<&Extent>) -> bool {
        self.surveys.left.gaps(functions.left).eq(self.surveys.right.gaps(functions.right))
    }

    fn have_equal_texts(&self, functions: Pair<&Extent>) -> bool {
        let texts = Pair::from_fn(|side| self.surveys[side].text_of(functions[side]));
        if texts.agrees() || self.have_equal_gaps(functions) {
            return true;
        }
        let Some(texts) = texts.map(|text| str::from_utf8(text).ok()).both() else { return false };
        // A type keeps its name, and so does a value that has the name of one.
        let mut renaming = Renaming::default();
        let names = self.surveys.left.mentions_in(functions.left).iter().map(|used| self.surveys.left.name(used.name));
        let mut types = names.filter_map(|name| str::from_utf8(name.strip_prefix(b"%")?).ok());
        types.all(|name| renaming.allows(Pair::new(name, name))) && have_equal_words(texts, renaming)
    }
}

/// Whether two functions differ only in comments, in the names that a survey finds, and in the names of their values
/// and blocks, one for one. rustc puts the hashes of inlined functions into labels.
fn have_equal_words<'t>(texts: Pair<&'t str>, mut renaming: Renaming<'t>) -> bool {
    let Pair { mut left, mut right } = texts.map(words);
    while let Some(word) = left.next() {
        let Some(other) = right.next().filter(|other| other.gap.is_empty() == word.gap.is_empty()) else {
            return false;
        };
        let is_label = word.depth == 1 && left.is_at_colon() && right.is_at_colon();
        let are_equal = match (word.text.as_bytes(), other.text.as_bytes()) {
            ([b'%', ..], [b'%', ..]) => renaming.allows(Pair::new(&word.text[1..], &other.text[1..])),
            _ if is_label => renaming.allows(Pair::new(word.text, other.text)),
            ([b'@', ..], [b'@', ..]) => true,
            ([b'!', b'0'..=b'9', ..], [b'!', b'0'..=b'9', ..]) | ([b'#', b'0'..=b'9', ..], [b'#', b'0'..=b'9', ..]) => {
                true
            }
            (one, other) => one == other,
        };
        if !are_equal {
            return false;
        }
        left.skip_common_keywords(&mut right);
    }
    right.next().is_none()
}

/// The names of the values and blocks so far.
#[derive(Default)]
struct Renaming<'t> {
    right_for_left: FxHashMap<&'t str, &'t str>,
    right: FxHashSet<&'t str>,
}

impl<'t> Renaming<'t> {
    fn allows(&mut self, names: Pair<&'t str>) -> bool {
        // Numbers also stand for values that are written with no name.
        let is_number = |name: &str| name.starts_with(|first: char| first.is_ascii_digit());
        if is_number(names.left) || is_number(names.right) {
            return names.agrees();
        }
        let is_name =
            |name: &str| name.starts_with(|first: char| first.is_ascii_alphabetic() || "\"._$".contains(first));
        if !is_name(names.left) || !is_name(names.right) {
            return false;
        }
        let names = names.map(unquote);
        match self.right_for_left.entry(names.left) {
            Entry::Occupied(known) => *known.get() == names.right,
            Entry::Vacant(new) => {
                let have_one_spelling = !names.left.contains('\\') && !names.right.contains('\\');
                new.insert(names.right);
                have_one_spelling && self.right.insert(names.right)
            }
        }
    }
}
