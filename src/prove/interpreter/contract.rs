//! Gathers the attributes that bind one call.

use super::aliasing::Labels;
use super::machine::{Frame, Machine};
use super::program::Code;
use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::scalars;
use crate::pair::Side;
use crate::syntax::{Attribute, Call, Header, Instruction, Layout, Type};

/// The attributes of a call together with those of its callee.
pub(super) struct Contract<'m> {
    pub layout: &'m Layout<'m>,
    pub function: Vec<Attribute<'m>>,
    pub parameters: Vec<Parameter<'m>>,
    pub result: Parameter<'m>,
    pub is_tail_call: bool,
    pub labels: Labels,
}

pub(super) struct Parameter<'m> {
    /// What to blame if an attribute is broken.
    pub text: &'m str,
    pub ty: Type<'m>,
    pub attributes: Vec<Attribute<'m>>,
}

impl<'m> Contract<'m> {
    pub fn of_entry(code: &Code<'m>) -> Contract<'m> {
        let (header, module) = (&code.header, code.subject.module);
        let parameters = header.parameters.iter().map(|parameter| Parameter {
            text: module.str(parameter.span),
            ty: parameter.ty.clone(),
            attributes: parameter.attributes.clone(),
        });
        Contract {
            layout: code.subject.layout,
            function: header.attributes.clone(),
            parameters: parameters.collect(),
            result: Parameter {
                text: header.name.text,
                ty: header.result.clone(),
                attributes: header.result_attributes.clone(),
            },
            is_tail_call: false,
            labels: Labels::default(),
        }
    }
}

impl Parameter<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute.name == name)
    }
}

impl<'m> Machine<'_, '_, 'm> {
    pub fn contract(&mut self, frame: &Frame<'_, 'm>, at: &Instruction<'m>, call: &Call<'m>) -> Flow<Contract<'m>> {
        let text = self.at;
        let parameter = |ty: &Type<'m>, attributes: &[Attribute<'m>]| Parameter {
            text,
            ty: ty.clone(),
            attributes: attributes.to_vec(),
        };
        Ok(Contract {
            layout: frame.code.subject.layout,
            function: call.attributes.clone(),
            parameters: call.arguments.iter().map(|argument| parameter(&argument.ty, &argument.attributes)).collect(),
            result: parameter(call.result_type(), &call.result_attributes),
            is_tail_call: at.has_flag("tail") || at.has_flag("musttail"),
            labels: self.labels(frame, at)?,
        })
    }

    /// Adds the callee's attributes, if the call has its type and its calling convention.
    pub fn add_header(
        &self,
        contract: &mut Contract<'m>,
        call: &Call<'m>,
        header: &Header<'m>,
        side: Side,
    ) -> Flow<()> {
        let layout = self.world.program.subjects[side].layout;
        let convention = |modifiers: &[Attribute<'m>]| {
            let found = modifiers.iter().find(|word| word.name.ends_with("cc") || word.name.contains("_kernel"));
            found.map(|word| (word.name, word.argument))
        };
        let is_same = |passed: &Parameter<'m>, ty| scalars(contract.layout, &passed.ty) == scalars(layout, ty);
        let fixed = match &call.ty {
            Type::Function { parameters, is_variadic, .. } => (parameters.len(), *is_variadic),
            _ => (call.arguments.len(), false),
        };
        let fits = fixed == (header.parameters.len(), header.is_variadic)
            && convention(&call.modifiers) == convention(&header.modifiers)
            && is_same(&contract.result, &header.result)
            && contract.parameters.iter().zip(&header.parameters).all(|(passed, wanted)| is_same(passed, &wanted.ty));
        if !fits {
            return Err(Inconclusive);
        }
        contract.function.extend(&header.attributes);
        contract.result.attributes.extend(&header.result_attributes);
        for (passed, wanted) in contract.parameters.iter_mut().zip(&header.parameters) {
            passed.attributes.extend(&wanted.attributes);
        }
        Ok(())
    }
}
