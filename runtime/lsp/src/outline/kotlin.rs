//! In Kotlin a keyword begins each declaration, and indentation tells where one without braces ends.

use super::{Classes, Declaration};
use crate::tokens::Tokens;

const MODIFIERS: &str = "abstract actual external final infix inline internal open operator \
                         override private protected public suspend tailrec";

pub(super) fn methods(
    tokens: &Tokens,
    mut classes: Classes,
    file: &str,
    text: &str,
) -> Vec<Declaration> {
    let file_class = format!("{}{}", classes.package, facade(tokens, file));
    let mut methods = Vec::new();
    for (at, token) in tokens.all.iter().enumerate() {
        let is_reference = tokens.before(at, 1) == ":" && tokens.before(at, 2) == ":";
        match token.text {
            "class" | "interface" | "object" if !is_reference => {
                let name = match tokens.before(at, 1) {
                    _ if tokens.is_word(at + 1) => tokens.text(at + 1).trim_matches('`'),
                    "companion" => "Companion",
                    _ => "",
                };
                if let Some(body) = extent(tokens, at, text).find(|&it| tokens.text(it) == "{") {
                    classes.add(tokens, body, name, &file_class);
                }
            }
            "fun" | "constructor" if tokens.text(at + 1) != "interface" => {
                let class =
                    classes.owner(tokens, at).or(token.parent.is_none().then_some(&file_class));
                methods.extend(class.and_then(|class| method(tokens, at, class, text)));
            }
            _ => {}
        }
    }
    methods
}

/// The class of the functions at the top of a file.
fn facade(tokens: &Tokens, file: &str) -> String {
    let mut annotations = tokens.siblings(0).filter(|&at| tokens.before(at, 2) == "file");
    annotations.find_map(|at| jvm_name(tokens, at)).map(String::from).unwrap_or_else(|| {
        let mut letters = file.chars().map(|it| if it.is_alphanumeric() { it } else { '_' });
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
            + "Kt"
    })
}

fn jvm_name<'a>(tokens: &Tokens<'a>, at: usize) -> Option<&'a str> {
    (tokens.text(at) == "JvmName").then(|| tokens.text(at + 2).trim_matches('"'))
}

/// From a keyword to the next line that is indented no further than the keyword's own.
fn extent(tokens: &Tokens, keyword: usize, text: &str) -> impl Iterator<Item = usize> {
    let line_before =
        |at: usize| text[..tokens.all[at].span.start].rsplit('\n').next().unwrap_or("");
    let indent = line_before(keyword).len() - line_before(keyword).trim_start().len();
    tokens.siblings(keyword).take_while(move |&at| {
        let begins_another = || {
            let blank = &text[tokens.all[at - 1].span.end..tokens.all[at].span.start];
            blank.rsplit_once('\n').is_some_and(|(_, line)| line.len() <= indent)
        };
        at == keyword || tokens.text(at) == "{" || tokens.text(at) != ";" && !begins_another()
    })
}

/// The modifiers and annotations before a keyword, nearest first.
fn modifiers(tokens: &Tokens, keyword: usize) -> impl Iterator<Item = usize> {
    // Whether a name such as `kotlin.jvm.JvmName` ends here, and follows an `@`.
    let is_annotation = |last: usize| {
        let mut separators = (1..).step_by(2).map(|back| tokens.before(last, back));
        tokens.is_word(last) && separators.find(|it| *it != ".") == Some("@")
    };
    tokens.earlier(keyword).take_while(move |&at| match tokens.text(at) {
        "@" => true,
        "(" | "." => is_annotation(at.wrapping_sub(1)),
        word => is_annotation(at) || MODIFIERS.split(' ').any(|it| it == word),
    })
}

fn method(tokens: &Tokens, keyword: usize, class: &str, text: &str) -> Option<Declaration> {
    let extent: Vec<usize> = extent(tokens, keyword, text).collect();
    let body = extent.iter().position(|&at| matches!(tokens.text(at), "{" | "="));
    let is_parameters = |at: &&usize| {
        tokens.text(**at) == "(" && tokens.is_word(**at - 1) && tokens.before(**at, 1) != "fun"
    };
    let name = extent[..body.unwrap_or(extent.len())].iter().find(is_parameters)? - 1;
    let modifiers: Vec<usize> = modifiers(tokens, keyword).collect();
    let first = modifiers.last().copied().unwrap_or(keyword);
    let is_constructor = tokens.text(keyword) == "constructor";
    let is_internal = modifiers.iter().any(|&at| tokens.text(at) == "internal");
    let written = tokens.text(name).trim_matches('`');
    let method = match modifiers.iter().find_map(|&at| jvm_name(tokens, at)) {
        // A primary constructor stands in its class's header.
        _ if is_constructor && follows_class_name(tokens, first) => return None,
        _ if is_constructor => "<init>",
        Some(name) => name,
        None => written,
    };
    let block = body.map(|at| extent[at]).filter(|&at| tokens.text(at) == "{");
    let last = block.or(extent.last().copied())?;
    let locals = (name + 1..tokens.all[last].partner).filter(|&at| tokens.before(at, 1) == "fun");
    Some(Declaration {
        name: format!("{class}.{method}"),
        name_span: tokens.span(name, name),
        span: tokens.span(first, last),
        has_body: body.is_some() || is_constructor,
        not_modules: is_internal.then(|| locals.map(|at| tokens.text(at).into()).collect()),
    })
}

fn follows_class_name(tokens: &Tokens, at: usize) -> bool {
    let mut earlier = tokens.earlier(at).map(|at| tokens.text(at));
    if tokens.before(at, 1) == ">" {
        earlier.find(|text| *text == "<");
    }
    earlier.nth(1) == Some("class")
}

#[cfg(test)]
mod tests {
    use crate::outline::patterns;

    #[test]
    fn functions_have_the_names_that_the_jvm_gives_them() {
        let text = r#"
package a.b
import kotlin.math.max

data class Item(val cents: Long)
fun <T> List<T>.second(): T =
    this[1]
fun interface Till { fun sum(): Long }
class Shop<T> private constructor(val till: Till) {
    constructor() : this(Till { 1 })
    val type = Shop::class
    fun buy(
        n: Int,
    ): String {
        fun local() = 1
        return "${ if (n > local()) "}" else "" }"
    }
    internal fun audit() = object : Runnable { override fun run() {} }
    @kotlin.jvm.JvmName("count") @Timed fun size() = max(1, 2)
    companion object { fun `open up`() = Shop<Int>() }
}
object Stock { suspend fun take() {} }"#;
        let expected = [
            "a.b.ShopKt.second",
            "+a.b.Till.sum",
            "a.b.Shop.<init>",
            "a.b.Shop.buy",
            "a.b.Shop.audit",
            "a.b.Shop$*.run",
            "a.b.Shop.count",
            "a.b.Shop$Companion.open up",
            "a.b.Stock.take",
        ];
        assert_eq!(patterns("shop.kt", text), expected);
        assert_eq!(patterns("a.kt", "@file:JvmName(\"B\")\nfun f() {}"), ["B.f"]);
    }
}
