//! Finds macros, enums and the constants of plain C headers by their text, since no syntax tree here has them.

use crate::base::model::Definition;
use crate::base::source::{folder_of, joined, name_of};
use crate::lang::modular::language::Surroundings;
use crate::lang::modular::nodes::words_in;

/// The file and the project's headers that it imports, directly or not.
fn seen_from(path: &str, project: &dyn Surroundings) -> Vec<(String, String)> {
    let (mut files, mut next) = (vec![path.to_owned()], 0);
    while let Some(file) = files.get(next).cloned() {
        let text = project.read(&file).unwrap_or_default();
        let imports = text.lines().filter(|line| line.starts_with("#import") || line.starts_with("#include"));
        for written in imports.filter_map(|line| line.split(['"', '<', '>']).nth(1)) {
            let beside = Some(joined(folder_of(&file), written)).filter(|it| project.has_file(it));
            let found = beside.or_else(|| Some((*project.tagged(name_of(written)).first()?).into()));
            files.extend(found.filter(|it| !files.contains(it)));
        }
        next += 1;
    }
    files.into_iter().map(|file| (file, String::new())).collect()
}

/// Each name that a file defines so, with the text of its definition.
fn definitions(text: &str) -> Vec<(String, String)> {
    let (mut found, mut start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let rest = &text[start..];
        start += line.len();
        let words: Vec<_> = words_in(line).take(8).map(|word| word.1).collect();
        let statement = || rest.split_inclusive(';').next().unwrap_or(rest);
        let is_enum = |word: &&str| *word == "enum" || word.ends_with("_ENUM") || word.ends_with("_OPTIONS");
        match words[..] {
            ["define", name, ..] if line.trim_start().starts_with('#') => {
                let end = rest.match_indices('\n').find(|it| !rest[..it.0].trim_end_matches('\r').ends_with('\\'));
                found.push((name.into(), rest[..end.map_or(rest.len(), |it| it.0)].trim().into()));
            }
            _ if !line.starts_with(char::is_alphabetic) => {}
            _ if words.iter().take(2).any(is_enum) => {
                let members = statement().split_once('{').map_or("", |it| it.1);
                let names = words_in(members).filter(|it| it.2.trim_start().starts_with(['=', ',', '}', '/']));
                found.extend(names.map(|name| (name.1.into(), statement().into())));
            }
            _ if words.contains(&"const") => {
                let name = line.split_once('=').and_then(|it| words_in(it.0.split('[').next()?).last());
                found.extend(name.map(|name| (name.1.into(), statement().into())));
            }
            _ => {}
        }
    }
    found.retain(|it: &(String, String)| !it.0.starts_with(char::is_numeric));
    found
}

pub(super) fn find(name: &str, path: &str, project: &dyn Surroundings) -> Option<Definition> {
    for (file, _) in project.table(&format!("imports {path}"), &|| seen_from(path, project)).iter() {
        let read = || project.read(file).unwrap_or_default();
        let all = project.table(&format!("constants {file}"), &|| definitions(&read()));
        // Each arm of a conditional may have its own.
        let texts: Vec<_> = all.iter().filter(|it| it.0 == name).map(|it| it.1.as_str()).collect();
        if let Some(first) = texts.first() {
            return Some(Definition {
                kind: if first.starts_with('#') { "macro" } else { "constant" }.into(),
                name: name.into(),
                file: file.clone(),
                line: read().split(first).next().unwrap_or_default().matches('\n').count() as u32 + 1,
                text: texts.join("\n").into(),
            });
        }
    }
    None
}
