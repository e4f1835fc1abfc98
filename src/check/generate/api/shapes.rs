//! Says what kind of value each parameter and field has.

use super::discover::Builder;
use super::lengths::{self, Part};
use super::lifecycles::record_in;
use super::{Extent, Parameter, Passing, Role, Shape, Struct};
use crate::base::words::{listed, words};
use crate::lang::types::{Binding, Event, Kind, Named, Prototype, Record, Stated, Type, Use, Variable};

/// Pointers in made-up structs are null past these.
const MAX_STRUCTS: usize = 48;
const MAX_NESTING: usize = 3;

/// A pointer to characters with such a name is data, which need not end at its terminator.
const DATA: &str = "buf buffer data ptr bytes mem block dst";

/// A larger struct has only those fields made up that the code names.
const MAX_FIELDS_UNSIFTED: usize = 16;

const PATHS: &str = "path pathname filepath file filename fname";
/// How many callees in other units are read to see whether a path is opened.
const MAX_FAR_OPENERS: usize = 32;

const NULL: &str = "0";

/// Whether it is a function that gives memory, which a made-up one would not do.
pub(super) fn is_allocator(variable: &Variable) -> bool {
    let name = format!("{} {}", variable.name, variable.ty.spelt.split('(').next().unwrap_or_default());
    matches!(variable.ty.pointee().unwrap_or(&variable.ty).kind, Kind::Function { .. })
        && name.to_lowercase().contains("alloc")
}

/// For each allocator, and the function after it that takes the memory back, the C library's function of its type.
/// Where there is none it is a null pointer, which most libraries take to mean their own.
fn allocators(variables: &[Variable]) -> Vec<Option<Shape>> {
    let (mut shapes, mut needs_deleter) = (Vec::new(), false);
    for variable in variables {
        let Some(Kind::Function { parameters, returns }) = variable.ty.pointee().map(|to| &to.kind) else {
            shapes.push(None);
            continue;
        };
        let types: Vec<_> = parameters.iter().map(|it| it.replace(' ', "")).collect();
        let gives = !matches!(returns.kind, Kind::Void);
        let is_deleter =
            needs_deleter && !gives && (types == ["void*"] || variable.name.to_lowercase().contains("free"));
        if !is_deleter && !is_allocator(variable) {
            shapes.push(None);
            continue;
        }
        needs_deleter = gives;
        let name = match (types.join(",").as_str(), gives) {
            ("size_t", true) => "malloc",
            ("size_t,size_t", true) => "calloc",
            ("void*,size_t", true) => "realloc",
            ("void*", false) => "free",
            _ => NULL,
        };
        shapes.push(Some(Shape::Fixed(name.into())));
    }
    shapes
}

/// The type of the variable that is passed for it.
fn spelt_for(ty: &Type) -> String {
    match &ty.kind {
        Kind::Iostream if !ty.spelt.contains("stringstream") => "std::stringstream".into(),
        Kind::Container(of) if ty.spelt.starts_with("std::span<") => format!("std::vector<{}>", of.spelt),
        _ => ty.spelt.clone(),
    }
}

fn element(ty: &Type) -> Variable {
    Variable { name: String::new(), ty: ty.clone(), binding: Binding::Value, stated: Stated::default() }
}

pub(super) fn number(ty: &Type) -> Option<Shape> {
    Some(match &ty.kind {
        Kind::Bool => Shape::Bool,

        Kind::Integer(integer) => Shape::Integer(*integer),
        Kind::Real { bits } => Shape::Real { bits: *bits },
        Kind::Enum(names) => {
            let bits: Vec<_> =
                names.iter().map(|it| it.1).filter(|value| *value > 0 && value.count_ones() == 1).collect();
            let is_named = ty.spelt.to_lowercase().contains("flag");
            let is_sparse = bits.len() >= 3 && !names.iter().any(|it| it.1 == 3) && 2 * bits.len() > names.len();
            Shape::Choice { names: names.clone(), is_flags: is_named || is_sparse }
        }
        _ => return None,
    })
}

/// Fields that a caller fills between calls, as zlib's `next_in` and `avail_in` are.
pub(super) fn windows(record: &Record) -> Vec<[Parameter; 2]> {
    let window = |pair: &[Variable]| {
        let (bytes, integer) = (pair[0].ty.pointee().filter(|it| it.is_byte())?, pair[1].ty.integer()?);
        let side = words(&pair[0].name).into_iter().find(|word| listed("in out input output src dst", word))?;
        if !words(&pair[1].name).contains(&side) || !lengths::is_length_name(&pair[1].name) {
            return None;
        }
        let field = |it: &Variable, shape| Parameter { name: it.name.clone(), spelt: it.ty.spelt.clone(), shape };
        let is_const = bytes.is_const || listed("in input src", &side);
        let buffer =
            Shape::Buffer { element: byte_of(bytes).into(), is_const, extent: Extent::Counted { is_stated: false } };
        Some([field(&pair[0], buffer), field(&pair[1], Shape::Length { of: 0, integer, scale: 1 })])
    };
    record.fields.windows(2).filter(|_| record.is_in_header && !record.needs_constructor).filter_map(window).collect()
}

fn byte_of(ty: &Type) -> Parameter {
    let unsigned = super::Integer { bits: 8, is_signed: false, is_character: false };
    let spelt = if ty.integer().is_some() { ty.spelt.clone() } else { "unsigned char".into() };
    Parameter { name: String::new(), spelt, shape: Shape::Integer(ty.integer().unwrap_or(unsigned)) }
}

impl Builder<'_> {
    /// Or why one of them can be given no value.
    pub(super) fn parameters(&mut self, function: &Prototype) -> Result<Vec<Parameter>, String> {
        let variables = &function.parameters;
        let uses: Vec<_> = (0..variables.len()).map(|at| self.lifecycles.bodies.deep_use_of(function, at)).collect();
        let mut shapes = self.shapes(variables, &uses, Some(function), 0);
        let is_format = |it: &Variable| {
            let is_named = words(&it.name).iter().any(|word| listed("fmt format", word));
            it.ty.pointee().is_some_and(Type::is_character) && (is_named || function.is_variadic)
        };
        let takes_more = function.is_variadic || variables.iter().any(|it| it.ty.spelt.contains("va_list"));
        if let Some(at) = variables.iter().rposition(is_format).filter(|_| takes_more) {
            shapes[at] = Some(Shape::Fixed("\"text\"".into()));
        }
        let parameter = |(variable, shape): (&Variable, Option<Shape>)| {
            let (name, spelt) = (variable.name.clone(), spelt_for(&variable.ty));
            let shape = shape.ok_or_else(|| format!("no value can be made of its parameter `{spelt} {name}`"))?;
            Ok(Parameter { name, spelt, shape })
        };
        let mut parameters = variables.iter().zip(shapes).map(parameter).collect::<Result<Vec<_>, String>>()?;
        let is_path = |it: &Parameter| {
            matches!(it.shape, Shape::Text | Shape::String) && words(&it.name).iter().any(|word| listed(PATHS, word))
        };
        let paths: Vec<_> = (0..parameters.len()).filter(|&at| is_path(&parameters[at])).collect();
        let bodies = self.lifecycles.bodies;
        let reached = || bodies.reached(&[function.function], MAX_FAR_OPENERS);
        if !paths.is_empty() && reached().into_iter().any(|it| bodies.usage(it).uses_paths) {
            let contents = |of| Parameter { name: String::new(), spelt: String::new(), shape: Shape::Contents { of } };
            parameters.extend(paths.into_iter().map(contents));
        }
        Ok(parameters)
    }

    pub(super) fn items(&self, function: &Prototype, parameters: &[Parameter]) -> Vec<usize> {
        let is_item = |&at: &usize| {
            let (variable, used) = (&function.parameters[at], self.lifecycles.bodies.deep_use_of(function, at));
            variable.ty.pointee().is_some_and(|to| matches!(to.kind, Kind::Void))
                && matches!(parameters[at].shape, Shape::Buffer { extent: Extent::Unknown, .. })
                && !words(&variable.name).iter().any(|word| listed("out dst dest buf buffer", word))
                && !used.is_indexed
                && used.pointee.is_none()
                && used.events.iter().all(|it| matches!(it, Event::Passes { .. }))
        };
        (0..function.parameters.len()).filter(is_item).collect()
    }

    /// Of a function's parameters, or of a struct's fields.
    fn shapes(
        &mut self,
        variables: &[Variable],
        uses: &[Use],
        function: Option<&Prototype>,
        nesting: usize,
    ) -> Vec<Option<Shape>> {
        let is_buffer = |at: usize| match variables[at].ty.pointee().map(|to| &to.kind) {
            Some(Kind::Record(named)) => self.is_made_up(named),
            Some(Kind::Pointer(_)) => record_in(&variables[at].ty).is_none_or(|it| self.is_made_up(it.0)),
            None | Some(Kind::Function { .. } | Kind::Stream | Kind::Other) => false,
            _ => true,
        };
        let mut parts = lengths::pair(variables, uses, &is_buffer);
        for (part, allocator) in parts.iter_mut().zip(allocators(variables)) {
            *part = allocator.map(Part::Settled).or(part.take());
        }
        let mut shapes = Vec::new();
        for (at, variable) in variables.iter().enumerate() {
            let (ty, used) = (&variable.ty, uses.get(at));
            shapes.push(match parts[at].clone() {
                Some(Part::Settled(shape)) => Some(shape),
                Some(Part::End(of)) => Some(Shape::End { of }),
                Some(Part::Length(of, scale)) => match (ty.integer(), ty.pointee()) {
                    (Some(integer), _) => Some(Shape::Length { of, integer, scale }),
                    (None, to) => {
                        to.and_then(|to| self.element(to, nesting)).map(|element| Shape::LengthPointer { of, element })
                    }
                },
                part => {
                    let extent = if let Some(Part::Buffer(extent)) = part { Some(extent) } else { None };
                    let is_stated_one = variable.stated.capacity.as_deref() == Some("1");
                    let is_several = extent.is_some() && !is_stated_one || used.is_some_and(|it| it.is_indexed);
                    let object = function.and_then(|function| self.object(function, at, is_several));
                    object.or_else(|| self.shape(variable, used, extent, nesting))
                }
            });
        }
        // A length of what could not be made is zero.
        for at in 0..shapes.len() {
            if let Some(Shape::Length { of, .. } | Shape::LengthPointer { of, .. } | Shape::End { of }) = shapes[at]
                && !matches!(shapes[of], Some(Shape::Buffer { .. }))
            {
                shapes[at] = Some(Shape::Fixed(NULL.into()));
            }
        }
        shapes
    }

    /// In an array, a field or a copy. A declared struct is an object elsewhere.
    fn is_made_up(&self, named: &Named) -> bool {
        let is_made = match self.has_all_classes && !self.classes.contains_key(&named.spelt) {
            true => false,
            false => self.lifecycles.of(named).is_some_and(|it| !it.is_declared),
        };
        !is_made && self.lifecycles.record(named).is_some_and(|it| !it.needs_constructor)
    }

    /// The shape of a parameter whose type the project's functions make or update.
    fn object(&mut self, function: &Prototype, at: usize, is_several: bool) -> Option<Shape> {
        let variable = &function.parameters[at];
        if let Kind::Unique(to) | Kind::Shared(to) = &variable.ty.kind {
            let named = to.record().filter(|it| !self.is_made_up(it))?;
            return Some(Shape::Object { class: self.class(named)?, passing: Passing::Owned, role: Role::Destroys });
        }
        let (named, pointers) = record_in(&variable.ty)?;
        let lifecycle = self.lifecycles.of(named)?;
        if lifecycle.is_declared && (is_several || pointers == 0 && variable.binding != Binding::Reference) {
            return None;
        }
        let role = self.lifecycles.role(function, at, named);
        if pointers == 2 && lifecycle.has_slots && !is_several && role != Role::Receives {
            let class = self.class(named)?;
            return Some(Shape::Object { class: self.slot(class), passing: Passing::Pointer, role });
        }
        if pointers == 2 && role == Role::Destroys {
            // It takes the pointer's address, to clear it.
            let shape = Shape::Object { class: self.class(named)?, passing: Passing::Pointer, role };
            let element = Parameter { name: String::new(), spelt: variable.ty.pointee()?.spelt.clone(), shape };
            return Some(Shape::Buffer { element: element.into(), is_const: false, extent: Extent::One });
        }
        let passing = match (pointers, variable.binding) {
            (0, Binding::Moved) => Passing::Moved,
            (0, _) => Passing::Value,
            (1, Binding::Value) => Passing::Pointer,
            (1, _) if role != Role::Receives => Passing::Pointer,
            (2, Binding::Value) if role == Role::Receives && variable.ty.pointee()?.pointee().is_some() => {
                Passing::Pointer
            }
            _ => return None,
        };
        Some(Shape::Object { class: self.class(named)?, passing, role })
    }

    fn element(&mut self, ty: &Type, nesting: usize) -> Option<Box<Parameter>> {
        if ty.is_byte() {
            return Some(byte_of(ty).into());
        }
        let shape = self.shape(&element(ty), None, None, nesting).filter(|_| !ty.spelt.is_empty())?;
        Some(Parameter { name: String::new(), spelt: spelt_for(ty), shape }.into())
    }

    /// An element that is made empty and then filled, which an object of a class may not allow.
    fn value(&mut self, ty: &Type, nesting: usize) -> Option<Box<Parameter>> {
        let is_object = ty.record().is_some_and(|it| !self.is_made_up(it));
        let has_default = |it: &Named| {
            self.lifecycles.record(it).is_some_and(|it| it.constructors.iter().any(|it| it.parameters.is_empty()))
        };
        if is_object && !ty.record().is_some_and(has_default) { None } else { self.element(ty, nesting) }
    }

    /// Its place in `structs`.
    fn pair(&mut self, spelt: &str, parts: &[Type; 2], nesting: usize) -> Option<usize> {
        let mut fields = Vec::new();
        for (name, ty) in ["first", "second"].into_iter().zip(parts) {
            fields.push(Parameter { name: name.into(), ..*self.value(ty, nesting)? });
        }
        self.api.structs.push(Struct { spelt: spelt.into(), fields, written: Vec::new() });
        Some(self.api.structs.len() - 1)
    }

    /// One with no pointer can as well be made up.
    fn initializer(&self, named: &Named) -> Option<String> {
        let ty = Type { spelt: String::new(), is_const: false, kind: Kind::Record(named.clone()) };
        let is_declared = !self.has_all_classes && self.is_made_up(named);
        if is_declared || self.lifecycles.is_plain(&ty, 0) { None } else { self.lifecycles.initializer(named) }
    }

    /// `used` is absent for a field or an element.
    fn shape(
        &mut self,
        variable: &Variable,
        used: Option<&Use>,
        extent: Option<Extent>,
        nesting: usize,
    ) -> Option<Shape> {
        let ty = &variable.ty;
        let empty = if self.api.unit.is_cpp() { format!("{}{{}}", ty.spelt) } else { format!("({}){{0}}", ty.spelt) };
        let is_spelt = !ty.spelt.is_empty() && !ty.spelt.contains("va_list") && !ty.spelt.contains("stream");
        let empty = is_spelt.then_some(Shape::Fixed(empty));
        match &ty.kind {
            Kind::Integer(_) if let Some(used) = used.filter(|it| !it.choices.is_empty()) => {
                Some(Shape::Choice { names: used.choices.clone(), is_flags: used.is_masked })
            }
            Kind::Bool | Kind::Integer(_) | Kind::Real { .. } | Kind::Enum(_) => number(ty),
            Kind::Void => Some(Shape::Nothing),
            Kind::String => Some(Shape::String),
            Kind::Iostream => Some(Shape::Iostream),
            Kind::Container(of) => self.value(of, nesting).map(Shape::Container).or(empty),
            Kind::Pair(parts) => self.pair(&ty.spelt, parts, nesting).map(Shape::Struct).or(empty),
            Kind::Unique(to) | Kind::Shared(to) => self.value(to, nesting).map(Shape::Owner).or(empty),
            Kind::Optional(of) => self.element(of, nesting).map(Shape::Optional).or(empty),
            Kind::Array(of, length) => Some(Shape::Array { element: self.element(of, nesting)?, length: (*length)? }),
            Kind::Function { parameters, returns } => self.callback(parameters, returns).or(empty),
            Kind::Record(named)
                if used.is_none()
                    && !variable.name.is_empty()
                    && let Some(initializer) = self.initializer(named) =>
            {
                Some(Shape::Initialized(initializer))
            }
            Kind::Record(named) if self.is_made_up(named) => self.made_up(named, nesting).map(Shape::Struct),
            Kind::Record(named) => {
                Some(Shape::Object { class: self.class(named)?, passing: Passing::Value, role: Role::Reads })
            }
            Kind::Pointer(to) => {
                Some(self.pointer(variable, to, used, extent, nesting).unwrap_or(Shape::Fixed(NULL.into())))
            }
            Kind::Other => empty.filter(|_| variable.binding != Binding::Reference || ty.is_const),
            Kind::Stream => None,
        }
    }

    fn pointer(
        &mut self,
        variable: &Variable,
        to: &Type,
        used: Option<&Use>,
        extent: Option<Extent>,
        nesting: usize,
    ) -> Option<Shape> {
        let has = |is_it: fn(&Event) -> bool| used.is_some_and(|used| used.events.iter().any(is_it));
        match &to.kind {
            Kind::Stream => return Some(Shape::Stream),
            Kind::Function { parameters, returns } => return self.callback(parameters, returns),
            Kind::Record(named) if !self.is_made_up(named) => {
                let class = self.class(named)?;
                return Some(Shape::Object {
                    class,
                    passing: Passing::Pointer,
                    role: if to.is_const { Role::Reads } else { Role::Changes },
                });
            }
            Kind::Record(named)
                if !self.structs.contains_key(&named.spelt)
                    && (nesting >= MAX_NESTING || self.structs.len() >= MAX_STRUCTS) =>
            {
                return None;
            }
            _ => {}
        }
        let is_data = words(&variable.name).iter().any(|word| listed(DATA, word));
        if extent.is_none() && to.is_character() && (variable.stated.is_text || to.is_const && !is_data) {
            return Some(Shape::Text);
        }
        let leaves = has(|it| matches!(it, Event::Passes { callee: None, is_part: false, .. }));
        let is_several = match used {
            _ if to.is_byte() => true,
            Some(used) => used.is_indexed || leaves && number(to).is_some(),
            None => number(to).is_some(),
        };
        let extent = extent.unwrap_or(if is_several { Extent::Unknown } else { Extent::One });
        let is_output =
            variable.stated.is_output || used.is_some_and(|it| matches!(it.first_access(), Some(Event::Writes(_))));
        let mut element: Box<Parameter> = match to.kind {
            Kind::Pointer(_) if is_output && !to.spelt.is_empty() => {
                Parameter { name: String::new(), spelt: to.spelt.clone(), shape: Shape::Fixed(NULL.into()) }.into()
            }
            _ => self.element(to, nesting + 1)?,
        };
        // What a cursor points to is seldom alone.
        if let (Shape::Buffer { extent: inner @ Extent::One, .. }, Extent::One) = (&mut element.shape, extent)
            && to.pointee().is_some_and(|it| self.lifecycles.is_plain(it, 0))
        {
            *inner = Extent::Unknown;
        }
        Some(Shape::Buffer { element, is_const: to.is_const, extent })
    }

    fn callback(&mut self, parameters: &[String], returns: &Type) -> Option<Shape> {
        let shape = match &returns.kind {
            Kind::Void => Shape::Nothing,
            Kind::String => Shape::String,
            Kind::Pointer(_) => Shape::Fixed(NULL.into()),
            _ => number(returns)?,
        };
        let returns = Parameter { name: String::new(), spelt: returns.spelt.clone(), shape };
        (!returns.spelt.is_empty())
            .then(|| Shape::Callback { parameters: parameters.to_vec(), returns: returns.into() })
    }

    /// Its place in `structs`.
    pub(super) fn made_up(&mut self, named: &Named, nesting: usize) -> Option<usize> {
        if let Some(&known) = self.structs.get(&named.spelt) {
            return Some(known);
        }
        let (record, place) = (self.lifecycles.record(named)?, self.api.structs.len());
        self.structs.insert(named.spelt.clone(), place);
        let mut fields = record.fields.clone();
        let written = self.lifecycles.written.borrow().get(&named.spelt).cloned().unwrap_or_default();
        let written = fields.iter().map(|it| it.name.clone()).filter(|it| written.contains(it)).collect();
        self.api.structs.push(Struct { spelt: named.spelt.clone(), fields: Vec::new(), written });
        if fields.len() > MAX_FIELDS_UNSIFTED {
            let bodies = self.lifecycles.bodies;
            let makers: Vec<_> = self.api.operations.iter().map(|it| it.function).chain(self.current).collect();
            let usages: Vec<_> = self.reached.iter().chain(&makers).map(|&it| bodies.usage(it)).collect();
            fields.retain(|field| usages.iter().any(|usage| usage.members.contains(&field.name)));
        }
        fields.retain(|it| self.is_assignable(&it.ty));
        // What a field points to is made, and not changed.
        self.level += 2;
        let shapes = self.shapes(&fields, &[], None, nesting);
        self.level -= 2;
        let field = |(it, shape): (Variable, Option<Shape>)| Parameter {
            name: it.name,
            spelt: it.ty.spelt,
            shape: shape.unwrap_or(Shape::Nothing),
        };
        self.api.structs[place].fields = fields.into_iter().zip(shapes).map(field).collect();
        Some(place)
    }

    /// A copy of a made object would share what that owns, so such a field is set up in place or stays zero.
    fn is_assignable(&self, ty: &Type) -> bool {
        match &ty.kind {
            Kind::Record(named) => self.is_made_up(named) || self.initializer(named).is_some(),
            Kind::Array(of, length) => {
                let is_made = of.record().is_some_and(|it| !self.is_made_up(it));
                length.is_some_and(|it| it > 0) && !of.spelt.is_empty() && !is_made && self.is_assignable(of)
            }
            Kind::Void | Kind::Stream | Kind::Iostream | Kind::Other => false,
            _ => true,
        }
    }
}
