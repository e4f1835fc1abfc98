use super::{Bank, HINTS, assert_refreshes};
use crate::checkout::Checkout;

const BANK: Bank = Bank {
    files: r#"-- bank.go --
package bank
const Limit = 100
type Account struct{ balance int }
func NewAccount() *Account { return &Account{} }
// Take takes money out.
func (a *Account) Take(amount, fee int) (int, error) {
    if amount > Limit {
        return 0, errors.New("too much")
    }
    for i := 0; amount > 0; i++ {
        a.balance -= a.log(fee)
    }
    return a.balance, nil
}
func (a *Account) log(fee int) int { fmt.Println(fee); return 1 }
-- vendor/bank/bank.go --
package bank
func Take() {}
"#,
    shown: &[
        "Take takes money out.",
        "when amount > Limit (line 8)",
        "writes a.balance",
        "may do I/O, through Account.log",
    ],
    briefed: &[
        "Limit = 100",
        "Make: `NewAccount() *Account`",
        "`Account.log(fee int) int`",
        "line 10, loop `amount > 0`",
    ],
    conditions: ["a.balance <= old(a.balance) && len(result) > amount", "<-amount"],
};

#[test]
fn a_function_is_summarized_shown_briefed_found_and_kept_fresh() {
    BANK.assert_is_served("Take");
}

#[test]
fn broken_and_deep_code_gives_a_result() {
    BANK.assert_survives_damage(["package p\nfunc deep() { ", " }\n"]);
}

#[test]
fn symbols_and_hints_are_listed() {
    let checkout = Checkout::new(
        "-- a.go --
package p
type Handler func()
type Server struct{ hook Handler; routes map[string]func() }
-- b.go --
package p
func (s Server) serve(key string) { s.hook(); s.routes[key](); reflect.ValueOf(s).MethodByName(key); _ = Handler(nil) }
",
    );
    checkout.run("index");
    assert_eq!(
        checkout.rows(HINTS),
        ["dynamic_call s.hook", "reflection reflect.ValueOf(s).MethodByName(key)", "string_key_dispatch s.routes[key]"]
    );
    assert_eq!(
        checkout.rows(
            "SELECT s.type, s.qualified_name, s.visibility, s.exports_json, owner.name
             FROM symbols s LEFT JOIN symbols owner ON owner.id = s.parent_id WHERE s.type NOT IN ('module', 'field')"
        ),
        [
            "method Server.serve internal [] Server",
            r#"struct Server public ["Server"]"#,
            r#"typedef Handler public ["Handler"]"#
        ]
    );
}

#[test]
fn a_refreshed_database_equals_a_fresh_one() {
    let checkout = Checkout::new(
        "-- main.go --\npackage main\nimport \"shop/lib\"\nfunc run(it lib.Shape) { it.Area(); helper(lib.Limit) }\n",
    );
    assert_refreshes(
        &checkout,
        &[
            ("util.go", "package main\nfunc helper() {}\n"),
            ("lib/shape.go", "package lib\ntype Shape interface { Area(); Name() }\n"),
            ("go.mod", "module shop\n"),
            ("other/a.go", "package other\ntype Plot struct{}\nfunc (Plot) Area() {}\n"),
            ("other/b.go", "package other\nfunc (Plot) Name() {}\n"),
            ("other/b.go", ""),
            ("lib/limit.go", "package lib\nconst Limit = 1\n"),
            ("lib/limit.go", "package lib\nconst Limit = 2\n"),
            ("util.go", "package other\nfunc helper() {}\n"),
        ],
    );
}
