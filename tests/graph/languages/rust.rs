use super::{Bank, HINTS, ROUTES, assert_refreshes};
use crate::checkout::Checkout;

const BANK: Bank = Bank {
    files: r#"-- src/lib.rs --
const LIMIT: u32 = 100;
pub struct Account { balance: u32 }
impl Account {
    pub fn open() -> Account { Account { balance: 0 } }
    /// Takes money out.
    #[inline]
    pub async fn take(&mut self, amount: u32) -> Result<u32, String> {
        assert!(amount > 0, "no amount");
        debug_assert_ne!(amount, 13);
        if amount > LIMIT {
            return Err("too much".into());
        } else if self.balance < amount {
            panic!("empty");
        }
        self.balance -= amount;
        Ok(self.log()?)
    }
    fn log(&self) -> Result<u32, String> { println!("{}", self.balance); Ok(1) }
}
-- target/debug/build.rs --
pub fn take() {}
"#,
    shown: &[
        "Takes money out.",
        "amount > 0 [assert, line 8",
        "amount != 13 [assert, line 9",
        "when amount > LIMIT (line 11)",
        "when !(amount > LIMIT) && self.balance < amount",
        "writes self.balance",
        "may do I/O, through Account::log",
    ],
    briefed: &[
        "const LIMIT: u32 = 100;",
        "#[inline]",
        "Make: `Account::open() -> Account`",
        "`Account::log(&self) -> Result<u32, String>`",
    ],
    conditions: ["result.is_ok() && [amount].iter().all(|it| *it <= old(self.balance))", "amount += 1"],
};

#[test]
fn a_function_is_summarized_shown_briefed_found_and_kept_fresh() {
    BANK.assert_is_served("Account::take");
}

#[test]
fn broken_and_deep_code_gives_a_result() {
    BANK.assert_survives_damage(["fn deep() { ", " }"]);
}

#[test]
fn symbols_imports_routes_and_hints_are_listed() {
    let checkout = Checkout::new(
        r#"-- src/main.rs --
mod gone;
mod users;
use crate::users::{list, Kind::*};
#[get("/ping", wrap = "Auth")]
pub(crate) async fn ping(table: &[fn()], hook: impl Fn()) { table[0](); hook(); let own = || 1; own(); }
fn main() { App::new().service(web::scope("/api").wrap(Logger).route("/users", web::post().to(list))); }
-- src/users.rs --
pub enum Kind { Guest }
#[cfg(target_os = "none")]
pub fn other() {}
pub fn list() {}
"#,
    );
    checkout.run("index");
    assert_eq!(checkout.rows(ROUTES), [r#"GET /ping ping found ["Auth"]"#, r#"POST /api/users list found ["Logger"]"#]);
    assert_eq!(checkout.rows(HINTS), ["dynamic_call hook", "string_key_dispatch table[0]"]);
    assert_eq!(
        checkout.rows("SELECT line, source, resolved_file, symbols_json, is_missing FROM imports"),
        [
            "1 ./gone [] 1",
            "2 ./users src/users.rs [] 0",
            r#"3 crate::users src/users.rs ["list"] 0"#,
            r#"3 crate::users::Kind src/users.rs ["*"] 0"#
        ]
    );
    assert_eq!(
        checkout.rows("SELECT name, visibility, is_async, exports_json, extra_json ->> 'inactive' FROM symbols WHERE type = 'function'"),
        [r#"list public 0 ["list"]"#, "main private 0 []", r#"other public 0 ["other"] 1"#, "ping internal 1 []"]
    );
}

#[test]
fn a_refreshed_database_equals_a_fresh_one() {
    let checkout = Checkout::new(
        "-- src/lib.rs --\nmod a;\nmod b;\nuse a::*;\nextern \"C\" { fn native(); }\n\
         fn run(it: &dyn Go, own: Own) { it.go(); own.more(); tools::help(); native(); }\n",
    );
    assert_refreshes(
        &checkout,
        &[
            ("src/a.rs", "pub trait Go { fn go(&self); }\npub struct Own;\n"),
            ("src/b/mod.rs", "impl crate::a::Go for u8 { fn go(&self) {} }\n"),
            ("src/b/mod.rs", "impl super::Own { fn more(&self) {} }\n"),
            ("tools/src/lib.rs", "pub fn help() {}\n"),
            ("tools/Cargo.toml", "[package]\nname = 'tools'\n"),
            (
                "tools/src/lib.rs",
                "#[cfg(feature = \"a\")] pub fn help() {}\n#[cfg(not(feature = \"a\"))] pub fn help() {}\n",
            ),
            ("tools/Cargo.toml", "[package]\nname = 'tools'\n[features]\ndefault = ['a']\n"),
            ("native.c", "void native(void) {}\n"),
            ("native.c", "static void native(void) {}\n"),
            ("native.c", "\nvoid native(void) {}\n"),
            ("native.c", "\nvoid native(int flags) {}\n"),
            ("native.c", ""),
            ("src/a.rs", ""),
        ],
    );
}

#[test]
fn focal_summarizes_a_function_of_its_own() {
    let checkout = Checkout::new("");
    for file in ["lib.rs", "base/mod.rs", "base/selector.rs", "base/model.rs", "base/words.rs"] {
        let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(file);
        checkout.write(&format!("src/{file}"), std::fs::read(source).unwrap());
    }
    checkout.run("summarize Selector::matches --llm fake");
    let done = checkout.rows("SELECT qualified_name FROM functions WHERE state = 'done'");
    for callee in ["Selector::matches", "Selector::position", "SymbolId::get", "path_matches"] {
        assert!(done.iter().any(|name| name == callee), "no {callee} in {done:?}");
    }
}

#[test]
fn a_record_rests_on_the_constants_and_macros_that_it_uses() {
    let lib = "mod limits;\nuse limits::MOST;\nstruct Bag;\nimpl Bag { const LEAST: u8 = 1; }\n\
               macro_rules! twice { ($it:expr) => { $it * 2 } }\nfn run() -> u8 { twice!(MOST) + Bag::LEAST }\n";
    let checkout = Checkout::new(&format!("-- lib.rs --\n{lib}-- limits.rs --\npub const MOST: u8 = 9;\n"));
    for (file, text) in [
        ("limits.rs", "pub const MOST: u8 = 8;"),
        ("lib.rs", &lib.replace("= 1", "= 0")),
        ("lib.rs", &lib.replace("* 2", "* 3")),
    ] {
        checkout.run("summarize run --llm fake");
        checkout.write(file, text);
        checkout.run("status");
        assert_eq!(checkout.rows("SELECT state FROM functions"), ["stale"], "{text}");
    }
}

#[test]
fn exits_are_the_function_s_own_and_have_their_guards() {
    let checkout = Checkout::new(
        "-- lib.rs --
fn pick(given: Option<u8>) -> u8 {
    let Some(it) = given else { return 0 };
    let _ = || { return 1 };
    match it { 2 => return 3, _ => {} }
    it + 4
}
-- target/debug/out.rs --
fn built() {}
",
    );
    checkout.run("build pick");
    assert_eq!(
        checkout.rows("SELECT text, expr FROM facts WHERE kind = 'return'"),
        ["it + 4", "return 0 !(let Some(it) = given)", "return 3 case 2"]
    );
    assert_eq!(checkout.indexed(""), ["lib.rs pick"]);
    assert!(checkout.status_of("target/").starts_with("skipped"));
}
