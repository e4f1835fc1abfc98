//! Types, names and declarators.

use super::super::ir::{Base, Builtin, Path, Reference, Segment, Type};
use super::super::parse::{Field, Kind, Node, TYPEOF, spell};
use super::body::BodyBuilder;
use super::{Context, Lowerer};

/// What a declarator says of one name.
pub(super) struct Declarator<'s, 'a> {
    pub name: Option<Node<'s, 'a>>,
    pub ty: Type,
    /// If the name is that of a function, the node with its parameters and qualifiers.
    pub parameters: Option<Node<'s, 'a>>,
    pub value: Option<Node<'s, 'a>>,
}

/// The fixed-width and size types, whose headers are not parsed.
pub(crate) fn standard_integer(name: &str) -> Option<Builtin> {
    Some(match name {
        "int8_t" => Builtin::SignedChar,
        "uint8_t" => Builtin::UnsignedChar,
        "int16_t" => Builtin::Short,
        "uint16_t" | "char16_t" => Builtin::UnsignedShort,
        "int32_t" | "wchar_t" => Builtin::Int,
        "uint32_t" | "char32_t" => Builtin::Unsigned,
        "int64_t" | "ssize_t" | "ptrdiff_t" | "intptr_t" | "intmax_t" | "off_t" | "time_t" => Builtin::Long,
        "uint64_t" | "size_t" | "uintptr_t" | "uintmax_t" => Builtin::UnsignedLong,
        "__int128_t" => Builtin::Int128,
        "__uint128_t" => Builtin::UnsignedInt128,
        "_Bool" => Builtin::Bool,
        "int_least8_t" | "int_fast8_t" => Builtin::SignedChar,
        "uint_least8_t" | "uint_fast8_t" => Builtin::UnsignedChar,
        "int_least16_t" => Builtin::Short,
        "uint_least16_t" => Builtin::UnsignedShort,
        "int_least32_t" => Builtin::Int,
        "uint_least32_t" => Builtin::Unsigned,
        "int_least64_t" | "int_fast64_t" => Builtin::Long,
        "uint_least64_t" | "uint_fast64_t" => Builtin::UnsignedLong,
        _ => return None,
    })
}

fn builtin(node: Node) -> Base {
    let count = |word| node.tokens().iter().filter(|token| token.text == word).count();
    let has = |word| count(word) > 0;
    let by_sign = |signed, unsigned| if has("unsigned") { unsigned } else { signed };
    Base::Builtin(match standard_integer(node.text()) {
        Some(standard) => standard,
        None if has("void") => Builtin::Void,
        None if has("bool") => Builtin::Bool,
        None if has("float") => Builtin::Float,
        None if has("double") => {
            if has("long") {
                Builtin::LongDouble
            } else {
                Builtin::Double
            }
        }
        None if has("char") => {
            by_sign(if has("signed") { Builtin::SignedChar } else { Builtin::Char }, Builtin::UnsignedChar)
        }
        None if has("__int128") => by_sign(Builtin::Int128, Builtin::UnsignedInt128),
        None if has("short") => by_sign(Builtin::Short, Builtin::UnsignedShort),
        None if count("long") == 1 => by_sign(Builtin::Long, Builtin::UnsignedLong),
        None if has("long") => by_sign(Builtin::LongLong, Builtin::UnsignedLongLong),
        None if node.text().ends_with("_t") => return Base::Name(node.text().into()),
        None => by_sign(Builtin::Int, Builtin::Unsigned),
    })
}

impl Lowerer<'_> {
    /// The type that a declaration's specifiers name, before any declarator.
    pub(super) fn specified_type(&mut self, node: Node, context: &Context) -> Type {
        let base = node.field(Field::Type).map(|ty| self.base_type(ty, context)).unwrap_or_default();
        let is_const =
            node.children().any(|child| child.role() == Field::Other && matches!(child.text(), "const" | "constexpr"));
        Type { base, is_const, ..Type::default() }
    }

    pub(super) fn type_descriptor(&mut self, node: Node, context: &Context) -> Type {
        if node.kind() != Kind::TypeDescriptor {
            return self.base_type(node, context).into();
        }
        let base = self.specified_type(node, context);
        self.declarator(node.field(Field::Declarator), base, context).ty
    }

    pub(super) fn base_type(&mut self, node: Node, context: &Context) -> Base {
        match node.kind() {
            Kind::PrimitiveType | Kind::SizedTypeSpecifier => builtin(node),
            Kind::PlaceholderTypeSpecifier => Base::Auto,
            Kind::TypeIdentifier | Kind::Identifier if node.text() == TYPEOF => Base::Auto,
            Kind::TypeIdentifier | Kind::Identifier => Base::Name(node.text().into()),
            Kind::QualifiedIdentifier | Kind::TemplateType | Kind::TemplateFunction => {
                self.path(node, context).map_or(Base::Unknown, |path| Base::Path(path.into()))
            }
            Kind::DependentType => {
                node.children().next().map(|inner| self.base_type(inner, context)).unwrap_or_default()
            }
            Kind::Decltype => node
                .children()
                .next()
                .map_or(Base::Auto, |value| Base::Of(BodyBuilder::new(self, context.clone()).value(value).into())),
            Kind::StructSpecifier | Kind::ClassSpecifier | Kind::UnionSpecifier | Kind::EnumSpecifier => {
                match (node.field(Field::Body), node.field(Field::Name)) {
                    // The unit has the type already, under an index that is not known here.
                    (Some(_), name) if self.keeps_all => name.map_or(Base::Unknown, |it| Base::Tag(it.text().into())),
                    (Some(body), _) => self.define_type(node, body, context).map_or(Base::Unknown, Base::Defined),
                    (None, Some(name)) if name.kind() == Kind::TypeIdentifier => Base::Tag(name.text().into()),
                    (None, name) => name.map(|name| self.base_type(name, context)).unwrap_or_default(),
                }
            }
            _ => Base::Unknown,
        }
    }

    pub(super) fn path(&mut self, node: Node, context: &Context) -> Option<Path> {
        let mut segments = Vec::new();
        self.segments(node, context, &mut segments);
        (!segments.is_empty()).then(|| Path { rooted: node.text() == "::", segments: segments.into() })
    }

    fn segments(&mut self, node: Node, context: &Context, segments: &mut Vec<Segment>) {
        let name = match node.kind() {
            Kind::QualifiedIdentifier | Kind::NestedNamespaceSpecifier | Kind::DependentName => {
                return node.children().for_each(|part| self.segments(part, context, segments));
            }
            Kind::TemplateType | Kind::TemplateFunction | Kind::TemplateMethod => {
                node.field(Field::Name).into_iter().for_each(|name| self.segments(name, context, segments));
                let written = node.field(Field::Arguments).into_iter().flat_map(Node::children);
                let args = written.map(|argument| self.template_argument(argument, context)).collect();
                return segments.last_mut().into_iter().zip([args]).for_each(|(last, args)| last.args = Some(args));
            }
            Kind::OperatorCast => {
                let parameters = node.descendants().find(|it| it.kind() == Kind::ParameterList);
                spell(parameters.map_or(node.tokens(), |list| node.tokens_before(list))).into()
            }
            Kind::OperatorName | Kind::DestructorName => spell(node.tokens()).into(),
            Kind::Error => return,
            _ => node.text().into(),
        };
        segments.push(Segment { name, args: None });
    }

    /// Applies a declarator to `ty` from the outside in, which ends at the name.
    pub(super) fn declarator<'s, 'a>(
        &mut self,
        mut node: Option<Node<'s, 'a>>,
        ty: Type,
        context: &Context,
    ) -> Declarator<'s, 'a> {
        let mut found = Declarator { name: None, ty, parameters: None, value: None };
        while let Some(current) = node {
            let ty = &mut found.ty;
            node = current.field(Field::Declarator);
            match current.kind() {
                Kind::InitDeclarator => found.value = current.field(Field::Value),
                Kind::PointerDeclarator | Kind::AbstractPointerDeclarator | Kind::PointerTypeDeclarator => {
                    (ty.pointers, ty.dimensions, found.parameters) = (ty.pointers.saturating_add(1), 0, None);
                }
                Kind::ArrayDeclarator | Kind::AbstractArrayDeclarator => {
                    (ty.pointers, ty.dimensions) = (ty.pointers.saturating_add(1), ty.dimensions.saturating_add(1));
                }
                Kind::ReferenceDeclarator | Kind::AbstractReferenceDeclarator => {
                    ty.reference = if current.text() == "&&" { Reference::Rvalue } else { Reference::Lvalue };
                    (node, found.parameters) = (current.children().last(), None);
                }
                Kind::FunctionDeclarator | Kind::AbstractFunctionDeclarator => {
                    *ty = Base::Function(std::mem::take(ty).into()).into();
                    found.parameters = Some(current);
                }
                Kind::ParenthesizedDeclarator | Kind::AbstractParenthesizedDeclarator | Kind::VariadicDeclarator => {
                    node = current.children().last()
                }
                Kind::AttributedDeclarator => node = current.children().next(),
                _ => {
                    let last = std::iter::successors(Some(current), |it| {
                        it.fields(Field::Name).last().filter(|_| it.kind() == Kind::QualifiedIdentifier)
                    })
                    .last();
                    match last.map(|last| (last, last.kind())) {
                        // A conversion has its type and its parameters inside its name.
                        Some((cast, Kind::OperatorCast)) => {
                            found.ty = self.specified_type(cast, context);
                            found = self.declarator(cast.field(Field::Declarator), found.ty, context);
                        }
                        // `Class::*member`
                        Some((pointer, Kind::PointerTypeDeclarator)) => {
                            node = Some(pointer);
                            continue;
                        }
                        _ => {}
                    }
                    found.name = Some(current).filter(|name| !name.tokens().is_empty());
                    break;
                }
            }
        }
        found
    }
}
