//! What a function's record rests on: which edits change its fingerprint, and what a model is shown.

use crate::checkout::{Checkout, assert_says, sections};

/// A project's files, with `«old|new»` where it is edited.
type Case = &'static str;

const STALE_IN_C: &[Case] = &[
    "#define N «16|4»\nstruct s { char a[N]; };\nint f(struct s *p) { return sizeof p->a; }",
    "#define B «1|2»\n#define A (B + 1)\nint f(void) { return A; }",
    "#define A« |»(n)\nint n;\nint f(void) { return A(n); }",
    "typedef «int|long» a;\ntypedef a b;\nstruct s { b n; };\nint f(struct s *p) { return p->n; }",
    "enum { «|Z,» A, B };\nint f(void) { return B; }",
    "enum { FIRST = «1|2» << 4, A, B };\nint f(void) { return B; }",
    "#define ALL(X) X(A) «|X(Z)» X(B)\n#define NAME(n) n,\nenum { ALL(NAME) };\nint f(void) { return B; }",
    "enum {\n#ifdef X\nA,\n#endif\nB };\nint f(void) { return B; }\n-- compile_flags.txt --\n«-DX|-DY»",
    "int f(void) { return LEVEL; }\n-- compile_flags.txt --\n-DLEVEL=«1|2»",
    "int f(void) {\n#ifdef X\nreturn 1;\n#endif\nreturn 0; }\n-- compile_flags.txt --\n«-DX|-DY»",
    "extern const int k;\nint f(void) { return k; }\n-- b.c --\nconst int k = «3|4»;",
    "extern const int k;\nint f(void) { return k; }\n-- b.c --\n#include \"b.h\"\nconst int k = K;\n\
     -- b.h --\n#pragma once\n#include \"c.h\"\n#ifdef BIG\n#define K 9\n#else\n#define K 1\n#endif\n\
     -- c.h --\n#pragma once\n#define «BIG|SMALL»",
    "int f(int x) { switch (x) {\n#include \"t.inc\"\n} return x; }\n-- t.inc --\ncase 1: x «+= 5|-= 7»; break;",
    "struct s {\n#include \"t.inc\"\n};\nint f(struct s *p) { return p->a; }\n-- t.inc --\n«int|char» a;",
    "#define N «4|5»\n#include \"z.h\"\nint f(struct s *p) { return sizeof p->a; }\n\
     -- z.h --\n#pragma once\n#ifndef N\n#define N 16\n#endif\nstruct s { char a[N]; };\n\
     -- z.c --\n#define N 8\n#include \"z.h\"",
    "#define «BIG|SMALL»\n#include \"z.h\"\nint f(t n) { return n; }\n\
     -- z.h --\n#pragma once\n#ifdef BIG\ntypedef long t;\n#else\ntypedef int t;\n#endif\n\
     -- z.c --\n#define BIG\n#include \"z.h\"",
    "const int k = «1|2»;\n#define BOTH int f(void); int g(void) { return f(); } int f(void) { return k; }\nBOTH",
    "#define HEAD «int|char» tag\nstruct s { HEAD; int a; };\nint f(struct s *p) { return p->tag; }",
    "struct s { union { «int|char» a; long b; }; };\nint f(struct s *p) { return p->a; }",
    "struct t { «int|char» a; };\nstruct t *g(void);\nint f(void) { return g()->a; }",
    "int g(«int|char» n);\nint f(void) { return g(300); }",
    "const int n = «1|2»;\nint f(int c) { if (c) { int n = 0; return n; } return n; }",
    "struct t { int a; «|int b;» };\nstruct s { struct t t; };\nint f(struct s *p) { return sizeof *p; }",
    "struct s { «|int z;» int a; };\nint f(void) { return offsetof(struct s, a); }",
    "struct s { int a; «|int b;» };\nvoid f(struct s *p, struct s *q) { *p = *q; }",
    "struct s { «|int z;» int a; };\nint f(void) { struct s v = { 1 }; return v.a; }",
    "struct s { «|int z;» int a, b; };\nconst struct s t[] = { { 1, 2 } };\nint f(void) { return t[0].a; }",
    "#include \"a.h\"\nint f(void) { return B; }\n\
     -- a.h --\n#define ALL(X) «|X(Z)» X(A) X(B)\n#define NAME(n) n,\nenum e { ALL(NAME) COUNT };",
    "#include \"a.h\"\nint f(void) { return COUNT; }\n\
     -- a.h --\n#define ALL(X) «|X(Z)» X(A) X(B)\n#define NAME(n) n,\nenum e { ALL(NAME) COUNT };",
    "#include \"a.h\"\nint f(void) { return OP_B; }\n-- l.h --\n#pragma once\n#define ALL «|X(Z)» X(A) X(B)\n\
     -- a.h --\n#pragma once\n#include \"l.h\"\n#define X(n) OP_##n,\nenum e { ALL };",
    "#include \"a.h\"\nint f(void) { return OP_B; }\n-- l.def --\n«|X(Z)» X(A) X(B)\n\
     -- a.h --\n#pragma once\n#define X(n) OP_##n,\nenum e {\n#include \"l.def\"\n};",
    "#include \"a.h\"\nint f(size_type n) { return n; }\n\
     -- a.h --\n#pragma once\n#define TYPE(n, t) typedef t n##_type;\nTYPE(size, «int|char»)",
    "#include \"a.h\"\nint f(void) { return most; }\n-- a.h --\n#pragma once\n\
     #define ALL(X) X(least, 0) X(most, «1|2»)\n#define K(n, v) static const int n = v;\nALL(K)",
    "#include <assert.h>\nvoid f(int n) { assert(n); }\n-- compile_flags.txt --\n«-DX|-DNDEBUG»",
    "struct s { int a; «|int z;» };\nvoid *f(struct s *p) { return p + 1; }",
    "struct s { int a; «|int z;» };\nlong f(struct s *p, struct s *q) { return p - q; }",
    "struct s { «|int z;» int a; };\nint f(char *bytes) { return ((struct s *)(void *)(bytes + 4))->a; }",
    "struct s { «|int z;» int a; };\nint f(struct s *p) { return *(unsigned char *)p; }",
    "union u { short w; struct { «char lo; char hi;|char hi; char lo;» } b; };\n\
     int f(union u *p) { p->w = 1; return p->b.hi; }",
    "union u { short w; struct { «|char lo;» char hi; }; };\nint f(union u *p) { p->hi = 1; return p->w; }",
    "#pragma pack(push, «1|2»)\nstruct s { char c; int a; };\n#pragma pack(pop)\nint f(void) { return sizeof(struct s); }",
    "#include \"a.h\"\nint f(void) { return sizeof(t); }\n-- a.h --\n#pragma once\n#define N «1|2»\n\
     #pragma pack(N)\n#pragma pack(push, 4)\n#pragma pack(pop)\ntypedef struct { char c; int a; } t;",
];

const STALE_IN_CPP: &[Case] = &[
    "constexpr int j = «1|2»;\nconstexpr int k = j * 1024;\nint f() { return k; }",
    "constexpr int twice(int n) { return «2|3» * n; }\nconstexpr int k = twice(4);\nint f() { return k; }",
    "namespace a { constexpr int k = «1|2»; }\nnamespace b { using a::k; }\nnamespace c = b;\nint f() { return c::k; }",
    "namespace n { enum class E { A = «1|2» }; }\nint f() { return (int)n::E::A; }",
    "namespace n { struct P { «int|unsigned» a; }; }\nusing Q = n::P;\nint f(Q &p) { return p.a < 0; }",
    "namespace a { const int k = 1; }\nnamespace b { const int k = 2; }\nusing namespace «a|b»;\nint f() { return k; }",
    "int g(int x = «1|2»);\nint f() { return g(); }\nint g(int x) { return x; }",
    "int f(int x = «1|2»);\nint f(int x) { return x; }",
    "struct B { int a = «1|2»; };\nstruct P : B {};\nint f() { P p; return p.a; }",
    "#include \"a.h\"\nint f() { return A::k; }\n\
     -- a.h --\n#pragma once\nstruct A { static const int k; };\n-- b.cc --\n#include \"a.h\"\nconst int A::k = «1|2»;",
    "const int n = «1|2»;\nstruct A { std::array<int, n> all; int f() { return all.size(); } };",
    "template <class T> struct M { static const int most = «1|2»; };\nint f() { return M<int>::most; }",
    "struct R { «int|char» n; };\nint f(std::vector<R> &rows) { for (auto &row : rows) return row.n; }",
    "#define CASE(name) struct name { void f(); }; void name::f()\nconst int k = «1|2»;\nCASE(A) { g(k); }",
    "struct f { f() {} int n = «1|2»; };",
    "struct P { «int a; int b;|int b; int a;» };\nint f(const P &p) { auto &[x, y] = p; return x - y; }",
    "struct P { int a; «|int z;» bool operator==(const P &) const = default; };\nbool f(P &p, P &q) { return p != q; }",
    "struct P { int a; «|int z;» friend auto operator<=>(const P &, const P &) = default; };\n\
     bool f(P &p, P &q) { return p < q; }",
    "struct P { «|int z;» int a; };\nint f(char *bytes) { return reinterpret_cast<P *>(bytes)->a; }",
    "template <class T> int g() { return T::W; }\nstruct A { static const int W = «1|2»; };\nint f() { return g<A>(); }",
    "template <class T> int g() { return T::«V|W»; }\nstruct A { enum { V, W }; };\nint f() { return g<A>(); }",
];

const CURRENT_IN_C: &[Case] = &[
    "struct s { «|int z;» int a; };\nint f(struct s *p) { return p->a; }",
    "struct t { int n; «|int z;» };\nstruct s { struct t t; };\nint f(struct s *p) { struct t *q = &p->t; return q->n; }",
    "struct a { int n; };\nstruct b { «int|long» n; int m; };\nint f(struct a *p, struct b *q) { return p->n + q->m; }",
    "struct t { int n; «|int z;» };\nstruct s { struct t *t; };\nint f(void) { return sizeof(struct s); }",
    "#include \"z.h\"\n«|#define OWN 1»\nint f(t n) { return n; }\n\
     -- z.h --\n#pragma once\n#ifdef OWN\nint g(void);\n#endif\ntypedef int t;\n-- z.c --\n#include \"z.h\"",
    "enum { A, B«|, C» };\nint f(void) { return B; }",
    "const int n = «1|2»;\nint f(int n) { return n; }",
    "«|\n\n»#define N « |  »(1 «/* One. */|» + 2)\nstruct s { int«|\n» a[N]; };\nint f(struct s *p) { return p->a[__LINE__]; }",
    "«static|» int g(int «a|b») { return «1|2»; } int f(void) { return g(1); }",
    "#define N «1|2»\nint f(void) {\n#if 0\nreturn N;\n#endif\nreturn 0; }",
    "struct s { «|int z;» int a; };\nint f(void *p, struct s **all) { return ((struct s *)p)->a + (*(all + 1))[2].a; }",
    "union u { int w; struct { «|int z;» int a; } b; };\nint f(union u *p, int c) { return c ? p->w : p->b.a; }",
    "#pragma pack(«1|2»)\nstruct s { char c; int a; };\nint f(struct s *p) { return p->a; }",
    "#pragma pack(push, «1|2»)\n#pragma pack(pop)\nstruct s { char c; int a; };\nint f(void) { return sizeof(struct s); }",
];

const CURRENT_IN_CPP: &[Case] = &[
    "class A { int n; «|int z; void h();» int g() { return «1|2»; } int f() { return n + g(); } };",
    "namespace a { const int k = 1; }\nnamespace b { const int k = «2|3»; }\nint f() { return a::k; }",
    "int g(int);\nint g(char *, int = «1|2»);\nint f() { return g(1); }",
    "struct P { int a; «|int z;» };\nint g(const P &);\nint f(P &p) { return g(p) + p.a; }",
    "struct P { int a; «|int z;» bool operator==(const P &) const; };\nbool f(P &p, P &q) { return p == q; }",
];

/// Whether the edit changes the fingerprint of `f`. It must do to a stored function what a fresh start would.
fn goes_stale(file: &str, case: &str) -> bool {
    let checkout = Checkout::new("");
    let build = |side: usize| {
        let pieces = case.split(['«', '»']).enumerate();
        let chosen = pieces.map(|(at, piece)| if at % 2 == 0 { piece } else { piece.split('|').nth(side).unwrap() });
        let project = format!("-- {file} --\n{}\n", chosen.collect::<String>());
        sections(&project).into_iter().for_each(|(name, text)| checkout.write(name, text));
        checkout.run("build f");
        let column = |name| checkout.rows(&format!("SELECT {name} FROM built_functions WHERE name = 'f'"));
        (column("fingerprint"), column("context_json"))
    };
    let (before, refreshed) = (build(0), build(1));
    checkout.forget();
    assert_eq!(refreshed, build(1), "{case}");
    before.0 != refreshed.0
}

#[track_caller]
fn check(file: &str, cases: &[Case], is_stale: bool) {
    let wrong: Vec<_> = cases.iter().filter(|case| goes_stale(file, case) != is_stale).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_edit_to_what_a_c_function_depends_on_is_noticed() {
    check("a.c", STALE_IN_C, true);
}

#[test]
fn an_edit_to_what_a_cpp_function_depends_on_is_noticed() {
    check("a.cc", STALE_IN_CPP, true);
}

#[test]
fn any_other_edit_costs_nothing() {
    check("a.c", CURRENT_IN_C, false);
    check("a.cc", CURRENT_IN_CPP, false);
}

/// The file and text of each definition that a model is shown with `f`.
fn context(project: &str) -> Vec<String> {
    let checkout = Checkout::new(project);
    checkout.run("build f");
    checkout.rows(
        "SELECT value ->> 2, text FROM built_functions, json_each(context_json) JOIN texts ON text_id = value ->> 4
         WHERE name = 'f'",
    )
}

#[test]
fn each_definition_is_short_and_from_one_file() {
    let context = context(
        "-- compile_flags.txt --
        -DLEVEL=7
        -- limits.h --
        #define ROOM    (4 * /* rows */ 2)
        -- a.h --
        #include \"limits.h\"
        typedef struct Box {
            int   unused;
            char  name[ROOM];  // Terminated.
            struct { int low, high; long other; } range;
        } Box;
        enum Kind { NONE, SOME = 4, MANY, ODD = ROOM, ODDER };
        -- a.c --
        #include \"a.h\"
        static int g(const Box *box, int count) { return count; }
        int f(Box *box) {
        #ifdef FAST
            return 0;
        #else
            return box->name[LEVEL] + box->range.low + g(box, MANY + ODDER);
        #endif
        }",
    );
    assert_eq!(
        context,
        [
            "<command line> #define LEVEL 7",
            "a.c // Not compiled: #ifdef FAST\n// Compiled: #ifdef FAST #else",
            "a.c int g(const Box *, int);",
            "a.h enum Kind { MANY = 5, ODD = ROOM, ODDER = ODD + 1, /* ... */ };",
            "a.h typedef struct Box { char name[ROOM]; struct { int low, high; /* ... */ } range; /* ... */ } Box;",
            "limits.h #define ROOM (4 * 2)",
        ]
    );
}

#[test]
fn a_definition_says_no_more_and_no_less_than_its_source() {
    let context = context(
        "-- a.cc --
        #include <cassert>
        struct P { int a, b; static int g(int n); };
        int f(P &p) { assert(p.a); return P::g(p.a); }",
    );
    assert_eq!(context, ["a.cc struct P { int a, b; static int g(int); };"]);
}

#[test]
fn what_is_too_long_is_cut_with_a_note_and_still_counts_whole() {
    let fields: String = (0..200).map(|at| format!("int field{at}; ")).collect();
    let words = "\"word\", ".repeat(60);
    for (text, note) in [
        (format!("const int t[] = {{ {} LAST }};\nint f(int at) {{ return t[at]; }}", "1, ".repeat(900)), "too long"),
        (format!("struct s {{ {fields} char z[LAST]; }};\nint f(void) {{ return sizeof(struct s); }}"), "too many"),
        (format!("#define TRACE(n) g({words} LAST, n)\nvoid f(void) {{ TRACE(1); }}"), "too long"),
    ] {
        let shown = context(&format!("-- a.c --\n#define LAST 1\n{text}")).join("\n");
        assert_says(&shown, &[note]);
        assert!(shown.len() < 1200 && !shown.contains("LAST"), "{shown}");
        assert!(goes_stale("a.c", &format!("#define LAST «1|2»\n{text}")), "{note}");
    }
}
