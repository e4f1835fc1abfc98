//! What each language besides C and C++ has beyond its call graph, which `tests/cases` holds.

#[cfg(feature = "csharp")]
mod csharp;
#[cfg(feature = "go")]
mod go;
#[cfg(feature = "objc")]
mod objc;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "ruby")]
mod ruby;
#[cfg(feature = "rust")]
mod rust;
#[cfg(feature = "javascript")]
mod script;
#[cfg(feature = "default")]
mod slices;
#[cfg(feature = "sql")]
mod sql;
#[cfg(feature = "swift")]
mod swift;

use crate::checkout::{Checkout, assert_says, sections};

const HINTS: &str = "SELECT type, expression FROM connection_hints";
const ROUTES: &str = "SELECT name, extra_json ->> 'handler', iif(extra_json ->> 'handler_id', 'found', 'missing'),
    extra_json -> 'middleware' FROM symbols WHERE type = 'route'";

/// Each edit must change the results for `run` or the index, to what a new database gives. An empty text removes the file.
#[track_caller]
fn assert_refreshes(checkout: &Checkout, edits: &[(&str, impl AsRef<str>)]) {
    let state = || {
        checkout.run("index");
        checkout.run("build run");
        [
            "SELECT caller_id, callee_id, callee_name, call_line, connection_type FROM calls",
            "SELECT * FROM symbols",
            "SELECT * FROM connection_hints",
            "SELECT * FROM imports",
            "SELECT * FROM relations",
            "SELECT * FROM call_edges",
            "SELECT qualified_name, start_line, fingerprint FROM built_functions",
        ]
        .map(|query| checkout.rows(query))
    };
    let mut before = state();
    for (file, text) in edits.iter().map(|(file, text)| (file, text.as_ref())) {
        match text {
            "" => std::fs::remove_file(checkout.root.join(file)).unwrap(),
            text => checkout.write(file, text),
        }
        let refreshed = state();
        checkout.forget();
        assert_eq!(refreshed, state(), "after writing {file}: {text}");
        assert_ne!(refreshed, before, "after writing {file}: {text}");
        before = refreshed;
    }
}

/// A project with a function `take`, which takes "money" out, has the parameter `amount`, and compares it with `> 0`.
struct Bank {
    files: &'static str,
    shown: &'static [&'static str],
    briefed: &'static [&'static str],
    /// A postcondition that is accepted, and one with a side effect.
    conditions: [&'static str; 2],
}

impl Bank {
    #[track_caller]
    fn assert_is_served(&self, take: &str) {
        let checkout = Checkout::new(self.files);
        checkout.run(&format!("summarize {take} --llm fake"));
        assert_says(&checkout.run(&format!("show {take}")), self.shown);
        assert_says(&checkout.run(&format!("brief {take}")), self.briefed);
        assert_says(&checkout.run("search money").to_lowercase(), &["take"]);
        assert_says(&checkout.error(&format!("harness {take} --out h")), &["not C or C++"]);
        assert_says(&checkout.error(&format!("verify {take} --run true")), &["not C or C++"]);

        let annotate = |expr: &str| format!("annotate {take} --type postcondition --text t --expr '{expr}'");
        checkout.run(&annotate(self.conditions[0]));
        for (expr, problem) in
            [(self.conditions[1], "side effect"), ("ghost > 0", "no `ghost`"), ("amount >", "not one")]
        {
            assert_says(&checkout.error(&annotate(expr)), &[problem]);
        }

        let stale_after = |edit: fn(&str) -> String| {
            sections(self.files).into_iter().for_each(|(name, text)| checkout.write(name, edit(&text)));
            checkout.run("status");
            checkout.rows("SELECT qualified_name FROM functions WHERE state != 'done'").len()
        };
        assert_eq!(stale_after(|text| format!("\n\n{}", text.replace("    ", "\t"))), 0);
        assert_eq!(stale_after(|text| text.replace("> 0", ">= 0")), 1);
        assert_eq!(stale_after(|text| text.replace("money", "cash")), 1);
        assert_eq!(stale_after(|text| text.into()), 0);
    }

    /// Each file cut short at many places, and one with very deep code between `around`.
    #[track_caller]
    fn assert_survives_damage(&self, around: [&str; 2]) {
        let checkout = Checkout::new("");
        for (name, text) in sections(self.files) {
            (0..text.len()).step_by(7).for_each(|end| checkout.write(&format!("{end}/{name}"), &text[..end]));
        }
        let (name, [before, after]) = (format!("deep/{}", sections(self.files)[0].0), around);
        checkout.write(&name, format!("{before}{}1{}{after}", "f(\n".repeat(5000), ")".repeat(5000)));
        checkout.run("index");
        assert_says(&checkout.status_of(&name), &["nested deeper"]);
        assert_says(&checkout.rows("SELECT reason FROM file_manifest").join("\n"), &["syntax error"]);
    }
}
