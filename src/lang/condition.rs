//! What the checks of conditions have in common, in every language.

use crate::base::model::FactKind;

/// The expression of a precondition or postcondition.
#[derive(Clone, Copy)]
pub(crate) struct Condition<'a> {
    pub kind: FactKind,
    pub expr: &'a str,
}

impl Condition<'_> {
    /// Fails on the first of the names in it that it cannot use. A function may have its own `result` or `old`.
    #[cfg_attr(not(feature = "default"), allow(dead_code))]
    pub(super) fn check_names(self, names: &[String], exists: impl Fn(&str) -> bool) -> Result<(), String> {
        for name in names {
            match name.as_str() {
                "implies" => {}
                "result" | "old" if self.kind == FactKind::Postcondition => {}
                _ if exists(name) => {}
                "result" | "old" => return Err(format!("a precondition cannot use `{name}`")),
                _ => return Err(format!("there is no `{name}`")),
            }
        }
        Ok(())
    }
}
