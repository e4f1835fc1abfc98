//! Finds the JSON in a reply, which may come bare, in a fence, or after the model's reasoning.

use serde_json::Value;

/// What opens and what closes reasoning in a reply. A chat template may have put the first into the prompt.
const REASONING_TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

#[derive(Debug, PartialEq)]
pub(crate) enum Found {
    Object(Value),
    /// Nothing at all, or JSON that stops before its end: the transport's fault more than the model's.
    Unfinished,
    /// Prose, or JSON with a mistake.
    Malformed,
}

/// The reply without its reasoning. It is empty if the reasoning never ends.
pub(super) fn answer(reply: &str) -> &str {
    let mut rest = reply.trim();
    while let Some(end) = find_tag(rest, REASONING_TAGS.iter().map(|tags| tags.1)) {
        rest = rest[end..].trim_start();
    }
    // Prose after the JSON may speak of such a tag.
    let before_json = &rest[..object_start(rest).unwrap_or(rest.len())];
    if REASONING_TAGS.iter().any(|tags| before_json.contains(tags.0)) { "" } else { rest }
}

/// The end of the first of the tags in the text. One within the first JSON object is only part of a string.
fn find_tag<'a>(text: &str, tags: impl Iterator<Item = &'a str>) -> Option<usize> {
    let object = object_start(text).and_then(|start| Some(start..start + parse(&text[start..]).ok()?.1));
    let outside = |tag: &str| {
        let mut places = text.match_indices(tag).map(|(at, _)| at);
        Some(places.find(|at| !object.as_ref().is_some_and(|object| object.contains(at)))? + tag.len())
    };
    tags.filter_map(outside).min()
}

pub(crate) fn find(reply: &str) -> Found {
    let answer = answer(reply);
    if answer.is_empty() {
        return Found::Unfinished;
    }
    let fenced = answer.split_once("```json").filter(|_| !answer.starts_with('{')).map_or(answer, |(_, rest)| rest);
    let Some(start) = object_start(fenced) else { return Found::Malformed };
    let (mut found, mut rest) = match parse(&fenced[start..]) {
        Ok((value, length)) => (value, &fenced[start + length..]),
        Err(failure) => return failure,
    };
    // A model that thinks aloud with no tags may write its answer again, and then the earlier one was a draft.
    while let Some(start) = object_start(rest)
        && let Ok((later, length)) = parse(&rest[start..])
    {
        if found.as_object().is_some_and(|fields| fields.keys().all(|name| later.get(name).is_some())) {
            found = later;
        }
        rest = &rest[start + length..];
    }
    Found::Object(found)
}

pub(super) fn is_one_object(text: &str) -> bool {
    serde_json::from_str::<Value>(text).is_ok_and(|value| value.is_object())
}

/// Prose may have braces of its own, but a JSON object goes on with a quote.
fn object_start(text: &str) -> Option<usize> {
    let opens_object = |&at: &usize| matches!(text[at + 1..].trim_start().chars().next(), Some('"') | None);
    text.match_indices('{').map(|(at, _)| at).find(opens_object)
}

/// The value that the text starts with, and its length.
fn parse(text: &str) -> Result<(Value, usize), Found> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    match values.next() {
        Some(Ok(value)) => Ok((value, values.byte_offset())),
        Some(Err(error)) if error.is_eof() => Err(Found::Unfinished),
        _ => Err(Found::Malformed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_found_wherever_models_put_it() {
        for reply in [
            r#"{"a": 1}"#,
            "Sure, for `f() { }`:\n```json\n{\n\"a\": 1}\n```\nAnything else?",
            "```\n{\"a\": 1}\n```",
            "<think>maybe {\"a\": 2}</think>\n{\"a\": 1}",
            r#"{"b": 2} No, I misread.</think> {"a": 1}"#,
            r#"[THINK]{"b": "[/THINK]"}[/THINK]{"a": 1}"#,
            r#"<|channel|>analysis<|message|>{"b": 2}<|end|><|channel|>final<|message|>{"a": 1}"#,
            r#"Perhaps {"a": 2}. No: {"a": 1}, as for {"input": 0}."#,
        ] {
            assert_eq!(find(reply), Found::Object(serde_json::json!({"a": 1})), "{reply}");
        }
    }

    #[test]
    fn a_record_may_speak_of_the_tags() {
        let record = serde_json::json!({"summary": "Drops all from <think> to </think>."});
        for reply in [record.to_string(), format!("<think>hm</think>```json\n{record}\n```")] {
            assert_eq!(find(&reply), Found::Object(record.clone()), "{reply}");
        }
    }

    #[test]
    fn a_cut_reply_is_told_from_a_wrong_one() {
        for reply in
            ["", " \n", "{", r#"{"a": [{"b": 1}, "#, "<think>hm", r#"Well. <think>{"a": 2}"#, r#"{"a": 2}</think>"#]
        {
            assert_eq!(find(reply), Found::Unfinished, "{reply}");
        }
        for reply in ["It adds two numbers.", r#"{"a": 1,, }"#] {
            assert_eq!(find(reply), Found::Malformed, "{reply}");
        }
    }
}
