//! Roll-ups need the index, so these runs are over real files.

use super::*;
use crate::{PruneOptions, Selector, State};

const SHAPE: &str = "namespace geo {\n// A closed figure.\nclass Shape {\n public:\n  Shape() {}\n  int area();\n  \
                     int sides() {\n    return 4;\n  }\n  int width; // in metres\n};\n}\n";
const AREA: &str = "#include \"../include/shape.h\"\nint geo::Shape::area() { return width * 2; }\n";
const UTIL: &str =
    "typedef struct { int x; } Point;\nint twice(int n) { return n * 2; }\nint zero(void) { return 0; }\n";

impl Bench {
    fn with_files(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let bench = Self { project: open(&folder), folder };
        files.iter().for_each(|(path, text)| bench.write(path, text));
        bench
    }

    fn shapes() -> Self {
        Self::with_files(&[("include/shape.h", SHAPE), ("src/area.cc", AREA), ("src/util/util.c", UTIL)])
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    async fn run_all(&self, client: &dyn Client) -> SummarizeReport {
        self.project.summarize(client, &all(), &Silent).await.unwrap()
    }

    /// What a run asks about, sorted. A dry run must have foreseen as much.
    async fn asks(&self, model: &Model) -> Vec<String> {
        let estimate = self.project.estimate(model, &all(), &Silent).unwrap();
        assert!(self.run_all(model).await.is_complete());
        let mut asked = model.asked();
        assert!([estimate.spending.requests, estimate.requests_if_confirmed].contains(&(asked.len() as u64)));
        asked.sort();
        asked
    }

    fn unfinished(&self) -> String {
        self.query("SELECT name || ':' || state FROM rollups WHERE summary = '' ORDER BY name").join(" ")
    }
}

fn all() -> SummarizeOptions {
    SummarizeOptions { all: true, ..SummarizeOptions::default() }
}

fn many_functions(count: usize) -> String {
    (0..count).map(|number| format!("int f{number}(void) {{ return {number}; }}\n")).collect()
}

#[tokio::test(start_paused = true)]
async fn each_is_written_from_what_it_holds() {
    let (bench, model) = (Bench::shapes(), Model::new(novel));
    bench.run_all(&model).await;
    let tree = "SELECT r.kind || ' ' || r.name || ' < ' || coalesce(p.name, '') FROM rollups r
                LEFT JOIN rollups p ON p.id = r.parent_id WHERE r.state = 'done' ORDER BY 1";
    let expected = [
        "class geo::Shape < include/shape.h",
        "file include/shape.h < include",
        "file src/area.cc < src",
        "file src/util/util.c < src/util",
        "folder include < .",
        "folder src < .",
        "folder src/util < src",
        "namespace geo < .",
        "project . < ",
        "struct Point < src/util/util.c",
    ];
    assert_eq!(bench.query(tree), expected);
    assert_eq!(bench.query("SELECT r.name FROM rollups r JOIN symbols USING (id) ORDER BY 1"), ["Point", "geo::Shape"]);
    let requests = model.answered();
    let prompt = |name: &str| &requests.iter().find(|request| names(request) == [name]).unwrap().user;
    let class = prompt("class geo::Shape");
    for wanted in ["A closed figure", "in metres", "About geo::Shape::area", "About geo::Shape::sides"] {
        assert!(class.contains(wanted), "{wanted} in {class}");
    }
    assert!(!class.contains("return 4"), "{class}");
    assert!(prompt("project .").contains("About folder src,") && prompt("project .").contains("About namespace geo,"));
}

#[tokio::test(start_paused = true)]
async fn an_edit_redoes_its_own_chain_and_going_back_is_free() {
    let (bench, model) = (Bench::shapes(), Model::new(novel));
    bench.asks(&model).await;
    let summaries = || bench.query("SELECT summary FROM rollups ORDER BY name");
    let before = summaries();
    bench.write("src/util/util.c", &UTIL.replace("n * 2", "n + n"));
    let chain = ["file src/util/util.c", "folder src", "folder src/util", "project .", "twice"];
    assert_eq!(bench.asks(&model).await, chain);
    bench.write("src/util/util.c", UTIL);
    assert_eq!(bench.asks(&model).await, [""; 0]);
    assert_eq!(summaries(), before);

    bench.write("include/shape.h", &format!("\n\n{}", SHAPE.replace("  ", "\t")));
    bench.write("src/util/util.c", &UTIL.lines().rev().collect::<Vec<_>>().join("\n"));
    assert_eq!(bench.asks(&model).await, [""; 0]);

    let elsewhere = Bench::shapes();
    let options = OpenOptions {
        project: Some(elsewhere.folder.path().into()),
        db: Some(bench.project.database().into()),
        ..OpenOptions::default()
    };
    let moved = Bench { project: Project::open(&options).unwrap(), ..elsewhere };
    assert_eq!(moved.asks(&model).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_confirmed_roll_up_spares_all_above_it() {
    let bench = Bench::shapes();
    bench.run_all(&Model::new(novel)).await;
    bench.write("src/util/util.c", &format!("{UTIL}#define LIMIT 3\n"));
    bench.project.status(&Silent).unwrap();
    assert_eq!(bench.unfinished(), "src/util/util.c:stale");
    assert_eq!(bench.asks(&Model::new(confirming)).await, ["file src/util/util.c"]);
    assert_eq!(bench.unfinished(), "");
}

#[tokio::test(start_paused = true)]
async fn a_large_file_is_done_in_parts_and_an_edit_redoes_one() {
    let (bench, model) = (Bench::with_files(&[("big.c", &many_functions(80))]), Model::new(novel));
    assert!(bench.asks(&model).await.iter().filter(|name| *name == "a part of file big.c").count() >= 3);
    assert_eq!(bench.query("SELECT name FROM rollups ORDER BY name"), [".", "big.c"]);
    bench.write("big.c", &many_functions(81));
    bench.project.status(&Silent).unwrap();
    assert_eq!(bench.unfinished(), "big.c:stale");
    assert_eq!(bench.asks(&model).await, ["a part of file big.c", "f80", "file big.c", "project ."]);
    assert_eq!(bench.project.show_rollup(&Selector::new("big.c"), &Silent).unwrap().unwrap().members.len(), 81);

    let prune = || bench.project.prune(&PruneOptions::default(), &Silent).unwrap().records;
    assert_eq!([prune(), prune()], [3, 0]);
    assert_eq!(bench.asks(&model).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_small_context_shortens_the_members_summaries() {
    let bench = Bench::with_files(&[("big.c", &many_functions(30))]);
    let model = Model::new(|name, _| record(&format!("{name} {}", "is wordy. ".repeat(100))));
    let options = SummarizeOptions { context_tokens: Some(2500), ..all() };
    assert!(bench.project.summarize(&model, &options, &Silent).await.unwrap().is_complete());
    let request = model.answered().into_iter().find(|request| names(request) == ["file big.c"]).unwrap();
    assert!(request.prompt_tokens() + request.reply_tokens <= 2500);
    assert_eq!(request.user.matches("\n- function").count(), 30);
    let report = bench.project.show_rollup(&Selector::new("big.c"), &Silent).unwrap().unwrap();
    assert_eq!(report.shed, ["members' summaries"]);
}

#[tokio::test(start_paused = true)]
async fn fake_roll_ups_give_way_and_never_replace_real_ones() {
    let (bench, fake) = (Bench::shapes(), crate::llm::Fake);
    let providers = || bench.query("SELECT DISTINCT provider FROM rollups WHERE provider NOT NULL");
    bench.run_all(&fake).await;
    assert_eq!(providers(), ["fake"]);
    assert_eq!(bench.run_all(&Model::new(novel)).await.rollups.unwrap().summarized, 10);
    bench.write("src/util/util.c", &format!("{UTIL}#define LIMIT 3\n"));
    let report = bench.run_all(&fake).await;
    assert!(!report.is_complete() && report.stopped.unwrap().contains("never replaces"));
    assert_eq!((providers(), bench.unfinished()), (vec!["scripted".into()], "src/util/util.c:stale".into()));
}

#[tokio::test(start_paused = true)]
async fn a_failure_holds_up_only_what_is_above_it() {
    let bench = Bench::shapes();
    let model = Model::new(|name, request| if name == "file src/area.cc" { record(" ") } else { novel(name, request) });
    let rollups = bench.run_all(&model).await.rollups.unwrap();
    assert_eq!((rollups.remaining, rollups.failures[0].rollup.state), (3, State::Failed));
    assert_eq!(bench.unfinished(), ".:waiting src:waiting src/area.cc:failed");
    let log = bench.project.log_rollup(&Selector::new("area.cc")).unwrap().unwrap();
    assert_eq!(log.requests.iter().map(|request| &request.purpose).collect::<Vec<_>>(), ["summary", "retry"]);
    assert!(log.requests[1].user_prompt.contains("was empty"));
    assert_eq!(bench.asks(&Model::new(novel)).await, ["file src/area.cc", "folder src", "project ."]);
}

#[tokio::test(start_paused = true)]
async fn two_runs_share_the_work_and_a_budget_stops_it() {
    let (bench, model) = (Bench::shapes(), Model::new(novel));
    let other = open(&bench.folder);
    let options = all();
    let (first, second) = tokio::join!(bench.run_all(&model), other.summarize(&model, &options, &Silent));
    assert!(first.is_complete() && second.unwrap().is_complete());
    assert_eq!(model.asked().len(), 15);

    bench.write("src/empty.c", "");
    let options = SummarizeOptions { budget_tokens: Some(100), ..all() };
    let report = bench.project.summarize(&model, &options, &Silent).await.unwrap();
    assert!(report.stopped.unwrap().contains("budget_tokens"));
    assert_eq!(bench.asks(&model).await, ["file src/empty.c", "folder src", "project ."]);
}
