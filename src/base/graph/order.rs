//! Puts the members of a cycle in an order in which most of them come after their callees.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// One member's place in the order.
#[derive(Debug)]
pub(crate) struct Step {
    pub member: usize,
    /// The callees that it waits for. They come earlier.
    pub kept: Vec<usize>,
}

/// `callees[m]` lists the members that `m` calls, without repeats and without `m`.
/// No chain of kept calls has half of the members in it, so the cycle can be worked on in parallel.
pub(crate) fn break_cycle(callees: &[Vec<usize>]) -> Vec<Step> {
    let longest_chain = (callees.len().saturating_sub(1) / 2).max(1);
    let mut depths: Vec<Option<usize>> = vec![None; callees.len()];
    let step = |member: usize| {
        let is_kept = |callee: &usize| depths[*callee].is_some_and(|depth| depth < longest_chain);
        let kept: Vec<_> = callees[member].iter().copied().filter(is_kept).collect();
        depths[member] = Some(1 + kept.iter().filter_map(|&callee| depths[callee]).max().unwrap_or(0));
        Step { member, kept }
    };
    callees_first(callees).into_iter().map(step).collect()
}

/// The greedy order of Eades, Lin and Smyth. A member with no callee left goes first and one with no caller left
/// goes last, which breaks no call. Failing those, the one whose callers most outnumber its callees goes first.
fn callees_first(callees: &[Vec<usize>]) -> Vec<usize> {
    let mut callers = vec![Vec::new(); callees.len()];
    for (caller, called) in callees.iter().enumerate() {
        called.iter().for_each(|&callee| callers[callee].push(caller));
    }
    let mut degrees: Vec<_> = callees.iter().zip(&callers).map(|(out, into)| (out.len(), into.len())).collect();
    let rank = |member: usize, (out, into): (usize, usize)| {
        (out == 0 || into == 0, into.cast_signed() - out.cast_signed(), Reverse(member))
    };
    let mut left: BTreeSet<_> = degrees.iter().enumerate().map(|(member, &degree)| rank(member, degree)).collect();
    let (mut first, mut last) = (Vec::new(), Vec::new());
    while let Some((_, _, Reverse(member))) = left.pop_last() {
        let (out, into) = degrees[member];
        if into == 0 && out > 0 { &mut last } else { &mut first }.push(member);
        let its_callers = callers[member].iter().map(|&caller| (caller, (1, 0)));
        for (other, (fewer_out, fewer_in)) in its_callers.chain(callees[member].iter().map(|&callee| (callee, (0, 1))))
        {
            if left.remove(&rank(other, degrees[other])) {
                degrees[other] = (degrees[other].0 - fewer_out, degrees[other].1 - fewer_in);
                left.insert(rank(other, degrees[other]));
            }
        }
    }
    first.into_iter().chain(last.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn broken_calls(callees: &[Vec<usize>]) -> usize {
        break_cycle(callees).iter().map(|step| callees[step.member].len() - step.kept.len()).sum()
    }

    #[test]
    fn few_calls_are_broken() {
        let ring: Vec<_> = (0..40).map(|member| vec![(member + 1) % 40]).collect();
        assert_eq!(broken_calls(&ring), 3);
        // A dispatcher calls twenty handlers, each of which calls a helper that calls the dispatcher.
        let mut interpreter = vec![(2..22).collect(), vec![0]];
        interpreter.resize(22, vec![1]);
        assert_eq!(broken_calls(&interpreter), 1);
    }

    #[test]
    fn every_chain_is_under_half_of_the_cycle() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in 3..80 {
            let calls = |member: usize| {
                let others = [(member + 1) % size, random.usize(..size), random.usize(..size)];
                BTreeSet::from(others).into_iter().filter(|&other| other != member).collect()
            };
            let mut depths = vec![0; size];
            for Step { member, kept } in break_cycle(&(0..size).map(calls).collect::<Vec<_>>()) {
                assert!(depths[member] == 0 && kept.iter().all(|&callee| depths[callee] > 0));
                depths[member] = 1 + kept.iter().map(|&callee| depths[callee]).max().unwrap_or(0);
            }
            assert!(depths.iter().all(|&depth| depth > 0 && depth * 2 < size));
        }
    }
}
