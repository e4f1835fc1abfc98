//! What is made of poor replies and of long functions.

use super::*;

const CONDITIONS: &str = "SELECT concat_ws('|', sequence_order, condition_text, expr, origin, status, expr_problem)
                          FROM postconditions ORDER BY sequence_order";

fn with_postconditions(exprs: &[&str]) -> Value {
    let mut reply = record("Gives n back.");
    reply["postconditions"] = exprs.iter().map(|expr| json!({"text": "t", "expr": expr, "origin": "assert"})).collect();
    reply
}

#[tokio::test(start_paused = true)]
async fn a_bad_expression_is_complained_of_once_and_then_dropped() {
    let (bench, model) =
        (Bench::new(&Code::parse("f")), Model::new(|_, _| with_postconditions(&["result == n", "m > 0"])));
    assert_eq!(bench.run(&model).await.remaining, 0);
    let complained: Vec<_> = model.answered().iter().map(|request| request.user.contains("there is no `m`")).collect();
    assert_eq!(complained, [false, true]);
    assert_eq!(
        bench.query(CONDITIONS),
        ["0|t|result == n|model|unchecked", "1|t|model|unchecked|`m > 0`: there is no `m`"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_worse_second_reply_does_not_cost_the_first() {
    let model = Model::new(|_, request| match request.user.contains("rejected") {
        true => json!({"sorry": true}),
        false => with_postconditions(&["m"]),
    });
    let bench = Bench::new(&Code::parse("f"));
    bench.run(&model).await;
    assert_eq!(bench.summaries(), ["Gives n back."]);
}

#[tokio::test(start_paused = true)]
async fn an_echo_of_a_callee_is_a_failure() {
    let bench = Bench::new(&Code::parse("top>leaf leaf"));
    let report = bench.run(&Model::new(|_, _| record("Gives n back."))).await;
    assert_eq!(report.spending.requests, 3);
    assert!(report.failures[0].reason.contains("repeated that of its callee leaf"));
}

#[tokio::test(start_paused = true)]
async fn a_prompt_has_callees_as_prose_call_sites_and_the_project() {
    let bench = Bench::new(&Code::parse("top>mid mid>leaf,cut leaf").edited("top", "return mid(7);"));
    std::fs::write(bench.folder.path().join("focal.toml"), "project.description = 'A codec.'").unwrap();
    let model = Model::new(
        |name, request| if name == "leaf" { with_postconditions(&["result == n"]) } else { novel(name, request) },
    );
    bench.run(&model).await;
    insta::assert_snapshot!("prompt", model.answered()[1].user);
}

#[tokio::test(start_paused = true)]
async fn context_is_shed_and_a_long_function_is_read_in_parts() {
    let leaves: Vec<_> = (0..30).map(|leaf| format!("leaf{leaf}")).collect();
    let lines: String = (0..3000).map(|line| format!("n += {line}; /* é */\n")).collect();
    let code = Code::parse(&format!("long wide>{} {}", leaves.join(","), leaves.join(" "))).edited("long", &lines);
    let bench = Bench::new(&code);
    let model =
        Model::new(|name, request| record(&format!("About {name} {}. {}", request.user.len(), "More. ".repeat(60))));
    let report = bench.run_with(&model, SummarizeOptions { context_tokens: Some(2500), ..Default::default() }).await;
    assert_eq!(report.remaining, 0, "{:?}", report.failures);

    let requests = model.answered();
    assert!(requests.iter().all(|request| request.prompt_tokens() + request.reply_tokens <= 2500));
    assert!(lines.lines().all(|line| requests.iter().any(|request| request.user.contains(line))));
    let shed =
        "SELECT name || shed_json FROM functions JOIN records USING (record_id) WHERE shed_json != '[]' ORDER BY 1";
    assert_eq!(
        bench.query(shed),
        [r#"long["the source, which was read in parts"]"#, r#"wide["callees' conditions","callees' summaries"]"#]
    );
}

#[test]
fn the_sections_of_a_prompt_add_up_to_it() {
    use crate::llm::prompt::Prompt;
    let (bench, options) = (Bench::new(&Code::parse("top>leaf leaf")), SummarizeOptions::default());
    let plan = Plan::load(&bench.project.workspace.store, None).unwrap();
    let setup = Setup::new(&bench.project.workspace, plan, &crate::llm::Fake, &options).unwrap();
    let (ledger, task, about) = (setup.ledger().unwrap(), &setup.plan.tasks[1], "word ".repeat(60));
    let members = ledger.decide(task).unwrap().members;
    let question = crate::summarize::question::Question::gather(&ledger, task, &members, Some(&about)).unwrap();
    let fitted = question.fit(&setup.templates, setup.window).unwrap().unwrap();
    let sizes: BTreeMap<_, _> = fitted.section_sizes(&setup.templates).unwrap().into_iter().collect();
    assert_eq!(sizes.values().sum::<u32>(), fitted.request.prompt_tokens());
    assert!((100..120).contains(&sizes["the project's description"]) && sizes["callees"] > 0, "{sizes:?}");
}
