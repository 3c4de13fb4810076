//! A matrix's labels, weights and groups, checked and put into a dataset as an objective or a metric reads them.

use ferroboost::internals::{ensure, try_collect};
use ferroboost::{Dataset, Result};
use ferroboost_dropin::Crew;

use crate::data::info::Info;

/// The highest label whose gain, 2^label - 1, XGBoost works out.
const MOST_RELEVANCE: f32 = 31.0;

pub fn set_labels(data: &mut Dataset, info: &Info) -> Result<()> {
    let (given, rows) = (info.labels.rows(), data.rows());
    ensure!(given == rows, Data, "Invalid shape of labels: the DMatrix has {rows} rows, but labels for {given}.");
    data.set_labels(&info.labels.values)
}

pub fn set_bounds(data: &mut Dataset, info: &Info) -> Result<()> {
    let (lower, upper, rows) = (info.lower_bounds.len(), info.upper_bounds.len(), data.rows());
    ensure!(
        [lower, upper] == [rows; 2],
        Data,
        "the DMatrix has {rows} rows, but {lower} of `label_lower_bound` and {upper} of `label_upper_bound`."
    );
    // No time is below 0, so that bound says as little as any lower one.
    data.set_label_bounds(
        &try_collect(info.lower_bounds.iter().map(|&it| if it < 0.0 { 0.0 } else { it }))?,
        &info.upper_bounds,
    )
}

/// Each row's weight, times `positive` if its label is 1.
pub fn set_weights(data: &mut Dataset, info: &Info, positive: f32) -> Result<()> {
    let (given, rows) = (info.weights.len(), data.rows());
    ensure!(
        given == 0 || given == rows,
        Data,
        "Number of weights should be equal to the number of data points: {given} for {rows}."
    );
    if positive != 1.0 {
        let factor = |row: usize| if info.labels.values[row] == 1.0 { positive } else { 1.0 };
        data.set_weights(&try_collect((0..rows).map(|row| info.weights.get(row).unwrap_or(&1.0) * factor(row)))?)?;
    } else if given > 0 {
        data.set_weights(&info.weights)?;
    }
    Ok(())
}

/// Without groups, all the rows are one. Each has its weight over the mean of all the workers' groups. Returns the
/// size of the largest.
pub fn set_groups(data: &mut Dataset, info: &Info, crew: &Crew) -> Result<usize> {
    let is_whole = crew.is_alone() || !info.group_starts.is_empty();
    ensure!(is_whole, Data, "Ranking on several workers needs `qid` or `group`, as a group can't span them.");
    let sizes = Vec::from_iter(info.group_starts.array_windows().map(|[start, end]| (end - start) as usize));
    let (sizes, rows) = (if sizes.is_empty() { vec![data.rows()] } else { sizes }, data.rows());
    let (grouped, groups, weights) = (sizes.iter().sum::<usize>(), sizes.len(), info.weights.len());
    ensure!(
        grouped == rows,
        Data,
        "Invalid group structure: the groups have {grouped} rows, but the DMatrix has {rows}."
    );
    ensure!(
        weights == 0 || weights == groups,
        Data,
        "Size of weight must equal to the number of query groups when ranking group is used: {weights} for {groups}."
    );
    data.set_query_sizes(&Vec::from_iter(sizes.iter().copied().filter(|&size| size > 0)))?;
    let mean = crew.total_weight(&info.weights, groups)? / crew.count(groups)? as f64;
    if weights > 0 {
        let kept = info.weights.iter().zip(&sizes).filter(|&(_, &size)| size > 0);
        data.set_query_weights(&Vec::from_iter(kept.map(|(&weight, _)| (f64::from(weight) / mean) as f32)))?;
    }
    Ok(sizes.into_iter().max().unwrap_or(0))
}

/// Refuses labels that NDCG can't take.
pub fn check_relevance(info: &Info, has_exponential_gain: bool) -> Result<()> {
    let labels = &info.labels.values;
    if has_exponential_gain {
        ensure!(
            labels.iter().all(|&label| label <= MOST_RELEVANCE),
            Data,
            "Relevance degree must be lesser than or equal to 31 when the exponential NDCG gain function is used. \
             Set `ndcg_exp_gain` to false to use custom DCG gain."
        );
        let are_degrees = labels.iter().all(|&label| label >= 0.0 && label as u32 as f32 == label);
        ensure!(
            are_degrees,
            Data,
            "When using relevance degree as target, label must be either 0 or positive integer."
        );
    }
    Ok(())
}

pub fn check_binary(info: &Info, user: &str) -> Result<()> {
    ensure!(
        info.labels.values.iter().all(|&label| label == 0.0 || label == 1.0),
        Data,
        "{user} can only be used with binary labels."
    );
    Ok(())
}
