//! The modules of `src/` are layers, and each uses only those before it, so none is in a cycle.
//! The table in `docs/architecture.md` is the list of them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The binary. The compiler lets it see only the library's public items.
const BINARY: &str = "cli";

fn layers() -> Vec<&'static str> {
    let page = include_str!("../docs/architecture.md");
    page.lines().filter_map(|line| line.strip_prefix("| `src/")?.split_once("/` |")).map(|(name, _)| name).collect()
}

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return entries(path).iter().flat_map(|inner| rust_files(inner)).collect();
    }
    if path.extension().is_some_and(|extension| extension == "rs") { vec![path.into()] } else { Vec::new() }
}

/// The first name of each path that starts at the crate's root. `depth` is how many modules deep the text is.
fn roots_named(text: &str, depth: usize) -> Vec<&str> {
    let mut names = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        for start in ["crate::".to_owned(), "super::".repeat(depth)] {
            for (at, _) in line.match_indices(&start) {
                let rest = &line[at + start.len()..];
                names.extend(rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
            }
        }
    }
    names
}

#[test]
fn the_page_lists_every_module() {
    let found = entries(&src()).into_iter().map(|path| path.file_name().unwrap().to_string_lossy().into_owned());
    let listed = layers().into_iter().chain(["lib.rs", "main.rs"]).map(String::from);
    assert_eq!(found.collect::<BTreeSet<_>>(), listed.collect());
}

#[test]
fn no_layer_uses_a_later_one() {
    let (layers, mut faults) = (layers(), Vec::new());
    for (at, layer) in layers.iter().enumerate().filter(|(_, layer)| **layer != BINARY) {
        for file in rust_files(&src().join(layer)) {
            let path = file.strip_prefix(src()).unwrap();
            // A folder of tests may drive its layer through the front door.
            if path.iter().any(|part| part == "tests") {
                continue;
            }
            let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
            let text = fs::read_to_string(&file).unwrap();
            for name in roots_named(&text, depth) {
                // A public name hides its layer, so only the front door and what is above it may use one.
                let is_allowed = match layers.iter().position(|other| *other == name) {
                    Some(used) => used <= at,
                    None => layers[..=at].contains(&"project"),
                };
                if !is_allowed {
                    faults.push(format!("{} uses crate::{name}", path.display()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_way_to_the_root_is_seen() {
    let text = "use crate::view::a;\n// crate::serve\nlet b = super::super::llm::c(crate::Project);\nuse super::d;";
    assert_eq!(roots_named(text, 2), ["view", "Project", "llm"]);
}
