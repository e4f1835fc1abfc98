//! Records the questions that an answer rests on, even those with no answer. They are what an edit invalidates.

use std::cell::RefCell;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::catalog::Key;

/// A kept answer with more questions than this is noted, so that they are asked only once.
const MANY_QUESTIONS: usize = 16;

#[derive(Default)]
struct Listener {
    asked: HashSet<Key>,
    /// By address, and held so that no other list can come to have it.
    lists: HashMap<usize, Arc<[Key]>>,
}

thread_local! {
    /// Absent while nobody is listening.
    static ASKED: RefCell<Option<Listener>> = const { RefCell::new(None) };
}

pub(crate) fn ask(keys: impl IntoIterator<Item = Key>) {
    ASKED.with_borrow_mut(|listener| listener.iter_mut().zip([keys]).for_each(|(it, keys)| it.asked.extend(keys)));
}

fn ask_again(keys: &Arc<[Key]>) {
    ASKED.with_borrow_mut(|listener| {
        let Some(Listener { asked, lists }) = listener else { return };
        if keys.len() <= MANY_QUESTIONS || lists.insert(keys.as_ptr().addr(), keys.clone()).is_none() {
            asked.extend(keys.iter().copied());
        }
    });
}

/// Runs `work`, and gives what it asked, sorted. Whoever was listening before does not hear those.
pub(crate) fn record<T>(work: impl FnOnce() -> T) -> (T, Vec<Key>) {
    let outer = ASKED.replace(Some(Listener::default()));
    let answer = work();
    let mut asked: Vec<_> = ASKED.replace(outer).into_iter().flat_map(|listener| listener.asked).collect();
    asked.sort_unstable();
    (answer, asked)
}

/// Runs `work`, whose questions are accounted for in another way.
pub(crate) fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let outer = ASKED.take();
    let answer = work();
    ASKED.set(outer);
    answer
}

/// A kept answer. Whoever uses it asks its questions again.
#[derive(Clone)]
pub(crate) struct Remembered<T>(T, Arc<[Key]>);

impl<T> Remembered<T> {
    pub fn compute(work: impl FnOnce() -> T) -> Self {
        let (answer, asked) = record(work);
        Self(answer, asked.into())
    }

    pub fn get(&self) -> &T {
        ask_again(&self.1);
        &self.0
    }
}

/// Answers that are kept by their question. Two threads may work one out at once, to the same end.
pub(crate) struct Memo<K, V>(Mutex<HashMap<K, Remembered<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept().get(&key).cloned();
        let known = known.unwrap_or_else(|| {
            let answer = Remembered::compute(work);
            kept().insert(key, answer.clone());
            answer
        });
        known.get().clone()
    }
}
