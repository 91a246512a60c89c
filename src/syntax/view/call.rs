//! `call`, `invoke` and `callbr`.

use super::Parser;
use super::attribute::Attributes;
use super::types::Type;
use super::value::{Operand, Value};

#[derive(Clone, Debug)]
pub struct Call<'t> {
    /// The calling convention and the address space.
    pub modifiers: Attributes<'t>,
    pub result_attributes: Attributes<'t>,
    /// As written: that of the result, or of the whole function if it is variadic.
    pub ty: Type<'t>,
    pub callee: Value<'t>,
    pub arguments: Vec<Operand<'t>>,
    /// Whether it passes on its caller's variable arguments, as only a `musttail` call can.
    pub forwards_varargs: bool,
    pub attributes: Attributes<'t>,
    pub bundles: Vec<Bundle<'t>>,
}

/// As in `"align"(ptr %p, i64 8)`.
#[derive(Clone, Debug)]
pub struct Bundle<'t> {
    /// With its quotes.
    pub tag: &'t str,
    pub operands: Vec<Operand<'t>>,
}

impl<'t> Call<'t> {
    pub fn result_type(&self) -> &Type<'t> {
        match &self.ty {
            Type::Function { result, .. } => result,
            result => result,
        }
    }

    /// The name of the intrinsic that it calls, less `@llvm.`, as in `fshl.i32`.
    pub fn intrinsic(&self) -> Option<&'t str> {
        self.callee.text.strip_prefix("@llvm.")
    }
}

impl<'t> Parser<'t> {
    /// From after the keyword and its flags, up to any targets.
    pub(super) fn call(&mut self) -> Option<Call<'t>> {
        let (modifiers, result_attributes) = self.before_result()?;
        let ty = self.ty()?;
        let callee = self.value(&Type::Pointer(0))?;
        let (arguments, forwards_varargs) = self.parameter_list(Parser::operand)?;
        let attributes = self.function_attributes()?;
        let bundles = if self.peek() == "[" { self.list("[", "]", Parser::bundle)? } else { Vec::new() };
        Some(Call { modifiers, result_attributes, ty, callee, arguments, forwards_varargs, attributes, bundles })
    }

    fn bundle(&mut self) -> Option<Bundle<'t>> {
        Some(Bundle { tag: self.string()?.text, operands: self.list("(", ")", Parser::operand)? })
    }
}
