//! Writes a value as an expression, and declares the variables that it needs.

use super::literal::{self, declaration};
use super::statements::Writer;
use crate::base::words::{identifiers, words};
use crate::check::generate::api::{Extent, Integer, Literal, Operation, Parameter, Shape};
use crate::check::generate::driver::trace::FaultKind;
use crate::check::generate::search::input::{CALLBACK_RESULTS, ORDER, Value, reading_order};

const VALUES_IN_A_LINE: usize = 16;

impl Writer<'_> {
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

    pub fn expression(
        &mut self,
        operation: &Operation,
        parameter: &Parameter,
        value: &Value,
        needs_name: bool,
    ) -> String {
        let spelt = &parameter.spelt;
        // With overloads, a literal's type would choose another function.
        let is_overloaded = self.api.is_overloaded(operation);
        let typed = |text: String| {
            if is_overloaded && !spelt.is_empty() && spelt != "int" { format!("({spelt})({text})") } else { text }
        };
        match (&parameter.shape, value) {
            (Shape::Object { class, passing, .. }, _) => self.object(*class, *passing, spelt),
            (Shape::Fixed(expression), _) => expression.clone(),
            (Shape::Optional(_) | Shape::Owner(_), Value::Null) => format!("{spelt}()"),
            (_, Value::Null) => typed(self.null()),
            (_, Value::Item(number)) => {
                self.script.callbacks.insert("focal_item".into(), literal::ITEM.into());
                typed(format!("focal_item({number})"))
            }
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
                let gives = if result == ORDER && literal::is_comparator(parameters, returns) {
                    "_by_first_byte".into()
                } else if matches!(returns.shape, Shape::Bool | Shape::Integer(_) | Shape::Real { .. }) {
                    format!("_giving_{}", result % ORDER).replace('-', "minus_")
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

    pub fn file(&mut self, path: &str, contents: &Value) {
        let Value::Bytes { data, .. } = contents else { return };
        if data.is_empty() {
            return;
        }
        let name = self.script.name("input_file");
        self.setup.extend([
            format!("FILE *{name} = fopen({path}, \"wb\");"),
            format!("fwrite({}, 1, {}, {name});", literal::text(data), data.len()),
            format!("fclose({name});"),
        ]);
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
            && matches!(
                element.shape,
                Shape::String | Shape::Iostream | Shape::Container(_) | Shape::Optional(_) | Shape::Owner(_)
            ))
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
                    None if matches!(element.shape, Shape::Iostream) => {
                        self.variable(operation, &element, &name, &element.shape.zero(self.api))
                    }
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
                // An array cannot be empty, and the fault may be that its first element is used.
                if value.count() == 0
                    && !shape.is_terminated()
                    && self.trace.faults.iter().any(|it| it.kind == FaultKind::Memory)
                {
                    return format!("{name} + 1");
                }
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
            (Shape::Iostream, Value::Bytes { data, .. }) => {
                self.script.callbacks.insert("<sstream>".into(), "#include <sstream>\n".into());
                self.setup.push(format!("{declared};"));
                self.setup.extend(
                    (!data.is_empty()).then(|| format!("{name}.str(std::string({}));", string_arguments(data, ""))),
                );
            }
            (Shape::Container(element), Value::List { items, .. }) if is_scalar(&element.shape) => {
                if parameter.spelt.starts_with("std::vector<") {
                    self.script.callbacks.insert("<vector>".into(), "#include <vector>\n".into());
                }
                let items = items.iter().map(|item| self.expression(operation, element, item, false)).collect();
                self.setup.push(format!("{declared} = {};", braced(items)));
            }
            (
                Shape::Struct(_) | Shape::Container(_) | Shape::Optional(_) | Shape::Owner(_) | Shape::Array { .. },
                _,
            ) => {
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
            (Shape::Nothing, _) | (_, Value::Null | Value::Real(0)) => {}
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
            (shape @ Shape::Array { .. }, Value::Bytes { .. }) if parameter.spelt.starts_with("std::") => {
                self.fill(operation, shape, &format!("{place}.data()"), value)
            }
            (shape @ Shape::Array { .. }, _) => self.fill(operation, shape, place, value),
            (Shape::Initialized(function), _) => self.setup.push(format!("{function}(&{place});")),
            (Shape::Container(element), Value::List { items, .. }) => {
                let add = match parameter.spelt.split('<').next() {
                    Some("std::vector" | "std::deque" | "std::list") => "push_back(".into(),
                    _ => format!("insert({place}.end(), "),
                };
                for item in items {
                    let name = self.script.name("item");
                    self.variable(operation, element, &name, item);
                    let moved = if element.spelt.contains("unique_ptr") { format!("std::move({name})") } else { name };
                    self.setup.push(format!("{place}.{add}{moved});"));
                }
            }
            (Shape::Owner(element), Value::List { items, .. }) => {
                let name = self.script.name("owned");
                self.setup
                    .extend([format!("auto *{name} = new {}();", element.spelt), format!("{place}.reset({name});")]);
                items.iter().for_each(|item| self.assign(operation, element, &format!("(*{name})"), item));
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
