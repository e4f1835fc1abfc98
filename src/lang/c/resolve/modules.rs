//! What a unit sees of the files that it does not include: the modules that it imports, and the other tabs of a sketch.

use std::rc::Rc;

use super::super::ir::{Entity, MODULE_LINE, Name, Traits};
use super::super::{outline::Topic, unit::Unit, workspace::Item};
use super::Resolver;
use crate::base::source::{self, FileId};

/// A part of a module's interface.
pub(super) struct Import {
    file: FileId,
    /// It is of the unit's own module, so that what it does not export is seen too.
    is_own: bool,
}

/// Each module that a unit names, with whether it is imported, and whether that line is exported.
fn module_lines(unit: &Unit) -> impl Iterator<Item = (Name, bool, bool)> {
    unit.named(MODULE_LINE.into()).map(|at| &unit.decls[at as usize]).filter_map(|decl| match decl.entity {
        Entity::Module { name, is_import } if !name.is_empty() && !decl.traits.has(Traits::INACTIVE) => {
            Some((name, is_import, decl.traits.has(Traits::EXPORTED)))
        }
        _ => None,
    })
}

impl<'w> Resolver<'w> {
    /// The declarations of `name` that the unit sees in a file which it does not include.
    pub(super) fn imported(&self, file: FileId, name: Name) -> impl Iterator<Item = Item<'w>> + use<'w> {
        let import = self.imports().iter().find(|import| import.file == file).map(|import| import.is_own);
        let sees_all = import == Some(true) || self.is_in_sketch(file);
        let items = if sees_all || import.is_some() { self.workspace.named_in(file, name) } else { Default::default() };
        items.into_iter().filter(move |item| sees_all || item.traits.has(Traits::EXPORTED))
    }

    /// Arduino joins the `.ino` files of a folder into one unit.
    fn is_in_sketch(&self, file: FileId) -> bool {
        let tree = self.workspace.files.tree;
        let (own, other) = (tree.path(self.unit.view.subject), tree.path(file));
        own.ends_with(".ino") && other.ends_with(".ino") && source::folder_of(own) == source::folder_of(other)
    }

    fn imports(&self) -> Rc<[Import]> {
        self.cached(&self.imports, (), || {
            let mut modules: Vec<_> = module_lines(self.unit).map(|(name, is_import, _)| (name, !is_import)).collect();
            let (mut imports, mut next) = (Vec::new(), 0);
            while let Some(&(module, is_own)) = modules.get(next) {
                for file in self.workspace.files.catalog.files(&[Topic::module_key(&module)]) {
                    imports.push(Import { file, is_own });
                    for (name, _, is_exported) in self.workspace.views(file).flat_map(module_lines) {
                        if (is_exported || is_own) && modules.iter().all(|known| known.0 != name) {
                            modules.push((name, false));
                        }
                    }
                }
                next += 1;
            }
            imports.into()
        })
    }
}
