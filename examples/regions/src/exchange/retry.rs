//! Trying again until a deadline, as a broker that restarts requires.

use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout_at};

/// A request that a dying broker swallowed is never answered, so each try has a limit. The limit
/// doubles, to let a large message through a slow link.
const FIRST_TRY: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(super) struct Deadline(Instant);

impl Deadline {
    pub(super) fn after(timeout: Duration) -> Self {
        Self(Instant::now() + timeout)
    }

    /// Gives up with the last error that a try had, or with `None` if none was answered.
    pub(super) async fn retry<T, E>(
        self,
        mut attempt: impl AsyncFnMut() -> Result<T, E>,
    ) -> Result<T, Option<E>> {
        let (mut limit, mut last_error) = (FIRST_TRY, None);
        loop {
            match timeout_at(self.0.min(Instant::now() + limit), attempt()).await {
                Ok(Ok(value)) => return Ok(value),
                Ok(Err(error)) => last_error = Some(error),
                Err(_elapsed) => limit *= 2,
            }
            sleep_until(self.0.min(Instant::now() + PAUSE)).await;
            if Instant::now() >= self.0 {
                return Err(last_error);
            }
        }
    }
}
