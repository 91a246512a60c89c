//! `--prove`, on small changes and with solvers that let it down. docs/testing.md has the format of the cases.

mod command;
#[path = "../common/scratch.rs"]
mod scratch;
mod totals;
mod verdicts;

use std::process::Command;

use scratch::{Run, Scratch};

/// Runs `irdiff --prove` on two modules.
fn prove(modules: [&str; 2], arguments: &[&str]) -> Run {
    prove_files("ll", modules, arguments)
}

fn prove_files(extension: &str, texts: [&str; 2], arguments: &[&str]) -> Run {
    let (folder, names) = (Scratch::new(), ["a", "b"].map(|stem| format!("{stem}.{extension}")));
    folder.write(&names[0], texts[0]).write(&names[1], texts[1]);
    let mut irdiff = Command::new(scratch::IRDIFF);
    scratch::run(irdiff.current_dir(folder.root()).arg("--prove").args(arguments).args(names))
}

fn proof_of_f(run: &Run) -> serde_json::Value {
    let sections = run.json()["entries"][0]["sections"].as_array().unwrap().clone();
    sections.into_iter().find(|section| section["name"]["left"] == "f").expect("@f changed")["proof"].clone()
}
