//! Plans a smoke test from what generated inputs may call: make the objects, call the function, and destroy them.
//!
//! No code is run here, so the plan has the trace of an input in which every call works.
//! A maker is never used within its own arguments, so planning ends.

use serde::Serialize;

use crate::base::model::Place;
use crate::check::generate::api::{Api, Callee, Extent, Role, Shape, Stage};
use crate::check::generate::driver::trace::{ObjectId, Step, Trace};
use crate::check::generate::script::Script;
use crate::check::generate::search::input::{Call, Input, Value};
use crate::check::generate::search::mutate::visit;

const WORD: &[u8] = b"focal";
/// A number that a maker takes is most often a size or a limit.
const ROOMY: i128 = 1024;
const ELEMENTS: usize = 64;
const MAX_DEPTH: usize = 4;
const MOST_SETUPS: usize = 2;
const MAKERS_TRIED: usize = 3;

#[derive(Clone, Serialize)]
pub(super) struct Plan {
    /// These two are for file scope, where another plan may have the same.
    pub includes: Vec<String>,
    pub callbacks: Vec<String>,
    statements: Vec<String>,
}

#[derive(Clone)]
struct Planner<'p> {
    api: &'p Api,
    calls: Vec<Call>,
    steps: Vec<Step>,
    /// Those that are still to be destroyed, each with its class.
    objects: Vec<(ObjectId, usize)>,
}

/// Absent if no input can call the function, or no maker gives an object that it takes.
pub(super) fn of(api: &Api, function: &Place) -> Option<Plan> {
    let target = api.operations.iter().position(|it| it.is_target && it.place == *function)?;
    let mut planner = Planner { api, calls: Vec::new(), steps: Vec::new(), objects: Vec::new() };
    let sets_up = |at: &usize| api.operations[*at].stage == Some(Stage::SetsUp) && api.needs(*at).is_empty();
    if !sets_up(&target) {
        (0..api.operations.len())
            .filter(sets_up)
            .take(MOST_SETUPS)
            .try_for_each(|at| planner.call(at, &[target], None))?;
    }
    planner.call(target, &[], None)?;
    let count = planner.calls.len();
    while let Some((id, class)) = planner.objects.pop() {
        let mut further = planner.clone();
        let has_called = api.destroyer(class).and_then(|destroyer| further.call(destroyer, &[], Some(id))).is_some();
        // One that needs more objects is not worth them.
        if has_called && further.calls.len() == planner.calls.len() + 1 {
            planner = further;
        }
    }
    let trace = Trace { steps: planner.steps, ..Trace::default() };
    let script = Script::new(api, &Input { calls: planner.calls }, &trace);
    let mut statements = Vec::new();
    for statement in &script.statements {
        if statement.step.call + 1 == count || statement.result.is_some() {
            statements.extend(statement.lines(None));
        } else {
            // A maker may crash on its arguments, and the function may have taken an object over.
            statements.extend(statement.lines(Some(&|call| format!("FOCAL_IF_IT_RETURNS({call});"))));
        }
    }
    statements.extend(script.cleanup.iter().cloned());
    let mut includes: Vec<_> = script.headers(api).map(|header| format!("#include \"{header}\"")).collect();
    for (name, header) in [("NULL", "stddef.h"), ("memset(", "string.h"), ("memcpy(", "string.h")] {
        includes.extend(statements.iter().any(|it| it.contains(name)).then(|| format!("#include <{header}>")));
    }
    Some(Plan {
        includes,
        callbacks: script.callbacks.into_values().map(|it| it.trim_end().into()).collect(),
        statements,
    })
}

fn plain_value(api: &Api, shape: &Shape, number: i128) -> Value {
    let word = |count| Value::Bytes { count, data: WORD.into() };
    match shape {
        Shape::Integer(kind) => Value::Integer(if number <= kind.max() { number } else { 1 }),
        Shape::Real { .. } => Value::Real(1f64.to_bits()),
        Shape::Text | Shape::String | Shape::Stream => word(WORD.len()),
        Shape::Buffer { is_const: true, extent: Extent::Counted { .. }, .. } if shape.holds_bytes() => word(WORD.len()),
        Shape::Buffer { extent: Extent::Counted { .. }, .. } if shape.holds_bytes() => word(ELEMENTS),
        Shape::Buffer { extent: Extent::Counted { .. }, .. } => Value::List { count: 1, items: Vec::new() },
        _ => shape.zero(api),
    }
}

impl Planner<'_> {
    /// `callers` are the operations that it makes an argument for, and `doomed` is the object for it to destroy.
    fn call(&mut self, operation: usize, callers: &[usize], doomed: Option<ObjectId>) -> Option<()> {
        let (api, callers) = (self.api, [callers, &[operation]].concat());
        let parameters = &api.operations[operation].parameters;
        let number = if callers.len() > 1 { ROOMY } else { 1 };
        let mut arguments: Vec<_> = parameters.iter().map(|it| plain_value(api, &it.shape, number)).collect();
        let mut needs = Vec::new();
        for (parameter, value) in parameters.iter().zip(&mut arguments) {
            visit(api, &parameter.shape, value, &mut |shape, value| {
                if let (Shape::Object { class, role, .. }, Value::Object(_)) = (shape, value) {
                    needs.push((*class, *role));
                }
            });
        }
        let mut objects = Vec::new();
        for (class, role) in needs {
            let id = match doomed.filter(|_| role == Role::Destroys) {
                Some(id) => id,
                None => self.object(class, &objects, &callers)?,
            };
            self.objects.retain(|it| role != Role::Destroys || it.0 != id);
            objects.push(Some(id));
        }
        let (call, mut made) = (self.calls.len(), Vec::new());
        let is_given = |shape: &Shape| matches!(shape, Shape::Object { role: Role::Initializes | Role::Receives, .. });
        let places = (1..).zip(parameters).filter(|it| is_given(&it.1.shape)).map(|it| it.0);
        let places = places.chain([usize::from(matches!(api.operations[operation].callee, Callee::Declare(_)))]);
        for (place, class) in places.zip(api.operations[operation].makes()) {
            made.push(place);
            self.objects.push(((call, place), class));
        }
        self.calls.push(Call { operation, arguments, failing: None });
        self.steps.push(Step { call, operation, objects, made, has_returned: true, ..Step::default() });
        Some(())
    }

    /// One that is not `taken`. If there is none, the least demanding maker makes it.
    fn object(&mut self, class: usize, taken: &[Option<ObjectId>], callers: &[usize]) -> Option<ObjectId> {
        let api = self.api;
        let free = |planner: &Self| {
            let mut objects = planner.objects.iter().rev();
            objects.find(|it| api.converts(it.1, class) && !taken.contains(&Some(it.0))).map(|it| it.0)
        };
        if free(self).is_some() || callers.len() > MAX_DEPTH {
            return free(self);
        }
        let mut makers: Vec<_> = (0..api.operations.len()).filter(|at| !callers.contains(at)).collect();
        makers.retain(|&at| api.operations[at].makes().any(|made| api.converts(made, class)));
        makers.sort_by_cached_key(|&at| {
            let maker = &api.operations[at];
            // Made-up pointers are what makers crash on.
            let is_pointer =
                |shape: &Shape| matches!(shape, Shape::Buffer { .. } | Shape::Callback { .. } | Shape::Fixed(_));
            let pointers = maker.parameters.iter().filter(|it| is_pointer(&it.shape)).count();
            // A subclass may override the function.
            let is_subclass = maker.makes().all(|made| made != class);
            let is_declared = matches!(maker.callee, Callee::Declare(_));
            (is_subclass, is_declared, api.needs(at).len(), !maker.is_public, pointers, maker.parameters.len())
        });
        for maker in makers.into_iter().take(MAKERS_TRIED) {
            let mut further = self.clone();
            if further.call(maker, callers, None).is_some() {
                *self = further;
                return free(self);
            }
        }
        None
    }
}
