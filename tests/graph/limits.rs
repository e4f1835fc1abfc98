//! Past a limit, the file is marked with the cause and the rest goes on.

use crate::checkout::{Checkout, assert_says};

/// `excess` stands between two functions of `a.c`, and may be followed by more files.
#[track_caller]
fn assert_marked(excess: &str, more_files: &str, cause: &str) {
    let checkout = Checkout::new(&format!(
        "-- a.c --\nvoid before(void) {{}}\n{excess}\nvoid after(void) {{ before(); }}
        -- b.c --\nvoid other(void) {{}}\n{more_files}"
    ));
    let functions = checkout.indexed("").join("\n");
    assert_says(&functions, &["a.c before", "a.c after", "b.c other"]);
    assert_says(&checkout.status_of("a.c"), &["incomplete", cause]);
    assert_eq!(checkout.status_of("b.c"), "done");
    assert_says(&checkout.run("build after"), &["2 functions", "incomplete: a.c", cause]);
}

#[test]
fn nested_braces() {
    assert_marked(&format!("void deep(void) {}{}", "{".repeat(20_000), "}".repeat(20_000)), "", "nested");
}

#[test]
fn a_header_that_includes_itself() {
    assert_marked("#include \"self.h\"", "-- self.h --\n#include \"self.h\"\n#include \"self.h\"\n", "self.h passes");
}

#[test]
fn a_macro_that_doubles_forty_times() {
    let macros: String = (0..40).map(|at| format!("#define M{} M{at} M{at}\n", at + 1)).collect();
    assert_marked(&format!("#define M0 1,\n{macros}int many[] = {{ M40 }};"), "", "tokens of expansion");
}

#[test]
fn an_argument_that_doubles_forty_times() {
    let nested = format!("{}+1{}", "TWICE(".repeat(40), ")".repeat(40));
    assert_marked(&format!("#define TWICE(a) a a\nint many = 0 {nested};"), "", "tokens of expansion");
}

#[test]
fn a_file_that_is_too_large() {
    let checkout = Checkout::new("-- a.c --\nvoid a(void) {}");
    std::fs::File::create(checkout.root.join("data.c")).unwrap().set_len(65 << 20).unwrap();
    assert_eq!(checkout.indexed(""), ["a.c a"]);
    assert_says(&checkout.status_of("data.c"), &["skipped", "limit of 64 MB"]);
}

#[test]
fn a_function_past_a_limit_is_not_called_unknown() {
    let checkout =
        Checkout::new(&format!("-- a.c --\nint deep(int x) {{ return {}x{}; }}", "(".repeat(600), ")".repeat(600)));
    assert_says(&checkout.error("build deep"), &["a.c", "nested deeper than the limit"]);
}

#[test]
#[cfg(feature = "rust")]
fn a_chain_of_macros_is_followed_to_its_end_and_deep_nesting_is_named() {
    let chain: String = (1..30).map(|at| format!("macro_rules! m{at} {{ () => {{ m{}!() }} }}\n", at - 1)).collect();
    let checkout = Checkout::new(&format!(
        "-- a.rs --\nfn g() {{}}\nmacro_rules! m0 {{ () => {{ g() }} }}\n{chain}fn f() {{ m29!(); }}
        -- b.rs --\nfn h() {{ {}h(){} }}",
        "dbg!(".repeat(14),
        ")".repeat(14)
    ));
    assert_says(&checkout.run("build f"), &["2 functions"]);
    assert_says(&checkout.run("build h"), &["incomplete: b.rs", "limit"]);
}

#[test]
#[cfg(feature = "python")]
fn a_call_past_the_limit_of_the_search_is_a_hint() {
    let aliases: String = (1..60).map(|at| format!("a{at} = a{}\n", at - 1)).collect();
    let checkout = Checkout::new(&format!("-- a.py --\ndef a0(): pass\n{aliases}def f(): a59()"));
    assert_says(&checkout.run("index"), &["a.py", "passes a limit"]);
    assert_says(&checkout.run("hints"), &["a59", "past the limit"]);
}

#[test]
#[cfg(feature = "default")]
fn a_manifest_that_does_not_parse_is_named_until_it_is_mended() {
    let manifests = [
        ("tsconfig.json", "{\"compilerOptions\": {", "{} // Fine."),
        ("web/package.json", "{\"name\"", "{}"),
        ("Cargo.toml", "[package]\n<<<<<<< HEAD", "[package]"),
        ("go.mod", "go 1.22", "module a"),
    ];
    let checkout =
        Checkout::new("-- a.ts --\nfunction f() {}\n-- a.rs --\nfn g() {}\n-- a.go --\npackage a\nfunc h() {}");
    manifests.iter().for_each(|(name, broken, _)| checkout.write(name, broken));
    for command in ["index", "doctor", "build f g h"] {
        assert_says(&checkout.run(command), &manifests.map(|it| it.0));
    }
    manifests.iter().for_each(|(name, _, mended)| checkout.write(name, mended));
    assert!(!(checkout.run("index") + &checkout.run("build f g h")).contains("does not parse"));
}
