//! No text may make the compiler panic. `JSCRIPT_FUZZ_ROUNDS` makes the run longer.

use jscript_lang::Options;

use crate::try_compile;

const SEEDS: [&str; 3] = [
    include_str!("../../../scripts/calltree.rhai"),
    r##"import "const K = 1; fn f(a) { a }" as m; self.s = assoc(); self.n = 0; param p = [1, 2];
    fn g(a, b) { for (x, i) in a { try { throw x } catch (e) { b += e } } b.map(|x, y| x + m::K) }
    throw("a"), catch("b") /exception.cause.message != null && self.n in p/ {
        self.s[id(exception)] = `${name} ${m::f(#{ new: 1 }.new)}`; printf("%-5s %d", #"x"#, 'y');
    }"##,
    r#"self.t = 0; const N = 2 * 5ms;
    method-return("a") /args[0].x[-1] > N || !within("b")/ {
        let d = if thrown == () { ts - self.t } else { retval ?? 1.5e3 }; self.t += 0x1f;
        @h[name, len(args[1])] = lhist(d, 0, N, 1ms); if name.contains("a") { keep(); }
    }
    tick(1s) { switch @h.top(1)[0].value { 1 => print(@h), _ => @h.clear() } }"#,
];

const PIECES: &str = "( ) [ ] { } #{ / , ; . ?. :: | || ` ${ \" ' \\ @ @h = == - ! // /* */ \n é 𝄞 \0 \
    1 1. 1e 0x 9999999999999999999 1s self let const fn for in catch if else this null args locals \
    param import as static_field(\"a.b\") id len path() count() lhist global Fn call _ #";

#[test]
fn damaged_scripts_never_panic() {
    let rounds = std::env::var("JSCRIPT_FUZZ_ROUNDS").map_or(600, |text| text.parse().unwrap());
    let pieces: Vec<&str> = PIECES.split(' ').collect();
    let mut compiled = 0;
    for round in 0..rounds {
        let mut random = fastrand::Rng::with_seed(round);
        let seed = SEEDS[round as usize % SEEDS.len()];
        let mut words: Vec<&str> = seed.split_inclusive(|it: char| !it.is_alphanumeric()).collect();
        for _ in 0..random.u64(1..4).min(round / SEEDS.len() as u64) {
            let at = random.usize(..words.len());
            match random.u8(..5) {
                0 => drop(words.remove(at)),
                1 => words[at] = words[random.usize(..words.len())],
                2 if random.u8(..8) == 0 => words.truncate(at + 4),
                2 => words[at] = pieces[random.usize(..pieces.len())],
                _ => drop(words.splice(at..at, [pieces[random.usize(..pieces.len())], " "])),
            }
        }
        let text = words.concat();
        let outcome =
            std::panic::catch_unwind(|| try_compile(&*text, &[], Options::default()).err());
        match outcome.unwrap_or_else(|_| panic!("round {round}:\n{text}")) {
            Some(errors) => {
                assert!(text != seed && errors.to_string().starts_with("error"), "{errors}")
            }
            None => compiled += 1,
        }
    }
    assert!(compiled > rounds / 50, "only {compiled} scripts got past the checker");
}
