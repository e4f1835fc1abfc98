//! Finds the objects that hide behind pointers to bytes: handles, which are typedefs of those, and contexts.

use super::lengths::is_length_name;
use super::lifecycles::Lifecycles;
use super::roles::naming;
use crate::lang::types::{Kind, Named, Prototype, Type};

impl Lifecycles<'_> {
    /// Applies what is stated of its arguments, and gives each handle a record to point to.
    pub fn prepare(&self, function: &mut Prototype) {
        self.statements.apply(function, self.types);
        for variable in function.parameters.iter_mut().chain([&mut function.returns]) {
            self.unhide(&mut variable.ty);
        }
    }

    /// Gives a `void *` the struct that the body takes it for. With a length beside it, it is data to be read as one.
    pub fn reveal_contexts(&self, function: &mut Prototype) {
        if function.parameters.iter().any(|it| is_length_name(&it.name)) {
            return;
        }
        for at in 0..function.parameters.len() {
            let is_void = function.parameters[at].ty.pointee().is_some_and(|to| matches!(to.kind, Kind::Void));
            let Some(name) = self.bodies.use_of(function, at).pointee.filter(|_| is_void) else { continue };
            let real = self.types.type_named(function.function, &name);
            if let Kind::Pointer(to) = &mut function.parameters[at].ty.kind
                && real.record().is_some()
            {
                **to = Type { is_const: to.is_const, ..real };
            }
        }
    }

    /// Whether that record is a handle's. It is then spelt as the pointer.
    pub fn is_handle(&self, named: &Named) -> bool {
        self.handles.borrow().get(&named.spelt) == Some(&true)
    }

    fn unhide(&self, ty: &mut Type) {
        let Kind::Pointer(to) = &mut ty.kind else { return };
        if !to.is_byte() {
            return self.unhide(to);
        }
        if ty.spelt.is_empty() || ty.spelt.contains('*') {
            return;
        }
        let name = ty.spelt.rsplit("::").next().unwrap_or_default().into();
        let named = Named { spelt: ty.spelt.clone(), names: vec![name], definition: None };
        if *self.handles.borrow_mut().entry(ty.spelt.clone()).or_insert_with(|| self.is_made_and_destroyed(&named)) {
            to.kind = Kind::Record(named);
        }
    }

    /// An allocator makes and destroys buffers too, so it does not count.
    fn is_made_and_destroyed(&self, named: &Named) -> bool {
        let mut functions = self.types.functions_of(named);
        functions
            .retain(|it| it.is_public && (!it.name.to_lowercase().contains("alloc") || naming(it, named).names_type));
        let is_it = |ty: &Type| ty.spelt == named.spelt;
        let makes = |it: &Prototype| {
            let gives = is_it(&it.returns.ty) || it.parameters.iter().any(|it| it.ty.pointee().is_some_and(is_it));
            gives && naming(it, named).makes && !it.parameters.iter().any(|it| is_it(&it.ty))
        };
        let destroys =
            |it: &Prototype| matches!(&it.parameters[..], [only] if is_it(&only.ty)) && naming(it, named).destroys;
        functions.iter().any(makes) && functions.iter().any(destroys)
    }
}
