//! Iterators, maps and formatting, which Rust inlines many levels deep.
use std::collections::{BTreeMap, HashMap};

fn words(seed: u64) -> Vec<String> {
    std::iter::successors(Some(seed), |n| Some(n.wrapping_mul(6364136223846793005).wrapping_add(1)))
        .take(50_000)
        .map(|n| format!("{:x} {:.3}", n >> 50, (n >> 54) as f64 / 7.0))
        .collect()
}

fn digest(mut lines: Vec<String>) -> usize {
    lines.sort_by(|a, b| a.len().cmp(&b.len()).then_with(|| b.cmp(a)));
    let mut counts = HashMap::new();
    for word in lines.iter().flat_map(|line| line.split_whitespace()) {
        *counts.entry(word.to_uppercase()).or_insert(0) += word.parse::<f64>().map_or(1, |x| x.min(9.0) as usize);
    }
    counts.into_iter().collect::<BTreeMap<_, _>>().values().rev().step_by(3).sum()
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).and_then(|text| text.parse().ok()).unwrap_or(1);
    let threads: Vec<_> = (0..2)
        .map(|id| std::thread::spawn(move || (0..rounds).map(|round| digest(words(round * 2 + id))).sum::<usize>()))
        .collect();
    println!("{}", threads.into_iter().map(|thread| thread.join().unwrap()).sum::<usize>());
}
