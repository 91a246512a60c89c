//! Tells the `%0` that is a value from the `%0` that is a type. The two have separate namespaces.

use crate::syntax::{Details, Field, Instruction, Metadata, MetadataKind, Span, Value, ValueKind, tokens};

/// The arguments of a definition: each is the last token of its parameter.
pub fn argument_names(header: &str, offset: u32) -> Vec<Span> {
    let after_name = tokens(header, offset).skip_while(|token| !token.text.starts_with('@')).skip(2);
    let (mut names, mut last_name) = (Vec::new(), None);
    for token in after_name.take_while(|token| token.depth > 0) {
        if token.depth == 1 && token.text == "," {
            names.extend(last_name);
        }
        last_name = Some(token.span).filter(|_| token.text.starts_with('%'));
    }
    names.extend(last_name);
    names
}

/// The names in an instruction that stand for values or blocks. `None` if its syntax is unknown.
pub fn value_names(instruction: &str, offset: u32) -> Option<Vec<Span>> {
    let instruction = Instruction::parse(instruction, offset)?;
    let mut names = Vec::new();
    let operands = instruction.all_operands().map(|operand| &operand.value);
    for value in operands.chain(instruction.call().map(|call| &call.callee)) {
        add_value(value, &mut names);
    }
    if let Details::Record(arguments) = &instruction.details {
        arguments.iter().for_each(|argument| add_metadata(argument, &mut names));
    }
    Some(names)
}

fn add_value(value: &Value, names: &mut Vec<Span>) {
    match &value.kind {
        ValueKind::Local => names.push(value.span),
        ValueKind::Metadata(metadata) => add_metadata(metadata, names),
        _ => {}
    }
}

fn add_metadata(metadata: &Metadata, names: &mut Vec<Span>) {
    match &metadata.kind {
        MetadataKind::Value(operand) => add_value(&operand.value, names),
        // Each field of a `!DIArgList` is a type and then a value.
        MetadataKind::Specialized { fields, .. } => {
            for Field { value, span, .. } in fields {
                names.extend(tokens(value, span.end - value.len() as u32).last().map(|token| token.span));
            }
        }
        _ => {}
    }
}
