//! The contents of objects. They are kept in pages that copies share, so a run can keep a picture of memory cheaply.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::aliasing::Uses;
use super::bytes::{Byte, Origin};
use crate::prove::interpreter::value::{Influence, Object};

const PAGE: usize = 16;

/// The objects that a run has touched, less those of its own that are gone.
pub type Memory = FxHashMap<Object, Rc<Block>>;

#[derive(Clone)]
pub struct Block {
    pub kind: Kind,
    pub extent: Extent,
    /// A variable that another module may define can be larger than its type.
    pub is_exact: bool,
    pub alignment: u64,
    /// Whether it was declared with a type that it keeps.
    pub is_typed: bool,
    pub is_alive: bool,
    pub fill: Fill,
    pages: FxHashMap<i64, Rc<Page>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Stack,
    Heap,
    /// It was there before the run, and outlives it.
    Lasting,
    Constant,
}

/// Where an object starts and ends, from its anchor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub start: i64,
    pub end: i64,
}

/// What an object holds where nothing was written.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Uninitialized,
    Zero,
    Given(Origin),
}

#[derive(Clone)]
struct Page {
    bytes: [Byte; PAGE],
    influences: [Influence; PAGE],
    uses: [Uses; PAGE],
}

impl Extent {
    pub fn of_size(size: u64) -> Extent {
        Extent { start: 0, end: size as i64 }
    }

    pub fn holds(self, offset: i64, size: u64) -> bool {
        self.start <= offset && offset.checked_add_unsigned(size).is_some_and(|end| end <= self.end)
    }
}

impl Fill {
    fn at(self, offset: i64) -> Byte {
        match self {
            Fill::Uninitialized => Byte::Uninitialized,
            Fill::Zero => Byte::Bits(0),
            Fill::Given(origin) => Byte::Given(origin, offset),
        }
    }
}

/// For each page that `size` bytes from `start` lie in: its first offset, their range in it, and how many came before.
fn spans(start: i64, size: usize) -> impl Iterator<Item = (i64, Range<usize>, usize)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (at, before) = (start + done as i64, done);
        let first = at.rem_euclid(PAGE as i64) as usize;
        let length = (PAGE - first).min(size - done);
        done += length;
        (length > 0).then_some((at - first as i64, first..first + length, before))
    })
}

impl Block {
    pub fn new(kind: Kind, extent: Extent, alignment: u64, fill: Fill) -> Block {
        let pages = FxHashMap::default();
        Block { kind, extent, is_exact: true, alignment, is_typed: false, is_alive: true, fill, pages }
    }

    /// Returns the influence on what it read. Of a scalar that was stored in parts, that is the one on the first.
    pub fn get(&self, start: i64, bytes: &mut [Byte]) -> Influence {
        let (mut influence, is_scalar) = (Influence::NONE, bytes.len() <= 8);
        for (base, range, before) in spans(start, bytes.len()) {
            let wanted = &mut bytes[before..before + range.len()];
            if let Some(page) = self.pages.get(&base) {
                wanted.copy_from_slice(&page.bytes[range.clone()]);
                let merge =
                    |so_far: Influence, &it| if is_scalar && so_far.is_some() { so_far } else { so_far.max(it) };
                influence = page.influences[range].iter().fold(influence, merge);
            } else {
                wanted.iter_mut().zip(range).for_each(|(byte, at)| *byte = self.fill.at(base + at as i64));
            }
        }
        influence
    }

    pub fn put(&mut self, start: i64, bytes: &[Byte], influence: Influence) {
        for (base, range, before) in spans(start, bytes.len()) {
            let page = self.page(base);
            page.bytes[range.clone()].copy_from_slice(&bytes[before..before + range.len()]);
            page.influences[range].fill(influence);
        }
    }

    /// Replaces the record of how each of some bytes was accessed.
    pub fn update_uses(&mut self, start: i64, size: usize, mut update: impl FnMut(Uses) -> Uses) {
        for (base, range, _) in spans(start, size) {
            self.page(base).uses[range].iter_mut().for_each(|uses| *uses = update(*uses));
        }
    }

    /// Either way, what it held is lost.
    pub fn set_alive(&mut self, is_alive: bool) {
        self.is_alive = is_alive;
        self.pages.clear();
    }

    /// The ranges outside which it holds only its fill, in order.
    pub fn touched(&self) -> Vec<Range<i64>> {
        let within = |&base: &i64| base.max(self.extent.start)..(base + PAGE as i64).min(self.extent.end);
        let mut ranges: Vec<Range<i64>> = self.pages.keys().map(within).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges
    }

    /// How many bytes it takes room for.
    pub fn footprint(&self) -> usize {
        self.pages.len() * PAGE
    }

    fn page(&mut self, base: i64) -> &mut Page {
        let fill = self.fill;
        Rc::make_mut(self.pages.entry(base).or_insert_with(|| {
            let bytes = std::array::from_fn(|at| fill.at(base + at as i64));
            Rc::new(Page { bytes, influences: [Influence::NONE; PAGE], uses: [Uses::default(); PAGE] })
        }))
    }
}
