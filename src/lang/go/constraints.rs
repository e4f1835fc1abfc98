//! Build constraints, as `go build` reads them with no tags of the user's.

use crate::base::{model::Target, source::name_of, words::listed};
use crate::lang::modular::nodes::split_outside;

const SYSTEMS: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux netbsd openbsd plan9 solaris \
    wasip1 windows zos";
const PROCESSORS: &str = "386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x wasm";

const MAX_DEPTH: u32 = 16;

/// What a file's name and its `//go:build` line ask for together.
pub(super) fn of(path: &str, line: Option<&str>) -> Option<String> {
    let stem = name_of(path).trim_end_matches(".go").trim_end_matches("_test");
    let mut words: Vec<_> = stem.split('_').skip(1).collect();
    let (processor, system) = (words.pop_if(|it| listed(PROCESSORS, it)), words.pop_if(|it| listed(SYSTEMS, it)));
    let named: Vec<_> = system.into_iter().chain(processor).collect();
    match (line.map(str::trim), named.join(" && ")) {
        (None, named) => (!named.is_empty()).then_some(named),
        (Some(line), named) if named.is_empty() => Some(line.into()),
        (Some(line), named) => Some(format!("{named} && ({line})")),
    }
}

pub(super) fn holds(condition: &str, target: Target) -> bool {
    evaluate(&condition.replace("||", "|").replace("&&", "&"), target, 0)
}

fn evaluate(condition: &str, target: Target, depth: u32) -> bool {
    let (condition, inner) = (condition.trim(), |part: &str| depth < MAX_DEPTH && evaluate(part, target, depth + 1));
    let processor = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    match (split_outside(condition, '|'), split_outside(condition, '&')) {
        (choices, _) if choices.len() > 1 => choices.into_iter().any(inner),
        (_, parts) if parts.len() > 1 => parts.into_iter().all(inner),
        _ if let Some(rest) = condition.strip_prefix('!') => !inner(rest),
        _ if let Some(rest) = condition.strip_prefix('(') => inner(rest.strip_suffix(')').unwrap_or(rest)),
        _ => match condition {
            "unix" => target != Target::Windows,
            "darwin" => target == Target::Macos,
            tag => listed("gc cgo", tag) || tag.starts_with("go1.") || tag == processor || tag == target.as_str(),
        },
    }
}
