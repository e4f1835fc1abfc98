//! Cuts a reply to a size, and says so in it.
//!
//! A list loses its last items and a string its end. An object keeps every field: the small ones stay whole,
//! and the large ones share the room that is left.

use serde_json::{Value, json};

use super::wording;

pub(super) fn text(mut text: String, max_bytes: usize) -> String {
    if text.len() > max_bytes {
        let notice = &wording::messages().cut_text;
        text.truncate(text.floor_char_boundary(max_bytes.saturating_sub(notice.len() + 1)));
        text = format!("{text}\n{notice}");
    }
    text
}

/// `reply` is an object, which gains `is_truncated`, `cuts` and `note` if it is cut.
pub(super) fn json(reply: Value, max_bytes: usize) -> String {
    let (mut text, mut room) = (reply.to_string(), max_bytes);
    // What says where the cuts are takes room too, which is known only once they are made.
    while text.len() > max_bytes && room > 0 {
        room = room * 15 / 16;
        let (mut shorter, mut cuts) = (reply.clone(), Vec::new());
        fit(&mut shorter, room, "", &mut cuts);
        if let Some(fields) = shorter.as_object_mut() {
            fields.insert("is_truncated".into(), true.into());
            fields.insert("cuts".into(), cuts.into());
            fields.insert("note".into(), wording::messages().cut_json.as_str().into());
        }
        text = shorter.to_string();
    }
    text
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

/// `pointer` is the JSON Pointer of `value`.
fn fit(value: &mut Value, room: usize, pointer: &str, cuts: &mut Vec<Value>) {
    if size(value) <= room {
        return;
    }
    let mut note = |kept: usize, total: usize| {
        cuts.extend((kept < total).then(|| json!({ "at": pointer, "kept": kept, "total": total })));
    };
    match value {
        Value::String(text) => {
            let sizes = text.chars().map(|c| escaped_size(c.encode_utf8(&mut [0; 4])));
            let kept = count_within(sizes, room.saturating_sub(2));
            note(kept, text.chars().count());
            *text = text.chars().take(kept).collect();
        }
        Value::Array(items) => {
            let kept = count_within(items.iter().map(|item| size(item) + 1), room.saturating_sub(1)).max(1);
            note(kept, items.len());
            items.truncate(kept);
            if let [only] = &mut items[..] {
                fit(only, room.saturating_sub(2), &format!("{pointer}/0"), cuts);
            }
        }
        Value::Object(fields) => {
            let mut room = room.saturating_sub(1 + fields.keys().map(|name| name.len() + 4).sum::<usize>());
            let mut fields: Vec<_> = fields.iter_mut().collect();
            fields.sort_by_cached_key(|(_, field)| size(field));
            for (left, (name, field)) in (1..=fields.len()).rev().zip(fields) {
                fit(field, room / left, &format!("{pointer}/{name}"), cuts);
                room = room.saturating_sub(size(field));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounded(reply: Value) -> Value {
        let text = json(reply, 2000);
        assert!((1500..=2000).contains(&text.len()), "{}", text.len());
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn a_reply_that_fits_is_left_alone() {
        assert_eq!(json(json!({ "calls": [1, 2] }), 15), r#"{"calls":[1,2]}"#);
        assert_eq!(text("whole".into(), 5), "whole");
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
        let cut = text(long, 2000);
        assert!(cut.len() <= 2000 && cut.ends_with(&wording::messages().cut_text));
    }
}
