//! What follows from an `Api`: who makes, needs and destroys each class, and how a call is spelt.

use super::{Api, Callee, Extent, Operation, Parameter, Passing, Returns, Role, Shape};
use crate::base::words::identifiers;
use crate::check::verify::plan::{Plan, Target};

pub(crate) fn is_untyped_pointer(spelt: &str) -> bool {
    spelt.replace("const", "").replace(' ', "") == "void*"
}

/// Whether a test can compare such a container with a list in braces.
pub(crate) fn is_listable(spelt: &str, element: &Shape) -> bool {
    matches!(element, Shape::Bool | Shape::Integer(_) | Shape::String)
        && !spelt.contains("unordered")
        && !spelt.contains("span<")
}

impl Parameter {
    pub fn is_const(&self) -> bool {
        identifiers(&self.spelt).any(|word| word == "const")
    }
}

impl Operation {
    /// The classes of the objects that it may give.
    pub fn makes(&self) -> impl Iterator<Item = usize> {
        let given = self.parameters.iter().filter_map(|it| match it.shape {
            Shape::Object { class, role: Role::Initializes | Role::Receives, .. } => Some(class),
            _ => None,
        });
        given.chain(match (&self.returns, &self.callee) {
            (&(Returns::Object { class, .. } | Returns::Unique { class } | Returns::Shared { class }), _)
            | (_, &Callee::Declare(class)) => Some(class),
            _ => None,
        })
    }

    /// The start of something that a caller does with no function.
    pub fn statement(&self) -> Self {
        Self {
            parameters: Vec::new(),
            returns: Returns::Nothing,
            returns_spelt: "void".into(),
            is_target: false,
            is_public: true,
            never_null: Vec::new(),
            moves_arguments: false,
            may_alias: false,
            aliases: Vec::new(),
            items: Vec::new(),
            references: Vec::new(),
            is_variadic: false,
            stage: None,
            uses_globals: false,
            ..self.clone()
        }
    }

    /// The place of the buffer that this one may be.
    pub fn alias_of(&self, place: usize) -> Option<usize> {
        self.aliases.iter().find(|it| it.0 == place).map(|it| it.1)
    }

    /// Without the contents of files.
    pub fn passed<'a>(&self, arguments: &'a [String]) -> &'a [String] {
        &arguments[..self.parameters.iter().take_while(|it| !matches!(it.shape, Shape::Contents { .. })).count()]
    }

    pub fn destroys(&self) -> Option<usize> {
        self.parameters.iter().find_map(|it| match it.shape.element().unwrap_or(it).shape {
            Shape::Object { passing: Passing::Owned, .. } => None,
            Shape::Object { class, role: Role::Destroys, .. } => Some(class),
            _ => None,
        })
    }

    pub fn returns_const(&self) -> bool {
        let is_pointer = matches!(self.returns, Returns::Object { passing: Passing::Pointer, .. });
        is_pointer && identifiers(self.returns_spelt.split('<').next().unwrap_or_default()).any(|word| word == "const")
    }

    /// Whether it is worth trying. Not for the object of a method, nor for a function that was not chosen.
    pub fn may_be_null(&self, place: usize) -> bool {
        let is_receiver = place == 0 && !matches!(self.callee, Callee::Function(_) | Callee::Constructor);
        let Parameter { name, shape, .. } = &self.parameters[place];
        if self.double().is_some() {
            return shape.may_be_null();
        }
        self.is_target && !is_receiver && shape.may_be_null() && !self.never_null.contains(name)
    }

    /// Names it in a stored input, whatever line it moves to.
    pub fn key(&self, api: &Api) -> String {
        let types: Vec<_> = self.parameters.iter().map(|it| it.spelt.as_str()).collect();
        let name = match &self.callee {
            Callee::Function(name) | Callee::Method(name) => name.clone(),
            Callee::Constructor => self.makes().map(|class| api.classes[class].spelt.as_str()).collect(),
            Callee::Delete => "delete".into(),
            Callee::Fields(names) => names.join(","),
            Callee::Double(at) => format!("double of {}", api.doubles[*at].name),
            Callee::Declare(class) => format!("variable of {}", api.classes[*class].spelt),
            Callee::Fake(fake) => fake.name.clone(),
        };
        if api.unit.is_cpp() { format!("{name}({})", types.join(", ")) } else { name }
    }

    /// `member_of` turns the first argument into what goes before a member's name.
    pub fn spell_call(&self, api: &Api, arguments: &[String], member_of: impl Fn(&str) -> String) -> String {
        let arguments = self.passed(arguments);
        match &self.callee {
            Callee::Declare(_) => String::new(),
            Callee::Fake(fake) => format!("new {}()", fake.name),
            Callee::Function(name) => format!("{name}({})", arguments.join(", ")),
            Callee::Method(name) => format!("{}{name}({})", member_of(&arguments[0]), arguments[1..].join(", ")),
            Callee::Constructor => {
                let class: String =
                    self.makes().last().map(|class| api.classes[class].spelt.clone()).unwrap_or_default();
                format!("{class}({})", arguments.join(", "))
            }
            Callee::Delete => format!("delete {}", arguments[0]),
            Callee::Double(at) => format!("FOCAL_WILL_RETURN({}, {})", api.doubles[*at].name, arguments[0]),
            Callee::Fields([start, length]) => {
                let object = member_of(&arguments[0]);
                format!("{object}{start} = {}, {object}{length} = {}", arguments[1], arguments[2])
            }
        }
    }
}

impl Api {
    pub fn is_overloaded(&self, operation: &Operation) -> bool {
        // A constructor that the compiler writes has the place of a method.
        let name = |it: &Operation| (matches!(it.callee, Callee::Constructor), it.place.qualified_name.clone());
        let is_namesake =
            |it: &&Operation| it.is_call() && it.place.name == operation.place.name && name(it) == name(operation);
        self.unit.is_cpp() && operation.double().is_none() && self.operations.iter().filter(is_namesake).count() > 1
    }

    pub fn converts(&self, from: usize, to: usize) -> bool {
        from == to || self.classes[from].bases.contains(&to)
    }

    /// The place in `structs` of what an argument points to, if its fields are the caller's to read.
    pub fn fields_shown(&self, shape: &Shape) -> Option<usize> {
        match shape {
            Shape::Object { class, role: Role::Changes | Role::Initializes, .. } => self.classes[*class].fields,
            Shape::Buffer { element, is_const: false, extent: Extent::One } => match element.shape {
                Shape::Struct(index) if !self.structs[index].spelt.is_empty() => Some(index),
                _ => None,
            },
            _ => None,
        }
    }

    /// The classes of the objects that a call must be given.
    pub fn needs(&self, operation: usize) -> Vec<usize> {
        let mut classes = Vec::new();
        for parameter in &self.operations[operation].parameters {
            self.gather_needs(&parameter.shape, 0, &mut classes);
        }
        classes
    }

    fn gather_needs(&self, shape: &Shape, depth: u32, classes: &mut Vec<usize>) {
        match shape {
            Shape::Object { class, role: Role::Reads | Role::Changes | Role::Destroys, .. } if classes.len() < 6 => {
                classes.push(*class);
            }
            Shape::Struct(index) if depth == 0 => {
                self.structs[*index].fields.iter().for_each(|it| self.gather_needs(&it.shape, depth + 1, classes));
            }
            _ => shape.element().into_iter().for_each(|it| self.gather_needs(&it.shape, depth, classes)),
        }
    }

    /// The operation that ends an object which the input leaves: the plainest, and its own class's before a base's.
    pub fn destroyer(&self, class: usize) -> Option<usize> {
        let fitting = self.operations.iter().enumerate().filter_map(|(at, it)| {
            // What destroys a node need not destroy the rest of its list.
            let fits = |to| to == class || self.converts(class, to) && !self.classes[class].is_slot;
            let destroyed = it.destroys().filter(|&to| fits(to) && it.makes().next().is_none())?;
            Some(((destroyed != class, !it.is_public, it.parameters.len()), at))
        });
        fitting.min().map(|best| best.1)
    }

    /// Adds what a caller does with no function: `delete`, and setting the fields of a window.
    pub fn add_statements(&mut self) {
        for (class, it) in self.classes.iter().enumerate() {
            let Some(maker) = self.operations.iter().find(|maker| maker.makes().any(|made| self.converts(made, class)))
            else {
                continue;
            };
            let object = |role| Parameter {
                name: String::new(),
                spelt: it.pointer.clone(),
                shape: Shape::Object { class, passing: Passing::Pointer, role },
            };
            let statement =
                |callee, parameters, is_public| Operation { callee, parameters, is_public, ..maker.statement() };
            let mut statements = Vec::new();
            if it.has_destructor {
                statements.push(statement(Callee::Delete, vec![object(Role::Destroys)], true));
            }
            for [start, length] in &it.windows {
                let Shape::Length { integer, scale, .. } = length.shape else { continue };
                let callee = Callee::Fields([start.name.clone(), length.name.clone()]);
                let length = Parameter { shape: Shape::Length { of: 1, integer, scale }, ..length.clone() };
                // Only the project's documents could say that these are the caller's to set.
                statements.push(statement(callee, vec![object(Role::Changes), start.clone(), length], false));
            }
            self.operations.extend(statements);
        }
    }
}

impl Operation {
    pub fn is_window(&self) -> bool {
        matches!(self.callee, Callee::Fields(_))
    }

    /// Whether any user of the project could do it.
    pub fn is_tame(&self) -> bool {
        self.is_public || self.is_window()
    }

    /// Whether it is a call of its `function`.
    pub fn is_call(&self) -> bool {
        matches!(self.callee, Callee::Function(_) | Callee::Method(_) | Callee::Constructor)
    }

    /// The plan's conditions for the function that it calls.
    pub fn target_in<'p>(&self, plan: &'p Plan) -> Option<&'p Target> {
        plan.targets.iter().find(|it| self.is_call() && it.place == self.place)
    }

    /// How much of a search it is due, from 1.
    pub fn shares(&self) -> u32 {
        1 + (self.place.end_line.saturating_sub(self.place.start_line) / 8).isqrt()
    }

    /// Whether no other call can matter to it, nor it to another.
    pub fn stands_alone(&self) -> bool {
        let is_shared = |it: &Parameter| {
            matches!(it.shape.element().unwrap_or(it).shape, Shape::Object { .. } | Shape::Contents { .. })
        };
        self.is_call() && !self.uses_globals && self.makes().next().is_none() && !self.parameters.iter().any(is_shared)
    }

    /// The class of the object that it makes up, though the project has makers of it.
    pub fn forges(&self) -> Option<usize> {
        if let (Callee::Declare(class), false) = (&self.callee, self.is_public) { Some(*class) } else { None }
    }

    /// The place of the double whose result it sets.
    pub fn double(&self) -> Option<usize> {
        if let Callee::Double(at) = self.callee { Some(at) } else { None }
    }
}
