//! Makes a [`Survey`]. It finds the same names as [`tokens`](crate::syntax::tokens) would, but leaps over the text
//! between them.

use memchr::memmem::find;
use memchr::{memchr, memchr2};
use rustc_hash::FxHashMap;

use super::regularity::{self, Brackets, is_spelled_as_printed};
use super::{AttachmentKind, AttachmentKindId, Extent, Mention, Name, NameId, Role, Survey, notable};
use crate::load::words::as_ascii;
use crate::syntax::{LineKind, classify, debug_info, is_name_byte};

pub fn survey(text: &[u8]) -> Survey<'_> {
    let mut walk = Walk { survey: Survey { text, ..Survey::default() }, ..Walk::default() };
    walk.survey.mentions.reserve(text.len() / 30);
    notable::for_each(text, |position| {
        if position >= walk.at {
            walk.step(position);
        }
    });
    walk.end_lines_before(text.len());
    walk.end_line(text.len());
    walk.survey
}

#[derive(Default)]
struct Walk<'t> {
    survey: Survey<'t>,
    /// All before this is dealt with.
    at: usize,
    depth: u32,
    /// The depth around the debug record that the walk is in.
    record_depth: Option<u32>,
    /// The latest word like `!tbaa`, and where it ends.
    kind: (&'t [u8], usize),
    /// Nodes are most of all names, and their numbers need no hashing.
    nodes: Vec<Option<NameId>>,
    types: FxHashMap<&'t [u8], NameId>,
    other_names: FxHashMap<&'t [u8], NameId>,
    kinds: FxHashMap<&'t [u8], AttachmentKindId>,
    has_seen_function: bool,
    line: TopLevelLine,
}

/// What is known so far of an [`Extent`].
#[derive(Default)]
struct TopLevelLine {
    start: usize,
    first_mention: usize,
    body_start: Option<usize>,
    body_end: Option<usize>,
    brackets: Brackets,
    /// The first one outside brackets.
    comment: Option<(usize, usize)>,
    has_string: bool,
    has_inline_node: bool,
    has_pointee: bool,
}

impl<'t> Walk<'t> {
    fn step(&mut self, here: usize) {
        self.end_lines_before(here);
        self.at = here + 1;
        match &self.survey.text[here..] {
            [b'(' | b'[' | b'{' | b'<', ..] => self.open(here),
            [b')' | b']' | b'}' | b'>', ..] => self.close(here),
            [b'%', ..] => self.type_or_value(here),
            [b'!', b'0'..=b'9', ..] => self.node(here),
            [b'@', ..] | [b'#', b'0'..=b'9', ..] => self.symbol_or_group(here),
            record @ [b'#', ..] if debug_info::is_record(record) => {
                self.record_depth = Some(self.depth);
                // A record has its line to itself.
                self.survey.is_irregular |= self.previous_byte(here) != Some(b'\n');
            }
            [b'"', ..] => {
                self.at = self.end_of_string(here);
                self.line.has_string = true;
            }
            [b'*', ..] => self.line.has_pointee = true,
            [b'!', b'{', ..] => self.line.has_inline_node = true,
            // LLVM reads `! 5` as `!5`.
            [b'!', b'\0'..=b' ' | b';' | b'/', ..] => self.survey.is_irregular = true,
            [b'!', b'a'..=b'z' | b'A'..=b'Z', ..] => self.kind = (self.skip_name(here), self.at),
            [b';', rest @ ..] => {
                self.at += memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                if self.depth == 0 {
                    self.line.comment.get_or_insert((here, self.at));
                }
            }
            [b'/', b'*', rest @ ..] => {
                self.at += 1 + find(rest, b"*/").map_or(rest.len(), |at| at + 2);
                self.survey.is_irregular = true;
            }
            _ => {}
        }
    }

    /// Line ends are not among the notable bytes, as nearly all are in bodies.
    fn end_lines_before(&mut self, here: usize) {
        if self.depth == 0 {
            let (text, from) = (self.survey.text, self.at);
            (from..here).filter(|&at| text[at] == b'\n').for_each(|end| self.end_line(end));
        }
    }

    /// Spaces do not count.
    fn previous_byte(&self, here: usize) -> Option<u8> {
        self.survey.text[..here].iter().rfind(|&&byte| byte != b' ').copied()
    }

    fn end_of_string(&self, quote: usize) -> usize {
        memchr(b'"', &self.survey.text[quote + 1..]).map_or(self.survey.text.len(), |at| quote + at + 2)
    }

    /// Moves past the name that starts with a sigil, and returns it.
    fn skip_name(&mut self, sigil: usize) -> &'t [u8] {
        let text = self.survey.text;
        self.at = match &text[sigil + 1..] {
            [b'"', ..] => self.end_of_string(sigil + 1),
            rest => sigil + 1 + rest.iter().take_while(|&&byte| is_name_byte(byte)).count(),
        };
        &text[sigil..self.at]
    }

    fn open(&mut self, here: usize) {
        if self.depth == 0 && matches!(self.survey.text[here..], [b'{', b'\n', ..] | [b'{', b'\r', b'\n', ..]) {
            self.line.body_start.get_or_insert(here + 1);
        }
        self.depth += 1;
        if self.depth > self.survey.deepest.0 {
            self.survey.deepest = (self.depth, here);
        }
    }

    fn close(&mut self, here: usize) {
        self.depth = self.depth.saturating_sub(1);
        if self.record_depth.take_if(|around| *around >= self.depth).is_some() {
            self.survey.is_irregular |= !matches!(self.survey.text[here + 1..], [b'\n', ..] | [b'\r', b'\n', ..]);
        }
        if self.depth == 0 {
            self.line.brackets = Brackets { pairs: self.line.brackets.pairs + 1, end: here + 1 };
            if self.line.body_start.is_some() {
                self.line.body_end.get_or_insert(here);
                self.survey.is_irregular |= self.survey.text[here] != b'}';
            }
        }
    }

    fn type_or_value(&mut self, sigil: usize) {
        let name = self.skip_name(sigil);
        let id = match self.types.get(name) {
            Some(&id) => id,
            // A type's definition may use later types.
            None if self.survey.text[self.line.start..].trim_ascii_start()[0] == b'%' => {
                let id = self.add_name(name);
                self.types.insert(name, id);
                id
            }
            None if is_spelled_as_printed(name) => return,
            // It may be a type in another spelling.
            None => self.other_name(name),
        };
        self.mention(sigil, id, Role::Other);
    }

    fn node(&mut self, sigil: usize) {
        let name = self.skip_name(sigil);
        // The table must not outgrow the text.
        let id = match number_of(name).filter(|&number| number < self.survey.text.len() / 4) {
            Some(number) => {
                if number >= self.nodes.len() {
                    self.nodes.resize(number + 1, None);
                }
                let id = self.nodes[number].unwrap_or_else(|| self.add_name(name));
                self.nodes[number] = Some(id);
                id
            }
            None => self.other_name(name),
        };
        let (kind, kind_end) = self.kind;
        let role = match &self.survey.text[..sigil] {
            [.., b' '] if kind_end + 1 == sigil && !kind.is_empty() => self.attachment(kind),
            before if before.ends_with(b"@llvm.experimental.noalias.scope.decl(metadata ") => Role::ScopeDeclaration,
            _ => Role::Other,
        };
        self.mention(sigil, id, role);
    }

    fn attachment(&mut self, kind: &'t [u8]) -> Role {
        let kinds = &mut self.survey.attachment_kinds;
        if kinds.len() == AttachmentKindId::MAX_INDEX {
            return Role::Other;
        }
        // The first few kinds are nearly all that occur, and comparing them is cheaper than hashing.
        if let Some(known) = kinds.iter().take(4).position(|known| known.text == kind) {
            return Role::Attachment(known.into());
        }
        let add = || {
            let is_debug_info = str::from_utf8(kind).is_ok_and(debug_info::is_attachment);
            kinds.push(AttachmentKind { text: kind, is_debug_info })
        };
        Role::Attachment(*self.kinds.entry(kind).or_insert_with(add))
    }

    fn symbol_or_group(&mut self, sigil: usize) {
        let name = self.skip_name(sigil);
        // Any other operand has its type in front. After a line break, the parenthesis may be behind a comment.
        let is_address =
            name[0] == b'@' && self.depth > 0 && matches!(self.previous_byte(sigil), Some(b'(' | b'\0'..b' '));
        let id = self.other_name(name);
        self.mention(sigil, id, if is_address { Role::BlockAddress } else { Role::Other });
    }

    fn other_name(&mut self, name: &'t [u8]) -> NameId {
        if let Some(&known) = self.other_names.get(name) {
            return known;
        }
        // `!05` is another spelling of `!5`.
        self.survey.is_irregular |= matches!(name[0], b'!' | b'#') && number_of(name).is_none();
        let id = self.add_name(name);
        self.other_names.insert(name, id);
        id
    }

    fn add_name(&mut self, text: &'t [u8]) -> NameId {
        self.survey.names.push(Name { text, definition: None })
    }

    fn mention(&mut self, start: usize, name: NameId, role: Role) {
        let role = if self.record_depth.is_some() && role == Role::Other { Role::DebugRecord } else { role };
        self.survey.mentions.push(Mention { start: start as u32, name, role });
    }

    fn end_line(&mut self, end: usize) {
        let next =
            TopLevelLine { start: end + 1, first_mention: self.survey.mentions.len(), ..TopLevelLine::default() };
        let line = std::mem::replace(&mut self.line, next);
        let survey = &mut self.survey;
        let text = survey.text[line.start..end].trim_ascii_start();
        let start = end - text.len();
        // A lone carriage return ends a comment too, so code may follow one.
        let code_end = match line.comment {
            Some((start, comment_end)) if survey.text[comment_end..end].trim_ascii().is_empty() => start,
            _ => end,
        };
        if survey.text[line.start..code_end].trim_ascii().is_empty() {
            return;
        }

        let (kind, mentions) = (kind_of(text), line.first_mention..survey.mentions.len());
        let mut names = survey.mentions[mentions.clone()].iter().map(|mention| mention.name);
        let name = match kind {
            // A struct that a function returns is named before the function is.
            LineKind::Define | LineKind::Declare => names.find(|&name| survey.name(name)[0] == b'@'),
            LineKind::AttributeGroup => names.next(),
            LineKind::Type | LineKind::Variable | LineKind::Alias | LineKind::Node => {
                names.next().filter(|_| survey.mentions[mentions.start].start as usize == start)
            }
            _ => None,
        };
        let body = line.body_start.zip(line.body_end).map_or(0..0, |(start, end)| start..end);
        let TopLevelLine { has_string, has_inline_node, has_pointee, .. } = line;
        let extent = Extent { kind, text: start..end, mentions, name, body, has_string, has_inline_node, has_pointee };

        let is_redefined = name.is_some_and(|name| survey.names[name].definition.is_some());
        // Until a type is defined, its uses pass for values.
        let is_late_type = kind == LineKind::Type && self.has_seen_function;
        survey.is_irregular |=
            is_redefined || is_late_type || !regularity::is_one_definition(survey, &extent, &line.brackets, code_end);
        self.has_seen_function |= kind == LineKind::Define;
        if let Some(name) = name {
            survey.names[name].definition = Some(survey.extents.len() as u32);
        }
        survey.extents.push(extent);
    }
}

/// The number in `!5` or `#5`, if it is written as LLVM prints it.
fn number_of(name: &[u8]) -> Option<usize> {
    let digits = &name[1..];
    let is_plain =
        digits.len() <= 10 && (digits[0] != b'0' || digits.len() == 1) && digits.iter().all(u8::is_ascii_digit);
    is_plain.then(|| digits.iter().fold(0, |number, digit| 10 * number + usize::from(digit - b'0')))
}

fn kind_of(extent: &[u8]) -> LineKind {
    let first_line = &extent[..memchr(b'\n', extent).unwrap_or(extent.len())];
    match str::from_utf8(first_line) {
        Ok(line) => classify(line, 0).0,
        Err(_) => classify(&as_ascii(first_line), 0).0,
    }
}
