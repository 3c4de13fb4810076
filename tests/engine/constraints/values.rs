//! `max_step` and `path_smoothing`, on cases small enough to work out by hand.

use crate::common::{MEANS, Table, assert_close, column, predict};

fn fitted(table: &Table, params: &str) -> Vec<f64> {
    predict(&table.train(&format!("{MEANS} {params}"), 1), &column(&[0.0, 1.0, 2.0]))
}

#[test]
fn a_step_is_clipped_and_the_split_is_chosen_for_the_clipped_steps() {
    // Free, the one far row is worth the most. Clipped, the many near ones are.
    let table = Table::runs(&[(1, 0.0, 100.0), (100, 1.0, 1.0), (100, 2.0, -2.0)]);
    assert_close(&fitted(&table, "max_leaves=2 max_step=0"), &[100.0, -0.5, -0.5], 1e-6);
    assert_close(&fitted(&table, "max_leaves=2 max_step=1.5"), &[1.5, 1.5, -1.5], 1e-6);
}

#[test]
fn smoothing_counts_the_parent_as_more_rows() {
    let table = Table::runs(&[(20, 0.0, -6.0), (10, 1.0, 3.0), (10, 2.0, 9.0)]);
    assert_close(&fitted(&table, "path_smoothing=10"), &[-4.0, 3.5, 6.5], 1e-6);
}
