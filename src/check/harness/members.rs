//! The functions that a harness tests: those that are asked for now, and those that its folder remembers.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::report::{HarnessOptions, LeftOut};
use super::skeleton::words;
use crate::base::error::{Error, Result};
use crate::base::model::{Place, SymbolId};
use crate::base::{progress::Progress, record::Scenario};
use crate::check::program::{Folder, Pattern, Subject};
use crate::compile::Compilation;
use crate::index::{self, query::makers::Lifecycle};
use crate::lang::{Function, Languages};

const MEMORY: &str = "support/harness.json";

/// What is asked of one file.
#[derive(Default)]
pub(super) struct Choice {
    pub named: Vec<Function>,
    pub is_whole: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Remembered {
    id: Option<SymbolId>,
    qualified_name: String,
    label: String,
}

/// A function that has gone stays in it, since its tests may.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    functions: Vec<Remembered>,
    pub stubs: Vec<String>,
}

impl Memory {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MEMORY);
        if !path.is_file() {
            let only = Folder::function_of_first_release(folder);
            let only = only.map(|qualified_name| Remembered { id: None, qualified_name, label: String::new() });
            return Ok(Self { functions: only.into_iter().collect(), stubs: Vec::new() });
        }
        let bytes = std::fs::read(&path).map_err(Error::io("read", &path))?;
        serde_json::from_slice(&bytes)
            .map_err(|error| Error::bad_file(&path, format!("{error}; correct or restore it")))
    }

    pub fn write(&self, folder: &mut Folder) -> Result<()> {
        folder.write(MEMORY, &(serde_json::to_string_pretty(self).unwrap_or_default() + "\n"))
    }

    /// What sets a new function's tests apart from the others'.
    fn new_label(&self, place: &Place) -> String {
        let name = words(&place.name).collect::<Vec<_>>().join("_");
        let name = if name.starts_with(char::is_alphabetic) { name } else { format!("function_{name}") };
        let is_taken = |label: &String| {
            let is_like = |it: &Remembered| it.label.is_empty() && it.qualified_name.ends_with(label);
            self.functions.iter().any(|it| it.label == *label || is_like(it))
        };
        let mut labels = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
        labels.find(|label| !is_taken(label)).unwrap_or_default()
    }
}

pub(super) struct Member {
    pub function: Function,
    pub place: Place,
    /// Its tests' names have it. It is empty for a function that the folder was made for alone.
    pub label: String,
    pub is_new: bool,
    pub is_asked_for: bool,
    pub scenarios: Vec<Scenario>,
    pub lifecycles: Vec<Lifecycle>,
    pub plan: Option<Plan>,
}

pub(super) struct Members {
    /// In the order of their tests. It is never empty.
    pub list: Vec<Member>,
    pub left_out: Vec<LeftOut>,
    /// With the flags that any of them needs.
    pub compilation: Compilation,
    /// The globs that are remembered or given now.
    pub stubs: Vec<String>,
    pub before: Memory,
    pub after: Memory,
}

fn macros(compilation: &Compilation) -> usize {
    compilation.flags.iter().filter(|flag| flag.starts_with("-D")).count()
}

impl Members {
    pub fn choose(
        languages: &Languages,
        file: &str,
        choice: &Choice,
        out: &Path,
        options: &HarnessOptions,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let before = Memory::read(out)?;
        let mut after = before.clone();
        if options.forget_stubs {
            after.stubs.clear();
        }
        let stubs = [after.stubs.as_slice(), &options.stubs].concat();
        let patterns = stubs.iter().map(|glob| Pattern::new(glob)).collect::<Result<Vec<_>>>()?;

        let subject = |function| Subject::new(languages, function, progress);
        let named = choice.named.iter().map(|&it| subject(it)).collect::<Result<Vec<_>>>()?;
        let (mut in_file, mut left_out) = (Vec::new(), Vec::new());
        for function in index::functions_in(languages, file) {
            match subject(function) {
                Ok(it) => in_file.push(it),
                Err(Error::NoHarness { function, reason, .. }) if choice.is_whole => {
                    left_out.push(LeftOut { name: function.qualified_name, reason });
                }
                Err(_) => {}
            }
        }
        in_file.sort_by_key(|it| it.place.start_line);

        let mut chosen: Vec<(&Subject, String, bool)> = Vec::new();
        for known in &mut after.functions {
            let all = || named.iter().chain(&in_file);
            let is_free = |it: &&Subject| before.functions.iter().all(|other| other.id != Some(it.place.function_id));
            let same = all().find(|it| known.id == Some(it.place.function_id));
            let found = same.or(all().filter(is_free).find(|it| it.place.qualified_name == known.qualified_name));
            if let Some(it) = found.filter(|it| chosen.iter().all(|other| other.0.place != it.place)) {
                known.id = Some(it.place.function_id);
                chosen.push((it, known.label.clone(), false));
            }
        }
        let fewest_macros = in_file.iter().map(|it| macros(&it.compilation)).min().unwrap_or_default();
        let unnamed = in_file.iter().filter(|_| choice.is_whole).map(|it| (it, false));
        for (it, is_named) in named.iter().map(|it| (it, true)).chain(unnamed) {
            if chosen.iter().any(|other| other.0.place == it.place)
                || !is_named && it.native.invocation(it.function).is_none()
            {
                continue;
            }
            let reason = if chosen.first().is_some_and(|first| first.0.compilation.unit != it.compilation.unit) {
                "it is compiled in another unit than the rest, and needs a folder of its own"
            } else if !is_named && macros(&it.compilation) > fewest_macros {
                "it is in a conditional arm that is not compiled"
            } else if !is_named && patterns.iter().any(|pattern| pattern.matches(&it.place.qualified_name)) {
                "it is to be a double"
            } else {
                let is_alone = after.functions.is_empty() && named.len() == 1 && !choice.is_whole;
                let label = if is_alone { String::new() } else { after.new_label(&it.place) };
                let (id, qualified_name) = (Some(it.place.function_id), it.place.qualified_name.clone());
                after.functions.push(Remembered { id, qualified_name, label: label.clone() });
                chosen.push((it, label, true));
                continue;
            };
            if is_named {
                return Err(it.failure(reason));
            }
            left_out.push(LeftOut { name: it.place.qualified_name.clone(), reason: reason.into() });
        }

        let Some(mut compilation) = chosen.first().map(|first| first.0.compilation.clone()) else {
            let why: String = left_out.iter().take(3).map(|it| format!("\n{}: {}", it.name, it.reason)).collect();
            return Err(Error::Usage(format!("no function of {file} can be tested{why}")));
        };
        for flag in chosen.iter().flat_map(|it| &it.0.compilation.flags) {
            if !compilation.flags.contains(flag) {
                compilation.flags.push(flag.clone());
            }
        }
        let member = |(it, label, is_new): (&Subject, String, bool)| Member {
            function: it.function,
            place: it.place.clone(),
            label,
            is_new,
            is_asked_for: choice.is_whole || choice.named.contains(&it.function),
            scenarios: Vec::new(),
            lifecycles: Vec::new(),
            plan: None,
        };
        Ok(Self { list: chosen.into_iter().map(member).collect(), left_out, compilation, stubs, before, after })
    }
}
