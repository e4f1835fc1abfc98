//! The calls that a coroutine makes of its promise and its awaiters.

use super::super::ir::{Builtin, Name, Reference, Resumption};
use super::calls::Callee;
use super::evaluate::Evaluation;
use super::lookup::Want;
use super::types::{Sort, Ty};

impl<'w> Evaluation<'_, 'w> {
    /// The value of a `co_await`, `co_yield` or `co_return`. `result` is the type of the lambda that it is in, if any.
    pub fn resume(&mut self, at: usize, kind: Resumption, result: Option<u32>) -> Ty<'w> {
        let (operands, promise) = (self.operand_types(at, 0), self.promise(result));
        if !self.coroutines.contains(&result) {
            self.coroutines.push(result);
            self.start(at, &promise);
        }
        let has = |name: &str| {
            promise.class().is_some_and(|class| !self.resolver.members(&class, name.into(), Want::Any).is_empty())
        };
        let awaited = match kind {
            Resumption::Return if operands.is_empty() => return Ty::default(),
            Resumption::Return => {
                return self.required_call(at, &promise, "return_value", &operands, has("return_value"));
            }
            Resumption::Yield => self.required_call(at, &promise, "yield_value", &operands, has("yield_value")),
            Resumption::Await if has("await_transform") => {
                self.required_call(at, &promise, "await_transform", &operands, true)
            }
            Resumption::Await => {
                let awaited = operands.first().cloned().unwrap_or_default();
                if !awaited.is_known() {
                    self.note(at, Callee::Unresolved("await_resume".into(), Vec::new()));
                }
                awaited
            }
        };
        self.await_value(at, awaited)
    }

    fn promise(&self, result: Option<u32>) -> Ty<'w> {
        let result = match (result, self.scope.at.decl().function()) {
            (Some(written), _) => self.written_type(written),
            (None, Some(function)) => self.resolver.resolve(&function.returns, &self.scope),
            (None, None) => Ty::default(),
        };
        let Some(class) = result.class() else { return result };
        let found = self.resolver.members(&class, "promise_type".into(), Want::Type);
        let promise = found.first().map(|found| self.resolver.type_of_declared(found, None, &self.scope));
        Ty { reference: Reference::Lvalue, ..promise.unwrap_or_default() }
    }

    /// What every coroutine calls, once.
    fn start(&mut self, at: usize, promise: &Ty<'w>) {
        if !promise.is_known() {
            return self.note(at, Callee::Unresolved("get_return_object".into(), Vec::new()));
        }
        self.construct(at, 0, &[], promise);
        self.destroy(at, promise, false);
        for name in ["get_return_object", "return_void", "unhandled_exception"] {
            self.implied_call(at, promise, name, &[]);
        }
        for name in ["initial_suspend", "final_suspend"] {
            let awaited = self.implied_call(at, promise, name, &[]).unwrap_or_default();
            self.await_value(at, awaited);
        }
    }

    /// Calls a method with the operands of `at`. If it `exists` and no overload is chosen, that is a hint.
    fn required_call(&mut self, at: usize, object: &Ty<'w>, name: &str, types: &[Ty<'w>], exists: bool) -> Ty<'w> {
        let result = self.implied_call(at, object, name, types);
        if result.is_none() && exists {
            self.note(at, Callee::Unresolved(name.into(), Vec::new()));
        }
        result.unwrap_or_default()
    }

    fn await_value(&mut self, at: usize, awaited: Ty<'w>) -> Ty<'w> {
        let name = Name::from("operator co_await");
        let operands = [awaited];
        let candidates = self.operators(name, &operands, true);
        let awaiter = self.call_operator(at, &candidates, &operands).unwrap_or_else(|| operands[0].clone());
        self.implied_call(at, &awaiter, "await_ready", &[]);
        self.implied_call(at, &awaiter, "await_suspend", &[Ty::default()]);
        let resumed = self.implied_call(at, &awaiter, "await_resume", &[]);
        resumed.unwrap_or_else(|| match awaiter.sort {
            Sort::Dependent => awaiter,
            Sort::Library(name, _) if name.starts_with("suspend_") => Builtin::Void.into(),
            _ => Ty::default(),
        })
    }
}
