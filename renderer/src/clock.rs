//! The machine's monotonic clock, which all processes on it share, unlike an `Instant`.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The time since the clock's origin.
pub fn now() -> Duration {
    read(ClockId::Monotonic)
}

/// The time for which this thread has had a core.
pub fn thread_time() -> Duration {
    read(ClockId::ThreadCPUTime)
}

fn read(clock: ClockId) -> Duration {
    let time = clock_gettime(clock);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Sleeps until the clock shows `deadline`, and returns how late it woke.
pub fn sleep_until(deadline: Duration) -> Duration {
    std::thread::sleep(deadline.saturating_sub(now()));
    now().saturating_sub(deadline)
}
