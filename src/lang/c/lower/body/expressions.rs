//! Expressions to the nodes of a body.

use super::BodyBuilder;
use crate::lang::c::ir::{Base, Builtin, Entity, Expr, Init, Name, Op, Rare, Resumption, Type};
use crate::lang::c::parse::{FILLER, Field, Kind, Node, UNNAMED};

impl BodyBuilder<'_, '_> {
    /// The arguments in parentheses, or else the one expression.
    pub(super) fn arguments(&mut self, list: Node) {
        match list.kind() {
            Kind::ArgumentList => {
                list.children().filter(|it| it.text() != FILLER).for_each(|argument| self.expression(argument))
            }
            Kind::ParenthesizedExpression | Kind::CommaExpression => {
                let mut rest =
                    list.children().next().filter(|_| list.kind() == Kind::ParenthesizedExpression).or(Some(list));
                while let Some(node) = rest {
                    let (first, more) = if node.kind() == Kind::CommaExpression {
                        (node.field(Field::Left), node.field(Field::Right))
                    } else {
                        (Some(node), None)
                    };
                    first.into_iter().for_each(|argument| self.expression(argument));
                    rest = more;
                }
            }
            _ => self.expression(list),
        }
    }

    pub(super) fn name(&mut self, node: Node) {
        let op = match self.lowerer.path(node, &self.context) {
            Some(path) if path.segments.len() == 1 && !path.rooted && path.last().args.is_none() => {
                Op::Name(path.last().name)
            }
            Some(path) => {
                self.body.paths.push(path);
                Op::Path(self.body.paths.len() as u32 - 1)
            }
            None => Op::Opaque,
        };
        self.leaf(op);
    }

    fn identifier(&mut self, name: &str) {
        self.leaf(match self.local(name) {
            Some(local) => Op::Local(local),
            None if name == "NULL" => Op::Null,
            None => Op::Name(name.into()),
        });
    }

    /// Adds exactly one node, with its operands.
    pub(super) fn expression(&mut self, node: Node) {
        let first = node.tokens().first();
        let field = |field| node.field(field);
        match node.kind() {
            Kind::Identifier => self.identifier(node.text()),
            Kind::QualifiedIdentifier | Kind::TemplateFunction | Kind::OperatorName => self.name(node),
            Kind::This => self.leaf(Op::This),
            Kind::Null => self.leaf(Op::Null),
            Kind::True | Kind::False => self.leaf(Op::Literal(Builtin::Bool)),
            Kind::CharLiteral => self.leaf(Op::Literal(Builtin::Char)),
            Kind::NumberLiteral
                if self.lowerer.cpp
                    && let Some(suffix) = node.text().find('_') =>
            {
                let (digits, suffix) = node.text().split_at(suffix);
                let is_real = number(digits) == Op::Literal(Builtin::Double);
                let value = if is_real { Builtin::LongDouble } else { Builtin::UnsignedLongLong };
                self.suffixed(node, Op::Literal(value), suffix);
            }
            Kind::UserDefinedLiteral => {
                let value = if node.text().ends_with('"') { Op::Text } else { Op::Literal(Builtin::Char) };
                self.suffixed(node, value, node.tokens().last().map_or("", |suffix| suffix.text));
            }
            Kind::CoAwaitExpression => self.resumption(Resumption::Await, node),
            Kind::GenericExpression => self.generic(node),
            Kind::NumberLiteral => self.leaf(number(node.text())),
            Kind::StringLiteral | Kind::ConcatenatedString => self.text(node.text()),
            Kind::SizeofExpression if self.lowerer.keeps_all => _ = self.node(Op::Size, None, field(Field::Value)),
            Kind::SizeofExpression => self.leaf(Op::Literal(Builtin::UnsignedLong)),
            Kind::ParenthesizedExpression | Kind::ParameterPackExpansion if node.children().count() == 1 => {
                node.children().for_each(|inner| self.expression(inner));
            }
            Kind::CommaExpression => _ = self.node(Op::Sequence, None, node.children()),
            Kind::ConditionalExpression => {
                let at = self.open(Op::Conditional, None);
                let condition = self.open(Op::Opaque, None);
                field(Field::Condition).into_iter().for_each(|it| self.condition(it, Builtin::Bool));
                self.close(condition);
                [field(Field::Consequence).or(field(Field::Condition)), field(Field::Alternative)]
                    .into_iter()
                    .flatten()
                    .for_each(|it| self.expression(it));
                self.close(at);
            }
            Kind::CompoundStatement => self.block_value(node),
            Kind::FieldExpression => {
                let (Some(object), Some(member)) = (field(Field::Argument), field(Field::Field)) else {
                    return self.leaf(Op::Opaque);
                };
                let is_arrow = object.next_token().is_some_and(|token| token.text == "->");
                let at = self.open(
                    if is_arrow { Op::Arrow } else { Op::Dot },
                    object.next_token().filter(|_| self.lowerer.cpp && is_arrow),
                );
                self.expression(object);
                self.name(member);
                self.close(at);
            }
            Kind::CallExpression => self.call(node),
            Kind::CastExpression => self.cast(node),
            Kind::CompoundLiteralExpression
                if node.text() == UNNAMED
                    && let Some(list) = field(Field::Value) =>
            {
                self.expression(list)
            }
            Kind::CompoundLiteralExpression | Kind::NewExpression => {
                let ty =
                    field(Field::Type).map(|ty| self.lowerer.type_descriptor(ty, &self.context)).unwrap_or_default();
                let ty = self.add_type(ty);
                let is_new = node.kind() == Kind::NewExpression;
                let outer = self.open(Op::Sequence, None);
                field(Field::Placement)
                    .into_iter()
                    .chain(field(Field::Declarator))
                    .for_each(|part| _ = self.node(Op::Opaque, None, part.children()));
                let at = self.open(if is_new { Op::New(ty) } else { Op::Braced(ty) }, first);
                field(Field::Arguments)
                    .or(field(Field::Value))
                    .into_iter()
                    .for_each(|arguments| self.arguments(arguments));
                self.close(at);
                self.close(outer);
            }
            Kind::DeleteExpression => _ = self.node(Op::Delete, first, node.children()),
            Kind::InitializerList => {
                let at = self.node(Op::List, first.filter(|_| self.lowerer.cpp), node.children());
                // Tables of numbers can be huge.
                let is_literal = |it: &Expr| {
                    matches!(
                        it.op,
                        Op::Literal(_) | Op::Zero | Op::Null | Op::Text | Op::List | Op::Opaque | Op::Designated(_)
                    )
                };
                if (!self.lowerer.cpp || self.body.nodes.len() - at > 64)
                    && self.body.nodes[at..].iter().all(is_literal)
                {
                    self.truncate(at);
                    self.leaf(Op::List);
                }
            }
            Kind::InitializerPair => {
                let designators = node.fields(Field::Designator).map(|it| {
                    it.descendants().find(|it| it.kind() == Kind::FieldIdentifier).filter(|_| it.text() != "[")
                });
                let opened: Vec<_> = designators
                    .map(|name| self.open(Op::Designated(name.map_or("", Node::text).into()), None))
                    .collect();
                match field(Field::Value) {
                    Some(value) => self.expression(value),
                    None => self.leaf(Op::Opaque),
                }
                opened.into_iter().for_each(|at| self.close(at));
            }
            Kind::LambdaExpression => self.lambda(node),
            Kind::AssignmentExpression
            | Kind::BinaryExpression
            | Kind::UnaryExpression
            | Kind::PointerExpression
            | Kind::UpdateExpression
            | Kind::SubscriptExpression => self.operator(node),
            _ => {
                let at = self.open(Op::Opaque, None);
                node.children().for_each(|child| self.statement(child));
                self.close(at);
            }
        }
    }

    /// A wide string is a cast to its type.
    fn text(&mut self, literal: &str) {
        let character = match literal.as_bytes() {
            _ if !self.lowerer.cpp => return self.leaf(Op::Text),
            [b'L', ..] => Builtin::Int,
            [b'U', ..] => Builtin::Unsigned,
            [b'u', b'"' | b'R', ..] => Builtin::UnsignedShort,
            _ => return self.leaf(Op::Text),
        };
        let ty = self.add_type(Type { pointers: 1, dimensions: 1, is_const: true, ..Base::Builtin(character).into() });
        self.leaf(Op::Cast(ty));
    }

    fn suffixed(&mut self, literal: Node, value: Op, suffix: &str) {
        let at = self.open(Op::Suffix(format!("operator \"\" {suffix}").into()), literal.tokens().first());
        self.leaf(value);
        self.close(at);
    }

    fn generic(&mut self, node: Node) {
        let (at, mut parts) = (self.open(Op::Generic, None), node.children());
        match parts.next() {
            Some(control) => self.expression(control),
            None => self.leaf(Op::Opaque),
        }
        while let Some((written, value)) = parts.next().zip(parts.next()) {
            let ty = self.lowerer.type_descriptor(written, &self.context);
            let ty = (written.text() != "default").then(|| self.add_type(ty));
            self.node(Op::Association(ty), None, [value]);
        }
        self.close(at);
    }

    /// A value for the type that is `written`, whose parameters pick among the overloads of a function's name.
    pub(super) fn expression_for(&mut self, written: Option<Node>, value: Node) {
        let is_name = matches!(value.kind(), Kind::Identifier | Kind::QualifiedIdentifier) || value.text() == "&";
        let declarator = written.filter(|_| is_name && self.lowerer.cpp);
        let list = declarator.and_then(|it| it.descendants().find(|it| it.kind() == Kind::ParameterList));
        let Some(list) = list else { return self.expression(value) };
        let at = self.open(Op::Overload, None);
        self.expression(value);
        for param in self.lowerer.parameters(Some(list), &self.context).0 {
            let ty = self.add_type(param.ty);
            self.leaf(Op::Cast(ty));
        }
        self.close(at);
    }

    /// One node for an operand whose value does not matter.
    fn unwanted(&mut self, node: Option<Node>) {
        let at = self.open(Op::Opaque, None);
        node.into_iter().for_each(|node| self.statement(node));
        self.close(at);
    }

    /// GNU's `({ ...; value; })`.
    fn block_value(&mut self, node: Node) {
        let (scope, at) = (self.visible.len(), self.open(Op::Sequence, None));
        let mut statements = node.children().peekable();
        while let Some(statement) = statements.next() {
            match statement
                .children()
                .next()
                .filter(|_| statements.peek().is_none() && statement.kind() == Kind::ExpressionStatement)
            {
                Some(value) => self.expression(value),
                None => self.statement(statement),
            }
        }
        self.close(at);
        self.visible.truncate(scope);
    }

    fn call(&mut self, node: Node) {
        let (Some(callee), Some(arguments)) = (node.field(Field::Function), node.field(Field::Arguments)) else {
            return self.leaf(Op::Opaque);
        };
        let is_named_cast = matches!(callee.text(), "static_cast" | "dynamic_cast" | "const_cast" | "reinterpret_cast")
            && callee.kind() == Kind::TemplateFunction;
        let cast_to = if is_named_cast {
            callee.field(Field::Arguments).and_then(|list| list.children().next())
        } else {
            Some(callee).filter(|it| it.kind() == Kind::PrimitiveType)
        };
        let inner = callee.unparenthesized();
        let op = match cast_to {
            Some(ty) => {
                let ty = self.lowerer.type_descriptor(ty, &self.context);
                Op::Cast(self.add_type(ty))
            }
            None if callee.kind() == Kind::ParenthesizedExpression && inner.kind() == Kind::Identifier => {
                Op::CallOrCast
            }
            None => Op::Call,
        };
        let at =
            self.open(op, inner.field(Field::Field).map_or(inner.tokens().first(), |member| member.tokens().first()));
        match (cast_to, arguments.children().next()) {
            (Some(ty), Some(value)) if is_named_cast => self.expression_for(ty.field(Field::Declarator), value),
            (Some(_), _) => self.arguments(arguments),
            (None, _) => {
                self.expression(callee);
                self.arguments(arguments);
            }
        }
        self.close(at);
    }

    fn cast(&mut self, node: Node) {
        let (Some(ty), Some(value)) = (node.field(Field::Type), node.field(Field::Value)) else {
            return self.leaf(Op::Opaque);
        };
        let at = if is_cast_or_call(node) {
            let at = self.open(Op::CallOrCast, ty.tokens().first());
            self.identifier(ty.text());
            self.arguments(value);
            at
        } else {
            let to = self.lowerer.type_descriptor(ty, &self.context);
            let to = self.add_type(to);
            let at = self.open(Op::Cast(to), node.tokens().first().filter(|_| self.lowerer.cpp));
            self.expression_for(ty.field(Field::Declarator), value);
            at
        };
        self.close(at);
    }

    fn operator(&mut self, node: Node) {
        let Some(first) = node.children().next() else { return self.leaf(Op::Opaque) };
        let is_prefix = first.span().start > node.span().start;
        let token = if is_prefix { node.tokens().first() } else { first.next_token() };
        let symbol = match token.map_or("", |token| token.text) {
            "[" => "[]",
            "and" => "&&",
            "or" => "||",
            "not" => "!",
            symbol => symbol,
        };
        let may_give_pointer =
            matches!(symbol, "[]" | "=" | "*" | "&" | "+" | "-") || node.kind() == Kind::UpdateExpression;
        if !self.lowerer.cpp && !may_give_pointer {
            return self.unwanted(Some(node));
        }
        let is_postfix = node.kind() == Kind::UpdateExpression && !is_prefix;
        let at = self.open(
            if is_postfix { Op::Postfix(symbol.into()) } else { Op::Operator(symbol.into()) },
            token.filter(|_| self.lowerer.cpp || symbol == "="),
        );
        for operand in node.children() {
            match operand.role() {
                Field::Indices => operand.children().for_each(|index| self.expression(index)),
                Field::Index => self.unwanted(Some(operand)),
                _ => self.expression(operand),
            }
        }
        self.close(at);
    }

    fn lambda(&mut self, node: Node) {
        self.lowerer.add(Name::default(), Entity::Lambda, node.tokens(), &self.context, Rare::default(), "lambda");
        let (scope, at) = (self.visible.len(), self.open(Op::Lambda, None));
        let captures =
            node.children().take(1).flat_map(Node::children).filter(|it| it.kind() == Kind::LambdaCaptureInitializer);
        for capture in captures {
            self.variable(
                capture,
                capture.field(Field::Left),
                Base::Auto.into(),
                capture.field(Field::Right),
                Some(Init::Copy),
            );
        }
        node.field(Field::Declarator)
            .and_then(|it| it.field(Field::Parameters))
            .into_iter()
            .for_each(|list| self.parameters(list));
        // A written return type comes first, as if it were returned.
        let trailing = node.field(Field::Declarator).and_then(|it| it.child(Kind::TrailingReturnType));
        let mut result = None;
        if let Some(written) = trailing.and_then(|it| it.children().next()) {
            let ty = self.lowerer.type_descriptor(written, &self.context);
            let (ty, yielded) = (self.add_type(ty), self.open(Op::Yield, None));
            self.leaf(Op::Cast(ty));
            self.close(yielded);
            result = Some(ty);
        }
        self.lambdas.push(result);
        node.field(Field::Body).into_iter().for_each(|block| self.statement(block));
        self.lambdas.pop();
        self.close(at);
        self.visible.truncate(scope);
    }
}

/// The parser cannot tell `(type)(x)` from `(function)(x)`.
pub(super) fn is_cast_or_call(cast: Node) -> bool {
    cast.field(Field::Type).is_some_and(|ty| ty.tokens().len() == 1 && ty.child(Kind::TypeIdentifier).is_some())
        && cast.field(Field::Value).is_some_and(|value| value.kind() == Kind::ParenthesizedExpression)
}

fn number(text: &str) -> Op {
    let lower = text.to_ascii_lowercase();
    let is_hex = lower.starts_with("0x");
    let suffix = lower.trim_start_matches(|c: char| !matches!(c, 'u' | 'l'));
    Op::Literal(match (suffix.contains('u'), suffix.matches('l').count()) {
        _ if text == "0" => return Op::Zero,
        _ if !is_hex && lower.contains(['.', 'e']) => {
            if lower.ends_with('f') {
                Builtin::Float
            } else {
                Builtin::Double
            }
        }
        (false, 0) => Builtin::Int,
        (true, 0) => Builtin::Unsigned,
        (false, 1) => Builtin::Long,
        (true, 1) => Builtin::UnsignedLong,
        (false, _) => Builtin::LongLong,
        (true, _) => Builtin::UnsignedLongLong,
    })
}
