//! The check that a condition in C or C++ gets before it is stored.

use focal::{FactKind, Project, Selector, Silent};

use crate::checkout::Checkout;

const RANGE: &str = "-- a.c --
    #include <errno.h>
    #define LIMIT 9
    #define TAKE (calls++)
    typedef struct { int Used; int *Items; union { int Flags; }; } RANGE;
    struct other { int Feet; };
    int calls;
    int Size(const RANGE *Range) { return Range->Used; }
    int Count(void) { return ++calls; }
    int Grow(RANGE *Range) { /* ghost */ int *Next = 0; for (int i = 0; ;) return Next ? LIMIT : EDOM; }
    void Clear(RANGE Range) {}
    int later;";

fn problem(project: &Project, function: &str, kind: FactKind, expr: &str) -> Option<String> {
    project.annotate(&Selector::new(function), kind, "t", Some(expr), &Silent).err().map(|error| error.to_string())
}

#[track_caller]
fn assert_judged(files: &str, function: &str, kind: FactKind, cases: &[(&str, &str)]) {
    let checkout = Checkout::new(files);
    checkout.run(&format!("build {function}"));
    let project = checkout.open();
    let mut wrong = Vec::new();
    for (expr, expected) in cases {
        let problem = problem(&project, function, kind, expr);
        if !problem.as_ref().map_or(expected.is_empty(), |it| !expected.is_empty() && it.contains(expected)) {
            wrong.push(format!("{expr}: {problem:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn expressions_about_what_exists_pass() {
    let exprs = [
        "Range != NULL && Range->Used <= LIMIT",
        "Size(Range) == Range[0].Flags",
        "implies(result, Range->Used == old(Range)->Used + old(calls))",
        "(unsigned long)(*Range).Items[0] < sizeof(RANGE) * 0x1p+3 ? 'a' : -1",
        "(result) - 1 < UINT32_MAX && (LIMIT) == sizeof *Range && (RANGE *)0 == Range",
        "result != EDOM && sizeof(struct other) > strlen(\"a\")",
    ];
    assert_judged(RANGE, "Grow", FactKind::Postcondition, &exprs.map(|expr| (expr, "")));
}

#[test]
fn each_mistake_is_named() {
    let nested = "(".repeat(10_000);
    let cases = [
        ("Total > 0", "no `Total`"),
        ("ghost", "no `ghost`"),
        ("later", "no `later`"),
        ("(GHOST *)Range != 0", "no `GHOST`"),
        ("Length(Range) > 0", "no `Length`"),
        ("Range->Size > 0", "no member `Size`"),
        ("Range->Feet > 0", "no member `Feet`"),
        ("Range.Used > 0", "is a pointer"),
        ("*Range->Used", "no pointer"),
        ("Next != NULL", "local"),
        ("i < 3", "local"),
        ("Range->Used = 0", "side effect"),
        ("Range->Used++", "side effect"),
        ("TAKE", "side effect"),
        ("Count() > 0", "not known to be pure"),
        ("Size() > 0", "number of arguments"),
        ("strlen(\"a\", 2)", "number of arguments"),
        ("Range != nullptr", "no `nullptr`"),
        ("sqrt(calls) > 1", "needs <math.h>"),
        ("min(calls, 1)", "no `min`"),
        ("Range is valid", "one expression"),
        ("1; Grow(Range)", "at `;`"),
        ("Range->Used == \"open", "at `\"`"),
        ("result > 0", "cannot use `result`"),
        ("old(Range)", "cannot use `old`"),
        ("implies(Range)", "number of arguments"),
        ("Range &&", "ends too soon"),
        (&nested, "too deeply"),
    ];
    assert_judged(RANGE, "Grow", FactKind::Precondition, &cases);
    let cases = [("result", "returns nothing"), ("Range->Used", "no pointer"), ("old(old(calls))", "inside another")];
    assert_judged(RANGE, "Clear", FactKind::Postcondition, &cases);
    let cases = [
        ("result == Size(Range)", "the same code again"),
        ("forall(i, 0, result, Range->Items[i] > 0) && i > 0", "outside its `forall`"),
        ("forall(Range, 0, 2, 1)", "another name"),
        ("exists(i, Range->Items[i])", "exists(i, low, high, e)"),
        ("forall(i, 0, 2, forall(j, i, 2, old(Range->Items[j])))", "cannot use an index"),
        ("capacity(Range->Used)", "takes a pointer"),
        ("forall(i, 0, capacity(Range->Items), Range->Items[i] != Range->Feet)", "no member `Feet`"),
    ];
    assert_judged(RANGE, "Size", FactKind::Postcondition, &cases);
}

#[test]
fn members_that_focal_cannot_list_pass_if_they_may_exist() {
    let files = "-- a.c --
        #include <sys/stat.h>
        #define SIZE(info) ((info)->st_size)
        typedef struct common { int Total; } COMMON;
        typedef struct { int Own; struct common; } DATA;
        long f(DATA *Data, struct stat *Info) { return SIZE(Info); }";
    let cases = [("Data->Total > Data->Own", ""), ("Info->st_size > 0", ""), ("Data->Ghost", "no member `Ghost`")];
    assert_judged(files, "f", FactKind::Precondition, &cases);
}

#[test]
fn members_and_qualified_names_are_looked_up_in_cpp() {
    let files = "-- a.cc --
        #include <memory>
        #include <vector>
        namespace config { const int kMost = 7; }
        enum class Mode { Off, On };
        struct Base { int id; };
        struct Stack : Base {
          Mode Push(int n, std::unique_ptr<Base> from) { items.push_back(n); return Mode::On; }
          int Size() const { return count; }
          int count;
          int *spare;
          std::vector<int> items;
        };";
    let cases = [
        ("Size() == this->Size() && id < config::kMost && result == Mode::On", ""),
        ("static_cast<const int *>(spare) != nullptr && !items.empty() && from->id == std::max(n, 0)", ""),
        ("result == Mode::Auto", "no member `Auto`"),
        ("this->Size > 0", "is not called"),
        ("from->ghost", "no member `ghost`"),
        ("static_cast<Ghost>(n)", "no `Ghost`"),
    ];
    assert_judged(files, "Push", FactKind::Postcondition, &cases);
}

#[test]
fn c23_has_nullptr() {
    let files = "-- compile_flags.txt --\n-std=c2x\n-- a.c --\nint f(int *p) { return *p; }";
    assert_judged(files, "f", FactKind::Precondition, &[("p != nullptr", "")]);
}

#[test]
fn templates_and_casts_pass_in_cpp() {
    let files = "-- a.cc --
        #include <vector>
        struct Base { virtual ~Base(); };
        struct Leaf : Base { int id; };
        template <class T, int ROOM> struct Array {
          template <int STEP> void Push(Base *p) { used++; }
          int used;
          std::vector<T> items;
        };";
    let cases = [
        ("used + STEP <= (ROOM) - 1 && sizeof(T) > T::least && (T)used == items[0]", ""),
        ("used == std::max<size_t>(used, 1) && used < std::numeric_limits<int>::max()", ""),
        ("dynamic_cast<Leaf *>(p) != nullptr && dynamic_cast<const Leaf *>(p)->id > 0", ""),
        ("dynamic_cast<Leaf &>(*p).id", "may throw"),
        ("items.at(0)", "`at` is not known to be pure"),
        ("std::max<Ghost>(used, 1)", "no `Ghost`"),
        ("std::max<int>(used)", "number of arguments"),
        ("std::exchange<int>(used, 1)", "`exchange` is not known to be pure"),
    ];
    assert_judged(files, "Push", FactKind::Precondition, &cases);
}

#[test]
fn no_text_makes_it_panic_and_none_with_an_assignment_passes() {
    let checkout = Checkout::new(RANGE);
    checkout.run("build Grow");
    let pieces = ["(", ")", "Range", "->", "sizeof", "int", "*", "'", "é", "1", "?", ":", "\\", " = ", "<", "[", "]"];
    let (project, mut random) = (checkout.open(), fastrand::Rng::with_seed(7));
    for _ in 0..300 {
        let expr: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let passes = problem(&project, "Grow", FactKind::Postcondition, &expr).is_none();
        assert!(!passes || !expr.contains('=') || expr.contains('\''), "{expr}");
    }
}
