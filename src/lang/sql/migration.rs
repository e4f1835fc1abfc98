//! Whether a file is a migration, and where it comes in its series, by its path.

use crate::base::source::{folder_of, name_of};
use crate::base::words::listed;

/// Folders that sort the files of one series.
const SORTING_FOLDERS: &str = "up down undo rollback repeatable versioned";
const DOWN_WORDS: &str = "down undo rollback";

/// The comments of goose, sql-migrate, dbmate, Play and MyBatis after which a file undoes itself.
const DOWN_MARKERS: [&str; 5] = ["+goose down", "+migrate down", "migrate:down", "!downs", "//@undo"];

/// Sorts as migrations are run.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    /// Flyway runs these after all that have a version.
    pub is_repeatable: bool,
    /// Each number's count of digits and its digits, with no leading zeros, so that any length compares rightly.
    numbers: Vec<(usize, String)>,
}

#[derive(Debug, Clone)]
pub(super) struct Migration {
    /// The folder of the migrations that are run together.
    pub series: String,
    /// As written. It is empty for a repeatable one.
    pub version: String,
    pub rank: Rank,
    pub is_down: bool,
}

/// The numbers at the start of a name, such as `1_2` of `1_2__add` or `2024-01-31-120000`.
fn leading_version(name: &str) -> Option<&str> {
    let is_separator = |letter| matches!(letter, '.' | '_' | '-');
    let is_number = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let length: usize = name.split(is_separator).take_while(is_number).map(|part| part.len() + 1).sum();
    Some(&name[..length.checked_sub(1)?])
}

fn folder_version(name: &str) -> Option<&str> {
    leading_version(name.strip_prefix(['v', 'V']).unwrap_or(name))
}

impl Migration {
    pub fn at(path: &str) -> Option<Self> {
        let (stem, folder) = (name_of(path).rsplit_once('.')?.0, folder_of(path));
        let last_word = stem.rsplit(['.', '_', '-']).next()?.to_ascii_lowercase();
        let flyway = stem.split_once("__").and_then(|(prefix, _)| prefix.split_at_checked(1));
        let (version, is_undo) = match (flyway, stem.split("--").collect::<Vec<_>>().as_slice()) {
            (Some(("R", "")), _) => ("", false),
            (Some((letter @ ("V" | "U" | "B"), rest)), _) => (leading_version(rest)?, letter == "U"),
            _ if let Some(version) = folder_version(stem) => (version, false),
            // A PostgreSQL extension's `name--1.0--1.1.sql`.
            (_, [_, .., last]) => (leading_version(last)?, false),
            _ if listed("migration up down", &stem.to_ascii_lowercase()) => (folder_version(name_of(folder))?, false),
            _ => return None,
        };
        // `3_scale_down.sql` undoes nothing.
        let is_suffix = stem.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case(&last_word));
        let is_down = is_undo
            || listed(DOWN_WORDS, &last_word) && (is_suffix || stem.len() == version.len() + 1 + last_word.len())
            || listed(DOWN_WORDS, name_of(folder));

        // Numbers in folders come first where the files' own start afresh in each.
        let (mut series, mut versions) = (folder, vec![version]);
        while listed(SORTING_FOLDERS, name_of(series)) || folder_version(name_of(series)).is_some() {
            let is_numbered =
                flyway.is_none_or(|it| leading_version(it.1).is_none()) && leading_version(stem).is_some();
            versions.extend(folder_version(name_of(series)).filter(|_| is_numbered));
            series = folder_of(series);
        }
        let numbers = versions.iter().rev().flat_map(|version| version.split(['.', '_', '-']));
        let numbers = numbers.map(|it| it.trim_start_matches('0')).map(|it| (it.len(), it.to_owned())).collect();
        let rank = Rank { is_repeatable: version.is_empty(), numbers };
        Some(Self { series: series.into(), version: version.into(), rank, is_down })
    }
}

/// Where the part of a file starts that undoes the rest. `lower` is its text in lower case.
pub(super) fn down_section(lower: &str) -> Option<usize> {
    let is_comment = |at: &usize| {
        let before = lower[..*at].trim_end_matches([' ', '\t']);
        before.ends_with("--")
            && before.trim_end_matches(['-', '#', ' ', '\t']).chars().last().is_none_or(|it| it == '\n')
    };
    DOWN_MARKERS.iter().filter_map(|marker| memchr::memmem::find_iter(lower.as_bytes(), marker).find(is_comment)).min()
}
