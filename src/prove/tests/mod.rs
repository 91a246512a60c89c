mod folder;
mod operations;
mod programs;
mod tables;
mod witnesses;

use std::hash::BuildHasher;
use std::io::Write;
use std::process::{Command, Stdio};

use index_vec::IndexVec;
use rustc_hash::FxBuildHasher;

use super::interpreter::{
    Choices, Input, Lane, Mode, Program, Question, Role, Scalar, Shape, Simplest, Stop, World, run,
};
use super::subject::Subject;
use crate::ir::{Item, ItemId, ItemKind, Module};
use crate::rules::Rules;
use crate::syntax::{Layout, Type};

/// A module whose symbols are paired with those of any other by name.
struct Loaded<'m> {
    module: &'m Module,
    layout: Layout<'m>,
    classes: IndexVec<ItemId, u64>,
}

impl<'m> Loaded<'m> {
    fn new(module: &'m Module) -> Loaded<'m> {
        let name =
            |item: &Item| module.str(if item.kind == ItemKind::BlockAddress { item.line.span } else { item.name });
        let classes = module.items.iter().map(|item| FxBuildHasher.hash_one(name(item))).collect();
        Loaded { module, layout: module.layout().unwrap(), classes }
    }

    fn subject(&self, name: &str) -> Option<Subject<'_>> {
        let Loaded { module, layout, classes } = self;
        let function = module.items_of(ItemKind::Function).find(|&item| module.name(item) == name)?;
        let body = module.items[function].body.as_deref()?;
        Some(Subject { module, layout, classes, rules: Rules::default(), locations: &[], function, body })
    }

    /// What a function returns for some scalar arguments.
    fn evaluate(&self, name: &str, arguments: &[Lane]) -> Result<Vec<Lane>, Stop> {
        let subject = self.subject(name).unwrap();
        let mut input = Input::default();
        for (index, parameter) in subject.header(subject.function).unwrap().parameters.iter().enumerate() {
            let scalar = Scalar::of(&self.layout, &parameter.ty).unwrap();
            input.set((Question::Argument { index, lane: 0 }, scalar), arguments[index]);
        }
        let mut program = Program::new(vec![subject], false).unwrap();
        let code = program.code(0, subject.function).unwrap();
        let mode = Mode {
            role: Role::Source(Choices::Listed(Vec::new())),
            definitions: 0,
            declarations: 0,
            checks_noalias: false,
            checks_types: false,
            most_steps: 1_000_000,
            most_turns: u32::MAX,
            haste: None,
            landmark: None,
            halt: None,
        };
        let run = run(&mut World::new(&mut program, &mut input, &mut Simplest), &code, &mode);
        // One of several choices does not stand for the others.
        let is_sure = run.record.choices.is_empty();
        run.end
            .map(|result| result.lanes.into_iter().map(|it| if is_sure { it } else { Lane::Unknown(None) }).collect())
    }
}

/// Those of a type, under the default data layout.
fn scalars(ty: &str) -> Vec<Scalar> {
    Shape::of(&Layout::of([]).unwrap(), &Type::parse(ty).unwrap()).unwrap().scalars().collect()
}

/// What one of LLVM's programs prints for a module.
fn through(program: &str, arguments: &[&str], module: &str) -> String {
    let mut child = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let stdin = child.as_mut().unwrap_or_else(|_| panic!("{program} is not on PATH")).stdin.take();
    stdin.unwrap().write_all(module.as_bytes()).unwrap();
    let output = child.unwrap().wait_with_output().unwrap();
    assert!(output.status.success(), "{program} failed");
    String::from_utf8(output.stdout).unwrap()
}
