//! What `result` means in a function that has a parameter of that name.
//!
//! It is the parameter or the returned value, whichever alone can be used as it is written. Where both can, a guess could
//! give a false status, so the writer must say `parameter(result)` or `return_value`.

use super::super::super::lex::Class;
use super::super::super::preprocess::Token;
use super::super::super::resolve::{Scope, Sort, Ty, Want};
use super::super::Subject;
use super::forms::RETURN_VALUE;
use crate::base::model::FactKind;

const AMBIGUOUS: &str =
    "`result` may mean the parameter or the returned value here; write `parameter(result)` or `return_value`";

impl<'s, 'w> Subject<'s, 'w> {
    /// Leaves `result` only where it is the parameter.
    pub(super) fn settle_result(&self, tokens: Vec<Token<'s>>, kind: FactKind) -> Result<Vec<Token<'s>>, String> {
        let mut params = self.item.function().into_iter().flat_map(|function| &function.params);
        let Some(param) = params.find(|param| param.name == "result") else { return Ok(tokens) };
        let parameter = self.resolver.resolve(&param.ty, &Scope::of(self.item));
        let returned = self.resolver.return_type(&self.item.into());
        let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
        // For each open parenthesis, whether it is that of `old`.
        let (mut settled, mut open, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(&token) = tokens.get(at) {
            if [text(at), text(at + 1), text(at + 2), text(at + 3)] == ["parameter", "(", "result", ")"] {
                settled.push(tokens[at + 2]);
                at += 4;
                continue;
            }
            let before = text(at.wrapping_sub(1));
            match token.text {
                "(" => open.push(before == "old"),
                ")" => drop(open.pop()),
                _ => {}
            }
            let is_name = token.text == "result" && !matches!(before, "." | "->" | "::");
            if !is_name || kind != FactKind::Postcondition || !self.has_result() || open.contains(&true) {
                settled.push(token);
            } else {
                let follows_operand =
                    at >= 2 && (tokens[at - 2].class != Class::Punct || matches!(text(at - 2), ")" | "]"));
                let access = match text(at + 1) {
                    access @ ("." | "->" | "[") => access,
                    _ if before == "*" && !follows_operand => "*",
                    _ => return Err(AMBIGUOUS.into()),
                };
                settled.push(match (self.may_take(&parameter, access), self.may_take(&returned, access)) {
                    (true, true) => return Err(AMBIGUOUS.into()),
                    (false, true) => token.respelt(RETURN_VALUE, Class::Word),
                    (_, false) => token,
                });
            }
            at += 1;
        }
        Ok(settled)
    }

    fn may_take(&self, ty: &Ty<'w>, access: &str) -> bool {
        if ty.pointers > 0 {
            return access != ".";
        }
        match ty.class() {
            Some(_) if access == "." => true,
            Some(class) => {
                let operator = format!("operator{}", if access == "[" { "[]" } else { access });
                !self.resolver.members(&class, operator.as_str().into(), Want::Any).is_empty()
            }
            None => !matches!(ty.sort, Sort::Builtin(_) | Sort::Enum(_)),
        }
    }
}
