//! Between nested things and C's form of them: an array, with JSON that arranges it.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use super::border::{borrow_each, borrow_optional, slice, slice_mut, text};
use super::handles::{FerroMatrix, FerroModule};
use crate::base::error::{ensure, room_for};
use crate::graph::Nested;
use crate::{Error, Result};

/// `None` for a null pointer.
unsafe fn parse(nesting: *const c_char) -> Result<Option<Nested<usize>>> {
    // SAFETY: the same demands.
    (!nesting.is_null()).then(|| Nested::from_json(unsafe { text(nesting, "nesting")? })).transpose()
}

fn arrange<T: Copy>(nesting: &Nested<usize>, items: &[Option<T>], name: &str) -> Result<Nested<T>> {
    nesting.replace(&mut |&at| match items.get(at) {
        Some(item) => Ok(item.map_or(Nested::Absent, Nested::Leaf)),
        None => {
            Err(Error::Argument(format!("`nesting` has the index {at}, but `{name}` has {} elements", items.len())))
        }
    })
}

pub(super) unsafe fn nested_nodes<'a>(
    nesting: *const c_char,
    nodes: *const *const FerroModule,
    len: usize,
) -> Result<Nested<&'a FerroModule>> {
    // SAFETY: the same demands.
    let (nesting, nodes) = unsafe { (parse(nesting)?, borrow_each(nodes, len, "nodes")?) };
    match (nesting, &nodes[..]) {
        (Some(nesting), _) => arrange(&nesting, &Vec::from_iter(nodes.into_iter().map(Some)), "nodes"),
        (None, &[only]) => Ok(Nested::Leaf(only)),
        (None, _) => Ok(Nested::list(nodes)),
    }
}

/// The array called `name`, arranged by `nesting` or else by the graph's `own`.
pub(super) unsafe fn nested_data<'a>(
    nesting: *const c_char,
    matrices: *const *const FerroMatrix,
    len: usize,
    name: &str,
    own: impl FnOnce() -> Result<Nested<usize>>,
) -> Result<Nested<&'a FerroMatrix>> {
    // SAFETY: the same demands.
    let (nesting, matrices) = unsafe {
        let each = slice(matrices, len, name)?.iter().map(|&matrix| borrow_optional(matrix, name));
        (parse(nesting)?, each.collect::<Result<Vec<_>>>()?)
    };
    if let Some(nesting) = nesting {
        return arrange(&nesting, &matrices, name);
    }
    let own = own()?;
    let count = own.leaves().count();
    ensure!(len == count, Shape, "`{name}` has {len} matrices, but the graph takes {count}");
    arrange(&own, &matrices, name)
}

/// Writes a handle for each leaf of what `compute` gives, which has this `nesting`. The room is checked first, as
/// computing may change the graph.
pub(super) unsafe fn hand_over(
    nesting: &Nested<usize>,
    out: *mut *mut FerroMatrix,
    capacity: usize,
    compute: impl FnOnce() -> Result<Nested<FerroMatrix>>,
) -> Result<()> {
    let count = nesting.leaves().count();
    // SAFETY: the same demands.
    room_for(count, unsafe { slice_mut(out.cast::<MaybeUninit<*mut FerroMatrix>>(), capacity, "out")? })?;
    for (at, leaf) in (0..count).zip(compute()?.into_leaves()) {
        // SAFETY: the array was checked above. No reference to it is held while the caller's inputs are read.
        unsafe { out.add(at).write(leaf.map_or(std::ptr::null_mut(), |matrix| Box::into_raw(Box::new(matrix)))) };
    }
    Ok(())
}
