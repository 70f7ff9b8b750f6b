//! The imports of the program run one way, between its modules and among the files of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path)
}

fn files(module: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(source(module)).into_iter().filter_entry(|entry| entry.file_name() != "probe");
    let paths = entries.flatten().map(walkdir::DirEntry::into_path).chain([source(&format!("{module}.rs"))]);
    paths.filter(|path| path.is_file() && path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The first names after `root::` in a file, without its tests.
fn imports(path: &Path, root: &str) -> BTreeSet<String> {
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
    let paths = Regex::new(&format!(r"\b{root}::(?:\{{([^}}]*)\}}|(\w+))")).unwrap();
    let names = paths.captures_iter(code).flat_map(|found| found.get(1).or(found.get(2)).unwrap().as_str().split(','));
    names.map(|name| name.trim().split("::").next().unwrap().to_owned()).filter(|name| !name.is_empty()).collect()
}

fn modules() -> Vec<String> {
    let text = fs::read_to_string(source("lib.rs")).unwrap();
    text.lines().filter_map(|line| Some(line.strip_prefix("mod ")?.strip_suffix(';')?.to_owned())).collect()
}

#[test]
fn each_module_uses_only_those_below_it() {
    let modules = modules();
    for (index, module) in modules.iter().enumerate() {
        for file in files(module) {
            for used in imports(&file, "crate") {
                assert!(modules[index..].contains(&used), "{} uses {used}", file.display());
            }
        }
    }
}

#[test]
fn the_search_knows_no_crash_and_no_process() {
    for file in files("search").iter().filter(|file| !file.ends_with("properties.rs")) {
        let used = imports(file, "crate");
        assert!(!used.contains("trace") && !used.contains("exec"), "{}", file.display());
    }
}

#[test]
fn the_files_of_a_module_import_each_other_in_no_circle() {
    for module in modules() {
        let name = |file: &Path| file.file_stem().unwrap().to_str().unwrap().to_owned();
        let own = files(&module).into_iter().filter(|file| file.parent() == Some(&source(&module)));
        let mut uses: BTreeMap<String, BTreeSet<String>> =
            own.map(|file| (name(&file), imports(&file, "super"))).collect();
        // Modules with a folder of their own are not looked into, and `protocol` is a file of the probe's folder.
        let entries = fs::read_dir(source(&module)).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut done = BTreeSet::from_iter(entries.filter(|path| path.is_dir()).map(|folder| name(&folder)));
        done.insert("protocol".to_owned());
        while let Some(free) = uses.keys().find(|file| uses[*file].is_subset(&done)).cloned() {
            uses.remove(&free);
            done.insert(free);
        }
        assert!(uses.is_empty(), "in {module}, these import each other or their mod.rs: {uses:?}");
    }
}
