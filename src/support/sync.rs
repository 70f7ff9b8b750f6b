//! Locks.

/// A panic elsewhere is reported where its thread is joined, so a poisoned lock is no second error.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
