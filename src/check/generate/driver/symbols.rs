//! From addresses in a driver to the project's files, lines and functions.

use std::path::{Path, PathBuf};

use addr2line::gimli;
use object::{Object, ObjectSection, ObjectSymbol};

use super::FIRST_LINE;
use crate::base::error::{Error, Result};
use crate::base::source::normalize;
use crate::compile::symbols::demangle;

/// A place in the project's code.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Frame {
    pub file: String,
    pub line: u32,
    pub function: String,
}

#[derive(Default)]
pub(crate) struct Symbols {
    /// The folder that the files are in, as they were written.
    pub root: PathBuf,
    files: Vec<String>,
    /// The start and the end of some code, its file and its line. Only the project's, and in order.
    lines: Vec<(u64, u64, usize, u32)>,
    functions: Vec<(u64, String)>,
}

impl Symbols {
    /// The program was compiled from the project's folder and from a copy of it.
    pub fn read(program: &Path, root: &Path, copy: &Path) -> Result<Self> {
        let bytes = std::fs::read(program).map_err(Error::io("read", program))?;
        let unreadable =
            |why: &dyn std::fmt::Display| Error::bad_file(program, format!("its symbols cannot be read: {why}"));
        let file = object::File::parse(&*bytes).map_err(|why| unreadable(&why))?;
        let section = |id: gimli::SectionId| {
            let data = file.section_by_name(id.name()).and_then(|section| section.data().ok());
            Ok::<_, gimli::Error>(gimli::EndianSlice::new(data.unwrap_or_default(), gimli::NativeEndian::default()))
        };
        let context =
            gimli::Dwarf::load(section).and_then(addr2line::Context::from_dwarf).map_err(|why| unreadable(&why))?;

        let mut symbols = Self { root: root.into(), ..Self::default() };
        let mut known = foldhash::HashMap::default();
        // The linker leaves what it has dropped at address 0.
        let start = file.section_by_name(".text").map_or(1, |text| text.address());
        for (address, length, location) in
            context.find_location_range(start, u64::MAX).map_err(|why| unreadable(&why))?
        {
            let (Some(path), Some(line @ 1..)) = (location.file, location.line) else { continue };
            let file = *known.entry(path).or_insert_with(|| {
                let relative = [copy, root].iter().find_map(|root| Path::new(path).strip_prefix(root).ok())?;
                symbols.files.push(normalize(&relative.to_string_lossy()));
                Some(symbols.files.len() - 1)
            });
            symbols.lines.extend(file.map(|file| (address, address + length, file, line)));
        }
        symbols.lines.sort_unstable();
        let functions = file.symbols().filter(|symbol| symbol.kind() == object::SymbolKind::Text);
        symbols.functions = functions.filter_map(|it| Some((it.address(), it.name().ok()?.to_owned()))).collect();
        symbols.functions.sort_unstable();
        Ok(symbols)
    }

    /// Also for inserted code, in which a function's first block starts.
    pub fn file(&self, address: u64) -> Option<&str> {
        self.place(address).map(|place| place.0)
    }

    pub fn line(&self, address: u64) -> Option<(&str, u32)> {
        self.place(address).filter(|place| place.1 < FIRST_LINE)
    }

    fn place(&self, address: u64) -> Option<(&str, u32)> {
        let &(_, end, file, line) = self.lines[..self.lines.partition_point(|it| it.0 <= address)].last()?;
        (address < end).then(|| (self.files[file].as_str(), line))
    }

    /// The project's frames of a stack, innermost first.
    pub fn frames(&self, stack: &[u64]) -> Vec<Frame> {
        let frame = |&address: &u64| {
            // A return address is just past its call. That of a signal is not, and may start its line.
            let (file, line) = self.line(address.saturating_sub(1)).or_else(|| self.line(address))?;
            let (_, symbol) = self.functions[..self.functions.partition_point(|it| it.0 < address)].last()?;
            Some(Frame { file: file.into(), line, function: function_name(&demangle(symbol)) })
        };
        stack.iter().filter_map(frame).collect()
    }
}

/// Without the result's type, the arguments of templates, the parameters and the tags.
fn function_name(demangled: &str) -> String {
    let (text, mut name, mut depth) = (demangled.replace("(anonymous namespace)::", ""), String::new(), 0_u32);
    for (at, letter) in text.char_indices() {
        let is_operator = name == "operator" || name.ends_with("::operator");
        if is_operator && !letter.is_alphanumeric() && letter != '_' {
            let end = text[at + 1..].find('(').map_or(text.len(), |end| at + 1 + end);
            return name + &text[at..end];
        }
        match letter {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            '(' | '[' => break,
            ' ' => name.clear(),
            _ => name.push(letter),
        }
    }
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_frame_has_the_name_that_the_source_gives() {
        for (demangled, name) in [
            ("gz_open", "gz_open"),
            ("db::Slice::operator[](unsigned long) const", "db::Slice::operator[]"),
            ("db::Less::operator()(int, int)", "db::Less::operator()"),
            ("db::operator<(Key const&, Key const&)", "db::operator<"),
            ("db::Array<char const*, (unsigned long)10>::Pop()", "db::Array::Pop"),
            ("int (anonymous namespace)::most<int>(int, int)", "most"),
            ("db::Name[abi:cxx11](int)", "db::Name"),
        ] {
            assert_eq!(super::function_name(demangled), name);
        }
    }
}
