//! The HTTP routes that a function's decorators give it.

use tree_sitter::Node;

use super::heads::contents;
use crate::base::{selector::last_name, words::listed};
use crate::lang::modular::ir::Route;
use crate::lang::modular::nodes::{ancestors, children, children_at, quoted, text_of};

/// The value of a call's keyword argument, which has one of the space-separated `names`.
fn keyword<'t>(call: Node<'t>, names: &str, text: &str) -> Option<Node<'t>> {
    let is_it = |it: &Node| it.child_by_field_name("name").is_some_and(|name| listed(names, text_of(name, text)));
    children_at(call, "arguments").into_iter().find(is_it)?.child_by_field_name("value")
}

/// The call that makes a router or a blueprint, at the top of the same file.
fn maker<'t>(router: Node<'t>, text: &str) -> Option<Node<'t>> {
    let assignments = children(ancestors(router).last()?).into_iter().filter_map(|statement| statement.named_child(0));
    let is_it =
        |it: &Node| it.child_by_field_name("left").is_some_and(|left| text_of(left, text) == text_of(router, text));
    assignments.into_iter().find(is_it)?.child_by_field_name("right")
}

/// Flask's and FastAPI's: `@app.route("/a", methods=[...])` and `@router.get("/a")`.
pub(super) fn routes<'t>(decorators: &[Node<'t>], text: &str) -> Vec<Route> {
    let list = |call: Node<'t>, name| keyword(call, name, text).map(children).unwrap_or_default();
    let route = |decorator: Node<'t>| {
        let callee = decorator.child_by_field_name("function").filter(|callee| callee.kind() == "attribute")?;
        let path = contents(*children_at(decorator, "arguments").first()?, text);
        let path = path.filter(|path| path.is_empty() || path.starts_with('/'))?;
        let mut methods: Vec<_> = match last_name(text_of(callee, text)) {
            "route" | "api_route" => {
                list(decorator, "methods").into_iter().filter_map(|it| contents(it, text)).collect()
            }
            verb => vec![Some(verb).filter(|verb| listed("get post put patch delete head options websocket", verb))?],
        };
        methods.extend(methods.is_empty().then_some("GET"));
        Some((methods, path, callee.child_by_field_name("object")?))
    };
    // Only the decorators below a route's wrap what it registers.
    let of = |(at, decorator): (usize, &Node<'t>)| {
        let (methods, path, router) = route(*decorator)?;
        let maker = maker(router, text);
        let prefix = maker.and_then(|it| contents(keyword(it, "prefix url_prefix", text)?, text)).unwrap_or_default();
        let dependencies = maker.into_iter().chain([*decorator]).flat_map(|it| list(it, "dependencies"));
        let wrappers = decorators[at + 1..].iter().copied().filter(|it| route(*it).is_none());
        let middleware: Vec<_> = dependencies.chain(wrappers).map(|it| quoted(it, text)).collect();
        Some(methods.into_iter().map(move |method| Route::new(method, &[prefix, path], middleware.clone())))
    };
    decorators.iter().enumerate().filter_map(of).flatten().collect()
}
