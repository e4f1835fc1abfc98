//! `old(e)`: what is saved on entry, and how a postcondition reads it.
//!
//! | `e` | what is saved |
//! |---|---|
//! | uses no index | its value |
//! | uses the indices of quantifiers around it | its value at each index of their ranges, as those are on entry |
//! | is an operand of `memcmp`, `strcmp` or `strncmp` | the bytes that it points to |
//!
//! Nothing is read on entry that the tests around the `old` rule out, as far as those are settled by then.
//! A check that needs what was not saved is not judged.

use super::super::super::ir::{Entity, Reference};
use super::super::super::parse::{Field, Kind, Node, spell};
use super::super::super::resolve::{Scope, Want};
use super::expression::{ALWAYS, Code, Compiler, Moment, Operand, both};
use super::forms::{Form, arguments};
use super::ranges::Range;
use crate::base::model::FactKind;

/// With more, the size of a table could overflow.
const MAX_DIMENSIONS: usize = 3;

pub(super) struct Saved {
    /// For a single value, which other parts may share.
    code: Option<Code>,
    name: String,
    pub declaration: String,
    /// The statements that run on entry, as a check.
    pub work: String,
}

fn mentions(node: Node, name: &str) -> bool {
    node.descendants().any(|it| it.kind() == Kind::Identifier && it.text() == name)
}

/// Runs `then` if it is defined, and else notes why not.
fn attempt(name: &str, is_defined: &str, then: &str) -> String {
    format!("if ({is_defined}) {{ {then} {name}_outcome = FOCAL_PASSED; }} else {name}_outcome = focal_outcome;")
}

impl<'c> Compiler<'c, '_, '_> {
    fn next_name(&self) -> String {
        format!("focal_old_{}_{}", self.slot, self.out.saved.len())
    }

    fn at(&mut self, moment: Moment, node: Node<'c, 'c>) -> Result<Operand, String> {
        let before = std::mem::replace(&mut self.moment, moment);
        let part = self.inside(|it| it.part(node));
        self.moment = before;
        part
    }

    /// Whether a test has on entry the value that it will have on return. It may use the indices of `ranges`.
    fn is_settled(&self, node: Node, ranges: &[Range]) -> bool {
        let name = node.text();
        if self.subject.form(node) == Some(Form::Old) {
            return self.indices.iter().all(|&it| !mentions(node, it) || ranges.iter().any(|range| range.name == it));
        }
        match node.kind() {
            Kind::NumberLiteral | Kind::CharLiteral | Kind::Null | Kind::True | Kind::False => true,
            Kind::SizeofExpression => node.field(Field::Type).is_some(),
            Kind::Identifier if self.indices.contains(&name) => ranges.iter().any(|range| range.name == name),
            Kind::Identifier if self.subject.is_parameter(name) => {
                let ty = self.type_of(node);
                ty.reference == Reference::None && ty.class().is_none() && ty.value_class().is_none()
            }
            Kind::Identifier if self.subject.is_returned(name) || name == "errno" => false,
            // An enumerator, or a macro that is a constant.
            Kind::Identifier => {
                let found = self.subject.resolver.find_name(name.into(), &Scope::of(self.subject.item), Want::Any);
                let is_constant = !found.is_empty() || !name.contains(char::is_lowercase);
                is_constant && found.iter().all(|it| matches!(it.item.entity, Entity::Enumerator))
            }
            Kind::CastExpression => node.field(Field::Value).is_some_and(|it| self.is_settled(it, ranges)),
            Kind::ParenthesizedExpression | Kind::UnaryExpression | Kind::BinaryExpression => {
                node.children().all(|it| self.is_settled(it, ranges))
            }
            _ => false,
        }
    }

    /// The test, on entry, of whether the check may come to this part.
    fn is_needed(&mut self, ranges: &[Range]) -> Result<String, String> {
        let (mut open, mut test): (Vec<_>, _) = (self.premises.iter().rev().copied().collect(), ALWAYS.to_owned());
        while let Some((node, holds)) = open.pop() {
            let node = node.unparenthesized();
            let operator = node.field(Field::Left).and_then(Node::next_token).map(|token| token.text);
            if self.is_settled(node, ranges) {
                let Operand { value, is_defined, .. } = self.at(Moment::Foresight, node)?;
                test = both(&both(&test, &is_defined), &format!("{}({value})", if holds { "" } else { "!" }));
            } else if operator == Some(if holds { "&&" } else { "||" }) {
                let (left, right) = (node.field(Field::Left), node.field(Field::Right));
                open.extend(right.into_iter().chain(left).map(|part| (part, holds)));
            }
        }
        Ok(test)
    }

    /// A bound or a length, which is also needed on entry.
    fn size_on_entry(&mut self, node: Node<'c, 'c>) -> Result<Operand, String> {
        let shown = spell(node.tokens());
        if self.ranges.iter().any(|range| mentions(node, range.name)) {
            return Err(format!("`old` saves up to `{shown}` on entry, so that cannot use an index"));
        }
        if node.tokens().iter().any(|token| self.subject.is_returned(token.text)) {
            return Err(format!(
                "`old` saves up to `{shown}` on entry, when there is no result; \
                 write it as in forall(i, 0, n, implies(i < result, a[i] == old(b[i])))"
            ));
        }
        self.at(Moment::Foresight, node)
    }

    pub(super) fn old(&mut self, inner: Node<'c, 'c>) -> Result<Code, String> {
        if self.kind != FactKind::Postcondition {
            return Err("a precondition cannot use `old`".into());
        }
        match self.moment {
            Moment::Entry => return Err("`old` cannot be inside another".into()),
            Moment::Foresight => return self.part(inner).map(|it| (format!("({})", it.value), it.is_defined)),
            Moment::Return => {}
        }
        let mut saved = self.at(Moment::Entry, inner)?;
        let ty = self.type_of(inner);
        if self.subject.is_cpp() {
            self.subject.allow_copy(&self.subject.lowered(inner, &self.indices))?;
            if ty.is_obscure(true) {
                saved.is_defined = both(&format!("FOCAL_IS_COPYABLE(({}))", saved.value), &saved.is_defined);
            }
        }
        let ranges: Vec<_> = self.ranges.iter().filter(|range| mentions(inner, range.name)).cloned().collect();
        saved.is_defined = both(&self.is_needed(&ranges)?, &saved.is_defined);
        if ranges.is_empty() {
            return Ok(self.save_value(saved));
        }
        if ty.value_class().is_some() {
            return Err("`old` saves only plain values by index; save the whole container, as in old(all)[i]".into());
        }
        self.save_table(&saved, &ranges)
    }

    fn save_value(&mut self, Operand { value, is_defined, .. }: Operand) -> Code {
        let code = Some((value.clone(), is_defined.clone()));
        let known = self.out.saved.iter().find(|known| known.code == code);
        let name = known.map_or_else(|| self.next_name(), |known| known.name.clone());
        if known.is_none() {
            self.out.saved.push(Saved {
                declaration: format!(
                    "typedef FOCAL_TYPE_OF(({value})) {name}_type; FOCAL_SAVED({name}_type, {name}); \
                     int {name}_outcome = FOCAL_UNDEFINED;"
                ),
                work: attempt(&name, &is_defined, &format!("FOCAL_SAVE({name}, ({value}));")),
                code,
                name: name.clone(),
            });
        }
        (format!("FOCAL_OLD({name})"), format!("FOCAL_WAS_SAVED({name})"))
    }

    fn save_table(
        &mut self,
        Operand { value, is_defined, .. }: &Operand,
        ranges: &[Range<'c>],
    ) -> Result<Code, String> {
        if ranges.len() > MAX_DIMENSIONS {
            return Err(format!("`old` may use at most {MAX_DIMENSIONS} indices"));
        }
        let name = self.next_name();
        let mut declaration = format!(
            "typedef FOCAL_TYPE_OF(({value})) {name}_type; FOCAL_MUST_BE_TRIVIAL({name}_type) \
             {name}_type *{name} = 0; char *{name}_is_set = 0;"
        );
        let (mut measure, mut loops, mut count, mut cell) =
            (String::new(), String::new(), "1".to_owned(), "0".to_owned());
        let mut is_in_table = name.clone();
        for (at, Range { variable, low, high, .. }) in ranges.iter().enumerate() {
            let (from, to) = (self.size_on_entry(*low)?, self.size_on_entry(*high)?);
            let (first, size) = (format!("{name}_first{at}"), format!("{name}_size{at}"));
            declaration += &format!(" focal_index {first} = 0, {size} = 0;");
            measure += &format!(
                "if ({}) {{ {first} = FOCAL_INDEX(({})); {size} = focal_span({first}, FOCAL_INDEX(({}))); }} ",
                both(&from.is_defined, &to.is_defined),
                from.value,
                to.value
            );
            loops += &format!("FOCAL_EACH({variable}, {first}, {first} + {size}) ");
            count = format!("{count} * {size}");
            cell = format!("({cell}) * {size} + ({variable} - {first})");
            is_in_table += &format!(" && (focal_word){variable} - (focal_word){first} < (focal_word){size}");
        }
        let work = format!(
            "{measure} if ({count} <= FOCAL_MAX_SAVED / (focal_index)sizeof *{name}) {{ \
             {name} = ({name}_type *)__builtin_alloca({count} * sizeof *{name} + 1); \
             {name}_is_set = (char *)__builtin_alloca({count} + 1); \
             {loops} if (({name}_is_set[{cell}] = !!({is_defined}))) {{ \
             {name}_type focal_it = ({value}); __builtin_memcpy((void *)({name} + {cell}), (const void *)&focal_it, sizeof focal_it); }} }}"
        );
        let code = (format!("{name}[{cell}]"), format!("FOCAL_IS_KNOWN({is_in_table}) && {name}_is_set[{cell}]"));
        self.out.saved.push(Saved { code: None, name, declaration, work });
        Ok(code)
    }

    /// The operand of `old`, if `argument` of a call of the library's `function` stands for bytes as they were.
    pub(super) fn compared_bytes(&self, function: &str, at: usize, argument: Node<'c, 'c>) -> Option<Node<'c, 'c>> {
        let argument = argument.unparenthesized();
        let is_compared = matches!(function, "memcmp" | "strcmp" | "strncmp") && at < 2;
        if !is_compared || self.moment != Moment::Return || self.subject.form(argument) != Some(Form::Old) {
            return None;
        }
        if let [inner] = arguments(argument)[..] { Some(inner) } else { None }
    }

    /// Gives the copy, and a test that it is long enough. That holds only once `length` is known to be defined.
    pub(super) fn save_bytes(
        &mut self,
        function: &str,
        pointer: Node<'c, 'c>,
        length: Option<Node<'c, 'c>>,
    ) -> Result<Code, String> {
        if self.ranges.iter().any(|range| mentions(pointer, range.name)) {
            return Err(format!("an `old` operand of `{function}` cannot use an index; compare with `forall`"));
        }
        let start = self.at(Moment::Entry, pointer)?;
        let (mut is_defined, name) = (both(&self.is_needed(&[])?, &self.not_null(pointer, &start)), self.next_name());
        let (mut most, mut is_enough) = ("FOCAL_MAX_SAVED + 1".to_owned(), name.clone());
        if let Some(length) = length {
            let (then, now) = (self.size_on_entry(length)?, self.at(Moment::Return, length)?);
            (is_defined, most) = (both(&is_defined, &then.is_defined), then.value);
            is_enough += &format!(" && (focal_word)({}) <= {name}_most", now.value);
        }
        let size = if function == "memcmp" {
            format!("{name}_most")
        } else {
            format!("focal_strnlen(focal_from, {name}_most)")
        };
        let copy = format!(
            "const char *focal_from = (const char *)({}); focal_word focal_size; {name}_most = ({most}); \
             focal_size = {size}; FOCAL_COPY({name}, focal_from, focal_size)",
            start.value
        );
        let code = (name.clone(), format!("FOCAL_WAS_SAVED({name}) && FOCAL_IS_KNOWN({is_enough})"));
        self.out.saved.push(Saved {
            code: None,
            declaration: format!("char *{name} = 0; focal_word {name}_most = 0; int {name}_outcome = FOCAL_UNDEFINED;"),
            work: attempt(&name, &is_defined, &copy),
            name,
        });
        Ok(code)
    }
}
