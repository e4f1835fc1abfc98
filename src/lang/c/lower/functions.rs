//! Functions' signatures.

use super::super::ir::{Base, Entity, Function, Name, Param, Rare, Reference, Role, Traits};
use super::super::keywords;
use super::super::parse::{Field, Kind, Node, UNNAMED, spell};
use super::super::preprocess::Token;
use super::body::BodyBuilder;
use super::types::Declarator;
use super::{Context, Lowerer};

impl Lowerer<'_> {
    pub(super) fn function(&mut self, node: Node, name: Name, declarator: Declarator, rare: Rare, context: &Context) {
        let Some(head) = declarator.parameters else { return };
        let list = head.field(Field::Parameters);
        let qualifiers = list.map_or(&[][..], |list| head.tokens_after(list));
        let qualified = |word| qualifiers.iter().take_while(|token| token.text != "->").any(|token| token.text == word);
        let (mut params, mut required, variadic) = self.parameters(list, context);
        let types: Vec<_> = params.iter().map(|param| param.spelt.as_str()).collect();
        // An explicit object parameter takes no argument, and says what a qualifier would.
        let object = params.first().is_some_and(|first| first.spelt.starts_with("this ")).then(|| params.remove(0).ty);
        required = required.saturating_sub(object.is_some().into());
        let is_deduced = |name: Name| context.template.iter().flatten().any(|param| param.name == name);
        let takes_const = object.as_ref().is_some_and(|it| it.is_const || it.reference == Reference::None);
        let takes_rvalue = object.is_some_and(|it| {
            it.reference == Reference::Rvalue && matches!(it.base, Base::Name(name) if !is_deduced(name))
        });
        let Base::Function(mut returns) = declarator.ty.base else { return };
        let trailing = head.child(Kind::TrailingReturnType).and_then(|it| it.children().next());
        if let Some(trailing) = trailing {
            *returns = self.type_descriptor(trailing, &context.inside_same());
        }
        let role = match declarator.name {
            _ if name.starts_with('~') => Role::Destructor,
            Some(name) if name.descendants().any(|it| it.kind() == Kind::OperatorCast) => Role::Conversion,
            _ if node.field(Field::Type).is_none() && self.cpp => Role::Constructor,
            _ => Role::Ordinary,
        };
        let before_name = declarator.name.map_or(&[][..], |name| node.tokens_before(name));
        let written = trailing.map_or(before_name, Node::tokens);
        let has_operand = written.iter().any(|it| it.text == "decltype");
        let is_kept = |it: &&Token| is_part_of_type(it.text) || has_operand && it.text == "(";
        let returned: Vec<_> = written.iter().filter(is_kept).copied().collect();
        let ends_with = |word| node.tokens().iter().rev().skip(1).map(|it| it.text).take(2).eq([word, "="]);
        let own = context.own
            | Traits::CONST.when(qualified("const") || takes_const)
            | Traits::RVALUE.when(qualified("&&") || takes_rvalue)
            | Traits::VIRTUAL.when(qualified("override") || qualified("final"))
            | Traits::PURE.when(ends_with("0"))
            | Traits::GENERATED.when(ends_with("default") || ends_with("delete"))
            | Traits::BROKEN.when(node.descendants().any(|it| it.kind() == Kind::Error));
        let body_node = block_of(node);
        let written_name = declarator
            .name
            .map(|name| spell(name.tokens()))
            .filter(|written| written.contains('<'))
            .unwrap_or_default();
        let marks = [
            (qualified("const"), "const"),
            (qualified("&&"), "&&"),
            (variadic, "..."),
            (body_node.is_none() && !own.has(Traits::PURE), ";"),
        ];
        let marks: String = marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        let identity = format!("{written_name}({}){marks}", types.join(","));
        let function = Function {
            role,
            returns: *returns,
            returns_spelt: spell(&returned).into(),
            params: params.clone().into(),
            required,
            variadic,
            body: None,
        };
        let rare = Rare { constraint: self.constrained(context.constraint.clone(), head, context), ..rare };
        let context = Context { own, ..context.clone() };
        let at = self.add(name, Entity::Function(function.into()), node.tokens(), &context, rare, &identity);
        let Some((at, body_node)) = at.zip(body_node) else { return };
        let body = BodyBuilder::new(self, context.inside(at)).function(&params, node, body_node);
        if let Entity::Function(function) = &mut self.decls[at as usize].entity {
            function.body = Some(body);
        }
    }

    /// The parameters, how many are required, and whether more may follow.
    pub(super) fn parameters(&mut self, list: Option<Node>, context: &Context) -> (Vec<Param>, u16, bool) {
        let (mut params, mut required) = (Vec::new(), 0);
        let mut variadic =
            list.is_some_and(|list| list.tokens().iter().rev().nth(1).is_some_and(|last| last.text == "..."));
        let context = context.inside_same();
        let is_parameter = |node: &Node| match node.kind() {
            Kind::ParameterDeclaration => node.tokens().len() > 1 || node.text() != "void",
            kind => matches!(kind, Kind::OptionalParameterDeclaration | Kind::VariadicParameterDeclaration),
        };
        for node in list.iter().flat_map(|list| list.children()).filter(is_parameter) {
            let declarator = node.field(Field::Declarator);
            let base = self.specified_type(node, &context);
            let Declarator { name, ty, .. } = self.declarator(declarator, base, &context);
            let before = node.field(Field::Declarator).map_or(node.tokens(), |first| node.tokens_before(first));
            let is_name = |token: &&Token| name.is_some_and(|name| std::ptr::eq(*token, &name.tokens()[0]));
            let spelt: Vec<_> = before
                .iter()
                .take_while(|it| it.text != "=")
                .chain(declarator.map_or(&[][..], Node::tokens))
                .filter(|it| !is_name(it))
                .copied()
                .collect();
            let name = name.map(Node::text).filter(|name| *name != UNNAMED).unwrap_or_default();
            params.push(Param { name: name.into(), ty, spelt: spell(&spelt).into() });
            variadic |= node.kind() == Kind::VariadicParameterDeclaration;
            if node.kind() == Kind::ParameterDeclaration {
                required = params.len() as u16;
            }
        }
        (params, required, variadic)
    }
}

pub(super) fn block_of<'s, 'a>(definition: Node<'s, 'a>) -> Option<Node<'s, 'a>> {
    definition.field(Field::Body).or(definition.children().last().filter(|last| last.text() == "try"))
}

fn is_part_of_type(word: &str) -> bool {
    word == "const" || !(keywords::is_specifier(word) || word == "(" || word.starts_with('"'))
}
