//! What may be shown: markers in excluded, ignored and outside files reach no model, agent or database.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use crate::checkout::{Checkout, assert_says};

/// Whatever must not be shown has `hush` in it, or is this number.
const MARKERS: [&str; 2] = ["hush", "777123"];

const PROJECT: &str = r#"
-- .git/HEAD --
-- .gitignore --
local.*
/build
-- focal.toml --
[index]
exclude = ["vault"]
include_dirs = ["../sdk"]
-- build/compile_commands.json --
[{"directory": "..", "file": "a.c", "arguments": ["cc", "-DBUILT=\"hush flag\"", "-DLEVEL=3"]}]
-- local.h --
#pragma once
#define WIFI "hush wifi" /* hush comment */
#define RETRIES 41
#define CHECK(p) if (same(p, "hush branch")) return same(p, "hush return")
// hush above
struct login { int port; /* hush field */ };
static const char banner[] = "hush banner";
/** hush prototype */
int join(struct login *login, const char *name);
-- local.inc --
if (same(name, "hush statement")) return same(name, "hush included");
-- vault/keys.h --
#pragma once
#define PIN 777123
#define hush_inner 777123
#define GUARD(x) if ((x) == hush_inner || hush_flag) return 777123
static int unlock(void) { return same("hush body", ""); }
-- vault/steps.inc --
if (login->port > hush_limit) return hush_step;
-- ../sdk/sdk.h --
#define TOKEN "hush token"
#define SLOTS 17
-- a.c --
int same(const char *, const char *);
#include "local.h"
#include "vault/keys.h"
#include "sdk.h"
int join(struct login *login, const char *name) {
    CHECK(name);
    GUARD(login->port);
#include "local.inc"
#include "vault/steps.inc"
    if (same(name, "own words")) return same(banner, BUILT) + LEVEL;
    return same(WIFI, TOKEN) + PIN + RETRIES + SLOTS + unlock();
}
int first(int x) { return x; }
int start(int (*then)(int)) { return then(join(0, "")); }
int run(void) { int (*next)(int) = first; return start(0) + next(1); }
"#;

#[track_caller]
fn assert_hidden(text: &str) {
    for marker in MARKERS {
        assert!(!text.contains(marker), "`{marker}` in:\n{text}");
    }
}

/// Every value in the database that is text or may be, since the `sql` tool can read them all.
fn stored_text(checkout: &Checkout) -> String {
    let (db, mut text) = (checkout.connect(), String::new());
    for table in checkout.rows("SELECT name FROM sqlite_schema WHERE type = 'table'") {
        let mut statement = db.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let (columns, mut rows) = (statement.column_count(), statement.query([]).unwrap());
        while let Some(row) = rows.next().unwrap() {
            for bytes in (0..columns).filter_map(|at| row.get_ref_unwrap(at).as_bytes().ok()) {
                text += &format!("{table}: {}\n", String::from_utf8_lossy(bytes));
            }
        }
    }
    text
}

/// It gives vectors, and to any other request one record.
fn model(request: &Request) -> ResponseTemplate {
    let record = json!({"summary": "Works out a number from its arguments.", "preconditions": [], "postconditions": [],
        "scenarios": [], "discrepancies": []});
    let count = request.body_json::<Value>().unwrap()["input"].as_array().map_or(0, Vec::len);
    let vectors: Vec<_> = (0..count).map(|at| json!({"index": at, "embedding": [1, 0]})).collect();
    let choice =
        json!({"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": record.to_string()}});
    ResponseTemplate::new(200).set_body_json(json!({"data": vectors, "choices": [choice]}))
}

/// The reply to each call of a tool.
fn through_mcp(checkout: &Checkout, calls: &[(&str, Value)]) -> Vec<String> {
    let mut server = checkout.command("mcp").stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client})).unwrap();
    output.next().unwrap().unwrap();
    writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
    let mut replies = Vec::new();
    for (id, (name, arguments)) in (1..).zip(calls) {
        let params = json!({"name": name, "arguments": arguments});
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})).unwrap();
        replies.push(output.next().unwrap().unwrap());
    }
    drop(input);
    assert!(server.wait().unwrap().success());
    replies
}

#[tokio::test(flavor = "multi_thread")]
async fn no_request_reply_or_log_has_a_marker() {
    let (checkout, server) = (Checkout::new(PROJECT), MockServer::start().await);
    Mock::given(any()).respond_with(model).mount(&server).await;
    let join = || json!({"function": "join"});
    let calls = [
        ("next", json!({"functions": ["join"]})),
        ("brief", join()),
        ("brief", json!({"function": "run", "json": true})),
        ("show", join()),
        ("callees", join()),
        ("source", join()),
        ("project_info", json!({})),
        ("find_symbols", json!({})),
        ("search", json!({"query": "wifi token unlock"})),
        ("sql", json!({"query": "SELECT * FROM texts"})),
        ("source", json!({"file": "local.h"})),
        ("source", json!({"file": "vault/keys.h"})),
        ("source", json!({"function": "unlock"})),
    ];
    let replies = through_mcp(&checkout, &calls);
    replies.iter().for_each(|reply| assert_hidden(reply));
    assert_says(&replies[0], &["RETRIES 41", "SLOTS 17", "int port;", "own words", "PIN is defined in a file that"]);
    assert_says(&replies[1], &["RETRIES 41", "-DLEVEL=3", "<withheld>"]);
    assert_eq!(replies.iter().filter(|reply| reply.contains("\"isError\":true")).count(), 3, "{replies:#?}");
    checkout.connect().execute("DELETE FROM leases", []).unwrap();

    let client = format!("--llm openai --model m --base-url {}", server.uri());
    for command in ["summarize --all", "embed", "ask 'how does join work?' --max-steps 2"] {
        let before = server.received_requests().await.unwrap().len();
        let output = checkout.command(&format!("{command} {client}")).env_remove("OPENAI_API_KEY").output().unwrap();
        assert_hidden(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        assert!(server.received_requests().await.unwrap().len() > before, "{command}");
    }
    for request in server.received_requests().await.unwrap() {
        assert_hidden(&String::from_utf8_lossy(&request.body));
    }
    for command in ["hints --llm fake", "log join", "show join", "export", "report --out map.html"] {
        assert_hidden(&checkout.run(command));
    }
    assert_hidden(&std::fs::read_to_string(checkout.db.with_file_name("map.html")).unwrap());
    assert_hidden(&stored_text(&checkout));
}

#[cfg(feature = "default")]
#[test]
fn an_ignored_module_gives_no_literals_in_any_language() {
    let long = "hush ".repeat(400);
    let checkout = Checkout::new(&format!(
        r##"
-- .git/HEAD --
-- .gitignore --
local.*
-- local.py --
KEY = ("hush", 41, r'''hush
  more''')  # hush
LONG = "{long}"
class Conf:
    """hush"""
    port = 42  # hush
-- a.py --
from local import KEY, LONG, Conf
def in_python():
    return KEY, LONG, Conf()
-- local.ts --
export const KEY: [string, number, RegExp] = [`hush ${{1}}`, 41, /hush/ /* hush */];
-- a.ts --
import {{ KEY }} from "./local";
export function inScript() {{ return KEY; }}
-- local.go --
package a
var Key = Pair{{`hush`, 41}}
-- a.go --
package a
func InGo() Pair {{ return Key }}
-- local.rb --
KEY = [%w[hush], 41, <<~TEXT, 'hush']
  hush
TEXT
-- a.rb --
def in_ruby
  KEY
end
-- src/local.rs --
pub const KEY: (&str, u32) = (r#"hush"#, 41);
-- src/lib.rs --
mod local;
pub fn in_rust() -> u32 {{ local::KEY.1 }}
"##
    ));
    checkout.run("build --in .");
    assert_hidden(&stored_text(&checkout));
    assert_eq!(checkout.rows("SELECT text FROM texts WHERE text LIKE '%<withheld>%41%'").len(), 5);
}

#[test]
fn a_string_is_withheld_however_it_is_spelt() {
    let checkout = Checkout::new(
        "-- .git/HEAD --\n-- .gitignore --\nlocal.h\n-- text.h --\n#define STR(x) #x\n#define XSTR(...) STR(__VA_ARGS__)
        -- local.h --
        #define QUOTE XSTR
        #define DIRECT STR(hush one)
        #define NESTED QUOTE(hush(two), hush)
        #define BARE hush_three
        #define PORT 8041
        #define LETTERS (char[]){'^', '~'}
        #define SEPARATOR ':'
        #define NAMED(x) same(#x, 0) + (x)
        #define TOTAL NAMED(visible)
        static const char *made = XSTR(hush_four), *other = __STRING(hush_five);
        static const char listed[] = {'^', /* and */ '~', 0};
        #define LEAVE if (same(LETTERS, 0)) return same(DIRECT, LETTERS)
        -- a.c --\n#include \"text.h\"\n#include \"local.h\"\nint same(const char *, const char *), visible;
        int f(void) {
            LEAVE;
            return same(NESTED, XSTR(BARE) XSTR(PORT)) + same(made, other) + same(listed, 0) + SEPARATOR + TOTAL;
        }",
    );
    for text in [checkout.run("next f"), checkout.run("brief f"), stored_text(&checkout)] {
        assert_hidden(&text);
        assert!(!text.contains("'^'") && !text.contains("'~'"), "{text}");
        assert_says(&text, &["STR(\"<withheld>\")", "PORT 8041", "SEPARATOR ':'", "NAMED(visible)"]);
    }
}

#[test]
fn no_fact_repeats_what_is_behind_a_long_logging_macro() {
    let padding = "(void)0; ".repeat(30);
    let checkout = Checkout::new(&format!(
        "-- .git/HEAD --\n-- .gitignore --\nlocal.h\n-- focal.toml --\n[index]\nexclude = [\"vault.h\"]
        -- local.h --\n#define KEY \"hush\"
        -- vault.h --\n#define LOG_HIDDEN(x) if ((x) == 777123 || hush_flag) return hush_code; {padding}
        -- a.c --\n#include \"local.h\"\n#include \"vault.h\"\nint same(const char *);
        #define LOG_OWN(x) if (same(KEY)) return same(KEY); {padding}
        int f(int n) {{ LOG_HIDDEN(n); return 0; }}\nint g(int n) {{ LOG_OWN(n); return 0; }}"
    ));
    assert_hidden(
        &(checkout.run("next f") + &checkout.run("next g") + &checkout.run("brief f") + &checkout.run("brief g")),
    );
    assert_hidden(&stored_text(&checkout));
}

#[test]
fn only_the_user_can_have_more_shown() {
    let brief = |checkout: &Checkout, flags: &str| checkout.run(&format!("brief join {flags}"));
    let checkout = Checkout::new(PROJECT);
    let widened = brief(&checkout, "--disclose 'local.*' --disclose ../sdk,build");
    assert_says(&widened, &["hush wifi", "hush token", "hush prototype", "hush flag"]);
    assert!(!widened.contains("777123"), "{widened}");
    assert_hidden(&brief(&checkout, ""));
    assert_hidden(&stored_text(&checkout));

    checkout.run("build join -I sdk");
    assert_says(&brief(&checkout, ""), &["hush token", "#define WIFI \"<withheld>\""]);
    checkout.write("focal.toml", "[index]\ndisclose = [\"*\"]\n");
    assert_says(&checkout.error("brief join"), &["unknown field `disclose`"]);
}

#[test]
fn a_response_file_counts_as_the_file_that_it_is() {
    let checkout = Checkout::new(
        "-- compile_flags.txt --\n@../private.rsp\n-- ../private.rsp --\n'-DTOKEN=\"hush\"'
        -- a.c --\nconst char *f(void) { return TOKEN; }",
    );
    assert_says(&checkout.run("brief f"), &["-DTOKEN="]);
    assert_hidden(&(checkout.run("brief f") + &checkout.run("next f")));
}

#[test]
fn a_change_to_hidden_text_makes_a_record_stale() {
    let checkout = Checkout::new(PROJECT);
    for (file, old, new) in [("vault/keys.h", "PIN 777123", "PIN 5"), ("local.h", "hush wifi", "hush other")] {
        checkout.run("summarize join --llm fake");
        checkout.write(file, std::fs::read_to_string(checkout.root.join(file)).unwrap().replace(old, new));
        checkout.run("status");
        assert_eq!(checkout.rows("SELECT state FROM functions WHERE name = 'join'"), ["stale"], "{file}");
    }
}

#[test]
fn a_file_that_is_left_out_later_leaves_the_closures_the_search_and_the_log() {
    for (setting, text) in
        [("focal.toml", "[index]\nexclude = [\"k.*\"]"), (".gitignore", "k.*"), (".gitignore", "/secret")]
    {
        let checkout = Checkout::new(
            "-- .git/HEAD --\n-- a.c --\n#include \"secret/k.h\"\nint leaf(char *s) { return 1; }
            int top(void) { return leaf(KEY); }\n\n\n\nint other(void) { return 2; }
            -- secret/k.h --\n#define KEY \"hush\"\n-- secret/k.c --\nint keep(void) { return leaf(\"hush\"); }
            -- secret/open.c --\n",
        );
        checkout.run("summarize --all --llm fake");
        checkout.run("search keep");
        assert_says(&checkout.run("log leaf"), &["hush"]);
        checkout.write(setting, text);
        checkout.run("status");
        assert_eq!(checkout.rows("SELECT name FROM functions"), ["leaf", "other", "top"], "{text}");
        assert_hidden(&stored_text(&checkout));
        assert_says(&checkout.run("log other"), &["return 2"]);
    }
}

#[test]
fn a_repository_below_the_project_keeps_its_ignored_files() {
    let checkout = Checkout::new(
        "-- app/.git/HEAD --\n-- app/.gitignore --\nlocal.h\n-- app/local.h --\n#define KEY \"hush\"
        -- app/a.c --\n#include \"local.h\"\nconst char *f(void) { return KEY; }",
    );
    assert_says(&checkout.run("next f"), &["#define KEY \"<withheld>\""]);
}

#[cfg(unix)]
#[test]
fn a_link_shows_no_more_than_its_file() {
    let checkout = Checkout::new(
        "-- .git/HEAD --\n-- .gitignore --\nlocal.h\n-- local.h --\n#define KEY \"hush\"
        -- ../outside/b.h --\n#define OTHER \"hush\"\n-- compile_flags.txt --\n-Isdk
        -- a.c --\n#include \"open.h\"\n#include <b.h>\nconst char *f(int x) { return x ? KEY : OTHER; }",
    );
    for (name, to) in [("open.h", "local.h"), ("sdk", "../outside")] {
        std::os::unix::fs::symlink(to, checkout.root.join(name)).unwrap();
    }
    assert_says(&checkout.run("next f"), &["KEY \"<withheld>\"", "OTHER \"<withheld>\""]);
}
