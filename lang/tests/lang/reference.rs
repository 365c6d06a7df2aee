//! The reference page lists exactly the probes of the table.

use jscript_plan::table::PROBES;

#[test]
fn the_page_is_in_step_with_the_probe_table() {
    let page = include_str!("../../../docs/language.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| probe |")).skip(2);
    let rows: Vec<&str> = rows.take_while(|line| line.starts_with('|')).collect();
    assert_eq!(rows.len(), PROBES.len());
    for (row, probe) in rows.into_iter().zip(&PROBES) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let (name, arguments) = cells[1].trim_matches('`').split_once('(').unzip();
        assert_eq!(name.unwrap_or(cells[1].trim_matches('`')), probe.name);
        assert_eq!(
            arguments.map_or(0, |it| it.split(',').count()),
            probe.parameters.len(),
            "{row}"
        );
        let yes = |flag| if flag { "yes" } else { "" };
        let list = |names: &[&str]| {
            names.iter().map(|it| format!("`{it}`")).collect::<Vec<_>>().join(", ")
        };
        let (fields, functions) = (list(probe.fields), list(probe.functions));
        assert_eq!(
            cells[3..7],
            [yes(probe.has_thread()), yes(probe.has_context()), &fields, &functions]
        );
    }
}
