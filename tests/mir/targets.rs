//! What `llc` writes for several targets, at several stages.

use std::collections::HashMap;

use regex::{Captures, Regex};

use crate::support::{Scratch, compare};

const STAGES: [&str; 3] = ["-stop-after=finalize-isel", "-stop-after=machine-scheduler", "-stop-after=livedebugvalues"];
const GLOBAL_STAGES: [&str; 2] = ["-stop-after=irtranslator", "-stop-after=regbankselect"];

/// Gives each register, block and stack object another number.
fn renumbered(file: &str) -> String {
    let names = Regex::new(r"(%|%bb\.|  bb\.|%stack\.|%fixed-stack\.|%const\.|%jump-table\.|\bid: +)(\d+)\b").unwrap();
    let (ir, functions) = file.split_once("\n...\n").unwrap();
    let other = |name: &Captures| format!("{}{}", &name[1], 5000 - 7 * name[2].parse::<i32>().unwrap());
    format!("{ir}\n...\n{}", names.replace_all(functions, other))
}

/// In some instructions far apart, changes the opcode, a number or a register, or drops the line. Returns how many
/// lines a report should mark.
fn planted(file: &str, seed: u64) -> (String, usize) {
    let number = Regex::new(r"(, )(\d+)(,|$)").unwrap();
    let opcode = Regex::new(r"( = |^    )([A-Z]\w+)").unwrap();
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut lines, mut marked, mut is_in_body) = (Vec::new(), 0, false);
    for (index, line) in file.lines().enumerate() {
        is_in_body = line.starts_with("body:") || (is_in_body && line != "...");
        let is_picked = is_in_body && opcode.is_match(line) && !line.contains("DBG_") && index % 9 == seed as usize % 9;
        match random.usize(..4) {
            _ if !is_picked => lines.push(line.to_owned()),
            0 if !line.contains("%") => marked += 1,
            1 => {
                lines.extend([line.to_owned(), format!("    PLANTED {index}")]);
                marked += 1;
            }
            2 if number.is_match(line) => {
                lines.push(number.replace(line, "${1}9${2}9$3").into_owned());
                marked += 2;
            }
            _ => {
                lines.push(opcode.replace(line, "${1}X$2").into_owned());
                marked += 2;
            }
        }
    }
    (lines.join("\n"), marked)
}

fn check(target: &str, llc_options: &str, stages: &[&str]) {
    let scratch = Scratch::with_sample(&format!("--target={target}"));
    for (stage, seed) in stages.iter().zip(1..) {
        let file = scratch.run(&format!("llc-22 {llc_options} {stage} sample.ll -o -")).expect(0).stdout;
        let other_numbers = renumbered(&file);
        assert_ne!(file, other_numbers);
        compare(&file, &other_numbers, "").expect(0);

        let (edited, expected) = planted(&other_numbers, seed);
        let run = compare(&file, &edited, "").expect(1);
        assert_eq!(run.marked().len(), expected, "{stage}\n{}", run.stdout);
    }
}

#[test]
fn x86_64() {
    check("x86_64-linux-gnu -g", "", &STAGES);
    check("x86_64-linux-gnu", "-global-isel -global-isel-abort=0", &GLOBAL_STAGES);
}

#[test]
fn aarch64() {
    check("aarch64-linux-gnu -g", "", &STAGES);
    check("aarch64-linux-gnu", "-global-isel", &GLOBAL_STAGES);
}

#[test]
fn riscv() {
    check("riscv64-linux-gnu -g", "", &STAGES);
    check("riscv64-linux-gnu", "-global-isel", &GLOBAL_STAGES);
}

#[test]
fn amdgpu() {
    check("amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -g", "", &STAGES);
    check("amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib", "-global-isel", &GLOBAL_STAGES);
}

#[test]
fn debug_info_and_value_names_are_noise() {
    let mut files = HashMap::new();
    for options in ["", "-g -fno-discard-value-names"] {
        let scratch = Scratch::with_sample(&format!("--target=x86_64-linux-gnu {options}"));
        files.insert(options, scratch.run("llc-22 -stop-after=prologepilog sample.ll -o -").expect(0).stdout);
    }
    let (plain, with_debug_info) = (&files[""], &files["-g -fno-discard-value-names"]);
    compare(plain, with_debug_info, "").expect(0);
    compare(plain, with_debug_info, "--no-ignore debug-info").expect(1).prints("DBG_VALUE");
    compare(with_debug_info, with_debug_info, "--no-ignore debug-info").expect(0);
    compare(with_debug_info, &with_debug_info.replace(", 77,", ", 78,"), "").expect(1).prints("; sample.c:14");
}
