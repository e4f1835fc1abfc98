//! The smoke test: the planned calls, and a call on zeroed memory for when there is no plan or it does not return.

use std::collections::VecDeque;

use serde::Serialize;

use super::plan::Plan;
use crate::base::words::identifiers;
use crate::lang::native::{Invocation, Parameter, Receiver, Shape};

/// What a template's parameters are tried as.
const TEMPLATE_ARGUMENTS: &[&str] = &["int", "focal::Anything"];

#[derive(Serialize)]
pub(super) struct Smoke {
    pub plan: Option<Plan>,
    /// The ways to write the call on zeros, best first. The first that compiles is kept.
    #[serde(skip)]
    drafts: VecDeque<Vec<String>>,
    /// Whether the two would differ.
    #[serde(skip)]
    takes_memory: bool,
    /// Why there is neither.
    pub obstacle: Option<String>,
}

impl Smoke {
    pub fn new(plan: Option<Plan>, invocation: Option<&Invocation>, cpp: bool) -> Self {
        let Some(invocation) = invocation else { return Self::absent("only its own function can name it") };
        let mut drafts = VecDeque::new();
        for constructs in [true, false] {
            for argument in TEMPLATE_ARGUMENTS {
                let draft = if cpp { in_cpp(invocation, argument, constructs) } else { in_c(invocation) };
                drafts.extend((!drafts.contains(&draft)).then_some(draft));
            }
        }
        let takes_memory = matches!(invocation.receiver, Receiver::Object { .. })
            || invocation.parameters.iter().any(|it| !matches!(it.shape, Shape::Number | Shape::Text));
        Self { plan, drafts, takes_memory, obstacle: None }
    }

    pub fn absent(reason: &str) -> Self {
        let obstacle = Some(format!("no call of it could be written: {reason}"));
        Self { plan: None, drafts: VecDeque::new(), takes_memory: false, obstacle }
    }

    /// The statements of the call on zeros, if it needs one.
    pub fn on_zeros(&self) -> Option<&Vec<String>> {
        self.drafts.front().filter(|_| self.takes_memory || self.plan.is_none())
    }

    /// Gives up the plan, or the draft of the call on zeros, for a compiler's error.
    pub fn give_up(&mut self, is_plan: bool, error: &str) {
        if self.plan.is_some() && (is_plan || self.on_zeros().is_none()) {
            self.plan = None;
        } else {
            self.drafts.pop_front();
        }
        if self.plan.is_none() && self.drafts.is_empty() {
            *self = Self::absent(&format!("the one that was tried gave `{error}`"));
        }
    }
}

fn in_c(invocation: &Invocation) -> Vec<String> {
    let value = |Parameter { type_name, shape, .. }: &Parameter| match shape {
        Shape::Pointer if identifiers(type_name).any(|it| it == "FILE") => "focal_stream()".into(),
        Shape::Number => "1".into(),
        Shape::Text => "focal_text()".into(),
        Shape::Pointer => "focal_zeroed()".into(),
        Shape::FunctionPointer => "0".into(),
        Shape::Value => format!("({type_name}){{0}}"),
    };
    let arguments: Vec<String> = invocation.parameters.iter().map(value).collect();
    // The parentheses keep a macro of the same name out of it.
    vec![format!("({})({});", invocation.callee, arguments.join(", "))]
}

fn made_up(parameters: &[Parameter]) -> String {
    Vec::from_iter(parameters.iter().map(|it| format!("focal::made_up<{}>()", it.type_name))).join(", ")
}

fn in_cpp(invocation: &Invocation, template_argument: &str, constructs: bool) -> Vec<String> {
    let aliases = invocation.template_parameters.iter().map(|name| format!("using {name} = {template_argument};"));
    let mut statements: Vec<_> = aliases.collect();
    let callee = match &invocation.receiver {
        Receiver::None => invocation.callee.clone(),
        Receiver::Constructed(class) => format!("::new (focal_zeroed()) {class}"),
        Receiver::Object { class, is_const, is_temporary, constructor } => {
            let object = if constructs {
                format!("focal::construct<{class}>({})", made_up(constructor))
            } else {
                format!("*static_cast<{class}*>(focal_zeroed())")
            };
            statements.push(format!("{}auto& object = {object};", if *is_const { "const " } else { "" }));
            // With its class named, the call is of this very method and of no overrider.
            format!("{}.{}", if *is_temporary { "std::move(object)" } else { "object" }, invocation.callee)
        }
    };
    statements.push(format!("{callee}({});", made_up(&invocation.parameters)));
    statements
}
