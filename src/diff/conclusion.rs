//! Whether the first bad pass or the program is at fault.

use super::{Section, Verdict};

/// What the program's own run shows.
pub struct Cause {
    pub blamed: Blamed,
    /// Sentences, and indented lines under them.
    pub evidence: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Blamed {
    Pass,
    Program,
    CodeGeneration,
    Unknown,
}

/// What the proofs about the pass show.
pub enum Conclusion {
    /// A pass on one function changed what it does.
    Miscompiled,
    /// A pass that sees several functions changed what one does, perhaps on an input that it knew cannot occur.
    MayBeMiscompiled,
    /// The pass was right, and the verdict names the promise that it used up.
    UsedPromise,
    /// The pass was right, but would not be without a promise that both sides make.
    ReliedOn(Box<Promise>),
    /// The pass was right, and no promise was found to account for the failure.
    Preserved,
    Unknown,
}

pub struct Promise {
    /// As IR writes it.
    pub word: &'static str,
    /// The lines that make it, before the pass.
    pub lines: Vec<String>,
    /// The function without it, with a witness of the difference.
    pub without: Section,
}

impl Conclusion {
    /// The verdict whose witness it rests on, where the diff itself has one.
    pub fn witnessed(&self) -> Option<Verdict> {
        match self {
            Conclusion::Miscompiled | Conclusion::MayBeMiscompiled => Some(Verdict::Differs),
            Conclusion::UsedPromise => Some(Verdict::Refines),
            Conclusion::ReliedOn(_) | Conclusion::Preserved | Conclusion::Unknown => None,
        }
    }
}
