//! Compiles and links the driver of one unit, in the instrumented copy.
//!
//! What does not compile is taken out, a check or an operation, and it is compiled again. So the rounds end.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::executor::Target;
use super::secrets::Secrets;
use super::symbols::Symbols;
use super::{ADMISSIONS_LINE, CONVERSIONS_LINE, FIELDS_LINE, FIRST_LINE, LINES_EACH, Slots, operation_at, source};
use crate::base::error::Result;
use crate::base::model::FactKind;
use crate::base::progress::Progress;
use crate::check::generate::api::{Api, Shape, doubles::Replaced};
use crate::check::guard::{self, Guard};
use crate::check::program::{Double, Folder, Program, Recipe, Stub, Subject};
use crate::check::verify::{plan::Plan, scratch::Scratch};
use crate::compile::{Compilation, diagnostics};
use crate::lang::Languages;

const SUPPORT: [(&str, &str); 8] = [
    ("driver.h", include_str!("../runtime/driver.h")),
    ("runtime.h", include_str!("../runtime/runtime.h")),
    ("allocator.h", include_str!("../runtime/allocator.h")),
    ("heap.c", include_str!("../runtime/heap.c")),
    ("calls.c", include_str!("../runtime/calls.c")),
    ("results.c", include_str!("../runtime/results.c")),
    ("reset.c", include_str!("../runtime/reset.c")),
    ("server.c", include_str!("../runtime/server.c")),
];

/// The runtime stands in for these, and for the address sanitizer's reports.
const WRAPPED: &str = "exit sleep usleep nanosleep memcpy memmove memset memcmp __asan_register_globals";

const SANITIZERS: &str = "-fsanitize=address,undefined";

/// With no optimization, so that no fault is optimized away. A null pointer is a fault only where it is followed.
const COMPILE_FLAGS: &str = "-O0 -g1 -gz=none -w -fno-builtin -fno-omit-frame-pointer -fno-pie -U_FORTIFY_SOURCE \
    -Wp,-UNDEBUG -D_GLIBCXX_ASSERTIONS -DFOCAL_GENERATED -fno-sanitize=vptr,null,nonnull-attribute,pointer-overflow \
    -fsanitize-coverage=trace-pc,trace-cmp";

/// A linked driver, and what it was made of.
pub(crate) struct Driver {
    pub target: Target,
    pub symbols: Symbols,
    pub secrets: Secrets,
    pub folder: PathBuf,
    /// The project's other files.
    pub units: Vec<Compilation>,
    pub stubs: Vec<Stub>,
    pub doubles: Vec<Double>,
    /// Whether the unit has a `main` of its own.
    pub has_main: bool,
    /// The header that has the chosen functions, if the unit is only a test of the project's that includes it.
    pub lone_header: Option<String>,
}

impl Driver {
    /// The file that its tests are named after.
    pub fn subject(&self) -> &str {
        self.lone_header.as_ref().unwrap_or(&self.target.api.unit.unit)
    }
}

pub(crate) struct Builder<'b> {
    pub languages: &'b Languages<'b>,
    pub plan: &'b mut Plan,
    pub scratch: &'b Scratch,
    pub replaced: &'b Replaced,
    pub progress: &'b dyn Progress,
}

/// The expression of each postcondition that is compiled in, by its slot.
pub(crate) fn postconditions(plan: &Plan) -> BTreeMap<u32, String> {
    let checks = plan.instrumented().flat_map(|target| plan.live(target.check_slots()));
    checks
        .filter(|(_, check)| check.kind == FactKind::Postcondition)
        .map(|(slot, check)| (slot, check.expr.clone()))
        .collect()
}

impl Builder<'_> {
    /// Absent if no chosen function is left. `api.left_out` then says why.
    pub fn build(&mut self, api: &mut Api, name: &str) -> Result<Option<Driver>> {
        let Some(first) = api.operations.iter().find(|it| it.is_target) else { return Ok(None) };
        let mut subject = Subject::new(self.languages, first.function, self.progress)?;
        subject.compilation = api.unit.clone();
        let (path, room) =
            (self.scratch.folder.path().join(name), self.scratch.folder.path().join(format!("{name}-room")));
        let mut folder = Folder::open(&path, &subject, if api.unit.is_cpp() { "driver.cc" } else { "driver.c" })?;
        // The code's own files go in a folder apart, so that it cannot write over its program.
        std::fs::create_dir_all(&room).map_err(crate::base::error::Error::io("create", &room))?;
        let guard = Guard::new(&room)?;
        let recipe = self.recipe(&guard);
        folder.write("support/engine.c", include_str!("../runtime/engine.c"))?;
        // A check that does not compile must not pass for a flag that is missing.
        self.scratch.restore(self.plan)?;
        let mut program = Program::new(&subject, folder, recipe)?;
        program.find_flags()?;
        self.scratch.instrument(self.plan)?;

        let linked = loop {
            let output = program.compile_main(&source(api, &self.slots(api)))?;
            if output.succeeded() {
                let linked = program.link()?;
                if linked.doubles.is_empty() || !api.doubles.is_empty() {
                    break linked;
                }
                // Only the linker knows which doubles there are.
                let doubles = linked.results().ok_or_else(|| subject.failure("its doubles cannot be read"))?;
                api.add_doubles(&doubles, self.replaced, subject.native);
            } else if self.plan.drop_uncompilable(&output.text) {
                self.scratch.instrument(self.plan)?;
            } else if !leave_out_uncompilable(api, &output.text) {
                return Err(subject
                    .failure(&format!("its driver does not compile:\n{}", diagnostics::first_error(&output.text))));
            } else if !api.operations.iter().any(|it| it.is_target) {
                return Ok(None);
            }
        };
        // Another file may have been left out for the same reason.
        let reasons = linked.stubs.iter().filter_map(|stub| Some(stub.reason.split_once("does not compile: ")?.1));
        if self.plan.drop_uncompilable(&Vec::from_iter(reasons).join("\n")) {
            api.operations.retain(|it| it.double().is_none());
            api.doubles.clear();
            return self.build(api, name);
        }
        api.unit = program.compilation().clone();
        let tree = &self.languages.tree;
        let symbols = Symbols::read(&linked.path, &tree.root, &self.scratch.copy)?;
        let flags = linked.units.iter().chain([&api.unit]).flat_map(|unit| &unit.flags);
        let hidden: Vec<_> = flags.filter(|_| !self.languages.shows_flags).collect();
        let secrets = Secrets::new(tree, linked.path.parent().unwrap_or(&path), &hidden);
        let has_main = crate::compile::symbols::read(&linked.path.with_file_name("main.o"))
            .is_some_and(|it| it.exported.contains("main"));
        let files = || api.operations.iter().filter(|it| it.is_target).map(|it| &it.place.file);
        let is_includer = self.languages.is_test(&api.unit.unit) && files().all(|file| *file != api.unit.unit);
        let lone_header = files().next().filter(|_| is_includer).cloned();
        let target = Target { api: api.clone(), path: linked.path, guard };
        let (units, stubs, doubles) = (linked.units, linked.stubs, linked.doubles);
        Ok(Some(Driver { target, symbols, secrets, folder: path, units, stubs, doubles, has_main, lone_header }))
    }

    fn recipe(&self, guard: &Guard) -> Recipe {
        let words = |text: &str| text.split_ascii_whitespace().map(String::from).collect();
        let support = SUPPORT.into_iter().chain(guard.guards.are_whole().then_some(guard::SUPPORT));
        let sizes = ["1", "2", "4", "8", "16", "_n"];
        let reports =
            sizes.into_iter().flat_map(|size| ["load", "store"].map(|way| format!("__asan_report_{way}{size}")));
        Recipe {
            copy: Some(self.scratch.copy.clone()),
            compile_flags: words(&format!("{SANITIZERS} {COMPILE_FLAGS}")),
            link_flags: words(&format!("{SANITIZERS} -no-pie")),
            support: support.map(|(name, text)| (name.into(), text.into())).collect(),
            support_flags: words("-O2 -fno-builtin -fno-omit-frame-pointer -fno-optimize-sibling-calls"),
            wrapped: reports.chain(words(WRAPPED)).collect(),
            makefile_template: Some(include_str!("../runtime/Makefile.jinja")),
            doubles: self.replaced.patterns.clone(),
            tested: self.replaced.tested.clone(),
        }
    }

    fn slots(&self, api: &Api) -> Slots {
        let own: foldhash::HashMap<_, _> = self.plan.instrumented().map(|it| (it.place.function_id, it.slot)).collect();
        let of_operations =
            api.operations.iter().map(|it| own.get(&it.place.function_id).copied().filter(|_| it.is_call())).collect();
        Slots { of_operations, postconditions: postconditions(self.plan) }
    }
}

/// Says whether there was an operation or a header to blame.
fn leave_out_uncompilable(api: &mut Api, output: &str) -> bool {
    let errors = diagnostics::errors(output);
    let mut lines = errors.iter().flat_map(|error| &error.places).map(|place| place.1);
    if lines.any(|line| (ADMISSIONS_LINE..FIRST_LINE).contains(&line))
        && api.doubles.iter().any(|it| !it.clauses.is_empty())
    {
        api.doubles.iter_mut().for_each(|it| it.clauses.clear());
        return true;
    }
    let mut has_blamed_part = false;
    for place in errors.iter().flat_map(|error| &error.places) {
        has_blamed_part |= leave_out_part(api, place.1);
    }
    let mut blamed = BTreeMap::new();
    for error in &errors {
        if let Some(at) = error.places.iter().find_map(|place| operation_at(place.1)) {
            blamed.entry(at).or_insert(error.message);
        }
    }
    blamed.retain(|&at, _| at < api.operations.len());
    if blamed.is_empty() && !has_blamed_part {
        // A header may clash with the unit. Its operations are left out in the next round.
        let is_named = |header: &String| output.contains(header.as_str());
        let Some(at) = api.headers.iter().rposition(is_named).or(api.headers.len().checked_sub(1)) else {
            return false;
        };
        api.headers.remove(at);
    }
    for (at, message) in blamed.into_iter().rev() {
        let operation = &mut api.operations[at];
        if api.unit.is_cpp() && !operation.moves_arguments && (message.contains("value") || message.contains("deleted"))
        {
            operation.moves_arguments = true;
            continue;
        }
        let operation = api.operations.remove(at);
        if operation.is_target && !api.operations.iter().any(|it| it.is_target && it.place == operation.place) {
            api.left_out.push((operation.place, format!("a call of it does not compile: {message}")));
        }
    }
    true
}

/// Leaves a field as zeros, or a class with no bases. Says whether there was one at that line.
fn leave_out_part(api: &mut Api, line: u32) -> bool {
    if let Some(at) = line.checked_sub(CONVERSIONS_LINE) {
        return api.classes.get_mut(at as usize).is_some_and(|it| !std::mem::take(&mut it.bases).is_empty());
    }
    let Some(offset) = line.checked_sub(FIELDS_LINE) else { return false };
    let (index, blamed) = ((offset / LINES_EACH) as usize, (offset % LINES_EACH) as usize);
    let mut has_changed = false;
    for (at, field) in api.structs.get_mut(index).into_iter().flat_map(|it| it.fields.iter_mut().enumerate()) {
        if at == blamed || field.shape.measures() == Some(blamed) {
            has_changed |= !matches!(std::mem::replace(&mut field.shape, Shape::Nothing), Shape::Nothing);
        }
    }
    has_changed
}
