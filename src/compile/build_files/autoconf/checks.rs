//! Autoconf's checks for headers, functions, declarations and sizes.

use super::super::checks::size_of;
use super::super::truth::{Truth, Word};
use super::{Script, is_in_word};

/// What every `configure` checks for unasked.
const USUAL_HEADERS: &str = "stdio.h stdlib.h string.h inttypes.h stdint.h strings.h sys/stat.h sys/types.h unistd.h";

/// As it ends a macro's name.
fn capitals(name: &str) -> String {
    name.trim().replace('*', "P").replace(|letter| !is_in_word(letter), "_").to_ascii_uppercase()
}

/// The headers that a check's own lines include.
fn included(lines: &str) -> Vec<&str> {
    let written = lines.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    written.chain(USUAL_HEADERS.split(' ')).collect()
}

fn truth_of(answer: Option<bool>) -> Truth {
    answer.map_or(Truth::Unknown, |holds| Truth::Always.that(holds))
}

impl Script<'_, '_> {
    /// Makes a check's definitions and gives its outcome, or `None` for another macro.
    pub(super) fn check(&mut self, name: &str, arguments: &[&str], when: Truth) -> Option<Truth> {
        let (checks, argument) = (self.reader.checks, |at: usize| arguments.get(at).copied().unwrap_or_default());
        let items = || argument(0).split(',').map(|it| it.trim().trim_matches(['[', ']']));
        let has = |symbol: &str| {
            let present: Vec<_> =
                included(argument(3)).into_iter().filter(|it| checks.has_headers(&[it]) == Some(true)).collect();
            truth_of(checks.has_symbol(symbol, &present))
        };
        Some(match name.trim_end_matches("_ONCE") {
            "AC_INIT" => self.headers(USUAL_HEADERS, when),
            "AC_CHECK_SIZEOF" => {
                let size = size_of(argument(0), self.reader.target)?.to_string();
                self.define(&format!("SIZEOF_{}", capitals(argument(0))), &size, when);
                Truth::Unknown
            }
            "AC_CHECK_HEADERS" => self.headers(argument(0), when),
            "AC_CHECK_HEADER" => truth_of(checks.has_headers(&[argument(0)])),
            // One that the C library lacks may be another's.
            "AC_CHECK_FUNC" => truth_of(checks.has_function(argument(0))).max(Truth::Unknown),
            "AC_CHECK_FUNCS" | "AC_REPLACE_FUNCS" => {
                let names = argument(0).split_whitespace();
                self.each("HAVE_", names, when, |it| truth_of(checks.has_function(it)).max(Truth::Unknown))
            }
            "AC_CHECK_DECLS" => self.each("HAVE_DECL_", items(), when, has),
            "AC_CHECK_TYPES" | "AC_CHECK_MEMBERS" => {
                self.each("HAVE_", items(), when, |it| has(it.rsplit([' ', '.']).next().unwrap_or(it)))
            }
            _ => return None,
        })
    }

    fn headers(&mut self, names: &str, when: Truth) -> Truth {
        let checks = self.reader.checks;
        for name in names.split_whitespace().take_while(|_| self.reader.spend(1)) {
            let answer =
                checks.has_headers(&[name]).map(|has| Word::new(if has { "yes" } else { "no" }, Truth::Always));
            let variable = format!("ac_cv_header_{}", name.replace(|letter| !is_in_word(letter), "_"));
            self.set(&variable, answer.unwrap_or_else(Word::unknown), when);
        }
        self.each("HAVE_", names.split_whitespace(), when, |it| truth_of(checks.has_headers(&[it])))
    }

    /// Defines a macro for each name that passes a check, and gives the outcome if all have the same.
    fn each<'t>(
        &mut self,
        start: &str,
        names: impl Iterator<Item = &'t str>,
        when: Truth,
        check: impl Fn(&str) -> Truth,
    ) -> Truth {
        let mut all = None;
        for name in names.take_while(|_| self.reader.spend(1)) {
            let found = check(name);
            self.define(&format!("{start}{}", capitals(name)), "1", when.min(found));
            all = Some(if all.is_none_or(|so_far| so_far == found) { found } else { Truth::Unknown });
        }
        all.unwrap_or(Truth::Unknown)
    }
}
