//! Makes C and C++ one of the project's families of languages.

use rayon::prelude::*;

use super::files::{self, Files};
use super::outline;
use super::workspace::Workspace;
use crate::base::source::{SourceFile, extension_of};
use crate::base::words::identifiers;
use crate::compile::Flags;
use crate::lang::family::{Family, Input};
use crate::lang::{FrontEnd, Outline, Passing};

/// A file with no telling name may be a header up to this size.
const MAX_UNNAMED_BYTES: u64 = 1 << 20;

pub(in crate::lang) struct C;

pub(super) fn is_source(path: &str, flags: &Flags) -> bool {
    files::is_source(path) || flags.is_compiled(path) && !path.ends_with(['S', 's'])
}

/// Whether a `.def` file is a module definition, and no list for the preprocessor.
fn is_for_linker(path: &str, text: &str) -> bool {
    let is_statement = |line: &str| {
        matches!(line.split_whitespace().next(), Some("EXPORTS" | "LIBRARY" | "IMPORTS" | "NAME"))
            && !line.contains(['(', ','])
    };
    extension_of(path).eq_ignore_ascii_case("def") && text.lines().any(is_statement)
}

impl Family for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn includes_any_file(&self) -> bool {
        true
    }

    /// A unit that is left out of the project can answer nothing.
    fn reads(&self, file: &SourceFile, flags: &Flags) -> bool {
        if is_source(&file.path, flags) {
            return !(file.include_only && files::is_unit(&file.path));
        }
        files::may_be_header(&file.path) && file.size < MAX_UNNAMED_BYTES
    }

    /// Empty for a file that has neither the name of C or C++ nor a directive.
    fn outline(&self, path: &str, text: &str, flags: &Flags) -> Outline {
        let is_directive =
            |line: &str| ["#include", "#define", "#pragma", "#ifndef"].iter().any(|it| line.starts_with(it));
        if !is_source(path, flags) && !text.lines().any(is_directive) {
            return Outline::default();
        }
        if is_for_linker(path, text) {
            return Outline::default();
        }
        let (outline, keys) = outline::outline(text);
        Outline { keys, summary: postcard::to_stdvec(&outline).unwrap_or_default() }
    }

    fn open<'t>(&'static self, input: Input<'t>, outlines: &[Option<&Outline>]) -> Box<dyn FrontEnd + 't> {
        let Input { tree, flags, target, catalog } = input;
        let decode = |(file, outline): (&SourceFile, &Option<&Outline>)| {
            postcard::from_bytes(&outline.filter(|_| self.reads(file, flags))?.summary).ok()
        };
        let outlines = tree.files.par_iter().zip(outlines).map(decode).collect();
        Box::new(Workspace::new(Files::new(tree, flags, target, outlines, catalog.into())))
    }

    fn passing(&self, type_text: &str) -> Passing {
        Passing {
            is_read_only: identifiers(type_text).any(|word| word == "const"),
            is_output: type_text.matches('*').count() > 1,
        }
    }
}
