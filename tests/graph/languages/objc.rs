use super::{Bank, HINTS, assert_refreshes};
use crate::checkout::Checkout;

const BANK: Bank = Bank {
    files: r#"-- Account.m --
#import "Account.h"
@implementation Account
/// Takes money out.
- (int)take:(int)amount fee:(int)fee {
    NSParameterAssert(amount > 0);
    if (amount > self.balance) return 0;
    _balance -= amount;
    return [self log:fee];
}
- (int)log:(int)fee { NSLog(@"%d", fee); return 1; }
@end
-- Account.h --
@interface Account : NSObject
@property int balance;
@end
"#,
    shown: &[
        "Takes money out.",
        "amount > 0 [assert, line 5",
        "when amount > self.balance (line 6)",
        "writes _balance",
        "may do I/O",
    ],
    briefed: &["@property int balance;", "`int Account.log:(int fee)`"],
    conditions: ["result >= 0 && self.balance <= old(self.balance)", "amount++"],
};

#[test]
fn a_function_is_summarized_shown_briefed_found_and_kept_fresh() {
    BANK.assert_is_served("take:fee:");
}

#[test]
fn broken_and_deep_code_gives_a_result() {
    BANK.assert_survives_damage(["#import <a.h>\nvoid deep(void) { ", "; }\n"]);
}

#[test]
fn selectors_are_hints_and_each_file_has_its_language() {
    let checkout = Checkout::new(
        "-- View.m --
#import <Kit/View.h>
@implementation View
- (void)start { [center addObserver:self selector:@selector(changed:) name:name object:nil]; [self performSelector:action]; }
@end
-- View.h --
@interface View
@end
-- both.h --
#ifdef __OBJC__
@interface Both
@end
#endif
-- plot.m --
function y = plot(x)
",
    );
    checkout.run("index");
    assert_eq!(
        checkout.rows(HINTS),
        ["framework_magic @selector(changed:)", "reflection [self performSelector:action]"]
    );
    assert_eq!(checkout.rows("SELECT source, resolved_file FROM imports"), ["Kit/View.h View.h"]);
    assert_eq!(
        checkout.rows("SELECT file, language, status FROM file_manifest"),
        ["View.h objc done", "View.m objc done", "both.h c done", "plot.m objc skipped"]
    );
}

#[test]
fn a_header_may_change_its_language() {
    let checkout = Checkout::new(
        "-- a.m --\n#import \"a.h\"\nvoid run(A *it) { [it.next go]; help(); }\n@implementation A\n- (void)go {}\n@end\n\
         -- b.c --\n#include \"a.h\"\nvoid other(void) { help(); }\n",
    );
    let (plain, with_class) = ("inline void help(void) {}\n", "@interface A\n@property A *next;\n@end\n");
    assert_refreshes(
        &checkout,
        &[("a.h", plain), ("a.h", with_class), ("a.h", plain), ("a.h", with_class), ("a.h", "")],
    );
}
