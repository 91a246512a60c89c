//! How a line is written with one set of names, the right side's, as `--brief` shows it.

use super::lines::{Spot, local_name};
use super::row::RowExplainer;
use super::words::Word;
use crate::diff::{Line, left_only};
use crate::engine::check::Class;
use crate::ir::{ItemId, ItemKind, LocalId, Ref, Slot};
use crate::pair::{Pair, Side};
use crate::rules::LineOf;
use crate::syntax::{Opcode, Span};

impl RowExplainer<'_> {
    /// The whole lines of a row, with no emphasis.
    pub(super) fn lines(&self, spots: Pair<Option<Spot>>) -> Pair<Option<Line>> {
        Pair::from_fn(|side| Some(self.line(spots, side, spots[side]?.whole.span, &[])))
    }

    /// The part of one side's line that lies within `span`.
    pub(super) fn line(&self, spots: Pair<Option<Spot>>, side: Side, span: Span, emphasis: &[Span]) -> Line {
        let Some(spot) = spots[side] else { return Line::default() };
        let module = spot.module.module;
        let slots = module.slots(spot.whole);
        let slots = &slots[slots.partition_point(|slot| slot.span.start < span.start)..];
        let slots = &slots[..slots.partition_point(|slot| slot.span.end <= span.end)];

        let ignored = self.ignored_attachments(spot, slots);
        let mut respellings: Vec<(Span, String)> = ignored.iter().map(|&span| (span, String::new())).collect();
        if side == Side::Left {
            for slot in spot.own_name().into_iter().chain(slots.iter().copied()) {
                let is_kept = !ignored.iter().any(|ignored| ignored.contains(slot.span));
                match self.right_name(spot, slot, spots.right) {
                    Some(name) if is_kept && name != module.str(slot.span) => respellings.push((slot.span, name)),
                    _ => {}
                }
            }
        }
        respellings.sort();
        respellings.dedup();
        spot.part(span, emphasis, respellings)
    }

    /// The old and the new operand, if a hunk is just one value in the place of another.
    pub(super) fn replacement(&self, spots: Pair<Spot>, hunk: &Pair<Vec<Word>>) -> Option<Pair<String>> {
        let ([old], [new]) = (&hunk.left[..], &hunk.right[..]) else { return None };
        let slot = Slot { span: old.span, target: old.target? };
        if slot.target.item().is_some_and(|item| !self.modules.left.kind(item).is_symbol()) {
            return None;
        }
        let printed = Pair::new(old, new);
        let printed = Pair::from_fn(|side| self.modules[side].module.str(printed[side].span).to_owned());
        Some(Pair::new(self.right_name(spots.left, slot, None).unwrap_or(printed.left), printed.right))
    }

    /// Attachments and attribute groups that are not compared, such as `!dbg !12`. Their numbers seldom agree.
    fn ignored_attachments(&self, spot: Spot, slots: &[Slot]) -> Vec<Span> {
        let is_numbered = |slot: &&Slot| {
            let kind = slot.target.item().map(|item| spot.module.kind(item));
            matches!(kind, Some(ItemKind::Node | ItemKind::AttributeGroup))
        };
        let numbered: Vec<&Slot> = slots.iter().filter(is_numbered).collect();
        if numbered.is_empty() {
            return Vec::new();
        }
        let noise = spot.module.sift(spot.whole, spot.kind).noise;
        noise.into_iter().filter(|noise| numbered.iter().any(|slot| noise.contains(slot.span))).collect()
    }

    /// What to write for a name in a `left` line; `None` leaves it as it is.
    fn right_name(&self, left: Spot, slot: Slot, right: Option<Spot>) -> Option<String> {
        let module = self.modules.left.module;
        let printed = module.str(slot.span);
        let item = match slot.target {
            Ref::Local(local) => return self.right_local_name(left, local),
            Ref::Item(item) => item,
        };
        // Some references are not written as a name: a lone `comdat`, or the inside of a `blockaddress`.
        if printed != module.str(module.items[item].name) || self.modules.left.kind(item) == ItemKind::BlockAddress {
            return None;
        }
        if let Some(equal) = self.equal_item(item, right) {
            return Some(self.modules.right.module.str(self.modules.right.module.items[equal].name).to_owned());
        }
        let is_ambiguous = match self.modules.left.kind(item) {
            ItemKind::Node | ItemKind::AttributeGroup => self.modules.left.is_compared(item),
            ItemKind::Setting | ItemKind::NamedMetadata => false,
            _ => self.lookups.is_right_name(self.modules.right, printed),
        };
        is_ambiguous.then(|| format!("{}{}", &printed[..1], left_only(&printed[1..])))
    }

    /// Of several equal nodes, such as those of loops, the one that the `right` line has.
    fn equal_item(&self, item: ItemId, right: Option<Spot>) -> Option<ItemId> {
        /// Attachments come last in a line.
        const MOST_ATTACHMENTS: usize = 16;
        if !self.modules.left.is_compared(item) {
            return None;
        }
        let class = self.classes.left[item];
        let slots = right.map_or(&[][..], |right| right.module.module.slots(right.whole));
        let mut nearby = slots.iter().rev().take(MOST_ATTACHMENTS).filter_map(|slot| slot.target.item());
        let in_line = nearby.find(|&other| self.classes.right[other] == class);
        in_line.or_else(|| self.lookups.right_item(self.modules.right, self.classes.right, class))
    }

    fn right_local_name(&self, left: Spot, local: LocalId) -> Option<String> {
        let body = self.body?;
        let is_predecessor =
            left.kind == LineOf::Instruction(Opcode::Phi) && body.functions.left.locals[local].opcode == Opcode::Label;
        let equality = self.equality.at(if is_predecessor { Opcode::Phi } else { Opcode::Other });
        let partner = match equality.class(Side::Left, Ref::Local(local)) {
            Class::Paired(shared) => body.map.locals.partner(Side::Left, shared),
            _ => None,
        };
        // Control leaves a split block from its last piece.
        let partner =
            partner.map(|partner| if is_predecessor { body.map.splits.right.last_piece(partner) } else { partner });
        let has_name = |partner: &LocalId| {
            let partner = &body.functions.right.locals[*partner];
            !partner.name.is_empty() || partner.opcode == Opcode::Label
        };
        let name = match partner.filter(has_name) {
            Some(partner) => local_name(self.modules.right.module, body.functions.right, partner),
            None => left_only(&local_name(self.modules.left.module, body.functions.left, local)),
        };
        Some(format!("%{name}"))
    }
}
