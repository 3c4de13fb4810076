//! Several small lists that go to the device in one copy.

use bytemuck::Pod;

use super::{Array, Gpu, Ptr, Room};
use crate::Result;

/// Enough for any type that a kernel reads.
const ALIGNMENT: usize = 16;
const LEAST_BYTES: usize = 1 << 16;

/// Its memory on the device is used again for the next, which lands only after the kernels that were queued before.
pub(crate) struct Parcel {
    bytes: Vec<u8>,
    landing: Array<u8>,
}

/// Where a list is within its parcel.
pub(crate) struct Place<T>(Ptr<T>);

impl Parcel {
    pub fn new(room: &mut Room) -> Self {
        Self { bytes: Vec::new(), landing: room.array(LEAST_BYTES) }
    }

    pub fn gpu(&self) -> &'static Gpu {
        self.landing.gpu()
    }

    pub fn add<T: Pod>(&mut self, values: &[T]) -> Place<T> {
        let start = self.bytes.len().next_multiple_of(ALIGNMENT);
        self.bytes.resize(start, 0);
        self.bytes.extend_from_slice(bytemuck::cast_slice(values));
        Place(Ptr::new(start as u64))
    }

    /// Copies what was added, and starts the next parcel.
    pub fn send(&mut self) -> Result<()> {
        let (bytes, gpu) = (std::mem::take(&mut self.bytes), self.gpu());
        if bytes.len() > self.landing.len() {
            self.landing = Room::fill(gpu, |room| Ok(room.array(bytes.len().next_power_of_two())))?;
        }
        gpu.write(self.landing.ptr(), &bytes)
    }

    /// The address of a list of the parcel that was sent last.
    pub fn find<T>(&self, Place(offset): Place<T>) -> Ptr<T> {
        Ptr::new(self.landing.ptr().address() + offset.address())
    }

    /// Sends a parcel of one list, and returns its address.
    pub fn send_alone<T: Pod>(&mut self, values: &[T]) -> Result<Ptr<T>> {
        let place = self.add(values);
        self.send().map(|()| self.find(place))
    }
}
