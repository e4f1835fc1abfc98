//! Where a toolchain's own headers are on this machine, by the usual layouts.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::toolchain::{System, Toolchain};
use crate::base::model::Target;

const APPLE_SDKS: [&str; 2] = [
    "/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk",
    "/Applications/Xcode.app/Contents/Developer/Platforms/MacOSX.platform/Developer/SDKs/MacOSX.sdk",
];

/// Each list is in the order of the search, and has only folders that are there.
#[derive(Debug, Default)]
pub(crate) struct SystemFolders {
    /// Those that the command names.
    pub named: Vec<PathBuf>,
    /// Those of the C++ library.
    pub cpp: Vec<PathBuf>,
    /// Those of the compiler and the C library.
    pub c: Vec<PathBuf>,
    /// The shared C library itself, where it is GNU's.
    pub(super) c_library: Option<PathBuf>,
}

impl SystemFolders {
    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.named.iter().chain(&self.cpp).chain(&self.c)
    }
}

/// When a folder, and each one directly in it, last gained or lost a file, as it does when a package is upgraded.
pub(super) fn stamps(folder: &Path) -> Vec<SystemTime> {
    let inner = folder.read_dir().into_iter().flatten().flatten();
    let inner = inner.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.metadata());
    let mut times: Vec<_> = inner.chain([folder.metadata()]).filter_map(|it| it.ok()?.modified().ok()).collect();
    times.sort_unstable();
    times
}

/// The folder in `parent` that is named as the version, or else as the highest.
fn by_version(parent: &Path, version: Option<u32>) -> Option<PathBuf> {
    let entries = parent.read_dir().ok()?.flatten();
    let numbered = entries.filter_map(|entry| {
        let major: u32 = entry.file_name().to_str()?.split(['.', '-']).next()?.parse().ok()?;
        Some((Some(major) == version, major, entry.path()))
    });
    numbered.max().map(|found| found.2)
}

impl Toolchain {
    pub(super) fn system_folders(&self, target: Target) -> SystemFolders {
        let mut folders = if self.has("-nostdinc") { SystemFolders::default() } else { self.usual_folders(target) };
        folders.named = self.folders.iter().map(PathBuf::from).collect();
        for list in [&mut folders.named, &mut folders.cpp, &mut folders.c] {
            list.retain(|folder| folder.is_dir());
        }
        folders
    }

    fn usual_folders(&self, target: Target) -> SystemFolders {
        let (machine, host) = (self.machine(target), std::env::consts::ARCH);
        let is_this_system = std::env::consts::OS.parse().ok().map(System::Target) == Some(machine.system);
        let is_this_processor = machine.processor == host || (machine.processor, host) == ("x86", "x86_64");
        let is_native = is_this_system && (is_this_processor || !cfg!(target_os = "linux"));
        if is_native && cfg!(windows) {
            let c = std::env::var_os("INCLUDE").map(|list| std::env::split_paths(&list).collect()).unwrap_or_default();
            return SystemFolders { c, ..SystemFolders::default() };
        }
        let triple = self.triple.clone().filter(|_| !is_native).unwrap_or_else(|| format!("{host}-linux-gnu"));
        let root = match &self.sysroot {
            Some(root) => root.clone(),
            None if is_native && cfg!(target_os = "macos") => {
                APPLE_SDKS.iter().map(PathBuf::from).find(|sdk| sdk.is_dir()).unwrap_or_else(|| "/".into())
            }
            None if is_native => "/".into(),
            None if self.triple.is_some() => Path::new("/usr").join(&triple),
            None => return SystemFolders::default(),
        };
        let include = if root.join("usr/include").is_dir() { root.join("usr/include") } else { root.join("include") };
        if !include.is_dir() {
            return SystemFolders::default();
        }
        // Each distribution has its own name for the vendor.
        let vendors = ["pc-linux-gnu", "redhat-linux", "suse-linux", "alpine-linux-musl"];
        let aliases = vendors.iter().filter(|_| is_native).map(|vendor| format!("{host}-{vendor}"));
        let triples: Vec<_> = [triple].into_iter().chain(aliases).collect();
        let mut folders = SystemFolders::default();
        for compilers in ["/usr/lib/gcc", "/usr/lib/gcc-cross"] {
            let own = triples.iter().find_map(|triple| by_version(&Path::new(compilers).join(triple), self.version));
            folders.c.extend(own.map(|own| own.join("include")));
        }
        folders.c.extend([root.join("usr/local/include"), include.join(&triples[0]), include.clone()]);
        let libraries = [format!("lib/{}", triples[0]), "lib64".into(), "lib".into()];
        folders.c_library = libraries.iter().map(|it| root.join(it).join("libc.so.6")).find(|path| path.is_file());
        match by_version(&include.join("c++"), self.version) {
            Some(library) => {
                let version = library.file_name().unwrap_or_default();
                folders.cpp = vec![library.clone(), include.join(&triples[0]).join("c++").join(version)];
                folders.cpp.extend(triples.iter().map(|triple| library.join(triple)));
            }
            None => folders.cpp.push(include.join("c++/v1")),
        }
        folders
    }
}
