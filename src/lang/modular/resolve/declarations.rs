//! Where the thing that a name means is written.

use std::ops::Range;

use super::super::ir::Expr;
use super::super::module::{Bound, Ref};
use super::{Resolver, Values, distinct};

/// A binding that a name leads to directly, or through imports.
pub(in super::super) struct Declaration {
    pub holder: Ref,
    pub bytes: Range<usize>,
    pub is_import: bool,
}

#[derive(Default)]
pub(in super::super) struct Meaning {
    pub declarations: Vec<Declaration>,
    /// What it may be, and what it may be a member of.
    pub values: Values,
    pub objects: Values,
}

impl Resolver<'_> {
    pub fn meaning(self, expr: &Expr, scope: Ref) -> Meaning {
        // What is passed on the way to a member's object is no declaration of the member.
        let noting = Self { is_noting: true.into(), ..Self::new(self.modules) };
        let mut meaning = Meaning::default();
        if let Expr::Member(object, name) = expr {
            meaning.objects = self.value(object, scope).into_iter().flat_map(|it| self.holders(it, *name)).collect();
            meaning.values = meaning.objects.iter().flat_map(|object| noting.member(object, *name)).collect();
        } else {
            for (object, values) in noting.named(expr, scope) {
                meaning.objects.extend(object);
                meaning.values.extend(values);
            }
        }
        Meaning { declarations: noting.declarations.into_inner(), ..meaning }
    }

    /// Follows a binding, and notes it if nothing but imports has led to it.
    pub(super) fn follow_binding(&self, bound: &Bound, holder: Ref) -> Values {
        let was_noting = self.is_noting.get();
        if was_noting && !bound.written.is_empty() {
            let (bytes, is_import) = (bound.written.clone(), bound.is_import());
            self.declarations.borrow_mut().push(Declaration { holder, bytes, is_import });
        }
        self.is_noting.set(was_noting && bound.is_import());
        let values = self.follow(&bound.value, Ref { at: bound.scope, ..holder });
        self.is_noting.set(was_noting);
        values
    }

    /// Each definition that gives members to a class or to one of its ancestors.
    pub fn parts_in_lineage(&self, class: Ref) -> Vec<Ref> {
        let lineage = self.lineage(class);
        let parts = lineage.classes.iter().flat_map(|class| self.parts(*class).all.clone());
        distinct(parts.filter(|part| self.def(*part).is_class))
    }
}
