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

#[test]
fn a_search_that_is_cut_short_leaves_a_hint_whatever_was_asked_before() {
    let aliases: String = (0..100).map(|at| format!("using T{} = T{at};\n", at + 1)).collect();
    let checkout = Checkout::new(&format!(
        "-- a.cpp --\nstruct T0 {{ int get() {{ return 1; }} }};\n{aliases}int near(T20 &t) {{ return t.get(); }}
        int far(T100 &t) {{ return t.get(); }}
        template <int N> struct Fork {{ using type = typename Fork<N - 1>::type::template With<typename Fork<N + 1>::type>; }};
        int wide(Fork<9>::type &t) {{ return t.get(); }}"
    ));
    let limited = "SELECT DISTINCT name FROM connection_hints JOIN symbols ON symbols.id = symbol_id
                   WHERE note LIKE '%past the limit%' ORDER BY name";
    assert_says(&checkout.run("build far"), &["1 function", "get"]);
    checkout.run("index");
    assert_eq!(checkout.rows(limited), ["far", "wide"]);
    assert_says(&checkout.run("build near"), &["2 functions"]);
}

#[test]
fn a_definition_among_too_many_files_is_not_called_external() {
    let others: String =
        (0..30).map(|at| format!("-- a{at}.cpp --\nint parse(char (*)[{at}], int) {{ return 0; }}\n")).collect();
    let checkout = Checkout::new(&format!(
        "-- main.cpp --\nint parse(int);\nint run() {{ return parse(1); }}\n{others}-- z/z.cpp --\nint parse(int) {{ return 1; }}"
    ));
    checkout.run("index");
    assert_says(&checkout.rows("SELECT note FROM connection_hints").join("\n"), &["past the limit"]);
}

#[test]
fn one_of_many_overloads_is_found_by_class_base_or_conversion() {
    let many: String = (0..200).map(|at| format!("struct T{at} {{}}; int put(T{at} &) {{ return {at}; }}\n")).collect();
    let checkout = Checkout::new(&format!(
        "-- a.cpp --\n{many}struct Below : T7 {{}};\nstruct Ref {{ operator T9 &(); }};
        int all(T5 &own, Below &below, Ref &ref) {{ return put(own) + put(below) + put(ref); }}"
    ));
    checkout.run("index");
    let lines = "SELECT line_start FROM calls JOIN symbols ON symbols.id = callee_id";
    assert_eq!(checkout.rows(lines), ["10", "6", "8"]);
}

#[test]
fn one_of_thousands_of_specializations_is_found_within_the_budget() {
    let each = |text: &str| (0..3000).map(|at| text.replace('#', &at.to_string())).collect::<String>();
    let checkout = Checkout::new(&format!(
        "-- a.cpp --\ntemplate <int N> void put() {{}}\n{}void run() {{ put<2998>(); put<3000>(); }}",
        each("template <> void put<#>() {}\n")
    ));
    checkout.run("index");
    assert_eq!(checkout.rows("SELECT line_start FROM calls JOIN symbols ON symbols.id = callee_id"), ["1", "3000"]);
}

#[test]
fn a_long_list_of_macros_without_semicolons_defines_each_function() {
    let uses: String = (0..300).map(|at| format!("OPTION(option{at}, {at})\n")).collect();
    let checkout = Checkout::new(&format!(
        "-- a.h --\n#define OPTION(name, value) inline int name() {{ return value; }}\nnamespace options {{\n{uses}}}
-- a.cpp --\n#include \"a.h\"\nusing namespace options;\nint run() {{ return option150(); }}"
    ));
    checkout.run("index");
    assert_eq!(checkout.rows("SELECT name FROM calls JOIN symbols ON symbols.id = callee_id"), ["option150"]);
}

#[test]
fn one_of_many_members_is_found_with_its_definition() {
    let each = |text: &str| (0..50).map(|at| text.replace('#', &at.to_string())).collect::<String>();
    let (classes, members) = (each("struct T# { int get(); };"), each("virtual int put(T# &);"));
    let checkout = Checkout::new(&format!(
        "-- a.cpp --\n{classes} struct Sink {{ {members} int own(T3 &t) {{ return put(t); }} }};\n{}
        typedef T9 Nine; int Nine::get() {{ return 9; }}
        int all(Sink &sink, T5 &t, T9 &nine) {{ return sink.put(t) + t.get() + nine.get(); }}",
        each("int Sink::put(T# &) { return #; } int T#::get() { return #; }\n").replace("T9::get", "unused")
    ));
    checkout.run("index");
    let callees = "SELECT qualified_name, line_start FROM calls JOIN symbols ON symbols.id = callee_id";
    assert_eq!(checkout.rows(callees), ["Nine::get 53", "Sink::put 5", "Sink::put 7", "T5::get 7"]);
}

#[test]
fn a_test_may_define_a_class_with_its_suites_name() {
    let checkout = Checkout::new(
        "-- a.cpp --\nstruct Set { void add() {} };\nTEST(Table, Adds) { struct Table : Set {}; Table t; t.add(); }",
    );
    checkout.run("index");
    assert_eq!(checkout.rows("SELECT callee_name FROM calls"), ["add"]);
}

#[test]
fn a_type_that_doubles_forty_times_is_compared_in_part() {
    let pairs: String = (0..40).map(|at| format!("auto p{} = std::make_pair(p{at}, p{at});", at + 1)).collect();
    let checkout = Checkout::new(&format!(
        "-- a.cpp --\ntemplate <class T> void put(T) {{}}\nvoid f(int p0) {{ {pairs} put(p40); }}"
    ));
    assert_says(&checkout.run("build f"), &["2 functions"]);
}

#[test]
fn rare_syntax_parses() {
    let checkout = Checkout::new(
        "-- a.cpp --
        template <class... T> struct All : T... { using T::operator()...; };
        template class All<int>;
        using std::min, std::max;
        int ask(int fd, Text a) { return a == \"b\" and not a::c ? ioctl(fd, _IOR(1, 2, struct Point), 0) : 0; }
        template <class T, class U> auto member(T U::*) -> decltype(T(), void()) {}
        struct Point { int x, y; } origin;
        struct Other : decltype(origin) { friend struct ::Point; void start(void (*)(int) = nullptr); };
        const Registrar registrar(Make(&origin), Name(), Tags{\"a\", \"b\"});
        Task<Point> run(Lambda f) {
            Point p{.x{1}, .y = 2};
            auto q = decltype(origin)(p);
            if (typeid(int) == typeid(Point *)) f.template operator()<int>(q);
            co_return {1, 2};
        }",
    );
    checkout.run("index");
    assert_eq!(checkout.status_of("a.cpp"), "done");
}

#[test]
fn a_template_follows_its_users_and_is_a_hint_once_they_are_too_many() {
    let user =
        |at: u32| format!("struct S{at} {{ int get() {{ return 1; }} }};\nint u{at}(S{at} s) {{ return read(s); }}\n");
    let users = |count: u32| format!("#include \"read.h\"\n{}", (0..count).map(user).collect::<String>());
    let checkout = Checkout::new("-- read.h --\n#pragma once\ntemplate <class T> int read(T t) { return t.get(); }");
    for (count, reached, hint) in [(1, "2 functions", "1"), (3, "4 functions", "1"), (17, "1 function", "0")] {
        checkout.write("use.cpp", users(count));
        assert_says(&checkout.run("build read"), &[reached]);
        checkout.run("index");
        assert_eq!(checkout.rows("SELECT resolved FROM connection_hints"), [hint]);
    }
}

#[test]
#[cfg(feature = "python")]
fn a_script_of_millions_of_tokens_is_skipped() {
    let checkout = Checkout::new("-- a.c --\nvoid a(void) {}");
    checkout.write("data.py", format!("D = [{}]\n", "1,".repeat(2_100_000)));
    assert_eq!(checkout.indexed(""), ["a.c a"]);
    assert_says(&checkout.status_of("data.py"), &["skipped", "limit of 4 million"]);
}

#[test]
fn a_function_that_does_not_parse_says_so_in_its_closure() {
    let checkout =
        Checkout::new("-- a.cpp --\nint g();\nint f() { int n = 1 @ @ g(); return n; }\nint h() { return g(); }");
    assert_says(&checkout.run("build f"), &["(syntax error)"]);
    assert!(!checkout.run("build h").contains("(syntax error)"));
}
