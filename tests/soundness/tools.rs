//! Runs `opt`, `lli` and `irdiff --prove` on whole modules.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;
use std::process::Command;

use serde_json::Value;

use crate::generate::DECLARATIONS;
use crate::scratch::{IRDIFF, Scratch, run};

pub const HARNESS: &str = include_str!("harness.ll");

const TARGET: &str = "target datalayout = \"e-i64:64-n8:16:32:64\"\n";

pub fn module(seeds: Range<u64>, function: impl Fn(u64) -> String) -> String {
    format!("{TARGET}{DECLARATIONS}{}", seeds.map(function).collect::<String>())
}

/// Runs a program on some files, which its arguments name.
fn output(program: &str, arguments: &[&str], files: &[(&str, &str)]) -> crate::scratch::Run {
    let folder = Scratch::new();
    for (name, content) in files {
        folder.write(name, content);
    }
    run(Command::new(program).args(arguments).current_dir(folder.root()))
}

pub fn optimize(module: &str, passes: &str) -> String {
    // Without a target, no loop would seem worth unrolling or vectorizing.
    let forced = ["-unroll-runtime", "-unroll-count=2", "-force-vector-width=2", "-force-vector-interleave=1"];
    let passes = format!("-passes={passes}");
    output("opt-22", &[&["-S", &passes, "in.ll"], &forced[..]].concat(), &[("in.ll", module)]).expect(0).stdout
}

pub fn link(module: &str, other: &str) -> String {
    let files = [("a.ll", module), ("b.ll", other)];
    output("llvm-link-22", &["-S", "--suppress-warnings", "a.ll", "b.ll"], &files).expect(0).stdout
}

/// For each function, the hash of what it does under `lli` on each of the first inputs.
pub fn behaviours(module: &str, seeds: Range<u64>, inputs: usize) -> Vec<Vec<String>> {
    let mut driver = String::from("@format = constant [4 x i8] c\"%d\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n");
    let mut main = String::new();
    for seed in seeds {
        writeln!(driver, "declare i32 @f{seed}(i32, i32, ptr, ptr)").unwrap();
        writeln!(main, "call void @print(ptr @f{seed})").unwrap();
    }
    let driver = format!(
        "{HARNESS}{driver}
         define void @print(ptr %function) {{
         entry: br label %loop
         loop: %input = phi i32 [ 0, %entry ], [ %next, %loop ]
           %hash = call i32 @run(ptr %function, i32 %input)
           call i32 (ptr, ...) @printf(ptr @format, i32 %hash)
           %next = add i32 %input, 1
           %again = icmp ult i32 %next, {inputs}
           br i1 %again, label %loop, label %done
         done: ret void
         }}
         define i32 @main() {{ {main} ret i32 0 }}"
    );
    // Without a data layout of its own, the program takes this machine's.
    let program = link(module, &driver).replace(TARGET, "");
    let printed = output("lli-22", &["-O0", "program.ll"], &[("program.ll", &program)]).expect(0).stdout;
    printed.lines().map(str::to_owned).collect::<Vec<_>>().chunks(inputs).map(<[_]>::to_vec).collect()
}

/// The proof of each function that changed, by its name.
pub fn proofs(left: &str, right: &str) -> BTreeMap<String, Value> {
    proofs_of(&[], left, right)
}

/// The same for some functions, or for all if none is named.
pub fn proofs_of(names: &[String], left: &str, right: &str) -> BTreeMap<String, Value> {
    let files = [("left.ll", left), ("right.ll", right)];
    let mut arguments = vec!["--prove", "--format", "json", "left.ll", "right.ll"];
    arguments.extend(names.iter().flat_map(|name| ["--function", name]));
    let run = output(IRDIFF, &arguments, &files);
    assert!(run.status < 2, "{}", run.stderr);
    let document = run.json();
    let sections = document["entries"][0]["sections"].as_array().into_iter().flatten();
    let judged = sections.filter(|section| section["proof"].is_object() && section["name"]["right"].is_string());
    judged.map(|section| (section["name"]["left"].as_str().unwrap().to_owned(), section["proof"].clone())).collect()
}
