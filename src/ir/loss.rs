//! What LLVM's parser dropped from a text when it upgraded it.

#[derive(Debug, Default)]
pub struct Losses {
    pub list: Vec<Loss>,
    /// Whether the input is text with no sign of a syntax in which lifetime markers have no size.
    pub may_have_old_markers: bool,
    /// Whether LLVM made its lifetime markers anew, and so without their attributes.
    pub has_bare_markers: bool,
}

#[derive(Debug)]
pub struct Loss {
    pub kind: LossKind,
    /// The name of the symbol or the type in whose text it was, with its sigil.
    pub owner: String,
    /// As in `a.ll:12`.
    pub place: String,
    /// The line, as it was written.
    pub text: String,
    /// A hash of what is left of the line, less its names.
    pub rest: u64,
    /// The names of the values and blocks that tell it from others like it, without the `%`.
    pub locals: Vec<String>,
    /// A hash of what was dropped.
    pub dropped: u64,
    /// The same, with what each struct type is in the place of its name.
    pub dropped_unnamed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LossKind {
    /// The `i8` of `i8*`.
    Pointee,
    /// The first argument of an old `llvm.lifetime.start` or `llvm.lifetime.end`.
    LifetimeSize,
    /// A whole call of those, which may now mark only an `alloca`.
    LifetimeMarker,
    /// Those on an intrinsic's declaration. LLVM puts its own in their place, so they mean nothing.
    IntrinsicAttributes,
}
