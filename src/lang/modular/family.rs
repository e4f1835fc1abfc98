//! Makes each `Language` one of the project's families of languages.

use std::sync::OnceLock;

use super::language::Language;
use super::{Modules, Topic};
use crate::base::source::folder_of;
use crate::compile::Flags;
use crate::lang::c::C;
use crate::lang::catalog::Keys;
use crate::lang::family::{Family, ForeignFolders, Input, ManifestCheck};
use crate::lang::{FrontEnd, Outline, Passing};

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
    fn outline(&self, path: &str, text: &str, _: &Flags) -> Outline {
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

    fn open<'t>(&'static self, input: Input<'t>, outlines: &[Option<&Outline>]) -> Box<dyn FrontEnd + 't> {
        let Input { tree, target, catalog, .. } = input;
        let covered = outlines.iter().map(Option::is_some).collect();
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

    fn manifest(&self, name: &str) -> Option<ManifestCheck> {
        Language::manifest(self, name)
    }

    fn passing(&self, type_text: &str) -> Passing {
        if self.grammar().has_pointers { C.passing(type_text) } else { Passing::default() }
    }
}
