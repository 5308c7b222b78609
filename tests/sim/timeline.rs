use crate::panic_of::panic_of;
use crate::*;

#[test]
fn a_timeline_follows_a_sorted_list() {
    let (mut dice, mut timeline) = (Dice::new(1), Timeline::new());
    let (mut plain, mut tickets) = (Vec::<(f64, usize)>::new(), Vec::new());
    for _ in 0..3000 {
        // Few distinct times, so that many events share one.
        let (now, delay) = (timeline.now(), f64::from(dice.range(0..20)) / 4.0);
        match dice.range(0..4) {
            0 | 1 => {
                plain.push((now + delay, tickets.len()));
                plain.sort_by(|a, b| a.0.total_cmp(&b.0));
                tickets.push(timeline.schedule(delay, tickets.len()));
            }
            2 if !tickets.is_empty() => {
                let event = dice.range(tickets.len().saturating_sub(20)..tickets.len());
                let at = plain.iter().position(|it| it.1 == event);
                assert_eq!(timeline.cancel(tickets[event]), at.map(|at| plain.remove(at).1));
            }
            _ => {
                let end = now + delay / 8.0;
                let due = plain.first().is_some_and(|it| it.0 <= end).then(|| plain.remove(0));
                assert_eq!(timeline.next_until(end), due.map(|it| it.1));
                assert_eq!(timeline.now(), due.map_or(end, |it| it.0));
            }
        }
        assert_eq!(timeline.len(), plain.len());
    }
}

#[test]
fn no_event_is_in_the_past_and_an_endless_wait_never_ends() {
    let mut timeline = Timeline::new();
    timeline.schedule(f64::INFINITY, ());
    timeline.next_until(2.0);
    assert_eq!((timeline.next_event(), timeline.now()), (None, 2.0));
    assert!(panic_of(|| timeline.schedule_at(1.5, ())).contains("since it is 2 now"));
    assert!(panic_of(|| timeline.schedule(f64::NAN, ())).contains("NaN"));
}
