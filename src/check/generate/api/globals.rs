//! Finds the functions that set up and change the global variables which the chosen ones use.

use foldhash::HashSet;

use super::Stage;
use super::discover::Builder;
use crate::base::words::{listed, words};
use crate::lang::Function;
use crate::lang::types::{Form, Prototype, Variable};

const SETTING_UP: &str = "init initialize initialise setup startup";
const TEARING_DOWN: &str =
    "deinit uninit uninitialize shutdown teardown cleanup fini finalize term terminate destroy free close";

/// Of the chosen functions' files, and of others.
const MAX_NEAR: usize = 24;
const MAX_FAR: usize = 4;

fn says(function: &Prototype, verbs: &str) -> bool {
    words(&function.name).iter().any(|word| listed(verbs, word))
}

impl Builder<'_> {
    /// Those that it and its callees in the same unit name.
    pub(super) fn globals_of(&self, function: Function) -> HashSet<String> {
        let bodies = self.lifecycles.bodies;
        bodies.reached(&[function], 0).into_iter().flat_map(|it| bodies.usage(it).globals.clone()).collect()
    }

    /// A function that takes or gives an object is about that object.
    pub(super) fn stage(&self, function: &Prototype) -> Option<Stage> {
        let is_object = |it: &Variable| it.ty.pointee().is_some_and(|to| !to.is_const && !to.is_byte());
        let stage = match () {
            _ if !function.is_public || !matches!(function.form, Form::Function(_)) => return None,
            _ if function.parameters.iter().chain([&function.returns]).any(is_object) => return None,
            _ if says(function, SETTING_UP) => Stage::SetsUp,
            _ if says(function, TEARING_DOWN) && function.parameters.is_empty() => Stage::TearsDown,
            _ => return None,
        };
        (!self.globals_of(function.function).is_empty()).then_some(stage)
    }

    /// Of another file, only those that set its variables up and need nothing.
    pub(super) fn sharers(&self, targets: &[Function]) -> Vec<Prototype> {
        let (bodies, front_end) = (self.lifecycles.bodies, self.languages.of(targets[0]));
        let mut users = self.reached.clone();
        users.retain(|&it| !bodies.usage(it).globals.is_empty());
        let shared: HashSet<_> = users.iter().flat_map(|&it| bodies.usage(it).globals.clone()).collect();
        let (mut near, mut far, mut files) = (Vec::new(), Vec::new(), HashSet::default());
        for file in users.iter().map(|&it| front_end.file_of(it)).filter(|&file| files.insert(file)) {
            let is_near = targets.iter().any(|&it| front_end.file_of(it) == file);
            let mut others = front_end.functions_in(file);
            others.retain(|&it| !targets.contains(&it) && !front_end.preference(it).inactive);
            for other in others {
                let is_named = || words(&self.languages.place(other).name).iter().any(|word| listed(SETTING_UP, word));
                if !is_near && !is_named() {
                    continue;
                }
                let Ok(prototype) = self.lifecycles.types.prototype(other) else { continue };
                let is_callable = is_near || prototype.header.is_some() && prototype.parameters.is_empty();
                if prototype.is_public && is_callable && !self.globals_of(other).is_disjoint(&shared) {
                    if is_near { &mut near } else { &mut far }.push(prototype);
                }
            }
        }
        near.sort_by_key(|it| !says(it, SETTING_UP));
        near.into_iter().take(MAX_NEAR).chain(far.into_iter().take(MAX_FAR)).collect()
    }
}
