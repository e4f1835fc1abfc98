//! Whether a function could reach beyond its own process, for machines whose kernel cannot confine it.

use foldhash::HashSet;

use crate::base::model::ConnectionType;
use crate::base::words::identifiers;
use crate::index::Analyser;
use crate::lang::{Function, Languages, Target};

/// Why it or anything that it calls may do I/O, or has calls that are not all known.
pub(crate) fn risks(analyser: &Analyser, function: Function) -> Option<String> {
    analyser.run(|languages| first_risk(languages, function)).unwrap_or_else(|error| Some(error.to_string()))
}

fn first_risk(languages: &Languages, function: Function) -> Option<String> {
    let (mut pending, mut seen) = (vec![function], HashSet::from_iter([function.id]));
    while let Some(caller) = pending.pop() {
        let (front_end, place) = (languages.of(caller), languages.place(caller));
        let name = &place.qualified_name;
        let Some(native) = front_end.native() else { return Some(format!("{name} is not C or C++")) };
        let text = languages.tree.lines(&place.file, place.start_line, place.end_line);
        if identifiers(&text).any(|word| word.trim_matches('_') == "asm") {
            return Some(format!("{name} has assembly code"));
        }
        let calls = front_end.calls(&[caller]).pop().unwrap_or_default();
        if let Some(hint) = calls.hints.iter().find(|hint| !hint.resolved) {
            return Some(format!("{name} calls `{}`, whose targets are not all known", hint.expression));
        }
        for call in calls.calls.iter().filter(|call| call.connection_type != ConnectionType::Inactive) {
            match call.target {
                Target::Function(callee) => pending.extend(seen.insert(callee.id).then_some(callee)),
                Target::External if native.is_contained(&call.name) => {}
                Target::External => return Some(format!("{name} calls {}, which may do I/O", call.name)),
                Target::Unresolved => return Some(format!("{name} calls {}, which is not known", call.name)),
            }
        }
    }
    None
}
