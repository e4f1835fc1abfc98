//! Focals in bulk, and `impact`.

use serde_json::Value;

use crate::checkout::{Checkout, assert_says, git, utf16};

const PROJECT: &str = "\
-- src/a.h --
#pragma once
#define LIMIT 4
#define TWICE (2 * LIMIT)
struct point {
    int x;
};
typedef struct point point_t;
-- src/a.c --
#include \"a.h\"
int level = 1;
int limit(void) { return TWICE; }
int size(point_t *p) { return p != 0; }
int get(void) {
    level++;
    return level;
}
int both(void) { return limit() + get(); }
-- src/shape.cc --
struct Shape {
    int area() {
        return 1;
    }
};
int measure(Shape s) { return s.area(); }
void ignore(Shape s) {}
-- tests/a_test.c --
void test_both(void) { both(); }
void test_size(void) { size(0); }
";

/// The project is a folder of the repository, not its top.
fn committed() -> Checkout {
    let checkout = Checkout::new(PROJECT);
    checkout
        .write("odd \"é\" name.c".replace('"', if cfg!(windows) { "" } else { "\"" }).as_str(), "void odd(void) {}\n");
    checkout.write("wide.c", utf16("void wide(void) {}\n"));
    git(&checkout.root, &["init ..", "add .", "commit -m a"]);
    checkout
}

fn replace(checkout: &Checkout, file: &str, old: &str, new: &str) {
    checkout.write(file, std::fs::read_to_string(checkout.root.join(file)).unwrap().replacen(old, new, 1));
}

/// The names in one list of a command's JSON.
fn names(checkout: &Checkout, arguments: &str, list: &str) -> String {
    let report: Value = serde_json::from_str(&checkout.run(&format!("{arguments} --json"))).unwrap();
    let names = report[list].as_array().unwrap().iter().map(|it| it.as_str().or(it["name"].as_str()).unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names.join(" ")
}

#[test]
fn build_takes_a_file_or_a_folder() {
    let checkout = Checkout::new(PROJECT);
    assert_eq!(names(&checkout, "build --in tests/", "focals"), "test_both test_size");
    assert_eq!(names(&checkout, "build --in src/shape.cc", "focals"), "area ignore measure");
    for path in ["test", ".."] {
        assert_says(&checkout.error(&format!("build --in {path}")), &["no file or folder"]);
    }
}

#[test]
fn build_takes_what_a_diff_touches() {
    let checkout = committed();
    assert_eq!(names(&checkout, "build --changed HEAD", "focals"), "");
    replace(&checkout, "src/a.c", "    level++;\n", "");
    replace(&checkout, "src/a.c", "int size(point_t *p) { return p != 0; }\n", "");
    let odd =
        checkout.root.read_dir().unwrap().flatten().find(|it| it.file_name().to_string_lossy().starts_with("odd"));
    std::fs::write(odd.unwrap().path(), "void odd(void) { ; }\n").unwrap();
    checkout.write("wide.c", utf16("void wide(void) { ; }\n"));
    checkout.write("new.c", "void untracked(void) {}");
    assert_eq!(names(&checkout, "build --changed HEAD", "focals"), "get odd untracked wide");
}

#[test]
fn a_revision_is_only_a_revision() {
    let checkout = committed();
    for revision in ["nothing", "--output=leak", "HEAD..HEAD", "^HEAD", "src"] {
        assert_says(&checkout.error(&format!("build --changed={revision}")), &["git knows no revision", revision]);
    }
    assert!(!checkout.root.join("leak").exists());
    assert_says(&Checkout::new(PROJECT).error("impact HEAD"), &["git checkout"]);
}

#[test]
fn impact_goes_through_calls_types_globals_and_macros() {
    let checkout = committed();
    for (file, old, new, reached) in [
        ("src/a.c", "level++", "level--", "both get test_both"),
        ("src/a.c", "level = 1", "level = 2", "both get test_both"),
        ("src/a.h", "LIMIT 4", "LIMIT 5", "both limit test_both"),
        ("src/a.h", "#define LIMIT 4\n", "", "both limit test_both"),
        ("src/a.h", "int x", "long x", "size test_size"),
        ("src/a.c", "int size(point_t *p) { return p != 0; }\n", "", "test_size"),
        ("src/shape.cc", "return 1", "return 2", "area measure"),
    ] {
        let before = std::fs::read(checkout.root.join(file)).unwrap();
        replace(&checkout, file, old, new);
        assert_eq!(names(&checkout, "impact HEAD", "functions"), reached, "{old}");
        checkout.write(file, before);
    }
    assert_says(&checkout.run("impact HEAD"), &["nothing has changed"]);
}

#[test]
fn impact_names_focals_tests_and_what_it_cannot_follow() {
    let checkout = committed();
    checkout.run("build both size");
    replace(&checkout, "src/a.c", "level++", "level--");
    replace(&checkout, "src/a.h", "#pragma once", "#pragma once\n#include <stdio.h>");
    for (list, expected) in
        [("changed", "get"), ("focals", "both"), ("tests", "test_both"), ("untraced_files", "src/a.h")]
    {
        assert_eq!(names(&checkout, "impact HEAD", list), expected);
    }
    assert_says(&checkout.run("impact HEAD"), &["src/a.c:9: both (via get)"]);
}

#[test]
fn changes_inside_submodules_count() {
    let checkout = Checkout::new(
        "-- a.c --\nint top(void) { return low(); }\n-- lib/l.c --\nint low(void) { return 1; }\nint same(void) { return 1; }",
    );
    let lib = checkout.root.join("lib");
    git(&lib, &["init", "add .", "commit -m a"]);
    git(&checkout.root, &["init ..", "add a.c", "commit -m a", "add lib", "commit -m b"]);
    assert_says(&checkout.run("impact HEAD"), &["nothing has changed"]);
    assert_eq!(names(&checkout, "build --changed HEAD~", "focals"), "low same");
    replace(&checkout, "lib/l.c", "return 1", "return 2");
    checkout.write("lib/new.c", "void added(void) {}");
    assert_eq!(names(&checkout, "impact HEAD", "functions"), "added low top");
    git(&lib, &["add .", "commit -m b"]);
    assert_eq!(names(&checkout, "build --changed HEAD", "focals"), "added low");
    assert_eq!(names(&checkout, "impact HEAD", "untraced_files"), "");
}

#[test]
fn what_is_removed_or_moved_reaches_its_users() {
    let checkout = committed();
    for (file, old, reached) in [
        ("src/a.c", "int level = 1;\n", "both get test_both"),
        ("src/a.h", "typedef struct point point_t;\n", "size test_size"),
        ("src/shape.cc", "    int area() {\n        return 1;\n    }\n", "ignore measure"),
    ] {
        replace(&checkout, file, old, "");
        assert_eq!(names(&checkout, "impact HEAD", "functions"), reached, "{old}");
        git(&checkout.root, &["checkout ."]);
    }
    git(&checkout.root, &["mv src/a.c src/b.c"]);
    assert_eq!(names(&checkout, "build --changed HEAD", "focals"), "both get limit size");
    git(&checkout.root, &["rm -f src/b.c"]);
    assert_eq!(names(&checkout, "impact HEAD", "functions"), "test_both test_size");
    assert_eq!(names(&checkout, "impact HEAD", "untraced_files"), "src/a.c");
}

#[cfg(feature = "python")]
#[test]
fn a_move_reaches_the_imports_that_it_breaks() {
    let checkout = Checkout::new(
        "-- low.py --\nLIMIT = 4\nasync def fetch():\n    return 1\n-- a.py --\nimport low
def calls():\n    return low.fetch()\ndef reads():\n    return low.LIMIT\ndef other():\n    return 0",
    );
    git(&checkout.root, &["init", "add .", "commit -m a", "mv low.py lower.py"]);
    assert_eq!(names(&checkout, "impact HEAD", "functions"), "calls fetch reads");
}
