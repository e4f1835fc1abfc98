//! The definitions that a test of a function needs: whole, as they are written, and with their comments.

use super::super::{Subject, comments};
use super::excerpt::{CUT_NOTE, beginning};
use super::walk::Extent;
use crate::lang::Needed;
use crate::lang::c::ir::{Entity, Span};
use crate::lang::c::lex::Lexer;
use crate::lang::c::script::Script;
use crate::lang::c::workspace::Item;

/// No budget has room for more than these.
const MAX_NEEDS: usize = 400;

const MAX_TABLE_BYTES: usize = 4000;

impl Subject<'_, '_> {
    /// Nearest first.
    pub(in crate::lang::c::describe) fn needs(&self) -> Vec<Needed> {
        let (walk, mut needs) = (self.walk(Extent::Brief), Vec::new());
        for (item, distance) in walk.outermost(Some(self.item.span)).take(MAX_NEEDS) {
            let read = |script: &Script| (written(script, item), comments::above(script, item.span.start));
            let (text, comment) = self.with_text(item.span.file, read);
            needs.push(Needed { definition: walk.definition(item, &text), comment, distance });
        }
        for (cited, distance) in walk.quotes.iter().take(MAX_NEEDS) {
            let mut need =
                Needed { definition: cited.quote.definition.clone(), comment: String::new(), distance: *distance };
            match &cited.quote.place {
                Some((file, range)) if !range.is_empty() && !cited.quote.is_cut => self.with_text(*file, |script| {
                    need.definition.text = script.slice(range.start, range.end).trim_end().into();
                    need.comment = comments::above(script, range.start);
                }),
                // A note that stands for a macro which is here in full.
                None if need.definition.kind == "macro" && need.definition.line > 0 => continue,
                _ => {}
            }
            needs.push(need);
        }
        needs.sort_by_key(|need| need.distance);
        needs.truncate(MAX_NEEDS);
        needs
    }
}

/// Without the bodies of methods, which are functions of their own, or the end of a long table.
fn written(script: &Script, item: Item) -> String {
    let Span { file, start, end, .. } = item.span;
    if matches!(item.entity, Entity::Variable { .. }) && (end - start) as usize > MAX_TABLE_BYTES {
        return format!("{} {CUT_NOTE}", beginning(script.slice(start, end), MAX_TABLE_BYTES));
    }
    let (mut classes, mut methods) = (vec![item], Vec::new());
    while let Some(class) = classes.pop() {
        classes.extend(class.children().filter(|member| member.is_class()));
        let defined = class.children().filter(|member| member.is_callable() && member.span.file == file);
        methods.extend(defined.map(|method| method.span));
    }
    methods.sort_by_key(|method| method.start);
    let (mut text, mut from) = (String::new(), start);
    for method in methods {
        if let Some(open) = body_start(script, method).filter(|&open| from <= open && method.end <= end) {
            text += script.slice(from, open);
            text += "{ ... }";
            from = method.end;
        }
    }
    text + script.slice(from, end)
}

/// The brace that a function's last one closes. Those before it belong to initializers.
fn body_start(script: &Script, function: Span) -> Option<u32> {
    let (mut depth, mut open, mut last) = (0, None, "");
    for token in Lexer::within(&script.text, function.start, function.end) {
        if token.text == "{" && depth == 0 {
            open = Some(token.offset);
        }
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        last = token.text;
    }
    open.filter(|_| last == "}")
}
