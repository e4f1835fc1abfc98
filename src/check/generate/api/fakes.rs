//! Implements an interface that no class in sight does, with methods that only return.

use super::discover::Builder;
use super::{Callee, Fake, Operation, Passing, Returns};
use crate::lang::types::{Binding, Kind, Prototype, Variable};

fn is_number(variable: &Variable) -> bool {
    variable.binding == Binding::Value && matches!(variable.ty.kind, Kind::Bool | Kind::Integer(_) | Kind::Real { .. })
}

fn spelt(variable: &Variable) -> String {
    let ty = &variable.ty;
    let qualified = match ty.kind {
        _ if !ty.is_const => ty.spelt.clone(),
        Kind::Pointer(_) => format!("{} const", ty.spelt),
        _ => format!("const {}", ty.spelt),
    };
    match variable.binding {
        Binding::Value => qualified,
        Binding::Reference => qualified + " &",
        Binding::Moved => qualified + " &&",
    }
}

/// `noexcept` overrides a method with or without it.
fn definition(method: &Prototype, number: u8) -> String {
    let (object, returns) = (&method.parameters[0].ty, &method.returns);
    let body = match returns.ty.kind {
        Kind::Void => "{}".into(),
        Kind::Bool if is_number(returns) => format!("{{ return {}; }}", number != 0),
        _ if is_number(returns) => format!("{{ return {number}; }}"),
        _ if returns.binding == Binding::Value => "{ return {}; }".into(),
        _ => format!("{{ static {} value{{}}; return value; }}", returns.ty.spelt),
    };
    let parameters: Vec<_> = method.parameters[1..].iter().map(spelt).collect();
    let qualifier = if object.pointee().is_some_and(|it| it.is_const) { " const" } else { "" };
    format!("    {} {}({}){qualifier} noexcept override {body}\n", spelt(returns), method.name, parameters.join(", "))
}

fn gives_only_number(method: &Prototype) -> bool {
    let is_output = |it: &Variable| match it.ty.pointee() {
        Some(to) => !to.is_const,
        None => it.binding == Binding::Reference && !it.ty.is_const,
    };
    (is_number(&method.returns) || matches!(method.returns.ty.kind, Kind::Void))
        && !method.parameters[1..].iter().any(is_output)
}

impl Builder<'_> {
    /// One whose numbers are all 0, and one whose numbers are all 1.
    pub(super) fn add_fakes(&mut self, model: &Operation) {
        for (class, named) in self.named.iter().enumerate() {
            let Some(lifecycle) = self.lifecycles.of(named).filter(|it| !it.pure_methods.is_empty()) else { continue };
            let methods = &lifecycle.pure_methods;
            let stem = format!("Fake{}", named.names.first().map_or("", String::as_str));
            let has_number = methods.iter().any(|it| is_number(&it.returns));
            for number in 0..=u8::from(has_number) {
                let name = if has_number { format!("{stem}Giving{number}") } else { stem.clone() };
                let body: String = methods.iter().map(|it| definition(it, number)).collect();
                let definition = format!("struct {name} : {} {{\n{body}}};\n", named.spelt);
                self.api.operations.push(Operation {
                    callee: Callee::Fake(Fake { name, definition, is_faithful: methods.iter().all(gives_only_number) }),
                    returns: Returns::Object { class, passing: Passing::Pointer },
                    returns_spelt: self.api.classes[class].pointer.clone(),
                    ..model.clone()
                });
            }
        }
    }
}
