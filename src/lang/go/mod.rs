//! Go, for the front end in `modular`.

mod bindings;
mod constraints;
mod expressions;
mod heads;

use tree_sitter::Node;

use super::Hint;
use super::family::{ForeignFolders, ManifestCheck};
use super::modular::grammar::{Dialect, Grammar, Sharing, Spelling};
use super::modular::ir::{Binding, Expr, Head};
use super::modular::language::{Callee, Language, Outlined, Surroundings};
use super::modular::nodes::{BY_KEY, child_of, heads_after, hint_about, text_of, words_after, words_in};
use super::modular::reader::Reader;
use crate::base::model::Target;
use crate::base::source::{folder_of, folders_above, joined};
use crate::base::words::listed;

pub(super) struct Go;

const QUERIES: [&str; 2] = [include_str!("definitions.scm"), include_str!("bodies.scm")];
static DIALECTS: [Dialect; 1] = [Dialect::new("go", "go", || tree_sitter_go::LANGUAGE.into(), QUERIES)];

const PLAIN_TYPES: &str = "any bool byte complex64 complex128 error float32 float64 int int8 int16 int32 int64 rune \
    string uint uint8 uint16 uint32 uint64 uintptr";

static GRAMMAR: Grammar = Grammar {
    dialects: &DIALECTS,
    foreign_folders: ForeignFolders { installed: "vendor testdata", built: "" },
    sharing: Sharing::Folder,
    is_typed: true,
    has_pointers: true,
    is_structural: true,
    has_extensions: true,
    exports_public: true,
    effects: &[
        (
            "io",
            "fmt.Print fmt.Printf fmt.Println log.Print log.Printf log.Println os.Open os.OpenFile os.Create os.ReadFile \
            os.WriteFile os.Remove os.Rename os.MkdirAll net.Dial net.Listen http.Get http.Post exec.Command",
        ),
        ("locks", ".Lock .RLock"),
        ("aborts", "panic os.Exit log.Fatal log.Fatalf log.Fatalln"),
    ],
    condition_frame: ("package p\nvar _ = ", "\n"),
    built_ins: "len cap min max errors strings bytes slices maps math reflect any bool byte error float32 float64 int \
        int8 int16 int32 int64 rune string uint uint8 uint16 uint32 uint64",
    spelling: Spelling::NameFirst(" ", " "),
    ..Grammar::PLAIN
};

fn reader(text: &str) -> Reader<'_, Go> {
    Reader::new(text)
}

/// The name that a package is taken to have, from its import path.
fn package_name(import: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = import.rsplit('/').find(|part| !is_version(part)).unwrap_or(import);
    last.trim_start_matches("go-").trim_start_matches("go.").split(['.', '-']).next().unwrap_or(last)
}

fn module_path(manifest: &str) -> Option<&str> {
    let path = manifest.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
    Some(path.trim_matches('"'))
}

fn check_manifest(text: &str) -> Result<(), String> {
    if text.lines().any(|line| line.starts_with("<<<<<<<")) {
        return Err("it has the markers of a merge conflict".into());
    }
    module_path(text).map(drop).ok_or_else(|| "it has no `module` line".into())
}

/// The path of the module that a folder is in, and the module's own folder.
fn module_of(folder: &str, project: &dyn Surroundings) -> Option<(String, String)> {
    let declared = |root: &str| {
        let manifest = project.read(&joined(root, "go.mod"))?;
        Some((module_path(&manifest)?.to_owned(), root.to_owned()))
    };
    let find = || folders_above(&format!("{folder}/")).find_map(declared).into_iter().collect();
    project.table(&format!("module {folder}"), &find).first().cloned()
}

impl Language for Go {
    fn grammar(&self) -> &Grammar {
        &GRAMMAR
    }

    fn outline<'t>(&self, _path: &str, text: &'t str) -> Outlined<'t> {
        // A method's name follows its receiver, and an interface's start their lines.
        let is_head = |(before, word, after): (&str, &'t str, &str)| {
            let before = before.trim_end_matches([' ', '\t']);
            let is_first = before.ends_with(['\n', ')', '{', ';']) || before.ends_with("func");
            (is_first && after.starts_with(['(', '[']) || after.starts_with(" = func")).then_some(word)
        };
        let names = words_after("package", "\n", text).filter_map(|words| words.first().copied());
        Outlined {
            functions: words_in(text).filter_map(is_head).collect(),
            tags: names.map(Into::into).collect(),
            ..Outlined::default()
        }
    }

    fn head<'t>(&self, definition: Node<'t>, text: &str, _is_member: bool) -> Option<Head<'t>> {
        heads::head(&reader(text), definition)
    }

    fn bindings(&self, node: Node, text: &str) -> Vec<Binding> {
        reader(text).bindings(node)
    }

    fn expression(&self, node: Node, text: &str) -> Expr {
        reader(text).value(node)
    }

    fn callee(&self, call: Node, text: &str) -> Option<Callee> {
        let written = call.child_by_field_name("function").or(call.child_by_field_name("type"))?;
        (!listed(PLAIN_TYPES, text_of(written, text))).then(|| Callee::at(written, text, reader(text).called(written)))
    }

    /// In the file's own module, in another of the project's, or with no module at all, by the end of the path.
    fn manifest(&self, name: &str) -> Option<ManifestCheck> {
        (name == "go.mod").then_some(check_manifest)
    }

    fn find_module(&self, file: &str, import: &str, project: &dyn Surroundings) -> Option<String> {
        let within = |folder: &str| {
            let (path, root) = module_of(folder, project)?;
            let rest = import.strip_prefix(&path).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some(joined(&root, rest)).filter(|folder| folder.is_empty() || project.has_module(folder))
        };
        let ends_with = |folder: &&str| {
            let is_suffix = import.strip_suffix(folder).is_some_and(|rest| folder.is_empty() || rest.ends_with('/'));
            is_suffix && import.contains('.') && module_of(folder, project).is_none()
        };
        within(folder_of(file)).or_else(|| {
            let mut folders: Vec<_> = project.tagged(package_name(import)).into_iter().map(folder_of).collect();
            folders.dedup();
            folders
                .iter()
                .find_map(|it| within(it))
                .or_else(|| folders.into_iter().filter(ends_with).max_by_key(|it| it.len()).map(Into::into))
        })
    }

    fn package<'t>(&self, root: Node, text: &'t str) -> &'t str {
        child_of(root, "package_clause").and_then(|clause| clause.named_child(0)).map_or("", |name| text_of(name, text))
    }

    fn condition(&self, node: Node, path: &str, text: &str) -> Option<String> {
        let preamble = || text.split("\npackage ").next().unwrap_or_default();
        (node.kind() == "source_file")
            .then(|| constraints::of(path, heads_after("//go:build", "\n", preamble()).next()))?
    }

    fn excludes(&self, condition: &str, _path: &str, target: Target, _project: &dyn Surroundings) -> bool {
        !constraints::holds(condition, target)
    }

    fn hint(&self, call: Node, text: &str) -> Option<Hint> {
        let (reader, callee) = (reader(text), call.child_by_field_name("function")?);
        let is_key = |index: &str| !index.starts_with(char::is_uppercase) && !listed(PLAIN_TYPES, index);
        match (reader.word(callee, "index"), reader.word(callee, "field")) {
            (Some(index), _) if is_key(index) => Some(hint_about(callee, text, "string_key_dispatch", BY_KEY)),
            (_, Some("MethodByName")) => {
                Some(hint_about(call, text, "reflection", "a method is looked up by its name"))
            }
            _ => None,
        }
    }

    fn is_test(&self, path: &str) -> bool {
        path.ends_with("_test.go")
    }
}
