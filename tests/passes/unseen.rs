//! What a log leaves out is said on stderr.

use crate::support::Scratch;

const CODE_GENERATION: &str = "code generation's passes on IR";
const LINK_TIME: &str = "the link-time passes";

#[test]
fn code_generation() {
    let scratch = Scratch::with_sources();
    scratch.irdiff("passes --blame lsr.iv -- clang-22 -O1 -c sum.c").expect(0).says(CODE_GENERATION).says("at no pass");
    let without_lsr = "clang-22 -O1 -c sum.c -mllvm -disable-lsr";
    scratch.irdiff(&format!("diverge 'clang-22 -O1 -c sum.c' '{without_lsr}'")).expect(0).says(CODE_GENERATION);
    assert_eq!(scratch.irdiff("passes -- clang-22 -O1 -S -emit-llvm sum.c").expect(0).stderr, "");

    let of_log = |way| scratch.shell(&format!("clang-22 -O1 -c sum.c -mllvm {way} 2>&1 | $IRDIFF passes")).expect(0);
    of_log("-print-changed").says(CODE_GENERATION);
    assert!(!of_log("-print-after-all").stderr.contains(CODE_GENERATION));
}

#[test]
fn link_time() {
    let scratch = Scratch::with_sources();
    for lto in ["-flto", "-flto=thin"] {
        let clang = format!("clang-22 -O1 {lto} -c sum.c");
        scratch.irdiff(&format!("passes -- {clang}")).expect(0).says(LINK_TIME);
        scratch.irdiff(&format!("diverge '{clang}' '{clang}'")).expect(0).says(LINK_TIME);
        scratch.shell(&format!("{clang} -mllvm -print-changed 2>&1 | $IRDIFF passes")).expect(0).says(LINK_TIME);
    }
    let rustc = "rustc -O -Clinker-plugin-lto --emit=obj overflow.rs";
    scratch.irdiff(&format!("passes --function overflow::grows -- {rustc}")).expect(0).says(LINK_TIME);
}
