//! Moves of 64-bit words that the compiler does not find by itself.

use super::Isa;

/// `value`, hidden from the optimiser in a register whose two low bytes x86 can each read with one instruction.
#[inline(always)]
pub(crate) fn in_byte_register(value: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    let mut value = value;
    // SAFETY: the instruction is empty.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg_abcd) value, options(pure, nomem, nostack, preserves_flags));
    }
    value
}

/// The columns of four rows of four words.
#[inline(always)]
pub(crate) fn transpose(isa: Isa, rows: [&[u64; 4]; 4]) -> [[u64; 4]; 4] {
    #[cfg(target_arch = "x86_64")]
    if isa.level() >= crate::Simd::Avx2 {
        use std::arch::x86_64::*;
        // SAFETY: `isa` proves that the processor has AVX2, and each row is one vector long.
        return bytemuck::cast(unsafe {
            let (a, b) = (_mm256_loadu_si256(rows[0].as_ptr().cast()), _mm256_loadu_si256(rows[1].as_ptr().cast()));
            let (c, d) = (_mm256_loadu_si256(rows[2].as_ptr().cast()), _mm256_loadu_si256(rows[3].as_ptr().cast()));
            let even = [_mm256_unpacklo_epi64(a, b), _mm256_unpacklo_epi64(c, d)];
            let odd = [_mm256_unpackhi_epi64(a, b), _mm256_unpackhi_epi64(c, d)];
            [
                _mm256_permute2x128_si256::<0x20>(even[0], even[1]),
                _mm256_permute2x128_si256::<0x20>(odd[0], odd[1]),
                _mm256_permute2x128_si256::<0x31>(even[0], even[1]),
                _mm256_permute2x128_si256::<0x31>(odd[0], odd[1]),
            ]
        });
    }
    let _ = isa;
    std::array::from_fn(|column| rows.map(|row| row[column]))
}
