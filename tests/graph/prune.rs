//! `prune` removes only what belongs to code that has left the tree.

use crate::checkout::{Checkout, assert_says};

const PROJECT: &str = "
-- top.c --
int leaf(int x);
int top(int x) { return leaf(x); }
-- lib/leaf.c --
int leaf(int x) { return x + 1; }
-- apart.c --
int apart(void) { return 2; }
";

fn summarized(what: &str) -> Checkout {
    let checkout = Checkout::new(PROJECT);
    checkout.run(&format!("summarize {what} --llm fake"));
    checkout
}

#[track_caller]
fn assert_free(checkout: &Checkout, what: &str) {
    assert_says(&checkout.run(&format!("summarize {what} --llm fake --json")), &["\"requests\": 0"]);
}

#[test]
fn a_missing_focal_stops_it_and_its_callees_keep_their_records() {
    let checkout = summarized("top");
    checkout.write("top.c", "int leaf(int x);\nint crown(int x) { return leaf(x); }");
    assert_says(&checkout.error("prune"), &["focals are missing from the source: top", "--force"]);
    std::fs::rename(checkout.root.join("lib"), checkout.root.join("moved")).unwrap();
    assert_says(&checkout.run("prune --force"), &["removed 1 record"]);
    assert_says(&checkout.run("prune"), &["removed 0 records"]);
    assert_free(&checkout, "leaf");
}

#[test]
fn excluded_code_keeps_its_records_roll_ups_and_vectors() {
    for in_config in [false, true] {
        let checkout = summarized("--all");
        checkout.run("embed --llm fake");
        if in_config {
            checkout.write("focal.toml", "[index]\nexclude = ['lib']");
        } else {
            checkout.run("index --exclude lib");
        }
        checkout.run("summarize --all --llm fake");
        assert_eq!(checkout.run("prune"), "removed 0 records and 0 logged requests\n");
        checkout.write("focal.toml", "");
        checkout.run("index --reset-flags");
        assert_free(&checkout, "--all");
    }
}

#[test]
fn records_that_were_written_under_other_flags_stay() {
    let checkout = Checkout::new("-- a.c --\nint size(void) {\n#if WIDE\n return 8;\n#endif\n return 4;\n}");
    for flags in ["-D WIDE=1", "-D WIDE=0"] {
        checkout.run(&format!("build size {flags}"));
        checkout.run("summarize --llm fake");
    }
    assert_says(&checkout.run("prune"), &["removed 0 records"]);
    assert_eq!(checkout.rows("SELECT count(*) FROM records"), ["2"]);
}

#[test]
fn code_that_git_has_come_to_ignore_keeps_its_records() {
    let checkout = summarized("top");
    checkout.write(".git/HEAD", "");
    checkout.write(".gitignore", "lib/");
    assert_says(&checkout.run("prune"), &["removed 0 records"]);
    std::fs::remove_dir_all(checkout.root.join("lib")).unwrap();
    assert_says(&checkout.run("prune"), &["removed 1 record"]);
}

#[test]
fn a_file_that_does_not_parse_stops_it_and_keeps_its_records_even_by_force() {
    let checkout = summarized("top apart");
    checkout.write("apart.c", "int apart(void) { return 3; }");
    checkout.run("summarize --llm fake");
    for broken in ["int leaf(int x) {\n<<<<<<< ours\n=======\nreturn x;\n>>>>>>> theirs\n}", "int = ) leaf;"] {
        checkout.write("lib/leaf.c", broken);
        assert_says(&checkout.error("prune"), &["do not parse: lib/leaf.c", "--force"]);
    }
    assert_says(&checkout.run("prune --force"), &["removed 1 record"]);
    checkout.write("lib/leaf.c", "int leaf(int x) { return x + 1; }");
    assert_free(&checkout, "top apart");
}
