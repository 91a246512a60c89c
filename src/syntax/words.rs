//! The classes of LLVM's keywords.

/// A flag that makes an instruction poison where its promise is broken, or a fast-math flag.
pub fn is_flag(word: &str) -> bool {
    matches!(word, "nuw" | "nsw" | "nusw" | "exact" | "disjoint" | "nneg" | "samesign" | "inbounds")
        || is_fast_math_flag(word)
}

fn is_fast_math_flag(word: &str) -> bool {
    matches!(word, "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc")
}

pub fn is_cast(word: &str) -> bool {
    matches!(word, "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp")
        || matches!(word, "ptrtoint" | "ptrtoaddr" | "inttoptr" | "bitcast" | "addrspacecast")
}

/// A word that says how a symbol is linked, as opposed to what it is.
pub fn is_linkage(word: &str) -> bool {
    matches!(word, "private" | "internal" | "linkonce" | "linkonce_odr" | "weak" | "weak_odr" | "available_externally")
        || matches!(word, "dso_local" | "hidden" | "protected" | "dllexport" | "unnamed_addr" | "local_unnamed_addr")
}

/// An attribute of a parameter or a result. Those of functions are printed as a group, such as `#0`.
pub fn is_parameter_attribute(word: &str) -> bool {
    let is_about_passing = matches!(
        word,
        "alignstack" | "byref" | "byval" | "elementtype" | "immarg" | "inalloca" | "inreg" | "nest" | "noext"
    ) || matches!(
        word,
        "preallocated" | "signext" | "sret" | "swiftasync" | "swifterror" | "swiftself" | "zeroext"
    );
    let is_about_the_value = matches!(
        word,
        "align" | "dereferenceable" | "dereferenceable_or_null" | "nofpclass" | "nonnull" | "noundef" | "range"
    );
    let is_about_its_use =
        matches!(
            word,
            "allocalign" | "allocptr" | "captures" | "dead_on_return" | "dead_on_unwind" | "initializes" | "noalias"
        ) || matches!(word, "nocapture" | "nofree" | "readnone" | "readonly" | "returned" | "writable" | "writeonly");
    is_about_passing || is_about_the_value || is_about_its_use
}

/// The memory ordering of an atomic operation.
pub(super) fn is_ordering(word: &str) -> bool {
    matches!(word, "unordered" | "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst")
}

/// What an `atomicrmw` does.
pub(super) fn is_atomic_operation(word: &str) -> bool {
    matches!(word, "xchg" | "add" | "sub" | "and" | "nand" | "or" | "xor" | "max" | "min" | "umax" | "umin")
        || matches!(word, "uinc_wrap" | "udec_wrap" | "usub_cond" | "usub_sat" | "fadd" | "fsub" | "fmax" | "fmin")
        || matches!(word, "fmaximum" | "fminimum" | "fmaximumnum" | "fminimumnum")
}
