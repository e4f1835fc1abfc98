//! All the code that evaluating a body may run, for judging whether it changes anything.
//!
//! The call graph may leave out what is unlikely. This may not: beside the resolved calls it takes every conversion of an
//! object that is an operand, what makes and ends each object, and the comparisons that the library would call.
//! What it cannot follow, such as a call through a pointer, is a doubt, and the first doubt ends the walk.

use super::super::ir::{Body, Entity, Init, Name, Op, Reference, Role, Traits};
use super::super::workspace::Item;
use super::calls::{Callee, Site};
use super::evaluate::Evaluation;
use super::lookup::{Found, Want};
use super::types::{Scope, Sort, Ty};
use super::{Resolver, sites::cpp_sites};
use crate::base::words::listed;

/// The library's classes that are only values: these two lists, and `VIEWS`.
const SEQUENCES: &str = "vector deque array string wstring u16string u32string bitset valarray";
const CONTAINERS: &str = "list forward_list stack queue priority_queue set multiset unordered_set unordered_multiset \
    map multimap unordered_map unordered_multimap pair tuple optional";
/// A copy of one of these copies no element.
const VIEWS: &str = "span string_view initializer_list iterator reference_wrapper unique_ptr shared_ptr weak_ptr \
    atomic numeric_limits";

/// Their methods that only read, and those that also compare keys. `get` is left out, since a stream's consumes.
const READERS: &str = "size empty length data front back top c_str has_value value_or capacity compare begin end \
    cbegin cend rbegin rend rfind find_first_of find_last_of find_first_not_of find_last_not_of starts_with ends_with \
    use_count expired load test any all none";
const LOOKUPS: &str = "count contains find lower_bound upper_bound";

const WRITES: &str = "= += -= *= /= %= &= |= ^= <<= >>= ++ --";

/// Types may hold each other, so the parts of one are followed only so far.
const MAX_PARTS: u32 = 400;

#[derive(Default)]
pub(crate) struct Reach<'w> {
    /// The definitions of the project's functions.
    pub functions: Vec<Found<'w>>,
    /// The free functions that it does not define.
    pub outside: Vec<Name>,
}

/// The name of what cannot be followed.
type Walked = Result<(), String>;

/// Whether some class of the library has a method of this name that only reads.
pub(crate) fn is_reader(name: &str) -> bool {
    listed(READERS, name) || listed(LOOKUPS, name) || name == "get"
}

pub(crate) fn is_writing_operator(symbol: &str) -> bool {
    listed(WRITES, symbol)
}

fn is_value_class(name: &str) -> bool {
    [SEQUENCES, CONTAINERS, VIEWS].iter().any(|list| listed(list, name))
}

/// By its spelling, a system header's name for a number or a struct of C.
fn is_system_type(name: &str) -> bool {
    name.ends_with("_t") || listed("size_type difference_type byte", name) || !name.contains(char::is_lowercase)
}

impl Ty<'_> {
    /// The name of the library's class, if this is an object of one that is only a value.
    pub(crate) fn value_class(&self) -> Option<&'static str> {
        match self.sort {
            Sort::Library(name, _) if self.pointers == 0 && is_value_class(&name) => Some(name.as_str()),
            _ => None,
        }
    }

    pub(crate) fn is_sequence(&self) -> bool {
        self.value_class().is_some_and(|name| listed(SEQUENCES, name) || listed("span string_view", name))
    }

    /// Whether only the compiler can tell what its operators do. With `parts`, also those of its elements.
    pub(crate) fn is_obscure(&self, parts: bool) -> bool {
        match &self.sort {
            _ if self.pointers > 0 => false,
            Sort::Unknown | Sort::Dependent => true,
            Sort::Library(name, _) if listed(VIEWS, name) => false,
            Sort::Library(name, arguments) if is_value_class(name) => {
                parts && arguments.iter().any(|argument| argument.is_obscure(true))
            }
            Sort::Library(..) => true,
            _ => false,
        }
    }
}

impl<'w> Resolver<'w> {
    /// The type of a body that is one expression.
    pub(crate) fn type_of_expression(&self, scope: Scope<'w>, body: &Body) -> Ty<'w> {
        Evaluation::new(self, scope, body).ty(0)
    }

    /// In a condition, what is obscure is no doubt, since the compiler is asked about it.
    pub(crate) fn reach(&self, scope: Scope<'w>, body: &Body, is_condition: bool) -> Result<Reach<'w>, String> {
        let mut walker = Walker::new(Evaluation::new(self, scope, body), is_condition);
        walker.walk()?;
        Ok(walker.reach)
    }

    /// What it takes to keep a copy of the value of a body that is one expression.
    pub(crate) fn reach_of_copy(&self, scope: Scope<'w>, body: &Body) -> Result<Reach<'w>, String> {
        let mut walker = Walker::new(Evaluation::new(self, scope, body), true);
        walker.is_kept = true;
        let ty = walker.evaluation.ty(0);
        if ty.dimensions == 0 {
            walker.lifetime(&ty)?;
        }
        Ok(walker.reach)
    }

    /// Whether it assigns to anything but its own variables.
    pub(crate) fn writes_outside(&self, function: Item<'w>, body: &Body) -> bool {
        let mut evaluation = Evaluation::new(self, Scope::of(function), body);
        (0..body.nodes.len()).any(|at| match body.nodes[at].op {
            Op::Operator(symbol) | Op::Postfix(symbol) => {
                is_writing_operator(&symbol) && !evaluation.is_own_variable(at + 1)
            }
            // Whoever comes first sets a static for all.
            Op::Declare(local) if body.locals[local as usize].is_static => {
                let value = &body.nodes[at..at + body.nodes[at].size as usize];
                value.iter().any(|it| matches!(it.op, Op::Local(_) | Op::This | Op::Call | Op::CallOrCast))
            }
            _ => false,
        })
    }
}

impl Evaluation<'_, '_> {
    /// Whether the node is a local that goes with the call, or an element or a field of one.
    fn is_own_variable(&mut self, at: usize) -> bool {
        let is_part = match self.op(at) {
            Op::Local(local) => {
                let declared = &self.body.locals[local as usize];
                if declared.is_static || matches!(declared.init, Init::Binding(..)) {
                    return false;
                }
                let is_reference = declared.ty.reference != Reference::None;
                return !self.cpp || !is_reference && self.local(local).is_by_value();
            }
            Op::Dot => !self.cpp || self.ty(at).is_by_value() && !self.is_static_member(at),
            Op::Operator(symbol) if symbol == "[]" => match self.op(at + 1) {
                Op::Local(local) => {
                    let declared = &self.body.locals[local as usize];
                    declared.ty.dimensions > 0 && declared.init != Init::Parameter
                }
                _ => false,
            },
            _ => false,
        };
        is_part && self.is_own_variable(at + 1)
    }

    fn is_static_member(&mut self, at: usize) -> bool {
        self.member(at).1.iter().any(|found| found.item.traits.has(Traits::STATIC))
    }
}

impl Ty<'_> {
    fn is_by_value(&self) -> bool {
        self.reference == Reference::None && !matches!(self.sort, Sort::Unknown)
    }
}

struct Walker<'r, 'w> {
    evaluation: Evaluation<'r, 'w>,
    is_condition: bool,
    /// Whether copies outlive the check, so that the program could see one more owner of what they share.
    is_kept: bool,
    parts: u32,
    classes: Vec<Item<'w>>,
    reach: Reach<'w>,
}

impl<'r, 'w> Walker<'r, 'w> {
    fn new(evaluation: Evaluation<'r, 'w>, is_condition: bool) -> Self {
        Self { evaluation, is_condition, is_kept: false, parts: 0, classes: Vec::new(), reach: Reach::default() }
    }

    fn walk(&mut self) -> Walked {
        let body = self.evaluation.body;
        let mut is_evaluated = vec![true; body.nodes.len()];
        for (at, node) in body.nodes.iter().enumerate().filter(|(_, node)| node.op == Op::Size) {
            is_evaluated[at..at + node.size as usize].fill(false);
        }
        let nodes = (0..body.nodes.len()).filter(|&at| is_evaluated[at]);
        if !self.evaluation.cpp {
            for node in nodes.filter(|&at| matches!(body.nodes[at].op, Op::Call | Op::CallOrCast)) {
                let callee = self.evaluation.callee(node);
                self.site(&Site { node, callee })?;
            }
            return Ok(());
        }
        let sites = cpp_sites(&mut self.evaluation);
        sites.iter().filter(|site| is_evaluated[site.node]).try_for_each(|site| self.site(site))?;
        for at in nodes {
            let is_overloaded = sites.iter().any(|site| site.node == at && is_operator(&site.callee));
            self.node(at, is_overloaded)?;
        }
        // Those of the comparisons of elements.
        std::mem::take(&mut self.evaluation.sites).iter().try_for_each(|site| self.site(site))
    }

    fn site(&mut self, site: &Site<'w>) -> Walked {
        match &site.callee {
            Callee::Function { found, dispatch } => self.function(found, *dispatch),
            Callee::Pointer(_) => {
                Err(self.evaluation.body.name_at(site.node + 1).map_or("a pointer", |it| it.as_str()).into())
            }
            Callee::External(name) => self.outside(site.node, name),
            Callee::Unresolved(name, candidates) if candidates.is_empty() => self.obscure_method(name),
            Callee::Unresolved(_, candidates) => candidates.iter().try_for_each(|&item| self.method(&item.into())),
            Callee::PastLimit => Err("a call past the limit of the search".into()),
            Callee::Reference(_) | Callee::None => Ok(()),
        }
    }

    /// With its overriders.
    fn method(&mut self, found: &Found<'w>) -> Walked {
        self.function(found, self.evaluation.resolver.class_of(found.item))
    }

    fn function(&mut self, found: &Found<'w>, dispatch: Option<Item<'w>>) -> Walked {
        let (resolver, item) = (self.evaluation.resolver, found.item);
        let dispatch = dispatch.filter(|_| resolver.is_virtual(item));
        let overriders = dispatch.map(|class| resolver.overriders(class, item)).unwrap_or_default();
        let overriders = overriders.iter().map(|&it| resolver.workspace.item(it)).filter(|it| it.body().is_some());
        let known = self.reach.functions.len();
        self.reach.functions.extend(overriders.map(Found::from));
        match resolver.definition(item).filter(|it| it.body().is_some()) {
            Some(item) => self.reach.functions.push(Found { item, bindings: found.bindings.clone() }),
            None if item.traits.has(Traits::PURE) && self.reach.functions.len() > known => {}
            // What it does is what its parts do.
            None if item.traits.has(Traits::GENERATED) && item.name != "operator=" => {}
            None if resolver.class_of(item).is_none() && item.namespace.is_empty() => {
                self.reach.outside.push(item.name)
            }
            None => return Err(item.qualified_name()),
        }
        Ok(())
    }

    /// As in `memcpy(&word, bytes, 4)`, the portable way to read a number.
    fn copies_to_own_variable(&mut self, call: usize, name: &str) -> bool {
        let Some(to) = self.evaluation.body.operand(call, 1) else { return false };
        !self.is_condition
            && name.trim_start_matches("__builtin_") == "memcpy"
            && self.evaluation.op(to) == Op::Operator("&".into())
            && matches!(self.evaluation.op(to + 1), Op::Local(_))
            && self.evaluation.is_own_variable(to + 1)
    }

    fn obscure_method(&self, name: &str) -> Walked {
        if self.is_condition && is_reader(name) && name != "get" { Ok(()) } else { Err(name.into()) }
    }

    fn outside(&mut self, at: usize, path: &str) -> Walked {
        let (owner, name) = path.rsplit_once("::").unwrap_or(("std", path));
        if self.copies_to_own_variable(at, name) {
            return Ok(());
        }
        if owner == "std" {
            self.reach.outside.push(name.into());
        } else if !is_value_class(owner) {
            self.obscure_method(name)?;
        } else if name == "get" && !listed(VIEWS, owner) || !is_reader(name) && owner != "numeric_limits" {
            return Err(name.into());
        }
        if !self.evaluation.cpp {
            return Ok(());
        }
        if listed(LOOKUPS, name) && matches!(self.evaluation.op(at + 1), Op::Dot | Op::Arrow) {
            let mut keyed = self.evaluation.member(at + 1).0;
            if let Sort::Library(name, arguments) = &keyed.sort
                && name.ends_with("map")
            {
                let keys = arguments.iter().enumerate().filter(|(at, _)| *at != 1).map(|(_, it)| it.clone());
                keyed = Sort::Library(*name, keys.collect()).into();
            }
            self.comparisons(at, &keyed)?;
        }
        for argument in self.evaluation.operand_types(at, 1) {
            // The library would call it.
            if matches!(argument.sort, Sort::Function(_)) {
                return Err(name.into());
            }
            self.operand(&argument)?;
            self.comparisons(at, &argument)?;
        }
        Ok(())
    }

    fn node(&mut self, at: usize, is_overloaded: bool) -> Walked {
        match self.evaluation.op(at) {
            Op::New(_) => return Err("new".into()),
            Op::Delete => return Err("delete".into()),
            Op::Operator(symbol) | Op::Postfix(symbol) if !is_overloaded => self.operator(at, &symbol)?,
            Op::Cast(_) => self.evaluation.operand_types(at, 0).iter().try_for_each(|it| self.operand(it))?,
            Op::Arrow => {
                let pointer = self.evaluation.operand_type(at, 0);
                if pointer.class().is_none() {
                    self.operand(&pointer)?;
                }
            }
            Op::Declare(local) => {
                if self.evaluation.body.locals[local as usize].init == Init::Element {
                    let range = self.evaluation.operand_type(at, 0);
                    self.range(&range)?;
                }
                let ty = self.evaluation.local(local);
                return if ty.reference == Reference::None { self.lifetime(&ty) } else { Ok(()) };
            }
            Op::Call | Op::CallOrCast | Op::Braced(_) | Op::Operator(_) | Op::Postfix(_) => {}
            _ => return Ok(()),
        }
        let ty = self.evaluation.ty(at);
        if ty.is_temporary && ty.reference == Reference::None {
            self.lifetime(&ty)?;
        }
        Ok(())
    }

    /// The steps of a loop over a class of the project are no nodes of the body.
    fn range(&mut self, range: &Ty<'w>) -> Walked {
        if range.pointers > 0 || range.value_class().is_some() || matches!(range.sort, Sort::List(_)) {
            return Ok(());
        }
        Err("a loop over an object".into())
    }

    /// One of the language or the library.
    fn operator(&mut self, at: usize, symbol: &str) -> Walked {
        let types = self.evaluation.operand_types(at, 0);
        let Some(left) = types.first() else { return Ok(()) };
        let is_object = match &left.sort {
            _ if left.pointers > 0 => false,
            Sort::Library(name, _) => !(is_system_type(name) || self.is_condition && left.is_obscure(false)),
            Sort::Unknown | Sort::Dependent => !self.is_condition,
            Sort::Class(..) => true,
            _ => false,
        };
        // A map's `[]` inserts, and a stream's shifts read and write.
        let may_write = match symbol {
            "[]" => !left.is_sequence() && !left.value_class().is_some_and(|name| listed(VIEWS, name)),
            "<<" | ">>" => left.value_class() != Some("bitset"),
            "&" if types.len() == 1 => return Ok(()),
            _ => is_writing_operator(symbol) && left.class().is_some(),
        };
        if is_object && may_write {
            return Err(format!("operator{symbol}"));
        }
        for ty in &types {
            self.operand(ty)?;
            if listed("== != < > <= >= <=>", symbol) {
                self.comparisons(at, ty)?;
            }
        }
        Ok(())
    }

    /// An object that is used as a number, a pointer or a truth may be converted in any way that it has.
    fn operand(&mut self, ty: &Ty<'w>) -> Walked {
        let Some(class) = ty.class() else {
            return match &ty.sort {
                _ if self.is_condition || ty.pointers > 0 => Ok(()),
                Sort::Dependent => Err("a template's parameter".into()),
                Sort::Library(name, _) if !is_value_class(name) && !is_system_type(name) => Err(name.to_string()),
                _ => Ok(()),
            };
        };
        let resolver = self.evaluation.resolver;
        let conversions = resolver.special_members(&class, Role::Conversion);
        for found in conversions.iter().chain(&resolver.members(&class, "operator!".into(), Want::Any)) {
            self.method(found)?;
        }
        self.count_part()?;
        resolver.bases(&class).iter().try_for_each(|base| self.operand(base))
    }

    fn count_part(&mut self) -> Walked {
        self.parts += 1;
        if self.parts > MAX_PARTS { Err("a type with so many parts".into()) } else { Ok(()) }
    }

    /// What the library may call to compare, order or hash objects of this type.
    fn comparisons(&mut self, at: usize, ty: &Ty<'w>) -> Walked {
        if let Some(class) = ty.class() {
            for symbol in ["==", "<", "<=>"] {
                self.evaluation.overloaded_operator(at, symbol.into(), &[ty.clone(), ty.clone()]);
            }
            let calls = self.evaluation.resolver.members(&class, "operator()".into(), Want::Any);
            return calls.iter().try_for_each(|found| self.method(found));
        }
        match &ty.sort {
            _ if ty.pointers > 0 => Ok(()),
            Sort::Dependent if !self.is_condition => Err("a template's parameter".into()),
            Sort::Library(name, arguments) if !listed(VIEWS, name) && *name != "function" => {
                let is_callable = |it: &Ty| match it.sort {
                    Sort::Library(name, _) => name == "function",
                    ref sort => matches!(sort, Sort::Function(_) | Sort::Lambda(_)),
                };
                if arguments.iter().any(is_callable) {
                    return Err("a comparator".into());
                }
                if name.starts_with("unordered_") && matches!(&arguments[..], [key] if key.class().is_some()) {
                    return Err("std::hash".into());
                }
                arguments.iter().try_for_each(|argument| self.comparisons(at, argument))
            }
            _ => Ok(()),
        }
    }

    /// What may make, copy and end an object of this type, and its parts.
    fn lifetime(&mut self, ty: &Ty<'w>) -> Walked {
        if ty.pointers > ty.dimensions {
            return Ok(());
        }
        match &ty.sort {
            Sort::Class(item, bindings) => self.class_lifetime(&Found { item: *item, bindings: bindings.clone() }),
            Sort::Library(name, _) if self.is_kept && listed("shared_ptr unique_ptr atomic", name) => {
                Err(name.to_string())
            }
            Sort::Library(name, _) if listed(VIEWS, name) || is_system_type(name) => Ok(()),
            Sort::Library(name, arguments) if is_value_class(name) => {
                arguments.iter().try_for_each(|argument| self.lifetime(argument))
            }
            // The compiler is asked only about the whole.
            Sort::Library(name, _) if !self.is_condition || !self.classes.is_empty() => Err(name.to_string()),
            _ => Ok(()),
        }
    }

    fn class_lifetime(&mut self, class: &Found<'w>) -> Walked {
        if self.classes.contains(&class.item) {
            return Ok(());
        }
        self.classes.push(class.item);
        self.count_part()?;
        let resolver = self.evaluation.resolver;
        for found in resolver.special_members(class, Role::Constructor) {
            let Some(function) = found.item.function() else { continue };
            let first = function.params.first().map(|param| resolver.resolve(&param.ty, &found.scope()));
            let is_copy = first.and_then(|ty| ty.class()).is_some_and(|it| it.item == class.item);
            if is_copy || function.required == 0 && !self.is_kept {
                self.function(&found, None)?;
            }
        }
        resolver.special_members(class, Role::Destructor).iter().try_for_each(|it| self.function(it, None))?;
        for field in class.fields() {
            if let (Entity::Variable { body: Some(value), .. }, false) = (&field.item.entity, self.is_kept)
                && value.nodes.iter().any(|it| !is_inert(it.op))
            {
                return Err(field.item.qualified_name());
            }
            let ty = resolver.type_of_value(&field);
            if ty.reference == Reference::None {
                self.lifetime(&ty)?;
            }
        }
        resolver.bases(class).iter().try_for_each(|base| self.lifetime(base))
    }
}

/// Whether it is an overloaded operator, and no conversion of an operand.
fn is_operator(callee: &Callee) -> bool {
    match callee {
        Callee::Function { found, .. } => found.item.function().is_some_and(|it| it.role == Role::Ordinary),
        Callee::Unresolved(..) => true,
        _ => false,
    }
}

/// Whether a node of a field's initializer neither calls nor writes.
fn is_inert(op: Op) -> bool {
    match op {
        Op::Call | Op::CallOrCast | Op::New(_) | Op::Braced(_) | Op::Postfix(_) => false,
        Op::Operator(symbol) => !is_writing_operator(&symbol),
        _ => true,
    }
}
