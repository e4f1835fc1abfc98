//! Rust, for the front end in `modular`.

mod bindings;
mod cfg;
mod crates;
mod expressions;
mod heads;
mod routes;
mod types;

use tree_sitter::Node;

use super::Hint;
use super::family::{ForeignFolders, ManifestCheck};
use super::modular::grammar::{Dialect, Gives, Grammar};
use super::modular::ir::{Argument, Binding, ELEMENT, Expr, Head, Route};
use super::modular::language::{Callee, Language, Outlined, Surroundings};
use super::modular::nodes::{BY_KEY, heads_after, hint_about, text_of, words_after, words_in};
use super::modular::reader::Reader;
use crate::base::model::Target;
use crate::base::selector::last_name;
use crate::base::source::name_of;
use crate::base::words::{listed, words};

pub(super) struct Rust;

const QUERIES: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
static DIALECTS: [Dialect; 1] = [Dialect::new("rust", "rs", || tree_sitter_rust::LANGUAGE.into(), QUERIES)];

/// An `Option`, a `Result`, an iterator and a lock all count as containers.
const LIBRARY: &[(Gives, &str)] = &[
    (Gives::Itself, "clone to_owned into_owned as_ref as_mut by_ref default new with_capacity from deref deref_mut"),
    (
        Gives::Element,
        "unwrap expect unwrap_or unwrap_or_else unwrap_or_default unwrap_unchecked borrow borrow_mut into_inner \
        or_default or_insert or_insert_with get_or_init get_or_insert get_or_insert_with get_unchecked \
        get_unchecked_mut swap_remove",
    ),
    (
        Gives::Elements,
        "iter iter_mut into_iter par_iter into_par_iter values values_mut into_values drain cloned copied rev skip take \
        skip_while take_while step_by filter chain peekable fuse cycle inspect collect to_vec as_slice as_mut_slice \
        as_deref as_deref_mut into_boxed_slice first first_mut last last_mut get get_mut pop pop_front pop_back front \
        back peek peek_mut next next_back next_if nth find rfind min max min_by max_by min_by_key max_by_key entry ok \
        ok_or ok_or_else or or_else map_err context with_context replace lock read write upgrade recv try_recv \
        transpose split_off",
    ),
    (Gives::Mapped, "map then"),
    (Gives::Returned, "and_then filter_map flat_map find_map map_while map_or map_or_else with"),
    (Gives::Numbered, "enumerate"),
    (Gives::Zipped, "zip"),
    (Gives::Flattened, "flatten"),
    (
        Gives::Plain,
        "len is_empty count push insert contains to_string to_lowercase to_uppercase as_str as_bytes trim trim_start \
        trim_end join display is_some is_none is_ok is_err",
    ),
];

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    foreign_folders: ForeignFolders { installed: "vendor", built: "target" },
    package_file: "mod",
    separator: "::",
    is_typed: true,
    has_pointers: true,
    has_macros: true,
    has_extensions: true,
    exports_public: true,
    library: LIBRARY,
    visitors: "map and_then filter filter_map flat_map find rfind find_map for_each try_for_each any all position \
        rposition inspect map_or map_or_else map_while take_while skip_while partition retain retain_mut is_some_and \
        is_none_or is_ok_and next_if sort_by sort_by_key sort_by_cached_key sort_unstable_by sort_unstable_by_key \
        min_by max_by min_by_key max_by_key binary_search_by binary_search_by_key dedup_by_key and_modify with",
    effects: &[
        (
            "io",
            "println! print! eprintln! eprint! File::open File::create fs::read fs::write fs::read_to_string \
            std::fs::read std::fs::write std::fs::read_to_string .read_dir .create_dir_all .remove_file .write_all \
            .read_exact .read_to_end Command::new",
        ),
        ("locks", ".lock"),
        ("aborts", "panic! todo! unimplemented! process::exit process::abort std::process::exit std::process::abort"),
    ],
    asserts: &[
        ("assert! debug_assert!", ""),
        ("assert_eq! debug_assert_eq!", "=="),
        ("assert_ne! debug_assert_ne!", "!="),
    ],
    condition_frame: ("const _: bool = ", ";"),
    built_ins: "Some None Ok Err Self Option Result String Vec Box std core char str bool f32 f64 i8 i16 i32 i64 i128 \
        isize u8 u16 u32 u64 u128 usize",
    ..Grammar::PLAIN
};

fn reader(text: &str) -> Reader<'_, Rust> {
    Reader::new(text)
}

impl Language for Rust {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    fn outline<'t>(&self, path: &str, text: &'t str) -> Outlined<'t> {
        let mut outlined = Outlined::default();
        outlined.add_functions("fn", text);
        outlined.add_types("trait", "{", text);
        outlined.shared.extend(words_after("macro_rules", "{(", text).flatten());
        for head in heads_after("impl", "{;", text) {
            let is_container = head.contains('[') || words_in(head).any(|word| types::is_container(word.1));
            outlined.derived.extend(words_in(head).map(|word| word.1).chain(is_container.then_some(ELEMENT)));
        }
        let modules = words_after("mod", ";{", text).filter_map(|words| words.first().copied());
        let moved =
            heads_after("path", "]", text).filter_map(|rest| name_of(rest.split('"').nth(1)?).strip_suffix(".rs"));
        outlined.tags.extend(modules.chain(moved).map(crates::declaring));
        outlined.tags.extend((name_of(path) == "lib.rs").then(|| crates::LIBRARY.into()));
        outlined
    }

    fn head<'t>(&self, definition: Node<'t>, text: &str, _is_member: bool) -> Option<Head<'t>> {
        heads::head(&reader(text), definition)
    }

    fn bindings(&self, node: Node, text: &str) -> Vec<Binding> {
        reader(text).bindings(node)
    }

    fn expression(&self, node: Node, text: &str) -> Expr {
        reader(text).value(node)
    }

    fn callee(&self, call: Node, text: &str) -> Option<Callee> {
        let reader = reader(text);
        if let Some(written) = call.child_by_field_name("macro") {
            let name = format!("{}!", last_name(text_of(written, text)));
            return Some(Callee { value: Expr::name(&name), text: name, ..Callee::at(written, text, Expr::Unknown) });
        }
        let Some(written) = call.child_by_field_name("function") else {
            let method = expressions::operator_method(reader.word(call, "operator").unwrap_or("[]"))?;
            let arguments = Some(vec![Argument::plain(reader.last(call))]);
            return Some(Callee { arguments, ..Callee::operator(call, reader.first(call).member(&method)) });
        };
        let written =
            written.child_by_field_name("function").filter(|_| written.kind() == "generic_function").unwrap_or(written);
        if listed("Some Ok Err", text_of(written, text)) {
            return None;
        }
        // Only a path can name several functions, as `from` does.
        let arguments = call.child_by_field_name("arguments").filter(|_| written.kind() == "scoped_identifier");
        let arguments = arguments.map(|all| reader.values(all).into_iter().map(Argument::plain).collect());
        Some(Callee { arguments, ..Callee::at(written, text, reader.called(written)) })
    }

    fn manifest(&self, name: &str) -> Option<ManifestCheck> {
        (name == "Cargo.toml").then_some(crates::check_manifest)
    }

    fn find_module(&self, file: &str, import: &str, project: &dyn Surroundings) -> Option<String> {
        crates::find(file, import, project)
    }

    fn condition(&self, node: Node, _path: &str, text: &str) -> Option<String> {
        cfg::of(node, text)
    }

    fn excludes(&self, condition: &str, path: &str, target: Target, project: &dyn Surroundings) -> bool {
        cfg::holds(condition, target, &|feature| crates::has_by_default(path, feature, project), 0) == Some(false)
    }

    fn sees_private(&self, from: &str, path: &str) -> bool {
        crates::is_within(from, path)
    }

    fn hint(&self, call: Node, text: &str) -> Option<Hint> {
        let callee = call.child_by_field_name("function").filter(|it| it.kind() == "index_expression")?;
        Some(hint_about(callee, text, "string_key_dispatch", BY_KEY))
    }

    fn routes(&self, call: Node, _path: &str, text: &str) -> Vec<Route> {
        routes::of_call(&reader(text), call).into_iter().collect()
    }

    fn is_test(&self, path: &str) -> bool {
        words(path).iter().any(|word| listed("test tests", word))
    }
}
