//! The expressions that a template's arguments and constraints may rest on. Each is kept as a type, as an argument is.

use super::super::ir::{Base, Operation, Type};
use super::super::parse::{Field, Kind, Node};
use super::super::preprocess::evaluate;
use super::{Context, Lowerer};

/// A longer expression is left unknown, which bounds the recursion here and in the resolver.
const MAX_TOKENS: usize = 192;

pub(super) fn operation(symbol: &str, operands: impl IntoIterator<Item = Type>) -> Type {
    Base::Computed(Operation { symbol: symbol.into(), operands: operands.into_iter().collect() }.into()).into()
}

fn integer(literal: &str) -> Option<u64> {
    let digits = literal.trim_end_matches(['u', 'U', 'l', 'L', 'z', 'Z']).replace('\'', "").to_ascii_lowercase();
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, &digits[..]),
        _ => (10, &digits[..]),
    };
    i128::from_str_radix(digits, radix).ok().map(|value| value as u64)
}

/// How many operators and operands a value has.
fn size(value: &Type) -> usize {
    1 + match &value.base {
        Base::Computed(operation) => operation.operands.iter().map(size).sum(),
        Base::Path(path) => path.segments.iter().flat_map(|it| it.args.iter().flatten()).map(size).sum(),
        _ => 0,
    }
}

impl Lowerer<'_> {
    pub(super) fn template_argument(&mut self, node: Node, context: &Context) -> Type {
        if let [name] = node.tokens()
            && let Some(value) = self.local_constants.get(&name.text.into())
        {
            return value.clone();
        }
        match node.kind() {
            Kind::TypeDescriptor
            | Kind::Identifier
            | Kind::TypeIdentifier
            | Kind::QualifiedIdentifier
            | Kind::TemplateFunction
            | Kind::TemplateType => self.type_descriptor(node, &context.inside_same()),
            Kind::True | Kind::False => Base::Constant((node.kind() == Kind::True).into()).into(),
            Kind::NumberLiteral => integer(node.text()).map(Base::Constant).unwrap_or_default().into(),
            Kind::CharLiteral => {
                evaluate(node.tokens()).map(|code| Base::Constant(code as u64)).unwrap_or_default().into()
            }
            _ if node.tokens().len() > MAX_TOKENS => Type::default(),
            _ => self.computed(node, context).unwrap_or_default(),
        }
    }

    /// The value of a C++ constant, unless it is too long or of a form that is not worked out.
    pub(super) fn constant(&mut self, value: Node, context: &Context) -> Option<Box<Type>> {
        let value = (self.cpp && value.tokens().len() <= MAX_TOKENS).then(|| self.template_argument(value, context))?;
        (!matches!(value.base, Base::Unknown)).then(|| value.into())
    }

    /// The resolver knows no locals, so a local constant's value takes its place in template arguments.
    pub(super) fn note_local_constant(&mut self, name: &str, value: Node, context: &Context) {
        let value = self.constant(value, context).filter(|value| size(value) <= MAX_TOKENS);
        self.local_constants.insert(name.into(), value.map(|it| *it).unwrap_or_default());
    }

    /// Joins a declaration's `requires` clause, if `node` has one, to the constraint that it has so far.
    pub(super) fn constrained(
        &mut self,
        so_far: Option<Box<Type>>,
        node: Node,
        context: &Context,
    ) -> Option<Box<Type>> {
        let Some(clause) = node.child(Kind::RequiresClause) else { return so_far };
        let own = clause.children().next().map(|it| self.template_argument(it, context)).unwrap_or_default();
        Some(Box::new(match so_far {
            Some(first) => operation("&&", [*first, own]),
            None => own,
        }))
    }

    fn computed(&mut self, node: Node, context: &Context) -> Option<Type> {
        let mut parts = node.children();
        let symbol = match node.kind() {
            Kind::ParenthesizedExpression | Kind::InitializerList | Kind::ArgumentList => {
                let only = parts.next().filter(|_| parts.next().is_none())?;
                return Some(self.template_argument(only, context));
            }
            Kind::CastExpression => return Some(self.template_argument(node.field(Field::Value)?, context)),
            Kind::CallExpression
                if node.text() == "static_cast" || node.field(Field::Function)?.kind() == Kind::PrimitiveType =>
            {
                return self.computed(node.field(Field::Arguments)?, context);
            }
            // An object of a trait converts to its value.
            Kind::CompoundLiteralExpression if node.field(Field::Value)?.tokens().len() == 2 => {
                return Some(operation("{}", [self.template_argument(node.field(Field::Type)?, context)]));
            }
            Kind::SizeofExpression if node.tokens().get(1)?.text == "(" => "sizeof",
            Kind::ConditionalExpression => "?",
            Kind::ConstraintConjunction => "&&",
            Kind::ConstraintDisjunction => "||",
            Kind::UnaryExpression => node.text(),
            Kind::BinaryExpression => node.field(Field::Left)?.next_token()?.text,
            _ => return None,
        };
        let symbol = match symbol {
            "not" => "!",
            "and" => "&&",
            "or" => "||",
            symbol => symbol,
        };
        Some(operation(symbol, parts.map(|operand| self.template_argument(operand, context))))
    }
}
