//! The symbols of an object file.

use std::collections::BTreeSet;
use std::path::Path;

use object::{Object, ObjectSymbol};

#[derive(Default)]
pub(crate) struct Symbols {
    /// What it gives other files.
    pub exported: BTreeSet<String>,
    pub local: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
}

/// Absent unless the compiler has left a whole object there.
pub(crate) fn read(path: &Path) -> Option<Symbols> {
    let (bytes, mut symbols) = (std::fs::read(path).ok()?, Symbols::default());
    for symbol in object::File::parse(&*bytes).ok()?.symbols() {
        let set = match (symbol.is_undefined(), symbol.is_global()) {
            (true, _) => &mut symbols.undefined,
            (false, true) => &mut symbols.exported,
            (false, false) => &mut symbols.local,
        };
        set.extend(symbol.name().map(String::from));
    }
    Some(symbols)
}

/// As source spells it.
pub(crate) fn demangle(symbol: &str) -> String {
    // Without the prefix, a C name such as `i` would be read as a type.
    let parsed = if symbol.starts_with("_Z") { cpp_demangle::Symbol::new(symbol).ok() } else { None };
    parsed.and_then(|it| it.demangle().ok()).unwrap_or_else(|| symbol.into())
}
