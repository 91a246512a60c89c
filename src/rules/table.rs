//! The table of rules. The command line, `irdiff rules` and the presets all read it.

use crate::syntax::is_flag;

macro_rules! rules {
    ($($rule:ident { name: $name:literal, summary: $summary:literal, $($field:ident: $value:expr,)* })*) => {
        /// A kind of difference that can be treated as noise.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $summary] $rule,)*
        }

        #[allow(clippy::needless_update, reason = "a rule may give every field")]
        const TABLE: &[(Rule, Description)] = &[
            $((Rule::$rule, Description { name: $name, summary: $summary, $($field: $value,)* ..Description::BLANK }),)*
        ];
    };
}

rules! {
    Commute {
        name: "commute",
        summary: "Exchanged operands of commutative operations, and mirrored comparisons",
        example: ["icmp slt i32 %a, %b", "icmp sgt i32 %b, %a"],
        preset: Preset::OnUnlessStrict,
    }
    Regroup {
        name: "regroup",
        summary: "Trees of one associative operation that have the same leaves",
        example: ["%s = add i32 %a, %b;  add i32 %s, %c", "%s = add i32 %b, %c;  add i32 %a, %s"],
        preset: Preset::OnUnlessStrict,
    }
    EntryOrder {
        name: "entry-order",
        summary: "The order of a phi's entries and of a switch's cases",
        example: ["phi i32 [ 0, %entry ], [ %next, %loop ]", "phi i32 [ %next, %loop ], [ 0, %entry ]"],
        preset: Preset::OnUnlessStrict,
    }
    BlockOrder {
        name: "block-order",
        summary: "The order of blocks after the entry",
        example: ["yes: ret i32 1;  no: ret i32 0", "no: ret i32 0;  yes: ret i32 1"],
        preset: Preset::OnUnlessStrict,
    }
    InstructionOrder {
        name: "instruction-order",
        summary: "The order of independent instructions within a block",
        example: ["%s = add i32 %a, 1;  store i32 0, ptr %p", "store i32 0, ptr %p;  %s = add i32 %a, 1"],
        preset: Preset::OnUnlessStrict,
    }
    GeneratedNames {
        name: "generated-names",
        summary: "Names that a compiler invents, for private symbols, struct types and alias scopes",
        example: ["call i32 @puts(ptr @.str.4)", "call i32 @puts(ptr @.str.5)"],
        preset: Preset::On,
    }
    DebugInfo {
        name: "debug-info",
        summary: "Debug locations, records and nodes",
        example: ["ret void, !dbg !12", "ret void"],
        preset: Preset::On,
    }
    Provenance {
        name: "provenance",
        summary: "The source file's name and the compiler's identification",
        example: ["source_filename = \"/a/x.c\"", "source_filename = \"/b/x.c\""],
        preset: Preset::On,
    }
    SymbolHashes {
        name: "symbol-hashes",
        summary: "Rust hashes and LTO suffixes in the names of symbols",
        example: ["@_ZN4demo3run17h0123456789abcdefE", "@_ZN4demo3run17hfedcba9876543210E"],
        preset: Preset::OnIfLoose,
    }
    Rotate {
        name: "rotate",
        summary: "A rotation by a constant, written with shifts or as a funnel shift",
        example: [
            "%hi = shl i32 %x, 5;  %lo = lshr i32 %x, 27;  or i32 %hi, %lo",
            "call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)",
        ],
        preset: Preset::OnIfLoose,
    }
    Flags {
        name: "flags",
        summary: "Poison and fast-math flags",
        example: ["add nsw i32 %a, %b", "add i32 %a, %b"],
        preset: Preset::Off,
        parameter: Some(RuleParameter { example: "nuw", accepts: is_flag }),
        bears_on_behaviour: true,
    }
    Attributes {
        name: "attributes",
        summary: "Function, return, parameter and call-site attributes",
        example: ["declare void @f(ptr noundef) nounwind", "declare void @f(ptr)"],
        preset: Preset::Off,
        parameter: Some(RuleParameter { example: "nonnull", accepts: |_| true }),
        bears_on_behaviour: true,
    }
    Metadata {
        name: "metadata",
        summary: "Metadata attachments and named metadata",
        example: ["load ptr, ptr %p, !nonnull !0", "load ptr, ptr %p"],
        preset: Preset::Off,
        parameter: Some(RuleParameter { example: "tbaa", accepts: |_| true }),
        bears_on_behaviour: true,
    }
    Alignment {
        name: "alignment",
        summary: "The alignment of instructions and globals",
        example: ["store i32 0, ptr %p, align 4", "store i32 0, ptr %p, align 1"],
        preset: Preset::Off,
        bears_on_behaviour: true,
    }
    Target {
        name: "target",
        summary: "The triple, the data layout, module flags, and CPU and feature attributes",
        example: ["\"target-cpu\"=\"x86-64\"", "\"target-cpu\"=\"znver4\""],
        preset: Preset::Off,
        bears_on_behaviour: true,
    }
    BranchSense {
        name: "branch-sense",
        summary: "A branch or select on a negated condition, with its arms exchanged",
        example: [
            "%c = icmp slt i32 %a, %b;  br i1 %c, label %x, label %y",
            "%c = icmp sge i32 %a, %b;  br i1 %c, label %y, label %x",
        ],
        preset: Preset::OnIfLoose,
        simplifies: true,
    }
    EmptyBlocks {
        name: "empty-blocks",
        summary: "Blocks that only branch on, blocks that are cut in two, and phis with one value",
        example: ["br label %next;  next: %r = phi i32 [ %x, %entry ];  ret i32 %r", "ret i32 %x"],
        preset: Preset::OnIfLoose,
        simplifies: true,
    }
    Addresses {
        name: "addresses",
        summary: "The types of a getelementptr that comes to the same offset in bytes",
        example: ["getelementptr { i32, i32 }, ptr %p, i64 0, i32 1", "getelementptr i8, ptr %p, i64 4"],
        preset: Preset::OnIfLoose,
        simplifies: true,
    }
    Placement {
        name: "placement",
        summary: "Where an instruction that may move freely stands, and how often it is repeated",
        example: ["%s = add i32 %a, 1;  %t = add i32 %a, 1;  mul i32 %s, %t", "%s = add i32 %a, 1;  mul i32 %s, %s"],
        preset: Preset::OnIfLoose,
        simplifies: true,
    }
    SourceLocations {
        name: "source-locations",
        summary: "Files, lines, columns and function names that are stored for messages",
        example: [
            "call void @__assert_fail(ptr @text, ptr @file, i32 12, ptr @name)",
            "call void @__assert_fail(ptr @text, ptr @file, i32 15, ptr @name)",
        ],
        preset: Preset::OnIfLoose,
    }
    Renames {
        name: "renames",
        summary: "The names of internal symbols and of the types in !tbaa",
        example: ["define internal void @helper()", "define internal void @assistant()"],
        preset: Preset::OnIfLoose,
    }
    Lifetimes {
        name: "lifetimes",
        summary: "Calls of llvm.lifetime.start and llvm.lifetime.end",
        example: ["call void @llvm.lifetime.end.p0(ptr %x);  ret void", "ret void"],
        preset: Preset::Off,
        bears_on_behaviour: true,
    }
    Registers {
        name: "registers",
        summary: "In Machine IR, the names of physical registers, one to one",
        example: ["$ebx = MOV32ri 1;  PUSH32r $ebx", "$esi = MOV32ri 1;  PUSH32r $esi"],
        preset: Preset::Off,
    }
}

pub struct Description {
    pub name: &'static str,
    pub summary: &'static str,
    /// Two spellings that the rule treats as the same.
    pub example: [&'static str; 2],
    pub preset: Preset,
    /// Whether it works on the simplified body, which is made only if such a rule is on.
    pub simplifies: bool,
    /// Whether what it hides can change what a function does. A proof then says that it left that out.
    pub bears_on_behaviour: bool,
    pub parameter: Option<RuleParameter>,
}

impl Description {
    const BLANK: Description = Description {
        name: "",
        summary: "",
        example: ["", ""],
        preset: Preset::Off,
        simplifies: false,
        bears_on_behaviour: false,
        parameter: None,
    };
}

/// When a rule is on without being asked for by name.
#[derive(Clone, Copy, PartialEq)]
pub enum Preset {
    /// It hides something that the optimizer can react to.
    OnUnlessStrict,
    On,
    OnIfLoose,
    Off,
}

/// The name that narrows a rule to one thing, as in `flags=nuw`.
pub struct RuleParameter {
    pub example: &'static str,
    pub accepts: fn(&str) -> bool,
}

impl Rule {
    /// Every rule, in the order that `irdiff rules` lists them.
    pub fn all() -> impl Iterator<Item = Rule> {
        TABLE.iter().map(|&(rule, _)| rule)
    }

    /// Its name on the command line, such as `block-order`.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    pub(crate) fn description(self) -> &'static Description {
        &TABLE[self as usize].1
    }
}
