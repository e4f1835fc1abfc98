//! Tells the inputs that any user of the project could write from those with values that no user would pass.

use super::input::{Call, Input, Value};
use crate::check::generate::api::{Api, Extent, Parameter, Shape, Struct};

impl Struct {
    /// Whether a caller may give it any value: no function sets it, and it is no pointer of unknown meaning.
    fn is_callers(&self, field: &Parameter) -> bool {
        let is_guessed = matches!(field.shape, Shape::Buffer { extent: Extent::One | Extent::Unknown, .. });
        let is_measured_by_code = |(at, _): (usize, &Parameter)| {
            self.fields.iter().any(|it| it.shape.measures() == Some(at) && self.written.contains(&it.name))
        };
        !is_guessed
            && !self.written.contains(&field.name)
            && !self.fields.iter().enumerate().filter(|it| it.1.name == field.name).any(is_measured_by_code)
    }
}

impl Api {
    /// Whether the test holds of the value or of a part of it.
    pub fn has_part(&self, shape: &Shape, value: &Value, test: &dyn Fn(&Shape, &Value) -> bool) -> bool {
        if test(shape, value) {
            return true;
        }
        let Value::List { items, .. } = value else { return false };
        match shape {
            Shape::Struct(index) => {
                self.structs[*index].fields.iter().zip(items).any(|(field, it)| self.has_part(&field.shape, it, test))
            }
            _ => shape.element().is_some_and(|element| items.iter().any(|it| self.has_part(&element.shape, it, test))),
        }
    }

    /// Whether it is a struct with a field set that is not the caller's to set.
    pub fn is_made_up(&self, shape: &Shape, value: &Value) -> bool {
        let (Shape::Struct(index), Value::List { items, .. }) = (shape, value) else { return false };
        let it = &self.structs[*index];
        it.fields.iter().zip(items).any(|(field, item)| *item != field.shape.blank(self) && !it.is_callers(field))
    }

    /// Blanks such fields.
    pub fn tame(&self, shape: &Shape, value: &mut Value) {
        let (Shape::Struct(index), Value::List { items, .. }) = (shape, value) else { return };
        let it = &self.structs[*index];
        for (field, item) in it.fields.iter().zip(items).filter(|(field, _)| !it.is_callers(field)) {
            *item = field.shape.blank(self);
        }
    }
}

/// Whether an argument is a null pointer, or is a list with one among the elements that it counts.
pub(crate) fn is_null(shape: &Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Optional(_), _) => false,
        (Shape::Buffer { element, extent, .. }, Value::List { count, items }) => {
            *extent != Extent::Unknown && element.shape.may_be_null() && items.len() < *count
        }
        _ => *value == Value::Null,
    }
}

impl Call {
    /// Whether its arguments are such as a user could pass.
    pub fn has_tame_arguments(&self, api: &Api) -> bool {
        let mut arguments = api.operations[self.operation].parameters.iter().zip(&self.arguments);
        !arguments.any(|(it, value)| {
            is_null(&it.shape, value) || api.has_part(&it.shape, value, &|shape, part| api.is_made_up(shape, part))
        })
    }
}

impl Input {
    /// Whether it has only public calls, with such arguments.
    pub fn is_tame(&self, api: &Api) -> bool {
        self.calls.iter().all(|call| api.operations[call.operation].is_tame() && call.has_tame_arguments(api))
    }

    /// Whether it makes up an object that the project has makers of.
    pub fn is_forged(&self, api: &Api) -> bool {
        self.calls.iter().any(|call| api.operations[call.operation].forges().is_some())
    }
}
