//! The model file, and every metric of every round, are those of one machine.

use ferroboost::collective::Group;
use ferroboost::{Booster, Checkpoint, Dataset, Params};
use proptest::prelude::*;

use super::{folder, in_a_group, on_disk};
use crate::common::{Table, rng, seeded};

const ROUNDS: usize = 4;

type Outcome = (Vec<u8>, Vec<Vec<f64>>);

fn outcome([train, valid]: [Dataset; 2], params: &str) -> Outcome {
    let mut booster = Booster::new(&train, &params.parse().unwrap()).unwrap();
    booster.add_validation(&valid).unwrap();
    booster.train(ROUNDS).unwrap();
    (booster.model().to_bytes(), booster.curves().iter().map(|curve| curve.values.clone()).collect())
}

fn halves(table: &Table) -> [Table; 2] {
    let (rows, cut) = (table.x.nrows(), table.x.nrows() * 3 / 4);
    [0..cut, cut..rows].map(|rows| table.select(&Vec::from_iter(rows)))
}

fn shards([train, valid]: &[Table; 2], group: &Group, params: &str) -> [Dataset; 2] {
    let train = train.shard(group, None, params).unwrap();
    let valid = valid.shard(group, Some(&train), params).unwrap();
    [train, valid]
}

#[track_caller]
fn check(table: &Table, params: &str) {
    let (tables, folder) = (halves(table), folder());
    let train = tables[0].dataset(None, params);
    let expected = outcome([train.clone(), tables[1].dataset(Some(&train), params)], params);
    let disk = format!("page_rows=257 {}", on_disk(&folder));
    // Each way gives every worker's own settings.
    let ways: [&[&str]; 3] =
        [&[&format!("threads=2 {disk}")], &["threads=1", "threads=3", ""], &[&disk, "page_rows=999"]];
    for way in ways {
        let outcomes = in_a_group(way.len(), |group| {
            let params = format!("{params} {}", way[group.rank()]);
            outcome(shards(&tables, group, &params), &params)
        });
        assert!(outcomes.iter().all(|outcome| outcome.0 == expected.0), "the model of {params} with {way:?}");
        assert!(outcomes.iter().all(|outcome| outcome.1 == expected.1), "the metrics of {params} with {way:?}");
    }
}

/// Sorted by label, so that no shard looks like the whole.
fn drifting(seed: u64) -> Table {
    let table = Table::random(seed, 4_000, 6, 300);
    let mut order = Vec::from_iter(0..4_000);
    order[..3_000].sort_by(|&a, &b| table.labels[a].total_cmp(&table.labels[b]));
    table.select(&order)
}

fn relabelled(mut table: Table, label: impl Fn(f32) -> f32) -> Table {
    table.labels.iter_mut().for_each(|it| *it = label(*it));
    table
}

#[test]
fn every_objective_and_its_metrics() {
    let (plain, weighted) = (drifting(1), drifting(2).with_weights(3.0));
    for table in [plain, weighted] {
        for params in [
            "metrics=rmse,r2,mae training_metrics=true",
            "objective=absolute_error",
            "objective=quantile levels=0.2,0.9",
            "objective=quantile levels=0.7 leaf_fit=interpolated",
            "objective=quantile leaf_fit=newton",
            "objective=huber leaf_fit=exact",
            "objective=expectile levels=0.1,0.6 rising_levels=true",
            "objective=mape mape_floor=0.1",
            "objective=aft metrics=aft_nll,interval_accuracy",
        ] {
            check(&table, params);
        }
        let positive = relabelled(table.clone(), |label| (2.0 * label).exp());
        for objective in ["poisson", "gamma", "tweedie", "squared_log_error"] {
            check(&positive, &format!("objective={objective}"));
        }
        let binary = table.clone().with_classes();
        check(&binary, "objective=logistic balance_classes=true metrics=auc,log_loss,average_precision");
        check(&binary, "objective=hinge");
        check(&binary, "objective=exposure_logistic");
        let classes = relabelled(table, |label| (label + 2.0).clamp(0.0, 3.0).floor());
        check(&classes, "objective=softmax balance_classes=true metrics=auc_mu,auc,error training_metrics=true");
        check(&classes, "objective=softmax vector_leaves=true colsample_tree=0.8");
        check(&classes, "objective=one_vs_rest class_subsample=1,0.5,0.5,0.9");
    }
}

#[test]
fn a_median_among_many_equal_labels() {
    for step in [0.02, 1.0, 5.0] {
        let table = relabelled(Table::random(3, 16_000, 2, 9), |label| (label / step).round() * step);
        check(&table, "objective=absolute_error max_leaves=3");
    }
    let even_split = Table::runs(&[(3_000, 0.0, 1.0), (3_000, 0.0, 4.0), (2_000, 1.0, 2.0)]);
    check(&even_split, "objective=absolute_error");
}

#[test]
fn every_control() {
    let mut table = drifting(4);
    table.x.column_mut(2).mapv_inplace(|value| value % 23.0);
    for params in [
        "subsample=0.7 seed=5 bin_sample_rows=300 categorical=2",
        "growth=depth max_depth=9 min_leaf_rows=1 max_bins=1000",
        "max_leaves=200 min_leaf_rows=2 colsample_tree=0.7 colsample_level=0.9 colsample_node=0.7",
        "sampling=goss sample_after=0 objective=absolute_error",
        "sampling=gradient subsample=0.3",
        "parallel_trees=2 subsample=0.5 average_rounds=true",
        "dropout=0.5 dropout_at_least_one=true",
        "increasing=0 decreasing=5 monotone_method=neighbours path_smoothing=3",
        "extra_trees=true interactions=0+1,2+3+5 forced_splits=4:100 categorical=2",
        "feature_costs=9,1,1,1,1,1 feature_row_costs=0.001,0.01,0,0,0,0.02",
        "leaf_rows=by_hessian prune_gain=5 category_search=grouped categorical=2 unseen_values=left",
        "booster=linear keep_values=true coordinates=greedy max_step=0.3",
        "early_stopping=1 learning_rate=1.9",
    ] {
        check(&table, params);
    }
    table.base_scores = Some((0..4_000).map(|row| f64::from(row) * 10.0).collect());
    check(&table, "");
}

#[test]
fn every_ranker() {
    let table = relabelled(Table::random(5, 4_000, 5, 50), |label| (label + 1.5).clamp(0.0, 3.0).floor());
    // The ids fall, and the later queries are the longer.
    let table = table.with_queries((0..).map(|row: u64| 9_000 - (4 * row).isqrt()));
    for params in [
        "objective=rank_ndcg subsample=0.6 metrics=ndcg@5,map,mrr",
        "objective=rank_pairwise rank_pairs=mean rank_partners=2 debias=pairwise debias_positions=60",
        "objective=rank_xendcg debias=additive",
    ] {
        check(&table, params);
        check(&table.clone().with_weights(1.0), params);
    }
}

#[test]
fn sparse_wide_and_bundled_columns() {
    let (mut table, mut rng) = (Table::random(6, 3_000, 170, 40), rng(6));
    for (row, mut values) in table.x.rows_mut().into_iter().enumerate() {
        values.iter_mut().skip(70).for_each(|value| *value = if rng.random_bool(0.04) { *value } else { 0.0 });
        // A one-hot code, which one row of the last worker spoils for one of its columns.
        (2..8).for_each(|col| values[col] = f64::from(row % 6 == col - 2 || (row, col) == (2_200, 3)));
        table.labels[row] += (values[3] + values[100].min(1.0) + values[141].min(1.0)) as f32;
    }
    for params in
        ["min_leaf_rows=3 max_leaves=60", "storage=sparse colsample_tree=0.1", "storage=dense colsample_tree=0.02"]
    {
        check(&table, params);
    }
    check(&relabelled(table, |label| label.clamp(0.0, 2.0).floor()), "objective=softmax vector_leaves=true");
}

#[test]
fn a_checkpoint_resumes_on_any_number_of_workers() {
    let (tables, folder) = (halves(&drifting(7).with_weights(1.0)), folder());
    for params in ["subsample=0.6", "dropout=0.6", "objective=quantile levels=0.3,0.6"] {
        let expected = outcome(shards(&tables, &Group::alone(), params), params).0;
        let mut stored = None::<Vec<u8>>;
        for (round, size) in [3, 1, 2, 1].into_iter().enumerate() {
            let own = format!("{params} {}", if round == 2 { on_disk(&folder) } else { String::new() });
            let results = in_a_group(size, |group| {
                let ([train, valid], params) = (shards(&tables, group, &own), own.parse::<Params>().unwrap());
                let mut booster = match &stored {
                    None => Booster::new(&train, &params).unwrap(),
                    Some(it) => {
                        Booster::resume(&Checkpoint::from_bytes(it).unwrap(), &train, &[&valid], &params).unwrap()
                    }
                };
                stored.is_none().then(|| booster.add_validation(&valid).unwrap());
                booster.train(1).unwrap();
                (booster.checkpoint().unwrap().to_bytes().unwrap(), booster.model().to_bytes())
            });
            assert!(results.iter().all(|result| *result == results[0]));
            assert_eq!(results[0].1 == expected, round + 1 == ROUNDS, "{params} after round {round}");
            stored = Some(results[0].0.clone());
        }
    }
}

/// On fewer rows, gradients are too fine for packed cells. Of these nodes, some columns fit them and some don't.
#[test]
fn nodes_that_travel_as_packed_cells() {
    let mut table = Table::random(9, 40_000, 7, 300);
    table.x.column_mut(2).mapv_inplace(|value| value.max(0.0));
    for params in ["max_leaves=40", "growth=depth max_depth=5 subsample=0.6 colsample_tree=0.7 max_bins=400"] {
        check(&table, params);
    }
}

#[test]
fn query_sizes_and_subsets_run_on_from_worker_to_worker() {
    let table = Table::random(8, 960, 3, 20);
    let fingerprint = |group: &Group| {
        let all = table.shard(group, None, "").unwrap();
        let mut even = all.subset(&Vec::from_iter((0..all.rows()).step_by(2))).unwrap();
        even.set_query_sizes(&vec![20; even.rows() / 20]).unwrap();
        (even.fingerprint().unwrap(), all.fingerprint().unwrap())
    };
    let (even, all) = fingerprint(&Group::alone());
    assert_eq!(in_a_group(2, fingerprint), [(even, all); 2]);
    assert_ne!(even, all);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_small_table(seed in 0..1000u64, rows in 110..700usize, cols in 1..80usize, levels in 3..400i32, deep: bool) {
        let growth = if deep { "growth=depth max_depth=12" } else { "max_leaves=50" };
        check(&Table::random(seed, rows + 40, cols, levels), &format!("{growth} min_leaf_rows=1 seed={seed} bin_sample_rows=90"));
    }
}
