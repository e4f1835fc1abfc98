//! `callers`, `callees`, `path`, `list`, `link` and `unlink`.

use serde_json::Value;

use crate::checkout::{Checkout, assert_says};

const PROJECT: &str = "\
-- src/a.c --
#define LEAF() leaf()
struct point { int x; };
void leaf(void) { puts(\"\"); }
void middle(void) { LEAF(); top(); }
void top(void) { middle(); }
void *taken(void) { return leaf; }
void above_taken(void) { taken(); }
static void twin(void) { leaf(); }
-- lib/b.c --
static void twin(void) {}
void dispatch(void (*first)(void), void (*second)(void)) {
    first();
    second();
}
";

fn lines(checkout: &Checkout, arguments: &str) -> Vec<String> {
    checkout.run(arguments).lines().map(String::from).collect()
}

fn json(checkout: &Checkout, arguments: &str) -> Value {
    serde_json::from_str(&checkout.run(&format!("{arguments} --json"))).unwrap()
}

#[test]
fn callers_go_round_a_cycle_once_and_not_through_a_reference() {
    let checkout = Checkout::new(PROJECT);
    let near =
        ["src/a.c:4: middle -> leaf (via LEAF)", "src/a.c:6: taken -> leaf (reference)", "src/a.c:8: twin -> leaf"];
    assert_eq!(lines(&checkout, "callers leaf"), near);
    let far = ["  src/a.c:5: top -> middle", "    src/a.c:4: middle -> top"];
    assert_eq!(lines(&checkout, "callers leaf --depth 99"), [&near[..], &far].concat());
}

#[test]
fn callees_follow_an_edit_and_tell_namesakes_apart() {
    let checkout = Checkout::new(PROJECT);
    assert_says(&checkout.error("callees twin"), &["src/a.c:8", "lib/b.c:1", "--file"]);
    assert_says(&checkout.error("callees midle"), &["did you mean middle"]);
    let expected = ["src/a.c:8: twin -> leaf", "  src/a.c:3: leaf -> puts (external)"];
    assert_eq!(lines(&checkout, "callees twin --file a.c --depth 2"), expected);
    assert_says(&checkout.run("callees lib/b.c:1"), &["calls nothing"]);
    checkout.write("lib/b.c", "static void twin(void) { top(); }");
    assert_eq!(json(&checkout, "callees lib/b.c:1")["calls"][0]["callee"]["file"], "src/a.c");
}

#[test]
fn a_path_is_a_chain_of_calls() {
    let checkout = Checkout::new(PROJECT);
    assert_eq!(lines(&checkout, "path top leaf"), ["src/a.c:5: top -> middle", "src/a.c:4: middle -> leaf (via LEAF)"]);
    assert_eq!(lines(&checkout, "path top top"), ["src/a.c:5: top -> middle", "src/a.c:4: middle -> top"]);
    let none = checkout.command("path above_taken leaf").output().unwrap();
    assert_eq!(none.status.code(), Some(1));
    assert_says(&String::from_utf8_lossy(&none.stdout), &["no known calls"]);
}

#[test]
fn list_filters_and_says_when_it_cuts() {
    let checkout = Checkout::new(PROJECT);
    assert_eq!(lines(&checkout, "list --kind macro,struct"), ["src/a.c:1: macro LEAF", "src/a.c:2: struct point"]);
    for file in ["lib", "./lib/", "b.c"] {
        assert_eq!(lines(&checkout, &format!("list 't*' --file {file}")), ["lib/b.c:1: function twin"]);
    }
    assert_says(&checkout.run("list twin --limit 1"), &["lib/b.c", "cut after 1"]);
    assert_eq!(json(&checkout, "list twin --limit 2 --file .")["is_truncated"], false);
    assert_says(&checkout.failure(2, "list --kind func"), &["`func`", "function, method"]);
    assert_says(&checkout.error("list --file li"), &["no indexed file"]);
}

#[test]
fn hints_lists_the_open_ones_by_file_and_says_when_it_is_cut() {
    let checkout = Checkout::new(
        "-- a.c --\nvoid leaf(void) {}\nvoid run(void (*next)(void)) { next(); }\n-- web/b.py --\ndef go(key): TABLE[key]()\n",
    );
    let listed = |flags: &str| {
        let report = json(&checkout, &format!("hints {flags}"));
        let kinds = report["hints"].as_array().unwrap().iter().map(|hint| hint["kind"].as_str().unwrap());
        format!("{}; {}", kinds.collect::<Vec<_>>().join(" "), report["is_truncated"])
    };
    assert_eq!(listed("--limit 0"), "dynamic_call string_key_dispatch; false");
    assert_eq!(listed("--limit 1"), "dynamic_call; true");
    assert_eq!(listed("--file web"), "string_key_dispatch; false");
    assert_says(&checkout.run("hints"), &["a.c:2: next", "web/b.py:1: TABLE[key]"]);
    checkout.run(&format!("link --hint {} --to leaf", json(&checkout, "hints")["hints"][0]["id"]));
    assert_says(&checkout.run("hints --file a.c"), &["no hint is open"]);
}

#[test]
fn a_link_settles_a_hint_and_closures_follow_it() {
    let checkout = Checkout::new(PROJECT);
    checkout.run("build dispatch");
    let hints = json(&checkout, "callees dispatch")["hints"].clone();
    for hint in [0, 1] {
        checkout.run(&format!("link --hint {} --to leaf --origin model", hints[hint]["id"]));
    }
    let built = || checkout.rows("SELECT name FROM functions");
    assert_eq!(built(), ["dispatch", "leaf"]);
    // A change of target rebuilds everything.
    checkout.run("index --target windows");
    assert_eq!(built(), ["dispatch", "leaf"]);
    assert_eq!(checkout.rows("SELECT call_line, origin FROM calls WHERE origin != 'source'"), ["3 model", "4 model"]);

    checkout.run(&format!("unlink --hint {}", hints[0]["id"]));
    assert_eq!(checkout.rows("SELECT expression, resolved FROM connection_hints"), ["first 0", "second 1"]);
    checkout.run("unlink --from dispatch --to leaf");
    assert_eq!(built(), ["dispatch"]);
    assert_says(&checkout.error("unlink --from top --to middle"), &["no such link"]);
    assert_says(&checkout.error("link --hint 7 --to leaf"), &["no hint has the id 7"]);
}

#[test]
fn a_link_waits_for_a_callee_that_is_gone() {
    let checkout = Checkout::new("-- a.c --\nvoid a(void) {}\n-- b.c --\nvoid b(void) {}");
    checkout.run("link --from a --to b");
    checkout.run("build a");
    for (text, callees, built) in [("int x;", "calls nothing", "a"), ("void b(void) {}", "manual link", "a b")] {
        checkout.write("b.c", text);
        assert_says(&checkout.run("callees a"), &[callees]);
        assert_eq!(checkout.rows("SELECT name FROM functions").join(" "), built);
    }
}
