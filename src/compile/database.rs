//! The entries of `compile_commands.json`: which of them counts for a file, and which files one stands for.

use std::path::Path;

use serde::Deserialize;

use super::command_line::{Parser, split};
use crate::base::source::{self, tree_path};
use crate::base::words::{listed, words};

const TEST_WORDS: &str = "test tests testing unittest unittests gtest ut check mock mocks fuzz fuzzer fuzzers fuzzing \
    bench benchmark benchmarks";

/// A generated unity file has a line or two for each source.
const MAX_UNITY_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
pub(super) struct Command {
    #[serde(default)]
    pub directory: String,
    pub file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
    output: Option<String>,
}

/// How many words of a name or a path speak of tests.
pub(super) fn test_words(text: &str) -> usize {
    words(text).iter().filter(|word| listed(TEST_WORDS, word)).count()
}

impl Command {
    pub fn arguments(&self) -> Vec<String> {
        self.arguments.clone().or_else(|| self.command.as_deref().map(split)).unwrap_or_default()
    }

    /// Orders the commands for one file, the product's first: by where the object goes, and then by the macros.
    pub fn likeness_to_test(&self) -> (usize, usize) {
        let arguments = self.arguments();
        let after_flag = arguments.iter().skip_while(|it| *it != "-o").nth(1).map(String::as_str);
        let joined =
            || arguments.iter().find_map(|it| ["/Fo", "-Fo", "-o"].iter().find_map(|flag| it.strip_prefix(flag)));
        let output = after_flag.or_else(joined).or(self.output.as_deref()).unwrap_or_default();
        let macros = arguments.iter().filter_map(|it| it.strip_prefix("-D").or(it.strip_prefix("/D")));
        let turns_on = |text: &&str| {
            !text.ends_with("=0") && !words(text).iter().any(|word| listed("no disable disabled without", word))
        };
        let names = macros.filter(turns_on).filter_map(|text| text.split('=').next());
        (test_words(&self.directory) + test_words(output), names.map(test_words).sum())
    }
}

/// The sources that a unity file includes, if `path` is one that a build generated.
pub(super) fn unity_members(path: &str, parser: &Parser) -> Option<Vec<String>> {
    let name = source::name_of(path).to_ascii_lowercase();
    if !["unity", "jumbo", "unified"].iter().any(|word| name.contains(word)) {
        return None;
    }
    let full = parser.root.join(path);
    if !full.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_UNITY_BYTES) {
        return None;
    }
    // One that is written by hand may share statics and macros among its sources, so it stays their unit.
    let has_generated_name = name.starts_with("unity_") && path.contains("Unity/") || name.contains("-unity");
    let (text, mut members) = (source::decode(std::fs::read(&full).ok()?), Vec::new());
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('/')) {
        let directive = line.strip_prefix('#')?.trim_start();
        let Some(operand) = directive.strip_prefix("include") else { continue };
        let written = operand.trim_start().get(1..)?.split(['"', '>']).next()?;
        if !has_generated_name && !is_absolute(written) {
            return None;
        }
        let beside = full.with_file_name(written);
        let is_beside = !is_absolute(written) && beside.is_file();
        members.push(if is_beside { tree_path(parser.root, &beside) } else { parser.path(written) });
    }
    members.retain(|member| source::extension_of(member).starts_with(['c', 'C']));
    (!members.is_empty()).then_some(members)
}

/// The folder that stood for the project where the commands were recorded, if that was elsewhere.
pub(super) fn moved_checkout(root: &Path, commands: &[Command]) -> Option<String> {
    let recorded = |command: &Command| {
        let file = command.file.replace('\\', "/");
        source::normalize(&if is_absolute(&file) {
            file
        } else {
            format!("{}/{file}", command.directory.replace('\\', "/"))
        })
    };
    let files: Vec<_> = commands.iter().take(200).map(recorded).filter(|file| is_absolute(file)).collect();
    if files.iter().any(|file| !Path::new(&tree_path(root, Path::new(file))).is_absolute() && Path::new(file).exists())
    {
        return None;
    }
    let prefix = |file: &String| {
        let at = file.match_indices('/').map(|found| found.0).find(|at| root.join(&file[at + 1..]).is_file())?;
        Some(file[..at].to_owned())
    };
    files.iter().filter_map(prefix).min_by_key(String::len)
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}
