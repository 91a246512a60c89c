//! `irdiff a.c b.c`, and `--with`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::output;
use super::review::ReportOptions;
use crate::compile::{Code, Compilation, Language, Naming, Recipe};
use crate::load::{Source, is_stdin};
use crate::pair::{Pair, Side};
use crate::review::snapshots::holds_ir;

const NO_CODE: &str = "no code is emitted for templates, or for unused inline and private functions";

#[derive(Args)]
pub struct Compilers {
    /// The compiler and its flags for source files; given twice, each side's
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true, help_heading = "What to compare")]
    with: Vec<String>,
}

impl Compilers {
    pub fn are_given(&self) -> bool {
        !self.with.is_empty()
    }

    pub fn are_two(&self) -> bool {
        self.with.len() >= 2
    }

    /// The code of each input, compiled if the input is source code.
    pub fn read(&self, paths: Pair<&Path>, options: &ReportOptions) -> Result<Pair<Code>> {
        let is_for_proof = options.settings.comparison.proving.0.is_some();
        let inputs = if paths.agrees() {
            // A pipe gives its content only once.
            let input = Source::map(paths.left)?;
            Pair::new(input.clone(), input)
        } else {
            Pair::in_parallel(|side| Source::map(paths[side])).transpose()?
        };
        let commands = match &self.with[..] {
            [] => Pair::new(None, None),
            [both] => Pair::new(Some(both), Some(both)),
            [left, right] => Pair::new(Some(left), Some(right)),
            _ => bail!("--with is given once for both sides, or twice, for the left and the right"),
        };
        let recipe = |side: Side| recipe_for(paths[side], &inputs[side], commands[side], is_for_proof);
        let recipes = Pair::from_fn(recipe).transpose()?;
        let is_idle = recipes.as_ref().map(Option::is_none);
        let is_unused = if self.are_two() { is_idle.left || is_idle.right } else { is_idle.left && is_idle.right };
        if self.are_given() && is_unused {
            let side = if is_idle.left { Side::Left } else { Side::Right };
            bail!("--with has nothing to compile: {} is LLVM IR already", inputs[side].name);
        }

        let has_twin = !is_idle.left && !is_idle.right;
        let naming = if has_twin { Naming::shared_by(paths.left, paths.right) } else { Naming::AsItIs };
        let compilation = |file, recipe: Option<Recipe>| {
            Some(Compilation { file, recipe: recipe?, naming: naming.clone(), wants_all_code: has_twin })
        };
        let compilations = Pair::new(compilation(paths.left, recipes.left), compilation(paths.right, recipes.right));
        let is_one = paths.agrees() && commands.agrees();
        if !options.quiet {
            [&compilations.left, &compilations.right]
                .into_iter()
                .skip(is_one.into())
                .flatten()
                .try_for_each(announce)?;
        }
        let name = |side: Side| match commands[side] {
            Some(command) if self.are_two() => format!("{} ({command})", inputs[side].name),
            _ => inputs[side].name.clone(),
        };
        let compile = |side: Side| compilations[side].as_ref().map(|it| it.run(&name(side))).transpose();
        let compiled = if is_one {
            compile(Side::Left).map(|ir| Pair::new(ir.clone(), ir))?
        } else {
            Pair::in_parallel(compile).transpose()?
        };
        ensure!(
            compiled
                .as_ref()
                .map(Option::as_ref)
                .both()
                .is_none_or(|both| !both.left.is_empty() || !both.right.is_empty()),
            "there is nothing to compare: {NO_CODE}"
        );
        Ok(Pair::new(compiled.left.unwrap_or(Code::of(inputs.left)), compiled.right.unwrap_or(Code::of(inputs.right))))
    }
}

/// One input of `dups`, compiled if it is source code.
pub fn read_unmerged(path: &Path) -> Result<Source> {
    let input = Source::read(path)?;
    let recipe = match language_of(path, &input) {
        None => return Ok(input),
        // At higher levels rustc merges equal functions itself.
        Some(Language::Rust) => Recipe::parse("rustc -Copt-level=1", None)?,
        Some(language) => Recipe::default_for(language, false)?,
    };
    let compilation = Compilation { file: path, recipe, naming: Naming::AsItIs, wants_all_code: true };
    announce(&compilation)?;
    let code = Code::of(compilation.run(&input.name)?.ir);
    ensure!(!code.is_empty(), "there is nothing to search in {}: {NO_CODE}", input.name);
    Ok(code.ir)
}

fn announce(compilation: &Compilation) -> Result<()> {
    compilation.command_line().map(|line| output::tell(&format!("running {line}")))
}

/// Source code may quote IR, in a string or a comment.
fn language_of(path: &Path, input: &Source) -> Option<Language> {
    Language::of(path).filter(|_| !input.is_bitcode() && !input.content().starts_with(b"; ModuleID"))
}

/// `None` if the input is to be compared as it is.
fn recipe_for(path: &Path, input: &Source, command: Option<&String>, is_for_proof: bool) -> Result<Option<Recipe>> {
    let language = language_of(path, input);
    let Some(command) = command else {
        return language.map(|language| Recipe::default_for(language, is_for_proof)).transpose();
    };
    let is_ir = language.is_none() && holds_ir(input);
    // Flags alone can only be meant for the other side.
    if is_ir && command.trim_start().starts_with('-') {
        return Ok(None);
    }
    let recipe = Some(Recipe::parse(command, language)?).filter(|recipe| !is_ir || recipe.is_opt());
    ensure!(recipe.is_none() || (!is_stdin(path) && path.is_file()), "--with takes files, and {} is none", input.name);
    Ok(recipe)
}
