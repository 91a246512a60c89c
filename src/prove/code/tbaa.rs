//! What `!tbaa` promises, as LLVM's type-based alias analysis reads it.

/// An access tag. A type goes by its class.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tag {
    /// The types that hold the access, from the base type on, each with the offset of the access in it.
    pub path: Vec<(u64, u64)>,
    /// The type that is accessed, its parent, and so on up to the root.
    pub ancestors: Vec<u64>,
}

impl Tag {
    fn is_scalar(&self) -> bool {
        self.path[0].0 == self.ancestors[0]
    }

    pub fn may_alias(&self, other: &Tag) -> bool {
        // Types under different roots say nothing about each other.
        let Some(&common) = self.ancestors.iter().find(|ancestor| other.ancestors.contains(ancestor)) else {
            return true;
        };
        self.may_hold(other, common).or_else(|| other.may_hold(self, common)).unwrap_or(false)
    }

    /// Whether the two may alias, if this access passes through the base type of the other.
    fn may_hold(&self, inner: &Tag, common: u64) -> Option<bool> {
        if self.is_scalar() && self.ancestors[0] == common {
            return Some(true);
        }
        let (inner_base, inner_offset) = inner.path[0];
        let &(ty, offset) = self.path.iter().find(|&&(ty, _)| ty == inner_base)?;
        Some(offset == inner_offset || ty == self.ancestors[0] || inner.is_scalar())
    }

    /// Whether an access that keeps this promise also keeps the other.
    pub fn implies(&self, weaker: &Tag) -> bool {
        self == weaker || (weaker.is_scalar() && self.ancestors.ends_with(&weaker.ancestors))
    }
}
