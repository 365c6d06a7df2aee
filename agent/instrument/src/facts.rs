//! What patterns need to know of the methods of a class file.

use std::cell::OnceCell;
use std::sync::Arc;

use jscript_plan::{MethodFacts, java_type_name};
use jscript_weaver::{ClassFile, Method, Source, kotlin_name};

use super::roles::SharedRoles;

pub struct FileFacts<'a> {
    file: &'a ClassFile<'a>,
    is_kotlin: OnceCell<bool>,
}

impl<'a> FileFacts<'a> {
    pub fn new(file: &'a ClassFile<'a>) -> Self {
        FileFacts { file, is_kotlin: OnceCell::new() }
    }

    pub fn annotations(
        &self,
        method: &Method<'a>,
        roles: Option<&Arc<SharedRoles>>,
    ) -> Vec<String> {
        let own =
            self.file.method_annotations(method).into_iter().map(|name| java_type_name(&name));
        own.chain(roles.into_iter().flat_map(|roles| roles.annotations())).collect()
    }

    fn is_kotlin(&self) -> bool {
        *self.is_kotlin.get_or_init(|| self.file.is_kotlin())
    }

    /// Where it has its continuation, if it can suspend.
    pub fn continuation(&self, method: &Method<'a>) -> Option<Source> {
        self.is_kotlin().then(|| self.file.continuation_of(method))?
    }

    pub fn of<'m>(&self, method: &'m Method<'a>, annotations: &'m [String]) -> MethodFacts<'m> {
        let is_kotlin = self.is_kotlin();
        MethodFacts {
            name: &method.name,
            descriptor: &method.descriptor,
            kotlin_name: is_kotlin.then(|| kotlin_name(&method.name, method.access)),
            is_bridge: method.is_bridge() || (is_kotlin && self.file.is_kotlin_stub(method)),
            annotations,
        }
    }
}
