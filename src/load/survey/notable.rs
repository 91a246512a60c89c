//! Finds the bytes that a survey has to look at, without a branch for each byte.

const BLOCK: usize = 64;

/// Calls `visit` with the position of each quote, sigil, bracket, star and comment. Numbered locals, which are most
/// of all names, are left out.
pub fn for_each(text: &[u8], mut visit: impl FnMut(usize)) {
    for start in (0..text.len()).step_by(BLOCK) {
        let whole = start.checked_sub(1).and_then(|before| text[before..].first_chunk());
        let mut mask = whole.map_or_else(|| mask_of(&padded(text, start)), mask_of);
        while mask != 0 {
            visit(start + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
}

/// The first or the last block, with a byte on either side.
fn padded(text: &[u8], start: usize) -> [u8; BLOCK + 2] {
    std::array::from_fn(|at| (start + at).checked_sub(1).and_then(|at| text.get(at)).copied().unwrap_or(0))
}

/// Written so that the compiler turns it into vector instructions.
fn mask_of(window: &[u8; BLOCK + 2]) -> u64 {
    let mut flags = [0; BLOCK];
    for (at, flag) in flags.iter_mut().enumerate() {
        let (before, byte, after) = (window[at], window[at + 1], window[at + 2]);
        let is_name = (byte == b'%') & !(after.is_ascii_digit() & (before == b' '));
        // In ASCII, brackets differ from their kin in one bit.
        let is_bracket = (byte | 1 == b')') | (byte | 2 == b'>') | (byte | 0x20 == b'{') | (byte | 0x20 == b'}');
        let is_sigil_or_quote = (byte.wrapping_sub(b'!') <= b'#' - b'!') | (byte == b'@');
        let is_other = is_bracket | is_sigil_or_quote | (byte == b';') | (byte == b'/') | (byte == b'*');
        *flag = u8::from(is_name | is_other);
    }
    // The product gathers the lowest bit of each of eight bytes into the top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
}
