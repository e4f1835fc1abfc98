//! Which arm of a `_Generic` is chosen.

use super::super::ir::{Builtin, Op};
use super::evaluate::{Evaluation, arithmetic};
use super::likeness::type_distance;
use super::types::{Sort, Ty};

impl<'w> Evaluation<'_, 'w> {
    /// The values that the `Generic` at `at` may have: one, unless too little is known of the types.
    pub fn selected(&mut self, at: usize) -> Vec<usize> {
        // What chooses is not evaluated.
        let sites = self.sites.len();
        let given = self.controlling_type(at + 1).decayed();
        self.sites.truncate(sites);
        let (mut possible, mut default) = (Vec::new(), None);
        for arm in self.body.operands(at).skip(1) {
            let Op::Association(Some(written)) = self.op(arm) else {
                default = Some(arm + 1);
                continue;
            };
            let wanted = self.written_type(written);
            // The compiler picks an enum's integer type, and parameters are not kept.
            let is_open = |ty: &Ty| matches!(ty.sort, Sort::Enum(_) | Sort::Function(_));
            match type_distance(&given, &wanted) {
                Some(0) if !is_open(&given) || matches!(wanted.sort, Sort::Enum(_)) => return vec![arm + 1],
                None if !is_open(&given) && !is_open(&wanted) => {}
                _ => possible.push(arm + 1),
            }
        }
        possible.extend(default);
        possible
    }

    /// Its exact type in C, where other questions need no more than what a pointer leads to.
    fn controlling_type(&mut self, at: usize) -> Ty<'w> {
        match (self.op(at), self.body.operand(at, 1)) {
            (Op::Literal(Builtin::Char), _) => Builtin::Int.into(),
            (Op::Text, _) => Ty::from(Builtin::Char).pointer(),
            (Op::Operator(symbol), Some(second)) if matches!(symbol.as_str(), "+" | "-" | "*" | "&") => {
                let (left, right) = (self.controlling_type(at + 1), self.controlling_type(second));
                match (left.pointers, right.pointers) {
                    (0, 0) => arithmetic(&left, &right),
                    (_, 0) if right.is_known() => left,
                    _ => Ty::default(),
                }
            }
            _ => self.ty(at),
        }
    }
}
