//! Each distribution against its density.

use crate::panic_of::panic_of;
use crate::*;

const DRAWS: usize = 40_000;

/// Kolmogorov's test, which a right distribution fails about once in a million times. `weights` has points
/// that cover nearly all of it, each with the weight since the one before.
#[track_caller]
fn assert_follows(
    mut draw: impl FnMut(&mut Dice) -> f64,
    weights: impl Iterator<Item = (f64, f64)>,
) {
    let (mut dice, weights) = (Dice::new(1), Vec::from_iter(weights));
    let mut draws = Vec::from_iter((0..DRAWS).map(|_| draw(&mut dice)));
    draws.sort_by(f64::total_cmp);
    let (total, mut sum) = (weights.iter().map(|it| it.1).sum::<f64>(), 0.0);
    for (point, weight) in weights {
        sum += weight;
        let share = draws.partition_point(|&it| it <= point) as f64 / DRAWS as f64;
        assert!((share - sum / total).abs() < 2.7 / (DRAWS as f64).sqrt(), "{share} up to {point}");
    }
}

fn integrated(
    from: f64,
    to: f64,
    density: impl Fn(f64) -> f64,
) -> impl Iterator<Item = (f64, f64)> {
    let step = (to - from) / 20_000.0;
    (1..=20_000)
        .map(move |nth| from + step * f64::from(nth))
        .map(move |x| (x, density(x - step / 2.0)))
}

/// The weights of counts around a mean, from the ratio of each to the one before.
fn counted(mean: f64, most: f64, ratio: impl Fn(f64) -> f64) -> impl Iterator<Item = (f64, f64)> {
    let reach = 8.0 * mean.sqrt() + 8.0;
    let counts = (mean - reach).max(0.0) as u64..=(mean + reach).min(most) as u64;
    counts.scan(1.0, move |weight, count| {
        Some((count as f64, std::mem::replace(weight, *weight * ratio(count as f64))))
    })
}

#[test]
fn the_continuous_ones_follow_their_densities() {
    let bell = |x: f64| (-x * x / 2.0).exp();
    assert_follows(
        |dice| dice.normal(3.0, 2.0),
        integrated(-12.0, 18.0, |x| bell((x - 3.0) / 2.0)),
    );
    assert_follows(
        |dice| dice.log_normal(1.0, 0.5),
        integrated(0.0, 60.0, |x| bell((x.ln() - 1.0) / 0.5) / x),
    );
    assert_follows(|dice| dice.exponential(4.0), integrated(0.0, 5.0, |x| (-4.0 * x).exp()));
    for shape in [0.7, 1.0, 2.5, 30.0] {
        let density = |x: f64| x.powf(shape - 1.0) * (-x / 2.0).exp();
        assert_follows(|dice| dice.gamma(shape, 2.0), integrated(0.0, 5.0 * shape + 30.0, density));
    }
}

#[test]
fn the_discrete_ones_follow_theirs() {
    for mean in [0.0, 0.3, 9.9, 10.0, 47.5, 1e6] {
        assert_follows(
            |dice| dice.poisson(mean) as f64,
            counted(mean, f64::MAX, |count| mean / (count + 1.0)),
        );
    }
    for (trials, chance) in
        [(0, 0.5), (1, 0.3), (19, 0.5), (20, 0.5), (100, 0.97), (5000, 0.2), (1 << 35, 1e-9)]
    {
        let (n, odds) = (trials as f64, chance / (1.0 - chance));
        let weights = counted(n * chance, n, |count| odds * (n - count) / (count + 1.0));
        assert_follows(|dice| dice.binomial(trials, chance) as f64, weights);
    }
    assert_eq!([0.0, 1.0].map(|chance| Dice::new(1).binomial(70, chance)), [0, 70]);

    let items = [(1.0, 0.0), (2.0, 1.0), (3.0, 0.0), (4.0, 2.5), (5.0, 0.5), (6.0, 0.0)];
    assert_follows(|dice| dice.choose_weighted(items, |it| it.1).unwrap().0, items.into_iter());
    assert_eq!(Dice::new(1).choose_weighted([0_u32; 3], |&it| it), None);
}

/// A model's results must not change with a build's features, or with a release.
#[test]
fn their_bits_are_these() {
    let mut dice = Dice::new(1);
    let drawn = (
        dice.normal(0.0, 1.0),
        dice.log_normal(0.0, 1.0),
        dice.exponential(1.0),
        dice.gamma(0.5, 1.0),
    );
    assert_eq!(
        format!("{drawn:?} {} {}", dice.poisson(500.0), dice.binomial(900, 0.3)),
        "(-1.724690816231427, 0.4799734605173831, 0.671554124302477, 2.5662668836461925e-7) 493 272"
    );
}

#[test]
fn a_parameter_out_of_range_is_refused() {
    type Draw = fn(&mut Dice);
    let draws: [(Draw, &str); 6] = [
        (|dice| _ = dice.normal(0.0, -1.0), "a standard deviation of zero or more, not -1"),
        (|dice| _ = dice.exponential(0.0), "a rate above zero, not 0"),
        (|dice| _ = dice.gamma(f64::NAN, 1.0), "a shape above zero, not NaN"),
        (|dice| _ = dice.poisson(f64::INFINITY), "a mean from 0 to"),
        (|dice| _ = dice.binomial(3, 1.5), "a probability from 0 to 1, not 1.5"),
        (|dice| _ = dice.choose_weighted([-1.0], |&it| it), "weights of zero or more, not -1"),
    ];
    for (draw, wanted) in draws {
        assert!(panic_of(|| draw(&mut Dice::new(1))).contains(wanted), "{wanted}");
    }
}
