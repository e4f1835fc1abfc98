//! What an expression may be.

use std::sync::Arc;

use ustr::Ustr;

use super::super::module::Ref;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(in super::super) enum Value {
    /// Something of a library's, by its last name.
    Outside(Ustr),
    /// By its path, with no extension.
    Module(Ustr),
    Namespace(Ustr),
    Native(Ustr),
    /// A function or a class.
    Defined(Ref),
    /// With what each of its type arguments may be, if those are known.
    Instance(Ref, Arc<[Values]>),
    /// A value of a class's type argument, and what is known of any such value.
    Parameter(Ref, usize, Arc<[Value]>),
    /// An object of the class, as its bases see it.
    Super(Ref),
    Container(Arc<[Value]>),
    Tuple(Arc<[Values]>),
    /// A method of the library's, with its object.
    Method(Arc<Value>, Ustr),
    /// An unnamed function, by what it returns.
    Closure(Arc<[Value]>),
    /// An unknown function, by what each parameter may be and what it returns.
    Callback(Arc<[Values]>, Arc<[Value]>),
}

/// Empty if nothing is known.
pub(in super::super) type Values = Vec<Value>;

impl Value {
    pub fn instance_of(class: Ref) -> Self {
        Self::Instance(class, Arc::default())
    }

    pub fn defined(&self) -> Option<Ref> {
        if let Self::Defined(at) = self { Some(*at) } else { None }
    }

    pub fn is_outside(&self) -> bool {
        matches!(self, Self::Outside(_))
    }
}
