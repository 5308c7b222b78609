//! One run in the explorer.

use indicatif::ProgressBar;
use rayon_core::ThreadPool;

use super::flags::Flags;
use super::run::Runner;
use super::{Model, Outcome, Parameters, Study, text};
use crate::explore::{Explorer, Parameter};
use crate::persist::CanSave;

/// Slow enough to follow by eye.
const TICKS_PER_SECOND: f64 = 10.0;

/// It returns only if the first run cannot start.
pub(super) fn explore<P: Parameters, M: Model + CanSave>(
    study: Study<P, M>,
    flags: Flags,
    base: P,
    pool: &ThreadPool,
) -> Outcome {
    // The program ends only by being stopped.
    let (study, flags) = &*Box::leak(Box::new((study, flags)));
    let knob = |name: &str, about: &str, value| Parameter {
        name: name.to_owned(),
        about: about.trim().to_owned(),
        value,
    };
    let own = P::ALL.iter().map(|it| knob(it.name(), &it.docs.concat(), (it.show)(&base).text));
    let seed = knob("seed", "The same seed gives the same run", flags.seed.to_string());
    // A saved world has its own parameters and seed.
    let knobs = Vec::from_iter(own.chain([seed]).filter(|_| flags.load.is_none()));

    let start = move |knobs: &[Parameter]| -> Outcome<_> {
        let (mut parameters, mut seed) = (base.clone(), flags.seed);
        if let Some((last, own)) = knobs.split_last() {
            seed = text::read(&last.value)
                .map_err(|why| format!("`seed` cannot be {:?}: {why}", last.value))?;
            let mut changed =
                P::ALL.iter().zip(own).filter(|(it, knob)| (it.show)(&base).text != knob.value);
            changed.try_for_each(|(it, knob)| it.set(&mut parameters, &knob.value))?;
        }
        let model =
            Runner { study, flags, progress: ProgressBar::hidden() }.start(parameters, seed)?;
        Ok((model, (study.tick)()))
    };
    let failure = pool.install(|| -> Result<(), String> {
        let (mut model, mut tick) = start(&knobs).map_err(|why| why.to_string())?;
        let mut explorer = Explorer::serve().map_err(|why| why.to_string())?;
        for (name, measure) in study.names.iter().zip(&study.measures) {
            explorer = explorer.measure(name, measure);
        }
        let explorer =
            explorer.allow_changes().ticks_per_second(TICKS_PER_SECOND).wait_for_a_visitor();
        let is_over = |model: &M| study.until.as_ref().is_some_and(|it| it(model));
        explorer.restarts(knobs, start).run_until(&mut model, &mut tick, is_over)
    });
    Ok(failure?)
}
