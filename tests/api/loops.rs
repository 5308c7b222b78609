//! `#[system]` rewrites some loops over queries. Each must still mean what it says.

use ecs::prelude::*;

#[derive(Archetype)]
struct Pebble {
    mass: u32,
}

subscription! { struct Wet; }

world! {
    struct Beach { archetypes: [Pebble(Wet)], resources: { found: Vec<u32> } }
}

/// The pebbles weigh 0 to 199, and each tenth is wet.
fn found_by(mut tick: Workload<Beach>) -> Vec<u32> {
    let mut beach = Beach::new(BeachResources { found: Vec::new() });
    beach.spawn_batch_with((0..200).map(|mass| (Pebble { mass }, (mass % 10 == 0).then_some(Wet))));
    tick.run(&mut beach);
    beach.resource::<Vec<u32>>().clone()
}

#[test]
fn a_closure_keeps_its_variables_whatever_it_returns_or_shadows() {
    #[system]
    fn sort(mut dry: query!(Pebble { mass }, without Wet, entry Wet), mut found: ResMut<Vec<u32>>) {
        let (mut outer, step) = (7, 2);
        let mut count = 0;
        let mut last = String::new();
        let shadowed = 5;
        dry.for_each(|(&mass, mut wet)| {
            let mut shadowed = shadowed;
            shadowed += mass;
            if mass % 2 == 0 {
                return;
            }
            wet.set(true);
            (count, outer) = (count + step, shadowed);
            last = format!("{count}");
        });
        let mut by_macro = 0;
        macro_rules! bump {
            () => {
                by_macro += 1
            };
        }
        dry.for_each(|_| {
            by_macro += 1;
            bump!();
        });
        let mut copied = 0;
        dry.for_each(move |_| {
            copied += 1;
            assert!(copied > 0);
        });
        found.extend([count, outer, last.parse().unwrap(), shadowed, by_macro, copied]);
    }
    assert_eq!(found_by(workload![sort]), [200, 204, 200, 5, 160, 0]);
}

#[test]
fn a_for_loop_can_still_continue_break_return_and_keep_its_rows() {
    #[system]
    fn comb(mut dry: query!(Pebble { mut mass }, without Wet), mut found: ResMut<Vec<u32>>) {
        let mut sum = 0;
        for mass in &mut dry {
            if *mass > 3 {
                continue;
            }
            sum += *mass;
            *mass += 1000;
        }
        let mut heaviest = None;
        for mass in dry.iter_mut() {
            heaviest = heaviest.max(Some(mass));
        }
        *heaviest.unwrap() = 5000;
        let mut before_a_light_one = 0;
        for &mass in &dry {
            if mass < 1000 {
                break;
            }
            before_a_light_one += 1;
        }
        let mut all = 0;
        for &mass in dry.iter() {
            all += mass / 1000;
        }
        found.extend([sum, before_a_light_one, all]);
        for mass in &dry {
            if *mass == 5000 {
                return;
            }
        }
        found.clear();
    }
    assert_eq!(found_by(workload![comb]), [6, 3, 7]);
}

#[test]
fn a_name_that_hides_a_query_is_left_alone() {
    #[system]
    fn hide(pebbles: query!(Pebble { mass }), mut found: ResMut<Vec<u32>>) {
        let mut pebbles = Vec::from_iter(pebbles.iter().take(3).copied());
        let mut sum = 0;
        for mass in &mut pebbles {
            sum += *mass;
        }
        found.push(sum);
    }
    assert_eq!(found_by(workload![hide]), [3]);
}
