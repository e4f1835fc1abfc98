//! Files as people have them.

use crate::checkout::Checkout;

const CALLER: &str = "void target(void) {}\nvoid run(void) { CALL(); }\n";

#[test]
fn paths_may_have_spaces_and_accents() {
    let files =
        format!("-- mes données/größe.c --\n#include \"en tête/É.h\"\n{CALLER}-- en tête/É.h --\n#define CALL target");
    let checkout = Checkout::in_folder("mon projet é", &files);
    assert_eq!(checkout.closure("'mes données/größe.c:3'"), ["run", "target"]);
    assert_eq!(checkout.rows("SELECT DISTINCT file FROM functions"), ["mes données/größe.c"]);
}

#[test]
fn east_asian_comments_hide_no_code() {
    // The first three end in a character whose second byte is that of a backslash.
    let comments = [
        (encoding_rs::SHIFT_JIS, "一覧表"),
        (encoding_rs::BIG5, "執行成功"),
        (encoding_rs::GBK, "真誠"),
        (encoding_rs::EUC_KR, "실행"),
        (encoding_rs::SHIFT_JIS, "ｴﾗｰ一覧表"),
    ];
    for (encoding, comment) in comments {
        let checkout = Checkout::new("");
        let text = format!("void target(void) {{}}\r\n// {comment}\r\nvoid run(void) {{ target(); }}\r\n");
        checkout.write("a.c", encoding.encode(&text).0);
        assert_eq!(checkout.closure("run"), ["run", "target"], "{comment}");
        let shown: serde_json::Value = serde_json::from_str(&checkout.run("show run --json")).unwrap();
        assert_eq!(shown["start_line"], 3);
    }
}

#[test]
fn includes_may_have_backslashes_or_the_wrong_case() {
    for name in [r#""..\inc\Sub\Names.h""#, r#""..\\inc\\Sub\\Names.h""#, r#""../INC/sub/names.H""#, r"<sub\names.h>"] {
        let files = format!("-- src/a.c --\n#include {name}\n{CALLER}-- inc/Sub/Names.h --\n#define CALL target");
        assert_eq!(Checkout::new(&files).closure("run"), ["run", "target"], "{name}");
    }
}

#[test]
fn the_right_case_wins() {
    let files =
        format!("-- a.c --\n#include \"x.h\"\n{CALLER}-- X.h --\n#define CALL other\n-- x.h --\n#define CALL target");
    assert_eq!(Checkout::new(&files).closure("run"), ["run", "target"]);
}

#[test]
fn an_included_file_is_source_whatever_its_name() {
    for (name, guard) in [("Dense", "#pragma once"), ("table.tbl", "#pragma once"), ("table.tbl", "")] {
        let checkout = Checkout::new(&format!(
            "-- a.c --\n#include \"{name}\"\nvoid run(void) {{ helper(); }}
            -- {name} --\n{guard}\n#include \"inner.x\"\nstatic void helper(void) {{ inner(); }}
            -- inner.x --\n#pragma once\nstatic void inner(void) {{}}
            -- notes.txt --\nvoid prose(void) {{}}"
        ));
        assert_eq!(checkout.closure("run"), ["helper", "inner", "run"], "{name} {guard}");
        assert_eq!(checkout.indexed("").len(), 3, "{name} {guard}");
    }
}

#[test]
fn gitignore_counts_only_inside_a_repository() {
    let checkout = Checkout::new("-- .gitignore --\n/out\n-- a.c --\nvoid a(void) {}\n-- out/b.c --\nvoid b(void) {}");
    assert_eq!(checkout.indexed(""), ["a.c a", "out/b.c b"]);
    checkout.write(".git/HEAD", "");
    assert_eq!(checkout.indexed(""), ["a.c a"]);
}

#[test]
fn an_ignored_header_can_still_be_included() {
    let files = format!("-- .git/HEAD --\n-- .gitignore --\nconfig.h\nout\n-- a.c --\n#include \"config.h\"\n{CALLER}");
    let generated = Checkout::new(&format!("{files}-- out/config.h --\n#define CALL target"));
    assert_eq!(generated.closure("run -I out"), ["run", "target"]);
    let beside = Checkout::new(&format!("{files}-- config.h --\n#define CALL target"));
    assert_eq!(beside.closure("run"), ["run", "target"]);
}

#[test]
fn exclude_and_include_choose_the_files() {
    let checkout = Checkout::new(
        "-- src/a.c --\nvoid a(void) {}\n-- src/a.pb.c --\nvoid pb(void) {}\n-- src/vendor/v.c --\nvoid v(void) {}
        -- b.c --\nvoid b(void) {}",
    );
    assert_eq!(checkout.indexed("--exclude vendor --exclude '*.pb.c'"), ["b.c b", "src/a.c a"]);
    assert_eq!(checkout.indexed("--include 'src/**' --exclude ./src/vendor/"), ["src/a.c a", "src/a.pb.c pb"]);
    checkout.write("focal.toml", "[index]\nexclude = ['*.pb.c']");
    assert_eq!(checkout.indexed("--include 'src/**' --exclude vendor"), ["src/a.c a"]);
}

#[test]
fn a_nested_worktree_is_left_out_and_a_submodule_is_not() {
    let checkout = Checkout::new(
        "-- .git/HEAD --\n-- a.c --\nvoid a(void) {}
        -- topic/.git --\ngitdir: ../.git/worktrees/topic\n-- topic/a.c --\nvoid a(void) {}
        -- lib/.git --\ngitdir: ../.git/modules/lib\n-- lib/b.c --\nvoid b(void) {}
        -- dep/.git --\ngitdir: /repo/.git/worktrees/main/modules/dep\n-- dep/c.c --\nvoid c(void) {}",
    );
    assert_eq!(checkout.indexed(""), ["a.c a", "dep/c.c c", "lib/b.c b"]);
}

#[test]
fn an_include_leaves_the_project_only_for_a_given_folder() {
    let checkout = Checkout::new("-- ../sdk/names.h --\n#define CALL target");
    let absolute = checkout.root.parent().unwrap().join("sdk/names.h");
    for name in ["../sdk/names.h", absolute.to_str().unwrap(), "names.h"] {
        checkout.write("a.c", format!("#include \"{name}\"\n{CALLER}"));
        assert_eq!(checkout.closure("run"), ["run"], "{name}");
        assert_eq!(checkout.closure("run -I sdk"), ["run", "target"], "{name}");
    }
}

#[test]
fn a_system_folder_outside_the_project_is_not_read() {
    let files = format!("-- a.c --\n#include <names.h>\n{CALLER}-- ../sdk/names.h --\n#define CALL target");
    let checkout = Checkout::new(&files);
    checkout.write("compile_flags.txt", "-I../sdk");
    assert_eq!(checkout.closure("run"), ["run", "target"]);
    checkout.write("compile_flags.txt", "-isystem../sdk");
    assert_eq!(checkout.closure("run"), ["run"]);
}

#[test]
fn a_macro_that_most_files_use_hides_no_definition() {
    let checkout = Checkout::new(
        "-- define.h --
        #define DEFINE_HOOKS(name) static int name; static void hook(void) {} static void shared(void) {}
        -- seen.h --
        #include \"define.h\"
        DEFINE_HOOKS(seen)
        -- far/shared.c --
        void shared(void) {}
        -- one.c --
        #include \"seen.h\"
        void one(void) { hook(); }
        -- two.c --
        void two(void) { shared(); }",
    );
    (0..600).for_each(|at| checkout.write(&format!("u{at}.c"), "#include \"define.h\"\nDEFINE_HOOKS(own)\n"));
    checkout.run("build one two");
    assert_eq!(checkout.rows("SELECT callee_file FROM built_calls ORDER BY 1"), ["far/shared.c", "seen.h"]);
}
