//! Undoing a grown tree's weak splits.

use super::frontier::Bud;

/// The `accepted` splits that gain at least `least_gain` or lead to one that does, numbered as `Frontier` would have.
pub(super) fn prune(buds: &[Bud], accepted: &[(usize, usize)], least_gain: f64) -> Vec<(usize, usize)> {
    let left_child = |bud: usize| buds[bud].left_child.expect("an accepted bud has children");
    let mut stays = vec![false; buds.len()];
    for &(_, bud) in accepted.iter().rev() {
        stays[bud] = buds[bud].gain >= least_gain || stays[left_child(bud)] || stays[left_child(bud) + 1];
    }
    let (mut tree_nodes, mut kept) = (vec![0; buds.len()], Vec::new());
    for &(_, bud) in accepted.iter().filter(|&&(_, bud)| stays[bud]) {
        tree_nodes[left_child(bud)..][..2].copy_from_slice(&[2 * kept.len() + 1, 2 * kept.len() + 2]);
        kept.push((tree_nodes[bud], bud));
    }
    kept
}
