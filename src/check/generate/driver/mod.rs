//! Writes the driver: for each operation, a function that reads its arguments from an input's bytes and calls it.
//!
//! It reads them as `input.rs` writes them. The lines of an operation are numbered for it, so that one which does not
//! compile can be left out.

pub(crate) mod build;
pub(crate) mod executor;
mod results;
pub(crate) mod secrets;
pub(crate) mod symbols;
pub(crate) mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::check::generate::api::{Api, Callee, Class, Extent, Operation, Parameter, Passing, Role, Shape};
use crate::check::generate::script::literal;
use crate::check::generate::search::input::{CALLBACK_RESULTS, leader, reading_order};
use results::see_reference;

pub(crate) const FIRST_LINE: u32 = 8_000_000;
/// Where the fields are read: `LINES_EACH` for each struct, and one of those for each field.
pub(crate) const FIELDS_LINE: u32 = 5_000_000;
/// Where the conversions are, a line for each class.
pub(crate) const CONVERSIONS_LINE: u32 = 6_000_000;
/// Where the postconditions of doubles are.
pub(crate) const ADMISSIONS_LINE: u32 = 7_000_000;
/// Leaves room for the longest operation.
pub(crate) const LINES_EACH: u32 = 1000;

/// What a field of a struct is seen to hold has its parameter's place, plus this times its own place from 1.
pub(crate) const FIELD_STRIDE: usize = 1000;

/// The number of an operation's code that a compiler's error is in.
pub(crate) fn operation_at(line: u32) -> Option<usize> {
    let offset = line.checked_sub(FIRST_LINE)?;
    (line < crate::lang::probe::FIRST_SLOT_LINE).then_some((offset / LINES_EACH) as usize)
}

/// What the driver must know of the instrumented code.
#[derive(Default)]
pub(crate) struct Slots {
    /// For each operation, its function's own slot.
    pub of_operations: Vec<Option<u32>>,
    pub postconditions: BTreeMap<u32, String>,
}

struct Writer<'a> {
    api: &'a Api,
    is_cpp: bool,
    /// What must stand before the function that is being written.
    helpers: String,
    body: String,
    names: u32,
    /// The structs whose readers this operation has.
    structs: BTreeSet<usize>,
    operation: usize,
}

pub(crate) fn source(api: &Api, slots: &Slots) -> String {
    let is_cpp = api.unit.is_cpp();
    let mut text = String::from("#include \"support/subject.h\"\n");
    text.extend(api.headers.iter().map(|header| format!("#include \"{header}\"\n")));
    if api.operations.iter().flat_map(|it| &it.parameters).any(|it| it.shape.has_iostream()) {
        text += "#include <sstream>\n";
    }
    if api.operations.iter().flat_map(|it| &it.parameters).any(|it| it.spelt.starts_with("std::vector<")) {
        text += "#include <vector>\n";
    }
    text += "#include \"support/driver.h\"\n";
    let mut table = String::new();
    for (at, operation) in api.operations.iter().enumerate() {
        let (helpers, body, structs) = (String::new(), String::new(), BTreeSet::new());
        let mut writer = Writer { api, is_cpp, helpers, body, names: 0, structs, operation: at };
        writer.call(operation);
        let (line, Writer { helpers, body, .. }) = (FIRST_LINE + LINES_EACH * at as u32, writer);
        // A long operation stays within its lines.
        let (head, tail) =
            body.split_at(body.match_indices('\n').nth(LINES_EACH as usize - 4).map_or(body.len(), |it| it.0));
        let _ = writeln!(text, "\n#line {line}\n{helpers}#line {line}\nstatic void focal_call_{at}(void) {{");
        let _ = writeln!(text, "{head}{}}}", tail.replace('\n', " "));
        let slot = slots.of_operations[at].map_or(-1, i64::from);
        let _ = writeln!(table, "    {{focal_call_{at}, {slot}}},");
    }

    let destroyers = (0..api.classes.len()).map(|class| api.destroyer(class).map_or(-1, |at| at as i64));
    let destroyers: String = destroyers.map(|at| format!("{at}, ")).collect();
    let mut conversions = String::new();
    for (from, class) in api.classes.iter().enumerate() {
        for &to in &class.bases {
            let (own, base) = (&class.pointer, &api.classes[to].pointer);
            let converted = if class.is_slot { format!("*({own})object") } else { format!("({base})({own})object") };
            let _ = write!(conversions, "    if (from == {from} && to == {to}) return {converted};");
        }
        conversions.push('\n');
    }
    let case =
        |(slot, expr): (_, &String)| format!("    if (slot == {slot}) return {};\n", literal::text(expr.as_bytes()));
    let postconditions: String = slots.postconditions.iter().map(case).collect();
    let mut admissions = String::new();
    for (at, double) in api.doubles.iter().enumerate().filter(|it| !it.1.clauses.is_empty()) {
        let (spelt, all) = (type_of(&double.spelt), double.clauses.join(") && ("));
        let result = format!("{spelt} focal_result = *(const {spelt} *)focal_given_result;");
        let _ = writeln!(admissions, "    if (focal_which == {at}) {{ {result} return ({all}); }}");
    }
    let (open, close) = if is_cpp { ("extern \"C\" {\n", "}\n") } else { ("", "") };
    let _ = write!(
        text,
        "\n#line 1\n{open}const struct focal_operation focal_operations[] = {{\n{table}}};\n\
         const int focal_operation_count = {count}, focal_destroyers[] = {{{destroyers}-1}};\n\n\
         void *focal_convert(void *object, int from, int to) {{\n#line {CONVERSIONS_LINE}\n{conversions}#line 1\n    return from == to ? object : 0;\n}}\n\n\
         const char *focal_postcondition(int slot) {{\n{postconditions}    return 0;\n}}\n\n\
         #line {ADMISSIONS_LINE}\n__attribute__((no_sanitize(\"undefined\")))\n\
         int focal_admits(int focal_which, const void *focal_given_result) {{\n{admissions}    return 1;\n}}\n\n\
         int LLVMFuzzerTestOneInput(const unsigned char *bytes, focal_size count) {{ return focal_run(bytes, count); }}\n{close}",
        count = api.operations.len()
    );
    text
}

fn type_of(spelt: &str) -> String {
    format!("__typeof__({spelt})")
}

impl Writer<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        let _ = writeln!(self.body, "    {}", text.as_ref());
    }

    fn name(&mut self, word: &str) -> String {
        self.names += 1;
        format!("focal_{word}_{}_{}", self.operation, self.names)
    }

    fn call(&mut self, operation: &Operation) {
        let parameters = &operation.parameters;
        let variables: Vec<_> = (1..=parameters.len()).map(|place| format!("focal_{place}")).collect();
        for (parameter, variable) in parameters.iter().zip(&variables) {
            self.declare(parameter, variable);
        }
        self.read_all(parameters, &variables, Some(operation), None);
        let arguments: Vec<_> =
            parameters.iter().zip(&variables).map(|(it, name)| self.argument(operation, it, name)).collect();
        if let Callee::Fields([field, _]) = &operation.callee {
            self.line(format!("if (!focal_1 || !focal_is_window(({})->{field})) return;", arguments[0]));
        }
        if let Some(at) = operation.double() {
            let name = literal::text(self.api.doubles[at].name.as_bytes());
            self.line(format!("if (!focal_admits({at}, &focal_1)) return;"));
            self.line(format!("focal_will_return({name}, &focal_1);"));
            return self.line("if (focal_enter()) focal_leave(0);");
        }
        self.line("if (!focal_enter()) return;");
        match &operation.callee {
            Callee::Declare(class) => {
                let kind = match () {
                    _ if self.api.classes[*class].is_slot => "FOCAL_SLOT",
                    _ if operation.is_public => "FOCAL_PLAIN",
                    _ => "FOCAL_FORGED",
                };
                return self.line(format!("focal_leave(0); focal_declared(focal_1, {class}, {kind});"));
            }
            Callee::Fake(fake) => self.helpers += &fake.definition,
            _ => {}
        }
        if self.is_cpp {
            self.line("FOCAL_TRY {");
        }
        let call = match &operation.callee {
            // The parentheses keep a macro of the same name out of it.
            Callee::Function(name) => format!("({name})({})", operation.passed(&arguments).join(", ")),
            _ => operation.spell_call(self.api, &arguments, |object| format!("{object}->")),
        };
        self.keep_result(operation, &call);
        for (at, (parameter, variable)) in parameters.iter().zip(&variables).enumerate() {
            self.see_output(operation, parameter, at + 1, variable);
        }
        for &at in &operation.references {
            see_reference(&parameters[at], at + 1, &variables[at]).into_iter().for_each(|it| self.line(it));
        }
        if self.is_cpp {
            self.line("} FOCAL_CATCH { focal_leave(1); }");
        }
    }

    fn declare(&mut self, parameter: &Parameter, variable: &str) {
        let spelt = type_of(&parameter.spelt);
        self.line(match &parameter.shape {
            Shape::Fixed(_) | Shape::Contents { .. } => return,
            Shape::Object { role: Role::Receives, .. } => {
                format!("void **{variable} = (void **)focal_room(sizeof(void *), FOCAL_SURE);")
            }
            Shape::Object { .. } => format!("void *{variable};"),
            _ if self.is_cpp => format!("auto &{variable} = *focal_driver::values<{spelt}>(1);"),
            _ => format!("{spelt} {variable}; __builtin_memset(&{variable}, 0, sizeof {variable});"),
        });
    }

    fn argument(&self, operation: &Operation, parameter: &Parameter, variable: &str) -> String {
        match &parameter.shape {
            Shape::Fixed(expression) => expression.clone(),
            Shape::Object { role: Role::Receives, .. } => format!("({}){variable}", parameter.spelt),
            Shape::Object { class, passing, role } => {
                let Class { spelt, pointer, is_slot, .. } = &self.api.classes[*class];
                let is_const = self.is_cpp && *role == Role::Reads && parameter.is_const();
                let qualifier = if is_const && pointer != spelt && !is_slot { "const " } else { "" };
                let pointer = format!("(({qualifier}{pointer}){variable})");
                match passing {
                    Passing::Pointer => pointer,
                    Passing::Value => format!("*{pointer}"),
                    Passing::Moved => format!("focal_driver::moved(*{pointer})"),
                    Passing::Owned => format!("{}({pointer})", parameter.spelt),
                }
            }
            Shape::Owner(_) if parameter.spelt.starts_with("std::unique") => format!("focal_driver::moved({variable})"),
            _ if operation.moves_arguments => format!("focal_driver::moved({variable})"),
            _ => variable.into(),
        }
    }

    /// With no operation, they are the fields of a struct. With its first line, each is read on a line of its own.
    fn read_all(
        &mut self,
        parameters: &[Parameter],
        places: &[String],
        operation: Option<&Operation>,
        line: Option<u32>,
    ) {
        let counts: Vec<_> = parameters.iter().map(|_| self.name("count")).collect();
        for at in reading_order(parameters) {
            let (parameter, place, start) = (&parameters[at], &places[at], self.body.len());
            match &parameter.shape {
                Shape::Length { of, scale, .. } => self.line(format!("{place} = {} * {scale};", counts[*of])),
                Shape::End { of } => {
                    let start = &places[*of];
                    self.line(format!("{place} = ({})({start} + {});", type_of(place), counts[*of]));
                }
                Shape::LengthPointer { of, element } => {
                    let room = format!("focal_room(sizeof({}), FOCAL_SURE)", element.spelt);
                    self.line(format!("{place} = ({}){room}; *{place} = {};", type_of(place), counts[*of]));
                }
                Shape::Contents { of } => {
                    let data = if matches!(parameters[*of].shape, Shape::String) { ".data()" } else { "" };
                    self.line(format!("focal_file((const char *){}{data});", places[*of]));
                }
                Shape::Object { class, role: role @ (Role::Reads | Role::Changes | Role::Destroys), passing }
                    if operation.is_some() || *passing == Passing::Pointer =>
                {
                    let is_receiver = at == 0
                        && operation.is_some_and(|it| !matches!(it.callee, Callee::Function(_) | Callee::Constructor));
                    let need = match operation {
                        None => "FOCAL_IF_ANY",
                        Some(_) if parameter.shape.may_be_null() && !is_receiver => "FOCAL_NULLABLE",
                        Some(_) => "FOCAL_NEEDED",
                    };
                    self.line(format!(
                        "{place} = ({}){};",
                        type_of(place),
                        self.find_object(*class, *role, *passing, need)
                    ));
                }
                _ => {
                    let shared = leader(parameters, at).map(|leader| counts[leader].as_str());
                    let alias = operation.and_then(|it| it.alias_of(at));
                    if let Some(other) = alias {
                        self.line(format!(
                            "if (focal_is_alias()) {place} = ({}){}; else {{",
                            type_of(place),
                            places[other]
                        ));
                    }
                    if operation.is_some_and(|it| it.items.contains(&at)) {
                        self.line(format!("if (!({place} = focal_next_item())) {{"));
                        self.read(parameter, place, &counts[at], shared);
                        self.line("}");
                    } else {
                        self.read(parameter, place, &counts[at], shared);
                    }
                    if alias.is_some() {
                        self.line("}");
                    }
                }
            }
            if let Some(first) = line {
                let code = self.body.split_off(start).replace("\n   ", "");
                let _ = write!(self.body, "#line {}\n{code}", first + (at as u32).min(LINES_EACH - 1));
            }
        }
    }

    fn find_object(&self, class: usize, role: Role, passing: Passing, need: &str) -> String {
        let role =
            if passing == Passing::Moved { "FOCAL_MOVES".into() } else { format!("FOCAL_{role:?}").to_uppercase() };
        let may_alias = self.api.operations[self.operation].may_alias;
        format!("focal_object({class}, {role}, {need}, {})", u8::from(may_alias))
    }

    /// Sets `place`, and for a list declares `count`.
    fn read(&mut self, parameter: &Parameter, place: &str, count: &str, shared: Option<&str>) {
        let cast = |value: &str| format!("{place} = ({}){value};", type_of(place));
        match &parameter.shape {
            Shape::Bool => self.line(format!("{place} = focal_integer(1, 0) & 1;")),
            Shape::Integer(integer) => {
                self.line(format!("{place} = focal_integer({}, {});", integer.bytes(), u8::from(integer.is_signed)));
            }
            Shape::Real { .. } => self.line(format!("{place} = focal_real();")),
            shape @ Shape::Choice { names, .. } if self.api.is_closed(shape) => {
                let (table, values) = (self.name("values"), names.iter().map(|it| format!("{}LL, ", it.1 as i64)));
                let _ =
                    writeln!(self.helpers, "static const focal_number {table}[] = {{{}}};", values.collect::<String>());
                self.line(format!(
                    "{place} = (decltype(focal_driver::copy({place})))focal_choice({table}, {});",
                    names.len()
                ));
            }
            Shape::Choice { .. } if self.is_cpp => {
                self.line(format!("{place} = (decltype(focal_driver::copy({place})))focal_integer(8, 1);"));
            }
            Shape::Choice { .. } => self.line(format!("{place} = focal_integer(8, 1);")),
            Shape::Text => self.line(cast("focal_text()")),
            Shape::Stream => self.line(cast("focal_stream()")),
            Shape::String => self.line(format!("focal_driver::read_string({place});")),
            Shape::Iostream => self.line(format!(
                "{{ std::string focal_text; focal_driver::read_string(focal_text); {place}.str(focal_text); }}"
            )),
            Shape::Initialized(function) => self.line(format!("{function}(&{place});")),
            Shape::Object { class, role: Role::Initializes, .. } => {
                let spelt = &self.api.classes[*class].spelt;
                self.line(cast(&match self.is_cpp {
                    true => format!("focal_driver::room<{spelt}>()"),
                    false => format!("focal_room(sizeof({spelt}), FOCAL_SURE)"),
                }));
            }
            Shape::Object { role: Role::Receives, .. } => {}
            Shape::Object { class, passing, role } => {
                let found = self.find_object(
                    *class,
                    *role,
                    *passing,
                    if *passing == Passing::Pointer { "FOCAL_NULLABLE" } else { "FOCAL_NEEDED" },
                );
                let spelt = &self.api.classes[*class].spelt;
                self.line(match passing {
                    Passing::Pointer => cast(&found),
                    _ => format!(
                        "{{ void *focal_found = {found}; if (focal_found) {place} = *({spelt} *)focal_found; }}"
                    ),
                });
            }
            Shape::Struct(index) => self.read_struct(*index, place),
            Shape::Callback { parameters, returns } => self.read_callback(parameters, returns, place),
            // A parameter's is written in the call.
            Shape::Fixed(expression) if place.contains(['.', '[', '*']) => {
                self.line(format!("{place} = {expression};"));
            }
            Shape::Buffer { .. } | Shape::Array { .. } | Shape::Container(_) | Shape::Optional(_) | Shape::Owner(_) => {
                self.read_list(&parameter.shape, place, count, shared);
            }
            Shape::Fixed(_)
            | Shape::Nothing
            | Shape::Contents { .. }
            | Shape::Length { .. }
            | Shape::LengthPointer { .. }
            | Shape::End { .. } => {}
        }
    }

    fn read_list(&mut self, shape: &Shape, place: &str, count: &str, shared: Option<&str>) {
        let Some(element) = shape.element() else { return };
        let (items, at, given) = (self.name("items"), self.name("at"), self.name("given"));
        self.line(format!("int {count} = focal_count();"));
        self.line(format!("if ({count} < 0) {count} = 0; else {{"));
        if let Some(fixed) = shared.map(str::to_owned).or(shape.fixed_count().map(|it| it.to_string())) {
            self.line(format!("{count} = {fixed};"));
        }
        let item = match shape {
            Shape::Buffer { extent, .. } => {
                let spelt =
                    if element.spelt.is_empty() { type_of(&format!("*{place}")) } else { type_of(&element.spelt) };
                let fit = if matches!(extent, Extent::One | Extent::Unknown) { "FOCAL_GUESSED" } else { "FOCAL_SURE" };
                let room = format!("({count} + {})", u8::from(shape.is_terminated()));
                self.line(match self.is_cpp {
                    true => format!("auto *{items} = focal_driver::buffer<{spelt}>({room}, {fit});"),
                    false => format!("{spelt} *{items} = focal_buffer({room} * sizeof *{items}, {fit});"),
                });
                self.line(format!("{place} = ({}){items};", type_of(place)));
                format!("{items}[{at}]")
            }
            Shape::Container(_) => format!("(*{items})"),
            Shape::Owner(_) => {
                self.line(format!("auto *{items} = new {}(); {place}.reset({items});", element.spelt));
                format!("(*{items})")
            }
            Shape::Optional(_) => {
                self.line(format!("{place}.emplace();"));
                format!("(*{place})")
            }
            _ => format!("{place}[{at}]"),
        };
        self.line(format!("int {given} = focal_given({count}), {at} = 0;"));
        if shape.holds_one_object() {
            self.line(format!("{given} = 1;"));
        }
        if shape.holds_bytes() {
            self.line(format!("focal_fill((void *)&{item}, {given});"));
        } else {
            self.line(format!("for (; {at} < {given}; {at}++) {{"));
            let (count, is_inserted) = (self.name("count"), matches!(shape, Shape::Container(_)));
            if is_inserted {
                self.line(format!("{} {items}[1] = {{}};", type_of(&element.spelt)));
            }
            self.read(element, &item, &count, None);
            if is_inserted {
                self.line(format!("{place}.insert({place}.end(), focal_driver::moved({item}));"));
            }
            self.line("}");
        }
        self.line("}");
    }

    /// Through a function, since a struct may reach itself.
    fn read_struct(&mut self, index: usize, place: &str) {
        let it = &self.api.structs[index];
        let fields = |of: &str| it.fields.iter().map(|field| format!("{of}.{}", field.name)).collect::<Vec<_>>();
        if it.spelt.is_empty() {
            return self.read_all(&it.fields, &fields(place), None, None);
        }
        let reader = format!("focal_read_{}_{index}", self.operation);
        self.line(format!("{reader}(({} *)&{place});", it.spelt));
        if !self.structs.insert(index) {
            return;
        }
        let head = format!("static void {reader}({} *focal_it)", it.spelt);
        let _ = writeln!(self.helpers, "{head};");
        let outer = std::mem::take(&mut self.body);
        self.read_all(&it.fields, &fields("(*focal_it)"), None, Some(FIELDS_LINE + LINES_EACH * index as u32));
        let body = std::mem::replace(&mut self.body, outer);
        let line = FIRST_LINE + LINES_EACH * self.operation as u32;
        let _ = writeln!(self.helpers, "{head} {{\n{body}#line {line}\n}}");
    }

    fn read_callback(&mut self, parameters: &[String], returns: &Parameter, place: &str) {
        let (choice, stem) = (self.name("choice"), self.name("callback"));
        self.line(format!("int {choice} = focal_integer(1, 0);"));
        for (at, result) in CALLBACK_RESULTS.into_iter().enumerate() {
            let name = format!("{stem}_{at}");
            self.helpers += &literal::callback(&name, parameters, returns, result, self.is_cpp);
            self.line(format!(
                "if ({choice} != 255 && {choice} % {} == {at}) {place} = {name};",
                CALLBACK_RESULTS.len()
            ));
        }
    }
}
