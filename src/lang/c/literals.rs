//! C without its strings and comments.

use super::lex::{Class, Lexer};
use crate::lang::censor::WITHHELD_STRING;

/// The longest that one character is written, as in `U'\U0001F600'`. More than that between single quotes is text.
const MAX_ESCAPE_BYTES: usize = 13;

pub(super) fn blank(text: &str) -> String {
    let (mut shown, mut from) = (String::new(), 0);
    let mut previous = "";
    let mut lexer = Lexer::new(text);
    while let Some(token) = lexer.next() {
        push_space(&text[from..token.offset as usize], &mut shown);
        from = token.end() as usize;
        let is_text = match token.class {
            Class::Char if let Some(end) = skip_characters(&mut lexer) => {
                from = end;
                true
            }
            Class::String => previous != "extern",
            Class::Char if token.text.contains('\\') => token.text.len() > MAX_ESCAPE_BYTES,
            Class::Char => token.text.chars().count() > "u8'x'".len(),
            // A string that its line does not close, or that was cut.
            _ if token.text.ends_with(['"', '\'']) || text[from..].starts_with('"') && token.text.ends_with('R') => {
                return shown + WITHHELD_STRING;
            }
            _ => false,
        };
        if is_text {
            let prefix = token.text.split(['"', '\'', 'R']).next().unwrap_or_default();
            shown.extend([prefix, WITHHELD_STRING]);
        } else {
            shown += token.text;
        }
        previous = token.text;
    }
    push_space(&text[from..], &mut shown);
    shown.truncate(shown.trim_end().len());
    shown
}

/// Moves past the rest of a list such as `'a', 'b', 'c'`, which spells a string, and gives its end if there is any.
fn skip_characters(lexer: &mut Lexer) -> Option<usize> {
    let (mut ahead, mut end) = (lexer.clone(), None);
    while ahead.next().is_some_and(|comma| comma.text == ",")
        && let Some(next) = ahead.next().filter(|next| next.class == Class::Char)
    {
        (*lexer, end) = (ahead.clone(), Some(next.end() as usize));
    }
    end
}

/// Adds what is between two tokens. Of one with a comment, only a line end and the indent after it are kept.
fn push_space(between: &str, shown: &mut String) {
    if !between.contains('/') {
        return shown.push_str(between);
    }
    let Some((before, last_line)) = between.rsplit_once('\n') else { return shown.push(' ') };
    shown.push_str(if before.ends_with('\\') { " \\\n" } else { "\n" });
    shown.push_str(&last_line[..last_line.len() - last_line.trim_start().len()]);
}

#[cfg(test)]
mod tests {
    use super::blank;

    #[test]
    fn names_types_and_numbers_are_kept() {
        for (text, shown) in [
            ("#define A L\"x\\\"y\" /* z */ ',' 4 // z", "#define A L\"<withheld>\" ',' 4"),
            ("struct s {\n  int a; // z\n  int b;\n}", "struct s {\n  int a;\n  int b;\n}"),
            (
                "extern \"C\" auto a = R\"(x\ny)\", b = 'word';",
                "extern \"C\" auto a = \"<withheld>\", b = \"<withheld>\";",
            ),
            ("char *a = \"cut he", "char *a = \"<withheld>\""),
            ("auto a = R\"(cut he", "auto a = \"<withheld>\""),
        ] {
            assert_eq!(blank(text), shown);
            assert_eq!(blank(shown), shown);
        }
    }
}
