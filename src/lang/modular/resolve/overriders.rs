//! The classes below a class, and what they have in place of its methods.

use ustr::Ustr;

use super::super::{Topic, module::Ref};
use super::{Resolver, Stage, Value, distinct, members::Fits};
use crate::lang::questions::Remembered;

const MAX_FILES_PER_METHOD: usize = 100;

impl<'m> Resolver<'m> {
    /// The types that have every method of an interface.
    fn implementers(&self, interface: Ref) -> Vec<Ref> {
        let modules = self.modules;
        let members = |it: Ref| modules.refs(it.file).filter(move |member| self.def(*member).parent == Some(it.at));
        let required = self.lineage(interface).classes.clone().into_iter().flat_map(members).map(|it| self.def(it));
        let required: Vec<_> = required.filter(|it| it.is_function()).collect();
        let is_required = |it: &Ref| required.iter().any(|wanted| wanted.symbol.name == self.def(*it).symbol.name);
        // A type may have some of them by embedding, so any one may lead to it. A very common one says little.
        let mut by_method: Vec<_> = required.iter().map(|it| modules.files_with(&it.symbol.name)).collect();
        by_method.sort_by_key(Vec::len);
        let telling =
            by_method.into_iter().enumerate().filter(|(at, files)| *at == 0 || files.len() <= MAX_FILES_PER_METHOD);
        let mut files: Vec<_> = telling.flat_map(|it| it.1).collect();
        files.sort_unstable();
        files.dedup();
        let methods =
            files.into_iter().flat_map(|file| modules.refs(file)).filter(|it| self.def(*it).extends.is_some());
        let has_all = |class: &Ref| {
            required.iter().all(|wanted| {
                let fits = |it| self.def(it).distinction == wanted.distinction;
                let name = wanted.symbol.name.as_str().into();
                let found = self.anew(Stage::Bodies).declared_member(&Value::instance_of(*class), name, &fits);
                found.is_some_and(|all| all.iter().any(|it| self.function(it).is_some()))
            })
        };
        let classes = distinct(methods.filter(is_required).filter_map(|it| self.class_around(it)));
        classes.into_iter().filter(has_all).collect()
    }

    fn subclasses(&self, class: Ref) -> &'m [Ref] {
        let (modules, def) = (self.modules, self.def(class));
        let find = || match modules.grammar().is_structural {
            true if def.is("interface") => self.implementers(class),
            true => Vec::new(),
            false => {
                let files = modules.catalog.files(&[Topic::Derives.key(&def.symbol.name)]);
                let parts = self.naming(&Value::Defined(class), &files, |module| &module.heirs, &|it| self.bases(it));
                distinct(parts.into_iter().map(|it| self.principal(it)))
            }
        };
        def.known.subclasses.get_or_init(|| Remembered::compute(find)).get()
    }

    /// For each class below `class`, the functions that it has under the name.
    pub fn overriders(&self, class: Ref, name: Ustr, fits: Fits) -> Vec<Vec<Ref>> {
        let (mut below, mut found) = (self.subclasses(class).to_vec(), Vec::new());
        let mut seen: foldhash::HashSet<_> = below.iter().copied().collect();
        while let Some(&subclass) = below.get(found.len()) {
            let resolver = self.anew(Stage::Bodies);
            // What implements an interface apart from the type's own methods is what a call through it reaches.
            let implements = |part: &Ref| {
                self.def(*part).implements_apart()
                    && self.bases(*part).iter().filter_map(Value::defined).any(|it| self.derives(class, it))
            };
            let parts: Vec<_> = self.parts(subclass).all.iter().copied().filter(implements).collect();
            let members = match parts.is_empty() {
                true => resolver.declared_member(&Value::instance_of(subclass), name, fits),
                false => resolver.in_parts(&parts, name, fits),
            };
            found.push(members.iter().flatten().filter_map(|it| self.function(it)).collect());
            below.extend(self.subclasses(subclass).iter().filter(|further| seen.insert(**further)));
        }
        found
    }
}
