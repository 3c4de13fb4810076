//! Instruction-set dispatch, and arithmetic that gives the same bits on every level.
//!
//! Most kernels are plain loops that [`Isa::run`] compiles once for each level. The few that need instructions the
//! compiler won't find match on [`Isa::level`].

pub(crate) mod compare;
pub(crate) mod math;
pub(crate) mod running;
pub(crate) mod words;

use crate::base::param_syntax;
use crate::{Result, Simd};

/// An instruction set that this processor has: holding one is the proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Isa(Simd);

impl Isa {
    /// The best level that the processor, `cap` and `FERRO_SIMD` all allow.
    pub fn select(cap: Option<Simd>) -> Result<Self> {
        let setting = std::env::var("FERRO_SIMD").ok().filter(|text| !text.is_empty());
        let environment = setting.map(|text| param_syntax::parse("FERRO_SIMD", &text, &..)).transpose()?;
        Ok(Self([cap, environment].into_iter().flatten().fold(detect(), Simd::min)))
    }

    /// Every level that the processor has, which it also prints, as a test passes on those alone.
    #[cfg(test)]
    pub fn supported() -> Vec<Self> {
        let levels = [Simd::Portable, Simd::Avx2, Simd::Avx512].into_iter().filter(|&level| level <= detect());
        levels.map(Self).inspect(|isa| eprintln!("checking {}", isa.0.name())).collect()
    }

    /// This level, or `cap` if that is lower.
    pub fn capped(self, cap: Option<Simd>) -> Self {
        Self(cap.map_or(self.0, |cap| cap.min(self.0)))
    }

    #[inline(always)]
    pub fn level(self) -> Simd {
        self.0
    }

    /// Runs `kernel` compiled for this level. It, and all that it calls, must be `#[inline(always)]`.
    #[inline(always)]
    pub fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.run_with_level(
            #[inline(always)]
            |_| kernel(),
        )
    }

    /// Like [`Self::run`], and gives `kernel` the level as a constant, so that matching on it costs nothing.
    #[inline(always)]
    pub fn run_with_level<R>(self, kernel: impl FnOnce(Self) -> R) -> R {
        match self.0 {
            // SAFETY: `self` proves that the processor has the level.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { x86::with_avx512(kernel) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { x86::with_avx2(kernel) },
            _ => kernel(Self(Simd::Portable)),
        }
    }
}

impl Simd {
    /// The level that training uses on this machine when no parameter caps it.
    pub fn active() -> Result<Self> {
        Isa::select(None).map(Isa::level)
    }
}

/// Starts loading the cache line at `address`, which need not be valid, for use very soon.
#[inline(always)]
pub(crate) fn prefetch_near<T>(address: *const T) {
    prefetch_to::<3>(address.cast());
}

/// Likewise for use after other work, so only into the second-level cache.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    prefetch_to::<2>(address.cast());
}

#[inline(always)]
fn prefetch_to<const LOCALITY: i32>(address: *const i8) {
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<LOCALITY>(address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(target_arch = "x86_64")]
use x86::detect;

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> Simd {
    Simd::Portable
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::is_x86_feature_detected as has;

    use super::Isa;
    use crate::Simd;

    pub fn detect() -> Simd {
        let avx2 = has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt");
        let avx512 = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") && has!("avx512vbmi2");
        match (avx2, avx512) {
            (true, true) => Simd::Avx512,
            (true, false) => Simd::Avx2,
            (false, _) => Simd::Portable,
        }
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn with_avx2<R>(kernel: impl FnOnce(Isa) -> R) -> R {
        kernel(Isa(Simd::Avx2))
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2")]
    pub fn with_avx512<R>(kernel: impl FnOnce(Isa) -> R) -> R {
        kernel(Isa(Simd::Avx512))
    }
}
