//! Parses a plan's patterns, and finds what `:app` stands for.

use std::collections::BTreeSet;

use jscript_bus::control::{Message, Note};
use jscript_plan::{Pattern, app_package};

use jscript_engine::Outbox;
use jscript_inspect::LoadedClass;
use jscript_jvm::{Jni, Tool, calls};

/// How the main classes begin that run someone else's code: servers, test runners and build tools.
const LAUNCHERS: [&str; 33] = [
    "org.apache.catalina.",
    "org.eclipse.jetty.",
    "org.jboss.",
    "org.wildfly.",
    "com.sun.enterprise.",
    "org.glassfish.",
    "fish.payara.",
    "weblogic.",
    "com.ibm.ws",
    "org.apache.karaf.",
    "org.apache.felix.",
    "org.eclipse.equinox.",
    "org.springframework.boot.loader.",
    "io.quarkus.",
    "io.vertx.",
    "io.ktor.",
    "play.core.",
    "org.apache.spark.",
    "org.apache.flink.",
    "org.apache.maven.",
    "org.codehaus.",
    "org.gradle.",
    "worker.org.gradle.",
    "xsbt.boot.",
    "org.junit.",
    "org.testng.",
    "org.openjdk.jmh.",
    "com.intellij.rt.",
    "org.eclipse.jdt.internal.junit.",
    "org.tanukisoftware.wrapper.",
    "org.jetbrains.kotlin.runner.",
    "scala.tools.",
    "clojure.main",
];

pub fn resolve_patterns(
    jni: Jni,
    tool: &Tool,
    texts: &[Vec<String>],
    outbox: &Outbox,
) -> Result<Vec<Pattern>, String> {
    let parse = |text: &Vec<String>| Pattern::parse(text).map_err(|error| error.to_string());
    let patterns: Vec<_> = texts.iter().map(parse).collect::<Result<_, _>>()?;
    if !patterns.iter().any(Pattern::uses_app) {
        return Ok(patterns);
    }
    let named: Vec<_> = patterns.iter().flat_map(Pattern::named_classes).collect();
    let (packages, note) = match jni.frame(|jni| app_classes(jni, tool, &named)) {
        (classes, _) if classes.is_empty() => {
            let cure = "this JVM's main class is unknown, so `:app` matches nothing; name the packages, as in `com.acme.*`";
            (BTreeSet::new(), Note::Warning(cure.into()))
        }
        (classes, reason) => {
            let packages: BTreeSet<_> = classes.iter().map(|class| app_package(class)).collect();
            let shown = packages.iter().map(|package| match &**package {
                "" => "the unnamed package".into(),
                _ => format!("{package}.*"),
            });
            let shown = shown.collect::<Vec<_>>().join(", ");
            (packages, Note::Remark(format!("`:app` is {shown}, {reason}")))
        }
    };
    outbox.send(&Message::Note(note));
    let packages = Vec::from_iter(packages);
    Ok(patterns.into_iter().map(|pattern| pattern.with_app(&packages)).collect())
}

/// The classes whose packages are the application, and why those.
fn app_classes(jni: Jni, tool: &Tool, named: &[String]) -> (Vec<String>, String) {
    let main = main_class(jni, tool);
    let is_launcher = |class: &String| LAUNCHERS.iter().any(|prefix| class.starts_with(prefix));
    if main.as_ref().is_none_or(is_launcher) {
        let classes = application_classes(jni, tool, named);
        if !classes.is_empty() {
            return (classes, "from the classes that the script names".into());
        }
    }
    let reason = format!("from the main class {}", main.as_deref().unwrap_or_default());
    (Vec::from_iter(main), reason)
}

/// The full names of the named classes, less the JDK's.
fn application_classes(jni: Jni, tool: &Tool, named: &[String]) -> Vec<String> {
    const JDK_PACKAGES: [&str; 4] = ["java.", "javax.", "jdk.", "sun."];
    let (full, bare): (Vec<_>, Vec<_>) = named.iter().cloned().partition(|name| name.contains('.'));
    let mut classes: Vec<_> = full
        .into_iter()
        .filter(|name| !JDK_PACKAGES.iter().any(|jdk| name.starts_with(jdk)))
        .collect();
    if !bare.is_empty() {
        let is_named = |class: &LoadedClass| {
            let ends_with = |bare: &String| {
                class
                    .name
                    .strip_suffix(bare.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '$']))
            };
            !class.in_jdk && bare.iter().any(ends_with)
        };
        let loaded = tool
            .loaded_classes(jni)
            .into_iter()
            .filter_map(|class| LoadedClass::new(tool, jni, class, &[]));
        classes.extend(loaded.filter(is_named).map(|class| class.name));
    }
    classes
}

/// Spring Boot's start class, or else the main class.
fn main_class(jni: Jni, tool: &Tool) -> Option<String> {
    let command = tool.property(c"sun.java.command")?;
    let class_path = tool.property(c"java.class.path").unwrap_or_default();
    // With -jar the class path is the jar, whose name may hold spaces.
    let rest = command.strip_prefix(&class_path).filter(|_| !class_path.is_empty());
    if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        && std::path::Path::new(&class_path).is_file()
    {
        return calls::manifest_attribute(jni, &class_path, &["Start-Class", "Main-Class"]);
    }
    let mut words = command.split(' ');
    let launched = words.next()?;
    if launched.starts_with("jdk.compiler/com.sun.tools.javac.launcher.") {
        return source_file_class(words.next()?);
    }
    // A module's main class is `module/class`; without the class, its name is the best guess.
    let class = match (launched.split_once('/'), tool.property(c"jdk.module.main")) {
        (Some((_, class)), Some(_)) => class.to_owned(),
        (None, Some(module)) => format!("{module}.Main"),
        _ => launched.replace('/', "."),
    };
    if class.starts_with("org.springframework.boot.loader.") {
        return start_class_in_folder(&class_path).or(Some(class));
    }
    Some(class)
}

/// For `java Main.java`.
fn source_file_class(path: &str) -> Option<String> {
    let source = std::fs::read_to_string(path).ok()?;
    let package =
        source.lines().find_map(|line| line.trim().strip_prefix("package ")?.split(';').next());
    Some(package.map_or("Main".into(), |package| format!("{}.Main", package.trim())))
}

/// For an unpacked Spring Boot jar.
fn start_class_in_folder(class_path: &str) -> Option<String> {
    let folder = std::path::Path::new(class_path.split(':').next()?);
    let manifest = std::fs::read_to_string(folder.join("META-INF/MANIFEST.MF")).ok()?;
    let unfolded = manifest.replace("\r\n", "\n").replace("\n ", "");
    unfolded.lines().find_map(|line| Some(line.strip_prefix("Start-Class:")?.trim().to_owned()))
}
