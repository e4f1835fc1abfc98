//! `focal harness`, and the programs that it writes, run with make.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::checkout::{Checkout, assert_says};

/// As much of GoogleTest as a harness uses, so that these tests do not need it.
const SMALL_GOOGLETEST: &str = r#"
#include <iostream>
#include <string>
#include <vector>
namespace testing {
struct TestInfo { const char* name; void (*body)(); };
struct EmptyTestEventListener { virtual void OnTestStart(const TestInfo&) {} virtual void OnTestEnd(const TestInfo&) {} };
struct UnitTest {
  static UnitTest* GetInstance() { static UnitTest only; return &only; }
  UnitTest& listeners() { return *this; }
  void Append(EmptyTestEventListener*) {}
  std::vector<TestInfo> tests;
};
struct End { void operator=(std::ostream&) {} };
static std::string filter;
inline void InitGoogleTest(int*, char**) {}
}
#define GTEST_FLAG(name) name
#define GTEST_SKIP() return testing::End() = std::cout << "skipped: "
#define TEST(suite, name) static void name##_body(); \
  static int name##_added = (testing::UnitTest::GetInstance()->tests.push_back({#name, name##_body}), 0); \
  static void name##_body()
inline int RUN_ALL_TESTS() {
  for (auto& test : testing::UnitTest::GetInstance()->tests) { std::cout << test.name << "("; test.body(); std::cout << ")\n"; }
  return 0;
}
"#;

struct Harness<'c> {
    checkout: &'c Checkout,
    folder: PathBuf,
    report: Value,
}

impl<'c> Harness<'c> {
    #[track_caller]
    fn of(checkout: &'c Checkout, function: &str) -> Self {
        Self::written(checkout, function, &function.replace(|letter: char| !letter.is_alphanumeric(), "_"))
    }

    #[track_caller]
    fn written(checkout: &'c Checkout, arguments: &str, name: &str) -> Self {
        let mut command = checkout.command(&format!("harness {arguments} --out {name} --json"));
        let output = Self::prepared(checkout, &mut command).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self {
            checkout,
            folder: checkout.db.with_file_name(name),
            report: serde_json::from_slice(&output.stdout).unwrap(),
        }
    }

    fn prepared<'a>(checkout: &Checkout, command: &'a mut Command) -> &'a mut Command {
        let include = format!("-I{}", checkout.db.with_file_name("framework").display());
        command.env("GTEST_CFLAGS", include).env("GTEST_LIBS", "")
    }

    /// Whether make succeeded, and all that it printed.
    fn make(&self, arguments: &[&str]) -> (bool, String) {
        let mut command = Command::new("make");
        let output =
            Self::prepared(self.checkout, command.arg("-sC").arg(&self.folder).args(arguments)).output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    #[track_caller]
    fn passes(&self) -> String {
        let (succeeded, printed) = self.make(&[]);
        assert!(succeeded, "{printed}");
        printed
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.join(name)).unwrap()
    }

    fn append(&self, name: &str, text: &str) {
        std::fs::write(self.folder.join(name), self.read(name) + text).unwrap();
    }
}

fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    if !found {
        eprintln!("not checked, for want of {program}");
    }
    found
}

#[test]
fn the_sample_runs_untouched_and_its_scenarios_are_skipped() {
    let checkout = Checkout::range();
    checkout.run("summarize QuicRangeCompact --llm fake");
    let harness = Harness::of(&checkout, "QuicRangeCompact");
    assert_eq!(harness.report["linked_files"], json!(["src/alloc_posix.c"]));
    assert_eq!(harness.report["stubs"], json!([]));
    let pending = "SKIP scenario_1_fake_one_of_the_scenarios_of_quicrangecompact: pending: given [fake] one";
    assert_says(&harness.passes(), &["PASS smoke\n", pending, "1 passed, 0 failed, 1 skipped"]);
    if is_installed("gcov") {
        assert_says(&harness.make(&["coverage"]).1, &["File 'src/range.c'", "Taken at least once"]);
        assert_says(
            &harness.read("build/coverage/range.c.gcov"),
            &["function QuicRangeCompact called 1 returned 100%"],
        );
    }
}

const STORE: &str = r#"
-- store.c --
#include <stdlib.h>
extern int limit;
int remote(void);
int broken(void);
int helper(void);
static int twice(int n) { return 2 * n; }
int both(void) { void *a = malloc(1), *b = calloc(1, 1); int made = !!a + 2 * !!b; free(a); free(b); return made; }
int fetch(void) { return remote() + limit; }
int local(void) { return helper() + twice(0); }
int mended(void) { return broken(); }
int main(void) { return 9; }
-- helper.c --
int helper(void) { return 5; }
-- broken.c --
#include <no/such/library.h>
int broken(void) { return 1; }
"#;

#[test]
fn tests_reach_statics_fail_allocations_and_hear_of_stubs() {
    let checkout = Checkout::new(STORE);
    let harness = Harness::of(&checkout, "fetch");
    let stubs = harness.report["stubs"].as_array().unwrap();
    let kinds: Vec<_> = stubs.iter().map(|stub| format!("{} {}", stub["name"], stub["is_variable"])).collect();
    assert_eq!(kinds, [r#""broken" false"#, r#""limit" true"#, r#""remote" false"#]);
    assert_says(stubs[0]["reason"].as_str().unwrap(), &["broken.c does not compile", "no/such/library.h"]);
    assert_says(&harness.passes(), &["SKIP smoke: inconclusive", "reached the STUB of remote"]);

    harness.append(
        "tests.c",
        "int remote(void) { return 7; }
        FOCAL_TEST(statics) { FOCAL_CHECK(twice(2) == 4 && local() == 5); }
        FOCAL_TEST(stubbed) { mended(); }
        FOCAL_TEST(unset) { FOCAL_CHECK(fetch() == 7); }
        FOCAL_TEST(wrong) { FOCAL_CHECK(local() == 8); }
        FOCAL_TEST(crashing) { abort(); }
        FOCAL_TEST(leaving) { exit(0); }
        FOCAL_TEST(memory) {
            focal_fail_allocation(2);
            FOCAL_CHECK(both() == 1 && focal_allocations() == 2 && both() == 3);
            focal_fail_allocation(1);
            FOCAL_CHECK(both() == 2);
        }",
    );
    let (succeeded, printed) = harness.make(&[]);
    assert!(!succeeded);
    assert_says(
        &printed,
        &[
            "FAIL unset: reached the STUB of limit",
            "PASS statics",
            "FAIL stubbed: reached the STUB of broken",
            "PASS memory",
        ],
    );
    assert_says(&printed, &["local() == 8 is false", "FAIL crashing: crashed", "FAIL leaving: exited with status 0"]);
    assert_eq!(harness.make(&["ONLY=memory"]), (true, "PASS memory\n1 passed, 0 failed, 0 skipped\n".into()));
}

#[test]
fn a_smoke_call_that_does_not_return_is_not_passed_and_stops_nothing() {
    let checkout = Checkout::new(
        "-- odd.c --
        #include <unistd.h>
        int main(void) { _exit(4); }
        int follow(int **link) { return **link; }
        void stall(void) { for (;;) pause(); }",
    );
    for (function, fate) in [("follow", "the call crashed"), ("stall", "the call hung"), ("main", "with status 4")] {
        let harness = Harness::of(&checkout, function);
        harness.append("tests.c", "FOCAL_TEST(later) { FOCAL_CHECK(focal_allocations() == 0); }");
        assert_says(&harness.passes(), &["SKIP smoke: inconclusive", fate, "PASS later"]);
    }
}

#[test]
fn a_smoke_call_gets_no_socket_or_shell_and_leaves_no_file() {
    let checkout = Checkout::new(
        r#"-- busy.c --
        #include <assert.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/socket.h>
        void busy(const char *name) { assert(socket(AF_UNIX, SOCK_STREAM, 0) < 0 && system("true") < 0 && fopen(name, "w")); }"#,
    );
    let harness = Harness::of(&checkout, "busy");
    assert_says(&harness.passes(), &["PASS smoke"]);
    assert!(!harness.folder.join("focal").exists());
}

#[test]
fn arguments_come_from_the_projects_makers_unless_those_crash() {
    let checkout = Checkout::new(
        r#"-- types.h --
        #pragma once
        typedef struct { int *cell; } Box;
        typedef struct { int *cell; } Bag;
        typedef struct { int *cell; } Bin;
        -- make.h --
        Box *box_new(void);
        void bag_init(int size, Bag *bag);
        void bin_init(Bin *bin);
        -- make.c --
        #include "types.h"
        #include "make.h"
        static int cell;
        Box *box_new(void) { static Box box = {&cell}; return &box; }
        void bag_init(int size, Bag *bag) { bag->cell = &cell; }
        void bin_init(Bin *bin) { *bin->cell = 1; }
        -- sum.c --
        #include "types.h"
        int sum(const Box *box, Bag *bag, Bin *bin, const int more[2], int (*hook)(int), Box copy) {
            return *box->cell + *bag->cell + !bin->cell + more[1] + !hook + !copy.cell;
        }"#,
    );
    assert_says(&Harness::of(&checkout, "sum").passes(), &["PASS smoke"]);
}

#[test]
fn a_header_comes_with_the_lines_before_it() {
    let checkout = Checkout::new(
        r#"-- include/base.h --
        typedef int word;
        -- src/all.h --
        #include "count.h"
        -- src/count.h --
        word count(void);
        -- src/count.c --
        #define WIDE 1
        #include <base.h>
        #if 0
        #include <never.h>
        #endif
        #include "all.h"
        #include <stdio.h>
        word count(void) { return WIDE; }
        -- tests/count_test.c --
        #include <cmocka.h>"#,
    );
    let compilation = &Harness::of(&checkout, "count").report["compilation"];
    assert_eq!(compilation["includes"], json!(["#define WIDE 1", "#include <base.h>", "#include \"all.h\""]));
    assert_eq!(compilation["flags"], json!(["-Iinclude", "-Isrc"]));
    assert_eq!([&compilation["header"], &compilation["test_framework"]], ["src/count.h", "cmocka"]);
}

#[test]
fn missing_flags_are_found_and_reported() {
    let checkout = Checkout::new(
        r#"-- include/lib/port.h --
        #ifdef LIB_OS_WINDOWS
        typedef short word;
        #elif defined(LIB_OS_POSIX)
        typedef long word;
        #endif
        inline word one(void) { return 1; }
        -- src/use.c --
        #include "lib/port.h"
        struct base { word size; };
        struct derived { struct base; };
        word size_of(struct derived *it) { return it->size + one() + LIB_IS_BIG_ENDIAN; }"#,
    );
    let harness = Harness::of(&checkout, "size_of");
    assert_eq!(harness.report["guessed_flags"], json!(["-DLIB_IS_BIG_ENDIAN=0", "-DLIB_OS_POSIX", "-fms-extensions"]));
    assert_says(&harness.passes(), &["PASS smoke"]);
}

#[test]
fn paths_and_flags_stay_text_and_the_project_can_be_swapped() {
    let source = "#include <assert.h>\n#include <string.h>\n#include <it.h>\nint same(void) { assert(!strcmp(TEXT, WANTED)); return 1; }";
    let write = |checkout: &Checkout, wanted: &str| {
        checkout.write("a $(b) #c/same one.c", source);
        checkout.write("it's/it.h", format!("#define WANTED \"{wanted}\""));
    };
    let (checkout, copy) = (Checkout::in_folder("my $project #1, o'clock", ""), Checkout::in_folder("a copy", ""));
    write(&checkout, "$(x) #`y` 'z'");
    write(&copy, "other");
    let arguments = ["cc", "-DTEXT=\"$(x) #`y` 'z'\"", "-Iit's", "-fplugin=none.so", "-fno-such-option", "-pthread"];
    let command = json!([{"directory": checkout.root, "file": "a $(b) #c/same one.c", "arguments": arguments}]);
    checkout.write("compile_commands.json", command.to_string());
    let harness = Harness::of(&checkout, "same");
    assert_eq!(harness.report["compilation"]["flags"], json!(["-pthread", arguments[1], arguments[2]]));
    assert_says(&harness.passes(), &["PASS smoke"]);
    assert_says(&harness.make(&[&format!("PROJECT={}", copy.root.display())]).1, &["the call crashed"]);
    assert_says(&harness.make(&["PROJECT=nowhere"]).1, &["there is no folder nowhere"]);
}

#[test]
fn flags_that_could_run_or_write_something_are_left_out_and_named() {
    let checkout = Checkout::new(
        "-- a.c --
        int other(void);
        int f(void) { _Static_assert((char)-1 > 0, \"a known flag is used\"); return other(); }
        -- b.c --
        int other(void) { return 1; }
        -- more.rsp --
        -funsigned-char -Wa,--MD,made",
    );
    let (root, made) = (checkout.root.display(), checkout.root.join("made"));
    // Each would fail the build or leave a file, were it passed on.
    checkout.write("inner.rsp", format!("X -aux-info {}", made.display()));
    checkout.write("focal.toml", format!("[index]\ndefines = ['@{root}/inner.rsp']"));
    let first = format!("{root}/no-cc -O2 -Wall -MD -MF {root}/made @more.rsp -wrapper no-tool -fplugin=no.so -c a.c");
    let second = "cc -B tools -specs=none -Xclang -load -Xclang no.so -fcompare-debug=-specs=none -c b.c";
    let commands = [("a.c", &*first), ("b.c", second)]
        .map(|(file, command)| json!({"directory": ".", "file": file, "command": command}));
    checkout.write("compile_commands.json", json!(commands).to_string());

    let harness = Harness::of(&checkout, "f");
    assert_eq!(harness.report["compilation"]["flags"], json!(["-funsigned-char"]));
    assert_eq!(harness.report["linked_files"], json!(["b.c"]));
    let left_out = [
        "-B tools",
        &format!("-D@{root}/inner.rsp"),
        "-Wa,--MD,made",
        "-fcompare-debug=-specs=none",
        "-fplugin=no.so",
        "-load no.so",
        "-specs=none",
        "-wrapper no-tool",
    ];
    assert_eq!(harness.report["left_out_flags"], json!(left_out));
    assert!(!made.exists() && !harness.folder.join("made").exists());
}

#[test]
fn a_headers_name_stays_a_name_to_make_and_its_edits_are_seen() {
    let header = "x%:;touch ran;=(y)|.h";
    let checkout = Checkout::new(&format!("-- a.c --\n#include \"{header}\"\nint f(void) {{ return *PLACE; }}"));
    checkout.write(header, "#define PLACE \"here\"");
    let harness = Harness::of(&checkout, "f");
    assert_eq!(harness.passes(), "PASS smoke\n1 passed, 0 failed, 0 skipped\n");
    checkout.write(header, "#define PLACE (volatile char *)0");
    assert_says(&harness.passes(), &["the call crashed"]);
    assert!(!harness.folder.join("ran").exists());

    checkout.write("@b.c", "int g(void) { return 1; }");
    assert_says(&checkout.error("harness g --out g"), &["@b.c", "a file of flags"]);
}

#[test]
fn what_a_user_wrote_is_kept_and_linked_for() {
    let checkout = Checkout::new(STORE);
    checkout.write("far.c", "int far(void) { return 3; }");
    let harness = Harness::of(&checkout, "local");
    harness.append("tests.c", "int far(void);\nFOCAL_TEST(mine) { FOCAL_CHECK(far() == 3); }\n");
    harness.append("support/stubs.c", "/* mine */\n");
    let mine = harness.read("tests.c");
    checkout.run("summarize local --llm fake");

    let again = Harness::of(&checkout, "local");
    assert_eq!((again.read("tests.c"), &again.report["kept_files"]), (mine, &json!(["tests.c"])));
    assert_says(&again.read("tests.c.new"), &["scenario_1"]);
    assert_says(&again.read("support/stubs.c.saved1"), &["/* mine */"]);
    assert_says(&again.passes(), &["PASS mine"]);
    assert_says(&checkout.error("harness far --out local"), &["holds the harness of local"]);
}

#[test]
fn what_cannot_be_done_is_explained() {
    let checkout = Checkout::new(
        "-- a.c --
        #if LEVEL > 2
        int deep(void) { return 1; }
        #endif
        int fine(void) { return 0; }
        int unseen(void);
        #ifndef __FLT_HAS_QUIET_NAN__
        int unseen(void) { return 0; }
        #endif
        -- b.c --
        #include <no/such/library.h>
        int needy(void) { return 0; }
        -- ../taken/Makefile --
        all:",
    );
    assert_says(&checkout.error("harness deep --out one"), &["not compiled", "-D"]);
    assert_says(&checkout.error("harness unseen --out three"), &["the compiler leaves it out of a.c"]);
    assert_says(&checkout.error("harness needy --out two"), &["b.c does not compile", "no/such/library.h"]);
    assert_says(&checkout.error("harness fine --out taken"), &["has a `Makefile` of its own"]);
    assert_says(&checkout.error("harness fine --out taken/Makefile"), &["is a file"]);
    assert_says(&checkout.run("harness deep --out one -DLEVEL=3"), &["harness for deep", "make -C one"]);
}

#[test]
fn cpp_calls_reach_private_overloads_and_templates() {
    if !is_installed("c++") {
        return;
    }
    let checkout = Checkout::new(
        r#"-- shelf.h --
        #pragma once
        #include <string>
        namespace shop {
        class Shelf {
         public:
          explicit Shelf(const std::string& name);
         private:
          struct Slot { int size; };
          int fit(Slot* slot, std::string label) const;
          int fit(int) const;
          int* cell_;
        };
        template <class T> struct Pile { T top(const Pile& other) { return other.item; } T item; };
        }
        -- shelf.cc --
        #include "shelf.h"
        namespace shop {
        int Shelf::fit(Slot* slot, std::string label) const { return *cell_ + slot->size + label.at(0); }
        int Shelf::fit(int) const { throw 1; }
        }
        -- make.cc --
        #include "shelf.h"
        shop::Shelf::Shelf(const std::string& name) : cell_(new int(name.at(0))) {}"#,
    );
    checkout.write("../framework/gtest/gtest.h", SMALL_GOOGLETEST);
    let harness = Harness::of(&checkout, "shelf.cc:3");
    assert_eq!(harness.report["linked_files"], json!(["make.cc"]));
    harness.append(
        "tests.cc",
        r#"TEST(Mine, memory) {
          focal_fail_allocation(1);
          try { shop::Shelf shelf("a"); } catch (std::bad_alloc&) { std::cout << *shop::Shelf("a").cell_; }
        }"#,
    );
    assert_eq!(harness.passes(), "smoke()\nmemory(97)\n");
    assert_eq!(Harness::of(&checkout, "top").passes(), "smoke()\n");
}

#[test]
fn it_links_what_the_program_links() {
    let checkout = Checkout::new(
        r#"-- boot.c --
        #include <stdio.h>
        extern const int table[];
        int board(void), own_default(void), eighth(int), printed;
        __attribute__((weak)) int own_default(void) { return 0; }
        inline int half(int n) { return n / 2; }
        void sleepy(void) { __asm__("no_such_instruction r0"); }
        int masked(void) { register int mask __asm__("no_such"); __asm__ volatile("" : "=r"(mask)); return mask; }
        int boot(FILE *log) {
            __asm__ volatile("" ::: "memory");
            return fputs("x", log) >= 0 && printf("%d", 1) == 40 && printed && board() + own_default() + table[1] + eighth(8) == 14;
        }
        -- defaults.c --
        __attribute__((weak)) int board(void) { return 0; }
        inline int eighth(int n) { return n / 8; }
        int unused(void) { return eighth(1); }
        -- rev/two.c --
        extern int printed;
        int board(void) { return 2; }
        int own_default(void) { return 6; }
        -- rev/console.c --
        extern int printed;
        int printf(const char *format, ...) { printed = 1; return 40; }
        -- tool.c --
        int fputs(const char *text, void *file) { return -1; }
        int main(void) { return 0; }
        -- table.S --
        .data
        .globl table
        table: .long 3, FIVE"#,
    );
    let commands = ["boot.c", "defaults.c", "rev/two.c", "rev/console.c", "tool.c", "table.S"].map(|file| {
        let command = format!("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -DFIVE=5 -O2 -c {file}");
        json!({"directory": ".", "file": file, "command": command})
    });
    checkout.write("compile_commands.json", json!(commands).to_string());
    let harness = Harness::written(&checkout, "boot half", "tests");
    assert_eq!(harness.report["stubs"], json!([]));
    assert_eq!(harness.report["left_out_flags"], json!(["-mcpu=cortex-m4", "-mthumb"]));
    harness.append(
        "tests.c",
        "FOCAL_TEST(real) { FOCAL_CHECK(boot(focal_stream()) && half(8) == 4); }
        FOCAL_TEST(foreign) { sleepy(); }",
    );
    let foreign = "FAIL foreign: reached the STUB of assembly for another processor";
    assert_says(&harness.make(&[]).1, &["PASS boot_smoke", "PASS half_smoke", "PASS real", foreign]);
}

#[test]
fn a_header_needs_only_one_includer_that_compiles_and_coverage_is_the_functions_own() {
    let checkout = Checkout::new(
        r#"-- inner/util.h --
        static inline int sign(int n) {
            if (n < 0) {
                n = -1;
                return n;
            }
            return 1;
        }
        static inline int other(void) { return 0; }
        -- util.h --
        #include "inner/util.h"
        static inline int twice(int n) { return 2 * n; }
        -- far.c --
        #include "util.h"
        int far(void) { return twice(other()); }
        -- sketch.c --
        #include "inner/util.h"
        Planned idea;"#,
    );
    let harness = Harness::of(&checkout, "sign");
    assert_eq!(harness.report["compilation"]["unit"], "far.c");
    if is_installed("gcov") {
        let own = "sign (inner/util.h:1): 3 of 5 lines, 1 of 2 branches\n  lines not reached: 3-4\n";
        assert_says(&harness.make(&["coverage"]).1, &[own, "lines with a branch not taken: 2\n"]);
        assert_says(&harness.read("build/coverage/util.h.gcov"), &["function twice"]);
        assert_says(&harness.read("build/coverage/inner#util.h.gcov"), &["function sign"]);
    }
}

#[test]
fn a_folder_takes_more_functions_and_more_files() {
    let checkout = Checkout::new(STORE);
    let harness = Harness::written(&checkout, "local", "one");
    harness.append("tests.c", "FOCAL_TEST(mine) { FOCAL_CHECK(local() == 5); }");
    let mine = harness.read("tests.c");
    for _ in 0..2 {
        let harness = Harness::written(&checkout, "both", "one");
        assert!(harness.read("tests.c").starts_with(&mine) && !harness.folder.join("tests.c.new").exists());
        assert_eq!(harness.passes(), "PASS smoke\nPASS mine\nPASS both_smoke\n3 passed, 0 failed, 0 skipped\n");
    }
    assert_says(&checkout.error("harness local helper --out one"), &["holds the harness of one file"]);

    let all = Harness::written(&checkout, "helper --in store.c", "all");
    assert_eq!(all.report["harnesses"][1]["functions"].as_array().unwrap().len(), 6);
    assert_says(&all.passes(), &["== helper_c\nPASS smoke", "== store_c\nPASS twice_smoke", "SKIP fetch_smoke"]);
}

#[test]
fn doubles_replace_callees_wherever_they_are() {
    let checkout = Checkout::new(
        r#"-- sensor.c --
        #include <stdlib.h>
        typedef struct { long low, mid, high; } Span;
        double hal_scale(void);
        int relayed(void);
        static int hal_read(int port) { abort(); }
        void hal_reset(void) { abort(); }
        Span hal_span(Span hint) { abort(); }
        double sample(void) { hal_reset(); return (hal_read(1) + hal_read(2) + hal_span((Span){0}).high) * hal_scale() + relayed(); }
        -- relay.c --
        #include <unistd.h>
        static long hal_offset(void) { return 99; }
        int relayed(void) { return fork() + hal_offset(); }"#,
    );
    assert_says(&checkout.failure(2, "harness sample --out tests --stub hal_raed"), &["'hal_raed' matches no callee"]);
    Harness::written(&checkout, "sample --stub hal_* --stub fork", "tests").append(
        "tests.c",
        r#"FOCAL_TEST(zeros) { FOCAL_CHECK(sample() == 0 && FOCAL_CALLS(hal_reset) == 1); }
        FOCAL_TEST(chosen) {
            FOCAL_WILL_RETURN(hal_read, 1);
            FOCAL_WILL_RETURN(hal_read, 2);
            FOCAL_WILL_RETURN(hal_span, (Span){0, 0, 4});
            FOCAL_WILL_RETURN(hal_scale, 0.5f);
            FOCAL_WILL_RETURN(fork, -10);
            FOCAL_WILL_RETURN(hal_offset, -20);
            FOCAL_CHECK(sample() == -26.5 && sample() == -26 && FOCAL_CALLS(hal_read) == 4);
        }
        FOCAL_TEST(mistyped) { FOCAL_WILL_RETURN(hal_span, 1); }
        FOCAL_TEST(unknown) { FOCAL_CALLS(relayed); }"#,
    );
    // The globs are remembered, and the runner still has the real `fork`.
    let printed = Harness::written(&checkout, "sample", "tests").make(&[]).1;
    assert_says(
        &printed,
        &["PASS smoke", "PASS zeros", "PASS chosen", "not of its result's type", "relayed has no double"],
    );
}

#[test]
fn cpp_keeps_its_own_names_and_has_doubles_of_methods() {
    if !is_installed("c++") {
        return;
    }
    let checkout = Checkout::new(
        r#"-- shell.h --
        #include <string>
        struct Shell { int main(); std::string line(int) const; std::string line(); int& slot(); };
        -- shell.cc --
        #include "shell.h"
        int Shell::main() { return 5; }
        -- app.cc --
        #include "shell.h"
        static int signal;
        void* operator new(std::size_t size) { signal++; return malloc(size); }
        int start() { Shell shell; return shell.main() + shell.line(1).size() + shell.line().size(); }
        int main() { return start(); }"#,
    );
    checkout.write("../framework/gtest/gtest.h", format!("#include <signal.h>\n{SMALL_GOOGLETEST}"));
    let harness = Harness::written(&checkout, "start --stub Shell::line", "tests");
    harness.append(
        "tests.cc",
        r#"TEST(Mine, lines) {
          FOCAL_WILL_RETURN(Shell::line, std::string(100, 'x'));
          int before = signal, total = start();
          std::cout << total << " " << FOCAL_CALLS(line) << " " << signal - before;
        }"#,
    );
    assert_eq!(harness.passes(), "smoke()\nlines(205 2 2)\n");
}
