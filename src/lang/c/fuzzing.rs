//! What must hold for any input. The property tests and the targets in `fuzz/` call these, which panic if it does not.

use bumpalo::Bump;

use super::files::Files;
use super::lex::Lexer;
use super::preprocess::Job;
use super::script::Script;
use crate::base::model::{Settings, Target};
use crate::base::source::{self, FileId, SourceFile, Tree};
use crate::compile::Flags;

/// Tokens are in order and are the text at their offsets, and the outline ends.
pub fn lex(bytes: &[u8]) {
    let text = source::decode(bytes.to_vec());
    let mut end = 0;
    for token in Lexer::new(&text) {
        assert!(end <= token.offset && !token.text.is_empty());
        end = token.end();
        assert_eq!(token.text, &text[token.offset as usize..end as usize]);
    }
    super::outline::outline(&text);
}

/// Every arm of `main.c`, which may include itself, gives tokens that point into it.
pub fn preprocess(bytes: &[u8]) {
    let main = SourceFile::new("main.c".into(), 0, 0);
    // Nothing is read from the disk, since the only file's text is given.
    let tree = Tree { root: "/nonexistent".into(), files: vec![main], ..Tree::default() };
    let flags = Flags::load(&tree.root, &Settings::default()).expect("there are no flags to misread");
    let files = Files::new(&tree, &flags, Target::Linux, vec![None], Default::default());
    let (unit, script, arena) = (FileId(0), Script::new(source::decode(bytes.to_vec())), Bump::new());
    let job = Job { unit, unit_script: &script, subject: unit, cpp: false, force: false, trace: true };
    let mut preprocessor = super::preprocess::run(&files, &arena, job);
    let mut tokens = std::mem::take(&mut preprocessor.output.tokens);
    for arm in preprocessor.output.arms.clone().iter().filter(|arm| !arm.active).take(100) {
        tokens.extend(preprocessor.inactive_tokens(arm));
    }
    for token in tokens {
        assert!(!token.text.is_empty() && script.text.is_char_boundary(token.offset as usize));
        assert!(token.via().is_none_or(|at| at < preprocessor.output.invocations.len()));
    }
}
