//! `focal test`, and the tests that it writes, run with make.

use std::process::Command;

use serde_json::Value;

use crate::checkout::{Checkout, assert_says};

const PROJECT: &str = "\
-- vec.h --
#include <stddef.h>
typedef struct vec vec;
vec *vec_new(void);
void vec_free(vec *v);
int vec_push(vec *v, int item);
size_t vec_size(const vec *v);
long vec_age(const vec *v);
-- vec.c --
#include \"vec.h\"
#include <stdlib.h>
#include <time.h>
struct vec { int *items; size_t size; };
vec *vec_new(void) { return calloc(1, sizeof(vec)); }
void vec_free(vec *v) { if (v) free(v->items); free(v); }
int vec_push(vec *v, int item) {
    if (v->size == 3) return 1;
    if (v->size > 3) return 2;
    int *items = realloc(v->items, (v->size + 1) * sizeof *items);
    if (!items) return -1;
    v->items = items;
    v->items[v->size++] = item;
    return 0;
}
size_t vec_size(const vec *v) { return v->size; }
long vec_age(const vec *v) { return time(NULL) / 86400 + v->size; }
";

/// Whether the tests pass, and what they print.
fn make(checkout: &Checkout) -> (bool, String) {
    let mut command = Command::new("make");
    let output = command.args(["-sC", "checks", "CFLAGS=-O2"]).current_dir(&checkout.root).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[test]
fn written_tests_pass_pin_the_code_and_outlive_another_run() {
    let checkout = Checkout::new(PROJECT);
    checkout.run("build vec_push");
    let ensure = "annotate vec_push --type postcondition --text Stated --expr";
    checkout.run(&format!("{ensure} implies(result==0,vec_size(v)==old(vec_size(v))+1)"));
    checkout.run(&format!("{ensure} implies(item==1,result==5)"));
    let (folder, path) = (checkout.root.join("checks"), checkout.root.join("checks/vec_test.c"));
    let write = format!("test vec_push vec_age --runs 3000 --json --out {}", folder.display());
    let report: Value = serde_json::from_str(&checkout.run(&write)).unwrap();

    let text = std::fs::read_to_string(&path).unwrap();
    assert_says(&text, &["#include \"vec.h\"", "focal_fail_allocation(1);", "old_vec_size", "/* ensures */"]);
    assert!(
        !text.contains("EXPECT_EQ(vec_age")
            && !text.contains("vec_age, returns")
            && !text.contains(checkout.root.to_str().unwrap()),
        "{text}"
    );
    let open = &report["functions"][0]["open_branches"];
    assert_eq!((open.as_array().unwrap().len(), &open[0]["condition"]), (1, &"v->size > 3".into()), "{open}");
    assert_says(open[0]["nearest_input"].as_str().unwrap(), &["vec_push("]);
    let (passes, printed) = make(&checkout);
    assert!(passes, "{printed}");
    assert_says(&printed, &[" passed, 0 failed", "KNOWN FAILURE vec_push.violated_condition"]);

    let edited = format!("{text}\nTEST(mine, own) {{ EXPECT_TRUE(1); }}\n");
    std::fs::write(&path, &edited).unwrap();
    checkout.run(&write);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), edited);
    assert!(!folder.join("vec_test.c.new").exists());

    let source = std::fs::read_to_string(checkout.root.join("vec.c")).unwrap();
    checkout.write("vec.c", source.replace("if (v->size == 3) return 1;", "if (item == 1) return 5;"));
    let (passes, printed) = make(&checkout);
    assert!(!passes, "{printed}");
    assert_says(&printed, &["FAILED vec_push.", "ok     mine.own", "FIXED  vec_push.violated_condition"]);
}
