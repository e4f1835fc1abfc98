//! Reads the errors out of what GCC, Clang and the linker print.

/// One error, with every place that its lines mention.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Fault {
    pub message: String,
    /// Paths as the compiler spelt them, and lines.
    pub places: Vec<(String, u32)>,
    /// For the linker's, the name that is missing, unqualified.
    pub missing: Option<String>,
}

fn place(line: &str) -> Option<(String, u32)> {
    let mut parts = line.splitn(3, ':');
    Some((parts.next()?.trim().into(), parts.next()?.parse().ok()?))
}

pub(super) fn faults(output: &str) -> Vec<Fault> {
    // GCC names an instantiation before its error, and Clang in a note after it.
    let (mut faults, mut before, mut is_in_error) = (Vec::<Fault>::new(), Vec::new(), false);
    for line in output.lines() {
        if let Some((_, symbol)) = line.split_once("undefined reference to ").or(line.split_once("undefined symbol: "))
        {
            let name = symbol.split('(').next().unwrap_or_default().rsplit("::").next().unwrap_or_default();
            let name = name.trim_matches(|c: char| !c.is_alphanumeric() && c != '_');
            faults.push(Fault {
                message: format!("the program does not link `{name}`"),
                missing: Some(name.into()),
                ..Fault::default()
            });
        } else if let Some((_, message)) = line.split_once(" error: ") {
            let places = std::mem::take(&mut before).into_iter().chain(place(line)).collect();
            faults.push(Fault { message: message.trim().into(), places, missing: None });
            is_in_error = true;
        } else if line.contains(" warning: ") {
            (before, is_in_error) = (Vec::new(), false);
        } else if line.contains("required from") {
            before.extend(place(line));
        } else if let Some(fault) = faults.last_mut().filter(|_| is_in_error && line.contains(" note: in ")) {
            fault.places.extend(place(line));
        }
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_have_their_places_and_warnings_have_none() {
        let found = faults(
            "a.cc:9000001:3:   required from here
r.h:4:1: error: no match
a.c:9000002:5: warning: odd
a.c:9000003:5: note: in expansion of macro 'M'
b.h:7:2: fatal error: bad
a.c:9000004:1: note: in instantiation of function template
a.c:(.text+0x1c): undefined reference to `ns::size(int)'",
        );
        let lines: Vec<Vec<_>> = found.iter().map(|fault| fault.places.iter().map(|place| place.1).collect()).collect();
        assert_eq!(lines, [vec![9_000_001, 4], vec![7, 9_000_004], vec![]]);
        assert_eq!((&*found[0].message, found[2].missing.as_deref()), ("no match", Some("size")));
    }
}
