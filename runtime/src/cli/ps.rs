//! `jscript ps`, and the JVMs that `--name` stands for.

use jscript_attach::{Jvm, jvms};
use jscript_plan::ops::glob_matches;
use jscript_view::printable;

use super::{Failure, columns, print, tell};

pub fn ps() -> Result<(), Failure> {
    let jvms = jvms();
    if jvms.is_empty() {
        tell(format!("No JVMs are running{}.", visibility()));
        return Ok(());
    }
    let row =
        |jvm: Jvm| [jvm.pid.to_string(), jvm.user, jvm.version.unwrap_or("?".into()), jvm.command];
    let header = ["PID", "USER", "JAVA", "COMMAND"].map(String::from);
    print(&columns("", [header].into_iter().chain(jvms.into_iter().map(row))))
}

/// The JVMs whose main class or jar matches `glob`, with or without its package or folder.
pub fn pids_named(glob: &str) -> Result<Vec<u32>, Failure> {
    let jvms = jvms();
    let pids: Vec<_> =
        jvms.iter().filter(|jvm| is_named(jvm.name(), glob)).map(|jvm| jvm.pid).collect();
    if !pids.is_empty() {
        return Ok(pids);
    }
    let mut names: Vec<_> = jvms.iter().map(|jvm| printable(jvm.name())).collect();
    names.sort();
    names.dedup();
    let running = if names.is_empty() { "none".into() } else { names.join(", ") };
    Err(Failure::Target(format!(
        "no JVM's main class or jar matches `{glob}`; running{}: {running}",
        visibility()
    )))
}

fn is_named(name: &str, glob: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    let short = file.strip_suffix(".jar").or(file.strip_suffix(".war")).or(file.rsplit('.').next());
    [name, file].into_iter().chain(short).any(|name| glob_matches(glob, name))
}

fn visibility() -> &'static str {
    if rustix::process::geteuid().is_root() { "" } else { " as this user (root sees every user's)" }
}

#[cfg(test)]
mod tests {
    use super::is_named;

    #[test]
    fn a_name_matches_whole_or_without_its_package_or_folder() {
        assert!(
            ["com.acme.Shop", "Shop", "com.acme.*", "*acme*"]
                .iter()
                .all(|glob| is_named("com.acme.Shop", glob))
        );
        assert!(
            ["shop-1.2.jar", "shop-*", "/opt/*"]
                .iter()
                .all(|glob| is_named("/opt/shop-1.2.jar", glob))
        );
        assert!(!is_named("com.acme.Shop", "acme") && !is_named("/opt/shop.jar", "jar"));
    }
}
