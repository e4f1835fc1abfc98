//! Every word of `symbols.type` gets through the commands that list symbols, whichever language it comes from.

use serde_json::Value;

use super::Checkout;

const SOURCE: &str = "struct Drawable { void draw() {} };\nstruct Pen { int ink; };\nstruct PenImpl { void fill() {} };\n\
                      struct Users { int email; };\nint active, by_email;\nvoid audit() {}\nvoid nightly() { audit(); }\n\
                      void home() { audit(); }\nstruct Billing { static int rate; };\n";

/// Each symbol, the type that it is given, and the kind of its node in an export.
const RETYPED: &[(&str, &str, &str)] = &[
    ("Drawable", "interface", "class"),
    ("PenImpl", "impl", "class"),
    ("Users", "table", "table"),
    ("active", "view", "table"),
    ("by_email", "index", "table"),
    ("audit", "trigger", "trigger"),
    ("nightly", "event", "trigger"),
    ("home", "route", "route"),
    ("Billing", "module", "module"),
];

/// An index of C++ with its types changed, so that the test needs no optional grammar.
fn retyped() -> Checkout {
    let checkout = Checkout(tempfile::tempdir().unwrap());
    checkout.edit("a.cc", |_| SOURCE.into());
    checkout.text("index");
    let db = rusqlite::Connection::open(checkout.0.path().join(".focal/focal.db")).unwrap();
    for (name, kind, _) in RETYPED {
        assert_eq!(db.execute("UPDATE symbol_rows SET type = ? WHERE name = ?", [kind, name]), Ok(1));
    }
    db.execute("UPDATE symbol_rows SET qualified_name = 'Pen' WHERE type = 'impl'", []).unwrap();
    checkout
}

#[test]
fn list_search_and_export_have_every_type() {
    let checkout = retyped();
    let lines: Vec<Value> = checkout.text("export").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (name, kind, node) in RETYPED {
        assert_eq!(checkout.json(&format!("list --kind {kind}"))["symbols"][0]["name"], *name);
        assert_eq!(checkout.json(&format!("search {name} --kind {kind}"))["hits"][0]["name"], *name);
        assert!(lines.iter().any(|line| line["kind"] == *node && line["properties"]["type"] == *kind), "{kind}");
    }
    let count = |kind: &str| lines.iter().filter(|line| line["kind"] == kind).count();
    assert_eq!(["CALLS", "HAS_METHOD"].map(count), [2, 2]);
}

#[test]
fn an_interface_and_an_impl_roll_up_their_methods() {
    let checkout = retyped();
    checkout.text("summarize --all --llm fake");
    assert!(checkout.text("show Drawable").contains("method Drawable::draw: [fake]"));
    assert!(checkout.text("show Pen").starts_with("struct Pen"));
    assert_eq!(checkout.count("rollups WHERE kind = 'impl' AND summary LIKE '%fill%'"), 1);
}
