//! Where in the source program a line comes from, by its debug location.

use super::{ItemId, Line, Module, Span};
use crate::syntax::unquote;

/// A place in one function. An instruction has one more for each time that it was inlined.
#[derive(Clone, Copy)]
pub struct Frame<'m> {
    module: &'m Module,
    location: ItemId,
}

impl Module {
    /// The innermost first.
    pub(crate) fn frames(&self, line: Line) -> impl Iterator<Item = Frame<'_>> {
        /// In broken IR they can form a cycle.
        const MOST_FRAMES: usize = 256;
        // Each case of a switch asks, so only the references that follow its last block are searched.
        let count = self.slots(line).iter().rev().take_while(|slot| slot.target.item().is_some()).count();
        let line = Line { slots: Span { start: line.slots.end - count as u32, ..line.slots }, ..line };
        let first = self.attachments(line).find(|(kind, _)| *kind == "!dbg").and_then(|(_, slot)| slot.target.item());
        let locations = std::iter::successors(first, |&location| self.linked(location, "inlinedAt"));
        locations.take(MOST_FRAMES).map(|location| Frame { module: self, location })
    }

    /// As in `eval.rs:85`: the place in the user's own code, and not in a library's function that was inlined there.
    pub(crate) fn source_of(&self, line: Line) -> Option<String> {
        let mut frames = self.frames(line).peekable();
        let innermost = *frames.peek()?;
        let own =
            frames.min_by_key(|frame| frame.remoteness()).filter(|frame| frame.line().is_some()).unwrap_or(innermost);
        Some(format!("{}:{}", own.file("filename")?, own.line()?))
    }

    /// The text of a field of a node, such as `line`.
    fn field(&self, node: ItemId, name: &str) -> Option<(&str, Span)> {
        let mut tokens = self.tokens(self.definition(node));
        tokens.find(|token| token.depth == 1 && token.text == name)?;
        tokens.nth(1).map(|token| (unquote(token.text), token.span))
    }

    fn linked(&self, node: ItemId, name: &str) -> Option<ItemId> {
        self.target(self.items[node].line, self.field(node, name)?.1)?.item()
    }
}

impl<'m> Frame<'m> {
    /// The name of its function in the source, and the mangled one if there is one.
    pub fn names(self) -> impl Iterator<Item = &'m str> {
        let module = self.module;
        let function = self.scopes().find(|&scope| module.str(module.definition(scope)).contains("!DISubprogram("));
        ["name", "linkageName"].into_iter().filter_map(move |name| Some(module.field(function?, name)?.0))
    }

    fn scopes(self) -> impl Iterator<Item = ItemId> {
        const MOST_SCOPES: usize = 256;
        std::iter::successors(Some(self.location), move |&node| self.module.linked(node, "scope")).take(MOST_SCOPES)
    }

    fn line(self) -> Option<&'m str> {
        Some(self.module.field(self.location, "line")?.0).filter(|&number| number != "0")
    }

    /// A field of its `DIFile`.
    fn file(self, field: &str) -> Option<&'m str> {
        let file = self.scopes().find_map(|scope| self.module.linked(scope, "file"))?;
        Some(self.module.field(file, field)?.0)
    }

    /// 0 for the user's own code, 1 for an installed library, and 2 for what comes with the compiler.
    fn remoteness(self) -> u8 {
        const OF_COMPILER: [&str; 4] = ["/rustc/", "/rustlib/src/", "/include/c++/", "/lib/clang/"];
        const INSTALLED: [&str; 5] =
            ["/registry/src/", "/git/checkouts/", "/rust/deps/", "/usr/include/", "/usr/local/include/"];
        let (name, folder) = (self.file("filename").unwrap_or_default(), self.file("directory").unwrap_or_default());
        let path = if name.starts_with('/') { name.to_owned() } else { format!("{folder}/{name}") };
        let is_in = |folders: &[&str]| folders.iter().any(|folder| path.contains(folder));
        if is_in(&OF_COMPILER) || name.starts_with("library/") { 2 } else { is_in(&INSTALLED).into() }
    }
}
