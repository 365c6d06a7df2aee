//! Software that we did not write, with every class of its own traced. Each round's checksum is checked.

use jscript_harness::{Jdk, Jvm, Report};

fn calltree_of_a_round(server: &mut Jvm, root: &str, classes: &str) -> Report {
    server.round();
    let report =
        server.trace_round(&["calltree", &format!("root={root}"), &format!("classes={classes}")]);
    server.round();
    assert_eq!((&report.summary["dropped"], &report.summary["errors"]), (&0.into(), &0.into()));
    report
}

#[test]
fn h2_gives_the_same_answers_with_every_class_traced() {
    for jdk in Jdk::each(&[17, 25]) {
        let mut h2 = jdk.target("real.Database").arg(100).start();
        let report = calltree_of_a_round(&mut h2, "real.Database.round", "real.*,org.h2.*");
        let calls = report.aggregation("calls").calls();
        assert_eq!(calls["org.h2.jdbc.JdbcPreparedStatement.executeUpdate"], 200, "{jdk}");
        assert_eq!(calls["org.h2.jdbc.JdbcPreparedStatement.executeQuery"], 100, "{jdk}");
        assert_eq!(calls["org.h2.jdbc.JdbcConnection.commit"], 102, "{jdk}");
        assert!(
            calls.len() > 1000 && report.summary["classes"].as_u64() > Some(200),
            "{}",
            report.summary
        );
        h2.quit();
    }
}

#[test]
fn tomcat_gives_the_same_answers_with_every_class_traced() {
    for jdk in Jdk::each(&[17, 25]) {
        let mut tomcat = jdk.target("real.Store").start();
        let service = "org.apache.catalina.connector.CoyoteAdapter.service";
        let report = calltree_of_a_round(
            &mut tomcat,
            service,
            "real.*,org.apache.*,javax.servlet.*,org.h2.*",
        );
        let tree = report.aggregation("calls");
        assert_eq!(
            tree.edges()["javax.servlet.http.HttpServlet.service -> real.StoreServlet.doGet"],
            32,
            "{jdk}"
        );
        assert_eq!(tree.edges()["real.Catalog.ordersOf -> real.Catalog.productName"], 50, "{jdk}");
        assert_eq!(tree.calls()["org.h2.jdbc.JdbcPreparedStatement.executeQuery"], 80, "{jdk}");
        assert!(report.summary["classes"].as_u64() > Some(500), "{}", report.summary);
        tomcat.quit();
    }
}
