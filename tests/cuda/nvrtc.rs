//! NVIDIA's own compiler on the kernels.

use ferroboost::internals::cuda::compile_all;

#[test]
#[ignore = "needs NVRTC, which scripts/test-nvrtc installs"]
fn every_kernel_compiles_with_exact_arithmetic() {
    for architecture in [80, 90] {
        for (compiled, kernels) in compile_all(architecture).unwrap_or_else(|error| panic!("{error}")) {
            let ptx = String::from_utf8(compiled.ptx).unwrap();
            assert_eq!(compiled.log, "");
            assert!(compiled.cubin.starts_with(b"\x7fELF") && ptx.contains(&format!(".target sm_{architecture}")));
            assert_eq!(ptx.matches(".entry ").count(), kernels.len());
            assert!(kernels.iter().all(|kernel| ptx.contains(&format!(".entry {kernel}("))));
            // Without its rounding spelled out, an operation may yet be fused by the assembler.
            let free = ["add", "sub", "mul"].map(|operation| [32, 64].map(|bits| format!("\t{operation}.f{bits}")));
            for inexact in free.as_flattened().iter().map(String::as_str).chain(["fma.", ".approx", ".ftz", "div.full"])
            {
                assert!(!ptx.contains(inexact), "{inexact} for sm_{architecture}");
            }
        }
    }
}
