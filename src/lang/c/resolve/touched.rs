//! What a slice asks: the members and whole objects that a body touches, and all that a name stands for.

use foldhash::HashSet;

use super::super::ir::{Body, Entity, Name, Op, Path, Reference, Role, Traits};
use super::super::outline::Topic;
use super::super::workspace::Item;
use super::calls::Callee;
use super::evaluate::Evaluation;
use super::types::{Sort, Ty};
use super::{Resolver, Scope, Want};

/// How many files are tried for the definition of a variable.
const MAX_DEFINING_FILES: usize = 8;

#[derive(Default)]
pub(crate) struct Touched<'w> {
    /// The fields that it goes through.
    pub members: Vec<Item<'w>>,
    /// The name after each `.` or `->` whose member was found.
    pub member_names: Vec<Name>,
    /// The classes whose objects it measures, copies, makes or destroys, and whatever else it needs the layout of.
    pub wholes: Vec<Item<'w>>,
    /// In C++, the declarations that its calls choose.
    pub callees: Vec<Item<'w>>,
    /// The bare names that somewhere in it mean no local.
    pub outer_names: HashSet<Name>,
}

impl<'w> Resolver<'w> {
    /// `body` is the function's, with every expression in it.
    pub(crate) fn touched(&self, function: Item<'w>, body: &Body) -> Touched<'w> {
        let (mut evaluation, mut touched) = (Evaluation::new(self, Scope::of(function), body), Touched::default());
        let mut is_member = vec![false; body.nodes.len()];
        for (at, expr) in body.nodes.iter().enumerate() {
            match expr.op {
                Op::Dot | Op::Arrow => {
                    is_member[at + expr.size as usize - 1] = true;
                    let found = evaluation.member(at).1;
                    touched.member_names.extend(body.name_at(at).filter(|_| !found.is_empty()));
                    touched.members.extend(found.iter().map(|it| it.item).filter(|it| it.function().is_none()));
                }
                Op::Name(name) if !is_member[at] => drop(touched.outer_names.insert(name)),
                _ => {}
            }
            for object in evaluation.whole_objects(at) {
                if let Sort::Class(class, _) = object.sort
                    && object.pointers == object.dimensions
                {
                    touched.wholes.push(class);
                }
            }
        }
        evaluation.add_layouts(&mut touched);
        if function.function().is_some_and(|it| matches!(it.role, Role::Constructor | Role::Destructor)) {
            touched.wholes.extend(self.class_of(function));
        }
        if evaluation.cpp {
            for site in super::sites::cpp_sites(&mut Evaluation::new(self, Scope::of(function), body)) {
                match site.callee {
                    Callee::Function { found, .. } => touched.callees.push(found.item),
                    Callee::Unresolved(_, candidates) => touched.callees.extend(candidates),
                    _ => {}
                }
            }
            #[allow(clippy::mutable_key_type)] // An item is hashed by where it is.
            let mut seen = HashSet::default();
            touched
                .callees
                .retain(|&it| seen.insert(it) && it.function().is_some_and(|it| it.role != Role::Destructor));
        }
        touched
    }

    /// The declarations that a name means, with the using-declarations and namespace aliases on the way to them.
    pub(crate) fn meanings(&self, path: &Path, scope: &Scope<'w>, want: Want) -> Vec<Item<'w>> {
        if self.template_parameter(path.segments[0].name, scope).is_some() {
            return Vec::new();
        }
        let mut items: Vec<_> = self.find_path(path, scope, want).into_iter().map(|found| found.item).collect();
        if !items.iter().any(|&item| self.sees(item)) {
            let mut generated = self.generated(path.last().name);
            generated.retain(|it| (want == Want::Any || it.is_type()) && it.qualified_name().ends_with(&path.spelt()));
            if !generated.is_empty() {
                items = generated;
            }
        }
        if scope.at.unit.view.cpp && items.iter().all(|item| item.parent().is_none_or(|it| !it.is_class())) {
            let is_on_the_way = |item: &&Item| {
                matches!(item.entity, Entity::Using(_) | Entity::NamespaceAlias(_))
                    && !item.traits.has(Traits::INACTIVE)
            };
            items.extend(self.visible(path.last().name).iter().filter(is_on_the_way));
        }
        items
    }

    pub(crate) fn members_named(&self, class: Item<'w>, name: Name) -> impl Iterator<Item = Item<'w>> + use<'w> {
        self.members(&class.into(), name, Want::Any).into_iter().map(|found| found.item)
    }

    /// Whether the unit includes the one that a declaration is in.
    pub(crate) fn sees(&self, item: Item) -> bool {
        self.unit.sees(item.unit.view.subject)
    }

    /// The other declarations of an `extern` variable or a static member, the likeliest to be linked first.
    pub(crate) fn variable_definitions(&self, declared: Item<'w>) -> impl Iterator<Item = Item<'w>> + use<'w> {
        let (workspace, from, owner) = (self.workspace, self.unit, self.owner(declared));
        let mut files = workspace.files.catalog.files(&[Topic::Declares.key(&declared.name)]);
        let own = workspace.files.standing(from.view.subject);
        files.retain(|&file| {
            let it = workspace.files.standing(file);
            from.sees(file) || (!it.foreign || own.foreign) && (!it.auxiliary || own.auxiliary)
        });
        files.sort_by_cached_key(|&file| workspace.preference(from, file));
        let namesakes =
            files.into_iter().take(MAX_DEFINING_FILES).flat_map(move |it| workspace.named_in(it, declared.name));
        namesakes.filter(move |&item| {
            let is_linked = item.parent.is_none() && !item.is_internal() && !item.traits.has(Traits::INACTIVE);
            if !is_linked || !matches!(item.entity, Entity::Variable { .. }) {
                return false;
            }
            let theirs = Resolver::new(workspace, item.unit).owner(item);
            theirs.class == owner.class && (theirs.namespace == owner.namespace || !item.unit.view.cpp)
        })
    }
}

impl<'w> Evaluation<'_, 'w> {
    /// The types of the objects that a node needs all of.
    fn whole_objects(&mut self, at: usize) -> Vec<Ty<'w>> {
        let by_value = |ty: Ty<'w>| Vec::from_iter((ty.reference == Reference::None).then_some(ty));
        match self.op(at) {
            Op::Size => vec![self.operand_type(at, 0)],
            Op::Operator(symbol) if symbol == "=" => vec![self.operand_type(at, 0)],
            Op::Return => by_value(self.resolver.return_type(&self.scope.at.into())),
            Op::Declare(local) if self.cpp || self.body.nodes[at].size > 1 => by_value(self.local(local)),
            Op::Braced(ty) | Op::New(ty) => vec![self.written_type(ty)],
            Op::Delete => vec![self.operand_type(at, 0).pointee()],
            Op::Call | Op::CallOrCast => {
                let (callee, mut objects) = (self.callee(at), self.operand_types(at, 1));
                match callee {
                    Callee::Function { found, .. } if self.cpp => {
                        let params = found.item.decl().function().into_iter().flat_map(|it| &it.params);
                        objects =
                            params.flat_map(|it| by_value(self.resolver.resolve(&it.ty, &found.scope()))).collect();
                    }
                    // A temporary, such as `T(a)`.
                    Callee::None if self.cpp => objects = by_value(self.ty(at)),
                    _ => {}
                }
                // An array is passed as a pointer.
                objects.retain(|ty| ty.pointers == 0);
                objects
            }
            _ => Vec::new(),
        }
    }
}
