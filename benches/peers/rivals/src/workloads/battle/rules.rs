//! The twelve rules, each for one unit.

use crate::creature::DT;

pub type Vector = [f32; 2];

pub const SIDE: f32 = 1000.0;
const TOP_SPEED: f32 = 9.0;

/// Calls a macro with each rule in order: its name, the columns that it writes, and those that it reads.
#[macro_export]
macro_rules! battle_rules {
    ($with:ident) => {
        $with! {
            seek [acc: Acc] [pos: Pos, goal: Goal]
            blow [acc: Acc] []
            accelerate [vel: Vel] [acc: Acc]
            drag [vel: Vel] []
            limit [vel: Vel] []
            advance [pos: Pos] [vel: Vel]
            confine [pos: Pos] []
            tire [energy: Energy] [vel: Vel]
            heal [hp: Hp] [energy: Energy]
            cool [cooldown: Cooldown] []
            cast [cooldown: Cooldown, energy: Energy] []
            grow_old [age: Age] []
        }
    };
}

#[inline(always)]
pub fn seek(acc: &mut Vector, pos: &Vector, goal: &Vector) {
    *acc = [(goal[0] - pos[0]) * 0.01, (goal[1] - pos[1]) * 0.01];
}

#[inline(always)]
pub fn blow(acc: &mut Vector) {
    *acc = [acc[0] + 0.3, acc[1] - 0.1];
}

#[inline(always)]
pub fn accelerate(vel: &mut Vector, acc: &Vector) {
    *vel = [vel[0] + acc[0] * DT, vel[1] + acc[1] * DT];
}

#[inline(always)]
pub fn drag(vel: &mut Vector) {
    *vel = [vel[0] * 0.99, vel[1] * 0.99];
}

#[inline(always)]
pub fn limit(vel: &mut Vector) {
    *vel = [vel[0].clamp(-TOP_SPEED, TOP_SPEED), vel[1].clamp(-TOP_SPEED, TOP_SPEED)];
}

#[inline(always)]
pub fn advance(pos: &mut Vector, vel: &Vector) {
    *pos = [pos[0] + vel[0] * DT, pos[1] + vel[1] * DT];
}

#[inline(always)]
pub fn confine(pos: &mut Vector) {
    *pos = [pos[0].clamp(0.0, SIDE), pos[1].clamp(0.0, SIDE)];
}

#[inline(always)]
pub fn tire(energy: &mut f32, vel: &Vector) {
    *energy -= (vel[0] * vel[0] + vel[1] * vel[1]) * 0.001;
}

#[inline(always)]
pub fn heal(hp: &mut f32, energy: &f32) {
    *hp = (*hp + energy * 0.001).clamp(0.0, 100.0);
}

#[inline(always)]
pub fn cool(cooldown: &mut f32) {
    *cooldown -= DT;
}

#[inline(always)]
pub fn cast(cooldown: &mut f32, energy: &mut f32) {
    let is_cool = *cooldown <= 0.0;
    (*cooldown, *energy) = if is_cool { (2.0, *energy + 1.0) } else { (*cooldown, *energy) };
}

#[inline(always)]
pub fn grow_old(age: &mut u32) {
    *age += 1;
}
