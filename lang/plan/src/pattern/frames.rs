//! Matches a frame of which only the name is known.

use super::{MethodFacts, Pattern, TypeFacts, is_interface_proxy, is_jdk_class, proxied_class};

impl Pattern {
    /// Generated classes, which only pass calls on, never match.
    pub fn matches_frame(&self, frame: &str) -> bool {
        let Some((class, name)) = frame.rsplit_once('.') else { return false };
        let is_generated = is_interface_proxy(class)
            || proxied_class(class).is_some()
            || class.contains("$$Lambda")
            || class.contains("$$FastClass");
        let in_jdk = is_jdk_class(class);
        let class = TypeFacts { name: class, in_jdk, ..TypeFacts::default() };
        !is_generated
            && self.matches_method(&class, &MethodFacts { name, ..MethodFacts::default() })
    }
}
