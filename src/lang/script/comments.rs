//! Doc comments, and the types that JSDoc's tags give.

use tree_sitter::Node;

use crate::lang::modular::{ir::Expr, nodes::comment_above};

pub(super) fn comment(node: Node, text: &str) -> String {
    comment_above(node, "decorator", text)
}

/// Each use of a tag such as `@param {Type} name`, as the name and a value of the type.
pub(super) fn tagged<'c>(comment: &'c str, tag: &'c str) -> impl Iterator<Item = (&'c str, Expr)> {
    comment.split(tag).skip(1).filter_map(|rest| {
        let (written, rest) = rest.trim_start_matches('s').trim_start().strip_prefix('{')?.split_once('}')?;
        let name = rest.trim_start_matches([' ', '[']).split([' ', ']', '=', '\n']).next()?;
        Some((name, Expr::Any(written.split('|').map(of_type).collect())))
    })
}

fn of_type(written: &str) -> Expr {
    let written = written.trim_matches([' ', '(', ')', '?', '!', '=']);
    let element = written.strip_suffix("[]").or_else(|| written.strip_prefix("Array<")?.strip_suffix('>'));
    let named = |name: &str| Expr::Name(name.into()).instance();
    element.map_or_else(|| named(written), |element| named(element).contained())
}
