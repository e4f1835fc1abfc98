//! Writes a case as a program that runs by itself.

use std::collections::BTreeSet;

use super::Script;
use super::literal::comment;
use crate::check::generate::driver::build::Driver;

const ALLOCATOR: &str = include_str!("../runtime/allocator.h");

const FAILING: &str = "\
static unsigned focal_countdown;

/* Makes the nth allocation from now fail, or none for 0. */
static void focal_fail_allocation(unsigned nth) { focal_countdown = nth; }
#define FOCAL_ALLOCATION_FAILS(size) (focal_countdown && !--focal_countdown)
";

/// The flags that are joined to a path.
const PATH_FLAGS: [&str; 3] = ["-iquote", "-isystem", "-I"];

pub(crate) fn file_name(driver: &Driver) -> &'static str {
    if driver.target.api.unit.is_cpp() { "reproducer.cc" } else { "reproducer.c" }
}

/// Builds and runs it from the project's folder. Without `shows_flags`, the strings in flags are left out.
pub(crate) fn command(driver: &Driver, script: &Script, shows_flags: bool) -> String {
    if !driver.doubles.is_empty() {
        return command_with_doubles(driver);
    }
    let unit = &driver.target.api.unit;
    let is_cpp = unit.is_cpp() || driver.units.iter().any(|it| it.is_cpp());
    let mut words = vec![
        if is_cpp { "c++" } else { "cc" },
        "-g",
        "-w",
        "-fno-builtin",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "-I.",
    ];
    words.extend(["-fno-access-control", "-D_GLIBCXX_ASSERTIONS"].into_iter().filter(|_| unit.is_cpp()));
    words.extend(unit.flags.iter().map(String::as_str));
    // One command serves all, so the other files add only what cannot clash.
    for flag in driver.units.iter().flat_map(|it| &it.flags).map(String::as_str) {
        let is_additive =
            flag.starts_with("-D") || PATH_FLAGS.iter().any(|name| flag.len() > name.len() && flag.starts_with(name));
        if is_additive && !words.contains(&flag) {
            words.push(flag);
        }
    }
    words.retain(|word| *word != "-DNDEBUG" && (shows_flags || !word.contains('"')));
    let mut files = vec![(file_name(driver), unit.is_cpp())];
    for other in &driver.units {
        if other.unit != unit.unit && !files.iter().any(|it| it.0 == other.unit) {
            files.push((&other.unit, other.is_cpp()));
        }
    }
    for (file, is_own_cpp) in files {
        words.extend(if is_cpp && !is_own_cpp { vec!["-xc", file, "-xnone"] } else { vec![file] });
    }
    if !driver.units.is_empty() || !driver.stubs.is_empty() {
        words.extend([
            "-ffunction-sections",
            "-no-pie",
            "-Wl,--gc-sections,--allow-multiple-definition,--unresolved-symbols=ignore-all",
        ]);
    }
    words.extend(["-pthread", "-lm", "-o", "reproducer"]);
    // Its made-up names must not meet the user's files.
    let run = match script.uses_paths(&driver.target.api) {
        true => r#"(program=$PWD/reproducer && cd "$(mktemp -d)" && "$program")"#,
        false => "./reproducer",
    };
    format!("{} && {run}", quoted(&words))
}

/// Only focal can put doubles in, so that reproducer takes the place of a harness's tests. The second round links it.
fn command_with_doubles(driver: &Driver) -> String {
    let target = driver.target.api.operations.iter().find(|it| it.is_target);
    let function = target.map(|it| format!("{}:{}", it.place.file, it.place.start_line)).unwrap_or_default();
    let mut words = vec!["focal", "harness", &function, "--out", "reproducer"];
    let (again, name) = (quoted(&words), file_name(driver));
    let names: BTreeSet<_> = driver.doubles.iter().map(|it| it.name.as_str()).collect();
    words.extend(names.into_iter().flat_map(|name| ["--stub", name]));
    let (first, tests) = (quoted(&words), name.replace("reproducer", "tests"));
    let flags = "INSTRUMENT='-fsanitize=address,undefined -fno-sanitize-recover=all -Wp,-UNDEBUG'";
    format!("{first} && cp {name} reproducer/{tests} && {again} && make -sC reproducer {flags}")
}

fn quoted(words: &[&str]) -> String {
    let is_plain = |word: &str| word.chars().all(|it| it.is_ascii_alphanumeric() || "-_./=+,:".contains(it));
    let quoted = |word: &&str| {
        if is_plain(word) { (*word).into() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
    };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}

/// `lines` are the script's, perhaps with a check among them.
pub(crate) fn source(driver: &Driver, title: &str, command: &str, script: &Script, lines: &[String]) -> String {
    let api = &driver.target.api;
    let mut text = format!("/* {}\n * From the project's folder:\n *     {}\n */\n", comment(title), comment(command));
    let unit = format!("#include \"{}\"\n", api.unit.unit);
    let is_test = !driver.doubles.is_empty();
    if api.unit.is_cpp() && !is_test {
        text += "#undef _GLIBCXX_ASSERTIONS\n#define _GLIBCXX_ASSERTIONS 1\n";
    }
    text += &match (is_test, driver.has_main) {
        (true, _) => "#include \"support/test_subject.h\"\n".into(),
        (false, true) => format!("#define main project_main\n{unit}#undef main\n"),
        (false, false) => unit,
    };
    text.extend(script.headers(api).map(|header| format!("#include \"{header}\"\n")));
    text +=
        "\n#include <assert.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\n";
    if script.fails_allocations() && !is_test {
        text += &format!("{FAILING}\n{ALLOCATOR}\n");
    }
    if !script.callbacks.is_empty() {
        text.extend(script.callbacks.values().map(String::as_str).chain(["\n"]));
    }
    let body: String = lines.iter().flat_map(|line| line.lines()).map(|line| format!("    {line}\n")).collect();
    match (is_test, api.unit.is_cpp()) {
        (true, true) => format!("{text}TEST(Reproducer, Calls) {{\n{body}}}\n"),
        (true, false) => format!("{text}FOCAL_TEST(reproducer) {{\n{body}}}\n"),
        (false, _) => format!("{text}int main(void) {{\n{body}    return 0;\n}}\n"),
    }
}
