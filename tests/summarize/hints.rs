//! `hints --llm`, against a mock server.
#![cfg(feature = "python")]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::{Checkout, stdout_of_success};

const WALKER: &str = r#"
def leaf():
    pass

class Walker:
    def walk(self, node):
        name = "visit_" + node.kind
        return getattr(self, name)

    def visit_word(self, node):
        """Counts a word."""
        leaf()

    def visit_gap(self, node):
        pass

    def visitor(self):
        pass
"#;

const COMMANDS: &str = r#"
def start():
    pass

def stop():
    pass

def unlisted():
    pass

TABLE = {"up": start, "down": stop}

def dispatch(key):
    TABLE[key]()
"#;

const MODELS_EDGES: &str = "calls WHERE origin = 'model' AND connection_type = 'indirect'";

/// A project with two hints, each in a file of its own.
fn project() -> Checkout {
    let checkout = Checkout(tempfile::tempdir().unwrap());
    checkout.edit("commands.py", |_| COMMANDS.into());
    checkout.edit("walker.py", |_| WALKER.into());
    checkout
}

fn rename(checkout: &Checkout, from: &str, to: &str) {
    std::fs::rename(checkout.0.path().join(from), checkout.0.path().join(to)).unwrap();
}

struct Model(MockServer);

impl Model {
    /// `respond` gets each request's number, from 0, and its question.
    async fn new(respond: impl Fn(usize, &str) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let (server, count) = (MockServer::start().await, AtomicUsize::new(0));
        let respond = move |request: &Request| respond(count.fetch_add(1, Ordering::SeqCst), &question(request));
        Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server).await;
        Self(server)
    }

    /// Chooses those of `names` that it is offered.
    async fn choosing(names: &'static [&'static str]) -> Self {
        Self::new(move |_, question| offered(names, question)).await
    }

    fn hints(&self, flags: &str) -> String {
        format!("hints --llm openai --model m --jobs 1 --base-url {} {flags}", self.0.uri()).trim_end().into()
    }

    async fn questions(&self) -> Vec<String> {
        self.0.received_requests().await.unwrap().iter().map(question).collect()
    }
}

fn question(request: &Request) -> String {
    request.body_json::<Value>().unwrap()["messages"][1]["content"].as_str().unwrap().into()
}

fn reply(targets: &[&str]) -> ResponseTemplate {
    let content = json!({"reason": "It fits.", "targets": targets}).to_string();
    ResponseTemplate::new(200).set_body_json(json!({"choices": [{"message": {"content": content}}]}))
}

fn offered(names: &[&str], question: &str) -> ResponseTemplate {
    reply(&names.iter().copied().filter(|name| question.contains(&format!("- `{name}`"))).collect::<Vec<_>>())
}

/// A field of each element of a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|element| element[field].as_str().unwrap()).collect()
}

#[tokio::test]
async fn choices_become_the_models_edges_which_closures_follow_and_a_second_run_is_free() {
    let (checkout, model) = (project(), Model::choosing(&["Walker.visit_word", "Walker.visit_gap"]).await);
    checkout.text("build walk");
    let report = checkout.json(&model.hints(""));
    assert_eq!((each(&report["hints"], "state"), &report["links_added"]), (vec!["answered"; 2], &json!(2)));
    assert_eq!(each(&report["hints"][1]["chosen"], "name"), ["visit_gap", "visit_word"]);
    assert_eq!((checkout.count(MODELS_EDGES), checkout.count("functions WHERE name = 'leaf'")), (2, 1));
    assert_eq!(each(&checkout.json("hints")["hints"], "expression"), ["TABLE[key]"]);
    let asked = &model.questions().await[1];
    for shown in
        ["name = \"visit_\" + node.kind", "`Walker.visit_word`, with the signature `(self, node)`", "Counts a word."]
    {
        assert!(asked.contains(shown), "{asked}");
    }
    assert!(checkout.text("log dispatch").contains("request 1 (hint) to openai m"));

    checkout.text("summarize walk --llm fake");
    assert_eq!(
        each(&checkout.json(&model.hints("--model other").replace("--model m ", ""))["hints"], "state"),
        ["reused"; 2]
    );
    assert_eq!(model.questions().await.len(), 2);
}

#[tokio::test]
async fn an_invented_target_is_refused_and_asked_again_once() {
    let model = Model::new(|number, _| reply(if number == 1 { &["start"] } else { &["stop", "unlisted"] })).await;
    let checkout = project();
    let output = checkout.command(&model.hints("--json")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), each(&report["hints"], "state")), (Some(1), vec!["answered", "failed"]));
    let questions = model.questions().await;
    assert!(questions.len() == 4 && questions[1].contains("not among the candidates: `unlisted`"), "{questions:?}");
    assert_eq!(
        (checkout.count(MODELS_EDGES), checkout.count("calls WHERE origin = 'model' AND callee_name = 'start'")),
        (1, 1)
    );
}

#[tokio::test]
async fn answers_follow_moved_code_and_a_new_candidate_is_a_new_question() {
    let (checkout, model) = (project(), Model::choosing(&["start", "Walker.visit_word", "Walker.visit_mark"]).await);
    checkout.text(&model.hints(""));
    checkout.edit("commands.py", |text| format!("import os\n\n\n{text}"));
    rename(&checkout, "walker.py", "moved.py");
    checkout.text(&model.hints(""));
    assert_eq!((model.questions().await.len(), checkout.count(MODELS_EDGES), checkout.count("links")), (2, 2, 2));

    checkout.edit("moved.py", |text| text.replace("visit_word", "visit_mark"));
    assert_eq!(each(&checkout.json("hints")["hints"], "file"), ["moved.py"]);
    checkout.edit("commands.py", |text| text.replace("TABLE[key]()", "pass"));
    let report = checkout.json(&model.hints(""));
    assert_eq!([&report["requests"], &report["links_added"], &report["links_removed"]], [1, 1, 2]);

    assert_eq!((checkout.json("prune --dry-run")["answers"].as_u64(), checkout.count("hint_answers")), (Some(2), 3));
    checkout.text("prune");
    assert_eq!([checkout.count("hint_answers"), checkout.count("requests"), checkout.count(MODELS_EDGES)], [1; 3]);
    assert_eq!(checkout.json(&model.hints(""))["requests"], 0);
}

#[tokio::test]
async fn answers_and_what_was_unlinked_travel_in_an_export() {
    let (there, here, model) = (project(), project(), Model::choosing(&["start", "stop"]).await);
    let hints = model.hints("--type string_key_dispatch");
    there.text(&hints);
    there.text("unlink --from dispatch --to stop");
    here.edit("saved.jsonl", |_| there.text("export --records-only"));
    here.text(&format!("import {}", here.0.path().join("saved.jsonl").display()));
    let report = here.json(&hints);
    assert_eq!([&report["requests"], &report["links_added"]], [0, 0]);
    assert_eq!(here.count(MODELS_EDGES), 1);
}

#[tokio::test]
async fn what_is_unlinked_stays_so_through_edits_and_moves_until_it_is_linked_by_hand() {
    let (checkout, model) = (project(), Model::choosing(&["start", "stop"]).await);
    let hints = model.hints("--type string_key_dispatch");
    checkout.text(&hints);
    checkout.text("unlink --from dispatch --to stop");
    let is_held_back = |flags: &str| {
        let said = checkout.text(&format!("{hints}{flags}"));
        assert!(said.contains("left unlinked: stop") && checkout.count(MODELS_EDGES) == 1, "{said}");
    };
    is_held_back("");
    is_held_back(" --force");
    checkout.edit("commands.py", |text| text.replace("    TABLE[key]", "    print(key)\n    TABLE[key]"));
    is_held_back("");
    rename(&checkout, "commands.py", "moved.py");
    is_held_back("");
    assert_eq!(model.questions().await.len(), 3);

    checkout.text(&format!("link --hint {} --to stop", checkout.json(&hints)["hints"][0]["id"]));
    checkout.text(&Model::choosing(&[]).await.hints("--force"));
    assert_eq!((checkout.count(MODELS_EDGES), checkout.count("calls WHERE origin = 'manual'")), (0, 1));
}

#[tokio::test]
async fn a_module_or_a_class_may_be_the_caller() {
    let (checkout, model) = (Checkout(tempfile::tempdir().unwrap()), Model::choosing(&["start"]).await);
    checkout.edit("commands.py", |_| COMMANDS.replace("def dispatch(key):", "TABLE[FIRST]()\n\nclass Boot:"));
    let report = checkout.json(&model.hints(""));
    assert_eq!((&report["requests"], checkout.count(MODELS_EDGES)), (&json!(2), 2));
    rename(&checkout, "commands.py", "moved.py");
    let report = checkout.json(&model.hints(""));
    checkout.text(&format!("unlink --hint {}", report["hints"][0]["id"]));
    checkout.text(&model.hints(""));
    assert_eq!((model.questions().await.len(), checkout.count(MODELS_EDGES)), (2, 1));
}

#[tokio::test]
async fn a_fake_run_neither_links_nor_stands_in_the_way_of_a_real_one() {
    let (checkout, model) = (project(), Model::choosing(&["start"]).await);
    assert_eq!([(); 2].map(|()| checkout.json("hints --llm fake")["requests"].take()), [2, 0]);
    assert_eq!(checkout.count("links"), 0);
    assert_eq!(checkout.json(&model.hints(""))["requests"], 2);
    checkout.text("hints --llm fake --force");
    assert_eq!((checkout.json(&model.hints(""))["requests"].as_u64(), checkout.count(MODELS_EDGES)), (Some(0), 1));
}

#[tokio::test]
async fn a_server_that_fails_keeps_what_arrived() {
    let respond =
        |number, question: &str| if number == 1 { ResponseTemplate::new(401) } else { offered(&["start"], question) };
    let (checkout, model) = (project(), Model::new(respond).await);
    assert!(checkout.error(&model.hints("")).contains("401"));
    assert_eq!(checkout.count(MODELS_EDGES), 1);
    assert_eq!(each(&checkout.json(&model.hints(""))["hints"], "state"), ["reused", "answered"]);
}

#[cfg(unix)]
#[tokio::test]
async fn after_a_signal_only_the_request_in_flight_is_repeated() {
    for (signal, code, linked) in [("KILL", None, 0), ("INT", Some(130), 1)] {
        let delay = |number| Duration::from_secs(if number == 1 { 600 } else { 0 });
        let model = Model::new(move |number, question| offered(&["start"], question).set_delay(delay(number))).await;
        let checkout = project();
        let mut run = checkout.command(&model.hints("")).spawn().unwrap();
        while model.questions().await.len() < 2 {
            assert_eq!(run.try_wait().unwrap(), None);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        std::process::Command::new("sh").args(["-c", &format!("kill -{signal} {}", run.id())]).status().unwrap();
        assert_eq!((run.wait().unwrap().code(), checkout.count(MODELS_EDGES)), (code, linked));
        checkout.text(&model.hints(""));
        assert_eq!((model.questions().await.len(), checkout.count(MODELS_EDGES)), (3, 1));
    }
}

#[tokio::test]
async fn runs_side_by_side_pay_once_and_a_limit_counts_only_new_questions() {
    let model = Model::new(|_, question| offered(&["start"], question).set_delay(Duration::from_millis(200))).await;
    let checkout = project();
    let runs = [(); 2].map(|()| checkout.command(&model.hints("")).spawn().unwrap());
    for run in runs {
        assert!(stdout_of_success(run.wait_with_output().unwrap()).contains(" 0 remaining"));
    }
    assert_eq!((model.questions().await.len(), checkout.count(MODELS_EDGES)), (2, 1));

    let (checkout, model) = (project(), Model::choosing(&[]).await);
    for is_truncated in [true, false] {
        let report = checkout.json(&model.hints("--limit 1"));
        assert_eq!((&report["requests"], &report["is_truncated"]), (&json!(1), &json!(is_truncated)));
    }
}

#[test]
fn a_dry_run_shows_candidates_of_the_hints_own_language_and_where_they_were_cut() {
    let checkout = project();
    checkout.edit("a.c", |_| "void visit_line(void) {}\nvoid run(void (*next)(void)) { next(); }\n".into());
    let handlers: String = (0..110).map(|number| format!("def on_{number}():\n    pass\n")).collect();
    checkout.edit("events.py", |_| format!("{handlers}\nhandler = getattr(events, f'on_{{kind}}')\n"));
    checkout.edit("later.py", |_| "def done():\n    pass\ndef each(then):\n    then()\n".into());
    checkout.edit("main.py", |_| "from later import done, each\neach(done)\n".into());
    let report = checkout.json("hints --dry-run");
    let [pointer, table, module, callback, visitor] = &report["hints"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!((&pointer["state"], &report["requests"]), (&json!("no_candidates"), &json!(4)));
    assert_eq!(each(&table["candidates"], "name"), ["start", "stop"]);
    assert_eq!((each(&module["candidates"], "name").len(), &module["total_candidates"]), (100, &json!(110)));
    assert_eq!(each(&callback["candidates"], "name"), ["done"]);
    assert_eq!(each(&visitor["candidates"], "name"), ["visit_gap", "visit_word"]);
    assert!(checkout.text("hints --dry-run --file events.py").contains("cut to 100 of 110"));
    assert_eq!(checkout.count("requests") + checkout.count("hint_answers"), 0);

    let fitted = checkout.json("hints --llm fake --file events.py --context-tokens 1500");
    assert!((1..100).contains(&each(&fitted["hints"][0]["candidates"], "name").len()), "{fitted}");
}

#[test]
fn a_table_is_filled_in_many_ways_and_a_class_offers_its_methods() {
    let checkout = Checkout(tempfile::tempdir().unwrap());
    let registry =
        "jobs = Registry()\n@jobs.add\ndef mail(): pass\ndef idle(): pass\ndef work(key):\n    jobs[key]()\n";
    checkout.edit("a.py", |_| registry.into());
    let shell =
        "class Shell:\n    def quit(self): pass\n    def run(self, word):\n        return getattr(self, word)\n";
    checkout.edit("b.py", |_| format!("def word(): pass\n{shell}"));
    let sizes = "struct A { void grow(int) {} };\nstruct B { void grow(long) {} void trim() {} };\n";
    checkout.edit("c.cc", |_| format!("{sizes}template <class T> void go(T& it) {{ it.grow(1); }}\n"));
    let report = checkout.json("hints --dry-run");
    let found =
        report["hints"].as_array().unwrap().iter().map(|hint| each(&hint["candidates"], "qualified_name").join(" "));
    assert_eq!(found.collect::<Vec<_>>(), ["mail", "Shell.quit", "A::grow B::grow"]);
}

#[test]
fn only_the_flag_starts_a_run_and_a_wrong_type_is_explained() {
    let checkout = project();
    let listed =
        stdout_of_success(checkout.command("hints --type reflection").env("FOCAL_LLM", "fake").output().unwrap());
    assert_eq!((listed.lines().count(), checkout.count("requests")), (1, 0), "{listed}");
    assert!(checkout.failure(2, "hints --type magic").contains("use one of dynamic_call,"));
    assert_eq!(checkout.command("hints --force").output().unwrap().status.code(), Some(2));
}
