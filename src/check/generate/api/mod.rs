//! What generated inputs may call, and what kind of value each parameter takes.
//!
//! All that is `spelt` or a `name` of the project is valid at file scope, outside any namespace, after the unit and
//! `headers` are included. C++ is compiled with `-fno-access-control`.

mod declared;
pub(crate) mod discover;
pub(crate) mod doubles;
mod fakes;
mod globals;
mod handles;
mod lengths;
mod lifecycles;
pub(crate) mod makers;
mod operations;
mod returns;
pub(crate) mod risks;
mod roles;
mod shapes;
mod statements;

use crate::base::model::Place;
use crate::compile::Compilation;
use crate::lang::Function;
pub(crate) use crate::lang::types::{Constant, Integer, Literal};
pub(crate) use lengths::is_length_name;
pub(crate) use operations::{is_listable, is_untyped_pointer};

/// The calls of one test program.
#[derive(Debug, Clone)]
pub(crate) struct Api {
    /// The file that the program includes whole.
    pub unit: Compilation,
    /// Those that declare operations of other files, from the project's folder.
    pub headers: Vec<String>,
    pub operations: Vec<Operation>,
    pub classes: Vec<Class>,
    pub structs: Vec<Struct>,
    /// The chosen functions of which no call can be written, and why.
    pub left_out: Vec<(Place, String)>,
    /// In the order of `Driver::doubles`.
    pub doubles: Vec<StandIn>,
}

/// What is known of a double.
#[derive(Debug, Clone)]
pub(crate) struct StandIn {
    pub name: String,
    /// Whether a number is all that its caller gets from the real callee. A crash after any other may be the double's fault.
    pub is_faithful: bool,
    /// A built-in type that holds its result, if an input can choose that.
    pub spelt: String,
    /// What `focal_result` must meet.
    pub clauses: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Operation {
    pub function: Function,
    pub place: Place,
    pub callee: Callee,
    /// A method's object comes first.
    pub parameters: Vec<Parameter>,
    pub returns: Returns,
    /// The type of the result, as in a cast.
    pub returns_spelt: String,
    /// Whether it was chosen. The others only make, change and destroy arguments.
    pub is_target: bool,
    /// Whether code of another file may call it: it is not static, private or of a class that its file hides.
    pub is_public: bool,
    /// The header that declares it, if one does.
    pub header: Option<String>,
    /// Those that it, its macros and its callees in the same file name or spell, its own first.
    pub constants: Vec<Constant>,
    /// Whether it takes its strings and containers as temporaries, which the compiler tells.
    pub moves_arguments: bool,
    /// The names of the pointers that its record says are never null.
    pub never_null: Vec<String>,
    /// Whether its record says that one object may be two of its arguments.
    pub may_alias: bool,
    /// The place of each buffer that its record says may be another, and the place of that one.
    pub aliases: Vec<(usize, usize)>,
    /// The places of each `void *` that it seems only to keep or compare, as a container does its elements.
    pub items: Vec<usize>,
    /// The places of the references through which it may write.
    pub references: Vec<usize>,
    /// Whether it takes further arguments, of which it is given none.
    pub is_variadic: bool,
    pub stage: Option<Stage>,
    /// Whether it or its callees in the same unit name a variable that outlives the call.
    pub uses_globals: bool,
}

/// What a function does to the global variables that the chosen ones use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    SetsUp,
    TearsDown,
}

#[derive(Debug, Clone)]
pub(crate) enum Callee {
    /// A function or a static method, with its scopes.
    Function(String),
    /// The bare name, as after `->`.
    Method(String),
    /// Of the class that it returns. One that the compiler writes has the `function` and `place` of any of the class's.
    Constructor,
    /// C++'s `delete`.
    Delete,
    /// Sets the two fields of a window.
    Fields([String; 2]),
    /// Gives a double its next result. The place is in `doubles`. It has the `function` and `place` of a target.
    Double(usize),
    /// Takes its one argument, a variable, as an object of this class. It has the `function` and `place` of a target.
    /// It is not public if the class has makers, and is then used only while none of those has worked.
    Declare(usize),
    /// Makes an object of a class that is written to implement an interface. It has the `function` and `place` of a target.
    Fake(Fake),
}

#[derive(Debug, Clone)]
pub(crate) struct Fake {
    pub name: String,
    pub definition: String,
    /// Whether a number is all that its callers get. A crash with any other may be the fake's fault.
    pub is_faithful: bool,
}

/// A type whose values last from one call to the next. Mostly the project's own functions make them.
#[derive(Debug, Clone)]
pub(crate) struct Class {
    /// With no star and no qualifier. For a handle that is a typedef of a pointer, what it points to.
    pub spelt: String,
    /// How a pointer to it is spelt.
    pub pointer: String,
    /// Whether the unit knows its size.
    pub is_complete: bool,
    /// Whether it is a variable that points to its one base, as the head of a list does.
    pub is_slot: bool,
    /// Its place in `structs`, if its users declare it, or can learn of it only by its fields.
    pub fields: Option<usize>,
    /// The classes that a pointer to it converts to.
    pub bases: Vec<usize>,
    /// Whether it is made by `new` and ends by `delete`, and not by an operation.
    pub has_destructor: bool,
    /// Fields that a caller may be meant to fill between calls: each a `Buffer` of bytes, followed by its `Length`.
    pub windows: Vec<[Parameter; 2]>,
}

/// A struct or union with no maker, whose fields are made up one by one. It may reach itself through a pointer.
#[derive(Debug, Clone)]
pub(crate) struct Struct {
    pub spelt: String,
    /// Those that can be assigned, in order. Of a union, only the first.
    pub fields: Vec<Parameter>,
    /// The names of those that the project's functions set, which may therefore not take every value.
    pub written: Vec<String>,
}

/// A parameter, a field or an element.
#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    /// Empty if it has none.
    pub name: String,
    /// Its type as in a cast, with the project's typedefs, and with no reference and no outer `const`.
    /// An array parameter is a pointer. Empty if the type has no name.
    pub spelt: String,
    pub shape: Shape,
}

/// Each `of` is the place of another parameter, or field, of the same list.
#[derive(Debug, Clone)]
pub(crate) enum Shape {
    Bool,
    Integer(Integer),
    Real {
        bits: u32,
    },
    /// An enum, or an integer that takes one of a family of macros. Flags may be joined by `|`.
    Choice {
        names: Vec<(String, i128)>,
        is_flags: bool,
    },
    /// A terminated string with no length beside it, which the callee only reads.
    Text,
    /// A pointer to elements: data, an out-parameter, or one made-up struct. `void *` has bytes.
    Buffer {
        element: Box<Parameter>,
        is_const: bool,
        extent: Extent,
    },
    /// A field that is an array.
    Array {
        element: Box<Parameter>,
        length: usize,
    },
    /// How many elements a `Buffer` has, times `scale`: 8 for a count of bits, a size for a count of bytes.
    Length {
        of: usize,
        integer: Integer,
        scale: u32,
    },
    /// A pointer to that number, which the callee may change. The element is the integer.
    LengthPointer {
        of: usize,
        element: Box<Parameter>,
    },
    /// A pointer just past the last element of a `Buffer`.
    End {
        of: usize,
    },
    /// By value, or by reference in C++. The place is in `structs`.
    Struct(usize),
    /// The place is in `classes`.
    Object {
        class: usize,
        passing: Passing,
        role: Role,
    },
    /// A `FILE *`.
    Stream,
    /// A pointer to a function, or a `std::function`. Its parameters have only their `spelt`, references included.
    Callback {
        parameters: Vec<String>,
        returns: Box<Parameter>,
    },
    /// A `std::string` or a `std::string_view`, by value or by reference. A pointer to one is a `Buffer` of `One`.
    String,
    /// A `std::stringstream`.
    Iostream,
    /// No argument, but what the file holds whose path is at `of`. With no bytes, no file is written. These come last.
    Contents {
        of: usize,
    },
    /// A standard container, with each element inserted at its end.
    Container(Box<Parameter>),
    Optional(Box<Parameter>),
    /// A smart pointer to a new element.
    Owner(Box<Parameter>),
    /// A field that the function of this name sets up, given its address.
    Initialized(String),
    /// An expression that is always passed: a null pointer, `T{}`, or what callers all pass, such as `sizeof(z_stream)`.
    Fixed(String),
    /// A callback's result of `void`, or a field that is left as it starts.
    Nothing,
}

/// How many elements a buffer has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    One,
    /// An array parameter's bound, or what an annotation or a record states.
    Exactly(usize),
    /// A `Length`, `LengthPointer` or `End` says. It is stated if an annotation, a bound or a record says so, and else guessed from names.
    Counted {
        is_stated: bool,
    },
    /// It is given plenty, and an access past that is no finding.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passing {
    /// Also a method's object.
    Pointer,
    /// By value or by reference, so the call has `*object`.
    Value,
    /// As `std::move(*object)`.
    Moved,
    /// In a new smart pointer.
    Owned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Reads,
    Changes,
    /// The callee takes it over or ends it, so the caller may not use it again.
    Destroys,
    /// The caller gives zeroed room for one, and the callee makes it there.
    Initializes,
    /// The caller gives the address of a pointer, and the callee stores a new one there.
    Receives,
}

#[derive(Debug, Clone)]
pub(crate) enum Returns {
    Nothing,
    /// `Bool`, `Integer`, `Real` or `Choice`. `success` is how a maker says that it worked.
    Number {
        shape: Shape,
        success: Success,
    },
    /// A terminated string.
    Text,
    /// A `std::string` or a `std::string_view`.
    String,
    /// A standard container, with its element if that is a number or a string and they have an order.
    Container(Option<Shape>),
    /// A value with numbers or strings in it. Each has what is written after the value to read it.
    Parts(Vec<(String, Shape)>),
    /// A pointer that is none of the others.
    Pointer,
    /// A pointer, which the caller owns if the function made it, or by `Value` a new object. A constructor gives a `Value`.
    /// A reference is `Other`.
    Object {
        class: usize,
        passing: Passing,
    },
    /// A `std::unique_ptr`, which is released.
    Unique {
        class: usize,
    },
    /// A `std::shared_ptr`, which is kept.
    Shared {
        class: usize,
    },
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Success {
    Zero,
    NotZero,
    NotNegative,
}
