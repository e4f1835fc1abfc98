//! Functions and classes, as a program that includes one unit can use them.

use super::super::describe::is_marked_internal;
use super::super::ir::{self, Entity, Reference, Role, Tag, Traits};
use super::super::lex::Lexer;
use super::super::workspace::Item;
use super::Topic;
use super::invocation::classes_around;
use super::stated;
use super::types::{Reader, Site, plain, pointer_to};
use crate::base::source;
use crate::lang::Function;
use crate::lang::types::{Binding, Form, Kind, Named, Prototype, Record, Stated, Type, Types, Variable};

/// Broken source can derive a class from itself.
const MAX_ANCESTORS: usize = 32;

fn variable(name: &str, ty: Type, reference: Reference) -> Variable {
    let binding = match reference {
        Reference::None => Binding::Value,
        Reference::Lvalue => Binding::Reference,
        Reference::Rvalue => Binding::Moved,
    };
    Variable { name: name.into(), ty, binding, stated: Stated::default() }
}

impl Types for Reader<'_, '_> {
    fn prototype(&self, function: Function) -> Result<Prototype, String> {
        self.prototype_of(self.workspace.item(function))
    }

    fn record(&self, named: &Named) -> Option<Record> {
        let class = self.workspace.item(named.definition?);
        if !self.unit.sees(class.span.file) {
            return None;
        }
        let Entity::Class { tag, bases } = &class.decl().entity else { return None };
        let members =
            || class.children().filter(|it| !it.traits.has(Traits::INACTIVE | Traits::STATIC | Traits::FRIEND));
        let hides = |it: Item| match it.function() {
            Some(function) => function.role == Role::Constructor || it.traits.has(Traits::VIRTUAL),
            None => matches!(it.entity, Entity::Variable { .. }) && it.traits.has(Traits::PRIVATE | Traits::PROTECTED),
        };
        let has_only_methods = members().next().is_some() && members().all(|it| it.function().is_some());
        let needs_constructor = members().any(hides) || !bases.is_empty() || has_only_methods;
        let bases = self.resolver(class).base_classes(class).into_iter();
        let mut fields = self.fields(class);
        fields.truncate(if *tag == Tag::Union { 1 } else { usize::MAX });
        Some(Record {
            fields,
            bases: bases.filter_map(|base| self.declared(base, None).record().cloned()).collect(),
            needs_constructor,
            constructors: if needs_constructor { self.constructors(class) } else { Vec::new() },
            is_in_header: !self.workspace.files.is_unit(class.span.file),
        })
    }

    fn functions_of(&self, named: &Named) -> Vec<Prototype> {
        self.functions_naming(named)
    }

    fn functions_named(&self, name: &str) -> Vec<Prototype> {
        let bare = name.rsplit("::").next().unwrap_or(name);
        let files = self.workspace.files.catalog.files(&[Topic::Defines.key(bare), Topic::Declares.key(bare)]);
        let items = files.into_iter().take(super::MAX_DEFINERS).flat_map(|it| self.workspace.named_in(it, bare.into()));
        let named = items.filter(|it| it.qualified_name().replace("(anonymous namespace)::", "") == name);
        let mut found: Vec<_> = named.filter_map(|it| self.prototype_of(it).ok()).collect();
        found.sort_by_key(|it| !it.is_seen);
        found
    }

    fn subclasses(&self, named: &Named) -> Vec<Named> {
        self.classes_below(named)
    }

    fn pure_methods(&self, named: &Named) -> Option<Vec<Prototype>> {
        let class = self.workspace.item(named.definition?);
        self.left_pure(class).into_iter().map(|method| self.prototype_of(method).ok()).collect()
    }

    fn type_named(&self, function: Function, name: &str) -> Type {
        let base = name.strip_prefix("struct ").map_or(ir::Base::Name(name.into()), |tag| ir::Base::Tag(tag.into()));
        self.type_of(&base.into(), Site { at: self.workspace.item(function), text: name, name: "" })
    }

    fn value(&self, function: Function, expression: &str) -> Option<i128> {
        self.constants.evaluate(&self.constants.expand(expression), self.workspace.item(function))
    }

    fn popularity(&self, function: &Prototype) -> usize {
        let header = function.header.as_ref().and_then(|path| self.workspace.files.tree.find(path));
        header.map_or(0, |header| self.mentions(header, &function.name))
    }
}

impl<'w> Reader<'_, 'w> {
    fn is_deleted(&self, item: Item) -> bool {
        item.traits.has(Traits::GENERATED)
            && !self.constants.text_of(item).trim_end_matches([';', ' ']).ends_with("default")
    }

    pub fn prototype_of(&self, item: Item<'w>) -> Result<Prototype, String> {
        let (files, resolver) = (&self.workspace.files, self.resolver(item));
        let function = item.decl().function().ok_or("it is no function")?;
        let mut declarations = resolver.prototypes(item);
        let declared = declarations.first().copied().unwrap_or(item);
        declarations.push(item);
        let classes = classes_around(&resolver, item);
        if item.qualified_name() == "main" {
            return Err("it is the program's `main`".into());
        } else if function.role == Role::Destructor {
            return Err("it is a destructor, which runs whenever an object ends".into());
        } else if self.is_deleted(declared) {
            return Err("it is deleted".into());
        }
        let unnamed = || "it cannot be named from outside, or is a template that `int` does not suit".to_owned();
        let name = self.name_of(item, None).ok_or_else(unnamed)?;
        let parameter = |param: &ir::Param| {
            let site = Site { at: item, text: &param.spelt, name: "" };
            let mut it = variable(&param.name, self.type_of(&param.ty, site), param.ty.reference);
            match it.ty.kind.clone() {
                Kind::Array(element, length) if !it.ty.is_standard() => {
                    let bound =
                        param.spelt.split(['[', ']']).nth(1).map(|it| it.trim_start_matches("static ").to_owned());
                    it.stated.capacity = length.map(|it| it.to_string()).or(bound.filter(|it| !it.is_empty()));
                    it.ty = pointer_to(Type { is_const: it.ty.is_const, ..*element });
                }
                Kind::Function { .. } if !self.unit.view.cpp || it.ty.spelt.starts_with("__typeof__") => {
                    it.ty = pointer_to(it.ty);
                }
                _ => {}
            }
            it
        };
        let mut parameters: Vec<_> = function.params.iter().map(parameter).collect();
        let headers = || declarations.iter().map(|it| it.span.file).filter(|&file| !files.is_unit(file));
        let header = headers().find(|&file| self.unit.sees(file)).or(headers().next());
        for &declaration in &declarations {
            stated::read_head(self.constants.text_of(declaration), &item.name, &mut parameters);
        }
        for stated in parameters.iter_mut().map(|it| &mut it.stated) {
            self.settle(stated, item);
        }
        if let Some(header) = header {
            stated::read_wrappers(self.source.script(header), &item.name, &mut parameters);
        }
        let site = Site { at: item, text: &function.returns_spelt, name: "" };
        let mut returns = variable("", self.type_of(&function.returns, site), function.returns.reference);
        let form = match classes.first() {
            Some(&class) if function.role == Role::Constructor => {
                if self.is_abstract(class) {
                    return Err("its class is abstract".into());
                }
                returns.ty = self.declared(class, None);
                Form::Constructor
            }
            Some(&class) if !declared.traits.has(Traits::STATIC) => {
                let object = Type { is_const: item.traits.has(Traits::CONST), ..self.declared(class, None) };
                if item.traits.has(Traits::RVALUE) {
                    return Err("it needs a temporary object".into());
                }
                parameters.insert(0, variable("this", pointer_to(object), Reference::None));
                Form::Method(item.name.to_string())
            }
            // A friend that is defined in its class is found only through its arguments.
            _ if item.traits.has(Traits::FRIEND) => Form::Function(item.name.to_string()),
            _ => Form::Function(name),
        };
        let is_private = |it: &Item| it.traits.has(Traits::PRIVATE | Traits::PROTECTED);
        let is_local = files.is_unit(item.span.file) && item.is_internal()
            || declarations.iter().any(|it| it.is_internal() && files.is_unit(it.span.file))
            || classes.iter().any(|&class| self.is_hidden(class))
            || is_marked_internal(self.source.script(declared.span.file), declared);
        let stem = |file| source::name_of(files.tree.path(file)).split('.').next();
        let is_seen = declarations.iter().any(|it| self.unit.sees(it.span.file));
        Ok(Prototype {
            function: item.handle(),
            name: item.name.to_string(),
            form,
            parameters,
            returns,
            is_variadic: function.variadic,
            is_public: !is_local && !is_private(&declared) && (header.is_some() || !self.has_header(item)),
            header: header.map(|file| files.tree.path(file).into()),
            is_seen,
            is_near: is_seen && stem(item.span.file) == stem(self.unit.view.subject),
        })
    }

    /// Whether a header declares any function of its file. The others are then the file's own, static or not.
    fn has_header(&self, function: Item<'w>) -> bool {
        let is_in_header = |it: &Item| !self.workspace.files.is_unit(it.span.file);
        let is_declared =
            |it: Item<'w>| it.function().is_some() && self.resolver(it).prototypes(it).iter().any(is_in_header);
        let file = function.span.file;
        *self.has_headers.borrow_mut().entry(file).or_insert_with(|| self.declarations(file).any(is_declared))
    }

    /// Works out a capacity that is a constant.
    fn settle(&self, stated: &mut Stated, at: Item<'w>) {
        let value = stated.capacity.as_ref().and_then(|it| self.value(at.handle(), it));
        if let Some(value) = value {
            stated.capacity = Some(value.to_string());
        }
    }

    fn fields(&self, class: Item<'w>) -> Vec<Variable> {
        let mut fields = Vec::new();
        for member in class.children().filter(|it| !it.traits.has(Traits::INACTIVE | Traits::STATIC | Traits::CONST)) {
            let Entity::Variable { ty, .. } = &member.decl().entity else { continue };
            if let (ir::Base::Defined(at), true) = (&ty.base, member.name.is_empty()) {
                let inner = member.sibling(*at);
                let is_union = matches!(inner.entity, Entity::Class { tag: Tag::Union, .. });
                fields.extend(self.fields(inner).into_iter().take(if is_union { 1 } else { usize::MAX }));
                continue;
            }
            let site = self.site_of(member);
            let mut field = variable(&member.name, self.type_of(ty, site), ty.reference);
            if let (Kind::Integer(integer), true) = (&mut field.ty.kind, site.text.contains(':'))
                && let [colon, width, ..] = &self.declarator(site)[..]
                && colon.text == ":"
            {
                integer.bits = self.constants.evaluate(&[*width], member).map_or(1, |bits| bits.clamp(1, 64) as u32);
            }
            // An annotation that expands to nothing is before the declaration's span.
            let script = self.source.script(member.span.file);
            let before = script.slice(class.span.start, member.span.start);
            let start = before.rfind([';', '{']).map_or(member.span.start, |at| class.span.start + at as u32 + 1);
            let tokens: Vec<_> =
                Lexer::within(&script.text, start, member.span.end.min(script.text.len() as u32)).collect();
            stated::read_annotations(&tokens, &mut field.stated);
            self.settle(&mut field.stated, member);
            fields.extend((field.binding == Binding::Value && !field.ty.is_const).then_some(field));
        }
        fields
    }

    /// Whether it is private, or is a source file's own way to implement what a header declares.
    fn is_hidden(&self, class: Item<'w>) -> bool {
        let is_in_unit = |it: &Item| self.workspace.files.is_unit(it.span.file);
        class.traits.has(Traits::PRIVATE | Traits::PROTECTED)
            || is_in_unit(&class)
                && (class.is_internal() || class.qualifier().is_some() || !self.ancestry(class).iter().all(is_in_unit))
    }

    /// The class, then its bases, nearest first.
    pub fn ancestry(&self, class: Item<'w>) -> Vec<Item<'w>> {
        let (mut classes, mut next) = (vec![class], 0);
        while let Some(&class) = classes.get(next).filter(|_| next < MAX_ANCESTORS) {
            classes.extend(self.resolver(class).base_classes(class));
            next += 1;
        }
        classes
    }

    fn is_abstract(&self, class: Item<'w>) -> bool {
        !self.left_pure(class).is_empty()
    }

    fn left_pure(&self, class: Item<'w>) -> Vec<Item<'w>> {
        let (mut defined, mut pure) = (Vec::new(), Vec::new());
        for method in self.ancestry(class).into_iter().flat_map(Item::children) {
            let Some(function) = method.function().filter(|it| it.role != Role::Destructor) else { continue };
            let signature = (method.name, function.params.len());
            if !method.traits.has(Traits::PURE) {
                defined.push(signature);
            } else if !defined.contains(&signature) {
                pure.push(method);
            }
        }
        pure
    }

    fn constructors(&self, class: Item<'w>) -> Vec<Prototype> {
        let resolver = self.resolver(class);
        let with_role = |role| class.children().filter(move |it| it.function().is_some_and(|it| it.role == role));
        if self.is_abstract(class) || with_role(Role::Destructor).any(|it| self.is_deleted(it)) {
            return Vec::new();
        }
        let written = with_role(Role::Constructor).filter(|it| !it.traits.has(Traits::INACTIVE));
        let (generated, written): (Vec<_>, Vec<_>) = written.partition(|it| it.traits.has(Traits::GENERATED));
        let is_default = |it: &Item| it.function().is_some_and(|it| it.params.is_empty()) && !self.is_deleted(*it);
        let is_implicit = generated.iter().any(is_default) || generated.is_empty() && written.is_empty();
        let definitions = written.into_iter().filter(|it| !it.is_template()).filter_map(|it| resolver.definition(it));
        let mut found: Vec<_> = definitions.filter_map(|it| self.prototype_of(it).ok()).collect();
        if is_implicit {
            let files = &self.workspace.files;
            let method = class.children().filter(|it| it.function().is_some()).find_map(|it| resolver.definition(it));
            let is_in_header = !files.is_unit(class.span.file);
            let ty = self.declared(class, None);
            found.push(Prototype {
                function: method.unwrap_or(class).handle(),
                name: class.name.to_string(),
                form: Form::Constructor,
                parameters: Vec::new(),
                returns: variable("", plain(ty.spelt, ty.kind), Reference::None),
                is_variadic: false,
                is_public: !self.is_hidden(class)
                    && !generated.iter().any(|it| is_default(it) && it.traits.has(Traits::PRIVATE | Traits::PROTECTED)),
                header: is_in_header.then(|| files.tree.path(class.span.file).into()),
                is_seen: true,
                is_near: true,
            });
        }
        found
    }
}
