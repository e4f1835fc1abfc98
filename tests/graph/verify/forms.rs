//! Quantifiers, old contents, capacities, and what keeps a check from changing the program.

use super::STRICT_C;
use crate::checkout::Checkout;

const STRICT_CPP: &str = "c++ -std=c++17 -Wall -Wextra -Werror a.cc -o t && ./t";

/// The findings, without the words of a compiler.
fn findings(checkout: &Checkout, command: &str) -> String {
    let report = checkout.verify("", command);
    assert_eq!(report["tests"]["exit_code"], 0, "{}", report["tests"]["output"]);
    let line = |line: &str| line.split_inclusive("does not compile").next().unwrap().to_owned();
    checkout.findings().lines().map(line).collect::<Vec<_>>().join("\n")
}

#[test]
fn ranges_and_old_contents_are_checked() {
    let checkout = Checkout::new(
        "-- a.c --
        #include <stddef.h>
        #include <string.h>
        static int big[5000];
        void reverse(int *a, size_t n) { for (size_t i = 0; i < n / 2; i++) { int t = a[i]; a[i] = a[n - 1 - i]; a[n - 1 - i] = t; } }
        void clear(int *a, int n) { memset(a, 0, n * sizeof *a); }
        void flip(int m[2][2]) { int t = m[0][1]; m[0][1] = m[1][0]; m[1][0] = t; }
        void shout(char *s) { *s = 'A'; }
        int parse(const char *s, int *result) { *result = *s - '0'; return 0; }
        int main(void) {
            int a[] = {1, 2, 3}, m[2][2] = {{1, 2}, {3, 4}}, n;
            char s[] = \"abc\";
            reverse(a, 3), reverse(0, 0), clear(big, 5000), flip(m), shout(s);
            return parse(\"7\", &n);
        }",
    );
    checkout.state(
        "reverse post forall(i, 0, n, a[i] == old(a[n - 1 - i]))
        reverse post forall(i, 0, n, exists(j, 0, n, a[j] == old(a[i])))
        reverse post forall(i, 0, n, forall(j, i + 1, n, a[i] < a[j] + 2))
        reverse post forall(i, 3, n, a[i] == 7)
        reverse post implies(n > 9 && a[0], a[0] == old(a[n - 99999999]))
        reverse post memcmp(a + n / 2, old(a + n / 2), sizeof *a) == 0
        reverse post old(a)[0] == a[0]
        reverse pre !exists(i, 0, n, a[i] == 2)
        reverse pre capacity(a) > n
        clear post forall(i, 0, n, a[i] == 0)
        clear post forall(i, 0, n, a[i] == old(a[i]))
        clear post forall(i, 0, n, forall(j, 0, n, a[i] == a[j]))
        clear pre capacity(a) >= n
        flip post forall(i, 0, 2, forall(j, 0, 2, m[i][j] == old(m[j][i])))
        shout post strcmp(s + 1, old(s + 1)) == 0 && strncmp(s, old(s), 2) < 0
        parse post *result == 7 && return_value == 0 && parameter(result) != NULL
        parse post forall(i, 0, return_value, s[i] == old(s[i]))
        parse post result == 0",
    );
    insta::assert_snapshot!(findings(&checkout, STRICT_C));
}

#[test]
fn a_capacity_is_judged_under_the_address_sanitizer() {
    let checkout = Checkout::new(
        "-- a.c --
        #include <stdlib.h>
        long global[6];
        void f(long *p, int n) { (void)p, (void)n; }
        void g(const void *p, int n) { (void)p, (void)n; }
        int main(void) {
            long local[3], *heap = malloc(5 * sizeof *heap);
            f(local, 3), f(heap + 1, 4), f(global, 6), f(0, 0), g(heap, 41);
            free(heap);
        }",
    );
    checkout.state("f pre capacity(p) == n\ng pre capacity(p) >= n");
    insta::assert_snapshot!(findings(&checkout, "cc -fsanitize=address a.c -o t && ASAN_OPTIONS=detect_leaks=0 ./t"));
}

#[test]
fn wide_values_are_shown_whole() {
    let checkout = Checkout::new(
        "-- a.c --
        __extension__ typedef __int128 wide;
        wide f(long double x) { return -((wide)1 << 70) * (x > 1); }
        int main(void) { return !f(1e3L); }",
    );
    checkout.state("f post result > 0");
    insta::assert_snapshot!(findings(&checkout, STRICT_C), @"f violated result > 0 -- 1/1 line 2 result=-1180591620717411303424 x=1000");
}

#[test]
fn purity_goes_by_the_function_that_is_called() {
    let checkout = Checkout::new(
        "-- a.cc --
        #include <cstring>
        #include <map>
        #include <memory>
        #include <sstream>
        #include <vector>
        int hits;
        typedef int& Ref;
        struct Noisy {
          int n = 1;
          int size() const { return ++hits; }
          int* get() const { return &++hits; }
          bool operator==(const Noisy&) const { return ++hits; }
          operator int() const { return ++hits; }
        };
        struct Quiet { int n = 1; bool operator==(const Quiet& other) const { return n == other.n; } };
        struct Counted { Counted() {} Counted(const Counted&) { hits++; } int n = 1; };
        struct Shape { virtual int sides() const { return 0; } virtual int corners() const { return 0; } };
        struct Sly : Shape { int sides() const override { return ++hits; } };
        std::map<int, int> table;
        int pick(int n) { return n; }
        int pick(double) { return ++hits; }
        int word(const char* at) { int n; memcpy(&n, at, sizeof n); return n; }
        int peek(const Noisy& it) { return it.n; }
        int look_up(int key) { return table[key]; }
        int bump(Ref r) { return ++r; }
        int next(int id = ++hits) { return id; }
        int hook(int (*callback)(int)) { return callback(1); }
        int other_arm() {
        #ifdef __GLIBCXX__
          hits++;
        #endif
          return 1;
        }
        struct World {
          Noisy noisy; Quiet quiet; Counted counted; Shape* shape; std::vector<Noisy> all{1}; std::shared_ptr<int> shared;
          void f(std::istream&) {}
        };
        template <class T> void same(const T& a, const T& b) { (void)a, (void)b; }
        int main() {
          Sly sly; World world; std::istringstream in(\"a\");
          world.shape = &sly, world.f(in), same(world.noisy, world.noisy);
          return hits + table.size() + (in.get() != 'a');
        }",
    );
    let pure = "all.size() == 1; quiet == old(quiet); pick(1) == 1; peek(noisy) == 1; shape->corners() == 0; all[1].n == 1; word(\"abc\")";
    let impure = "noisy.size(); noisy == noisy; noisy + 1; noisy; all == all; pick(1.5); shape->sides(); look_up(1); \
        bump(hits); next(); hook(pick); other_arm(); old(counted).n; old(shared) == shared; table[1]";
    let lines: Vec<_> =
        pure.split("; ").chain(impure.split("; ")).map(|expr| format!("World::f post {expr}")).collect();
    checkout.state(&(lines.join("\n") + "\nsame pre a == b"));
    insta::assert_snapshot!(findings(&checkout, STRICT_CPP));
}

#[test]
fn every_kind_of_result_and_range_is_checked_in_cpp() {
    let checkout = Checkout::new(
        "-- a.cc --
        #include <mutex>
        #include <string>
        #include <vector>
        struct Pin { int n; Pin* self = this; std::mutex lock; explicit Pin(int n) : n(n) {} };
        class Own { Own(const Own&) = default; Own() {} public: int n = 2; static Own make() { return Own(); } };
        struct Gauge { static const int kMost = 9; int level = 0; void raise(int by) { level += by; } };
        Pin claim(int n) { return Pin(n); }
        decltype(auto) first(std::vector<int>& items) { return items.front(); }
        template <class T> T nothing(int) { return T(); }
        std::string twice(std::vector<int>& items, int* raw) { for (int& it : items) it *= 2; *raw += 1; return \"ok\"; }
        int main() {
          std::vector<int> items{1, 2};
          int raw = 0;
          Pin pin = claim(3);
          first(items) = 4, nothing<void>(1), twice(items, &raw), Gauge().raise(10);
          return pin.self != &pin || items[0] != 8 || Own::make().n != 2;
        }",
    );
    checkout.state(
        "claim post result.n == n && result.self == &result
        Own::make post result.n == 2
        Gauge::raise post level == old(level) + by && level <= kMost
        first post &result == &items[0]
        nothing post true
        twice post forall(i, 0, items.size(), items[i] == 2 * old(items[i]) && items[i] == 2 * old(items)[i])
        twice post result == \"ok\" && memcmp(raw, old(raw), sizeof *raw) != 0
        twice pre capacity(raw) == 1",
    );
    insta::assert_snapshot!(findings(&checkout, STRICT_CPP));
}
