//! `--prove`, on small changes and with solvers that let it down. docs/testing.md has the format of the cases.

mod command;
#[path = "../common/scratch.rs"]
mod scratch;
mod verdicts;

use std::process::Command;

use scratch::{Run, Scratch};

/// Runs `irdiff --prove` on two modules.
fn prove(modules: [&str; 2], arguments: &[&str]) -> Run {
    let folder = Scratch::new();
    folder.write("a.ll", modules[0]).write("b.ll", modules[1]);
    let mut irdiff = Command::new(scratch::IRDIFF);
    scratch::run(irdiff.current_dir(folder.root()).arg("--prove").args(arguments).args(["a.ll", "b.ll"]))
}

fn proof_of_f(run: &Run) -> serde_json::Value {
    let sections = run.json()["entries"][0]["sections"].as_array().unwrap().clone();
    sections.into_iter().find(|section| section["name"]["left"] == "f").expect("@f changed")["proof"].clone()
}
