//! A forecast that knows how sure it is: one booster for the mean, and one for the logarithm of the variance.

#[path = "common/draws.rs"]
mod draws;
#[path = "common/split.rs"]
mod split;

use std::error::Error;
use std::f64::consts::{PI, TAU};

use ferroboost::graph::{Graph, Module, Nested, Trainer, TrainerParams};
use ferroboost::ndarray::ArrayView2;
use ferroboost::{Dataset, Matrix, Params};

use self::split::Split;

const ROWS: usize = 10_000;
const ROUNDS: usize = 100;

fn main() -> Result<(), Box<dyn Error>> {
    let (x, mut noise, split) = (draws::features(11, ROWS, 5), draws::normal(12), Split::new(ROWS, 1));
    let truth = |row: usize| {
        let x = x.row(row);
        [libm::sin(PI * x[0]) + x[1] * x[2], 2.0 * (x[3] + x[0] / 2.0 - 1.0)]
    };
    let y =
        Vec::from_iter((0..ROWS).map(truth).map(|[mean, log_variance]| mean + libm::exp(log_variance / 2.0) * noise()));
    let test_nll = |forecast: &dyn Fn(usize) -> [f64; 2]| {
        mean_over(&split.test, |row| {
            let [mean, log_variance] = forecast(row);
            (libm::log(TAU) + log_variance + (y[row] - mean).powi(2) * libm::exp(-log_variance)) / 2.0
        })
    };
    println!("the true mean and variance: test NLL {:.4}", test_nll(&truth));

    let params: Params = "max_leaves=16 min_leaf_hessian=20 min_leaf_rows=0".parse()?;
    let (features, labels) = (Matrix::from(x.view()), Matrix::from(ArrayView2::from_shape((ROWS, 1), &y)?));
    let mut data = Dataset::new(&features, &params)?;
    data.set_labels(&labels.values()?)?;
    let (plain_rounds, means) = split.plain_boosting(&data, &params)?;
    let log_variance = libm::log(mean_over(&split.validate, |row| (y[row] - means[row]).powi(2)));
    println!("plain boosting, {plain_rounds} rounds: test NLL {:.4}", test_nll(&|row| [means[row], log_variance]));

    let start = mean_over(&split.train, |row| y[row]);
    let spread = libm::log(mean_over(&split.train, |row| (y[row] - start).powi(2)));
    let booster = |params: String| Module::booster(&format!("min_leaf_rows=0 {params}").parse()?);
    let mean = booster(format!("starting_score={start} max_leaves=16 min_leaf_hessian=200"))?;
    let log_variance = booster(format!("starting_score={spread} max_leaves=4 min_leaf_hessian=50"))?;
    let (given, known, both, loss) = (Module::input(), Module::input(), Module::concat(), Module::gaussian_nll());
    let graph = Graph::new();
    for part in [&mean, &log_variance] {
        graph.add_edge(&given, part)?;
        graph.add_edge(part, &both)?;
    }
    graph.add_edge(&both, &loss)?;
    graph.add_edge(&known, &loss)?;
    graph.set_input(Nested::fields([("x", &given), ("y", &known)]))?;
    graph.set_output(&both)?;
    loss.set_mask(&split.train)?;

    Trainer::new(&graph, Nested::fields([("x", &features), ("y", &labels)]), &TrainerParams::default())?
        .train(ROUNDS)?;
    let forecasts = graph.predict(Nested::fields([("x", &features)]))?.into_leaf()?.values()?;
    println!("graph, {ROUNDS} rounds: test NLL {:.4}", test_nll(&|row| forecasts.as_chunks().0[row]));
    Ok(())
}

fn mean_over(mask: &[bool], value: impl Fn(usize) -> f64) -> f64 {
    let rows = (0..mask.len()).filter(|&row| mask[row]);
    rows.clone().map(value).sum::<f64>() / rows.count() as f64
}
