//! The test programs of a C or C++ project: those that CTest runs, and those with a `main` in a test file.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::source::{Tree, extension_of, folder_of, name_of, normalize};
use crate::base::words::{listed, words};
use crate::index::Analyser;

const MAX_NAMED: usize = 3;

#[derive(Default)]
pub(super) struct Programs {
    has_ctest: bool,
    /// The files that have their `main`.
    files: BTreeSet<String>,
}

impl Programs {
    pub fn of(analyser: &Analyser) -> Result<Self> {
        let (tree, mut programs) = (&analyser.snapshot.tree, Self::default());
        let mut run_by_ctest = BTreeSet::new();
        for file in &tree.files {
            if name_of(&file.path) == "CMakeLists.txt" || extension_of(&file.path) == "cmake" {
                programs.has_ctest |= read_ctest(tree, &file.path, &mut run_by_ctest);
            }
        }
        for main in analyser.store.symbols_named("main")? {
            let is_native = listed("c cc cpp cxx", extension_of(&main.file));
            let is_test = analyser.languages()?.is_test(&main.file) || run_by_ctest.contains(&main.file);
            if main.is_function() && is_native && is_test {
                programs.files.insert(main.file);
            }
        }
        Ok(programs)
    }

    /// What stands in for a framework in a project that includes none.
    pub fn framework(&self) -> Option<&'static str> {
        match (self.has_ctest, self.files.is_empty()) {
            (true, _) => Some("CTest"),
            (false, false) => Some("plain test programs"),
            (false, true) => None,
        }
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    /// The few whose paths share the most words with that of a file.
    pub fn nearest(&self, file: &str) -> Vec<String> {
        let (wanted, mut files) = (words(file), Vec::from_iter(self.files.iter().cloned()));
        files.sort_by_cached_key(|file| {
            let own = words(file);
            wanted.iter().filter(|word| !own.contains(word)).count()
        });
        files.truncate(MAX_NAMED);
        files
    }
}

/// Adds the sources of each executable that an `add_test` of the file names, and says whether it has any `add_test`.
/// Tests are often behind an option that is off, so this goes by the text and evaluates nothing.
fn read_ctest(tree: &Tree, path: &str, sources: &mut BTreeSet<String>) -> bool {
    let text = tree.quotable(path);
    let code = text.lines().map(|line| line.split('#').next().unwrap_or_default()).collect::<Vec<_>>().join("\n");
    let (mut tested, mut executables) = (BTreeSet::new(), Vec::new());
    for (before, arguments) in code.split(')').filter_map(|command| command.split_once('(')) {
        let mut arguments = arguments.split_whitespace().map(|it| it.trim_matches('"'));
        match before.split_whitespace().next_back().unwrap_or_default().to_lowercase().as_str() {
            "add_test" => {
                tested.extend(arguments.map(|it| it.trim_start_matches("$<TARGET_FILE:").trim_end_matches('>')))
            }
            "add_executable" => executables.extend(arguments.next().map(|target| (target, arguments))),
            _ => {}
        }
    }
    for (_, files) in executables.into_iter().filter(|(target, _)| tested.contains(target)) {
        let in_project = |file: &str| normalize(&format!("./{}/{file}", folder_of(path)));
        sources.extend(files.map(|file| in_project(file.trim_start_matches("${CMAKE_CURRENT_SOURCE_DIR}/"))));
    }
    !tested.is_empty()
}
