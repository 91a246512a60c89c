//! The ways to ask opt for a pass that a log has named. A log gives neither the pass's parameters nor its adaptor.

use std::path::Path;
use std::process::Command;

/// The classes whose names in a pipeline are not simply their own, less `Pass` and with dashes.
const OTHER_NAMES: [(&str, &str); 11] = [
    ("ArgumentPromotionPass", "argpromotion"),
    ("CorrelatedValuePropagationPass", "correlated-propagation"),
    ("DeadArgumentEliminationPass", "deadargelim"),
    ("IndVarSimplifyPass", "indvars"),
    ("InlinerPass", "inline"),
    ("LoopFullUnrollPass", "loop-unroll-full"),
    ("LoopIdiomRecognizePass", "loop-idiom"),
    ("LoopLoadEliminationPass", "loop-load-elim"),
    ("MergedLoadStoreMotionPass", "mldst-motion"),
    ("PostOrderFunctionAttrsPass", "function-attrs"),
    ("PromotePass", "mem2reg"),
];

/// Values for `-passes` that run the pass alone: its plain name, and its forms in `own` and in the default pipelines.
pub fn for_pass(opt: &Path, pass: &str, own: Option<&str>) -> Vec<String> {
    let defaults = "default<O2>,default<O3>,default<O1>,default<Os>,lto<O2>,thinlto<O2>";
    let mut print = Command::new(opt);
    print.args([&format!("-passes={defaults}"), "-print-pipeline-passes", "-disable-output", "/dev/null"]);
    let printed = print.output().map(|printed| printed.stdout).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);

    let all = own.into_iter().chain([printed.trim()]).flat_map(elements);
    let forms: Vec<(&str, &str)> = all.filter(|(_, element)| is_same_pass(pass, name_of(element))).collect();
    let mut pipelines = vec![forms.first().map_or(pass, |(_, element)| name_of(element)).to_owned()];
    for (adaptor, element) in forms {
        // opt puts any other adaptor around a pass by itself.
        let pipeline = if adaptor == "loop-mssa" { format!("{adaptor}({element})") } else { element.to_owned() };
        if !pipelines.contains(&pipeline) {
            pipelines.push(pipeline);
        }
    }
    pipelines
}

/// Either may be a class, which is what LLVM 21 and older write in a log.
pub fn is_same_pass(one: &str, other: &str) -> bool {
    let letters = |pass: &str| {
        let name = OTHER_NAMES.iter().find(|(class, _)| *class == pass).map_or(pass, |(_, name)| name);
        name.strip_suffix("Pass").unwrap_or(name).replace('-', "").to_lowercase()
    };
    letters(one) == letters(other)
}

fn name_of(element: &str) -> &str {
    element.split('<').next().unwrap_or(element)
}

/// Each pass of a pipeline with its parameters, after the innermost adaptor around it.
fn elements(pipeline: &str) -> Vec<(&str, &str)> {
    let (mut found, mut adaptors) = (Vec::new(), Vec::new());
    for part in pipeline.split_inclusive([',', '(', ')']) {
        let element = part.trim_end_matches([',', '(', ')']);
        if part.ends_with('(') {
            adaptors.push(element);
        } else if !element.is_empty() {
            found.push((adaptors.last().copied().unwrap_or_default(), element));
        }
        if part.ends_with(')') {
            adaptors.pop();
        }
    }
    found
}
