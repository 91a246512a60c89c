//! Literals and attributes mean the same in each LLVM's spelling.

use crate::syntax::{Float, MemoryEffects, float_classes};

#[test]
fn floats_have_the_same_bits_as_llvm_22_and_23_print_them() {
    use Float::*;
    let cases: [(Float, &str, &str, u128); 21] = [
        (Single, "0x3FB99999A0000000", "1.000000e-01", 0x3DCC_CCCD),
        (Single, "0x3F50000000000000", "f0x3A800000", 0x3A80_0000),
        (Single, "0x36A0000000000000", "1.401300e-45", 1),
        (Single, "-0.000000e+00", "-0.000000e+00", 0x8000_0000),
        (Single, "0xFFF0000000000000", "-inf", 0xFF80_0000),
        (Single, "0x7FF8000000000000", "+qnan", 0x7FC0_0000),
        (Single, "0xFFF8000000000000", "-qnan", 0xFFC0_0000),
        (Single, "0x7FF8000020000000", "+nan(0x1)", 0x7FC0_0001),
        (Single, "0x7FF4000000000000", "+snan(0x200000)", 0x7FA0_0000),
        (Double, "0x7FF0000000000001", "+snan(0x1)", 0x7FF0_0000_0000_0001),
        (Double, "0x1", "f0x0000000000000001", 1),
        (Half, "0xH3555", "3.332520e-01", 0x3555),
        (Half, "0xH7E01", "+nan(0x1)", 0x7E01),
        (Brain, "0xR3EAB", "3.339840e-01", 0x3EAB),
        (Quad, "0xL00000000000000003FFF000000000000", "1.000000e+00", 0x3FFF << 112),
        (Quad, "0xL00000000000000017FFF000000000000", "+snan(0x1)", 0x7FFF << 112 | 1),
        (X86Extended, "0xK3FFF8000000000000000", "1.000000e+00", 0x3FFF_8000_0000_0000_0000),
        (X86Extended, "0xK7FFFC000000000000001", "+nan(0x1)", 0x7FFF_C000_0000_0000_0001),
        (X86Extended, "0xK7FFF8000000000000000", "+inf", 0x7FFF_8000_0000_0000_0000),
        (DoubleDouble, "0xM3FF00000000000000000000000000000", "1.000000e+00", 0x3FF0 << 48),
        (
            DoubleDouble,
            "0xM3FD55555555555553C75555555555555",
            "f0x3C755555555555553FD5555555555555",
            0x3C75_5555_5555_5555_3FD5_5555_5555_5555,
        ),
    ];
    for (float, old, new, bits) in cases {
        assert_eq!((float.literal(old), float.literal(new)), (Some(bits), Some(bits)), "{old} and {new}");
    }
}

#[test]
fn what_is_no_literal_of_the_type_has_no_bits() {
    for text in ["0x3FB999999999999A", "0x7FF8000000000001", "0xH3C00", "f0x3FF0000000000000", "+nan", "+huge", ""] {
        assert_eq!(Float::Single.literal(text), None, "{text}");
    }
}

#[test]
fn classes_of_floats_are_those_of_the_intrinsic() {
    assert_eq!(float_classes("nan pinf"), Some(3 | 512));
    assert_eq!(float_classes("zero nsub"), Some(96 | 16));
    assert_eq!(float_classes("all"), Some(1023));
    assert_eq!(float_classes("nan huge"), None);
}

#[test]
fn later_entries_of_memory_override_the_default() {
    let parse = MemoryEffects::parse;
    let reads = MemoryEffects::EVERYWHERE & !MemoryEffects::TARGET;
    let expected = Some(MemoryEffects { reads, writes: MemoryEffects::ARGUMENTS });
    assert_eq!(parse("read, argmem: readwrite, target_mem: none"), expected);
    assert_eq!(parse("read, argmem: readwrite, target_mem0: none, target_mem1: none"), expected);
    assert_eq!(parse("read, future_mem: write"), None);
    assert!(parse("argmem: read").unwrap().is_within(parse("read").unwrap()));
    assert!(!MemoryEffects::ANY.is_within(parse("read").unwrap()));
}
