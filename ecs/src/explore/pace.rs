//! When the next tick may run, and how much of the time the answers may take.

use std::time::{Duration, Instant};

/// The share of the time for answers. What they push out of the cache costs the ticks some more.
const SHARE: f64 = 0.04;
/// Time that has passed without answers counts for so long.
const CREDIT: Duration = Duration::from_millis(200);
/// The map should be drawn this often.
const FRAME: Duration = Duration::from_millis(50);
/// The speed is measured over so long.
const WINDOW: Duration = Duration::from_secs(1);

pub(super) struct Pace {
    pub(super) is_paused: bool,
    pub(super) awaits_visitor: bool,
    /// Why the program has paused.
    pub(super) notice: Option<String>,
    /// The ticks to run in spite of a pause.
    pub(super) steps: u32,
    /// The limit, in ticks a second.
    pub(super) speed: Option<f64>,
    /// When the last tick should have begun.
    began: Instant,
    /// When the program last left, and after how many visits.
    left: (Instant, u64),
    /// How long the program stays away for a tick.
    pub(super) tick_time: Duration,
    /// When the answers so far are paid for.
    paid: Instant,
    window: (Instant, u64),
    /// The ticks a second in the last window.
    pub(super) rate: f64,
}

impl Pace {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self {
            is_paused: false,
            awaits_visitor: false,
            notice: None,
            steps: 0,
            speed: None,
            began: now,
            left: (now, 0),
            tick_time: Duration::ZERO,
            paid: now,
            window: (now, 0),
            rate: 0.0,
        }
    }

    pub(super) fn set_speed(&mut self, speed: Option<f64>) -> Result<(), String> {
        if let Some(speed) = speed.filter(|it| !(0.01..=1e6).contains(it)) {
            return Err(format!("`ticks_per_second` is from 0.01 to a million, not {speed}"));
        }
        self.speed = speed;
        Ok(())
    }

    pub(super) fn pause(&mut self, notice: Option<String>) {
        (self.is_paused, self.steps, self.notice) = (true, 0, notice);
    }

    /// Whether the program must be stopped at each visit.
    pub(super) fn is_held(&self) -> bool {
        self.is_paused || self.speed.is_some()
    }

    pub(super) fn arrive(&mut self, now: Instant, visits: u64) {
        // Before the first visit the program was setting up.
        if self.left.1 == 0 {
            self.window = (now, visits);
        } else {
            self.tick_time = (now - self.left.0).div_f64((visits - self.left.1) as f64);
        }
        let span = now - self.window.0;
        if span >= WINDOW || self.rate == 0.0 && span >= WINDOW / 10 {
            self.rate = (visits - self.window.1) as f64 / span.as_secs_f64();
            self.window = (now, visits);
        }
    }

    /// When the next tick may begin, or `None` if that is up to the page.
    pub(super) fn due(&self) -> Option<Instant> {
        match self.is_paused {
            true => (self.steps > 0).then_some(self.began),
            false => (!self.awaits_visitor).then(|| self.began + self.period()),
        }
    }

    /// Begins the measure of the speed anew.
    pub(super) fn wake(&mut self, visits: u64) {
        (self.window, self.rate) = ((Instant::now(), visits), 0.0);
    }

    pub(super) fn leave(&mut self, now: Instant, visits: u64) {
        // A sleep always ends a little late, which the next ticks make up for.
        let slack = self.period().min(FRAME).max(Duration::from_millis(2));
        let is_on_time = |due: &Instant| self.speed.is_some() && now - *due < slack;
        self.began = self.due().filter(is_on_time).unwrap_or(now);
        (self.left, self.steps) = ((now, visits), self.steps.saturating_sub(1));
    }

    /// When the next read may be answered.
    pub(super) fn open_at(&self) -> Instant {
        if self.due().is_some() { self.paid } else { self.began }
    }

    /// Accounts for an answer that began at `start`. Only what it has taken from the ticks counts.
    pub(super) fn charge(&mut self, start: Instant) {
        let Some(due) = self.due() else { return };
        let lost = Instant::now().saturating_duration_since(start.max(due));
        let earliest = start.checked_sub(CREDIT).unwrap_or(start);
        self.paid = self.paid.max(earliest) + lost.div_f64(SHARE);
    }

    /// The time between two ticks that would be slept away.
    pub(super) fn spare(&self) -> Duration {
        if self.is_paused { Duration::MAX } else { self.period().saturating_sub(self.tick_time) }
    }

    /// How long a frame of the map may take, or `None` if no tick waits for it.
    pub(super) fn time_for_a_frame(&self) -> Option<Duration> {
        let share = FRAME.max(self.tick_time).mul_f64(SHARE * 0.8);
        self.due().map(|_| share.max(self.spare() / 2).min(FRAME / 2))
    }

    fn period(&self) -> Duration {
        self.speed.map_or(Duration::ZERO, |speed| Duration::from_secs_f64(1.0 / speed))
    }
}
