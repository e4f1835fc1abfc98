//! The fingerprints of release 0.1.0, which the migration of its records needs. This must not change.

use super::super::Modules;
use super::super::ir::Expr;
use super::super::module::{Def, Ref, Use};
use super::super::nodes::{ancestors, text_of};
use super::super::resolve::{Resolver, Value, View, distinct};
use super::{Subject, hash_tokens};
use crate::base::model::{Definition, Detail, FactKind};

/// The text that was hashed: a class without its methods, or a variable's first assignment.
fn hashed_text(modules: &Modules, at: Ref) -> String {
    let (def, text) = (modules.def(at), modules.tree.read(at.file).unwrap_or_default());
    let is_inside = |it: &&Def| it.parent == Some(at.at) && (it.is_function() || it.is_class);
    let (mut hashed, mut from) = (String::new(), def.start);
    for member in modules.module(at.file).defs.iter().filter(is_inside) {
        let lines: Vec<_> = text.get(from..member.start).unwrap_or_default().split('\n').collect();
        let is_comment = |line: &&&str| line.trim_start().starts_with(['/', '*', '#']);
        let (indent, above) = lines.split_last().unwrap_or((&"", &[]));
        let comment_lines = above.iter().skip(1).rev().take_while(is_comment).count();
        hashed += &above[..above.len() - comment_lines].iter().chain([indent]).copied().collect::<Vec<_>>().join("\n");
        from = member.whole.end;
    }
    hashed + text.get(from..def.whole.end).unwrap_or_default()
}

impl Subject<'_> {
    /// Its class, and the classes, variables and macros that it names.
    fn used_v1(&self) -> Vec<Ref> {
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
        // TypeScript's enums were not read.
        used.retain(|at| !(modules.def(*at).is("enum") && modules.dialect(at.file).name.ends_with("script")));
        distinct(used)
    }

    pub fn detail_v1(&self) -> Detail {
        let (def, mut detail, mut hasher) = (self.def(), self.own_detail(), blake3::Hasher::new());
        hash_tokens(self.node, self.text, &mut hasher);
        let mut hash_words = |text: &str| text.split_whitespace().for_each(|word| _ = hasher.update(word.as_bytes()));
        for at in self.used_v1() {
            hash_words(&hashed_text(self.modules, at));
            let symbol = &self.modules.def(at).symbol;
            detail.context.push(Definition {
                kind: symbol.kind.into(),
                name: symbol.qualified_name.clone(),
                file: self.modules.tree.path(at.file).into(),
                line: symbol.line_start,
                text: "".into(),
            });
        }
        detail.facts.iter().filter(|fact| fact.kind == FactKind::Effect).for_each(|fact| hash_words(&fact.text));
        [&def.comment].into_iter().chain(&def.symbol.decorators).for_each(|text| hash_words(text));
        Detail { fingerprint: hasher.finalize().to_hex()[..32].into(), ..detail }
    }
}
