//! The comment that stands right above a statement.

/// How the comments start that speak to a migration tool.
const DIRECTIVES: [&str; 5] = ["+goose", "+migrate", "migrate:", "changeset ", "liquibase "];

/// `gap` is all the text since the code before, if `follows_code`, or since the start of the file.
pub(super) fn above(gap: &str, follows_code: bool) -> String {
    // What is on the line of the code before is about that.
    let gap = if follows_code { gap.split_once('\n').map_or("", |(_, rest)| rest) } else { gap };
    let text = gap.trim_end();
    if gap[text.len()..].matches('\n').count() > 1 {
        return String::new();
    }
    let mut lines: Vec<_> = match text.strip_suffix("*/").and_then(|text| text.rsplit_once("/*")) {
        Some((_, block)) => block.lines().rev().map(|line| line.trim().trim_start_matches('*')).collect(),
        None => {
            let comments =
                text.lines().rev().map(str::trim).take_while(|it| it.starts_with("--") || it.starts_with('#'));
            comments.map(|line| line.trim_start_matches(['-', '#'])).collect()
        }
    };
    lines.retain(|line| !DIRECTIVES.iter().any(|directive| line.trim_start().starts_with(directive)));
    lines.iter().rev().map(|line| line.trim()).collect::<Vec<_>>().join("\n").trim().into()
}
