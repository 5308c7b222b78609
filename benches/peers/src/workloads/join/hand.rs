use super::{Drift, Scene, Wind, add, add_all, checksum};
use crate::bits::ones;
use crate::contenders::hand::Members;
use crate::race::Race;

/// The payloads of the creatures that have both come first, and line up.
pub fn grouped(race: Race, scene: &Scene) -> Race {
    let (mut drifts, winds): (Vec<Drift>, Vec<Wind>) =
        scene.payloads().filter_map(|(drift, wind)| drift.zip(wind)).unzip();
    drifts.extend(scene.payloads().filter_map(|(drift, wind)| drift.filter(|_| wind.is_none())));
    race.enter("hand", drifts, move |drifts| add_all(drifts, &winds), |it| checksum(it.clone()))
}

fn members<C: Copy + Default>(values: &[Option<C>]) -> Members<C> {
    let mut members = Members::new(values.len());
    for (slot, value) in values.iter().enumerate() {
        if let Some(value) = *value {
            members.insert(slot, value);
        }
    }
    members
}

pub fn ungrouped(race: Race, scene: &Scene) -> Race {
    let winds = members(&scene.winds);
    let step = move |drifts: &mut Members<Drift>| {
        let words = drifts.bits.iter().zip(&winds.bits);
        let pages = drifts.values.chunks_mut(64).zip(winds.values.chunks(64));
        for ((has_drift, has_wind), (drifts, winds)) in words.zip(pages) {
            ones(has_drift & has_wind).for_each(|at| add(&mut drifts[at].value, &winds[at].value));
        }
    };
    race.enter("hand", members(&scene.drifts), step, |drifts| {
        checksum((0..drifts.values.len()).filter_map(|slot| drifts.get(slot)))
    })
}
