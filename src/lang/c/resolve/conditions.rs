//! The conditions of `enable_if` and `requires`, as far as constants and the standard's simplest traits decide them.
//!
//! A condition is resolved as any template argument is, to a constant or to something unknown.

use super::super::ir::{Base, Builtin, Path, Reference, Role, TemplateParam, Traits, Type};
use super::constants::{IN_DOUBT, constant};
use super::conversions::UNTYPED;
use super::likeness::type_distance;
use super::types::{Scope, Sort, Ty};
use super::{
    Resolver, library,
    lookup::{Found, Want},
};

/// Names the type of an `enable_if` whose condition is false.
pub(super) const DISABLED: &str = "<disabled>";

/// The standard's concepts that say as much as one of its traits.
pub(super) fn trait_of_concept(name: &str) -> Option<&'static str> {
    Some(match name {
        "same_as" => "is_same",
        "convertible_to" => "is_convertible",
        "derived_from" => "derived_from",
        "integral" => "is_integral",
        "signed_integral" => "signed_integral",
        "unsigned_integral" => "is_unsigned",
        "floating_point" => "is_floating_point",
        _ => return None,
    })
}

pub(super) fn is_truth(name: &str) -> bool {
    matches!(name, "true_type" | "false_type" | "bool_constant" | "integral_constant")
}

impl<'w> Resolver<'w> {
    /// Whether a condition is known to rule a function out, for the arguments that it is bound to.
    pub(super) fn is_disabled(&self, function: &Found<'w>) -> bool {
        self.fails_substitution(function) || self.constraints(function).any(|holds| holds == Some(false))
    }

    fn fails_substitution(&self, template: &Found<'w>) -> bool {
        let (decl, scope) = (template.item.decl(), template.scope());
        let Some(function) = decl.function().filter(|_| decl.is_template()) else { return false };
        let in_head = decl.template_params().iter().flat_map(|param| param.ty.iter().chain(&param.default));
        let unpassed = function.params.iter().skip(function.required.into()).map(|param| &param.ty);
        let fails = |ty: &Type| {
            matches!(self.resolve(ty, &scope).sort, Sort::Library(name, _) if name == DISABLED)
                || self.is_well_formed(ty, &scope) == Some(false)
        };
        in_head.chain(unpassed).chain([&function.returns]).any(fails)
    }

    /// Whether the members that `written` asks of a template's arguments exist, as in `void_t<typename T::key>`.
    pub(super) fn is_well_formed(&self, written: &Type, scope: &Scope<'w>) -> Option<bool> {
        let path = match &written.base {
            Base::Of(_) => return None,
            Base::Path(path) => path,
            _ => return Some(true),
        };
        if let [outer, member] = &path.segments[..]
            && let Some(bound) = self.template_parameter(outer.name, scope).filter(|_| outer.args.is_none())
        {
            let Some(class) = bound.class() else {
                return matches!(bound.sort, Sort::Builtin(_)).then_some(false);
            };
            let has_it = !self.members(&class, member.name, Want::Any).is_empty();
            let is_whole = || self.library_base(&class).is_none() && class.bindings.get(IN_DOUBT.into()).is_none();
            return (has_it || is_whole() && !class.item.traits.has(Traits::BROKEN)).then_some(has_it);
        }
        let mut outcome = Some(true);
        for segment in &path.segments {
            for argument in segment.args.iter().flatten() {
                // An alias may hide any question.
                let is_template =
                    matches!(&argument.base, Base::Path(inner) if inner.segments.iter().any(|it| it.args.is_some()));
                match self.is_well_formed(argument, scope) {
                    Some(false) => return Some(false),
                    Some(true) if !is_template || !segment.name.to_ascii_lowercase().contains("void") => {}
                    _ => outcome = None,
                }
            }
        }
        outcome
    }

    /// Whether each of its concepts and `requires` clauses holds, if that is known.
    pub(super) fn constraints(&self, found: &Found<'w>) -> impl Iterator<Item = Option<bool>> {
        let (decl, scope) = (found.item.decl(), found.scope());
        let in_head: Vec<_> = decl.template_params().iter().filter_map(|param| concept_of(param, &scope)).collect();
        let all = in_head.into_iter().chain(decl.constraint().cloned());
        all.map(move |condition| self.truth(&self.argument(&condition, &scope)))
    }

    fn truth(&self, condition: &Ty<'w>) -> Option<bool> {
        match condition.sort {
            Sort::Constant(value) => Some(value != 0),
            _ => self.truth(&self.member_constant(condition, "value".into())?),
        }
    }

    /// The value of a trait, if it is one of those known and enough is known of its arguments.
    pub(super) fn standard_trait(&self, name: &str, arguments: &[Ty<'w>]) -> Option<Ty<'w>> {
        Some(constant(match (name, arguments) {
            ("true_type" | "false_type", []) => name == "true_type",
            ("bool_constant", [value]) | ("integral_constant", [_, value]) => {
                return matches!(value.sort, Sort::Constant(_)).then(|| value.clone());
            }
            ("negation", [only]) => !self.step(|| self.truth(only))?,
            ("conjunction" | "disjunction", _) => {
                let (deciding, mut is_known) = (name == "disjunction", true);
                for truth in arguments.iter().map(|it| self.step(|| self.truth(it))) {
                    if truth == Some(deciding) {
                        return Some(constant(deciding));
                    }
                    is_known &= truth.is_some();
                }
                is_known.then_some(!deciding)?
            }
            ("is_same", [a, b]) if is_plain(a) && is_plain(b) => match type_distance(a, b) {
                Some(0) => a.is_const == b.is_const,
                Some(_) => return None,
                None => false,
            },
            ("is_same", [a, b]) if is_exact(a) && is_exact(b) && a.pointers != b.pointers => false,
            ("is_base_of", [base, derived]) | ("derived_from", [derived, base]) => self.is_base_of(base, derived)?,
            ("is_convertible", [from, to]) => self.is_convertible(from, to)?,
            ("is_constructible", [to, from]) => self.is_convertible(from, to).filter(|converts| *converts)?,
            (_, [only]) if is_exact(only) && only.reference == Reference::None && only.dimensions == 0 => {
                is_of_kind(name, only)?
            }
            _ => return None,
        }))
    }

    fn is_base_of(&self, base: &Ty<'w>, derived: &Ty<'w>) -> Option<bool> {
        let base = base.class().filter(|_| is_exact(derived))?;
        let Some(derived) = derived.class() else { return Some(false) };
        match self.ancestor(&derived, base.item) {
            Some((_, found)) => (type_distance(&found.as_class(), &base.as_class()) == Some(0)).then_some(true),
            None => self.library_base(&derived).is_none().then_some(false),
        }
    }

    fn is_convertible(&self, from: &Ty<'w>, to: &Ty<'w>) -> Option<bool> {
        if !is_exact(from) || !is_exact(to) {
            return None;
        }
        // Whether it is a reference is not known well enough.
        let to = &Ty { reference: Reference::None, ..to.clone() };
        if self.standard_cost(from, to).is_some_and(|cost| cost < UNTYPED) {
            return Some(true);
        }
        // A template's own condition may ask this again.
        let is_open = |ty: &Ty<'w>, role| match ty.class() {
            Some(class) => {
                let converts_much = |it: &Found| it.item.is_template() && !it.item.traits.has(Traits::EXPLICIT);
                self.special_members(&class, role).iter().any(converts_much) || self.library_base(&class).is_some()
            }
            None => matches!(ty.sort, Sort::Library(..)),
        };
        let has_hidden_base =
            Ty { pointers: 0, ..from.clone() }.class().is_some_and(|class| self.library_base(&class).is_some());
        if has_hidden_base || is_open(from, Role::Conversion) || is_open(to, Role::Constructor) {
            return library::converts(from, to).then_some(true).filter(|_| library::is_text(to));
        }
        Some(self.step(|| self.conversion_cost(from, to, true)).is_some())
    }
}

/// `Concept<T, A>` for the parameter `Concept<A> T`, which the grammar reads as a value's.
fn concept_of(param: &TemplateParam, scope: &Scope) -> Option<Type> {
    let bound = scope.bindings.get(param.name).filter(|_| !param.is_pack)?;
    let mut path = match &param.ty.as_ref().filter(|_| !matches!(bound.sort, Sort::Constant(_)))?.base {
        Base::Name(name) => Path::simple(*name),
        Base::Path(path) => (**path).clone(),
        _ => return None,
    };
    let last = path.segments.last_mut()?;
    last.args =
        Some([Base::Name(param.name).into()].into_iter().chain(last.args.take().into_iter().flatten()).collect());
    Some(Base::Path(path.into()).into())
}

fn is_exact(ty: &Ty) -> bool {
    match ty.sort {
        Sort::Builtin(_) | Sort::Enum(_) | Sort::Class(..) => true,
        Sort::Library(name, _) => name != "iterator" && library::is_known(name),
        _ => false,
    }
}

/// Of pointers and references too little is kept to tell two apart.
fn is_plain(ty: &Ty) -> bool {
    is_exact(ty) && ty.pointers == 0 && ty.reference == Reference::None
}

fn is_of_kind(name: &str, ty: &Ty) -> Option<bool> {
    let builtin = match ty.sort {
        Sort::Builtin(Builtin::Int128 | Builtin::UnsignedInt128) => return None,
        Sort::Builtin(builtin) if ty.pointers == 0 => builtin,
        _ => Builtin::Void,
    };
    let is_integral = builtin > Builtin::Void && builtin < Builtin::Float;
    Some(match name {
        "is_pointer" => ty.pointers > 0,
        "is_void" => ty.pointers == 0 && matches!(ty.sort, Sort::Builtin(Builtin::Void)),
        "is_enum" => ty.pointers == 0 && matches!(ty.sort, Sort::Enum(_)),
        "is_const" if ty.pointers == 0 => ty.is_const,
        "is_arithmetic" => builtin > Builtin::Void,
        "is_integral" => is_integral,
        "is_floating_point" => builtin >= Builtin::Float,
        // Its sign depends on the target.
        _ if builtin == Builtin::Char => return None,
        "is_unsigned" => builtin.is_unsigned(),
        "is_signed" => builtin > Builtin::Void && !builtin.is_unsigned(),
        "signed_integral" => is_integral && !builtin.is_unsigned(),
        _ => return None,
    })
}
