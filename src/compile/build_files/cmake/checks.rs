//! CMake's checks for headers, symbols, functions, members, sizes and packages.

use super::super::checks::size_of;
use super::super::truth::{Truth, UNKNOWN, Word};
use super::Cmake;
use crate::base::words::listed;

/// Common packages, each with a header that is there if it is.
const PACKAGES: [(&str, &str); 9] = [
    ("Threads", "pthread.h"),
    ("ZLIB", "zlib.h"),
    ("BZip2", "bzlib.h"),
    ("LibLZMA", "lzma.h"),
    ("OpenSSL", "openssl/ssl.h"),
    ("Iconv", "iconv.h"),
    ("EXPAT", "expat.h"),
    ("PNG", "png.h"),
    ("JPEG", "jpeglib.h"),
];

impl Cmake<'_> {
    /// A package that is not among the system's files may still be found elsewhere.
    pub(super) fn find_package(&mut self, name: &str) {
        let header = PACKAGES.iter().find(|package| package.0 == name).map(|package| package.1);
        if header.and_then(|header| self.reader.checks.has_headers(&[header])) == Some(true) {
            for name in [name, &name.to_ascii_uppercase()] {
                self.set_default(&format!("{name}_FOUND"), vec![Word::new("TRUE", Truth::ByDefault)]);
            }
        }
    }

    /// Gives `None` for another command, and for a check whose result cannot be told.
    pub(super) fn check_command(&mut self, command: &str, words: &[Word]) -> Option<()> {
        if !command.starts_with("check_") || words.iter().any(|word| word.truth == Truth::Unknown) {
            return None;
        }
        let texts: Vec<_> = words.iter().filter(|word| word.is_live()).map(|word| word.text.as_str()).collect();
        let checks = self.reader.checks;
        let (answer, result) = match (command, &texts[..]) {
            ("check_include_file" | "check_include_file_cxx", [header, result]) => {
                (checks.has_headers(&[header])?, result)
            }
            ("check_include_files", [headers @ .., result]) if !headers.contains(&"LANGUAGE") => {
                (checks.has_headers(headers)?, result)
            }
            ("check_symbol_exists" | "check_cxx_symbol_exists", [symbol, headers @ .., result]) => {
                (checks.has_symbol(symbol, headers)?, result)
            }
            ("check_struct_has_member", [_, member, headers @ .., result]) if !headers.contains(&"LANGUAGE") => {
                (checks.has_symbol(member, headers)?, result)
            }
            ("check_type_size", [name, result, ..]) => {
                let is_declared = || {
                    let extra = self.stored("CMAKE_EXTRA_INCLUDE_FILES").unwrap_or_default();
                    let extra = extra.iter().filter(|it| it.truth > Truth::Unknown).map(|it| it.text.as_str());
                    let headers: Vec<_> = extra.chain(["sys/types.h", "stdint.h"]).collect();
                    checks.has_symbol(name.trim_start_matches("struct "), &headers) == Some(true)
                };
                let size = size_of(name, self.reader.target).map(|size| size.to_string());
                let size = size.or_else(|| is_declared().then(|| UNKNOWN.into()))?;
                self.set_default(result, vec![Word::new(size, Truth::Always)]);
                self.set_default(&format!("HAVE_{result}"), vec![Word::new("TRUE", Truth::Always)]);
                return Some(());
            }
            ("check_c_source_compiles" | "check_cxx_source_compiles", [program @ .., result])
                if !program.contains(&"FAIL_REGEX") =>
            {
                (checks.compiles(&program.join(";"))?, result)
            }
            ("check_function_exists", [name, result]) => (checks.has_function(name)?, result),
            // Where the C library has taken these libraries in, it stands for them.
            ("check_library_exists", [library, name, .., result])
                if listed("c dl pthread rt util", library) && checks.has_function(name)? =>
            {
                (true, result)
            }
            _ => return None,
        };
        let is_given =
            |name| self.stored(name).unwrap_or_default().iter().any(|it| it.is_live() && !it.text.is_empty());
        let elsewhere =
            if command == "check_function_exists" { "CMAKE_REQUIRED_LIBRARIES" } else { "CMAKE_REQUIRED_INCLUDES" };
        if !answer && is_given(elsewhere) {
            return None;
        }
        self.set_default(result, vec![Word::new(if answer { "1" } else { "" }, Truth::Always)]);
        Some(())
    }
}
