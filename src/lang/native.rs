//! What a test program needs to know of a language whose files are compiled and linked.

use super::Function;
use super::types::{Types, Usage};
use crate::compile::Compilation;

/// What kind of value a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Number,
    /// A pointer to characters.
    Text,
    Pointer,
    FunctionPointer,
    /// Anything else.
    Value,
}

#[derive(Debug, Clone)]
pub(crate) struct Parameter {
    /// As it is written in the function's namespace, outside any class.
    pub type_name: String,
    pub shape: Shape,
}

/// The object that a call needs or makes. Each names its class.
#[derive(Debug, Clone)]
pub(crate) enum Receiver {
    None,
    Constructed(String),
    Object { class: String, is_const: bool, is_temporary: bool, constructor: Vec<Parameter> },
}

/// How a call of a function is written.
#[derive(Debug, Clone)]
pub(crate) struct Invocation {
    /// Those to write it in, outermost first.
    pub namespaces: Vec<String>,
    /// The names that must stand for types.
    pub template_parameters: Vec<String>,
    /// With its class.
    pub callee: String,
    pub receiver: Receiver,
    pub parameters: Vec<Parameter>,
}

/// The macros that a unit's conditionals test and nothing defines.
#[derive(Debug, Default)]
pub(crate) struct Switches {
    /// Named after the target system.
    pub native: Vec<String>,
    pub neutral: Vec<String>,
}

pub(crate) trait Native {
    /// Why no test can be compiled of it as the project is read now, if none can.
    fn obstacle(&self, function: Function) -> Option<String>;

    /// Absent for what no code outside its own function can name.
    fn invocation(&self, function: Function) -> Option<Invocation>;

    /// The units that may define what the linker calls `symbol`, once demangled, for a test of `subject`. Best first.
    fn units_defining(&self, symbol: &str, subject: Function) -> Vec<Definer>;

    /// Those whose definition would take the place of a weak one or the system's. A test's does not count.
    fn units_overriding(&self, symbol: &str, subject: Function) -> Vec<Definer>;

    /// The assembly files that may define it, and whether they name it. If not, a macro may spell it.
    fn assembly_defining(&self, symbol: &str) -> (Vec<String>, bool);

    /// Whether some file seems to have a body for it.
    fn defines_function(&self, symbol: &str) -> bool;

    /// As a declaration of the C function spells it.
    fn result_type(&self, name: &str) -> Option<String>;

    /// For a function in a header: other units that include it, and then the header by itself.
    fn other_compilations(&self, function: Function) -> Vec<Compilation>;

    fn unit_compilation(&self, unit: &str) -> Option<Compilation>;
    fn is_variable(&self, symbol: &str) -> bool;
    fn switches(&self, compilation: &Compilation) -> Switches;

    /// Lends `work` the declarations of the unit that the function is compiled in, unless that cannot be read.
    fn with_types(&self, function: Function, work: &mut dyn FnMut(&dyn Types));

    /// `functions` share one unit.
    fn usages(&self, functions: &[Function]) -> Vec<Usage>;

    /// Whether a function from outside the project is known to touch nothing but the program's own memory.
    fn is_contained(&self, external: &str) -> bool;
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Definer {
    pub unit: String,
    /// The definition is in a header, where C's `inline` gives the linker none.
    pub is_inline: bool,
}
