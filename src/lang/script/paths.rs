//! Where an import that is not relative may lead: by `paths` and `baseUrl` in tsconfig.json, or to a workspace's package.

use serde_json::Value;

use crate::base::source::{folder_of, folders_above, joined};
use crate::lang::modular::language::Surroundings;

/// The tag of a file that a package may start at.
pub(super) const ENTRY: &str = "entry";

/// These files may have comments and trailing commas.
pub(super) fn parse_json(text: &str) -> Result<Option<Value>, String> {
    jsonc_parser::parse_to_serde_value(text, &jsonc_parser::ParseOptions::default()).map_err(|error| error.to_string())
}

fn read_json(path: &str, project: &dyn Surroundings) -> Option<Value> {
    parse_json(&project.read(path)?).ok()?
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter_map(|it| it.as_str().or(it["path"].as_str()))
}

/// A configuration, and those that it extends or refers to, each with its folder. The first to set an option wins.
fn configurations(first: String, project: &dyn Surroundings) -> Vec<(String, Value)> {
    let (mut open, mut found, mut seen) = (vec![first], Vec::new(), foldhash::HashSet::default());
    while let Some(path) = open.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let mut spellings = [path.clone(), format!("{path}.json"), joined(&path, "tsconfig.json")].into_iter();
        let Some((json, path)) = spellings.find_map(|path| Some((read_json(&path, project)?, path))) else { continue };
        let others = strings(&json["references"]).chain(strings(&json["extends"])).filter(|it| it.starts_with('.'));
        open.extend(others.map(|other| joined(folder_of(&path), other)));
        found.push((folder_of(&path).into(), json));
    }
    found
}

/// Each pattern and a path that it stands for, in the order that they are tried.
fn patterns(folder: &str, project: &dyn Surroundings) -> Vec<(String, String)> {
    let paths = folders_above(&format!("{folder}/"))
        .flat_map(|it| ["tsconfig.json", "jsconfig.json"].map(|name| joined(it, name)))
        .collect::<Vec<_>>();
    let Some(nearest) = paths.into_iter().find(|path| project.has_file(path)) else { return Vec::new() };
    let all = configurations(nearest, project);
    let base = all.iter().find_map(|(folder, json)| Some(joined(folder, json["compilerOptions"]["baseUrl"].as_str()?)));
    let mut patterns = Vec::new();
    if let Some((folder, paths)) =
        all.iter().find_map(|(folder, json)| Some((folder, json["compilerOptions"]["paths"].as_object()?)))
    {
        for (pattern, targets) in paths {
            patterns.extend(strings(targets).map(|it| (pattern.clone(), joined(base.as_ref().unwrap_or(folder), it))));
        }
    }
    patterns.sort_by_key(|it| std::cmp::Reverse(it.0.find('*').unwrap_or(usize::MAX)));
    patterns.extend(base.map(|base| ("*".into(), joined(&base, "*"))));
    patterns
}

/// The same for the project's own packages, whose source is taken to start at an `index` file.
fn packages(project: &dyn Surroundings) -> Vec<(String, String)> {
    let package = |entry: &str| {
        let (source, folder) = (folder_of(entry), folder_of(entry).trim_end_matches("src").trim_end_matches("lib"));
        let name = read_json(&joined(folder, "package.json"), project)?["name"].as_str()?.to_owned();
        Some([
            (format!("{name}/*"), joined(source, "*")),
            (format!("{name}/*"), joined(folder, "*")),
            (name, entry.into()),
        ])
    };
    project.tagged(ENTRY).into_iter().rev().filter_map(package).flatten().collect()
}

pub(super) fn candidates(file: &str, import: &str, project: &dyn Surroundings) -> Vec<String> {
    let folder = folder_of(file);
    let tables = [
        project.table(&format!("paths {folder}"), &|| patterns(folder, project)),
        project.table("packages", &|| packages(project)),
    ];
    let target = |(pattern, target): &(String, String)| match pattern.split_once('*') {
        Some((before, after)) => {
            Some(joined("", &target.replace('*', import.strip_prefix(before)?.strip_suffix(after)?)))
        }
        None => (pattern == import).then(|| target.clone()),
    };
    tables.iter().flat_map(|table| table.iter()).filter_map(target).collect()
}
