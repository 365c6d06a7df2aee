//! Recovers a JVM's options from outside, for when it publishes no counters.

use crate::process::Process;
use crate::root::Root;

/// Whether the last mention of the boolean `-XX` flag `name` turns it on.
pub(crate) fn flag_is_on(process: &Process, root: &Root, name: &str) -> bool {
    let variable = |name| words(&process.variable(name).unwrap_or_default());
    let given = [
        variable("JAVA_TOOL_OPTIONS"),
        variable("JDK_JAVA_OPTIONS"),
        process.arguments(),
        variable("_JAVA_OPTIONS"),
    ];
    let folder = process.working_folder().unwrap_or_default();
    let read = |file: &str| {
        String::from_utf8_lossy(&root.read(&folder.join(file)).unwrap_or_default()).into_owned()
    };
    // An argument file may name an options file, which may name a flags file.
    let options =
        ["@", "-XX:VMOptionsFile=", "-XX:Flags="].iter().fold(given.concat(), |options, prefix| {
            let expand = |option: String| {
                option.strip_prefix(prefix).map(|file| words(&read(file))).unwrap_or(vec![option])
            };
            options.into_iter().flat_map(expand).collect()
        });
    options.iter().rev().find_map(|option| option.trim_start_matches("-XX:").strip_suffix(name))
        == Some("+")
}

/// The main class or jar and its arguments, from the `java` launcher's command line.
pub(crate) fn application(arguments: &[String]) -> &[String] {
    const TAKES_A_VALUE: [&str; 14] = [
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--upgrade-module-path",
        "--add-modules",
        "--limit-modules",
        "--add-opens",
        "--add-exports",
        "--add-reads",
        "--patch-module",
        "--enable-native-access",
        "--source",
    ];
    let mut rest = match arguments {
        [launcher, rest @ ..] if launcher.rsplit('/').next() == Some("java") => rest,
        _ => return arguments,
    };
    loop {
        rest = match rest {
            [option, _, rest @ ..] if TAKES_A_VALUE.contains(&option.as_str()) => rest,
            [option, rest @ ..] if option.starts_with(['-', '@']) => rest,
            [] => return arguments,
            _ => return rest,
        }
    }
}

fn words(text: &str) -> Vec<String> {
    let uncommented = text.lines().filter_map(|line| line.split('#').next());
    uncommented.flat_map(str::split_whitespace).map(|word| word.replace(['"', '\''], "")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_application_follows_the_options() {
        for (command, expected) in [
            ("/jdk/bin/java -Xmx1g -cp a:b com.acme.Main -v", "com.acme.Main -v"),
            ("java --add-opens a/b=c @more -jar app.jar", "app.jar"),
            ("java @everything", "java @everything"),
            ("jsvc -cp a Main", "jsvc -cp a Main"),
        ] {
            assert_eq!(application(&words(command)).join(" "), expected);
        }
    }
}
