//! Servers that decline one prompt.

use wiremock::ResponseTemplate;

use super::servers::*;
use super::*;

#[tokio::test]
async fn what_is_declined_fails_alone_soon_and_in_the_servers_words() {
    let choice = |choice: Value| ok(json!({"choices": [choice]}));
    let whole = json!({"content": record("Stump.").to_string()});
    for (response, words, requests) in [
        (choice(json!({"message": {"content": null, "refusal": "I will not."}})), "I will not", 1),
        (choice(json!({"message": whole, "finish_reason": "content_filter"})), "content_filter", 1),
        (choice(json!({"message": whole, "error": {"code": 403, "message": "Input flagged"}})), "Input flagged", 1),
        (refusal(403, "m requires moderation, and your key's input was flagged"), "requires moderation", 1),
        (refusal(400, "The schema's text triggered the content policy"), "content policy", 1),
        (refusal(400, "odd bytes in the prompt"), "odd bytes", 2),
        (ResponseTemplate::new(422).set_body_json(json!([{"error": {"code": 422, "message": "no"}}])), "422", 2),
        (completion("Sorry, that is beyond me.", "stop"), "beyond me", 2),
        (completion(record(&"long ".repeat(20_000)).to_string(), "stop"), "too large", 2),
        (ResponseTemplate::new(200).set_body_bytes(vec![b' '; 17 << 20]), "too large", 2),
    ] {
        let is_declined = |body: &Value| prompt(body).contains("function `bad`");
        let server =
            serve(move |body| if is_declined(body) { response.clone() } else { completion(answer(body), "stop") })
                .await;
        let report = Bench::new(&Code::parse("bad good")).run_with(&*openai(&server), one_job()).await;
        let reason = &report.failures[0].reason;
        assert!(reason.contains(words) && !reason.contains("API_KEY") && !reason.contains("setting"), "{reason}");
        assert_eq!((report.summarized, report.spending.requests, &report.stopped), (1, 1 + requests, &None), "{words}");
    }
}

#[tokio::test]
async fn refusals_are_paid_for_and_do_not_stop_the_run() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 5});
    let server = serve(move |_| ok(json!({"choices": [{"message": {"refusal": "No."}}], "usage": usage}))).await;
    let report = Bench::new(&leaves(10)).run_with(&*openai(&server), one_job()).await;
    assert_eq!((report.failures.len(), report.stopped, report.spending.prompt_tokens), (10, None, 1000));
}

#[tokio::test]
async fn a_gateways_wrapping_hides_neither_a_refused_schema_nor_a_passing_fault() {
    let raw = json!({"error": {"message": "json_schema is not supported"}}).to_string();
    let wrapped = json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}});
    let server = serve(move |body| match body["response_format"]["type"].as_str() {
        Some("json_schema") => ResponseTemplate::new(400).set_body_json(&wrapped),
        _ => ok(
            json!({"choices": [{"message": {"content": ""}, "error": {"code": 502, "message": "upstream hung up"}}]}),
        ),
    })
    .await;
    let options = SummarizeOptions { retries: Some(2), ..one_job() };
    let report = Bench::new(&Code::parse("f")).run_with(&*openai(&server), options).await;
    assert!(report.failures[0].reason.contains("upstream hung up"), "{report:?}");
    assert_eq!(report.spending.requests, 1 + 3);
}
