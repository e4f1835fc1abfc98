//! Makes the links agree with the answers. Only links that an answer made are ever removed.

use super::question::{Candidate, Question};
use crate::base::error::Result;
use crate::store::{Store, hints::Choice};

/// What it takes to bring the links up to date.
#[derive(Default)]
pub(crate) struct Changes<'q> {
    /// Each with the file of its callee.
    added: Vec<(Choice, &'q str)>,
    removed: Vec<Choice>,
    /// Choices whose link stays as it is, there or unlinked, but whose ids or key have moved on.
    renewed: Vec<Choice>,
}

impl<'q> Changes<'q> {
    pub fn plan(store: &Store, questions: impl Iterator<Item = &'q Question>) -> Result<Self> {
        let mut changes = Self { removed: store.choices_of_lapsed_hints()?, ..Self::default() };
        for question in questions {
            let chosen = match store.answer(&question.key, false, 0)? {
                Some(answer) => answer.chosen,
                None if question.candidates.is_empty() => Vec::new(),
                // The links of an earlier answer are the best there is until the next.
                None => continue,
            };
            let mut before = store.choices_of(question.hint.id)?;
            for candidate in &question.candidates {
                let is_unlinked = is_unlinked(store, question, candidate)?;
                if !is_unlinked && !chosen.contains(&candidate.identity) {
                    continue;
                }
                let choice = choice(question, candidate, is_unlinked);
                let earlier = before.iter().position(|it| it.callee == choice.callee).map(|at| before.swap_remove(at));
                match earlier {
                    Some(earlier) if earlier == choice => {}
                    Some(_) => changes.renewed.push(choice),
                    None if store.has_link(&choice)? => {}
                    None if is_unlinked => changes.renewed.push(choice),
                    None => changes.added.push((choice, &candidate.place.file)),
                }
            }
            changes.removed.extend(before.into_iter().filter(|it| !it.is_unlinked));
        }
        Ok(changes)
    }

    pub fn is_empty(&self) -> bool {
        self.counts() == (0, 0) && self.renewed.is_empty()
    }

    /// How many links are added, and how many removed.
    pub fn counts(&self) -> (usize, usize) {
        (self.added.len(), self.removed.len())
    }

    /// To be called as the change of an update, which then builds the callers again.
    pub fn write(&self, store: &Store) -> Result<()> {
        let changed = self.added.iter().map(|added| &added.0).chain(&self.removed);
        changed.map(|choice| choice.caller).try_for_each(|caller| store.remove_built(caller))?;
        self.removed.iter().try_for_each(|choice| store.remove_chosen_link(choice))?;
        self.added.iter().try_for_each(|(choice, file)| store.add_chosen_link(choice, file))?;
        self.renewed.iter().try_for_each(|choice| store.set_choice(choice))
    }
}

/// Whether `unlink` removed the link from this hint to this candidate, here or where either stood before.
pub(crate) fn is_unlinked(store: &Store, question: &Question, candidate: &Candidate) -> Result<bool> {
    store.was_unlinked(&choice(question, candidate, true))
}

fn choice(question: &Question, candidate: &Candidate, is_unlinked: bool) -> Choice {
    Choice {
        hint: question.hint.id,
        caller: question.owner.id,
        callee: candidate.place.function_id,
        key: question.key.clone(),
        identity: candidate.identity.clone(),
        is_unlinked,
    }
}
