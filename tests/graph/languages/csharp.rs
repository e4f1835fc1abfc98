use super::{Bank, HINTS, ROUTES, assert_refreshes};
use crate::checkout::Checkout;

const BANK: Bank = Bank {
    files: r#"-- Account.cs --
namespace Bank;
public class Account {
    int balance;
    /// <summary>Takes money out, as <paramref name="amount"/> says.</summary>
    public async Task<int> Take(int amount) {
        Debug.Assert(amount > 0);
        if (amount > balance) throw new Exception("too much");
        this.balance -= amount;
        return Log(amount);
    }
    int Log(int fee) { Console.WriteLine(fee); return 1; }
}
-- obj/Generated.cs --
class Other { void Take() {} }
"#,
    shown: &[
        "Takes money out, as amount says.",
        "amount > 0 [assert, line 6",
        "when amount > balance (line 7)",
        "may do I/O",
    ],
    briefed: &["int balance;", "`int Bank.Account.Log(int fee)`"],
    conditions: ["result >= 0 && this.balance == old(balance) - amount", "amount++"],
};

#[test]
fn a_function_is_summarized_shown_briefed_found_and_kept_fresh() {
    BANK.assert_is_served("Account.Take");
}

#[test]
fn broken_and_deep_code_gives_a_result() {
    BANK.assert_survives_damage(["class C { void Deep() { ", "; } }"]);
}

#[test]
fn routes_and_hints_are_listed() {
    let checkout = Checkout::new(
        r#"-- Orders.cs --
[Route("api/[controller]"), Authorize]
class OrdersController {
    [HttpGet("{id}")] public void One(int id) { Changed?.Invoke(); }
    [HttpPost("/orders")] public void Add() { GetType().GetMethod(name); }
    public static void Ping() {}
}
-- Program.cs --
services.AddScoped<IStore, Store>();
var api = app.MapGroup("/api");
api.MapGroup("/v1").MapGet("/ping", OrdersController.Ping).RequireAuthorization();
"#,
    );
    checkout.run("index");
    assert_eq!(
        checkout.rows(ROUTES),
        [
            r#"GET /api/Orders/{id} OrdersController.One found ["Authorize"]"#,
            r#"GET /api/v1/ping OrdersController.Ping found ["RequireAuthorization"]"#,
            r#"POST /orders OrdersController.Add found ["Authorize"]"#
        ]
    );
    assert_eq!(
        checkout.rows(HINTS),
        [
            "framework_magic Changed?.Invoke()",
            "framework_magic services.AddScoped<IStore, Store>()",
            "reflection GetType().GetMethod(name)"
        ]
    );
}

#[test]
fn a_refreshed_database_equals_a_fresh_one() {
    let checkout = Checkout::new("-- Main.cs --\nclass Main { void run(Store it) { it.Save(); it.Flush(); } }\n");
    assert_refreshes(
        &checkout,
        &[
            ("B.cs", "namespace Data;\npartial class Store { }\n"),
            ("Usings.cs", "global using Data;\n"),
            ("A.cs", "namespace Data;\npartial class Store { virtual void Save() {} }\n"),
            ("C.cs", "class Big : Store { override void Save() {} }\n"),
            ("D.cs", "static class More { static void Flush(this Store it) {} }\n"),
            ("A.cs", ""),
        ],
    );
}
