use super::{Scene, add, add_all, checksum};
use crate::bits::ones;
use crate::contenders::hand::Members;
use crate::creature::{Drift, Optional, Wind};
use crate::race::Contender;

/// The payloads of the creatures that have both come first, and line up.
pub fn grouped(scene: &Scene) -> Contender {
    let payloads = scene.payloads();
    let (mut drifts, winds): (Vec<Drift>, Vec<Wind>) =
        payloads.iter().filter_map(|&(drift, wind)| drift.zip(wind)).unzip();
    drifts.extend(payloads.iter().filter_map(|&(drift, wind)| drift.filter(|_| wind.is_none())));
    Contender::new(drifts, move |drifts| add_all(drifts, &winds), |it| checksum(it.clone()))
}

fn members<C: Optional>(scene: &Scene, holders: &[(usize, C)]) -> Members<C> {
    let mut members = Members::new(scene.creatures.len());
    holders.iter().for_each(|&(slot, value)| members.insert(slot, value));
    members
}

pub fn ungrouped(scene: &Scene) -> Contender {
    let winds = members(scene, &scene.winds);
    let step = move |drifts: &mut Members<Drift>| {
        let words = drifts.bits.iter().zip(&winds.bits);
        let pages = drifts.values.chunks_mut(64).zip(winds.values.chunks(64));
        for ((has_drift, has_wind), (drifts, winds)) in words.zip(pages) {
            ones(has_drift & has_wind).for_each(|at| add(&mut drifts[at].0, &winds[at].0));
        }
    };
    Contender::new(members(scene, &scene.drifts), step, |drifts| {
        checksum((0..drifts.values.len()).filter_map(|slot| drifts.get(slot)))
    })
}
