//! `irdiff.toml`.

use crate::support::{Scratch, function, run};

/// `a` and `b` differ in a flag, in x.ll and in gpu/x.ll.
fn with_settings(settings: &str) -> Scratch {
    let scratch = Scratch::new();
    for path in ["x.ll", "gpu/x.ll"] {
        scratch.write_both(path, function("f", "add"), function("f", "add nuw"));
    }
    scratch.write("irdiff.toml", settings);
    scratch
}

#[test]
fn it_is_found_upward_and_the_command_line_wins() {
    let scratch = with_settings("ignore = ['flags=nuw']");
    run(scratch.irdiff_command("x.ll ../../b/gpu/x.ll").current_dir(scratch.path("a/gpu"))).expect(0);
    for (options, status) in [("-q", 0), ("--no-config", 1), ("--no-ignore flags", 1), ("--strict", 1)] {
        scratch.irdiff(&format!("{options} a b")).expect(status);
        scratch.irdiff(&format!("{options} a/x.ll b/x.ll")).expect(status);
    }
    scratch.write("a/irdiff.toml", "");
    run(scratch.irdiff_command("x.ll ../b/x.ll").current_dir(scratch.path("a"))).expect(1);
}

#[test]
fn an_override_holds_for_its_paths() {
    for paths in ["gpu", "gpu/*.ll", "b/gpu/**"] {
        let scratch = with_settings(&format!("[[override]]\npaths = ['{paths}']\nignore = ['flags']"));
        assert_eq!(scratch.irdiff("--name-only a b").stdout, "x.ll\n", "{paths}");
    }
    let scratch = with_settings("ignore = 'flags'\n[[override]]\npaths = 'b/gpu'\nno-ignore = 'flags'");
    assert_eq!(scratch.irdiff("--name-only a b").stdout, "gpu/x.ll\n");
    scratch.irdiff("a/gpu b/gpu").expect(1);
    scratch.irdiff("a/gpu/x.ll b/gpu/x.ll").expect(1);
    scratch.irdiff("a/x.ll b/x.ll").expect(0);
}

#[test]
fn it_holds_symbols_and_file_patterns() {
    with_settings("exclude = ['^f$']").irdiff("a b").expect(0).prints("hidden: 2 symbols");
    let scratch = with_settings("include = ['*.golden']\nexclude-files = ['gpu/']\nallow-incomplete-ir = true");
    scratch.write_both("y.golden", "", "define void @f() { call void @undeclared() ret void }");
    assert_eq!(scratch.irdiff("--name-only a b").expect(1).says("exclude-files: gpu/x.ll").stdout, "x.ll\ny.golden\n");
    scratch.irdiff("--name-only --include gpu a b").prints("gpu/x.ll");
    scratch.irdiff("a/y.golden b/y.golden").expect(1);
}

#[test]
fn a_fault_gets_its_line_and_a_suggestion() {
    let faults = [
        ("# why\nignor = []", "irdiff.toml:2: unknown key `ignor`; did you mean `ignore`?"),
        ("ignore_edits = []", "did you mean `ignore-edit`?"),
        ("[[override]]\npath = 'x'", "irdiff.toml:2: unknown key `path`; did you mean `paths`?"),
        ("ignore = [\n'flags',\n'comute']", "irdiff.toml:3: invalid value 'comute'"),
        ("ignore = ['comute']", "commute"),
        ("\nexclude = ['(']", "irdiff.toml:2: invalid value '('"),
        ("ignore-edit = [12345678]", "irdiff.toml:1: `ignore-edit` takes a list of strings"),
        ("strict = true\nloose = true", "irdiff.toml:2: the argument '--strict' cannot be used with '--loose'"),
        ("strict = 'yes'", "irdiff.toml:1: `strict` is true or false"),
        ("\n\nignore = [", "irdiff.toml:3: "),
        ("[[override]]\nstrict = true", "irdiff.toml:1: `paths` is missing"),
        ("[override]\npaths = 'x'", "`[[override]]`"),
        ("[[override]]\npaths = 'x'\ninclude = 'y'", "irdiff.toml:3: `include` belongs above"),
        ("[[override]]\npaths = 'x'\nstrict = false", "irdiff.toml:3: an override cannot turn"),
    ];
    for (settings, message) in faults {
        let scratch = with_settings(settings);
        assert_eq!(scratch.irdiff("a b").expect(2).says(message).stdout, "");
        scratch.irdiff("--no-config a/x.ll a/x.ll").expect(0);
    }
}

#[test]
fn it_cannot_run_a_program_or_write_a_file() {
    for key in ["prove = true", "solver = 'z3'", "accept = true", "test = 'true'", "help = true"] {
        with_settings(key).irdiff("a b").expect(2).says("unknown key");
    }
}

#[test]
fn rules_shows_what_is_in_force_and_from_where() {
    let scratch = with_settings("ignore = ['flags=nuw', 'target']\n[[override]]\npaths = 'gpu'\nexclude = '^__nv'");
    let list = scratch.irdiff("rules --no-ignore commute").expect(0);
    list.prints("  irdiff.toml:1: ignore flags=nuw\n").prints("  irdiff.toml:4: exclude ^__nv (for gpu)\n");
    list.prints("  on by irdiff.toml: target, flags=nuw\n").prints("  off by the command line: commute\n");
    assert!(!scratch.irdiff("rules --no-config").prints("  on by default: ").stdout.contains("irdiff.toml"));
}

#[test]
fn the_example_in_the_manual_is_valid() {
    let manual = include_str!("../../docs/git-and-ci.md");
    let examples: Vec<_> = manual.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        with_settings(example).irdiff("rules").expect(0).prints("irdiff.toml:");
    }
}

#[test]
fn it_is_not_taken_from_above_the_repository() {
    let scratch = with_settings("ignore = ['flags']");
    let mut command = scratch.irdiff_command("x.ll ../../b/gpu/x.ll");
    run(command.current_dir(scratch.path("a/gpu"))).expect(0).prints("the settings in ../../irdiff.toml");
    scratch.git("init a");
    run(&mut command).expect(1);
    scratch.write("a/irdiff.toml", "ignore = ['flags']");
    run(&mut command).expect(0).prints("the settings in ../irdiff.toml");
}

#[test]
fn a_report_names_it_if_it_hid_something() {
    let key = with_settings("").irdiff("--group a b").lines_starting("  key ")[0].replace("  key ", "");
    let hiding = ["ignore = 'flags=nuw'", "exclude = 'f'", &format!("ignore-edit = '{key}'"), "exclude-files = 'gpu'"];
    for settings in hiding {
        let scratch = with_settings(settings);
        for format in ["text", "markdown", "html", "json"] {
            let mention = if format == "json" { r#""settings_file":"irdiff.toml""# } else { "settings in irdiff.toml" };
            scratch.irdiff(&format!("--format {format} a b")).prints(mention);
        }
        scratch.irdiff("--name-only a b").says("settings in irdiff.toml");
    }
    // Something else differs too.
    let scratch = with_settings("ignore = 'flags'");
    scratch.write("b/x.ll", function("f", "add nuw").replace(", 1", ", 2"));
    scratch.irdiff("a/x.ll b/x.ll").expect(1).prints("irdiff.toml");
}

#[test]
fn a_report_does_not_name_it_otherwise() {
    let cases = [
        ("ignore = 'metadata'", "a b"),
        ("strict = true", "a b"),
        ("ignore = 'flags'", "--ignore flags a b"),
        ("exclude = 'g'", "--exclude f a b"),
    ];
    for (settings, arguments) in cases {
        let report = with_settings(settings).irdiff(arguments);
        assert!(report.status < 2 && !format!("{report:?}").contains("irdiff.toml"), "{report:?}");
    }
}
