//! Writes a suite into a folder, with what make and CMake need to build it.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::doubles::Doubles;
use super::suite::Suite;
use crate::base::error::{Error, Result};
use crate::check::generate::script::literal;
use crate::check::program::{Folder, makefile, text};
use crate::compile::Compilation;

const SUPPORT: [(&str, &str); 6] = [
    ("common.mk", include_str!("../program/templates/common.mk")),
    ("focal_test.h", include_str!("templates/focal_test.h")),
    ("focal_test.c", include_str!("templates/focal_test.c")),
    ("focal_expect.h", include_str!("templates/focal_expect.h")),
    ("tests.mk", include_str!("templates/tests.mk")),
    ("tests.cmake", include_str!("templates/tests.cmake")),
];

const ALLOCATOR: &str =
    concat!(include_str!("templates/focal_test_allocator.c"), "\n", include_str!("../generate/runtime/allocator.h"));

/// Once a function is inlined in its test, a compiler may leave out an allocation that is meant to fail.
const REAL_ALLOCATIONS: [&str; 4] =
    ["-fno-builtin-malloc", "-fno-builtin-calloc", "-fno-builtin-realloc", "-fno-builtin-strdup"];

/// What one program is built from.
struct Parts<'p> {
    suite: &'p Suite<'p>,
    /// These two follow the file as it is, which the user may have changed.
    includes_unit: bool,
    has_known_failures: bool,
    /// The C files in `support/`, without their extension.
    support: Vec<String>,
    adapter: Option<&'static str>,
    doubles: Option<Doubles>,
}

/// The way from the folder to the project.
fn project(root: &Path, folder: &Path) -> String {
    let shared = root.iter().zip(folder).take_while(|(left, right)| left == right).count();
    let path: PathBuf = folder.iter().skip(shared).map(|_| "..".as_ref()).chain(root.iter().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().into_owned() }
}

pub(super) fn write(folder: &mut Folder, root: &Path, suite: &Suite) -> Result<()> {
    let project = project(&root.canonicalize().map_err(Error::io("find", root))?, &folder.path);
    let values = json!({ "project": makefile::escaped(&project)? });
    folder.offer("Makefile", &text::render(include_str!("templates/Makefile.jinja"), &values)?)?;
    folder.offer("CMakeLists.txt", include_str!("templates/CMakeLists.txt"))?;
    // A project may ignore every Makefile, as one that CMake makes.
    folder.offer(".gitignore", "/build/\n!/Makefile\n!/support/*\n")?;
    for (name, text) in SUPPORT {
        folder.write(&format!("support/{name}"), text)?;
    }
    folder.offer(&suite.file_name(), &suite.source().text)?;
    let written = String::from_utf8_lossy(&folder.read(&suite.file_name())?.unwrap_or_default()).into_owned();
    let (includes_unit, has_known_failures) =
        (written.contains(&suite.inclusion()), written.contains("KNOWN_FAILURE("));
    let mut parts =
        Parts { suite, includes_unit, has_known_failures, support: Vec::new(), adapter: None, doubles: None };
    if written.contains(&Doubles::inclusion(suite)) {
        parts.doubles = Some(Doubles::write(folder, suite, &mut parts.support)?);
    }
    if written.contains("focal_fail_allocation") {
        folder.write("support/focal_test_allocator.c", ALLOCATOR)?;
        parts.support.push("focal_test_allocator".into());
    }
    if let Some((name, text)) = suite.framework.as_ref().map(|it| it.adapter()) {
        folder.write(&format!("support/{name}"), &text)?;
        parts.adapter = Some(name);
    }
    let rules = parts.make_rules()?;
    let has_assembly = rules.contains("support/foreign_assembly.h");
    if has_assembly {
        folder.write("support/foreign_assembly.h", include_str!("../program/templates/foreign_assembly.h"))?;
    }
    if has_assembly || !suite.driver.stubs.is_empty() {
        folder.write(&format!("support/{}_stubs.c", suite.name), &stubs(suite))?;
        parts.support.push(format!("{}_stubs", suite.name));
    }
    folder.write(&format!("support/{}.mk", suite.name), &parts.make_rules()?)?;
    folder.write(&format!("support/{}.cmake", suite.name), &parts.cmake_call(&project))
}

fn stubs(suite: &Suite) -> String {
    let mut text = String::from(
        "/* What the code names, and focal found no definition of. Any other takes its place. Written by focal. */\n\
         #include <stdio.h>\n#include <stdlib.h>\n\n\
         static void reached(const char *name) {\n    fprintf(stderr, \"%s is only a stub\\n\", name);\n    abort();\n}\n\n\
         __attribute__((weak)) void focal_assembly_reached(void) { reached(\"assembly for another processor\"); }\n",
    );
    for (stub, number) in suite.driver.stubs.iter().zip(1..) {
        let [symbol, name] = [&stub.symbol, &stub.name].map(|it| literal::text(it.as_bytes()));
        text += &if stub.is_variable {
            format!("\n__attribute__((weak, aligned(64))) char stub_{number}[1 << 16] __asm__({symbol});\n")
        } else {
            format!(
                "\n__attribute__((weak)) void stub_{number}(void) __asm__({symbol});\nvoid stub_{number}(void) {{ reached({name}); }}\n"
            )
        };
    }
    text
}

/// An argument of a CMake command, which stays one item of a list.
fn quoted(text: &str) -> String {
    let escape = |it: char| if "\\\"$;".contains(it) { format!("\\{it}") } else { it.into() };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

impl Parts<'_> {
    fn links_unit(&self) -> bool {
        !self.includes_unit && self.suite.driver.lone_header.is_none()
    }

    fn make_rules(&self) -> Result<String> {
        let Self { suite, doubles, .. } = self;
        let (name, unit, file) = (&suite.name, &suite.driver.target.api.unit, suite.file_name());
        let mut folders = String::new();
        for folder in suite.framework.iter().flat_map(|it| &it.folders) {
            folders += &format!(" -I{}", makefile::path(folder)?);
        }
        let access = if self.includes_unit && unit.is_cpp() { " -fno-access-control" } else { "" };
        let (flags, after) = match doubles {
            Some(doubles) => (format!(" {}", Doubles::flags().join(" ")), doubles.renaming()?),
            None => Default::default(),
        };
        let compiler = format!("{} {}", makefile::compiler(unit)?, REAL_ALLOCATIONS.join(" "));
        let command =
            format!("{compiler}{access}{folders}{flags} -iquote $(ROOT) $(TEST_FLAGS) {file} $(TO_OBJECT){after}");
        // Each has its name, what it depends on, and its command.
        let mut objects = vec![(format!("{name}.o"), format!("{file} support/{name}.mk "), command)];
        for it in self.links_unit().then_some(unit).into_iter().chain(suite.others()) {
            let command = match doubles.as_ref().and_then(|doubles| doubles.wrappers.get(&it.unit)) {
                Some(wrapper) => format!("{} -iquote $(ROOT) {wrapper}", makefile::compiler(it)?),
                None => makefile::command(it)?,
            };
            let command = format!("{command}{flags} -w $(TO_OBJECT){after}");
            objects.push(match doubles {
                Some(_) => (format!("{name}-{}", makefile::object(it)), format!("support/{name}.mk "), command),
                None => (makefile::object(it), String::new(), command),
            });
        }
        let mut is_cpp = unit.is_cpp() || suite.others().any(Compilation::is_cpp);
        if let Some((framework, adapter)) = suite.framework.as_ref().zip(self.adapter) {
            let compiler = if adapter.ends_with(".c") { "$(COMPILE_C)" } else { "$(COMPILE_CXX)" };
            is_cpp |= !adapter.ends_with(".c");
            let adapter = format!("support/{adapter}");
            let stem = framework.kind.name();
            objects.push((
                format!("{stem}-adapter.o"),
                format!("{adapter} "),
                format!("{compiler}{folders} -w {adapter} $(TO_OBJECT)"),
            ));
            for source in &framework.sources {
                let command = format!(
                    "{compiler}{folders} -DCATCH_AMALGAMATED_CUSTOM_MAIN -w {} $(TO_OBJECT)",
                    makefile::path(source)?
                );
                objects.push((format!("{stem}.o"), String::new(), command));
            }
        }
        let names = objects.iter().map(|it| it.0.clone()).chain(self.support.iter().map(|it| format!("{it}.o")));
        let names: String = names.map(|it| format!(" \\\n    $(OUT)/{it}")).collect();
        let linker = if is_cpp { "$(CXX) $(CFLAGS) $(CXXFLAGS)" } else { "$(CC) $(CFLAGS)" };
        let libraries = suite.framework.as_ref().map_or("", |it| it.libraries);
        let aliases: String = doubles.iter().flat_map(|it| &it.aliases).map(|it| format!(" {it}")).collect();
        let mut text = format!(
            "# Written by focal. Change ../Makefile instead.\nPROGRAMS += $(OUT)/{name}\n\n$(OUT)/{name}: $(SUPPORT_OBJECTS){names}\n\
             \t{linker} $(LINK_FLAGS){aliases} $^ {libraries} $(LDLIBS) -pthread -lm -ldl -o $@\n"
        );
        // Another program may have the same object.
        for (object, needs, command) in objects {
            text += &format!(
                "\nifndef HAS_{object}\nHAS_{object} := 1\n$(OUT)/{object}: {needs}| $(OUT)\n\t{command}\nendif\n"
            );
        }
        Ok(text)
    }

    fn cmake_call(&self, project: &str) -> String {
        let (suite, unit) = (self.suite, &self.suite.driver.target.api.unit);
        let mut sources: Vec<_> = self.support.iter().map(|it| format!("support/{it}.c")).collect();
        sources.extend(self.adapter.map(|it| format!("support/{it}")));
        let has_cpp = unit.is_cpp() || sources.iter().any(|it| it.ends_with(".cc"));
        let languages = if has_cpp { "enable_language(CXX)\n" } else { "" };
        let with_prefix = |prefixes: &[&str]| -> Vec<String> {
            let values = unit.flags.iter().filter_map(|flag| prefixes.iter().find_map(|it| flag.strip_prefix(it)));
            values.filter(|it| !it.is_empty() && !Path::new(it).has_root()).map(Into::into).collect()
        };
        let mut options: Vec<_> =
            unit.flags.iter().filter(|it| *it == "-fgnu89-inline" && self.includes_unit).cloned().collect();
        options.extend(
            (self.includes_unit && unit.is_cpp()).then(|| "$<$<COMPILE_LANGUAGE:CXX>:-fno-access-control>".into()),
        );
        options.extend(REAL_ALLOCATIONS.map(Into::into));
        options.extend(self.doubles.iter().flat_map(|_| Doubles::flags()).map(Into::into));
        let mut lists = vec![
            ("PROJECT", vec![project.into()]),
            ("UNIT", vec![unit.unit.clone()]),
            ("TESTS", vec![suite.file_name()]),
            ("SUPPORT", sources),
            ("NEEDS", suite.others().map(|it| it.unit.clone()).collect()),
            ("FOLDERS", with_prefix(&["-I", "-iquote", "-isystem"])),
            ("DEFINITIONS", with_prefix(&["-D"])),
            ("OPTIONS", options),
        ];
        if let Some(doubles) = &self.doubles {
            let wrapper =
                |it: &Compilation| doubles.wrappers.get(&it.unit).cloned().unwrap_or(format!("{project}/{}", it.unit));
            lists.extend([
                ("RENAMES", doubles.renames.clone()),
                ("ALIASES", doubles.aliases.clone()),
                ("WRAPPERS", suite.others().map(wrapper).collect()),
            ]);
        }
        if let Some(framework) = &suite.framework {
            let (package, targets) = framework.kind.in_cmake();
            lists.extend([
                ("PACKAGE", vec![package.into()]),
                ("FRAMEWORK_TARGETS", targets.split(' ').map(Into::into).collect()),
                ("FRAMEWORK_SOURCES", framework.sources.clone()),
                ("FRAMEWORK_FOLDERS", framework.folders.clone()),
            ]);
        }
        let mut text =
            format!("# Written by focal. Change ../CMakeLists.txt instead.\n{languages}focal_add_tests({}", suite.name);
        text += match (self.includes_unit, self.links_unit()) {
            (true, _) => " INCLUDES_UNIT",
            (false, false) => " NEEDS_NO_UNIT",
            (false, true) => "",
        };
        text += if self.has_known_failures { " HAS_KNOWN_FAILURES" } else { "" };
        for (key, values) in lists.into_iter().filter(|it| !it.1.is_empty()) {
            text += &format!("\n    {key} {}", Vec::from_iter(values.iter().map(|it| quoted(it))).join(" "));
        }
        text + ")\n"
    }
}
