//! What the attributes of the calls in progress promise about all that happens until they return.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Contract, Labels, Parameter};
use super::memory::Kind;
use super::memory::aliasing::Ledger;
use super::value::{Loan, Object, Pointer};
use crate::ir::ItemId;
use crate::syntax::MemoryEffects;

pub struct Promises<'m> {
    /// Outermost first.
    pub calls: Vec<Activation<'m>>,
    /// For each loan, the one that its pointer had before.
    parents: Vec<Loan>,
}

/// One call in progress.
pub struct Activation<'m> {
    pub contract: Rc<Contract<'m>>,
    pub callee: Object,
    /// The metadata of the call.
    pub labels: Labels,
    /// Allocations from this number on are the callee's own.
    pub first_local: u32,
    pub allocas: Vec<Object>,
    /// For a tail call, the first allocation of the caller, whose allocas the callee must leave alone.
    barred_from: Option<u32>,
    first_loan: u32,
    loans: SmallVec<[Lent; 2]>,
    /// The accesses under each scope that its body names.
    scopes: FxHashMap<ItemId, Ledger>,
    /// Whether this call or an outer one promises anything about accesses.
    is_restricted: bool,
}

struct Lent {
    parameter: usize,
    object: Object,
    /// If it is `noalias`.
    ledger: Option<Box<Ledger>>,
}

/// From the mildest up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    /// LLVM may or may not take it for undefined.
    Possible(&'static str),
    Aliasing(&'static str),
    Certain(&'static str),
}

impl Default for Promises<'_> {
    fn default() -> Self {
        Promises { calls: Vec::new(), parents: vec![Loan::NONE] }
    }
}

impl<'m> Activation<'m> {
    fn owns(&self, object: Object) -> bool {
        matches!(object, Object::Local(index) if index >= self.first_local)
    }

    /// Which of its loans a pointer is based on. `loan` is left at the one that the outer calls see.
    fn find(&self, loan: &mut Loan, parents: &[Loan]) -> Option<usize> {
        while *loan != Loan::ANY && loan.0 >= self.first_loan + self.loans.len() as u32 {
            *loan = parents[loan.0 as usize];
        }
        loan.0.checked_sub(self.first_loan).filter(|_| *loan != Loan::ANY).map(|index| index as usize)
    }

    fn parameter(&self, loan: Option<usize>) -> Option<&Parameter<'m>> {
        Some(&self.contract.parameters[self.loans[loan?].parameter])
    }

    fn forbids(&self, pointer: Pointer, loan: Option<usize>, kind: Kind, is_write: bool) -> Option<Breach> {
        let (parameter, memory) = (self.parameter(loan), self.contract.memory);
        let allowed = if is_write { memory.writes } else { memory.reads };
        let location = if parameter.is_some() { MemoryEffects::ARGUMENTS } else { MemoryEffects::OTHER };
        let may_be_argument =
            || allowed & MemoryEffects::ARGUMENTS != 0 && self.loans.iter().any(|lent| lent.object == pointer.object);
        let is_callers = |first| matches!(pointer.object, Object::Local(index) if index >= first);
        match parameter {
            Some(parameter) if is_write && !parameter.may_write => {
                Some(Breach::Certain("writes through a parameter that is `readonly` or `readnone`"))
            }
            Some(parameter) if !is_write && !parameter.may_read => {
                Some(Breach::Possible("reads through a parameter that is `writeonly` or `readnone`"))
            }
            // The copy belongs to the caller.
            Some(parameter) if is_write && parameter.byval.is_some() && allowed & location == 0 => {
                Some(Breach::Possible("writes to a `byval` parameter although `memory(...)` rules that out"))
            }
            _ if self.owns(pointer.object) || kind == Kind::Constant => None,
            _ if kind == Kind::Stack && self.barred_from.is_some_and(is_callers) => {
                Some(Breach::Possible("uses an alloca from within a `tail` call"))
            }
            _ if allowed & location != 0 => None,
            _ if is_write && allowed & (MemoryEffects::OTHER | MemoryEffects::ERRNO) == 0 && !may_be_argument() => {
                Some(Breach::Certain("writes where `memory(...)` says that nothing is written"))
            }
            _ => Some(Breach::Possible("touches memory that `memory(...)` rules out")),
        }
    }

    fn breaks_scopes(&mut self, labels: &Labels, pointer: Pointer, size: u64, is_write: bool) -> bool {
        let inside = labels.scopes.iter().map(|&scope| (scope, true));
        let all = inside.chain(labels.apart_from.iter().map(|&scope| (scope, false)));
        all.fold(false, |clashes, (scope, is_inside)| {
            self.scopes.entry(scope).or_default().clashes(pointer, size, is_inside, is_write) || clashes
        })
    }
}

impl<'m> Promises<'m> {
    pub fn enter(
        &mut self,
        contract: Rc<Contract<'m>>,
        callee: Object,
        first_local: u32,
        labels: Labels,
        is_tail: bool,
    ) {
        let caller = self.calls.last();
        let is_restricted = caller.is_some_and(|caller| caller.is_restricted)
            || contract.restricts_memory()
            || is_tail
            || !(labels.scopes.is_empty() && labels.apart_from.is_empty());
        self.calls.push(Activation {
            barred_from: caller.filter(|_| is_tail).map(|caller| caller.first_local),
            contract,
            callee,
            labels,
            first_local,
            allocas: Vec::new(),
            first_loan: self.parents.len() as u32,
            loans: SmallVec::new(),
            scopes: FxHashMap::default(),
            is_restricted,
        });
    }

    /// Marks a pointer that the innermost call is passed, if that promises anything about it.
    pub fn lend(&mut self, parameter: usize, pointer: &mut Pointer) {
        let mut parent = pointer.loan;
        while parent != Loan::ANY && parent != Loan::NONE && !self.is_in_force(parent) {
            parent = self.parents[parent.0 as usize];
        }
        let Some(call) = self.calls.last_mut() else { return };
        let promised = &call.contract.parameters[parameter];
        if promised.restricts_use() || call.contract.restricts_memory() {
            let ledger = promised.is_noalias.then(Box::default);
            call.loans.push(Lent { parameter, object: pointer.object, ledger });
            call.is_restricted = true;
            self.parents.push(parent);
            pointer.loan = Loan(self.parents.len() as u32 - 1);
        }
    }

    fn is_in_force(&self, loan: Loan) -> bool {
        let earlier = &self.calls[..self.calls.partition_point(|call| call.first_loan <= loan.0)];
        earlier.last().is_some_and(|call| loan.0 < call.first_loan + call.loans.len() as u32)
    }

    /// Starts a new instance of some scopes of the innermost call.
    pub fn declare_scopes(&mut self, scopes: &[ItemId]) {
        if let Some(call) = self.calls.last_mut() {
            scopes.iter().for_each(|scope| _ = call.scopes.remove(scope));
        }
    }

    /// The calls that may promise something about a pointer, innermost first, each with its loan of the pointer.
    fn concerning(&self, pointer: Pointer) -> impl Iterator<Item = (&Activation<'m>, Option<usize>)> {
        let mut loan = pointer.loan;
        let calls = self.calls.iter().rev().take_while(|call| call.is_restricted);
        calls.map(move |call| (call, call.find(&mut loan, &self.parents)))
    }

    /// Notes an access. Returns the worst promise that it breaks, and how many calls it had to ask.
    pub fn access(
        &mut self,
        pointer: Pointer,
        size: u64,
        kind: Kind,
        is_write: bool,
        labels: &Labels,
    ) -> (Option<Breach>, u32) {
        let (mut loan, mut worst, mut labels, mut asked) = (pointer.loan, None, labels, 0);
        for call in self.calls.iter_mut().rev() {
            if call.breaks_scopes(labels, pointer, size, is_write) {
                worst = worst.max(Some(Breach::Possible("breaks an `!alias.scope`")));
            }
            if !call.is_restricted {
                break;
            }
            let found = call.find(&mut loan, &self.parents);
            worst = worst.max(call.forbids(pointer, found, kind, is_write));
            for (index, lent) in call.loans.iter_mut().enumerate().filter(|(_, lent)| lent.object == pointer.object) {
                if lent.ledger.as_mut().is_some_and(|it| it.clashes(pointer, size, found == Some(index), is_write)) {
                    worst = worst.max(Some(Breach::Aliasing("breaks the `noalias` of a parameter")));
                }
            }
            if call.owns(pointer.object) {
                break;
            }
            (labels, asked) = (&call.labels, asked + 1);
        }
        match worst {
            Some(Breach::Aliasing(deed) | Breach::Certain(deed)) if loan == Loan::ANY => {
                (Some(Breach::Possible(deed)), asked)
            }
            _ => (worst, asked),
        }
    }

    /// Whether the innermost callee could access the object of a pointer anywhere, and break no promise.
    pub fn allows(&self, pointer: Pointer, kind: Kind, is_write: bool) -> bool {
        self.concerning(pointer).all(|(call, found)| {
            let keeps_noalias = |(index, lent): (usize, &Lent)| match &lent.ledger {
                Some(ledger) if lent.object == pointer.object => found == Some(index) && !ledger.has_outsider,
                _ => true,
            };
            call.forbids(pointer, found, kind, is_write).is_none()
                && call.labels.apart_from.is_empty()
                && call.loans.iter().enumerate().all(keeps_noalias)
        })
    }

    /// Whether a pointer is based on a parameter that is `readonly` or `readnone`.
    pub fn is_read_only(&self, pointer: Pointer) -> bool {
        self.concerning(pointer).any(|(call, found)| call.parameter(found).is_some_and(|it| !it.may_write))
    }

    /// Whether every call in progress allows these effects.
    pub fn allow_effects(&self, reads: u8, writes: u8) -> bool {
        self.calls.iter().all(|call| MemoryEffects { reads, writes }.is_within(call.contract.memory))
    }

    /// What the `noalias` parameters in force point into.
    pub fn exclusive_objects(&self) -> impl Iterator<Item = Object> {
        self.calls.iter().flat_map(|call| &call.loans).filter(|lent| lent.ledger.is_some()).map(|lent| lent.object)
    }

    /// Whether a pointer may be kept in an object, or else anywhere.
    pub fn let_store(&self, pointer: Pointer, holder: Option<Object>) -> bool {
        let mut outliving = self.concerning(pointer).take_while(|(call, _)| !holder.is_some_and(|it| call.owns(it)));
        outliving.all(|(call, found)| call.parameter(found).is_none_or(|parameter| parameter.may_be_stored))
    }

    pub fn let_return(&self, pointer: Pointer) -> bool {
        let innermost = self.concerning(pointer).next();
        innermost.and_then(|(call, found)| call.parameter(found)).is_none_or(|parameter| parameter.may_be_returned)
    }

    /// Whether the innermost call may keep a pointer that an outer one has promised not to.
    pub fn may_leak(&self, pointer: Pointer) -> bool {
        let mut may_store =
            self.concerning(pointer).map(|(call, found)| call.parameter(found).is_none_or(|it| it.may_be_stored));
        may_store.next() == Some(true) && !may_store.all(|may| may)
    }
}
