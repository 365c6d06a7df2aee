//! The targets give their known answers untraced, so a failure elsewhere is jscript's.

use jscript_harness::{Classes, Jdk, Truth, repository};

/// Some are used only by the benchmarks, and would otherwise never meet `-Xlint:all -Werror`.
#[test]
fn every_folder_of_java_compiles_without_a_warning() {
    let entries = std::fs::read_dir(repository().join("tests/java")).unwrap().flatten();
    for folder in entries.filter(|entry| entry.path().is_dir()) {
        let classes = Classes::of(folder.file_name().to_str().unwrap());
        assert_ne!(std::fs::read_dir(classes.folder).unwrap().count(), 0, "{folder:?}");
    }
}

#[test]
fn shop_gives_its_true_checksum_on_every_jdk() {
    for jdk in Jdk::all() {
        let mut shop = jdk.workload("Shop").start();
        assert_eq!(Some(shop.round().checksum), Truth::of("Shop").checksum(), "{jdk}");
        shop.quit();
    }
}

#[test]
fn h2_and_tomcat_answer_alike_in_every_round() {
    for main in ["real.Database", "real.Store"] {
        let mut server = Jdk::any().target(main).start();
        assert_eq!(server.round().checksum, server.round().checksum);
        assert_eq!(server.quit().stderr, "");
    }
}
