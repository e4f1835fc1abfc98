//! Splits a reply into a part that fits and the rest, and says so in the part.
//!
//! Text is split after a line. In JSON a list loses its last items and a string its end. An object keeps every field:
//! the small ones stay whole, and the large ones share the room that is left. The rest has only what was lost.

use serde_json::{Value, json};

use super::{Object, Reply, wording};

/// The start of a reply whose rest nobody can ask for.
pub(crate) fn cut(reply: Reply, max_bytes: usize) -> String {
    split(reply, max_bytes, &wording::messages().cut).0
}

/// `notice` tells the reader what to do if there is a rest.
pub(crate) fn split(reply: Reply, max_bytes: usize, notice: &str) -> (String, Option<Reply>) {
    match reply {
        Reply::Text(text) => split_text(text, max_bytes, notice),
        Reply::Json(value) => split_json(value, max_bytes, notice),
    }
}

fn split_text(mut text: String, max_bytes: usize, notice: &str) -> (String, Option<Reply>) {
    if text.len() <= max_bytes {
        return (text, None);
    }
    let room = text.floor_char_boundary(max_bytes.saturating_sub(notice.len() + 3));
    let rest = text.split_off(text[..room].rfind('\n').map(|at| at + 1).filter(|&end| end > room / 2).unwrap_or(room));
    (format!("{text}\n[{notice}]"), Some(Reply::Text(rest)))
}

/// `reply` is an object, which gains `is_truncated`, `cuts` and `note` if it is cut.
fn split_json(reply: Value, max_bytes: usize, notice: &str) -> (String, Option<Reply>) {
    let (mut text, mut rest, mut room) = (reply.to_string(), None, max_bytes);
    // What says where the cuts are takes room too, which is known only once they are made.
    while text.len() > max_bytes && room > 0 {
        room = room * 15 / 16;
        let (mut shorter, mut cuts) = (reply.clone(), Vec::new());
        rest = fit(&mut shorter, room, "", &mut cuts);
        if let Some(fields) = shorter.as_object_mut() {
            fields.insert("is_truncated".into(), true.into());
            fields.insert("cuts".into(), cuts.into());
            fields.insert("note".into(), notice.into());
        }
        text = shorter.to_string();
    }
    (text, rest.map(Reply::Json))
}

/// How many of `sizes`, from the first, add up to no more than `room`.
pub(super) fn count_within(sizes: impl Iterator<Item = usize>, room: usize) -> usize {
    sizes.scan(room, |left, size| left.checked_sub(size).map(|rest| *left = rest)).count()
}

/// The bytes that `text` takes inside a JSON string.
pub(super) fn escaped_size(text: &str) -> usize {
    size(&text.into()) - 2
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Gives what `value` lost. `pointer` is its JSON Pointer.
fn fit(value: &mut Value, room: usize, pointer: &str, cuts: &mut Vec<Value>) -> Option<Value> {
    if size(value) <= room {
        return None;
    }
    let mut note = |kept: usize, total: usize| {
        cuts.extend((kept < total).then(|| json!({ "at": pointer, "kept": kept, "total": total })));
    };
    match value {
        Value::String(text) => {
            let sizes = text.chars().map(|c| escaped_size(c.encode_utf8(&mut [0; 4])));
            let kept = count_within(sizes, room.saturating_sub(2));
            note(kept, text.chars().count());
            let end = text.char_indices().nth(kept)?.0;
            Some(text.split_off(end).into())
        }
        Value::Array(items) if !items.is_empty() => {
            let kept = count_within(items.iter().map(|item| size(item) + 1), room.saturating_sub(1)).max(1);
            note(kept, items.len());
            let mut rest = items.split_off(kept);
            if let [only] = &mut items[..] {
                rest.splice(..0, fit(only, room.saturating_sub(2), &format!("{pointer}/0"), cuts));
            }
            (!rest.is_empty()).then(|| rest.into())
        }
        Value::Object(fields) => {
            let mut room = room.saturating_sub(1 + fields.keys().map(|name| name.len() + 4).sum::<usize>());
            let (mut fields, mut rest): (Vec<_>, _) = (fields.iter_mut().collect(), Object::new());
            fields.sort_by_cached_key(|(_, field)| size(field));
            for (left, (name, field)) in (1..=fields.len()).rev().zip(fields) {
                rest.extend(
                    fit(field, room / left, &format!("{pointer}/{name}"), cuts).map(|lost| (name.clone(), lost)),
                );
                room = room.saturating_sub(size(field));
            }
            (!rest.is_empty()).then(|| rest.into())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounded(reply: Value) -> Value {
        let text = cut(Reply::Json(reply), 2000);
        assert!((1500..=2000).contains(&text.len()), "{}", text.len());
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn a_reply_that_fits_is_left_alone() {
        assert_eq!(cut(Reply::Json(json!({ "calls": [1, 2] })), 15), r#"{"calls":[1,2]}"#);
        assert_eq!(cut(Reply::Text("whole".into()), 5), "whole");
    }

    #[test]
    fn long_lists_lose_their_ends_and_small_fields_stay() {
        let many: Vec<_> = (0..900).collect();
        let reply = bounded(json!({ "name": "f", "few": [1, 2], "calls": many, "tests": many }));
        assert_eq!(
            (&reply["name"], &reply["few"], &reply["is_truncated"]),
            (&json!("f"), &json!([1, 2]), &json!(true))
        );
        for (at, field) in ["calls", "tests"].into_iter().enumerate() {
            let kept = reply[field].as_array().unwrap().len();
            assert_eq!(reply[field], json!(many[..kept]));
            assert_eq!(reply["cuts"][at], json!({ "at": format!("/{field}"), "kept": kept, "total": 900 }));
        }
    }

    #[test]
    fn one_huge_item_is_cut_inside_between_characters() {
        let long = "é\"\u{1}機".repeat(5000);
        let reply = bounded(json!({ "items": [{ "id": 7, "text": long }, { "id": 8 }] }));
        assert_eq!(reply["items"][0]["id"], 7);
        assert!(long.starts_with(reply["items"][0]["text"].as_str().unwrap()));
        assert_eq!((&reply["cuts"][0]["at"], &reply["cuts"][1]["at"]), (&json!("/items"), &json!("/items/0/text")));
        let text = cut(Reply::Text(long), 2000);
        assert!(text.len() <= 2000 && text.contains(&wording::messages().cut));
    }
}
