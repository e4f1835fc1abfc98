//! The text of a harness: its tests, its runner and its Makefile.

use serde::Serialize;
use serde_json::json;

use super::smoke::Smoke;
use crate::base::error::Result;
use crate::base::{model::Place, record::Scenario};
use crate::check::program::{Recipe, text::render};
use crate::compile::Compilation;
use crate::index::query::makers::Lifecycle;
use crate::lang::native::Invocation;

/// What the runner can fail, and what it refuses to a smoke test.
const WRAPPED: &str = "malloc calloc realloc aligned_alloc posix_memalign strdup strndup \
    socket getaddrinfo gethostbyname system popen fork kill";

/// How many words of a scenario go into its test's name.
const NAME_WORDS: usize = 8;

#[derive(Serialize)]
struct Pending<'s> {
    name: String,
    #[serde(flatten)]
    scenario: &'s Scenario,
}

#[derive(Serialize)]
pub(super) struct Skeleton<'s> {
    cpp: bool,
    title: String,
    unit: String,
    suite: String,
    namespaces: Vec<String>,
    pending: Vec<Pending<'s>>,
    lifecycles: &'s [Lifecycle],
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

impl<'s> Skeleton<'s> {
    pub fn new(
        function: &Place,
        compilation: &Compilation,
        invocation: Option<&Invocation>,
        scenarios: &'s [Scenario],
        lifecycles: &'s [Lifecycle],
    ) -> Self {
        let pending = scenarios.iter().zip(1..).map(|(scenario, number)| {
            let given: String = words(&scenario.given).take(NAME_WORDS).map(|word| format!("_{word}")).collect();
            Pending { name: format!("scenario_{number}{}", given.to_lowercase()), scenario }
        });
        Self {
            cpp: compilation.is_cpp(),
            title: format!("{} in {}", function.qualified_name, function.file),
            suite: words(&function.name).chain(["Test"]).collect(),
            namespaces: invocation.map(|it| it.namespaces.clone()).unwrap_or_default(),
            pending: pending.collect(),
            lifecycles,
            unit: compilation.unit.clone(),
        }
    }

    pub fn tests_file(&self) -> &'static str {
        if self.cpp { "tests.cc" } else { "tests.c" }
    }

    pub fn tests(&self, smoke: &Smoke) -> Result<String> {
        let mut values = json!(self);
        values["smoke"] = json!(smoke);
        let [c, cpp] = [include_str!("templates/tests.c.jinja"), include_str!("templates/tests.cc.jinja")];
        render(if self.cpp { cpp } else { c }, &values)
    }

    pub fn recipe(&self) -> Result<Recipe> {
        let mut support = vec![
            ("rules.mk", include_str!("templates/rules.mk").into()),
            ("focal_test.h", include_str!("templates/focal_test.h").into()),
            ("focal_test.c", include_str!("templates/focal_test.c").into()),
            ("test_subject.h", render(include_str!("templates/test_subject.h.jinja"), self)?),
        ];
        if self.cpp {
            support.push(("focal_test.hpp", include_str!("templates/focal_test.hpp").into()));
        }
        Ok(Recipe {
            support: support.into_iter().map(|(name, text)| (name.into(), text)).collect(),
            wrapped: WRAPPED.split(' ').map(Into::into).collect(),
            makefile_template: Some(include_str!("templates/Makefile.jinja")),
            ..Recipe::default()
        })
    }
}
