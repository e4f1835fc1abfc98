//! The types that a doc comment gives, in the forms of JSDoc, YARD, Sphinx, Google and NumPy.

use crate::base::model::Signature;

/// What is between a bracket at the start of a text and its match, and what follows that.
fn bracketed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let (rest, mut depth) = (text.trim_start().strip_prefix(open)?, 1);
    let is_last = |c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    };
    rest.split_once(is_last)
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start().trim_start_matches(['[', '.', '*']);
    text.split_at(text.find(|c| !super::nodes::is_in_word(c)).unwrap_or(text.len()))
}

fn tagged(rest: &str) -> Option<(&str, &str)> {
    bracketed(rest, '{', '}').or_else(|| bracketed(rest, '[', ']'))
}

/// The name and the type on a line about a parameter.
fn parameter(line: &str) -> Option<(&str, &str)> {
    if let Some(rest) = line.strip_prefix("@param ") {
        let (name, after) = first_word(rest);
        return tagged(rest)
            .map(|(written, rest)| (first_word(rest).0, written))
            .or_else(|| Some((name, tagged(after)?.0)));
    }
    if let Some(rest) = line.strip_prefix(":type ") {
        return rest.split_once(':');
    }
    if let Some(rest) = line.strip_prefix(":param ") {
        return rest.split_once(':')?.0.rsplit_once(' ').map(|(written, name)| (name, written));
    }
    let (name, rest) = first_word(line);
    let google = bracketed(rest, '(', ')').filter(|found| rest.starts_with(' ') && found.1.starts_with(':'));
    Some((name, google.map(|found| found.0).or(rest.strip_prefix(" : "))?))
}

fn result(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("@returns").or(line.strip_prefix("@return"));
    line.strip_prefix(":rtype:").or_else(|| Some(tagged(rest?)?.0))
}

pub(super) fn fill(signature: &mut Signature, comment: &str) {
    for line in comment.lines().map(str::trim) {
        signature.doc_type = signature.doc_type.take().or(result(line).map(|written| written.trim().into()));
        let Some((name, written)) = parameter(line) else { continue };
        let is_it = |own: &str| first_word(own).0 == name.trim();
        if let Some(param) = signature.params.iter_mut().find(|param| param.name.as_deref().is_some_and(is_it)) {
            param.doc_type.get_or_insert_with(|| written.trim().into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_type() {
        for (line, written) in [
            ("@param {{a: number}} size - how many", "{a: number}"),
            ("@param {number} [size=1]", "number"),
            ("@param size [Array<Integer>] how many", "Array<Integer>"),
            ("@param [Integer] size", "Integer"),
            (":param list[int] size: how many", "list[int]"),
            ("size (int, optional): how many", "int, optional"),
            ("size : int", "int"),
        ] {
            assert_eq!(parameter(line), Some(("size", written)), "{line}");
        }
        for prose in ["@param size how many", ":param size: how many", "size(x): a call", "size (in bytes) is cut"] {
            assert_eq!(parameter(prose), None, "{prose}");
        }
        assert_eq!([result("@returns {Pen} it"), result("@return the pen")], [Some("Pen"), None]);
    }
}
