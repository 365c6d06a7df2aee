//! Numbers and strings as bytes.

/// What is wrong with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

const SHORT: Malformed = Malformed("a value is cut short");

/// What a string's first byte says of the rest.
mod encoding {
    pub const NULL: u8 = 0;
    pub const EMPTY: u8 = 1;
    pub const CONSTANT: u8 = 2;
    pub const UTF_8: u8 = 3;
    pub const UTF_16: u8 = 4;
    pub const LATIN_1: u8 = 5;
}

/// A string as it is stored.
pub(crate) enum Stored<'b> {
    Null,
    Constant(u64),
    Text(std::borrow::Cow<'b, str>),
}

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub struct Decoder<'b>(pub &'b [u8]);

impl<'b> Decoder<'b> {
    #[inline]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.0.split_off_first().copied().ok_or(SHORT)
    }

    /// Any integer: seven bits a byte, lowest first, and eight in the ninth.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64, Malformed> {
        let mut number = 0;
        for shift in [0, 7, 14, 21, 28, 35, 42, 49] {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Ok(number | u64::from(self.byte()?) << 56)
    }

    /// The number of some things that follow, each of at least a byte.
    #[inline]
    pub fn count(&mut self) -> Result<usize, Malformed> {
        let count = self.number()?;
        if count <= self.0.len() as u64 { Ok(count as usize) } else { Err(SHORT) }
    }

    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'b [u8], Malformed> {
        self.0.split_off(..len).ok_or(SHORT)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N)?.try_into().or(Err(SHORT))
    }

    pub(crate) fn string(&mut self) -> Result<Stored<'b>, Malformed> {
        let bytes = |decoder: &mut Self| decoder.count().and_then(|len| decoder.take(len));
        Ok(Stored::Text(match self.byte()? {
            encoding::NULL => return Ok(Stored::Null),
            encoding::CONSTANT => return self.number().map(Stored::Constant),
            encoding::EMPTY => "".into(),
            encoding::UTF_8 => String::from_utf8_lossy(bytes(self)?),
            encoding::LATIN_1 => bytes(self)?.iter().map(|&byte| char::from(byte)).collect(),
            encoding::UTF_16 => {
                let units = (0..self.count()?).map(|_| self.number().map(|unit| unit as u16));
                String::from_utf16_lossy(&units.collect::<Result<Vec<_>, _>>()?).into()
            }
            _ => return Err(Malformed("a string has an unknown encoding")),
        }))
    }
}

#[derive(Default)]
pub struct Encoder(pub Vec<u8>);

impl Encoder {
    #[inline]
    pub fn number(&mut self, mut number: u64) -> &mut Self {
        for _ in 0..8 {
            if number < 0x80 {
                break;
            }
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
        self
    }

    /// In `N` bytes whatever it is, so that it can be written over.
    pub(crate) fn padded<const N: usize>(number: u64) -> [u8; N] {
        std::array::from_fn(|at| (number >> (7 * at)) as u8 & 0x7f | u8::from(at + 1 < N) << 7)
    }

    pub fn flag(&mut self, flag: bool) -> &mut Self {
        self.number(flag.into())
    }

    pub fn string<'t>(&mut self, text: impl Into<Option<&'t str>>) -> &mut Self {
        match text.into() {
            None => self.0.push(encoding::NULL),
            Some("") => self.0.push(encoding::EMPTY),
            Some(text) => {
                self.0.push(encoding::UTF_8);
                self.number(text.len() as u64).0.extend(text.as_bytes());
            }
        }
        self
    }

    /// An event: its size, its type, and what `fields` writes.
    #[inline]
    pub fn event(&mut self, type_id: u64, fields: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        self.0.push(0);
        fields(self.number(type_id));
        match self.0.len() - start {
            size @ ..0x80 => self.0[start] = size as u8,
            size => drop(self.0.splice(start..=start, Self::padded::<5>(size as u64 + 4))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_back_as_they_were_written() {
        let near_powers = (0..64).flat_map(|power| [(1u64 << power) - 1, 1 << power]);
        for number in near_powers.chain([u64::MAX]) {
            let mut encoder = Encoder::default();
            let mut decoder = Decoder(&encoder.number(number).0);
            assert!(decoder.0.len() <= 9);
            assert_eq!((decoder.number(), decoder.0.len()), (Ok(number), 0));
        }
        assert_eq!(Decoder(&Encoder::padded::<5>(300)).number(), Ok(300));
    }
}
