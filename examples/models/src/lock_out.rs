//! Tells when a gate has locked the fixes out.

/// So many fixes rejected in a row, over so many seconds, put the fault with the filter.
const LIMIT: (u32, f32) = (3, 2.0);

/// How many fixes have been rejected since the last good one, and the time since the first.
#[derive(Clone, Copy, Default)]
pub struct LockOut(Option<(u32, f32)>);

impl LockOut {
    pub fn wait(&mut self, dt: f32) {
        self.0.iter_mut().for_each(|(_, time)| *time += dt);
    }

    /// Counts a fix, and tells whether the filter should start again.
    pub fn judge(&mut self, is_accepted: bool) -> bool {
        let (count, time) = self.0.unwrap_or_default();
        self.0 = (!is_accepted).then_some((count + 1, time));
        self.0.is_some_and(|(count, time)| count >= LIMIT.0 && time >= LIMIT.1)
    }
}
