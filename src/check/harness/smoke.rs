//! The statements of the smoke test: made-up arguments, and one call.

use serde::Serialize;

use super::makers::{Delivery, Maker};
use crate::base::words::identifiers;
use crate::lang::native::{Invocation, Parameter, Receiver, Shape};

/// What a template's parameters are tried as.
const TEMPLATE_ARGUMENTS: &[&str] = &["int", "focal::Anything"];

/// A number that a maker takes is most often a size or a limit.
const ROOMY: &str = "1024";

const OBJECT: &str = "object";

#[derive(Clone, Default, PartialEq, Serialize)]
pub(super) struct Smoke {
    headers: Vec<String>,
    statements: Vec<String>,
    /// Why there are none.
    pub obstacle: Option<String>,
}

impl Smoke {
    pub fn absent(reason: &str) -> Self {
        Self { obstacle: Some(format!("no call of it could be written: {reason}")), ..Self::default() }
    }
}

/// The ways to write it, best first. The first that compiles is kept.
pub(super) fn drafts(invocation: &Invocation, makers: &[Maker], cpp: bool) -> Vec<Smoke> {
    let mut drafts = Vec::new();
    for (makers, constructs) in [(makers, true), (&[], true), (&[], false)] {
        let mut headers: Vec<_> = makers.iter().filter_map(|maker| maker.header.clone()).collect();
        headers.sort();
        headers.dedup();
        for argument in TEMPLATE_ARGUMENTS {
            let statements =
                if cpp { in_cpp(invocation, makers, argument, constructs) } else { in_c(invocation, makers) };
            let draft = Smoke { headers: headers.clone(), statements, obstacle: None };
            drafts.extend((!drafts.contains(&draft)).then_some(draft));
        }
    }
    drafts
}

/// The parameters' own names, unless one is missing or would hide something that the test needs.
fn variable_names(invocation: &Invocation) -> Vec<String> {
    let types = invocation.parameters.iter().map(|it| it.type_name.as_str()).chain([&*invocation.callee, OBJECT]);
    let taken: Vec<_> = types.flat_map(identifiers).collect();
    let name = |(at, Parameter { name, .. }): (usize, &Parameter)| {
        if name.is_empty() || taken.contains(&name.as_str()) { format!("argument_{}", at + 1) } else { name.clone() }
    };
    invocation.parameters.iter().enumerate().map(name).collect()
}

fn c_value<'v>(Parameter { type_name, shape, .. }: &Parameter, number: &'v str) -> &'v str {
    match shape {
        _ if type_name.matches('*').count() == 1 && identifiers(type_name).any(|it| it == "FILE") => "focal_stream()",
        Shape::Number => number,
        Shape::Text => "focal_text()",
        Shape::Pointer => "focal_zeroed()",
        Shape::FunctionPointer => "0",
        Shape::Value => "{0}",
    }
}

fn c_declaration(parameter: &Parameter, name: &str) -> String {
    let Parameter { type_name, shape, .. } = parameter;
    // The name of an array or a function would go inside its type, and a typedef may hide either.
    let is_plain = match shape {
        Shape::Number | Shape::Value => !type_name.contains('['),
        _ => type_name.contains('*') && !type_name.contains(['(', '[']),
    };
    format!("{} {name} = {};", if is_plain { type_name } else { "void*" }, c_value(parameter, "1"))
}

fn making(maker: &Maker, name: &str) -> String {
    let argument = |(at, parameter): (usize, &Parameter)| match (maker.delivery, parameter.shape) {
        (Delivery::Fills(place), _) if place == at => format!("(void*){name}"),
        (Delivery::Stores(place), _) if place == at => format!("(void*)&{name}"),
        (_, Shape::Value) => format!("({}){{0}}", parameter.type_name),
        _ => c_value(parameter, ROOMY).into(),
    };
    let Invocation { namespaces, callee, parameters, .. } = &maker.invocation;
    let arguments: Vec<_> = parameters.iter().enumerate().map(argument).collect();
    let scope: String = namespaces.iter().map(|namespace| format!("{namespace}::")).collect();
    let target = if maker.delivery == Delivery::Returns { format!("{name} = ") } else { String::new() };
    format!("FOCAL_IF_IT_RETURNS({target}({scope}{callee})({}));", arguments.join(", "))
}

fn in_c(invocation: &Invocation, makers: &[Maker]) -> Vec<String> {
    let (names, mut statements) = (variable_names(invocation), Vec::new());
    statements.extend(invocation.parameters.iter().zip(&names).map(|(parameter, name)| c_declaration(parameter, name)));
    for maker in makers {
        let name = &names[maker.parameter];
        statements.push(making(maker, name));
        if !matches!(maker.delivery, Delivery::Fills(_)) {
            statements.push(format!("if (!{name}) {name} = focal_zeroed();"));
        }
    }
    // The parentheses keep a macro of the same name out of it.
    statements.push(format!("({})({});", invocation.callee, names.join(", ")));
    statements
}

fn made_up(parameter: &Parameter) -> String {
    format!("focal::made_up<{}>()", parameter.type_name)
}

fn in_cpp(invocation: &Invocation, makers: &[Maker], template_argument: &str, constructs: bool) -> Vec<String> {
    let aliases = invocation.template_parameters.iter().map(|name| format!("using {name} = {template_argument};"));
    let mut statements: Vec<_> = aliases.collect();
    let callee = match &invocation.receiver {
        Receiver::None => invocation.callee.clone(),
        Receiver::Constructed(class) => format!("::new (focal_zeroed()) {class}"),
        Receiver::Object { class, is_const, is_temporary, constructor } => {
            let arguments: Vec<_> = constructor.iter().map(made_up).collect();
            let object = if constructs {
                format!("focal::construct<{class}>({})", arguments.join(", "))
            } else {
                format!("*static_cast<{class}*>(focal_zeroed())")
            };
            statements.push(format!("{}auto& {OBJECT} = {object};", if *is_const { "const " } else { "" }));
            let object = if *is_temporary { format!("std::move({OBJECT})") } else { OBJECT.into() };
            // With its class named, the call is of this very method and of no overrider.
            format!("{object}.{}", invocation.callee)
        }
    };
    let (names, mut arguments) = (variable_names(invocation), Vec::new());
    for (parameter, name) in invocation.parameters.iter().zip(&names) {
        statements.push(format!("auto&& {name} = {};", made_up(parameter)));
        let is_lvalue_reference = parameter.type_name.ends_with('&') && !parameter.type_name.ends_with("&&");
        let is_moved = parameter.shape == Shape::Value && !is_lvalue_reference;
        arguments.push(if is_moved { format!("std::forward<decltype({name})>({name})") } else { name.clone() });
    }
    statements.extend(makers.iter().map(|maker| making(maker, &names[maker.parameter])));
    statements.push(format!("{callee}({});", arguments.join(", ")));
    statements
}
