//! Coverage, the two scores of mutants, and strengthening.

use serde_json::{Value, json};

use super::STRICT_C;
use crate::checkout::{Checkout, assert_says};

#[test]
fn mutants_grade_the_tests_and_the_conditions_apart() {
    let checkout = Checkout::new(
        "-- a.c --
        int strong(int a, int b) { int most = a; if (b > a) most = b; return most; }
        int weak(int a, int b) { int most = a; if (b > a) most = b; if (a == 99) most++; return most; }
        int main(void) { strong(1, 2); strong(4, 3); return weak(1, 2) + weak(4, 3) != 6; }",
    );
    checkout.state("strong post result == (a > b ? a : b)");
    checkout.run("summarize strong --llm fake");
    checkout.run("build weak");
    while let Some((_, name, ticket)) = checkout.assignment() {
        checkout.answer(&ticket, &name, &[("result > 0", "model")]);
    }
    let command = "test -f t || cc a.c -o t; ./t";
    let report = checkout.verify("--mutants 9 --strengthen", command);
    let outcomes = |at: usize| -> Vec<_> {
        let mutants = report["functions"][at]["mutants"].as_array().unwrap().iter();
        mutants.map(|it| format!("{} {} {}", it["change"], it["outcome"], it["killed"]).replace('"', "")).collect()
    };
    assert_eq!(
        outcomes(0),
        [
            "`b > a` is flipped caught false",
            "`b > a` has its bound lowered by 1 missed false",
            "`most = b` is dropped caught false"
        ]
    );
    assert_eq!(
        outcomes(1)[2..],
        ["`most = b` is dropped missed true", "`a == 99` is flipped missed true", "`most++` is dropped unreached null"]
    );
    assert_eq!(
        report["mutants"],
        json!({"total": 8, "reached": 7, "caught": 2, "share_caught": 2.0 / 7.0, "killed": 3, "share_killed": 3.0 / 7.0})
    );
    let shown: Value = serde_json::from_str(&checkout.run("show weak --json")).unwrap();
    assert_eq!((shown["surviving_mutants"].as_array().unwrap().len(), &shown["coverage"]["lines"]), (4, &1.into()));

    assert_says(&checkout.run("status"), &["crashes of 2 functions"]);
    let mut questions = Vec::new();
    while let Some((question, name, ticket)) = checkout.assignment() {
        checkout.answer(&ticket, &name, &[("result >= a && result >= b", "model")]);
        questions.push(question);
    }
    assert_eq!(questions.len(), 2);
    assert_says(&questions.concat(), &["`most = b` is dropped", "`a == 99` is flipped", "in: int weak("]);
    let failing = checkout.verify("weak --mutants 9", &format!("{command}; false"));
    assert_eq!((&failing["mutants"]["share_killed"], &failing["mutants"]["caught"]), (&Value::Null, &2.into()));
    assert_eq!(checkout.assignment(), None);
}

#[test]
fn coverage_has_each_line_and_each_way_of_a_test() {
    let checkout = Checkout::new(
        "-- a.c --
        #define SWAP(a, b) { int was = a; a = b; b = was; }
        int f(int a, int b) {
            const int limit = sizeof(int) > 2 ? 9 : 8;
            int n = a > limit ? limit : a;
            if (a > 0 && !(b > 0 || b < -9))
                SWAP(a, b)
            else if (a < -5)
                return -1;
            switch (n) {
            case 1:
            case 2:
                n++;
                break;
            default:
                n--;
            }
            while (1) if (n++ > 3) break;
            return n + a;
        }
        int main(void) { return f(1, 1) != 6 || __LINE__ != 20; }",
    );
    checkout.state("f post result == 6");
    for command in [STRICT_C, "c++ -x c++ -Wall -Wextra -Werror a.c -o t && ./t"] {
        let report = checkout.verify("--coverage", command);
        let coverage = &report["functions"][0]["coverage"];
        assert_eq!((&report["conditions"]["held"], &report["tests"]["exit_code"]), (&1.into(), &0.into()));
        assert_eq!((&coverage["lines"], &coverage["unreached_lines"]), (&12.into(), &json!([6, 8, 15])), "{report}");
        let branches = coverage["branches"].as_array().unwrap();
        let taken = branches.iter().filter(|it| it["is_taken"] == true);
        let taken = taken.map(|it| format!("{} {} {}", it["line"], it["condition"], it["direction"]).replace('"', ""));
        let expected = "4 a > limit false, 5 a > 0 true, 5 b > 0 true, 7 a < -5 false, 10 n == 1 true, \
            17 n++ > 3 true, 17 n++ > 3 false";
        assert_eq!((Vec::from_iter(taken).join(", "), branches.len()), (expected.into(), 15));
    }
}
