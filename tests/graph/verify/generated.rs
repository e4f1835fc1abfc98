//! `focal verify` with no tests.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::checkout::{Checkout, assert_says};

const SOURCE: &str = include_str!("../../../fixtures/words/words.c");

impl Checkout {
    /// The report, once the exit status is seen to agree with it.
    #[track_caller]
    fn generate(&self, arguments: &str) -> Value {
        let output = self.command(&format!("verify --json {arguments}")).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let has_finding = all(&report["findings"]).any(|it| it["is_dismissed"] == false);
        assert_eq!(output.status.code(), Some((has_finding || report["conditions"]["violated"] != 0).into()));
        report
    }
}

fn all(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// The kind and the function of each, in order.
fn kinds(list: &Value) -> Vec<String> {
    let mut kinds: Vec<_> = all(list).map(|it| format!("{} {}", text(&it["kind"]), text(&it["function"]))).collect();
    kinds.sort();
    kinds
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn function<'r>(report: &'r Value, name: &str) -> &'r Value {
    all(&report["functions"]).find(|it| it["name"] == name).unwrap()
}

/// What the reproducer prints, which must fail.
fn reproduce(project: &Path, finding: &Value) -> String {
    let name = text(&finding["command"]).split(' ').find(|word| word.starts_with("reproducer.c")).unwrap();
    std::fs::write(project.join(name), text(&finding["reproducer"])).unwrap();
    let output = Command::new("sh").args(["-c", text(&finding["command"])]).current_dir(project).output().unwrap();
    std::fs::remove_file(project.join(name)).unwrap();
    assert!(!output.status.success());
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn words() -> Checkout {
    let checkout = Checkout::new("");
    checkout.write("words.h", include_str!("../../../fixtures/words/words.h"));
    checkout.write("words.c", SOURCE);
    checkout
}

#[test]
fn the_sample_has_two_bugs_with_reproducers_that_are_replayed_until_they_are_fixed() {
    let checkout = words();
    let report = checkout.generate("--in words.c --runs 12000");
    assert_eq!(kinds(&report["findings"]), ["leak words_new", "overflow words_add"]);
    assert_eq!(report["questions"], serde_json::json!([]));
    let overflow = all(&report["findings"]).find(|it| it["kind"] == "overflow").unwrap();
    assert_says(text(&overflow["calls"]), &["for (int i = 0; i < 16; i++) words_add("]);
    assert_says(&reproduce(&checkout.root, overflow), &["heap-buffer-overflow"]);
    assert_eq!(function(&report, "words_find")["coverage"]["unreached_lines"], serde_json::json!([]));
    assert!(function(&report, "words_add")["preconditions"][0]["evidence"]["rejected"].as_u64() > Some(0));
    assert_says(&checkout.run("status"), &["is never freed"]);

    checkout.run("dismiss words_new");
    checkout.write("words.c", SOURCE.replace("2 * list->capacity *", "(2 * list->capacity + 1) *"));
    let report = checkout.generate("--in words.c --runs 0");
    assert_eq!(kinds(&report["findings"]), ["leak words_new"]);
    assert_eq!(report["findings"][0]["is_dismissed"], true);
    assert!(report["generated"][0]["replayed"].as_u64() > Some(5));
}

#[test]
fn a_seed_and_a_number_of_runs_give_the_same_inputs() {
    let stored = |seed| {
        let checkout = words();
        checkout.generate(&format!("words_find --runs 800 --seed {seed}"));
        checkout.rows("SELECT calls_json FROM generated_inputs ORDER BY position")
    };
    let first = stored(1);
    assert!(first.len() > 3);
    assert_eq!(first, stored(1));
}

#[test]
fn a_crash_is_a_finding_only_if_a_careful_caller_could_meet_it() {
    let checkout = Checkout::new(
        "-- box.h --
        #include <stddef.h>
        #include <stdio.h>
        enum way { PLAIN, KEYED = 7 };
        struct box { int *cells; size_t count; };
        struct box *box_new(void);
        void box_free(struct box *box);
        void box_clear(struct box *box);
        int box_at(const struct box *box, size_t index);
        int box_checked(const struct box *box, size_t index);
        int code(int number);
        int parse(const char *text, enum way way);
        int sum(const unsigned char *bytes, size_t count, int (*weigh)(int), FILE *log, double scale, int *odd);
        -- box.c --
        #include \"box.h\"
        #include <assert.h>
        #include <stdlib.h>
        #include <string.h>
        struct box *box_new(void) {
            struct box *box = malloc(sizeof *box);
            if (!box) return NULL;
            if (!(box->cells = calloc(box->count = 3, sizeof(int)))) return free(box), NULL;
            return box;
        }
        void box_free(struct box *box) { if (box) free(box->cells); free(box); }
        void box_clear(struct box *box) { if (box && box->cells[1] == 0) free(box->cells); }
        int box_at(const struct box *box, size_t index) { return box ? box->cells[index] : 0; }
        int box_checked(const struct box *box, size_t index) { return !box || index > box->count ? 0 : box->cells[index]; }
        static int digit(int n) { assert(n != 48879); return n & 3; }
        static int hidden(int n) { int four[4] = {0}; return n == 9 ? four[n] : 0; }
        int code(int number) { return number < 0 || number > 99999 ? hidden(0) : digit(number + 3); }
        int parse(const char *text, enum way way) {
            char word[8];
            if (!text || way != KEYED || strncmp(text, \"key=\", 4) || strlen(text + 4) > 8) return 0;
            return *strcpy(word, text + 4);
        }
        int sum(const unsigned char *bytes, size_t count, int (*weigh)(int), FILE *log, double scale, int *odd) {
            int total = 0;
            if (!bytes || !weigh || !log || !odd) return 0;
            for (size_t at = 0; at < count; at++) total += weigh(bytes[at]) ? bytes[at] : 0;
            if (scale > 1 && fgetc(log) == '#') *odd = total & 1;
            return total;
        }",
    );
    checkout.state("code post result != 2\nsum post result >= 0\nsum pre count < 100");
    let report = checkout.generate("--in box.c --runs 40000");
    let findings = kinds(&report["findings"]);
    let (freed, others): (Vec<_>, Vec<_>) = findings.iter().partition(|it| it.contains("free"));
    assert_eq!(freed.len(), 1, "{findings:?}");
    assert_eq!(others, ["assert digit", "overflow box_checked", "overflow parse", "violated_condition code"]);
    assert_eq!(kinds(&report["questions"]), ["overflow box_at", "overflow hidden"]);

    let sum = function(&report, "sum");
    assert_eq!(sum["coverage"]["unreached_lines"], serde_json::json!([]));
    assert_eq!(
        (&sum["postconditions"][0]["status"], &sum["postconditions"][0]["evidence"]["is_generated"]),
        (&"held".into(), &true.into())
    );
    assert_eq!(sum["preconditions"][0]["status"], "unchecked");
    assert_says(
        text(&function(&report, "code")["postconditions"][0]["evidence"]["calls"]),
        &["result = code(", "assert(result != 2);"],
    );
    assert_eq!(checkout.rows("SELECT count(*) FROM feedback WHERE kind = 'crash' AND state = 'open'"), ["2"]);
}

/// Only the last function of each bug is chosen, so the others must be found.
#[test]
fn state_is_carried_in_plain_structs_lists_handles_globals_and_files() {
    let checkout = Checkout::new(
        "-- kit.h --
        #include <stddef.h>
        typedef struct { int items[3]; int depth; } stack;
        void stack_push(stack *stack, int item);
        int stack_top(const stack *stack);
        struct node { struct node *next; };
        void list_push(struct node **head);
        void list_cut(struct node **head);
        typedef void *Tally;
        Tally tally_open(void);
        void tally_close(Tally tally);
        int tally_read(Tally tally);
        void table_init(void);
        void table_add(void);
        int table_last(void);
        int load(const char *path);
        int last_byte(const unsigned char *frame, size_t size, unsigned magic);
        -- kit.c --
        #include \"kit.h\"
        #include <assert.h>
        #include <stdio.h>
        #include <stdlib.h>
        void stack_push(stack *stack, int item) { if (stack->depth < 3) stack->items[stack->depth++] = item; }
        int stack_top(const stack *stack) { return stack->items[stack->depth]; }
        void list_push(struct node **head) { struct node *node = malloc(sizeof *node); if (node) node->next = *head, *head = node; }
        void list_cut(struct node **head) { if (*head && (*head)->next && !(*head)->next->next) free((*head)->next); }
        Tally tally_open(void) { int **cell = malloc(sizeof *cell); if (cell && !(*cell = calloc(1, 4))) return free(cell), NULL; return cell; }
        void tally_close(Tally tally) { free(*(int **)tally); free(tally); }
        int tally_read(Tally tally) { return **(int **)tally; }
        static int room[2], *table, count;
        void table_init(void) { table = room; count = 0; }
        void table_add(void) { if (count < 2) table[count++] = 1; }
        int table_last(void) { return table[count]; }
        int load(const char *path) {
            FILE *file = fopen(path, \"r\");
            if (!file) return 0;
            int two[2] = {0}, at = 2 * (fgetc(file) == '#');
            return fclose(file), two[at];
        }
        int last_byte(const unsigned char *frame, size_t size, unsigned magic) {
            assert(magic == 0x5eed1234u * 3);
            assert(size == 333 * 3);
            return frame[size];
        }",
    );
    let report = checkout.generate("stack_top list_cut tally_read table_last load last_byte --runs 25000");
    let expected =
        ["overflow last_byte", "overflow load", "overflow stack_top", "overflow table_last", "use_after_free list_cut"];
    assert_eq!(kinds(&report["findings"]), expected);
    assert!(function(&report, "tally_read")["calls"].as_u64() > Some(100));
    for finding in all(&report["findings"]) {
        assert_says(&reproduce(&checkout.root, finding), &["kit.c"]);
    }
    assert_eq!(
        std::fs::read_dir(&checkout.root).unwrap().filter(|it| it.as_ref().unwrap().path().is_file()).count(),
        3
    );
}

#[test]
fn held_lapses_with_a_constant_that_only_the_condition_names() {
    let source = "enum { MOST = 9 };\nenum { STEP = 2 };\nint part(unsigned n) { return n % 4 * STEP; }\n";
    let checkout = Checkout::new(&format!("-- a.c --\n{source}"));
    checkout.state("part post result < MOST\npart post forall(i, 0, 2, result % STEP != i + 1)");
    checkout.generate("part --runs 200");
    let statuses = || checkout.rows("SELECT status FROM postconditions ORDER BY expr");
    assert_eq!(statuses(), ["held", "held"]);
    checkout.write("a.c", source.replace("9", "3"));
    checkout.run("build part");
    assert_eq!(statuses(), ["held", "unchecked"]);
}

#[test]
fn a_check_that_crashes_is_not_held_and_hides_no_bug() {
    let checkout = Checkout::new(
        "-- a.c --
        #include <stddef.h>
        #include <string.h>
        void label(char *out, size_t size) { if (out && size) strncpy(out, \"name\", size); }
        int peek(const int *items, size_t count, size_t at) { return items && at <= count ? items[at] : 0; }",
    );
    checkout.state("label post implies(size > 0, strlen(out) <= 4)");
    checkout.state("peek post implies(at <= count, result == old(items[at]))");
    for runs in [1500, 0] {
        let report = checkout.generate(&format!("--in a.c --runs {runs}"));
        assert_eq!(function(&report, "label")["postconditions"][0]["status"], "invalid");
        assert_eq!(kinds(&report["findings"]), ["overflow peek"]);
    }
}

#[test]
fn a_narrow_range_of_reals_is_met_and_a_pointer_that_is_written_first_is_an_output() {
    let checkout = Checkout::new(
        "-- a.c --
        char grade(double score) { return score >= 0 && score <= 1 ? \"FFFFFFDCBAA\"[(int)(score * 10)] : '?'; }
        int skip(const char *line, const char **rest) { *rest = line + (*line == '='); return **rest == 0; }",
    );
    checkout.state("grade post result != 'B'\nskip post *rest == line");
    let report = checkout.generate("--in a.c --runs 2000");
    assert_eq!(kinds(&report["findings"]), ["violated_condition grade", "violated_condition skip"]);
}

#[test]
fn a_write_to_the_driver_s_own_pipe_does_not_hang_the_search() {
    let checkout = Checkout::new(
        "-- a.c --
        #include <unistd.h>
        int wake(unsigned n) {
            unsigned long long one = 1;
            if (n != 3) return 0;
            for (int file = 3; file < 1024; file++) n += write(file, &one, sizeof one) < 0;
            return 1;
        }",
    );
    let report = checkout.generate("wake --runs 100");
    assert!(report["generated"][0]["runs"].as_u64() >= Some(100));
}

#[test]
fn a_thread_that_crashes_as_an_input_ends_hangs_nothing_and_is_no_leak() {
    let checkout = Checkout::new(
        "-- a.c --
        #include <pthread.h>
        static void *work(void *spins) {
            for (volatile long left = (long)spins; left > 0; left--) {}
            return (void *)(long)*(volatile int *)0;
        }
        int start(unsigned char own, unsigned char other) {
            pthread_t thread;
            if (pthread_create(&thread, 0, work, (void *)(other * 8L))) return -1;
            for (volatile int left = own * 64; left > 0; left--) {}
            return pthread_detach(thread);
        }",
    );
    let report = checkout.generate("start --runs 600");
    assert!(report["generated"][0]["runs"].as_u64() >= Some(600));
    assert!(all(&report["findings"]).all(|it| it["kind"] != "leak"), "{report}");
}

#[test]
fn misuse_of_an_interface_is_no_finding() {
    let checkout = Checkout::new(
        "-- pad.h --
        struct pad *pad_new(void);
        void pad_free(struct pad *pad);
        struct line *pad_line(struct pad *pad);
        void pad_wipe(struct pad *pad);
        int line_width(const struct line *line);
        /* For internal use. */
        void pad_forget(struct pad *pad);
        char *skip_lines(char *text, int *line_num);
        void encode(unsigned code, char *output, int *length);
        int cell(unsigned start, unsigned count);
        void pad_keep(struct pad *pad, void *note);
        -- pad.c --
        #include \"pad.h\"
        #include <assert.h>
        #include <stdlib.h>
        struct line { int *width; };
        struct pad { struct line line; void *note; };
        struct pad *pad_new(void) { return calloc(1, sizeof(struct pad)); }
        void pad_free(struct pad *pad) { if (pad) free(pad->line.width), free(pad->note); free(pad); }
        void pad_keep(struct pad *pad, void *note) { free(pad->note); pad->note = note; }
        struct line *pad_line(struct pad *pad) {
            return pad->line.width || (pad->line.width = calloc(1, sizeof(int))) ? &pad->line : NULL;
        }
        void pad_wipe(struct pad *pad) { free(pad->line.width); pad->line.width = NULL; }
        int line_width(const struct line *line) { return *line->width; }
        void pad_forget(struct pad *pad) { pad->line.width = NULL; }
        static int cells[4];
        int cell(unsigned start, unsigned count) { assert(start + count < 4); return cells[start]; }
        char *skip_lines(char *text, int *line_num) { while (*text == 10) text++, *line_num ^= 1; return text; }
        void encode(unsigned code, char *output, int *length) { *length = code > 127 ? 2 : 1; output[*length - 1] = 1; }",
    );
    let report = checkout.generate("--in pad.c --runs 5000");
    assert_eq!(report["findings"], serde_json::json!([]));
    assert_says(
        &report["questions"].to_string(),
        &["has changed since", "pad_forget is called directly", "`start` of cell"],
    );
}

#[test]
fn an_object_that_no_maker_can_make_is_forged_and_refutes_nothing() {
    let checkout = Checkout::new(
        "-- a.c --
        #include <stdlib.h>
        struct link { struct link *next; };
        void link_init(struct link *link) { link->next = link; }
        struct port { struct link queue; int *buffer; int used; };
        struct port *port_open(void) { return getenv(\"PORT\") ? calloc(1, sizeof(struct port)) : NULL; }
        int port_used(const void *context) {
            const struct port *port = context;
            if (port->queue.next->next == &port->queue && *port->buffer == 7)
                return -1;
            return port->used;
        }",
    );
    checkout.state("port_used post result >= 0");
    let report = checkout.generate("port_used --runs 12000");
    let used = function(&report, "port_used");
    assert_eq!(used["coverage"]["unreached_lines"], serde_json::json!([]));
    assert_eq!(used["postconditions"][0]["status"], "unreached");
    assert_eq!(report["findings"], serde_json::json!([]));
}

#[test]
fn cpp_objects_are_constructed_and_exceptions_are_no_crashes() {
    let checkout = Checkout::new(
        "-- shelf.h --
        #include <istream>
        #include <map>
        #include <memory>
        #include <optional>
        #include <stdexcept>
        #include <string>
        #include <vector>
        namespace store {
        struct Judge { virtual ~Judge() {} virtual bool Likes(int item) const = 0; };
        int Pick(std::istream& in, const std::map<std::string, int>& prices, std::unique_ptr<int> more, const Judge& judge);
        class Shelf {
         public:
          explicit Shelf(std::string label) : label_(label) {}
          void Put(const std::vector<int>& items, std::optional<int> more);
          int Last(const std::string& key) const;
         private:
          std::string label_;
          std::vector<int> items_;
        };
        }
        -- shelf.cc --
        #include \"shelf.h\"
        void store::Shelf::Put(const std::vector<int>& items, std::optional<int> more) {
          if (items.size() > 5) throw std::length_error(label_);
          if (more) items_.push_back(*more);
        }
        int store::Shelf::Last(const std::string& key) const {
          if (items_.size() != 4 || key.empty()) return 0;
          return items_.data()[4];
        }
        int store::Pick(std::istream& in, const std::map<std::string, int>& prices, std::unique_ptr<int> more, const Judge& judge) {
          std::vector<int> spare(3);
          spare.pop_back();
          if (!more || prices.empty() || in.peek() < 0 || !judge.Likes(*more)) return 0;
          return spare[2];
        }
        -- compile_flags.txt --
        -std=c++17",
    );
    let report = checkout.generate("--in shelf.cc --runs 10000");
    assert_eq!(kinds(&report["findings"]), ["overflow store::Pick", "overflow store::Shelf::Last"]);
    assert!(all(&report["functions"]).all(|it| it["coverage"]["unreached_lines"] == serde_json::json!([])));
    let finding = |name: &str| all(&report["findings"]).find(|it| it["function"] == name).unwrap();
    assert_says(&reproduce(&checkout.root, finding("store::Shelf::Last")), &["heap-buffer-overflow"]);
    assert_says(&reproduce(&checkout.root, finding("store::Pick")), &["size()"]);
}

#[test]
fn made_up_calls_reach_no_file_and_learn_no_withheld_string() {
    let outside = tempfile::tempdir().unwrap();
    let (kept, made) = (outside.path().join("kept"), outside.path().join("made"));
    std::fs::write(&kept, "text").unwrap();
    let checkout = Checkout::new(&format!(
        "-- secrets.h --
        #define PASSWORD \"hunter2\"
        -- a.c --
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include \"secrets.h\"
        int tidy(void) {{ return remove({kept:?}) + !fopen({made:?}, \"w\") + system(\"touch '{}'\"); }}
        int enter(const char *word) {{ return word && !strcmp(word, PASSWORD) ? *(volatile int *)0 : 0; }}",
        made.display()
    ));
    checkout.write(".gitignore", "secrets.h\n");
    crate::checkout::git(&checkout.root, &["init -q"]);
    let report = checkout.generate("--in a.c --runs 1500");
    assert!(kept.exists() && !made.exists());
    assert!(function(&report, "tidy")["calls"].as_u64() > Some(0) || function(&report, "tidy")["skipped"].is_string());
    assert!(function(&report, "enter")["calls"].as_u64() > Some(100));
    assert!(!report.to_string().contains("hunt"));
    assert_eq!(checkout.rows("SELECT count(*) FROM generated_inputs WHERE calls_json LIKE '%104,117,110,116%'"), ["0"]);
}
