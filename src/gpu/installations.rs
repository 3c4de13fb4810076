//! Where NVRTC may be installed.

use std::env;
use std::path::{Path, PathBuf};

const NAMES: [&str; 3] = ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"];
/// Where a toolkit, conda and pip put it, below an installation's root.
const FOLDERS: [&str; 3] = ["lib64", "lib", "lib/python3*/*-packages/nvidia/cu*/lib"];

/// The files to try in turn, and those places in words.
pub(super) fn candidates() -> (Vec<PathBuf>, String) {
    let (folders, places) = match env::var_os("FERRO_NVRTC").map(PathBuf::from) {
        Some(folder) => (vec![folder.clone()], format!("in FERRO_NVRTC={}", folder.display())),
        None => {
            let roots = roots();
            let listed = Vec::from_iter(roots.iter().map(|root| root.display().to_string())).join(", ");
            // A name without a folder is for the system's loader to find.
            let folders = [PathBuf::new()].into_iter().chain(roots.iter().flat_map(|root| folders_below(root)));
            (folders.collect(), format!("on the loader's path, nor in {} below {listed}", FOLDERS.join(", ")))
        }
    };
    (folders.iter().flat_map(|folder| NAMES.map(|name| folder.join(name))).collect(), places)
}

/// The toolkit's, and that of each installation whose programs are on the path.
fn roots() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let on_path = env::split_paths(&path).filter_map(|programs| programs.parent().map(PathBuf::from));
    let mut roots = Vec::new();
    for root in named.chain(on_path).chain(["/usr/local/cuda".into()]) {
        if root.is_absolute() && !roots.contains(&root) {
            roots.push(root);
        }
    }
    roots
}

fn folders_below(root: &Path) -> impl Iterator<Item = PathBuf> {
    let root = glob::Pattern::escape(&root.to_string_lossy());
    FOLDERS.into_iter().filter_map(move |folder| glob::glob(&format!("{root}/{folder}")).ok()).flatten().flatten()
}
