//! glibc keeps what a large compile or a deleted template has freed, and the pod would be charged for it for good.

use std::time::Duration;

const PERIOD: Duration = Duration::from_secs(15);

/// Gives free pages back to the system, now and then.
pub async fn trim() {
    loop {
        tokio::time::sleep(PERIOD).await;
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        #[expect(unsafe_code, reason = "it has no safe wrapper")]
        // SAFETY: it takes no pointer, and locks the heap as `malloc` does.
        unsafe {
            libc::malloc_trim(0);
        }
    }
}
