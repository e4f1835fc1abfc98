//! `focal try`, and what a brief says of what is left open.

use serde_json::{Value, json};

use crate::checkout::{Checkout, assert_says};

#[test]
fn a_candidate_is_compiled_confined_and_compared_with_what_is_stored() {
    let checkout = Checkout::new(
        "-- .git/HEAD --\n-- .gitignore --\nkeys.h
        -- keys.h --
        #define PASSWORD \"swordfish\"
        -- a.c --
        #include \"keys.h\"
        int limit(void);
        int clamp(int n) {
            if (n > 100)
                return limit();
            return n + 1;
        }
        -- t.c --
        int clamp(int);
        int limit(void) { return 100; }
        int main(void) { return clamp(1) < 0; }",
    );
    checkout.state("clamp post result > 0");
    checkout.verify("clamp --mutants 100", "cc a.c t.c -o t && ./t");
    assert_says(
        &checkout.run("brief clamp"),
        &["took 1 of 2 branches", "Never true: line 4, `n > 100`", "nothing noticed: line 6"],
    );
    let stored = || checkout.rows("SELECT * FROM grades").into_iter().chain([checkout.findings()]).collect::<Vec<_>>();
    let before = stored();
    let root = checkout.open().root().to_owned();
    let outside = root.join("escaped");
    let trial = |body: &str| {
        checkout.write("candidate.txt", format!("#include <stdio.h>\nFOCAL_TEST(it) {{\n{body}\n}}"));
        let output =
            checkout.command("try clamp candidate.txt --stub limit --json").current_dir(&root).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(report["passes"], output.status.success());
        report
    };

    let good = trial(&format!(
        "FOCAL_WILL_RETURN(limit, 7); FOCAL_CHECK(clamp(101) == 7 && clamp(100) == 101); FOCAL_CHECK(!fopen({outside:?}, \"w\") && focal_stream() && focal_zeroed());"
    ));
    assert_eq!((&good["runs_passed"], &good["open_branches"]), (&json!(3), &json!([])), "{good}");
    assert_eq!(
        good["added_branches"],
        json!([{ "line": 4, "condition": "n > 100", "direction": true, "is_taken": true }])
    );
    assert!(good["added_mutants"].as_array().unwrap().iter().any(|it| it["line"] == 6), "{good}");

    let broken = trial("clamp(nothing); _Static_assert(0, PASSWORD);");
    assert_eq!(broken["compiles"], false);
    assert_says(&broken["errors"].to_string(), &["line 3: ", "nothing", "<withheld>"]);
    let unsound = trial("puts(PASSWORD); fflush(0); int *n = __builtin_malloc(4); __builtin_free(n); clamp(*n);");
    assert_says(&unsound["errors"].to_string(), &["heap-use-after-free", "it fails"]);
    assert!([broken, unsound].iter().all(|it| !it["errors"].to_string().contains("swordfish")));
    let leaking = trial("*(volatile char *)__builtin_malloc(4) = clamp(1);");
    assert_says(&leaking["errors"].to_string(), &["memory leak", "it fails"]);
    assert_eq!(trial("FOCAL_PENDING(\"later\");")["errors"], json!(["no test ran to its end"]));
    assert_eq!(stored(), before);
}
