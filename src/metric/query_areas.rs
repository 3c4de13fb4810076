//! Areas under a curve within each query, as XGBoost measures `auc` and `aucpr` on data that has queries.

use super::curve::Curve;
use crate::base::buffer::{try_collect, try_reserve, try_zeroed};
use crate::base::exact_sum::ExactSum;
use crate::base::workers::Workers;
use crate::collective::Group;
use crate::{Dataset, Result};

/// What to measure in a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryArea {
    /// The share of all pairs that are scored in the order of their labels and then their rows, with half for a tie.
    /// It needs three rows.
    Pairs,
    /// The area under the precision-recall curve. It needs both classes.
    Precision,
}

/// The plain mean over the queries that can be measured, or NaN without any, and the number of the others.
pub fn mean_query_area(area: QueryArea, data: &Dataset, scores: &[f64], threads: usize) -> Result<(f64, usize)> {
    let targets = data.targets("measured")?;
    let queries = targets.queries_for("an area within queries")?;
    if area == QueryArea::Precision {
        targets.check_probabilities("the area under the precision-recall curve")?;
    }
    let (workers, alone) = (Workers::new(Workers::resolve(threads, queries.batches().count()))?, Workers::new(1)?);
    let sums = workers.map(queries.batches(), |batch| -> Result<[ExactSum; 2]> {
        let (mut areas, mut count, mut keys) = (ExactSum::default(), ExactSum::default(), Vec::new());
        for query in batch {
            let rows = queries.rows(query).map(|row| [scores[row], targets.label(row, 0), 1.0]);
            let found = match area {
                QueryArea::Pairs if rows.len() < 3 => None,
                QueryArea::Pairs => Some(ordered_share(rows)?),
                QueryArea::Precision => {
                    keys.clear();
                    try_reserve(&mut keys, rows.len())?;
                    let curve = Curve::new(rows, &mut keys, &alone, &Group::alone());
                    curve.roc_area().map(|_| curve.precision_area())
                }
            };
            if let Some(area) = found {
                areas.add(area);
                count.add(1.0);
            }
        }
        Ok([areas, count])
    });
    let sums = data.group().share_failure(sums.into_iter().collect::<Result<Vec<_>>>())?;
    let ([areas, measured], queries) = (data.group().exact(sums), data.group().count(queries.len()));
    data.group().agree(Ok((areas / measured, queries - measured as usize)))
}

/// `rows` have a score and a label.
fn ordered_share(rows: impl ExactSizeIterator<Item = [f64; 3]>) -> Result<f64> {
    // Places settle ties, as a stable sort would abort if its scratch were refused.
    let mut rows = try_collect(rows.enumerate().map(|(place, [score, label, _])| [score, label, place as f64]))?;
    rows.sort_unstable_by(|a, b| b[1].total_cmp(&a[1]).then(a[2].total_cmp(&b[2])));
    let mut scores = try_collect(rows.iter().map(|row| row[0]))?;
    scores.sort_unstable_by(|a, b| b.total_cmp(a));
    // A Fenwick tree of how many of the rows so far have each place among the scores.
    let (mut seen, mut half_wins) = (try_zeroed::<u64>(rows.len() + 1)?, 0);
    for &[score, ..] in &rows {
        let (above, down_to) = (scores.partition_point(|&it| it > score), scores.partition_point(|&it| it >= score));
        let before = |place: usize| std::iter::successors(Some(place), |&at| (at > 0).then(|| at & (at - 1)));
        half_wins += before(above).chain(before(down_to)).map(|at| seen[at]).sum::<u64>();
        let places = std::iter::successors(Some(above + 1), |&at| Some(at + (at & at.wrapping_neg())));
        places.take_while(|&at| at <= rows.len()).for_each(|at| seen[at] += 1);
    }
    Ok(half_wins as f64 / (rows.len() as f64 * (rows.len() - 1) as f64))
}
