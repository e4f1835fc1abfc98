//! The definitions that a function uses.

use super::super::Modules;
use super::super::ir::Expr;
use super::super::module::{Def, Ref, Use};
use super::super::nodes::{ancestors, text_of};
use super::super::resolve::{Resolver, Value, View, distinct};
use super::Subject;
use crate::base::model::Definition;

const MAX_DEFINITION_BYTES: usize = 1500;

impl Modules<'_> {
    /// A class without the bodies of its methods, or a variable's first assignment, and what a record rests on of that.
    /// A class's methods are no part of that, since those that are called have records of their own.
    fn definition(&self, at: Ref) -> (Definition, String) {
        let (def, text) = (self.def(at), self.tree.read(at.file).unwrap_or_default());
        let is_inside = |it: &&Def| it.parent == Some(at.at) && (it.is_function() || it.is_class);
        let (mut shown, mut essence, mut from) = (String::new(), String::new(), def.start);
        for member in self.module(at.file).defs.iter().filter(is_inside) {
            let lines: Vec<_> = text.get(from..member.start).unwrap_or_default().split('\n').collect();
            let is_comment = |line: &&&str| line.trim_start().starts_with(['/', '*', '#']);
            let (indent, above) = lines.split_last().unwrap_or((&"", &[]));
            let comment_lines = above.iter().skip(1).rev().take_while(is_comment).count();
            let before =
                above[..above.len() - comment_lines].iter().chain([indent]).copied().collect::<Vec<_>>().join("\n");
            let head_end = if member.body.is_empty() { member.whole.end } else { member.body.start };
            shown += &before;
            shown += text.get(member.start..head_end).unwrap_or_default().trim_end();
            shown += if member.body.is_empty() { "" } else { " ..." };
            essence += &before;
            from = member.whole.end;
        }
        for part in [&mut shown, &mut essence] {
            *part += text.get(from..def.whole.end).unwrap_or_default();
        }
        if !def.is_class && shown.len() > MAX_DEFINITION_BYTES {
            let rest = shown.split_off(shown.floor_char_boundary(MAX_DEFINITION_BYTES));
            shown += &format!(" ... rest_{}", &crate::base::record::digest(rest.split_whitespace())[..8]);
        }
        let (symbol, file) = (&def.symbol, self.tree.path(at.file).into());
        let definition = Definition {
            kind: symbol.kind.into(),
            name: symbol.qualified_name.clone(),
            file,
            line: symbol.line_start,
            text: shown.into(),
        };
        (definition, essence)
    }
}

impl Subject<'_> {
    /// Its class, and the classes, variables and macros that it names.
    pub(super) fn context(&self) -> Vec<(Definition, String)> {
        let (modules, resolver) = (self.modules, Resolver::new(self.modules));
        let mut used: Vec<_> = resolver.class_around(self.at).into_iter().collect();
        let mut seen = foldhash::HashSet::default();
        for node in self.captured("name") {
            let (name, view) = (text_of(node, self.text), View::At(node.start_byte()));
            if resolver.is_local(name.into(), view, self.at) || !seen.insert(name) {
                continue;
            }
            let mut expr = Expr::Local(name.into(), node.start_byte());
            let named = |expr: &Expr| Resolver::new(modules).named(expr, self.at).into_iter().flat_map(|it| it.1);
            // A module's name is only the start of a longer one.
            for outer in ancestors(node) {
                if !named(&expr).any(|it| matches!(it, Value::Module(_) | Value::Namespace(_))) {
                    break;
                }
                seen.remove(name);
                expr = modules.language.expression(outer, self.text);
            }
            used.extend(Resolver::new(modules).variable(&expr, self.at));
            used.extend(named(&expr).filter_map(|it| it.defined()).filter(|it| modules.def(*it).is_class));
        }
        let paths = self.captured("path").map(|path| modules.language.expression(path, self.text));
        used.extend(paths.filter_map(|path| Resolver::new(modules).variable(&path, self.at)));
        let invocations = self.def().sites.iter().filter(|site| site.kind == Use::Macro);
        used.extend(invocations.flat_map(|site| modules.macros(&site.callee, self.at)));
        distinct(used).into_iter().map(|at| modules.definition(at)).collect()
    }
}
