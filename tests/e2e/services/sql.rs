//! `sql`, on each driver, alone and behind each pool.

use jscript_harness::{Counts, Database, Jdk, Jvm, Launch, Report};

use super::line_of;

const POOLS: [&str; 4] = ["alone", "hikari", "dbcp", "tomcat"];
const PLAIN_BATCH: &str = "UPDATE # SET n = 1; DELETE FROM #";
/// With `#` for the table: its executions in a round, and the method and the text of its line.
const STATEMENTS: [(&str, i64, &str, &str); 7] = [
    ("SELECT n FROM # WHERE n = ?", 9, "item", "executeQuery"),
    ("UPDATE # SET n = ?", 3, "touch", "executeUpdate"),
    ("INSERT INTO # VALUES (?)", 1, "batches", "insert.executeBatch"),
    (PLAIN_BATCH, 1, "batches", "plain.executeBatch"),
    ("SELECT MAX(n) FROM #", 1, "others", "MAX"),
    ("SELECT absent FROM #", 1, "others", "absent"),
    ("SELECT MIN(n) FROM #", 2, "others", "fresh.execute"),
];

fn statements() -> Launch {
    Jdk::any().target("jdbc.Statements")
}

fn start(launch: Launch, drivers: &[(&str, &str)]) -> Jvm {
    drivers.iter().fold(launch, |launch, (name, url)| launch.arg(format!("{name}={url}"))).start()
}

fn for_each_table(drivers: &[(&str, &str)], rows: &[(impl AsRef<str>, i64)]) -> Counts {
    let tables = drivers.iter().flat_map(|(name, _)| POOLS.map(|pool| format!("{name}_{pool}")));
    let of_table = |table: String| {
        rows.iter().map(move |(key, count)| (key.as_ref().replace('#', &table), *count))
    };
    tables.flat_map(of_table).collect()
}

fn member(report: &Report, name: &str, member: &str) -> Counts {
    let rows = report.aggregation(name).rows;
    rows.iter().map(|row| (row.label(), row.value[member].as_i64().unwrap())).collect()
}

fn assert_all_have_their_text(launch: Launch, drivers: &[(&str, &str)]) {
    let report = start(launch, drivers).trace_round(&["sql"]).exact();
    let counts = STATEMENTS.map(|(sql, count, ..)| (sql, count));
    assert_eq!(report.aggregation("sql").counts(), for_each_table(drivers, &counts));
    let lines = STATEMENTS.map(|(sql, count, method, text)| {
        (format!("{}, {sql}", line_of("jdbc.Statements", method, text)), count)
    });
    assert_eq!(report.aggregation("lines").counts(), for_each_table(drivers, &lines));
    let sizes = [("INSERT INTO # VALUES (?)", 4), (PLAIN_BATCH, 3)];
    assert_eq!(member(&report, "batches", "sum"), for_each_table(drivers, &sizes));
    report.assert_no_warning();
}

#[test]
fn statements_prepared_before_the_trace_have_their_text_in_h2_and_sqlite() {
    let drivers = [("h2", "jdbc:h2:mem:"), ("lite", "jdbc:sqlite::memory:")];
    assert_all_have_their_text(statements(), &drivers);
}

#[test]
fn so_they_have_in_postgresql() {
    let Some(server) = Database::postgres() else { return };
    assert_all_have_their_text(statements(), &[("pg", &server.url)]);
}

#[test]
fn so_they_have_in_mysql_and_mariadb_whichever_side_prepares_them() {
    let Some(server) = Database::mariadb() else { return };
    let (maria, mysql) = (&server.url, &server.url.replace("mariadb", "mysql"));
    let tuned = "&useServerPrepStmts=true&cachePrepStmts=true&rewriteBatchedStatements=true";
    let (maria_tuned, mysql_tuned) = (&format!("{maria}{tuned}"), &format!("{mysql}{tuned}"));
    let drivers = [("a", &**maria), ("b", maria_tuned), ("c", mysql), ("d", mysql_tuned)];
    assert_all_have_their_text(statements(), &drivers);
    let older = statements().with("org.mariadb.jdbc:mariadb-java-client:2.7.12");
    let on_server = &format!("{maria}&useServerPrepStmts=true");
    assert_all_have_their_text(older, &[("e", maria), ("f", on_server)]);
}

#[test]
fn another_drivers_statements_have_their_text_once_they_are_prepared_in_the_trace() {
    let drivers = [("hsql", "jdbc:hsqldb:mem:test")];
    let report = start(statements(), &drivers).trace_round(&["sql"]).exact();
    let later: Vec<_> = STATEMENTS[3..].iter().map(|&(sql, count, ..)| (sql, count)).collect();
    let mut expected = for_each_table(&drivers, &later);
    expected.insert("(prepared before tracing)".into(), 4 * 13);
    assert_eq!(report.aggregation("sql").counts(), expected);
}

#[test]
fn a_root_gives_the_executions_in_each_task() {
    let drivers = [("h2", "jdbc:h2:mem:")];
    let mut program = start(statements(), &drivers);
    for more in [&[][..], &["--no-pushdown"]] {
        let args = [&["sql", "root=Statements.request", "lines=false"], more].concat();
        let report = program.trace_round(&args).exact();
        let each = |select, update| {
            for_each_table(&drivers, &[(STATEMENTS[0].0, select), (STATEMENTS[1].0, update)])
        };
        assert_eq!(report.aggregation("sql").counts(), each(9, 3));
        assert_eq!(member(&report, "per_task", "count"), each(3, 3));
        assert_eq!(member(&report, "per_task", "min"), each(1, 1));
        assert_eq!(member(&report, "per_task", "max"), each(6, 1));
        assert!(report.lines.iter().any(|it| it["title"].to_string().contains("of 12 tasks")));
    }
}
