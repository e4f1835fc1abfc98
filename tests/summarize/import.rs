//! `import` of a database that the semantic-indexer scripts wrote.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::agents::cyclic;

const OLD: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE functions (function_id INTEGER PRIMARY KEY, name, file, start_line, end_line, summary);
    CREATE TABLE preconditions (function_id, condition_text, sequence_order);
    CREATE TABLE postconditions (function_id, condition_text, sequence_order);
    INSERT INTO functions VALUES
        (1, 'top', '../typed/ring.c', 8, 8, 'Starts the ring.'),
        (2, 'helper', '../typed/ring.c', 70, 70, 'Adds one.'),
        (3, 'helper', 'C:\\typed\\parity.c', 1, 1, 'Takes one.'),
        (4, 'even', './parity.c', 2, 2, 'Is even.'),
        (5, 'odd', '/typed/parity.c', 3, 3, NULL),
        (6, 'r2', '/typed/ring.c', 3, 3, 'Goes round.'),
        (7, 'MAX', '/typed/ring.c', 1, 1, 'A macro.'),
        (8, 'top', '/typed/gone.c', 1, 1, 'Of another platform.');
    INSERT INTO preconditions VALUES (5, 'Second', 1), (5, 'First', 0), (99, 'Of nothing', 0);
    INSERT INTO postconditions VALUES (1, 'It ends', 0);";

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[test]
fn summaries_and_conditions_come_over_and_the_old_file_stays_as_it_was() {
    // While its writer has it open, all of the database is in its log.
    for is_open in [false, true] {
        let (checkout, folder) = (cyclic(), tempfile::tempdir().unwrap());
        let old = rusqlite::Connection::open(folder.path().join("old.db")).unwrap();
        old.execute_batch(OLD).unwrap();
        let _writer = is_open.then_some(old);
        let (before, import) = (files_in(folder.path()), format!("import {}/old.db", folder.path().display()));

        let report = checkout.json(&import);
        assert_eq!([&report["records"], &report["conditions"]], [5, 3]);
        assert_eq!([&report["unmatched"][0]["name"], &report["unmatched"][1]["file"]], ["MAX", "/typed/gone.c"]);
        assert_eq!(files_in(folder.path()), before);
        assert_eq!(checkout.count("functions WHERE provider = 'imported' AND state = 'done'"), 5);
        assert_eq!(checkout.count("functions WHERE file = 'ring.c' AND summary = 'Adds one.'"), 1);
        let first = "preconditions WHERE origin = 'imported' AND condition_text = 'First' AND sequence_order = 0";
        assert_eq!(checkout.count(first), 1);
        assert_eq!(checkout.json("next")["assignments"][0]["name"], "odd");

        let again = checkout.json(&import);
        assert_eq!([&again["records"], &again["kept"], &again["conditions"]], [0, 5, 0]);
    }
}

#[test]
fn a_summary_whose_lines_do_not_fit_is_shown_to_the_model_to_confirm() {
    let (checkout, folder) = (cyclic(), tempfile::tempdir().unwrap());
    rusqlite::Connection::open(folder.path().join("old.db")).unwrap().execute_batch(OLD).unwrap();
    checkout.edit("ring.c", |text| text.replace("{ return n + 1; }", "{\n    return n + 2;\n}"));
    let import = format!("import {}/old.db", folder.path().display());
    let report = checkout.json(&import);
    assert_eq!([&report["records"], &report["to_confirm"]], [5, 1]);
    assert_eq!(checkout.count("functions WHERE name = 'helper' AND state = 'stale' AND summary = ''"), 1);
    assert_eq!(checkout.json(&import)["records"], 0);

    let work = checkout.json("next --count 9")["assignments"].take();
    let helper = work.as_array().unwrap().iter().find(|it| it["name"] == "helper").unwrap();
    assert!(helper["prompt"].as_str().unwrap().contains("Adds one."));
    let ticket = format!("--ticket {}", helper["ticket"].as_str().unwrap());
    assert_eq!(checkout.submit(&ticket, r#"{"confirms_previous": true}"#).0, 0);
    assert_eq!(checkout.count("functions WHERE state = 'done' AND summary = 'Adds one.'"), 1);
}

#[test]
fn a_file_of_another_kind_is_refused() {
    let checkout = cyclic();
    let folder = checkout.0.path();
    rusqlite::Connection::open(folder.join("other.db")).unwrap().execute_batch("CREATE TABLE t (a)").unwrap();
    for (file, problem) in [
        ("missing.db", "cannot read"),
        ("ring.c", "not a SQLite file"),
        ("other.db", "no such table"),
        (".focal/focal.db", "--db"),
    ] {
        let message = checkout.error(&format!("import {}", folder.join(file).display()));
        assert!(message.contains(problem), "{file}: {message}");
    }
    assert!(!folder.join("missing.db").exists());
}
