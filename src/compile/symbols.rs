//! The symbols of an object file, a program or a shared library.

use std::collections::BTreeSet;
use std::path::Path;

use object::{Object, ObjectComdat, ObjectSection, ObjectSymbol, SymbolKind};

#[derive(Clone, Default)]
pub(crate) struct Symbols {
    /// What it gives other files.
    pub exported: BTreeSet<String>,
    pub local: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
    /// Those that a definition in another file would override. An inline function is none, since its copies are alike.
    pub weak: BTreeSet<String>,
    /// Those that it defines, exported or not.
    pub functions: BTreeSet<String>,
}

/// Absent unless the compiler has left a whole object there.
pub(crate) fn read(path: &Path) -> Option<Symbols> {
    let (bytes, mut symbols) = (std::fs::read(path).ok()?, Symbols::default());
    let file = object::File::parse(&*bytes).ok()?;
    let copies: BTreeSet<_> = file.comdats().flat_map(|group| group.sections()).map(|section| section.0).collect();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        // A version may follow it.
        let Some(name) = symbol.name().ok().and_then(|name| name.split('@').next()) else { continue };
        let set = match (symbol.is_undefined(), symbol.is_global()) {
            (true, _) => &mut symbols.undefined,
            (false, true) => &mut symbols.exported,
            (false, false) => &mut symbols.local,
        };
        set.insert(name.into());
        let is_copy = symbol.section_index().is_some_and(|section| copies.contains(&section.0));
        if symbol.is_common() || symbol.is_weak() && !is_copy {
            symbols.weak.insert(name.into());
        }
        if !symbol.is_undefined() && symbol.kind() == SymbolKind::Text {
            symbols.functions.insert(name.into());
        }
    }
    Some(symbols)
}

/// The bytes that each of these variables of a program starts with.
pub(crate) fn values(path: &Path, names: &[String]) -> Option<Vec<Vec<u8>>> {
    let bytes = std::fs::read(path).ok()?;
    let file = object::File::parse(&*bytes).ok()?;
    let value = |name: &String| {
        let symbol = file.symbol_by_name(name)?;
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        Some(section.data_range(symbol.address(), symbol.size()).ok()??.to_vec())
    };
    names.iter().map(value).collect()
}

/// As source spells it.
pub(crate) fn demangle(symbol: &str) -> String {
    // Without the prefix, a C name such as `i` would be read as a type.
    let parsed = if symbol.starts_with("_Z") { cpp_demangle::Symbol::new(symbol).ok() } else { None };
    parsed.and_then(|it| it.demangle().ok()).unwrap_or_else(|| symbol.into())
}
