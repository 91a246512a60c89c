//! Prints a view back from its typed parts, to show that it lost nothing.

use crate::syntax::*;

fn joined<T>(parts: impl IntoIterator<Item = T>, separator: &str, print: impl Fn(T) -> String) -> String {
    parts.into_iter().map(print).collect::<Vec<_>>().join(separator)
}

fn attribute(attribute: &Attribute) -> String {
    let Attribute { name, argument, span } = attribute;
    match *name {
        _ if span.range().len() == name.len() => name.to_string(),
        _ if span.range().len() == name.len() + argument.len() + 2 => format!("{name}({argument})"),
        "align" | "cc" | "section" | "partition" | "gc" | "code_model" | "personality" | "prefix" | "prologue" => {
            format!("{name} {argument}")
        }
        _ => format!("{name}={argument}"),
    }
}

fn attributes<'a>(all: impl IntoIterator<Item = &'a Attribute<'a>>) -> String {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|attribute| attribute.span);
    joined(all, " ", attribute)
}

fn attachments(all: &[Attachment], separator: &str) -> String {
    joined(all, "", |attachment| format!("{separator} {} {}", attachment.kind.text, metadata(&attachment.node)))
}

fn metadata(node: &Metadata) -> String {
    match &node.kind {
        MetadataKind::Reference => node.text.to_owned(),
        MetadataKind::Null => "null".to_owned(),
        MetadataKind::String(text) => format!("!\"{text}\""),
        MetadataKind::Value(value) => operand(value),
        MetadataKind::Tuple(elements) => format!("!{{{}}}", joined(elements, ",", metadata)),
        MetadataKind::Specialized { name, fields } => {
            let field = |field: &Field| {
                format!("{}{}{}", field.name, if field.name.is_empty() { "" } else { ":" }, field.value)
            };
            format!("{name}({})", joined(fields, ",", field))
        }
    }
}

fn value(value: &Value) -> String {
    match &value.kind {
        ValueKind::Aggregate(elements) => {
            let brackets = if value.text.starts_with("<{") { 2 } else { 1 };
            format!("{}{}{}", &value.text[..brackets], operands(elements), &value.text[value.text.len() - brackets..])
        }
        ValueKind::Splat(element) => format!("splat ({})", operand(element)),
        ValueKind::Metadata(node) => metadata(node),
        ValueKind::Expression(inner) => {
            format!("{} {} ({})", inner.keyword.text, attributes(&inner.flags), body(inner, true))
        }
        _ => value.text.to_owned(),
    }
}

fn operand(operand: &Operand) -> String {
    if operand.span == operand.value.span {
        return value(&operand.value);
    }
    format!("{} {} {}", operand.ty, attributes(&operand.attributes), value(&operand.value))
}

fn operands(all: &[Operand]) -> String {
    joined(all, ",", operand)
}

fn parameters(mut all: Vec<String>, is_variadic: bool) -> String {
    if is_variadic {
        all.push("...".to_owned());
    }
    all.join(",")
}

fn call(call: &Call) -> String {
    let bundles = joined(&call.bundles, ",", |bundle| format!("{}({})", bundle.tag, operands(&bundle.operands)));
    format!(
        "{} {} {}({}) {} {}",
        attributes(call.modifiers.iter().chain(&call.result_attributes)),
        call.ty,
        value(&call.callee),
        parameters(call.arguments.iter().map(operand).collect(), call.forwards_varargs),
        attributes(&call.attributes),
        if bundles.is_empty() { bundles } else { format!("[{bundles}]") }
    )
}

fn body(instruction: &Instruction, is_constant: bool) -> String {
    let (keyword, all) = (instruction.keyword.text, &instruction.operands[..]);
    let first = all.first().map(operand).unwrap_or_default();
    let rest = all.get(1..).unwrap_or_default();
    match (keyword, &instruction.details) {
        ("ret", _) if all.is_empty() => "void".to_owned(),
        ("call", Details::Call(inner)) => call(inner),
        ("invoke", Details::Call(inner)) => format!("{} to {first} unwind {}", call(inner), operands(rest)),
        (_, Details::Call(inner)) => format!("{} to {first} [{}]", call(inner), operands(rest)),
        ("va_arg", Details::Type(ty)) => format!("{first}, {ty}"),
        (_, Details::Type(ty)) if is_cast(keyword) => format!("{first} to {ty}"),
        (_, Details::Type(ty)) => format!("{ty}{}", joined(all, "", |each| format!(", {}", operand(each)))),
        (_, Details::Predicate(predicate)) => format!("{} {} {}", predicate.text, all[0].ty, operands(all)),
        (_, Details::Indices(indices)) => format!("{}, {}", operands(all), joined(indices, ",", u32::to_string)),
        (_, Details::Phi { ty, .. }) => {
            format!("{ty} {}", joined(all.chunks(2), ",", |entry| format!("[{}]", operands(entry))))
        }
        (_, Details::Cases(_)) => format!("{} [{}]", operands(&all[..2]), joined(all[2..].chunks(2), " ", operands)),
        (_, Details::Record(arguments)) => format!("({})", joined(arguments, ",", metadata)),
        (_, Details::LandingPad { ty, clauses }) => {
            let clauses = joined(clauses.iter().zip(all), " ", |(kind, each)| format!("{kind} {}", operand(each)));
            format!("{ty} {} {clauses}", attributes(&instruction.flags))
        }
        (_, Details::UnwindsToCaller(to_caller)) => {
            let (handlers, target) = rest.split_at(rest.len() - usize::from(!to_caller));
            let target = if *to_caller { "to caller".to_owned() } else { operands(target) };
            match keyword {
                "cleanupret" => format!("from {first} unwind {target}"),
                _ => format!("within {first} [{}] unwind {target}", operands(handlers)),
            }
        }
        ("catchret", _) => format!("from {first} to {}", operands(rest)),
        ("catchpad" | "cleanuppad", _) => format!("within {first} [{}]", operands(rest)),
        ("indirectbr", _) => format!("{first}, [{}]", operands(rest)),
        _ if !is_constant && matches!(Opcode::of(keyword), Opcode::Commutative | Opcode::Binary | Opcode::Division) => {
            format!("{} {}", all[0].ty, operands(all))
        }
        _ => operands(all),
    }
}

pub fn instruction(instruction: &Instruction) -> String {
    let flags = |in_front: bool| {
        let is_in_front = |flag: &Attribute| flag.span < instruction.keyword.span;
        attributes(instruction.flags.iter().filter(|flag| is_in_front(flag) == in_front && flag.name != "cleanup"))
    };
    let qualifier = |each: &Attribute| {
        format!("{} {}", if matches!(each.name, "align" | "addrspace") { "," } else { "" }, attribute(each))
    };
    format!(
        "{} {} {} {} {} {} {}",
        instruction.result.map(|result| format!("{} =", result.text)).unwrap_or_default(),
        flags(true),
        instruction.keyword.text,
        flags(false),
        body(instruction, false),
        joined(&instruction.qualifiers, "", qualifier),
        attachments(&instruction.attachments, ",")
    )
}

fn variable(variable: &Variable) -> String {
    let (groups, others): (Vec<_>, Vec<_>) = variable.attributes.iter().partition(|attribute| attribute.is_group());
    format!(
        "{} = {} {} {}{} {} {} {} {}",
        variable.name.text,
        attributes(&variable.modifiers),
        variable.keyword,
        variable.ty,
        if matches!(variable.keyword, "alias" | "ifunc") { "," } else { "" },
        variable.value.as_ref().map(operand).unwrap_or_default(),
        joined(others, "", |each| format!(", {}", attribute(each))),
        attachments(&variable.attachments, ","),
        attributes(groups)
    )
}

fn header(header: &Header) -> String {
    let parameter = |each: &Parameter| {
        format!("{} {} {}", each.ty, attributes(&each.attributes), each.name.map_or("", |name| name.text))
    };
    let signature = format!(
        "{} {} {}({}) {}",
        attributes(header.modifiers.iter().chain(&header.result_attributes)),
        header.result,
        header.name.text,
        parameters(header.parameters.iter().map(parameter).collect(), header.is_variadic),
        attributes(&header.attributes)
    );
    let attached = attachments(&header.attachments, "");
    if header.has_body {
        format!("define {signature} {attached} {{")
    } else {
        format!("declare {attached} {signature}")
    }
}

pub fn definition(definition: &Definition) -> String {
    match definition {
        Definition::Setting { name: "module asm", value } => format!("module asm \"{value}\""),
        Definition::Setting { name, value } => format!("{name} = \"{value}\""),
        Definition::Type { name, body } => {
            format!("{} = type {}", name.text, body.as_ref().map_or("opaque".to_owned(), Type::to_string))
        }
        Definition::Comdat { name, selection } => format!("{} = comdat {selection}", name.text),
        Definition::Variable(inner) => variable(inner),
        Definition::Function(inner) => header(inner),
        Definition::AttributeGroup { name, attributes: all } => {
            format!("attributes {} = {{ {} }}", name.text, attributes(all))
        }
        Definition::Metadata { name, is_distinct, node } => {
            format!("{} = {} {}", name.text, if *is_distinct { "distinct" } else { "" }, metadata(node))
        }
    }
}
