mod folder;
mod operations;
mod tables;
mod witnesses;

use std::hash::BuildHasher;
use std::io::Write;
use std::process::{Command, Stdio};

use index_vec::IndexVec;
use rustc_hash::FxBuildHasher;

use super::interpreter::{Aliasing, Answer, Input, Lane, Mode, Program, Question, Role, Stop, World, run, scalars};
use super::subject::Subject;
use super::witness::Simplest;
use crate::ir::{ItemId, ItemKind, Module};
use crate::pair::{Pair, Side};
use crate::rules::Rules;
use crate::syntax::Layout;

/// A module whose symbols are paired with those of any other by name.
struct Loaded<'m> {
    module: &'m Module,
    layout: Layout<'m>,
    classes: IndexVec<ItemId, u64>,
}

impl<'m> Loaded<'m> {
    fn new(module: &'m Module) -> Loaded<'m> {
        let classes = module.items.iter().map(|item| FxBuildHasher.hash_one(module.str(item.name))).collect();
        Loaded { module, layout: module.layout().unwrap(), classes }
    }

    fn subject(&self, name: &str) -> Option<Subject<'_>> {
        let Loaded { module, layout, classes } = self;
        let function = module.items_of(ItemKind::Function).find(|&item| module.name(item) == name)?;
        let body = module.items[function].body.as_deref()?;
        Some(Subject { module, layout, classes, rules: Rules::default(), function, body })
    }

    /// What a function returns for some scalar arguments.
    fn evaluate(&self, name: &str, arguments: &[Lane]) -> Result<Vec<Lane>, Stop> {
        let subject = self.subject(name).unwrap();
        let mut input = Input::default();
        for (index, parameter) in subject.header(subject.function).unwrap().parameters.iter().enumerate() {
            let key = (Question::Argument { index, lane: 0 }, scalars(&self.layout, &parameter.ty).unwrap()[0]);
            input.answers.insert(key, Answer { lane: arguments[index], asked_at: None });
        }
        let mut program = Program::new(Pair::new(&subject, &subject)).unwrap();
        let mode = Mode {
            side: Side::Left,
            role: Role::Source,
            definitions: Side::Left,
            aliasing: Aliasing::Possible,
            trusts_callers: false,
            most_steps: 1_000_000,
        };
        let end = run(&mut World { program: &mut program, input: &mut input, chooser: &mut Simplest }, mode).end;
        end.map(|result| result.lanes.into_vec())
    }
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
