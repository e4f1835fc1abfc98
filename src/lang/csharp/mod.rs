//! C#, for the front end in `modular`.

mod bindings;
mod expressions;
mod heads;
mod routes;

use tree_sitter::Node;

use super::Hint;
use super::family::ForeignFolders;
use super::modular::conditionals::flattened;
use super::modular::grammar::{Dialect, Gives, Grammar, Sharing, Spelling};
use super::modular::ir::{Argument, Binding, ELEMENT, Expr, Head, Route};
use super::modular::language::{Callee, Language, Outlined, PRELUDE};
use super::modular::nodes::{
    BY_KEY, child_of, children, first_word, has_token, heads_after, hint_about, text_of, words_after, words_in,
};
use super::modular::reader::Reader;
use crate::base::words::listed;

pub(super) struct CSharp;

const QUERIES: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
static DIALECTS: [Dialect; 1] = [Dialect::new("csharp", "cs", || tree_sitter_c_sharp::LANGUAGE.into(), QUERIES)];

/// The name that constructors are looked up by.
const CONSTRUCTOR: &str = ".ctor";

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    foreign_folders: ForeignFolders::with("bin obj"),
    sharing: Sharing::Project,
    is_typed: true,
    sees_members: true,
    overloads_by_count: true,
    has_extensions: true,
    exports_public: true,
    default_marks: &['='],
    constructors: &[CONSTRUCTOR],
    library: &[
        (Gives::Itself, "ConfigureAwait Result Value GetAwaiter GetResult"),
        (
            Gives::Element,
            "First FirstOrDefault Last LastOrDefault Single SingleOrDefault ElementAt Find Pop Peek Dequeue GetOrAdd \
            GetValueOrDefault FirstAsync FirstOrDefaultAsync SingleAsync SingleOrDefaultAsync Current",
        ),
        (
            Gives::Elements,
            "Where OrderBy OrderByDescending ThenBy Skip Take Distinct Reverse Concat ToList ToArray ToListAsync \
            AsEnumerable AsQueryable AsReadOnly Include Values GetEnumerator",
        ),
        (Gives::Mapped, "Select"),
        (Gives::Returned, "SelectMany"),
    ],
    visitors: "Select SelectMany Where Any All Count Sum Min Max First FirstOrDefault Last Single SingleOrDefault Find \
        FindAll ForEach OrderBy OrderByDescending ThenBy GroupBy ToDictionary RemoveAll",
    effects: &[
        (
            "io",
            "Console.Write Console.WriteLine Console.ReadLine File.Open File.OpenRead File.Create File.Delete .ReadAllText \
            .WriteAllText .ReadAllBytes .WriteAllBytes .ReadAllLines .SaveChanges .SaveChangesAsync",
        ),
        ("locks", "Monitor.Enter .WaitOne"),
        ("aborts", "Environment.Exit Environment.FailFast"),
    ],
    asserts: &[("Debug.Assert Trace.Assert Contract.Requires", "")],
    condition_frame: ("var _ = ", ";"),
    built_ins: "Array Enum Math String Int32 Int64 Double TimeSpan DateTime Guid nameof",
    spelling: Spelling::TypeFirst,
    ..Grammar::PLAIN
};

fn reader(text: &str) -> Reader<'_, CSharp> {
    Reader::new(text)
}

impl Language for CSharp {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    fn prepare(&self, text: &str) -> Option<String> {
        String::from_utf8(flattened(Some(text).filter(|text| text.contains("#if"))?)).ok()
    }

    fn outline<'t>(&self, _path: &str, text: &'t str) -> Outlined<'t> {
        // A member's name follows its type or a modifier, and starts its parameters or accessors.
        let is_head = |(before, word, after): (&str, &'t str, &str)| {
            let opens = after.trim_start().starts_with(['(', '<', '{', '[']) || after.trim_start().starts_with("=>");
            let is_declared = before.ends_with(char::is_whitespace) || before.ends_with(['>', ']', '@']);
            (opens && is_declared || before.ends_with('~') || word == "operator").then_some(word)
        };
        let mut outlined = Outlined { functions: words_in(text).filter_map(is_head).collect(), ..Outlined::default() };
        outlined.add_types("class struct record interface enum", "{;", text);
        outlined.shared.extend(words_after("delegate", "(", text).flatten());
        outlined.namespaces.extend(heads_after("namespace", "{;\n", text).map(str::trim));
        for extended in heads_after("this", ",);=\n", text).filter(|rest| rest.starts_with(' ')) {
            let name = first_word(extended);
            outlined.derived.extend(words_in(extended).map(|word| word.1));
            outlined.derived.extend((extended.contains('[') || expressions::is_container(name)).then_some(ELEMENT));
        }
        outlined.tags.extend(text.contains("global using").then(|| PRELUDE.into()));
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
        if let Some(object) = call.child_by_field_name("left").or(call.child_by_field_name("expression")) {
            let name = reader.word(call, "operator").map_or("this[]".into(), |operator| format!("operator {operator}"));
            return Some(Callee::operator(call, reader.value(object).member(&name)));
        }
        let callee = match (call.kind(), call.child_by_field_name("function").or(call.child_by_field_name("type"))) {
            ("invocation_expression", Some(name)) if text_of(name, text) == "nameof" => return None,
            ("invocation_expression", Some(name)) => Callee::at(name, text, reader.value(name)),
            (_, Some(name)) => Callee::at(name, text, reader.class(name)),
            ("constructor_initializer", _) => {
                let object = if has_token(call, "base") { Expr::Super } else { Expr::Class };
                Callee::at(call.child(1)?, text, object.member(CONSTRUCTOR))
            }
            _ => {
                let written = expressions::expected_type(call)?;
                Callee {
                    line: super::modular::nodes::line_of(call),
                    ..Callee::at(written, text, reader.class(written))
                }
            }
        };
        let argument =
            |it: Node| Argument { label: reader.word(it, "name").map(Into::into), ..Argument::plain(reader.last(it)) };
        let arguments = child_of(call, "argument_list").map(children).unwrap_or_default();
        Some(Callee { arguments: Some(arguments.into_iter().map(argument).collect()), ..callee })
    }

    fn is_relative(&self, _import: &str) -> bool {
        false
    }

    fn hint(&self, call: Node, text: &str) -> Option<Hint> {
        const CONTAINER: &str = "AddScoped AddTransient AddSingleton AddHostedService TryAddScoped TryAddTransient \
            TryAddSingleton GetService GetServices GetRequiredService";
        let callee = call.child_by_field_name("function")?;
        let (kind, note, about) = match first_word(reader(text).word(callee, "name").unwrap_or_default()) {
            _ if callee.kind() == "element_access_expression" => ("string_key_dispatch", BY_KEY, callee),
            "GetMethod" | "InvokeMember" | "CreateInstance" | "DynamicInvoke" => {
                ("reflection", "what runs is found by reflection", call)
            }
            "Invoke" if callee.kind() == "member_binding_expression" => {
                ("framework_magic", "the handlers of this event run", call.parent()?)
            }
            name if listed(CONTAINER, name) => {
                ("framework_magic", "a container makes this service and injects it", call)
            }
            _ => return None,
        };
        Some(hint_about(about, text, kind, note))
    }

    fn routes(&self, call: Node, _path: &str, text: &str) -> Vec<Route> {
        routes::of_call(&reader(text), call).into_iter().collect()
    }
}
