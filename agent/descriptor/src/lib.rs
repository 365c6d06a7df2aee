//! Reads the JVM's field and method descriptors, such as `(I[Ljava/lang/String;)V`.

use std::ops::Range;

#[derive(Debug)]
pub struct Malformed;

/// What a value is, as far as passing it to a probe goes. Arrays are objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Object,
}

impl Kind {
    pub fn of(descriptor: &[u8]) -> Option<Self> {
        Some(match descriptor.first()? {
            b'Z' => Self::Boolean,
            b'B' => Self::Byte,
            b'C' => Self::Char,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'L' | b'[' => Self::Object,
            _ => return None,
        })
    }

    /// The local or stack slots that it takes.
    pub fn width(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// The kinds of a method's parameters and of its result, or `None` for a malformed descriptor.
pub fn signature_kinds(descriptor: &str) -> Option<(Vec<Kind>, Option<Kind>)> {
    let signature = Signature::parse(descriptor.as_bytes()).ok()?;
    Some((signature.kinds().collect(), signature.result))
}

/// The descriptors of a method's parameters and of its result, which may be `V`; or `None` for a
/// malformed descriptor.
pub fn signature_types(descriptor: &str) -> Option<(Vec<&str>, &str)> {
    let parameters = Signature::read(descriptor.as_bytes())?.parameters;
    let end = parameters.last().map_or(1, |(_, place)| place.end);
    let types = parameters.into_iter().map(|(_, place)| &descriptor[place]);
    Some((types.collect(), &descriptor[end + 1..]))
}

pub struct Signature {
    /// Each with its place in the descriptor.
    pub parameters: Vec<(Kind, Range<usize>)>,
    pub result: Option<Kind>,
}

impl Signature {
    pub fn parse(descriptor: &[u8]) -> Result<Self, Malformed> {
        Self::read(descriptor).ok_or(Malformed)
    }

    fn read(descriptor: &[u8]) -> Option<Self> {
        descriptor.starts_with(b"(").then_some(())?;
        let mut parameters = Vec::new();
        let mut at = 1;
        while *descriptor.get(at)? != b')' {
            let (kind, length) = field_type(&descriptor[at..])?;
            parameters.push((kind, at..at + length));
            at += length;
        }
        let result = match &descriptor[at + 1..] {
            b"V" => None,
            rest => Some(field_type(rest).filter(|(_, length)| *length == rest.len())?.0),
        };
        (parameters.len() <= 255).then_some(Self { parameters, result })
    }

    pub fn kinds(&self) -> impl DoubleEndedIterator<Item = Kind> {
        self.parameters.iter().map(|(kind, _)| *kind)
    }

    /// The slots that the parameters take, without a receiver.
    pub fn width(&self) -> usize {
        self.kinds().map(Kind::width).sum()
    }
}

/// The kind and length of the type that `text` starts with.
fn field_type(text: &[u8]) -> Option<(Kind, usize)> {
    let element = text.iter().position(|&byte| byte != b'[')?;
    Kind::of(&text[element..])?;
    let last = match text[element] {
        b'L' => text.iter().position(|&byte| byte == b';')?,
        _ => element,
    };
    Some((Kind::of(text)?, last + 1))
}

#[cfg(test)]
mod tests {
    use super::{Kind::*, *};

    #[test]
    fn reads_parameters_and_result() {
        let kinds = signature_kinds("(Z[[JLa/b)c;D)[I");
        assert_eq!(kinds, Some((vec![Boolean, Object, Object, Double], Some(Object))));
        assert_eq!(signature_kinds("()V"), Some((vec![], None)));
        assert_eq!(signature_types("([JLé)c;)La)b;"), Some((vec!["[J", "Lé)c;"], "La)b;")));
        assert_eq!(signature_types("()V"), Some((vec![], "V")));
    }

    #[test]
    fn rejects_malformed_descriptors() {
        for descriptor in ["", "(", "()", "I", "(V)V", "(La)V", "([)V", "()II"] {
            assert_eq!(signature_kinds(descriptor), None, "{descriptor}");
        }
    }
}
