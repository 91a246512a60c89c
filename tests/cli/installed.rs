//! irdiff as pipx lays it out.

use std::process::Command;

use crate::scratch::{IRDIFF, Scratch, run};

#[test]
fn the_z3_beside_the_binary_is_found_through_a_link() {
    let scratch = Scratch::new();
    let function = |instruction| format!("define i32 @f(i32 %a) {{\n  %r = {instruction}\n  ret i32 %r\n}}\n");
    scratch.write("a.ll", function("mul i32 %a, 8")).write("b.ll", function("shl i32 %a, 3"));
    let shell = |script| run(Command::new("sh").args(["-c", script, IRDIFF]).current_dir(scratch.root()));
    shell(r#"mkdir venv bin && cp "$0" venv/irdiff && ln -s ../venv/irdiff bin"#).expect(0);

    let prove = "PATH=$PWD/bin; irdiff --prove a.ll b.ll";
    shell(prove).expect(2).says("install z3");
    shell(r#"ln -s "$(command -v z3)" venv"#).expect(0);
    shell(prove).expect(0).prints("equivalent");
}
