//! Modules inside objects, archives and compressed files.

use super::*;

fn with_sources() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", "int f(int x) { return x * 3; }\n").write("b.c", "int f(int x) { return x * 5; }\n");
    scratch
}

#[test]
fn compression_is_taken_off() {
    let scratch = with_sources();
    shell(&scratch, "clang-22 -O1 -S -emit-llvm a.c b.c && llvm-as-22 b.ll && gzip -k b.ll b.bc").expect(0);
    scratch.write("b.ll.zst", zstd::encode_all(scratch.read("b.ll").as_bytes(), 0).unwrap());
    let report = shell(&scratch, "irdiff a.ll b.ll").expect(1).stdout;
    for command in ["a.ll b.ll.gz", "a.ll b.bc.gz", "a.ll b.ll.zst", "a.ll - <b.ll.gz"] {
        assert_eq!(shell(&scratch, &format!("irdiff {command}")).expect(1).stdout, report);
    }
    shell(&scratch, "head -c 40 b.ll.gz >cut.gz; irdiff a.ll cut.gz").expect(2).says("cut.gz").says("gzip");
}

#[test]
fn the_size_limit_holds_for_what_is_unpacked() {
    let scratch = Scratch::new();
    let frame = zstd::encode_all(&vec![b' '; 1 << 24][..], 1).unwrap();
    scratch.write("huge.zst", frame.repeat(65));
    shell(&scratch, "irdiff /dev/null huge.zst").expect(2).says("huge.zst").says("limit of 1024 MiB");
}

#[test]
fn bitcode_is_found_in_objects_of_each_format() {
    let scratch = with_sources();
    for flags in [
        "-fembed-bitcode",
        "-flto -ffat-lto-objects",
        "-fembed-bitcode --target=arm64-apple-macos",
        "-fembed-bitcode --target=x86_64-windows-msvc",
    ] {
        let run = shell(&scratch, &format!("clang-22 -O1 -c {flags} a.c b.c && irdiff a.o b.o")).expect(1);
        assert_eq!(marked_lines(&run).len(), 2, "{flags}: {run:?}");
    }
}

#[test]
fn machine_code_alone_gets_the_flags_that_add_bitcode() {
    let scratch = with_sources();
    shell(&scratch, "clang-22 -c a.c && clang-22 -c -fembed-bitcode=marker b.c && llvm-ar-22 rc lib.a a.o").expect(0);
    for file in ["a.o", "b.o", "lib.a"] {
        shell(&scratch, &format!("irdiff {file} {file}")).expect(0);
        shell(&scratch, &format!("irdiff /dev/null {file}")).expect(2).says(file).says("-ffat-lto-objects");
    }
}
