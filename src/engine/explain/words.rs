//! Finds the words in which two lines truly differ.

use super::lines::Spot;
use crate::engine::check::{Class, Equality};
use crate::ir::{ItemId, ItemKind, LocalId, Ref, Slot};
use crate::lists::{common_subsequence, matches_in_order, zip};
use crate::pair::{Pair, Side};
use crate::rules::{Form, LineOf};
use crate::syntax::{Opcode, Span, Token, is_flag};

/// A token, or a few that read as one: `align 4`, `captures(none)`, `!range !3`.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub span: Span,
    /// For a reference, the kind of attachment that it is, if any.
    pub text: &'a str,
    pub target: Option<Ref>,
    pub is_in_brackets: bool,
}

impl Word<'_> {
    pub fn of(slot: Slot) -> Self {
        Word { span: slot.span, text: "", target: Some(slot.target), is_in_brackets: false }
    }

    pub fn local(&self) -> Option<LocalId> {
        self.target?.local()
    }

    pub fn item(&self) -> Option<ItemId> {
        self.target?.item()
    }

    pub fn is_attachment(&self) -> bool {
        self.target.is_some() && !self.text.is_empty()
    }
}

/// Words that stand in the same place and differ. One side may have none.
pub type Hunk<'a> = Pair<Vec<Word<'a>>>;

/// Takes some words out of the hunks, and drops the hunks that have no others.
pub fn remove(hunks: &mut Vec<Hunk>, is_removed: impl Fn(Side, &Word) -> bool) {
    for hunk in hunks.iter_mut() {
        for side in Side::BOTH {
            hunk[side].retain(|word| !is_removed(side, word));
        }
    }
    hunks.retain(|hunk| !hunk.left.is_empty() || !hunk.right.is_empty());
}

/// Compares the parts of two lines that lie within `spans`.
pub fn differing<'a>(spots: Pair<Spot<'a>>, spans: Pair<Span>, equality: Equality) -> Vec<Hunk<'a>> {
    let mut all = Pair::from_fn(|side| words(spots[side], spans[side]));
    if matches!(spots.left.kind, LineOf::Instruction(_)) {
        join_lone_expressions(spots, spans, &mut all);
    }
    if spots.left.form.entries().len() > 0 && spots.right.form.entries().len() > 0 {
        let mut unequal = all.clone();
        drop_equal_terms(spots.map(|spot| spot.form), &mut unequal, equality);
        let hunks = hunks(&unequal, equality);
        // There are none for `slt %a, %b` against `sgt %a, %b`, whose predicates show only in the whole lines.
        if !hunks.is_empty() || spots.left.kind == LineOf::Instruction(Opcode::Switch) {
            return hunks;
        }
    }
    hunks(&all, equality)
}

/// A constant expression that takes the place of a plain operand is one word. Its parts have nothing to pair with.
fn join_lone_expressions<'a>(spots: Pair<Spot<'a>>, spans: Pair<Span>, words: &mut Pair<Vec<Word<'a>>>) {
    let modules = spots.map(|spot| spot.module.module);
    let expressions = Pair::from_fn(|side| constant_expressions(modules[side].tokens(spans[side])));
    if expressions.as_ref().map(Vec::len).agrees() {
        return;
    }
    for side in Side::BOTH {
        let other_line = modules[side.other()].str(spans[side.other()]);
        for &span in expressions[side].iter().filter(|&&span| !other_line.contains(modules[side].str(span))) {
            let start = words[side].partition_point(|word| word.span.start < span.start);
            let end = words[side].partition_point(|word| word.span.end <= span.end);
            if start < end {
                let whole = Word { span, text: modules[side].str(span), ..words[side][start] };
                words[side].splice(start..end, [whole]);
            }
        }
    }
}

/// The outermost ones, each from its keyword to its closing parenthesis.
fn constant_expressions<'t>(tokens: impl Iterator<Item = Token<'t>>) -> Vec<Span> {
    let (tokens, mut found, mut at) = (tokens.collect::<Vec<_>>(), Vec::new(), 0);
    while let Some(keyword) = tokens.get(at) {
        at += 1;
        if matches!(Opcode::of(keyword.text), Opcode::Pure | Opcode::Commutative | Opcode::Binary) {
            let open = at + tokens[at..].iter().take_while(|token| is_flag(token.text)).count();
            let closes = |token: &Token| token.text == ")" && token.depth == keyword.depth;
            if tokens.get(open).is_some_and(|token| token.text == "(")
                && let Some(length) = tokens[open..].iter().position(closes)
            {
                at = open + length;
                found.push(keyword.span.through(tokens[at].span));
            }
        }
    }
    found
}

fn key<'a>(equality: Equality, side: Side, word: &Word<'a>) -> (&'a str, Option<Class>) {
    (word.text, word.target.map(|target| equality.class(side, target)))
}

fn hunks<'a>(words: &Pair<Vec<Word<'a>>>, equality: Equality) -> Vec<Hunk<'a>> {
    let keys = Pair::from_fn(|side| words[side].iter().map(|word| key(equality, side, word)).collect::<Vec<_>>());
    // Exchanged operands read best as two replacements, though one move would be shorter.
    if keys.left.iter().map(|key| key.0).eq(keys.right.iter().map(|key| key.0)) {
        let positions = (0..keys.left.len()).filter(|&position| keys.left[position] != keys.right[position]);
        return positions.map(|position| words.as_ref().map(|words| vec![words[position]])).collect();
    }
    let keep = |words: &[Word<'a>], flags: bool| {
        words.iter().copied().filter(|word| word.text != "," && is_flag(word.text) == flags).collect::<Vec<_>>()
    };
    let ends = words.as_ref().map(Vec::len);
    let (mut hunks, mut starts) = (Vec::new(), Pair::new(0, 0));
    for common in common_words(keys.as_ref().map(Vec::as_slice)).into_iter().chain([ends]) {
        let between = Pair::from_fn(|side| &words[side][starts[side]..common[side]]);
        // A hunk that opens a bracket goes on to where that closes.
        if common != ends && Side::BOTH.into_iter().any(|side| leaves_bracket_open(between[side])) {
            continue;
        }
        for operands in by_operand(between) {
            let (flags, rest) = (operands.map(|words| keep(words, true)), operands.map(|words| keep(words, false)));
            hunks.extend([flags, rest].into_iter().filter(|hunk| !hunk.left.is_empty() || !hunk.right.is_empty()));
        }
        starts = common.map(|position| position + 1);
    }
    hunks
}

/// Aligns whole operands first. Word by word, dropping the first of `ptr %p, ptr %q` could read as dropping `%p, ptr`.
fn common_words(keys: Pair<&[(&str, Option<Class>)]>) -> Vec<Pair<usize>> {
    let separates = |word: &str| matches!(word, "," | "(" | ")");
    let operands =
        keys.map(|keys| keys.chunk_by(|key, next| !separates(key.0) && !separates(next.0)).collect::<Vec<_>>());
    let (mut common, mut next_operand, mut next_word) = (Vec::new(), Pair::new(0, 0), Pair::new(0, 0));
    let ends = operands.as_ref().map(Vec::len);
    for equal in common_subsequence(operands.as_ref().map(Vec::as_slice)).into_iter().chain([ends]) {
        let lengths = Pair::from_fn(|side| {
            operands[side][next_operand[side]..equal[side]].iter().map(|words| words.len()).sum::<usize>()
        });
        let between = common_subsequence(Pair::from_fn(|side| &keys[side][next_word[side]..][..lengths[side]]));
        let length = operands.left.get(equal.left).map_or(0, |words| words.len());
        let offsets = between.into_iter().chain((0..length).map(|offset| lengths.map(|before| before + offset)));
        common.extend(offsets.map(|offsets| Pair::from_fn(|side| next_word[side] + offsets[side])));
        next_operand = equal.map(|at| at + 1);
        next_word = Pair::from_fn(|side| next_word[side] + lengths[side] + length);
    }
    common
}

/// Splits two stretches of words at their commas, if they have equally many.
fn by_operand<'w, 'a>(words: Pair<&'w [Word<'a>]>) -> Vec<Pair<&'w [Word<'a>]>> {
    let operands = words.map(|words| words.split(|word| word.text == ",").collect::<Vec<_>>());
    if operands.as_ref().map(Vec::len).agrees() { zip(operands).collect() } else { vec![words] }
}

fn leaves_bracket_open(words: &[Word]) -> bool {
    /// More words than this are a table rather than a type. Only the entries that differ should stand out in it.
    const LONGEST: usize = 24;
    let count = |brackets: [&str; 3]| words.iter().filter(|word| brackets.contains(&word.text)).count();
    words.len() <= LONGEST && count(["[", "<", "{"]) > count(["]", ">", "}"])
}

/// Leaves out the head and the entries that are equal, wherever they stand.
fn drop_equal_terms(forms: Pair<Form>, words: &mut Pair<Vec<Word>>, equality: Equality) {
    let heads_agree = equality.terms(forms.map(Form::head));
    let sources = forms.map(|form| form.entries().map(|entry| entry.source).collect::<Vec<_>>());
    let within = |side: Side, span: Span| {
        let from = words[side].partition_point(|word| word.span.start < span.start);
        from..words[side].partition_point(|word| word.span.end <= span.end).max(from)
    };
    let equal = if heads_agree || forms.left.is_ordered() {
        equality.equal_entries(forms)
    } else {
        // A changed predicate can put an operand on its other side, as from `slt %a, %b` to `sgt %a, %b`.
        let positions = sources.as_ref().map(|sources| (0..sources.len()).collect::<Vec<_>>());
        let spelling = |side: Side, entry: usize| {
            words[side][within(side, sources[side][entry])]
                .iter()
                .map(|word| key(equality, side, word))
                .collect::<Vec<_>>()
        };
        matches_in_order(positions.as_ref().map(Vec::as_slice), spelling)
    };
    let kept = Pair::from_fn(|side| {
        let mut kept = vec![!heads_agree; words[side].len()];
        sources[side].iter().for_each(|&source| kept[within(side, source)].fill(true));
        equal.iter().for_each(|entries| kept[within(side, sources[side][entries[side]])].fill(false));
        kept
    });
    for side in Side::BOTH {
        let mut kept = kept[side].iter();
        words[side].retain(|_| kept.next() == Some(&true));
    }
}

/// The words of a line that are compared and lie within `span`.
fn words<'a>(spot: Spot<'a>, span: Span) -> Vec<Word<'a>> {
    let module = spot.module.module;
    let sifted = spot.module.sift(spot.whole, spot.kind);
    let slots = module.slots(spot.whole);
    let is_header = spot.kind == LineOf::Item(ItemKind::Function);
    let is_compared =
        |token: &Token| !spot.name.contains(token.span) && !sifted.noise.iter().any(|noise| noise.contains(token.span));
    let tokens: Vec<Token> = module.tokens(span).filter(is_compared).collect();

    let (mut words, mut rest) = (Vec::new(), &tokens[..]);
    while let [first, later @ ..] = rest {
        let slot_at = |token: &Token| {
            slots.binary_search_by_key(&token.span.start, |slot| slot.span.start).ok().map(|index| slots[index])
        };
        let attached = sifted
            .attachments
            .iter()
            .find(|attachment| attachment.span.contains(first.span) && first.text == attachment.kind);
        let is_in_brackets = first.depth > 0;
        let word = match (slot_at(first), attached) {
            (Some(slot), _) => Word { is_in_brackets, ..Word::of(slot) },
            (_, Some(attachment)) => Word {
                span: first.span.through(attachment.node.span),
                text: first.text,
                target: Some(attachment.node.target),
                is_in_brackets,
            },
            _ => {
                let is_record = spot.kind == LineOf::Instruction(Opcode::DebugRecord);
                let last = last_of_phrase(first, later)
                    .filter(|&last| !is_record && later[..=last].iter().all(|token| slot_at(token).is_none()));
                let span = last.map_or(first.span, |last| first.span.through(later[last].span));
                Word { span, text: module.str(span), target: None, is_in_brackets }
            }
        };
        rest = &rest[rest.partition_point(|token| token.span.start < word.span.end).max(1)..];
        let is_argument = is_header && word.local().is_some();
        if !is_argument {
            words.push(word);
        }
    }
    words
}

/// Where a keyword's argument ends, among the tokens after it.
fn last_of_phrase(keyword: &Token, later: &[Token]) -> Option<usize> {
    const LONGEST: usize = 24;
    match later.first()? {
        _ if keyword.text == "align" => Some(0),
        open if open.text == "("
            && open.span.start == keyword.span.end
            && keyword.text.starts_with(char::is_alphabetic) =>
        {
            Some(1 + later[1..].iter().take(LONGEST).position(|close| close.depth == open.depth)?)
        }
        _ => None,
    }
}
