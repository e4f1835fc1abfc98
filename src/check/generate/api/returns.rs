//! Says what kind of value a function returns.

use super::discover::Builder;
use super::lifecycles::record_in;
use super::shapes::number;
use super::{Passing, Returns, Shape, is_listable, lengths};
use crate::base::words::{listed, words};
use crate::lang::types::{Binding, Form, Kind, Prototype, Type, Variable};

const MAX_PARTS: usize = 8;

impl Builder<'_> {
    /// What can be read of a plain struct, a pair or an optional: how each part is spelt after it, and its shape.
    fn parts(&self, ty: &Type) -> Vec<(String, Shape)> {
        let part = |access: String, ty: &Type| {
            Some((access, if matches!(ty.kind, Kind::String) { Shape::String } else { number(ty)? }))
        };
        match &ty.kind {
            Kind::Optional(of) => {
                let value = part(format!(".value_or({}{{}})", of.spelt), of).filter(|_| !of.spelt.contains(' '));
                [(".has_value()".into(), Shape::Bool)].into_iter().chain(value).collect()
            }
            Kind::Pair(parts) => {
                [".first", ".second"].into_iter().zip(&**parts).filter_map(|it| part(it.0.into(), it.1)).collect()
            }
            Kind::Record(named)
                if let Some(record) = self.lifecycles.record(named).filter(|it| !it.needs_constructor) =>
            {
                record.fields.iter().filter_map(|it| part(format!(".{}", it.name), &it.ty)).take(MAX_PARTS).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Only the classes that are in use count.
    pub(super) fn returns(&self, function: &Prototype) -> Returns {
        let Variable { ty, binding, .. } = &function.returns;
        let class = record_in(ty).and_then(|(named, pointers)| Some((*self.classes.get(&named.spelt)?, pointers)));
        match (&ty.kind, class) {
            (_, Some((class, 0))) if function.form == Form::Constructor => {
                Returns::Object { class, passing: Passing::Value }
            }
            (Kind::Void, _) => Returns::Nothing,
            (Kind::String, _) => Returns::String,
            (Kind::Container(of), _) => {
                let element = if matches!(of.kind, Kind::String) { Some(Shape::String) } else { number(of) };
                Returns::Container(element.filter(|it| is_listable(&ty.spelt, it)))
            }
            _ if let Some(shape) = number(ty) => {
                Returns::Number { shape, success: self.lifecycles.bodies.success(function) }
            }
            _ if class.is_none()
                && let parts @ [_, ..] = &self.parts(ty)[..] =>
            {
                Returns::Parts(parts.into())
            }
            _ if *binding != Binding::Value => Returns::Other,
            (Kind::Unique(_), Some((class, 1))) => Returns::Unique { class },
            (Kind::Shared(_), Some((class, 1))) => Returns::Shared { class },
            (Kind::Pointer(_), Some((class, 1))) => Returns::Object { class, passing: Passing::Pointer },
            (_, Some((class, 0))) => Returns::Object { class, passing: Passing::Value },
            (Kind::Pointer(to), _) if to.is_character() && gives_text(function) => Returns::Text,
            (Kind::Pointer(_), _) => Returns::Pointer,
            _ => Returns::Other,
        }
    }
}

/// A pointer to characters may as well be raw memory, or a place in a buffer that the caller gave.
fn gives_text(function: &Prototype) -> bool {
    const RAW: &str = "alloc allocate reserve data buffer buf bytes ptr begin end encode decode";
    let has_buffer = |it: &Variable| it.ty.pointee().is_some_and(|to| to.is_byte() && !to.is_const);
    let has_length = |it: &Variable| {
        lengths::is_length_name(&it.name) && !matches!(it.ty.kind, Kind::Enum(_)) || listed("end limit", &it.name)
    };
    let is_raw = words(&function.name).iter().any(|word| listed(RAW, word) || word.ends_with("alloc"));
    !is_raw && !function.parameters.iter().any(|it| has_buffer(it) || has_length(it))
}
