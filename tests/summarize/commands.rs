//! Each command with the fake client, and bad input.

use super::{Checkout, FOCAL};

fn summarized() -> Checkout {
    let checkout = Checkout::new();
    assert_eq!(checkout.json(&format!("summarize {FOCAL} --llm fake"))["remaining"], 0);
    checkout
}

#[test]
fn derived_conditions_and_effects_show_with_no_model() {
    let checkout = Checkout::new();
    checkout.text(&format!("build {FOCAL}"));
    assert!(checkout.count("preconditions WHERE origin = 'assert'") >= 2);
    assert_eq!(checkout.count("functions WHERE summary != '' OR provider IS NOT NULL"), 0);
    let text = checkout.text(&format!("show {FOCAL}"));
    for expected in ["may allocate", "may free", "[waiting]", "QuicRangeShrink (src/range.c:", "memmove [external]"] {
        assert!(text.contains(expected), "{expected} is not in\n{text}");
    }
    let status = checkout.json("status");
    assert_eq!(status["unfinished"].as_array().unwrap().len() as u64, status["total_functions"]);
}

#[test]
fn the_main_job_fills_the_tables_and_every_format() {
    let checkout = summarized();
    assert_eq!(checkout.count("functions WHERE summary = '' OR state != 'done' OR provider != 'fake'"), 0);
    assert_eq!(checkout.count("postconditions WHERE origin = 'model'"), checkout.count("functions"));
    assert_eq!(checkout.json("status")["progress_percent"], 100.0);

    let shown = checkout.json(&format!("show {FOCAL}"));
    assert!(shown["summary"].as_str().unwrap().contains("QuicRangeShrink"));
    assert_eq!(shown["closure"].as_array().unwrap().len(), checkout.count("functions") as usize);
    assert!(checkout.text(&format!("show {FOCAL} --format dot")).contains("n0 -> n1;"));
    assert!(checkout.text(&format!("show {FOCAL} --format mermaid")).contains("n0 --> n1"));

    let callee = checkout.json("show QuicRangeShrink");
    assert!(checkout.text(&format!("log {FOCAL}")).contains(callee["summary"].as_str().unwrap()));
}

#[test]
fn moved_code_is_free_and_an_edit_is_not() {
    let checkout = summarized();
    checkout.edit("src/range.c", |source| format!("\n\n{}", source.replace("\n    ", "\n\t")));
    assert_eq!(checkout.json("summarize --llm fake")["requests"], 0);

    checkout.edit("src/range.c", |source| source.replace("[Index] : NULL;", "[Index] : 0;"));
    assert_eq!(checkout.json("status")["unfinished"][0]["state"], "stale");
    let forecast = checkout.json("summarize --llm fake --dry-run")["requests"].clone();
    assert_ne!(forecast, 0);
    assert_eq!(checkout.json("summarize --llm fake")["requests"], forecast);
    for (command, records) in [("prune --dry-run", &forecast), ("prune", &forecast), ("prune", &0.into())] {
        assert_eq!(&checkout.json(command)["records"], records);
    }
    assert_eq!(checkout.json("summarize --llm fake")["requests"], 0);
}

#[test]
fn a_dry_run_needs_no_key_and_gives_the_cost() {
    let checkout = Checkout::new();
    checkout.edit("focal.toml", |_| "prices.m = { input = 1.0, output = 4.0 }".into());
    let estimate = checkout.json(&format!("summarize {FOCAL} --llm openai --model m --dry-run"));
    assert_eq!(estimate["requests"], checkout.count("functions"));
    assert!(estimate["cost"].as_f64().unwrap() > 0.0);
    assert_eq!(checkout.count("requests"), 0);
}

#[test]
fn bad_input_is_told_what_to_do() {
    let checkout = Checkout::new();
    for (arguments, advice) in [
        ("summarize --llm fake", "focal summarize FUNC"),
        ("summarize QuicRangeCompact", "--llm"),
        ("summarize QuicRangeCompact --llm ollama", "--model"),
        ("summarize QuicRangeCompact --llm ollama --model m --base-url localhost", "http://"),
        ("summarize QuicRangeCompact --llm fake --context-tokens 10", "--context-tokens 1500"),
        ("summarize QuicRangeCompact --llm fake --prompts nowhere", "system.jinja"),
        ("summarize QuicRangeCompact --llm fake --budget-tokens 10", "raise it"),
        ("show QuicRangeCompct", "QuicRangeCompact"),
    ] {
        let message = checkout.failure(if matches!(advice, "--llm" | "--model") { 2 } else { 1 }, arguments);
        assert!(message.contains(advice), "{arguments}: {message}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let checkout = summarized();
    for arguments in ["show QuicRangeCompact", "show QuicRangeCompact --json", "log QuicRangeCompact", "status"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = checkout.command(arguments).stdout(writer).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
