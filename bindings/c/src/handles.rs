//! Handles are numbers that are never issued twice, so a stale one is found out without touching freed memory.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use crate::status::{Failure, ROOTSTEP_INTERNAL, ROOTSTEP_INVALID_HANDLE, Result};

static OBJECTS: RwLock<BTreeMap<u64, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());
static NEXT: AtomicU64 = AtomicU64::new(1);

pub(crate) trait Handle: Copy {
    type Object: Any + Send + Sync;
    const NAME: &str;

    fn new(id: u64) -> Self;
    fn id(self) -> u64;

    fn issue(object: Self::Object) -> Self {
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        OBJECTS.write().unwrap_or_else(PoisonError::into_inner).insert(id, Arc::new(RwLock::new(object)));
        Self::new(id)
    }

    /// The object, which outlives a `free` on another thread for as long as this is held.
    fn find(self) -> Result<Arc<RwLock<Self::Object>>> {
        let object = OBJECTS.read().unwrap_or_else(PoisonError::into_inner).get(&self.id()).cloned();
        let cause = match object.map(Arc::downcast) {
            Some(Ok(object)) => return Ok(object),
            Some(Err(_)) => "is of another kind",
            None if self.id() == 0 => "is null",
            None => "has been freed, or was never issued",
        };
        Err(Failure(ROOTSTEP_INVALID_HANDLE, format!("the {} handle {cause}", Self::NAME)))
    }

    fn read<T>(self, work: impl FnOnce(&Self::Object) -> Result<T>) -> Result<T> {
        work(&*self.find()?.read().map_err(|_| broken(Self::NAME))?)
    }

    fn write<T>(self, work: impl FnOnce(&mut Self::Object) -> Result<T>) -> Result<T> {
        work(&mut *self.find()?.write().map_err(|_| broken(Self::NAME))?)
    }

    fn free(self) -> Result {
        // Held so that the object is dropped after the table has been unlocked.
        let _object = self.find()?;
        OBJECTS.write().unwrap_or_else(PoisonError::into_inner).remove(&self.id());
        Ok(())
    }
}

fn broken(name: &str) -> Failure {
    Failure(ROOTSTEP_INTERNAL, format!("an earlier fault in rootstep left this {name} unusable; free it"))
}

macro_rules! handle {
    ($handle:ty, $object:ty, $name:literal) => {
        impl $crate::handles::Handle for $handle {
            type Object = $object;
            const NAME: &str = $name;

            fn new(id: u64) -> Self {
                Self { id }
            }

            fn id(self) -> u64 {
                self.id
            }
        }
    };
}
pub(crate) use handle;
