//! Numbers that are on the host, on the device or on both, and cross only when the other side asks for them.

use std::sync::OnceLock;

use super::{Array, Room};
use crate::Result;
use crate::base::buffer::Buffer;

/// At least one of the two copies is there, and any that is there is up to date.
pub(crate) struct Mirrored {
    len: usize,
    host: OnceLock<Buffer<f64>>,
    device: Option<Array<f64>>,
}

impl From<Buffer<f64>> for Mirrored {
    fn from(values: Buffer<f64>) -> Self {
        Self { len: values.len(), host: values.into(), device: None }
    }
}

impl Default for Mirrored {
    fn default() -> Self {
        Buffer::Heap(Vec::new()).into()
    }
}

impl Mirrored {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn read(&self) -> Result<&[f64]> {
        if let Some(values) = self.host.get() {
            return Ok(values);
        }
        let (array, mut values) = (self.device.as_ref().expect("one copy is there"), Buffer::zeroed(self.len)?);
        array.gpu().read(array.ptr(), &mut values)?;
        Ok(self.host.get_or_init(|| values))
    }

    pub fn write(&mut self) -> Result<&mut [f64]> {
        self.read()?;
        self.device = None;
        Ok(self.host.get_mut().expect("it was just read"))
    }

    /// A copy for [`Self::keep`], unless the device has one.
    pub fn upload(&self, room: &mut Room) -> Result<Option<Array<f64>>> {
        self.device.is_none().then(|| Ok(room.copy_of(self.read()?))).transpose()
    }

    /// The device's copy, given what [`Self::upload`] made.
    pub fn keep(&mut self, uploaded: Option<Array<f64>>) -> &Array<f64> {
        self.device.get_or_insert_with(|| uploaded.expect("it was uploaded for want of a copy"))
    }

    /// Takes `newer` as its values, and leaves the device's old copy there.
    pub fn swap(&mut self, newer: &mut Array<f64>) {
        std::mem::swap(self.device.as_mut().expect("the newer values were made from it"), newer);
        self.host.take();
    }
}
