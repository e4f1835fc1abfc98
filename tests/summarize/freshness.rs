//! A record is current only for the code that it was written from, whatever happens during and after a run.

use std::path::Path;
use std::sync::Mutex;

use focal::llm::{Client, Fault, Reply, Request, async_trait};
use focal::{BuildOptions, OpenOptions, Project, Silent, SummarizeOptions};
use serde_json::{Value, json};

use super::Checkout;

const FUNCTIONS: usize = 8;

/// For each function, the number in its body and that in a constant two definitions away. None if it is renamed.
type Branch = Vec<Option<(u32, u32)>>;

fn check_out(root: &Path, branch: &Branch) {
    let (mut header, mut calls) = (String::new(), fastrand::Rng::with_seed(5));
    for (at, numbers) in branch.iter().enumerate() {
        let (own, constant) = numbers.unwrap_or_default();
        header += &format!("enum {{ BASE{at} = {constant} }};\n#define LIMIT{at} BASE{at}\nint f{at}(int n);\n");
        let (name, a, b) = (numbers.map_or("g", |_| "f"), calls.usize(..FUNCTIONS), calls.usize(..=at));
        let body = format!("    n += f{a}(n) + f{b}(n);\n\n    return LIMIT{at} + {own};");
        std::fs::write(
            root.join(format!("f{at}.c")),
            format!("#include \"f.h\"\nint {name}{at}(int n)\n{{\n{body}\n}}\n"),
        )
        .unwrap();
    }
    std::fs::write(root.join("f.h"), header).unwrap();
}

fn open(root: &Path) -> Project {
    let mut options = OpenOptions::default();
    options.project = Some(root.into());
    Project::open(&options).unwrap()
}

/// Says which numbers it was shown. Meanwhile the user switches branches, and runs other commands.
struct Reader<'a> {
    root: &'a Path,
    branches: &'a [Branch],
    random: Mutex<fastrand::Rng>,
}

#[async_trait]
impl Client for Reader<'_> {
    fn provider(&self) -> &str {
        "reader"
    }

    fn model(&self) -> &str {
        "m"
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let mut random = self.random.lock().unwrap();
        check_out(self.root, &self.branches[random.usize(..self.branches.len())]);
        if random.bool() {
            open(self.root).status(&Silent).unwrap();
        }
        let shown: Vec<_> = request.user.lines().filter(|line| !line.starts_with(['-', '+'])).collect();
        let shown = shown.join("\n");
        let number_after = |mark: String| -> String {
            shown.rsplit_once(&mark).unwrap().1.chars().take_while(char::is_ascii_digit).collect()
        };
        let record = |name: &str| {
            let at = &name[1..];
            let (own, constant) = (number_after(format!("LIMIT{at} + ")), number_after(format!("BASE{at} = ")));
            json!({"summary": format!("{name} {own} {constant}"), "preconditions": [], "postconditions": []})
        };
        let names: Vec<_> = shown.lines().filter_map(|line| line.strip_prefix("# ")?.split(',').next()).collect();
        let reply: Value = match names[..] {
            [name] => record(name),
            _ => names.iter().map(|&name| (name, record(name))).collect(),
        };
        Ok(Reply::new(reply.to_string()))
    }
}

#[tokio::test]
async fn every_done_record_was_written_from_the_text_that_it_is_current_for() {
    let mut checked = 0;
    for seed in 0..4 {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let mut function = |_| Some((random.u32(100..102), random.u32(200..202))).filter(|_| random.u32(..9) > 0);
        let branches: Vec<Branch> = (0..3).map(|_| (0..FUNCTIONS).map(&mut function).collect()).collect();
        let (root, project) = (folder.path(), open(folder.path()));
        let reader = Reader { root, branches: &branches, random: random.into() };
        for start in &branches {
            check_out(root, start);
            project.build_in(&[".".into()], &BuildOptions::default(), &Silent).unwrap();
            let report = project.summarize(&reader, &SummarizeOptions::default(), &Silent).await.unwrap();
            assert!(report.is_complete(), "seed {seed}: {report:?}");
            for branch in &branches {
                check_out(root, branch);
                project.status(&Silent).unwrap();
                let query = "SELECT name, summary FROM functions WHERE state = 'done'";
                for row in project.sql(query, &Default::default(), &Silent).unwrap().rows {
                    let name = row[0].as_str().unwrap();
                    let (own, constant) = branch[name[1..].parse::<usize>().unwrap()].unwrap_or_default();
                    assert_eq!(row[1], format!("{name} {own} {constant}"), "seed {seed}");
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 100, "{checked}");
}

const CHAIN: &str = "#define MASK 0x7F\nint leaf(int n) { return n & MASK; }\nint middle(int n) { return leaf(n) * 2; }\n\
                     int top(int n) { return middle(n) - 3; }\nint other(int n) { return middle(n) + 7; }\n";

fn chain(build: &str) -> Checkout {
    let checkout = Checkout::new();
    checkout.edit("a.c", |_| CHAIN.into());
    checkout.text(build);
    checkout.text("summarize --llm fake");
    checkout
}

#[test]
fn a_record_above_a_changed_callee_says_so_in_every_view() {
    let checkout = chain("build top");
    assert!(!checkout.text("show top").contains("out of date"));
    checkout.edit("a.c", |text| text.replace("0x7F", "0x7E"));
    let page = checkout.0.path().join("map.html");
    for view in ["show top", "brief top", "status"] {
        assert!(checkout.text(view).contains("may be out of date"), "{view}");
    }
    assert_eq!(checkout.json("show top")["stale_callee"], "middle");
    assert_eq!(checkout.count("functions WHERE state = 'done' AND stale_callee IS NOT NULL"), 2);
    checkout.text(&format!("report --out {}", page.display()));
    assert!(std::fs::read_to_string(page).unwrap().contains(r#""stale_callee":"leaf""#));

    checkout.text("summarize --llm fake");
    assert_eq!(checkout.count("functions WHERE state = 'done' AND stale_callee IS NULL"), 3);
}

#[test]
fn the_question_after_an_edit_shows_what_changed() {
    let checkout = chain("build top");
    checkout.edit("a.c", |text| text.replace("0x7F", "0x7D"));
    checkout.text("status");
    checkout.edit("a.c", |text| text.replace("0x7D", "0x7E"));
    checkout.text("summarize --llm fake");
    let last_prompt = |name: &str| {
        let log = checkout.json(&format!("log {name}"));
        log["requests"].as_array().unwrap().last().unwrap()["user_prompt"].as_str().unwrap().to_owned()
    };
    assert!(last_prompt("leaf").contains("-#define MASK 0x7F\n+#define MASK 0x7E"), "{}", last_prompt("leaf"));
    assert!(!last_prompt("middle").contains("```diff"));
}

#[test]
fn reading_widens_no_closure() {
    let checkout = chain("build top --depth 1");
    assert!(checkout.text("brief other").contains("n & MASK"));
    checkout.text(&format!("report other --out {}", checkout.0.path().join("map.html").display()));
    assert_eq!([checkout.count("functions"), checkout.count("functions WHERE state = 'done'")], [2, 2]);
}

#[test]
fn the_sections_of_a_dry_run_add_up() {
    let estimate = Checkout::new().json(&format!("summarize {} --dry-run", super::FOCAL));
    let sections = estimate["prompt_tokens_by_section"].as_object().unwrap();
    assert!(["instructions", "the source", "callees"].iter().all(|name| sections.contains_key(*name)), "{sections:?}");
    assert_eq!(estimate["prompt_tokens"], sections.values().filter_map(Value::as_u64).sum::<u64>());
}

#[test]
fn a_hook_that_a_test_installs_is_no_part_of_the_product() {
    let checkout = Checkout::new();
    let product = "static int plain(void) { return 1; }\nstatic int (*hook)(void) = plain;\n\
                   void set_hook(int (*to)(void)) { hook = to; }\nint run(void) { return hook(); }\n";
    let test = "#include <stdio.h>\nvoid set_hook(int (*to)(void));\n\
                static int noisy(void) { return puts(\"\"); }\nvoid test_run(void) { set_hook(noisy); }\n";
    checkout.edit("src/hook.c", |_| product.into());
    checkout.edit("src/hook_test.c", |_| test.into());
    assert_eq!(checkout.json("build run")["functions"].as_array().unwrap().len(), 2);
    let shown = checkout.text("show run");
    assert!(shown.contains("[only in tests]") && !shown.contains("I/O"), "{shown}");
}
