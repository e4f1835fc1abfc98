//! Objective-C, for the front end in `modular`. It is not preprocessed.

mod constants;
mod expressions;
mod heads;
mod noise;

use tree_sitter::Node;

use super::Hint;
use super::family::ForeignFolders;
use super::modular::grammar::{Dialect, Gives, Grammar, Sharing, Spelling};
use super::modular::ir::{Binding, ELEMENT, Expr, Head};
use super::modular::language::{Callee, Language, Outlined, Surroundings};
use super::modular::nodes::{first_word, hint_about, line_of, text_of, words_after, words_in};
use super::modular::reader::Reader;
use crate::base::model::Definition;
use crate::base::source::{extension_of, name_of, shared_folders};

pub(super) struct ObjectiveC;

const QUERIES: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
static DIALECTS: [Dialect; 1] = [Dialect::new("objc", "m mm", || tree_sitter_objc::LANGUAGE.into(), QUERIES)];

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    foreign_folders: ForeignFolders::with("DerivedData"),
    sharing: Sharing::Project,
    is_typed: true,
    has_pointers: true,
    reading_calls: true,
    separates_statics: true,
    has_extensions: true,
    links_to_c: true,
    library: &[
        (Gives::Itself, "alloc allocWithZone: new copy mutableCopy retain autorelease"),
        (Gives::Element, "firstObject lastObject anyObject objectAtIndex: objectForKey:"),
        (Gives::Elements, "allValues allObjects"),
    ],
    effects: &[("io", "NSLog printf fprintf fopen"), ("locks", "lock pthread_mutex_lock"), ("aborts", "abort exit")],
    asserts: &[("assert NSAssert NSCAssert NSParameterAssert NSCParameterAssert", "")],
    condition_frame: ("int _ = ", ";"),
    built_ins: "NO NULL YES nil self strlen",
    spelling: Spelling::TypeFirst,
    ..Grammar::PLAIN
};

fn reader(text: &str) -> Reader<'_, ObjectiveC> {
    Reader::new(text)
}

fn starts_a_line(mark: &str, text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), mark).any(|at| at == 0 || text[..at].ends_with('\n'))
}

impl Language for ObjectiveC {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    /// MATLAB's and Mercury's files end in `.m` too.
    fn refusal(&self, text: &str) -> Option<&'static str> {
        let marks = ["#import", "#include", "@interface", "@implementation", "@import"];
        (!marks.iter().any(|mark| text.contains(mark)) && !text.trim().is_empty()).then_some("it is not Objective-C")
    }

    /// A header that is C's as well stays C's.
    fn claims(&self, path: &str, text: &str) -> bool {
        let has_mark =
            || ["@interface", "@protocol", "#import <Foundation/"].iter().any(|mark| starts_a_line(mark, text));
        extension_of(path) == "h" && has_mark() && !text.contains("__OBJC__")
    }

    fn prepare(&self, text: &str) -> Option<String> {
        Some(noise::blanked(text))
    }

    fn outline<'t>(&self, path: &str, text: &'t str) -> Outlined<'t> {
        let mut outlined = Outlined { tags: vec![name_of(path).into()], ..Outlined::default() };
        for line in text.lines() {
            if line.trim_start().starts_with(['-', '+']) {
                outlined
                    .functions
                    .extend(words_in(line).filter(|word| word.0.trim_end().ends_with(')')).map(|word| word.1));
            } else if !line.starts_with(char::is_whitespace) {
                let names = || {
                    words_in(line)
                        .filter(|word| word.2.trim_start().starts_with(['(', ')', ';', '=']))
                        .map(|word| word.1)
                };
                outlined.functions.extend(names());
                outlined.shared.extend(names());
            }
        }
        for words in
            ["@interface", "@implementation", "@protocol"].into_iter().flat_map(|it| words_after(it, "{;@-+", text))
        {
            outlined.shared.extend(words.first());
            outlined.derived.extend(words.first().filter(|name| expressions::is_container(name)).map(|_| ELEMENT));
            outlined.derived.extend(words);
        }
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

    fn unparsed_definition(&self, name: &str, path: &str, project: &dyn Surroundings) -> Option<Definition> {
        constants::find(name, path, project)
    }

    fn callee(&self, call: Node, text: &str) -> Option<Callee> {
        let reader = reader(text);
        if let Some(function) = call.child_by_field_name("function") {
            return Some(Callee::at(function, text, reader.called(function)));
        }
        let (selector, line) = (reader.selector(call), line_of(call.child_by_field_name("method")?));
        let object = reader.field(call, "receiver");
        let value = if selector == "new" { object.instance().member("init") } else { object.member(&selector) };
        Some(Callee { value, text: selector, line, arguments: None })
    }

    /// The nearest header of the name, whatever framework the import puts it in.
    fn find_module(&self, file: &str, import: &str, project: &dyn Surroundings) -> Option<String> {
        let headers = project.tagged(name_of(import)).into_iter();
        headers.max_by_key(|header| (header.ends_with(import), shared_folders(header, file))).map(Into::into)
    }

    fn is_relative(&self, _import: &str) -> bool {
        false
    }

    fn hint(&self, node: Node, text: &str) -> Option<Hint> {
        let name = node
            .child_by_field_name("method")
            .or(node.child_by_field_name("function"))
            .map_or("", |it| first_word(text_of(it, text)));
        let is_tested = || {
            node.parent().is_some_and(|it| reader(text).word(it, "method").is_some_and(|it| it.ends_with("ToSelector")))
        };
        let (kind, note) = match name {
            "" if node.kind() == "selector_expression" && !is_tested() => {
                ("framework_magic", "whatever is given this selector calls its method")
            }
            "postNotification" | "postNotificationName" => {
                ("framework_magic", "the observers of this notification run")
            }
            "NSSelectorFromString" | "NSClassFromString" | "objc_msgSend" | "method_exchangeImplementations" => {
                ("reflection", "what runs is looked up by a name")
            }
            _ if name.starts_with("performSelector") && !text_of(node, text).contains("@selector") => {
                ("reflection", "the selector is computed")
            }
            _ => return None,
        };
        Some(hint_about(node, text, kind, note))
    }
}
