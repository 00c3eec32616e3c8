//! Threads for a forked child, as `multiprocessing` makes. It inherits rayon's global pool but not the pool's threads.

use std::process;
use std::sync::{Arc, Mutex, OnceLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::{Result, past_limit};

/// The process that may have started the global pool.
static FIRST: OnceLock<u32> = OnceLock::new();
static CHILDS_POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// Runs `work` where the threads that rayon hands it exist.
pub fn with_threads<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let id = process::id();
    if *FIRST.get_or_init(|| id) == id { work() } else { childs_pool(id)?.install(work) }
}

fn childs_pool(id: u32) -> Result<Arc<ThreadPool>> {
    let mut kept = CHILDS_POOL.lock()?;
    if let Some((_, pool)) = kept.as_ref().filter(|(owner, _)| *owner == id) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new()
        .build()
        .map_err(|cause| past_limit(format!("no threads could be started: {cause}")))?;
    let pool = Arc::new(pool);
    // Dropping an ancestor's pool would signal threads that are not here.
    std::mem::forget(kept.replace((id, pool.clone())));
    Ok(pool)
}
