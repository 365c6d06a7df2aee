//! Weaving, in four steps for each method: `survey` asks the advice for calls, `locals` makes
//! room for what they read, `layout` places the old and new code, and `tables` describes it.

mod assembler;
mod emit;
mod layout;
mod locals;
mod survey;
mod tables;

use crate::bytes::Put;
use crate::class::{Additions, POOL_START};
use crate::code::Body;
use crate::error::{Error, Result};
use crate::{Advice, ClassFile, Wants};
use emit::Emitter;
use layout::Layout;
use locals::Locals;
use survey::Survey;

/// HotSpot's `HugeMethodLimit`: a longer method is only ever interpreted.
const LONGEST_COMPILED: usize = 8000;

/// Methods are given by their index in [`ClassFile::methods`].
#[derive(Debug, Default)]
pub struct Woven {
    /// `None` if nothing changed.
    pub bytes: Option<Vec<u8>>,
    pub woven: Vec<usize>,
    /// The methods that could not take their calls, and are as they were.
    pub skipped: Vec<(usize, Error)>,
}

/// Inserts the calls that `advice` asks for. `helper` is the internal name of the class they call.
pub fn weave(class: &ClassFile, helper: &str, advice: &mut dyn Advice) -> Result<Woven> {
    let mut result = Woven::default();
    let mut pool = Additions::new(&class.pool);
    let mut after_pool = Vec::with_capacity(2 * (class.bytes.len() - class.pool.end));
    let mut copied = class.pool.end;
    for (index, method) in class.methods().iter().enumerate() {
        let Some(old) = class.code(method) else { continue };
        let Some(wants) = advice.begin(method) else { continue };
        let new = Body::parse(class, method, old.body)
            .and_then(|body| weave_method(&body, wants, advice, helper, &mut pool));
        match new {
            Ok(None) => {}
            Ok(Some(new)) => {
                let length_field = old.end - old.body.len() - 4;
                after_pool.extend_from_slice(&class.bytes[copied..length_field]);
                after_pool.put_block(&new);
                copied = old.end;
                result.woven.push(index);
            }
            Err(error) => result.skipped.push((index, error)),
        }
    }
    if !result.woven.is_empty() {
        let count = u16::try_from(pool.count()).map_err(|_| Error::PoolFull)?;
        let parts = [
            &class.bytes[..POOL_START],
            &count.to_be_bytes(),
            &class.bytes[POOL_START + 2..class.pool.end],
            &pool.bytes,
            &after_pool,
            &class.bytes[copied..],
        ];
        result.bytes = Some(parts.concat());
    }
    Ok(result)
}

/// The body of the new `Code` attribute, unless the advice has no calls for this method.
fn weave_method(
    body: &Body,
    wants: Wants,
    advice: &mut dyn Advice,
    helper: &str,
    pool: &mut Additions,
) -> Result<Option<Vec<u8>>> {
    let survey = Survey::take(body, wants, advice)?;
    if survey.entry.is_empty() && survey.later_calls().next().is_none() {
        return Ok(None);
    }
    let method = body.method;
    if method.name == "finalize" && method.descriptor == "()V" && body.code.bytes.len() == 1 {
        return Err(Error::EmptyFinalizer);
    }
    let locals = Locals::allot(body, &survey);
    let snippets = Emitter::new(body, &locals, helper, pool).snippets(&survey)?;
    let layout = Layout::arrange(body, &survey, &snippets)?;
    if body.code.bytes.len() <= LONGEST_COMPILED && layout.length > LONGEST_COMPILED {
        return Err(Error::TooLargeToCompile);
    }
    let mut out = Vec::with_capacity(2 * layout.length + 64);
    out.put_count(snippets.max_stack, "stack slots")?;
    out.put_count(snippets.max_locals, "locals")?;
    out.put_block(&layout.code()?);
    tables::write_exceptions(&layout, &survey, &mut out)?;
    tables::write_attributes(&layout, &locals, pool, &mut out)?;
    Ok(Some(out))
}
