//! The HTTP routes of actix: those of attributes, and those that calls register.

use tree_sitter::Node;

use super::Rust;
use crate::base::{selector::last_name, words::listed};
use crate::lang::modular::nodes::{ancestors, children_at, decorator_parts, quoted, string_of};
use crate::lang::modular::{ir::Route, reader::Reader};

const METHODS: &str = "get post put patch delete head options trace";

/// `#[get("/a", wrap = "Auth")]` and `#[route("/a", method = "GET")]`.
pub(super) fn of_attributes(attributes: &[String]) -> Vec<Route> {
    let routes = |attribute: &String| {
        let (name, path) = decorator_parts(attribute);
        let options = |key| attribute.split(',').filter_map(move |it| it.trim().strip_prefix(key)?.split('"').nth(1));
        let methods = match name {
            "route" => options("method").collect(),
            _ if listed(METHODS, name) => vec![name],
            _ => Vec::new(),
        };
        let route = |method| Some(Route::new(method, &[path?], options("wrap").map(Into::into).collect()));
        methods.into_iter().filter_map(route).collect::<Vec<_>>()
    };
    attributes.iter().flat_map(routes).collect()
}

/// A call, and each that it is made on the result of.
fn chain(call: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(call), |it| it.child_by_field_name("function")?.child_by_field_name("value"))
}

/// `web::get().to(handler)`, with the paths and middleware of the resources and scopes around it.
pub(super) fn of_call(reader: &Reader<Rust>, call: Node) -> Option<Route> {
    let name = |call: Node| reader.word(call, "function").map_or("", last_name).trim();
    let first = |call| children_at(call, "arguments").into_iter().next();
    let method = chain(call)
        .map(name)
        .find_map(|it| if it == "resource" { Some("any") } else { listed(METHODS, it).then_some(it) })?;
    let (mut parts, mut middleware) = (Vec::new(), Vec::new());
    let holders = ancestors(call).filter(|it| it.kind() == "arguments").filter_map(|it| it.parent());
    for holder in [call].into_iter().chain(holders.filter(|it| listed("route service", name(*it)))) {
        let with_path =
            chain(holder).filter(|it| listed("resource scope", name(*it)) || *it == holder && name(*it) == "route");
        parts.extend(with_path.filter_map(|it| string_of(first(it)?, reader.text)));
        let later = std::iter::successors(Some(holder), |it| {
            it.parent().filter(|it| it.kind() == "field_expression")?.parent()
        });
        let wraps = chain(later.last()?).filter(|it| name(*it) == "wrap");
        middleware.extend(wraps.filter_map(|it| Some(quoted(first(it)?, reader.text))));
    }
    parts.reverse();
    middleware.reverse();
    let handler = first(call).filter(|_| !parts.is_empty())?;
    let handler =
        (handler.kind() != "closure_expression").then(|| (quoted(handler, reader.text), reader.value(handler)));
    Some(Route { handler, ..Route::new(method, &parts, middleware) })
}
