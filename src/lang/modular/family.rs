//! Makes each `Language` one of the project's families of languages.

use std::sync::OnceLock;

use super::language::Language;
use super::nodes::text_of;
use super::syntax::Syntax;
use super::{Modules, Topic};
use crate::base::model::Target;
use crate::base::source::{Tree, folder_of};
use crate::base::words::listed;
use crate::lang::catalog::{Catalog, Keys};
use crate::lang::family::{Family, ForeignFolders};
use crate::lang::{FrontEnd, Outline};

impl<L: Language + 'static> Family for L {
    fn name(&self) -> &'static str {
        self.grammar().dialects[0].name
    }

    fn extensions(&self) -> Vec<&'static str> {
        self.grammar().dialects.iter().flat_map(|dialect| dialect.extensions.split(' ')).collect()
    }

    fn foreign_folders(&self) -> ForeignFolders {
        self.grammar().foreign_folders
    }

    fn claims(&self, path: &str, text: &str) -> bool {
        Language::claims(self, path, text)
    }

    /// Goes by words alone, so that a project's scripts cost next to nothing until one is asked about.
    fn outline(&self, path: &str, text: &str) -> Outline {
        let outlined = Language::outline(self, path, if self.refusal(text).is_some() { "" } else { text });
        let mut own: Vec<_> = path.match_indices('/').map(|slash| Topic::Under.key(&path[..slash.0])).collect();
        own.push(Topic::In.key(folder_of(path)));
        let separator = self.grammar().separator;
        let outer = |name| std::iter::successors(Some(name), |it: &&str| Some(it.rsplit_once(separator)?.0));
        own.extend(outlined.namespaces.into_iter().flat_map(outer).map(|name| Topic::Namespace.key(name)));
        own.extend(outlined.tags.iter().map(|tag| Topic::Tag.key(tag)));
        for (topic, names) in
            [(Topic::Defines, outlined.functions), (Topic::Shares, outlined.shared), (Topic::Derives, outlined.derived)]
        {
            own.extend(names.into_iter().map(|name| topic.key(name)));
        }
        Outline { keys: Keys { own, through: Vec::new() }.sorted(), summary: Vec::new() }
    }

    fn open<'t>(
        &'static self,
        tree: &'t Tree,
        target: Target,
        catalog: Catalog,
        covered: Vec<bool>,
    ) -> Box<dyn FrontEnd + 't> {
        let modules = tree.ids().map(|_| OnceLock::new()).collect();
        let (imports, tables, outside_parts, packages, sharers) = Default::default();
        Box::new(Modules {
            language: self,
            tree,
            target,
            catalog,
            covered,
            modules,
            imports,
            tables,
            outside_parts,
            packages,
            sharers,
        })
    }

    fn names_in_condition(&self, language: &str, expr: &str) -> Option<Result<Vec<String>, String>> {
        let grammar = self.grammar();
        let dialect = grammar.dialects.iter().find(|dialect| dialect.name == language)?;
        let ((before, after), expr) = (grammar.condition_frame, expr.trim());
        // In brackets, nothing but one expression parses.
        let text = format!("{before}({expr}\n){after}");
        let syntax = Syntax::parse(dialect, &text).filter(|syntax| !syntax.root().has_error() && !expr.is_empty());
        let Some((syntax, node)) =
            syntax.as_ref().and_then(|it| Some((it, it.node_at(&(before.len()..text.len() - after.len()))?)))
        else {
            return Some(Err(format!("it is not one expression of {}", dialect.name)));
        };
        let captures = syntax.bodies(node);
        let of = |wanted| captures.iter().filter(move |it| it.0 == wanted).map(|it| text_of(it.1, &text));
        if let Some(effect) = of("effect").next() {
            return Some(Err(format!("`{effect}` has a side effect")));
        }
        let is_free = |name: &&str| !listed(grammar.built_ins, name) && !of("bound").any(|bound| bound == *name);
        Some(Ok(of("name").filter(is_free).map(Into::into).collect()))
    }
}
