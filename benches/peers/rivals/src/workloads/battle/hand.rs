//! Columns in `Vec`s, and loops compiled for the widest vectors up to AVX2.

use fearless_simd::{Level, Simd};
use rayon::ThreadPoolBuilder;

use super::rules::{self, Vector};
use super::{fingerprint, units};
use crate::race::Contender;
use crate::rng::unordered;

const TILE: usize = 256;

macro_rules! columns {
    ($($name:ident: $type:ty),*) => {
        struct Columns { $($name: Vec<$type>),* }
        struct Rows<'a> { $($name: &'a mut [$type]),* }

        impl Columns {
            fn new(count: usize) -> Self {
                Self { $($name: units(count).map(|unit| unit.$name).collect()),* }
            }

            fn rows(&mut self) -> Rows<'_> {
                Rows { $($name: &mut self.$name),* }
            }
        }

        impl Rows<'_> {
            #[inline(always)]
            fn take(&mut self, len: usize) -> Self {
                let len = len.min(self.age.len());
                Self { $($name: self.$name.split_off_mut(..len).expect("the columns are equally long")),* }
            }
        }
    };
}

columns!(pos: Vector, vel: Vector, acc: Vector, goal: Vector, hp: f32, energy: f32, cooldown: f32, age: u32);

macro_rules! passes {
    ($($rule:ident [$($write:ident: $_w:ident),*] [$($read:ident: $_r:ident),*])*) => {
        #[inline(always)]
        fn passes(rows: Rows) {
            let len = rows.age.len();
            $({
                // As arguments the slices are known not to overlap.
                #[inline]
                fn pass<$($_w,)* $($_r,)*>(
                    len: usize,
                    $($write: &mut [$_w],)*
                    $($read: &[$_r],)*
                    rule: impl Fn($(&mut $_w,)* $(&$_r,)*),
                ) {
                    let ($($write,)* $($read,)*) = ($(&mut $write[..len],)* $(&$read[..len],)*);
                    for row in 0..len {
                        rule($(&mut $write[row],)* $(&$read[row],)*);
                    }
                }
                pass(len, $(rows.$write,)* $(rows.$read,)* rules::$rule);
            })*
        }
    };
}

crate::battle_rules!(passes);

fn tick(mut rows: Rows, tile: usize) {
    let mut work = std::convert::identity(
        #[inline(always)]
        move || {
            while !rows.age.is_empty() {
                passes(rows.take(tile));
            }
        },
    );
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Level::new().as_avx2() {
        return Simd::vectorize(avx2, work);
    }
    work();
}

fn checksum(Columns { pos, hp, age, .. }: &mut Columns) -> u64 {
    unordered((0..age.len()).map(|row| fingerprint((&pos[row], &hp[row], &age[row]))))
}

pub fn in_passes(count: usize) -> Contender {
    Contender::new(Columns::new(count), move |columns| tick(columns.rows(), count), checksum)
}

/// On two threads, each takes half of the rows.
pub fn in_tiles(count: usize, threads: usize) -> Contender {
    let pool =
        ThreadPoolBuilder::new().num_threads(threads).build().expect("threads can be started");
    let step = move |columns: &mut Columns| {
        let mut rows = columns.rows();
        if threads == 1 {
            return tick(rows, TILE);
        }
        let front = rows.take(count / 2);
        pool.join(|| tick(front, TILE), || tick(rows, TILE));
    };
    Contender::new(Columns::new(count), step, checksum)
}
