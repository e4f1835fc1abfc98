//! `verify` as the gate of a pull request.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::checkout::{Checkout, assert_says, git};

/// The shell blocks of the gate in the manual: what the main branch runs, and the job.
fn documented() -> [&'static str; 2] {
    let manual = include_str!("../../../docs/pipelines.md").split_once("## A gate for pull requests").unwrap().1;
    let mut blocks = manual.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    [blocks.next().unwrap(), blocks.next().unwrap()]
}

/// The exit status, and all that was printed.
fn shell(folder: &Path, script: &str) -> (Option<i32>, String) {
    let programs = Path::new(env!("CARGO_BIN_EXE_focal")).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(folder).env_remove("FOCAL_DB").env_remove("FOCAL_PROJECT");
    shell
        .env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()))
        .env("REPORTS", folder.parent().unwrap());
    let output = shell.output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_documented_job_passes_a_harmless_edit_and_fails_a_regression_that_the_tests_miss() {
    let source = "#define TOP 9\nint clamp(int n) {\n    return n > TOP ? TOP : n;\n}\nint spare(void) { return 0; }\n";
    let checkout = Checkout::new(&format!(
        "-- a b.c --\n{source}-- Makefile --\ntest:\n\tcc *.c -o t && ./t\n-- test.c --
        int clamp(int);
        int main(void) {{ return clamp(3) != 3 || clamp(20) > 15; }}
        -- ../record.json --
        {{\"summary\": \"Caps.\", \"preconditions\": [], \"postconditions\": [{{\"text\": \"<&>\", \"expr\": \"result <= 9\"}}]}}"
    ));
    let [on_main, job] = documented();
    git(&checkout.root, &["init -b main"]);
    let said =
        shell(&checkout.root, &format!("focal build clamp; focal submit --function clamp ../record.json\n{on_main}"));
    assert_eq!(said.0, Some(0), "{}", said.1);
    git(&checkout.root, &["add .", "commit -m first"]);

    let outside = checkout.root.parent().unwrap();
    let pull_request = |name: &str, from: &str, to: &str| {
        let clone = outside.join(name);
        git(outside, &[&format!("clone project {name}")]);
        std::fs::write(clone.join("a b.c"), source.replace(from, to)).unwrap();
        git(&clone, &["commit -am edit"]);
        let (status, said) = shell(&clone, job);
        let sarif = std::fs::read(outside.join("focal.sarif")).unwrap();
        let mut sarif: Value = serde_json::from_slice(&sarif).unwrap_or_else(|_| panic!("{said}"));
        (status.unwrap(), said, sarif["runs"][0]["results"].take())
    };
    let (status, said, results) = pull_request("harmless", "n > TOP", "n >= TOP");
    assert_eq!((status, results.as_array().unwrap().len()), (0, 0), "{said}");
    assert_says(&said, &["checked against its last record", "held       ensures result <= 9"]);
    let (status, said, _) = pull_request("undescribed", "return 0", "return 1");
    assert_eq!(status, 0, "{said}");
    assert_says(&said, &["spare", "no condition"]);
    let (status, said, _) = pull_request("failing", ": n;", ": n - 1;");
    assert_eq!(status, 1, "{said}");

    for (name, from, to) in [("macro", "TOP 9", "TOP 10"), ("edit", "? TOP", "? TOP + 1")] {
        let (status, said, results) = pull_request(name, from, to);
        assert_eq!((status, &results[0]["ruleId"]), (1, &"regression".into()), "{said}");
        assert_says(&results[0].to_string(), &["result = 10, n = 20", r#""uri":"a%20b.c""#, r#""startLine":3"#]);
    }
    let (status, said) =
        shell(&outside.join("edit"), "focal status; focal verify --in . --run 'make test' --format junit");
    assert_eq!(status, Some(1));
    assert_says(
        &said,
        &["regression in clamp", r#"tests="4" failures="1" errors="0" skipped="2""#, "&lt;&amp;&gt;</failure>"],
    );
}

#[test]
fn a_run_with_no_instrumented_code_is_an_error_and_a_harness_gets_generated_headers() {
    let checkout = Checkout::new(
        "-- a.c --\n#include \"out/made.h\"\nint f(void) { return MADE; }
        -- out/CMakeCache.txt --\n-- out/made.h --\n#define MADE 1\n-- other.c --\nint main(void) { return 0; }",
    );
    checkout.state("f post result == 1");
    assert_says(&checkout.error("verify --run 'cc other.c -o t && ./t'"), &["no instrumented code ran", "a.c"]);
    assert_eq!(checkout.findings(), "f unchecked result == 1 --");
    checkout.run("harness f --out harness");
    let tests = std::fs::read_to_string(checkout.root.join("../harness/tests.c")).unwrap();
    checkout.write("../harness/tests.c", tests + "FOCAL_TEST(one) { FOCAL_CHECK(f() == 1); }");
    assert_says(&checkout.run("verify --harness harness"), &["held       ensures"]);
}

#[test]
fn a_status_follows_a_function_that_only_its_condition_calls() {
    let source = |extra: &str| {
        format!(
            "struct box {{ int n; }};\nint size(const struct box *p) {{ return p->n{extra}; }}\n\
             void put(struct box *p, int n) {{ p->n = n; }}\nint main(void) {{ struct box b; put(&b, 3); return 0; }}\n"
        )
    };
    let (checkout, command) = (Checkout::new(&format!("-- a.c --\n{}", source(""))), "cc a.c -o t && ./t");
    checkout.state("put post size(p) == n");
    assert_eq!(checkout.verify("put", command)["conditions"]["held"], 1);
    checkout.write("a.c", source(" + 1"));
    assert!(!checkout.run("show put").contains("held"));
    assert_eq!(checkout.verify("main --lapsed", command)["conditions"]["regressions"], 1);
    checkout.write("a.c", source(""));
    assert_eq!(checkout.verify("put", command)["conditions"]["held"], 1);
}
