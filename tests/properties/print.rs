//! A program as textual IR.

use std::collections::HashMap;
use std::fmt;

use crate::program::{Function, Instruction, Op, Program, Type, Value};

const OUTSIDE_WORLD: &str = "\
@shared = external global i32
declare i32 @observe(i32)
@array = external global [8 x i32]
declare i1 @again()
declare void @_assert(ptr, ptr, i32)
declare i32 @personality(...)";

const DEBUG_INFO: &str = r#"
!llvm.dbg.cu = !{!100}
!llvm.module.flags = !{!102}
!100 = distinct !DICompileUnit(language: DW_LANG_C11, file: !101, emissionKind: FullDebug)
!101 = !DIFile(filename: "random.c", directory: "/")
!102 = !{i32 2, !"Debug Info Version", i32 3}
!103 = !DISubroutineType(types: !{})
!104 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)"#;

/// The number of a function's subprogram. Its variable follows, and then its locations by their ids.
fn subprogram(function: usize) -> usize {
    1000 * (function + 1)
}

fn debug_nodes(f: &mut fmt::Formatter, index: usize, function: &Function) -> fmt::Result {
    let scope = subprogram(index);
    writeln!(f, "!{scope} = distinct !DISubprogram(type: !103, unit: !100, spFlags: DISPFlagDefinition)")?;
    writeln!(f, "!{} = !DILocalVariable(name: \"v\", scope: !{scope}, type: !104)", scope + 1)?;
    let mut ids = function.instructions().map(|instruction| instruction.id);
    ids.try_for_each(|id| writeln!(f, "!{} = !DILocation(line: {id}, scope: !{scope})", scope + 2 + id))
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let version = self.style.compiler_version;
        writeln!(f, "source_filename = \"random{version}.c\"\n{OUTSIDE_WORLD}")?;
        writeln!(f, "@{} = internal global i32 0", self.internal_name)?;
        let privates = self.privates.iter().map(|it| format!("@v.{} = private global i32 {}", it.suffix, it.initial));
        let functions = (0..self.functions.len()).map(|index| Printer::new(self, index).to_string());
        let mut symbols: Vec<String> = privates.chain(functions).collect();
        if self.style.reverses_symbols {
            symbols.reverse();
        }
        writeln!(f, "{}", symbols.join("\n"))?;
        for (number, attribute) in self.groups.iter().enumerate() {
            writeln!(f, "attributes #{number} = {{ {attribute} }}")?;
        }
        for (number, node) in (self.style.first_node_number..).zip(&self.nodes) {
            writeln!(f, "!{number} = {}!{{i32 {}}}", if node.is_distinct { "distinct " } else { "" }, node.content)?;
        }
        writeln!(f, "!llvm.ident = !{{!99}}\n!99 = !{{!\"cc {version}\"}}")?;
        if self.style.has_debug_info {
            writeln!(f, "{DEBUG_INFO}")?;
            self.functions.iter().enumerate().try_for_each(|(index, function)| debug_nodes(f, index, function))?;
        }
        Ok(())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Type::Int => "i32",
            Type::Bit => "i1",
            Type::Pointer => "ptr",
            Type::Float => "float",
            Type::Vector => "<2 x i32>",
            Type::Exception => "{ ptr, i32 }",
        })
    }
}

struct Printer<'p> {
    program: &'p Program,
    index: usize,
    function: &'p Function,
    names: HashMap<usize, String>,
}

impl<'p> Printer<'p> {
    fn new(program: &'p Program, index: usize) -> Self {
        let function = &program.functions[index];
        let ids = function.blocks.iter().flat_map(|block| {
            let results = block.instructions.iter().filter(|instruction| instruction.op.result().is_some());
            [block.id].into_iter().chain(results.map(|instruction| instruction.id))
        });
        let name = |(number, id)| (id, if function.is_numbered { format!("{number}") } else { format!("x{id}") });
        Printer { program, index, function, names: ids.enumerate().map(name).collect() }
    }

    fn value(&self, value: Value) -> String {
        match value {
            Value::Constant(number) => number.to_string(),
            Value::Argument(index) => format!("%a{index}"),
            Value::Result(id) => format!("%{}", self.names[&id]),
            Value::Private(index) => format!("@v.{}", self.program.privates[index].suffix),
            Value::Internal => format!("@{}", self.program.internal_name),
            Value::Shared => "@shared".to_owned(),
        }
    }

    fn operation(&self, instruction: &Instruction) -> String {
        let bare: Vec<String> = instruction.operands.iter().map(|&operand| self.value(operand)).collect();
        let labels: Vec<String> = instruction.labels.iter().map(|id| format!("%{}", self.names[id])).collect();
        let with_type = |(position, operand)| format!("{} {operand}", instruction.op.operand_type(position));
        let typed = bare.iter().enumerate().map(with_type).collect::<Vec<_>>().join(", ");
        let (entries, bare) = (bare.iter().zip(&labels), bare.join(", "));
        match instruction.op {
            Op::Binary(name) if instruction.has_nsw => format!("{name} nsw i32 {bare}"),
            Op::Binary(name) | Op::Divide(name) => format!("{name} i32 {bare}"),
            Op::Compare(predicate) => format!("icmp {predicate} i32 {bare}"),
            Op::Intrinsic(name) => format!("call i32 @llvm.{name}.i32({typed})"),
            Op::Arithmetic(name, operands) => format!("{name} {operands} {bare}"),
            Op::FloatCompare(predicate) => format!("fcmp {predicate} float {bare}"),
            // Small negative numbers are NaNs.
            Op::Widen(Type::Float) => format!("bitcast {typed} to float"),
            Op::Widen(_) => format!("insertelement <2 x i32> <i32 1, i32 2>, {typed}, i64 1"),
            Op::Narrow(Type::Float) => format!("call i32 @llvm.fptosi.sat.i32.f32({typed})"),
            Op::Narrow(_) => format!("extractelement {typed}, i64 1"),
            Op::Not => format!("xor {typed}, true"),
            Op::Address { element_bytes, index } => {
                format!("getelementptr inbounds [{element_bytes} x i8], ptr @array, i64 {index}")
            }
            Op::Assert { line } => format!("call void @_assert(ptr null, ptr null, i32 {line})"),
            Op::LifetimeStart => format!("call void @llvm.lifetime.start.p0({typed})"),
            Op::Invoke => format!("invoke i32 @observe({typed}) to label {} unwind label {}", labels[0], labels[1]),
            Op::LandingPad => "landingpad { ptr, i32 } cleanup".to_owned(),
            Op::Select => format!("select {typed}"),
            Op::Alloca => "alloca i32".to_owned(),
            Op::Load => format!("load i32, {typed}"),
            Op::VolatileLoad => format!("load volatile i32, {typed}"),
            Op::Store => format!("store {typed}"),
            Op::Observe => format!("call i32 @observe({typed})"),
            Op::Again => "call i1 @again()".to_owned(),
            Op::Call(callee) => format!("call i32 @function{callee}({typed})"),
            Op::Phi => {
                let entries: Vec<String> = entries.map(|(value, from)| format!("[ {value}, {from} ]")).collect();
                format!("phi i32 {}", entries.join(", "))
            }
            Op::Jump => format!("br label {}", labels[0]),
            Op::Branch => format!("br {typed}, label {}, label {}", labels[0], labels[1]),
            Op::Switch => {
                let entries: Vec<String> = entries.map(|(value, to)| format!("i32 {value}, label {to}")).collect();
                format!("switch {} [\n    {}\n  ]", entries[0], entries[1..].join("\n    "))
            }
            Op::Return => format!("ret {typed}"),
        }
    }

    fn instruction(&self, f: &mut fmt::Formatter, instruction: &Instruction) -> fmt::Result {
        let result = self.names.get(&instruction.id).map(|name| format!("%{name} = "));
        write!(f, "  {}{}", result.unwrap_or_default(), self.operation(instruction))?;
        if let Some(group) = instruction.group {
            write!(f, " #{group}")?;
        }
        if let Some(node) = instruction.node {
            write!(f, ", !note !{}", self.program.style.first_node_number + node)?;
        }
        if self.program.style.has_debug_info {
            let (variable, location) = (subprogram(self.index) + 1, subprogram(self.index) + 2 + instruction.id);
            write!(f, ", !dbg !{location}")?;
            if let Op::Binary(_) = instruction.op {
                let value = &self.names[&instruction.id];
                write!(f, "\n    #dbg_value(i32 %{value}, !{variable}, !DIExpression(), !{location})")?;
            }
        }
        writeln!(f)
    }
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let attachment = self.program.style.has_debug_info.then(|| format!(" !dbg !{}", subprogram(self.index)));
        writeln!(
            f,
            "define i32 @function{}(i32 %a0, i32 %a1) personality ptr @personality{} {{",
            self.index,
            attachment.unwrap_or_default()
        )?;
        for block in &self.function.blocks {
            writeln!(f, "{}:", self.names[&block.id])?;
            block.instructions.iter().try_for_each(|instruction| self.instruction(f, instruction))?;
        }
        write!(f, "}}")
    }
}
