//! Runs `tests/cases/*.txt`, whose README has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::checkout::{Checkout, sections, utf16};

struct Case {
    name: String,
    text: String,
}

fn cases() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let paths: BTreeSet<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let case = |path: &std::path::PathBuf| Case {
        name: path.file_stem().unwrap().display().to_string(),
        text: std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"),
    };
    let cases: Vec<_> = paths.iter().filter(|path| path.extension().is_some_and(|it| it == "txt")).map(case).collect();
    assert!(!cases.is_empty());
    cases
}

impl Case {
    /// The first word of its name, unless it is about C or C++.
    fn language(&self) -> &str {
        self.name.split('-').next().unwrap()
    }

    fn saved(&self, form: fn(&str) -> Vec<u8>) -> Checkout {
        let checkout = Checkout::new("");
        for (name, text) in sections(&self.text).into_iter().filter(|section| section.0 != "expect") {
            checkout.write(name, form(&text));
        }
        checkout
    }

    fn faults(&self, form: fn(&str) -> Vec<u8>) -> Vec<String> {
        let checkout = self.saved(form);
        checkout.run("index");
        let (_, expected) = sections(&self.text).into_iter().find(|section| section.0 == "expect").unwrap();
        let (optional, lines): (Vec<_>, Vec<_>) =
            expected.lines().filter(|line| !line.is_empty()).partition(|line| line.starts_with("? "));
        let named: BTreeSet<_> = lines.iter().flat_map(|it| it.split(" -> ")).flat_map(|it| it.split(" ~> ")).collect();
        let wanted: BTreeSet<_> = lines.iter().chain(&named).map(ToString::to_string).collect();

        let (mut labels, mut found, mut faults) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
        for function in functions(&checkout) {
            let label = |line| format!("{}:{line} {}", function.file, function.name);
            let label = (function.start..=function.end)
                .map(label)
                .find(|label| named.contains(label.as_str()))
                .unwrap_or_else(|| label(function.start));
            if labels.values().any(|known| *known == label) {
                faults.push(format!("repeated: {label}"));
            }
            if named.contains(label.as_str()) || !optional.iter().any(|line| line[2..] == function.name) {
                found.insert(label.clone());
            }
            labels.insert(function.id, label);
        }
        for call in calls(&checkout) {
            let caller = labels.get(&call.caller).filter(|label| named.contains(label.as_str()));
            if let Some((caller, callee)) = caller.zip(labels.get(&call.callee)) {
                found.insert(format!("{caller} {} {callee}", if call.is_certain { "->" } else { "~>" }));
            }
        }
        faults.extend(wanted.difference(&found).map(|line| format!("missed: {line}")));
        faults.extend(found.difference(&wanted).map(|line| format!("surplus: {line}")));
        faults
    }
}

struct Function {
    id: i64,
    file: String,
    name: String,
    qualified_name: String,
    start: u32,
    end: u32,
}

fn functions(checkout: &Checkout) -> Vec<Function> {
    let query = "SELECT id, file, name, qualified_name, line_start, line_end FROM symbols
                 WHERE type IN ('function', 'method')";
    let function = |row: &rusqlite::Row| {
        let (id, file, name, qualified_name, start, end) = row.try_into()?;
        Ok(Function { id, file, name, qualified_name, start, end })
    };
    checkout.connect().prepare(query).unwrap().query_map([], function).unwrap().map(Result::unwrap).collect()
}

struct Call {
    caller: i64,
    callee: i64,
    is_certain: bool,
    /// How many possible targets its site has.
    candidates: u32,
}

fn calls(checkout: &Checkout) -> Vec<Call> {
    let query = "SELECT caller_id, callee_id, connection_type IN ('direct', 'virtual'),
                     sum(connection_type IN ('indirect', 'override')) OVER (PARTITION BY caller_id, site)
                 FROM calls
                 WHERE callee_id IS NOT NULL AND connection_type IN ('direct', 'virtual', 'indirect', 'override')";
    let call = |row: &rusqlite::Row| {
        let (caller, callee, is_certain, candidates) = row.try_into()?;
        Ok(Call { caller, callee, is_certain, candidates })
    };
    checkout.connect().prepare(query).unwrap().query_map([], call).unwrap().map(Result::unwrap).collect()
}

fn plain(text: &str) -> Vec<u8> {
    text.into()
}

#[track_caller]
fn assert_no_faults(faults_of: impl Fn(&Case) -> Vec<String>) {
    let of_case = |case: &Case| faults_of(case).iter().map(|it| format!("{}: {it}", case.name)).collect::<Vec<_>>();
    let faults: Vec<_> = cases().iter().flat_map(of_case).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn hold() {
    assert_no_faults(|case| case.faults(plain));
}

#[test]
fn hold_with_crlf() {
    assert_no_faults(|case| case.faults(|text| text.replace('\n', "\r\n").into()));
}

#[test]
fn hold_with_a_byte_order_mark() {
    assert_no_faults(|case| case.faults(|text| format!("\u{feff}{text}").into()));
}

#[test]
fn hold_as_utf16() {
    assert_no_faults(|case| case.faults(utf16));
}

#[test]
fn hold_as_latin1() {
    assert_no_faults(|case| match case.language() {
        "python" | "ruby" => case.faults(|text| [text.as_bytes(), b"\n# Gr\xf6\xdfe\n"].concat()),
        // Their manifests have no such comment, and a build constraint must start its line.
        "rust" | "go" => Vec::new(),
        _ => case.faults(|text| [b"/* Gr\xf6\xdfe */ ", text.as_bytes()].concat()),
    });
}

#[test]
fn hold_with_no_final_newline() {
    assert_no_faults(|case| case.faults(|text| text.trim_end_matches('\n').into()));
}

#[test]
fn the_runner_sees_what_is_missed_and_what_is_surplus() {
    let text = "-- a.c --\nvoid f(void) {}\nvoid g(void) { f(); }\nvoid h(void) {}\nvoid k(void) {}\n\
                -- expect --\na.c:1 f -> a.c:2 g\n? k\n";
    assert_eq!(
        Case { name: String::new(), text: text.into() }.faults(plain),
        ["missed: a.c:1 f -> a.c:2 g", "surplus: a.c:2 g -> a.c:1 f", "surplus: a.c:3 h"]
    );
}

#[test]
fn closures_built_on_demand_equal_those_of_the_index() {
    assert_no_faults(|case| {
        let checkout = case.saved(plain);
        checkout.run("index");
        let (functions, calls) = (functions(&checkout), calls(&checkout));
        let differs = |focal: &&Function| {
            let (mut members, mut edges, mut next) = (vec![focal.id], BTreeSet::new(), 0);
            while let Some(&caller) = members.get(next) {
                for call in calls.iter().filter(|it| it.caller == caller && (it.is_certain || it.candidates <= 8)) {
                    edges.insert(format!("{caller} {}", call.callee));
                    members.extend((!members.contains(&call.callee)).then_some(call.callee));
                }
                next += 1;
            }
            let shares_line = |it: &Function| {
                it.id != focal.id && it.file == focal.file && (it.start..=it.end).contains(&focal.start)
            };
            checkout.closure(&if functions.iter().any(shares_line) {
                format!("'{}' --file {}", focal.qualified_name, focal.file)
            } else {
                format!("{}:{}", focal.file, focal.start)
            });
            let built = |query| BTreeSet::from_iter(checkout.rows(query));
            built("SELECT function_id FROM functions") != members.iter().map(i64::to_string).collect()
                || built("SELECT caller_id, callee_id FROM call_edges") != edges
        };
        functions.iter().filter(differs).map(|it| format!("{}:{} {}", it.file, it.start, it.name)).collect()
    });
}

#[test]
fn the_graph_depends_on_neither_threads_nor_checkout_path() {
    let dump = |folder, threads| {
        // All cases in one project, so that their names collide.
        let checkout = Checkout::in_folder(folder, "");
        for case in cases() {
            sections(&case.text).iter().for_each(|(name, text)| checkout.write(&format!("{}/{name}", case.name), text));
        }
        let run = |arguments: &str| {
            let output = checkout.command(arguments).env("RAYON_NUM_THREADS", threads).output().unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        run("index");
        let focals = "SELECT file || ':' || line_start FROM symbols WHERE type = 'function' AND file LIKE 'pointer-%'";
        run(&format!("build {}", checkout.rows(focals).join(" ")));
        let tables = ["symbols", "calls", "imports", "file_manifest", "connection_hints", "functions", "call_edges"];
        tables.map(|table| checkout.rows(&format!("SELECT * FROM {table}")))
    };
    let alone = dump("project", "1");
    assert!(!alone[1].is_empty() && !alone[6].is_empty());
    assert_eq!(dump("project", "7"), alone);
    assert_eq!(dump("tests/windows/a copy é", "2"), alone);
}
