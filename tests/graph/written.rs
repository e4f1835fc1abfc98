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

const DEVICE: &str = r#"
-- CMakeLists.txt --
cmake_minimum_required(VERSION 3.15)
project(device C)
add_library(device SHARED sensor.c log.c store.c)
enable_testing()
add_subdirectory(checks)
-- device.h --
#include <stdio.h>
int hal_read(int port), sample(void), save(const char *path), first(FILE *in), connects(void), coin(void), unset(void);
void log_error(void);
struct tag *tag_of(int n);
-- sensor.c --
#include "device.h"
static int hal_ready(void) { return *(volatile int *)16; }
static int scaled(int n) { if (n > 1000) return 1000; return n / 2; }
int sample(void) {
    if (!hal_ready()) { log_error(); return -1; }
    return scaled(hal_read(4));
}
-- log.c --
static void hal_blink(void) { *(volatile int *)16 = 1; }
void log_error(void) { hal_blink(); }
-- store.c --
#include "device.h"
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
struct tag { char *name; };
int save(const char *path) { FILE *out = fopen(path, "w"); if (!out) return -1; return fclose(out); }
int first(FILE *in) { return fgetc(in); }
int connects(void) { return socket(AF_UNIX, SOCK_STREAM, 0) >= 0; }
int coin(void) { srand(time(NULL)); return rand() & 1; }
int unset(void) { volatile int *fresh = malloc(4); int sign = fresh && *fresh < 0; free((void *)fresh); return sign; }
struct tag *tag_of(int n) { struct tag *it = malloc(sizeof *it); if (it) it->name = malloc(4); return it; }
"#;

fn written(checkout: &Checkout, arguments: &str, file: &str) -> (Value, String) {
    let folder = checkout.root.join("checks");
    let report = checkout.run(&format!("test {arguments} --runs 1500 --mutants 2 --json --out {}", folder.display()));
    (serde_json::from_str(&report).unwrap(), std::fs::read_to_string(folder.join(file)).unwrap())
}

#[test]
fn doubles_are_set_counted_and_remembered_and_callees_are_covered() {
    let checkout = Checkout::new(DEVICE);
    let (_, text) = written(&checkout, "sample --stub hal_*", "sensor_test.c");
    assert_says(
        &text,
        &["FOCAL_WILL_RETURN(hal_ready, 1);", "EXPECT_EQ(FOCAL_CALLS(hal_blink), 1);", "sample(), 1000)"],
    );
    assert_eq!(written(&checkout, "sample", "sensor_test.c").1, text);
    assert!(checkout.rows("SELECT * FROM grades").is_empty());
    let (passes, printed) = make(&checkout);
    assert!(passes, "{printed}");

    if Command::new("cmake").arg("--version").output().is_err() {
        return eprintln!("CTest is not checked, for want of cmake");
    }
    let script =
        "cmake -B out -DCMAKE_BUILD_TYPE=Release && cmake --build out --target focal_sensor_test && cd out && ctest";
    let output = Command::new("sh").args(["-c", script]).current_dir(&checkout.root).output().unwrap();
    assert_says(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), &["0 tests failed out of 1"]);
}

#[test]
fn tests_keep_off_the_machine_and_assert_nothing_that_varies() {
    let checkout = Checkout::new(DEVICE);
    let (report, text) = written(&checkout, "--in store.c", "store_test.c");
    assert_says(&text, &["focal_enter_empty_folder();", "focal_allow_leaks();", "EXPECT_EQ(first("]);
    assert!(
        !text.contains("connects(") && !text.contains("EXPECT_EQ(coin") && !text.contains("EXPECT_EQ(unset"),
        "{text}"
    );
    assert!(report["files"][0]["unconfined_tests"].as_u64() > Some(0), "{report}");
    let count = || std::fs::read_dir(checkout.root.join("checks")).unwrap().count();
    let (before, (passes, printed)) = (count(), make(&checkout));
    assert!(passes, "{printed}");
    assert_eq!(count(), before + 1, "only build/ is new");
}

#[test]
fn a_function_that_is_not_compiled_has_no_branches_or_mutants_to_miss() {
    let checkout = Checkout::new(
        "-- a.c --
        #ifdef ELSEWHERE
        int other(int a) { return a > 3 ? a + 1 : 2; }
        #endif
        int own(int a) { if (a > 3) return 1; return 2; }",
    );
    let printed = checkout.run(&format!("test --in a.c --runs 200 --out {}", checkout.root.join("checks").display()));
    assert_says(&printed, &["other: not tested", "take 2 of 2 branches, and kill 2 of 2 mutants"]);
}

/// CMake links the objects of the project's program, with its `main`, before those of the tests.
#[test]
fn a_container_is_asked_for_what_it_was_given_and_a_program_s_tests_run_in_ctest() {
    let checkout = Checkout::new(
        "-- CMakeLists.txt --
        cmake_minimum_required(VERSION 3.15)
        project(pile C)
        add_executable(pile main.c pile.c)
        add_subdirectory(checks)
        -- main.c --
        int main(void) { return 0; }
        -- pile.h --
        struct pile *pile_new(void);
        void pile_free(struct pile *pile);
        int pile_push(struct pile *pile, void *element);
        int pile_pop(struct pile *pile, void *out[1]);
        int pile_has(const struct pile *pile, const void *element);
        -- pile.c --
        #include \"pile.h\"
        #include <stdlib.h>
        struct pile { void *slots[6]; int size; };
        struct pile *pile_new(void) { return calloc(1, sizeof(struct pile)); }
        void pile_free(struct pile *pile) { free(pile); }
        int pile_push(struct pile *pile, void *element) { if (pile->size == 6) return 0; pile->slots[pile->size++] = element; return 1; }
        int pile_pop(struct pile *pile, void *out[1]) { if (!pile->size) return 0; *out = pile->slots[--pile->size]; return 1; }
        int pile_has(const struct pile *pile, const void *element) { return element && pile->size > 1 && pile->slots[1] == element; }",
    );
    checkout.state("pile_has post result == 0");
    let text = written(&checkout, "--in pile.c", "pile_test.c").1;
    assert_eq!(checkout.rows("SELECT status FROM postconditions"), ["violated"]);
    assert_says(&text, &["out == focal_item(", "pile_push(pile, focal_item(i));"]);

    let source = std::fs::read_to_string(checkout.root.join("pile.c")).unwrap();
    checkout.write("pile.c", source.replace("*out = pile->slots[--pile->size]", "*out = NULL, --pile->size"));
    assert_says(&make(&checkout).1, &["expected out == focal_item("]);
    if Command::new("cmake").arg("--version").output().is_ok() {
        let script = "cmake -B build >&2 && cmake --build build >&2 && cd build && ctest --output-on-failure";
        let output = Command::new("sh").args(["-c", script]).current_dir(&checkout.root).output().unwrap();
        assert_says(&String::from_utf8_lossy(&output.stdout), &["expected out == focal_item("]);
    }
}

#[test]
fn containers_and_what_a_reference_receives_are_asserted_of_a_header_that_only_a_test_includes() {
    let checkout = Checkout::new(
        "-- parts.h --
        #pragma once
        #include <optional>
        #include <string>
        #include <vector>
        inline std::vector<int> halves(unsigned char n) { if (n) return {n / 2, n - n / 2}; return {}; }
        inline std::vector<std::string> twice(const std::string& word) { return {word, word}; }
        inline void greet(std::string& text, int& count) { text += '!', count = 7; }
        struct Point { int x, y; };
        inline Point flip(Point it) { return {it.y, it.x}; }
        inline std::optional<int> half(unsigned char n) { if (n % 2) return {}; return n / 2; }
        template <class T> struct Codec;
        template <> struct Codec<bool> { static int size(bool value) { return value ? 4 : 5; } };
        -- tests/own_test.cc --
        #include \"../parts.h\"
        int main() { return halves(1).size(); }",
    );
    let text = written(&checkout, "--in parts.h", "parts_test.cc").1;
    let claims =
        ["== (std::vector<int>{0, 1})", ".empty()", r#"{"abc", "abc"})"#, r#"text == "abc!""#, "Codec<bool>::size("];
    assert_says(&text, &claims);
    assert_says(&text, &["EXPECT_EQ(count, 7)", "EXPECT_EQ(result.x, 2)", "EXPECT_FALSE(result.has_value())"]);
    assert!(!std::fs::read_to_string(checkout.root.join("checks/support/parts_test.mk")).unwrap().contains("own_test"));
}
