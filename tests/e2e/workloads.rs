//! The targets give their known answers untraced, so a failure elsewhere is jscript's.

use jscript_harness::{Jdk, Truth};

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
