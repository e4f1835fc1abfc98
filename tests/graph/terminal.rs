//! Nothing that focal prints can drive a terminal.

use crate::checkout::Checkout;

#[test]
fn no_escape_from_a_name_or_the_source_is_printed() {
    let (checkout, name) = (Checkout::new(""), "e\x1b[2J\u{9b}1m\x1b]0;t.c");
    checkout.write(name, "/** Rings \x07 and \x1b[1m. */\nint f(void) { return g(); }\n");
    checkout.write("twice.c", "static void g(void) {}");
    checkout.write(&format!("{name}.c"), "static void g(void) {}");
    let unknown = format!("status '{name}'");
    for command in [
        "build f",
        "build g",
        "list",
        "list --json",
        "callees f",
        "show f",
        "show f --format dot",
        "brief f",
        "next f",
        "status",
        "search rings",
        "export",
        "sql 'SELECT * FROM files'",
        &unknown,
    ] {
        let output = checkout.command(command).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{command}: {text:?}");
        assert!(text.contains("1m"), "{command}: {text:?}");
    }
    let listed: serde_json::Value = serde_json::from_str(&checkout.run("list f --json")).unwrap();
    assert_eq!(listed["symbols"][0]["file"], name);
}
