//! Syntax trees to declarations. `types` reads types and declarators, `functions` signatures, and `body` what functions do.

mod body;
mod constants;
mod functions;
mod types;

use super::ir::{self, Base, Body, Decl, Entity, Name, Path, Rare, Span, Tag, TemplateParam, Traits, Type};
use super::parse::{Field, Kind, Node, spell};
use super::preprocess::{Invocation, Token};
use crate::base::model::SymbolId;
use crate::base::source::FileId;

use body::BodyBuilder;
pub(super) use types::standard_integer;

/// What lowering needs to know of where tokens came from.
pub(super) trait Origins {
    fn line(&self, file: FileId, offset: u32) -> u32;
    fn invocation(&self, token: &Token) -> Option<&Invocation<'_>>;
    /// What tells apart two declarations of one name: the file's path, and the conditional arm at this place.
    fn identity(&self, file: FileId, offset: u32) -> (&str, String);

    fn span(&self, tokens: &[Token]) -> Option<Span> {
        let file = tokens.first()?.file;
        let own = || tokens.iter().filter(|token| token.file == file);
        let start = own().take(8).map(|token| self.invocation(token).map_or(token.offset, |it| it.start)).min()?;
        let last = own().next_back()?;
        let end = self.invocation(last).map_or(last.offset + last.text.len() as u32, |it| it.end).max(start + 1);
        Some(Span { file, start, end, first_line: self.line(file, start), last_line: self.line(file, end - 1) })
    }
}

/// What a declaration takes from its surroundings.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub namespace: Name,
    pub parent: Option<u32>,
    /// Passed on to everything inside.
    pub inherited: Traits,
    own: Traits,
    /// The parameters of the `template <...>` heads before it.
    template: Option<Vec<TemplateParam>>,
    /// Their `requires` clauses.
    constraint: Option<Box<Type>>,
    /// Where the first of those heads starts.
    start: Option<Span>,
}

impl Context {
    pub fn new(namespace: Name, parent: Option<u32>, inherited: Traits) -> Self {
        Self { namespace, parent, inherited, ..Self::default() }
    }

    fn inside(&self, parent: u32) -> Self {
        Self::new(self.namespace, Some(parent), self.inherited)
    }
}

pub(super) struct Lowerer<'l> {
    pub decls: Vec<Decl>,
    pub cpp: bool,
    /// Whether every expression of a body is kept.
    keeps_all: bool,
    origins: &'l dyn Origins,
    ids: foldhash::HashMap<SymbolId, u32>,
    /// The constants of the function that is being lowered, with their values.
    local_constants: foldhash::HashMap<ir::Name, ir::Type>,
}

/// A function's body with every expression in it, where its declaration has only what calls depend on.
pub(super) fn whole_body(origins: &dyn Origins, function: &Decl, definition: Node) -> Option<Body> {
    // Any operator of C++ may be a call, so its rules drop none.
    let mut lowerer = Lowerer { keeps_all: true, ..Lowerer::new(Vec::new(), origins, true) };
    let builder = BodyBuilder::new(&mut lowerer, Context::new(function.namespace, None, Traits::default()));
    Some(builder.function(&function.function()?.params, definition, functions::block_of(definition)?))
}

/// An expression that is written in no file, as if it were in a function with these parameters.
pub(super) fn expression_body(function: &Decl, params: &[ir::Param], value: Node) -> Body {
    struct Nowhere;
    impl Origins for Nowhere {
        fn line(&self, _: FileId, _: u32) -> u32 {
            0
        }

        fn invocation(&self, _: &Token) -> Option<&Invocation<'_>> {
            None
        }

        fn identity(&self, _: FileId, _: u32) -> (&str, String) {
            Default::default()
        }
    }
    let mut lowerer = Lowerer { keeps_all: true, ..Lowerer::new(Vec::new(), &Nowhere, true) };
    let builder = BodyBuilder::new(&mut lowerer, Context::new(function.namespace, None, Traits::default()));
    builder.with_parameters(params).value(value)
}

impl<'l> Lowerer<'l> {
    pub fn new(decls: Vec<Decl>, origins: &'l dyn Origins, cpp: bool) -> Self {
        Self { decls, cpp, keeps_all: false, local_constants: Default::default(), origins, ids: Default::default() }
    }

    pub fn namespace(&mut self, tokens: &[Token], path: Name, inherited: Traits) {
        let (outer, name) = path.rsplit_once("::").unwrap_or(("", &path));
        self.add(
            name.into(),
            Entity::Namespace,
            tokens,
            &Context::new(outer.into(), None, inherited),
            Rare::default(),
            "",
        );
    }

    /// Adds `module name;` or `import name;`, if the tokens are one of those.
    pub fn module_line(&mut self, tokens: &[Token], inherited: Traits) -> bool {
        let [keyword, rest @ ..] = &tokens[usize::from(tokens[0].text == "export")..] else { return false };
        let is_line = self.cpp
            && matches!(keyword.text, "module" | "import")
            && !rest.iter().any(|it| matches!(it.text, "(" | "{" | "=" | "::" | "*" | "&"));
        if !is_line {
            return false;
        }
        let name: String = rest.iter().map(|it| it.text).take_while(|it| !matches!(*it, ":" | ";" | "[")).collect();
        let entity = Entity::Module { name: name.into(), is_import: keyword.text == "import" };
        let context = Context::new(Name::default(), None, inherited);
        self.add(ir::MODULE_LINE.into(), entity, tokens, &context, Rare::default(), "").is_some()
    }

    /// `identity` is what, besides its name, tells it from its overloads.
    fn add(
        &mut self,
        name: Name,
        entity: Entity,
        tokens: &[Token],
        context: &Context,
        mut rare: Rare,
        identity: &str,
    ) -> Option<u32> {
        let mut span = self.origins.span(tokens)?;
        if let Some(head) = context.start.filter(|head| head.file == span.file && head.start < span.start) {
            (span.start, span.first_line) = (head.start, head.first_line);
        }
        if let Some(params) = &context.template {
            (rare.is_template, rare.template_params) = (true, params.clone());
        }
        rare.constraint = rare.constraint.or_else(|| context.constraint.clone());
        let is_rare = rare.value.is_some()
            || rare.constraint.is_some()
            || rare.is_template
            || rare.qualifier.is_some()
            || rare.specializes.is_some();
        let (namespace, parent, traits) = (context.namespace, context.parent, context.inherited | context.own);
        let mut decl =
            Decl { id: SymbolId(0), name, namespace, parent, entity, traits, span, rare: is_rare.then(|| rare.into()) };
        let (path, arm) = self.origins.identity(span.file, span.start);
        let kind = match &decl.entity {
            Entity::Function(_) => "function",
            Entity::Class { .. } | Entity::Enum => "type",
            Entity::Alias(_) => "alias",
            _ => "other",
        };
        // An unnamed parent adds nothing to a qualified name, and overloads share one.
        let outer = parent
            .map(|parent| &self.decls[parent as usize])
            .filter(|parent| parent.name.is_empty() || parent.function().is_some());
        let outer = outer.map(|parent| parent.id.to_string()).unwrap_or_default();
        let id = SymbolId::of([path, kind, &outer, &ir::qualified_name(&self.decls, &decl), identity, &arm]);
        let ordinal = self.ids.entry(id).and_modify(|count| *count += 1).or_insert(0);
        decl.id = if *ordinal == 0 { id } else { SymbolId::of([id.to_string().as_str(), &ordinal.to_string()]) };
        let at = self.decls.len() as u32;
        self.decls.push(decl);
        if let Some(parent) = parent {
            self.decls[parent as usize].rare.get_or_insert_default().children.push(at);
        }
        Some(at)
    }

    /// Lowers every declaration in `node`.
    pub fn items(&mut self, node: Node, context: &Context) {
        node.children().for_each(|child| self.item(child, context));
    }

    fn item(&mut self, node: Node, context: &Context) {
        match node.kind() {
            Kind::FunctionDefinition | Kind::Declaration | Kind::FieldDeclaration | Kind::TypeDefinition => {
                self.declaration(node, context)
            }
            Kind::StructSpecifier | Kind::ClassSpecifier | Kind::UnionSpecifier | Kind::EnumSpecifier => {
                drop(self.base_type(node, context))
            }
            Kind::TemplateDeclaration => {
                let mut inner = context.clone();
                let params: Vec<_> = node
                    .field(Field::Parameters)
                    .iter()
                    .flat_map(|list| list.children())
                    .map(|it| self.template_param(it, context))
                    .collect();
                inner.template.get_or_insert_default().extend(params);
                inner.constraint = self.constrained(inner.constraint.take(), node, context);
                inner.start = context.start.or(self.origins.span(node.tokens()));
                node.children()
                    .filter(|child| child.role() != Field::Parameters)
                    .for_each(|child| self.item(child, &inner));
            }
            Kind::FriendDeclaration => {
                self.items(node, &Context { own: context.own | Traits::FRIEND, ..context.clone() })
            }
            Kind::AliasDeclaration => {
                let ty = node
                    .field(Field::Type)
                    .map(|ty| self.type_descriptor(ty, &context.inside_same()))
                    .unwrap_or_default();
                let name = node.field(Field::Name).map_or("", Node::text);
                self.add(name.into(), Entity::Alias(ty), node.tokens(), context, Rare::default(), "");
            }
            // It is used as an alias of its condition would be.
            Kind::ConceptDefinition => {
                let condition = node.children().nth(1).and_then(|it| self.constant(it, context)).unwrap_or_default();
                let name = node.field(Field::Name).map_or("", Node::text);
                let condition = constants::operation("+", [*condition]);
                self.add(name.into(), Entity::Alias(condition), node.tokens(), context, Rare::default(), "");
            }
            Kind::UsingDeclaration => {
                let Some(path) = node.children().last().and_then(|name| self.path(name, context)) else { return };
                let (name, entity) = match node.tokens().get(1).map(|token| token.text) {
                    Some("namespace" | "enum") => (Name::default(), Entity::UsingNamespace(path.into())),
                    _ => (path.last().name, Entity::Using(path.into())),
                };
                let own = context.own | Traits::SCOPED.when(node.tokens().get(1).is_some_and(|it| it.text == "enum"));
                self.add(name, entity, node.tokens(), &Context { own, ..context.clone() }, Rare::default(), "");
            }
            Kind::NamespaceAliasDefinition => {
                let Some((name, path)) =
                    node.field(Field::Name).zip(node.children().last().and_then(|it| self.path(it, context)))
                else {
                    return;
                };
                self.add(
                    name.text().into(),
                    Entity::NamespaceAlias(path.into()),
                    node.tokens(),
                    context,
                    Rare::default(),
                    "",
                );
            }
            Kind::LinkageSpecification | Kind::Error => self.items(node, context),
            _ => {}
        }
    }

    fn template_param(&mut self, node: Node, context: &Context) -> TemplateParam {
        let node = if node.kind() == Kind::TemplateTemplateParameterDeclaration {
            node.children().last().unwrap_or(node)
        } else {
            node
        };
        let name = match node.field(Field::Declarator) {
            Some(declarator) => declarator.descendants().find(|it| it.kind() == Kind::Identifier),
            None => node.field(Field::Name).or(node.child(Kind::TypeIdentifier).filter(|it| it.role() != Field::Type)),
        };
        let default = match node.field(Field::DefaultType) {
            Some(default) => Some(self.base_type(default, &context.inside_same()).into()),
            None => node.field(Field::DefaultValue).map(|value| self.template_argument(value, context)),
        };
        let is_pack =
            matches!(node.kind(), Kind::VariadicParameterDeclaration | Kind::VariadicTypeParameterDeclaration);
        let ty = node.field(Field::Type).map(|_| {
            let base = self.specified_type(node, &context.inside_same());
            self.declarator(node.field(Field::Declarator), base, context).ty
        });
        TemplateParam { name: name.map_or("", Node::text).into(), ty, default, is_pack }
    }

    fn declaration(&mut self, node: Node, context: &Context) {
        let first = node.field(Field::Declarator);
        let base = self.specified_type(node, &if first.is_some() { context.inside_same() } else { context.clone() });
        let context = Context { own: context.own | specifiers(node), ..context.clone() };
        if let (None, Base::Defined(inner), true) = (first, &base.base, node.kind() == Kind::FieldDeclaration) {
            // An unnamed member, whose own members belong to the class around it.
            if self.decls[*inner as usize].name.is_empty() && self.decls[*inner as usize].is_class() {
                self.add(
                    Name::default(),
                    Entity::Variable { ty: base, body: None },
                    node.tokens(),
                    &context,
                    Rare::default(),
                    "",
                );
            }
            return;
        }
        for declarator_node in node.fields(Field::Declarator) {
            let declarator = self.declarator(Some(declarator_node), base.clone(), &context);
            let Some(path) = declarator.name.and_then(|name| self.path(name, &context)) else { continue };
            let (last, outer) = path.segments.split_last().expect("a path has a segment");
            let qualifier = (!outer.is_empty()).then(|| Path { rooted: path.rooted, segments: outer.into() });
            let rare = Rare { qualifier, specializes: last.args.clone(), ..Rare::default() };
            if node.kind() == Kind::TypeDefinition {
                self.add(last.name, Entity::Alias(declarator.ty), node.tokens(), &context, rare, "");
            } else if declarator.parameters.is_some() {
                self.function(node, last.name, declarator, rare, &context);
            } else {
                let default = node
                    .children()
                    .skip_while(|it| it.span() != declarator_node.span())
                    .skip(1)
                    .take_while(|it| it.role() != Field::Declarator)
                    .find(|it| it.role() == Field::DefaultValue);
                let context = Context {
                    own: context.own
                        | Traits::CONST
                            .when(declarator.ty.is_const && declarator.ty.pointers == declarator.ty.dimensions),
                    ..context.clone()
                };
                let is_auto = self.cpp && matches!(declarator.ty.base, Base::Auto);
                let is_constant = context.own.has(Traits::CONST)
                    && declarator.ty.pointers == 0
                    && (context.own.has(Traits::STATIC) || node.kind() != Kind::FieldDeclaration);
                let value = declarator.value.or(default).filter(|_| is_constant);
                let rare = Rare { value: value.and_then(|value| self.constant(value, &context)), ..rare };
                let at = self.add(
                    last.name,
                    Entity::Variable { ty: declarator.ty, body: None },
                    node.tokens(),
                    &context,
                    rare,
                    "",
                );
                let Some((at, value)) = at.zip(declarator.value.or(default)) else { continue };
                let initializer = BodyBuilder::new(self, context.inside(at)).initializer(last.name, value, is_auto);
                if let Entity::Variable { body, .. } = &mut self.decls[at as usize].entity {
                    *body = initializer.map(Box::new);
                }
            }
        }
    }

    fn enumerators(&mut self, list: Node, context: &Context) {
        // The last one whose value is written, and its position.
        let mut written: Option<(Name, u64)> = None;
        for (position, node) in (0..).zip(list.children().filter(|child| child.kind() == Kind::Enumerator)) {
            let value = match (node.field(Field::Value).filter(|_| self.cpp), written) {
                (Some(value), _) => {
                    written = Some((node.text().into(), position));
                    Some(self.constant(value, context).unwrap_or_default())
                }
                (None, Some((name, from))) => {
                    let operands = [Base::Name(name), Base::Constant(position - from)].map(Type::from);
                    Some(constants::operation("+", operands).into())
                }
                (None, None) => None,
            };
            let rare = Rare { value, ..Rare::default() };
            self.add(node.text().into(), Entity::Enumerator, node.tokens(), context, rare, "");
        }
    }

    /// Adds a class or enum with its members.
    fn define_type(&mut self, node: Node, body: Node, context: &Context) -> Option<u32> {
        let path = node.field(Field::Name).and_then(|name| self.path(name, context));
        let (name, rare) = match path.as_ref().and_then(|path| path.segments.split_last()) {
            Some((last, outer)) => {
                let qualifier = (!outer.is_empty()).then(|| Path { rooted: false, segments: outer.into() });
                (last.name, Rare { qualifier, specializes: last.args.clone(), ..Rare::default() })
            }
            None => (Name::default(), Rare::default()),
        };
        // An unnamed type is known by the name that follows it, or else by its first member.
        let identity = match node.field(Field::Name) {
            Some(name) => spell(name.tokens()),
            None => {
                node.next_token().filter(|it| it.text != ";").or(body.tokens().get(1)).map_or("", |it| it.text).into()
            }
        };
        if node.kind() == Kind::EnumSpecifier {
            let scoped = node.tokens().get(1).is_some_and(|word| matches!(word.text, "class" | "struct"));
            let context = Context { own: context.own | Traits::SCOPED.when(scoped), ..context.clone() };
            let at = self.add(name, Entity::Enum, node.tokens(), &context, rare, &identity)?;
            self.enumerators(body, &context.inside(at));
            return Some(at);
        }
        let tag = match node.kind() {
            Kind::ClassSpecifier => Tag::Class,
            Kind::UnionSpecifier => Tag::Union,
            _ => Tag::Struct,
        };
        let clause = node.child(Kind::BaseClassClause).into_iter().flat_map(Node::children);
        let bases = clause
            .filter(|it| it.kind() != Kind::AccessSpecifier)
            .map(|it| self.base_type(it, &context.inside_same()).into())
            .collect();
        let at = self.add(name, Entity::Class { tag, bases }, node.tokens(), context, rare, &identity)?;
        let mut inside = Context { own: Traits::PRIVATE.when(tag == Tag::Class), ..context.inside(at) };
        for member in body.children() {
            match (member.kind(), member.text()) {
                (Kind::AccessSpecifier, access) => {
                    inside.own =
                        Traits::PRIVATE.when(access == "private") | Traits::PROTECTED.when(access == "protected")
                }
                _ => self.item(member, &inside),
            }
        }
        Some(at)
    }
}

impl Context {
    /// For what is declared in passing, which no template head or specifier applies to.
    fn inside_same(&self) -> Self {
        Self::new(self.namespace, self.parent, self.inherited)
    }
}

/// The keywords before a declaration's first declarator.
fn specifiers(node: Node) -> Traits {
    let ty = node.field(Field::Type);
    let before_declarator =
        node.field(Field::Declarator).map_or(node.tokens(), |declarator| node.tokens_before(declarator));
    let (before, after) = ty.map_or((before_declarator, &[][..]), |ty| {
        (node.tokens_before(ty), before_declarator.get(ty.span().end - node.span().start..).unwrap_or_default())
    });
    before.iter().chain(after).fold(Traits::default(), |traits, token| {
        traits
            | match token.text {
                "static" => Traits::STATIC,
                "extern" => Traits::EXTERN,
                "virtual" => Traits::VIRTUAL,
                "explicit" => Traits::EXPLICIT,
                "friend" => Traits::FRIEND,
                "mutable" => Traits::MUTABLE,
                _ => Traits::default(),
            }
    })
}
