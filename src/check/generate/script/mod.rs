//! Writes an input as the C or C++ statements that a person would: for reproducers, smoke tests and written tests.
//!
//! It follows the input's trace, which says which calls were made, on which objects, and who freed what.

mod conditions;
pub(crate) mod literal;
pub(crate) mod reproducer;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::words::{identifiers, words};
use crate::check::generate::api::{
    Api, Callee, Extent, Integer, Literal, Operation, Parameter, Passing, Returns, Role, Shape,
};
use crate::check::generate::driver::trace::{ObjectId, ROOM, Step, Trace};
use crate::check::generate::search::input::{CALLBACK_RESULTS, Call, Input, Value, leader, reading_order};
use literal::declaration;

/// Fewer like calls than this are written out.
const SHORTEST_LOOP: usize = 4;
const VALUES_IN_A_LINE: usize = 16;

/// Names that would read as something else. Those of the project's types and functions are added.
const RESERVED: &str = "i main new delete class this template operator default register signed unsigned short long int char \
    float double const void struct union enum for while do if else switch case return private public namespace using \
    free malloc calloc memset memcpy strdup errno stdin stdout stderr assert linux unix std testing";

/// One call, or a run of like calls.
#[derive(Debug, Clone, Default)]
pub(crate) struct Statement {
    pub step: Step,
    /// Declares and fills the arguments.
    pub setup: Vec<String>,
    /// An expression for each parameter.
    pub arguments: Vec<String>,
    /// With no semicolon.
    pub call: String,
    /// The variable that takes the result, and its declaration. There is one only if later statements need it.
    pub result: Option<(String, String)>,
    /// Which allocation fails in it.
    pub failing: Option<u8>,
    /// The head of the loop that repeats it.
    pub repetition: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Script {
    /// Functions to pass as callbacks, for file scope, by their names.
    pub callbacks: BTreeMap<String, String>,
    pub statements: Vec<Statement>,
    /// Frees what the calls gave, and closes streams.
    pub cleanup: Vec<String>,
    names: BTreeSet<String>,
    reserved: BTreeSet<String>,
}

impl Statement {
    /// `check` is given the call, or the result's variable, and writes the statement that uses it.
    pub fn lines(&self, check: Option<&dyn Fn(&str) -> String>) -> Vec<String> {
        let mut lines = self.setup.clone();
        lines.extend(self.failing.map(|nth| format!("focal_fail_allocation({nth});")));
        let call = &self.call;
        lines.push(match (&self.result, check, &self.repetition) {
            (_, _, Some(head)) => format!("{head} {call};"),
            _ if self.step.has_thrown && check.is_none() => format!("try {{ {call}; }} catch (...) {{}}"),
            (Some((_, declared)), ..) if declared.ends_with(')') => format!("{declared};"),
            (Some((_, declared)), ..) => format!("{declared} = {call};"),
            (None, Some(check), _) => check(call),
            (None, None, _) => format!("{call};"),
        });
        lines.extend(self.failing.map(|_| "focal_fail_allocation(0);".into()));
        lines.extend(self.result.as_ref().zip(check).map(|((name, _), check)| check(name)));
        lines
    }
}

impl Script {
    pub fn new(api: &Api, input: &Input, trace: &Trace) -> Self {
        let spelt = api.operations.iter().flat_map(|it| {
            let types = it.parameters.iter().map(|parameter| parameter.spelt.as_str());
            types.chain([it.returns_spelt.as_str(), it.place.name.as_str()])
        });
        // A tag is in a namespace of its own in C.
        let is_tag = |text: &str| !api.unit.is_cpp() && text.contains("struct ");
        let spelt = spelt.chain(api.classes.iter().map(|it| it.spelt.as_str())).filter(|text| !is_tag(text));
        let reserved = spelt.chain([RESERVED]).flat_map(identifiers).map(Into::into).collect();
        let script = Self { reserved, ..Self::default() };
        let mut writer = Writer {
            api,
            trace,
            script,
            objects: BTreeMap::new(),
            step: Step::default(),
            setup: Vec::new(),
            serial: 0,
            next_object: 0,
        };
        let calls = trace
            .steps
            .iter()
            .map(|step| input.calls.get(step.call).cloned().unwrap_or_else(|| Call::zero(api, step.operation)));
        let calls: Vec<_> = calls.collect();
        let mut at = 0;
        while at < calls.len() {
            let mut statement = writer.statement(&calls[at], &trace.steps[at]);
            at += writer.fold(&mut statement, &calls[at..], &trace.steps[at..]);
            writer.script.statements.push(statement);
        }
        writer.script
    }

    /// A name like the wish, that nothing else has.
    pub fn name(&mut self, wish: &str) -> String {
        let stem = words(wish).join("_");
        let stem = if stem.starts_with(|letter: char| letter.is_ascii_alphabetic()) { stem } else { "value".into() };
        // A type's own name is taken, and `vec2` would look for a `vec1`.
        let stem = if self.reserved.contains(&stem) { format!("the_{stem}") } else { stem };
        let name = (1..)
            .map(|nth| if nth == 1 { stem.clone() } else { format!("{stem}{nth}") })
            .find(|it| !self.names.contains(it) && !self.reserved.contains(it));
        self.names.extend(name.clone());
        name.unwrap_or(stem)
    }

    /// With no check.
    pub fn lines(&self) -> Vec<String> {
        self.statements.iter().flat_map(|it| it.lines(None)).chain(self.cleanup.iter().cloned()).collect()
    }

    /// Those of `api.headers` that declare what it calls.
    pub fn headers<'a>(&self, api: &'a Api) -> impl Iterator<Item = &'a String> {
        let is_needed = |header: &&String| {
            self.statements.iter().any(|it| api.operations[it.step.operation].header.as_ref() == Some(header))
        };
        api.headers.iter().filter(is_needed)
    }

    pub fn fails_allocations(&self) -> bool {
        self.statements.iter().any(|it| it.failing.is_some())
    }
}

/// How a variable holds an object.
#[derive(Clone)]
struct Holder {
    name: String,
    is_pointer: bool,
}

struct Writer<'w> {
    api: &'w Api,
    trace: &'w Trace,
    script: Script,
    objects: BTreeMap<ObjectId, Holder>,
    /// These four are of the call that is being written.
    step: Step,
    setup: Vec<String>,
    serial: usize,
    next_object: usize,
}

/// The last name of a type, such as `Slice` of `leveldb::Slice`.
fn last_name(spelt: &str) -> &str {
    identifiers(spelt.split('<').next().unwrap_or(spelt)).next_back().unwrap_or("object").trim_end_matches("_t")
}

impl Writer<'_> {
    fn is_cpp(&self) -> bool {
        self.api.unit.is_cpp()
    }

    fn null(&self) -> String {
        if self.is_cpp() { "nullptr" } else { "NULL" }.into()
    }

    fn zeroed(&self, declared: &str) -> String {
        format!("{declared}{}", if self.is_cpp() { "{};" } else { " = {0};" })
    }

    fn statement(&mut self, call: &Call, step: &Step) -> Statement {
        let operation = &self.api.operations[call.operation];
        (self.step, self.serial, self.next_object) = (step.clone(), 0, 0);
        let arguments = self.expressions(operation, &operation.parameters, &call.arguments, true);
        let member_of =
            |object: &str| object.strip_prefix('&').map_or(format!("{object}->"), |object| format!("{object}."));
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
                self.objects.insert(id, Holder { name: name.clone(), is_pointer });
                statement.result = Some((name, declared));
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
    fn fold(&mut self, statement: &mut Statement, calls: &[Call], steps: &[Step]) -> usize {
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
                _ => return 1,
            },
            _ => return 1,
        };
        let is_alike = |(nth, (call, step)): &(usize, (&Call, &Step))| {
            let mut expected = first.clone();
            rising
                .into_iter()
                .for_each(|(at, start, stride)| expected.arguments[at] = Value::Integer(start + stride * *nth as i128));
            let is_plain =
                step.taken.is_empty() && step.owned.is_empty() && step.violated.is_empty() && !step.has_thrown;
            let is_used = |&place| self.trace.steps.iter().any(|it| it.objects.contains(&Some((step.call, place))));
            **call == expected && step.objects == steps[0].objects && is_plain && !step.made.iter().any(is_used)
        };
        let count = calls.iter().zip(steps).enumerate().take_while(is_alike).count();
        // The callee may change a buffer or keep it, so each call needs its own.
        let shares_arguments = statement.setup.iter().any(|line| !line.starts_with("const ")) && operation.parameters.iter().any(|it| {
            matches!(&it.shape, Shape::Buffer { is_const: false, extent, element } if *extent != Extent::One || matches!(element.shape, Shape::Struct(_)))
        });
        if count < SHORTEST_LOOP || statement.failing.is_some() || statement.result.is_some() || shares_arguments {
            return 1;
        }
        // The last call stands alone, so that what it gives can be asserted.
        let count = count - usize::from(!steps[count - 1].seen.is_empty());
        if let Some((at, start, stride)) = rising {
            let term = if stride.abs() == 1 { "i".into() } else { format!("{} * i", stride.abs()) };
            statement.arguments[at] = match (start, stride > 0) {
                (0, true) => term,
                (_, is_rising) => format!("{start} {} {term}", if is_rising { '+' } else { '-' }),
            };
            let member_of =
                |object: &str| object.strip_prefix('&').map_or(format!("{object}->"), |object| format!("{object}."));
            statement.call = operation.spell_call(self.api, &statement.arguments, member_of);
        }
        statement.repetition = Some(format!("for (int i = 0; i < {count}; i++)"));
        statement.step = steps[count - 1].clone();
        count
    }

    fn expressions(
        &mut self,
        operation: &Operation,
        parameters: &[Parameter],
        values: &[Value],
        are_arguments: bool,
    ) -> Vec<String> {
        let mut spelt = vec![String::new(); parameters.len()];
        for at in reading_order(parameters) {
            let parameter = &parameters[at];
            spelt[at] = match &parameter.shape {
                Shape::Length { of, scale, .. } => (values[*of].count() * *scale as usize).to_string(),
                Shape::End { of } if values[*of] == Value::Null => self.null(),
                Shape::End { of } => format!("{} + {}", spelt[*of], values[*of].count()),
                Shape::LengthPointer { of, element } => {
                    let name = self.script.name(&parameter.name);
                    self.setup.push(format!("{} = {};", declaration(&element.spelt, &name), values[*of].count()));
                    format!("&{name}")
                }
                Shape::Object { class, role: role @ (Role::Initializes | Role::Receives), .. } if are_arguments => {
                    self.room(*class, *role, at + 1)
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
                    let needs_name = parameters.iter().any(|it| matches!(it.shape, Shape::End { of } if of == at));
                    let spelt = self.expression(operation, parameter, &value, needs_name);
                    let is_variable = spelt.chars().all(|it| it.is_alphanumeric() || it == '_')
                        && matches!(
                            parameter.shape,
                            Shape::String | Shape::Vector(_) | Shape::Struct(_) | Shape::Optional(_)
                        );
                    if are_arguments && operation.moves_arguments && is_variable {
                        format!("std::move({spelt})")
                    } else {
                        spelt
                    }
                }
            };
        }
        spelt
    }

    fn room(&mut self, class: usize, role: Role, place: usize) -> String {
        let spelt = &self.api.classes[class].spelt;
        let name = self.script.name(last_name(spelt));
        let is_on_heap = role == Role::Initializes && self.step.taken.contains(&ROOM);
        self.setup.push(match role {
            Role::Receives => format!("{spelt} *{name} = {};", self.null()),
            _ if is_on_heap => format!("{spelt} *{name} = ({spelt} *)calloc(1, sizeof *{name});"),
            _ => self.zeroed(&format!("{spelt} {name}")),
        });
        self.objects.insert(
            (self.step.call, place),
            Holder { name: name.clone(), is_pointer: role == Role::Receives || is_on_heap },
        );
        if is_on_heap { name } else { format!("&{name}") }
    }

    fn object(&mut self, passing: Passing) -> String {
        let id = self.step.objects.get(self.next_object).copied().flatten();
        self.next_object += 1;
        let Some(Holder { name, is_pointer }) = id.and_then(|id| self.objects.get(&id)) else { return self.null() };
        let value = if *is_pointer { format!("*{name}") } else { name.clone() };
        match passing {
            Passing::Pointer if *is_pointer => name.clone(),
            Passing::Pointer => format!("&{name}"),
            Passing::Value => value,
            Passing::Moved => format!("std::move({value})"),
        }
    }

    fn integer(&self, operation: &Operation, parameter: &Parameter, number: i128, kind: Integer) -> String {
        // A small number equals some constant by chance.
        let named = operation.constants.iter().find_map(|it| match (&it.name, &it.value) {
            (Some(name), Literal::Integer(value)) if *value > 8 && !parameter.is_byte() => match number - value {
                0 => Some(name.clone()),
                1 if *value > 30 => Some(format!("{name} + 1")),
                -1 if *value > 30 => Some(format!("{name} - 1")),
                _ => None,
            },
            _ => None,
        });
        named.unwrap_or_else(|| literal::integer(number, kind))
    }

    fn expression(&mut self, operation: &Operation, parameter: &Parameter, value: &Value, needs_name: bool) -> String {
        let spelt = &parameter.spelt;
        // With overloads, a literal's type would choose another function.
        let is_overloaded = self.api.is_overloaded(operation);
        let typed = |text: String| {
            if is_overloaded && !spelt.is_empty() && spelt != "int" { format!("({spelt})({text})") } else { text }
        };
        match (&parameter.shape, value) {
            (Shape::Object { passing, .. }, _) => self.object(*passing),
            (Shape::Fixed(expression), _) => expression.clone(),
            (Shape::Optional(_), Value::Null) => format!("{spelt}()"),
            (_, Value::Null) => typed(self.null()),
            (Shape::Bool, Value::Integer(number)) if self.is_cpp() => (*number != 0).to_string(),
            (Shape::Integer(kind), Value::Integer(number)) => typed(self.integer(operation, parameter, *number, *kind)),
            (Shape::Choice { names, is_flags }, Value::Integer(number)) => {
                match literal::choice(*number, names, *is_flags) {
                    (text, false) if self.is_cpp() && !spelt.is_empty() => format!("({spelt})({text})"),
                    (text, _) => text,
                }
            }
            (Shape::Callback { parameters, returns }, Value::Integer(choice)) => {
                let result = CALLBACK_RESULTS[*choice as usize % CALLBACK_RESULTS.len()];
                let gives = if matches!(returns.shape, Shape::Bool | Shape::Integer(_) | Shape::Real { .. }) {
                    format!("_giving_{result}").replace('-', "minus_")
                } else {
                    String::new()
                };
                let name =
                    format!("{}_{}{gives}", words(&operation.place.name).join("_"), words(&parameter.name).join("_"));
                let definition = literal::callback(&name, parameters, returns, result, self.is_cpp());
                self.script.callbacks.insert(name.clone(), definition);
                name
            }
            (_, Value::Integer(number)) => number.to_string(),
            (_, Value::Real(bits)) => typed(literal::real(f64::from_bits(*bits))),
            (Shape::Text, Value::Bytes { data, .. }) => self.text(parameter, data),
            (Shape::Stream, Value::Bytes { data, .. }) => self.stream(parameter, data),
            (Shape::Buffer { element, is_const, .. }, _) => {
                self.buffer(operation, parameter, element, *is_const && !needs_name, value)
            }
            _ => {
                let name = self.script.name(&parameter.name);
                self.variable(operation, parameter, &name, value);
                name
            }
        }
    }

    /// Counts a buffer as the runtime does, and says whether the project frees it.
    fn is_taken(&mut self) -> bool {
        self.serial += 1;
        self.step.taken.contains(&self.serial)
    }

    fn text(&mut self, parameter: &Parameter, data: &[u8]) -> String {
        let is_plain = identifiers(&parameter.spelt).eq(["const", "char"]);
        let cast = |text: String| if is_plain { text } else { format!("({}){text}", parameter.spelt) };
        if self.is_taken() {
            return cast(format!("strdup({})", literal::text(data)));
        }
        if is_run(data) {
            let name = self.script.name(&parameter.name);
            self.setup.push(format!("char {name}[{}] = \"\";", data.len() + 1));
            self.setup.push(format!("memset({name}, {}, {});", character(data[0]), data.len()));
            return cast(name);
        }
        cast(literal::text(data))
    }

    fn stream(&mut self, parameter: &Parameter, data: &[u8]) -> String {
        let name = self.script.name(&parameter.name);
        self.setup.push(format!("FILE *{name} = tmpfile();"));
        if !data.is_empty() {
            self.setup.extend([
                format!("fwrite({}, 1, {}, {name});", literal::text(data), data.len()),
                format!("rewind({name});"),
            ]);
        }
        if !self.is_taken() {
            self.script.cleanup.push(format!("fclose({name});"));
        }
        name
    }

    fn buffer(
        &mut self,
        operation: &Operation,
        parameter: &Parameter,
        element: &Parameter,
        may_be_literal: bool,
        value: &Value,
    ) -> String {
        let shape = &parameter.shape;
        // In C++ the runtime counts only those of trivial types, which are all that could be freed.
        let is_taken = !(self.is_cpp()
            && matches!(element.shape, Shape::String | Shape::Vector(_) | Shape::Optional(_)))
            && self.is_taken();
        if let (Value::Bytes { count, data }, true) = (value, may_be_literal && shape.is_terminated() && !is_taken)
            && *count == data.len()
            && !is_run(data)
        {
            return literal::text(data);
        }
        let name = self.script.name(&parameter.name);
        let spelt = if element.spelt.is_empty() {
            format!("__typeof__(*({})0)", parameter.spelt)
        } else {
            element.spelt.clone()
        };
        let room = (value.count() + usize::from(shape.is_terminated())).max(1);
        let array = declaration(&spelt, &format!("{name}[{room}]"));
        match value {
            _ if is_taken => {
                let pointer = declaration(&spelt, &format!("*{name}"));
                self.setup.push(format!("{pointer} = ({})calloc({room}, sizeof *{name});", declaration(&spelt, "*")));
                self.fill(operation, shape, &name, value);
            }
            Value::List { items, .. } if matches!(shape, Shape::Buffer { extent: Extent::One, .. }) => {
                let element = Parameter { spelt, ..element.clone() };
                match items.first() {
                    Some(item) => self.variable(operation, &element, &name, item),
                    None if element.spelt.ends_with('*') => {
                        self.setup.push(format!("{} = {};", declaration(&element.spelt, &name), self.null()))
                    }
                    None if is_scalar(&element.shape) => {
                        self.setup.push(format!("{} = 0;", declaration(&element.spelt, &name)))
                    }
                    None => self.setup.push(self.zeroed(&declaration(&element.spelt, &name))),
                }
                return format!("&{name}");
            }
            Value::Bytes { data, .. }
                if data.len() < room && !data.is_empty() && !is_run(data) && is_readable(data) =>
            {
                self.setup.push(format!("{array} = {};", literal::text(data)));
            }
            Value::Bytes { data, .. } if !data.is_empty() && !is_run(data) => {
                let byte = |&byte: &u8| match (is_readable(data), &element.shape) {
                    (true, _) => character(byte),
                    (false, Shape::Integer(kind)) if kind.is_character && byte > 127 => format!("'\\x{byte:x}'"),
                    (false, Shape::Integer(kind)) if kind.is_signed => (byte as i8).to_string(),
                    _ => format!("{byte:#04x}"),
                };
                self.setup.push(format!("{array} = {};", braced(data.iter().map(byte).collect())));
            }
            Value::List { items, .. }
                if !items.is_empty() && (is_scalar(&element.shape) || matches!(element.shape, Shape::Text)) =>
            {
                let items = items.iter().map(|item| self.expression(operation, element, item, false)).collect();
                self.setup.push(format!("{array} = {};", braced(items)));
            }
            _ => {
                self.setup.push(self.zeroed(&array));
                self.fill(operation, shape, &name, value);
            }
        }
        name
    }

    fn variable(&mut self, operation: &Operation, parameter: &Parameter, name: &str, value: &Value) {
        let declared = declaration(&parameter.spelt, name);
        match (&parameter.shape, value) {
            (Shape::String, Value::Bytes { data, .. }) => {
                self.setup.push(match string_arguments(data, &parameter.spelt) {
                    _ if data.is_empty() => format!("{declared};"),
                    arguments => format!("{declared}({arguments});"),
                })
            }
            (Shape::Vector(element), Value::List { count, items })
                if *count == items.len() && is_scalar(&element.shape) =>
            {
                let items = items.iter().map(|item| self.expression(operation, element, item, false)).collect();
                self.setup.push(format!("{declared} = {};", braced(items)));
            }
            (Shape::Struct(_) | Shape::Vector(_) | Shape::Optional(_) | Shape::Array { .. }, _) => {
                self.setup.push(self.zeroed(&declared));
                self.assign(operation, parameter, name, value);
            }
            _ => {
                let spelt = self.expression(operation, parameter, value, false);
                self.setup.push(format!("{declared} = {spelt};"));
            }
        }
    }

    /// The place holds zeros.
    fn assign(&mut self, operation: &Operation, parameter: &Parameter, place: &str, value: &Value) {
        match (&parameter.shape, value) {
            (Shape::Object { .. }, Value::Null) => self.next_object += 1,
            (_, Value::Null | Value::Real(0)) => {}
            (shape, Value::Integer(0)) if is_scalar(shape) => {}
            (Shape::Struct(index), Value::List { items, .. }) => {
                self.assign_fields(operation, &self.api.structs[*index].fields, items, place)
            }
            (Shape::String, Value::Bytes { data, .. }) if data.is_empty() => {}
            (Shape::String, Value::Bytes { data, .. }) => {
                self.setup.push(format!(
                    "{place} = {}({});",
                    parameter.spelt,
                    string_arguments(data, &parameter.spelt)
                ));
            }
            (shape @ Shape::Array { .. }, _) => self.fill(operation, shape, place, value),
            (shape @ Shape::Vector(_), _) => {
                self.setup.extend((value.count() > 0).then(|| format!("{place}.resize({});", value.count())));
                self.fill(operation, shape, place, value);
            }
            (Shape::Optional(element), Value::List { items, .. }) => {
                self.setup.push(format!("{place}.emplace();"));
                items.iter().for_each(|item| self.assign(operation, element, &format!("(*{place})"), item));
            }
            (Shape::Fixed(expression), _) if matches!(expression.as_str(), "0" | "NULL" | "nullptr") => {}
            _ => {
                let spelt = self.expression(operation, parameter, value, false);
                self.setup.push(format!("{place} = {spelt};"));
            }
        }
    }

    fn assign_fields(&mut self, operation: &Operation, fields: &[Parameter], values: &[Value], place: &str) {
        for at in reading_order(fields) {
            let (field, own) = (&fields[at], format!("{place}.{}", fields[at].name));
            match &field.shape {
                Shape::Length { of, scale, .. } if values[*of].count() > 0 => {
                    self.setup.push(format!("{own} = {};", values[*of].count() * *scale as usize));
                }
                Shape::End { of } => {
                    self.setup.push(format!("{own} = {place}.{} + {};", fields[*of].name, values[*of].count()))
                }
                shape if shape.measures().is_some() => {}
                _ => self.assign(operation, field, &own, &values[at]),
            }
        }
    }

    fn fill(&mut self, operation: &Operation, shape: &Shape, place: &str, value: &Value) {
        match (shape.element(), value) {
            (_, Value::Bytes { data, .. }) if is_run(data) => {
                self.setup.push(format!("memset({place}, {}, {});", character(data[0]), data.len()))
            }
            (_, Value::Bytes { data, .. }) if !data.is_empty() => {
                self.setup.push(format!("memcpy({place}, {}, {});", literal::text(data), data.len()));
            }
            (Some(element), Value::List { items, .. }) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(at, item)| self.assign(operation, element, &format!("{place}[{at}]"), item));
            }
            _ => {}
        }
    }
}

fn is_scalar(shape: &Shape) -> bool {
    matches!(shape, Shape::Bool | Shape::Integer(_) | Shape::Real { .. } | Shape::Choice { .. })
}

fn is_run(data: &[u8]) -> bool {
    data.len() > 12 && data.iter().all(|byte| *byte == data[0])
}

fn is_readable(data: &[u8]) -> bool {
    data.iter().all(|byte| (b' '..=b'~').contains(byte))
}

fn character(byte: u8) -> String {
    literal::integer(byte.into(), Integer { bits: 8, is_signed: false, is_character: true })
}

fn braced(items: Vec<String>) -> String {
    let lines: Vec<_> = items.chunks(VALUES_IN_A_LINE).map(|line| line.join(", ")).collect();
    format!("{{{}}}", lines.join(",\n    "))
}

fn string_arguments(data: &[u8], spelt: &str) -> String {
    match literal::text(data) {
        _ if is_run(data) && !spelt.contains("view") => {
            format!("{}, {}", data.len(), literal::text(&data[..1]).replace('\'', "\\'").replace('"', "'"))
        }
        text if data.contains(&0) => format!("{text}, {}", data.len()),
        text => text,
    }
}
