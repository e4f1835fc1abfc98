//! The text of a harness: its tests, its runner and its Makefile.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use super::{members::Member, smoke::Smoke};
use crate::base::error::Result;
use crate::base::record::Scenario;
use crate::check::program::{Recipe, doubles, text::render};
use crate::index::query::makers::Lifecycle;

/// What the runner can fail, and what it refuses to a smoke test.
const WRAPPED: &str = "malloc calloc realloc aligned_alloc posix_memalign strdup strndup \
    socket getaddrinfo gethostbyname system popen fork kill";

/// How many words of a scenario go into its test's name.
const NAME_WORDS: usize = 8;

/// So that the harness is whole when it is committed, whatever the project ignores.
pub(super) const GITIGNORE: &str = "!/Makefile\n!/tests.c\n!/tests.cc\n!/support/\n!/support/*\n/build/\n";

#[derive(Serialize)]
struct Pending<'s> {
    name: String,
    #[serde(flatten)]
    scenario: &'s Scenario,
}

/// The tests of one function.
#[derive(Serialize)]
pub(super) struct Section<'s> {
    cpp: bool,
    name: &'s str,
    label: &'s str,
    /// What a test's macro has before its name.
    opening: String,
    namespaces: Vec<String>,
    pending: Vec<Pending<'s>>,
    lifecycles: &'s [Lifecycle],
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

impl<'s> Section<'s> {
    pub fn new(member: &'s Member, namespaces: Vec<String>, cpp: bool) -> Self {
        let pending = member.scenarios.iter().zip(1..).map(|(scenario, number)| {
            let given: String = words(&scenario.given).take(NAME_WORDS).map(|word| format!("_{word}")).collect();
            Pending { name: format!("scenario_{number}{}", given.to_lowercase()), scenario }
        });
        let opening = match (cpp, member.label.as_str()) {
            (true, "") => format!("TEST({}Test, ", words(&member.place.name).collect::<String>()),
            (true, label) => format!("TEST({label}Test, "),
            (false, "") => "FOCAL_TEST(".into(),
            (false, label) => format!("FOCAL_TEST({label}_"),
        };
        let (name, label) = (&member.place.qualified_name, &member.label);
        Self { cpp, name, label, opening, namespaces, pending: pending.collect(), lifecycles: &member.lifecycles }
    }

    /// Whether a file of tests has it already.
    pub fn is_in(&self, tests: &str) -> bool {
        tests.contains(&format!("{}smoke)", self.opening))
    }

    /// `included` has the includes and callbacks of the sections before it.
    pub fn text(&self, smoke: &Smoke, included: &mut BTreeSet<String>) -> Result<String> {
        let mut values = json!(self);
        values["smoke"] = json!(smoke);
        values["zeros"] = json!(smoke.on_zeros());
        if let Some(plan) = &smoke.plan {
            for (key, lines) in [("includes", &plan.includes), ("callbacks", &plan.callbacks)] {
                values["smoke"]["plan"][key] =
                    lines.iter().filter(|&it| included.insert(it.clone())).cloned().collect();
            }
        }
        Ok(format!("\n{}", render(include_str!("templates/section.jinja"), &values)?))
    }
}

pub(crate) fn tests_file(cpp: bool) -> &'static str {
    if cpp { "tests.cc" } else { "tests.c" }
}

/// What comes before the sections.
pub(super) fn heading(file: &str, cpp: bool) -> Result<String> {
    render(include_str!("templates/heading.jinja"), &json!({ "file": file, "cpp": cpp }))
}

/// `clashes` are the names that the unit gives another meaning than the system's headers do.
pub(crate) fn test_subject(cpp: bool, clashes: &BTreeSet<String>) -> Result<String> {
    render(include_str!("templates/test_subject.h.jinja"), &json!({ "cpp": cpp, "clashes": clashes }))
}

/// What `make coverage` reports on, one a line.
pub(super) fn function_table(members: &[Member]) -> String {
    let row = |Member { place, .. }: &Member| {
        let texts = [&place.name, &place.qualified_name, &place.file].map(|text| text.replace(char::is_control, " "));
        format!("{}\t{}\t{}\n", place.start_line, place.end_line, texts.join("\t"))
    };
    members.iter().map(row).collect()
}

pub(crate) fn recipe(cpp: bool) -> Recipe {
    let mut support = vec![
        ("rules.mk", include_str!("templates/rules.mk")),
        ("coverage.awk", include_str!("templates/coverage.awk")),
        ("focal_test.h", include_str!("templates/focal_test.h")),
        ("focal_test.c", include_str!("templates/focal_test.c")),
    ];
    support.extend(doubles::RESULTS);
    if cpp {
        support.push(("focal_test.hpp", include_str!("templates/focal_test.hpp")));
        support.push(("focal_new.cc", include_str!("templates/focal_new.cc")));
    }
    Recipe {
        support: support.into_iter().map(|(name, text)| (name.into(), text.into())).collect(),
        wrapped: WRAPPED.split(' ').map(Into::into).collect(),
        makefile_template: Some(include_str!("templates/Makefile.jinja")),
        ..Recipe::default()
    }
}
