//! What LLVM's parser dropped from a text when it upgraded it.

#[derive(Debug)]
pub struct Loss {
    pub kind: LossKind,
    /// The name of the symbol or the type in whose text it was, with its sigil.
    pub owner: String,
    /// As in `a.ll:12`.
    pub place: String,
    /// A hash of what is left of the line, less its names.
    pub rest: u64,
    /// A hash of what was dropped.
    pub dropped: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LossKind {
    /// The `i8` of `i8*`.
    Pointee,
    /// The first argument of an old `llvm.lifetime.start` or `llvm.lifetime.end`.
    LifetimeSize,
    /// A whole call of those, which may now mark only an `alloca`.
    LifetimeMarker,
    /// Those on an intrinsic's declaration. LLVM puts its own in their place.
    IntrinsicAttributes,
}
