//! What is derived from a function's code, with no model.

use crate::checkout::{Checkout, assert_says};

/// The facts of one kind about `run` in a C file, as `columns` of the `facts` table.
fn facts(source: &str, kind: &str, columns: &str) -> Vec<String> {
    let checkout = Checkout::new(&format!("-- a.c --\n{source}"));
    checkout.run("build run");
    let of_run = "FROM facts JOIN functions USING (function_id) WHERE name = 'run'";
    checkout.rows(&format!("SELECT {columns} {of_run} AND kind = '{kind}'"))
}

#[test]
fn a_comment_that_follows_a_prototype_is_its_own() {
    let checkout = Checkout::new(
        "-- a.h --
        #pragma once
        void open_it(void);
        /* Opens it. */

        void bare(void);

        void close_it(void);
        // Closes it.

        /* Uses it. */
        void use_it(void);
        /* Runs it. */
        void run(void);
        -- a.c --
        #include \"a.h\"
        void open_it(void) {}
        void bare(void) {}
        void close_it(void) {}
        void use_it(void) {}
        void run(void) { open_it(); bare(); use_it(); close_it(); }",
    );
    checkout.run("build run");
    let comments = checkout.rows("SELECT name, comment FROM built_functions");
    assert_eq!(comments, ["bare ", "close_it Closes it.", "open_it Opens it.", "run Runs it.", "use_it Uses it."]);
}

#[test]
fn a_comment_comes_from_the_definition_or_its_prototype() {
    let checkout = Checkout::new(
        "-- a.h --
        #pragma once
        /**
         * Starts the engine.
         */
        void start(void);
        void bare(void);
        -- a.c --
        #include \"a.h\"
        void start(void) {}
        int count; // Of starts.
        void bare(void) {}
        // Runs it
        // once.
        void run(void) { start(); bare(); }",
    );
    checkout.run("build run");
    let comments = checkout.rows("SELECT name, comment FROM built_functions");
    assert_eq!(comments, ["bare ", "run Runs it\nonce.", "start Starts the engine."]);
}

#[test]
fn entry_asserts_are_preconditions_even_when_compiled_out() {
    let source = "#define NDEBUG
        #include <assert.h>
        #ifdef CHECKED
        #define NEED(c) do { if (!(c)) abort(); } while (0)
        #define NEVER(c) do { if (c) abort(); } while (0)
        #else
        #define NEED(c)
        #define NEVER(c) ((void)0)
        #endif
        #define TRACE(c)
        int run(int *p, int n) {
            int local = 1;
            assert(p != NULL);
            NEED(n > 0);
            NEVER(n > 9);
            TRACE(n != 5);
            NEED(local == 1);
            if (n == 3) return 0;
            NEED(n != 3);
            return *p;
        }";
    assert_eq!(facts(source, "precondition", "origin, expr"), ["assert !(n > 9)", "assert n > 0", "assert p != NULL"]);
}

#[test]
fn an_assert_after_a_change_is_no_precondition() {
    let source = "#include <assert.h>
        struct s { int n; };
        void run(struct s *p, int n) { assert(p); int old = n++; assert(n > 0); }
        ";
    assert_eq!(facts(source, "precondition", "expr"), ["p"]);
    let source = source.replace("int old = n++; assert(n > 0);", "(*p).n = 1; assert(p->n == 1);");
    assert_eq!(facts(&source, "precondition", "expr"), ["p"]);
}

#[test]
fn sal_gives_conditions_though_no_header_defines_it() {
    let source = "_Ret_range_(0, 9) int run(_In_ const int *in, _In_opt_ int *maybe, _In_range_(1, 8) int n,
        _In_reads_(n) char *text, _In_ int plain) { return 0; }";
    assert_eq!(
        facts(source, "precondition", "origin, expr"),
        ["annotation implies(n > 0, text != NULL)", "annotation in != NULL", "annotation n >= 1 && n <= 8"]
    );
    assert_eq!(facts(source, "postcondition", "expr"), ["result >= 0 && result <= 9"]);
}

#[test]
fn nonnull_is_read_from_a_prototype_and_through_a_macro() {
    let definition = "void run(int *a, int *b, int n) {}";
    let with = |attribute| {
        let macros = "#define NONNULL(...) __attribute__((nonnull(__VA_ARGS__)))
            #define FIRST_NONNULL __attribute__((nonnull(1)))";
        facts(&format!("{macros}\nvoid run(int *, int *, int) {attribute};\n{definition}"), "precondition", "expr")
    };
    assert_eq!(with("__attribute__((nonnull))"), ["a != NULL", "b != NULL"]);
    assert_eq!(with("__attribute__((__nonnull__(2)))"), ["b != NULL"]);
    assert_eq!(with("NONNULL(2)"), ["b != NULL"]);
    assert_eq!(with("FIRST_NONNULL"), ["a != NULL"]);
}

#[test]
fn returns_have_their_guards() {
    let source = "int run(int a, int b) {
        if (a < 0 || b < 0) { if (a == b) return -2; else return -1; }
        switch (a) { case 1: case 2: return 1; default: break; }
        return a + b;
    }";
    assert_eq!(
        facts(source, "return", "line, text, expr"),
        [
            "2 return -1 (a < 0 || b < 0) && !(a == b)",
            "2 return -2 (a < 0 || b < 0) && a == b",
            "3 return 1 a == 1 || a == 2",
            "4 return a + b"
        ]
    );
}

#[test]
fn a_case_that_is_fallen_into_has_both_labels() {
    let source =
        "int run(int a, int b) { switch (a) { case 1: b++; case 2: return b; case 3: break; case 4: return 4; } }";
    assert_eq!(facts(source, "return", "text, expr"), ["return 4 a == 4", "return b a == 1 || a == 2"]);
}

#[test]
fn reads_and_writes_are_of_globals_and_fields() {
    let source = "struct s { int size, used; };
        int total, limit, hidden;
        const int step = 1;
        void run(struct s *p, int *out) {
            int hidden = limit + step;
            p->used = p->size;
            total += hidden;
            *out = 1;
        }";
    assert_eq!(facts(source, "reads", "text"), ["limit", "p->size", "total"]);
    assert_eq!(facts(source, "writes", "text"), ["*out", "p->used", "total"]);
}

#[test]
fn effects_are_carried_up_from_callees() {
    let source = "static void *inner(void) { return malloc(1); }
        static void *outer(void) { return inner(); }
        void run(void) { free(outer()); }";
    assert_eq!(facts(source, "effect", "text, via"), ["allocates outer", "frees free"]);
}

#[test]
fn a_discarded_result_is_one_that_is_neither_used_nor_cast_away() {
    let source = "int lost(void) { return 0; } int cast(void) { return 0; } int used(void) { return 0; }
        void none(void) {}
        void run(void) { lost(); (void)cast(); if (used()) none(); remove(\"a\"); memset(0, 0, 0); }";
    assert_eq!(facts(source, "discarded_result", "text"), ["lost", "remove"]);
}

#[test]
fn what_a_test_checks_after_it_has_begun_its_work_is_no_precondition() {
    let checkout = Checkout::new(
        "-- tests/add_test.c --
#define CHECK(it) if (!(it)) abort()
int count;
int add(void) { return ++count; }
void test_add(int times) { CHECK(times > 0); CHECK(add()); CHECK(count == 1); }
",
    );
    checkout.run("build test_add");
    assert_eq!(checkout.rows("SELECT expr FROM preconditions"), ["times > 0"]);
}

#[test]
fn what_a_method_changes_is_written() {
    let checkout = Checkout::new(
        "-- a.cc --
        struct Count { void add() { n++; } int get() const { return n; } int n; };
        struct Row { int n; };
        struct Log {
            std::vector<int> pushed, cleared, indexed, last, sized;
            std::vector<Row> rows;
            Count added, got;
            void run(std::string *out, std::vector<int> &list, std::vector<int> copy) {
                pushed.push_back(sized.size());
                cleared.clear();
                indexed[0] = last.back() = got.get();
                rows.front().n = 1;
                added.add();
                out->append(\"a\");
                list.pop_back();
                copy.clear();
            }
        };",
    );
    checkout.run("build run");
    let sql = "SELECT text FROM facts JOIN functions USING (function_id) WHERE name = 'run' AND kind = 'writes'";
    assert_eq!(checkout.rows(sql), ["*out", "added", "cleared", "indexed", "last", "list", "pushed", "rows"]);
}

#[test]
fn throws_are_listed_with_their_guards() {
    let checkout = Checkout::new("-- a.cc --\nint run(int n) { if (n < 0) throw Negative(n); return n; }");
    assert_says(&checkout.run("brief run"), &["- Throws: `throw Negative(n)` when `n < 0`"]);
    assert_says(&checkout.run("show run"), &["throw Negative(n) when n < 0"]);
}

#[test]
fn a_pointer_has_the_effects_of_the_system_s_functions_that_the_product_puts_in_it() {
    let checkout = Checkout::new(
        "-- a.c --
        void *(*get)(size_t) = malloc;
        void (*on_error)(void);
        void *run(void) { on_error(); return get(1); }
        -- tests/a_test.c --
        extern void (*on_error)(void);
        void set_up(void) { on_error = abort; }",
    );
    checkout.run("build run");
    assert_eq!(checkout.rows("SELECT text, via FROM facts WHERE kind = 'effect'"), ["allocates malloc"]);
}

#[test]
fn an_effect_of_asserts_or_logging_alone_is_marked() {
    let helpers = "#include <assert.h>
        #define NEED(c) do { if (!(c)) abort(); } while (0)
        #define LOG(text) say(text)
        void say(const char *text) { puts(text); }
        void checks(int n) { assert(n); }
        void dies(void) { exit(1); }";
    for (body, expected) in [
        ("NEED(n);", &["aborts assert"][..]),
        ("checks(n); LOG(\"a\");", &["aborts assert", "io logging"]),
        ("NEED(n); abort();", &["aborts"]),
        ("checks(n); dies(); LOG(\"a\"); say(\"b\");", &["aborts", "io"]),
    ] {
        assert_eq!(facts(&format!("{helpers}\nvoid run(int n) {{ {body} }}"), "effect", "text, incidental"), expected);
    }
    let checkout = Checkout::new(&format!("-- a.c --\n{helpers}\nvoid run(int n) {{ checks(n); LOG(\"a\"); }}"));
    assert_says(
        &checkout.run("brief run"),
        &["Effect: aborts, through checks", "only in an assert", "only in logging"],
    );
    assert_says(&checkout.run("show run"), &["may abort, through checks", "only in an assert", "only in logging"]);
}
