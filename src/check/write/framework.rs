//! The test frameworks: where a project has each, and how a test and an assertion are spelt in it.

use std::path::Path;

use super::draft::Claim;
use crate::base::source::folder_of;
use crate::check::generate::script::literal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    GoogleTest,
    Catch2,
    Doctest,
    Unity,
}

/// One place that a framework may be in.
#[derive(Debug, Clone)]
pub(super) struct Framework {
    pub kind: Kind,
    /// As after `#include`.
    pub header: String,
    /// Those of the project's own copy, from its folder.
    pub folders: Vec<String>,
    pub sources: Vec<String>,
    pub libraries: &'static str,
}

const MAX_DEPTH: usize = 7;

/// The first file with such an ending. A build folder's is not in a fresh clone.
fn find(root: &Path, ending: &str) -> Option<String> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.max_depth(Some(MAX_DEPTH)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|it| !it.path().join("CMakeCache.txt").exists());
    let found = walk.build().flatten().find(|it| it.path().ends_with(ending))?;
    found.path().strip_prefix(root).ok()?.to_str().map(Into::into)
}

impl Framework {
    /// The project's own copy, and then the system's.
    pub fn candidates(name: &str, root: &Path) -> Vec<Self> {
        let kinds = [Kind::GoogleTest, Kind::Catch2, Kind::Doctest, Kind::Unity];
        let Some(kind) = kinds.into_iter().find(|it| it.name() == name) else { return Vec::new() };
        // The header, and a source from the folder that has it.
        let (copies, installed): (&[_], &[_]) = match kind {
            Kind::GoogleTest => (&[("gtest/gtest.h", "../src/gtest-all.cc")], &[("gtest/gtest.h", "-lgtest")]),
            Kind::Catch2 => (
                &[("catch.hpp", ""), ("catch_amalgamated.hpp", "catch_amalgamated.cpp")],
                &[("catch2/catch_all.hpp", "-lCatch2"), ("catch2/catch.hpp", "")],
            ),
            Kind::Doctest => (&[("doctest.h", "")], &[("doctest/doctest.h", "")]),
            Kind::Unity => (&[("unity.h", "unity.c")], &[("unity/unity.h", "-lunity"), ("unity.h", "-lunity")]),
        };
        let mut found = Vec::new();
        for (header, source) in copies {
            let Some(path) = find(root, header) else { continue };
            let folder = format!("./{}", &path[..path.len() - header.len()]);
            let sources: Vec<_> = (!source.is_empty()).then(|| format!("{folder}{source}")).into_iter().collect();
            let mut folders = vec![folder];
            folders
                .extend(sources.iter().filter(|_| kind == Kind::GoogleTest).map(|it| format!("{}/..", folder_of(it))));
            found.push(Self { kind, header: format!("<{header}>"), folders, sources, libraries: "" });
        }
        for (header, libraries) in installed {
            found.push(Self {
                kind,
                header: format!("<{header}>"),
                folders: Vec::new(),
                sources: Vec::new(),
                libraries,
            });
        }
        found
    }

    /// The name and the text of the file that hands the tests to it.
    pub fn adapter(&self) -> (&'static str, String) {
        let (name, text) = match self.kind {
            Kind::GoogleTest => ("focal_gtest.cc", include_str!("templates/focal_gtest.cc")),
            Kind::Catch2 => ("focal_catch2.cc", include_str!("templates/focal_catch2.cc")),
            Kind::Doctest => ("focal_doctest.cc", include_str!("templates/focal_doctest.cc")),
            Kind::Unity => ("focal_unity.c", include_str!("templates/focal_unity.c")),
        };
        (name, text.replace("FRAMEWORK_HEADER", &self.header))
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::GoogleTest => "GoogleTest",
            Self::Catch2 => "Catch2",
            Self::Doctest => "doctest",
            Self::Unity => "Unity",
        }
    }

    /// CMake's package, and the targets that a project may have.
    pub fn in_cmake(self) -> (&'static str, &'static str) {
        match self {
            Self::GoogleTest => ("GTest", "GTest::gtest gtest GTest::GTest"),
            Self::Catch2 => ("Catch2", "Catch2::Catch2"),
            Self::Doctest => ("doctest", "doctest::doctest"),
            Self::Unity => ("unity", "unity::framework unity"),
        }
    }
}

/// With no framework, the words are GoogleTest's.
pub(super) fn head(kind: Option<Kind>, suite: &str, name: &str) -> String {
    match kind {
        None | Some(Kind::GoogleTest) => format!("TEST({suite}, {name})"),
        Some(Kind::Unity) => format!("FOCAL_TEST({suite}, {name})"),
        Some(Kind::Catch2 | Kind::Doctest) => format!("TEST_CASE(\"{suite} {}\")", name.replace('_', " ")),
    }
}

pub(super) fn assertion(kind: Option<Kind>, claim: &Claim) -> String {
    use Kind::{Catch2, Doctest, GoogleTest, Unity};
    // Compilers may round differently, and a float has about seven digits.
    let near = |value: f64| format!("{}, {:.0e}", literal::real(value), (value.abs() * 1e-5).max(1e-12));
    match (kind.unwrap_or(GoogleTest), claim) {
        (GoogleTest, Claim::True(test)) => format!("EXPECT_TRUE({test})"),
        (GoogleTest, Claim::False(test)) => format!("EXPECT_FALSE({test})"),
        (GoogleTest, Claim::Equal(actual, expected)) => format!("EXPECT_EQ({actual}, {expected})"),
        (GoogleTest, Claim::Text(actual, expected)) => format!("EXPECT_STREQ({actual}, {expected})"),
        (GoogleTest, Claim::Near(actual, value)) => format!("EXPECT_NEAR({actual}, {})", near(*value)),
        (GoogleTest, Claim::Throws(call)) => format!("EXPECT_ANY_THROW({call})"),
        (Unity, Claim::True(test)) => format!("TEST_ASSERT_TRUE({test})"),
        (Unity, Claim::False(test)) => format!("TEST_ASSERT_FALSE({test})"),
        (Unity, Claim::Equal(actual, expected)) => format!("TEST_ASSERT_EQUAL({expected}, {actual})"),
        (Unity, Claim::Text(actual, expected)) => format!("TEST_ASSERT_EQUAL_STRING({expected}, {actual})"),
        (Unity, Claim::Near(actual, value)) => format!("TEST_ASSERT_TRUE(focal_is_near({actual}, {}))", near(*value)),
        (Unity, Claim::Throws(call)) => format!("try {{ {call}; TEST_FAIL(); }} catch (...) {{}}"),
        // These two take an expression apart, and refuse some operators.
        (Catch2 | Doctest, Claim::True(test)) if test.contains(['&', '|', '?', '^']) => format!("CHECK(({test}))"),
        (Catch2 | Doctest, Claim::True(test)) => format!("CHECK({test})"),
        (Catch2 | Doctest, Claim::False(test)) => format!("CHECK_FALSE({test})"),
        (Catch2 | Doctest, Claim::Equal(actual, expected)) => format!("CHECK({actual} == {expected})"),
        (Catch2 | Doctest, Claim::Text(actual, expected)) => format!("CHECK(focal_is_text({actual}, {expected}))"),
        (Catch2 | Doctest, Claim::Near(actual, value)) => format!("CHECK(focal_is_near({actual}, {}))", near(*value)),
        (Catch2 | Doctest, Claim::Throws(call)) => format!("CHECK_THROWS({call})"),
    }
}
