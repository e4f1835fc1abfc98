//! Written types to real ones. The resolver says what a name means; bounds, widths and the parameters of function types,
//! which the IR does not keep, are read from the declaration's own tokens.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

use super::super::constants::{Constants, inside, split};
use super::super::ir::{self, Base, Builtin, Entity, Path, Segment, Tag, Traits};
use super::super::lex::{Class, Lexer};
use super::super::parse::{after_group, is_annotation, spell};
use super::super::preprocess::Token;
use super::super::resolve::{Resolver, Scope, Sort, Want};
use super::super::unit::{Source, Unit};
use super::super::workspace::{Item, Workspace};
use super::super::{keywords, lower::standard_integer};
use super::invocation::classes_around;
use crate::base::source::FileId;
use crate::base::words::{listed, words};
use crate::lang::types::{Integer, Kind, Named, Type};

/// Broken source can define a typedef by itself.
const MAX_DEPTH: u32 = 24;

/// The integers of systems' headers, beyond those that the resolver knows.
const SYSTEM_INTEGERS: &[(Builtin, &str)] = &[
    (Builtin::UnsignedChar, "u_char u_int8_t uint_least8_t uint_fast8_t char8_t __u8"),
    (Builtin::UnsignedShort, "u_short ushort u_int16_t uint_least16_t in_port_t sa_family_t __u16"),
    (Builtin::Int, "pid_t sig_atomic_t errno_t int_least32_t __s32"),
    (
        Builtin::Unsigned,
        "u_int uint u_int32_t uint_least32_t mode_t uid_t gid_t socklen_t in_addr_t useconds_t wint_t __u32",
    ),
    (
        Builtin::Long,
        "off64_t loff_t clock_t suseconds_t int_least64_t int_fast16_t int_fast32_t int_fast64_t streamsize __s64",
    ),
    (
        Builtin::UnsignedLong,
        "size_type u_long ulong u_int64_t uint_least64_t uint_fast16_t uint_fast32_t uint_fast64_t ino_t dev_t __u64",
    ),
];

/// Reads declarations for a program that includes one unit.
pub(super) struct Reader<'s, 'w> {
    pub workspace: &'w Workspace<'w>,
    pub unit: &'w Unit,
    pub source: &'s Source<'s>,
    pub constants: Constants<'s, 'w>,
    /// For a header, how often its includers have each word.
    pub word_counts: RefCell<HashMap<FileId, HashMap<&'s str, usize>>>,
    pub has_headers: RefCell<HashMap<FileId, bool>>,
    aliases: RefCell<HashMap<Item<'w>, Type>>,
    depth: Cell<u32>,
}

/// Where a type is written.
#[derive(Clone, Copy)]
pub(super) struct Site<'t, 'w> {
    pub at: Item<'w>,
    /// The declaration's text.
    pub text: &'t str,
    /// The name that it declares, if the text has that.
    pub name: &'t str,
}

pub(super) fn plain(spelt: impl Into<String>, kind: Kind) -> Type {
    Type { spelt: spelt.into(), is_const: false, kind }
}

/// With its outer `const`.
pub(super) fn in_full(ty: &Type) -> String {
    match ty.kind {
        _ if !ty.is_const => ty.spelt.clone(),
        Kind::Pointer(_) => format!("{} const", ty.spelt),
        _ => format!("const {}", ty.spelt),
    }
}

pub(super) fn pointer_to(ty: Type) -> Type {
    let spelt = match &ty.kind {
        _ if ty.spelt.is_empty() => String::new(),
        Kind::Function { parameters, returns } if ty.spelt.starts_with("__typeof__") => {
            format!("{} (*)({})", in_full(returns), parameter_list(parameters))
        }
        _ if ty.spelt.contains("(*)") => format!("__typeof__({}) *", ty.spelt),
        _ if ty.spelt.ends_with('*') && !ty.is_const => format!("{}*", ty.spelt),
        _ => format!("{} *", in_full(&ty)),
    };
    plain(spelt, Kind::Pointer(ty.into()))
}

fn parameter_list(parameters: &[String]) -> String {
    if parameters.is_empty() { "void".into() } else { parameters.join(", ") }
}

fn builtin(builtin: Builtin) -> Type {
    let integer = |spelt, bits, is_signed| {
        plain(spelt, Kind::Integer(Integer { bits, is_signed, is_character: spelt == "char" }))
    };
    let long = std::ffi::c_long::BITS;
    match builtin {
        Builtin::Void => plain("void", Kind::Void),
        Builtin::Bool => plain("bool", Kind::Bool),
        Builtin::Char => integer("char", 8, std::ffi::c_char::MIN != 0),
        Builtin::SignedChar => integer("signed char", 8, true),
        Builtin::UnsignedChar => integer("unsigned char", 8, false),
        Builtin::Short => integer("short", 16, true),
        Builtin::UnsignedShort => integer("unsigned short", 16, false),
        Builtin::Int => integer("int", 32, true),
        Builtin::Unsigned => integer("unsigned", 32, false),
        Builtin::Long => integer("long", long, true),
        Builtin::UnsignedLong => integer("unsigned long", long, false),
        Builtin::LongLong => integer("long long", 64, true),
        Builtin::UnsignedLongLong => integer("unsigned long long", 64, false),
        Builtin::Int128 => plain("__int128", Kind::Other),
        Builtin::UnsignedInt128 => plain("unsigned __int128", Kind::Other),
        Builtin::Float => plain("float", Kind::Real { bits: 32 }),
        Builtin::Double => plain("double", Kind::Real { bits: 64 }),
        Builtin::LongDouble => plain("long double", Kind::Real { bits: 64 }),
    }
}

impl<'s, 'w> Reader<'s, 'w> {
    pub fn new(workspace: &'w Workspace<'w>, unit: &'w Unit, source: &'s Source<'s>) -> Self {
        let (constants, (word_counts, has_headers, aliases, depth)) =
            (Constants::new(workspace, source), Default::default());
        Self { workspace, unit, source, constants, word_counts, has_headers, aliases, depth }
    }

    pub fn resolver(&self, item: Item<'w>) -> Resolver<'w> {
        Resolver::new(self.workspace, item.unit)
    }

    pub fn site_of(&self, item: Item<'w>) -> Site<'s, 'w> {
        Site { at: item, text: self.constants.text_of(item), name: item.decl().name.as_str() }
    }

    /// The expanded tokens after the declared name, or all of them if there is none.
    pub fn declarator(&self, site: Site) -> Vec<Token<'s>> {
        let mut tokens = self.constants.expand(site.text);
        let name = tokens.iter().rposition(|it| it.text == site.name);
        tokens.drain(..name.map_or(0, |at| at + 1));
        tokens
    }

    pub fn type_of(&self, written: &ir::Type, site: Site<'_, 'w>) -> Type {
        if self.depth.get() == MAX_DEPTH {
            return plain("", Kind::Other);
        }
        self.depth.set(self.depth.get() + 1);
        let mut ty = self.base(&written.base, site);
        self.depth.set(self.depth.get() - 1);
        ty.is_const |= written.is_const;
        if written.pointers > written.dimensions
            && !matches!(written.base, Base::Function(_))
            && site.text.contains(")[")
        {
            // The IR has a pointer to an array as a pointer to a pointer.
            return plain("", Kind::Other);
        }
        for _ in written.dimensions..written.pointers {
            ty = pointer_to(ty);
        }
        let tokens = if written.dimensions > 0 { self.declarator(site) } else { Vec::new() };
        let first = tokens.iter().position(|it| it.text == "[");
        let opens =
            std::iter::successors(first, |&open| Some(after_group(&tokens, open)).filter(|&it| it < tokens.len()));
        let opens: Vec<_> = opens.take_while(|&open| tokens[open].text == "[").collect();
        for dimension in (0..usize::from(written.dimensions)).rev() {
            let bound = opens.get(dimension).map(|&open| inside(&tokens, open)).unwrap_or_default();
            let bound: Vec<_> = bound.iter().filter(|it| !keywords::is_specifier(it.text)).copied().collect();
            let length = self.constants.evaluate(&bound, site.at).and_then(|it| usize::try_from(it).ok());
            let spelt = length.filter(|_| !ty.spelt.is_empty()).map(|it| format!("__typeof__({}[{it}])", ty.spelt));
            ty = Type { spelt: spelt.unwrap_or_default(), is_const: ty.is_const, kind: Kind::Array(ty.into(), length) };
        }
        ty
    }

    fn base(&self, base: &Base, site: Site<'_, 'w>) -> Type {
        match base {
            Base::Builtin(it) => {
                let alias = Lexer::new(site.text).find(|word| standard_integer(word.text) == Some(*it));
                let ty = builtin(*it);
                let is_c_bool = *it == Builtin::Bool && !self.unit.view.cpp && !site.text.contains("bool");
                Type { spelt: alias.map_or(if is_c_bool { "_Bool" } else { &ty.spelt }, |it| it.text).into(), ..ty }
            }
            Base::Name(name) => self.named(&Path::simple(*name), Want::Type, site),
            Base::Tag(name) => self.named(&Path::simple(*name), Want::Tag, site),
            Base::Path(path) => self.named(path, Want::Type, site),
            Base::Defined(at) => self.declared(site.at.sibling(*at), None),
            Base::Function(returns) => {
                let returns = self.type_of(returns, site);
                let Some(parameters) = self.callback_parameters(site) else { return plain("", Kind::Other) };
                let spelt = format!("__typeof__({} ({}))", in_full(&returns), parameter_list(&parameters));
                plain(spelt, Kind::Function { parameters, returns: returns.into() })
            }
            Base::Constant(value) => plain(value.to_string(), Kind::Other),
            Base::Unknown | Base::Auto | Base::Of(_) | Base::Computed(_) => plain("", Kind::Other),
        }
    }

    fn named(&self, path: &Path, want: Want, site: Site<'_, 'w>) -> Type {
        let (resolver, scope, last) = (self.resolver(site.at), Scope::of(site.at), path.last());
        let written: ir::Type = Base::Path(path.clone().into()).into();
        if matches!(resolver.resolve(&written, &scope).sort, Sort::Dependent)
            && self.is_parameter(last.name.as_str(), site.at)
        {
            return builtin(Builtin::Int);
        }
        let arguments: Option<Vec<_>> =
            last.args.as_ref().map(|args| args.iter().map(|it| self.type_of(it, site)).collect());
        let found = resolver.find_path(path, &scope, want);
        let types = found.iter().map(|found| found.item).filter(|it| it.is_type() && !it.traits.has(Traits::INACTIVE));
        // In C a tag is no type's name.
        match types.min_by_key(|it| {
            (matches!(it.entity, Entity::Alias(_)) == site.at.unit.view.cpp, it.specializes().is_some())
        }) {
            Some(item) => self.declared(item, arguments),
            None if want == Want::Tag => {
                let tag = Lexer::new(site.text).map(|it| it.text).find(|it| matches!(*it, "union" | "enum"));
                let spelt = format!("{} {}", tag.unwrap_or("struct"), last.name);
                let named = Named { spelt: spelt.clone(), names: vec![last.name.to_string()], definition: None };
                plain(spelt, if tag == Some("enum") { Kind::Other } else { Kind::Record(named) })
            }
            None => self.library(path, arguments.unwrap_or_default()),
        }
    }

    fn is_parameter(&self, name: &str, at: Item<'w>) -> bool {
        std::iter::successors(Some(at), |it| it.parent())
            .any(|it| it.template_params().iter().any(|it| it.name == name))
    }

    fn library(&self, path: &Path, arguments: Vec<Type>) -> Type {
        let name = path.last().name.as_str();
        let system = || SYSTEM_INTEGERS.iter().find(|row| listed(row.1, name)).map(|row| row.0);
        if let Some(integer) = standard_integer(name).or_else(system) {
            let spelt = if name == "size_type" { "size_t".into() } else { path.spelt() };
            return Type { spelt, ..builtin(integer) };
        }
        let first = || arguments.first().cloned().map(Box::new);
        let pair = || {
            let [first, second, ..] = &arguments[..] else { return None };
            let spelt = format!("std::pair<{}, {}>", first.spelt, second.spelt);
            Some(plain(spelt, Kind::Pair([first.clone(), second.clone()].into())))
        };
        let kind = match name {
            "FILE" => Some(Kind::Stream),
            _ if !self.unit.view.cpp => None,
            "string" | "string_view" => Some(Kind::String),
            "istream" | "ostream" | "iostream" | "stringstream" | "istringstream" | "ostringstream" => {
                Some(Kind::Iostream)
            }
            "vector" | "span" | "deque" | "list" | "set" | "multiset" | "unordered_set" => first().map(Kind::Container),
            "map" | "multimap" | "unordered_map" => pair().map(|pair| Kind::Container(pair.into())),
            "pair" => pair().map(|pair| pair.kind),
            "array" => {
                first().zip(arguments.get(1)).and_then(|(of, it)| Some(Kind::Array(of, Some(it.spelt.parse().ok()?))))
            }
            "shared_ptr" => first().map(Kind::Shared),
            "optional" => first().map(Kind::Optional),
            "unique_ptr" if arguments.len() == 1 => first().map(Kind::Unique),
            "function" => first().map(|it| it.kind),
            _ => None,
        };
        let is_standard = !matches!(kind, None | Some(Kind::Stream));
        let mut spelt = if is_standard { format!("std::{name}") } else { path.spelt() };
        if !arguments.is_empty() {
            spelt += &format!("<{}>", arguments.iter().map(in_full).collect::<Vec<_>>().join(", "));
        }
        let is_spelt = arguments.iter().all(|it| !it.spelt.is_empty())
            && path.segments.iter().rev().skip(1).all(|it| it.args.is_none());
        if is_spelt { plain(spelt, kind.unwrap_or(Kind::Other)) } else { plain("", Kind::Other) }
    }

    /// The type that a class, an enum or a typedef is.
    pub fn declared(&self, item: Item<'w>, arguments: Option<Vec<Type>>) -> Type {
        let spelt = self.name_of(item, arguments.as_deref()).unwrap_or_default();
        match &item.decl().entity {
            Entity::Alias(_) if item.is_template() => plain(spelt, Kind::Other),
            Entity::Alias(aliased) => {
                if let Some(known) = self.aliases.borrow().get(&item) {
                    return known.clone();
                }
                let mut ty = self.type_of(aliased, self.site_of(item));
                let inner = if let Kind::Pointer(to) = &mut ty.kind { &mut to.kind } else { &mut ty.kind };
                if let Kind::Record(named) = inner {
                    named.names.push(item.name.to_string());
                }
                if ty.integer().is_some()
                    && words(&item.name).iter().any(|word| word.ends_with("bool") || word == "boolean")
                {
                    ty.kind = Kind::Bool;
                }
                if !spelt.is_empty() && !ty.is_const {
                    ty.spelt = spelt;
                }
                self.aliases.borrow_mut().insert(item, ty.clone());
                ty
            }
            Entity::Enum => {
                let value = |it: Item<'w>| Some((self.name_of(it, None)?, self.constants.value(it)?));
                let values: Vec<_> = item.children().filter_map(value).collect();
                plain(spelt, if values.is_empty() { builtin(Builtin::Int).kind } else { Kind::Enum(values) })
            }
            _ if spelt.is_empty() => plain("", Kind::Other),
            _ => {
                let own = std::iter::once(item).chain(self.aliases_of(item));
                let names = own.filter(|it| !it.name.is_empty()).map(|it| it.name.to_string()).collect();
                // The members of a template are read with `int` for its parameters.
                let is_as_read = arguments.is_none() || self.name_of(item, None).is_some_and(|it| it == spelt);
                let definition = is_as_read.then(|| item.handle());
                plain(spelt.clone(), Kind::Record(Named { spelt, names, definition }))
            }
        }
    }

    /// The typedefs that are declared with a class's definition.
    fn aliases_of(&self, class: Item<'w>) -> impl Iterator<Item = Item<'w>> + use<'w> {
        let after = (class.at + 1..class.unit.decls.len() as u32).map(move |at| class.sibling(at));
        after.take_while(move |it| it.span.start < class.span.end && it.span.file == class.span.file).filter(
            move |it| matches!(&it.entity, Entity::Alias(ir::Type { base: Base::Defined(at), .. }) if *at == class.at),
        )
    }

    /// A declaration's name at file scope. A template that is given no arguments has `int` for them.
    pub fn name_of(&self, item: Item<'w>, arguments: Option<&[Type]>) -> Option<String> {
        if std::iter::successors(item.parent(), |it| it.parent()).any(|it| it.function().is_some()) {
            return None;
        }
        if item.name.is_empty() {
            let holds_it = |it: &Item| matches!(it.entity, Entity::Variable { ty: ir::Type { base: Base::Defined(at), pointers: 0, .. }, .. } if at == item.at);
            if let Some(class) = item.parent()
                && let Some(field) = class.children().find(holds_it)
            {
                let outer = self.name_of(class, None).filter(|_| !field.name.is_empty())?;
                return Some(format!("__typeof__((({outer} *)0)->{})", field.name));
            }
            let stars = |it: &Item| if let Entity::Alias(ty) = &it.entity { ty.pointers } else { 0 };
            let alias = self.aliases_of(item).min_by_key(stars).filter(|it| stars(it) <= 1)?;
            let name = self.name_of(alias, None)?;
            return Some(if stars(&alias) == 0 { name } else { format!("__typeof__(**({name} *)0)") });
        }
        if !item.unit.view.cpp || !self.unit.view.cpp {
            let tag = match item.entity {
                Entity::Class { tag: Tag::Union, .. } => "union ",
                Entity::Class { .. } => "struct ",
                Entity::Enum => "enum ",
                _ => "",
            };
            return Some(format!("{tag}{}", item.name));
        }
        let resolver = self.resolver(item);
        let outer = match item.parent().filter(|it| matches!(it.entity, Entity::Enum)) {
            Some(of) if of.traits.has(Traits::SCOPED) => Some(of),
            Some(of) => resolver.class_of(of),
            None => classes_around(&resolver, item).first().copied().filter(|it| *it != item),
        };
        let scope = match outer {
            Some(outer) => self.name_of(outer, None)?,
            None => resolver.namespace_around(&Scope::of(item)).to_string(),
        };
        let site = Site { at: item, text: "", name: "" };
        let specialized = item.specializes().filter(|_| item.is_class() && item.template_params().is_empty());
        let specialized = specialized.map(|all| Vec::from_iter(all.iter().map(|it| self.type_of(it, site))));
        let own = match arguments.or(specialized.as_deref()) {
            Some(given) if given.iter().any(|it| it.spelt.is_empty()) => return None,
            Some(given) => format!("{}<{}>", item.name, given.iter().map(in_full).collect::<Vec<_>>().join(", ")),
            None if item.is_template() && (item.qualifier().is_none() || outer.is_none()) => {
                format!("{}<{}>", item.name, self.trial_arguments(item)?.join(", "))
            }
            None => item.name.to_string(),
        };
        Some(if scope.is_empty() { own } else { format!("{scope}::{own}") })
    }

    /// `int` for each parameter of a template that has no default, unless one seems to need more of its type.
    fn trial_arguments(&self, template: Item<'w>) -> Option<Vec<&'static str>> {
        const NO_NUMBERS: &str = "f fn func function functor callable callback pred predicate comp compare comparator \
            hash hasher it iter iterator alloc allocator container range stream traits policy visitor handler";
        let tokens: Vec<_> = Lexer::new(self.constants.text_of(template)).map(|it| it.text).collect();
        let needed = template.template_params().iter().take_while(|it| it.default.is_none());
        let argument = |param: &ir::TemplateParam| {
            let name = param.name.as_str();
            let is_type = tokens.windows(2).any(|it| matches!(it[0], "typename" | "class") && it[1] == name);
            let needs_more = words(name).iter().any(|word| listed(NO_NUMBERS, word))
                || tokens.windows(2).any(|it| it == [name, "::"]);
            (!param.is_pack && !needs_more).then_some(if is_type { "int" } else { "4" })
        };
        needed.map(argument).collect::<Option<_>>().filter(|_| template.specializes().is_none())
    }

    /// How the parameters of the function type at `site` are spelt.
    fn callback_parameters(&self, site: Site<'_, 'w>) -> Option<Vec<String>> {
        let tokens = self.declarator(site);
        let is_list = |&at: &usize| {
            tokens[at].text == "("
                && !inside(&tokens, at).last().is_some_and(|it| it.text == "*" && inside(&tokens, at).len() == 1)
                && (at == 0 || !is_annotation(tokens[at - 1].text))
        };
        let list = inside(&tokens, (0..tokens.len()).find(is_list)?);
        if list.is_empty() || list.len() == 1 && list[0].text == "void" {
            return Some(Vec::new());
        }
        split(list, ",").into_iter().map(|it| self.without_name(it, site.at)).collect()
    }

    /// A parameter's type, with its names in full.
    fn without_name(&self, parameter: &[Token<'s>], at: Item<'w>) -> Option<String> {
        let (mut kept, mut has_type, mut angles, mut next) = (Vec::new(), false, 0, 0);
        while let Some(&token) = parameter.get(next) {
            next += 1;
            angles += i32::from(token.text == "<") - i32::from(token.text == ">") - 2 * i32::from(token.text == ">>");
            let is_name = token.class == Class::Word && !keywords::is_keyword(token.text) && token.text != "class";
            if is_annotation(token.text) {
                next = if parameter.get(next).is_some_and(|it| it.text == "(") {
                    after_group(parameter, next)
                } else {
                    next
                };
            } else if matches!(token.text, "..." | "[" | "(") {
                return None;
            } else if !is_name {
                has_type |= keywords::is_type_word(token.text);
                kept.push(token);
            } else if !has_type || angles > 0 || kept.last().is_some_and(|it| it.text == "::") {
                let mut segments = vec![Segment { name: token.text.into(), args: None }];
                while let [colons, name, ..] = &parameter[next..]
                    && colons.text == "::"
                {
                    segments.push(Segment { name: name.text.into(), args: None });
                    next += 2;
                }
                let path = Path { rooted: false, segments: segments.into() };
                let found = self.resolver(at).find_path(&path, &Scope::of(at), Want::Type);
                let full = match found.first().filter(|_| self.unit.view.cpp) {
                    _ if self.is_parameter(token.text, at) => "int".into(),
                    Some(found) => found.item.qualified_name(),
                    None => path.spelt(),
                };
                kept.push(token.respelt(self.source.arena.alloc_str(&full), Class::Word));
                has_type = true;
            }
        }
        (angles == 0).then(|| spell(&kept))
    }
}
