//! Tells the `%0` that is a value from the `%0` that is a type. The two have separate namespaces.

use crate::ir::Local;
use crate::syntax::{Opcode, Span, Token, Type, tokens};

/// The arguments of a definition: each is the last token of its parameter.
pub fn argument_names(header: &str, offset: u32) -> Vec<Span> {
    let after_name = tokens(header, offset).skip_while(|token| !token.text.starts_with('@')).skip(2);
    let parameters: Vec<Token> = after_name.take_while(|token| token.depth > 0).collect();
    parameters
        .split(|token| token.depth == 1 && token.text == ",")
        .filter_map(|parameter| parameter.last().filter(|last| last.text.starts_with('%')))
        .map(|name| name.span)
        .collect()
}

/// The names in an instruction that stand for values or blocks, in order.
///
/// A value follows its type, unless the instruction states one type for all its operands.
pub fn value_names(text: &str, instruction: &Local) -> Vec<Span> {
    let span = instruction.line.span;
    let shares_type =
        matches!(instruction.opcode, Opcode::Commutative | Opcode::Binary | Opcode::Division | Opcode::Compare);
    if text[span.range()].starts_with("landingpad") {
        return Vec::new();
    }
    let mut values = Vec::new();
    // One entry for each open bracket: has the current operand had its type?
    let mut levels = vec![Level::default()];
    let mut previous = "";
    for token in tokens(&text[span.range()], span.start) {
        levels.truncate(token.depth as usize + 1);
        let Some(level) = levels.last_mut() else { break };
        match token.text {
            "(" | "[" | "{" | "<" => {
                let is_phi_entry =
                    instruction.opcode == Opcode::Phi && token.depth == 0 && level.typed && token.text == "[";
                // Parentheses after a word hold an attribute's arguments, as in `byval(%T)`.
                level.typed |= token.text != "(" || previous == "target";
                levels.push(Level { typed: is_phi_entry, keeps_type: is_phi_entry });
            }
            "," => {
                level.typed =
                    level.keeps_type || (token.depth == 0 && (shares_type || instruction.opcode == Opcode::Phi))
            }
            "to" => level.typed = false,
            name if name.starts_with('%') && level.typed => values.push(token.span),
            word => level.typed |= word.starts_with('%') || introduces_value(word),
        }
        previous = token.text;
    }
    values
}

#[derive(Default)]
struct Level {
    typed: bool,
    keeps_type: bool,
}

fn introduces_value(word: &str) -> bool {
    matches!(word, "within" | "from") || Type::parse(word).is_some_and(|ty| ty != Type::Metadata)
}
