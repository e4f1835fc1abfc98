//! Whole runs over stores that are filled directly, with a scripted model on a simulated clock.

mod agents;
mod checks;
mod cycles;
mod freshness;
mod reasoning;
mod refusals;
mod rollups;
mod servers;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::Setup;
use super::plan::Plan;
use crate::base::model::{
    BuiltCall, ConnectionType, Detail, Fact, FactKind, Outcome, Param, Place, Signature, SymbolId,
};
use crate::base::record::digest;
use crate::llm::{Client, Fault, Reply, Request, async_trait};
use crate::{Estimate, OpenOptions, Project, Silent, SummarizeOptions, SummarizeReport};

/// Each function's body and callees. A callee that is not listed itself counts as cut.
#[derive(Clone, Default)]
struct Code {
    functions: BTreeMap<String, (String, Vec<String>)>,
    file: String,
}

impl Code {
    /// From text such as `a>b,c b>c c`.
    fn parse(text: &str) -> Self {
        let function = |entry: &str| {
            let (name, callees) = entry.split_once('>').unwrap_or((entry, ""));
            (name.into(), ("return n;".into(), callees.split_terminator(',').map(Into::into).collect()))
        };
        Self { functions: text.split_whitespace().map(function).collect(), file: "a.c".into() }
    }

    fn edited(&self, name: &str, body: &str) -> Self {
        let mut code = self.clone();
        code.functions.get_mut(name).unwrap().0 = body.into();
        code
    }

    /// The one that the front end gives it, so that its conditions are checked.
    fn id(&self, name: &str) -> SymbolId {
        SymbolId::of([&self.file, "function", "", name, "(int)", ""])
    }
}

struct Bench {
    folder: tempfile::TempDir,
    project: Project,
}

impl Bench {
    fn new(code: &Code) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let bench = Self { project: open(&folder), folder };
        bench.build(code);
        bench
    }

    fn build(&self, code: &Code) {
        let source = |name: &str| format!("int {name}(int n) {{\n{}\n}}", code.functions[name].0);
        let text: String = code.functions.keys().map(|name| source(name) + "\n").collect();
        std::fs::write(self.folder.path().join(&code.file), text).unwrap();
        let store = &self.project.workspace.store;
        let insert = |(name, (body, callees)): (&String, &(String, Vec<String>))| {
            let (function_id, file) = (code.id(name), code.file.clone());
            let place = Place {
                function_id,
                name: name.clone(),
                qualified_name: name.clone(),
                file,
                start_line: 1,
                end_line: 3,
            };
            let params = vec![Param::new(Some("n".into()), Some("int".into()))];
            let detail = Detail {
                language: "c".into(),
                signature: Signature::new(params, Some("int".into())),
                source: source(name),
                fingerprint: digest([name.as_str(), body]),
                facts: vec![
                    fact(FactKind::Precondition, "n > 0", Some("n > 0")),
                    fact(FactKind::Return, "return n", Some("n < 9")),
                    fact(FactKind::DiscardedResult, "cut", None),
                ],
                ..Detail::default()
            };
            let call = |callee: &String| BuiltCall {
                caller: function_id,
                callee: Some(code.id(callee)),
                callee_name: callee.clone(),
                callee_at: None,
                line: 2,
                connection_type: ConnectionType::Direct,
                via_macro: None,
                outcome: if code.functions.contains_key(callee) { Outcome::Followed } else { Outcome::Depth },
            };
            store.insert_built(&place, None, &detail, &callees.iter().map(call).collect::<Vec<_>>())
        };
        store.write(|| store.clear_built().and_then(|()| code.functions.iter().try_for_each(insert))).unwrap();
        super::refresh_records(store).unwrap();
    }

    async fn run(&self, client: &dyn Client) -> SummarizeReport {
        self.run_with(client, SummarizeOptions::default()).await
    }

    async fn run_with(&self, client: &dyn Client, options: SummarizeOptions) -> SummarizeReport {
        run(&self.project, client, options).await
    }

    fn estimate(&self, client: &dyn Client) -> Estimate {
        let plan = Plan::load(&self.project.workspace.store, None).unwrap();
        Setup::new(&self.project.workspace, plan, client, &SummarizeOptions::default()).unwrap().estimate().unwrap()
    }

    /// The first column of each row, read as a pipeline would read it.
    fn query(&self, sql: &str) -> Vec<String> {
        let db = rusqlite::Connection::open(self.project.database()).unwrap();
        db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    fn states(&self) -> String {
        self.query("SELECT name || ':' || state FROM functions ORDER BY name").join(" ")
    }

    fn summaries(&self) -> Vec<String> {
        self.query("SELECT summary FROM functions ORDER BY name")
    }
}

fn fact(kind: FactKind, text: &str, expr: Option<&str>) -> Fact {
    Fact { kind, text: text.into(), expr: expr.map(Into::into), origin: None, line: 2, via: None, incidental: None }
}

fn open(folder: &tempfile::TempDir) -> Project {
    Project::open(&OpenOptions { project: Some(folder.path().into()), db: None, ..OpenOptions::default() }).unwrap()
}

async fn run(project: &Project, client: &dyn Client, options: SummarizeOptions) -> SummarizeReport {
    let plan = Plan::load(&project.workspace.store, None).unwrap();
    Setup::new(&project.workspace, plan, client, &options).unwrap().summarize(&Silent).await.unwrap()
}

fn record(summary: &str) -> Value {
    json!({"summary": summary, "preconditions": [], "postconditions": []})
}

/// A record that no other prompt gets.
fn novel(name: &str, request: &Request) -> Value {
    record(&format!("About {name}, {}.", digest([request.user.as_str()])))
}

fn confirming(name: &str, request: &Request) -> Value {
    if request.user.contains("confirms_previous") { json!({"confirms_previous": true}) } else { novel(name, request) }
}

type Script = dyn Fn(&str, &Request) -> Value + Send + Sync;

/// Answers for each function by a script, after a delay that depends on the prompt.
struct Model {
    script: Box<Script>,
    /// `true` when a request starts, and `false` when it is answered.
    events: Mutex<Vec<(bool, Request)>>,
}

impl Model {
    fn new(script: impl Fn(&str, &Request) -> Value + Send + Sync + 'static) -> Self {
        Self { script: Box::new(script), events: Mutex::default() }
    }

    /// The requests that were answered since the last call.
    fn answered(&self) -> Vec<Request> {
        self.events.lock().unwrap().drain(..).filter(|event| !event.0).map(|event| event.1).collect()
    }

    /// The same by name, with the members of one request joined by `+`.
    fn asked(&self) -> Vec<String> {
        self.answered().iter().map(|request| names(request).join("+")).collect()
    }
}

fn names(request: &Request) -> Vec<&str> {
    request.topics.iter().map(|topic| topic.0.as_str()).collect()
}

#[async_trait]
impl Client for Model {
    fn provider(&self) -> &str {
        "scripted"
    }

    fn model(&self) -> &str {
        "m"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        self.events.lock().unwrap().push((true, request.clone()));
        tokio::time::sleep(Duration::from_millis(100 + request.user.len() as u64 * 37 % 900)).await;
        self.events.lock().unwrap().push((false, request.clone()));
        let reply = match names(request)[..] {
            [name] => (self.script)(name, request),
            ref several => several.iter().map(|&name| (name, (self.script)(name, request))).collect(),
        };
        Ok(Reply::new(reply.to_string()))
    }
}

/// Mostly calls downward, with enough calls upward for cycles of every size.
fn random_code(seed: u64, size: usize) -> Code {
    let mut random = fastrand::Rng::with_seed(seed);
    let upward = random.f64();
    let function = |index: usize| {
        let callees = (0..random.usize(..5)).map(|_| {
            let below = if random.f64() < upward { size } else { index + 1 };
            format!("f{}", random.usize(..below))
        });
        format!("f{index}>{}", callees.collect::<Vec<_>>().join(","))
    };
    Code::parse(&(0..size).map(function).collect::<Vec<_>>().join(" "))
}
