//! What the commands that send code say first, and how they reach a mock server.

use focal::llm::{ClientOptions, Provider};
use focal::{Error, OpenOptions, Progress, Project, Selector, SummarizeOptions, Upload};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::{Checkout, stdout_of_success};

async fn serve(respond: impl Fn(&Value) -> Value + Send + Sync + 'static) -> MockServer {
    let server = MockServer::start().await;
    let respond =
        move |request: &Request| ResponseTemplate::new(200).set_body_json(respond(&request.body_json().unwrap()));
    Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server).await;
    server
}

/// Serves as the answer to any request of Ollama's API.
fn anything(body: &Value) -> Value {
    let reply =
        json!({"summary": "Gives one.", "preconditions": [], "postconditions": [], "targets": [], "answer": "one.c:1"});
    let vectors = vec![[1.0, 2.0]; body["input"].as_array().map_or(0, Vec::len)];
    json!({"message": {"content": reply.to_string()}, "embeddings": vectors, "model_info": {"m.context_length": 8192}})
}

fn checkout() -> Checkout {
    let checkout = Checkout(tempfile::tempdir().unwrap());
    let source = "int one(void) { return 1; }\n\
                  int by_name(void *library) { int (*found)(void) = dlsym(library, \"one\"); return found(); }\n";
    checkout.edit("one.c", |_| source.into());
    checkout
}

#[tokio::test]
async fn each_command_says_what_it_sends_and_where() {
    let (checkout, server) = (checkout(), serve(anything).await);
    let stderr = |command: &str| {
        let arguments = format!("{command} --yes --llm ollama --model m --base-url {}", server.uri());
        String::from_utf8(checkout.command(&arguments).output().unwrap().stderr).unwrap()
    };
    let folder = checkout.0.path().file_name().unwrap().to_string_lossy();
    let notice = format!("{folder} to {}: about ", server.uri());
    for command in ["summarize one", "hints", "embed", "ask one"] {
        let said = stderr(command);
        assert_eq!(said.matches(&notice).count(), 1, "{command}: {said}");
    }
    for command in ["summarize one", "hints", "embed", "summarize one --force --dry-run"] {
        assert!(!stderr(command).contains(&notice), "{command}");
    }
}

#[tokio::test]
async fn a_run_that_is_declined_sends_nothing() {
    struct Declining;
    impl Progress for Declining {
        fn allows(&self, upload: &Upload) -> bool {
            assert_eq!((upload.requests, upload.budget_tokens), (1, None));
            false
        }
    }
    let (checkout, server) = (checkout(), serve(anything).await);
    let (mut open, mut client, mut options) =
        (OpenOptions::default(), ClientOptions::default(), SummarizeOptions::default());
    open.project = Some(checkout.0.path().into());
    (client.provider, client.model, client.base_url) = (Some(Provider::Ollama), Some("m".into()), Some(server.uri()));
    options.focals = vec![Selector::new("one")];
    let project = Project::open(&open).unwrap();
    let outcome = project.summarize(&*project.client(&client).unwrap(), &options, &Declining).await;
    assert!(matches!(outcome, Err(Error::Declined)) && server.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_local_ollama_gets_its_own_key_and_no_proxy_comes_between() {
    let (checkout, server, proxy) = (checkout(), serve(anything).await, serve(anything).await);
    let mut command = checkout.command("summarize one --llm ollama --model m");
    command.env("OLLAMA_HOST", format!(":{}/behind", server.address().port()));
    command.envs([
        ("OLLAMA_API_KEY", "for-ollama"),
        ("OPENAI_API_KEY", "for-openai"),
        ("NO_PROXY", ""),
        ("no_proxy", ""),
    ]);
    stdout_of_success(command.env("HTTP_PROXY", proxy.uri()).env("http_proxy", proxy.uri()).output().unwrap());
    let requests = server.received_requests().await.unwrap();
    assert_eq!(requests.iter().map(|it| it.url.path()).collect::<Vec<_>>(), ["/behind/api/show", "/behind/api/chat"]);
    assert!(requests.iter().all(|request| request.headers["authorization"] == "Bearer for-ollama"));
    assert!(proxy.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn ask_makes_room_for_reasoning_and_advice_names_flags() {
    let server = serve(|body| match body["max_tokens"].as_u64().unwrap() {
        ..5000 => json!({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}),
        _ => json!({"choices": [{"message": {"content": r#"{"answer": "It is at one.c:1."}"#}}]}),
    })
    .await;
    let (checkout, ask) = (checkout(), format!("ask one --llm openai --model m --base-url {}", server.uri()));
    assert_eq!(checkout.json(&ask)["requests"], 3);
    assert_eq!(checkout.json(&format!("{ask} --reply-tokens 6000 --reasoning-effort low"))["requests"], 1);
    assert!(checkout.error(&format!("{ask} --reply-tokens 100")).contains("raise --reply-tokens"));
}
