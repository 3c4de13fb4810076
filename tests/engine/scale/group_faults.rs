//! Workers that differ, fail, leave or stop. Each of the others must come to know.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferroboost::collective::Group;
use ferroboost::{Booster, CrossValidation, Dataset, Error, Folds, Params, Result, Stop};

use super::{Stream, in_a_group};
use crate::common::{Table, assert_fails};

#[track_caller]
fn all_fail<T: Send>(size: usize, words: &[&str], job: impl Fn(&Group) -> Result<T> + Sync) {
    in_a_group(size, job).into_iter().for_each(|outcome| assert_fails(outcome, words));
}

fn table() -> Table {
    Table::random(1, 2_000, 4, 30)
}

#[test]
fn workers_that_differ_are_named() {
    let (table, odd) = (table(), |group: &Group| group.rank() == 2);
    let wider = Table::random(1, 2_000, 5, 30);
    all_fail(3, &["4 columns", "worker 2 has 5"], |group| {
        if odd(group) { &wider } else { &table }.shard(group, None, "")
    });
    all_fail(3, &["worker 2 has max_bins=9"], |group| {
        table.shard(group, None, if odd(group) { "max_bins=9" } else { "" })
    });
    all_fail(3, &["worker 0 has l2=1", "worker 2 has l2=3"], |group| {
        Booster::new(&table.shard(group, None, "")?, &if odd(group) { "l2=3" } else { "l2=1" }.parse()?)
    });
    let weighted = table.clone().with_weights(1.0);
    all_fail(3, &["worker 2 has 1 weights a row"], |group| {
        if odd(group) { &weighted } else { &table }.booster(group, "")
    });
    all_fail(3, &["\"c\" as column 2", "\"z\" as column 2"], |group| {
        let mut data = table.shard(group, None, "")?;
        data.set_feature_names(&["a", "b", if odd(group) { "z" } else { "c" }, "d"])?;
        Booster::new(&data, &Params::default())
    });
    let models = [table.train("", 1), table.train("", 2)];
    all_fail(3, &["models differ", "worker 2"], |group| {
        Booster::continuing(&models[usize::from(odd(group))], &table.shard(group, None, "")?, None, &Params::default())
    });
    all_fail(3, &["not making the same calls"], |group| {
        table.booster(group, "")?.train(if odd(group) { 2 } else { 3 })
    });
}

#[test]
fn bad_shards_are_refused_on_every_worker() {
    let table = table().with_queries((0..).map(|row| row / 50));
    let of_rows = |group: &Group, cuts: [usize; 4]| {
        let mut stream = Stream { table: &table, rows: cuts[group.rank()]..cuts[group.rank() + 1], passes: 0 };
        Booster::new(&Dataset::from_batches(&mut stream, None, group, &Params::default())?, &Params::default())
    };
    all_fail(3, &["no rows"], |group| of_rows(group, [0, 500, 500, 2_000]));
    all_fail(3, &["query 20 has rows on workers 1 and 2"], |group| of_rows(group, [0, 500, 1_010, 2_000]));
    let weightless = Table { weights: Some(vec![0.0; 2_000]), ..table.clone() };
    all_fail(2, &["every weight is 0"], |group| weightless.booster(group, ""));

    let mut spoiled = table.clone().with_classes();
    spoiled.labels[1_999] = 2.0;
    let outcomes = in_a_group(2, |group| spoiled.booster(group, "objective=logistic").unwrap_err());
    assert!(outcomes[0].to_string().starts_with("worker 1 failed"), "{}", outcomes[0]);
    assert!(matches!(outcomes[1], Error::Row { row: 1_749, .. }), "{}", outcomes[1]);
}

#[test]
fn a_shard_may_weigh_nothing() {
    let table = Table { weights: Some((0..2_000).map(|row| f32::from(row >= 300)).collect()), ..table() };
    for params in ["", "objective=absolute_error"] {
        for booster in in_a_group(2, |group| table.booster(group, params).and_then(|mut it| it.train(3).map(|()| it))) {
            assert!(booster.unwrap().model().to_bytes() == table.train(params, 3).to_bytes());
        }
    }
}

#[test]
fn what_would_depend_on_the_sharding_is_refused_by_name() {
    let table = table();
    all_fail(2, &["objective=cox", "one worker"], |group| table.booster(group, "objective=cox"));
    all_fail(2, &["linear_leaves=true", "one worker"], |group| {
        table.booster(group, "linear_leaves=true keep_values=true")
    });
    all_fail(2, &["cross-validation", "one worker"], |group| {
        let data = table.shard(group, None, "")?;
        CrossValidation::new(&data, &Params::default(), &Folds::random(&data, 2, 0)?)
    });
    all_fail(2, &["`rows`", "all the workers"], |group| {
        let mut booster = table.booster(group, "training_metrics=true")?;
        booster.add_metric("rows", true, |scored| Ok(scored.labels.len() as f64))?;
        booster.train(1)
    });
    all_fail(2, &["on 2 workers", "validation set on 1"], |group| {
        let train = table.shard(group, None, "")?;
        Booster::new(&train, &Params::default())?.add_validation(&table.dataset(Some(&train), ""))
    });
}

#[test]
fn a_link_that_breaks_at_any_moment_leaves_only_whole_rounds() {
    let (table, params) = (Table::random(2, 400, 2, 9), "objective=absolute_error max_leaves=3 subsample=0.8");
    let models = [0, 1, 2].map(|rounds| table.train(params, rounds).to_bytes());
    let mut rounds_seen = [0; 3];
    for last_sum in (0..).step_by(3) {
        let outcomes = in_a_group(2, |inner| {
            let (inner, [rank, size], sums) = (inner.clone(), [inner.rank(), inner.size()], AtomicUsize::new(0));
            let sum = move |words: &mut [i64]| {
                let is_broken = rank == 1 && sums.fetch_add(1, Ordering::Relaxed) == last_sum;
                let own = if is_broken { Err(Error::Group("the cable is out".into())) } else { Ok(words.to_vec()) };
                let all = inner.gather(&inner.agree(own)?)?;
                words.iter_mut().enumerate().for_each(|(at, word)| *word = all.iter().map(|own| own[at]).sum());
                Ok(())
            };
            let mut booster = table.booster(&Group::new(rank, size, sum)?, params)?;
            let outcome = booster.train(2);
            assert!(booster.model().to_bytes() == models[booster.rounds()], "after sum {last_sum}");
            Ok((outcome, booster.rounds()))
        });
        if outcomes.iter().all(|outcome| matches!(outcome, Ok((Ok(()), 2)))) {
            break;
        }
        for outcome in outcomes {
            outcome.iter().for_each(|&(_, rounds)| rounds_seen[rounds] += 1);
            assert_fails(outcome.and_then(|(outcome, _)| outcome), &["the cable is out"]);
        }
    }
    assert!(rounds_seen[0] > 10 && rounds_seen[1] > 10, "{rounds_seen:?}");
}

#[test]
fn one_workers_reason_to_stop_stops_all_after_the_same_round() {
    let table = table();
    let stop = |params: &str, after_round_two: fn(&Booster) -> ControlFlow<()>| {
        in_a_group(3, |group| {
            let is_odd = group.rank() == 1;
            let mut booster = table.booster(group, if is_odd { params } else { "" }).unwrap();
            let progress =
                |it: &Booster| if is_odd && it.rounds() == 2 { after_round_two(it) } else { ControlFlow::Continue(()) };
            booster.train_with(9, progress).unwrap();
            (booster.rounds(), booster.stop_reason())
        })
    };
    let cancel = |booster: &Booster| {
        booster.cancel_token().cancel();
        ControlFlow::Continue(())
    };
    assert_eq!(stop("", cancel), [(2, Some(Stop::Cancelled)); 3]);
    assert_eq!(stop("", |_| ControlFlow::Break(())), [(2, None); 3]);
    assert_eq!(stop("time_limit=1e-9", |_| ControlFlow::Continue(())), [(1, Some(Stop::TimeLimit)); 3]);
}
