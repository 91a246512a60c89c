//! What a pass ran on, as logs write it.

use crate::diff::Pass;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unit<'a> {
    Module,
    /// A component of the call graph. A pass on it may also change its callers.
    Component(Vec<&'a str>),
    /// A function, or a loop in it.
    Function(&'a str),
}

impl<'a> Unit<'a> {
    pub fn parse(unit: &'a str) -> Unit<'a> {
        let enclosed = |start: &str| unit.strip_prefix(start)?.strip_suffix(')');
        if unit == "[module]" || enclosed("module (").is_some() {
            Unit::Module
        } else if let Some(members) = enclosed("(") {
            Unit::Component(members.split(", ").collect())
        } else {
            let around_loop = || Some(unit.strip_prefix("loop")?.split_once(" in function ")?.1);
            Unit::Function(enclosed("function (").or_else(around_loop).unwrap_or(unit))
        }
    }

    pub fn covers(&self, function: &str) -> bool {
        *self == Unit::Module || self.functions().contains(&function)
    }

    /// The functions that it names.
    pub fn functions(&self) -> &[&'a str] {
        match self {
            Unit::Module => &[],
            Unit::Component(members) => members,
            Unit::Function(name) => std::slice::from_ref(name),
        }
    }
}

/// Code generation has a pass manager of its own, which words its `BISECT` lines differently.
pub fn is_in_code_generation(Pass { name, unit, .. }: &Pass) -> bool {
    // A function may be called `loop` too, but the names of the passes on it have no spaces.
    (unit.split(' ').next() == Some("loop") && name.contains(' '))
        || ["function (", "module (", "SCC (", "basic block ("].iter().any(|start| unit.starts_with(start))
}

/// Code generation calls each loop just `loop`.
pub fn is_on_unnamed_loop(pass: &Pass) -> bool {
    pass.unit == "loop" && is_in_code_generation(pass)
}
