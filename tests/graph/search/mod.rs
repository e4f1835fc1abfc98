//! `search` by keywords, with no model.

mod vectors;

use serde_json::Value;

use crate::checkout::{Checkout, assert_says};

const SAMPLE: &str = "
-- net/timer.h --
// Doubles the pause after each unanswered attempt.
int NextDelay(int delay);
-- net/timer.c --
#include \"timer.h\"
int NextDelay(int delay) { return delay * 2; }

// Forgets every pending alarm.
void TimerWheelReset(void) { NextDelay(0); }
-- store/range.c --
#include <assert.h>
typedef struct Range { int UsedLength; } Range;
int RangeIsEmpty(Range *range) {
    assert(range != 0);
    return range->UsedLength == 0;
}
";

fn names(report: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(report).unwrap();
    report["hits"].as_array().unwrap().iter().map(|hit| hit["name"].as_str().unwrap().to_owned()).collect()
}

fn found(checkout: &Checkout, arguments: &str) -> Vec<String> {
    names(&checkout.run(&format!("search --json {arguments}")))
}

#[test]
fn names_comments_and_code_are_searched_by_their_words() {
    let checkout = Checkout::new(SAMPLE);
    assert_eq!(checkout.run("search resetting the wheel"), "net/timer.c:5: function TimerWheelReset\n");
    assert_eq!(found(&checkout, "'where are alarms forgotten?'"), ["TimerWheelReset"]);
    assert_eq!(found(&checkout, "unanswered"), ["NextDelay"]);
    assert_eq!(found(&checkout, "nextdelay"), ["NextDelay"]);
    assert_eq!(found(&checkout, "NextDelay"), ["NextDelay", "TimerWheelReset"]);
    assert_eq!(found(&checkout, "used --kind struct"), ["Range"]);
    assert_eq!(found(&checkout, "return --file net"), ["NextDelay"]);
    assert_eq!(found(&checkout, "int --limit 2").len(), 2);
    assert_eq!(checkout.run("search giraffe"), "nothing matches\n");
}

#[test]
fn the_product_comes_before_its_tests() {
    let function = |name: &str| format!("// Drains the queue.\nvoid {name}(void) {{}}\n");
    let checkout = Checkout::new("");
    checkout.write("tests/a.c", function("Short"));
    checkout.write("source/a.c", function("WithSomeMoreWords"));
    assert_eq!(found(&checkout, "drain"), ["WithSomeMoreWords", "Short"]);
}

#[test]
fn punctuation_is_text_and_mistakes_are_explained() {
    let checkout = Checkout::new(SAMPLE);
    for query in ["range->UsedLength", "\"empty", "empty*", "NEAR(empty", "name:empty", "NOT empty", "^empty; --"] {
        assert!(found(&checkout, &format!("'{query}'")).contains(&"RangeIsEmpty".into()), "{query}");
    }
    assert_eq!(found(&checkout, "'*\"()_'"), [""; 0]);
    assert_says(&checkout.failure(2, "search ' '"), &["empty"]);
    assert_says(&checkout.failure(2, "search x --kind field"), &["function, method"]);
    assert_says(&checkout.error("search x --file nowhere.c"), &["no indexed file"]);
}

#[test]
fn a_search_follows_edits_that_other_commands_saw_first() {
    let checkout = Checkout::new(SAMPLE);
    checkout.run("index");
    assert_eq!(checkout.rows("SELECT count(*) FROM search_documents"), ["0"]);
    assert_eq!(found(&checkout, "unanswered"), ["NextDelay"]);

    checkout.write("net/timer.h", "// Backs off exponentially.\nint NextDelay(int delay);\n");
    checkout.run("index");
    assert_eq!(found(&checkout, "unanswered"), [""; 0]);
    assert_eq!(found(&checkout, "exponential"), ["NextDelay"]);
    checkout.write("net/timer.h", "");
    assert_eq!(found(&checkout, "exponential"), [""; 0]);

    checkout.write(
        "net/timer.c",
        "\n\n\n\n\n\n// Forgets every pending alarm.\nvoid TimerWheelReset(void) { NextDelay(0); }\n",
    );
    assert_eq!(checkout.run("search alarm"), "net/timer.c:8: function TimerWheelReset\n");
    std::fs::remove_file(checkout.root.join("net/timer.c")).unwrap();
    assert_eq!(found(&checkout, "alarm"), [""; 0]);
    assert_eq!(checkout.rows("SELECT count(*) FROM search_words"), ["2"]);
}

#[test]
fn summaries_and_conditions_are_searched_while_they_are_current() {
    let checkout = Checkout::new(SAMPLE);
    assert_eq!(found(&checkout, "fake"), [""; 0]);
    checkout.run("summarize RangeIsEmpty --llm fake");
    assert_says(&checkout.run("search fake"), &["function RangeIsEmpty\n    [fake] RangeIsEmpty"]);
    checkout.run("annotate RangeIsEmpty --type precondition --text 'the caller holds the mutex'");
    assert_eq!(found(&checkout, "mutex"), ["RangeIsEmpty"]);
    checkout.write("store/range.c", "int RangeIsEmpty(void) { return 1; }\n");
    assert_eq!(found(&checkout, "fake"), [""; 0]);
}

#[test]
fn roll_ups_are_searched_while_they_are_current() {
    let checkout = Checkout::new(SAMPLE);
    checkout.write("net/clock.cc", "class Clock {\n  int Now() { return 1; }\n};\n");
    checkout.run("summarize --all --llm fake");
    assert_says(&checkout.run("search net --kind folder"), &["folder net\n    [fake]"]);
    let classes = checkout.run("search clock --kind class");
    assert!(
        classes.starts_with("net/clock.cc:1: class Clock\n    [fake]") && classes.lines().count() == 2,
        "{classes}"
    );
    assert_eq!(found(&checkout, "fake --kind file --file store"), ["store/range.c"]);
    checkout.write("store/range.c", "int RangeIsEmpty(void) { return 1; }\n");
    assert_eq!(found(&checkout, "fake --kind file --file store"), [""; 0]);
}
