//! Splits a line of Machine IR into the words that are compared, and leaves out what the rules call noise.

use super::line::{Line, Location, Meaning, Name, Names, Role, Word};
use super::module::{Surroundings, is_node, is_number};
use crate::rules::Rule;
use crate::syntax::{Span, Token, is_flag, tokens};

/// What has a number, which the name of some IR may follow: `%bb.3.for.body`.
const NUMBERED: [&str; 5] = [Name::BLOCK, "%stack.", "%fixed-stack.", "%const.", "%jump-table."];

/// The kinds of name that refer to the IR function.
pub const IR_LOCALS: [&str; 2] = ["%ir.", "%ir-block."];

/// A line of a dump without its indentation, and without the `16B` that it has during register allocation.
pub fn without_slot_index(line: &str) -> &str {
    let rest = line.split_once("B\t").filter(|(index, _)| is_number(index)).map_or(line, |(_, rest)| rest);
    rest.trim_ascii()
}

pub fn is_label(line: &str) -> bool {
    line.strip_prefix("bb.").is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}

pub fn is_instruction(line: &str) -> bool {
    !line.is_empty()
        && !is_label(line)
        && !["successors:", "liveins:", ";", "#", "}"].iter().any(|it| line.starts_with(it))
}

pub fn is_debug_instruction(line: &str) -> bool {
    // One that opens a bundle says where that starts.
    line.trim_start_matches("frame-setup ").trim_start_matches("frame-destroy ").starts_with("DBG_")
        && !line.ends_with('{')
}

pub fn is_phi(opcode: &str) -> bool {
    matches!(opcode, "PHI" | "G_PHI")
}

pub struct WordReader<'s, 't> {
    pub surroundings: &'s Surroundings<'t>,
    pub names: Names<'t>,
}

/// A line while it is being read.
struct Cursor<'a, 't> {
    line: Line<'t>,
    /// The tokens that are still to come.
    rest: &'a [Token<'t>],
    /// Within backticks stands a constant of the IR, where `%` starts a type.
    is_in_ir: bool,
}

impl<'t> Cursor<'_, 't> {
    fn push(&mut self, span: Span, meaning: Meaning<'t>) {
        self.line.words.push(Word { span, meaning, entry: 0 });
    }

    fn text(&self, span: Span) -> &'t str {
        &self.line.text[span.range()]
    }

    fn peek(&self, ahead: usize) -> &'t str {
        self.rest.get(ahead).map_or("", |token| token.text)
    }

    /// Takes up to `count` tokens, and returns where they are.
    fn take(&mut self, count: usize) -> Span {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        let ends = taken.first().zip(taken.last());
        ends.map_or(Span::default(), |(first, last)| Span { start: first.span.start, end: last.span.end })
    }

    /// How many tokens there are up to the end of the bracket that opens at `open`.
    fn through_bracket(&self, open: usize) -> usize {
        let mut inside = self.rest.iter().skip(open + 1);
        inside.position(|token| token.depth <= self.rest[open].depth).map_or(self.rest.len(), |at| open + at + 2)
    }

    /// Takes `!3`, `!DILocation(...)` or, in a dump, `<0x1234>`.
    fn take_node(&mut self) -> Span {
        match (self.peek(0), self.peek(1)) {
            ("<", _) => self.take(self.through_bracket(0)),
            ("!", "{") => self.take(self.through_bracket(1)),
            (node, "(") if !is_node(node) => self.take(self.through_bracket(1)),
            _ => self.take(1),
        }
    }
}

impl<'t> WordReader<'_, 't> {
    pub fn property(&mut self, text: &'t str) -> Line<'t> {
        let mut line = self.read(text, Role::Property, &tokens(text, 0).collect::<Vec<_>>());
        (line.subject, line.defining) = match line.words.first().map(|word| word.meaning) {
            Some(Meaning::Name(Name::REGISTER, _)) => ("register", 1),
            Some(Meaning::Name(kind, _)) => (kind.trim_end_matches('.'), 1),
            _ => (text.split(':').next().unwrap_or(text), 0),
        };
        line
    }

    /// `None` for a blank line or a comment.
    pub fn body_line(&mut self, text: &'t str) -> Option<Line<'t>> {
        if is_label(text) {
            return Some(self.label(text));
        }
        let mut tokens: Vec<Token> = tokens(text, 0).collect();
        let comment = tokens.iter().position(|token| token.text == ";");
        let source = comment.and_then(|at| source_in(&text[tokens[at].span.end as usize..]));
        tokens.truncate(comment.unwrap_or(tokens.len()));
        let text = &text[..tokens.last()?.span.end as usize];
        let role = match is_instruction(text) {
            true if is_debug_instruction(text) => Role::DebugInstruction,
            true => Role::Instruction,
            false => Role::Structure,
        };
        let mut line = self.read(text, role, &tokens);
        // An empty list is the same as none.
        if line.subject == "liveins" && line.words.len() == 2 {
            return None;
        }
        line.location = source.map(Location::Source).or(line.location);
        if self.surroundings.rules.ignores(Rule::EntryOrder) {
            number_entries(&mut line);
        }
        Some(line)
    }

    /// Of `bb.4.name (%ir-block.6, landing-pad):`, the block and `landing-pad` count.
    fn label(&mut self, text: &'t str) -> Line<'t> {
        let open = text.find('(').unwrap_or(text.len());
        let mut attributes: Vec<Token> = tokens(&text[open..], open as u32).take_while(|it| it.text != ";").collect();
        if attributes.get(1).is_some_and(|token| token.text.starts_with("%ir-block.")) {
            attributes.drain(..attributes.iter().take_while(|token| !matches!(token.text, "," | ")")).count());
        }
        attributes.retain(|token| !matches!(token.text, "(" | ")" | ":"));
        let mut line = self.read(text, Role::Label, &attributes);
        let number = leading_digits(&text["bb.".len()..]);
        let span = Span { start: 0, end: ("bb.".len() + number.len()) as u32 };
        line.words.insert(0, Word { span, meaning: self.name(Name::BLOCK, number), entry: 0 });
        Line { subject: "block", defining: 1, ..line }
    }

    fn read(&mut self, text: &'t str, role: Role, tokens: &[Token<'t>]) -> Line<'t> {
        let equals = tokens.iter().position(|token| token.text == "=" && role == Role::Instruction);
        // Flags, which stand before an opcode, are in lower case.
        let mut after_results = tokens[equals.map_or(0, |at| at + 1)..].iter();
        let opcode = after_results.find(|token| role != Role::Structure && token.text.contains(char::is_uppercase));
        let subject = opcode.or(tokens.first()).map_or("", |token| token.text);

        let words = Vec::with_capacity(tokens.len());
        let line = Line { text, role, subject, words, defining: 0, block: None, location: None, shape: 0 };
        let mut cursor = Cursor { line, rest: tokens, is_in_ir: false };
        while !cursor.rest.is_empty() {
            if equals == Some(tokens.len() - cursor.rest.len()) {
                cursor.line.defining = cursor.line.words.len();
            }
            if !self.skip_noise(&mut cursor) {
                self.read_word(&mut cursor);
            }
        }
        cursor.line
    }

    /// Returns whether there was any.
    fn skip_noise(&self, cursor: &mut Cursor<'_, 't>) -> bool {
        let rules = self.surroundings.rules;
        let word = cursor.peek(0);
        let is_attachment = word.starts_with('!') && (is_node(cursor.peek(1)) || cursor.peek(1) == "<");
        // The node of inline assembly says where it is in the source.
        let is_srcloc = || cursor.line.subject.starts_with("INLINEASM") && is_node(word);
        let count = match word {
            // Commas say nothing that the words do not, and would come and go with the noise after them.
            "," => 1,
            "debug-location" | "heap-alloc-marker" => {
                let before = cursor.rest;
                cursor.take(1);
                let node = cursor.take_node();
                if word == "debug-location" {
                    cursor.line.location = Some(Location::Node(cursor.text(node)));
                }
                if !rules.ignores(Rule::DebugInfo) {
                    cursor.rest = before;
                }
                return rules.ignores(Rule::DebugInfo);
            }
            "debug-instr-number" if rules.ignores(Rule::DebugInfo) => 2,
            "align" | "basealign" if cursor.line.role == Role::Instruction && rules.ignores(Rule::Alignment) => 2,
            _ if is_attachment && rules.ignores_attachment(word) => {
                cursor.take(1);
                cursor.take_node();
                return true;
            }
            _ if is_srcloc() && rules.ignores_attachment("srcloc") => 1,
            _ if is_flag(word) && rules.ignores_flag(word) => 1,
            _ => 0,
        };
        cursor.take(count);
        count > 0
    }

    fn read_word(&mut self, cursor: &mut Cursor<'_, 't>) {
        let word = cursor.peek(0);
        let previous = cursor.line.words.last().map(|word| word.meaning);
        let (count, meaning) = match word.as_bytes()[0] {
            b'%' if !cursor.is_in_ir => return self.read_local(cursor),
            b'!' if is_node(word) => return self.read_node(cursor),
            b'@' => (1, self.surroundings.symbols.get(&word[1..]).map(|&symbol| Meaning::Symbol(symbol))),
            b'$' if word != "$noreg" && self.surroundings.rules.ignores(Rule::Registers) => {
                (1, Some(self.name("$", &word[1..])))
            }
            // What a call preserves is no choice of the register allocator.
            b'<' if cursor.peek(1) == "regmask" => (cursor.through_bracket(0), None),
            // A dump gives the address of a node that the IR does not use.
            b'<' if cursor.peek(1).starts_with("0x") => (3, Some(self.name("!", cursor.peek(1)))),
            _ if previous == Some(Meaning::Text("mcsymbol")) => {
                (1, temporary_label(word).map(|(stem, number)| self.name(stem, number)))
            }
            _ => (1, None),
        };
        cursor.is_in_ir ^= word == "`";
        let span = cursor.take(count);
        cursor.push(span, meaning.unwrap_or(Meaning::Text(cursor.text(span))));
    }

    fn read_node(&mut self, cursor: &mut Cursor<'_, 't>) {
        let span = cursor.take(1);
        let word = cursor.text(span);
        let Some(node) = self.surroundings.nodes.get(word) else {
            return cursor.push(span, self.name("!", &word[1..]));
        };
        cursor.push(span, Meaning::Node(node.content));
        for distinct in &node.distinct {
            cursor.push(span, self.name("!", &distinct[1..]));
        }
    }

    /// Reads what starts with `%`.
    fn read_local(&mut self, cursor: &mut Cursor<'_, 't>) {
        let is_quoted = cursor.peek(0).ends_with('.') && cursor.peek(1).starts_with('"');
        let span = cursor.take(if is_quoted { 2 } else { 1 });
        let word = cursor.text(span);
        let with_prefix =
            |prefixes: &[&'t str]| prefixes.iter().find_map(|&kind| Some((kind, word.strip_prefix(kind)?)));
        let numbered = with_prefix(&NUMBERED).map(|(kind, rest)| (kind, leading_digits(rest)));
        if let Some((kind, number)) = numbered.or(with_prefix(&IR_LOCALS)).filter(|(_, number)| !number.is_empty()) {
            return cursor.push(span, self.name(kind, number));
        }
        let number = word[1..].split('.').next().unwrap_or_default();
        // In a property, a name that no instruction has is that of a type.
        let is_register = match cursor.line.role {
            Role::Property => is_number(number) || self.names.find(Name { kind: Name::REGISTER, number }).is_some(),
            _ => number != "subreg" && numbered.is_none(),
        };
        if !is_register {
            return cursor.push(span, Meaning::Text(word));
        }
        let subregister = Span { start: span.start + 1 + number.len() as u32, end: span.end };
        cursor.push(Span { end: subregister.start, ..span }, self.name(Name::REGISTER, number));
        if !subregister.is_empty() {
            cursor.push(subregister, Meaning::Text(cursor.text(subregister)));
        }
        if cursor.line.role != Role::Property {
            read_annotations(cursor, span.end);
        }
    }

    fn name(&mut self, kind: &'t str, number: &'t str) -> Meaning<'t> {
        // LLVM reads `%01` as `%1`.
        let zeros = if is_number(number) { number.len() - number.trim_start_matches('0').len().max(1) } else { 0 };
        let number = &number[zeros..];
        Meaning::Name(kind, self.names.add(Name { kind, number }))
    }
}

/// Reads the `:gr32` and the `(s32)` of a register that ends at `end`.
fn read_annotations(cursor: &mut Cursor, mut end: u32) {
    while cursor.rest.first().is_some_and(|token| token.span.start == end) {
        let span = match cursor.peek(0) {
            ":" => cursor.take(2),
            "(" => cursor.take(cursor.through_bracket(0)),
            _ => return,
        };
        let text = cursor.text(span);
        cursor.push(span, if text.starts_with("(tied-def") { Meaning::Text(text) } else { Meaning::Annotation(text) });
        end = span.end;
    }
}

/// Marks the entries of a `PHI`, of `successors:` and of `liveins:`.
fn number_entries(line: &mut Line) {
    let Line { text, subject, role, .. } = *line;
    if !is_phi(subject) && role != Role::Structure {
        return;
    }
    let first = line.words.iter().position(|word| word.meaning == Meaning::Text(subject));
    let first = first.map_or(line.words.len(), |at| at + if role == Role::Structure { 2 } else { 1 });
    let (mut entry, mut follows_block) = (0, true);
    for word in line.words.iter_mut().skip(first) {
        let is_block = matches!(word.meaning, Meaning::Name(Name::BLOCK, _));
        let is_register = text[word.span.range()].starts_with('$');
        entry += u32::from(if is_phi(subject) { follows_block } else { is_block || is_register });
        word.entry = entry;
        follows_block = is_block;
    }
}

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

/// The stem and the number of a label such as `.Ltmp7`, which is numbered through the whole module.
fn temporary_label(word: &str) -> Option<(&str, &str)> {
    let stem = word.trim_end_matches(|digit: char| digit.is_ascii_digit());
    let is_temporary = [".Ltmp", "Ltmp", "$tmp", ".Lpcrel_hi", ".Ltlsdesc_hi", ".Lslh_ret_addr"].contains(&stem);
    is_temporary.then(|| word.split_at(stem.len()))
}

/// The `a.c:4` of a comment such as `a.c:4:74 @[ b.c:9:2 ]`.
fn source_in(comment: &str) -> Option<&str> {
    let place = comment.split(" @[").next()?.trim_ascii();
    let (rest, last) = place.rsplit_once(':').filter(|(_, last)| is_number(last))?;
    let (source, line) = match rest.rsplit_once(':') {
        Some((_, line)) if is_number(line) => (rest, line),
        _ => (place, last),
    };
    (line != "0" && !source.contains(" line no:")).then_some(source)
}
