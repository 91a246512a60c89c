//! Finds the function of a loop in logs of LLVM 18 and older, which name only the loop's header.
//!
//! The loop passes on a function always follow `LoopSimplifyPass` and `LCSSAPass` on that function.

use crate::passes::unit::Unit;

/// The classes of the loop passes, up to LLVM 18.
const LOOP_PASSES: [&str; 20] = [
    "AArch64LoopIdiomTransformPass",
    "CanonicalizeFreezeInLoopsPass",
    "IndVarSimplifyPass",
    "LICMPass",
    "LNICMPass",
    "LoopBoundSplitPass",
    "LoopDeletionPass",
    "LoopFlattenPass",
    "LoopFullUnrollPass",
    "LoopIdiomRecognizePass",
    "LoopInstSimplifyPass",
    "LoopInterchangePass",
    "LoopPredicationPass",
    "LoopRerollPass",
    "LoopRotatePass",
    "LoopSimplifyCFGPass",
    "LoopStrengthReducePass",
    "LoopUnrollAndJamPass",
    "LoopVersioningLICMPass",
    "SimpleLoopUnswitchPass",
];

#[derive(Default)]
pub struct LoopUnits {
    /// The function of the latest `LoopSimplifyPass`.
    function: String,
    /// Whether `LCSSAPass` has followed on it, and no other function pass since.
    is_in_loops: bool,
}

impl LoopUnits {
    /// Takes note of a pass, and rewrites a loop's `for.body` as `loop %for.body in function f`.
    pub fn complete(&mut self, class: &str, unit: &mut String) {
        if class == "LoopSimplifyPass" {
            self.function.clone_from(unit);
            self.is_in_loops = false;
        } else if class == "LCSSAPass" {
            self.is_in_loops = *unit == self.function;
        } else if LOOP_PASSES.contains(&class) {
            if self.is_in_loops && !unit.contains(" in function ") {
                *unit = format!("loop %{} in function {}", header(unit), self.function);
            }
        } else if Unit::parse(unit).covers(&self.function) {
            self.is_in_loops = false;
        }
    }
}

/// LLVM 14 and older write `Loop at depth 1 containing: %for.body<header><latch>,%if.then`.
fn header(unit: &str) -> &str {
    let blocks = unit.split_once(" containing: %").map_or(unit, |(_, blocks)| blocks);
    blocks.split_once("<header>").map_or(blocks, |(header, _)| header)
}
