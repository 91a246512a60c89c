//! Code for people, in the prover's log.

use std::fmt;

use super::{Action, Callee, Code, Exit, Operand};

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Operand::Variable(variable) => write!(f, "v{}", variable.index()),
            Operand::Constant(_, value) => write!(f, "{value}"),
            Operand::Poison(_) => f.write_str("poison"),
            Operand::Undef(_) => f.write_str("undef"),
            Operand::Symbol(symbol) => write!(f, "@{}", symbol.name),
            Operand::Slot(slot) => write!(f, "slot{}", slot.index()),
        }
    }
}

fn listed(things: impl IntoIterator<Item = impl ToString>) -> String {
    things.into_iter().map(|thing| thing.to_string()).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.results().is_empty() {
            write!(f, "{} = ", listed(self.results().into_iter().map(Operand::Variable)))?;
        }
        match self {
            Action::Compute { operation, .. } => write!(f, "{operation:?}"),
            Action::Load { .. } => f.write_str("Load"),
            Action::Store { .. } => f.write_str("Store"),
            Action::Fill { .. } => f.write_str("Fill"),
            Action::Transfer { .. } => f.write_str("Transfer"),
            Action::Lifetime { slot, starts } => {
                write!(f, "{} slot{}", if *starts { "Start" } else { "End" }, slot.index())
            }
            Action::DeclareScope(_) => f.write_str("DeclareScope"),
            Action::MaySpin => f.write_str("MaySpin"),
            Action::Call(call) if matches!(call.callee, Callee::Pointer(_)) => f.write_str("Call"),
            Action::Call(call) => write!(f, "Call {}", call.key),
        }?;
        write!(f, " {}", listed(self.operands()))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters = self.parameters.iter().flatten().copied().map(Operand::Variable);
        writeln!(f, "{} @{}({})", self.symbol.side.name(), self.symbol.name, listed(parameters))?;
        for (id, block) in self.blocks.iter_enumerated() {
            writeln!(f, "b{}:", id.index())?;
            block.instructions.iter().try_for_each(|instruction| writeln!(f, "  {}", instruction.action))?;
            match &block.exit {
                Exit::Jump(next) => writeln!(f, "  Jump b{}", next.index()),
                Exit::Switch { subject, cases, default } => {
                    let cases = cases.iter().map(|(value, next)| format!("{value}: b{}", next.index()));
                    writeln!(f, "  Switch {subject}, {}, else b{}", listed(cases), default.index())
                }
                Exit::Return(lanes) => writeln!(f, "  Return {}", listed(lanes)),
                Exit::Unreachable => writeln!(f, "  Unreachable"),
            }?;
        }
        Ok(())
    }
}
