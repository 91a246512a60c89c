"""Runs LLVM's passes over a module one at a time, for scripts/steps and scripts/miscompile."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

COMBINE = "instcombine<no-verify-fixpoint>"
# Roughly -O2. A step without a name works across functions, and only prepares the module.
STEPS = [
    ("", "inferattrs,function(lower-expect,simplifycfg)"),
    ("sroa", "sroa"),
    ("early-cse", "early-cse<memssa>"),
    ("instcombine", COMBINE),
    ("simplifycfg", "simplifycfg<switch-range-to-icmp>"),
    ("", "ipsccp,globalopt,cgscc(inline,function-attrs,function(sroa))"),
    ("jump-threading", "jump-threading"),
    ("correlated-propagation", "correlated-propagation"),
    ("instcombine-2", COMBINE),
    ("reassociate", "reassociate"),
    ("loop-rotate", "loop(loop-rotate)"),
    ("licm", "loop-mssa(licm)"),
    ("indvars", "loop(indvars)"),
    ("gvn", "gvn"),
    ("dse", "dse"),
    ("simplifycfg-2", "simplifycfg<hoist-common-insts;sink-common-insts>"),
    ("instcombine-3", COMBINE),
]


def steps(module: Path, folder: Path) -> Iterator[tuple[str, Path, Path]]:
    """Each named step, with the module before and after it."""
    before = module
    for number, (name, passes) in enumerate(STEPS):
        after = folder / f"{number:02}-{name or 'prepared'}.ll"
        if not after.exists():
            subprocess.run(["opt-22", "-S", f"-passes={passes}", before, "-o", after], check=True)
        if name:
            yield name, before, after
        before = after
