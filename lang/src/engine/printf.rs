//! C's format strings.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_while};
use nom::character::complete::{char, one_of, u16};
use nom::combinator::{opt, success, value};
use nom::sequence::preceded;
use nom::{IResult, Parser};
use rhai::Dynamic;

use super::describe;

#[derive(Clone, Copy)]
enum Piece<'a> {
    Text(&'a str),
    Field { flags: &'a str, width: Option<Size>, precision: Option<Size>, letter: char },
}

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Fixed(u16),
    /// `*`
    NextValue,
}

/// Fails unless the format is well formed and takes that many values.
pub fn check(format: &str, given: usize) -> Result<(), String> {
    let wanted = pieces(format).try_fold(0, |count, piece| {
        Ok::<_, String>(match piece? {
            Piece::Text(_) => count,
            Piece::Field { width, precision, .. } => {
                let stars =
                    [width, precision].into_iter().filter(|it| *it == Some(Size::NextValue));
                count + 1 + stars.count()
            }
        })
    })?;
    if wanted == given {
        Ok(())
    } else {
        Err(format!("the format takes {wanted} values, not {given}"))
    }
}

/// `show` gives any value's text, for `%s`.
pub fn format(
    format: &str,
    values: &mut [&mut Dynamic],
    show: impl Fn(&mut Dynamic) -> String,
) -> Result<String, String> {
    let given = values.len();
    let miscounted = || check(format, given).err().unwrap_or_default();
    let mut values = values.iter_mut();
    let mut line = String::new();
    for piece in pieces(format) {
        let (flags, width, precision, letter) = match piece? {
            Piece::Field { flags, width, precision, letter } => (flags, width, precision, letter),
            Piece::Text(text) => {
                line.push_str(text);
                continue;
            }
        };
        let mut size = |size| match size {
            Size::Fixed(size) => Ok(i64::from(size)),
            Size::NextValue => (values.next().ok_or_else(miscounted)?.as_int())
                .map(|size| size.clamp(-i64::from(u16::MAX), u16::MAX.into()))
                .map_err(|_| "`*` takes an integer".to_owned()),
        };
        let width = width.map(&mut size).transpose()?.unwrap_or(0);
        let precision = precision.map(size).transpose()?.and_then(|it| usize::try_from(it).ok());
        let value = values.next().ok_or_else(miscounted)?;
        let text = convert(letter, precision, value, &show)
            .ok_or_else(|| format!("`%{letter}` takes a number, not {}", describe(value)))?;
        let is_number = letter != 's' && letter != 'c' && !value.is_unit();
        let flags = if is_number { flags } else { flags.trim_matches(['0', '+', ' ']) };
        pad(&mut line, &text, flags, width);
    }
    if values.next().is_some() { Err(miscounted()) } else { Ok(line) }
}

fn convert(
    letter: char,
    precision: Option<usize>,
    value: &mut Dynamic,
    show: impl Fn(&mut Dynamic) -> String,
) -> Option<String> {
    let float = value.as_float().ok().or(value.as_int().ok().map(|number| number as f64));
    let int = (value.as_int().ok().or(float.map(|number| number as i64)))
        .or(value.as_bool().ok().map(i64::from))
        .or(value.as_char().ok().map(|letter| letter as i64));
    let digits = precision.unwrap_or(6).min(100);
    Some(match letter {
        _ if value.is_unit() => "null".into(),
        's' => show(value).chars().take(precision.unwrap_or(usize::MAX)).collect(),
        'c' => char::from_u32(int?.try_into().ok()?)?.into(),
        'x' => format!("{:x}", int?),
        'X' => format!("{:X}", int?),
        'o' => format!("{:o}", int?),
        'f' => format!("{:.digits$}", float?),
        'e' => format!("{:.digits$e}", float?),
        'g' => float?.to_string(),
        _ => format!("{:01$}", int?, precision.unwrap_or(0)),
    })
}

fn pad(line: &mut String, text: &str, flags: &str, width: i64) {
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => ("-", digits),
        None if flags.contains('+') => ("+", text),
        None if flags.contains(' ') => (" ", text),
        None => ("", text),
    };
    let missing =
        (width.unsigned_abs() as usize).saturating_sub(sign.len() + digits.chars().count());
    line.extend(match () {
        () if flags.contains('-') || width < 0 => {
            [sign, digits, &" ".repeat(missing)].map(String::from)
        }
        () if flags.contains('0') => [sign, &"0".repeat(missing), digits].map(String::from),
        () => [&" ".repeat(missing), sign, digits].map(String::from),
    });
}

fn pieces(mut format: &str) -> impl Iterator<Item = Result<Piece<'_>, String>> {
    std::iter::from_fn(move || {
        let rest = Some(std::mem::take(&mut format)).filter(|rest| !rest.is_empty())?;
        Some(match piece(rest) {
            Ok((rest, piece)) => {
                format = rest;
                Ok(piece)
            }
            Err(_) => Err(format!(
                "`{}` is no conversion; use %s, %d, %f, %x, %e, %g, %o or %c, and %% for a percent sign",
                rest.split_whitespace().next().unwrap_or(rest)
            )),
        })
    })
}

fn piece(input: &str) -> IResult<&str, Piece<'_>> {
    let size = || alt((u16.map(Size::Fixed), value(Size::NextValue, char('*'))));
    let field = (
        preceded(char('%'), take_while(|letter| "-+0 ".contains(letter))),
        opt(size()),
        opt(preceded(char('.'), alt((size(), success(Size::Fixed(0)))))),
        preceded(take_while(|letter| "lhz".contains(letter)), one_of("sdiuxXofegc")),
    );
    alt((
        take_till1(|letter| letter == '%').map(Piece::Text),
        value(Piece::Text("%"), tag("%%")),
        value(Piece::Text("\n"), tag("%n")),
        field.map(|(flags, width, precision, letter)| Piece::Field {
            flags,
            width,
            precision,
            letter,
        }),
    ))
    .parse(input)
}
