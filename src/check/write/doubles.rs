//! The files that give written tests their doubles. They work as those of `program::doubles` do, and come from the driver's.

use std::collections::BTreeMap;

use super::suite::Suite;
use crate::base::error::{Error, Result};
use crate::check::program::{Folder, doubles, makefile};
use crate::compile::Compilation;

const SUPPORT: [(&str, &str); 2] = [
    ("focal_doubles.h", include_str!("../program/templates/focal_doubles.h")),
    ("focal_test_doubles.c", include_str!("templates/focal_test_doubles.c")),
];

pub(super) struct Doubles {
    /// Each is `OLD=NEW`, for the symbols of the tests and of the project's code.
    pub renames: Vec<String>,
    /// The linker's flags that give the new names to the doubles.
    pub aliases: Vec<String>,
    /// For each other unit that has doubles after it, the source that is compiled in its place.
    pub wrappers: BTreeMap<String, String>,
}

/// What the driver has after a unit.
fn ending(suite: &Suite, unit: &Compilation) -> Result<Option<String>> {
    let path = suite.driver.folder.join("support").join(doubles::ending_name(unit));
    if !path.exists() {
        return Ok(None);
    }
    std::fs::read_to_string(&path).map(Some).map_err(Error::io("read", &path))
}

impl Doubles {
    /// The line that follows the unit in a file of tests.
    pub fn inclusion(suite: &Suite) -> String {
        format!("#include \"support/{}_doubles.h\"", suite.name)
    }

    pub fn flags() -> Vec<&'static str> {
        [&doubles::FLAGS[..], &["-fno-lto"]].concat()
    }

    /// `support` gains the C files to link, without their extension.
    pub fn write(folder: &mut Folder, suite: &Suite, support: &mut Vec<String>) -> Result<Self> {
        let (name, driver) = (&suite.name, suite.driver);
        for (file, text) in SUPPORT.into_iter().chain(doubles::RESULTS) {
            folder.write(&format!("support/{file}"), text)?;
            support.extend(file.strip_suffix(".c").map(Into::into));
        }
        let own = ending(suite, &driver.target.api.unit)?.unwrap_or_default();
        folder.write(&format!("support/{name}_doubles.h"), &format!("{own}\n#include \"focal_results.h\"\n"))?;

        let mut wrappers = BTreeMap::new();
        for unit in suite.others() {
            let Some(ending) = ending(suite, unit)? else { continue };
            let file =
                format!("support/{name}_doubles_{}.{}", wrappers.len() + 1, if unit.is_cpp() { "cc" } else { "c" });
            folder.write(&file, &format!("#include \"{}\"\n\n{ending}", unit.unit))?;
            wrappers.insert(unit.unit.clone(), file);
        }

        let numbers = || 0..driver.doubles.len();
        let mut table =
            String::from("/* The doubles of the tests. Written by focal. */\n#include \"focal_doubles.h\"\n\n");
        table.extend(numbers().map(|at| format!("extern struct focal_double focal_double_{at}_state;\n")));
        table += "\nstruct focal_double *const focal_doubles[] = {\n";
        table.extend(numbers().map(|at| format!("    &focal_double_{at}_state,\n")));
        folder.write(&format!("support/{name}_doubles.c"), &(table + "    0,\n};\n"))?;
        support.push(format!("{name}_doubles"));

        let renames = driver.doubles.iter().zip(numbers()).map(|(it, at)| format!("{}=focal_double_{at}", it.symbol));
        let aliases = numbers().map(|at| format!("-Wl,--defsym=focal_double_{at}=focal_double_{at}_body"));
        Ok(Self { renames: renames.collect(), aliases: aliases.collect(), wrappers })
    }

    /// What follows the command that compiles an object, in a Makefile.
    pub fn renaming(&self) -> Result<String> {
        let mut command = String::from(" && $(OBJCOPY)");
        for rename in &self.renames {
            command += &format!(" --redefine-sym {}", makefile::word(rename)?);
        }
        Ok(command + " $@")
    }
}
