//! The words in names and paths.

/// Whether `word` is one of the space-separated `list`.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item == word)
}

pub(crate) fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|part| !part.is_empty())
}

/// The lower-case words of a path or a name, split at punctuation and at camel case.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for letter in text.chars() {
        if !letter.is_alphanumeric() || (after_lower && letter.is_uppercase()) {
            words.push(String::new());
        }
        after_lower = letter.is_lowercase();
        words
            .last_mut()
            .into_iter()
            .filter(|_| letter.is_alphanumeric())
            .for_each(|word| word.extend(letter.to_lowercase()));
    }
    words.retain(|word| !word.is_empty());
    words
}
