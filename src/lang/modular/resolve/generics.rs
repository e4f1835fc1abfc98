//! Fills a class's type parameters in with an instance's arguments.

use std::sync::Arc;

use ustr::Ustr;

use super::super::{ir::POINTEE, module::Ref};
use super::{Resolver, Value, Values, distinct};

/// What is nested deeper in a type is left as it is.
const MAX_DEPTH: u32 = 6;

/// Each parameter that is left, as what is known of any argument for it.
pub(super) fn concrete(values: Values) -> Values {
    if !values.iter().any(|it| matches!(it, Value::Parameter(..))) {
        return values;
    }
    let bounds = |it| if let Value::Parameter(.., bounds) = it { bounds.to_vec() } else { vec![it] };
    distinct(values.into_iter().flat_map(bounds))
}

fn fill(values: &[Value], class: Ref, arguments: &[Values], depth: u32) -> Values {
    let one = |inner: &[Value]| fill(inner, class, arguments, depth + 1);
    let each = |lists: &[Values]| lists.iter().map(|it| one(it)).collect::<Arc<[_]>>();
    let filled = |value: &Value| match value {
        _ if depth == MAX_DEPTH => vec![value.clone()],
        Value::Parameter(of, at, _) if *of == class && arguments.get(*at).is_some_and(|it| !it.is_empty()) => {
            arguments[*at].clone()
        }
        Value::Instance(inner, own) => vec![Value::Instance(*inner, each(own))],
        Value::Container(elements) => vec![Value::Container(one(elements).into())],
        Value::Tuple(parts) => vec![Value::Tuple(each(parts))],
        Value::Callback(passed, result) => vec![Value::Callback(each(passed), one(result).into())],
        _ => vec![value.clone()],
    };
    distinct(values.iter().flat_map(filled))
}

impl Resolver<'_> {
    /// What a member of `object` gives, by the arguments that it has and that its class gives its ancestors.
    pub(super) fn filled(&self, values: Values, object: Option<&Value>) -> Values {
        let Some(object @ Value::Instance(class, _)) = object.filter(|_| self.modules.grammar().is_typed) else {
            return values;
        };
        self.lineage(*class).applied.iter().rev().chain([object]).fold(values, |values, it| match it {
            Value::Instance(class, arguments) if !arguments.is_empty() => fill(&values, *class, arguments, 0),
            _ => values,
        })
    }

    /// What has the member that is asked of `object`: itself, or what it is a generic pointer to.
    pub(super) fn holders(&self, object: Value, name: Ustr) -> Values {
        let member = |name| self.declared_member(&object, name, &|_| true);
        let is_generic = matches!(&object, Value::Instance(_, arguments) if !arguments.is_empty());
        match is_generic.then(|| member(POINTEE.into())).flatten().filter(|_| member(name).is_none()) {
            Some(pointees) => concrete(self.filled(pointees, Some(&object))),
            None => vec![object],
        }
    }
}
