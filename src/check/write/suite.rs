//! The tests of one source file, and their text.

use std::collections::BTreeSet;

use super::bench::Basis;
use super::doubles::Doubles;
use super::draft::{self, KnownFailure, Line, Test};
use super::framework::{self, Framework, Kind};
use super::naming;
use crate::base::source::name_of;
use crate::check::generate::driver::build::Driver;
use crate::check::generate::script::literal;
use crate::compile::Compilation;

pub(super) struct Suite<'s> {
    pub driver: &'s Driver,
    /// That of its program, which ends in `_test`.
    pub name: String,
    pub tests: Vec<Test>,
    pub known_failures: Vec<KnownFailure>,
    pub framework: Option<Framework>,
    pub includes_unit: bool,
    pub dropped_tests: usize,
    pub dropped_assertions: usize,
    pub unconfined_tests: usize,
}

/// What a line of the text is a part of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Other,
    /// The places of a test, and of one of its lines.
    Line(usize, usize),
    KnownFailure(usize),
}

#[derive(Default)]
pub(super) struct Source {
    pub text: String,
    parts: Vec<Part>,
}

impl Source {
    fn add(&mut self, part: Part, text: &str) {
        for line in text.split('\n') {
            self.text.extend([line, "\n"]);
            self.parts.push(part);
        }
    }

    fn add_indented(&mut self, part: Part, text: &str) {
        self.add(part, &format!("    {}", text.replace('\n', "\n    ")));
    }

    pub fn part_at(&self, line: u32) -> Part {
        self.parts.get((line as usize).wrapping_sub(1)).copied().unwrap_or(Part::Other)
    }
}

impl Suite<'_> {
    pub fn file_name(&self) -> String {
        format!("{}.{}", self.name, if self.driver.target.api.unit.is_cpp() { "cc" } else { "c" })
    }

    /// The line that includes the source file whole.
    pub fn inclusion(&self) -> String {
        format!("#include \"{}\"", self.driver.target.api.unit.unit)
    }

    /// The project's other files that it needs.
    pub fn others(&self) -> impl Iterator<Item = &Compilation> {
        self.driver.units.iter().filter(|it| it.unit != self.driver.target.api.unit.unit)
    }

    /// Whether headers declare all that the tests call, and the source file can be linked as it is.
    pub fn is_public(&self) -> bool {
        let api = &self.driver.target.api;
        let is_declared = self.tests.iter().all(|it| draft::headers(api, &it.script).1);
        is_declared
            && self.driver.doubles.is_empty()
            && self.known_failures.iter().all(|it| it.is_public)
            && api.unit.header.as_ref() != Some(&api.unit.unit)
    }

    /// Drops each test that has lost all its assertions, and runs no code that the rest do not.
    pub fn drop_needless(&mut self) {
        for at in (0..self.tests.len()).rev() {
            let is_shared = |slot| self.tests.iter().filter(|it| it.sample.reached.contains(slot)).count() > 1;
            let test = &self.tests[at];
            if test.has_lost_assertions && !test.has_assertions() && test.sample.reached.iter().all(is_shared) {
                self.tests.remove(at);
                self.dropped_tests += 1;
            }
        }
    }

    pub fn why_empty(&self) -> Option<String> {
        if !self.tests.is_empty() || !self.known_failures.is_empty() {
            return None;
        }
        let why = match (self.unconfined_tests, self.dropped_tests) {
            (0, 0) => "no input runs to its end; its arguments cannot be made up, or a callee needs a double",
            (0, _) => "no input gives a test that passes in every build",
            _ => {
                "its tests would reach the network, another process or the machine's files, so its callees need doubles"
            }
        };
        Some(why.into())
    }

    /// A name must not say a result that is no longer asserted.
    pub fn correct_names(&mut self) {
        let mut taken = self.tests.iter().map(|it| format!("{}_{}", it.suite, it.name)).collect();
        for test in &mut self.tests {
            if let Some((_, name)) = test.plain_name.take().filter(|it| !test.asserts(it.0)) {
                test.name = naming::unique(&mut taken, &test.suite, &name);
            }
        }
    }

    /// Tests of C are in C, and a framework of C++ only runs them.
    fn dialect(&self) -> Option<&Framework> {
        self.framework.as_ref().filter(|it| it.kind == Kind::Unity || self.driver.target.api.unit.is_cpp())
    }

    fn includes(&self) -> Vec<String> {
        let api = &self.driver.target.api;
        let mut headers: BTreeSet<_> = self.tests.iter().flat_map(|it| draft::headers(api, &it.script).0).collect();
        headers.extend(self.known_failures.iter().flat_map(|it| it.headers.clone()));
        let mut lines = api.unit.includes.clone();
        if self.includes_unit {
            headers.retain(|it| api.headers.contains(it));
            lines = vec![
                "/* The source file is included whole, to reach what no header declares. */".into(),
                self.inclusion(),
            ];
            if self.driver.has_main {
                lines.insert(1, "#define main project_main".into());
                lines.push("#undef main".into());
            }
            if !self.driver.doubles.is_empty() {
                lines[0] =
                    "/* The source file is included whole, and doubles take the place of some callees. */".into();
                lines.push(Doubles::inclusion(self));
            }
        } else if !lines.is_empty() {
            headers.retain(|it| Some(it) != api.unit.header.as_ref());
        }
        lines.extend(headers.iter().map(|header| format!("#include \"{header}\"")));
        let mut system = Vec::from(["stdint", "stdio", "stdlib", "string"].map(|name| format!("#include <{name}.h>")));
        system.retain(|it| !lines.contains(it));
        lines.push(String::new());
        lines.extend(system);
        lines.push(String::new());
        match self.dialect() {
            Some(it) => lines.extend([format!("#include {}", it.header), "#include \"support/focal_test.h\"".into()]),
            None => lines.push("#include \"support/focal_expect.h\"".into()),
        }
        if self.known_failures.iter().any(|it| it.calls.contains("assert(")) {
            lines.extend([String::new(), "#undef NDEBUG".into(), "#include <assert.h>".into()]);
        }
        lines
    }

    pub fn source(&self) -> Source {
        let (mut source, kind) = (Source::default(), self.dialect().map(|it| it.kind));
        let unit = literal::comment(name_of(self.driver.subject()));
        source.add(
            Part::Other,
            &format!(
                "/*\n * Tests of {unit}, first written by `focal test`, which keeps your changes.\n *\n \
                 * An assertion marked `ensures` is a stated postcondition. One marked `observed` is what the code did\n \
                 * when the test was written, which may not be what it should do.\n */\n{}",
                self.includes().join("\n")
            ),
        );
        let mut callbacks: BTreeSet<_> = self.tests.iter().flat_map(|it| it.script.callbacks.values()).collect();
        callbacks.extend(self.known_failures.iter().flat_map(|it| &it.callbacks));
        callbacks.into_iter().for_each(|it| source.add(Part::Other, &format!("\n{}", it.trim_end())));
        // A framework may run all its tests in one process.
        let reset = (kind.is_some() && !self.driver.doubles.is_empty()).then_some("focal_reset_doubles();");
        for (at, test) in self.tests.iter().enumerate() {
            let comment =
                test.comment.as_ref().map(|it| format!("/* {} */\n", literal::comment(it))).unwrap_or_default();
            source.add(Part::Other, &format!("\n{comment}{} {{", framework::head(kind, &test.suite, &test.name)));
            for line in reset.iter().chain(&test.preparations) {
                source.add_indented(Part::Other, line);
            }
            for (place, line) in test.lines.iter().enumerate() {
                let text = match line {
                    Line::Code(code) | Line::Saved(_, code) => code.clone(),
                    Line::Assertion { basis, heads, claim, .. } => {
                        let mark = if matches!(basis, Basis::Check(..)) { "ensures" } else { "observed" };
                        match framework::assertion(kind, claim) {
                            assertion if heads.is_empty() => format!("{assertion}; /* {mark} */"),
                            assertion => format!("{heads}{{\n    {assertion}; /* {mark} */\n}}"),
                        }
                    }
                };
                source.add_indented(Part::Line(at, place), &text);
            }
            if !test.has_assertions() {
                source.add_indented(
                    Part::Other,
                    "/* These calls give nothing to assert, so this shows only that they return. */",
                );
            }
            source.add(Part::Other, "}");
        }
        for (at, KnownFailure { suite, name, needs, cause, calls, .. }) in self.known_failures.iter().enumerate() {
            let (part, cause) = (Part::KnownFailure(at), literal::text(cause.as_bytes()));
            source.add(part, &format!("\nKNOWN_FAILURE({suite}, {name}, {needs},\n              {cause}) {{"));
            reset.into_iter().for_each(|line| source.add_indented(part, line));
            source.add_indented(part, calls);
            source.add(part, "}");
        }
        source
    }
}
