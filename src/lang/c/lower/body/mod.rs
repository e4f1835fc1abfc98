//! Statements to a [`Body`]. Control flow is dropped, and so is what can neither call nor store.

mod expressions;

use super::super::ir::{Base, Body, Builtin, Expr, Init, Local, Name, Op, Param, Reference, Resumption, Type};
use super::super::keywords::{is_keyword, is_tag_word};
use super::super::lex::Class;
use super::super::parse::{Field, Kind, Node};
use super::super::preprocess::Token;
use super::{Context, Lowerer};
use crate::base::shrink;
use expressions::is_cast_or_call;

pub(super) struct BodyBuilder<'b, 'l> {
    lowerer: &'b mut Lowerer<'l>,
    context: Context,
    body: Body,
    /// The locals in scope, innermost last.
    visible: Vec<(Name, u32)>,
    /// The lambdas that are open, each with its written result among the body's types.
    lambdas: Vec<Option<u32>>,
    /// The line of the last token that was asked for, since most share one.
    line: u32,
    is_function: bool,
}

impl<'b, 'l> BodyBuilder<'b, 'l> {
    pub fn new(lowerer: &'b mut Lowerer<'l>, context: Context) -> Self {
        Self {
            lowerer,
            context,
            body: Body::default(),
            visible: Vec::new(),
            lambdas: Vec::new(),
            line: 0,
            is_function: false,
        }
    }

    pub fn with_parameters(mut self, params: &[Param]) -> Self {
        params.iter().for_each(|param| _ = self.declare(param.name, param.ty.clone(), Init::Parameter));
        self
    }

    pub fn function(mut self, params: &[Param], definition: Node, block: Node) -> Body {
        self.is_function = true;
        let outer_constants = std::mem::take(&mut self.lowerer.local_constants);
        self = self.with_parameters(params);
        self.explicit_object(definition);
        definition.child(Kind::FieldInitializerList).into_iter().chain([block]).for_each(|node| self.statement(node));
        let mut seen: foldhash::HashSet<_> =
            self.body.locals.iter().map(|local| (local.name.as_str(), false)).collect();
        let tokens = definition.all_tokens();
        for (at, name) in tokens.iter().enumerate().filter(|(_, it)| it.class == Class::Word && !is_keyword(it.text)) {
            let text = |at: usize| tokens.get(at).map_or("", |token| token.text);
            let before = text(at.wrapping_sub(1));
            let mention = (name.text, is_tag_word(before) && !self.lowerer.cpp);
            if text(at + 1) != "(" && !matches!(before, "." | "->" | "goto") && seen.insert(mention) {
                self.body.mentions.push((mention.0.into(), mention.1));
            }
        }
        shrink(&mut self.body.mentions);
        self.lowerer.local_constants = outer_constants;
        self.finish()
    }

    /// Declares the `self` of `f(this T& self)` as `auto& self = *this`.
    fn explicit_object(&mut self, definition: Node) {
        let head = definition.field(Field::Declarator).into_iter().flat_map(Node::descendants);
        let list = head
            .filter(|it| it.kind() == Kind::ParameterList)
            .take(1)
            .find(|it| self.lowerer.cpp && it.children().next().is_some_and(|first| first.text() == "this"));
        let Some(object) =
            list.and_then(|list| self.lowerer.parameters(Some(list), &self.context).0.into_iter().next())
        else {
            return;
        };
        let local = self.declare(object.name, Type { reference: Reference::Lvalue, ..Base::Auto.into() }, Init::Copy);
        let opened = [self.open(Op::Declare(local), None), self.open(Op::Operator("*".into()), None)];
        self.leaf(Op::This);
        opened.into_iter().for_each(|at| self.close(at));
        self.body.locals[local as usize].node = Some(opened[0] as u32);
    }

    /// The assignment of `value` to the variable `name`, unless it holds nothing but literals and gives no type.
    pub fn initializer(mut self, name: Name, value: Node, gives_type: bool) -> Option<Body> {
        let at = self.open(Op::Initialize, value.tokens().first());
        self.leaf(Op::Name(name));
        self.arguments(value);
        self.close(at);
        let matters = |expr: &Expr| {
            matches!(expr.op, Op::Name(_) | Op::Path(_) | Op::New(_) | Op::Lambda | Op::Braced(_) | Op::Suffix(_))
        };
        (gives_type || self.body.nodes[2..].iter().any(matters)).then(|| self.finish())
    }

    pub fn value(mut self, value: Node) -> Body {
        self.expression(value);
        self.finish()
    }

    fn finish(mut self) -> Body {
        shrink(&mut self.body.nodes);
        shrink(&mut self.body.locals);
        shrink(&mut self.body.types);
        shrink(&mut self.body.via);
        shrink(&mut self.body.paths);
        self.body
    }

    fn leaf(&mut self, op: Op) {
        self.body.nodes.push(Expr { op, size: 1, line: self.line });
    }

    /// Starts a node whose operands follow. `site` is the token that a call from it would be reported at.
    fn open(&mut self, op: Op, site: Option<&Token>) -> usize {
        let at = self.body.nodes.len();
        if let Some(token) = site {
            self.line = self.lowerer.origins.line(token.file, token.offset);
            self.body
                .via
                .extend(self.lowerer.origins.invocation(token).map(|invocation| (at as u32, invocation.name.into())));
        }
        self.leaf(op);
        at
    }

    fn close(&mut self, at: usize) {
        self.body.nodes[at].size = (self.body.nodes.len() - at) as u32;
    }

    fn node<'s, 'a: 's>(
        &mut self,
        op: Op,
        site: Option<&Token>,
        operands: impl IntoIterator<Item = Node<'s, 'a>>,
    ) -> usize {
        let at = self.open(op, site);
        operands.into_iter().for_each(|operand| self.expression(operand));
        self.close(at);
        at
    }

    fn truncate(&mut self, at: usize) {
        self.body.nodes.truncate(at);
        self.body.via.truncate(self.body.via.partition_point(|via| (via.0 as usize) < at));
    }

    /// Whether the nodes from `at` on could call or store a function. In C++ any operator could.
    fn has_effect(&self, at: usize) -> bool {
        self.body.nodes[at..].iter().any(|expr| match expr.op {
            Op::Operator(symbol) => self.lowerer.cpp || symbol == "=",
            Op::Postfix(_) | Op::Arrow | Op::Cast(_) => self.lowerer.cpp,
            Op::Call | Op::CallOrCast | Op::New(_) | Op::Braced(_) | Op::Delete | Op::Declare(_) | Op::Lambda => true,
            Op::Coroutine(..) | Op::Suffix(_) => true,
            _ => false,
        })
    }

    fn declare(&mut self, name: Name, ty: Type, init: Init) -> u32 {
        let local = self.body.locals.len() as u32;
        self.body.locals.push(Local { name, ty, init, node: None, is_static: false });
        self.visible.push((name, local));
        local
    }

    fn local(&self, name: &str) -> Option<u32> {
        self.visible.iter().rfind(|visible| visible.0.as_str() == name).map(|visible| visible.1)
    }

    fn add_type(&mut self, ty: Type) -> u32 {
        self.body.types.push(ty);
        self.body.types.len() as u32 - 1
    }

    fn statement(&mut self, node: Node) {
        let scope = self.visible.len();
        match node.kind() {
            Kind::Declaration => return self.declaration(node),
            Kind::TypeDefinition
            | Kind::AliasDeclaration
            | Kind::UsingDeclaration
            | Kind::NamespaceAliasDefinition
            | Kind::StructSpecifier
            | Kind::ClassSpecifier
            | Kind::UnionSpecifier
            | Kind::EnumSpecifier
            | Kind::TemplateDeclaration => self.lowerer.item(node, &self.context),
            // A nested function is most often a loop macro that is defined nowhere.
            Kind::FunctionDefinition => node.field(Field::Body).into_iter().for_each(|block| self.statement(block)),
            Kind::ReturnStatement => {
                let at = self.node(
                    if self.lambdas.is_empty() { Op::Return } else { Op::Yield },
                    node.tokens().first(),
                    node.children(),
                );
                if !self.lowerer.cpp
                    && self.body.nodes[at + 1..]
                        .iter()
                        .all(|it| matches!(it.op, Op::Opaque | Op::Zero | Op::Null | Op::Literal(_)))
                {
                    self.truncate(at);
                }
            }
            Kind::CoReturnStatement => self.resumption(Resumption::Return, node),
            Kind::CoYieldStatement => self.resumption(Resumption::Yield, node),
            Kind::ForRangeLoop => {
                node.field(Field::Initializer).into_iter().for_each(|it| self.statement(it));
                let base = self.lowerer.specified_type(node, &self.context);
                self.variable(node, node.field(Field::Declarator), base, node.field(Field::Right), Some(Init::Element));
                node.field(Field::Body).into_iter().for_each(|it| self.statement(it));
            }
            Kind::ParameterList => return self.parameters(node),
            Kind::FieldInitializer => {
                let at = self.open(Op::Initialize, node.tokens().first());
                let mut parts = node.children();
                parts.next().into_iter().for_each(|name| self.name(name));
                parts.for_each(|arguments| self.arguments(arguments));
                self.close(at);
            }
            Kind::IfStatement
            | Kind::WhileStatement
            | Kind::ForStatement
            | Kind::DoStatement
            | Kind::SwitchStatement => {
                let to = if node.kind() == Kind::SwitchStatement { Builtin::Int } else { Builtin::Bool };
                for child in node.children() {
                    if child.role() == Field::Condition { self.condition(child, to) } else { self.statement(child) }
                }
            }
            Kind::CompoundStatement | Kind::CatchClause => {
                node.children().for_each(|child| self.statement(child));
            }
            Kind::Other
            | Kind::Error
            | Kind::ExpressionStatement
            | Kind::CaseStatement
            | Kind::LabeledStatement
            | Kind::ElseClause
            | Kind::ConditionClause
            | Kind::FieldInitializerList
            | Kind::ThrowStatement
            | Kind::CommaExpression
            | Kind::GotoStatement => {
                return node.children().for_each(|child| self.statement(child));
            }
            _ if self.lowerer.cpp => {
                let at = self.body.nodes.len();
                self.expression(node);
                if !self.lowerer.keeps_all && !self.has_effect(at) {
                    self.truncate(at);
                }
            }
            _ => self.effects(node),
        }
        self.visible.truncate(scope);
    }

    fn resumption(&mut self, kind: Resumption, node: Node) {
        // A lambda that writes no result cannot be a coroutine.
        let result = self.lambdas.last().copied().flatten();
        self.node(Op::Coroutine(kind, result), node.tokens().first(), node.children());
    }

    /// C++ converts a condition `to` a `bool` or an integer, which may be a call.
    fn condition(&mut self, node: Node, to: Builtin) {
        match node.kind() {
            _ if !self.lowerer.cpp => self.statement(node),
            Kind::ConditionClause => {
                for part in node.children() {
                    if part.role() == Field::Value { self.condition(part, to) } else { self.statement(part) }
                }
            }
            Kind::BinaryExpression if is_logical(node) => self.statement(node),
            Kind::UnaryExpression | Kind::Error => self.statement(node),
            kind => {
                let declared = self.body.locals.len() as u32;
                if kind == Kind::Declaration {
                    self.statement(node);
                }
                let to = self.add_type(Base::Builtin(to).into());
                let at = self.open(Op::Cast(to), node.tokens().first());
                match self.visible.last() {
                    _ if kind != Kind::Declaration => self.expression(node),
                    Some(&(_, local)) if local >= declared => self.leaf(Op::Local(local)),
                    _ => self.leaf(Op::Opaque),
                }
                self.close(at);
            }
        }
    }

    /// Lowers only the calls and stores in a C expression whose value does not matter.
    fn effects(&mut self, node: Node) {
        match node.kind() {
            Kind::SizeofExpression | Kind::TypeDescriptor => {}
            Kind::CompoundStatement => self.statement(node),
            Kind::CallExpression | Kind::CompoundLiteralExpression | Kind::GenericExpression => self.expression(node),
            Kind::CastExpression if is_cast_or_call(node) => self.expression(node),
            Kind::AssignmentExpression if is_store(node) => self.expression(node),
            _ => node.children().for_each(|child| self.effects(child)),
        }
    }

    fn parameters(&mut self, list: Node) {
        let (params, ..) = self.lowerer.parameters(Some(list), &self.context);
        params.into_iter().for_each(|param| _ = self.declare(param.name, param.ty, Init::Parameter));
    }

    /// The type of the local that a declaration's `decltype` names, which the lowerer cannot see.
    fn type_of_local(&self, declaration: Node) -> Option<Type> {
        let named = declaration.field(Field::Type).filter(|ty| ty.kind() == Kind::Decltype)?.children().next()?;
        let local = self.local(named.text()).filter(|_| named.kind() == Kind::Identifier)?;
        Some(self.body.locals[local as usize].ty.clone())
    }

    fn declaration(&mut self, node: Node) {
        let base = self.type_of_local(node).unwrap_or_else(|| self.lowerer.specified_type(node, &self.context));
        for declarator in node.fields(Field::Declarator) {
            self.variable(node, Some(declarator), base.clone(), node.field(Field::Value), None);
        }
    }

    fn variable(&mut self, node: Node, declarator: Option<Node>, base: Type, value: Option<Node>, init: Option<Init>) {
        let written = declarator.and_then(|it| it.field(Field::Declarator));
        let arrays = std::iter::successors(declarator, |it| it.field(Field::Declarator));
        for length in arrays.filter(|it| it.kind() == Kind::ArrayDeclarator).flat_map(Node::children) {
            if length.role() != Field::Declarator && length.descendants().any(|it| it.kind() == Kind::CallExpression) {
                self.statement(length);
            }
        }
        let declarator = self.lowerer.declarator(declarator, base, &self.context);
        let Some(name) = declarator.name else { return };
        let specified =
            |word| node.children().take(3).any(|child| child.role() == Field::Other && child.text() == word);
        if declarator.parameters.is_some() || specified("extern") {
            return;
        }
        let value = declarator.value.or(value);
        let copied =
            value.is_some_and(|value| node.tokens_before(value).last().is_some_and(|before| before.text == "="));
        let at = self.open(Op::Opaque, name.tokens().first());
        match value {
            Some(value) if copied => self.expression_for(written, value),
            Some(value) if init.is_some() => self.expression(value),
            Some(value) => self.arguments(value),
            None => {}
        }
        self.close(at);
        let is_constant =
            self.lowerer.cpp && (specified("constexpr") || specified("const")) && declarator.ty.pointers == 0;
        if let Some(value) = value.filter(|_| is_constant && self.is_function) {
            self.lowerer.note_local_constant(name.text(), value, &self.context);
        }
        let is_plain = matches!(declarator.ty.base, Base::Builtin(_)) && declarator.ty.pointers == 0;
        let local = self.declare(
            name.text().into(),
            declarator.ty,
            init.unwrap_or(if copied { Init::Copy } else { Init::Direct }),
        );
        self.body.locals[local as usize].is_static = specified("static");
        if !self.lowerer.cpp && (value.is_none() || is_plain) && !self.has_effect(at) {
            return self.truncate(at);
        }
        self.body.nodes[at].op = Op::Declare(local);
        self.body.locals[local as usize].node = Some(at as u32);
        for (position, part) in
            (0u8..=255).zip(name.children().filter(|_| name.kind() == Kind::StructuredBindingDeclarator))
        {
            self.declare(part.text().into(), Base::Auto.into(), Init::Binding(local, position));
        }
    }
}

/// Whether an assignment could store a function's address.
fn is_store(assignment: Node) -> bool {
    let is_plain =
        assignment.field(Field::Left).and_then(Node::next_token).is_some_and(|operator| operator.text == "=");
    let value = assignment.field(Field::Right).map(|value| value.unparenthesized());
    let is_arithmetic = |value: Node| value.kind() == Kind::BinaryExpression && value.text() != "(";
    is_plain
        && value.is_some_and(|value| {
            !is_arithmetic(value)
                && !matches!(
                    value.kind(),
                    Kind::NumberLiteral
                        | Kind::Null
                        | Kind::True
                        | Kind::False
                        | Kind::StringLiteral
                        | Kind::CharLiteral
                        | Kind::UnaryExpression
                        | Kind::SizeofExpression
                )
        })
}

/// Whether it is `&&` or `||`. Any other operator may give an object, as in `if (mode & Read)`.
fn is_logical(operation: Node) -> bool {
    let symbol = operation.field(Field::Left).and_then(Node::next_token);
    symbol.is_some_and(|it| matches!(it.text, "&&" | "||" | "and" | "or"))
}
