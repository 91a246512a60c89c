//! Help, completions and man pages.

use super::*;

fn output_of(arguments: &str) -> String {
    String::from_utf8(Folder::new().irdiff(arguments).assert().success().get_output().stdout.clone()).unwrap()
}

#[test]
fn help_fits_two_screens_and_has_examples() {
    let help = output_of("--help");
    assert!(help.lines().count() <= 80 && help.contains("Examples:"), "{help}");
}

#[test]
fn the_version_names_llvm() {
    assert_mentions(&output_of("--version"), &[env!("CARGO_PKG_VERSION"), "(LLVM "]);
}

#[test]
fn bash_completes_an_option() {
    let script = "source <($IRDIFF completions bash); COMP_WORDS=(irdiff --stri); COMP_CWORD=1; _irdiff irdiff --stri irdiff; echo $COMPREPLY";
    Folder::new().shell(script).assert().stdout("--strict\n");
}

#[test]
fn each_command_has_a_man_page() {
    assert_mentions(&output_of("man"), &[".TH irdiff 1", r"\-\-strict", "Examples:"]);
    assert_mentions(&output_of("man bisect"), &["bisect", r"\-\-test"]);
}

#[test]
fn help_names_the_rare_options_that_help_all_explains() {
    for command in ["", "git"] {
        assert_mentions(&output_of(&format!("{command} --help")), &["--help-all also explains", "--rename,"]);
        assert_mentions(&output_of(&format!("{command} --help-all")), &["--rename <REGEX=TEXT>"]);
    }
}
