//! In Java, the tokens before a brace or a semicolon tell what it belongs to.

use rustc_hash::FxHashSet;

use super::{Classes, Declaration};
use crate::tokens::Tokens;

pub(super) fn methods(tokens: &Tokens, mut classes: Classes, file: &str) -> Vec<Declaration> {
    let file_class = format!("{}{file}", classes.package);
    // The bodies of enums whose lists of constants have not ended yet.
    let mut listing = FxHashSet::default();
    let mut methods = Vec::new();
    for (end, token) in tokens.all.iter().enumerate().filter(|(_, it)| matches!(it.text, "{" | ";"))
    {
        let is_within = |&at: &usize| !matches!(tokens.text(at), "{" | ";");
        let mut header: Vec<usize> = tokens.earlier(end).take_while(is_within).collect();
        header.reverse();
        let (has_body, is_constant) = (token.text == "{", listing.contains(&token.parent));
        if !has_body {
            listing.remove(&token.parent);
        }
        if let Some(keyword) = class_keyword(tokens, &header).filter(|_| has_body) {
            classes.add(tokens, end, tokens.text(keyword + 1), &file_class);
            listing.extend((tokens.text(keyword) == "enum").then_some(Some(end)));
        } else if has_body && (is_constant || is_anonymous_class(tokens, &header)) {
            classes.add(tokens, end, "", &file_class);
        } else if !is_constant {
            // A compact source file has methods outside any class.
            let compact = (token.parent.is_none() && has_body).then_some(&file_class);
            let class = classes.owner(tokens, end).or(compact);
            methods.extend(class.and_then(|class| method(tokens, &header, end, class)));
        }
    }
    methods
}

fn class_keyword(tokens: &Tokens, header: &[usize]) -> Option<usize> {
    header.iter().copied().filter(|&at| tokens.is_word(at + 1)).find(|&at| match tokens.text(at) {
        "class" | "interface" | "enum" => tokens.before(at, 1) != ".",
        "record" => matches!(tokens.text(at + 2), "(" | "<"),
        _ => false,
    })
}

/// `new Comparator<Order>() {`
fn is_anonymous_class(tokens: &Tokens, header: &[usize]) -> bool {
    let [before @ .., arguments] = header else { return false };
    let mut before = before.iter().rev().map(|&at| tokens.text(at));
    tokens.text(*arguments) == "(" && before.find(|it| matches!(*it, "new" | "(")) == Some("new")
}

fn method(tokens: &Tokens, header: &[usize], end: usize, class: &str) -> Option<Declaration> {
    let is = |text: &'static str| move |at: &usize| tokens.text(*at) == text;
    let is_constructor = |name: &str| {
        class.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with(['.', '$', '*']))
    };
    let has_body = tokens.text(end) == "{";
    let signature = header.split(|at| is("throws")(at) || is("default")(at) && !has_body).next()?;
    let name = match *signature {
        _ if header.iter().any(is("=")) => return None,
        [.., name, last] if is("(")(&last) => name,
        [.., name, parameters, last] if is("(")(&parameters) && is("[")(&last) => name,
        // A record's compact constructor.
        [.., name] if has_body && is_constructor(tokens.text(name)) => name,
        _ => return None,
    };
    let method = if is_constructor(tokens.text(name)) { "<init>" } else { tokens.text(name) };
    tokens.is_word(name).then(|| Declaration {
        name: format!("{class}.{method}"),
        name_span: tokens.span(name, name),
        span: tokens.span(header[0], end),
        has_body,
        not_modules: None,
    })
}

#[cfg(test)]
mod tests {
    use crate::outline::patterns;

    #[test]
    fn methods_have_the_names_that_the_jvm_gives_them() {
        let text = r#"
            package a.b;
            import static c.D.e;
            @Table({"x"}) public class Shop<T extends Comparable<T>> {
                static { if (e()) { e(); } }
                Class<?> type = Shop.class; int[] sizes = {1}; int first = e();
                Runnable field = () -> { e(); };
                Shop() throws Exception, Error { new Thread(new Runnable() { public void run() {} }); }
                @Timed(value = {"{"}) <U> Map<T, U>[] find(Record record) { class Local { void m() {} } }
                interface Till { long sum(); default void ring() {} }
                enum Size { S(1) { int boxes() { return 1; } }, M(2); Size(int n) {} int boxes() {} }
                record Line(int n) implements Till { Line {} public long sum() { return n; } }
            }
            class Other { void m() { switch (e()) { case 1 -> {} } } }"#;
        let expected = [
            "a.b.Shop.<init>",
            "a.b.Shop$*.run",
            "a.b.Shop.find",
            "a.b.Shop$*Local.m",
            "+a.b.Shop$Till.sum",
            "a.b.Shop$Till.ring",
            "a.b.Shop$Size$*.boxes",
            "a.b.Shop$Size.<init>",
            "a.b.Shop$Size.boxes",
            "a.b.Shop$Line.<init>",
            "a.b.Shop$Line.sum",
            "a.b.Other.m",
        ];
        assert_eq!(patterns("Shop.java", text), expected);
        assert_eq!(patterns("Hello.java", "void main() { e(); }"), ["Hello.main"]);
    }
}
