//! `forall(i, low, high, e)` and `exists(i, low, high, e)`: loops over `low <= i < high` that stop at a witness.
//!
//! The index outlives its loop, so that a counterexample can show it and what was read there.

use super::super::super::parse::{Kind, Node};
use super::expression::{Code, Compiler, both};
use super::forms::Form;

/// A quantifier that the part being compiled is in.
#[derive(Clone)]
pub(super) struct Range<'c> {
    pub name: &'c str,
    pub variable: String,
    pub low: Node<'c, 'c>,
    pub high: Node<'c, 'c>,
}

/// What the variable of each index starts with.
pub(super) const INDEX_PREFIX: &str = "focal_index_";

impl<'c> Compiler<'c, '_, '_> {
    pub(super) fn quantifier(
        &mut self,
        form: Form,
        [index, low, high, body]: [Node<'c, 'c>; 4],
    ) -> Result<Code, String> {
        let name = index.text();
        if index.kind() != Kind::Identifier {
            return Err("the first argument of `forall` and `exists` is a name for the index".into());
        }
        if self.subject.is_parameter(name) || name == "result" || self.ranges.iter().any(|it| it.name == name) {
            return Err(format!("`{name}` is taken, so give the index another name"));
        }
        let (from, to) = (self.operand(low)?, self.operand(high)?);
        let variable = format!("{INDEX_PREFIX}{}_{}", self.slot, self.quantifiers);
        let (end, is_witness) = (format!("{variable}_end"), format!("{variable}_is_witness"));
        self.quantifiers += 1;
        self.out.variables += &format!("focal_index {variable} = 0, {end} = 0; int {is_witness} = 0; ");

        self.ranges.push(Range { name, variable: variable.clone(), low, high });
        let body = self.under(&is_witness, true, |it| {
            it.part(index)?;
            it.operand(body)
        })?;
        self.ranges.pop();

        let each = format!("FOCAL_EACH({variable}, ({}), ({}))", from.value, to.value);
        let not = if form == Form::Forall { "!" } else { "" };
        let stop = format!("if ({not}({})) break;", body.value);
        let arm = self.arm()?;
        let value = format!(
            "__extension__({{ {each} {{ {arm}; {stop} }} {is_witness} = {variable} < {end}; {not}{is_witness}; }})"
        );
        let all_are_defined = format!(
            "__extension__({{ int {variable}_is_defined = 1; {each} {{ \
             if (!({})) {{ {variable}_is_defined = 0; break; }} {stop} }} {variable}_is_defined; }})",
            both("FOCAL_STEP()", &body.is_defined)
        );
        let bounds_are_defined = both(&from.is_defined, &to.is_defined);
        Ok((value, both(&bounds_are_defined, &all_are_defined)))
    }
}
