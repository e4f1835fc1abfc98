//! Agents on `next` and `submit`, alone and beside a run.

use std::collections::HashSet;

use super::*;
use crate::{Assignment, NextOptions, NextReport, NextStatus, Selector, SubmitOptions, SubmitReport};
use crate::{SubmitStatus, SubmitTarget};

impl Bench {
    fn next(&self, count: usize) -> NextReport {
        self.project.next(&NextOptions { count: count.try_into().ok(), ..NextOptions::default() }, &Silent).unwrap()
    }

    fn take(&self) -> Assignment {
        self.next(1).assignments.remove(0)
    }

    fn submit(&self, assignment: &Assignment, record: &Value) -> SubmitReport {
        self.submit_to(&SubmitTarget::Ticket(assignment.ticket.clone()), record, false)
    }

    fn submit_to(&self, target: &SubmitTarget, record: &Value, force: bool) -> SubmitReport {
        self.project.submit(target, &record.to_string(), &SubmitOptions { model: None, force }, &Silent).unwrap()
    }

    fn expire_leases(&self) {
        self.query("UPDATE leases SET expires_at = 1 RETURNING job");
    }

    /// Keeps up to four assignments open, and answers them in any order. Gives the names as they were handed out.
    fn work(&self, answer: impl Fn(&Assignment) -> Value) -> Vec<String> {
        let (mut random, mut open, mut names) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
        loop {
            let report = self.next(4 - open.len());
            names.extend(report.assignments.iter().map(|it| it.function.name.clone()));
            open.extend(report.assignments);
            assert_eq!(report.leased, open.len());
            if open.is_empty() {
                assert_eq!((report.status, report.remaining), (NextStatus::Complete, 0));
                return names;
            }
            let assignment = open.swap_remove(random.usize(..open.len()));
            assert_eq!(self.submit(&assignment, &answer(&assignment)).status, SubmitStatus::Accepted);
        }
    }
}

fn described(assignment: &Assignment) -> Value {
    record(&format!("About {}, {}.", assignment.function.name, digest([assignment.prompt.as_str()])))
}

fn confirmed(_: &Assignment) -> Value {
    json!({"confirms_previous": true})
}

#[tokio::test(start_paused = true)]
async fn each_function_is_handed_out_once_after_its_callees_and_no_run_asks_again() {
    for seed in 0..16 {
        let code = random_code(seed, 3 + seed as usize);
        let bench = Bench::new(&code);
        let graph = bench.project.workspace.store.built_graph().unwrap();
        let names = bench.work(|assignment| {
            let id = assignment.function.function_id;
            for callee in graph.callees(id).filter(|&callee| !graph.closure([callee]).contains(&id)) {
                let summary = bench.query(&format!("SELECT summary FROM functions WHERE function_id = {callee}"));
                assert!(!summary[0].is_empty() && assignment.prompt.contains(&summary[0]), "seed {seed}");
            }
            described(assignment)
        });
        assert_eq!(names.len(), code.functions.len(), "seed {seed}");
        assert_eq!(bench.query("SELECT DISTINCT state || ' ' || provider FROM functions"), ["done agent"]);
        assert_eq!(bench.run(&Model::new(novel)).await.spending.requests, 0, "seed {seed}");

        bench.build(&code.edited("f0", "return 0;"));
        let again = bench.work(described);
        assert_eq!(again.len(), again.iter().collect::<HashSet<_>>().len(), "seed {seed}");
        bench.build(&code);
        assert_eq!(bench.work(described), [""; 0], "seed {seed}");
    }
}

#[test]
fn callers_follow_an_edit_unless_its_record_is_confirmed() {
    for (text, followers) in [("top>a a", "top"), ("a>b b>a", "b"), ("a>b b>c c>d d>e e>a", "e")] {
        let code = Code::parse(text);
        let bench = Bench::new(&code);
        bench.work(described);
        bench.build(&code.edited("a", "return 1;"));
        assert_eq!(bench.work(confirmed), ["a"]);
        bench.build(&code.edited("a", "return 2;"));
        let names = bench.work(|it| if it.function.name == "a" { described(it) } else { confirmed(it) });
        assert_eq!(names, ["a", followers]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_agent_gets_a_models_question() {
    let (code, model) = (Code::parse("a"), Model::new(novel));
    let assignment = Bench::new(&code).take();
    Bench::new(&code).run(&model).await;
    let request = model.answered().remove(0);
    assert_eq!(
        (assignment.instructions, assignment.prompt, assignment.schema),
        (request.system, request.user, request.schema)
    );
}

#[test]
fn a_function_too_long_for_the_context_is_handed_out_whole() {
    let body = "n = n + 1;\n".repeat(2000);
    let bench = Bench::new(&Code::parse("a").edited("a", &body));
    let options = NextOptions { context_tokens: Some(1500), ..NextOptions::default() };
    assert!(bench.project.next(&options, &Silent).unwrap().assignments[0].prompt.contains(&body));
}

#[test]
fn an_expired_lease_goes_to_another_worker_last_and_the_first_answer_wins() {
    let bench = Bench::new(&Code::parse("top>a,b a b"));
    let slow = bench.take();
    bench.expire_leases();
    assert_ne!(bench.take().function, slow.function);
    let second = bench.take();
    assert_eq!(second.function, slow.function);
    let report = bench.next(1);
    assert_eq!((report.status, report.remaining, report.leased), (NextStatus::Waiting, 3, 2));
    assert_eq!(bench.submit(&slow, &record("First.")).status, SubmitStatus::Accepted);
    assert_eq!(bench.submit(&second, &record("Second.")).status, SubmitStatus::Obsolete);
    assert_eq!(bench.summaries().concat(), "First.");
}

#[test]
fn a_record_of_code_that_has_changed_is_not_taken() {
    let code = Code::parse("a");
    let bench = Bench::new(&code);
    let assignment = bench.take();
    bench.build(&code.edited("a", "return 1;"));
    assert_eq!(bench.submit(&assignment, &record("Old.")).status, SubmitStatus::Obsolete);
    assert!(bench.take().prompt.contains("return 1;"));

    // With no ticket, a record is of the function as it is now.
    bench.build(&code.edited("a", "return 2;"));
    let by_name = SubmitTarget::Function(Selector::new("a"));
    assert_eq!(bench.submit_to(&by_name, &record("New."), false).status, SubmitStatus::Accepted);
}

#[test]
fn a_rejected_record_says_what_to_mend_and_keeps_its_lease() {
    let bench = Bench::new(&Code::parse("top>a a"));
    bench.submit(&bench.take(), &record("Counts."));
    let top = bench.take();
    let mut bad_expr = record("Counts twice.");
    bad_expr["preconditions"] = json!([{"text": "It is set.", "expr": "nowhere > 0"}]);
    for (record, complaint) in [
        (&json!([]), "not a JSON object"),
        (&json!({"summary": "Counts twice."}), "preconditions"),
        (&confirmed(&top), "no previous record"),
        (&record("Counts."), "repeated"),
        (&bad_expr, "nowhere"),
    ] {
        let report = bench.submit(&top, record);
        assert!(report.status == SubmitStatus::Rejected && report.complaints[0].contains(complaint), "{report:?}");
    }
    assert_eq!(bench.next(1).status, NextStatus::Waiting);
    assert_eq!(bench.submit_to(&SubmitTarget::Ticket(top.ticket), &bad_expr, true).status, SubmitStatus::Accepted);
    assert!(bench.query("SELECT expr_problem FROM preconditions WHERE origin = 'model'")[0].contains("nowhere"));
}

#[test]
fn a_record_out_of_turn_stands_until_a_callee_gets_one() {
    let bench = Bench::new(&Code::parse("top>a a"));
    let put = |name, summary| bench.submit_to(&SubmitTarget::Function(Selector::new(name)), &record(summary), false);
    put("top", "Early.");
    put("top", "Better.");
    assert_eq!(bench.summaries(), ["", "Better."]);
    put("a", "Leaf.");
    assert_eq!(bench.states(), "a:done top:stale");
}

#[tokio::test(start_paused = true)]
async fn a_run_and_an_agent_share_the_work_even_of_one_small_cycle() {
    let (bench, model) = (Bench::new(&Code::parse("top>a,leaf a>b b>c c>a leaf")), Model::new(novel));
    let (first, other_process) = (bench.take(), open(&bench.folder));
    assert_eq!(first.function.name, "a");
    let agent = async {
        while model.events.lock().unwrap().is_empty() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        assert_eq!(bench.next(9).status, NextStatus::Waiting);
        let leaf = bench.submit_to(&SubmitTarget::Function(Selector::new("leaf")), &record("Mine."), false);
        assert_eq!(leaf.status, SubmitStatus::Obsolete);
        bench.submit(&first, &record("By the agent."));
        assert!(bench.states().starts_with("a:done b:"));
    };
    let (report, ()) = tokio::join!(run(&other_process, &model, SummarizeOptions::default()), agent);
    assert_eq!(report.remaining, 0);
    assert_eq!(model.asked(), ["leaf", "b+c", "top"]);
}

#[tokio::test(start_paused = true)]
async fn each_submit_leaves_the_standings_and_the_queue_as_a_whole_walk_would() {
    const STANDINGS: &str = "SELECT name || ' ' || state || ' ' || (stale_callee IS NULL) FROM functions ORDER BY name";
    const QUEUE: &str = "SELECT function_id || ' ' || is_ready || is_finished || (job IS NULL) FROM queue";
    for seed in 0..12 {
        let (code, mut random) = (random_code(seed, 4 + seed as usize), fastrand::Rng::with_seed(seed));
        let bench = Bench::new(&code);
        for round in 0..3 {
            bench.build(&code.edited(&format!("f{}", random.usize(..4)), &format!("return {round};")));
            while let Some(assignment) = bench.next(1).assignments.pop() {
                let can_confirm = assignment.prompt.contains("confirms_previous");
                let record = if can_confirm && random.bool() { confirmed(&assignment) } else { described(&assignment) };
                assert_eq!(bench.submit(&assignment, &record).status, SubmitStatus::Accepted);
                let kept = [bench.query(STANDINGS), bench.query(QUEUE)];
                let store = &bench.project.workspace.store;
                crate::summarize::refresh_records(store).unwrap();
                store.write(|| crate::summarize::queue::ensure(store)).unwrap();
                assert_eq!(kept, [bench.query(STANDINGS), bench.query(QUEUE)], "seed {seed}");
            }
        }
    }
}

#[test]
fn a_reply_that_says_two_things_is_rejected_with_the_cause() {
    let code = Code::parse("a");
    let bench = Bench::new(&code);
    let mut misspelt = record("First.");
    misspelt["postconditions"] = json!([{"text": "It returns.", "expr": null, "origin": "docs"}]);
    let assignment = bench.take();
    assert!(bench.submit(&assignment, &misspelt).complaints[0].contains("`docs`"));
    bench.submit(&assignment, &record("First."));

    bench.build(&code.edited("a", "return 0;"));
    let (assignment, mut both) = (bench.take(), record("Second."));
    both["confirms_previous"] = true.into();
    let report = bench.submit(&assignment, &both);
    assert!(report.status == SubmitStatus::Rejected && report.complaints[0].contains("confirms_previous"));
    both["summary"] = "First.".into();
    assert!(bench.submit(&assignment, &both).confirmed);
}
