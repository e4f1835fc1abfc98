//! Runs tasks that wait for one another. It knows nothing of the work.
//!
//! A task starts the moment all that it waits for is done and a job is free. Of the ready tasks, the one with
//! the longest path still ahead of it goes first, since that path bounds the time of the whole run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

pub(crate) struct Node<'a> {
    /// The positions of the tasks that it waits for, all before its own.
    pub after: &'a [usize],
    /// How long it is expected to take, in any unit.
    pub weight: u64,
}

/// For each task, the weight of the longest path that starts with it.
pub(crate) fn paths_ahead(nodes: &[Node<'_>]) -> Vec<u64> {
    let mut path_ahead = vec![0; nodes.len()];
    for (task, node) in nodes.iter().enumerate().rev() {
        path_ahead[task] += node.weight;
        for &earlier in node.after {
            path_ahead[earlier] = path_ahead[earlier].max(path_ahead[task]);
        }
    }
    path_ahead
}

/// Runs `work` on each task, `jobs()` at a time. When it gives false, all that waits for that task is left undone.
pub(crate) async fn run(nodes: &[Node<'_>], jobs: impl Fn() -> usize, work: impl AsyncFn(usize) -> bool) {
    let mut waiters = vec![Vec::new(); nodes.len()];
    for (task, node) in nodes.iter().enumerate() {
        node.after.iter().for_each(|&earlier| waiters[earlier].push(task));
    }
    let path_ahead = paths_ahead(nodes);
    let priority = |task: usize| (path_ahead[task], Reverse(task));
    let mut unmet: Vec<_> = nodes.iter().map(|node| node.after.len()).collect();
    let mut ready: BinaryHeap<_> = (0..nodes.len()).filter(|&task| unmet[task] == 0).map(priority).collect();
    let mut running = FuturesUnordered::new();
    let work = &work;
    loop {
        while running.len() < jobs().max(1)
            && let Some((_, Reverse(task))) = ready.pop()
        {
            running.push(async move { (task, work(task).await) });
        }
        let Some((task, is_done)) = running.next().await else { return };
        for &waiter in waiters[task].iter().filter(|_| is_done) {
            unmet[waiter] -= 1;
            if unmet[waiter] == 0 {
                ready.push(priority(waiter));
            }
        }
        // Work that never waits must still let the runtime see a signal.
        tokio::task::coop::consume_budget().await;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::time::Duration;

    use tokio::time::{Instant, sleep};

    use super::*;

    /// When each task ended, on a simulated clock.
    async fn simulate(tasks: &[(&[usize], u64)], jobs: usize, failing: Option<usize>) -> Vec<Option<u64>> {
        let nodes: Vec<_> = tasks.iter().map(|&(after, weight)| Node { after, weight }).collect();
        let (start, ends) = (Instant::now(), RefCell::new(vec![None; tasks.len()]));
        let work = async |task: usize| {
            sleep(Duration::from_secs(tasks[task].1)).await;
            ends.borrow_mut()[task] = Some(start.elapsed().as_secs());
            Some(task) != failing
        };
        run(&nodes, || jobs, work).await;
        ends.take()
    }

    #[tokio::test(start_paused = true)]
    async fn a_slow_task_holds_up_only_what_waits_for_it() {
        let ends = simulate(&[(&[], 9), (&[], 1), (&[1], 1), (&[0, 2], 1)], 2, None).await;
        assert_eq!(ends, [9, 1, 2, 10].map(Some));
    }

    #[tokio::test(start_paused = true)]
    async fn the_longest_path_goes_first() {
        let ends = simulate(&[(&[], 1), (&[], 1), (&[], 1), (&[2], 1), (&[3], 1)], 2, None).await;
        assert_eq!(ends.into_iter().max(), Some(Some(3)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_leaves_its_waiters_and_nothing_else() {
        let ends = simulate(&[(&[], 1), (&[0], 1), (&[1], 1), (&[], 5)], 2, Some(0)).await;
        assert_eq!(ends, [Some(1), None, None, Some(5)]);
    }
}
