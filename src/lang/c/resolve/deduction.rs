//! Binds a template's parameters to the types that stand in their places.

use super::super::ir::{Base, Name, Reference, Type};
use super::Resolver;
use super::conditions::DISABLED;
use super::likeness::type_distance;
use super::types::{Scope, Sort, Ty};

impl<'w> Resolver<'w> {
    /// Whether `written` is one of the function's own template parameters, so that anything fits it.
    pub(super) fn is_deduced(&self, written: &Type, scope: &Scope<'w>) -> bool {
        match written.base {
            Base::Name(name) => scope.at.template_params().iter().any(|param| param.name == name),
            Base::Auto => true,
            _ => false,
        }
    }

    /// Binds the template parameters of `scope` that `pattern` mentions.
    pub(super) fn deduce(&self, pattern: &Type, actual: &Ty<'w>, scope: &Scope<'w>, deduced: &mut Vec<(Name, Ty<'w>)>) {
        match &pattern.base {
            Base::Name(name)
                if self.is_deduced(pattern, scope)
                    && actual.is_known()
                    && !actual.is_list()
                    && !deduced.iter().any(|bound| bound.0 == *name) =>
            {
                let keeps_const = !pattern.is_const && (pattern.reference != Reference::None || actual.pointers > 0)
                    || actual.pointers > pattern.pointers;
                let pointers = actual.pointers.saturating_sub(pattern.pointers);
                let is_const = actual.is_const && keeps_const;
                deduced.push((*name, Ty { pointers, is_const, ..actual.clone().decayed() }));
            }
            Base::Path(path) => {
                let is_class = !matches!(actual.sort, Sort::Library(name, _) if name == "iterator");
                let given: Vec<_> = match &actual.sort {
                    Sort::Library(_, given) => given.to_vec(),
                    Sort::Class(item, bindings) => {
                        let bound = item.template_params().iter().map(|param| bindings.get(param.name));
                        bound.map(|ty| ty.cloned().unwrap_or_default()).collect()
                    }
                    _ => Vec::new(),
                };
                for (pattern, actual) in path.last().args.iter().flatten().zip(&given) {
                    let before = deduced.len();
                    self.deduce(pattern, actual, scope, deduced);
                    // A class's argument keeps its `const`, as a value does not.
                    if let (Base::Name(_), true, Some(bound)) = (&pattern.base, is_class, deduced.get_mut(before)) {
                        bound.1.is_const |= actual.is_const && !pattern.is_const;
                    }
                }
            }
            Base::Function(returns) if let Sort::Function(result) = &actual.sort => {
                self.deduce(returns, result, scope, deduced);
            }
            _ => {}
        }
    }

    /// 0 if `actual` is known to match the pattern of a specialization, and none if it is known not to.
    pub(super) fn match_pattern(
        &self,
        pattern: &Type,
        actual: &Ty<'w>,
        scope: &Scope<'w>,
        deduced: &mut Vec<(Name, Ty<'w>)>,
    ) -> Option<u32> {
        self.deduce(pattern, actual, scope, deduced);
        let inner = Scope { bindings: scope.bindings.with(deduced.iter().cloned()), ..scope.clone() };
        let wanted = self.argument(pattern, &inner);
        if matches!(wanted.sort, Sort::Library(name, _) if name == DISABLED)
            || self.is_well_formed(pattern, &inner) == Some(false)
        {
            return None;
        }
        // What a parameter stands for is not known, and so neither is its shape.
        if !actual.is_known() && !matches!(wanted.sort, Sort::Dependent) {
            return Some(1);
        }
        let distance = type_distance(&wanted, actual);
        let is_open = matches!(actual.sort, Sort::Dependent);
        distance.map(|it| it + u32::from(wanted.is_const != actual.is_const)).or(is_open.then_some(1))
    }
}
