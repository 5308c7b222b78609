//! The figures that come of comparing the diaries with the minutes, and which of them fail a run.

use std::collections::BTreeSet;

use examples::support::Outcome;

use super::diary::Diary;
use super::minutes::Record;

const MIN_AGREED: f64 = 0.99;

#[derive(Default)]
pub struct Figures {
    ticks: usize,
    corrected_ticks: usize,
    shots: usize,
    hits: usize,
    agreed_shots: usize,
    throws: usize,
    doors: usize,
    drawn: usize,
    starved: usize,
    events_up: usize,
    events_down: usize,
    missing: usize,
}

/// How many of the rising numbers that were sent got lost, and how many came twice, late or unasked.
fn faults(sent: impl Iterator<Item = u32>, came: &[u32]) -> usize {
    let (mut awaited, mut highest, mut strays) = (BTreeSet::from_iter(sent), None, 0);
    for &number in came {
        strays += usize::from(!awaited.remove(&number) || Some(number) < highest);
        highest = highest.max(Some(number));
    }
    awaited.len() + strays
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Figures {
    /// A killed client's diary is gone. Still, what came from it must have no gap.
    pub fn add_ended(&mut self, record: &Record) {
        let said = record.lines_heard.iter().max().map_or(0, |last| last.saturating_add(1));
        self.add_lines_said(said, record);
    }

    pub fn add(&mut self, record: &Record, diary: &Diary) {
        self.ticks += diary.ticks;
        self.corrected_ticks += diary.corrected_ticks;
        self.throws += diary.throws;
        self.doors += diary.doors;
        self.drawn += diary.drawn;
        self.starved += diary.starved;

        self.add_lines_said(diary.lines_said, record);
        self.events_down += record.lines_sent.len();
        self.missing += faults(record.lines_sent.iter().copied(), &diary.lines_heard);

        // The shots after the last that was judged came when the round was over. One that the server
        // refused before then is a disagreement.
        let last_aim = record.shots.last().map(|it| it.aim);
        let last = diary.shots.iter().rposition(|it| Some(it.aim) == last_aim);
        let shots = &diary.shots[..last.map_or(diary.shots.len(), |nth| nth + 1)];
        self.shots += shots.len();
        self.hits += shots.iter().filter(|it| it.victim.is_some()).count();
        self.agreed_shots += shots.iter().filter(|it| record.shots.contains(it)).count();
    }

    fn add_lines_said(&mut self, said: u32, record: &Record) {
        self.events_up += said as usize;
        self.missing += faults(0..said, &record.lines_heard);
    }

    /// `corrected` fails no run, since a busy machine makes inputs late.
    pub fn judge(&self) -> Outcome {
        let counts = [
            ("ticks", self.ticks, 300),
            ("shots", self.shots, 100),
            ("hits", self.hits, 10),
            ("misses", self.shots - self.hits, 10),
            ("grenades", self.throws, 1),
            ("changes of room", self.doors, 1),
            ("events to the server", self.events_up, 50),
            ("events to clients", self.events_down, 50),
        ];
        println!("counted {}", counts.map(|(what, count, _)| format!("{count} {what}")).join(", "));
        println!("full packets held back {:.4} of the bodies", share(self.starved, self.drawn));
        let agreed = share(self.agreed_shots, self.shots);
        println!("corrected {:.4}", share(self.corrected_ticks, self.ticks));
        println!("agreed {agreed:.4}");
        println!("missing {}", self.missing);

        if self.missing > 0 {
            return Err("reliable events were lost, repeated or out of order".into());
        }
        if let Some((what, count, least)) = counts.iter().find(|(_, count, least)| count < least) {
            return Err(format!("{count} {what} are too few to tell: it takes {least}").into());
        }
        if agreed < MIN_AGREED {
            return Err(format!("the server agreed with under {MIN_AGREED} of the shots").into());
        }
        Ok(())
    }
}
