//! `index --clangd-index`, with YAML in the form that LLVM writes.

use crate::checkout::{Checkout, assert_says};

/// The index is of a build that defines FAST, which inference does not know.
const PROJECT: &str = "
-- src/lib.c --
int slow(void) { return 1; }
int fast(void) { return 2; }
int both(void) { return 3; }
-- src/my main.c --
#include \"pick.h\"
int run(void) {
    both();
    keep(slow);
    return PICK();
}
int one(void) { return 1; } int two(void) { return PICK(); }
-- src/pick.h --
int slow(void), fast(void), both(void);
#ifdef FAST
#define PICK fast
#else
#define PICK slow
#endif
";

const MAIN: &str = "my%20main.c";

/// `line` is counted from 1, and written from 0.
fn location(indent: usize, file: &str, line: u32) -> String {
    let position = format!("  Line:            {}\n  Column:          4", line - 1);
    let text = format!("FileURI:         'file:///C:/elsewhere/src/{file}'\nStart:\n{position}\nEnd:\n{position}");
    text.lines().map(|line| format!("{:indent$}{line}\n", "")).collect()
}

fn symbol(id: u32, name: &str, kind: &str, file: &str, line: u32) -> String {
    let at = location(2, file, line);
    format!(
        "--- !Symbol\nID:              {id:016X}\nName:            {name}\nScope:           ''\nSymInfo:\n  Kind:            {kind}\n  \
         Lang:            C\nCanonicalDeclaration:\n{at}Definition:\n{at}References:      1\n\
         Documentation:   'It''s long.\n--- !Refs\nName: other'\nIncludeHeaders:\n  - Header: '<a>'\n    References: 1\n...\n"
    )
}

/// Each is a kind, a line of the main file and a container.
fn references(id: u32, all: &[(u8, u32, u32)], has_containers: bool) -> String {
    let one = |&(kind, line, container): &(u8, u32, u32)| {
        let container =
            if has_containers { format!("    Container:\n      ID: {container:016X}\n") } else { String::new() };
        format!("  - Kind:            {kind}\n    Location:\n{}{container}", location(6, MAIN, line))
    };
    format!("--- !Refs\nID:              {id:016X}\nReferences:\n{}...\n", all.iter().map(one).collect::<String>())
}

fn yaml(has_containers: bool) -> String {
    let functions = [
        ("slow", "lib.c", 1),
        ("fast", "lib.c", 2),
        ("both", "lib.c", 3),
        ("run", MAIN, 2),
        ("one", MAIN, 7),
        ("two", MAIN, 7),
    ];
    let symbols = (1..).zip(functions).map(|(id, (name, file, line))| symbol(id, name, "Function", file, line));
    let call = if has_containers { 16 } else { 0 };
    let uses = [(1, &[(12 + call, 4, 4)][..]), (2, &[(4 + call, 5, 4), (4 + call, 7, 6)]), (3, &[(12 + call, 3, 4)])];
    symbols.chain(uses.map(|(id, all)| references(id, all, has_containers))).collect()
}

fn imported(project: &str, yaml: &str) -> (Checkout, String) {
    let checkout = Checkout::new(project);
    checkout.write("../index.yaml", yaml);
    let report = checkout.run("index --clangd-index index.yaml");
    (checkout, report)
}

fn calls(checkout: &Checkout, caller: &str) -> Vec<String> {
    checkout.rows(&format!(
        "SELECT callee_name, connection_type, origin FROM calls JOIN symbols ON id = caller_id
         WHERE name = '{caller}' AND callee_id NOT NULL"
    ))
}

const COMPILED: [&str; 3] = ["both direct clangd", "fast direct clangd", "slow reference clangd"];

#[test]
fn the_compilers_references_take_the_place_of_inferred_ones() {
    for has_containers in [true, false] {
        let (checkout, report) = imported(PROJECT, &yaml(has_containers));
        assert_says(&report, &["/C:/elsewhere has 6 functions"]);
        assert_eq!(calls(&checkout, "run"), COMPILED);
        // Only a container can tell apart two functions on one line.
        let expected = if has_containers { "fast direct clangd" } else { "slow direct source" };
        assert_eq!(calls(&checkout, "two"), [expected]);
        assert!(calls(&checkout, "one").is_empty());
        checkout.run("build run");
        assert_eq!(checkout.rows("SELECT name FROM functions"), ["both", "fast", "run"]);
        assert_says(&checkout.run("callers fast"), &["run -> fast\n"]);
    }
}

#[test]
fn a_file_goes_back_to_inference_while_it_or_what_it_uses_is_changed() {
    let (checkout, _) = imported(PROJECT, &yaml(true));
    checkout.run("build run");
    let edits = [
        ("src/my main.c", "return 1", "return 4"),
        ("src/pick.h", "PICK slow", "PICK both"),
        ("src/lib.c", "fast", "gone"),
    ];
    for (file, from, to) in edits {
        let before = std::fs::read_to_string(checkout.root.join(file)).unwrap();
        checkout.write(file, before.replace(from, to));
        checkout.run("index");
        assert!(calls(&checkout, "run").iter().all(|call| call.ends_with("source")), "{file}");
        assert!(checkout.rows("SELECT name FROM functions WHERE name = 'fast'").is_empty());
        checkout.write(file, before);
        checkout.run("index");
        assert_eq!(calls(&checkout, "run"), COMPILED);
        assert_eq!(checkout.rows("SELECT name FROM functions"), ["both", "fast", "run"]);
    }
    checkout.run("index --clangd-index index.yaml");
    assert_eq!(calls(&checkout, "run"), COMPILED);
    checkout.run("index --forget-clangd-index");
    assert_eq!(checkout.rows("SELECT DISTINCT origin FROM calls"), ["source"]);
}

#[test]
fn a_file_that_changed_before_the_import_is_left_to_inference() {
    let (checkout, report) = imported(&PROJECT.replace("    both();", "\n    both();"), &yaml(true));
    assert_says(&report, &["and so inferred: src/my main.c"]);
    assert_eq!(checkout.rows("SELECT DISTINCT origin FROM calls"), ["source"]);
}

#[test]
fn relations_come_over_and_give_a_call_its_overriders() {
    let project = "
-- src/my main.c --
-- src/shapes.cc --
struct Base {
    virtual int area() { return 0; }
};
struct Square : BASE {
    int area() { return 1; }
};
int measure() { return SOME_SHAPE->area(); }
";
    let all = [
        ("Base", "Struct", 1),
        ("area", "InstanceMethod", 2),
        ("Square", "Struct", 4),
        ("area", "InstanceMethod", 5),
        ("measure", "Function", 7),
    ];
    let mut yaml: String =
        (1..).zip(all).map(|(id, (name, kind, line))| symbol(id, name, kind, "shapes.cc", line)).collect();
    yaml += &references(2, &[(28, 7, 5)], true).replace(MAIN, "shapes.cc");
    for (subject, predicate, object) in [(1, 0, 3), (2, 1, 4)] {
        yaml += &format!(
            "--- !Relations\nSubject:\n  ID: {subject:016X}\nPredicate: {predicate}\nObject:\n  ID: {object:016X}\n...\n"
        );
    }
    let (checkout, _) = imported(project, &yaml);
    let relations = "SELECT a.qualified_name, r.type, b.qualified_name
        FROM relations r JOIN symbols a ON a.id = from_id JOIN symbols b ON b.id = to_id WHERE r.type NOT LIKE 'uses%'";
    assert_eq!(checkout.rows(relations), ["Square inherits Base", "Square::area overrides Base::area"]);
    assert_eq!(calls(&checkout, "measure"), ["area override clangd", "area virtual clangd"]);
}

#[test]
fn a_bad_file_is_refused_and_the_earlier_one_stands() {
    let good = yaml(true);
    let (checkout, _) = imported(PROJECT, &good);
    let cases = [
        ("RIFF....CdIx".into(), "binary format"),
        (String::new(), "no references"),
        ("int main;".into(), "line 1: this is in no document"),
        (good.replacen("Line:            0", "Line: x", 1), "line 11: \"x\" is not"),
        (good[..good.len() - 20].into(), "line "),
        (good.replace("/src/", "/other/"), "names no file"),
    ];
    for (text, expected) in cases {
        checkout.write("../bad.yaml", text);
        assert_says(&checkout.error("index --clangd-index bad.yaml"), &[expected]);
        assert_eq!(calls(&checkout, "run"), COMPILED);
    }
}

#[test]
fn a_missing_reference_removes_a_call_only_where_flags_can_explain_it() {
    let project = "
-- src/my main.c --
static void hidden(void) {}
void kept(void) {}
void gone(void) {}
void run(void) {
    kept(no_such_variable);
#ifndef FAST
    hidden();
    gone();
#endif
}
void other(void) { kept(); gone(); }
";
    let all = [("hidden", 1), ("kept", 2), ("gone", 3), ("run", 4), ("other", 11)];
    let mut yaml: String = (1..).zip(all).map(|(id, (name, line))| symbol(id, name, "Function", MAIN, line)).collect();
    yaml += &[2, 3].map(|id| references(id, &[(28, 11, 5)], true)).concat();
    let (checkout, _) = imported(project, &yaml);
    assert_eq!(calls(&checkout, "run"), ["hidden direct source", "kept direct source"]);
}
