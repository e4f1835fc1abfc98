//! Brings the documents that `search` reads up to date. The database notes which files have changed, and only those are read.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Analyser, Workspace};
use crate::base::document::{Document, Material};
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::progress::Progress;
use crate::base::rows::SearchHit;
use crate::base::rows::Symbol;
use crate::base::source::{Tree, name_of};
use crate::store::Store;

impl Workspace {
    /// Makes the index if there is none, and brings it and the documents up to date.
    pub fn ensure_searchable(&self, progress: &dyn Progress) -> Result<()> {
        self.ensure_indexed(progress)?;
        if self.store.has_search_backlog()? {
            self.analyse(progress, |analyser| refresh_files(&self.store, analyser))?;
        }
        refresh_rollups(&self.store)
    }
}

/// The kinds that are found only through the text of what holds them, or through a roll-up.
pub(crate) const INNER_KINDS: &[&str] = &["field", "lambda", "namespace"];
const MOST_LINES_ABOVE: usize = 40;

fn refresh_rollups(store: &Store) -> Result<()> {
    if store.read(|| Ok(store.rollup_headings()? == store.searchable_rollups()?))? {
        return Ok(());
    }
    store.write(|| {
        let document = |heading| Document::new(heading, &Material::default());
        store.set_documents(None, &store.rollup_headings()?.into_iter().map(document).collect::<Vec<_>>())
    })
}

fn refresh_files(store: &Store, analyser: &Analyser) -> Result<()> {
    let (tree, progress, languages) = (&analyser.snapshot.tree, analyser.progress, analyser.languages()?);
    store.write(|| {
        let files = store.take_search_backlog()?;
        progress.stage("preparing search", Some(files.len() as u64));
        let mut reader = Reader { store, tree, above_prototypes: HashMap::default() };
        for file in &files {
            reader.refresh(file, languages.is_test(file))?;
            progress.step(file);
        }
        Ok(())
    })
}

struct Reader<'a> {
    store: &'a Store,
    tree: &'a Tree,
    /// By file and line. A header declares what many files define, and is read once.
    above_prototypes: HashMap<String, HashMap<u32, String>>,
}

impl Reader<'_> {
    fn refresh(&mut self, file: &str, is_test: bool) -> Result<()> {
        let (store, text) = (self.store, self.tree.quotable(file));
        let (symbols, prototypes) = (store.symbols_in(file)?, store.prototypes_of_file(file)?);
        let page = Page::new(&text, &symbols, &store.prototypes_in(file)?);
        prototypes.iter().try_for_each(|(_, header, _)| self.read_prototypes(header))?;
        let mut declared: HashMap<_, Vec<_>> = HashMap::default();
        for (id, header, line) in &prototypes {
            let comment = self.above_prototypes.get(header).and_then(|comments| comments.get(line));
            declared.entry(*id).or_default().extend(comment.into_iter().flat_map(|comment| comment.lines()));
        }
        let mut drafts = Vec::new();
        for symbol in searched(&symbols) {
            let is_function = symbol.is_function();
            let (summary, conditions) = if is_function { store.claims(symbol.id)? } else { Default::default() };
            let mut above = page.above(symbol.start_line).to_vec();
            above.extend(declared.remove(&symbol.id).unwrap_or_default());
            let material = Material { above, source: page.source(symbol), conditions, is_function, is_test };
            let Symbol { id, kind, name, qualified_name, file, start_line, end_line } = symbol.clone();
            let (start_line, end_line) = (Some(start_line), Some(end_line));
            drafts.push((SearchHit { id, kind, name, qualified_name, file, start_line, end_line, summary }, material));
        }
        let documents: Vec<_> = drafts.into_par_iter().map(|(heading, text)| Document::new(heading, &text)).collect();
        store.set_documents(Some(file), &documents)?;
        store.set_readings(file, prototypes.iter().map(|(_, header, _)| header.as_str()))
    }

    fn read_prototypes(&mut self, file: &str) -> Result<()> {
        if !self.above_prototypes.contains_key(file) {
            let (text, prototypes) = (self.tree.quotable(file), self.store.prototypes_in(file)?);
            let page = Page::new(&text, &self.store.symbols_in(file)?, &prototypes);
            let comments = prototypes.iter().map(|&(line, _)| (line, page.above(line).join("\n")));
            self.above_prototypes.insert(file.to_owned(), comments.collect());
        }
        Ok(())
    }
}

/// The symbols that get a document. An alias on the lines of the type that it names would only repeat that type,
/// and the module that is a whole file all that is in it.
fn searched(symbols: &[Symbol]) -> impl Iterator<Item = &Symbol> {
    let mut seen = foldhash::HashSet::default();
    let ends: foldhash::HashSet<_> =
        symbols.iter().filter(|it| it.kind != "typedef").map(|it| (&it.name, it.end_line)).collect();
    symbols.iter().filter(move |it| {
        let is_repeat = it.kind == "typedef" && ends.contains(&(&it.name, it.end_line));
        let is_file = it.kind == "module" && it.name == name_of(&it.file);
        !it.name.is_empty() && !INNER_KINDS.contains(&&*it.kind) && !is_repeat && !is_file && seen.insert(it.id)
    })
}

/// A file's lines.
struct Page<'a> {
    lines: Vec<&'a str>,
    /// Sorted: the lines on which something starts or ends, which no comment above reaches over.
    borders: Vec<u32>,
}

impl<'a> Page<'a> {
    fn new(text: &'a str, symbols: &[Symbol], prototypes: &[(u32, SymbolId)]) -> Self {
        let of_symbols = symbols.iter().flat_map(|symbol| [symbol.start_line, symbol.end_line]);
        let mut borders: Vec<_> = of_symbols.chain(prototypes.iter().map(|(line, _)| *line)).collect();
        borders.sort_unstable();
        Self { lines: text.lines().collect(), borders }
    }

    fn between(&self, after: u32, last: u32) -> &[&'a str] {
        self.lines.get(after as usize..self.lines.len().min(last as usize)).unwrap_or_default()
    }

    /// Minified or generated code has many symbols on one long line, and each would get all of it.
    fn source(&self, symbol: &Symbol) -> &[&'a str] {
        const MOST_BORDERS_ON_A_LINE: usize = 32;
        let [before, through] =
            [0, 1].map(|past| self.borders.partition_point(|line| *line < symbol.start_line + past));
        let is_crowded = through - before > MOST_BORDERS_ON_A_LINE;
        self.between(symbol.start_line.saturating_sub((!is_crowded).into()), symbol.end_line)
    }

    /// The paragraph that ends on the line before `line`, or one blank line before it.
    fn above(&self, line: u32) -> &[&'a str] {
        let border = self.borders[..self.borders.partition_point(|border| *border < line)].last();
        let mut gap = self.between(border.copied().unwrap_or(0), line.saturating_sub(1));
        gap = &gap[gap.len().saturating_sub(MOST_LINES_ABOVE)..];
        let is_blank = |line: &&str| line.trim().is_empty();
        if let [rest @ .., last] = gap
            && is_blank(last)
        {
            gap = rest;
        }
        gap.rsplit(is_blank).next().unwrap_or_default()
    }
}
