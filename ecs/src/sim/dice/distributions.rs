//! Draws that are not uniform.
//!
//! They use libm's functions, which are the same everywhere. `rand_distr` uses the platform's
//! functions as soon as any crate in the build turns on `num-traits/std`.

use libm::{exp, lgamma, log, log1p, pow};
use rand_core::Rng;

use super::Dice;

/// Below this mean, counting up from zero is quicker than rejection, and rejection is not exact
/// there.
const SMALL_MEAN: f64 = 10.0;
/// Past this, a log-factorial's rounding would show in the test that accepts a count.
const MAX_MEAN: f64 = 1e12;

#[inline]
#[track_caller]
fn require(holds: bool, what: &str, value: f64) {
    assert!(holds && value.is_finite(), "dice need {what}, not {value}");
}

impl Dice {
    /// A draw from the normal distribution.
    ///
    /// # Panics
    /// If a parameter is outside its range, or is not finite. That holds for all distributions.
    #[inline]
    #[track_caller]
    pub fn normal(&mut self, mean: f64, standard_deviation: f64) -> f64 {
        require(true, "a finite mean", mean);
        require(
            standard_deviation >= 0.0,
            "a standard deviation of zero or more",
            standard_deviation,
        );
        mean + standard_deviation * self.standard_normal()
    }

    /// A number whose natural logarithm is [`normal`](Self::normal) with these parameters.
    #[track_caller]
    pub fn log_normal(&mut self, mu: f64, sigma: f64) -> f64 {
        exp(self.normal(mu, sigma))
    }

    /// The waiting time between events that come at this rate. Its mean is `1.0 / rate`.
    #[inline]
    #[track_caller]
    pub fn exponential(&mut self, rate: f64) -> f64 {
        require(rate > 0.0, "a rate above zero", rate);
        -log(self.open_unit()) / rate
    }

    /// A draw from the gamma distribution, whose mean is `shape * scale`.
    #[track_caller]
    pub fn gamma(&mut self, shape: f64, scale: f64) -> f64 {
        require(shape > 0.0, "a shape above zero", shape);
        require(scale > 0.0, "a scale above zero", scale);
        if shape < 1.0 {
            return self.gamma(shape + 1.0, scale) * pow(self.open_unit(), 1.0 / shape);
        }
        // Marsaglia and Tsang's method.
        let d = shape - 1.0 / 3.0;
        let c = 1.0 / (9.0 * d).sqrt();
        loop {
            let x = self.standard_normal();
            let (root, u, square) = (1.0 + c * x, self.open_unit(), x * x);
            let v = root * root * root;
            if v > 0.0
                && (u < 1.0 - 0.0331 * square * square
                    || log(u) < 0.5 * square + d * (1.0 - v + log(v)))
            {
                return d * v * scale;
            }
        }
    }

    /// How many events come in a span in which `mean` events are expected. `mean` is at most 10¹².
    #[track_caller]
    pub fn poisson(&mut self, mean: f64) -> u64 {
        require((0.0..=MAX_MEAN).contains(&mean), "a mean from 0 to 10¹²", mean);
        if mean < SMALL_MEAN {
            return self.count_up(exp(-mean), |count| mean / (count + 1.0));
        }
        // Hörmann's PTRS.
        let b = 0.931 + 2.53 * mean.sqrt();
        let hat = Hat {
            a: -0.059 + 0.02483 * b,
            b,
            centre: mean + 0.43,
            sure: 0.9277 - 3.6224 / (b - 2.0),
            height: 1.1239 + 1.1328 / (b - 3.4),
        };
        self.reject(hat, f64::INFINITY, |count| count * log(mean) - mean - lgamma(count + 1.0))
    }

    /// How many of some trials succeed, if each does with this probability. There can be at most
    /// 10¹² trials.
    #[track_caller]
    pub fn binomial(&mut self, trials: u64, probability: f64) -> u64 {
        require((0.0..=1.0).contains(&probability), "a probability from 0 to 1", probability);
        let (n, p) = (trials as f64, probability);
        require(n <= MAX_MEAN, "at most 10¹² trials", n);
        if p > 0.5 {
            return trials - self.binomial(trials, 1.0 - p);
        }
        let odds = p / (1.0 - p);
        if n * p < SMALL_MEAN {
            return self.count_up(exp(n * log1p(-p)), |count| odds * (n - count) / (count + 1.0));
        }
        // Hörmann's BTRS, whose hat is scaled to the mode.
        let (spread, mode) = ((n * p * (1.0 - p)).sqrt(), ((n + 1.0) * p).floor());
        let b = 1.15 + 2.53 * spread;
        let hat = Hat {
            a: -0.0873 + 0.0248 * b + 0.01 * p,
            b,
            centre: n * p + 0.5,
            sure: 0.92 - 4.2 / b,
            height: (2.83 + 5.1 / b) * spread,
        };
        let factorials = |count: f64| lgamma(count + 1.0) + lgamma(n - count + 1.0);
        self.reject(hat, n, |count| {
            factorials(mode) - factorials(count) + (count - mode) * log(odds)
        })
    }

    /// One of the items, with a probability in proportion to its weight, or `None` if no weight is
    /// above zero.
    ///
    /// ```
    /// let mut dice = ecs::sim::Dice::new(1);
    /// let loot = [("coin", 9.0), ("gem", 1.0), ("crown", 0.0)];
    /// assert_ne!(dice.choose_weighted(loot, |item| item.1).unwrap().0, "crown");
    /// ```
    ///
    /// # Panics
    /// If a weight is negative, or a weight or the sum of the weights is not finite.
    #[track_caller]
    pub fn choose_weighted<I: IntoIterator<IntoIter: Clone>, F: Into<f64>>(
        &mut self,
        items: I,
        mut weight: impl FnMut(&I::Item) -> F,
    ) -> Option<I::Item> {
        let (items, mut total) = (items.into_iter(), 0.0);
        for item in items.clone() {
            let weight = weight(&item).into();
            require(weight >= 0.0, "weights of zero or more", weight);
            total += weight;
        }
        require(true, "weights with a finite sum", total);
        // The second pass adds the same numbers, so it ends at exactly the total.
        let (target, mut sum) = ((total > 0.0).then(|| self.range(0.0..total))?, 0.0);
        { items }.find(|item| {
            sum += weight(item).into();
            sum > target
        })
    }

    /// Uniform, and neither zero nor one.
    #[inline]
    fn open_unit(&mut self) -> f64 {
        ((self.next_u64() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    /// Marsaglia's polar method. It keeps no second value, so a stream stays two numbers.
    #[inline]
    fn standard_normal(&mut self) -> f64 {
        loop {
            let [x, y] = [(); 2].map(|()| 2.0 * self.open_unit() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 {
                return x * (-2.0 * log(square) / square).sqrt();
            }
        }
    }

    /// Inverts a distribution, given the probability of zero and the ratio of each next probability
    /// to the previous one.
    fn count_up(&mut self, of_zero: f64, ratio: impl Fn(f64) -> f64) -> u64 {
        loop {
            let (mut left, mut probability, mut count) = (self.open_unit(), of_zero, 0.0);
            // Rounding can leave something over when the probabilities have run out.
            while probability > 0.0 {
                if left <= probability {
                    return count as u64;
                }
                (left, probability, count) =
                    (left - probability, probability * ratio(count), count + 1.0);
            }
        }
    }

    /// Transformed rejection with a squeeze, for counts up to `most`.
    fn reject(&mut self, hat: Hat, most: f64, log_probability: impl Fn(f64) -> f64) -> u64 {
        let Hat { a, b, centre, sure, height } = hat;
        loop {
            let (u, v) = (self.open_unit() - 0.5, self.open_unit());
            let edge = 0.5 - u.abs();
            let count = ((2.0 * a / edge + b) * u + centre).floor();
            let is_under = || log(v * height / (a / (edge * edge) + b)) <= log_probability(count);
            if (0.0..=most).contains(&count) && (edge >= 0.07 && v <= sure || is_under()) {
                return count as u64;
            }
        }
    }
}

/// A curve above a distribution, from which it is easy to draw.
struct Hat {
    a: f64,
    b: f64,
    centre: f64,
    /// In the hat's middle part, a point below this share of the height is surely below the
    /// distribution too.
    sure: f64,
    height: f64,
}
