//! One query's deltas, pairs and gradients, against their definitions in plain `f64`.

use ferroboost::{Gain, Objective, PairMethod, Params, RankedQuery, Ratios, update_ratios};
use proptest::prelude::*;

use crate::common::{assert_close, seeded};

#[derive(Debug)]
struct Case {
    labels: Vec<f32>,
    scores: Vec<f64>,
    positions: Vec<u32>,
    params: Params,
}

/// Scores lie on a grid, so that they tie often and are exact as `f32`s.
fn case() -> impl Strategy<Value = Case> {
    let documents = prop::collection::vec((0..4u8, -40..40, 0..8u32), 0..70);
    let choice = |options: &'static [&'static str]| prop::sample::select(options);
    let objective = choice(&[
        "rank_ndcg",
        "rank_ndcg rank_gain=linear",
        "rank_ndcg rank_gains=0,1,1,7",
        "rank_map",
        "rank_pairwise",
    ]);
    let pairs =
        choice(&["rank_truncation=0", "rank_truncation=3", "rank_truncation=17", "rank_pairs=mean rank_partners=3"]);
    let step = prop::sample::select(vec![0.0, 0.0625, 0.0625, 4.0]);
    (documents, objective, pairs, step, any::<(bool, bool)>(), 1..3).prop_map(
        |(documents, objective, pairs, step, norms, factor)| Case {
            labels: documents
                .iter()
                .map(|it| f32::from(if objective == "rank_map" { it.0 % 2 } else { it.0 }))
                .collect(),
            scores: documents.iter().map(|it| f64::from(it.1) * step + 7.0).collect(),
            positions: documents.iter().map(|it| it.2).collect(),
            params: format!(
                "objective={objective} {pairs} rank_score_norm={} rank_query_norm={} rank_hessian_factor={factor}",
                norms.0, norms.1
            )
            .parse()
            .unwrap(),
        },
    )
}

impl Case {
    fn query(&self) -> RankedQuery {
        RankedQuery::new(5, &self.labels, &self.scores, Some(&self.positions), &self.params).unwrap()
    }

    fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.labels.len()).collect();
        order.sort_by(|&a, &b| self.scores[b].total_cmp(&self.scores[a]));
        order
    }

    fn cut(&self) -> usize {
        let Params { rank_pairs, rank_truncation, .. } = self.params;
        if rank_pairs == PairMethod::Mean || rank_truncation == 0 { usize::MAX } else { rank_truncation }
    }

    fn metric(&self, order: &[usize]) -> f64 {
        let labels = order.iter().map(|&document| f64::from(self.labels[document]));
        if self.params.objective == Objective::RankMap {
            let ranks: Vec<usize> = labels.zip(1..).filter(|it| it.0 > 0.0).map(|it| it.1).collect();
            return ranks.iter().zip(1..).map(|(&rank, found)| f64::from(found) / rank as f64).sum::<f64>()
                / ranks.len() as f64;
        }
        let gain = |label: f64| match self.params.rank_gains.get(label as usize) {
            Some(&given) => given,
            None if self.params.rank_gain == Gain::Linear => label,
            None => label.exp2() - 1.0,
        };
        let dcg = |gains: &[f64]| gains.iter().zip(2..).map(|(gain, rank)| gain / f64::from(rank).log2()).sum::<f64>();
        let gains: Vec<f64> = labels.map(gain).collect();
        let mut ideal = gains.clone();
        ideal.sort_by(|a, b| b.total_cmp(a));
        ideal.truncate(self.cut());
        dcg(&gains) / dcg(&ideal)
    }

    /// By really swapping the two documents.
    fn delta(&self, a: usize, b: usize) -> f64 {
        let order = self.order();
        let swapped = Vec::from_iter(order.iter().map(|&it| if it == a || it == b { a + b - it } else { it }));
        match self.params.objective {
            _ if self.labels[a] == self.labels[b] => 0.0,
            Objective::RankPairwise => 1.0,
            _ => (self.metric(&swapped) - self.metric(&order)).abs(),
        }
    }

    /// Gradients, hessians, and the two costs by position.
    fn plain_gradients(&self, pairs: &[[usize; 2]], ratios: Option<Ratios>) -> [Vec<f64>; 4] {
        let (params, tracked) = (&self.params, ratios.map_or(0, |ratios| ratios.clicked.len()));
        let [mut gradients, mut hessians, mut clicked, mut unclicked] =
            [self.labels.len(), self.labels.len(), tracked, tracked].map(|len| vec![0.0; len]);
        let all_equal = self.scores.iter().all(|&score| score == self.scores[0]);
        let mut total = 0.0;
        for &[high, low] in pairs {
            let gap = self.scores[high] - self.scores[low];
            let mut weight =
                self.delta(high, low) / if params.rank_score_norm && !all_equal { gap.abs() + 0.01 } else { 1.0 };
            let (p, not_p) = (1.0 / (1.0 + (-gap).exp()), 1.0 / (1.0 + gap.exp()));
            let [i, j] = [high, low].map(|document| self.positions[document] as usize);
            if let Some(t) = ratios.filter(|t| i.max(j) < tracked && t.clicked[i].min(t.unclicked[j]) >= 1e-16) {
                clicked[i] -= weight * not_p.ln() / t.unclicked[j];
                unclicked[j] -= weight * not_p.ln() / t.clicked[i];
                weight /= t.clicked[i] * t.unclicked[j];
            }
            gradients[high] -= not_p * weight;
            gradients[low] += not_p * weight;
            [high, low]
                .into_iter()
                .for_each(|it| hessians[it] += params.rank_hessian_factor * weight * (p * not_p).max(1e-16));
            total += 2.0 * not_p * weight;
        }
        let factor = match params.rank_pairs {
            PairMethod::TopK if params.rank_query_norm && total > 0.0 => total.ln_1p() / 2f64.ln() / total,
            PairMethod::Mean if params.rank_query_norm => 1.0 / params.rank_partners as f64,
            _ => 1.0,
        };
        gradients.iter_mut().chain(&mut hessians).for_each(|value| *value *= factor);
        [gradients, hessians, clicked, unclicked]
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_delta_is_the_change_in_the_metric_after_really_swapping(case in case()) {
        let (query, len) = (case.query(), case.labels.len());
        prop_assert_eq!(query.order(), case.order());
        for (a, b) in (0..len).flat_map(|a| (0..len).step_by(5).map(move |b| (a, b))) {
            assert_close(&[query.delta(a, b).unwrap()], &[case.delta(a, b)], 3e-7);
        }
    }

    #[test]
    fn pairs_are_those_that_the_method_defines(case in case()) {
        let (mut pairs, order, labels) = (case.query().pairs(0).unwrap(), case.order(), &case.labels);
        prop_assert!(pairs.iter().all(|&[high, low]| labels[high] > labels[low]));
        if case.params.rank_pairs == PairMethod::Mean {
            let mixed = labels.iter().any(|&label| label != labels[0]);
            prop_assert_eq!(pairs.len(), if mixed { 3 * labels.len() } else { 0 });
            prop_assert!(!mixed || order.iter().all(|it| pairs.iter().filter(|pair| pair.contains(it)).count() >= 3));
        } else {
            let on_top = |document: &usize| order.iter().take(case.cut()).any(|it| it == document);
            let all = (0..labels.len()).flat_map(|high| (0..labels.len()).map(move |low| [high, low]));
            pairs.sort();
            prop_assert_eq!(pairs, Vec::from_iter(all.filter(|pair| labels[pair[0]] > labels[pair[1]] && pair.iter().any(on_top))));
        }
    }

    #[test]
    fn the_kernel_matches_the_plain_sum_over_pairs_on_every_level(mut case in case(), debias in any::<bool>()) {
        let ratios = debias.then_some(Ratios { clicked: &[1.0, 0.7, 0.4, 0.0, 0.2, 0.1], unclicked: &[1.0, 1.2, 1e-17, 0.9, 0.8, 2.0] });
        let found = case.query().gradients(2, ratios).unwrap();
        for level in ["portable", "avx2"] {
            case.params.set("simd", level).unwrap();
            prop_assert_eq!(&case.query().gradients(2, ratios).unwrap(), &found);
        }
        let (gradients, hessians) = found.pairs.iter().map(|pair| (f64::from(pair.gradient), f64::from(pair.hessian))).unzip();
        let expected = case.plain_gradients(&case.query().pairs(2).unwrap(), ratios);
        for (found, expected) in [gradients, hessians, found.clicked_costs, found.unclicked_costs].iter().zip(expected) {
            assert_close(found, &expected, 1e-4 * expected.iter().fold(1e-20, |most, value| value.abs().max(most)));
        }
    }
}

#[test]
fn partners_are_uniform_and_follow_the_seed_the_round_and_the_query() {
    let pairs = |seed: u64, id, round| {
        let params = format!("objective=rank_ndcg rank_pairs=mean rank_partners=3000 seed={seed}").parse().unwrap();
        RankedQuery::new(id, &[1.0, 0.0, 2.0, 1.0, 0.0], &[0.0; 5], None, &params).unwrap().pairs(round).unwrap()
    };
    // Document 0 draws from three others, document 2 from four, and documents 1 and 4 from three.
    for (pair, expected) in [([0, 1], 2_000), ([2, 0], 1_750), ([2, 4], 1_750)] {
        assert!(pairs(0, 0, 0).iter().filter(|&&it| it == pair).count().abs_diff(expected) < 130, "{pair:?}");
    }
    assert!([pairs(1, 0, 0), pairs(0, 1 << 40, 0), pairs(0, 0, 1)].iter().all(|other| *other != pairs(0, 0, 0)));
}

#[test]
fn pairwise_gradients_are_the_derivatives_of_the_pairs_loss() {
    let (labels, scores) = ([2.0, 0.0, 1.0, 0.0], [0.3, 1.1, -0.4, -2.0]);
    let params =
        "objective=rank_pairwise rank_score_norm=false rank_query_norm=false rank_hessian_factor=1".parse().unwrap();
    let query = RankedQuery::new(0, &labels, &scores, None, &params).unwrap();
    for (document, pair) in query.gradients(0, None).unwrap().pairs.into_iter().enumerate() {
        let loss = |shift: f64| {
            let score = |it: usize| scores[it] + if it == document { shift } else { 0.0 };
            query.pairs(0).unwrap().into_iter().map(|[high, low]| (score(low) - score(high)).exp().ln_1p()).sum::<f64>()
        };
        let expected = [(loss(1e-3) - loss(-1e-3)) / 2e-3, (loss(1e-3) - 2.0 * loss(0.0) + loss(-1e-3)) / 1e-6];
        assert_close(&[pair.gradient.into(), pair.hessian.into()], &expected, 1e-5);
    }
}

#[test]
fn xendcg_is_the_cross_entropy_gradient_times_three_terms_of_the_series() {
    // Gains this large drown the random part of the targets.
    let (labels, scores) = ([30.0f32, 31.0, 32.0, 30.0], [0.5f64, -1.0, 2.0, 0.1]);
    let normalise = |values: [f64; 4]| values.map(|value| value / values.iter().sum::<f64>());
    let (chances, targets) = (normalise(scores.map(f64::exp)), normalise(labels.map(|label| f64::from(label).exp2())));
    let apply = |term: [f64; 4]| {
        std::array::from_fn(|i| (0..4).filter(|&j| j != i).map(|j| chances[i] * term[j] / (1.0 - chances[j])).sum())
    };
    let first = std::array::from_fn(|i| chances[i] - targets[i]);
    let terms = [first, apply(first), apply(apply(first))];
    let query = RankedQuery::new(0, &labels, &scores, None, &"objective=rank_xendcg".parse().unwrap()).unwrap();
    for (i, pair) in query.gradients(0, None).unwrap().pairs.into_iter().enumerate() {
        let expected = [terms.iter().map(|term| term[i]).sum(), chances[i] * (1.0 - chances[i])];
        assert_close(&[pair.gradient.into(), pair.hessian.into()], &expected, 1e-6);
    }
}

#[test]
fn ratios_are_relative_costs_under_the_regulariser() {
    let mut ratios = [1.0; 3];
    for (costs, norm, expected) in [
        ([8.0, 2.0, 0.0], 0.0, [1.0, 0.25, 0.0]),
        ([8.0, 2.0, 32.0], 1.0, [1.0, 0.5, 2.0]),
        ([0.0, 5.0, 5.0], 1.0, [1.0, 0.5, 2.0]),
    ] {
        update_ratios(&mut ratios, &costs, norm).unwrap();
        assert_close(&ratios, &expected, 1e-15);
    }
}
