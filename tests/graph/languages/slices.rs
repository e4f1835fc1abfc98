//! What a record rests on. Each file of `tests/slices` has a function `take`, and edits of the form `OLD => NEW`:
//! one that is `shown` must change its fingerprint and reach its prompt, and one that is `free` must do neither.

use focal::{BuildOptions, Selector, Silent};

use crate::checkout::{Checkout, sections};

const SHOWN: &str = "SELECT text FROM built_functions, json_each(context_json) JOIN texts ON text_id = value ->> 4
    WHERE name = 'take'";

fn check(language: &str) {
    let case = std::fs::read_to_string(format!("{}/tests/slices/{language}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (checkout, files) = (Checkout::new(&case), sections(&case));
    let project = checkout.open();
    let described = |old: &str, new: &str| {
        files[1..].iter().for_each(|(name, text)| checkout.write(name, text.replacen(old, new, 1)));
        project.build(&[Selector::new("take")], &BuildOptions::default(), &Silent).unwrap();
        (checkout.rows("SELECT fingerprint FROM built_functions WHERE name = 'take'"), checkout.rows(SHOWN).join("\n"))
    };
    let (original, mut wrong) = (described("", ""), Vec::new());
    for line in files[0].1.lines() {
        let Some((kind, (old, new))) = line.split_once(' ').and_then(|it| Some((it.0, it.1.split_once(" => ")?)))
        else {
            continue;
        };
        assert!(files[1..].iter().any(|file| file.1.contains(old)), "{line}");
        let (fingerprint, shown) = described(old, &new.replace("\\n", "\n").replace("\\t", "\t"));
        let is_right = match kind {
            "shown" => fingerprint != original.0 && shown.contains(new),
            _ => fingerprint == original.0 && !shown.contains(old),
        };
        if !is_right {
            wrong.push(format!("{line}\n{shown}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn python() {
    check("python");
}

#[test]
fn javascript() {
    check("javascript");
}

#[test]
fn rust() {
    check("rust");
}

#[test]
fn go() {
    check("go");
}

#[test]
fn csharp() {
    check("csharp");
}

#[test]
fn ruby() {
    check("ruby");
}

#[test]
fn swift() {
    check("swift");
}

#[test]
fn objc() {
    check("objc");
}

#[test]
fn sql() {
    check("sql");
}
