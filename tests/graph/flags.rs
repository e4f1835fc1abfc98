//! Compiler flags, given and inferred.

use serde_json::json;

use crate::checkout::{Checkout, assert_says, utf16};

/// `run` calls what each macro names, so its closure shows which flags were taken.
const PROJECT: &str = r#"
-- src/main.c --
#include "config.h"
#include <vendor.h>
void run(void) {
    DEFINED(); CONFIG(); VENDOR(); FORCED();
#ifdef DROPPED
    wrong();
#endif
}
-- src/calls.c --
void defined_(void) {} void config(void) {} void vendor(void) {} void forced(void) {}
void wrong(void) {}
-- my include/config.h --
#define CONFIG config
-- third/vendor.h --
#define VENDOR vendor
-- forced.h --
#define FORCED forced
-- src/decoy/config.h --
#define CONFIG wrong
-- src/decoy/vendor.h --
#define VENDOR wrong
"#;

const ALL_TAKEN: [&str; 5] = ["config", "defined_", "forced", "run", "vendor"];

fn commands(directory: &str, key: &str, value: &serde_json::Value) -> String {
    let commands =
        ["../src/main.c", "../src/calls.c"].map(|file| json!({"directory": directory, "file": file, key: value}));
    serde_json::to_string_pretty(&commands).unwrap()
}

fn with_commands(key: &str, value: &serde_json::Value) -> Checkout {
    let checkout = Checkout::new(PROJECT);
    checkout.write("build/compile_commands.json", commands(checkout.root.join("build").to_str().unwrap(), key, value));
    checkout
}

const COMMAND: &str =
    r#"cc -DDEFINED=defined_ -D DROPPED -UDROPPED -I"../my include" -isystem ../third -include ../forced.h -c x.c"#;

#[test]
fn compile_commands_with_a_command() {
    let checkout = with_commands("command", &json!(COMMAND));
    assert_eq!(checkout.closure("run"), ALL_TAKEN);
    assert_says(&checkout.run("build run"), &["flags: from build/compile_commands.json"]);
}

#[test]
fn records_are_not_paid_for_again_when_the_compile_database_is_gone() {
    for named in ["", "--compile-commands build/compile_commands.json"] {
        let checkout = with_commands("command", &json!(COMMAND));
        let path = checkout.root.join("build/compile_commands.json");
        let commands = std::fs::read(&path).unwrap();
        checkout.run(&format!("build run {named}"));
        checkout.run("summarize --llm fake");
        let count = || checkout.rows("SELECT count(*) FROM records");
        let before = count();

        std::fs::write(&path, "[]").unwrap();
        assert_says(&checkout.error("next"), &["compile_commands.json, which is gone or empty"]);
        std::fs::remove_file(&path).unwrap();
        assert_says(&checkout.error("summarize --llm fake"), &["gone or empty", "--reset-flags"]);
        assert_says(&checkout.run("sql 'SELECT name FROM functions'"), &["vendor"]);
        for export in ["export", "export --records-only"] {
            assert_says(&checkout.run(export), &["[fake]"]);
        }

        std::fs::write(&path, commands).unwrap();
        checkout.run("summarize --llm fake");
        assert_eq!(count(), before);
        std::fs::remove_file(&path).unwrap();
        assert_says(&checkout.run("index --reset-flags"), &["flags: inferred"]);
        checkout.run("status");
    }
}

#[test]
fn compile_commands_with_arguments() {
    assert_eq!(with_commands("arguments", &json!(shlex::split(COMMAND))).closure("run"), ALL_TAKEN);
}

#[test]
fn compile_commands_from_another_checkout() {
    let checkout = Checkout::new(PROJECT);
    let command = COMMAND.replace("../", "/home/ci/job/");
    checkout.write("../recorded.json", commands("/home/ci/job/build", "command", &json!(command)));
    assert_eq!(checkout.closure("run --compile-commands recorded.json"), ALL_TAKEN);
}

#[test]
fn compile_commands_saved_on_windows() {
    // Windows tools do not agree on the case of a path.
    let command = r#""C:\Program Files\VC\bin\cl.exe" /nologo /DDEFINED=defined_ /D DROPPED /UDROPPED /I"c:\work\my include" -external:IC:\Work\Third /FIC:\Work\forced.h /Fox.obj /c x.c"#;
    let text = commands(r"C:\Work\build", "command", &json!(command)).replace("../src/", r"C:\\Work\\src\\");
    for bytes in [format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16(&text)] {
        let checkout = Checkout::new(PROJECT);
        checkout.write("compile_commands.json", bytes);
        assert_eq!(checkout.closure("run"), ALL_TAKEN);
    }
}

#[test]
fn response_files_nest_and_may_be_saved_on_windows() {
    let checkout = with_commands("command", &json!("cl.exe @outer.rsp /c x.c"));
    checkout.write("build/outer.rsp", utf16("/nologo /DDEFINED=defined_\n/I..\\third @inner.rsp\n"));
    checkout.write("build/inner.rsp", "-I\"..\\my include\" /FI ..\\forced.h @inner.rsp");
    assert_eq!(checkout.closure("run"), ALL_TAKEN);
}

#[test]
fn the_first_command_for_a_file_wins() {
    let checkout = Checkout::new("-- a.c --\nvoid one(void) {}\nvoid two(void) {}\nvoid run(void) { PICK(); }");
    let command = |name| json!({"directory": ".", "file": "a.c", "command": format!("cc -DPICK={name} a.c")});
    checkout.write("compile_commands.json", json!([command("one"), command("two")]).to_string());
    assert_eq!(checkout.closure("run"), ["one", "run"]);
    assert_eq!(checkout.closure("run -D PICK=two"), ["run", "two"]);
}

#[test]
fn compile_flags_txt() {
    let checkout = Checkout::new(PROJECT);
    let flags = "-DDEFINED=defined_\n-DDROPPED\n\n-Imy include\n-isystem\nthird\n-include\nforced.h\n";
    checkout.write("compile_flags.txt", utf16(flags));
    assert!(checkout.closure("run").contains(&"wrong".into()));
    assert_eq!(checkout.closure("run -U DROPPED"), ALL_TAKEN);
}

#[test]
fn flags_on_the_command_line_are_remembered_until_reset() {
    let checkout = Checkout::new(PROJECT);
    assert_eq!(checkout.closure("run -D DEFINED=defined_ -DFORCED=forced -I 'my include' -Ithird"), ALL_TAKEN);
    assert_says(&checkout.run("build run"), &["5 functions"]);
    checkout.run("build run --reset-flags");
    assert_eq!(checkout.rows("SELECT name FROM functions"), ["run", "wrong"]);
}

#[test]
fn focal_toml_saved_on_windows() {
    let text =
        "[index]\ndefines = ['DEFINED=defined_', 'FORCED=forced']\ninclude_dirs = ['.\\my include', 'third\\']\n";
    for bytes in [format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16(text)] {
        let checkout = Checkout::new(PROJECT);
        checkout.write("focal.toml", bytes);
        assert_eq!(checkout.closure("run"), ALL_TAKEN);
    }
}

#[test]
fn a_macro_is_assumed_to_get_past_an_error_and_is_reported() {
    let checkout = Checkout::new(
        "-- a.c --
        #if defined(APP_WINDOWS)
        #define OPEN open_handle
        #elif defined(APP_LINUX)
        #define OPEN open_descriptor
        #else
        #error pick a platform
        #endif
        void open_handle(void) {}
        void open_descriptor(void) {}
        void run(void) { OPEN(); }",
    );
    assert_says(&checkout.run("build run --target linux"), &["assumed to get past #error: APP_LINUX"]);
    assert_eq!(checkout.closure("run --target linux"), ["open_descriptor", "run"]);
    assert_eq!(checkout.closure("run --target windows"), ["open_handle", "run"]);
    assert_eq!(checkout.closure("run --target linux -D APP_WINDOWS"), ["open_handle", "run"]);
    assert_eq!(checkout.closure("run --target linux -U APP_LINUX"), ["run"]);
}

#[test]
fn target_picks_the_platform() {
    let range = Checkout::range();
    for (target, file) in [("windows", "src/alloc_windows.c"), ("macos", "src/alloc_posix.c")] {
        range.closure(&format!("QuicRangeShrink --target {target}"));
        assert_eq!(range.rows("SELECT DISTINCT file FROM functions WHERE name LIKE 'Platform%'"), [file]);
    }
}

#[cfg(feature = "python")]
#[test]
fn flags_are_spoken_of_only_while_some_file_takes_them() {
    let checkout =
        Checkout::new("-- Makefile --\n# Runs the tests.\n-- app/a.py --\nfrom .gone import it\ndef run():\n    pass");
    let said = || ["build run", "index", "doctor"].map(|command| checkout.run(command));
    for said in said() {
        assert!(!["flags", "macros", "includes", "try:"].iter().any(|word| said.contains(word)), "{said}");
    }
    assert_says(&checkout.run("doctor"), &["missing imports: .gone (1)"]);
    checkout.write("b.c", "void leaf(void) {}");
    for said in said() {
        assert_says(&said, &["flags: inferred"]);
    }
}
