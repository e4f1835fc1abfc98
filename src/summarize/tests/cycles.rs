//! Order, and how cycles settle.

use std::collections::HashMap;

use super::*;

fn ring() -> Code {
    Code::parse("top>a,d a>b b>c c>d,leaf d>e e>f f>g g>a,c leaf")
}

#[tokio::test(start_paused = true)]
async fn no_function_is_asked_before_its_callees_and_every_run_ends() {
    let mut second_passes = 0;
    for seed in 0..40 {
        let code = random_code(seed, 2 + seed as usize);
        let (bench, model) = (Bench::new(&code), Model::new(novel));
        let estimate = bench.estimate(&model).spending.requests;
        let options = SummarizeOptions { jobs: (1 + seed as usize % 9).try_into().ok(), ..Default::default() };
        let report = bench.run_with(&model, options).await;
        assert_eq!((report.remaining, report.spending.requests), (0, estimate), "seed {seed}");

        let mut events: HashMap<_, Vec<_>> = HashMap::new();
        for (time, (_, request)) in model.events.lock().unwrap().iter().enumerate() {
            names(request).into_iter().for_each(|name| events.entry(code.id(name)).or_default().push(time));
        }
        let graph = bench.project.workspace.store.built_graph().unwrap();
        for (&function, times) in &events {
            assert!(times.len() <= 4, "seed {seed}: more than two replies");
            second_passes += usize::from(times.len() == 4);
            for callee in graph.callees(function).filter(|&callee| !graph.closure([callee]).contains(&function)) {
                assert!(events[&callee].last() < times.first(), "seed {seed}");
            }
        }
        assert_eq!(bench.run(&model).await.spending.requests, 0, "seed {seed}");
    }
    assert!(second_passes > 20, "the graphs should have large cycles");
}

#[tokio::test(start_paused = true)]
async fn any_history_of_edits_settles_and_can_be_revisited_for_free() {
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut code = random_code(seed + 100, 24);
        let (bench, model, mut history) = (Bench::new(&code), Model::new(novel), Vec::new());
        for edit in 0..4 {
            bench.build(&code);
            assert_eq!(bench.run(&model).await.remaining, 0);
            assert_eq!(bench.run(&model).await.spending.requests, 0, "seed {seed}");
            history.push((code.clone(), bench.summaries()));
            code = code.edited(&format!("f{}", random.usize(..24)), &format!("return {edit};"));
        }
        for (code, summaries) in history {
            bench.build(&Code { file: "moved.c".into(), ..code });
            assert_eq!(bench.run(&model).await.spending.requests, 0, "seed {seed}");
            assert_eq!(bench.summaries(), summaries, "seed {seed}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_small_cycle_is_one_request() {
    let (bench, model) = (Bench::new(&Code::parse("top>even even>odd odd>even,odd")), Model::new(novel));
    bench.run(&model).await;
    assert_eq!(model.asked(), ["even+odd", "top"]);
    assert_eq!(bench.states(), "even:done odd:done top:done");
}

#[tokio::test(start_paused = true)]
async fn only_members_that_lacked_a_callee_get_a_second_pass() {
    let (bench, model) = (Bench::new(&ring()), Model::new(novel));
    bench.run(&model).await;
    let requests = model.answered();
    let lacked = |request: &Request| request.user.contains("Not described yet");
    for name in ring().functions.keys() {
        let lacks: Vec<_> = requests.iter().filter(|request| names(request) == [name]).map(lacked).collect();
        assert!(lacks == [false] || lacks == [true, false], "{name}: {lacks:?}");
    }
    assert!(requests.iter().any(lacked));
}

#[tokio::test(start_paused = true)]
async fn a_confirmed_edit_in_a_cycle_costs_one_request() {
    let bench = Bench::new(&ring());
    bench.run(&Model::new(novel)).await;
    let (mut code, model) = (ring(), Model::new(confirming));
    for member in ["a", "b", "c", "d", "e", "f", "g"] {
        code = code.edited(member, "return n + 0;");
        bench.build(&code);
        bench.run(&model).await;
        bench.run(&model).await;
        assert_eq!(model.asked(), [member]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_revised_member_has_its_callers_asked() {
    for (member, caller) in [("b", "a"), ("c", "b"), ("e", "d"), ("f", "e"), ("g", "f"), ("a", "g")] {
        let bench = Bench::new(&ring());
        bench.run(&Model::new(novel)).await;
        bench.build(&ring().edited(member, "return 0;"));
        let model = Model::new(move |name, request| if name == member { novel } else { confirming }(name, request));
        bench.run(&model).await;
        let asked = model.asked();
        assert!(asked[0] == member && asked.contains(&caller.into()) && asked.len() <= 3, "{asked:?}");
    }
}
