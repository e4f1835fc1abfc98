//! Checks what a reply states of a function's pointer parameters.

use serde::Deserialize;
use serde_json::Value;

use super::question::Subject;
use super::reply::Complaint;
use crate::base::record::PointerArgument;
use crate::base::words::identifiers;

/// An entry that is wrong is left out, with a complaint.
pub(super) fn read(written: &Value, subject: &Subject, complaints: &mut Vec<Complaint>) -> Vec<PointerArgument> {
    let entries = match written {
        Value::Null => &[],
        Value::Array(entries) => &entries[..],
        single => std::slice::from_ref(single),
    };
    let mut arguments: Vec<PointerArgument> = Vec::new();
    for entry in entries {
        match checked(entry, subject, &arguments) {
            Ok(PointerArgument { capacity: None, ownership: None, may_alias: None, may_be_null: None, .. }) => {}
            Ok(argument) => arguments.push(argument),
            Err(problem) => {
                let name = entry["name"].as_str().unwrap_or("?").into();
                complaints.push(Complaint::Argument { function: subject.label.clone(), name, problem });
            }
        }
    }
    arguments
}

fn checked(entry: &Value, subject: &Subject, earlier: &[PointerArgument]) -> Result<PointerArgument, String> {
    let mut entry = entry.clone();
    if let Some(count) = entry["capacity"].as_u64() {
        entry["capacity"] = count.to_string().into();
    }
    let mut argument = PointerArgument::deserialize(&entry).map_err(|error| error.to_string())?;
    for text in [&mut argument.capacity, &mut argument.may_alias] {
        *text = text.take().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty() && it != "null");
    }
    let is_other = |name: &str| name != argument.name && subject.parameters.iter().any(|it| it == name);
    let is_constant = |word: &str| {
        let is_word = identifiers(word).eq([word]);
        word.parse::<u64>().is_ok()
            || is_word && word.contains(char::is_uppercase) && !word.contains(char::is_lowercase)
    };
    let is_capacity = |text: &str| {
        let factors: Vec<_> = text.strip_prefix('*').unwrap_or(text).split('*').map(str::trim).collect();
        text == PointerArgument::STRING
            || factors.len() <= 2 && factors.iter().all(|it| is_other(it) || is_constant(it))
    };
    if !subject.parameters.contains(&argument.name) {
        return Err("a C or C++ parameter must have that name".into());
    }
    if earlier.iter().any(|it| it.name == argument.name) {
        return Err("it is listed twice".into());
    }
    if !argument.capacity.as_deref().is_none_or(is_capacity) {
        let forms = "a number, a macro, another parameter, `*parameter`, a product of two, \"string\" or null";
        return Err(format!("its capacity must be {forms}"));
    }
    if !argument.may_alias.as_deref().is_none_or(is_other) {
        return Err("may_alias must be another parameter, or null".into());
    }
    Ok(argument)
}
