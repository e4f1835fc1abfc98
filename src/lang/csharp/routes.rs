//! The HTTP routes of ASP.NET Core: those of a controller's attributes, and those that `MapGet` and the like register.

use tree_sitter::Node;

use super::{CSharp, heads::attributes};
use crate::base::words::listed;
use crate::lang::modular::nodes::{children_at, decorator_parts, quoted, string_of};
use crate::lang::modular::{ir::Route, reader::Reader};

const METHODS: &str = "Get Post Put Patch Delete Head Options";

fn template(attributes: &[String]) -> Option<&str> {
    attributes.iter().map(|it| decorator_parts(it)).find(|it| listed("Route RoutePrefix", it.0))?.1
}

pub(super) fn of_method(reader: &Reader<CSharp>, class: Node, action: &str, own: &[String]) -> Vec<Route> {
    let verb = |it| {
        Some(decorator_parts(it))
            .and_then(|(name, path)| Some((name.strip_prefix("Http").filter(|it| listed(METHODS, it))?, path)))
    };
    let mut verbs: Vec<_> = own.iter().filter_map(|it| verb(it)).collect();
    verbs.extend(template(own).filter(|_| verbs.is_empty()).map(|path| ("any", Some(path))));
    let outer = if verbs.is_empty() { Vec::new() } else { attributes(class, reader.text) };
    let controller = reader.name(class, "name").trim_end_matches("Controller");
    let is_middleware = |it: &&String| {
        let name = decorator_parts(it).0;
        listed("Authorize AllowAnonymous ValidateAntiForgeryToken", name) || name.contains("Filter")
    };
    let middleware: Vec<_> = outer.iter().chain(own).filter(is_middleware).cloned().collect();
    let route = |(verb, path): (&str, Option<&str>)| {
        let parts = match (template(&outer), path.or(template(own))) {
            (_, Some(path)) if path.starts_with(['/', '~']) => [path.trim_start_matches('~'), ""],
            // With no template, a controller follows the usual convention.
            (None, None) => ["[controller]", "[action]"],
            (prefix, path) => [prefix.unwrap_or_default(), path.unwrap_or_default()],
        };
        let route = Route::new(verb, &parts, middleware.clone());
        Route { path: route.path.replace("[controller]", controller).replace("[action]", action), ..route }
    };
    verbs.into_iter().map(route).collect()
}

/// `app.MapGroup("/a").MapGet("/b", Handler).RequireAuthorization()`.
pub(super) fn of_call(reader: &Reader<CSharp>, call: Node) -> Option<Route> {
    let name = |call: Node| reader.word(call.child_by_field_name("function")?, "name");
    let method = name(call)?.strip_prefix("Map").filter(|it| listed(METHODS, it))?;
    let before =
        std::iter::successors(Some(call), |it| it.child_by_field_name("function")?.child_by_field_name("expression"));
    let before: Vec<_> = before.collect();
    // A group may be kept in a variable.
    let group = reader.text_of(*before.last()?);
    let assigned = reader.text.split(&format!(" {group} = ")).nth(1);
    let kept = assigned.and_then(|rest| rest.split(';').next()?.split_once(".MapGroup(\"")?.1.split('"').next());
    let paths = before.into_iter().filter(|it| *it == call || name(*it) == Some("MapGroup"));
    let mut parts = paths
        .map(|it| string_of(children_at(it, "arguments").first()?.named_child(0)?, reader.text))
        .collect::<Option<Vec<_>>>()?;
    parts.extend(kept);
    parts.reverse();
    let after = std::iter::successors(Some(call), |it| {
        it.parent().filter(|it| it.kind() == "member_access_expression")?.parent()
    });
    let middleware =
        after.filter_map(name).filter(|it| it.starts_with("Require") || it.contains("Filter")).map(Into::into);
    let handler = children_at(call, "arguments").pop()?.named_child(0).filter(|it| it.kind() != "lambda_expression");
    Some(Route {
        handler: handler.map(|it| (quoted(it, reader.text), reader.value(it))),
        ..Route::new(method, &parts, middleware.collect())
    })
}
