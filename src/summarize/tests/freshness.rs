//! Nothing is paid for twice, and nothing paid for is lost.

use super::*;
use crate::llm::Fake;
use crate::summarize::survey;

fn chain() -> Code {
    Code::parse("top>mid,other mid>leaf leaf other")
}

#[tokio::test(start_paused = true)]
async fn repeating_moving_and_switching_back_cost_nothing() {
    let (bench, model) = (Bench::new(&chain()), Model::new(novel));
    assert_eq!(bench.estimate(&model).spending.requests, 4);
    assert_eq!(bench.run(&model).await.spending.requests, 4);
    let summaries = bench.summaries();
    assert_eq!(bench.run(&model).await.reused, 4);

    bench.build(&chain().edited("leaf", "return 0;"));
    assert_eq!(bench.run(&model).await.spending.requests, 3);
    for code in [chain(), Code { file: "moved.c".into(), ..chain() }] {
        bench.build(&code);
        assert_eq!(bench.summaries(), summaries);
        assert_eq!(bench.run(&model).await.spending.requests, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_confirmed_edit_leaves_the_callers_fresh() {
    let (bench, model) = (Bench::new(&chain()), Model::new(confirming));
    bench.run(&model).await;
    let summaries = bench.summaries();
    model.answered();
    bench.build(&chain().edited("leaf", "return n + 0;"));
    assert_eq!(bench.states(), "leaf:stale mid:done other:done top:done");
    assert_eq!(bench.summaries()[0], "");
    let estimate = bench.estimate(&model);
    assert_eq!((estimate.requests_if_confirmed, estimate.spending.requests), (1, 3));

    assert_eq!(bench.run(&model).await.confirmed, 1);
    let [request] = &model.answered()[..] else { panic!("one request was expected") };
    assert!(request.user.contains(&summaries[0]));
    assert_eq!(bench.summaries(), summaries);
}

#[tokio::test(start_paused = true)]
async fn deepening_a_closure_makes_its_boundary_stale() {
    let (bench, model) = (Bench::new(&Code::parse("top>mid mid>leaf")), Model::new(confirming));
    bench.run(&model).await;
    model.answered();
    bench.build(&Code::parse("top>mid mid>leaf leaf"));
    assert_eq!(bench.states(), "leaf:pending mid:stale top:done");
    bench.run(&model).await;
    assert_eq!(model.asked(), ["leaf", "mid"]);
}

#[tokio::test(start_paused = true)]
async fn real_records_replace_fake_ones_and_never_the_reverse() {
    let code = Code::parse("top>a a>b b>c c>d d>e e>a,leaf leaf");
    let (bench, model) = (Bench::new(&code), Model::new(novel));
    assert_eq!(bench.run(&Fake).await.summarized, 7);
    assert_eq!(bench.run(&model).await.summarized, 7);
    assert!(model.answered().iter().all(|request| !request.user.contains("[fake]")));
    let summaries = bench.summaries();
    assert!(summaries.iter().all(|summary| summary.starts_with("About")));

    let forced = SummarizeOptions { force: true, ..SummarizeOptions::default() };
    assert_eq!(bench.run_with(&Fake, forced).await.spending.requests, 0);
    assert_eq!(bench.summaries(), summaries);
    bench.build(&code.edited("leaf", "return 0;"));
    let report = bench.run(&Fake).await;
    assert_eq!((report.spending.requests, report.remaining), (0, 1));
    assert!(report.stopped.unwrap().contains("real model"));
}

#[tokio::test(start_paused = true)]
async fn force_writes_everything_again_and_then_settles() {
    let bench = Bench::new(&Code::parse("top>a a>b b>c c>d d>e e>a"));
    let first = bench.run(&Model::new(novel)).await.spending.requests;
    let other = Model::new(|name, _| record(&format!("Another view of {name}.")));
    assert_eq!(bench.run(&other).await.spending.requests, 0);
    let forced = SummarizeOptions { force: true, ..SummarizeOptions::default() };
    assert_eq!(bench.run_with(&other, forced).await.spending.requests, first);
    assert!(bench.summaries().iter().all(|summary| summary.starts_with("Another")));
    assert_eq!(bench.run(&other).await.spending.requests, 0);
}

#[tokio::test(start_paused = true)]
async fn a_failure_holds_up_only_its_callers() {
    let bench = Bench::new(&chain());
    let report =
        bench.run(&Model::new(|name, request| if name == "mid" { record("") } else { novel(name, request) })).await;
    assert_eq!((report.summarized, report.remaining), (2, 2));
    assert!(report.failures[0].reason.contains("summary of mid was empty"));
    assert_eq!(bench.states(), "leaf:done mid:failed other:done top:waiting");
    assert_eq!(bench.query("SELECT reason FROM functions WHERE name = 'top'"), ["it waits for mid"]);

    let model = Model::new(novel);
    assert_eq!(bench.run(&model).await.remaining, 0);
    assert_eq!(model.asked(), ["mid", "top"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_cut_off_at_any_moment_loses_no_reply() {
    // Every first reply has a bad expression, so runs are also cut between a reply and its retry.
    let model = Model::new(|name, request| {
        let mut reply = novel(name, request);
        reply["preconditions"] = json!([{"text": "t", "expr": "ghost"}]);
        reply
    });
    for seed in 0..4 {
        let (whole, cut) = (Bench::new(&random_code(seed, 25)), Bench::new(&random_code(seed, 25)));
        whole.run(&model).await;
        let needed = model.answered().len();
        let mut random = fastrand::Rng::with_seed(seed);
        while tokio::time::timeout(Duration::from_millis(random.u64(..1500)), cut.run(&model)).await.is_err() {}
        assert_eq!(model.answered().len(), needed, "seed {seed}");
        assert_eq!(cut.states(), whole.states(), "seed {seed}");
    }
}

#[tokio::test(start_paused = true)]
async fn two_runs_on_one_database_share_the_work() {
    let code = random_code(3, 60);
    let (alone, shared, model) = (Bench::new(&code), Bench::new(&code), Model::new(novel));
    let needed = alone.run(&model).await.spending.requests;
    let other = open(&shared.folder);
    let many_jobs = SummarizeOptions { jobs: 32.try_into().ok(), ..SummarizeOptions::default() };
    let (first, second) = tokio::join!(shared.run(&model), run(&other, &model, many_jobs));
    assert_eq!((first.remaining, second.remaining), (0, 0));
    assert!(first.spending.requests > 0 && second.spending.requests > 0);
    assert_eq!(first.spending.requests + second.spending.requests, needed);
}

#[tokio::test(start_paused = true)]
async fn a_budget_is_never_overrun_and_the_next_run_goes_on() {
    let (bench, model) = (Bench::new(&random_code(1, 40)), Model::new(novel));
    let needed = Bench::new(&random_code(1, 40)).run(&model).await.spending.requests;
    let report = bench.run_with(&model, SummarizeOptions { budget_tokens: Some(12_000), ..Default::default() }).await;
    assert!(report.summarized > 0 && report.remaining > 0 && report.stopped.is_some());
    assert!(report.spending.prompt_tokens + report.spending.reply_tokens <= 12_000);
    assert_eq!(report.spending.requests + bench.run(&model).await.spending.requests, needed);
}

#[tokio::test(start_paused = true)]
async fn pruning_removes_only_what_nothing_uses() {
    let code = Code::parse("top>a a>b b>c c>d d>e e>a");
    let (bench, model) = (Bench::new(&code), Model::new(novel));
    bench.run(&model).await;
    bench.build(&code.edited("top", "return 0;"));
    bench.run(&model).await;
    let (store, summaries) = (&bench.project.workspace.store, bench.summaries());
    let prune = |delete| {
        let survey = survey::survey(store).unwrap();
        let unused = store.prune(&survey.used_records, &survey.open_jobs, delete).unwrap();
        (unused.records, unused.requests)
    };
    assert_eq!([prune(false), prune(true), prune(true)], [(1, 1), (1, 1), (0, 0)]);
    assert_eq!(bench.run(&model).await.spending.requests, 0);
    assert_eq!(bench.summaries(), summaries);
}

#[tokio::test(start_paused = true)]
async fn a_forced_run_goes_on_where_it_stopped_and_the_next_starts_afresh() {
    let (bench, model) = (Bench::new(&Code::parse("a>b b>c c d e")), Model::new(novel));
    bench.run(&model).await;
    model.asked();
    let force = |budget_tokens| SummarizeOptions { force: true, budget_tokens, ..SummarizeOptions::default() };
    assert!(bench.run_with(&model, force(Some(3200))).await.stopped.is_some());
    let first = model.asked().len();
    assert!(bench.run_with(&model, force(None)).await.is_complete());
    assert!(first > 0 && first + model.asked().len() == 5);
    bench.run_with(&model, force(None)).await;
    assert_eq!(model.asked().len(), 5);
}
