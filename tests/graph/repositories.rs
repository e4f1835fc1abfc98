//! Which folder is the project, and what git says of its files.

use std::path::Path;

use crate::checkout::{Checkout, assert_says, focal, git};

/// What a command that must succeed prints on both streams, with neither `--project` nor `--db` unless it has them.
fn run_in(folder: &Path, arguments: &str) -> String {
    let output = focal(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn reading_does_not_mark_a_folder_as_a_project() {
    let checkout = Checkout::new("-- one/a.c --\nvoid a(void) {}\n-- two/b.c --\nvoid b(void) {}");
    let reads = ["status", "annotations", "sql --schema", "export --records-only", "mcp"];
    for command in reads.into_iter().chain(["list", "callers a", "search a", "summarize --all --llm fake --dry-run"]) {
        run_in(&checkout.root, command);
        assert!(!checkout.root.join(".focal").exists(), "{command}");
    }
    assert_says(&run_in(&checkout.root, "list"), &["two/b.c"]);
    assert!(!run_in(&checkout.root.join("one"), "list").contains("b.c"));

    checkout.write(".git/HEAD", "");
    run_in(&checkout.root, "status");
    assert!(!checkout.root.join(".focal").exists());
    run_in(&checkout.root, "list");
    assert_says(&run_in(&checkout.root, "sql 'SELECT file FROM symbols'"), &["two/b.c"]);
}

#[test]
fn a_shared_database_answers_about_the_worktree_that_it_is_run_in() {
    let checkout = Checkout::new("-- a.c --\nvoid f(void) { g(); }\n-- ../other/.git/HEAD --");
    git(&checkout.root, &["init", "add .", "commit -m a", "worktree add ../second"]);
    checkout.write("../second/a.c", "void f(void) { h(); }");
    let second = checkout.root.with_file_name("second");
    for (folder, callee) in [(&checkout.root, "f -> g"), (&second, "f -> h"), (&checkout.root, "f -> g")] {
        assert_says(&run_in(folder, "callees f --db ../focal.db"), &[callee]);
    }
    let first = checkout.root.to_str().unwrap();
    assert_says(&run_in(&second, "sql 'SELECT 1' --db ../focal.db"), &[first]);
    assert_says(&run_in(&checkout.root.with_file_name("other"), "callees f --db ../focal.db"), &["f -> g", first]);
}

#[test]
fn a_tracked_file_is_read_whatever_ignores_it() {
    let checkout = Checkout::new(
        "-- core/a.c --\nvoid a(void) {}\n-- b.gen.c --\nvoid b(void) {}\n-- .hidden/h.c --\nvoid h(void) {}
        -- lib/core/c.c --\nvoid c(void) {}",
    );
    git(&checkout.root.join("lib"), &["init", "add .", "commit -m a"]);
    git(&checkout.root, &["init", "submodule add ./lib lib", "submodule absorbgitdirs", "add ."]);
    for file in [".gitignore", "lib/.gitignore"] {
        checkout.write(file, "core\n*.gen.c\n");
    }
    checkout.write("core/new.c", "void untracked(void) {}");
    assert_eq!(checkout.indexed(""), ["b.gen.c b", "core/a.c a", "lib/core/c.c c"]);
    git(&checkout.root, &["rm --cached b.gen.c", "add -f core/new.c"]);
    checkout.run("index");
    assert_eq!(checkout.rows("SELECT name FROM symbols"), ["a", "c", "untracked"]);
}

#[cfg(unix)]
#[test]
fn no_program_that_a_repository_names_is_run() {
    let checkout = Checkout::new("-- a.c --\nvoid a(void) {}\n-- .gitattributes --\n*.c filter=x diff=x");
    git(&checkout.root, &["init", "add .", "commit -m a"]);
    for setting in ["core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"] {
        git(&checkout.root, &[&format!("config {setting} 'touch ../ran; cat'")]);
    }
    git(&checkout.root, &["config filter.x.required true"]);
    checkout.write("a.c", "void a(void) { ; }");
    assert_says(&checkout.run("impact HEAD"), &["a.c:1"]);
    assert!(!checkout.root.with_file_name("ran").exists());
}
