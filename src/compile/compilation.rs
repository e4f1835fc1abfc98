//! How to compile a test of one function.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::source;

/// How to compile a test of one function. Paths are relative to the project.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Compilation {
    /// The language that the function is compiled as.
    pub language: String,
    /// The file to compile for its definition: its own, or one that includes the header that it is in.
    pub unit: String,
    /// The header that declares it, if one does.
    pub header: Option<String>,
    /// The lines that a test starts with to see that declaration, in order.
    pub includes: Vec<String>,
    /// The compiler's flags, for a command that runs in the project's folder.
    pub flags: Vec<String>,
    /// Whether focal worked those out, for want of a compile database.
    pub flags_are_inferred: bool,
    /// The language standard, such as `gnu11`.
    pub standard: Option<String>,
    /// The test framework that the project uses, such as `GoogleTest`.
    pub test_framework: Option<String>,
    /// The project's flags that are not in `flags`, since they are not known to be harmless.
    #[serde(skip)]
    pub(crate) left_out: Vec<String>,
}

impl Compilation {
    pub(crate) fn is_cpp(&self) -> bool {
        self.language == "cpp"
    }

    pub(crate) fn is_assembly(&self) -> bool {
        is_assembly(&self.unit)
    }
}

pub(crate) fn is_assembly(path: &str) -> bool {
    matches!(source::extension_of(path), "s" | "S" | "sx")
}
