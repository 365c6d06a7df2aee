//! Spring Boot with Spring Data JPA, Hibernate and H2: `tests/java/spring17`.

use jscript_harness::{Jdk, Jvm};

use super::{calls, counts, entries};

/// One test, since the service takes long to start.
#[test]
fn a_spring_service_is_traced_by_the_names_in_its_source() {
    let mut shop = Jdk::any().target("spring17.Shop").flag("-XX:TieredStopAtLevel=1").start();
    a_method_is_timed_with_its_proxy(&mut shop);
    a_repository_is_timed_under_its_own_name(&mut shop);
    app_is_the_application_alone(&mut shop);
    annotations_are_those_that_spring_sees(&mut shop);
    statements_and_waits_have_the_services_lines(&mut shop);
    shop.round();
}

/// Below the repository's proxy, and below an entity's.
fn statements_and_waits_have_the_services_lines(shop: &mut Jvm) {
    let lines = shop.trace_round(&["sql"]).exact().aggregation("lines");
    let lines = lines.sum_by(|row| row.key[0].as_str().map(Into::into));
    assert_eq!(lines, counts("spring17.OrderService.", &[("list:28", 12), ("report:34", 1)]));
    let waits = shop.trace_round(&["pools"]).exact().aggregation("waits");
    let longest = &waits.rows[0];
    assert_eq!(longest.label(), "HikariPool-1, spring17.OrderController.orders:17");
    assert!(longest.count() == 5 && longest.value["max"].as_i64() >= Some(300_000_000));
}

fn a_method_is_timed_with_its_proxy(shop: &mut Jvm) {
    let rows = |rows| counts("spring17.OrderService.", rows);
    let report = shop.trace_round(&["latency", "methods=OrderService.list"]).exact();
    let latency = report.aggregation("latency");
    assert_eq!(latency.counts(), rows(&[("list (proxy)", 5), ("list", 1)]));
    let through_proxy = latency.rows.iter().find(|row| row.label().ends_with("(proxy)")).unwrap();
    assert!(through_proxy.value["max"].as_i64() >= Some(300_000_000), "{through_proxy:?}");

    let all = rows(&[("list (proxy)", 5), ("list", 1), ("report (proxy)", 1)]);
    assert_eq!(calls(shop, "OrderService.*"), all);
    assert_eq!(calls(shop, "+OrderService.list, spring17.OrderService.report"), all);
    assert_eq!(
        calls(shop, "Customer.getName"),
        counts("spring17.", &[("Customer.getName (proxy)", 6)])
    );
    assert_eq!(calls(shop, "Smtp.send"), counts("spring17.Mailer$", &[("Smtp.send (proxy)", 1)]));
    assert_eq!(calls(shop, "Mailer.send"), counts("spring17.", &[("Mailer.send", 2)]));

    let script = r#"
        method-entry("OrderService.list") { @labels[receiver.label, method] = count(); }
        line("OrderService.report") { @lines = count(); }
        method-entry("OrderService.report") { @reports[class, method] = count(); }"#;
    let report = shop.trace_round(&["-e", script]).exact();
    assert_eq!(report.aggregation("labels").counts(), counts("", &[("orders, list", 6)]));
    assert_eq!(report.aggregation("lines").total(), 1);
    assert_eq!(
        report.aggregation("reports").counts(),
        counts("spring17.", &[("OrderService, report", 1)])
    );

    let edges = shop
        .trace_round(&["calltree", "root=OrderService.list"])
        .exact()
        .aggregation("calls")
        .edges();
    assert_eq!(edges["spring17.OrderService.list (proxy) -> spring17.OrderService.list"], 5);
}

fn a_repository_is_timed_under_its_own_name(shop: &mut Jvm) {
    let both = counts("spring17.OrderRepository.", &[("findByState", 6), ("findAll", 1)]);
    let report = shop
        .trace_round(&["latency", "methods=OrderRepository.findByState,OrderRepository.findAll"]);
    report.assert_no_warning();
    assert_eq!(report.exact().aggregation("latency").counts(), both);
    assert_eq!(calls(shop, "OrderRepository.*"), both);
    let found = calls(shop, "+org.springframework.data.repository.CrudRepository.findAll");
    assert_eq!(found, counts("spring17.OrderRepository.", &[("findAll (proxy)", 1)]));
}

fn app_is_the_application_alone(shop: &mut Jvm) {
    let alone = entries(shop, ":app");
    assert!(alone.stderr.contains("`:app` is spring17.*, from the main class spring17.Shop"));
    let names = alone.aggregation("").counts();
    assert!(
        names.keys().all(|name| !name.contains("$Hibernate") && !name.contains("CGLIB")),
        "{names:?}"
    );

    let script = r#"method-entry("org.hibernate.internal.SessionImpl.immediateLoad") { @[path(":app")] = count(); }"#;
    let report = shop.trace_round(&["-e", script]).exact();
    let methods = |report: &jscript_harness::Report| report.summary["methods"].as_i64().unwrap();
    assert_eq!(methods(&report), methods(&alone) + 1);
    let edge = "spring17.OrderService.list -> org.hibernate.internal.SessionImpl.immediateLoad";
    assert_eq!(report.aggregation("").edges(), counts("", &[(edge, 6)]));
}

fn annotations_are_those_that_spring_sees(shop: &mut Jvm) {
    let mapped = calls(shop, "@org.springframework.web.bind.annotation.RequestMapping");
    assert_eq!(mapped, counts("spring17.OrderController.", &[("orders", 5), ("report", 1)]));
    let services = counts(
        "spring17.OrderService.",
        &[("list (proxy)", 5), ("list", 1), ("report (proxy)", 1)],
    );
    assert_eq!(calls(shop, "@Transactional, !org.*, !*Repository*"), services);
}
