//! Models that reason before they answer, against mock servers on loopback.

use wiremock::{MockServer, ResponseTemplate};

use super::servers::*;
use super::*;
use crate::llm::Provider;

fn limit(body: &Value) -> u64 {
    body["max_tokens"].as_u64().unwrap()
}

async fn limits(server: &MockServer) -> Vec<u64> {
    bodies(server).await.iter().map(limit).collect()
}

fn reason_for(tokens: u64, body: &Value) -> ResponseTemplate {
    let (content, finish) = if limit(body) > tokens { (answer(body), "stop") } else { (String::new(), "length") };
    let usage = json!({"prompt_tokens": 100, "completion_tokens": limit(body).min(tokens)});
    ok(json!({"choices": [{"message": {"content": content}, "finish_reason": finish}], "usage": usage}))
}

#[tokio::test]
async fn the_room_for_reasoning_is_learned_once() {
    for (tokens, expected) in [(3000, &[2000, 8000, 8000, 8000][..]), (20_000, &[2000, 8000, 32_000, 32_000, 32_000])] {
        let server = serve(move |body| reason_for(tokens, body)).await;
        assert_eq!(Bench::new(&leaves(2)).run_with(&*openai(&server), one_job()).await.remaining, 0);
        assert_eq!(limits(&server).await, expected);
    }
}

#[tokio::test]
async fn a_limit_that_the_server_refuses_is_lowered() {
    let server = serve(|body| match limit(body) {
        ..=16_384 => reason_for(9000, body),
        _ => refusal(400, "the valid range of max_tokens is [1, 16384]"),
    })
    .await;
    assert_eq!(Bench::new(&leaves(1)).run_with(&*openai(&server), one_job()).await.remaining, 0);
    assert_eq!(limits(&server).await, [2000, 8000, 32_000, 16_000, 16_000]);
}

#[tokio::test]
async fn reasoning_that_never_ends_is_not_paid_for_again_and_again() {
    let server = serve(|body| reason_for(u64::MAX, body)).await;
    let report = Bench::new(&Code::parse("f")).run(&*openai(&server)).await;
    assert!(report.failures[0].reason.contains("reasoning_effort"), "{report:?}");
    assert_eq!(limits(&server).await, [2000, 8000, 32_000]);
}

#[tokio::test]
async fn a_given_room_reaches_the_server() {
    for context_tokens in [None, Some(32_000)] {
        let server = serve(|body| reason_for(12_000, body)).await;
        let options = SummarizeOptions { reply_tokens: 25_000.try_into().ok(), context_tokens, ..one_job() };
        assert_eq!(Bench::new(&Code::parse("f")).run_with(&*openai(&server), options).await.remaining, 0);
        assert_eq!(limits(&server).await, [25_000]);
    }
}

#[tokio::test]
async fn a_prompt_makes_way_for_reasoning_in_a_known_context() {
    let server = serve(|body| reason_for(4000, body)).await;
    let bench = Bench::new(&Code::parse("f").edited("f", &"n += 1;\n".repeat(2300)));
    let options = SummarizeOptions { context_tokens: Some(10_000), ..one_job() };
    assert_eq!(bench.run_with(&*openai(&server), options).await.remaining, 0);
    assert!(bodies(&server).await.iter().all(|body| prompt(body).len() as u64 / 3 + limit(body) <= 10_000));
}

#[tokio::test]
async fn a_draft_is_never_stored() {
    let (draft, last) = (record("Draft.").to_string(), record("Final.").to_string());
    let parts = json!([{"type": "reasoning", "text": draft}, {"type": "text", "text": last}]);
    for first in [
        completion(format!("Maybe {draft}. No.</think>{last}"), "stop"),
        completion(format!("Maybe {draft}. But wait, the"), "length"),
        completion(format!("<think>{draft}"), "stop"),
        completion(parts, "stop"),
        ok(json!({"choices": [{"message": {"content": "", "reasoning_content": draft}}]})),
    ] {
        let (first, last) = (Mutex::new(Some(first)), last.clone());
        let server = serve(move |_| first.lock().unwrap().take().unwrap_or_else(|| completion(&*last, "stop"))).await;
        let bench = Bench::new(&Code::parse("f"));
        bench.run(&*openai(&server)).await;
        assert_eq!(bench.summaries(), ["Final."]);
    }
}

#[tokio::test]
async fn the_effort_is_dropped_for_a_plain_model_and_a_wrong_level_stops_the_run() {
    for (words, requests, is_stopped) in [
        ("Unrecognized request argument: reasoning_effort", 3, false),
        ("Unsupported value: 'reasoning_effort' does not support 'low'", 1, true),
    ] {
        let server = serve(move |body| match body["reasoning_effort"].as_str() {
            Some("low") => refusal(400, words),
            _ => completion(answer(body), "stop"),
        })
        .await;
        let client = configured(Provider::OpenAi, server.uri(), "reasoning_effort = 'low'");
        let report = Bench::new(&Code::parse("f g")).run_with(&*client, one_job()).await;
        assert_eq!((report.spending.requests, report.stopped.is_some()), (requests, is_stopped));
    }
}

#[tokio::test]
async fn ollama_is_told_to_think_as_far_as_its_model_can() {
    for (effort, expected) in [("none", json!([false])), ("high", json!(["high", true, null]))] {
        let server = serve(|body| match body["think"] {
            Value::String(_) => refusal(400, "think value is not supported for this model"),
            Value::Bool(true) => refusal(400, "\"m\" does not support thinking"),
            _ => ok(json!({"message": {"content": answer(body), "thinking": "Hm."}})),
        })
        .await;
        let client = configured(Provider::Ollama, server.uri(), &format!("reasoning_effort = '{effort}'"));
        let options = SummarizeOptions { context_tokens: Some(8000), ..one_job() };
        assert_eq!(Bench::new(&Code::parse("f")).run_with(&*client, options).await.remaining, 0);
        assert_eq!(bodies(&server).await.iter().map(|body| body["think"].clone()).collect::<Value>(), expected);
    }
}
