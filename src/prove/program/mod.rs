//! What a proof of one function takes from the rest of the two modules.
//!
//! Two functions are first compared alone, with each call as an event that both must make. If that fails, their callees
//! are [inlined](inlining), and their [`callers`] and [`callees`] looked at. Such a proof may rest on those of other
//! functions.

mod callees;
mod callers;
mod cover;
mod header;
mod inlining;
mod uses;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::code::{Action, Code, FloatOperation, Image, Operation, Symbol, SymbolKind};
use super::encode::Standard;
use super::failure::{Failure, Problem};
use super::lower::{Cache, Unit};
use super::reshape;
use super::subject::Subject;
use super::terms::FloatOperator;
use crate::ir::ItemId;
use crate::lists::surplus;
use crate::pair::{Pair, Side};
pub use inlining::Inlining;
use uses::Uses;

/// One function of each side.
pub type Functions = Pair<ItemId>;

pub struct Program<'m> {
    pub(super) units: Pair<Unit<'m>>,
    /// Whether the two modules replace each other, and not only one function another.
    is_whole: bool,
    /// Whether the modules were compiled from source files. There, a new helper's `noundef`s are the compiler's, and say
    /// nothing that the language does not say of the code that it was extracted from.
    pub is_from_source: bool,
    uses: Cache<Arc<Uses>, (Side, ItemId)>,
}

/// How far beyond the two functions a proof looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    pub inlining: Inlining,
    pub context: Context,
}

/// Each takes in the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Context {
    None,
    /// The bodies and the new promises of callees, and who writes to variables.
    Callees,
    /// What all calls of an internal function pass and use. Such a proof holds only of the right's calls.
    Callers,
}

/// What a proof needs of the rest of the modules.
#[derive(Clone, Debug)]
pub struct Grounds {
    pub context: Context,
    /// Whether it leaves out a result that no caller uses.
    pub ignores_result: bool,
    /// By their left items, the functions that must be proved too, each with the most context that its proof may take.
    pub rests_on: BTreeMap<ItemId, Context>,
}

/// Two functions that are ready to be run. The source is on the left.
pub struct Prepared {
    pub codes: Pair<Code>,
    pub grounds: Grounds,
}

/// The making of one [`Prepared`].
struct Preparation<'p, 'm> {
    program: &'p Program<'m>,
    functions: Functions,
    target: Side,
    reach: Reach,
    standard: Standard,
    rests_on: RefCell<BTreeMap<ItemId, Context>>,
}

impl<'m> Program<'m> {
    /// `subjects` may be any one function of each module.
    pub fn new(subjects: Pair<Subject<'m>>, is_whole: bool) -> Program<'m> {
        let units = Pair::from_fn(|side| Unit::new(side, subjects[side]));
        Program { units, is_whole, is_from_source: false, uses: Cache::default() }
    }

    /// A function of the left's with its partner, if both have a body.
    pub(super) fn with_partner(&self, left: ItemId) -> Option<Functions> {
        let right = self.units.right.counterpart(&*self.units.left.symbol(left).ok()?)?;
        (self.units.left.subject(left).is_some() && self.units.right.subject(right).is_some())
            .then(|| Pair::new(left, right))
    }

    pub(super) fn codes(&self, functions: Functions) -> Result<Pair<Arc<Code>>, Failure> {
        self.units.left.check_against(&self.units.right)?;
        Pair::from_fn(|side| self.units[side].code(functions[side])).transpose()
    }

    /// The ways to go about a proof, the likeliest first.
    pub(super) fn reaches(&self, functions: Functions, target: Side) -> Vec<Reach> {
        let Ok(codes) = self.codes(functions) else { return Vec::new() };
        let inlinings = inlining::worth_trying(self, codes.as_ref().map(|code| &**code), target);
        let contexts: &[Context] = if self.is_whole && target == Side::Right {
            &[Context::None, Context::Callees, Context::Callers]
        } else {
            &[Context::None]
        };
        inlinings
            .into_iter()
            .flat_map(|inlining| contexts.iter().map(move |&context| Reach { inlining, context }))
            .collect()
    }

    pub(super) fn prepare(
        &self,
        functions: Functions,
        target: Side,
        reach: Reach,
        standard: Standard,
    ) -> Result<Prepared, Failure> {
        let preparation =
            Preparation { program: self, functions, target, reach, standard, rests_on: RefCell::default() };
        let codes = preparation.run()?;
        let ignores_result =
            codes.left.attributes.result.ty != self.codes(functions)?[target.other()].attributes.result.ty;
        Ok(Prepared {
            codes,
            grounds: Grounds { context: reach.context, ignores_result, rests_on: preparation.rests_on.into_inner() },
        })
    }

    /// What a variable holds for good.
    pub(super) fn image(&self, symbol: &Symbol, context: Context) -> Option<Arc<Image>> {
        let SymbolKind::Variable { is_constant, .. } = symbol.kind else { return None };
        let is_never_written = || {
            context >= Context::Callees && symbol.is_internal && !symbol.has_section && self.uses(symbol).is_only_read
        };
        (symbol.is_odr && (is_constant || is_never_written()))
            .then(|| self.units[symbol.side].image(symbol.item))
            .flatten()
    }

    /// The text of a constant: so many bytes, or those before its terminator.
    fn text(&self, symbol: &Symbol, length: Option<u64>) -> Option<Vec<u8>> {
        const LONGEST: u64 = 1024;
        let image = self.image(symbol, Context::None)?;
        match length {
            Some(length) => (0..length).map(|offset| image.byte(offset).filter(|_| length <= LONGEST)).collect(),
            None => {
                let end = (0..LONGEST).find(|&offset| image.byte(offset).is_none_or(|byte| byte == 0))?;
                image.byte(end).and_then(|_| self.text(symbol, Some(end)))
            }
        }
    }

    fn uses(&self, symbol: &Symbol) -> Arc<Uses> {
        self.uses.get((symbol.side, symbol.item), || Arc::new(Uses::of(&self.units[symbol.side], symbol)))
    }

    /// The body of a function that is called by its name.
    fn body(&self, symbol: &Symbol) -> Option<Arc<Code>> {
        self.units[symbol.side].code(symbol.item).ok()
    }

    /// A symbol as one side has it.
    fn on_side(&self, symbol: &Symbol, side: Side) -> Option<Arc<Symbol>> {
        self.units[side].symbol(self.units[side].counterpart(symbol)?).ok()
    }
}

impl Preparation<'_, '_> {
    fn run(&self) -> Result<Pair<Code>, Failure> {
        let lowered = self.program.codes(self.functions)?;
        let mut codes = Pair::new(&lowered[self.target.other()], &lowered[self.target]).map(|code| Code::clone(code));
        if self.reach.context == Context::Callers {
            self.take_from_callers(&mut codes)?;
        }
        header::check_types(&codes.left.attributes, &codes.right.attributes)?;
        let inherited = callees::inherited(&codes.left.attributes);
        for code in [&mut codes.left, &mut codes.right] {
            self.annotate(code, inherited)?;
        }
        self.inline(&mut codes, inherited);
        // Before library calls are respelled, which a `tail` would forbid, and again once slots are promoted.
        reshape::drop_harmless_tails(&mut codes.right);
        let surplus = surplus(codes.as_ref().map(|code| code.calls().filter_map(|call| Some(call.symbol()?.class))));
        self.simplify(&mut codes.left, false, |callee| surplus[&callee.class] > 0)?;
        self.simplify(&mut codes.right, self.standard == Standard::Refines, |_| false)?;
        let has_float = |code: &Code, wanted: FloatOperation| {
            let mut actions = code.instructions().map(|instruction| &instruction.action);
            actions.any(|action| matches!(action, Action::Compute { operation: Operation::Float(its, ..), .. } if *its == wanted))
        };
        if !has_float(&codes.right, FloatOperation::MultiplyAdd) {
            let is_fused = has_float(&codes.right, FloatOperation::Arithmetic(FloatOperator::FusedMultiplyAdd));
            reshape::unfuse(&mut codes.left, is_fused);
        }
        reshape::drop_harmless_tails(&mut codes.right);
        if self.standard == Standard::Refines {
            self.check_promises(&codes.left, &codes.right)?;
        }
        Ok(codes)
    }

    fn simplify(
        &self,
        code: &mut Code,
        keeps_claims: bool,
        is_surplus: impl Fn(&Symbol) -> bool,
    ) -> Result<(), Failure> {
        let program = self.program;
        let is_declared = |symbol: &Symbol| program.units[symbol.side].subject(symbol.item).is_none();
        reshape::spell_library_calls(code, keeps_claims, is_declared, is_surplus, &|symbol, length| {
            program.text(symbol, length)
        });
        reshape::tidy(code);
        reshape::promote_slots(code);
        reshape::tidy(code);
        reshape::make_reducible(code).ok_or(Problem::Effort.into())
    }

    /// Notes that the proof holds only if that of another function does.
    fn rest_on(&self, symbol: &Symbol, most_context: Context) {
        if let Some(left) = self.program.units.left.counterpart(symbol).filter(|&left| left != self.functions.left) {
            self.rests_on
                .borrow_mut()
                .entry(left)
                .and_modify(|most| *most = most_context.min(*most))
                .or_insert(most_context);
        }
    }
}
