#![no_std]

/// Returns false only while the overflow wraps.
#[inline(never)]
pub fn grows(x: i32) -> bool {
    unsafe { x.unchecked_add(1) > x }
}

#[inline(never)]
pub fn pick(words: &[i32], index: usize) -> i32 {
    words[index]
}
