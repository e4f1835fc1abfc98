//! The HTTP routes that Rails's `routes.rb` draws.

use tree_sitter::Node;

use super::Ruby;
use crate::base::words::listed;
use crate::lang::modular::ir::{Expr, Route};
use crate::lang::modular::nodes::{ancestors, children, children_at, children_of, string_of};
use crate::lang::modular::reader::Reader;

/// Each action of a resource: its method, whether it is of one member, and the end of its path.
const ACTIONS: [(&str, &str, bool, &str); 8] = [
    ("index", "get", false, ""),
    ("create", "post", false, ""),
    ("new", "get", false, "new"),
    ("show", "get", true, ""),
    ("edit", "get", true, "edit"),
    ("update", "patch", true, ""),
    ("update", "put", true, ""),
    ("destroy", "delete", true, ""),
];

/// What the blocks around a route give it.
#[derive(Clone, Default)]
struct Nesting {
    path: Vec<String>,
    modules: Vec<String>,
    controller: Option<String>,
    /// The parameter for a member of the innermost resource, in the path of what is nested in it.
    parent_id: Option<String>,
    middleware: Vec<String>,
}

/// One call in the file.
struct Drawn<'d> {
    reader: &'d Reader<'d, Ruby>,
    call: Node<'d>,
}

/// By the regular rules of English only.
fn singular(name: &str) -> String {
    name.strip_suffix("ies").map_or_else(|| name.strip_suffix('s').unwrap_or(name).into(), |stem| format!("{stem}y"))
}

fn plural(name: &str) -> String {
    match name.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ => format!("{}s", name.strip_suffix('s').unwrap_or(name)),
    }
}

fn camel_case(name: &str) -> String {
    name.split('_')
        .flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)))
        .collect()
}

impl<'d> Drawn<'d> {
    fn method(&self) -> &'d str {
        self.reader.name(self.call, "method")
    }

    /// The text of a string or a symbol.
    fn word(&self, node: Node) -> Option<&'d str> {
        let symbol = || node.kind().ends_with("symbol").then(|| self.reader.text_of(node).trim_matches(':'));
        string_of(node, self.reader.text).or_else(symbol)
    }

    fn names(&self) -> Vec<&'d str> {
        children_at(self.call, "arguments").into_iter().filter_map(|it| self.word(it)).collect()
    }

    fn pairs(&self) -> Vec<(Node<'d>, Node<'d>)> {
        let pairs = self.call.child_by_field_name("arguments").map(|all| children_of(all, "pair")).unwrap_or_default();
        pairs.into_iter().filter_map(|it| it.child_by_field_name("key").zip(it.child_by_field_name("value"))).collect()
    }

    fn options(&self, key: &str) -> Option<Vec<&'d str>> {
        let value = self.pairs().into_iter().find(|pair| self.word(pair.0) == Some(key))?.1;
        let all = if value.kind().ends_with("array") { children(value) } else { vec![value] };
        Some(all.into_iter().filter_map(|it| self.word(it)).collect())
    }

    fn option(&self, key: &str) -> Option<&'d str> {
        self.options(key)?.first().copied()
    }

    /// The nesting inside the call's block, or for a resource, that of its own actions too.
    fn enter(&self, mut nesting: Nesting, name: Option<&str>) -> Nesting {
        let method = self.method();
        match method {
            "member" => nesting.path.extend(nesting.parent_id.take().map(|_| ":id".into())),
            "collection" => nesting.parent_id = None,
            "constraints" | "authenticate" | "authenticated" => {
                let arguments = self.reader.quoted(self.call, "arguments").unwrap_or_default();
                nesting.middleware.push(format!("{method} {arguments}"));
            }
            "controller" => nesting.controller = name.map(Into::into),
            "namespace" | "scope" | "resources" | "resource" => {
                nesting.path.extend(nesting.parent_id.take());
                nesting.path.extend(self.option("path").or(name).map(Into::into));
                let module = self.option("module").or(name.filter(|_| method == "namespace"));
                nesting.modules.extend(module.map(Into::into));
                let implied = match method {
                    "resources" => name.map(Into::into),
                    "resource" => name.map(plural),
                    _ => nesting.controller.take(),
                };
                nesting.controller = self.option("controller").map(Into::into).or(implied);
                nesting.parent_id =
                    name.filter(|_| method == "resources").map(|name| format!(":{}_id", singular(name)));
            }
            _ => {}
        }
        nesting
    }

    fn resources(&self, outer: &Nesting) -> Vec<Route> {
        let is_single = self.method() == "resource";
        let is_wanted = |action: &str| {
            self.options("only").is_none_or(|only| only.contains(&action))
                && self.options("except").is_none_or(|except| !except.contains(&action))
                && !(is_single && action == "index")
        };
        let routes = |name| {
            let nesting = self.enter(outer.clone(), Some(name));
            let route = |(action, method, is_member, end)| {
                nesting.route(method, &[if is_member && !is_single { ":id" } else { "" }, end], Some(action))
            };
            ACTIONS.into_iter().filter(|it| is_wanted(it.0)).map(route).collect::<Vec<_>>()
        };
        self.names().into_iter().flat_map(routes).collect()
    }

    /// `get "a", to: "b#c"`, `get "a" => "b#c"`, `get :a, on: :member` or `root "b#c"`.
    fn verb(&self, mut nesting: Nesting) -> Option<Vec<Route>> {
        let arrow = self.pairs().into_iter().find(|pair| pair.0.kind() == "string");
        let first = self.names().first().copied();
        let (method, path, target) = match (self.method(), arrow) {
            ("root", _) => ("get", "", self.option("to").or(first)),
            (method, Some((path, target))) if first.is_none() => (method, self.word(path)?, self.word(target)),
            (method, _) => (method, first?, self.option("to").or(self.option("action"))),
        };
        let parent = match (self.option("on"), nesting.parent_id.take()) {
            (Some("member"), Some(_)) => ":id".into(),
            (None, Some(parent)) => parent,
            _ => String::new(),
        };
        nesting.controller = self.option("controller").map(Into::into).or(nesting.controller);
        let ends = path.trim_start_matches('/').rsplit_once('/');
        let implied = ends.map_or(path.into(), |(controller, action)| format!("{controller}#{action}"));
        // A redirect or another application has no action, and neither has a path with parameters.
        let is_plain = !path.contains([':', '*', '(']) && arrow.is_none() && self.options("to").is_none();
        let target = target.or(is_plain.then_some(&implied));
        let methods = if method == "match" { self.options("via").unwrap_or(vec!["any"]) } else { vec![method] };
        Some(methods.into_iter().map(|method| nesting.route(method, &[&parent, path], target)).collect())
    }
}

impl Nesting {
    /// `target` is an action, after `controller#` if that is not the nesting's.
    fn route(&self, method: &str, ends: &[&str], target: Option<&str>) -> Route {
        let parts: Vec<_> = self.path.iter().map(String::as_str).chain(ends.iter().copied()).collect();
        let handler = target.and_then(|it| it.split_once('#')).or(self.controller.as_deref().zip(target)).map(
            |(controller, action)| {
                let modules = self.modules.iter().map(String::as_str).filter(|_| !controller.starts_with('/'));
                let names = modules.chain([controller]).flat_map(|it| it.split('/')).filter(|it| !it.is_empty());
                let class = format!("{}Controller", names.map(camel_case).collect::<Vec<_>>().join("::"));
                (format!("{class}::{action}"), Expr::Namespace(class.into()).instance().member(action))
            },
        );
        Route { handler, ..Route::new(method, &parts, self.middleware.clone()) }
    }
}

pub(super) fn of_call(reader: &Reader<Ruby>, call: Node) -> Vec<Route> {
    let around: Vec<_> = ancestors(call).filter(|it| it.kind() == "call").map(|call| Drawn { reader, call }).collect();
    let nesting =
        around.iter().rev().fold(Nesting::default(), |nesting, it| it.enter(nesting, it.names().first().copied()));
    let drawn = Drawn { reader, call };
    match drawn.method() {
        "resources" | "resource" => drawn.resources(&nesting),
        method if listed("get post put patch delete options match root", method) => {
            drawn.verb(nesting).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}
