//! Objects that no function makes: structs that their users declare, heads of lists, and stand-ins for objects whose
//! makers cannot work here, as when they need a whole library to be running.

use super::discover::Builder;
use super::{Callee, Class, Extent, Operation, Parameter, Returns, Shape};
use crate::lang::types::Named;

impl Builder<'_> {
    /// The class of a variable that points to an object of this one.
    pub(super) fn slot(&mut self, class: usize) -> usize {
        let classes = &mut self.api.classes;
        if let Some(known) = classes.iter().position(|it| it.is_slot && it.bases == [class]) {
            return known;
        }
        let spelt = classes[class].pointer.clone();
        let (pointer, bases, windows) = (format!("{spelt}*"), vec![class], Vec::new());
        let (is_complete, is_slot, has_destructor) = (true, true, false);
        classes.push(Class {
            spelt: spelt.clone(),
            pointer,
            is_complete,
            is_slot,
            fields: None,
            bases,
            has_destructor,
            windows,
        });
        self.named.push(Named { spelt, names: Vec::new(), definition: None });
        self.levels.push(self.level);
        classes.len() - 1
    }

    /// With none, a caller has only its fields to go by.
    fn has_getter(&self, class: usize) -> bool {
        self.api.operations.iter().any(|it| {
            let takes_it = matches!(it.parameters[..], [Parameter { shape: Shape::Object { class: own, .. }, .. }] if own == class);
            takes_it && it.is_public && matches!(it.returns, Returns::Number { .. })
        })
    }

    /// It adds no class, so it comes when all are known.
    pub(super) fn add_declarations(&mut self, model: &Operation) {
        self.has_all_classes = true;
        for (class, named) in self.named.clone().iter().enumerate() {
            let Class { is_slot, has_destructor, .. } = self.api.classes[class];
            let is_public = is_slot || self.lifecycles.of(named).is_some_and(|it| it.is_declared);
            let shape = match () {
                _ if is_slot => Shape::Fixed("0".into()),
                _ if !has_destructor && let Some(index) = self.made_up(named, 0) => Shape::Struct(index),
                _ => continue,
            };
            let is_open = self.lifecycles.record(named).is_some_and(|it| it.is_in_header) && !self.has_getter(class);
            if let (Shape::Struct(index), true) = (&shape, is_public || is_open) {
                self.api.classes[class].fields = Some(*index);
            }
            let element = Parameter { name: String::new(), spelt: named.spelt.clone(), shape }.into();
            let variable = Parameter {
                name: named.names.first().map_or("head", |it| it.trim_end_matches("_t")).into(),
                spelt: self.api.classes[class].pointer.clone(),
                shape: Shape::Buffer { element, is_const: false, extent: Extent::One },
            };
            let callee = Callee::Declare(class);
            self.api.operations.push(Operation { callee, parameters: vec![variable], is_public, ..model.clone() });
        }
    }
}
