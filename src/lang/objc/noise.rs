//! Blanks out what only gets in the parser's way: Apple's annotation macros, and directives.

use crate::base::words::listed;
use crate::lang::modular::conditionals::{blank, flattened};
use crate::lang::modular::nodes::words_in;

const PREFIXES: [&str; 7] = ["NS_", "CF_", "API_", "UI_APPEARANCE", "OBJC_", "DEPRECATED_", "__attribute"];
const SUFFIXES: [&str; 5] = ["_EXPORT", "_EXTERN", "_INLINE", "_UNAVAILABLE", "_PROHIBITED"];
const BEFORE_VALUES: [&str; 11] = ["=", "(", ",", "[", ":", "|", "&", "?", "!", "return", "case"];
const QUALIFIERS: &str =
    "__deprecated __deprecated_msg __unused __kindof __covariant __nullable __nonnull _Nullable _Nonnull";

/// The length of the brackets that a text starts with.
fn brackets(text: &str) -> usize {
    let mut depth = 0;
    let closes = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    text.starts_with('(').then(|| text.find(closes)).flatten().map_or(0, |end| end + 1)
}

pub(super) fn blanked(text: &str) -> String {
    let mut bytes = flattened(text);
    for (before, word, after) in words_in(text) {
        let (start, end) = (before.len(), before.len() + word.len());
        let is_named_so =
            PREFIXES.iter().any(|it| word.starts_with(it)) || SUFFIXES.iter().any(|it| word.ends_with(it));
        // A constant may have such a name too.
        let is_macro = is_named_so && !BEFORE_VALUES.iter().any(|it| before.trim_end().ends_with(it));
        let directive = before.trim_end_matches([' ', '\t']).strip_suffix('#');
        if let Some(outer) = directive.filter(|_| !listed("import include", word)) {
            if outer.trim_end_matches([' ', '\t']).ends_with('\n') || outer.is_empty() {
                let last = after.match_indices('\n').find(|it| !after[..it.0].trim_end_matches('\r').ends_with('\\'));
                blank(&mut bytes[outer.len()..end + last.map_or(after.len(), |it| it.0)]);
            }
        } else if listed("NS_ENUM NS_OPTIONS NS_CLOSED_ENUM NS_ERROR_ENUM CF_ENUM CF_OPTIONS", word) {
            let start = before.trim_end().strip_suffix("typedef").map_or(start, str::len);
            blank(&mut bytes[start..end + brackets(after)]);
            bytes[start..start + 4].copy_from_slice(b"enum");
        } else if is_macro || listed(QUALIFIERS, word) {
            let arguments = if word.ends_with("ull") || word.ends_with("able") { 0 } else { brackets(after) };
            blank(&mut bytes[start..end + arguments]);
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.into())
}
