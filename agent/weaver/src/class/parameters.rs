//! Puts back the `MethodParameters` attributes that older JVMs leave out of a loaded class.

use rustc_hash::FxHashMap;

use super::{ClassFile, Method, text};
use crate::bytes::Put;

const ATTRIBUTE: &[u8] = b"MethodParameters";

pub struct Parameter {
    pub name: Option<String>,
    pub access: u16,
}

impl<'a> ClassFile<'a> {
    /// The class with parameters for the methods that lack them, or `None` if none does. The pool
    /// must hold their names already: those JVMs do not follow a name that moves in it.
    pub fn with_parameters<'p>(
        &self,
        of: impl Fn(&Method<'a>) -> Option<&'p [Parameter]>,
    ) -> Option<Vec<u8>> {
        let indexes = (1..=u16::MAX).take(self.pool.count()).rev();
        let texts: FxHashMap<_, _> =
            indexes.filter_map(|index| Some((self.pool.utf8(index).ok()?, index))).collect();
        let attribute = |method: &Method<'a>| {
            let parameters = of(method)?;
            let mut body = vec![u8::try_from(parameters.len()).ok()?];
            for Parameter { name, access } in parameters {
                let index = |name: &String| texts.get(&text::encode(name)[..]).copied();
                body.put_u16(name.as_ref().map_or(Some(0), index)?);
                body.put_u16(*access);
            }
            Some((*texts.get(ATTRIBUTE)?, body))
        };
        let (mut out, mut copied) = (Vec::new(), 0);
        for method in self.methods() {
            let table = &method.attributes;
            let missing = attribute(method).filter(|_| table.find(&self.pool, ATTRIBUTE).is_none());
            let Some((name, body)) = missing else { continue };
            out.extend_from_slice(&self.bytes[copied..table.first.position() - size_of::<u16>()]);
            out.put_u16(table.count.checked_add(1)?);
            out.put_u16(name);
            out.put_block(&body);
            copied = table.first.position();
        }
        (copied > 0).then(|| [&out, &self.bytes[copied..]].concat())
    }
}
