//! Names the library as programs that were linked to XGBoost's ask for it.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // Idle worker threads outlive the calls that started them, so `dlclose` must not unmap their code.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libxgboost.so.3,-z,nodelete");
    }
}
