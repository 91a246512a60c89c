//! Loads, stores, `memset` and `memcpy`, and what makes each defined.

use std::rc::Rc;

use super::encoder::Encoder;
use super::observer::{Access, Observer};
use super::state::State;
use super::storage::Role;
use super::world::World;
use crate::prove::analysis::{Root, promises};
use crate::prove::code::{self, Claims, Operand, Promises, ScalarType};
use crate::prove::failure::Outcome;
use crate::prove::meaning::Value;
use crate::prove::meaning::objects::{Escape, Kind, is_aligned};
use crate::prove::memory::{Content, History, Labels, Location, Memory, SHARED, Scopes, Write};
use crate::prove::obligations::Depth;
use crate::prove::terms::{FALSE, Sign, TRUE, Term};

pub fn load<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    from: &'t code::Access,
    ty: ScalarType,
) -> Outcome<Value> {
    let (world, mut value) = (encoder.world, Value::poison(encoder.world.terms, ty));
    let guard = guarded(encoder, observer, state, from, |encoder, observer, state| {
        let access = check(
            encoder,
            observer,
            state,
            from,
            world.terms.constant(ty.size().into(), world.objects.pointer_bits),
            false,
        )?;
        let read = read(world, state, state.memory[access.region], &access.location(), ty);
        value = observer.loaded(state, &access, ty, read);
        Ok(())
    })?;
    Ok(value.poison_if(world.terms, world.terms.not(guard)))
}

/// What a load from some memory gives on the paths of a state.
pub fn read(world: &World, state: &State, memory: Memory, location: &Location, ty: ScalarType) -> Value {
    world.memories.read(past_idle_writes(world, state, memory, location, ty), location, ty)
}

/// Goes back past the writes that only the solver can tell to be elsewhere, as a run-time check makes them, and past
/// those that are either elsewhere or write what is there.
fn past_idle_writes(world: &World, state: &State, mut memory: Memory, location: &Location, ty: ScalarType) -> Memory {
    if !world.asks_about_aliases {
        return memory;
    }
    let (terms, attempt) = (world.terms, state.attempt(Depth::Quick));
    let writes_what_is_there = |before: Memory, write: &Write| {
        let (Content::Value(value), Some(size)) =
            (&write.content, location.length(terms).and_then(|size| u64::try_from(size).ok()))
        else {
            return false;
        };
        let is_aligned =
            |address| world.obligations.holds(attempt.at_most(Depth::Logic), is_aligned(terms, address, size));
        write.to.size == location.size
            && size.is_power_of_two()
            && u64::from(terms.width(value.bits)) == 8 * size
            && value.is_pointer() == ty.is_pointer()
            && world.memories.read(before, location, ty) == *value
            && is_aligned(write.to.address)
            && is_aligned(location.address)
    };
    loop {
        memory = world.memories.last_to_touch(memory, Some(&[location.footprint()]));
        match &*world.memories.history(memory) {
            History::Write(before, write)
                if writes_what_is_there(*before, write) || world.are_apart(attempt, &write.to, location) =>
            {
                memory = *before
            }
            _ => return memory,
        }
    }
}

pub fn store<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    value: &Operand,
    to: &'t code::Access,
) -> Outcome<()> {
    let (world, size) = (encoder.world, encoder.function.code.type_of(value).size());
    let (value, size) = (encoder.operand(state, value), world.terms.constant(size.into(), world.objects.pointer_bits));
    let store = |encoder: &mut Encoder<'t>, observer: &mut dyn Observer<'t>, state: &mut State| {
        let access = check(encoder, observer, state, to, size, true)?;
        if !encoder.done_stores.contains(&encoder.at) {
            write(world, observer, state, &access, Content::Value(value));
            let to_pointers = world.memories.birth(state.memory[access.region]);
            world.objects.let_escape(value, Escape { to_pointers, to_events: world.time.get() + 1 });
        }
        Ok(())
    };
    guarded(encoder, observer, state, to, store).map(drop)
}

pub fn fill<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    byte: &Operand,
    length: &Operand,
    to: &'t code::Access,
) -> Outcome<()> {
    let Some(size) = size(encoder, observer, state, length)? else { return Ok(()) };
    let (byte, access) = (encoder.operand(state, byte), check(encoder, observer, state, to, size, true)?);
    write(encoder.world, observer, state, &access, Content::Repeated(byte));
    Ok(())
}

pub fn transfer<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    from: &'t code::Access,
    length: &Operand,
    to: &'t code::Access,
    may_overlap: bool,
) -> Outcome<()> {
    let (world, terms) = (encoder.world, encoder.world.terms);
    let Some(size) = size(encoder, observer, state, length)? else { return Ok(()) };
    let to = check(encoder, observer, state, to, size, true)?;
    let from = check(encoder, observer, state, from, to.size, false)?;
    let (original, memory) = (from.location(), state.memory[from.region]);
    observer.accessed(state, &from, memory);
    let bare = |access: &Access| Location::new(access.pointer, access.size, Labels::default()).footprint();
    // What the source lets escape later on counts against the target, so the source says this even where it is plain.
    let is_in_doubt =
        || encoder.function.role == Role::Source || world.memories.may_alias(memory, &bare(&from), &bare(&to));
    if !may_overlap && from.region == to.region && is_in_doubt() {
        let is_before = |one: &Access, other: &Access| {
            terms.at_most(Sign::Unsigned, to.size, terms.subtract(other.pointer.bits, one.pointer.bits))
        };
        let are_apart = terms.and(is_before(&to, &from), is_before(&from, &to));
        encoder.require(
            observer,
            state,
            terms.or(terms.equal(to.pointer.bits, from.pointer.bits), are_apart),
            "its two ranges may overlap",
        )?;
    }
    let memory = world.memories.last_to_touch(memory, Some(&[original.footprint()]));
    write(world, observer, state, &to, Content::Copy(memory, original));
    Ok(())
}

/// `None` if it is plainly zero.
fn size<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    length: &Operand,
) -> Outcome<Option<Term>> {
    let (terms, length) = (encoder.world.terms, encoder.operand(state, length));
    encoder.require(observer, state, encoder.is_defined(length), "its length may be poison")?;
    Ok(Some(length.bits).filter(|&size| terms.value(size) != Some(0)))
}

fn write<'t>(world: &World, observer: &mut dyn Observer<'t>, state: &mut State, access: &Access<'t>, content: Content) {
    let before = state.memory[access.region];
    state.memory[access.region] = world.memories.write(before, access.location(), content);
    observer.accessed(state, access, before);
}

/// Makes an access on the paths where its guard holds, and gives that guard.
fn guarded<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    access: &code::Access,
    make: impl FnOnce(&mut Encoder<'t>, &mut dyn Observer<'t>, &mut State) -> Outcome<()>,
) -> Outcome<Term> {
    let Some(guard) = &access.guard else { return make(encoder, observer, state).map(|()| TRUE) };
    let (world, guard) = (encoder.world, encoder.operand(state, guard));
    encoder.require(observer, state, guard.is_defined(world.terms), "its mask may be poison")?;
    let mut inside = state.within(world.terms, guard.bits);
    if inside.path != FALSE {
        make(encoder, observer, &mut inside)?;
        state
            .memory
            .iter_mut()
            .zip(inside.memory)
            .for_each(|(own, changed)| *own = world.memories.choose(guard.bits, changed, *own));
    }
    Ok(guard.bits)
}

pub fn labels(encoder: &Encoder, claims: &Claims) -> Labels {
    let scopes = claims.has_scopes().then(|| {
        let within = claims.within.iter().map(|scope| (scope.domain, encoder.instance(scope.instance))).collect();
        Rc::new(Scopes {
            within,
            apart_from: claims.apart_from.iter().map(|scope| encoder.instance(scope.instance)).collect(),
        })
    });
    Labels { tag: claims.tag.clone(), scopes }
}

/// Requires all that makes an access defined. An access to no bytes always is.
fn check<'t>(
    encoder: &mut Encoder<'t>,
    observer: &mut dyn Observer<'t>,
    state: &mut State,
    written: &'t code::Access,
    size: Term,
    is_write: bool,
) -> Outcome<Access<'t>> {
    let (world, terms) = (encoder.world, encoder.world.terms);
    let (pointer, region) =
        (encoder.operand(state, &written.pointer), world.storage.region_of(encoder.function, &written.pointer));
    let (labels, is_free) = (
        labels(encoder, &written.claims),
        is_free(
            encoder,
            &written.pointer,
            &Location::new(pointer, size, Labels::default()),
            region != SHARED,
            is_write,
        ),
    );
    let mut access = Access {
        pointer,
        size,
        alignment: written.alignment,
        is_write,
        region,
        labels,
        claims: &written.claims,
        is_free,
        at: encoder.at,
    };
    let counterpart = observer.find_access(state, &mut access)?;
    let Access { pointer, size, .. } = access;
    let mut require =
        |condition: Term, cause| encoder.require(observer, state, terms.or(terms.is_zero(size), condition), cause);
    if counterpart.is_none() {
        require(encoder.is_defined(pointer), "its pointer may be poison")?;
        require(world.objects.has_room(pointer, size), "it may be out of bounds")?;
    }
    if counterpart.is_none_or(|counterpart| counterpart.alignment < access.alignment) {
        require(is_aligned(terms, pointer.bits, access.alignment), "its pointer may not be so aligned")?;
    }
    let is_allocated = world.is_allocated(state.epoch, pointer.provenance);
    encoder.require(observer, state, terms.or(terms.is_zero(size), is_allocated), "its object may have been freed")?;
    if is_write {
        let is_slot = |provenance| world.objects.all(provenance, |object| matches!(object.kind, Kind::Slot { .. }));
        let is_live = match encoder.function.pointers.roots(&written.pointer)[..] {
            [Root::Slot(slot)] => {
                let slot = encoder.operand(state, &Operand::Slot(slot));
                world.memories.is_live(state.memory[region], slot.provenance)
            }
            _ => terms.map_alternatives(pointer.provenance, |each| {
                if is_slot(each) { world.memories.is_live(state.memory[region], each) } else { TRUE }
            }),
        };
        encoder.require(observer, state, terms.or(terms.is_zero(size), is_live), "its alloca may be dead")?;
    }
    access.pointer = pointer.as_defined();
    Ok(access)
}

/// Another thread may be reading what is written, unless the object is the function's alone.
fn is_free(encoder: &Encoder, pointer: &Operand, place: &Location, is_private: bool, is_write: bool) -> bool {
    let (world, attributes) = (encoder.world, &encoder.function.code.attributes);
    let is_writable = |index: usize| {
        let (parameter, start) =
            (&attributes.parameters[index], world.argument(index, 0, ScalarType::Pointer(world.objects.pointer_bits)));
        let holds_it = |&(bytes, or_null): &(u64, bool)| {
            let size = world.terms.constant(bytes.into(), world.objects.pointer_bits);
            !or_null && Location::new(start, size, Labels::default()).holds(world.terms, place).is_some()
        };
        parameter.promises.contains(Promises::WRITABLE) && parameter.dereferenceable.iter().any(holds_it)
    };
    let allowed = if is_write { attributes.memory.writes } else { attributes.memory.reads };
    let is_free = |root: Root| {
        let parameter = if let Root::Parameter(index) = root { Some(&attributes.parameters[index]) } else { None };
        let has = |promise| parameter.is_some_and(|parameter| parameter.promises.contains(promise));
        let is_own = || match root {
            Root::Parameter(index) => attributes.parameters[index].by_value.is_some() || is_writable(index),
            _ => matches!(root, Root::Slot(_)),
        };
        let is_forbidden = match is_write {
            true => !(is_private && is_own()) || has(Promises::READONLY),
            false => has(Promises::WRITEONLY) || parameter.is_some_and(|parameter| !parameter.initializes.is_empty()),
        };
        !is_forbidden && promises::locations(root) & !allowed == 0
    };
    encoder.function.pointers.roots(pointer).into_iter().all(is_free)
}
