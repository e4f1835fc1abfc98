//! `focal brief`.

use serde_json::{Value, json};

use crate::checkout::{Checkout, assert_says};

fn brief(checkout: &Checkout, arguments: &str) -> Value {
    serde_json::from_str(&checkout.run(&format!("brief {arguments} --json"))).unwrap()
}

/// What stands at `pointer` in each item of a list.
fn each<'v>(list: &'v Value, pointer: &str) -> Vec<&'v str> {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().as_str().unwrap()).collect()
}

#[test]
fn the_page_has_all_that_a_test_of_the_sample_needs() {
    let checkout = Checkout::range();
    checkout.run("summarize QuicRangeCompact --llm fake");
    insta::assert_snapshot!(checkout.run("brief QuicRangeCompact"));
}

#[test]
fn a_failure_is_followed_up_each_chain() {
    let brief = brief(&Checkout::range(), "QuicRangeCompact");
    let points = brief["failure_points"].as_array().unwrap();
    let callees: Vec<_> = points.iter().map(|point| each(&point["chain"], "/callee").join(" ")).collect();
    assert_eq!(
        callees,
        ["QuicRangeShrink PlatformAlloc malloc", "QuicRangeRemoveSubranges QuicRangeShrink PlatformAlloc malloc"]
    );
    assert_eq!(
        each(&points[1]["chain"], "/result"),
        [
            "ignores the result",
            "ignores the result",
            "stores the result in `Smaller`, then tests `Smaller == NULL` at line 91, and if that holds does `return false`",
            "returns the result"
        ]
    );
    assert_eq!(points[1]["chain"][1]["reached_when"], json!(["NewCapacity < Range->Capacity"]));
}

#[test]
fn definitions_are_followed_through_types_and_macros_in_the_active_arm() {
    let checkout = Checkout::new(
        "-- types.h --
        #define BASE 4
        #ifdef _WIN32
        #define ROOM 1
        #else
        #define ROOM (BASE * 2)
        #endif
        enum colour { RED, BLUE };
        struct leaf { enum colour tint; };
        typedef struct tree { int size; struct leaf leaves[ROOM]; } tree_t;
        struct unrelated { int size; };
        -- a.c --
        #include \"types.h\"
        int size(tree_t *tree) { return tree->size; }",
    );
    let brief = brief(&checkout, "size");
    let mut names = each(&brief["definitions"], "/name");
    names.sort_unstable();
    assert_eq!(names, ["BASE", "ROOM", "colour", "leaf", "tree_t"]);
    assert!(each(&brief["definitions"], "/text").contains(&"#define ROOM (BASE * 2)"));
}

#[test]
fn definitions_are_as_written_but_for_bodies_and_the_ends_of_long_tables() {
    let (short, long) = ("{1, 2}, ".repeat(200), "3, ".repeat(5000));
    let checkout = Checkout::new(&format!(
        "-- a.cc --
        namespace text {{ const char *const full = \"no room\"; }}
        const int pairs[][2] = {{ {short} }};
        const int threes[] = {{ {long} }};
        struct Tank {{
            Tank() : level{{7}} {{ level++; }}
            const char *check(int at) {{ return pairs[at][0] + threes[at] > level ? text::full : nullptr; }}
            int level;
        }};"
    ));
    let texts = each(&brief(&checkout, "Tank::check")["definitions"], "/text").join("\n");
    assert_says(&texts, &["no room", &short, "3, /* The rest is too long to show. */", "Tank() : level{7} { ... }"]);
}

#[test]
fn a_call_through_a_pointer_to_the_system_s_allocator_can_fail() {
    let checkout = Checkout::new(
        "-- a.c --
        struct hooks { void *(*get)(size_t); } hooks = { malloc };
        void *make(void) { return hooks.get(8); }",
    );
    let brief = brief(&checkout, "make");
    assert_eq!(each(&brief["failure_points"], "/kind"), ["allocation"]);
    assert_eq!(each(&brief["failure_points"], "/chain/0/callee"), ["malloc"]);
}

#[test]
fn branches_know_the_tests_on_the_way_to_them() {
    let checkout = Checkout::new(
        "-- a.c --
        #define CHECK(x) do { if (!(x)) return -1; } while (0)
        int f(int a, int b) {
            if (a < 0) return 0;
            switch (b) { case 1: CHECK(a); break; default: while (a > b) a--; }
            return a ? 1 : 2;
        }",
    );
    let brief = brief(&checkout, "f");
    let line = |it: &Value| {
        format!("{} {} {} {} {}", it["line"], it["kind"], it["condition"], it["reached_when"], it["via_macro"])
    };
    let branches: Vec<_> = brief["branches"][0]["branches"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(
        branches.join("\n").replace('"', ""),
        "3 if a < 0 [] null
4 case b == 1 [!(a < 0)] null
4 if !(a) [!(a < 0),b == 1] CHECK
4 case b matches no case [!(a < 0)] null
4 loop a > b [!(a < 0),b matches no case] null
5 conditional a [!(a < 0)] null"
    );
}

#[test]
fn an_early_exit_says_nothing_after_a_label_or_an_assignment() {
    let checkout = Checkout::new(
        "-- a.c --
        int f(int a, int b) {
            if (a) return 0;
            a = b;
            if (a > 1) goto fail;
            return 1;
        fail:
            if (b) return 2;
            return 3;
        }",
    );
    let brief = brief(&checkout, "f");
    let branches = brief["branches"][0]["branches"].as_array().unwrap();
    assert_eq!(Vec::from_iter(branches.iter().map(|it| &it["reached_when"])), [&json!([]); 3]);
}

#[test]
fn what_a_test_cannot_call_has_ways_in() {
    let checkout = Checkout::new(
        "-- include/lib.h --
        int open_it(void);
        -- src/inner.h --
        int inner(void);
        -- src/a.c --
        #include \"lib.h\"
        #include \"inner.h\"
        static int hidden(void) { return 1; }
        int bare(void) { return hidden(); }
        int inner(void) { return bare(); }
        int open_it(void) { return inner(); }
        -- tests/t.c --
        int bare(void);
        int main(void) { return bare(); }",
    );
    for (name, access, entries) in [
        ("hidden", "static", &["inner", "open_it"][..]),
        ("bare", "undeclared", &["inner", "open_it"]),
        ("inner", "internal", &["open_it"]),
        ("open_it", "public", &[]),
    ] {
        let brief = brief(&checkout, name);
        assert_eq!((&brief["access"], each(&brief["ways_in"], "/entry/name")), (&json!(access), entries.to_vec()));
        assert_eq!(brief["can_call_directly"], matches!(access, "internal" | "public"));
    }
    assert_eq!(each(&brief(&checkout, "hidden")["tests"], "/function/name"), ["main"]);
}

#[test]
fn a_private_method_has_its_constructor_and_a_public_caller() {
    let checkout = Checkout::new(
        "-- store.h --
        struct Key { explicit Key(int n) : n(n) {} int n; };
        class Store {
         public:
          Store(int size) : size_(size) {}
          ~Store() {}
          int Get(int n) { return Find(Key(n)); }
         private:
          int Find(const Key& key) { return key.n % size_; }
          int size_;
        };
        -- store.cc --
        #include \"store.h\"",
    );
    let brief = brief(&checkout, "Store::Find");
    assert_eq!((&brief["access"], each(&brief["ways_in"], "/entry/name")), (&json!("private"), vec!["Get"]));
    assert_eq!(each(&brief["arguments"], "/names/0"), ["this", "key"]);
    assert_eq!(each(&brief["arguments"], "/makers/0/function/qualified_name"), ["Store::Store", "Key::Key"]);
    assert_eq!(each(&brief["arguments"][0]["destroyers"], "/function/name"), ["~Store"]);
}

#[test]
fn a_budget_is_kept_and_what_it_costs_is_listed() {
    let checkout = Checkout::range();
    assert_eq!(brief(&checkout, "QuicRangeCompact --budget-tokens 99000")["omitted"], json!([]));
    for (budget, format) in [(900, ""), (2500, ""), (2500, "--json"), (6000, "--json")] {
        let text = checkout.run(&format!("brief QuicRangeCompact --budget-tokens {budget} {format}"));
        assert!((budget..=3 * budget).contains(&text.len()), "{} bytes for {budget}", text.len());
        assert_says(&text, &[if format.is_empty() { "## Left out" } else { "\"what\": \"callees\"" }]);
    }
    assert_says(&checkout.error("brief QuicRangeCompact --budget-tokens 10"), &["shortest brief", "--budget-tokens"]);
}

#[test]
fn a_body_is_quoted_only_if_it_has_no_record_and_shows_in_the_result() {
    let members: String = (0..600).map(|n| format!("int spare_{n};\n")).collect();
    let checkout = Checkout::new(&format!(
        "-- a.c --
        #define LOG_STEP(n) tally(n)
        struct big {{ int used; {members} }};
        int tally(int n) {{ return n + 101; }}
        int pause(int n) {{ return n + 102; }}
        int twice(int n) {{ return n + 103; }}
        void bump(struct big *it) {{ it->used += 104; }}
        int top(struct big *it, int (*hook)(void)) {{ LOG_STEP(1); pause(2); bump(it); return twice(hook()); }}"
    ));
    let quoted = |flags: &str| {
        let page = checkout.run(&format!("brief top {flags}"));
        (101..=104).filter(|number| page.contains(&format!(" {number}; }}"))).collect::<Vec<_>>()
    };
    assert_eq!(quoted(""), [103, 104]);
    let page = checkout.run("brief top");
    assert_says(
        &page,
        &["int used;", "## Unresolved calls", "hook", "`focal brief a.c:607 --budget-tokens 16000` gives"],
    );
    assert!(!page.contains("spare_599") && page.len() < 4000, "{page}");
    checkout.run("summarize twice --llm fake");
    assert_eq!((quoted(""), quoted("--budget-tokens 16000")), (vec![104], vec![102, 103, 104]));
}

#[test]
fn the_likeliest_tests_come_first_and_a_static_has_static_makers() {
    let checkout = Checkout::new(
        "-- CMakeLists.txt --
        add_executable(probe probe.c a.c)
        add_test(NAME all COMMAND probe)
        -- a.c --
        typedef struct { int *count; } pool;
        typedef struct { pool *from; } table;
        pool *pool_create(void) { return calloc(1, sizeof(pool)); }
        static table *table_create(pool *from) { table *it = malloc(sizeof *it); it->from = from; return it; }
        static const char *merge_rows(table *it) { return it->from ? 0 : \"rows overlap here\"; }
        const char *run(int n) { return merge_rows(table_create(pool_create())); }
        -- probe.c --
        int main(void) { return !run(0); }
        -- tests/t.c --
        void test_sorting(void) { run(1); }
        void test_merging(void) { run(2); }
        void test_script(void) { system(\"./tool | grep 'rows overlap here'\"); }
        void test_apart(void) {}",
    );
    let brief = brief(&checkout, "merge_rows");
    assert_eq!(each(&brief["tests"], "/function/name"), ["test_merging", "main", "test_sorting", "test_script"]);
    assert_eq!(
        (&brief["compilation"]["test_framework"], &brief["test_programs"]),
        (&json!("CTest"), &json!(["probe.c"]))
    );
    assert_eq!(each(&brief["arguments"], "/makers/0/function/name"), ["table_create", "pool_create"]);
    assert_eq!(brief["arguments"][1]["needed_by"], "table_create");
}

#[test]
fn the_published_schema_is_current() {
    let published: Value = serde_json::from_str(include_str!("../../docs/brief.schema.json")).unwrap();
    let printed: Value = serde_json::from_str(&Checkout::new("").run("brief --schema")).unwrap();
    assert!(published == printed, "run `focal brief --schema > docs/brief.schema.json`");
}
