//! `ask`, with a model that plays back its replies.

use std::sync::Mutex;

use focal::llm::{Client, Fault, Reply, Request, async_trait};
use focal::{AskOptions, AskReport, OpenOptions, Project, Silent};
use serde_json::{Value, json};

use super::Checkout;

/// Gives its replies in order, and the last for ever.
struct Script {
    replies: Vec<Value>,
    requests: Mutex<Vec<Request>>,
}

#[async_trait]
impl Client for Script {
    fn provider(&self) -> &str {
        "script"
    }

    fn model(&self) -> &str {
        "script"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let mut requests = self.requests.lock().unwrap();
        requests.push(request.clone());
        Ok(Reply::new(self.replies[requests.len().min(self.replies.len()) - 1].to_string()))
    }
}

fn call(tool: &str, arguments: &Value) -> Value {
    json!({"tool": tool, "arguments": arguments.to_string(), "answer": ""})
}

fn answer(text: &str) -> Value {
    json!({"tool": null, "arguments": "", "answer": text})
}

async fn ask(replies: Vec<Value>, limit: impl FnOnce(&mut AskOptions)) -> (AskReport, Vec<Request>) {
    let (checkout, script) = (Checkout::new(), Script { replies, requests: Mutex::default() });
    let (mut open, mut options) = (OpenOptions::default(), AskOptions::default());
    open.project = Some(checkout.0.path().into());
    limit(&mut options);
    let report = Project::open(&open).unwrap().ask(&script, "zzz?", &options, &Silent).await.unwrap();
    assert_eq!(u64::from(checkout.count("requests WHERE purpose = 'ask'")), report.spending.requests);
    (report, script.requests.into_inner().unwrap())
}

#[tokio::test]
async fn an_answer_is_sent_back_until_it_cites_what_was_read() {
    let replies = vec![
        answer("It shrinks (src/range.c:90), as in src/ghost.c:1 and src/range.c:9000."),
        call("source", &json!({"function": "QuicRangeShrink"})),
        answer("It allocates a smaller array (range.c:90-93)."),
    ];
    let (report, requests) = ask(replies, |_| {}).await;
    for complaint in
        ["range.c:90 cannot stand: no tool", "ghost.c:1 cannot stand: the project has no", "range.c:9000 cannot"]
    {
        assert!(requests[1].user.contains(complaint), "{}", requests[1].user);
    }
    assert!(requests[2].user.contains("memcpy(Smaller") && requests[2].system.contains("- find_symbols: "));
    let [citation] = &report.citations[..] else { panic!("{report:?}") };
    assert_eq!(
        (&*citation.file, citation.start_line, citation.end_line, report.is_supported),
        ("src/range.c", 90, 93, true)
    );
    assert!(citation.text.as_ref().unwrap().starts_with("QUIC_SUBRANGE* Smaller ="));
}

#[tokio::test]
async fn a_citation_that_stays_wrong_is_marked() {
    let (report, requests) = ask(vec![answer("See ../secret.c:1.")], |_| {}).await;
    assert_eq!((requests.len(), report.is_supported, &report.citations[0].text), (2, false, &None));
}

#[tokio::test]
async fn a_model_that_never_answers_meets_each_limit_and_changes_nothing() {
    let reading = || vec![call("build", &json!({"paths": ["src"]})), call("source", &json!({"file": "src/range.c"}))];
    let (report, requests) = ask(reading(), |options| options.max_steps = 3.try_into().ok()).await;
    let steps: Vec<_> = report.steps.iter().skip(2).map(|step| (&*step.tool, step.failed)).collect();
    assert_eq!((report.answer, steps), (None, vec![("build", true), ("source", false)]));
    assert!(requests[2].user.ends_with("Answer now.") && !requests[1].user.contains("Answer now."));

    let (report, requests) =
        ask(reading(), |options| (options.budget_tokens, options.context_tokens) = (Some(30_000), Some(6000))).await;
    assert!(report.spending.prompt_tokens + report.spending.reply_tokens <= 30_000 && requests.len() < 12);
    assert!(requests.iter().all(|it| (it.system.len() + it.user.len()) / 3 + it.reply_tokens as usize <= 6000));
    assert!(requests.last().unwrap().user.contains("left out, for want of room"));
}

#[test]
fn the_fake_model_points_at_what_the_search_found() {
    let checkout = Checkout::new();
    let report = checkout.json("ask adjacent --llm fake");
    assert_eq!((&report["citations"][0]["file"], &report["is_supported"]), (&json!("src/range.c"), &json!(true)));
}
