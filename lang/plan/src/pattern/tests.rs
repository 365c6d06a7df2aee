use super::*;

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

fn pattern(text: &str) -> Pattern {
    Pattern::parse(&strings(&[text])).unwrap()
}

fn class(name: &str) -> TypeFacts<'_> {
    TypeFacts { name, in_jdk: name.starts_with("java."), ..TypeFacts::default() }
}

fn method(name: &str) -> MethodFacts<'_> {
    MethodFacts { name, descriptor: "(ILjava/lang/String;)V", ..MethodFacts::default() }
}

fn selects(text: &str, full_name: &str) -> bool {
    let (owner, name) = full_name.rsplit_once('.').unwrap();
    pattern(text).matches_method(&class(owner), &method(name))
}

#[test]
fn methods_match_as_the_manual_says() {
    for (text, name, expected) in [
        ("com.acme.*", "com.acme.deep.Shop.add", true),
        ("com.acme.*", "com.acmes.Shop.add", false),
        ("com.acme.Shop.get*", "com.acme.Shop.getId", true),
        ("com.acme.Shop", "com.acme.Shop.<init>", true),
        ("com.acme.Shop", "com.acme.Shop$Cart.add", false),
        ("*Service", "com.acme.MailService.send", true),
        ("checkout", "com.acme.Shop.checkout", true),
        ("checkout", "com.acme.Shop.access$checkout", false),
        ("Shop.checkout", "com.acme.Shop.checkout", true),
        ("Shop.checkout", "com.acme.PetShop.checkout", false),
        ("Cart.add", "com.acme.Shop$Cart.add", true),
        ("Shop.*", "com.acme.Shop.add", true),
        ("Shop.*", "com.acme.PetShop.add", false),
        ("Shop.*", "com.acme.Shop$Cart.add", false),
        ("Shop.*", "com.Shop.Cart.add", false),
        ("Cart.a*", "com.acme.Shop$Cart.add", true),
        ("Sh*.add", "com.acme.Shop.add", true),
        ("Sp*.add", "com.acme.Shop$$SpringCGLIB$$0.add", false),
        ("acme.*", "com.acme.Shop.add", false),
        ("com.*, !Shop.*", "com.acme.Shop.add", false),
        ("acme.Shop.add", "com.acme.Shop.add", false),
        ("Shop.add(int, String)", "com.acme.Shop.add", true),
        ("Shop.add(int, java.lang.String)", "com.acme.Shop.add", true),
        ("Shop.add(int, ring)", "com.acme.Shop.add", false),
        ("Shop.add(int), Shop.add()", "com.acme.Shop.add", false),
        ("com.*, !*.toString", "com.acme.Shop.toString", false),
        ("com/acme/Shop::add", "com.acme.Shop.add", true),
        ("com.acme.Shop#add", "com.acme.Shop.add", true),
        ("*", "java.util.HashMap.put", false),
        ("HashMap.put", "java.util.HashMap.put", false),
        ("java.util.*", "java.util.HashMap.put", true),
        ("java.util.*", "java.util.concurrent.Phaser.arrive", false),
        ("java.util.*, !put", "java.util.HashMap.put", false),
        ("*", "a.B.lambda$run$0", true),
        ("*", "a.B.<clinit>", false),
        ("a.B.<clinit>", "a.B.<clinit>", true),
        ("", "a.B.c", false),
    ] {
        assert_eq!(selects(text, name), expected, "{text} on {name}");
    }
}

#[test]
fn an_exclusion_stays_within_its_string() {
    let both = Pattern::parse(&strings(&["a.B.run", "a.*, !run"])).unwrap();
    assert!(both.matches_method(&class("a.B"), &method("run")));
    assert!(!both.matches_method(&class("a.C"), &method("run")));
}

#[test]
fn a_bridge_matches_only_by_its_parameters() {
    let bridge =
        MethodFacts { descriptor: "(Ljava/lang/Object;)I", is_bridge: true, ..method("compareTo") };
    for (text, expected) in [("a.*", false), ("B.compareTo", false), ("B.compareTo(Object)", true)]
    {
        assert_eq!(pattern(text).matches_method(&class("a.B"), &bridge), expected, "{text}");
    }
}

#[test]
fn a_plus_reaches_overrides_and_subtypes() {
    let supertypes = strings(&["java.sql.Statement", "java.lang.Object"]);
    let driver = TypeFacts { supertypes: &supertypes, ..class("org.h2.JdbcStatement") };
    let execute = pattern("+java.sql.Statement.execute*");
    assert!(execute.needs_supertypes() && execute.may_match_methods_of(&driver));
    assert!(execute.matches_method(&driver, &method("executeQuery")));
    assert!(!execute.matches_method(&driver, &method("close")));
    assert!(!execute.matches_method(&TypeFacts { in_jdk: true, ..driver }, &method("execute")));
    assert!(!execute.may_match_methods_of(&class("org.h2.Parser")));
    assert!(pattern("+Statement").matches_type(&driver));
    assert!(!pattern("+Statement").matches_method(&driver, &method("<init>")));
}

#[test]
fn an_annotation_counts_on_the_method_or_its_class() {
    let (timed, annotations) = (pattern("@a.Timed"), &strings(&["a.Timed"]));
    assert!(timed.needs_annotations() && timed.may_match_methods_of(&class("a.B")));
    assert!(timed.matches_method(&TypeFacts { annotations, ..class("a.B") }, &method("f")));
    assert!(timed.matches_method(&class("a.B"), &MethodFacts { annotations, ..method("f") }));
    assert!(!timed.matches_method(&class("a.B"), &method("f")));
}

#[test]
fn types_match_in_the_jdk_too() {
    assert!(pattern("String, byte[]").matches_type(&class("java.lang.String")));
    assert!(pattern("String, byte[]").matches_type(&class("byte[]")));
    assert!(!pattern("String").matches_type(&class("java.lang.String[]")));
    assert!(!pattern("*, !java.*").matches_type(&class("java.lang.String")));
}

#[test]
fn app_stands_for_the_first_two_package_names() {
    let named =
        pattern("com.acme.web.Shop.add, work.Sh*, Cart.add, add, @x.Y, !y.Z").named_classes();
    assert_eq!(named, ["com.acme.web.Shop", "work.", "Cart"]);
    let packages: Vec<_> = named.iter().map(|name| app_package(name)).collect();
    assert_eq!(packages, ["com.acme", "work", ""]);
    let app = pattern(":app").with_app(&packages);
    for (name, expected) in
        [("com.acme.db.Row", true), ("Main", true), ("worker.Pool", false), ("com.Other", false)]
    {
        assert_eq!(app.matches_method(&class(name), &method("f")), expected, "{name}");
    }
}

#[test]
fn app_leaves_out_frameworks_and_what_they_generate() {
    let package = app_package("org.springframework.samples.petclinic.Main");
    assert_eq!(package, "org.springframework.samples");
    let app = pattern(":app").with_app(&strings(&["a"]));
    for (class_name, name, expected) in [
        ("a.Config$HibernateSettings", "f", true),
        ("a.Shop$$SpringCGLIB$$0", "f", true),
        ("a.Shop$$SpringCGLIB$$0", "CGLIB$BIND_CALLBACKS", false),
        ("a.Shop$$SpringCGLIB$$FastClass$$0", "invoke", false),
        ("a.Order$HibernateProxy$x1", "f", false),
        ("a.Order$HibernateInstantiator$x1", "newInstance", false),
        ("a.Order", "$$_hibernate_read_id", false),
    ] {
        assert_eq!(app.matches_method(&class(class_name), &method(name)), expected, "{class_name}");
    }
}

#[test]
fn the_class_filter_never_hides_a_match() {
    let parts = ["a", "b", "ab", "*", "a*", "*b", "A", "A*", "b$A"];
    let two = parts.iter().flat_map(|x| parts.map(|y| format!("{x}.{y}")));
    let three: Vec<_> = two.clone().flat_map(|x| parts.map(|y| format!("{x}.{y}"))).collect();
    let texts: Vec<_> = strings(&parts).into_iter().chain(two).chain(three).collect();
    let classes: Vec<_> = texts.iter().filter(|text| !text.contains('*')).collect();
    for text in texts.iter().flat_map(|text| [text.clone(), format!("*, !{text}")]) {
        let pattern = pattern(&text);
        for owner in classes.iter().map(|name| class(name)) {
            let some = ["a", "b", "ab"].iter().any(|m| pattern.matches_method(&owner, &method(m)));
            assert!(!some || pattern.may_match_methods_of(&owner), "{text} on {}", owner.name);
        }
    }
    assert!(!pattern("*.Shop.get*").may_match_methods_of(&class("a.Cart")));
    assert!(!pattern("a.*, !a.gen.*").may_match_methods_of(&class("a.gen.Parser")));
}

#[test]
fn a_wrong_pattern_is_told_its_cure() {
    for (text, cure) in [
        ("!*.toString", "only excludes"),
        ("a.B.c(int", "parameter list"),
        ("a.B.c(int count)", "parameter list"),
        (":lib", ":app"),
        ("a.B c.D", "commas"),
        ("a.(B|C).d", "parameter list"),
        ("a.B.get?", "only `*`"),
        ("com.acme.", "com.acme.*"),
        ("+", "without a name"),
    ] {
        let error = Pattern::parse(&strings(&[text])).unwrap_err().to_string();
        assert!(error.contains(cure), "{error}");
    }
}

#[test]
fn a_signature_is_an_overload_pattern() {
    let descriptor = "([[BLjava/util/Map$Entry;J[La/é;)La/B;";
    assert_eq!(java_signature(descriptor), "(byte[][], java.util.Map$Entry, long, a.é[])");
    let overload = MethodFacts { descriptor, ..method("f") };
    for text in [&java_signature(descriptor), "(byte[][], Map.Entry<K, V>, long, é...)"] {
        assert!(pattern(&format!("f{text}")).matches_method(&class("a.B"), &overload), "{text}");
    }
    for broken in ["", "(", "(L", "([", "(é"] {
        assert_eq!(java_signature(broken), "()");
    }
    assert_eq!(["a/B", "La/B;", "List"].map(java_type_name), ["a.B", "a.B", "List"]);
}

#[test]
fn near_names_forgive_slips() {
    let names = ["work.Shop", "work.Shop.checkout", "work.Shop$Cart.add", "org.h2.Driver"];
    let nearest = |text| nearest_names(&strings(&[text]), names.into_iter(), 1);
    assert_eq!(nearest("Shop.chekcout"), ["work.Shop.checkout"]);
    assert_eq!(nearest("shop.cart.a*"), ["work.Shop$Cart.add"]);
    assert_eq!(nearest("wrok.Shop"), ["work.Shop"]);
    assert!(nearest("zzzzzz").is_empty() && nearest("*").is_empty());
}
