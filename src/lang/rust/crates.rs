//! The tree of modules: a file's children and parent, the root of its crate, and the workspace's other crates.

use crate::base::source::{folder_of, folders_above, joined, name_of, shared_folders};
use crate::base::words::listed;
use crate::lang::modular::language::Surroundings;

/// The tag of a file that may be the root of a library.
pub(super) const LIBRARY: &str = "library";

const MAX_NESTING: usize = 32;

/// The tag of a file that declares a module of this name.
pub(super) fn declaring(module: &str) -> String {
    format!("mod {module}")
}

fn stem(file: &str) -> &str {
    file.strip_suffix(".rs").unwrap_or(file)
}

fn has_file(stem: &str, project: &dyn Surroundings) -> bool {
    project.has_file(&format!("{stem}.rs"))
}

/// Where the files of a module's children may be. Those of a crate's root are beside it, whatever its name.
fn folders_of(module: &str) -> Vec<&str> {
    if listed("mod lib main", name_of(module)) { vec![folder_of(module)] } else { vec![module, folder_of(module)] }
}

fn child(module: &str, name: &str, project: &dyn Surroundings) -> Option<String> {
    let paths = folders_of(module).into_iter().map(|folder| joined(folder, name));
    paths.flat_map(|path| [joined(&path, "mod"), path]).find(|path| has_file(path, project))
}

fn parent(module: &str, project: &dyn Surroundings) -> Option<String> {
    let named = module.strip_suffix("/mod").unwrap_or(module);
    let declarers = project.tagged(&declaring(name_of(named))).into_iter().map(stem);
    let is_above = |it: &&str| *it != module && folders_above(named).any(|folder| folders_of(it).contains(&folder));
    // Of those beside it, only a root can declare it, and a library's is likelier than a program's.
    let likelihood = |it: &&str| {
        (
            folders_of(it).contains(&folder_of(named)),
            *it == folder_of(named),
            listed("mod lib", name_of(it)),
            name_of(it) == "main",
        )
    };
    declarers.filter(is_above).max_by_key(likelihood).map(Into::into)
}

fn root(module: &str, project: &dyn Surroundings) -> String {
    let above = std::iter::successors(Some(module.to_owned()), |it| parent(it, project));
    let top = above.take(MAX_NESTING).last().unwrap_or_default();
    // A macro may declare a module, and then its file has no parent that can be seen.
    let is_root = listed("lib main", name_of(&top)) || folder_of(&top).split('/').any(|it| it == "bin");
    let sources = folders_above(&top).find(|folder| name_of(folder) == "src").filter(|_| !is_root);
    sources
        .and_then(|folder| {
            ["lib", "main"].map(|name| joined(folder, name)).into_iter().find(|it| has_file(it, project))
        })
        .unwrap_or(top)
}

/// Whether a file is another's module, or one below it.
pub(super) fn is_within(inner: &str, outer: &str) -> bool {
    inner == outer || folders_above(inner).any(|folder| folder == folders_of(stem(outer))[0])
}

pub(super) fn check_manifest(text: &str) -> Result<(), String> {
    let Err(error) = text.parse::<toml::Table>() else { return Ok(()) };
    let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
    Err(format!("{} on line {}", error.message().trim().replace('\n', ", "), before.matches('\n').count() + 1))
}

fn manifest(file: &str, project: &dyn Surroundings) -> Option<toml::Table> {
    folders_above(file).find_map(|folder| project.read(&joined(folder, "Cargo.toml")))?.parse().ok()
}

/// Whether the package of a file has a feature on by default, also through others.
pub(super) fn has_by_default(file: &str, feature: &str, project: &dyn Surroundings) -> bool {
    let find = || {
        let (manifest, mut on, mut next) = (manifest(file, project).unwrap_or_default(), vec!["default"], 0);
        while let Some(name) = on.get(next) {
            let implied = manifest.get("features").and_then(|all| all.get(*name)?.as_array());
            for name in implied.into_iter().flatten().filter_map(toml::Value::as_str) {
                on.extend((!on.contains(&name)).then_some(name));
            }
            next += 1;
        }
        on.into_iter().map(|name| (name.into(), String::new())).collect()
    };
    project.table(&format!("features {}", folder_of(file)), &find).iter().any(|it| it.0 == feature)
}

/// Each library's name and its root.
fn libraries(project: &dyn Surroundings) -> Vec<(String, String)> {
    let library = |file: &str| {
        let manifest = manifest(file, project)?;
        let name = ["lib", "package"].iter().find_map(|table| manifest.get(*table)?.get("name")?.as_str())?;
        Some((name.replace('-', "_"), stem(file).into()))
    };
    let is_root =
        |file: &&str| folders_above(file).take(2).any(|folder| project.has_file(&joined(folder, "Cargo.toml")));
    project.tagged(LIBRARY).into_iter().filter(is_root).filter_map(library).collect()
}

/// `import` is `./name` for a `mod`, `./file.rs` for one with a path, or the path of a `use`,
/// which leads as far as there are files.
pub(super) fn find(file: &str, import: &str, project: &dyn Surroundings) -> Option<String> {
    let own = stem(file);
    if let Some(path) = import.strip_prefix("./") {
        let moved = |path| Some(joined(folder_of(file), path)).filter(|it| has_file(it, project));
        return path.strip_suffix(".rs").map_or_else(|| child(own, path, project), moved);
    }
    let mut names = import.split("::");
    let mut module = match names.next()? {
        "crate" => root(own, project),
        "self" => own.into(),
        "super" => parent(own, project)?,
        name if project.tagged(&declaring(name)).contains(&file) => child(own, name, project)?,
        name => {
            let all = project.table("libraries", &|| libraries(project));
            all.iter().filter(|it| it.0 == name).max_by_key(|it| shared_folders(&it.1, file))?.1.clone()
        }
    };
    for name in names {
        match if name == "super" { parent(&module, project) } else { child(&module, name, project) } {
            Some(next) => module = next,
            None => break,
        }
    }
    Some(module)
}
