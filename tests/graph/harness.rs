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
        let name = function.replace(|letter: char| !letter.is_alphanumeric(), "_");
        let mut command = checkout.command(&format!("harness {function} --out {name} --json"));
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
        FOCAL_TEST(wrong) { FOCAL_CHECK(fetch() == 8); }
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
    assert_says(&printed, &["PASS smoke", "PASS statics", "FAIL stubbed: reached the STUB of broken", "PASS memory"]);
    assert_says(&printed, &["fetch() == 8 is false", "FAIL crashing: crashed", "FAIL leaving: exited with status 0"]);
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
    assert_says(&checkout.error("harness fetch --out local"), &["holds the harness of local"]);
}

#[test]
fn what_cannot_be_done_is_explained() {
    let checkout = Checkout::new(
        "-- a.c --
        #if LEVEL > 2
        int deep(void) { return 1; }
        #endif
        int fine(void) { return 0; }
        #include <stdio.h>
        int unseen(void);
        #ifndef BUFSIZ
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
