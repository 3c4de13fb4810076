//! Features with more bins than a byte can number.

use ferroboost::{
    BinColumn, BinColumnBuilder, BinKind, BinMapper, BinRule, BinSettings, Booster, Dataset, TRAINING_SET,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::{MEANS, Table, assert_close, column, predict, rng, seeded, train};
use crate::oracle::audit;

const WIDE: &str = "max_bins=3000 min_bin_rows=1";

/// Column 2 is narrow, column 3 is mostly 0, and the others have hundreds of values.
fn mixed(seed: u64, rows: usize, cols: usize) -> Table {
    let mut table = Table::random(seed, rows, cols, 900);
    table.x.column_mut(2).mapv_inplace(|value| value % 7.0);
    table.x.column_mut(3).mapv_inplace(|value| if value < 500.0 { 0.0 } else { value });
    table
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn trees_are_greedy(seed in any::<u64>(), growth in select(vec!["leaf", "depth"]), weighted in any::<bool>()) {
        let table = mixed(seed, 700, 5);
        let table = if weighted { table.with_weights(1.0) } else { table };
        let params = format!("{WIDE} growth={growth} max_leaves=12 max_depth=6 min_leaf_rows=2");
        let data = table.dataset(None, &params);
        prop_assert!(data.bin_mapper(0).unwrap().bin_count() > 400);
        audit(&train(&data, &params, 2), &table, &params, 1e-6);
    }
}

#[test]
fn nothing_but_the_data_and_the_settings_decide_the_model() {
    let table = mixed(1, 2_500, 37);
    for settings in [
        "subsample=0.6 colsample_tree=0.6",
        "categorical=0,3 category_penalty=0 max_split_categories=300",
        "increasing=0 decreasing=3 monotone_method=neighbours",
        "extra_trees=true colsample_node=0.5 forced_splits=0:700,L3:800",
        "objective=quantile levels=0.2,0.8 vector_leaves=true",
    ] {
        let params = format!("{WIDE} max_leaves=20 min_leaf_rows=3 {settings}");
        let mut booster = Booster::new(&table.dataset(None, &params), &params.parse().unwrap()).unwrap();
        booster.train(2).unwrap();
        let (model, scores) = (booster.model(), booster.scores(TRAINING_SET).unwrap());
        if scores.len() == table.labels.len() {
            assert_eq!(predict(&model, &table.x), Vec::from_iter(scores.iter().copied()), "{settings}");
        }
        for storage in ["storage=sparse threads=3", "page_rows=700 simd=portable threads=2"] {
            let held = format!("{params} {storage}");
            let data = table.dataset(None, &held);
            let loaded = Dataset::from_bytes(&data.to_bytes().unwrap(), &held.parse().unwrap()).unwrap();
            let copy = loaded.subset(&Vec::from_iter(0..table.labels.len())).unwrap();
            assert!(train(&copy, &held, 2).to_bytes() == model.to_bytes(), "{settings} {storage}");
        }
    }
}

#[test]
fn a_monotone_feature_is_monotone_in_every_bin() {
    let table = Table::random(2, 3_000, 1, 900);
    for method in ["midpoint", "neighbours"] {
        let model = table.train(&format!("{WIDE} increasing=0 monotone_method={method} min_leaf_rows=1"), 3);
        let scores = predict(&model, &column(&Vec::from_iter((-3..900).map(f64::from))));
        assert!(scores.is_sorted() && scores[0] < scores[900], "{method}");
    }
}

#[test]
fn one_split_parts_thousands_of_categories() {
    let label = |code: usize| f32::from(code.count_ones() % 2 == 1);
    let table = Table::runs(&Vec::from_iter((0..2_800).map(|code| (2, 3.0 * code as f64, label(code)))));
    let params = format!("{MEANS} {WIDE} categorical=0 max_split_categories=2000 category_penalty=0 max_leaves=2");
    let labels = Vec::from_iter(table.labels.iter().map(|&label| f64::from(label)));
    assert_close(&predict(&table.train(&params, 1), &table.x), &labels, 1e-6);
}

#[test]
fn the_last_of_the_most_bins_can_be_split_off() {
    let values = Vec::from_iter((1..=65_535).map(f64::from).chain([f64::NAN]));
    let table = Table::new(column(&values), values.iter().map(|&value| f32::from(value == 65_535.0)).collect());
    let params = format!("{MEANS} max_bins=65536 min_bin_rows=1 max_leaves=2");
    let data = table.dataset(None, &params);
    assert_eq!(data.bin_mapper(0).unwrap().bin_count(), 65_536);
    let found = predict(&train(&data, &params, 1), &column(&[65_534.0, 65_535.0, f64::NAN]));
    assert_close(&found, &[0.0, 1.0, 0.0], 1e-6);
}

#[test]
fn a_mapper_is_stored_within_its_stated_size() {
    let codes = Vec::from_iter((0..20_000).map(|code| (code + (1i64 << 52)) as f64));
    for kind in [BinKind::Numeric, BinKind::Categorical] {
        let settings = BinSettings::new(kind, 20_000);
        let mapper = BinMapper::fit(&codes, codes.len(), settings).unwrap();
        assert!(codes.iter().map(|&code| mapper.bin(code)).eq(0..20_000));
        assert!(mapper.to_bytes().len() <= BinMapper::max_bytes(mapper.bin_count()));
        assert_eq!(BinMapper::from_bytes(&mapper.to_bytes()).unwrap(), mapper);
    }
}

#[test]
fn a_column_that_stands_alone_is_summed_split_and_stored() {
    let mut rng = rng(3);
    let bins = Vec::from_iter((0..5_000).map(|_| if rng.random_bool(0.5) { 600 } else { rng.random_range(0..1_000) }));
    let gradients = Vec::from_iter((0..bins.len()).map(|row| (row % 9) as f32));
    for builder in [BinColumnBuilder::new(bins.len(), 1_000, 600), BinColumnBuilder::sparse(bins.len(), 1_000, 600)] {
        let builder = builder.unwrap();
        bins.iter().enumerate().for_each(|(row, &bin)| builder.push(row, usize::from(bin)).unwrap());
        let column = BinColumn::from_bytes(&builder.finish().unwrap().to_bytes()).unwrap();
        assert_eq!(column.to_bins().unwrap(), bins);

        let mut expected = vec![0.0; 1_000];
        bins.iter().zip(&gradients).for_each(|(&bin, &gradient)| expected[usize::from(bin)] += f64::from(gradient));
        let sums = column.histogram(None, &gradients, None, None).unwrap().bins();
        assert_eq!(Vec::from_iter(sums.iter().map(|sums| sums.gradient)), expected);

        let mut rows = Vec::from_iter(0..bins.len() as u32);
        let (left, right): (Vec<u32>, Vec<u32>) = rows.iter().partition(|&&row| bins[row as usize] <= 700);
        assert_eq!(column.split(&mut rows, &BinRule::AtMost(700), false).unwrap(), left.len());
        assert_eq!(rows, [left, right].concat());
    }
}
