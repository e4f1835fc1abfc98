//! Cuts a prompt or a brief down to a budget of tokens, least useful piece first.

use crate::base::error::Result;

/// A text in the making, whose pieces are ranked.
pub(crate) trait Draft: Clone {
    /// Leaves out the least useful piece that is left, and names its section. `None` once only the core is left.
    fn shed(&mut self) -> Option<&'static str>;
}

/// A section's name, and a way to shed a little of it, which says whether there was anything to shed.
pub(crate) type Cut<D> = (&'static str, fn(&mut D) -> bool);

/// Makes the first of the cuts that still has an effect.
pub(crate) fn first_cut<D>(draft: &mut D, cuts: &[Cut<D>]) -> Option<&'static str> {
    cuts.iter().find(|(_, cut)| cut(draft)).map(|(section, _)| *section)
}

/// Drops the second half of a list, and says whether it had anything.
pub(crate) fn halve<T>(list: &mut Vec<T>) -> bool {
    let had_any = !list.is_empty();
    list.truncate(list.len() / 2);
    had_any
}

pub(crate) enum Fit<D> {
    /// What is left of the draft, and the sections that lost something.
    Within { draft: D, shed: Vec<String> },
    /// The core alone takes this many tokens.
    TooLarge { least: u32 },
}

/// Sheds no more than it must. Measuring means rendering, so it bisects on the number of pieces that are kept.
pub(crate) fn fit<D: Draft>(draft: &D, budget: u32, tokens: impl Fn(&D) -> Result<u32>) -> Result<Fit<D>> {
    // Saying what is left out takes room too, so all may fit where nearly all does not.
    if tokens(draft)? <= budget {
        return Ok(Fit::Within { draft: draft.clone(), shed: Vec::new() });
    }
    let pieces = pieces_of(draft);
    let keeping = |count: usize| without(draft.clone(), pieces.len() - count);
    let least = tokens(&keeping(0))?;
    if least > budget {
        return Ok(Fit::TooLarge { least });
    }
    let (mut fits, mut too_many) = (0, pieces.len());
    while too_many - fits > 1 {
        let middle = fits.midpoint(too_many);
        if tokens(&keeping(middle))? <= budget {
            fits = middle;
        } else {
            too_many = middle;
        }
    }
    let mut shed = Vec::new();
    for section in pieces[..pieces.len() - fits].iter().map(ToString::to_string) {
        if !shed.contains(&section) {
            shed.push(section);
        }
    }
    Ok(Fit::Within { draft: keeping(fits), shed })
}

/// The tokens of each section, least useful first, and last those of what is never shed, under the name `core`.
/// A template may put a section anywhere, so its size is what shedding it saves.
pub(crate) fn section_sizes<D: Draft>(
    draft: &D,
    core: &'static str,
    tokens: impl Fn(&D) -> Result<u32>,
) -> Result<Vec<(&'static str, u32)>> {
    let (mut rest, mut left) = (draft.clone(), tokens(draft)?);
    let mut sizes: Vec<(&'static str, u32)> = Vec::new();
    for run in pieces_of(draft).chunk_by(|a, b| a == b) {
        rest = without(rest, run.len());
        let saved = left.saturating_sub(tokens(&rest)?);
        left -= saved;
        match sizes.iter_mut().find(|(section, _)| *section == run[0]) {
            Some((_, size)) => *size += saved,
            None => sizes.push((run[0], saved)),
        }
    }
    sizes.push((core, left));
    Ok(sizes)
}

/// The section of each piece, in the order of shedding.
fn pieces_of<D: Draft>(draft: &D) -> Vec<&'static str> {
    let mut rest = draft.clone();
    std::iter::from_fn(|| rest.shed()).collect()
}

fn without<D: Draft>(mut draft: D, pieces: usize) -> D {
    for _ in 0..pieces {
        draft.shed();
    }
    draft
}
