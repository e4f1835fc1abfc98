//! Analyses one file, as the compiler would see it from one unit.

use std::sync::OnceLock;

use bumpalo::Bump;
use foldhash::HashMap;

use super::arms::Arms;
use super::digest::{self, Digests};
use super::files::Files;
use super::ir::{Decl, Entity, Name, Traits};
use super::keywords;
use super::lex::{Class, Lexer};
use super::lower::{Context, Lowerer, Origins};
use super::outline::Topic;
use super::parse::{self, Kind};
use super::platform::{self, Fit};
use super::preprocess::{self, Arm, Invocation, Job, Output, Preprocessor, Token};
use super::resolve::{Spellings, Stores};
use super::script::Script;
use crate::base::shrink;
use crate::base::source::FileId;
use crate::lang::questions;

/// How many syntax errors of one file are kept.
const MAX_ERRORS: usize = 8;

pub(super) struct Include {
    pub file: FileId,
    pub offset: u32,
    pub resolved: Option<FileId>,
}

/// How a file was reached.
#[derive(Debug, Clone, Copy)]
pub(super) struct View {
    pub subject: FileId,
    pub host: FileId,
    pub cpp: bool,
    /// The host does not compile its `#include` of the subject.
    pub forced: bool,
}

pub(super) struct Unit {
    pub view: View,
    pub decls: Vec<Decl>,
    /// The files that were included up to the subject's end, in order of id.
    pub seen: Box<[FileId]>,
    /// The subject and the files that were expanded in it.
    pub emitted: Vec<FileId>,
    pub includes: Vec<Include>,
    pub assumed: Vec<String>,
    /// The limits that were met, or why the file could not be read.
    pub problems: Vec<String>,
    pub errors: Vec<(FileId, u32)>,
    /// The files that were read on the way to hosts that did not reach the subject.
    pub tried: Vec<FileId>,
    /// A hash of the subject's directives.
    pub directives: u64,
    pub digests: Digests,
    /// The indexes of `decls`, by the hash of their names.
    by_name: OnceLock<Box<[(u32, u32)]>>,
    pub spellings: OnceLock<Spellings>,
    pub stores: Stores,
}

impl Unit {
    fn empty(view: View) -> Self {
        Self {
            view,
            decls: Vec::new(),
            seen: [view.subject].into(),
            emitted: vec![view.subject],
            includes: Vec::new(),
            assumed: Vec::new(),
            problems: Vec::new(),
            errors: Vec::new(),
            tried: Vec::new(),
            directives: 0,
            digests: Digests::default(),
            by_name: OnceLock::new(),
            spellings: OnceLock::new(),
            stores: Stores::default(),
        }
    }

    pub fn sees(&self, file: FileId) -> bool {
        self.seen.binary_search(&file).is_ok()
    }

    /// The declarations of that name, members and locals too, in order.
    pub fn named(&self, name: Name) -> impl Iterator<Item = u32> {
        self.hashed_as(name).iter().map(|entry| entry.1).filter(move |&at| self.decls[at as usize].name == name)
    }

    /// At least as many as `named` gives, with no walk through them.
    pub fn count_named(&self, name: Name) -> usize {
        self.hashed_as(name).len()
    }

    fn hashed_as(&self, name: Name) -> &[(u32, u32)] {
        questions::ask([Topic::Declares.key(&name)]);
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: Box<[_]> =
                (0..).zip(&self.decls).map(|(at, decl)| (decl.name.precomputed_hash() as u32, at)).collect();
            by_name.sort_unstable();
            by_name
        });
        let hash = name.precomputed_hash() as u32;
        let from = &by_name[by_name.partition_point(|entry| entry.0 < hash)..];
        &from[..from.partition_point(|entry| entry.0 == hash)]
    }
}

/// The units to see `file` from, best first. A unit is seen from itself, unless it is only there to be included.
pub(super) fn hosts(files: &Files, file: FileId) -> Vec<FileId> {
    let is_included_code =
        files.outline(file).is_some_and(|outline| outline.includes.is_empty()) || files.flags.has_commands();
    if files.is_compiled(file) || files.is_unit(file) && !is_included_code { Vec::new() } else { files.hosts(file) }
}

/// Analyses `file`: a header from its best includer, and anything else by itself.
pub(super) fn analyse(files: &Files, file: FileId) -> Unit {
    let alone = View { subject: file, host: file, cpp: files.is_cpp(file), forced: false };
    let hosts = hosts(files, file);
    let from = |host, forced| View { subject: file, host, cpp: files.is_cpp(host) || forced && alone.cpp, forced };
    let last_resort = hosts.first().map_or(alone, |&host| from(host, true));
    let (mut problem, mut tried) = (None, Vec::new());
    for view in hosts.iter().map(|&host| from(host, false)).chain([last_resort]) {
        let lower = |source: &Source| {
            if source.output.emitted.is_empty() { Err(source.output.seen.clone()) } else { Ok(source.lower()) }
        };
        match preprocessed(files, view, false, lower) {
            Ok(Ok(unit)) => {
                tried.sort_unstable();
                tried.dedup();
                shrink(&mut tried);
                return Unit { tried, ..unit };
            }
            Ok(Err(seen)) => tried.extend(seen),
            Err(reason) => problem = Some(reason),
        }
    }
    Unit {
        problems: problem.or(files.script(file).err().map(str::to_owned)).into_iter().collect(),
        ..Unit::empty(alone)
    }
}

/// Runs the preprocessor, and lends what it made to `work`.
pub(super) fn preprocessed<T>(
    files: &Files,
    view: View,
    trace: bool,
    work: impl FnOnce(&Source) -> T,
) -> Result<T, String> {
    files.with_script(view.host, |unit_script| {
        let arena = Bump::new();
        let job = Job { unit: view.host, unit_script, subject: view.subject, cpp: view.cpp, force: view.forced, trace };
        let mut preprocessor = preprocess::run(files, &arena, job);
        let inactive = inactive_arms(&mut preprocessor);
        let output = preprocessor.finish();
        work(&Source { files, view, unit_script, arena: &arena, arms: Arms::new(&output.arms), output, inactive })
    })
}

/// As `preprocessed`, for work that needs the macros and no tokens. A unit is then only run for its directives.
pub(super) fn with_macros<T>(files: &Files, view: View, work: impl FnOnce(&Source) -> T) -> Result<T, String> {
    const NO_FILE: FileId = FileId(u32::MAX);
    let (unit_script, arena) = (files.script(view.host)?, Bump::new());
    let (subject, force) = if view.subject == view.host { (NO_FILE, false) } else { (view.subject, view.forced) };
    let job = Job { unit: view.host, unit_script, subject, cpp: view.cpp, force, trace: false };
    let output = preprocess::run(files, &arena, job).finish();
    Ok(work(&Source {
        files,
        view,
        unit_script,
        arena: &arena,
        arms: Arms::new(&output.arms),
        output,
        inactive: Vec::new(),
    }))
}

/// The tokens of each arm that was skipped, by the arm's index.
fn inactive_arms<'a>(preprocessor: &mut Preprocessor<'a>) -> Vec<(usize, Vec<Token<'a>>)> {
    let (mut streams, mut at) = (Vec::new(), 0);
    let problems = preprocessor.output.problems.len();
    while let Some(arm) = preprocessor.output.arms.get(at).cloned() {
        if !arm.active {
            streams.push((at, preprocessor.inactive_tokens(&arm)));
        }
        at += 1;
    }
    preprocessor.output.problems.truncate(problems);
    streams.retain(|stream| stream.1.len() > 2);
    streams
}

/// A preprocessed file.
pub(super) struct Source<'a> {
    pub files: &'a Files<'a>,
    pub view: View,
    unit_script: &'a Script,
    pub arena: &'a Bump,
    pub output: Output<'a>,
    pub arms: Arms<'a>,
    pub inactive: Vec<(usize, Vec<Token<'a>>)>,
}

impl Origins for Source<'_> {
    fn line(&self, file: FileId, offset: u32) -> u32 {
        self.script(file).lines().line_of(offset)
    }

    fn invocation(&self, token: &Token) -> Option<&Invocation<'_>> {
        self.output.invocations.get(token.via()?)
    }

    fn identity(&self, file: FileId, offset: u32) -> (&str, String) {
        (self.files.tree.path(file), self.arms.around(file, offset).next().map(Arm::condition).unwrap_or_default())
    }
}

impl<'a> Source<'a> {
    pub fn script(&self, file: FileId) -> &'a Script {
        if file == self.view.host { self.unit_script } else { self.files.script(file).unwrap_or(self.unit_script) }
    }

    /// Whether an arm is C++, which it may be in a C header.
    pub fn is_cpp(&self, arm: &Arm) -> bool {
        self.view.cpp || self.skipping(arm).any(|condition| condition.contains("__cplusplus"))
    }

    /// The conditions of the arm, and of those around it, that are not compiled.
    fn skipping(&self, arm: &Arm) -> impl Iterator<Item = String> {
        self.arms.around(arm.file, arm.text.start).filter(|outer| !outer.active).map(Arm::condition)
    }

    fn lower(&self) -> Unit {
        let mut unit = Unit::empty(self.view);
        unit.problems.clone_from(&self.output.problems);
        let mut lowerer = Lowerer::new(Vec::new(), self, self.view.cpp);
        let unreached = Traits::INACTIVE.when(self.view.forced);
        self.lower_stream(
            &self.output.tokens,
            &Context::new(Name::default(), None, unreached),
            &mut lowerer,
            &mut unit,
            true,
        );
        // The innermost declaration around each arm, by where the arm starts.
        let (mut holders, mut placed) = (HashMap::default(), 0);
        for (arm, tokens) in &self.inactive {
            let new = lowerer.decls.iter().enumerate().skip(placed);
            for (at, Decl { span, .. }) in new.filter(|(_, decl)| !matches!(decl.entity, Entity::Lambda)) {
                let inside = self.arms.starting_in(span.file, span.start + 1..span.end).iter();
                holders
                    .extend(inside.filter(|arm| arm.text.end < span.end).map(|arm| ((arm.file, arm.text.start), at)));
            }
            placed = lowerer.decls.len();
            let arm = &self.output.arms[*arm];
            self.lower_inactive(
                arm,
                holders.get(&(arm.file, arm.text.start)).copied(),
                tokens,
                &mut lowerer,
                &mut unit,
            );
        }
        unit.digests = std::mem::take(&mut unit.digests).finish(self, &lowerer.decls);
        unit.directives = digest::of_directives(self.script(self.view.subject));
        unit.decls = lowerer.decls;
        shrink(&mut unit.decls);
        unit.seen = self.output.seen.iter().copied().collect();
        unit.seen.sort_unstable();
        unit.emitted.clone_from(&self.output.emitted);
        unit.assumed.clone_from(&self.output.assumed);
        unit.includes = self
            .output
            .includes
            .iter()
            .map(|it| Include { file: it.file, offset: it.offset, resolved: it.resolved })
            .collect();
        unit
    }

    fn lower_stream(
        &self,
        tokens: &[Token<'a>],
        outer: &Context,
        lowerer: &mut Lowerer,
        unit: &mut Unit,
        is_compiled: bool,
    ) {
        let class = outer.parent.map(|class| lowerer.decls[class as usize].name.as_str());
        for chunk in parse::chunks(tokens, lowerer.cpp, outer.namespace) {
            let tokens = &tokens[chunk.tokens];
            let inherited = outer.inherited | Traits::UNNAMED_NAMESPACE.when(chunk.in_unnamed_namespace);
            if chunk.is_namespace {
                lowerer.namespace(tokens, chunk.namespace, inherited);
                continue;
            }
            let inherited = inherited | Traits::EXPORTED.when(chunk.is_exported);
            if outer.parent.is_none() && chunk.namespace.is_empty() && lowerer.module_line(tokens, inherited) {
                unit.digests.add(self, tokens, &lowerer.decls[lowerer.decls.len() - 1..]);
                continue;
            }
            let weak = tokens
                .iter()
                .take_while(|token| token.text != "{")
                .any(|token| matches!(token.text, "weak" | "__weak__" | "__weak"));
            let place = |token: &Token| (token.file, self.line(token.file, token.offset));
            match parse::parse(tokens, lowerer.cpp, class, parse::Extent::Calls, self.arena) {
                Ok(syntax) => {
                    let first = lowerer.decls.len();
                    lowerer.items(
                        syntax.root(),
                        &Context::new(chunk.namespace, outer.parent, inherited | Traits::WEAK.when(weak)),
                    );
                    if let (Some(target), [alias]) = (parse::alias_target(tokens), &mut lowerer.decls[first..]) {
                        alias.rare.get_or_insert_default().alias_of = Some(target.into());
                    }
                    self.widen_to_chunk(&mut lowerer.decls[first..], tokens, outer.parent);
                    unit.digests.add(self, tokens, &lowerer.decls[first..]);
                    if is_compiled && syntax.errors > 0 && unit.errors.len() < MAX_ERRORS {
                        let error = syntax.root().descendants().find(|node| node.kind() == Kind::Error);
                        unit.errors.push(place(error.and_then(|node| node.tokens().first()).unwrap_or(&tokens[0])));
                    }
                }
                Err(limit) if is_compiled => {
                    unit.problems.push(format!("the declaration at line {} is {limit}", place(&tokens[0]).1))
                }
                Err(_) => {}
            }
        }
    }

    /// A function starts at the annotations before it, though they were removed or expanded to nothing.
    fn widen_to_chunk(&self, decls: &mut [Decl], tokens: &[Token], parent: Option<u32>) {
        let Some(decl) = decls.iter_mut().find(|decl| decl.parent == parent).filter(|decl| decl.function().is_some())
        else {
            return;
        };
        let (script, span) = (self.script(decl.span.file), &mut decl.span);
        let removed = tokens
            .iter()
            .take_while(|token| token.offset < span.start)
            .filter(|token| token.file == span.file && token.via().is_none());
        let invocations = &self.output.invocations;
        let mut starts: Vec<_> = removed.filter(|token| token.class == Class::Word).map(|token| token.offset).collect();
        let after = invocations.partition_point(|it| it.file != span.file || it.start < span.start);
        starts.extend(
            invocations[..after]
                .iter()
                .rev()
                .take(8)
                .filter(|it| it.written && it.file == span.file && it.start < span.start)
                .map(|it| it.start),
        );
        starts.sort_unstable();
        for start in starts.into_iter().rev() {
            let between = script.slice(start, span.start);
            if between.contains(['#', ';', '{', '}', '/']) || between.contains("\n\n") {
                break;
            }
            if between.matches('(').count() == between.matches(')').count() {
                (span.start, span.first_line) = (start, script.lines().line_of(start));
            }
        }
    }

    /// In a function an inactive arm gives the names that it calls, and elsewhere declarations.
    fn lower_inactive(
        &self,
        arm: &Arm,
        holder: Option<usize>,
        tokens: &[Token<'a>],
        lowerer: &mut Lowerer,
        unit: &mut Unit,
    ) {
        let foreign = self.is_foreign(arm);
        let (namespace, parent, inherited) = match holder.map(|at| (at as u32, &mut lowerer.decls[at])) {
            None => (Name::default(), None, Traits::default()),
            Some((_, Decl { entity: Entity::Function(function), .. })) => {
                let is_name = |token: &Token| {
                    token.class == Class::Word
                        && !keywords::is_keyword(token.text)
                        && !keywords::is_cpp_keyword(token.text)
                };
                let calls = tokens.windows(2).enumerate().filter(|(at, pair)| {
                    is_name(&pair[0]) && pair[1].text == "(" && (*at == 0 || !matches!(tokens[at - 1].text, "." | "->"))
                });
                let calls = calls.map(|(_, pair)| (pair[0].text.into(), self.line(pair[0].file, pair[0].offset)));
                return function
                    .body
                    .iter_mut()
                    .zip([calls])
                    .for_each(|(body, calls)| body.inactive_calls.extend(calls));
            }
            Some((_, decl @ Decl { entity: Entity::Namespace, .. })) => {
                (super::ir::qualified_name(&[], decl).into(), None, Traits::default())
            }
            Some((at, decl)) if decl.is_class() && self.is_cpp(arm) => {
                (decl.namespace, Some(at), Traits::UNNAMED_NAMESPACE.when(decl.traits.has(Traits::UNNAMED_NAMESPACE)))
            }
            Some(_) => return,
        };
        lowerer.cpp = self.is_cpp(arm);
        let first = lowerer.decls.len();
        self.lower_stream(
            tokens,
            &Context::new(namespace, parent, inherited | Traits::INACTIVE | Traits::FOREIGN.when(foreign)),
            lowerer,
            unit,
            false,
        );
        let condition = arm.condition();
        let words: Vec<_> = Lexer::new(&condition)
            .map(|token| token.text)
            .filter(|text| !matches!(*text, "#" | "(" | ")" | "defined"))
            .collect();
        if let (["if" | "ifdef", name], false) = (&words[..], foreign)
            && !name.starts_with(|c: char| c.is_ascii_digit())
            && !name.starts_with("__")
        {
            let functions = lowerer.decls[first..].iter_mut().filter(|decl| decl.is_callable());
            functions.for_each(|decl| decl.rare.get_or_insert_default().enabled_by = Some((*name).into()));
        }
    }

    /// Whether the arm, or one around it, is skipped for want of another platform's macro.
    fn is_foreign(&self, arm: &Arm) -> bool {
        self.skipping(arm).any(|condition| {
            let own = condition.rsplit('#').next().unwrap_or_default();
            let fits = |text: &str| {
                Lexer::new(text).map(|token| platform::fit(token.text, self.files.target)).collect::<Vec<_>>()
            };
            match own.trim() {
                "else" => fits(&condition).contains(&Fit::Native),
                own => fits(own).contains(&Fit::Foreign) && !fits(own).contains(&Fit::Native),
            }
        })
    }
}
