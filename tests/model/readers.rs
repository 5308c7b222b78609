//! Every event is handled once, however workloads come and go, and however the program is restarted and patched.

use ecs::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct Books {
    sent: u32,
    paid: Vec<u32>,
    logged: Vec<u32>,
}

world! { struct Bank { resources: { books: Books }, events: [u32] } }

macro_rules! readers {
    ($($name:ident => $list:ident),*) => {$(
        #[system]
        fn $name(mut bills: EventReader<u32>, mut books: ResMut<Books>) {
            books.$list.extend(bills.read());
        }
    )*};
}

readers!(pay => paid, settle => paid, log => logged);

fn idle() {}

/// Each shape has the paying system, under the name that it has in this version of the program.
fn paying(shape: u8, is_renamed: bool) -> Workload<Bank> {
    let pay = if is_renamed { workload![settle] } else { workload![pay] };
    match shape {
        0 => pay,
        1 => workload![idle, pay, idle],
        _ => workload![pay.every(3)],
    }
}

#[derive(Clone, Debug)]
enum Step {
    Send(u32),
    Idle,
    /// Runs a workload that has been kept.
    Kept(u8),
    /// Makes one, runs it and drops it.
    Once(u8),
    Log,
    Rewind,
    Restart {
        renames: bool,
    },
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (1..4_u32).prop_map(Step::Send),
        3 => Just(Step::Idle),
        2 => (0..3_u8).prop_map(Step::Kept),
        2 => (0..3_u8).prop_map(Step::Once),
        2 => Just(Step::Log),
        1 => Just(Step::Rewind),
        2 => any::<bool>().prop_map(|renames| Step::Restart { renames }),
    ]
}

proptest! {
    #![proptest_config(crate::seeded::config(256))]

    #[test]
    fn each_event_is_handled_once(start_up in 0..6_u32, steps in vec(step(), 0..40)) {
        let new = || Bank::new(BankResources { books: Books::default() });
        let (mut bank, mut is_renamed, mut renames_left) = (new(), false, 1);
        let mut kept = [0, 1, 2].map(|shape| paying(shape, false));
        let send = |bank: &mut Bank| {
            bank.send(bank.resource::<Books>().sent);
            bank.resource_mut::<Books>().sent += 1;
        };
        for _ in 0..start_up {
            send(&mut bank);
            workload![idle].run(&mut bank);
        }
        workload![log].run(&mut bank);
        paying(0, false).run(&mut bank);

        for step in steps {
            match step {
                Step::Send(count) => (0..count).for_each(|_| send(&mut bank)),
                Step::Idle => workload![idle].run(&mut bank),
                Step::Kept(shape) => kept[usize::from(shape)].run(&mut bank),
                Step::Once(shape) => paying(shape, is_renamed).run(&mut bank),
                Step::Log => workload![log].run(&mut bank),
                Step::Rewind => {
                    let before = bank.snapshot();
                    send(&mut bank);
                    paying(0, is_renamed).run(&mut bank);
                    bank.restore(&before);
                }
                Step::Restart { renames } => {
                    drop(kept);
                    let mut file = Vec::new();
                    bank.save(&mut file).unwrap();
                    bank = new();
                    bank.load(&file[..]).unwrap();
                    if renames && renames_left > 0 {
                        (is_renamed, renames_left) = (true, 0);
                    }
                    kept = [0, 1, 2].map(|shape| paying(shape, is_renamed));
                    workload![paying(0, is_renamed), log].attach(&mut bank);
                }
            }
        }
        workload![log, paying(0, is_renamed)].run(&mut bank);
        let Books { sent, paid, logged } = bank.resource();
        prop_assert_eq!((paid, logged), (&Vec::from_iter(0..*sent), &Vec::from_iter(0..*sent)));
    }
}
