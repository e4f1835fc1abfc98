//! A closure as a DOT or Mermaid graph. Names, paths and summaries stay text in both.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use crate::base::model::Outcome;
use crate::view::show::FunctionReport;

use super::function::{boundary, distinct_calls};

struct Node<'a> {
    name: &'a str,
    /// Its place, or why the closure ends there.
    note: String,
    summary: &'a str,
    is_boundary: bool,
}

/// The nodes, with the focal first, and the edges between their positions.
fn graph(report: &FunctionReport) -> (Vec<Node<'_>>, BTreeSet<(usize, usize)>) {
    let built: HashMap<_, _> = report.closure.iter().map(|member| member.function.function_id).zip(0..).collect();
    let mut nodes = Vec::new();
    for member in &report.closure {
        let note = format!("{}:{}", member.function.file, member.function.start_line);
        nodes.push(Node { name: &member.function.qualified_name, note, summary: &member.summary, is_boundary: false });
    }
    let (mut boundaries, mut edges) = (HashMap::new(), BTreeSet::new());
    for (caller, member) in report.closure.iter().enumerate() {
        for call in distinct_calls(member) {
            let followed = call.callee_id.filter(|_| call.outcome == Outcome::Followed).and_then(|id| built.get(&id));
            let callee = followed.copied().unwrap_or_else(|| {
                *boundaries.entry((call.callee_id, &call.callee_name, call.outcome)).or_insert_with(|| {
                    let note = boundary(call.outcome).into();
                    nodes.push(Node { name: &call.callee_name, note, summary: "", is_boundary: true });
                    nodes.len() - 1
                })
            });
            edges.insert((caller, callee));
        }
    }
    (nodes, edges)
}

/// A closure for Graphviz.
pub fn write_dot(out: &mut dyn Write, report: &FunctionReport) -> io::Result<()> {
    let (nodes, edges) = graph(report);
    writeln!(out, "digraph closure {{\n  rankdir=LR;\n  node [shape=box];")?;
    for (position, node) in nodes.iter().enumerate() {
        let style = match position {
            0 => ", style=bold",
            _ if node.is_boundary => ", style=dashed",
            _ => "",
        };
        let tooltip =
            if node.summary.is_empty() { String::new() } else { format!(", tooltip=\"{}\"", dot(node.summary)) };
        writeln!(out, "  n{position} [label=\"{}\\n{}\"{tooltip}{style}];", dot(node.name), dot(&node.note))?;
    }
    edges.iter().try_for_each(|(caller, callee)| writeln!(out, "  n{caller} -> n{callee};"))?;
    writeln!(out, "}}")
}

/// A closure as a Mermaid flowchart.
pub fn write_mermaid(out: &mut dyn Write, report: &FunctionReport) -> io::Result<()> {
    let (nodes, edges) = graph(report);
    writeln!(out, "flowchart LR")?;
    for (position, node) in nodes.iter().enumerate() {
        writeln!(out, "  n{position}[\"{}<br/>{}\"]", mermaid(node.name), mermaid(&node.note))?;
    }
    edges.iter().try_for_each(|&(caller, callee)| {
        writeln!(out, "  n{caller} {} n{callee}", if nodes[callee].is_boundary { "-.->" } else { "-->" })
    })
}

/// Graphviz reads entities even in plain strings.
fn dot(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
}

/// Mermaid reads HTML and Markdown in labels, so all but the plainest characters become its numeric entities.
fn mermaid(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let is_letter = |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
    let escaped = characters.iter().enumerate().map(|(at, &c)| match c {
        // Within a word an underscore is not emphasis.
        '_' if is_letter(at.checked_sub(1)) && is_letter(Some(at + 1)) => c.to_string(),
        _ if c.is_alphanumeric() || " ./:-".contains(c) => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    });
    escaped.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_label() {
        assert_eq!(dot("a\"]; b\\\n&lt;"), r#"a\"]; b\\ &amp;lt;"#);
        assert_eq!(mermaid("operator<\"]\n__a_b__"), "operator#60;#34;#93;#10;#95;#95;a_b#95;#95;");
    }
}
