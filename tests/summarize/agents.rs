//! `next` and `submit` from several processes, and the shims over them.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{Checkout, stdout_of_success};

/// A cycle too large for one request, a small one, and two statics of one name.
pub fn cyclic() -> Checkout {
    let checkout = Checkout::new();
    let ring = (0..6).map(|at| format!("int r{at}(int n) {{ return n ? r{}(n - 1) : even(n); }}\n", (at + 1) % 6));
    let top = "static int helper(int n) { return n + 1; }\nint top(int n) { return r0(helper(n)); }\n";
    checkout.edit("ring.c", |_| ring.collect::<String>() + top);
    checkout.edit("parity.c", |_| {
        "static int helper(int n) { return n - 1; }\n\
         int even(int n) { return n == 0 || odd(helper(n)); }\n\
         int odd(int n) { return n != 0 && even(n - 1); }\n"
            .into()
    });
    checkout
}

impl Checkout {
    /// The exit status and the report.
    pub fn submit(&self, arguments: &str, record: &str) -> (i32, Value) {
        let mut child = self.command(&format!("submit --json {arguments}")).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(record.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
    }
}

fn record(summary: &str) -> String {
    json!({"summary": summary, "preconditions": [], "postconditions": []}).to_string()
}

#[test]
fn a_record_that_is_submitted_above_placeholders_replaces_its_own() {
    let checkout = Checkout::new();
    checkout.text("summarize QuicRangeCompact --llm fake");
    assert_eq!(checkout.submit("--function QuicRangeCompact", &record("Merges neighbours.")).0, 0);
    assert!(checkout.text("show QuicRangeCompact").contains("Merges neighbours."));
    checkout.text("summarize QuicRangeCompact --llm fake");
    assert_eq!(checkout.count("functions WHERE summary = 'Merges neighbours.'"), 1);
}

#[test]
fn four_workers_finish_with_no_function_done_twice() {
    let checkout = cyclic();
    checkout.text("build top");
    let work = || {
        let mut done = Vec::new();
        while let Some(assignment) = checkout.json("next --wait")["assignments"].get(0) {
            let (id, ticket) = (assignment["function_id"].to_string(), assignment["ticket"].as_str().unwrap());
            let (status, report) = checkout.submit(&format!("--ticket {ticket} --model mine"), &record(&id));
            assert_eq!(status, 0, "{report}");
            done.push(id);
        }
        done
    };
    let done = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).map(|it| it.join().unwrap()).concat());
    assert_eq!((done.len(), BTreeSet::from_iter(&done).len()), (11, 11));
    assert_eq!(checkout.count("functions WHERE state = 'done' AND provider = 'agent' AND model = 'mine'"), 11);
    assert!(checkout.text("next").starts_with("complete"));
}

#[test]
fn a_worker_is_told_what_to_do() {
    let checkout = cyclic();
    assert!(checkout.error("next").contains("focal next FUNC"));
    assert!(checkout.text("next top --count 9").contains("focal submit --ticket"));
    assert!(checkout.text("next").starts_with("waiting"));
    checkout.edit("record.json", |_| record("Adds one."));
    let file = checkout.0.path().join("record.json");
    for (arguments, advice) in [
        ("--ticket 12", "focal next"),
        ("--ticket 12-0123456789-32000", "not built"),
        ("--function helper", "parity.c"),
        ("--function 12", "focal build"),
    ] {
        let message = checkout.error(&format!("submit {} {arguments}", file.display()));
        assert!(message.contains(advice), "{arguments}: {message}");
    }
    let (status, report) = checkout.submit("--function top", r#"{"summary": "x",,}"#);
    assert!(status == 1 && report["complaints"][0].as_str().unwrap().contains("column 17"), "{report}");
    assert_eq!(checkout.count("functions WHERE summary != ''"), 0);
}

/// Runs a script with this build of focal on PATH. None if there is no Python to run it with.
fn script(name: &str, folder: &Path) -> Option<Command> {
    if Command::new("python3").arg("--version").output().is_err() {
        eprintln!("skipped: the shims need python3");
        return None;
    }
    let bin = Path::new(env!("CARGO_BIN_EXE_focal")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut command = Command::new("python3");
    command.arg("-B").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts").join(name)).current_dir(folder);
    command.env("PATH", std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&path))).unwrap());
    Some(command)
}

#[test]
fn the_old_scripts_loop_runs_to_complete() {
    let checkout = cyclic();
    let Some(mut check) = script("check_agents.py", checkout.0.path()) else { return };
    check.args([env!("CARGO_BIN_EXE_focal"), "--project", ".", "--function", "top", "--only", "shims"]);
    assert!(stdout_of_success(check.output().unwrap()).contains("11 functions, 11 handed out, 0 twice, 0 remaining"));
}

#[test]
fn the_shims_keep_their_interface() {
    let checkout = cyclic();
    if script("indexer.py", checkout.0.path()).is_none() {
        return;
    }
    let run = |line: &str| {
        let (name, arguments) = line.split_once(' ').unwrap();
        let mut command = script(&format!("{name}.py"), checkout.0.path()).unwrap();
        let output = command.args(["--db", "x.db"]).args(arguments.split(' ')).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    let json = |line: &str| {
        let (status, text) = run(line);
        assert_eq!(status, 0, "{line}");
        serde_json::from_str::<Value>(&text).unwrap()
    };
    assert_eq!(json("summarizer status")["status"], "error");
    for (line, status) in [
        ("indexer init", 0),
        ("build_focal --focal top --project nowhere", 1),
        ("build_focal --focal nothing --project .", 1),
        ("build_focal --focal top --project . --file parity.c", 1),
        ("build_focal --focal top --project . --file ring.c", 0),
        ("summarizer update", 2),
    ] {
        assert_eq!(run(line).0, status, "{line}");
    }
    for wrong in [
        "update --function helper --summary S",
        "update --function top --function-id 7 --summary S",
        "annotate --function helper --type precondition --text T",
        "context --function-id 7",
    ] {
        assert_eq!(json(&format!("summarizer {wrong}"))["status"], "error", "{wrong}");
    }

    let batch = json("summarizer --project src next-batch");
    assert_eq!([&batch["batch_size"], &batch["total_remaining"]], [2, 11]);
    let id = &batch["batch"][0]["function_id"];
    let source = "static int helper(int n) { return n - 1; }";
    assert_eq!(json(&format!("summarizer context --function-id {id}"))["source_code"], source);
    assert_eq!(
        json(&format!("summarizer update --function top --function-id {id} --summary=-1")),
        json!({"status": "ok", "function_id": id, "function": "helper", "summary": "-1"})
    );
    assert_eq!(
        json("summarizer annotate --function helper --type precondition --text=-x"),
        json!({"status": "ok", "function": "helper", "type": "precondition", "text": "-x"})
    );
    let tree = json("indexer query --focal even");
    assert_eq!(
        tree["callees"][0],
        json!({"function": "helper", "file": "parity.c", "summary": "-1", "start_line": 1, "end_line": 1,
               "preconditions": ["-x"]})
    );
    assert_eq!(tree["callees"][1]["callees"], json!([{"cycle_detected": true}]));
    assert_eq!(json("indexer query --focal odd --depth 0")["callees"], json!([{"max_depth_reached": true}]));
    assert!(run("indexer stats").1.ends_with(
        ":\n  total_functions: 11\n  total_call_edges: 17\n  summarized_functions: 1\n  leaf_functions: 2\n"
    ));
    assert!(run("indexer list").1.contains("\n  helper (parity.c)\n  helper (ring.c)\n"));
}
