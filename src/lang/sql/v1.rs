//! The fingerprints of release 0.1.0, which the migration of its records needs. This must not change.

use super::describe::Describer;
use super::ir::Ref;
use crate::base::model::Detail;

impl Describer<'_> {
    pub(super) fn detail_v1(&mut self, at: Ref) -> Detail {
        let (def, context, mut hasher) = (self.scripts.def(at), self.used_by(at), blake3::Hasher::new());
        let statements = context.iter().flat_map(|it| self.statements(*it)).map(|(_, span)| span);
        statements.chain([&def.span]).for_each(|span| _ = hasher.update(&span.digest.to_le_bytes()));
        def.comment.split_whitespace().for_each(|word| _ = hasher.update(word.as_bytes()).update(b" "));
        Detail {
            fingerprint: hasher.finalize().to_hex()[..32].into(),
            context: context.into_iter().map(|it| self.definition(it, "")).collect(),
            ..self.own_detail(at)
        }
    }
}
