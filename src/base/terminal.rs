//! Text that is safe to print.

/// `text` with U+FFFD in place of each escape sequence and control character, but for tabs and line ends.
///
/// Names, paths, source and a model's words can all hold what would drive a terminal.
pub fn printable(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text.as_str());
    // Piece by piece, so that a sequence with no end cannot swallow the lines after it.
    while let Some(first) = rest.chars().next() {
        let start = first.len_utf8();
        let (piece, after) = rest.split_at(rest[start..].find(char::is_control).map_or(rest.len(), |at| start + at));
        if first.is_control() && first != '\n' && first != '\t' {
            shown.push(char::REPLACEMENT_CHARACTER);
            shown += &strip_ansi_escapes::strip_str(if first == '\x1b' { piece } else { &piece[start..] });
        } else {
            shown += piece;
        }
        rest = after;
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn only_what_drives_a_terminal_is_replaced() {
        for (text, shown) in [
            ("é\tb\r\nc", "é\tb\nc"),
            ("a\x1b[2Jb\rc", "a\u{fffd}b\u{fffd}c"),
            ("a\x1b]0;no end\nb", "a\u{fffd}\nb"),
            ("\u{9b}2J\x7f", "\u{fffd}2J\u{fffd}"),
        ] {
            assert_eq!(printable(text), shown);
        }
    }
}
