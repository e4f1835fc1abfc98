//! HTTP routes: those that Express's calls register, and those of NestJS's decorators.

use tree_sitter::Node;

use super::expressions::reader;
use super::heads::{decorators, is_function};
use crate::base::words::{listed, words};
use crate::lang::modular::ir::{Expr, Route};
use crate::lang::modular::nodes::{children, children_at, decorator_parts, quoted, string_of};

const METHODS: &str = "get post put patch delete head options all";

/// The path in a `use("/a", router)` of the same file.
fn mount_point<'t>(router: &str, text: &'t str) -> Option<&'t str> {
    text.split(".use(").skip(1).find_map(|rest| {
        let (path, others) = rest.split_once(')')?.0.split_once(',')?;
        let is_mounted = others.rsplit(',').next().is_some_and(|last| last.trim() == router);
        path.trim().strip_prefix(['"', '\''])?.strip_suffix(['"', '\'']).filter(|_| is_mounted)
    })
}

/// `app.get("/a", guard, handler)`, or `router.route("/a").get(handler)`.
pub(super) fn of_call(call: Node, text: &str) -> Option<Route> {
    let (reader, callee) = (reader(text), call.child_by_field_name("function")?);
    let method = reader.word(callee, "property").filter(|method| listed(METHODS, method))?;
    let chain = std::iter::successors(callee.child_by_field_name("object"), |it| {
        it.child_by_field_name("function")?.child_by_field_name("object")
    });
    let is_route =
        |it: &Node| it.child_by_field_name("function").and_then(|it| reader.word(it, "property")) == Some("route");
    let mut arguments = children_at(call, "arguments");
    let first = chain.clone().find(is_route).map(|it| children_at(it, "arguments").first().copied());
    let path = string_of(first.unwrap_or_else(|| (!arguments.is_empty()).then(|| arguments.remove(0)))?, text)?;
    let handler = arguments
        .pop()
        .filter(|it| is_function(*it) || listed("identifier member_expression call_expression", it.kind()))?;
    // A client's request looks the same, but is made of something else.
    let router = reader.text_of(chain.last()?);
    let is_made_so = |maker| text.contains(&format!("{router} = {maker}("));
    let is_server = words(router).last().is_some_and(|word| listed("app router server routes", word))
        || ["express", "express.Router", "Router"].into_iter().any(is_made_so);
    if !is_server || !path.starts_with(['/', '*']) {
        return None;
    }
    let middleware = arguments.into_iter().flat_map(|it| if it.kind() == "array" { children(it) } else { vec![it] });
    let parts = [mount_point(router, text).unwrap_or_default(), path];
    let route = Route::new(method, &parts, middleware.map(|it| quoted(it, text)).collect());
    let handler = match (is_function(handler), reader.word(handler, "name")) {
        (true, Some(name)) => (name.into(), Expr::name(name)),
        (true, None) => (String::new(), Expr::DefinedAt(handler.start_byte())),
        (false, _) => (quoted(handler, text), reader.value(handler)),
    };
    Some(Route { handler: Some(handler), ..route })
}

/// The name of the route whose handler is written in place as this function.
pub(super) fn handled_by(function: Node, text: &str) -> Option<String> {
    let arguments =
        function.parent().filter(|it| it.kind() == "arguments" && children(*it).last() == Some(&function))?;
    of_call(arguments.parent()?, text).map(|route| format!("{} {}", route.method, route.path))
}

/// `@Get(":id")` on a method of a class with `@Controller("users")`.
pub(super) fn of_method(method: Node, own: &[String], text: &str) -> Vec<Route> {
    let verb = |decorator| Some(decorator_parts(decorator)).filter(|it| listed(METHODS, &it.0.to_lowercase()));
    let verbs: Vec<_> = own.iter().filter_map(|it| verb(it)).collect();
    let class = method.parent().and_then(|body| body.parent()).filter(|_| !verbs.is_empty());
    let outer = class.map(|class| decorators(class, text)).unwrap_or_default();
    let Some(controller) = outer.iter().find(|it| decorator_parts(it).0 == "Controller") else { return Vec::new() };
    let option =
        || decorator_parts(controller).1.or_else(|| controller.split_once("path:")?.1.split(['"', '\'']).nth(1));
    let middleware: Vec<_> = outer.iter().chain(own).filter(|it| it.starts_with("Use")).cloned().collect();
    let route = |(verb, path): (_, Option<_>)| {
        Route::new(verb, &[option().unwrap_or_default(), path.unwrap_or_default()], middleware.clone())
    };
    verbs.into_iter().map(route).collect()
}
