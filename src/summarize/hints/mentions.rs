//! What a piece of source in any language says of functions' names. A wrong guess only costs a place among the candidates.

/// One letter would match half of a project.
const SHORTEST_AFFIX: usize = 2;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Mentions {
    /// The names in the code, but for those that it plainly calls or only takes a member of.
    pub names: Vec<String>,
    /// Those of which it takes a member.
    pub receivers: Vec<String>,
    /// The names in string literals.
    pub quoted: Vec<String>,
    /// What a computed name begins with.
    pub prefixes: Vec<String>,
    pub suffixes: Vec<String>,
}

impl Mentions {
    pub fn of(text: &str) -> Self {
        let (mut mentions, mut code, mut rest) = (Self::default(), String::new(), text);
        while let Some((before, literal, after)) = next_literal(rest) {
            mentions.add_literal(before.trim_end().ends_with('+'), literal, after.trim_start().starts_with('+'));
            code.extend([before, " "]);
            rest = after;
        }
        code += rest;
        for (word, after) in words(&code) {
            if after.starts_with('.') || after.starts_with("->") {
                mentions.receivers.push(word.into());
            } else if !opens_call(after) {
                mentions.names.extend(spellings(word, after));
            }
        }
        mentions.names.extend(selectors(&code));
        mentions
    }

    fn add_literal(&mut self, follows_something: bool, literal: &str, precedes_something: bool) {
        let parts = fixed_parts(literal);
        if parts.iter().any(|part| part.contains(char::is_whitespace)) {
            return;
        }
        if let [whole] = parts[..] {
            self.quoted.extend(words(whole).flat_map(|(word, after)| spellings(word, after)).chain(selectors(whole)));
        }
        let is_telling =
            |affix: &&str| affix.chars().filter(|letter| letter.is_alphanumeric()).count() >= SHORTEST_AFFIX;
        let (first, last) = (parts[0], parts[parts.len() - 1]);
        if parts.len() > 1 || precedes_something || first.ends_with('_') && !first.starts_with('_') {
            self.prefixes.extend(first.rsplit(|letter| !is_in_name(letter)).next().filter(is_telling).map(Into::into));
        }
        if parts.len() > 1 || follows_something {
            self.suffixes.extend(last.split(|letter| !is_in_name(letter)).next().filter(is_telling).map(Into::into));
        }
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Each word, with the text that follows it.
pub(super) fn words(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let from_word = &text[text.find(is_in_name)?..];
        let (word, after) = from_word.split_at(from_word.find(|letter| !is_in_name(letter)).unwrap_or(from_word.len()));
        text = after;
        Some((word, after))
    })
}

/// Brackets with nothing but labels, as in `tap(_:)`, are part of a name.
fn opens_call(after: &str) -> bool {
    after.starts_with('(') && !after.split_once(')').is_some_and(|(inside, _)| inside.ends_with(':'))
}

/// Whether the text has `name` as a member of something, or as a symbol such as `:name`.
pub(super) fn has_member(text: &str, name: &str) -> bool {
    words(text)
        .any(|(word, after)| word == name && text[..text.len() - after.len() - word.len()].ends_with(['.', '>', ':']))
}

/// A name may end in a mark, as `valid?` does.
fn spellings(word: &str, after: &str) -> impl Iterator<Item = String> + use<> {
    let marked = after.chars().next().filter(|mark| "?!=".contains(*mark)).map(|mark| format!("{word}{mark}"));
    std::iter::once(word.to_owned()).chain(marked)
}

/// Names in several parts: each run such as `a:b:`, and all the labels together, as in `[x a:1 b:2]`.
fn selectors(text: &str) -> Vec<String> {
    let runs = text.split(|letter| !is_in_name(letter) && letter != ':').filter(|run| run.ends_with(':'));
    let labels: String = words(text).filter(|it| it.1.starts_with(':')).flat_map(|it| [it.0, ":"]).collect();
    runs.map(Into::into).chain((!labels.is_empty()).then_some(labels)).collect()
}

/// The text before the first literal that ends on its line, its content, and the text after it.
fn next_literal(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices(['"', '\'', '`']).find_map(|(start, quote)| {
        let rest = &text[start + 1..];
        let end = rest.match_indices(quote).find(|(at, _)| !rest[..*at].ends_with('\\'))?.0;
        Some((&text[..start], &rest[..end], &rest[end + 1..]))
    })
}

/// What is between a literal's placeholders: `{x}`, `${x}`, `#{x}`, `\(x)` and `%s`. There is always a first and a last.
fn fixed_parts(mut literal: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(start) = [literal.find(['{', '%']), literal.find("\\(")].into_iter().flatten().min() {
        parts.push(literal[..start].trim_end_matches(['$', '#']));
        let placeholder = &literal[start..];
        let end = match placeholder.as_bytes()[0] {
            b'{' => placeholder.find('}'),
            b'%' => placeholder.find(|letter: char| letter.is_ascii_alphabetic() || letter == '@'),
            _ => placeholder.find(')'),
        };
        literal = end.map_or("", |end| &placeholder[end + 1..]);
    }
    parts.push(literal);
    parts
}

/// The last name outside all brackets: what is called, or the table that it is taken from.
pub(super) fn subject(expression: &str) -> Option<&str> {
    let depth_before = |after: &str| {
        let before = &expression[..expression.len() - after.len()];
        before.matches(['(', '[']).count().saturating_sub(before.matches([')', ']']).count())
    };
    words(expression).filter(|(_, after)| depth_before(after) == 0).last().map(|(word, _)| word)
}

/// Whether the line gives `name` a value, by an assignment or as the variable of a loop.
pub(super) fn binds(line: &str, name: &str) -> bool {
    let is_assignment =
        |at: &usize| !line[at + 1..].starts_with(['=', '>']) && !line[..*at].ends_with(['=', '!', '<', '>']);
    let assignment = line.match_indices('=').map(|(at, _)| at).find(is_assignment);
    let sign = [assignment, line.find(" in "), line.find(" of ")].into_iter().flatten().min();
    sign.is_some_and(|sign| Mentions::of(&line[..sign]).names.iter().any(|bound| bound == name))
}

/// The names after `candidates:` in a note, each of which may be written as `NAME(TYPES) in FILE`.
pub(super) fn listed(note: &str) -> Vec<&str> {
    let Some((_, list)) = note.split_once("candidates:") else { return Vec::new() };
    let mut depth = 0_usize;
    let entries = list.split(move |letter| {
        depth = (depth + usize::from(letter == '(')).saturating_sub(usize::from(letter == ')'));
        letter == ',' && depth == 0
    });
    let names = entries.map(|entry| match entry.rsplit_once(") in ") {
        Some((head, _)) => head.find("()(").map(|at| at + 2).or(head.find('(')).map_or(head, |end| &head[..end]),
        None => entry,
    });
    names.map(str::trim).filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fixed_ends_of_a_computed_name_are_found_however_it_is_put_together() {
        for (text, prefixes, suffixes) in [
            (r#"getattr(self, "visit_" + kind)"#, "visit_", ""),
            (r#"getattr(self, f"get_{field}_display")"#, "get_", "_display"),
            ("this[`on${event}`]", "on", ""),
            (r##"send("#{action}_job")"##, "", "_job"),
            ("getattr(it, 'do_%s' % verb)", "do_", ""),
            (r#"Selector("handle\(name):")"#, "handle", ""),
            ("table[kind + 'Handler']", "", "Handler"),
            (r#"log("cannot visit " + kind, "x" + kind, "größe")"#, "", ""),
        ] {
            let mentions = Mentions::of(text);
            assert_eq!((&*mentions.prefixes.concat(), &*mentions.suffixes.concat()), (prefixes, suffixes), "{text}");
        }
    }

    #[test]
    fn a_name_may_have_parts_or_end_in_a_mark() {
        for (text, name) in [
            ("@selector(insert:at:)", "insert:at:"),
            ("[list insert:item at:0]", "insert:at:"),
            (r#"NSSelectorFromString(@"insert:at:")"#, "insert:at:"),
            ("#selector(tap(_:))", "tap"),
            ("record.send(:valid?)", "valid?"),
            ("record.send('save!')", "save!"),
        ] {
            let Mentions { names, quoted, .. } = Mentions::of(text);
            assert!(names.iter().chain(&quoted).any(|found| found == name), "{text}");
        }
    }

    #[test]
    fn a_note_lists_names_with_or_without_types_and_files() {
        assert_eq!(listed("not known; candidates: A.run, put:at:"), ["A.run", "put:at:"]);
        assert_eq!(
            listed("candidates: a::f(int, void (*)(int)) in a.cc, B::operator()(int) in b.h"),
            ["a::f", "B::operator()"]
        );
        assert!(listed("what it holds is not known").is_empty());
    }

    #[test]
    fn a_comparison_or_a_members_assignment_binds_nothing() {
        assert!(binds("name = 'do_' + verb", "name") && binds("for (const rule of RULES) {", "rule"));
        assert!(!binds("if name == verb:", "name") && !binds("self.name = name", "self"));
        assert_eq!(subject("self.handlers[event.kind]"), Some("handlers"));
    }
}
