//! Generated inputs that choose what doubles return.

use serde_json::Value;

use crate::checkout::{Checkout, assert_says};

#[test]
fn inputs_choose_results_within_postconditions_and_made_up_pointers_are_no_findings() {
    let checkout = Checkout::new(
        "-- hal.h --
        enum link { LINK_DOWN, LINK_UP = 7 };
        int hal_read(void);
        int hal_channel(void);
        enum link hal_link(void);
        int *hal_register(void);
        -- hal.c --
        #include \"hal.h\"
        #define CHANNELS 4
        int hal_channel(void) { return *(volatile int *)0x40000000; }
        -- a.c --
        #include <stdlib.h>
        #include \"hal.h\"
        static int gains[5] = {0, 1, 2, 3, 4};
        int sample(void) {
            int first = hal_read();
            if (first < 0 && hal_read() > 0) return 2;
            return first > 0;
        }
        int gain(void) { return gains[hal_channel()]; }
        int peek(void) { return *hal_register(); }
        int reset(int size) {
            char *state = malloc(8);
            if (hal_link() == LINK_UP) free(state);
            free(state);
            return size;
        }",
    );
    checkout.state("hal_channel post result >= 1 && result <= CHANNELS\ngain post result >= 1\nsample post result < 2");
    let output = checkout.command("verify --in a.c --stub hal_* --runs 25000 --json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let [sample, gain] = [0, 1].map(|at| &report["functions"][at]["postconditions"][0]);
    assert_eq!(gain["status"], "held");
    assert_eq!(report["functions"][1]["coverage"]["unreached_lines"], serde_json::json!([]));
    assert_eq!(checkout.rows("SELECT count(*) FROM condition_checks"), ["0"]);
    assert_says(sample["evidence"]["calls"].as_str().unwrap(), &["FOCAL_WILL_RETURN(hal_read, 1);", "sample();"]);
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| it["function"] == "sample" || it["function"] == "reset"), "{findings:?}");
    assert_says(&report["questions"].to_string(), &["peek relies on more than the double of hal_register does"]);

    let finding = findings.iter().find(|it| it["kind"] == "bad_free").unwrap();
    assert_says(finding["calls"].as_str().unwrap(), &["FOCAL_WILL_RETURN(hal_link, LINK_UP);"]);
    checkout.write("reproducer.c", finding["reproducer"].as_str().unwrap());
    let command = finding["command"].as_str().unwrap().replace("focal ", concat!(env!("CARGO_BIN_EXE_focal"), " "));
    let folder = checkout.open().root().to_owned();
    let rerun = std::process::Command::new("sh").args(["-c", &command]).current_dir(folder).output().unwrap();
    assert_says(&String::from_utf8_lossy(&rerun.stderr), &["double-free"]);
    assert_says(&checkout.failure(2, "verify gain --stub none_* --runs 1"), &["matches no callee"]);
}
