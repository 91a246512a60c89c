//! Small pairs of modules with their expected reports, from testdata/reports.

#[path = "../common/ballast.rs"]
mod ballast;
mod case;
mod check;

use irdiff::Rule;

/// A test for each file of cases.
macro_rules! files {
    (topics: $($topic:ident)*; rules: $($test:ident = $rule:ident)*;) => {
        $(#[test]
        fn $topic() {
            check::file(&stringify!($topic).replace('_', "-"), None);
        })*

        $(#[test]
        fn $test() {
            check::file(&format!("rules/{}", Rule::$rule.name()), Some(Rule::$rule));
        })*

        #[test]
        fn every_rule_has_a_file() {
            // The rule for Machine IR has its cases among that format's tests.
            assert_eq!(Rule::all().filter(|&rule| rule != Rule::Registers).collect::<Vec<_>>(), [$(Rule::$rule),*]);
        }
    };
}

files! {
    topics:
        truths
        never_different
        cascades
        renames
        notes
        node_identity
        debug_info_compared
        printed_text
        shared_text
        combinations
        hidden_behaviour
        named_rules
        loose
        selection;
    rules:
        rule_commute = Commute
        rule_regroup = Regroup
        rule_entry_order = EntryOrder
        rule_block_order = BlockOrder
        rule_instruction_order = InstructionOrder
        rule_generated_names = GeneratedNames
        rule_debug_info = DebugInfo
        rule_provenance = Provenance
        rule_symbol_hashes = SymbolHashes
        rule_rotate = Rotate
        rule_flags = Flags
        rule_attributes = Attributes
        rule_metadata = Metadata
        rule_alignment = Alignment
        rule_target = Target
        rule_branch_sense = BranchSense
        rule_empty_blocks = EmptyBlocks
        rule_addresses = Addresses
        rule_placement = Placement
        rule_source_locations = SourceLocations
        rule_renames = Renames
        rule_lifetimes = Lifetimes;
}
