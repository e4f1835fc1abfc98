//! What a model and a brief are told of a routine.

use foldhash::{HashMap, HashSet};

use super::head::Kind;
use super::ir::{Operation, Ref, Site, Span};
use super::{Scripts, slice};
use crate::base::model::{Definition, Detail, Fact, FactKind};
use crate::base::source::FileId;
use crate::lang::{Anatomy, CallUse, Needed};

const MAX_DEFINITION_BYTES: usize = 6000;

/// Describes routines, and reads each file that it quotes once.
pub(super) struct Describer<'s> {
    pub scripts: &'s Scripts<'s>,
    texts: HashMap<FileId, String>,
}

impl<'s> Describer<'s> {
    pub fn new(scripts: &'s Scripts<'s>) -> Self {
        Self { scripts, texts: HashMap::default() }
    }

    pub fn text(&mut self, file: FileId) -> &str {
        self.texts.entry(file).or_insert_with(|| self.scripts.tree.read(file).unwrap_or_default())
    }

    /// The tables and views that it uses, those that it writes first, and the triggers that it fires.
    pub fn used_by(&self, at: Ref) -> Vec<Ref> {
        let scripts = self.scripts;
        let mut accesses: Vec<_> = scripts.def(at).uses.accesses.iter().collect();
        accesses.sort_by_key(|access| access.operation == Operation::Read);
        let tables = accesses.iter().flat_map(|access| scripts.tables(&access.table, at));
        let mut seen = HashSet::default();
        tables.chain(accesses.iter().flat_map(|it| scripts.fired_by(it, at))).filter(|it| seen.insert(*it)).collect()
    }

    /// The statement that defines something, and those that alter it.
    pub fn statements(&self, at: Ref) -> Vec<(FileId, &'s Span)> {
        let changes = self.scripts.fate(at).changes.into_iter().map(|(file, change)| (file, &change.span));
        let mut statements: Vec<_> = [(at.file, &self.scripts.def(at).span)].into_iter().chain(changes).collect();
        statements.dedup_by_key(|(file, span)| (*file, span.bytes.start));
        statements
    }

    pub fn whole_text(&mut self, at: Ref) -> String {
        let mut text = String::new();
        for (file, span) in self.statements(at) {
            text += self.text(file).get(span.bytes.clone()).unwrap_or_default();
            text += "\n";
        }
        text
    }

    pub fn definition(&self, at: Ref, text: &str) -> Definition {
        let (shown, rest) = text.trim_end().split_at(text.trim_end().floor_char_boundary(MAX_DEFINITION_BYTES));
        let symbol = &self.scripts.def(at).symbol;
        Definition {
            kind: symbol.kind.into(),
            name: symbol.qualified_name.clone(),
            file: self.scripts.tree.path(at.file).into(),
            line: symbol.line_start,
            text: format!("{shown}{}", if rest.is_empty() { "" } else { " ..." }).into(),
        }
    }

    fn facts(&self, at: Ref) -> Vec<Fact> {
        let def = self.scripts.def(at);
        let accesses = def.uses.accesses.iter().map(|access| {
            let kind = if access.operation == Operation::Read { FactKind::Reads } else { FactKind::Writes };
            Fact {
                kind,
                text: access.table.qualified(),
                expr: None,
                origin: None,
                line: access.line,
                via: None,
                incidental: None,
            }
        });
        let mut seen = HashSet::default();
        let all = def.flow.facts.iter().cloned().chain(accesses);
        all.filter(|fact| seen.insert((fact.kind, fact.text.to_lowercase(), fact.expr.clone()))).collect()
    }

    pub fn detail(&mut self, at: Ref) -> Detail {
        let (def, slice, mut hasher) = (self.scripts.def(at), self.slice(at), blake3::Hasher::new());
        for digest in slice.iter().map(|(_, text)| slice::hash(text)).chain([def.span.digest]) {
            hasher.update(&digest.to_le_bytes());
        }
        def.comment.split_whitespace().for_each(|word| _ = hasher.update(word.as_bytes()).update(b" "));
        Detail {
            fingerprint: hasher.finalize().to_hex()[..32].into(),
            context: slice.iter().map(|(it, text)| self.definition(*it, text)).collect(),
            ..self.own_detail(at)
        }
    }

    /// All but the context and the fingerprint.
    pub fn own_detail(&mut self, at: Ref) -> Detail {
        let def = self.scripts.def(at);
        let text = self.text(at.file);
        let indent = text.get(..def.span.bytes.start).unwrap_or_default().trim_end_matches([' ', '\t']).len();
        Detail {
            language: super::LANGUAGE.into(),
            signature: def.symbol.signature.clone().unwrap_or_default(),
            source: text.get(indent..def.span.bytes.end).unwrap_or_default().into(),
            comment: def.comment.clone(),
            facts: self.facts(at),
            ..Detail::default()
        }
    }

    pub fn anatomy(&mut self, at: Ref) -> Anatomy {
        let (scripts, def) = (self.scripts, self.scripts.def(at));
        let call = |site: &Site| {
            let callee = scripts.resolve(Kind::Routine, &site.name, site.arguments, at).first().copied();
            CallUse {
                line: site.line,
                name: callee.map_or(&site.name.key, |callee| &scripts.def(callee).symbol.name).clone(),
                reached_when: def.flow.guards_at(site.offset),
                result: site
                    .result_in
                    .as_ref()
                    .map_or("ignores the result".into(), |it| format!("uses the result in `{it}`")),
            }
        };
        // A test has to fill the tables that foreign keys name, and those that views read.
        let mut needed: Vec<_> = self.used_by(at).into_iter().map(|it| (it, 0)).collect();
        let mut seen: HashSet<_> = needed.iter().map(|it| it.0).collect();
        let mut next = 0;
        while let Some(&(user, distance)) = needed.get(next) {
            needed.extend(
                scripts.tables_used_by(user).into_iter().filter(|it| seen.insert(*it)).map(|it| (it, distance + 1)),
            );
            next += 1;
        }
        let need = |(it, distance)| {
            let text = self.whole_text(it);
            Needed { definition: self.definition(it, &text), comment: scripts.def(it).comment.clone(), distance }
        };
        Anatomy {
            branches: def.flow.branches(),
            calls: def.uses.sites.iter().map(call).collect(),
            needs: needed.into_iter().map(need).collect(),
        }
    }
}
