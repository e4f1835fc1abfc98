use super::{Bank, HINTS};
use crate::checkout::Checkout;

const BANK: Bank = Bank {
    files: r#"-- Account.swift --
public class Account {
    var balance = 0
    /// Takes money out.
    public func take(_ amount: Int, fee: Int = 0) async throws -> Int {
        precondition(amount > 0, "no amount")
        guard amount < balance else { throw Failure.tooMuch }
        if fee == 0 {
            self.balance -= amount
        } else {
            return log(fee: fee)
        }
        return balance
    }
    private func log(fee: Int) -> Int { print(fee); return 1 }
}
-- Pods/Other/Other.swift --
func take() {}
"#,
    shown: &[
        "Takes money out.",
        "amount > 0 [assert, line 5",
        "when !(amount < balance) (line 6)",
        "when !(fee == 0) (line 10)",
        "may do I/O",
    ],
    briefed: &["var balance = 0", "`Account.log(fee: Int) -> Int`"],
    conditions: ["result >= 0 && self.balance <= old(balance)", "await amount"],
};

#[test]
fn a_function_is_summarized_shown_briefed_found_and_kept_fresh() {
    BANK.assert_is_served("take");
}

#[test]
fn broken_and_deep_code_gives_a_result() {
    BANK.assert_survives_damage(["func deep() { ", " }\n"]);
}

#[test]
fn selectors_and_notifications_are_hints() {
    let checkout = Checkout::new(
        "-- View.swift --
class View {
  @MainActor func start() async {
    center.addObserver(self, selector: #selector(changed(_:)), name: .changed, object: nil)
    center.post(name: .changed, object: nil)
  }
  @objc func changed(_ note: Notification) {}
}
",
    );
    checkout.run("index");
    assert_eq!(
        checkout.rows(HINTS),
        ["framework_magic #selector(changed(_:))", "framework_magic center.post(name: .changed, object: nil)"]
    );
    assert_eq!(
        checkout.rows("SELECT name, is_async, decorators_json, caller_count FROM symbols WHERE type = 'method'"),
        [r#"changed 0 ["objc"] 0"#, r#"start 1 ["MainActor"] 0"#]
    );
}
