//! Databases that are damaged, read-only or without their project.

use crate::checkout::{Checkout, assert_says};

const PAGE_BYTES: usize = 16384;

/// Enough functions for their records to take several pages.
fn summarized(functions: usize) -> Checkout {
    let checkout = Checkout::new("");
    checkout.write("a.c", (0..functions).map(|at| format!("int f{at}(void) {{ return {at}; }}\n")).collect::<String>());
    checkout.run("build --in .");
    checkout.run("summarize --llm fake");
    checkout
}

fn damage(checkout: &Checkout, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = std::fs::read(&checkout.db).unwrap();
    change(&mut bytes);
    std::fs::write(&checkout.db, bytes).unwrap();
}

fn wipe_page(checkout: &Checkout, query: &str) {
    let page: usize = checkout.rows(query)[0].parse().unwrap();
    damage(checkout, |bytes| bytes[(page - 1) * PAGE_BYTES..][..PAGE_BYTES].fill(0));
}

/// Follows the error's advice, and gives what the export said on stderr and how many functions are done again.
fn recover(checkout: &Checkout) -> (String, usize) {
    let output = checkout.command("export --records-only --out saved.jsonl").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    checkout.forget();
    checkout.run("import saved.jsonl");
    (String::from_utf8(output.stderr).unwrap(), checkout.rows("SELECT 1 FROM functions WHERE state = 'done'").len())
}

#[test]
fn records_are_exported_whichever_other_table_is_damaged() {
    for table in ["outlines", "built_functions", "records_by_key", "metadata"] {
        let checkout = summarized(3);
        wipe_page(&checkout, &format!("SELECT rootpage FROM sqlite_schema WHERE name = '{table}'"));
        checkout.write("b.c", "int added;");
        let error = checkout.error("status");
        assert_says(&error, &["is damaged", "export --records-only"]);
        assert!(!error.contains("disk has room"), "{error}");
        assert_eq!(recover(&checkout).1, 3, "{table}");
    }
}

#[test]
fn records_are_exported_from_a_file_that_was_cut_short() {
    let checkout = summarized(3);
    damage(&checkout, |bytes| bytes.truncate(bytes.len() - PAGE_BYTES));
    assert_says(&checkout.error("status"), &["is damaged", "export --records-only"]);
    assert_eq!(recover(&checkout).1, 3);
}

#[test]
fn damage_among_the_records_loses_only_those_that_it_hits() {
    let checkout = summarized(200);
    checkout.connect().execute("UPDATE records SET content_json = '{' WHERE record_id = 200", []).unwrap();
    let second_leaf = "FROM dbstat WHERE name = 'records' AND path = '/001/'";
    let on_page: usize = checkout.rows(&format!("SELECT ncell {second_leaf}"))[0].parse().unwrap();
    wipe_page(&checkout, &format!("SELECT pageno {second_leaf}"));
    let (warning, done) = recover(&checkout);
    assert_says(&warning, &["cannot be read: records"]);
    assert_eq!(done, 200 - on_page - 1);
}

#[test]
fn records_are_exported_when_the_project_is_gone() {
    let checkout = summarized(3);
    let before = checkout.run("export --records-only");
    std::fs::remove_dir_all(&checkout.root).unwrap();
    let output = crate::checkout::focal("export --records-only --db").arg(&checkout.db).output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), &["as they were last stored", "does not exist"]);
    assert_eq!([String::from_utf8(output.stdout).unwrap(), checkout.run("export --records-only")], [&*before; 2]);
    assert_says(&checkout.error("export"), &["does not exist", "--records-only"]);
}

#[cfg(unix)]
#[test]
fn a_read_only_database_answers_for_the_source_as_it_is_now_and_stores_nothing() {
    let mut checkout = summarized(2);
    let folder = checkout.db.with_file_name("stored");
    std::fs::create_dir(&folder).unwrap();
    std::fs::rename(&checkout.db, folder.join("focal.db")).unwrap();
    checkout.db = folder.join("focal.db");
    checkout.write("a.c", "int f0(void) { return 0; }\nint f1(void) { return f0(); }");
    let before = std::fs::read(&checkout.db).unwrap();
    for read_only in [&folder, &checkout.db] {
        for (arguments, status, expected) in [
            ("status", 0, "stale"),
            ("callers f0", 0, "f1 -> f0"),
            ("sql --refresh \"SELECT name || ':' || state FROM functions\"", 0, "f1:stale"),
            ("export --records-only", 0, "\"record\""),
            ("summarize --llm fake", 1, "read-only"),
            ("annotate f0 --type precondition --text Lost", 1, "read-only"),
        ] {
            let output = checkout.output_with_read_only(read_only, &checkout.command(arguments));
            assert_eq!(output.status.code(), Some(status), "{output:?}");
            assert_says(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), &[expected]);
        }
    }
    assert_eq!(folder.read_dir().unwrap().count(), 1);
    assert!(std::fs::read(&checkout.db).unwrap() == before);
}
