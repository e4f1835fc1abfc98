//! The front ends still give the fingerprints of release 0.1.0, which wrote the `released` lines of `tests/slices`.

use super::{OpenOptions, Workspace, find};
use crate::base::progress::Silent;
use crate::base::selector::Selector;

#[test]
fn each_language_gives_its_released_fingerprint() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/slices")).unwrap() {
        let (path, folder) = (entry.unwrap().path(), tempfile::tempdir().unwrap());
        let case = std::fs::read_to_string(&path).unwrap();
        for (name, text) in case.split("\n-- ").filter_map(|section| section.split_once(" --\n")).skip(1) {
            let file = folder.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let workspace =
            Workspace::open(&OpenOptions { project: Some(folder.path().into()), ..OpenOptions::default() }, |_| Ok(()));
        let fingerprint = workspace.unwrap().analyse(&Silent, |analyser| {
            analyser.run(|languages| {
                let (function, _) = find(languages, &Selector::new("take")).unwrap();
                languages.of(function).describe_v1(&[function]).remove(0).fingerprint
            })
        });
        assert!(case.contains(&format!("released {}\n", fingerprint.unwrap())), "{}", path.display());
    }
}
