//! What focal knows of the C++ library, whose headers it does not parse: enough to follow elements through it.

use std::rc::Rc;

use super::super::ir::{Builtin, Name, Reference};
use super::super::platform::listed;
use super::conditions::DISABLED;
use super::likeness::type_distance;
use super::types::{Sort, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Sequence,
    Map,
    /// Smart pointers, optionals and iterators, which `*` and `->` look into.
    Holder,
    Text,
    Tuple,
    Other,
}

/// The standard's strings, each with its character.
const STRINGS: [(&str, Builtin); 5] = [
    ("string", Builtin::Char),
    ("u8string", Builtin::UnsignedChar),
    ("wstring", Builtin::Int),
    ("u16string", Builtin::UnsignedShort),
    ("u32string", Builtin::Unsigned),
];

/// The character of a string or of its view.
fn character_of(name: &str) -> Option<Builtin> {
    let name = name.strip_suffix("_view").unwrap_or(name);
    STRINGS.iter().find(|string| string.0 == name).map(|string| string.1)
}

fn string_of(character: &Ty) -> &'static str {
    let is_it = |string: &&(&str, Builtin)| matches!(character.sort, Sort::Builtin(given) if given == string.1);
    STRINGS.iter().find(is_it).map_or("string", |string| string.0)
}

fn family(name: &str) -> Option<Family> {
    Some(match name {
        "vector" | "deque" | "list" | "forward_list" | "array" | "span" | "set" | "multiset" | "unordered_set"
        | "unordered_multiset" | "stack" | "queue" | "priority_queue" | "initializer_list" | "valarray" => {
            Family::Sequence
        }
        "map" | "multimap" | "unordered_map" | "unordered_multimap" => Family::Map,
        "unique_ptr" | "shared_ptr" | "weak_ptr" | "auto_ptr" | "optional" | "expected" | "iterator" | "atomic"
        | "reference_wrapper" | "future" => Family::Holder,
        _ if character_of(name).is_some() => Family::Text,
        "pair" | "tuple" | "variant" => Family::Tuple,
        "function"
        | "ostream"
        | "istream"
        | "mutex"
        | "recursive_mutex"
        | "shared_mutex"
        | "numeric_limits"
        | "enable_shared_from_this" => Family::Other,
        _ => return None,
    })
}

/// Whether it is a type whose conversions are known, and not perhaps an alias of anything.
pub(crate) fn is_known(name: Name) -> bool {
    family(&name).is_some()
}

pub(super) fn named<'w>(name: Name, arguments: Rc<[Ty<'w>]>) -> Ty<'w> {
    let first = || arguments.first().cloned().unwrap_or_default();
    match name.as_str() {
        "basic_string" => library(string_of(&first()), []),
        "basic_string_view" => library(&format!("{}_view", string_of(&first())), []),
        "ostringstream" | "stringstream" | "ofstream" | "basic_ostream" | "iostream" => library("ostream", []),
        "istringstream" | "ifstream" | "basic_istream" => library("istream", []),
        "type_identity_t" => first(),
        "void_t" => Builtin::Void.into(),
        "nullptr_t" => Sort::Null.into(),
        "decay_t" | "remove_cv_t" | "remove_const_t" | "remove_cvref_t" => first().decayed(),
        "remove_reference_t" => Ty { reference: Reference::None, ..first() },
        "enable_if_t" if matches!(first().sort, Sort::Constant(0)) => library(DISABLED, []),
        "enable_if_t" => arguments.get(1).cloned().unwrap_or_else(|| Builtin::Void.into()),
        "conditional_t" => match &arguments[..] {
            [Ty { sort: Sort::Constant(holds), .. }, yes, no] => if *holds == 0 { no } else { yes }.clone(),
            _ => Ty::default(),
        },
        "invoke_result_t" | "common_type_t" => Ty::default(),
        _ => Sort::Library(name, arguments).into(),
    }
}

fn library<'w, const N: usize>(name: &str, arguments: [Ty<'w>; N]) -> Ty<'w> {
    Sort::Library(name.into(), arguments.into()).into()
}

fn parts<'t, 'w>(ty: &'t Ty<'w>) -> Option<(Family, &'t str, &'t [Ty<'w>])> {
    match &ty.sort {
        Sort::Library(name, arguments) if ty.pointers == 0 => Some((family(name)?, name.as_str(), arguments)),
        _ => None,
    }
}

pub(super) fn is_text(ty: &Ty) -> bool {
    matches!(parts(ty), Some((Family::Text, ..)))
}

/// The iterator of a range that the library makes of two.
pub(super) fn iterator_of<'w>(range: &Ty<'w>) -> Option<Ty<'w>> {
    let Sort::Library(name, arguments) = &range.sort else { return None };
    arguments.first().filter(|_| *name == "subrange" && range.pointers == 0).cloned()
}

/// What iterating over it gives.
pub(super) fn element<'w>(container: &Ty<'w>) -> Option<Ty<'w>> {
    let element = match parts(container)? {
        (Family::Sequence, _, arguments) => arguments.first()?.clone(),
        (Family::Map, _, [key, value, ..]) => library("pair", [key.clone(), value.clone()]),
        (Family::Text, name, _) => character_of(name)?.into(),
        _ => return None,
    };
    Some(Ty { reference: Reference::Lvalue, ..element.part_of(container) })
}

/// What `*` gives.
pub(super) fn held<'w>(holder: &Ty<'w>) -> Option<Ty<'w>> {
    let (Family::Holder, _, [held, ..]) = parts(holder)? else { return None };
    // `unique_ptr<T[]>` holds elements.
    let held = if held.dimensions > 0 { held.clone().pointee() } else { held.clone() };
    Some(Ty { reference: Reference::Lvalue, ..held })
}

/// The object that it destroys when it is destroyed.
pub(super) fn owned<'w>(holder: &Ty<'w>) -> Option<Ty<'w>> {
    matches!(parts(holder)?, (_, "unique_ptr", [_])).then(|| held(holder))?
}

/// What `[]` gives.
pub(super) fn indexed<'w>(container: &Ty<'w>) -> Option<Ty<'w>> {
    match parts(container)? {
        (Family::Map, _, arguments) => {
            Some(Ty { reference: Reference::Lvalue, ..arguments.get(1)?.clone().part_of(container) })
        }
        (Family::Holder, ..) => held(container),
        _ => element(container),
    }
}

/// The n-th part of a pair or tuple.
pub(super) fn part<'w>(tuple: &Ty<'w>, position: usize) -> Option<Ty<'w>> {
    let (Family::Tuple, _, arguments) = parts(tuple)? else { return None };
    Some(arguments.get(position)?.clone().part_of(tuple))
}

pub(super) fn field<'w>(object: &Ty<'w>, name: &str) -> Option<Ty<'w>> {
    if matches!(object.sort, Sort::Library(..)) && listed("tv_sec tv_nsec tv_usec st_size st_mtime", name) {
        return Some(Builtin::Long.into());
    }
    part(object, ["first", "second"].iter().position(|field| *field == name)?)
}

fn iterator<'w>(container: &Ty<'w>) -> Option<Ty<'w>> {
    element(container).map(|element| library("iterator", [element]))
}

pub(super) fn member_type<'w>(outer: &Ty<'w>, name: Name) -> Ty<'w> {
    let argument = |at: usize| match &outer.sort {
        Sort::Library(_, arguments) => arguments.get(at).cloned(),
        _ => None,
    };
    let found = match (&outer.sort, name.as_str()) {
        (Sort::Dependent, _) => Some(Sort::Dependent.into()),
        (_, "iterator" | "reverse_iterator") => iterator(outer),
        (_, "const_iterator" | "const_reverse_iterator") => iterator(&Ty { is_const: true, ..outer.clone() }),
        (_, "value_type" | "reference" | "const_reference" | "element_type") => {
            element(outer).or_else(|| held(outer)).map(Ty::decayed)
        }
        (_, "pointer") => element(outer).or_else(|| held(outer)).map(Ty::pointer),
        (_, "const_pointer") => element(outer).map(|element| Ty { is_const: true, ..element.pointer() }),
        (_, "difference_type") => Some(Builtin::Long.into()),
        (_, "key_type" | "first_type") => argument(0),
        (_, "mapped_type" | "second_type") => argument(1),
        (_, "size_type") => Some(Builtin::UnsignedLong.into()),
        (Sort::Library(template, arguments), "type") => Some(named(format!("{template}_t").into(), arguments.clone()))
            .filter(|ty| !matches!(ty.sort, Sort::Library(name, _) if name.ends_with("_t"))),
        _ => None,
    };
    found.unwrap_or_default()
}

const GIVE_ITERATORS: &str =
    "begin end cbegin cend rbegin rend crbegin crend find lower_bound upper_bound erase insert emplace";

/// What a method returns.
pub(super) fn method<'w>(object: &Ty<'w>, name: &str) -> Option<Ty<'w>> {
    if let (Sort::Library(template, promise), "promise") = (&object.sort, name)
        && *template == "coroutine_handle"
    {
        return Some(Ty { reference: Reference::Lvalue, ..promise.first()?.clone() });
    }
    if let ("begin" | "end", Some(iterator)) = (name, iterator_of(object)) {
        return Some(iterator.returned());
    }
    let (family, template, arguments) = parts(object)?;
    let result = match (family, name) {
        (_, "size" | "length" | "count" | "capacity")
        | (Family::Text, "find" | "rfind" | "find_first_of" | "find_last_of") => Builtin::UnsignedLong.into(),
        (_, "empty" | "has_value" | "contains") => Builtin::Bool.into(),
        (Family::Text, "c_str" | "data") => Ty { is_const: true, ..Ty::from(character_of(template)?).pointer() },
        (Family::Text, "substr") => library(template, []),
        (Family::Text, "append" | "assign" | "insert" | "erase" | "replace") => {
            Ty { reference: Reference::Lvalue, ..object.clone() }
        }
        (Family::Sequence, "subspan" | "first" | "last") if template == "span" => object.clone().decayed(),
        (Family::Text, "compare") => Builtin::Int.into(),
        (Family::Other, "min" | "max" | "lowest" | "epsilon" | "infinity" | "quiet_NaN") => arguments.first()?.clone(),
        (Family::Other, "str") => library("string", []),
        (Family::Holder, "get") if matches!(template, "reference_wrapper" | "future") => held(object)?,
        (Family::Holder, "get" | "release") => held(object)?.pointer(),
        (Family::Holder, "get_deleter") => Ty { reference: Reference::Lvalue, ..arguments.get(1)?.clone() },
        (Family::Holder, "lock") | (Family::Other, "shared_from_this") => {
            library("shared_ptr", [arguments.first()?.clone()])
        }
        (Family::Holder, "value" | "value_or" | "load" | "exchange" | "emplace" | "fetch_add" | "fetch_sub") => {
            held(object)?
        }
        (_, "at") => indexed(object)?,
        (_, "front" | "back" | "top" | "emplace_back" | "emplace_front") => element(object)?,
        (_, "data") => element(object)?.pointer(),
        (_, "insert" | "emplace" | "try_emplace" | "insert_or_assign")
            if !template.contains("multi") && (family == Family::Map || template.ends_with("set")) =>
        {
            library("pair", [iterator(object)?, Builtin::Bool.into()])
        }
        (_, "equal_range") => library("pair", [iterator(object)?, iterator(object)?]),
        _ if listed(GIVE_ITERATORS, name) => iterator(object)?,
        _ => return None,
    };
    Some(result.returned())
}

/// What a call makes an object of.
pub(super) enum Takes<'w> {
    /// Its first argument converts to this.
    Copy(Ty<'w>),
    /// Its arguments, after so many, go to a constructor of this.
    Construct(Ty<'w>, usize),
}

pub(super) fn takes<'w>(object: &Ty<'w>, name: &str, explicit: &[Ty<'w>]) -> Option<Takes<'w>> {
    let (family, template, arguments) = parts(object)?;
    let is_positional = matches!(template, "vector" | "deque" | "list");
    let (made, skipped) = match (family, name) {
        (Family::Sequence, "push_back" | "push_front" | "push") => {
            return Some(Takes::Copy(Ty { is_const: true, ..element(object)? }));
        }
        // With a comparison of its own, it may take other types than its key.
        (
            _,
            "find" | "count" | "contains" | "erase" | "at" | "lower_bound" | "upper_bound" | "equal_range"
            | "operator[]",
        ) if family == Family::Map && arguments.len() == 2 || template.ends_with("set") && arguments.len() == 1 => {
            return Some(Takes::Copy(Ty { is_const: true, reference: Reference::Lvalue, ..arguments[0].clone() }));
        }
        (Family::Sequence, "emplace_back" | "emplace_front") | (Family::Holder, "emplace") => (arguments.first(), 0),
        (Family::Sequence, "emplace") => (arguments.first(), usize::from(is_positional)),
        (Family::Sequence, "emplace_hint" | "emplace_after") => (arguments.first(), 1),
        (Family::Map, "try_emplace") => (arguments.get(1), 1),
        (Family::Tuple, "emplace") => match explicit.first()?.sort {
            Sort::Constant(position) => (arguments.get(usize::try_from(position).ok()?), 0),
            _ => (explicit.first(), 0),
        },
        _ => return None,
    };
    Some(Takes::Construct(made?.clone().decayed(), skipped))
}

/// The same for a free function.
pub(super) fn makes<'w>(name: &str, explicit: &[Ty<'w>], arguments: &[Ty<'w>]) -> Option<Takes<'w>> {
    Some(match name {
        "make_unique" | "make_shared" | "make_optional" | "make_any" => Takes::Construct(explicit.first()?.clone(), 0),
        "allocate_shared" => Takes::Construct(explicit.first()?.clone(), 1),
        "construct_at" => Takes::Construct(arguments.first()?.clone().pointee().decayed(), 1),
        _ => return None,
    })
}

/// What a wrapper converts itself to.
pub(super) fn unwrapped<'w>(wrapper: &Ty<'w>) -> Option<Ty<'w>> {
    match parts(wrapper)? {
        (_, "reference_wrapper", _) => held(wrapper),
        (_, "atomic", _) => Some(held(wrapper)?.decayed().returned()),
        _ => None,
    }
}

/// What a `from` must convert to for a wrapper to be made of it.
pub(super) fn wrapped<'w>(from: &Ty<'w>, wrapper: &Ty<'w>) -> Option<Ty<'w>> {
    let (_, name @ ("optional" | "expected"), [held, ..]) = parts(wrapper)? else { return None };
    let is_other = !matches!(&from.sort, Sort::Library(given, _) if *given == name || !is_known(*given));
    (is_other && !matches!(from.sort, Sort::List(_))).then(|| held.clone())
}

/// The pointer that a smart pointer holds.
pub(super) fn pointer<'w>(holder: &Ty<'w>) -> Option<Ty<'w>> {
    let (_, "unique_ptr" | "shared_ptr" | "weak_ptr", _) = parts(holder)? else { return None };
    held(holder).filter(|held| held.class().is_some()).map(Ty::pointer)
}

/// The type of a variable of the C library.
pub(super) fn variable<'w>(name: &str) -> Option<Ty<'w>> {
    matches!(name, "stdin" | "stdout" | "stderr").then(|| library("FILE", []).pointer())
}

/// What the operator of a literal's suffix returns.
pub(super) fn literal<'w>(operator: &str) -> Option<Ty<'w>> {
    match operator.rsplit(' ').next()? {
        "s" => Some(library("string", []).returned()),
        "sv" => Some(library("string_view", []).returned()),
        _ => None,
    }
}

/// What a free function returns.
pub(super) fn function<'w>(name: &str, explicit: &[Ty<'w>], arguments: &[Ty<'w>]) -> Option<Ty<'w>> {
    let first = || arguments.first().cloned();
    let result = match name {
        "move" if arguments.len() == 1 => Ty { reference: Reference::Rvalue, ..first()? },
        "forward" | "min" | "max" | "clamp" | "abs" | "exchange" | "next" | "prev" | "find" | "find_if"
        | "lower_bound" | "upper_bound" | "min_element" | "max_element" => first()?,
        "declval" | "any_cast" | "bit_cast" => explicit.first()?.clone(),
        "get" => {
            let whole = first()?;
            let part = match explicit.first()?.sort {
                Sort::Constant(position) => part(&whole, position.try_into().ok()?)?,
                _ => explicit.first().filter(|ty| ty.is_known())?.clone().part_of(&whole),
            };
            Ty { reference: if whole.is_temporary { Reference::Rvalue } else { Reference::Lvalue }, ..part }
        }
        "reverse" | "all" if arguments.len() == 1 => first()?,
        "get_if" => function("get", explicit, &[first()?.pointee()])?.pointer(),
        "as_const" | "cref" => Ty { is_const: true, reference: Reference::Lvalue, ..first()? },
        "ref" => Ty { reference: Reference::Lvalue, ..first()? },
        "make_tuple" | "tie" => {
            Sort::Library("tuple".into(), arguments.iter().cloned().map(Ty::decayed).collect()).into()
        }
        "make_optional" => library("optional", [explicit.first().cloned().or_else(first)?.decayed()]),
        "as_bytes" => library("span", [Ty { is_const: true, ..library("byte", []) }]),
        "addressof" => first()?.pointer(),
        "begin" | "end" | "cbegin" | "cend" | "data" if first()?.dimensions > 0 => {
            let pointer = first()?.decayed();
            Ty { is_const: pointer.is_const || name.starts_with('c'), ..pointer }
        }
        "UINT32_C" => Builtin::Unsigned.into(),
        "INT32_C" => Builtin::Int.into(),
        "INT64_C" => Builtin::Long.into(),
        "UINT64_C" | "size" | "strnlen" => Builtin::UnsignedLong.into(),
        "distance" | "ssize" => Builtin::Long.into(),
        "begin" | "end" | "cbegin" | "cend" | "rbegin" | "rend" | "crbegin" | "crend" => iterator(&first()?)?,
        "make_unique" => library("unique_ptr", [explicit.first()?.clone()]),
        "make_shared" | "static_pointer_cast" | "dynamic_pointer_cast" | "const_pointer_cast" => {
            library("shared_ptr", [explicit.first()?.clone()])
        }
        "make_pair" => library("pair", [first()?.decayed(), arguments.get(1)?.clone().decayed()]),
        "to_string" => library("string", []),
        "strlen" | "fread" | "fwrite" => Builtin::UnsignedLong.into(),
        "strerror" | "strchr" | "strrchr" | "strstr" | "getenv" | "strdup" => Ty::from(Builtin::Char).pointer(),
        "malloc" | "calloc" | "realloc" | "memcpy" | "memchr" => Ty::from(Builtin::Void).pointer(),
        "memcmp" | "strcmp" | "strncmp" | "atoi" | "snprintf" | "vsnprintf" => Builtin::Int.into(),
        "sqrt" | "pow" | "floor" | "ceil" | "fabs" | "fmod" | "sin" | "cos" | "log" | "atof" => Builtin::Double.into(),
        "sqrtf" | "powf" | "floorf" | "ceilf" | "fabsf" | "fmodf" | "sinf" | "cosf" | "acosf" | "atan2f" | "logf" => {
            Builtin::Float.into()
        }
        _ => return None,
    };
    Some(result.returned())
}

/// Whether a constructor of the library makes a `to` of a `from` unasked.
pub(super) fn converts(from: &Ty, to: &Ty) -> bool {
    match (parts(to), parts(from)) {
        (Some((Family::Text, name, _)), given) => {
            let is_chars =
                from.pointers == 1 && matches!(from.sort, Sort::Builtin(it) if Some(it) == character_of(name));
            is_chars || given.is_some_and(|(_, given, _)| name.strip_suffix("_view") == Some(given))
        }
        (Some((_, "function", _)), _) => {
            matches!(from.sort, Sort::Function(_) | Sort::Lambda(_) | Sort::Class(..) | Sort::Null)
        }
        (Some((_, "span", [wanted, ..])), _) => {
            let given = if from.dimensions > 0 { Some(from.clone().pointee()) } else { element(from) };
            given.map_or(from.class().is_some(), |given| {
                let keeps_const = wanted.is_const || !given.is_const || matches!(parts(from), Some((_, "span", _)));
                let is_byte = |ty: &Ty| matches!(ty.sort, Sort::Library(name, _) if name == "byte");
                keeps_const
                    && (is_byte(&given) == is_byte(wanted) || !given.is_known() || !wanted.is_known())
                    && type_distance(&given.decayed(), &wanted.clone().decayed()).is_some()
            })
        }
        (Some((_, "optional" | "variant" | "reference_wrapper", _)), _) => true,
        (Some((Family::Holder, ..)), given) => {
            matches!(from.sort, Sort::Null) || matches!(given, Some((Family::Holder, ..)))
        }
        (None, Some((_, "atomic" | "reference_wrapper", _))) => true,
        _ => false,
    }
}
