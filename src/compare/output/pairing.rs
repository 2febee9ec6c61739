//! Pairing shown rows with real ones in any order: a maximum bipartite matching.

use std::{
    cmp::Reverse,
    collections::{HashMap, VecDeque},
};

use super::{
    judge::Comparer,
    lines::Line,
    outcome::{Outcome, Part},
};

/// For each shown row, its real one.
pub fn pair_off(
    judge: &Comparer,
    shown: usize,
    real: usize,
    mut fits: impl FnMut(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut partners: Vec<Option<usize>> = vec![None; shown];
    let mut owners: Vec<Option<usize>> = vec![None; real];
    // Most tables are in order, so each row first tries the one after its neighbour's.
    let mut expected = 0;
    let mut fitting: HashMap<usize, Vec<usize>> = HashMap::new();
    for row in 0..shown {
        if expected < real && owners[expected].is_none() && fits(row, expected) {
            (partners[row], owners[expected]) = (Some(expected), Some(row));
            expected += 1;
            continue;
        }
        let mut reached_from: HashMap<usize, usize> = HashMap::new();
        let mut queue = VecDeque::from([row]);
        let mut free = None;
        while let (None, Some(from)) = (free, queue.pop_front()) {
            let options = fitting.entry(from).or_insert_with(|| {
                (0..real).take_while(|_| judge.spend(1)).filter(|&to| fits(from, to)).collect()
            });
            if !judge.spend(options.len()) {
                return partners;
            }
            for &to in options.iter() {
                if reached_from.contains_key(&to) {
                    continue;
                }
                reached_from.insert(to, from);
                match owners[to] {
                    Some(owner) => queue.push_back(owner),
                    None => {
                        free = Some(to);
                        break;
                    }
                }
            }
        }
        expected = free.map_or(expected, |to| to + 1);
        while let Some((to, &from)) = free.and_then(|to| Some((to, reached_from.get(&to)?))) {
            owners[to] = Some(from);
            free = partners[from].replace(to);
        }
    }
    partners
}

/// Pairs the rows that are left, the closest first, to report their differences.
/// A closeness of 0 means that the two have nothing to do with each other.
pub fn pair_rest(
    judge: &Comparer,
    partners: &mut [Option<usize>],
    real: usize,
    mut closeness: impl FnMut(usize, usize) -> usize,
) {
    // Each pair is kept until all are sorted, so the limit on work also bounds memory.
    const STEPS_FOR_A_PAIR: usize = 8;
    let free = unpaired(partners, real);
    let left = (0..partners.len()).filter(|&row| partners[row].is_none());
    let pairs = left.flat_map(|row| free.iter().map(move |&to| (row, to)));
    let scored = pairs
        .take_while(|_| judge.spend(STEPS_FOR_A_PAIR))
        .map(|(row, to)| (Reverse(closeness(row, to)), row, to));
    let mut pairs: Vec<_> = scored.filter(|(Reverse(score), ..)| *score > 0).collect();
    pairs.sort_unstable();
    let mut is_taken = vec![false; real];
    for (_, row, to) in pairs {
        if partners[row].is_none() && !is_taken[to] {
            (partners[row], is_taken[to]) = (Some(to), true);
        }
    }
}

/// For rows that all hold in some order, the first that a sorted list has further up.
pub fn compare_order(
    judge: &Comparer,
    shown: &[Line],
    real: usize,
    mut fits: impl FnMut(usize, usize) -> bool,
    outcome: &mut Outcome,
) {
    if !judge.command.sorts || judge.command.is_several || !outcome.holds() {
        return;
    }
    let mut rest = 0..real;
    if let Some(row) = (0..shown.len()).find(|&row| !rest.any(|to| fits(row, to))) {
        let above = shown[row.saturating_sub(1)].text;
        outcome.differ(Part::Order, shown[row].number, "order", shown[row].text, Some(above));
    }
}

pub fn unpaired(partners: &[Option<usize>], real: usize) -> Vec<usize> {
    let mut is_free = vec![true; real];
    partners.iter().flatten().for_each(|&to| is_free[to] = false);
    (0..real).filter(|&to| is_free[to]).collect()
}
