//! Spells a call of a function, from outside its class.

use super::super::ir::{Builtin, Entity, Param, Reference, Role, Traits};
use super::super::lex::{Class, Lexer};
use super::super::resolve::{Resolver, Scope, Sort, Want};
use super::super::workspace::{Item, Workspace};
use crate::lang::native::{Invocation, Parameter, Receiver, Shape};

/// Broken source can make a class its own outer class.
const MAX_NESTING: usize = 16;

struct Speller<'w> {
    resolver: Resolver<'w>,
    /// The function's class, and those around that.
    classes: Vec<Item<'w>>,
}

pub(super) fn of<'w>(workspace: &'w Workspace<'w>, item: Item<'w>) -> Option<Invocation> {
    let function = item.decl().function()?;
    let resolver = Resolver::new(workspace, item.unit);
    let speller = Speller { classes: classes_around(&resolver, item), resolver };
    let outermost = speller.classes.last().copied().unwrap_or(item);
    if outermost.parent().is_some_and(|parent| !parent.is_class())
        || speller.classes.iter().any(|it| it.name.is_empty())
    {
        return None;
    }
    let declared = speller.resolver.member_declaration(item).unwrap_or(item);
    let class = speller.classes.first().map(|&class| (class, speller.class_name(class)));
    let scope = class.as_ref().map(|class| class.1.clone()).or(item.qualifier().map(|path| path.spelt()));
    let receiver = match class {
        Some((_, name)) if function.role == Role::Constructor => Receiver::Constructed(name),
        Some((class, name)) if !declared.traits.has(Traits::STATIC) => Receiver::Object {
            class: name,
            is_const: item.traits.has(Traits::CONST),
            is_temporary: item.traits.has(Traits::RVALUE),
            constructor: simplest_constructor(class).map(|it| speller.parameters(it)).unwrap_or_default(),
        },
        _ => Receiver::None,
    };
    let templates = speller.classes.iter().chain([&item]).flat_map(|it| it.decl().template_params());
    let mut template_parameters: Vec<_> = templates.map(|it| it.name.to_string()).filter(|it| !it.is_empty()).collect();
    template_parameters.sort();
    template_parameters.dedup();
    Some(Invocation {
        namespaces: outermost.namespace.split("::").filter(|name| !name.is_empty()).map(Into::into).collect(),
        template_parameters,
        callee: scope.map_or(item.name.to_string(), |scope| format!("{scope}::{}", item.name)),
        receiver,
        parameters: speller.parameters(item),
    })
}

pub(super) fn classes_around<'w>(resolver: &Resolver<'w>, item: Item<'w>) -> Vec<Item<'w>> {
    std::iter::successors(resolver.class_of(item), |&class| resolver.class_of(class)).take(MAX_NESTING).collect()
}

/// The one with the fewest parameters that neither copies nor moves.
fn simplest_constructor(class: Item) -> Option<Item> {
    let constructors = class.children().filter_map(|member| {
        let function = member.decl().function().filter(|it| it.role == Role::Constructor && !member.is_template())?;
        let copies =
            function.params.iter().any(|param| param.ty.spelt().is_some_and(|name| name == class.name.as_str()));
        (!copies).then_some((function.params.len(), member))
    });
    constructors.min_by_key(|(count, _)| *count).map(|(_, member)| member)
}

impl<'w> Speller<'w> {
    fn class_name(&self, class: Item<'w>) -> String {
        let own = |class: &Item| {
            let parameters: Vec<_> = class.template_params().iter().map(|it| it.name.as_str()).collect();
            // A nested class that is defined apart lists the parameters of the template around it.
            if parameters.is_empty() || class.qualifier().is_some() {
                class.name.to_string()
            } else {
                format!("{}<{}>", class.name, parameters.join(", "))
            }
        };
        classes_around(&self.resolver, class).iter().rev().chain([&class]).map(own).collect::<Vec<_>>().join("::")
    }

    fn parameters(&self, item: Item<'w>) -> Vec<Parameter> {
        let params = item.decl().function().into_iter().flat_map(|function| &function.params);
        let parameter =
            |param: &Param| Parameter { type_name: self.type_name(param, item), shape: self.shape(param, item) };
        params.map(parameter).collect()
    }

    /// The parameter's type, with each name that only its class knows written in full.
    fn type_name(&self, param: &Param, item: Item<'w>) -> String {
        let tokens: Vec<_> = Lexer::new(&param.spelt).filter(|it| !matches!(it.text, "register" | "...")).collect();
        let mut text = String::new();
        for (at, token) in tokens.iter().enumerate() {
            let is_free = token.class == Class::Word
                && (at == 0 || tokens[at - 1].text != "::")
                && tokens.get(at + 1).is_none_or(|next| next.text != "<");
            text += if token.after_space && at > 0 { " " } else { "" };
            text += &is_free.then(|| self.member_name(token.text, item)).flatten().unwrap_or_else(|| token.text.into());
        }
        text
    }

    fn member_name(&self, word: &str, item: Item<'w>) -> Option<String> {
        let is_parameter = |it: &Item| it.template_params().iter().any(|parameter| parameter.name == word);
        if self.classes.is_empty() || self.classes.iter().chain([&item]).any(is_parameter) {
            return None;
        }
        if let Some(&class) = self.classes.iter().find(|class| class.name == word) {
            return Some(self.class_name(class));
        }
        let found = self.resolver.find_name(word.into(), &Scope::of(item), Want::Type).first()?.item;
        let owner = self.resolver.class_of(found)?;
        // What is inherited is named through the class itself, whose base may be in another namespace.
        let through = if self.classes.contains(&owner) { owner } else { self.classes[0] };
        (!matches!(found.entity, Entity::Namespace)).then(|| format!("{}::{word}", self.class_name(through)))
    }

    fn shape(&self, param: &Param, item: Item<'w>) -> Shape {
        let ty = self.resolver.resolve(&param.ty, &Scope::of(item));
        match (&ty.sort, ty.pointers) {
            _ if ty.reference != Reference::None => Shape::Value,
            (Sort::Function(_), 0 | 1) => Shape::FunctionPointer,
            (Sort::Builtin(Builtin::Char), 1) => Shape::Text,
            (_, 1..) => Shape::Pointer,
            (Sort::Builtin(builtin), _) if *builtin > Builtin::Bool => Shape::Number,
            _ => Shape::Value,
        }
    }
}
