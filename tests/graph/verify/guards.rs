//! Conditions that must not run, functions that cannot be instrumented, and tests that misbehave.

use super::STRICT_C;
use crate::checkout::{Checkout, assert_says};

#[test]
fn an_expression_can_neither_change_nor_crash_the_program() {
    let checkout = Checkout::new(
        "-- a.c --
        #include <stdlib.h>
        #define TAKE (calls++)
        #define SECOND(list) ((list)->next->value)
        #define LIMIT (1 << 4)
        typedef unsigned small;
        struct list { int value; struct list *next; };
        int calls;
        int count(void) { return ++calls; }
        int through(void) { return count(); }
        void fill(int *p) { p[0] = 1; }
        int length(const struct list *list) { int n = 0; for (; list; list = list->next) n++; return n; }
        int f(struct list *list, int n) { return list ? n : 0; }
        int main(void) { struct list one = {1, 0}; return f(0, 0) + f(&one, 2) + calls != 2; }",
    );
    checkout.state(
        "f post n++ > 0
        f post TAKE >= 0
        f post through() > 0
        f post (fill(&n), 1)
        f post system(\"touch escaped\") == 0
        f post 1); } int g(void) { return (1
        f post ({ calls = 1; })
        f post list->missing == 1
        f post list->value == 1
        f post SECOND(list) == 1
        f post 10 / n == 5
        f post length(list) == 1
        f post (n) * (n) < LIMIT && (small)(n) < 3
        f post *(int *)(long)(n + 8192) == 0
        f pre result == 0",
    );
    assert_eq!(checkout.verify("f", STRICT_C)["tests"]["exit_code"], 0);
    // Compilers word this one in their own ways.
    let line = |line: &str| line.split_inclusive("does not compile").next().unwrap().to_owned();
    insta::assert_snapshot!(checkout.findings().lines().map(line).collect::<Vec<_>>().join("\n"));
}

#[test]
fn what_cannot_be_instrumented_is_listed_and_the_rest_runs() {
    let checkout = Checkout::new(
        "-- a.c --
        #define GETTER(name) int name(void) { return 1; }
        struct fixed { const int n; };
        GETTER(made)
        int both(int *p) { return *p = 2, 1; }
        struct fixed constant(void) { struct fixed it = {1}; return it; }
        int plain(void) { return 1; }
        int main(void) { int n; return made() + both(&n) + constant().n + plain() != 4; }",
    );
    checkout.state("made post result == 1\nboth post result == 1\nconstant post result.n == 1\nplain post result == 1");
    let report = checkout.verify("", STRICT_C);
    let reasons: Vec<_> = report["functions"].as_array().unwrap().iter().map(|it| it["skipped"].to_string()).collect();
    for (reason, expected) in
        reasons.iter().zip(["a macro makes its body", "comma expression", "does not compile", "null"])
    {
        assert_says(reason, &[expected]);
    }
    assert_eq!((&report["conditions"]["held"], &report["conditions"]["unchecked"]), (&1.into(), &3.into()));
}

#[test]
fn tests_that_fail_to_start_or_never_end_are_reported() {
    let checkout = Checkout::new("-- a.c --\nint f(void) { return 1; }\nint main(void) { while (f()); }");
    assert_says(&checkout.error("verify --run true"), &["no function to verify"]);
    checkout.state("f post result == 1");
    assert_says(&checkout.error("verify --run 'echo no such target; false'"), &["failed before", "no such target"]);
    assert_says(&checkout.error("verify --timeout 0.2 --run 'sleep 600 & sleep 600'"), &["time limit", "--timeout"]);
    assert_eq!(checkout.findings(), "f unchecked result == 1 --");
}

#[test]
fn the_copy_leads_nowhere_into_the_original() {
    let checkout = Checkout::new(
        "-- src/a.c --\nint f(void) { return 1; }\nint main(void) { return !f(); }\n-- out/CMakeCache.txt --\n-- old.o --",
    );
    std::os::unix::fs::symlink(checkout.root.join("src"), checkout.root.join("linked")).unwrap();
    checkout.state("f post result == 1");
    let report = checkout.verify("", "test ! -e out && test ! -e old.o && cd linked && cc a.c -o t && ./t");
    assert_eq!(report["conditions"]["held"], 1);
    assert!(!checkout.root.join("src/t").exists());
}

#[cfg(unix)]
#[test]
fn links_that_lead_out_can_be_read_and_nothing_is_written_through_them() {
    let checkout = Checkout::new(
        "-- a.c --
        #include \"vendor/one.h\"
        int f(void) { return ONE; }
        int main(void) { return !f(); }
        -- ../disk/build/stale.o --
        -- ../disk/vendor/one.h --
        #define ONE 1
        -- ../disk/log --
        -- ../large/small --",
    );
    let (outside, disk) = (checkout.root.parent().unwrap(), checkout.root.with_file_name("disk"));
    std::fs::File::create(outside.join("large/sparse")).unwrap().set_len(2 << 30).unwrap();
    for (link, target) in [
        ("build", disk.join("build")),
        ("vendor", "../disk/vendor".into()),
        ("log", disk.join("log")),
        ("later", disk.join("later")),
        ("soon", checkout.root.join("new")),
        ("large", "../large".into()),
        ("loop", "loop".into()),
        ("../disk/build/back", checkout.root.clone()),
        ("../disk/build/up", "..".into()),
    ] {
        std::os::unix::fs::symlink(target, checkout.root.join(link)).unwrap();
    }
    checkout.state("f post result == 1");
    let command = "test ! -e build/stale.o && for it in log later soon large/new build/back/made build/up/made; \
        do echo changed >$it || exit; done && cc a.c -o build/t && build/t";
    let output = checkout.command("verify").args(["--run", command]).output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), &["large, which a link leads to: it is too large"]);
    assert_says(&checkout.findings(), &["f held"]);
    for path in ["disk/build/t", "disk/later", "disk/made", "large/new", "project/new", "project/made"] {
        assert!(!outside.join(path).exists(), "{path}");
    }
    assert_eq!(std::fs::read(disk.join("log")).unwrap(), b"");
}

#[test]
fn a_condition_may_name_what_the_file_sees_and_its_function_does_not_use() {
    let checkout = Checkout::new(
        "-- a.h --
        #define LIMIT 9
        enum { FLOOR = 1 };
        struct depth { int metres; };
        struct site { struct depth depth; };
        struct well { struct site *site; const char *name; };
        -- other.h --
        #define UNSEEN 1
        struct other { int feet; };
        -- a.c --
        #include \"a.h\"
        int f(struct well *well) { return well != 0; }
        int main(void) { struct site site = {{5}}; struct well well = {&site, \"w\"}; return !f(&well); }",
    );
    checkout.run("build f");
    let annotate = |expr| format!("annotate f --type precondition --text '{expr}' --expr '{expr}'");
    for expr in ["well->site->depth.metres < LIMIT", "FLOOR == 1", "!strpbrk(well->name, \"xy\")"] {
        checkout.run(&annotate(expr));
    }
    for (expr, complaint) in [("UNSEEN", "no `UNSEEN`"), ("well->feet", "no member `feet`")] {
        assert_says(&checkout.error(&annotate(expr)), &[complaint]);
    }
    assert_eq!(checkout.verify("f", STRICT_C)["conditions"]["held"], 3);
}

#[test]
fn a_macro_means_what_the_active_branch_says() {
    let checkout = Checkout::new(
        "-- a.c --
        #if 1
        #define SCALED(n) ((n) * 2)
        #else
        #define SCALED(n) ((n) * 3)
        #endif
        int f(int n) { return SCALED(n); }
        int main(void) { return f(1) != 2; }",
    );
    checkout.state("f post result == SCALED(n)");
    assert_eq!(checkout.verify("f", STRICT_C)["conditions"]["held"], 1);
}
