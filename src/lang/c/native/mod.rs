//! Answers the questions that come up while a test program is compiled and linked.

mod invocation;
mod neighbours;
mod prototypes;
mod stated;
mod types;
mod units;

use super::ir::{Entity, Traits};
use super::lex::{Class, in_word};
use super::platform::{self, Fit};
use super::script::{Action, MacroKey};
use super::unit::{self, Source, View};
use super::{compilation, outline::Topic, resolve::files_generating, workspace::Workspace};
use crate::base::source::{self, FileId};
use crate::compile::{Compilation, is_assembly};
use crate::lang::Function;
use crate::lang::native::{Definer, Invocation, Native, Switches};
use crate::lang::types::{Types, Usage};

/// How many units are offered for one symbol.
const MAX_DEFINERS: usize = 6;

/// The scope and the name in a demangled symbol. A class's tables go by the name of its constructor.
fn scope_and_name(symbol: &str) -> (String, String) {
    let (is_table, symbol) = match symbol.split_once(" for ").or(symbol.split_once("thunk to ")) {
        Some((kind, rest)) => (kind.contains("table") || kind.starts_with("typeinfo") || kind == "VTT", rest),
        None => (false, symbol),
    };
    let operator = symbol.match_indices("operator").map(|found| found.0).find(|&at| {
        !symbol[..at].bytes().next_back().is_some_and(in_word) && !symbol[at + 8..].bytes().next().is_some_and(in_word)
    });
    let (head, mut plain, mut depth) = (&symbol[..operator.unwrap_or(symbol.len())], String::new(), 0);
    for letter in head.chars().take_while(|&letter| letter != '(') {
        depth += i32::from(matches!(letter, '<' | '['));
        plain.extend((depth == 0).then_some(letter));
        depth -= i32::from(matches!(letter, '>' | ']'));
    }
    let mut parts = plain.rsplit(' ').next().unwrap_or_default().rsplit("::");
    let name = parts.next().unwrap_or_default();
    let scope = if is_table { name } else { parts.next().unwrap_or_default() };
    (scope.into(), operator.map_or(name, |at| &symbol[at..]).into())
}

impl Workspace<'_> {
    fn files_with_body(&self, symbol: &str) -> Vec<FileId> {
        self.files.catalog.files(&[Topic::Defines.key(&scope_and_name(symbol).1)])
    }

    /// The files whose outlines say that they may define it, the likeliest kind of evidence first.
    fn files_naming(&self, symbol: &str) -> Vec<Vec<FileId>> {
        let (scope, name) = scope_and_name(symbol);
        let files = |topic: Topic, name: &str| self.files.catalog.files(&[topic.key(name)]);
        let units = |files: Vec<FileId>| files.into_iter().filter(|&file| self.files.is_unit(file)).collect();
        let qualified = format!("{scope}::{}", name.trim_start_matches('~'));
        let hiding = if scope.is_empty() { files(Topic::Hides, &name) } else { Vec::new() };
        let mut tiers = vec![
            files(Topic::Defines, &qualified),
            units(files(Topic::Declares, &qualified)),
            files(Topic::Defines, &name),
            units(files(Topic::Declares, &name)),
        ];
        if tiers.iter().all(Vec::is_empty) {
            tiers.push(units(files_generating(self, &name)));
        }
        tiers.iter_mut().for_each(|tier| tier.retain(|file| !hiding.contains(file)));
        tiers
    }
}

impl Native for Workspace<'_> {
    fn obstacle(&self, function: Function) -> Option<String> {
        let item = self.item(function);
        let has_switch = item.rare.as_ref().is_some_and(|rare| rare.enabled_by.is_some());
        if item.body().is_none() {
            Some("it is pure virtual; name a method that overrides it".into())
        } else if item.traits.has(Traits::INACTIVE) && !has_switch && !item.unit.view.forced {
            Some("it is in a conditional arm that is not compiled; choose that arm with -D or -U".into())
        } else {
            None
        }
    }

    fn invocation(&self, function: Function) -> Option<Invocation> {
        invocation::of(self, self.item(function))
    }

    fn units_defining(&self, symbol: &str, subject: Function) -> Vec<Definer> {
        let (files, from) = (&self.files, self.unit(subject.unit));
        let own = files.standing(from.view.host);
        let is_linkable = |&file: &FileId| {
            let it = files.standing(file);
            let is_other_build = files.is_compiled(from.view.host) && files.is_unit(file) && !files.is_compiled(file);
            !is_other_build
                && (own.foreign || !it.foreign)
                && (own.auxiliary || !it.auxiliary || files.is_compiled(file))
        };
        let mut definers = Vec::new();
        for mut tier in self.files_naming(symbol) {
            tier.retain(is_linkable);
            tier.sort_by_cached_key(|&file| (!files.is_unit(file), self.preference(from, file)));
            for file in tier.into_iter().take(MAX_DEFINERS) {
                let is_header = !files.is_unit(file) && !files.is_compiled(file);
                let unit = if is_header { files.hosts(file).into_iter().find(is_linkable) } else { Some(file) };
                let definer = unit.map(|unit| Definer {
                    unit: files.tree.path(unit).into(),
                    is_inline: is_header && !files.is_cpp(unit),
                });
                definers.extend(definer.filter(|definer| !definers.contains(definer)));
            }
        }
        definers.truncate(MAX_DEFINERS);
        definers
    }

    fn units_overriding(&self, symbol: &str, subject: Function) -> Vec<Definer> {
        let files = &self.files;
        let is_for_a_test = files.standing(self.unit(subject.unit).view.host).auxiliary;
        let bodies = self.files_with_body(symbol);
        let mut definers = self.units_defining(symbol, subject);
        definers.retain(|definer| {
            let Some(file) = files.tree.find(&definer.unit) else { return false };
            let may_define = bodies.is_empty() || bodies.contains(&file);
            may_define && !definer.is_inline && (is_for_a_test || !files.standing(file).auxiliary)
        });
        let assembly = units::assembly_naming(files, symbol).into_iter();
        definers.extend(assembly.map(|unit| Definer { unit, is_inline: false }));
        definers
    }

    fn assembly_defining(&self, symbol: &str) -> (Vec<String>, bool) {
        units::assembly_defining(&self.files, symbol)
    }

    fn defines_function(&self, symbol: &str) -> bool {
        !self.files_with_body(symbol).is_empty()
    }

    fn result_type(&self, name: &str) -> Option<String> {
        let files = self.files.catalog.files(&[Topic::Defines.key(name), Topic::Declares.key(name)]);
        let mut declarations = files.into_iter().take(MAX_DEFINERS).flat_map(|file| self.named_in(file, name.into()));
        declarations.find_map(|item| Some(item.decl().function()?.returns_spelt.to_string()))
    }

    fn other_compilations(&self, function: Function) -> Vec<Compilation> {
        let view = self.unit(function.unit).view;
        let others = units::other_includers(&self.files, view).into_iter();
        others.filter_map(|unit| compilation::of_file(&self.files, unit, view.cpp, Some(view.subject))).collect()
    }

    fn unit_compilation(&self, unit: &str) -> Option<Compilation> {
        if is_assembly(unit) {
            return Some(Compilation { language: "assembly".into(), ..self.files.flags.compilation(unit, false) });
        }
        let file = self.files.tree.find(unit)?;
        compilation::of_file(&self.files, file, self.files.is_cpp(file), None)
    }

    fn is_variable(&self, symbol: &str) -> bool {
        let files = self.files.catalog.files(&[Topic::Declares.key(symbol)]).into_iter().take(MAX_DEFINERS);
        let mut declarations = files.flat_map(|file| self.named_in(file, symbol.into()));
        declarations.any(|item| item.parent.is_none() && matches!(item.entity, Entity::Variable { .. }))
    }

    fn with_types(&self, function: Function, work: &mut dyn FnMut(&dyn Types)) {
        let view = self.unit(function.unit).view;
        let unit = self.unit(if view.forced { view.subject } else { view.host });
        _ = unit::with_macros(&self.files, unit.view, |source| work(&types::Reader::new(self, unit, source)));
    }

    fn usages(&self, functions: &[Function]) -> Vec<Usage> {
        super::describe::usages(self, functions)
    }

    fn is_contained(&self, external: &str) -> bool {
        super::describe::is_contained(external)
    }

    fn switches(&self, compilation: &Compilation) -> Switches {
        let (files, mut switches) = (&self.files, Switches::default());
        let Some(file) = files.tree.find(&compilation.unit) else { return switches };
        let collect = |source: &Source| {
            let mut seen: Vec<_> = source.output.seen.iter().copied().collect();
            seen.sort_by_key(|&it| {
                std::cmp::Reverse((source::shared_folders(files.tree.path(it), &compilation.unit), it))
            });
            for script in seen.into_iter().map(|file| source.script(file)) {
                let arms = script.directives.iter().filter(|it| matches!(it.action, Action::Arm { .. }));
                for name in
                    arms.flat_map(|arm| script.operands(arm)).filter(|it| it.class == Class::Word).map(|it| it.text)
                {
                    let is_open = name.starts_with(|first: char| first.is_ascii_uppercase())
                        && !source.output.macros.has(MacroKey::of(name))
                        && !files.is_undefined_by_user(name);
                    let list = match platform::fit(name, files.target) {
                        Fit::Native if is_open => &mut switches.native,
                        Fit::Neutral if is_open => &mut switches.neutral,
                        _ => continue,
                    };
                    list.extend((!list.iter().any(|listed| listed == name)).then(|| name.to_owned()));
                }
            }
        };
        let view = View { subject: file, host: file, cpp: compilation.is_cpp(), forced: false };
        unit::preprocessed(files, view, false, collect).map(|()| switches).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::scope_and_name;

    #[test]
    fn demangled_symbols_are_split() {
        for (symbol, scope, name) in [
            ("plain", "", "plain"),
            ("a::Box::text[abi:cxx11](b::Key const&) const", "Box", "text"),
            ("void a::Box<std::pair<int, int> >::put<int>(int)", "Box", "put"),
            ("a::Box::~Box()", "Box", "~Box"),
            ("vtable for a::Box", "Box", "Box"),
            ("a::Box::operator<(a::Box const&)", "Box", "operator<(a::Box const&)"),
            ("a::operators(int)", "a", "operators"),
        ] {
            assert_eq!(scope_and_name(symbol), (scope.into(), name.into()), "{symbol}");
        }
    }
}
