//! What the methods of the library's containers give and pass, by the language's table.

use super::super::ir::{ELEMENT, Expr};
use super::super::{grammar::Gives, module::Ref};
use super::{Resolver, Value, Values, distinct};
use crate::base::words::listed;

impl Resolver<'_> {
    pub(super) fn elements(&self, all: &Value) -> Values {
        match all {
            Value::Container(elements) => elements.to_vec(),
            Value::Instance(..) => {
                self.filled(self.declared_member(all, ELEMENT.into(), &|_| true).unwrap_or_default(), Some(all))
            }
            _ => Vec::new(),
        }
    }

    /// What a method of `object` gives. Each argument is with the definition that it is written in.
    pub(super) fn given(&self, object: &Value, method: &str, arguments: &[(&Expr, Ref)]) -> Values {
        let Some(gives) = self.modules.grammar().gives(method) else { return Vec::new() };
        let container = |elements: Values| vec![Value::Container(distinct(elements).into())];
        let pairs = |first, second| container(vec![Value::Tuple([first, second].into())]);
        let argument = || arguments.last().map(|(it, scope)| self.value(it, *scope)).unwrap_or_default();
        let returned = || match arguments.last() {
            Some((_, scope)) => argument().iter().flat_map(|it| self.result(it, None, (&[], *scope))).collect(),
            None => Vec::new(),
        };
        let elements_of = |all: Values| all.iter().flat_map(|it| self.elements(it)).collect();
        match gives {
            Gives::Itself => self.instance(object.clone()).into_iter().collect(),
            Gives::Element => self.elements(object),
            Gives::Elements => container(self.elements(object)),
            Gives::Mapped => container(returned()),
            Gives::Returned => returned(),
            Gives::Numbered => pairs(Vec::new(), self.elements(object)),
            Gives::Zipped => pairs(self.elements(object), elements_of(argument())),
            Gives::Flattened => container(elements_of(self.elements(object))),
            Gives::Plain => vec![Value::Outside("".into())],
        }
    }

    /// What a method of `object` passes as a parameter to the function that it is given.
    pub(super) fn visited(&self, object: &Value, method: &str, parameter: usize) -> Values {
        let is_element = listed(self.modules.grammar().visitors, method) && (parameter == 0 || method.contains("sort"));
        if is_element { self.elements(object) } else { Vec::new() }
    }
}
