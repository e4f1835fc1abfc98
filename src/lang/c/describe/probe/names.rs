//! Whether the names and members in a condition exist for its function.
//!
//! System headers are not read, so a name of theirs counts only if it is a standard one or the function uses it too.

use super::super::Subject;
use super::{forms::Form, tokens::last_name};
use crate::lang::c::ir::{Builtin, Entity, Path, Segment, Traits};
use crate::lang::c::keywords;
use crate::lang::c::lex::{Class, Lexer};
use crate::lang::c::parse::{Field, Kind, Node, spell};
use crate::lang::c::preprocess::{self, Token};
use crate::lang::c::resolve::{Found, Scope, Sort, Ty, Want, is_reader};
use crate::lang::c::script::{MacroKey, Script};
use crate::lang::c::workspace::Item;

/// A type, which is the default one where it is not known, or what is wrong.
type Typed<'w> = Result<Ty<'w>, String>;

impl<'s, 'w> Subject<'s, 'w> {
    /// Checks a part of a condition that has compiled.
    pub(super) fn checked_type(&self, node: Node, indices: &[&str]) -> Typed<'w> {
        let operand = || node.children().next().map_or(Ok(Ty::default()), |inner| self.checked_type(inner, indices));
        match node.kind() {
            Kind::ParenthesizedExpression => operand(),
            Kind::PointerExpression if node.text() == "&" => Ok(operand()?.pointer()),
            Kind::PointerExpression | Kind::SubscriptExpression => {
                let pointer = operand()?;
                node.children().skip(1).try_for_each(|index| self.checked_type(index, indices).map(drop))?;
                match pointer.sort {
                    _ if pointer.pointers > 0 => Ok(pointer.pointee()),
                    Sort::Builtin(_) => Err(format!("`{}` follows what is no pointer", spell(node.tokens()))),
                    _ => Ok(Ty::default()),
                }
            }
            Kind::CallExpression => {
                let given = node.field(Field::Arguments).into_iter().flat_map(Node::children);
                let given =
                    given.map(|argument| self.checked_type(argument, indices)).collect::<Result<Vec<_>, _>>()?;
                match (self.form(node), node.field(Field::Function)) {
                    (Some(Form::Old), _) => Ok(given.into_iter().next().unwrap_or_default()),
                    (None, Some(callee)) => self.named(callee, Some(given.len()), indices),
                    _ => Ok(Ty::default()),
                }
            }
            Kind::This => match self.resolver.class_of(self.item) {
                Some(class) => Ok(Found::from(class).as_class().pointer()),
                None => Err("there is no `this`".into()),
            },
            Kind::Identifier | Kind::Null | Kind::True | Kind::False => self.named(node, None, indices),
            Kind::QualifiedIdentifier | Kind::FieldExpression | Kind::TypeDescriptor => self.named(node, None, indices),
            _ => {
                node.children().try_for_each(|part| self.checked_type(part, indices).map(drop)).map(|()| Ty::default())
            }
        }
    }

    /// A name, a member or a type. `arguments` counts those that it is called with, if it is.
    fn named(&self, node: Node, arguments: Option<usize>, indices: &[&str]) -> Typed<'w> {
        let (tokens, scope) = (node.tokens(), Scope::of(self.item));
        let name = last_name(tokens);
        let found = match node.kind() {
            Kind::FieldExpression => self.members(node, name, indices)?,
            Kind::Identifier if self.is_parameter(name) => {
                let param = self.item.function().and_then(|it| it.params.iter().find(|param| param.name == name));
                return Ok(param.map(|param| self.resolver.resolve(&param.ty, &scope)).unwrap_or_default());
            }
            Kind::Identifier if indices.contains(&name) => return Ok(Builtin::LongLong.into()),
            Kind::Identifier if self.is_returned(name) => return Ok(self.resolver.return_type(&self.item.into())),
            _ => self.declarations(tokens)?,
        };
        let Some(first) = found.first() else { return Ok(Ty::default()) };
        let functions: Vec<_> = found.iter().filter_map(|it| it.item.function()).collect();
        let takes = |count: usize| {
            functions.iter().any(|it| {
                // In C, `f()` leaves the parameters unsaid.
                let is_open = it.variadic || it.params.is_empty() && !self.is_cpp();
                usize::from(it.required) <= count && (is_open || count <= it.params.len())
            })
        };
        match arguments {
            None if functions.is_empty() => Ok(self.resolver.type_of_value(first)),
            None if node.kind() == Kind::FieldExpression => Err(format!("`{name}` is a method, and is not called")),
            Some(count) if !functions.is_empty() && !takes(count) => {
                Err(format!("`{name}` has the wrong number of arguments"))
            }
            Some(_) if found.len() == 1 || !self.is_cpp() => Ok(self.resolver.return_type(first)),
            _ => Ok(Ty::default()),
        }
    }

    /// Checks each name in a type or a qualified name, and gives what the project declares under it if it is only one.
    fn declarations(&self, tokens: &[Token]) -> Result<Vec<Found<'w>>, String> {
        for run in tokens.chunk_by(|a, b| a.text == "::" || b.text == "::") {
            let words: Vec<_> = run.iter().filter(|token| token.class == Class::Word).map(|token| token.text).collect();
            // A member of a template's instance is not looked for.
            if words.is_empty() || words[0] == "std" || run[0].text.starts_with('>') {
                continue;
            }
            let found = self.look_up(&words, run[0].text == "::")?;
            if run.len() == tokens.len() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }

    fn look_up(&self, words: &[&str], rooted: bool) -> Result<Vec<Found<'w>>, String> {
        let (own, name) = (self.item.span, words[words.len() - 1]);
        if words.len() == 1 && !rooted && self.is_local(name) {
            return Err(format!("`{name}` is a local, which a caller cannot see"));
        }
        if !rooted && self.is_template_parameter(words[0]) {
            return Ok(Vec::new());
        }
        let comes_later = |file, start| file == Some(own.file) && start > own.start;
        let segments = words.iter().map(|&word| Segment { name: word.into(), args: None }).collect();
        let mut found =
            self.resolver.find_path(&Path { rooted, segments }, &Scope::of(self.item), Want::Any).into_vec();
        found.retain(|it| {
            // A class's members are seen from all of its methods.
            let is_member = self.is_cpp() && it.item.parent.is_some();
            self.item.unit.sees(it.item.span.file)
                && (is_member || !comes_later(Some(it.item.span.file), it.item.span.start))
        });
        let defined = self.source.output.macros.get(MacroKey::of(name));
        let is_macro = defined.is_some_and(|it| !comes_later(it.file, it.directive.start));
        if !found.is_empty()
            || is_macro
            || keywords::is_keyword(name)
            || self.is_standard_name(name)
            || self.uses_name(name)
        {
            Ok(found)
        } else if words.len() > 1 {
            Err(format!("there is no member `{name}`"))
        } else {
            Err(format!("there is no `{name}`"))
        }
    }

    /// What `object.name` or `object->name` means, as far as the project declares it.
    fn members(&self, access: Node, name: &str, indices: &[&str]) -> Result<Vec<Found<'w>>, String> {
        let Some(written) = access.field(Field::Argument) else { return Ok(Vec::new()) };
        let (object, shown) = (self.checked_type(written, indices)?, spell(written.tokens()));
        let is_arrow = written.next_token().is_some_and(|token| token.text == "->");
        let object = match (is_arrow, object.pointers) {
            (false, 0) => object,
            (false, _) => return Err(format!("`{shown}` is a pointer, so it has no member `{name}`")),
            (true, 0) if object.class().is_some() && !self.is_cpp() => return Err(format!("`{shown}` is no pointer")),
            // A class may overload the arrow.
            (true, 0) if !matches!(object.sort, Sort::Builtin(_)) => Ty::default(),
            (true, _) => object.pointee(),
        };
        let is_known_whole = match object.class() {
            Some(class) => {
                let found = self.resolver.members(&class, name.into(), Want::Any);
                if !found.is_empty() {
                    return Ok(found.into_vec());
                }
                self.knows_all_members(class.item)
            }
            None => object.pointers > 0 || matches!(object.sort, Sort::Builtin(_) | Sort::Enum(_)),
        };
        if !is_known_whole && self.may_be_member(name) {
            return Ok(Vec::new());
        }
        Err(format!("there is no member `{name}`"))
    }

    fn knows_all_members(&self, class: Item) -> bool {
        // A type or an unknown macro may stand by itself among the members, and lend its own.
        let has_unnamed_part = |script: &Script| {
            let text = script.text.get(class.span.start as usize..class.span.end as usize).unwrap_or_default();
            let tokens: Vec<_> = Lexer::new(text).collect();
            tokens.windows(3).any(|it| {
                let stands_alone = matches!(it[0].text, "{" | ";" | "struct" | "union") || it[1].starts_line;
                stands_alone && it[1].class == Class::Word && it[2].text == ";"
            })
        };
        matches!(&class.entity, Entity::Class { bases, .. } if bases.is_empty())
            && !class.is_template()
            && !class.traits.has(Traits::BROKEN)
            && !self.item.traits.has(Traits::INACTIVE)
            && !self.workspace.files.with_script(class.span.file, has_unnamed_part).unwrap_or(true)
    }

    fn may_be_member(&self, name: &str) -> bool {
        let mut named = self.item.unit.seen.iter().flat_map(|&file| self.workspace.named_in(file, name.into()));
        is_reader(name)
            || matches!(name, "first" | "second")
            || self.expanded_text().iter().any(|token| token.text == name)
            || named.any(|item| item.parent().is_some_and(|parent| parent.is_type()))
    }

    /// Whether the function or one of its macros has the name, other than as a member.
    pub(super) fn uses_name(&self, name: &str) -> bool {
        let tokens = self.expanded_text();
        let is_member = |at: usize| at > 0 && matches!(tokens[at - 1].text, "." | "->");
        (0..tokens.len()).any(|at| tokens[at].text == name && !is_member(at))
            || self.item.body().is_some_and(|body| body.mentions.iter().any(|mention| mention.0 == name))
    }

    fn expanded_text(&self) -> Vec<Token<'s>> {
        let text = self.script.text.get(self.item.span.start as usize..self.item.span.end as usize);
        preprocess::expand_text(self.source, text.unwrap_or_default(), true, &|_| false)
    }
}
