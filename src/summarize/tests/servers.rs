//! The real clients, against mock servers on loopback.

use wiremock::matchers::{any, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::*;
use crate::llm::{ClientOptions, Provider, connect};

const KEY: &str = "sk-test-0123456789";

pub(super) async fn serve(respond: impl Fn(&Value) -> ResponseTemplate + Send + Sync + 'static) -> MockServer {
    let server = MockServer::start().await;
    let respond = move |request: &wiremock::Request| respond(&request.body_json().unwrap());
    Mock::given(any()).respond_with(respond).mount(&server).await;
    server
}

/// `config` is the table `[summarize]`.
pub(super) fn configured(provider: Provider, base_url: String, config: &str) -> Box<dyn Client> {
    let (provider, model, base_url) = (Some(provider), Some("m".into()), Some(base_url));
    let options = ClientOptions { provider, model, base_url, ..ClientOptions::default() };
    connect(&options, &toml::from_str(config).unwrap(), &|name| (name == "OPENAI_API_KEY").then(|| KEY.into())).unwrap()
}

pub(super) fn client(provider: Provider, base_url: String) -> Box<dyn Client> {
    configured(provider, base_url, "")
}

pub(super) async fn bodies(server: &MockServer) -> Vec<Value> {
    server.received_requests().await.unwrap().iter().map(|request| request.body_json().unwrap()).collect()
}

pub(super) fn ok(body: Value) -> ResponseTemplate {
    ResponseTemplate::new(200).set_body_json(body)
}

pub(super) fn one_job() -> SummarizeOptions {
    SummarizeOptions { jobs: 1.try_into().ok(), ..Default::default() }
}

pub(super) fn openai(server: &MockServer) -> Box<dyn Client> {
    client(Provider::OpenAi, format!("{}/v1/", server.uri()))
}

pub(super) fn prompt(body: &Value) -> &str {
    body["messages"][1]["content"].as_str().unwrap()
}

pub(super) fn answer(body: &Value) -> String {
    record(&digest([prompt(body)])).to_string()
}

pub(super) fn completion(content: impl Into<Value>, finish_reason: &str) -> ResponseTemplate {
    let choice = json!({"message": {"content": content.into()}, "finish_reason": finish_reason});
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10});
    ResponseTemplate::new(200).set_body_json(json!({"choices": [choice], "usage": usage, "service_tier": "novel"}))
}

pub(super) fn refusal(status: u16, message: &str) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(json!({"error": {"message": message}}))
}

pub(super) fn leaves(count: usize) -> Code {
    let names: Vec<_> = (0..count).map(|leaf| format!("f{leaf}")).collect();
    Code::parse(&format!("top>{} {}", names.join(","), names.join(" ")))
}

#[tokio::test]
async fn three_faulty_replies_in_ten_lose_no_record() {
    let (random, rejected) = (Mutex::new(fastrand::Rng::with_seed(5)), Mutex::new(std::collections::HashSet::new()));
    let server = serve(move |body| match random.lock().unwrap().u32(..20) {
        0 => refusal(429, "slow down").insert_header("retry-after", "0.01"),
        1 => refusal(500, "oops"),
        2 => completion(answer(body), "stop").set_delay(Duration::from_secs(60)),
        3 => completion(&answer(body)[..20], "length"),
        4 => completion(Value::Null, "insufficient_system_resource"),
        5 if rejected.lock().unwrap().insert(prompt(body).to_owned()) => {
            ResponseTemplate::new(400).set_body_string(r#"[{"error": {"code": 400}}]"#)
        }
        _ => completion(answer(body), "stop"),
    })
    .await;
    let bench = Bench::new(&leaves(80));
    let options =
        SummarizeOptions { timeout: Some(Duration::from_secs(1)), jobs: 32.try_into().ok(), ..Default::default() };
    let report = bench.run_with(&*openai(&server), options).await;
    assert_eq!((report.summarized, report.remaining), (81, 0), "{report:?}");
    assert!(bench.query("SELECT DISTINCT error FROM requests WHERE error IS NOT NULL").len() >= 5);
}

#[tokio::test]
async fn the_client_learns_what_a_server_refuses() {
    let server = serve(|body| match body["response_format"]["type"].as_str() {
        _ if !body["max_tokens"].is_null() => refusal(400, "Use 'max_completion_tokens' instead of 'max_tokens'."),
        _ if !body["temperature"].is_null() => refusal(400, "'temperature' does not support 0.2"),
        _ if body.to_string().contains("maxItems") => refusal(400, "Invalid schema: 'maxItems' is not permitted"),
        Some(_) => refusal(400, "This response_format type is unavailable"),
        None => completion(format!("Here:\n```json\n{}\n```", answer(body)), "stop"),
    })
    .await;
    let bench = Bench::new(&Code::parse("top>leaf leaf"));
    std::fs::write(bench.folder.path().join("focal.toml"), "prices.m = { input = 1e4, output = 1e5 }").unwrap();
    let report = bench.run(&*openai(&server)).await;
    assert_eq!((report.remaining, report.spending.requests, report.spending.cost), (0, 5 + 2, Some(4.0)));
    let request = server.received_requests().await.unwrap().remove(0);
    assert_eq!(request.url.path(), "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
}

#[tokio::test]
async fn azure_gets_its_version_and_its_own_key_header() {
    let server = serve(|body| completion(answer(body), "stop")).await;
    let url = format!("{}/openai/deployments/d?api-version=2024-10-21", server.uri());
    assert_eq!(Bench::new(&Code::parse("f")).run(&*client(Provider::OpenAi, url)).await.remaining, 0);
    let request = server.received_requests().await.unwrap().remove(0);
    assert!(request.url.as_str().ends_with("/d/chat/completions?api-version=2024-10-21"));
    assert!(request.headers["api-key"] == KEY && !request.headers.contains_key("authorization"));
}

#[tokio::test]
async fn hopeless_refusals_stop_the_run_at_once_and_leak_no_key() {
    let quota = json!({"error": {"message": "no", "code": "insufficient_quota"}});
    for (response, advice) in [
        (refusal(401, &format!("Incorrect API key: {KEY}")), "OPENAI_API_KEY"),
        (refusal(404, "no such model"), "`model` setting"),
        (ResponseTemplate::new(429).set_body_json(quota), "add credit"),
        (refusal(429, "tomorrow").insert_header("retry-after", "86400"), "1440 minutes"),
        (ResponseTemplate::new(307).insert_header("location", "/elsewhere"), "no redirect"),
    ] {
        let (server, bench) = (serve(move |_| response.clone()).await, Bench::new(&leaves(20)));
        let options = SummarizeOptions { jobs: 1.try_into().ok(), ..Default::default() };
        let stopped = bench.run_with(&*openai(&server), options).await.stopped.unwrap();
        assert!(stopped.contains(advice) && !stopped.contains(KEY), "{stopped}");
        assert_eq!(server.received_requests().await.unwrap().len(), 1);
        for file in bench.folder.path().join(".focal").read_dir().unwrap() {
            assert!(memchr::memmem::find(&std::fs::read(file.unwrap().path()).unwrap(), KEY.as_bytes()).is_none());
        }
    }
}

#[tokio::test]
async fn a_prompt_that_is_refused_or_silently_cut_is_sent_shorter() {
    let cut = |read: u32| {
        let choices = json!([{"message": {"content": record("Half of it.").to_string()}}]);
        ok(json!({"choices": choices, "usage": {"prompt_tokens": read}, "system_fingerprint": "fp_ollama"}))
    };
    let over_the_rate = refusal(429, "Request too large for m on tokens per min");
    for response in [refusal(400, "maximum context length is 4096"), over_the_rate, cut(4096), cut(2050)] {
        let is_long = |body: &Value| prompt(body).len() > 12_000;
        let server =
            serve(move |body| if is_long(body) { response.clone() } else { completion(answer(body), "stop") }).await;
        let bench = Bench::new(&Code::parse("f").edited("f", &"n += 1;\n".repeat(4000)));
        assert_eq!(bench.run(&*openai(&server)).await.remaining, 0);
        assert!(bodies(&server).await.iter().all(|body| !prompt(body).contains("Half of it.")));
        assert_ne!(bench.summaries(), ["Half of it."]);
    }
}

#[tokio::test]
async fn ollama_is_asked_for_its_context_and_told_not_to_truncate() {
    let server = serve(|body| {
        let is_right = body["truncate"] == false && body["options"]["num_ctx"] == 8192 && body["format"].is_object();
        let reply = json!({"message": {"content": answer(body)}, "done_reason": "stop", "eval_count": 7});
        ResponseTemplate::new(if is_right { 200 } else { 404 }).set_body_json(reply)
    })
    .await;
    let details = ResponseTemplate::new(200).set_body_json(json!({"model_info": {"llama.context_length": 8192}}));
    Mock::given(path("/api/show")).respond_with(details).with_priority(1).expect(1).mount(&server).await;
    let (bench, ollama) = (Bench::new(&Code::parse("f")), client(Provider::Ollama, server.uri()));
    let report = bench.run(&*ollama).await;
    assert_eq!((report.remaining, report.spending.reply_tokens), (0, 7));
    assert_eq!(bench.run(&*ollama).await.reused, 1);
    assert!(
        server.received_requests().await.unwrap().iter().all(|request| !request.headers.contains_key("authorization"))
    );
}

#[tokio::test]
async fn a_model_that_ollama_lacks_is_told_from_a_gateway_that_only_chats() {
    for (words, is_missing) in [("model 'm' not found", true), ("page not found", false)] {
        let server = serve(move |_| ResponseTemplate::new(404).set_body_json(json!({"error": words}))).await;
        let outcome = client(Provider::Ollama, server.uri()).context_tokens().await;
        assert_eq!(outcome.is_err_and(|fault| fault.message.contains("ollama pull m")), is_missing);
    }
}

#[tokio::test]
async fn extra_fields_join_the_request_and_leave_focals_own() {
    let server = serve(|body| ok(json!({"message": {"content": answer(body)}}))).await;
    let ollama = configured(Provider::Ollama, server.uri(), "extra_body = { keep_alive = '1h', options.seed = 7 }");
    let options = SummarizeOptions { context_tokens: Some(5000), ..one_job() };
    assert_eq!(Bench::new(&Code::parse("f")).run_with(&*ollama, options).await.remaining, 0);
    let body = bodies(&server).await.remove(0);
    assert!(body["keep_alive"] == "1h" && body["options"]["seed"] == 7 && body["options"]["num_ctx"] == 5000, "{body}");
}

#[tokio::test]
async fn hidden_and_cached_tokens_are_counted_and_priced() {
    let details = json!({"cached_tokens": 600, "cache_write_tokens": 100});
    for usage in [
        json!({"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1500, "prompt_tokens_details": details}),
        json!({"prompt_tokens": 300, "completion_tokens": 500, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 100}),
    ] {
        let server =
            serve(move |body| ok(json!({"choices": [{"message": {"content": answer(body)}}], "usage": usage}))).await;
        let bench = Bench::new(&Code::parse("f"));
        let prices = "prices.m = { input = 1e6, cached_input = 1e5, cache_write = 2e6, output = 4e6 }";
        std::fs::write(bench.folder.path().join("focal.toml"), prices).unwrap();
        let spent = bench.run(&*openai(&server)).await.spending;
        assert_eq!((spent.prompt_tokens, spent.cached_tokens, spent.reply_tokens), (1000, 600, 500));
        assert_eq!(spent.cost, Some(300.0 + 60.0 + 200.0 + 2000.0));
    }
}
