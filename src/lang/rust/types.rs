//! Types and paths.

use tree_sitter::Node;

use super::Rust;
use crate::base::{selector::last_name, words::listed};
use crate::lang::modular::nodes::{ancestors, children, children_at};
use crate::lang::modular::{ir::Expr, reader::Reader};

/// The generic types that are as good as their argument, those that hold it, and those that hold it by a key.
pub(super) const POINTERS: &str = "Box Rc Arc Pin Cow Ref RefMut MutexGuard RwLockReadGuard RwLockWriteGuard \
    ManuallyDrop Lazy LazyLock LazyCell AsRef AsMut Into Borrow Future";
pub(super) const CONTAINERS: &str = "Option Result Vec VecDeque LinkedList BinaryHeap HashSet BTreeSet Mutex RwLock \
    RefCell Cell OnceLock OnceCell Weak Receiver Iterator IntoIterator DoubleEndedIterator ExactSizeIterator Iter \
    IterMut IntoIter Drain";
const MAPS: &str = "HashMap BTreeMap IndexMap";

pub(super) fn is_container(name: &str) -> bool {
    listed(CONTAINERS, name) || listed(MAPS, name)
}

pub(super) fn type_arguments(generic: Node) -> Vec<Node> {
    children_at(generic, "type_arguments").into_iter().filter(|it| it.kind() != "lifetime").collect()
}

impl Reader<'_, Rust> {
    pub(super) fn written_type(&self, node: Node) -> Expr {
        match node.kind() {
            "reference_type" | "pointer_type" | "higher_ranked_trait_bound" | "type_binding" => {
                self.typed(node, "type")
            }
            "abstract_type" | "dynamic_type" => self.typed(node, "trait"),
            "bounded_type" | "trait_bounds" => Expr::Any(self.types(node)),
            "array_type" => self.typed(node, "element").contained(),
            "tuple_type" => Expr::Tuple(self.types(node)),
            "primitive_type" => Expr::outside(self.text_of(node)),
            "function_type" => {
                let passed = node.child_by_field_name("parameters").map(|all| self.types(all)).unwrap_or_default();
                Expr::Callback(passed, self.typed(node, "return_type").into())
            }
            "generic_type" => self.generic(node),
            "type_identifier" | "scoped_type_identifier" => self.path(node).instance(),
            _ => Expr::Unknown,
        }
    }

    /// The project's own type of a name comes before the library's.
    fn generic(&self, node: Node) -> Expr {
        let (name, class) = (last_name(self.name(node, "type")), self.path(node));
        let mut arguments = type_arguments(node).into_iter().map(|it| self.of_type(it));
        let own = class.clone().instance();
        let mut next = || arguments.next().unwrap_or(Expr::Unknown);
        match name {
            // Such a type of the project's is an alias, whose own parameter says nothing.
            _ if name.ends_with("Result") => Expr::Any(vec![next().contained(), own]),
            _ if listed(POINTERS, name) || listed("Peekable Rev Fuse", name) => Expr::First(vec![own, next()]),
            _ if listed(CONTAINERS, name) => Expr::First(vec![own, next().contained()]),
            // An element is a value to those who look it up, and a pair to those who go through them all.
            _ if listed(MAPS, name) => {
                let (key, value) = (next(), next());
                Expr::First(vec![own, Expr::Any(vec![value.clone(), Expr::Tuple(vec![key, value])]).contained()])
            }
            _ => Expr::Applied(class.into(), arguments.collect()),
        }
    }

    /// The names of the modules with braces that a node is in, outermost first.
    pub(super) fn inline_modules(&self, node: Node) -> Vec<&str> {
        let mut names: Vec<_> =
            ancestors(node).filter(|it| it.kind() == "mod_item").filter_map(|it| self.word(it, "name")).collect();
        names.reverse();
        names
    }

    /// A path that is written at `node`, by its names.
    pub(super) fn path_of(&self, names: &[&str], node: Node) -> Expr {
        let relative = names.iter().take_while(|name| matches!(**name, "self" | "super")).count();
        let (start, rest) = match names {
            [] => return Expr::Unknown,
            _ if relative > 0 => {
                let inline = self.inline_modules(node);
                let ups = names[..relative].iter().filter(|it| **it == "super").count();
                let outer = ["self"].into_iter().chain(std::iter::repeat_n("super", ups.saturating_sub(inline.len())));
                let file = Expr::Module(outer.collect::<Vec<_>>().join("::").into());
                let kept = &inline[..inline.len().saturating_sub(ups)];
                (kept.iter().copied().fold(file, Expr::member), &names[relative..])
            }
            ["crate" | "$crate", rest @ ..] => (Expr::Module("crate".into()), rest),
            ["Self", rest @ ..] => (Expr::Class, rest),
            ["", first, rest @ ..] => (Expr::Module((*first).into()), rest),
            [first, rest @ ..] => (Expr::First(vec![Expr::Type((*first).into()), Expr::Module((*first).into())]), rest),
        };
        rest.iter().copied().fold(start, Expr::member)
    }

    pub(super) fn path(&self, node: Node) -> Expr {
        let Some(inner) = self.deeper() else { return Expr::Unknown };
        let (written, outer) = (self.text_of(node), node.child_by_field_name("path"));
        match (node.kind(), outer) {
            ("type_identifier", _) if written != "Self" => Expr::Type(written.into()),
            ("generic_type" | "generic_type_with_turbofish", _) => {
                node.child_by_field_name("type").map_or(Expr::Unknown, |it| inner.path(it))
            }
            ("bracketed_type", _) => match children(node)[..] {
                [cast] if cast.kind() == "qualified_type" => {
                    Expr::First(vec![inner.typed(cast, "type"), inner.typed(cast, "alias")])
                }
                _ => Expr::Any(inner.types(node)),
            },
            (_, Some(outer)) if written.contains('<') => inner.path(outer).member(self.name(node, "name")),
            _ => self.path_of(&written.split("::").map(str::trim).collect::<Vec<_>>(), node),
        }
    }
}
