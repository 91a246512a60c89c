// Compiled by the tests, to get functions whose names differ in their hashes alone.
use std::fmt::Debug;

#[inline(never)]
fn largest<T: Copy + Ord>(values: &[T]) -> T {
    values[1..].iter().fold(values[0], |best, &value| best.max(value))
}

#[inline(never)]
fn spread<T: Copy + Ord + Into<i64>>(values: &[T]) -> i64 {
    largest(values).into() - values[0].into()
}

#[derive(Debug)]
pub struct Boxed<T>(pub T);

pub fn spreads(bytes: &[u8], signed: &[i8], shorts: &[u16], words: &[i32]) -> i64 {
    spread(bytes) + spread(signed) * spread(shorts) + spread(words)
}

pub fn either(first: bool) -> &'static dyn Debug {
    if first { &Boxed(1u8) } else { &Boxed(2u64) }
}
