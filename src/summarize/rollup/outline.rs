//! What holds what, by the index's symbols. Like the plan, it depends on the code alone.
//!
//! A file holds what is defined in it, a type its members wherever they are defined, and a namespace what is
//! named after it. So a method may be in both a type and a file, and a type in both a file and a namespace.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::excerpt::{self, Excerpts};
use super::{Described, Member, Node, parts};
use crate::base::model::{SymbolId, Worded};
use crate::base::{error::Result, record::RollupKind, source::folder_of};
use crate::store::{Store, rollups::Declaration};

pub(crate) const PROJECT: &str = ".";

/// Every roll-up of an indexed project, with their parts. The project's is the last.
pub(crate) fn load(store: &Store) -> Result<Vec<Node>> {
    let (declarations, files, built, aliases) = store.read(|| {
        Ok((store.declarations()?, store.analysed_files()?, store.built_functions()?, store.aliases_of_unnamed()?))
    })?;
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let root = PathBuf::from(store.metadata("repo")?.unwrap_or_default());
    let mut outline = Outline {
        symbols: declarations.iter().filter(|it| !it.is_prototype).map(|it| (it.id, it)).collect(),
        built: built.iter().map(|place| place.function_id).collect(),
        aliases,
        drafts: HashMap::new(),
    };
    outline.add_namespaces(&declarations);
    let by_file: HashMap<_, _> =
        declarations.chunk_by(|a, b| a.file == b.file).map(|all| (all[0].file.as_str(), all)).collect();
    for file in &files {
        outline.add_file(&root, file, by_file.get(file.as_str()).copied().unwrap_or_default());
    }
    declarations.iter().for_each(|declaration| outline.place(declaration));
    let mut nodes = Vec::new();
    let project = outline.folder("");
    outline.finish(project, &mut nodes, &mut HashMap::new());
    Ok(nodes)
}

struct Outline<'a> {
    symbols: HashMap<SymbolId, &'a Declaration>,
    built: HashSet<SymbolId>,
    aliases: HashMap<SymbolId, String>,
    /// Each node, with the ids of the nodes that it holds, which have no positions yet.
    drafts: HashMap<SymbolId, (Node, Vec<SymbolId>)>,
}

impl<'a> Outline<'a> {
    fn add(&mut self, node: Node) -> SymbolId {
        let id = node.head.id;
        self.drafts.entry(id).or_insert((node, Vec::new()));
        id
    }

    /// The first to hold a node is its parent.
    fn hold(&mut self, holder: SymbolId, held: SymbolId) {
        if let Some((node, _)) = self.drafts.get_mut(&held) {
            node.head.parent_id.get_or_insert(holder);
            self.drafts.entry(holder).and_modify(|draft| draft.1.push(held));
        }
    }

    fn folder(&mut self, path: &str) -> SymbolId {
        if path.is_empty() {
            return self.add(Node::new(RollupKind::Project, PROJECT));
        }
        let node = Node::new(RollupKind::Folder, path);
        let id = node.head.id;
        if !self.drafts.contains_key(&id) {
            self.add(node);
            let above = self.folder(folder_of(path));
            self.hold(above, id);
        }
        id
    }

    fn add_namespaces(&mut self, declarations: &[Declaration]) {
        let mut seen = HashSet::new();
        let is_namespace = |it: &&Declaration| it.kind == RollupKind::Namespace.as_str() && !it.name.is_empty();
        let distinct = declarations.iter().filter(is_namespace).filter(|it| seen.insert(&it.qualified_name));
        let added: Vec<_> =
            distinct.map(|it| (self.add(Node::new(RollupKind::Namespace, &it.qualified_name)), it)).collect();
        for (id, namespace) in added {
            let holder = self.namespace_of(namespace).unwrap_or_else(|| self.folder(""));
            self.hold(holder, id);
        }
    }

    fn namespace_of(&self, symbol: &Declaration) -> Option<SymbolId> {
        let qualifier = symbol.qualified_name.strip_suffix(&symbol.name)?;
        let name = qualifier.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        Some(Node::new(RollupKind::Namespace, name).head.id).filter(|id| self.drafts.contains_key(id))
    }

    /// Adds the file and its types, still without their members.
    fn add_file(&mut self, root: &Path, path: &str, declarations: &[Declaration]) {
        let mut file = Node::new(RollupKind::File, path);
        file.head.file = Some(path.into());
        let types: Vec<_> = declarations.iter().filter_map(|it| Some((it, self.type_node(it)?))).collect();
        if declarations.is_empty() {
            file.excerpt = excerpt::read(root, path);
        } else if !types.is_empty() {
            let text = excerpt::read(root, path);
            let excerpts = Excerpts::new(&text, declarations);
            let mut described: HashMap<_, Vec<_>> = HashMap::new();
            let functions = declarations.iter().filter(|it| !it.is_prototype && self.built.contains(&it.id));
            for member in functions.chain(types.iter().map(|it| it.0)) {
                described.entry(member.parent_id).or_default().push(member);
            }
            for (whole, node) in types {
                let left_out = described.get(&Some(whole.id)).map_or(&[][..], Vec::as_slice);
                self.add(Node { excerpt: excerpts.of(whole, left_out), ..node });
            }
        }
        let (folder, file) = (self.folder(folder_of(path)), self.add(file));
        self.hold(folder, file);
    }

    /// A type with no name goes by that of its alias, or else counts as part of what is around it.
    fn type_node(&self, symbol: &Declaration) -> Option<Node> {
        let kind = RollupKind::from_word(&symbol.kind).filter(|kind| *kind != RollupKind::Namespace)?;
        let name = if symbol.name.is_empty() { self.aliases.get(&symbol.id)? } else { &symbol.qualified_name };
        let mut node = Node::new(kind, name);
        (node.head.id, node.head.file, node.head.line) =
            (symbol.id, Some(symbol.file.clone()), Some(symbol.line_start));
        (!symbol.is_prototype).then_some(node)
    }

    fn parent(&self, symbol: &Declaration) -> Option<&'a Declaration> {
        self.symbols.get(&symbol.parent_id?).copied()
    }

    /// The nearest symbol around it that has a name or a roll-up.
    fn enclosing(&self, symbol: &Declaration) -> Option<&'a Declaration> {
        let mut around = std::iter::successors(self.parent(symbol), |it| self.parent(it)).take(self.symbols.len());
        around.find(|it| !it.name.is_empty() || self.drafts.contains_key(&it.id))
    }

    /// Makes a symbol a member of all that holds it.
    fn place(&mut self, symbol: &Declaration) {
        let is_type = !symbol.is_prototype && self.drafts.contains_key(&symbol.id);
        let is_built = !symbol.is_prototype && self.built.contains(&symbol.id);
        if symbol.kind == RollupKind::Namespace.as_str() || symbol.name.is_empty() && !is_type {
            return;
        }
        let enclosing = self.enclosing(symbol).filter(|it| !matches!(&*it.kind, "namespace" | "module"));
        let in_type = enclosing.filter(|it| self.drafts.contains_key(&it.id));
        let is_in_file = match in_type {
            Some(it) => it.file != symbol.file,
            None => enclosing.is_none() || is_type || is_built,
        };
        let file = is_in_file.then(|| Node::new(RollupKind::File, &symbol.file).head.id);
        let namespace = self.namespace_of(symbol).filter(|_| enclosing.is_none());
        let holders = if symbol.is_prototype { [None, file, None] } else { [in_type.map(|it| it.id), file, namespace] };
        for holder in holders.into_iter().flatten() {
            if is_type {
                self.hold(holder, symbol.id);
            } else if let Some((node, _)) = self.drafts.get_mut(&holder) {
                node.members.push(Member {
                    kind: if symbol.is_prototype { "prototype".into() } else { symbol.kind.clone() },
                    name: symbol.qualified_name.clone(),
                    described_by: is_built.then_some(Described::Function(symbol.id)),
                });
            }
        }
    }

    /// Appends a node after all that it holds, and gives its position.
    fn finish(&mut self, id: SymbolId, nodes: &mut Vec<Node>, done: &mut HashMap<SymbolId, usize>) -> Option<usize> {
        let Some((mut node, held)) = self.drafts.remove(&id) else { return done.get(&id).copied() };
        for held in held {
            let Some(position) = self.finish(held, nodes, done) else { continue };
            let (kind, name) = (nodes[position].head.kind.to_string(), nodes[position].head.name.clone());
            node.members.push(Member { kind, name, described_by: Some(Described::Node(position)) });
        }
        Some(*done.entry(id).or_insert(parts::push(nodes, node)))
    }
}
