//! Results that the library owns. As in XGBoost, each thread has its own for each handle, so that threads can predict
//! at once, and one lasts until that thread's next call on the handle that gives one of its kind.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::sync::{Arc, Weak};

use super::border::{Text, c_string};

#[derive(Default)]
pub struct Returned {
    bytes: Vec<u8>,
    texts: Vec<CString>,
    pointers: Vec<Text>,
    floats: Vec<f32>,
    /// These two outlast calls that give other bytes and floats.
    pub model: Vec<u8>,
    pub feature_scores: Vec<f32>,
    sizes: Vec<u64>,
}

/// By their owners' addresses, which the weak references keep from being used again.
type Store = HashMap<usize, (Weak<dyn Any>, Returned)>;

thread_local! {
    static STORE: RefCell<Store> = RefCell::default();
    /// For the calls that take no handle.
    pub static OF_THE_THREAD: RefCell<Returned> = RefCell::default();
    /// For the tracker's and the communicator's, whose results outlast the others and the tracker itself.
    pub static OF_THE_CLUSTER: RefCell<Returned> = RefCell::default();
}

pub fn with<O: Any, T>(owner: &Arc<O>, job: impl FnOnce(&mut Returned) -> T) -> T {
    STORE.with_borrow_mut(|store| {
        let address = Arc::as_ptr(owner).addr();
        // Before it grows, it drops those whose handles other threads have freed.
        if store.len() == store.capacity() && !store.contains_key(&address) {
            store.retain(|_, (owner, _)| owner.strong_count() > 0);
        }
        job(&mut store
            .entry(address)
            .or_insert_with(|| (Arc::downgrade(owner) as Weak<dyn Any>, Returned::default()))
            .1)
    })
}

pub fn forget<O>(owner: &Arc<O>) {
    // A handle may be freed as its thread exits, when the store is gone already.
    _ = STORE.try_with(|store| store.borrow_mut().remove(&Arc::as_ptr(owner).addr()));
}

impl Returned {
    /// They are followed by a NUL, so that text can be read as a string.
    pub fn bytes(&mut self, bytes: impl Into<Vec<u8>>) -> *const c_char {
        self.bytes = bytes.into();
        self.bytes.push(0);
        self.bytes.as_ptr().cast()
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> &[Text] {
        self.texts = texts.into_iter().map(|text| c_string(text.as_ref())).collect();
        self.pointers = self.texts.iter().map(|text| text.as_ptr()).collect();
        &self.pointers
    }

    pub fn floats(&mut self, floats: Vec<f32>) -> &[f32] {
        self.floats = floats;
        &self.floats
    }

    pub fn sizes(&mut self, sizes: impl IntoIterator<Item = usize>) -> &[u64] {
        self.sizes = sizes.into_iter().map(|size| size as u64).collect();
        &self.sizes
    }
}
