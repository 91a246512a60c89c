//! What all decoded code shares, and the line that is being decoded.

use std::rc::Rc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::ir::{ItemId, Line, LocalId, Ref, Span};
use crate::prove::interpreter::memory::aliasing::Tags;
use crate::prove::interpreter::shape::Shape;
use crate::prove::interpreter::symbols::{Symbols, Unit};
use crate::prove::interpreter::value::{Scalar, SiteId};
use crate::prove::subject::Subject;
use crate::syntax::{Type, Value};

#[derive(Default)]
pub struct Tables<'m> {
    pub units: Vec<Subject<'m>>,
    pub symbols: Symbols<'m>,
    pub sites: IndexVec<SiteId, Site<'m>>,
    pub tags: Tags,
    /// A number for each type of `!tbaa`, which is the same in every module.
    pub(super) type_classes: FxHashMap<(Unit, ItemId), u64>,
    shapes: FxHashMap<(Unit, Type<'m>), Option<Rc<Shape<'m>>>>,
}

#[derive(Clone, Copy)]
pub struct Site<'m> {
    pub unit: Unit,
    pub function: ItemId,
    pub block: LocalId,
    /// The instruction, or the function's header.
    pub line: Line,
    /// The instruction, the parameter, or the function's name.
    pub text: &'m str,
}

pub struct Reader<'t, 'm> {
    pub tables: &'t mut Tables<'m>,
    pub unit: Unit,
    pub subject: Subject<'m>,
    pub line: Line,
}

impl<'m> Tables<'m> {
    pub fn of(units: Vec<Subject<'m>>) -> Tables<'m> {
        Tables { units, ..Tables::default() }
    }

    pub fn reader(&mut self, unit: Unit, line: Line) -> Reader<'_, 'm> {
        Reader { subject: self.units[unit], tables: self, unit, line }
    }

    pub fn shape(&mut self, unit: Unit, ty: &Type<'m>) -> Option<Rc<Shape<'m>>> {
        let layout = self.units[unit].layout;
        self.shapes.entry((unit, ty.clone())).or_insert_with(|| Shape::of(layout, ty).map(Rc::new)).clone()
    }
}

impl Site<'_> {
    /// On one line, and without its debug location.
    pub fn quote(&self) -> String {
        let text = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        match text.split_once(", !dbg !") {
            Some((before, after)) => before.to_owned() + after.trim_start_matches(|digit: char| digit.is_ascii_digit()),
            None => text,
        }
    }

    /// What it is about the site that cannot be run: its callee, or else all of it.
    pub fn obstacle(&self) -> String {
        const LONGEST: usize = 80;
        let text = self.quote();
        match text.split(' ').find_map(|word| word.split_once('(').filter(|(name, _)| name.starts_with('@'))) {
            Some((callee, _)) => format!("a call of {callee}"),
            None if text.len() > LONGEST => format!("`{}...`", &text[..text.floor_char_boundary(LONGEST)]),
            None => format!("`{text}`"),
        }
    }
}

impl<'m> Reader<'_, 'm> {
    pub fn shape(&mut self, ty: &Type<'m>) -> Option<Rc<Shape<'m>>> {
        self.tables.shape(self.unit, ty)
    }

    pub fn scalar(&self, ty: &Type) -> Option<Scalar> {
        Scalar::of(self.subject.layout, ty)
    }

    pub fn item(&self, span: Span) -> Option<ItemId> {
        self.subject.item(self.line, span)
    }

    pub fn local(&self, value: &Value) -> Option<LocalId> {
        self.subject.module.target(self.line, value.span).and_then(Ref::local)
    }

    /// For the references in another item's line.
    pub fn at(&mut self, item: ItemId) -> Reader<'_, 'm> {
        self.tables.reader(self.unit, self.subject.module.items[item].line)
    }
}
