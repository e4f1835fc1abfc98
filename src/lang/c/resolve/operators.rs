//! What an operator calls: an overload, or the conversions of its operands for the language's own.

use super::super::ir::{Builtin, Name, Param, Reference, Traits};
use super::super::platform::listed;
use super::calls::Callee;
use super::likeness::type_distance;
use super::lookup::{Finds, Found, Want};
use super::overload::{Arguments, Choice};
use super::types::{Sort, Ty};
use super::{evaluate::Evaluation, library};

impl<'w> Evaluation<'_, 'w> {
    /// Calls the operator of a literal's suffix: with its value, or else with its spelling.
    pub fn literal_operator(&mut self, at: usize, name: Name) -> Ty<'w> {
        if let Some(result) = library::literal(&name) {
            return result;
        }
        let (value, text) = (self.operand_type(at, 0), Ty { is_const: true, ..Ty::from(Builtin::Char).pointer() });
        let cooked = if value.pointers > 0 { vec![value, Builtin::UnsignedLong.into()] } else { vec![value] };
        let mut operators = self.resolver.find_name(name, &self.scope, Want::Any);
        if operators.is_empty() {
            // They are mostly in an inline namespace, whose name is not kept.
            operators = self
                .resolver
                .through_usings(self.resolver.visible(name).iter().map(|&it| it.into()).collect(), Want::Any);
        }
        for types in [&cooked[..], &[text], &[]] {
            if let Choice::One(found) = self.resolver.choose(&operators, Arguments::new(types)) {
                let ty = self.resolver.return_type(&found);
                self.note(at, Callee::Function { found, dispatch: None });
                return ty;
            }
        }
        self.note(at, if operators.is_empty() { Callee::External(name) } else { Callee::one_of(name, &operators) });
        Ty::default()
    }

    /// Replaces the objects among a built-in operator's operands by what they convert to.
    pub fn convert_operands(&mut self, at: usize, symbol: &str, types: &mut [Ty<'w>]) {
        let is_pointer = |ty: &Ty| ty.pointers > 0 || matches!(ty.sort, Sort::Null);
        let is_plain = |ty: &Ty| matches!(ty.sort, Sort::Builtin(_) | Sort::Zero | Sort::Enum(_) | Sort::Class(..));
        let is_logical = matches!(symbol, "!" | "&&" | "||");
        match (symbol, &mut *types) {
            ("*", [object]) | ("[]", [object, _]) if object.class().is_some() => {
                return self.convert_to_pointer(at, object);
            }
            ("==" | "!=", [object, other] | [other, object]) if is_pointer(other) && object.class().is_some() => {
                return self.convert_to_pointer(at, object);
            }
            ("+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=" | "[]", [target, value])
                if target.pointers > 0 || matches!(target.sort, Sort::Builtin(_)) =>
            {
                let wanted = if target.pointers > 0 { Builtin::Long.into() } else { target.clone().decayed() };
                return self.convert_operand(at, value, &wanted, false);
            }
            ("-" | "+" | "~", [_]) => {}
            (_, [_, _]) if listed("+ - * / % & | ^ << >> == != < > <= >=", symbol) => {}
            _ if is_logical => {}
            _ => return,
        }
        if !is_logical && !types.iter().all(is_plain) {
            return;
        }
        let wanted = if is_logical { Builtin::Bool } else { Builtin::Int }.into();
        for ty in types {
            self.convert_operand(at, ty, &wanted, is_logical);
            if listed("+ - == !=", symbol) {
                self.convert_to_pointer(at, ty);
            }
        }
    }

    pub fn convert_to_pointer(&mut self, at: usize, object: &mut Ty<'w>) {
        self.convert_operand(at, object, &Ty { is_const: true, ..Ty::from(Builtin::Void).pointer() }, false);
    }

    fn convert_operand(&mut self, at: usize, object: &mut Ty<'w>, wanted: &Ty<'w>, is_asked: bool) {
        if let Some(found) = self.resolver.conversion_function(object, wanted, is_asked) {
            *object = self.resolver.return_type(&found);
            self.note(at, Callee::Function { found, dispatch: None });
        }
    }

    /// The operators called `name` that may apply: the first operand's members, and free ones if it `may_be_free`.
    pub fn operators(&self, name: Name, types: &[Ty<'w>], may_be_free: bool) -> Finds<'w> {
        let resolver = self.resolver;
        let mut candidates =
            types[0].class().map(|class| resolver.members(&class, name, Want::Any)).unwrap_or_default();
        if may_be_free {
            let is_free =
                |found: &Found<'w>| found.item.function().is_some() && resolver.owner(found.item).class.is_none();
            let namespace = resolver.free_operators(name, types, &self.scope);
            candidates.extend(namespace.into_iter().chain(resolver.by_arguments(name, types, &[])).filter(is_free));
        }
        // The language's own operator is a rival to one that is not compiled.
        if !self.scope.at.traits.has(Traits::INACTIVE) {
            candidates.retain(|found| !found.item.traits.has(Traits::INACTIVE));
        }
        candidates
    }

    fn apply(&mut self, at: usize, symbol: &str, types: &[Ty<'w>]) -> Option<Ty<'w>> {
        let mut candidates = self.operators(format!("operator{symbol}").into(), types, !matches!(symbol, "=" | "[]"));
        // The compiler writes the assignment that copies, if the class does not.
        if let ("=", [to, from]) = (symbol, types)
            && to.class().zip(from.class()).is_some_and(|(a, b)| type_distance(&a.as_class(), &b.as_class()).is_some())
        {
            candidates.retain(|found| self.resolver.copies(found));
        }
        self.call_operator(at, &candidates, types)
    }

    pub fn overloaded_operator(&mut self, at: usize, symbol: Name, types: &[Ty<'w>]) -> Option<Ty<'w>> {
        let result = self.apply(at, &symbol, types).or_else(|| self.rewritten_comparison(at, &symbol, types));
        if let (None, "=", [to, from], Some(value)) = (&result, symbol.as_str(), types, self.body.operand(at, 1)) {
            self.convert(at, value, from, &Ty { reference: Reference::Lvalue, is_const: true, ..to.clone() });
        }
        result
    }

    /// C++20 makes the comparisons that a type lacks of its `==` and `<=>`, with the operands either way round.
    fn rewritten_comparison(&mut self, at: usize, symbol: &str, types: &[Ty<'w>]) -> Option<Ty<'w>> {
        let basic = match symbol {
            "==" | "!=" => "==",
            "<" | ">" | "<=" | ">=" | "<=>" => "<=>",
            _ => return None,
        };
        let [left, right] = types else { return None };
        if !left.is_known() || !right.is_known() || left.class().is_none() && right.class().is_none() {
            return None;
        }
        let straight = if symbol == basic { None } else { self.apply(at, basic, types) };
        let result = straight.or_else(|| self.apply(at, basic, &[right.clone(), left.clone()]))?;
        Some(if symbol == "<=>" { result } else { Ty { is_temporary: true, ..Builtin::Bool.into() } })
    }

    pub fn call_operator(&mut self, at: usize, candidates: &[Found<'w>], types: &[Ty<'w>]) -> Option<Ty<'w>> {
        // The library and the language have operators too, which a conversion would not beat.
        let has_class = types.iter().any(|ty| ty.class().is_some());
        if !has_class && !types.iter().all(Ty::is_known) {
            return None;
        }
        let arguments = Arguments { is_operator: true, allows_user_conversions: has_class, ..Arguments::new(types) };
        match self.resolver.choose(candidates, arguments) {
            Choice::One(found) => {
                let is_member = found.item.parent.is_some() && !found.item.traits.has(Traits::FRIEND);
                let is_exact = |(param, actual): (&Param, &Ty<'w>)| {
                    let wanted = self.resolver.resolve(&param.ty, &found.scope());
                    let sorts = (&wanted.sort, &actual.sort);
                    wanted.pointers == 0
                        && matches!(sorts, (Sort::Enum(_), Sort::Enum(_)) | (Sort::Library(..), Sort::Library(..)))
                };
                if !has_class && !found.item.function()?.params.iter().zip(types).any(is_exact) {
                    return None;
                }
                self.convert_arguments(at, usize::from(is_member), &types[usize::from(is_member)..], &found);
                let (ty, dispatch) =
                    (self.resolver.return_type(&found), types[0].class().filter(|_| is_member).map(|class| class.item));
                self.note(at, Callee::Function { found, dispatch });
                Some(ty)
            }
            Choice::Tie(tied) if has_class => {
                self.note(at, Callee::one_of(tied[0].item.name, &tied));
                Some(self.resolver.return_type(&tied[0]))
            }
            _ => None,
        }
    }
}
