//! The page's source, from `page/src`, joined into one style sheet and one script.

macro_rules! files {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../page/src/", $path)))),*]
    };
}

pub const FRAME: &str = include_str!("../../page/src/page.html");

const STYLES: &[(&str, &str)] = files![
    "style/frame.css",
    "style/controls.css",
    "style/details.css",
    "style/tables.css",
    "style/histogram.css",
    "style/references.css",
];

/// Each after those that it imports.
const MODULES: &[(&str, &str)] = files![
    "dom.js",
    "format.js",
    "colours.js",
    "model/calls.js",
    "model/measure.js",
    "model/fold.js",
    "model/paths.js",
    "model/filter.js",
    "model/trace.js",
    "store.js",
    "canvas/surface.js",
    "canvas/stripes.js",
    "canvas/overlays.js",
    "views/facts.js",
    "views/execution.js",
    "views/tree.js",
    "views/flame.js",
    "views/profile.js",
    "views/instances.js",
    "views/references.js",
    "views/details.js",
    "views/slices.js",
    "views/results.js",
    "main.js",
];

pub fn style() -> String {
    STYLES.iter().map(|(_, text)| *text).collect()
}

/// Inline modules cannot import each other, so each becomes a block that takes its imports from
/// one object and adds its exports to it. That needs named imports, and exported declarations.
pub fn script() -> String {
    let mut script = String::from("const exported = {};\n");
    for (path, text) in MODULES {
        script += &format!("// {path}\n{{\n");
        for line in text.lines() {
            script += &match line.split_once(" from \"") {
                Some((names, _)) if line.starts_with(['i', '}']) => format!("{names} = exported;"),
                _ => line.strip_prefix("export ").unwrap_or(line).into(),
            };
            script.push('\n');
        }
        script += &format!("Object.assign(exported, {{ {} }});\n}}\n", exports(text).join(", "));
    }
    script.replace("\nimport {", "\nconst {")
}

fn exports(module: &str) -> Vec<&str> {
    let declarations = module.lines().filter_map(|line| line.strip_prefix("export "));
    declarations.filter_map(|rest| rest.split([' ', '(']).nth(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_import_is_exported_once_by_an_earlier_module() {
        let mut exported = Vec::new();
        for (path, text) in MODULES {
            for import in text.split("\nimport {").skip(1) {
                for name in import.split_once('}').unwrap().0.split(',').map(str::trim) {
                    assert!(name.is_empty() || exported.contains(&name), "{name} in {path}");
                }
            }
            for name in exports(text) {
                assert!(!exported.contains(&name), "{name} in {path}");
                exported.push(name);
            }
        }
    }

    #[test]
    fn the_script_cannot_end_its_element() {
        assert!(!script().contains("</") && !script().contains("<!--"));
    }
}
