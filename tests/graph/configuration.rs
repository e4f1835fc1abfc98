//! The macros, headers and commands that a compiler has.

use serde_json::json;

use crate::checkout::{Checkout, assert_says};

/// A project where each file has one command and one condition. Gives the commands under which theirs does not hold.
fn failing(others: &str, cases: &[(&str, &str, &str)]) -> Vec<String> {
    let (checkout, mut commands) = (Checkout::new(others), Vec::new());
    for (at, (command, start, condition)) in cases.iter().enumerate() {
        let file = format!("f{at}.c");
        checkout.write(&file, format!("{start}\n#if {condition}\nvoid holds{at}(void) {{}}\n#endif\n"));
        commands.push(json!({"directory": ".", "file": file, "command": format!("{command} -c {file}")}));
    }
    checkout.write("compile_commands.json", json!(commands).to_string());
    checkout.run("index --target linux");
    let active = checkout.rows("SELECT name FROM symbols WHERE extra_json IS NULL OR extra_json NOT LIKE '%inactive%'");
    let failed = cases.iter().enumerate().filter(|(at, _)| !active.contains(&format!("holds{at}")));
    failed.map(|(_, case)| format!("{case:?}")).collect()
}

#[test]
fn a_commands_compiler_target_and_flags_define_their_macros() {
    let headers = "-- one.h --\n#define N 1\n-- two.h --\n#undef N\n#define N 2\n-- a/n.h --\n#define N 1\n-- b/n.h --\n#define N 2";
    let cases = [
        ("gcc -O2 -O0", "!defined __OPTIMIZE__"),
        ("gcc -Os -fopenmp -pthread", "__OPTIMIZE_SIZE__ && _OPENMP && _REENTRANT"),
        ("x86_64-linux-gnu-gcc-13 -march=haswell -mno-avx2", "__GNUC__ == 13 && __SSE4_2__ && __FMA__ && !__AVX2__"),
        ("x86_64-linux-gnu-gcc -m32", "__i386__ && !__x86_64__ && SIZE_MAX == 0xffffffff && !__LP64__"),
        ("ccache g++ -fno-rtti --std c++20", "__cpp_concepts && __cpp_exceptions && !__cpp_rtti && __STRICT_ANSI__"),
        ("clang-18 -fsanitize=address", "__clang_major__ == 18 && __has_feature(address_sanitizer)"),
        ("clang --target=thumbv7em-none-eabihf", "__ARM_ARCH_7EM__ && __thumb2__ && __ARM_PCS_VFP && !__unix__"),
        ("powerpc64-linux-gnu-gcc", "__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ && __linux__"),
        ("x86_64-w64-mingw32-gcc", "_WIN64 && __MINGW32__ && __GNUC__ && !_MSC_VER && !__linux__"),
        ("clang --driver-mode=cl /DA=3 /MDd /TP /EHsc", "A == 3 && _MSC_VER && __clang__ && _DEBUG && _CPPUNWIND"),
        ("/opt/c++/gcc -x c++ -x none", "!defined __cplusplus"),
        ("cc -Wp,-MD,a.d,-DA=2 -DA=1 --define-macro=B -Xpreprocessor -DC", "A == 2 && B && C"),
        ("cc --include two.h --imacros=one.h", "N == 2"),
        ("cc -idirafter a -isystem b -include n.h", "N == 2"),
    ];
    assert_eq!(failing(headers, &cases.map(|(command, condition)| (command, "", condition))), [""; 0]);
}

const SYSROOT: &str = "
-- ../sdk/usr/include/chip.h --
#include <bits/chip.h>
#define AT_LEAST(n) (REVISION >= (n))
#define ARGS(list) list
#define errno (*where())
-- ../sdk/usr/include/bits/chip.h --
#define REVISION 7
#ifdef _GNU_SOURCE
#define EXTRA 1
#endif
-- ../sdk/usr/include/errno.h --
-- ../wrap/chip.h --
#include_next <chip.h>
#define WRAPPED REVISION
";

#[test]
fn conditions_see_the_macros_of_the_targets_system_headers() {
    let (cc, chip) = ("cc --sysroot=../sdk", "#include <chip.h>");
    let cases = [
        (cc, chip, "AT_LEAST(7) && !AT_LEAST(8) && !defined EXTRA"),
        (cc, "", "!defined REVISION"),
        (cc, "#define _GNU_SOURCE\n#include <chip.h>", "EXTRA"),
        (cc, "#include <chip.h>\n#undef REVISION", "!defined REVISION"),
        (cc, "#include <chip.h>\n#ifndef REVISION\n#define REVISION 0\n#endif", "REVISION == 7"),
        (cc, "#include <chip.h>\n#ifndef ARGS\n#define ARGS(list) 5\n#endif", "ARGS(1) == 5"),
        (cc, chip, "__has_include(<errno.h>) && !__has_include(<unistd.h>)"),
        ("cc --sysroot ../sdk -isystem ../wrap", chip, "WRAPPED == 7"),
        ("cc --sysroot=../sdk -nostdinc", chip, "!defined REVISION"),
        ("riscv32-unknown-elf-gcc", "#include <errno.h>", "!defined EINTR"),
        ("cc", "#include <errno.h>", if cfg!(target_os = "linux") { "EINTR == 4" } else { "1" }),
    ];
    assert_eq!(failing(SYSROOT, &cases), [""; 0]);
}

#[test]
fn a_record_rests_on_the_arms_that_system_headers_choose_and_not_on_their_text() {
    let source = "-- a.c --\n#include <chip.h>\nint run(void) {\n#if AT_LEAST(5)\nreturn REVISION;\n#endif\n}\n";
    let checkout = Checkout::new(&format!("{SYSROOT}{source}-- compile_flags.txt --\n--sysroot=../sdk"));
    checkout.run("summarize run --llm fake");
    for (revision, state) in [(6, "done"), (4, "stale")] {
        // A package manager replaces the file.
        std::fs::remove_file(checkout.root.join("../sdk/usr/include/bits/chip.h")).unwrap();
        checkout.write("../sdk/usr/include/bits/chip.h", format!("#define REVISION {revision}"));
        checkout.run("build run");
        assert_eq!(checkout.rows("SELECT state FROM functions"), [state]);
    }
    assert_says(&checkout.run("doctor"), &["system headers: ", "sdk/usr/include"]);
    checkout.write("compile_flags.txt", "-nostdinc");
    assert_says(&checkout.run("doctor"), &["system headers: none", "assumed undefined"]);
}

const PICKS: &str = "-- a.c --\nvoid one(void) {}\nvoid two(void) {}\nvoid run(void) { PICK(); }\n";

#[test]
fn the_products_command_wins_over_a_tests() {
    let checkout = Checkout::new(PICKS);
    for test in ["-o t/CMakeFiles/core_tests.dir/a.o", "-DUNIT_TESTING"] {
        let command = |flags| json!({"directory": ".", "file": "a.c", "command": format!("cc {flags} a.c")});
        let commands = [command(format!("-DPICK=two {test}")), command("-DPICK=one -DNO_TESTS".into())];
        checkout.write("compile_commands.json", json!(commands).to_string());
        assert_eq!(checkout.closure("run"), ["one", "run"]);
    }
}

#[test]
fn a_source_has_the_command_of_its_unity_file() {
    let checkout = Checkout::new(&format!("{PICKS}-- ../out/lib.p/lib-unity0.c --\n#include<../project/a.c>"));
    let command = json!({"directory": "../out", "file": "lib.p/lib-unity0.c", "command": "cc -DPICK=two"});
    let other = json!({"directory": ".", "file": "b.c", "command": "cc -DPICK=one"});
    checkout.write("compile_commands.json", json!([command, other]).to_string());
    assert_eq!(checkout.closure("run"), ["run", "two"]);
}

#[cfg(unix)]
#[test]
fn a_folder_of_links_offers_the_headers_that_they_lead_to() {
    let checkout = Checkout::new(&format!("{PICKS}-- one.h --\n#define PICK one\n-- two.h --\n#define PICK two"));
    for name in ["one", "two"] {
        let folder = checkout.root.join(format!("../out/_virtual_includes/{name}/lib"));
        std::fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(checkout.root.join(format!("{name}.h")), folder.join("pick.h")).unwrap();
    }
    let flags = "-isystem\n../out/_virtual_includes/two\n-isystem\n../out/_virtual_includes/one\n-include\nlib/pick.h";
    checkout.write("compile_flags.txt", flags);
    assert_eq!(checkout.closure("run"), ["run", "two"]);
}

#[test]
fn a_name_means_one_definition_whatever_is_built() {
    let checkout = Checkout::new(
        "-- posix/a.c --\nint run(void) { return 1; }\n-- win/a.c --\nint run(void) { return 2; }\nint go(void) { run(); }",
    );
    checkout.run("build go --target linux");
    assert_says(&checkout.error("show run"), &["focal build run", "win/a.c"]);
    assert_says(&checkout.run("brief run"), &["posix/a.c"]);
    checkout.run("build run --file win/a.c");
    assert_says(checkout.run("show run").lines().next().unwrap(), &["posix/a.c"]);
}

#[test]
fn a_repeated_build_says_the_same_until_something_changes() {
    let checkout = Checkout::new(PICKS);
    let first = checkout.run("build run -DPICK=one --json");
    while checkout.rows("SELECT value ->> 'files' FROM metadata WHERE key = 'basis'") == [""] {
        checkout.run("build run");
    }
    assert_eq!(checkout.run("build run --json"), first);
    assert_says(&checkout.run("build run --depth 0"), &["1 function"]);
    assert_eq!(checkout.run("build run --json"), first);
    checkout.run("build run -DPICK=two");
    assert_eq!(checkout.rows("SELECT name FROM functions"), ["run", "two"]);
}
