//! One of something for each of the two inputs.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// Which input: the left one is marked `<` and the right one `>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The first input, or the old one.
    Left,
    /// The second input, or the new one.
    Right,
}

impl Side {
    /// The left and the right.
    pub const BOTH: [Side; 2] = [Side::Left, Side::Right];

    /// The one that it is not.
    pub fn other(self) -> Side {
        match self {
            Side::Left => Side::Right,
            Side::Right => Side::Left,
        }
    }

    /// `left` or `right`.
    pub fn name(self) -> &'static str {
        match self {
            Side::Left => "left",
            Side::Right => "right",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pair<T> {
    pub left: T,
    pub right: T,
}

impl<T> Pair<T> {
    pub fn new(left: T, right: T) -> Self {
        Pair { left, right }
    }

    pub fn from_fn(mut make: impl FnMut(Side) -> T) -> Self {
        Pair::new(make(Side::Left), make(Side::Right))
    }

    /// `this` on `side`, and `other` on the other side.
    pub fn oriented(side: Side, this: T, other: T) -> Self {
        match side {
            Side::Left => Pair::new(this, other),
            Side::Right => Pair::new(other, this),
        }
    }

    /// Like [`Pair::from_fn`], with the two sides made at the same time.
    pub fn in_parallel(make: impl Fn(Side) -> T + Sync) -> Self
    where
        T: Send,
    {
        let (left, right) = rayon::join(|| make(Side::Left), || make(Side::Right));
        Pair::new(left, right)
    }

    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Pair<U> {
        Pair::new(convert(self.left), convert(self.right))
    }

    pub fn as_ref(&self) -> Pair<&T> {
        Pair::new(&self.left, &self.right)
    }

    /// Whether both sides hold equal values.
    pub fn agrees(&self) -> bool
    where
        T: PartialEq,
    {
        self.left == self.right
    }
}

impl<T> Pair<Option<T>> {
    pub fn both(self) -> Option<Pair<T>> {
        Some(Pair::new(self.left?, self.right?))
    }

    /// The side that has a value and that value, if the other side has none.
    pub fn only(self) -> Option<(Side, T)> {
        match (self.left, self.right) {
            (Some(left), None) => Some((Side::Left, left)),
            (None, Some(right)) => Some((Side::Right, right)),
            _ => None,
        }
    }

    /// The right value, or else the left.
    pub fn newest(self) -> Option<T> {
        self.right.or(self.left)
    }
}

impl<T, E> Pair<Result<T, E>> {
    pub fn transpose(self) -> Result<Pair<T>, E> {
        Ok(Pair::new(self.left?, self.right?))
    }
}

impl<T> Index<Side> for Pair<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Left => &self.left,
            Side::Right => &self.right,
        }
    }
}

impl<T> IndexMut<Side> for Pair<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Left => &mut self.left,
            Side::Right => &mut self.right,
        }
    }
}
