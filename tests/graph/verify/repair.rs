//! What follows a violation: repair by the model, or a suspected bug.

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::STRICT_C;
use crate::checkout::{Checkout, assert_says};

impl Checkout {
    /// The next assignment, as JSON text, with its function's name and its ticket.
    pub(super) fn assignment(&self) -> Option<(String, String, String)> {
        let next: Value = serde_json::from_str(&self.run("next --json")).unwrap();
        let it = next["assignments"].get(0)?;
        Some((it.to_string(), it["name"].as_str().unwrap().into(), it["ticket"].as_str().unwrap().into()))
    }

    /// What `submit` prints of a record with these postconditions and origins.
    pub(super) fn answer(&self, ticket: &str, summary: &str, claims: &[(&str, &str)]) -> String {
        let claims: Vec<_> =
            claims.iter().map(|(expr, origin)| json!({"text": expr, "expr": expr, "origin": origin})).collect();
        self.reply(ticket, &json!({"summary": summary, "preconditions": [], "postconditions": claims}))
    }

    fn reply(&self, ticket: &str, record: &Value) -> String {
        self.write("../record.json", record.to_string());
        String::from_utf8(self.command(&format!("submit --ticket {ticket} record.json")).output().unwrap().stdout)
            .unwrap()
    }
}

#[test]
fn a_wrong_guess_is_repaired_and_a_broken_promise_stays() {
    let checkout = Checkout::new(
        "-- a.c --
        /** Never returns a negative number. */
        int less(int n) { return n - 1; }
        int main(void) { return less(0) + less(2); }",
    );
    checkout.run("build main");
    checkout.answer(
        &checkout.assignment().unwrap().2,
        "Adds.",
        &[("result == n + 1", "model"), ("result >= 0", "doc")],
    );
    checkout.answer(&checkout.assignment().unwrap().2, "Runs.", &[]);
    assert_eq!(checkout.verify("", STRICT_C)["conditions"]["suspected_bugs"], 1);
    assert_eq!(checkout.rows("SELECT name, state, summary FROM functions"), ["less refuted Adds.", "main done Runs."]);
    assert_says(
        &checkout.run("show less"),
        &["SUSPECTED BUG: false in 1 of 2 checks, first at line 2 with result = -1, n = 0"],
    );
    let brief: Value = serde_json::from_str(&checkout.run("brief less --json")).unwrap();
    assert_eq!(
        (&brief["record"]["postconditions"], brief["record"]["violated"].as_array().unwrap().len()),
        (&json!([]), 2)
    );
    assert_says(
        &checkout.run("brief less"),
        &["do not assert it: `result >= 0` (doc, violated, a suspected bug)", "`n = 0`"],
    );
    checkout.run("summarize --llm fake");

    let (question, name, ticket) = checkout.assignment().unwrap();
    assert_eq!(name, "less");
    assert_says(&question, &["[result == n + 1] was false in 2 of 2 checks, first at line 2 with result = -1, n = 0"]);
    assert_says(&checkout.answer(&ticket, "Adds.", &[("result == n + 1", "model")]), &["rejected", "running the code"]);
    assert_says(&checkout.answer(&ticket, "Subtracts.", &[("result == n - 1", "model")]), &["accepted"]);
    let (question, name, ticket) = checkout.assignment().unwrap();
    assert!(name == "main" && question.contains("result == n - 1") && !question.contains("result >= 0"), "{question}");
    checkout.answer(&ticket, "Runs.", &[]);
    assert_eq!(checkout.assignment(), None);

    checkout.verify("", STRICT_C);
    assert_eq!(
        checkout.rows("SELECT origin, status, expr FROM postconditions"),
        ["doc violated result >= 0", "model held result == n - 1"]
    );
    assert_eq!(checkout.rows("SELECT DISTINCT state FROM functions"), ["done"]);
    assert_says(&checkout.run("show less"), &["In an earlier record", "result == n + 1", "false in 2 of 2 checks"]);
}

#[test]
fn code_that_a_repair_blames_stays_a_suspected_bug_until_it_is_dismissed() {
    let checkout =
        Checkout::new("-- a.c --\nint less(int n) { return n - 1; }\nint main(void) { return less(0) + less(2); }");
    checkout.run("build less");
    checkout.answer(&checkout.assignment().unwrap().2, "Subtracts.", &[("result >= 0", "model")]);
    checkout.verify("", STRICT_C);
    let (question, _, ticket) = checkout.assignment().unwrap();
    assert_says(&question, &["code_is_wrong"]);
    let blame =
        |about| json!({"confirms_previous": true, "code_is_wrong": [{"about": about, "reason": "It skips zero."}]});
    assert_says(&checkout.reply(&ticket, &blame("other")), &["rejected", "`other`"]);
    assert_says(&checkout.reply(&ticket, &blame("result >= 0")), &["accepted"]);
    assert_eq!(checkout.assignment(), None);

    checkout.verify("", STRICT_C);
    checkout.run("export --out records.jsonl");
    checkout.forget();
    checkout.run("import records.jsonl");
    checkout.run("report --out page.html");
    let page = std::fs::read_to_string(checkout.root.with_file_name("page.html")).unwrap();
    for view in ["status", "show less", "brief less"].map(|command| checkout.run(command)).iter().chain([&page]) {
        assert_says(&view.to_lowercase(), &["suspected bug", "it skips zero.", "n = 0"]);
    }
    assert_eq!(checkout.assignment(), None);

    checkout.run("dismiss less");
    assert!(!checkout.run("status").contains("suspected bug"));
    let (question, _, ticket) = checkout.assignment().unwrap();
    assert_says(&question, &["A user has found the code to be right"]);
    assert_says(&checkout.reply(&ticket, &blame("result >= 0")), &["rejected"]);
}

#[test]
fn a_crash_is_answered_once_by_a_precondition_or_as_a_bug() {
    let checkout = Checkout::new("-- a.c --\nint part(int *p, int n) { return *p / n; }");
    checkout.run("build part");
    checkout.answer(&checkout.assignment().unwrap().2, "Divides.", &[]);
    let crash = |cause: &str| {
        let sql =
            "INSERT INTO feedback SELECT function_id, version, 'crash', ?, 'part(0, 0);', 'open', NULL FROM standings";
        checkout.connect().execute(sql, [cause]).unwrap();
        checkout.connect().execute("DELETE FROM metadata WHERE key = 'queue'", []).unwrap();
    };
    crash("a null pointer");
    let early = checkout.assignment().unwrap().2;
    crash("a division by zero");
    assert_says(&checkout.reply(&early, &json!({"confirms_previous": true})), &["obsolete"]);

    let (question, _, ticket) = checkout.assignment().unwrap();
    assert_says(&question, &["[a null pointer]", "[a division by zero]", "part(0, 0);"]);
    assert_says(&checkout.reply(&ticket, &json!({"confirms_previous": true})), &["rejected", "did not answer"]);
    let record = json!({
        "summary": "Divides.",
        "preconditions": [{"text": "There is a number.", "expr": "p != NULL"}],
        "postconditions": [],
        "code_is_wrong": [{"about": "a division by zero", "reason": "It should test n."}],
    });
    assert_says(&checkout.reply(&ticket, &record), &["accepted"]);
    assert_eq!(checkout.assignment(), None);
    for view in ["status", "show part", "brief part"].map(|command| checkout.run(command)) {
        assert_says(&view, &["a division by zero", "It should test n.", "part(0, 0);"]);
        assert!(!view.contains("a null pointer"), "{view}");
    }
    checkout.write("a.c", "int part(int *p, int n) { return n ? *p / n : 0; }");
    assert!(!checkout.run("status").contains("suspected bug"));
}

/// The cycle is too large for one request, so each member has two passes.
#[tokio::test]
async fn summarize_puts_each_piece_of_feedback_once_even_in_a_cycle() {
    let step = |at: usize| format!("int f{at}(int n) {{ return n > 0 ? f{}(n - 1) : -1; }}\n", (at + 1) % 5);
    let functions: String = (0..5).map(step).collect();
    let checkout = Checkout::new(&format!(
        "-- a.c --\nint f1(int), f2(int), f3(int), f4(int);\n{functions}int main(void) {{ return f0(5) != -1; }}"
    ));
    let respond = |request: &Request| {
        let question = String::from_utf8_lossy(&request.body);
        let name = &question.split_once("record of the function `").unwrap().1[..2];
        let record = if question.contains("Decide for each") {
            json!({"confirms_previous": true, "code_is_wrong": [{"about": "result >= 0", "reason": "No base case."}]})
        } else if question.contains("Its previous record") {
            json!({"confirms_previous": true})
        } else {
            let expr = if name == "f2" { "result >= 0" } else { "result < 9" };
            json!({"summary": name, "preconditions": [], "postconditions": [{"text": expr, "expr": expr}]})
        };
        ResponseTemplate::new(200).set_body_json(json!({"choices": [{"message": {"content": record.to_string()}}]}))
    };
    let server = MockServer::start().await;
    Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server).await;
    let requests = || {
        let said = checkout.run(&format!("summarize f0 --json --llm openai --model m --base-url {}", server.uri()));
        serde_json::from_str::<Value>(&said).unwrap()["requests"].take()
    };
    requests();
    checkout.verify("f2", STRICT_C);
    checkout.verify("f0 --mutants 1 --strengthen", "test -f t || cc a.c -o t; ./t");
    requests();
    assert_eq!(requests(), 0);
    let sent = server.received_requests().await.unwrap();
    for words in ["still held when the code was broken", "Decide for each"] {
        assert_eq!(sent.iter().filter(|it| String::from_utf8_lossy(&it.body).contains(words)).count(), 1, "{words}");
    }
    assert_says(&checkout.run("status"), &["5 summarized", "suspected bug in f2", "No base case."]);
}
