//! `link` and `unlink`: edges that the source does not show.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::model::{Origin, Place};
use crate::base::{progress::Progress, rows::Link, selector::Selector};
use crate::index::{Workspace, update::Update};

/// Where a link starts.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum LinkSource {
    /// Anywhere in a function.
    Function(Selector),
    /// At the call that the hint with this id is about.
    Hint(i64),
}

/// What was unlinked.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnlinkReport {
    /// The function that the links started in.
    pub caller: Place,
    /// How many there were.
    pub removed: usize,
}

impl Workspace {
    pub fn link(&self, from: &LinkSource, callee: &Selector, origin: Origin, progress: &dyn Progress) -> Result<Link> {
        if !matches!(origin, Origin::Manual | Origin::Model) {
            return Err(Error::Invalid(format!("a link cannot have the origin `{origin}`; use manual or model")));
        }
        let (caller, hint_id) = self.link_source(from, progress)?;
        let link = Link { caller, callee: self.find_indexed(callee, progress)?, hint_id, origin };
        self.relink(&link.caller, &|| self.store.add_link(&link), progress)?;
        Ok(link)
    }

    pub fn unlink(
        &self,
        from: &LinkSource,
        callee: Option<&Selector>,
        progress: &dyn Progress,
    ) -> Result<UnlinkReport> {
        let (caller, hint) = self.link_source(from, progress)?;
        let callee = callee.map(|callee| self.find_indexed(callee, progress)).transpose()?;
        let removed = std::cell::Cell::new(0);
        let remove = || {
            removed.set(self.store.remove_links(&caller, callee.as_ref(), hint)?);
            if removed.get() > 0 {
                return Ok(());
            }
            Err(Error::Invalid(format!(
                "{caller} has no such link; `focal callees` marks its links, and a call in the source cannot be unlinked"
            )))
        };
        self.relink(&caller, &remove, progress)?;
        Ok(UnlinkReport { caller, removed: removed.get() })
    }

    fn link_source(&self, from: &LinkSource, progress: &dyn Progress) -> Result<(Place, Option<i64>)> {
        self.ensure_indexed(progress)?;
        match *from {
            LinkSource::Function(ref caller) => Ok((self.find_indexed(caller, progress)?, None)),
            LinkSource::Hint(id) => {
                let owner = self.store.hint_owner(id)?.map(|owner| self.store.symbol(owner)).transpose()?.flatten();
                let unknown = || Error::UnknownId { what: "hint", id };
                Ok((Place::of(owner.ok_or_else(unknown)?), Some(id)))
            }
        }
    }

    /// Changes a caller's links and, in the same transaction, has it analysed again if a closure holds it.
    fn relink(&self, caller: &Place, change: &dyn Fn() -> Result<()>, progress: &dyn Progress) -> Result<()> {
        let change = || change().and_then(|()| self.store.remove_built(caller.function_id));
        self.update(Update { change: Some(&change), ..Update::default() }, progress).map(drop)
    }
}
