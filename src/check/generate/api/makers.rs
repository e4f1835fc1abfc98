//! The functions that generated inputs would use to make and destroy a function's arguments, for a reader.

use super::lifecycles::{Lifecycles, record_in};
use super::roles::Bodies;
use super::statements::Statements;
use crate::base::error::Result;
use crate::base::model::Place;
use crate::index::{self, Analyser};
use crate::lang::types::{Form, Named, Prototype};

/// Nobody fills in a larger struct by hand.
const MAX_FIELDS: usize = 16;

/// A type whose makers can be called, since their own arguments can be made.
pub(crate) struct Made {
    /// Its bare name, and those of the typedefs that led to it.
    pub names: Vec<String>,
    /// The argument's type and its field, if this is needed to fill in an argument that nothing makes.
    pub field_of: Option<(Vec<String>, String)>,
    pub makers: Vec<Place>,
    pub destroyers: Vec<Place>,
}

/// For the types that a C or C++ function takes, and those that their makers take or that they hold.
pub(crate) fn made_for(analyser: &Analyser, function: &Place) -> Result<Vec<Made>> {
    let statements = Statements::read(analyser.store)?;
    analyser.run(|languages| {
        let mut found = Vec::new();
        let Some(function) = index::function_at(languages, function) else { return found };
        let Some(native) = languages.of(function).native() else { return found };
        let bodies = Bodies::new(languages);
        native.with_types(function, &mut |types| {
            let lifecycles = Lifecycles::new(types, &bodies, &statements);
            let places = |functions: &[Prototype]| {
                // An implicit constructor borrows another function's id.
                let written = functions.iter().filter(|it| it.form != Form::Constructor);
                written.map(|it| languages.place(it.function)).collect()
            };
            let mut add = |named: &Named, field_of| {
                let lifecycle = lifecycles.of(named)?;
                let (makers, destroyers) = (places(&lifecycle.makers), places(&lifecycle.destroyers));
                found.push(Made { names: named.names.clone(), field_of, makers, destroyers });
                Some(lifecycle)
            };
            let mut takers = Vec::from_iter(types.prototype(function));
            for _ in 0..2 {
                for parameter in std::mem::take(&mut takers).iter().flat_map(|it| &it.parameters) {
                    let Some((named, _)) = record_in(&parameter.ty) else { continue };
                    if let Some(lifecycle) = add(named, None) {
                        takers.extend(lifecycle.makers.iter().cloned());
                        continue;
                    }
                    for field in lifecycles.record(named).iter().flat_map(|it| &it.fields).take(MAX_FIELDS) {
                        if let Some((held, _)) = record_in(&field.ty) {
                            add(held, Some((named.names.clone(), field.name.clone())));
                        }
                    }
                }
            }
        });
        found
    })
}
