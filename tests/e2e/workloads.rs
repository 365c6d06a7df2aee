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
