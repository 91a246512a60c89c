//! Compares the headers of two functions.

use rustc_hash::FxHashSet;

use super::callees::remaining_parameters;
use super::{Context, Functions, Preparation, Program};
use crate::pair::{Pair, Side};
use crate::prove::analysis::promises;
use crate::prove::code::{Attributes, Call, Callee, Code, Promises, Symbol};
use crate::prove::failure::{Outcome, Problem};

/// Fails unless the two take and give the same, and their bodies are read alike.
pub fn check_types(source: &Attributes, target: &Attributes) -> Outcome<()> {
    let differs = |one: &[String], other: &[String]| one.iter().find(|each| !other.contains(each)).cloned();
    let setting = differs(&source.settings, &target.settings).or_else(|| differs(&target.settings, &source.settings));
    let personalities = Pair::new(source, target).map(Attributes::personality).both();
    match setting {
        _ if !source.has_types_of(target) => Err(Problem::Signature),
        Some(setting) => Err(Problem::Setting(setting)),
        None if personalities.is_some_and(|both| !both.agrees()) => Err(Problem::Setting("personality".to_owned())),
        None if source.parameters.iter().zip(&target.parameters).any(|(one, other)| one.by_value != other.by_value) => {
            Err(Problem::Setting("byval".to_owned()))
        }
        None => Ok(()),
    }
}

impl Preparation<'_, '_> {
    /// Fails unless each promise of the target's is the source's too, or follows from its body.
    pub(super) fn check_promises(&self, source: &Code, target: &Code) -> Outcome<()> {
        let mut known = (*source.attributes).clone();
        // Another copy, which the linker may pick, need not keep what this body shows.
        let parameters = source.attributes.parameters.iter().zip(&target.attributes.parameters);
        for (old, new) in parameters.chain([(&source.attributes.result, &target.attributes.result)]) {
            let mut both = old.clone();
            both.take_constraints(new);
            if both != *old && !target.symbol.is_exact {
                let promise = if both.is_noundef == old.is_noundef { "a limit on a value" } else { "noundef" };
                return Err(Problem::Promise(promise.to_owned()));
            }
        }
        if target.attributes.first_unfounded(&known).is_some() && target.symbol.is_exact {
            known.learn(&promises::infer(target));
            if known.promises.contains(Promises::MUSTPROGRESS) && known.memory.writes == 0 {
                known.promises |= Promises::WILLRETURN;
            }
            if target.attributes.promises.contains(Promises::NORECURSE)
                && (self.program.cannot_recurse(target) || self.has_only_callers_that_do_not_recurse(&target.symbol))
            {
                known.promises |= Promises::NORECURSE;
            }
        }
        target.attributes.first_unfounded(&known).map_or(Ok(()), |promise| Err(Problem::Promise(promise)))
    }

    fn has_only_callers_that_do_not_recurse(&self, function: &Symbol) -> bool {
        let (program, uses) = (self.program, self.program.uses(function));
        let Some(sites) =
            uses.calls.as_deref().filter(|_| self.reach.context == Context::Callers && function.is_internal)
        else {
            return false;
        };
        sites.iter().all(|site| {
            let does_not_recurse = |side: Side| {
                let header = program
                    .on_side(&site.caller, side)
                    .and_then(|caller| program.units[side].attributes(caller.item).ok());
                header.map(|header| header.promises.contains(Promises::NORECURSE))
            };
            if does_not_recurse(Side::Left) == Some(false) {
                self.rest_on(&site.caller, Context::Callers);
            }
            does_not_recurse(Side::Left).is_some()
                && does_not_recurse(Side::Right) == Some(true)
                && !program.leads_to(function, site.caller.item)
        })
    }
}

impl Program<'_> {
    /// Whether all that a function may come to call is known, and it is not among that.
    pub(super) fn cannot_recurse(&self, code: &Code) -> bool {
        let (mut seen, mut pending): (FxHashSet<u64>, Vec<Call>) =
            (FxHashSet::default(), code.calls().cloned().collect());
        while let Some(call) = pending.pop() {
            let promises = |callee: &Symbol| {
                self.units
                    .left
                    .counterpart(callee)
                    .and_then(|left| self.units.left.attributes(left).ok())
                    .map(|header| header.promises)
            };
            let known = call.known.promises | call.symbol().and_then(|callee| promises(callee)).unwrap_or_default();
            match (&call.callee, call.symbol()) {
                (_, Some(callee)) if *callee == code.symbol => return false,
                (Callee::LandingPad { .. } | Callee::Resume, _) => {}
                _ if known.contains(Promises::NOCALLBACK) => {}
                (_, Some(callee)) if !seen.insert(callee.class) => {}
                (_, Some(callee))
                    if callee.is_exact
                        && let Some(body) = self.body(callee) =>
                {
                    pending.extend(body.calls().cloned())
                }
                _ => return false,
            }
        }
        true
    }

    /// Whether two functions differ in how they are linked, placed, called or compiled. A proof says nothing of that.
    pub fn leaves_header(&self, functions: Functions) -> bool {
        let Ok(codes) = self.codes(functions) else { return false };
        let uses = self.is_whole.then(|| self.uses(&codes.right.symbol));
        let has_only_calls = uses.is_some_and(|uses| uses.calls.is_some());
        let is_private = has_only_calls && codes.left.symbol.is_internal && codes.right.symbol.is_internal;
        let remains = remaining_parameters(codes.as_ref().map(|code| &**code));
        let describe = |side: Side| {
            let (own, (mut linkage, attached)) = (&codes[side].attributes, self.units[side].linkage(functions[side])?);
            let is_covered = |word: &str| {
                word.starts_with("personality ")
                    || (word == "local_unnamed_addr" && has_only_calls)
                    || (word == "unnamed_addr" && is_private)
                    || (!self.is_whole && (word.ends_with("unnamed_addr") || word.starts_with("comdat")))
            };
            linkage.retain(|word| self.is_whole && !is_covered(word));
            let words: Vec<&String> = own.fixed.iter().chain(&own.hints).filter(|word| !is_covered(word)).collect();
            let remains = |index: usize| side == Side::Right || remains.as_ref().is_none_or(|remains| remains[index]);
            let parameters =
                own.parameters.iter().enumerate().filter(|&(index, _)| remains(index)).map(|(_, parameter)| parameter);
            let has_result = codes.right.attributes.result.ty != "void";
            let passing: Vec<&Vec<String>> =
                parameters.chain(has_result.then_some(&own.result)).map(|parameter| &parameter.fixed).collect();
            Some((linkage, attached, words, passing, (!is_private).then_some(&own.convention)))
        };
        Pair::from_fn(describe).both().is_none_or(|both| !both.agrees())
    }
}
