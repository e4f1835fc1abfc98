//! The function that a program is built around.

use crate::base::error::{Error, Result};
use crate::base::model::Place;
use crate::base::progress::Progress;
use crate::compile::Compilation;
use crate::lang::native::Native;
use crate::lang::{Function, Languages};

pub(crate) struct Subject<'s> {
    pub languages: &'s Languages<'s>,
    pub native: &'s dyn Native,
    pub function: Function,
    pub place: Place,
    pub progress: &'s dyn Progress,
    /// Before any guess.
    pub compilation: Compilation,
}

impl<'s> Subject<'s> {
    pub fn new(languages: &'s Languages<'s>, function: Function, progress: &'s dyn Progress) -> Result<Self> {
        let (front_end, place) = (languages.of(function), languages.place(function));
        let (Some(native), Some(compilation)) = (front_end.native(), front_end.compilation(function)) else {
            return Err(Error::NotNative { function: place.into() });
        };
        let subject = Self { languages, native, function, place, progress, compilation };
        match native.obstacle(function) {
            Some(obstacle) => Err(subject.failure(&obstacle)),
            None => Ok(subject),
        }
    }

    pub fn failure(&self, reason: &str) -> Error {
        Error::NoHarness { function: self.place.clone().into(), reason: reason.into(), lacks_flags: false }
    }

    pub(super) fn does_not_compile(&self, unit: &Compilation, error: &str) -> Error {
        let mut reason = format!("{} does not compile here\n{error}", unit.unit);
        if !unit.left_out.is_empty() {
            reason += &format!("\nleft out of its flags: {}", unit.left_out.join(", "));
            reason += "; put those that you trust in CPPFLAGS";
        }
        Error::NoHarness { function: self.place.clone().into(), reason, lacks_flags: true }
    }
}
