//! Each loss against its definition, written here with the system's mathematics.

use std::sync::Arc;

use proptest::prelude::*;

use super::quantile::quantile;
use super::*;
use crate::base::buffer::Buffer;
use crate::dataset::Targets;
use crate::testing::{Noise, seeded};

const ROWS: usize = 301;

/// The sum of all rows' weighted losses, at scores that are outputs by rows.
type Total = Box<dyn Fn(&Targets, &[f64]) -> f64>;

type Function = fn(f64) -> f64;

struct Case {
    loss: Box<dyn Loss>,
    targets: Targets,
    scores: Vec<f64>,
    total: Total,
    name: String,
}

/// From a row's `loss(score, label)`, for each output.
fn pointwise(loss: impl Fn(f64, f64) -> f64 + 'static) -> Total {
    by_output(move |score, label, _| loss(score, label))
}

fn by_output(loss: impl Fn(f64, f64, usize) -> f64 + 'static) -> Total {
    Box::new(move |targets, scores| {
        let cell =
            |(at, &score)| targets.weight(at % ROWS) * loss(score, targets.label(at % ROWS, at / ROWS), at / ROWS);
        scores.iter().enumerate().map(cell).sum()
    })
}

impl Case {
    /// `labels` makes a row's from a uniform draw.
    fn new<const N: usize>(params: &str, labels: impl Fn(f64) -> [f64; N], total: Total) -> Self {
        let mut noise = Noise::new(3);
        let shared =
            |values: Vec<f64>| Arc::new(Buffer::copy_of(&Vec::from_iter(values.iter().map(|&it| it as f32))).unwrap());
        let targets = Targets {
            share: crate::dataset::Share::whole(ROWS),
            labels: shared((0..ROWS).flat_map(|_| labels(noise.unit())).collect()),
            label_columns: N,
            weights: Some(shared(
                (0..ROWS).map(|row| if row % 10 == 9 { 0.0 } else { 0.1 + 3.0 * noise.unit() }).collect(),
            )),
            base_scores: None,
            queries: None,
            positions: None,
        };
        let loss = loss(&format!("objective={params}").parse().unwrap(), &targets).unwrap();
        let scores = (0..ROWS * loss.outputs()).map(|_| 4.0 * noise.unit() - 0.9).collect();
        Self { loss, targets, scores, total, name: params.into() }
    }

    /// The gradients and hessians, out of their units, once every instruction set has given the same.
    fn pairs(&self) -> Vec<[f64; 2]> {
        let (workers, units) = (&Workers::new(1).unwrap(), self.loss.units());
        let derived = Vec::from_iter(Isa::supported().into_iter().map(|isa| {
            let mut pairs = vec![GradientPair::default(); self.scores.len()];
            let round = Round { number: 0, scores: &self.scores, bias: None, draws_query: &|_| true, isa, workers };
            self.loss.gradients(&round, &mut pairs).unwrap();
            pairs
        }));
        assert!(derived.iter().all(|pairs| *pairs == derived[0]), "{}", self.name);
        derived[0]
            .iter()
            .map(|it| [f64::from(it.gradient) * units.gradient, f64::from(it.hessian) * units.hessian])
            .collect()
    }

    fn moved(&self, scores: &[f64], places: impl Iterator<Item = usize>, step: f64) -> f64 {
        let mut scores = scores.to_vec();
        places.for_each(|at| scores[at] += step);
        (self.total)(&self.targets, &scores)
    }

    /// The gradient must be `factor` times the loss's, and the hessian `hessian(first, second derivative, place)`.
    fn derives_with(&self, factor: f64, hessian: impl Fn(f64, f64, usize) -> f64) -> &Self {
        const STEP: f64 = 1e-3;
        let (middle, mut checked) = (self.moved(&self.scores, 0..0, 0.0), 0);
        for (at, found) in self.pairs().into_iter().enumerate().step_by(3) {
            let differences = |step: f64| {
                let [down, up] = [-step, step].map(|step| self.moved(&self.scores, at..at + 1, step));
                [(up - down) / (2.0 * step), (up - 2.0 * middle + down) / (step * step)]
            };
            let is_near = |a: f64, b: f64| (a - b).abs() <= 3e-4 * (b.abs() + 0.1);
            let [first, second] = differences(STEP);
            // Next to a corner, two sizes of step disagree.
            if is_near(differences(STEP / 2.0)[1], second) {
                let expected = [factor * first, hessian(factor * first, factor * second, at)];
                assert!(
                    is_near(found[0], expected[0]) && is_near(found[1], expected[1]),
                    "{} at {at}: {found:?}, not {expected:?}",
                    self.name
                );
                checked += 1;
            }
        }
        assert!(checked > self.scores.len() / 4, "{}", self.name);
        self
    }

    fn derives(&self) -> &Self {
        self.derives_with(1.0, |_, second, _| second)
    }

    fn derives_secants(&self, factor: f64) -> &Self {
        self.derives_with(factor, |first, _, at| first / (self.scores[at] - self.targets.label(at, 0)))
    }

    fn derives_ones(&self, factor: f64) -> &Self {
        self.derives_with(factor, |_, _, at| self.targets.weight(at % ROWS))
    }

    /// No move of `places`, short or long, may lower the loss from that of `scores`.
    fn assert_least(&self, scores: &[f64], places: impl Iterator<Item = usize> + Clone) {
        let least = self.moved(scores, 0..0, 0.0);
        for step in (-8..2).map(|power| 3f64.powi(power)).flat_map(|step| [step, -step]) {
            let moved = self.moved(scores, places.clone(), step);
            assert!(moved.is_nan() || moved >= least - 1e-11 * least.abs(), "{}: {step} is better", self.name);
        }
    }

    fn starts_best(&self) -> &Self {
        let starts = self.loss.starting_scores(&Workers::new(1).unwrap());
        let scores = Vec::from_iter(starts.iter().flat_map(|&start| [start; ROWS]));
        (0..starts.len()).for_each(|output| self.assert_least(&scores, output * ROWS..(output + 1) * ROWS));
        self
    }

    fn fits_leaves_best(&self) {
        for (output, size) in (0..self.loss.outputs()).flat_map(|output| [1, 2, 7, 40].map(|size| (output, size))) {
            let (rows, mut scores) = (Vec::from_iter((0..size).map(|row| 7 * row)), self.scores.clone());
            let step =
                self.loss.leaf_fitter().unwrap().best_step(output, &scores[output * ROWS..][..ROWS], &rows).unwrap();
            let places = rows.iter().map(|row| output * ROWS + row);
            places.clone().for_each(|at| scores[at] += step);
            self.assert_least(&scores, places);
        }
    }
}

fn amounts(draw: f64) -> [f64; 1] {
    [0.05 + 7.0 * draw * draw]
}

fn counts(draw: f64) -> [f64; 1] {
    [(7.0 * draw * draw).floor()]
}

fn classes(draw: f64) -> [f64; 1] {
    [(4.0 * draw * draw).floor()]
}

fn logistic(score: f64, label: f64) -> f64 {
    score.exp().ln_1p() - label * score
}

fn pinball(residual: f64, level: f64) -> f64 {
    (-level * residual).max((1.0 - level) * residual)
}

#[test]
fn squared_error() {
    let total = || pointwise(|score, label| (score - label).powi(2) / 2.0);
    Case::new("squared_error", amounts, total()).derives().starts_best();
    Case::new("squared_error", |draw| [draw, 300.0 * draw * draw], total()).starts_best();
    Case::new("squared_error", |draw| [draw / 9.0, 9.0 * draw * draw, -draw], total()).derives();
    let rooted = pointwise(|score, label| (score - label.abs().sqrt() * label.signum()).powi(2) / 2.0);
    Case::new("squared_error label_transform=sqrt", |draw| [9.0 * draw - 2.0], rooted).derives().starts_best();
    let logged = pointwise(|score, label| (score - label.ln_1p()).powi(2) / 2.0);
    Case::new("squared_error label_transform=log1p", counts, logged).derives().starts_best();
}

#[test]
fn logistic_and_its_forms() {
    Case::new("logistic", |draw| [draw * draw], pointwise(logistic)).derives().starts_best();
    Case::new("logistic", |draw| [draw.round(), f64::from(draw < 0.1)], pointwise(logistic)).derives().starts_best();
    let weighted = pointwise(|score, label| {
        0.5 * (1.0 - label) * logistic(1.7 * score, 0.0) + 3.0 * label * logistic(1.7 * score, 1.0)
    });
    Case::new("logistic sigmoid_slope=1.7 class_weights=0.5,3", |draw| [draw * draw], weighted).derives().starts_best();
    let each =
        by_output(
            |score, label, class| {
                if label == class as f64 { (label + 1.0) * logistic(score, 1.0) } else { logistic(score, 0.0) }
            },
        );
    Case::new("one_vs_rest class_weights=1,2,3,4", classes, each).derives().starts_best();
    let exposed: Total = Box::new(|targets, scores| {
        let loss = |row: usize| {
            let (chance, label) = (1.0 - (1.0 + scores[row].exp()).powf(-targets.weight(row)), targets.label(row, 0));
            -label * chance.ln() - (1.0 - label) * (1.0 - chance).ln()
        };
        targets.counted_rows().map(loss).sum()
    });
    Case::new("exposure_logistic", |draw| [(3.0 * draw - 1.5).clamp(0.0, 1.0)], exposed).derives().starts_best();
}

#[test]
fn hinge() {
    let case = Case::new(
        "hinge",
        |draw| [draw.round()],
        pointwise(|score, label| (1.0 - (2.0 * label - 1.0) * score).max(0.0)),
    );
    case.derives_with(1.0, |first, _, _| first.abs());
}

#[test]
fn softmax() {
    let total = |class_weights: [f64; 4]| -> Total {
        Box::new(move |targets, scores| {
            let loss = |row: usize| {
                let (class, sum) =
                    (targets.labels[row] as usize, scores[row..].iter().step_by(ROWS).map(|it| it.exp()).sum::<f64>());
                targets.weight(row) * class_weights[class] * (sum.ln() - scores[class * ROWS + row])
            };
            (0..ROWS).map(loss).sum()
        })
    };
    Case::new("softmax", classes, total([1.0; 4])).derives_with(1.0, |_, second, _| second * 4.0 / 3.0).starts_best();
    Case::new("softmax hessian_factor=1 class_weights=2,1,0.5,4", classes, total([2.0, 1.0, 0.5, 4.0]))
        .derives()
        .starts_best();
}

#[test]
fn deviances() {
    let poisson = || pointwise(|score, label| score.exp() - label * score);
    Case::new("poisson", counts, poisson()).derives().starts_best();
    Case::new("poisson hessian_factor=2", counts, poisson()).derives_with(1.0, |_, second, _| 2.0 * second);
    Case::new("gamma", amounts, pointwise(|score, label| label / score.exp() + score)).derives().starts_best();
    let tweedie = pointwise(|score, label| (0.7 * score).exp() / 0.7 + label * (-0.3 * score).exp() / 0.3);
    Case::new("tweedie tweedie_power=1.3", counts, tweedie).derives().starts_best();
}

#[test]
fn robust_losses() {
    let losses: [(&str, Function); 3] = [
        ("huber", |size| if size < 0.7 { size * size / 2.0 } else { 0.7 * (size - 0.35) }),
        ("pseudo_huber", |size| 0.49 * ((size / 0.7).hypot(1.0) - 1.0)),
        ("fair", |size| 0.49 * (size / 0.7 - (size / 0.7).ln_1p())),
    ];
    for (name, loss) in losses {
        let case = |params| {
            Case::new(
                &format!("{name} residual_scale=0.7 {params}"),
                amounts,
                pointwise(move |score, label| loss((score - label).abs())),
            )
        };
        case("").derives_ones(1.0).starts_best().fits_leaves_best();
        case("leaf_fit=newton").derives_secants(1.0);
        if name != "huber" {
            case("leaf_fit=newton hessian=exact").derives();
        }
    }
}

#[test]
fn absolute_and_lopsided_losses() {
    let absolute = pointwise(|score, label| (score - label).abs());
    Case::new("absolute_error", counts, absolute).derives_ones(1.0).starts_best().fits_leaves_best();
    let quantiles = by_output(|score, label, output| pinball(score - label, [0.1, 0.8][output]));
    Case::new("quantile levels=0.1,0.8", amounts, quantiles).derives_ones(2.0).starts_best().fits_leaves_best();
    let expectiles =
        by_output(|score, label, output| pinball(score - label, [0.1, 0.8][output]) * (score - label).abs());
    Case::new("expectile levels=0.1,0.8 leaf_fit=exact", amounts, expectiles)
        .derives()
        .starts_best()
        .fits_leaves_best();

    let case = Case::new("mape", amounts, pointwise(|score, label| (score - label).abs() / label.max(1.0)));
    let mean = case.targets.weighted_mean(&Workers::new(1).unwrap(), |_, label| 1.0 / label.max(1.0));
    case.derives_with(1.0 / mean, |first, _, _| first.abs()).starts_best().fits_leaves_best();
}

#[test]
fn rising_expectiles() {
    let predictions = |scores: &[f64], row: usize| [scores[row], scores[row] + scores[ROWS + row].exp().ln_1p()];
    let tilts = move |scores: &[f64], row: usize, label: f64| {
        let [low, high] = predictions(scores, row);
        [(low - label, 0.1), (high - label, 0.8)].map(|(gap, level)| (gap, pinball(gap.signum(), level)))
    };
    let total: Total = Box::new(move |targets, scores| {
        let of_row = |row| tilts(scores, row, targets.label(row, 0)).map(|(gap, tilt)| tilt * gap * gap);
        (0..ROWS).map(|row| targets.weight(row) * of_row(row).iter().sum::<f64>()).sum()
    });
    let case = Case::new("expectile levels=0.1,0.8 rising_levels=true", amounts, total);
    case.derives_with(1.0, |_, second, at| {
        let (row, slope) = (at % ROWS, 1.0 / (1.0 + (-case.scores[at]).exp()));
        let [_, (_, tilt)] = tilts(&case.scores, row, case.targets.label(row, 0));
        if at < ROWS { second } else { 2.0 * case.targets.weight(row) * tilt * slope * slope }
    })
    .starts_best();
}

#[test]
fn the_rounded_pinball() {
    let mut case = Case::new("quantile levels=0.8 leaf_fit=newton", amounts, pointwise(|_, _| 0.0));
    let root =
        case.targets.weighted_mean(&Workers::new(1).unwrap(), |row, label| (case.scores[row] - label).abs().sqrt());
    let (typical, corner) = (root * root, 0.04 * root * root);
    case.total = pointwise(move |score, label| ((score - label).hypot(corner) - 0.6 * (score - label)) / 2.0);
    let bound =
        |at| case.targets.weight(at) * typical / 2.0 / (case.scores[at] - case.targets.label(at, 0)).hypot(corner);
    case.derives_with(typical, |_, _, at| bound(at));
    let rounded = pointwise(move |score, label| (score - label).hypot(typical));
    Case::new("absolute_error leaf_fit=newton", amounts, rounded).derives_secants(typical);
}

#[test]
fn squared_log_error() {
    let total = || pointwise(|score, label| (score.ln_1p() - label.ln_1p()).powi(2) / 2.0);
    let case = Case::new("squared_log_error", amounts, total());
    case.starts_best().derives_secants((1.0 + case.loss.starting_scores(&Workers::new(1).unwrap())[0]).powi(2));
    Case::new("squared_log_error hessian=exact", amounts, total()).derives_with(1.0, |_, second, _| second.max(0.0));
}

#[test]
fn cox() {
    let total: Total = Box::new(|targets, scores| {
        let risks = Vec::from_iter((0..ROWS).map(|row| targets.weight(row) * scores[row].exp()));
        let at_risk =
            |time: f32| targets.labels.iter().zip(&risks).filter(|it| it.0.abs() >= time).map(|it| it.1).sum::<f64>();
        let events = targets.counted_rows().filter(|&row| targets.labels[row] > 0.0);
        events.map(|row| targets.weight(row) * (at_risk(targets.labels[row]).ln() - scores[row])).sum()
    });
    Case::new("cox", |draw| [(90.0 * draw - 30.0).round()], total).derives();
}

#[test]
fn aft() {
    let distributions: [(&str, Function, Function); 3] = [
        ("normal", |z| (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt(), |z| libm::erfc(z / 2f64.sqrt()) / 2.0),
        ("logistic", |z| z.exp() / (1.0 + z.exp()).powi(2), |z| 1.0 / (1.0 + z.exp())),
        ("extreme", |z| (z - z.exp()).exp(), |z| (-z.exp()).exp()),
    ];
    let bounds = |draw: f64| {
        let time = amounts(draw)[0];
        [[time, time], [0.0, time], [time, 1.5 * time], [time, f32::MAX.into()]][(draw * 1e4) as usize % 4]
    };
    for (name, density, above) in distributions {
        let total: Total = Box::new(move |targets, scores| {
            let loss = |row: usize| {
                let [low, high] = [0, 1].map(|side| (targets.label(row, side).ln() - scores[row]) / 1.3);
                -targets.weight(row) * if low == high { density(low) } else { above(low) - above(high) }.ln()
            };
            targets.counted_rows().map(loss).sum()
        });
        Case::new(&format!("aft aft_distribution={name} aft_scale=1.3"), bounds, total).derives().starts_best();
    }
}

#[test]
fn far_scores_have_finite_pairs_that_point_back() {
    let objectives =
        ["poisson", "gamma", "tweedie", "huber", "pseudo_huber hessian=exact", "fair", "squared_log_error"];
    let survival = ["normal", "logistic", "extreme"].map(|name| format!("aft aft_distribution={name} aft_scale=0.01"));
    for params in objectives.into_iter().chain(survival.iter().map(String::as_str)).chain(["exposure_logistic"]) {
        let mut case = Case::new(params, |draw| [0.1 + 0.8 * draw], pointwise(|_, _| 0.0));
        for score in [30.0, 700.0, 1e9, 1e38, -30.0, -700.0, -1e9, -1e38] {
            case.scores.fill(score);
            let [gradient, hessian] = case.pairs()[0];
            assert!(
                gradient.is_finite() && hessian.is_finite() && hessian > 0.0 && gradient * score > 0.0,
                "{params} at {score}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_quantile_is_the_middle_of_the_best(rows in prop::collection::vec((0..9, 1..5u8), 1..30), eighths in 1..8) {
        let mut values = Vec::from_iter(rows.into_iter().map(|(value, bit)| (f64::from(value), f64::from(1 << bit))));
        let level = f64::from(eighths) / 8.0;
        let loss = |at: i32| values.iter().map(|it| it.1 * pinball(f64::from(at) - it.0, level)).sum::<f64>();
        let least = (0..9).map(loss).fold(f64::MAX, f64::min);
        let best = Vec::from_iter((0..9).filter(|&at| loss(at) == least));
        prop_assert_eq!(quantile(&mut values, level, &crate::collective::Group::alone()), f64::from(best[0] + best[best.len() - 1]) / 2.0);
    }
}
