//! What the attributes of a function and of its call promise about all that happens until it returns.

use smallvec::SmallVec;

use super::aliasing::Labels;
use super::bytes::Byte;
use super::contract::{Contract, Parameter};
use super::machine::Machine;
use super::memory::Kind;
use super::run::Flow;
use super::run::Stop::Inconclusive;
use super::value::{Lane, Object, Pointer, Value};
use super::words::Words;
use crate::syntax::{Attribute, Layout, Type};

/// Function attributes that only say how to compile or place it, or that forbid what no run does.
static HARMLESS: Words = Words::new(
    "align alignstack alwaysinline builtin cold comdat convergent disable_sanitizer_instrumentation \
    fn_ret_thunk_extern hot inlinehint jumptable local_unnamed_addr minsize mustprogress nobuiltin nocallback \
    nocf_check noduplicate noimplicitfloat noinline nomerge nonlazybind noprofile noredzone nosanitize_bounds \
    nosanitize_coverage optdebug optforfuzzing optnone optsize personality safestack sanitize_address \
    sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread section shadowcallstack skipprofile \
    speculatable ssp sspreq sspstrong unnamed_addr uwtable vscale_range",
);

/// Parameter attributes that are about the value, or about how it is passed.
static NOT_ABOUT_USE: Words = Words::new(
    "align alignstack dereferenceable dereferenceable_or_null elementtype immarg inreg nest \
    noext nofpclass nofree nonnull noundef range returned signext sret swiftself writable zeroext",
);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Permission {
    pub reads: bool,
    pub writes: bool,
}

/// Those of one call in progress.
pub(super) struct Promises {
    /// The three kinds of memory that `memory(...)` tells apart.
    argument: Permission,
    pub inaccessible: Permission,
    other: Permission,
    loans: SmallVec<[Loan; 2]>,
    /// Allocations from this number on are the callee's own.
    pub first_local: u32,
    /// For a tail call, the first allocation of the caller, whose allocas the callee must leave alone.
    barred_from: Option<u32>,
    pub callee: Option<Object>,
    pub labels: Labels,
    pub is_willreturn: bool,
    pub is_noreturn: bool,
    pub is_nounwind: bool,
    pub is_norecurse: bool,
    pub is_nofree: bool,
    is_nosync: bool,
}

/// What a callee may do with a pointer that it was passed.
#[derive(Clone, Copy, PartialEq)]
struct Loan {
    /// The bit that the pointers based on it have.
    mark: u64,
    object: Option<Object>,
    permission: Permission,
    is_exclusive: bool,
    may_be_stored: bool,
    may_be_returned: bool,
}

impl Permission {
    const ALL: Permission = Permission { reads: true, writes: true };

    /// Narrows it to what `memory(...)` allows for one kind of memory.
    fn restrict(&mut self, effects: &str, kind: &str) {
        let labelled = effects.split(", ").find_map(|effect| effect.strip_prefix(kind)?.strip_prefix(": "));
        let effect = labelled.or(effects.split(", ").find(|effect| !effect.contains(':'))).unwrap_or("none");
        self.reads &= effect.starts_with("read");
        self.writes &= effect.ends_with("write");
    }
}

impl Promises {
    fn new(contract: &Contract, callee: Option<Object>, first_local: u32) -> Flow<Promises> {
        let has = |name| contract.function.iter().any(|attribute| attribute.name == name);
        let (mut argument, mut inaccessible, mut other) = (Permission::ALL, Permission::ALL, Permission::ALL);
        for &Attribute { name, argument: value, .. } in &contract.function {
            match name {
                "memory" => {
                    argument.restrict(value, "argmem");
                    inaccessible.restrict(value, "inaccessiblemem");
                    other.restrict(value, "other");
                }
                "willreturn" | "noreturn" | "nounwind" | "norecurse" | "nofree" | "nosync" => {}
                _ if name.contains("fp-math") && !matches!(value, "\"false\"" | "\"ieee\"" | "\"ieee,ieee\"") => {
                    return Err(Inconclusive);
                }
                _ if name.starts_with('"') || HARMLESS.contains(name) => {}
                _ => return Err(Inconclusive),
            }
        }
        Ok(Promises {
            argument,
            inaccessible,
            other,
            loans: SmallVec::new(),
            first_local,
            barred_from: None,
            callee,
            labels: contract.labels.clone(),
            is_willreturn: has("willreturn"),
            is_noreturn: has("noreturn"),
            is_nounwind: has("nounwind"),
            is_norecurse: has("norecurse"),
            is_nofree: has("nofree"),
            is_nosync: has("nosync"),
        })
    }

    fn owns(&self, object: Option<Object>) -> bool {
        matches!(object, Some(Object::Local(index)) if index >= self.first_local)
    }

    fn loans_of(&self, pointer: Pointer) -> impl Iterator<Item = &Loan> {
        self.loans.iter().filter(move |loan| loan.mark & pointer.based_on != 0)
    }

    fn allows(&self, pointer: Pointer, wanted: fn(Permission) -> bool) -> bool {
        if self.loans_of(pointer).next().is_none() {
            return self.owns(pointer.object) || wanted(self.other);
        }
        wanted(self.argument) && self.loans_of(pointer).all(|loan| wanted(loan.permission))
    }

    pub fn touches_other_memory(&self) -> bool {
        self.other.reads || self.other.writes
    }

    pub fn lets_store(&self, pointer: Pointer) -> bool {
        self.loans_of(pointer).all(|loan| loan.may_be_stored)
    }

    pub fn lets_return(&self, pointer: Pointer) -> bool {
        self.loans_of(pointer).all(|loan| loan.may_be_returned)
    }
}

impl<'m> Machine<'_, '_, 'm> {
    /// Makes the promises of a call, and returns the arguments as the callee sees them.
    pub fn promise(
        &mut self,
        contract: &Contract<'m>,
        callee: Option<Object>,
        arguments: Vec<Value>,
    ) -> Flow<Vec<Value>> {
        let mut promises = Promises::new(contract, callee, self.memory.locals.len() as u32)?;
        if contract.is_tail_call {
            promises.barred_from = self.promises.last().map(|caller| caller.first_local);
        }
        let mut passed = Vec::new();
        for (parameter, argument) in contract.parameters.iter().zip(arguments) {
            self.at = parameter.text;
            let argument = self.copy_if_byval(contract.layout, parameter, argument)?;
            let mut argument = self.under_attributes(&parameter.attributes, &parameter.ty, argument)?;
            if let (Type::Pointer(_), [Lane::Pointer(pointer)]) = (&parameter.ty, &mut argument[..]) {
                self.lend(parameter, pointer, &mut promises)?;
            } else {
                // Poison cannot be followed as a pointer can, so nothing shows that the body does not capture it.
                self.doubt_if(self.promises.is_empty() && parameter.has("captures"))?;
            }
            passed.push(argument);
        }
        self.at = contract.result.text;
        self.promises.push(promises);
        Ok(passed)
    }

    fn copy_if_byval(&mut self, layout: &Layout<'m>, parameter: &Parameter<'m>, argument: Value) -> Flow<Value> {
        let named = |name| parameter.attributes.iter().find(|attribute| attribute.name == name);
        let Some(byval) = named("byval") else { return Ok(argument) };
        let size = Type::parse(byval.argument).and_then(|ty| layout.size(&ty)).filter(|&size| size > 0);
        let alignment = named("align").and_then(|align| align.argument.parse().ok()).unwrap_or(1);
        let original = self.pointer(&argument)?;
        self.doubt_if(self.is_aligned(original, alignment) != Some(true))?;
        let bytes = self.read(original, size.ok_or(Inconclusive)?, &Labels::default())?;
        let copy = self.memory.allocate(bytes.len() as u128, alignment, Kind::Stack)?;
        self.memory.put(copy.object.ok_or(Inconclusive)?, 0, &bytes);
        Ok([Lane::Pointer(copy)].into())
    }

    fn lend(&mut self, parameter: &Parameter, pointer: &mut Pointer, promises: &mut Promises) -> Flow<()> {
        let free = Loan {
            mark: 0,
            object: pointer.object,
            permission: Permission::ALL,
            is_exclusive: false,
            may_be_stored: true,
            may_be_returned: true,
        };
        let mut loan = free;
        for &Attribute { name, argument, .. } in &parameter.attributes {
            match name {
                "readonly" => loan.permission.writes = false,
                "writeonly" => loan.permission.reads = false,
                "readnone" => loan.permission = Permission { reads: false, writes: false },
                "noalias" => {
                    loan.is_exclusive = true;
                    self.exclusive.extend(pointer.object);
                }
                "captures" | "nocapture" => {
                    let allows_all = |components: &str| components.split(", ").any(|it| it == "provenance");
                    let (elsewhere, returned) = argument.split_once("ret: ").unwrap_or((argument, argument));
                    loan.may_be_stored &= allows_all(elsewhere);
                    loan.may_be_returned &= allows_all(returned);
                }
                "dead_on_return" | "dead_on_unwind" => self.dead.extend(pointer.object),
                "initializes" => self.forget_initialized(*pointer, argument)?,
                _ if name == "byval" || name.starts_with('"') || NOT_ABOUT_USE.contains(name) => {}
                _ => return Err(Inconclusive),
            }
        }
        if loan != free || promises.argument != promises.other || parameter.has("byval") {
            loan.mark = 1u64.checked_shl(self.marks).ok_or(Inconclusive)?;
            self.marks += 1;
            pointer.based_on |= loan.mark;
            promises.loans.push(loan);
        }
        Ok(())
    }

    /// The callee promises to write these ranges before it reads them, so LLVM may drop what they held.
    fn forget_initialized(&mut self, pointer: Pointer, ranges: &str) -> Flow<()> {
        if !self.is_source() {
            return Ok(());
        }
        let numbers: Vec<i64> = ranges.split(['(', ')', ',', ' ']).filter_map(|word| word.parse().ok()).collect();
        for range in numbers.chunks_exact(2) {
            let (start, size) = (pointer.plus(range[0] as u64), range[1].abs_diff(range[0]));
            let object = self.object_at(start, size)?;
            self.memory.put(object, start.offset, &vec![Byte::Unknown; size as usize]);
        }
        Ok(())
    }

    fn is_barred(&self, pointer: Pointer) -> bool {
        let Some(Object::Local(index)) = pointer.object else { return false };
        let bars = |call: &Promises| call.barred_from.is_some_and(|first| (first..call.first_local).contains(&index));
        self.memory.locals[index as usize].kind == Kind::Stack && self.promises.iter().any(bars)
    }

    pub fn may_read(&self, pointer: Pointer) -> bool {
        let is_constant = pointer.object.is_some_and(|object| self.is_constant(object));
        let is_allowed = |call: &Promises| {
            call.allows(pointer, |it| it.reads) || (is_constant && call.loans_of(pointer).next().is_none())
        };
        !self.is_barred(pointer) && self.promises.iter().all(is_allowed)
    }

    pub fn may_write(&self, pointer: Pointer) -> bool {
        !self.is_barred(pointer) && self.promises.iter().all(|call| call.allows(pointer, |it| it.writes))
    }

    pub fn check_write(&mut self, pointer: Pointer, bytes: &[Byte]) -> Flow<()> {
        if self.promises.iter().flat_map(|call| call.loans_of(pointer)).any(|loan| !loan.permission.writes) {
            return Err(self.undefined("writes through a parameter that is `readonly` or `readnone`"));
        }
        let writes_nothing =
            |call: &Promises| !call.argument.writes && !call.other.writes && !call.owns(pointer.object);
        if self.promises.iter().any(writes_nothing) {
            return Err(self.undefined("writes, although `memory(...)` says that nothing is written"));
        }
        let is_captured =
            |stored: Pointer| self.promises.iter().any(|call| !call.owns(pointer.object) && !call.lets_store(stored));
        let captures = bytes.iter().any(|byte| matches!(*byte, Byte::Pointer(stored, 0) if is_captured(stored)));
        self.doubt_if(captures || !self.may_write(pointer))
    }

    /// Whether a pointer comes from a parameter that the function promises not to capture.
    pub fn is_uncaptured(&self, pointer: Pointer) -> bool {
        !self.promises.iter().all(|call| call.lets_store(pointer))
    }

    /// Whether a volatile or an ordered access is allowed, which LLVM counts as reading and writing other memory too.
    pub fn may_synchronize(&self) -> bool {
        self.promises.iter().all(|call| !call.is_nosync && call.inaccessible == Permission::ALL)
    }

    /// Those of the `noalias` parameters in force, or only of those that point into one object.
    pub fn exclusive_marks(&self, object: Option<Object>) -> u64 {
        let loans = self.promises.iter().flat_map(|call| &call.loans);
        let exclusive = loans.filter(|loan| loan.is_exclusive && (object.is_none() || loan.object == object));
        exclusive.fold(0, |marks, loan| marks | loan.mark)
    }
}
