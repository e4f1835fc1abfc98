//! What a record states of pointer parameters.

use serde_json::{Value, json};

use super::Checkout;

fn copier() -> Checkout {
    let checkout = Checkout::new();
    checkout.edit("copy.c", |_| {
        "int twice(int n) { return 2 * n; }\nvoid copy(char *to, const char *from, int room) { *to = *from + twice(room); }\n".into()
    });
    checkout.text("build copy");
    checkout
}

fn record(arguments: &Value) -> String {
    json!({"summary": "Copies.", "preconditions": [], "postconditions": [], "arguments": arguments}).to_string()
}

#[test]
fn arguments_are_asked_for_checked_shown_and_exported() {
    let checkout = copier();
    let is_asked = || {
        let assignment = &checkout.json("next")["assignments"][0];
        let in_prompt = assignment["prompt"].as_str().unwrap().contains("\"arguments\"");
        assert_eq!(in_prompt, assignment["schema"]["properties"].get("arguments").is_some());
        in_prompt
    };
    assert!(!is_asked());
    assert_eq!(checkout.submit("--function twice", &record(&json!([])).replace("Copies", "Doubles")).0, 0);
    assert!(checkout.json("show twice").get("arguments").is_none());
    assert!(is_asked());

    for (wrong, complaint) in [
        (json!([{"name": "dest", "capacity": "room"}]), "must have that name"),
        (json!([{"name": "to", "capacity": "size"}]), "its capacity must be"),
        (json!([{"name": "to", "may_alias": "to"}]), "may_alias must be"),
        (json!([{"name": "to", "ownership": "steals"}]), "steals"),
        (json!([{"name": "to", "capacity": 4}, {"name": "to", "capacity": 5}]), "twice"),
    ] {
        let (status, report) = checkout.submit("--function copy", &record(&wrong));
        assert!(status == 1 && report["complaints"][0].as_str().unwrap().contains(complaint), "{report}");
    }
    let stated = json!([
        {"name": "to", "capacity": "room", "ownership": "keeps", "may_alias": "from"},
        {"name": "from", "capacity": "string", "may_be_null": false},
    ]);
    assert_eq!(checkout.submit("--function copy", &record(&stated)).0, 0);
    assert!(checkout.text("show copy").contains("- to: capacity room; the function keeps it; may alias from"));

    let other = copier();
    let export = other.0.path().join("records.jsonl");
    checkout.text(&format!("export --records-only --out {}", export.display()));
    other.text(&format!("import {}", export.display()));
    assert_eq!(other.json("show copy")["arguments"], stated);

    checkout.edit("copy.c", |text| text.replace("*from +", "*from -"));
    assert!(checkout.json("next")["assignments"][0]["prompt"].as_str().unwrap().contains("capacity room"));
}
