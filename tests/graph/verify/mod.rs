//! `focal verify`, with the C compiler that built the tests.

mod candidates;
mod cpp;
mod doubles;
mod forms;
mod gate;
mod generated;
mod grades;
mod guards;
mod repair;

use std::process::Command;

use serde_json::Value;

use crate::checkout::{Checkout, assert_says};

const STRICT_C: &str = "cc -std=c99 -O2 -Wall -Wextra -Wpedantic -Werror *.c -pthread -o t && ./t";

impl Checkout {
    /// Each line is a function, `pre` or `post`, and an expression, which is stored unchecked as a model's text could be.
    pub fn state(&self, lines: &str) {
        for line in lines.lines() {
            let [function, kind, expr] = line.trim().splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            self.run(&format!("build {function}"));
            self.run(&format!("annotate {function} --type {kind}condition --text new"));
            let sql = "UPDATE manual_conditions SET text = ?1, expr = ?1 WHERE text = 'new'";
            assert_eq!(self.connect().execute(sql, [expr]).unwrap(), 1);
        }
    }

    /// The report, once the exit status is seen to agree with it.
    #[track_caller]
    fn verify(&self, arguments: &str, command: &str) -> Value {
        let output = self.command(&format!("verify --json {arguments}")).args(["--run", command]).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let has_failed =
            report["conditions"]["violated"] != report["conditions"]["dismissed"] || report["tests"]["exit_code"] != 0;
        assert_eq!(output.status.code(), Some(has_failed.into()));
        report
    }

    /// A line for each condition: function, status, expression and evidence. Addresses are left out.
    fn findings(&self) -> String {
        let sql = "SELECT name, status, expr, '--', evidence_json ->> 'note',
                CASE WHEN status IN ('held', 'violated') THEN (evidence_json ->> 'failures') || '/' || (evidence_json ->> 'checks') END,
                'undefined ' || nullif(evidence_json ->> 'undefined', 0), 'line ' || (evidence_json ->> 'line'),
                (SELECT group_concat((value ->> 'expr') || '=' || (value ->> 'value'), ' ') FROM json_each(evidence_json, '$.values')
                 WHERE value ->> 'value' NOT LIKE '0x%')
            FROM (SELECT * FROM preconditions UNION ALL SELECT * FROM postconditions) JOIN functions USING (function_id)";
        self.rows(sql).join("\n")
    }
}

#[test]
fn the_sample_shows_what_holds_a_wrong_guess_and_the_planted_bug() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/ring/verify.sh");
    let output = Command::new("sh").args([script, env!("CARGO_BIN_EXE_focal")]).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    insta::assert_snapshot!(
        text.lines().map(|line| line.split(", ring = 0x").next().unwrap()).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn every_way_out_of_a_c_function_is_checked() {
    let checkout = Checkout::new(
        "-- a.h --
        static inline int twice(int n) { return 2 * n; }
        -- a.c --
        #include \"a.h\"
        #define GIVE_UP(code) do { return code; } while (0)
        struct pair { int a, b; };
        static int fact(int n) { if (n <= 1) return 1; else return n * fact(n - 1); }
        static int leave(int n) {
            if (n < 0) GIVE_UP(-1);
            while (n > 9) { n -= 10; if (n == 5) goto out; }
            return n;
        out:
            return 50;
        }
        static void clear(int *p) { if (!p) return; *p = 0; }
        static struct pair swap(struct pair p) { struct pair q; q.a = p.b; q.b = p.a; p.a = 0; return q; }
        static double half(double x) { return x / 2; }
        int unused(int n) { return n; }
        int main(void) {
            int n = 3;
            struct pair p = {1, 2};
            clear(0);
            clear(&n);
            return fact(4) + leave(-3) + leave(12) + leave(25) + twice(n) + swap(p).a + half(3) != 78.5 || __LINE__ != 21;
        }",
    );
    checkout.state(
        "fact post result >= n
        leave post result < 10
        leave post implies(n < 0, result == -1)
        leave post implies(n > 100, result == 7)
        clear post *p == 0
        clear post implies(p != NULL, old(*p) == 3)
        swap post result.b == p.a
        half post result == x
        twice pre n > 0
        unused post result == n",
    );
    let before = std::fs::read(checkout.root.join("a.c")).unwrap();
    assert_eq!(checkout.verify("", STRICT_C)["tests"]["exit_code"], 0);
    insta::assert_snapshot!(checkout.findings());
    assert_eq!(
        (std::fs::read(checkout.root.join("a.c")).unwrap(), checkout.root.read_dir().unwrap().count()),
        (before, 2)
    );
}

#[test]
fn checks_outlast_threads_forks_exits_and_crashes() {
    let checkout = Checkout::new(
        "-- a.c --
        #define _POSIX_C_SOURCE 200809L
        #include <poll.h>
        #include <pthread.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int forever(void) { for (;;); }
        static int next(int n) { return n + 1; }
        static void *stall(void *none) { next(-2); return none; }
        static void *work(void *none) { for (int i = 0; i < 5000; i++) next(i); return none; }
        int main(void) {
            pthread_t threads[3];
            if (fork() == 0) { work(0); _exit(0); }
            wait(0);
            next(0);
            if (fork() == 0) { next(-1); _exit(0); }
            wait(0);
            for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, work, 0);
            for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
            pthread_create(&threads[0], 0, stall, 0);
            poll(0, 0, 100);
            abort();
        }",
    );
    // Only the second child dies in the wild read, and its parent makes the same check afterwards.
    // The last thread is in a check when another aborts.
    checkout.state(
        "next post result == n + 1
        next post n != -1 || *(int *)(long)(n + 8193) == 0
        next post n != -2 || forever()",
    );
    assert_ne!(checkout.verify("", STRICT_C)["tests"]["exit_code"], 0);
    let findings = checkout.findings();
    assert_says(&findings, &["next invalid n != -1", "stopped the program", "next held n != -2"]);
    // Threads that run at once may lose some of each other's counts.
    let checks = findings.lines().find_map(|line| line.split_once("next held result == n + 1 -- 0/")).unwrap().1;
    assert!((5003..=20003).contains(&checks.parse::<u32>().unwrap()), "{findings}");
}

#[test]
fn a_postcondition_is_judged_only_on_calls_that_meet_the_asserts_and_lapses_with_an_edit() {
    let source = "#define NDEBUG
        #include <assert.h>
        int same(int n) { assert(n > 0); return n; }
        int main(void) { return same(-2) + same(2); }";
    let checkout = Checkout::new(&format!("-- a.c --\n{source}"));
    checkout.state("same post result > 0");
    checkout.verify("same", STRICT_C);
    assert_eq!(checkout.findings(), "same held result > 0 -- 0/1\nsame violated n > 0 -- 1/2 line 3 n=-2");
    checkout.write("a.c", source.replace("return n;", "return -n;"));
    checkout.run("status");
    assert_eq!(checkout.rows("SELECT DISTINCT status FROM conditions"), ["unchecked"]);
}

#[test]
fn evidence_is_of_one_version_of_the_code_and_its_callees() {
    let source = "int g(int n) { return n; }\nint f(int n) { return g(n); }\nint main(int count, char **v) { return !v || !f(count); }";
    let checkout = Checkout::new(&format!("-- a.c --\n{source}"));
    checkout.state("f post result == 1\nf post result > 0\nf pre n < 2");
    let after = |source: String| {
        checkout.write("a.c", source);
        checkout.run("status");
        checkout.rows("SELECT expr, status, evidence_json ->> 'line' FROM conditions")
    };
    checkout.verify("", &format!("{STRICT_C} more"));
    assert_eq!(checkout.verify("", STRICT_C)["conditions"]["violated"], 2, "a lucky run clears nothing");
    assert_eq!(after(format!("\n\n{source}")), ["n < 2 violated 4", "result == 1 violated 4", "result > 0 held"]);
    assert!(after(source.replace("return n;", "return n + 0;")).iter().all(|row| row.ends_with("unchecked")));

    // Only the caller differs now.
    after(source.replace("f(count)", "f(!!count)"));
    checkout.verify("", STRICT_C);
    assert_eq!(checkout.rows("SELECT expr FROM conditions WHERE status = 'violated'"), ["result == 1"]);
    assert_says(&checkout.error("dismiss f --only other"), &["result == 1"]);
    checkout.run("dismiss f");
    assert!(!checkout.run("status").contains("suspected bug"));
    assert_eq!(checkout.verify("", STRICT_C)["conditions"]["held"], 3);

    checkout.forget();
    checkout.run("build f --depth 0");
    checkout.run("annotate f --type postcondition --text One --expr result==1");
    checkout.verify("", STRICT_C);
    assert_eq!(after(source.replace("f(count)", "f(!!count)")), ["result==1 held"]);
    assert_eq!(after(source.replace("return n;", "return 2 * n;")), ["result==1 unchecked"], "g is not followed");
    assert_eq!(checkout.verify("", STRICT_C)["conditions"]["regressions"], 1);
}

#[test]
fn a_harness_can_be_the_tests() {
    let checkout = Checkout::range();
    checkout.run("harness QuicRangeCompact --out harness");
    let tests = std::fs::read_to_string(checkout.root.join("../harness/tests.c")).unwrap();
    let own = "FOCAL_TEST(empty) { QUIC_RANGE set; FOCAL_CHECK(QuicRangeInitialize(&set) && QuicRangeCompact(&set)); }";
    checkout.write("../harness/tests.c", tests + own);
    checkout.state("QuicRangeCompact post Range->Length <= old(Range->Length)");
    assert_says(
        &checkout.run("verify QuicRangeCompact --harness harness"),
        &["held       ensures Range->Length <= old(Range->Length) [manual], 1 check"],
    );
    assert_says(&checkout.error("verify --harness nowhere"), &["has no Makefile", "focal harness"]);
}

#[test]
fn the_library_needs_no_header_and_no_math_library() {
    let checkout = Checkout::new(
        "-- a.c --\ndouble f(double x, const char *s) { return s ? x : 0; }\nint main(void) { return f(-2.5, \"Ab\") > 0; }",
    );
    let exprs = [
        "trunc(x) == -2 && round(x) == -3 && floor(x) == -3 && ceil(x) == -2 && round(0.49999999999999994) == 0",
        "fmod(x, 1) == -0.5 && fmod(1e22, 7) == 4 && fmod(x, INFINITY) == x && isnan(fmod(x, 0)) && floor(1e300) == 1e300",
        "fmin(x, NAN) == x && fmax(NAN, x) == x && fmax(x, 1) == 1 && x < HUGE_VAL && DBL_EPSILON < FLT_EPSILON",
        "strcasecmp(s, \"aB\") == 0 && strncasecmp(s, \"ax\", 1) == 0 && isupper(*s) && strnlen(s, 1) == 1",
        "errno == old(errno) && EINVAL != ERANGE",
    ];
    checkout.run("build f");
    for expr in exprs {
        checkout.run(&format!("annotate f --type postcondition --text '{expr}' --expr '{expr}'"));
    }
    for command in [STRICT_C, "c++ -x c++ -Wall -Werror a.c -o t && ./t"] {
        assert_eq!(checkout.verify("", command)["conditions"]["held"], exprs.len(), "{}", checkout.findings());
    }
}

#[test]
fn a_check_leaves_errno_as_it_was() {
    let checkout = Checkout::new(
        "-- a.c --\n#include <errno.h>\n#include <math.h>\ndouble f(double x) { return x; }
        int main(void) { volatile double x = -4; errno = 0; f(x); return errno; }",
    );
    checkout.state("f pre isnan(sqrt(x)) && pow(x, 2) == 16");
    let report = checkout.verify("", "cc a.c -lm -o t && ./t");
    assert_eq!(report["conditions"]["held"], 1, "{report}");
    assert_eq!(report["tests"]["exit_code"], 0);
}
