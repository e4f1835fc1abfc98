//! Writes each call of an input as a statement, and runs of like calls as loops.

use std::collections::BTreeMap;

use super::literal::declaration;
use super::{Script, Statement};
use crate::base::words::identifiers;
use crate::check::generate::api::{Api, Callee, Extent, Operation, Parameter, Passing, Returns, Role, Shape};
use crate::check::generate::driver::trace::{ObjectId, ROOM, Step, Trace};
use crate::check::generate::search::input::{Call, Value, leader, reading_order};

/// Fewer like calls than this are written out.
const SHORTEST_LOOP: usize = 4;

/// How a variable holds an object.
#[derive(Clone)]
struct Holder {
    name: String,
    is_pointer: bool,
    /// The class of the head of a list, which is a pointer to an object of any other.
    slot: Option<usize>,
}

pub(super) struct Writer<'w> {
    pub api: &'w Api,
    pub trace: &'w Trace,
    pub script: Script,
    objects: BTreeMap<ObjectId, Holder>,
    /// These four are of the call that is being written.
    pub step: Step,
    pub setup: Vec<String>,
    pub serial: usize,
    pub next_object: usize,
}

/// The last name of a type, such as `Slice` of `leveldb::Slice`.
fn last_name(spelt: &str) -> &str {
    identifiers(spelt.split('<').next().unwrap_or(spelt))
        .next_back()
        .unwrap_or("object")
        .trim_end_matches("_t")
        .trim_end_matches("_s")
}

fn member_of(object: &str) -> String {
    let object = object.trim_end_matches(".get()");
    object.strip_prefix('&').map_or(format!("{object}->"), |object| format!("{object}."))
}

impl<'w> Writer<'w> {
    pub fn new(api: &'w Api, trace: &'w Trace, script: Script) -> Self {
        let (objects, step, setup, serial, next_object) = Default::default();
        Self { api, trace, script, objects, step, setup, serial, next_object }
    }

    pub fn is_cpp(&self) -> bool {
        self.api.unit.is_cpp()
    }

    pub fn null(&self) -> String {
        if self.is_cpp() { "nullptr" } else { "NULL" }.into()
    }

    pub fn zeroed(&self, declared: &str) -> String {
        format!("{declared}{}", if self.is_cpp() { "{};" } else { " = {0};" })
    }

    pub fn statement(&mut self, call: &Call, step: &Step) -> Statement {
        let operation = &self.api.operations[call.operation];
        (self.step, self.serial, self.next_object) = (step.clone(), 0, 0);
        if matches!(operation.callee, Callee::Declare(_)) && step.taken.contains(&ROOM) {
            self.step.taken.push(1);
        }
        let arguments = self.arguments(operation, &call.arguments);
        match &operation.callee {
            Callee::Declare(class) => {
                let (name, is_pointer) = (arguments[0].trim_start_matches('&').into(), !arguments[0].starts_with('&'));
                let slot = self.api.classes[*class].is_slot.then_some(*class);
                self.objects.insert((step.call, 1), Holder { name, is_pointer, slot });
            }
            Callee::Fake(fake) => drop(self.script.callbacks.insert(fake.name.clone(), fake.definition.clone())),
            _ => {}
        }
        let mut statement = Statement {
            step: step.clone(),
            setup: std::mem::take(&mut self.setup),
            call: operation.spell_call(self.api, &arguments, member_of),
            arguments,
            failing: call.failing.filter(|&nth| !step.has_returned || u64::from(nth) <= step.allocations),
            ..Statement::default()
        };
        self.keep_result(operation, &mut statement);
        statement
    }

    fn keep_result(&mut self, operation: &Operation, statement: &mut Statement) {
        let id = (self.step.call, 0);
        let is_used = self.trace.steps.iter().any(|step| step.objects.contains(&Some(id)));
        match operation.returns {
            Returns::Object { class, .. } | Returns::Unique { class } if is_used => {
                let spelt = &self.api.classes[class].spelt;
                let name = self.script.name(last_name(spelt));
                let declared = match (&operation.returns, self.is_cpp()) {
                    (Returns::Object { passing: Passing::Pointer, .. }, _) => {
                        declaration(&operation.returns_spelt, &name)
                    }
                    (Returns::Object { .. }, false) => format!("{spelt} {name}"),
                    (returns, _) => {
                        statement.call = match (returns, &operation.callee) {
                            (Returns::Unique { .. }, _) => format!("{}.release()", statement.call),
                            (_, Callee::Constructor) => format!("new {}", statement.call),
                            _ => format!("new {spelt}({})", statement.call),
                        };
                        format!("auto *{name}")
                    }
                };
                let is_pointer =
                    self.is_cpp() || matches!(operation.returns, Returns::Object { passing: Passing::Pointer, .. });
                self.objects.insert(id, Holder { name: name.clone(), is_pointer, slot: None });
                statement.result = Some((name, declared));
            }
            Returns::Shared { class } if is_used => {
                let name = self.script.name(last_name(&self.api.classes[class].spelt));
                self.objects.insert(id, Holder { name: format!("{name}.get()"), is_pointer: true, slot: None });
                statement.result = Some((name.clone(), format!("auto {name}")));
            }
            // Alone, `T(x);` would declare `x`.
            Returns::Object { .. } if matches!(operation.callee, Callee::Constructor) => {
                statement.call = format!("(void){}", statement.call);
            }
            Returns::Text | Returns::Pointer | Returns::Object { .. }
                if self.step.owned.contains(&0) && !self.is_cpp() =>
            {
                let name = self.script.name("result");
                let cast = if identifiers(&operation.returns_spelt).any(|it| it == "const") { "(void *)" } else { "" };
                self.script.cleanup.push(format!("free({cast}{name});"));
                statement.result = Some((name.clone(), declaration(&operation.returns_spelt, &name)));
            }
            _ => {}
        }
    }

    /// Makes a loop of the calls that repeat this one, but for one number that rises in step. Gives how many it stands for.
    pub fn fold(&mut self, statement: &mut Statement, calls: &[Call], steps: &[Step]) -> usize {
        let [first, second, ..] = calls else { return 1 };
        let differing: Vec<_> =
            (0..first.arguments.len()).filter(|&at| second.arguments.get(at) != Some(&first.arguments[at])).collect();
        let operation = &self.api.operations[first.operation];
        let rising = match differing[..] {
            [] => None,
            [at] => match (&operation.parameters[at].shape, &first.arguments[at], second.arguments.get(at)) {
                (Shape::Integer(_), &Value::Integer(start), Some(&Value::Integer(next)))
                    if (next - start).abs() < 1 << 16 && start.abs() < 1 << 24 =>
                {
                    Some((at, start, next - start))
                }
                (_, &Value::Item(start), Some(&Value::Item(next))) => {
                    Some((at, start.into(), i128::from(next) - i128::from(start)))
                }
                _ => return 1,
            },
            _ => return 1,
        };
        let is_item = |at: usize| matches!(first.arguments[at], Value::Item(_));
        let is_alike = |(nth, (call, step)): &(usize, (&Call, &Step))| {
            let mut expected = first.clone();
            if let Some((at, start, stride)) = rising {
                let number = start + stride * *nth as i128;
                let item = u8::try_from(number).ok().filter(|_| is_item(at));
                expected.arguments[at] = item.map_or(Value::Integer(number), Value::Item);
            }
            let is_plain =
                step.taken.is_empty() && step.owned.is_empty() && step.violated.is_empty() && !step.has_thrown;
            let is_used = |&place| self.trace.steps.iter().any(|it| it.objects.contains(&Some((step.call, place))));
            **call == expected && step.objects == steps[0].objects && is_plain && !step.made.iter().any(is_used)
        };
        let count = calls.iter().zip(steps).enumerate().take_while(is_alike).count();
        let is_object = |&at: &usize| matches!(operation.parameters[at].shape, Shape::Object { .. });
        // The callee may change a buffer or keep it, so each call needs its own.
        let shares_arguments = statement.setup.iter().any(|line| !line.starts_with("const ")) && operation.parameters.iter().any(|it| {
            matches!(&it.shape, Shape::Buffer { is_const: false, extent, element } if *extent != Extent::One || matches!(element.shape, Shape::Struct(_)))
        });
        let shares_arguments = shares_arguments || !operation.references.iter().all(is_object);
        if count < SHORTEST_LOOP || statement.failing.is_some() || statement.result.is_some() || shares_arguments {
            return 1;
        }
        // The last call stands alone, so that what it gives can be asserted.
        let count = count - usize::from(!steps[count - 1].seen.is_empty());
        if let Some((at, start, stride)) = rising {
            let term = if stride.abs() == 1 { "i".into() } else { format!("{} * i", stride.abs()) };
            let number = match (start, stride > 0) {
                (0, true) => term,
                (_, is_rising) => format!("{start} {} {term}", if is_rising { '+' } else { '-' }),
            };
            statement.arguments[at] = if is_item(at) { format!("focal_item({number})") } else { number };
            statement.call = operation.spell_call(self.api, &statement.arguments, member_of);
        }
        statement.repetition = Some(format!("for (int i = 0; i < {count}; i++)"));
        statement.step = steps[count - 1].clone();
        count
    }

    fn arguments(&mut self, operation: &Operation, values: &[Value]) -> Vec<String> {
        let parameters = &operation.parameters;
        let mut spelt = vec![String::new(); parameters.len()];
        for at in reading_order(parameters) {
            let parameter = &parameters[at];
            spelt[at] = match &parameter.shape {
                Shape::Length { of, scale, .. } => (values[*of].count() * *scale as usize).to_string(),
                Shape::End { of } if values[*of] == Value::Null => self.null(),
                Shape::End { of } => format!("{} + {}", spelt[*of], values[*of].count()),
                Shape::Contents { of } => {
                    let data = if matches!(parameters[*of].shape, Shape::String) { ".data()" } else { "" };
                    self.file(&format!("{}{data}", spelt[*of]), &values[at]);
                    String::new()
                }
                _ if let (Value::Alias, Some(other)) = (&values[at], operation.alias_of(at)) => {
                    let is_alike = parameters[other].spelt.trim_start_matches("const ")
                        == parameter.spelt.trim_start_matches("const ");
                    if is_alike && !parameters[other].is_const() {
                        spelt[other].clone()
                    } else {
                        format!("({}){}", parameter.spelt, spelt[other])
                    }
                }
                Shape::LengthPointer { of, element } => {
                    let name = self.script.name(&parameter.name);
                    self.setup.push(format!("{} = {};", declaration(&element.spelt, &name), values[*of].count()));
                    format!("&{name}")
                }
                Shape::Object { class, role: role @ (Role::Initializes | Role::Receives), .. } => {
                    self.room(*class, *role, parameter, at + 1)
                }
                _ => {
                    let value = match (leader(parameters, at).map(|leader| values[leader].count()), &values[at]) {
                        (Some(count), Value::Bytes { data, .. }) => {
                            Value::Bytes { count, data: data.iter().copied().take(count).collect() }
                        }
                        (Some(count), Value::List { items, .. }) => {
                            Value::List { count, items: items.iter().take(count).cloned().collect() }
                        }
                        (_, value) => value.clone(),
                    };
                    // Two literals need not be one array.
                    let needs_name = parameters.iter().any(|it| matches!(it.shape, Shape::End { of } if of == at))
                        || operation.aliases.iter().any(|it| it.1 == at);
                    let spelt = self.expression(operation, parameter, &value, needs_name);
                    let is_variable = spelt.chars().all(|it| it.is_alphanumeric() || it == '_')
                        && matches!(
                            parameter.shape,
                            Shape::String
                                | Shape::Container(_)
                                | Shape::Struct(_)
                                | Shape::Optional(_)
                                | Shape::Owner(_)
                        );
                    if (operation.moves_arguments || parameter.spelt.starts_with("std::unique")) && is_variable {
                        format!("std::move({spelt})")
                    } else {
                        spelt
                    }
                }
            };
            // A reference needs a variable of just its type.
            let is_declared = matches!(
                parameter.shape,
                Shape::Object { .. }
                    | Shape::String
                    | Shape::Iostream
                    | Shape::Container(_)
                    | Shape::Struct(_)
                    | Shape::Array { .. }
            );
            if operation.references.contains(&at) && !is_declared {
                let name = self.script.name(&parameter.name);
                self.setup.push(format!("{} = {};", declaration(&parameter.spelt, &name), spelt[at]));
                spelt[at] = name;
            }
        }
        spelt
    }

    fn room(&mut self, class: usize, role: Role, parameter: &Parameter, place: usize) -> String {
        let class = &self.api.classes[class];
        let own = if role == Role::Receives { &class.pointer } else { &class.spelt };
        // The parameter has the typedef that the project's users write.
        let is_typed = |it: &&str| !self.is_cpp() && !identifiers(it).any(|word| matches!(word, "void" | "const"));
        let spelt = parameter.spelt.strip_suffix('*').filter(is_typed).map_or(own.as_str(), str::trim_end);
        let name = self.script.name(last_name(spelt));
        let is_on_heap = role == Role::Initializes && self.step.taken.contains(&ROOM);
        self.setup.push(match role {
            Role::Receives => format!("{} = {};", declaration(spelt, &name), self.null()),
            _ if is_on_heap => format!("{spelt} *{name} = ({spelt} *)calloc(1, sizeof *{name});"),
            _ => self.zeroed(&format!("{spelt} {name}")),
        });
        self.objects.insert(
            (self.step.call, place),
            Holder { name: name.clone(), is_pointer: role == Role::Receives || is_on_heap, slot: None },
        );
        if is_on_heap { name } else { format!("&{name}") }
    }

    pub fn object(&mut self, class: usize, passing: Passing, spelt: &str) -> String {
        let id = self.step.objects.get(self.next_object).copied().flatten();
        self.next_object += 1;
        let Some(Holder { name, is_pointer, slot }) = id.and_then(|id| self.objects.get(&id)) else {
            return self.null();
        };
        let is_pointer = *is_pointer || slot.is_some_and(|own| own != class);
        let value = if is_pointer { format!("*{name}") } else { name.clone() };
        match passing {
            Passing::Pointer if is_pointer => name.clone(),
            Passing::Pointer => format!("&{name}"),
            Passing::Value => value,
            Passing::Moved => format!("std::move({value})"),
            Passing::Owned => format!("{spelt}({name})"),
        }
    }
}
