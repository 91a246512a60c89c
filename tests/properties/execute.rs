//! Runs programs with lli, all in one process.

use std::fmt::Write;
use std::fs;
use std::time::Duration;

use assert_cmd::Command;

use crate::program::Program;

const INPUTS: [(i32, i32); 5] = [(0, 1), (2, 2), (-7, 3), (1_000_003, -1), (5, 77_777)];

/// All that a program tells it goes into `@digest`.
const OUTSIDE_WORLD: &str = r#"
@shared = global i32 0
@array = global [8 x i32] zeroinitializer
@digest = private global i32 0
@rounds = private global i32 0
@format = private constant [4 x i8] c"%u\0A\00"
declare i32 @printf(ptr, ...)

define i32 @observe(i32 %value) {
  %old = load i32, ptr @digest
  %mixed = xor i32 %old, %value
  %spread = mul i32 %mixed, 16777619
  %new = add i32 %spread, 12345
  store i32 %new, ptr @digest
  ret i32 %new
}

define void @_assert(ptr %condition, ptr %file, i32 %line) {
  ret void
}

define i32 @personality(...) {
  unreachable
}

define i1 @again() {
  %old = load i32, ptr @rounds
  %new = add i32 %old, 1
  store i32 %new, ptr @rounds
  %more = icmp ult i32 %new, 8
  ret i1 %more
}

define private void @try(ptr %function, i32 %a, i32 %b) {
  store i32 0, ptr @rounds
  %result = call i32 %function(i32 %a, i32 %b)
  call i32 @observe(i32 %result)
  %shared = load i32, ptr @shared
  call i32 @observe(i32 %shared)
  ret void
}

define private void @finish() {
  %digest = load i32, ptr @digest
  call i32 (ptr, ...) @printf(ptr @format, i32 %digest)
  store i32 0, ptr @digest
  store i32 0, ptr @shared
  store [8 x i32] zeroinitializer, ptr @array
  ret void
}
"#;

/// For each program, a digest of all that its functions do and return.
pub fn digests(programs: &[&Program]) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let (mut lli, mut declarations, mut calls) = (Command::new("lli-22"), String::new(), String::new());
    for (index, program) in programs.iter().enumerate() {
        // Overflow under `nsw` is poison, whose effect nobody can predict.
        let module = program.to_string().replace(" nsw", "").replace("@function", &format!("@program{index}."));
        fs::write(folder.path().join(format!("{index}.ll")), module).unwrap();
        lli.arg(format!("--extra-module={index}.ll"));
        for function in 0..program.functions.len() {
            writeln!(declarations, "declare i32 @program{index}.{function}(i32, i32)").unwrap();
            for (a, b) in INPUTS {
                writeln!(calls, "  call void @try(ptr @program{index}.{function}, i32 {a}, i32 {b})").unwrap();
            }
        }
        calls.push_str("  call void @finish()\n");
    }
    let main = format!("{OUTSIDE_WORLD}{declarations}define i32 @main() {{\n{calls}  ret i32 0\n}}\n");
    // A program that was wrongly called the same may never end.
    lli.current_dir(&folder).args(["-O0", "-"]).write_stdin(main).timeout(Duration::from_secs(120));
    let output = lli.output().expect("lli-22 is installed");
    assert!(output.status.success(), "lli-22: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    let digests: Vec<u32> = String::from_utf8_lossy(&output.stdout).lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(digests.len(), programs.len());
    digests
}
