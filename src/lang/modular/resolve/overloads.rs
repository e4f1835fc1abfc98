//! Chooses among a name's functions by a call's labels, count and types.

use super::super::ir::{Argument, Parameter};
use super::super::module::Ref;
use super::{Resolver, Value, Values};

/// The parameter of each argument, or `None` if they do not go together.
fn pair<'p>(parameters: &'p [Parameter], arguments: &[Argument]) -> Option<Vec<&'p Parameter>> {
    let (mut paired, mut is_given, mut next) = (Vec::new(), vec![false; parameters.len()], 0);
    for argument in arguments {
        let takes = |it: &Parameter| match argument.label {
            Some(label) => it.label == Some(label),
            None => !it.needs_label,
        };
        let repeated =
            || paired.last().copied().filter(|&at: &usize| parameters[at].is_variadic && argument.label.is_none());
        let free =
            || (next..parameters.len()).find(|&at| !parameters[at].is_optional).or(parameters.len().checked_sub(1));
        let at = match (argument.is_free, argument.label) {
            (true, _) => free().filter(|&at| !is_given[at]),
            (_, Some(_)) => parameters.iter().position(takes),
            _ => repeated().or_else(|| Some(next + parameters.get(next..)?.iter().position(takes)?)),
        }?;
        (is_given[at], next) = (true, next.max(at + 1));
        paired.push(at);
    }
    let is_complete =
        parameters.iter().zip(is_given).all(|(it, is_given)| is_given || it.is_optional || it.is_variadic);
    is_complete.then(|| paired.into_iter().map(|at| &parameters[at]).collect())
}

impl Resolver<'_> {
    /// A method that is written outside its type may be given its object as an argument.
    fn paired(&self, function: Ref, arguments: &[Argument]) -> Option<(usize, Vec<&Parameter>)> {
        let def = self.def(function);
        let skipping = |skipped| Some((skipped, pair(&def.accepts, arguments.get(skipped..)?)?));
        skipping(0).or_else(|| def.extends.as_ref().and_then(|_| skipping(1)))
    }

    /// Whether the labels and the number of the arguments suit the function.
    pub fn takes(&self, function: Ref, arguments: &[Argument]) -> bool {
        self.def(function).has("property") || self.paired(function, arguments).is_some()
    }

    /// How well a value suits a type: below zero if it cannot, and zero if that is not known.
    fn suitability(&self, given: &Value, wanted: &Value) -> i32 {
        let is_function =
            |it: &Value| matches!(it, Value::Closure(_) | Value::Callback(..)) || self.function(it).is_some();
        match (given, wanted) {
            (Value::Outside(name), _) | (_, Value::Outside(name)) if name.is_empty() => 0,
            (Value::Parameter(..), _) | (_, Value::Parameter(..)) => 0,
            (Value::Instance(class, _), Value::Instance(wanted, _)) if class == wanted => 3,
            _ if given == wanted => 3,
            (Value::Instance(class, _), Value::Instance(base, _)) if self.derives(*class, *base) => 2,
            (Value::Container(given), Value::Container(wanted)) => 2 + self.fit(given, wanted).signum(),
            (_, Value::Callback(..)) if is_function(given) => 2,
            (Value::Instance(class, _), Value::Outside(_)) => i32::from(self.has_outside_base(*class)) - 1,
            (_, Value::Outside(_)) => 0,
            // An extension may make it conform.
            (Value::Outside(_), Value::Instance(wanted, _)) if self.def(*wanted).is("interface") => 1,
            _ => -4,
        }
    }

    fn fit(&self, given: &[Value], wanted: &[Value]) -> i32 {
        given.iter().flat_map(|given| wanted.iter().map(|wanted| self.suitability(given, wanted))).max().unwrap_or(0)
    }

    /// Those that suit the arguments best. `scope` is the definition that has the call.
    pub fn best(&self, mut functions: Vec<Ref>, arguments: &[Argument], scope: Ref) -> Vec<Ref> {
        if functions.len() < 2 {
            return functions;
        }
        let given: Vec<Values> = arguments.iter().map(|it| self.value(&it.value, scope)).collect();
        let score = |function: Ref| {
            let (skipped, paired) = self.paired(function, arguments)?;
            let wanted = paired.iter().map(|it| self.follow(&it.value, function));
            let fits = given[skipped..].iter().zip(wanted).map(|(given, wanted)| self.fit(given, &wanted));
            let is_exact = paired.len() == self.def(function).accepts.len() && !paired.iter().any(|it| it.is_variadic);
            Some((fits.sum::<i32>(), is_exact))
        };
        let scores: Vec<_> = functions.iter().map(|it| score(*it)).collect();
        let (best, mut scores) = (scores.iter().max().copied(), scores.iter());
        functions.retain(|_| scores.next().copied() == best);
        functions
    }
}
