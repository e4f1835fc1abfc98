//! `--out` replaces only a file of its own kind, and only with a whole one.

use crate::checkout::{Checkout, assert_says};

/// Each command, and a file that it writes.
const WRITERS: [(&str, &str); 3] = [
    ("export --out out/all.jsonl", "out/all.jsonl"),
    ("export --format neo4j --out out", "out/function.csv"),
    ("report --out out/index.html", "out/index.html"),
];

fn summarized() -> Checkout {
    let checkout = Checkout::new("-- a.c --\nint one(void) { return 1; }\n-- ../out/other --\n");
    checkout.run("summarize one --llm fake");
    checkout
}

fn read(checkout: &Checkout, file: &str) -> String {
    std::fs::read_to_string(checkout.db.with_file_name(file)).unwrap()
}

#[test]
fn only_an_empty_file_or_one_of_the_same_kind_is_replaced() {
    let checkout = summarized();
    for (command, file) in WRITERS {
        checkout.write(&format!("../{file}"), "<!doctype html>\nid:ID,mine");
        assert_says(&checkout.error(command), &[file, "is not", "left as it is"]);
        assert_eq!(read(&checkout, file), "<!doctype html>\nid:ID,mine");
        assert!(!checkout.db.with_file_name("out/project.csv").exists() || file.ends_with("html"));
        checkout.write(&format!("../{file}"), "");
        checkout.run(command);
        checkout.run(command);
        assert_says(&read(&checkout, file), &["one"]);
    }
}

#[test]
fn an_export_with_records_is_not_replaced_by_one_with_none() {
    let checkout = summarized();
    WRITERS.iter().for_each(|(command, _)| _ = checkout.run(command));
    checkout.forget();
    for (command, file) in &WRITERS[..2] {
        let before = read(&checkout, file);
        assert_says(&checkout.error(command), &["would have none"]);
        assert_eq!(read(&checkout, file), before);
    }
    let real = read(&checkout, "out/all.jsonl").replace("\"is_fake\":true", "\"is_fake\":false");
    checkout.write("../out/all.jsonl", real);
    checkout.run("summarize one --llm fake");
    assert_says(&checkout.error(WRITERS[0].0), &["would have none"]);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_protects_what_it_leads_to() {
    let checkout = summarized();
    for (link, target) in [("source", "project/a.c"), ("latest", "out/new.jsonl")] {
        std::os::unix::fs::symlink(target, checkout.db.with_file_name(link)).unwrap();
    }
    assert_says(&checkout.error("export --out source"), &["is not a focal export"]);
    checkout.run("export --out latest");
    assert!(checkout.db.with_file_name("latest").is_symlink());
    assert_says(&read(&checkout, "out/new.jsonl"), &["\"record\""]);
    assert_says(&checkout.run("export --out /dev/stdout"), &["\"record\""]);
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_earlier_file_whole() {
    let checkout = summarized();
    let record = serde_json::json!({"summary": "One.", "preconditions": [], "postconditions": []});
    checkout.write("../record.json", record.to_string());
    WRITERS.iter().for_each(|(command, _)| _ = checkout.run(command));
    checkout.run("submit --function one record.json");
    checkout.run(&format!("annotate one --type postcondition --text {}", "x".repeat(100_000)));
    // Until the files' times are old enough to be trusted, each run writes to the database.
    while checkout.rows("SELECT value ->> 'files' FROM metadata WHERE key = 'basis'") == [""] {
        checkout.run("index");
    }
    for (command, file) in WRITERS {
        let before = read(&checkout, file);
        let output = checkout.output_with_file_limit(80, command);
        assert_says(&String::from_utf8_lossy(&output.stderr), &["cannot write to", file]);
        assert_eq!(read(&checkout, file), before);
    }
}
