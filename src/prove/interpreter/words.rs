//! A long list of names.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

pub struct Words {
    text: &'static str,
    set: OnceLock<FxHashSet<&'static str>>,
}

impl Words {
    /// `text` has spaces between them.
    pub const fn new(text: &'static str) -> Words {
        Words { text, set: OnceLock::new() }
    }

    pub fn contains(&self, word: &str) -> bool {
        self.set.get_or_init(|| self.text.split(' ').collect()).contains(word)
    }
}
