//! Puts the verdicts on two machine functions into a [`Section`].

use rustc_hash::FxHashMap;

use super::check::{Map, Verdict, Verdicts};
use super::function::{Function, LineId};
use super::line::{Line, Location, Meaning, Name, Role, Word};
use super::module::Surroundings;
use crate::diff::excerpt::{WIDTH, around_difference};
use crate::diff::{self, Action, Block, Detail, Edit, LocalName, NodeChange, Note, Row, RowKind, Section, SectionKind};
use crate::lists::{common_subsequence, interleave};
use crate::pair::{Pair, Side};

pub struct Explainer<'a> {
    /// One that a side lacks is empty.
    pub functions: Pair<&'a Function<'a>>,
    pub surroundings: Pair<&'a Surroundings<'a>>,
    pub map: &'a Map,
    pub verdicts: &'a Verdicts,
    pub detail: Detail,
}

/// Two things that are shown together, or one alone.
type Aligned<T> = Pair<Option<T>>;

impl<'a> Explainer<'a> {
    pub fn section(&self, names: Pair<Option<&str>>) -> Section {
        let mut section = Section {
            kind: SectionKind::MachineFunction,
            name: names.map(|name| name.map(str::to_owned)),
            size: self.functions.map(Function::size),
            rows: Vec::new(),
            blocks: Vec::new(),
            proof: None,
            effects: Default::default(),
        };
        let Some((side, name)) = names.only() else {
            section.rows = self.rows(self.functions.map(|function| function.properties().collect()), false);
            section.blocks = self.blocks();
            return section;
        };
        // The function counts as one edit, not one for each of its instructions.
        section.rows =
            vec![alone(side, diff::Line { text: format!("name: {name}"), ..Default::default() }, "function")];
        if self.detail == Detail::Context {
            section.blocks = self.blocks();
            section.blocks.iter_mut().flat_map(|block| &mut block.rows).for_each(|row| row.edits.clear());
        }
        section
    }

    fn blocks(&self) -> Vec<Block> {
        let has_context = self.detail == Detail::Context;
        let partner = |block: usize| {
            let label = self.map.lines.partner(Side::Left, self.functions.left.label(block))?;
            self.functions.right.lines[label].block
        };
        let aligned = interleave(self.functions.map(|function| (0..function.block_count()).collect()), partner);
        let positions: Pair<FxHashMap<usize, usize>> =
            Pair::from_fn(|side| aligned.iter().zip(0..).filter_map(|(pair, at)| Some((pair[side]?, at))).collect());
        let successors = self.functions.map(|function| if has_context { function.successors() } else { Vec::new() });

        let block = |blocks: &Aligned<usize>| {
            let lines = Pair::from_fn(|side| {
                blocks[side].into_iter().flat_map(|it| self.functions[side].lines_in(it)).collect()
            });
            Block {
                label: Pair::from_fn(|side| blocks[side].map(|block| self.label(side, block))),
                continues: Pair::default(),
                rows: self.rows(lines, has_context),
                successors: Pair::from_fn(|side| {
                    let targets = blocks[side].and_then(|block| successors[side].get(block));
                    targets.into_iter().flatten().map(|target| positions[side][target]).collect()
                }),
            }
        };
        aligned.iter().map(block).filter(|block| has_context || block.is_changed()).collect()
    }

    /// As in `bb.3.for.body`.
    fn label(&self, side: Side, block: usize) -> String {
        let line = &self.functions[side].lines[self.functions[side].label(block)];
        let name = line.text.split([' ', '(', ':']).next().filter(|_| line.role == Role::Label);
        name.unwrap_or("bb.0").to_owned()
    }

    fn rows(&self, lines: Pair<Vec<LineId>>, has_context: bool) -> Vec<Row> {
        let stays = |&left: &LineId| !matches!(self.verdicts.0.left[left], Verdict::Moved | Verdict::Unpaired);
        let aligned = interleave(lines, |left| self.map.lines.partner(Side::Left, Some(left).filter(stays)?));
        let (mut rows, mut in_run) = (Vec::new(), false);
        for &ids in &aligned {
            let lines = Pair::from_fn(|side| ids[side].map(|line| &self.functions[side].lines[line]));
            let verdict = Pair::from_fn(|side| ids[side].map(|line| self.verdicts.0[side][line])).newest();
            let (Some(line), Some(verdict)) = (lines.newest(), verdict) else { continue };
            // The title of the block says as much.
            let is_bare_label = line.role == Role::Label && line.words.len() == 1;
            let is_shown = match verdict {
                Verdict::Same => has_context && !is_bare_label,
                Verdict::Unpaired => !is_bare_label || aligned.len() == 1,
                _ => true,
            };
            if is_shown {
                rows.push(Row { continues_run: in_run && verdict != Verdict::Same, ..self.row(ids, lines, verdict) });
            }
            in_run = is_shown && verdict != Verdict::Same;
        }
        rows
    }

    fn row(&self, ids: Aligned<LineId>, lines: Aligned<&'a Line<'a>>, verdict: Verdict) -> Row {
        let shown = Pair::from_fn(|side| lines[side].map(|line| self.line(side, line)));
        match (verdict, lines.both(), lines.only()) {
            (Verdict::Changed, Some(lines), _) => self.changed(lines),
            (Verdict::BlockMoved, Some(lines), _) => {
                let mut row = self.changed(lines);
                row.edits.push(Edit::new("block", Action::Moved));
                row.notes.push(Note::BlockMoved);
                row
            }
            (Verdict::Moved, _, Some((side, line))) => {
                let pair = ids[side].and_then(|id| self.map.lines.pair_of(side, id));
                let notes = Vec::from_iter(pair.and_then(|pair| self.whereabouts(side, pair)));
                let (row, edits) = (Row::new(RowKind::Moved, shown), vec![Edit::new(line.subject, Action::Moved)]);
                if side == Side::Right {
                    Row { notes, edits, ..row }
                } else {
                    Row { notes, shared_edits: edits, ..row }
                }
            }
            (_, _, Some((side, line))) => alone(side, self.line(side, line), line.subject),
            _ => Row::new(RowKind::Same, shown),
        }
    }

    fn line(&self, side: Side, line: &Line<'a>) -> diff::Line {
        let source = line.location.and_then(|location| match location {
            Location::Node(node) => self.surroundings[side].source(node),
            Location::Source(source) => Some(source.to_owned()),
        });
        diff::Line { text: line.text.to_owned(), source, ..diff::Line::default() }
    }

    fn whereabouts(&self, side: Side, lines: Pair<LineId>) -> Option<Note> {
        let blocks = Pair::from_fn(|side| self.functions[side].lines[lines[side]].block).both()?;
        if self.map.lines.contains(Pair::from_fn(|side| self.functions[side].label(blocks[side]))) {
            return Some(Note::InstructionMoved(None));
        }
        Some(Note::InstructionMoved(Some(LocalName {
            own: self.label(side.other(), blocks[side.other()]),
            partner: None,
        })))
    }

    fn changed(&self, lines: Pair<&Line<'a>>) -> Row {
        let mut shown = Pair::from_fn(|side| self.line(side, lines[side]));
        let (mut notes, mut edits) = (Vec::new(), Vec::new());
        let subjects = lines.map(|line| line.subject);
        if !subjects.agrees() {
            edits.push(Edit::replaced("instruction", subjects));
        }
        for mut hunk in self.hunks(lines) {
            for side in Side::BOTH {
                // A node is several words in one place.
                hunk[side].dedup_by_key(|word| word.span);
                shown[side].emphasis.extend(hunk[side].iter().map(|word| word.span.range()));
                hunk[side].retain(|word| subjects.agrees() || word.meaning != Meaning::Text(subjects[side]));
            }
            if let ([left], [right]) = (&hunk.left[..], &hunk.right[..]) {
                notes.extend(self.note(lines, Pair::new(left, right)));
            }
            if !hunk.left.is_empty() || !hunk.right.is_empty() {
                edits.push(Edit::replaced(subjects.right, Pair::from_fn(|side| abstracted(lines[side], &hunk[side]))));
            }
        }
        for side in Side::BOTH {
            shown[side].emphasis.sort_by_key(|range| range.start);
            shown[side].emphasis.dedup();
        }
        Row { notes, edits, ..Row::new(RowKind::Changed, shown.map(Some)) }
    }

    /// The runs of words in which two lines differ.
    fn hunks(&self, lines: Pair<&Line<'a>>) -> Vec<Pair<Vec<Word<'a>>>> {
        let entries = Pair::from_fn(|side| {
            let entries = lines[side].entries().map(|entry| (entry, self.map.terms(side, entry).collect::<Vec<_>>()));
            entries.collect::<Vec<_>>()
        });
        // An entry that both have is no difference, wherever it stands.
        let words = Pair::from_fn(|side| {
            let is_shared = |terms| entries[side.other()].iter().any(|(_, other)| other == terms);
            let own = entries[side].iter().filter(|(entry, terms)| entry[0].entry == 0 || !is_shared(terms));
            own.flat_map(|(entry, _)| entry.iter().copied()).collect::<Vec<_>>()
        });
        let terms = Pair::from_fn(|side| self.map.terms(side, &words[side]).collect::<Vec<_>>());
        let (mut hunks, mut from) = (Vec::new(), Pair::new(0, 0));
        for at in
            common_subsequence(terms.as_ref().map(Vec::as_slice)).into_iter().chain([words.as_ref().map(Vec::len)])
        {
            if at != from {
                hunks.push(Pair::from_fn(|side| words[side][from[side]..at[side]].to_vec()));
            }
            from = at.map(|position| position + 1);
        }
        hunks
    }

    /// Says how one word differs from the one that replaced it, where the lines do not show that.
    fn note(&self, lines: Pair<&Line>, words: Pair<&Word>) -> Option<Note> {
        let texts = Pair::from_fn(|side| &lines[side].text[words[side].span.range()]);
        if let (Meaning::Node(_), Meaning::Node(_)) = (words.left.meaning, words.right.meaning) {
            let nodes = Pair::from_fn(|side| self.surroundings[side].spell_out(texts[side]));
            let nodes = around_difference(nodes.as_ref().map(String::as_str), WIDTH);
            return Some(Note::Metadata { kind: None, change: NodeChange::Whole(nodes) });
        }
        let names = words.map(Word::name).both().filter(|_| lines.left.shape == lines.right.shape)?;
        let spell = |Name { kind, number }| format!("{kind}{number}");
        Side::BOTH.into_iter().find_map(|side| {
            let name = self.functions[side].names.all[names[side]];
            let partner = *self.functions[side.other()].names.all.get(self.map.names.partner(side, names[side])?)?;
            (partner != name).then(|| Note::Counterpart { side, name: spell(name), partner: spell(partner) })
        })
    }
}

fn alone(side: Side, line: diff::Line, subject: &str) -> Row {
    let (kind, action) =
        if side == Side::Left { (RowKind::Removed, Action::Removed) } else { (RowKind::Added, Action::Added) };
    Row { edits: vec![Edit::new(subject, action)], ..Row::new(kind, Pair::oriented(side, Some(line), None)) }
}

/// Words without the names that vary from place to place.
fn abstracted(line: &Line, words: &[Word]) -> String {
    let spell = |word: &Word| match word.meaning {
        Meaning::Name(kind, _) => format!("{kind}_"),
        Meaning::Node(_) => "!_".to_owned(),
        _ => line.text[word.span.range()].to_owned(),
    };
    words.iter().map(spell).collect::<Vec<_>>().join(" ")
}
