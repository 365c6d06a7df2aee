//! `http`, on each server and each client.

use jscript_harness::{Counts, Jdk, Launch, Report};

use super::counts;

const SLOW: i64 = 100_000_000;
/// At once, so that the servers reuse their requests' objects on other threads.
const VISITORS: i64 = 8;

/// Asserts that the slowest of this row took as long as the program made it wait.
fn assert_slow(report: &Report, name: &str, label: &str) {
    let row = report.aggregation(name).rows.into_iter().find(|row| row.label() == label).unwrap();
    assert!(row.value["max"].as_i64().unwrap() >= SLOW, "{row:?}");
}

#[test]
fn the_route_is_jerseys_template_or_else_the_path_with_its_ids_folded() {
    for jdk in Jdk::each(&[8, 25]) {
        let folder = tempfile::tempdir().unwrap();
        let mut servers = jdk.target("web.Servers").arg(folder.path().display()).start();
        let report = servers.trace_round(&["http"]).exact();
        let mut expected = counts([("GET, /netty/never, 0", 1)]);
        for name in ["tomcat", "jetty", "netty"] {
            expected.extend([
                (format!("GET, /{name}/v2/orders/{{id}}, 200"), 20 * VISITORS),
                (format!("POST, /{name}/{{id}}/oauth2, 200"), 3 * VISITORS),
                (format!("GET, /{name}/later, 202"), 2 * VISITORS),
                (format!("DELETE, /{name}/broken, 500"), VISITORS),
            ]);
        }
        for name in ["tomcat", "jetty"] {
            expected.insert(format!("GET, /{name}/api/users/{{name}}/orders, 200"), VISITORS);
        }
        let requests = report.aggregation("requests");
        assert_eq!(requests.counts(), expected, "{jdk}");
        assert!(requests.rows.iter().all(|row| row.key[2].is_i64()));
        for name in ["tomcat", "jetty", "netty"] {
            assert_slow(&report, "requests", &format!("GET, /{name}/later, 202"));
        }
        report.assert_no_warning();
    }
}

#[test]
fn under_spring_it_is_the_template() {
    assert_templates(Jdk::any().target("web17.Routes"));
}

#[test]
fn so_it_is_with_the_next_versions() {
    assert_templates(Jdk::any().target("web17.Routes").with(
        "org.springframework:spring-webmvc:7.0.1 org.springframework:spring-webflux:7.0.1 \
         io.projectreactor.netty:reactor-netty-http:1.3.0 \
         org.apache.tomcat.embed:tomcat-embed-core:11.0.14 \
         org.eclipse.jetty.ee10:jetty-ee10-servlet:12.1.4",
    ));
}

fn assert_templates(launch: Launch) {
    let folder = tempfile::tempdir().unwrap();
    let mut routes = launch.flag("-XX:TieredStopAtLevel=1").arg(folder.path().display()).start();
    for server in ["Tomcat", "Jetty", "WebFlux", "WebFlux in HTTP/2"] {
        let report = routes.trace_round(&["http"]).exact();
        let is_flux = server.starts_with("WebFlux");
        let expected = counts([
            ("GET, /users/{name}/orders, 200", 2),
            ("GET, /later/{what}, 202", 1),
            ("GET, /broken/{how}, 500", 1),
            (if is_flux { "GET, /routed/{to}, 200" } else { "GET, /routed/home, 404" }, 1),
            ("GET, /absent/{id}, 404", 1),
        ]);
        assert_eq!(report.aggregation("requests").counts(), expected, "{server}");
        assert_slow(&report, "requests", "GET, /later/{what}, 202");
        report.assert_no_warning();
    }
}

#[test]
fn outgoing_calls_count_by_host() {
    for jdk in Jdk::each(&[11, 25]) {
        let mut clients = jdk.target("web.Clients11").start();
        let report = clients.trace_round(&["http"]).exact();
        let listing = clients.process.stdout();
        let ports = listing.lines().map(|line| Vec::from_iter(line.split(' ')));
        let ports: Vec<_> = ports.take_while(|words| words[0] != "ready").collect();
        assert_eq!(ports.len(), 8);
        let outgoing = report.aggregation("outgoing");
        let by_status = |port: &str| -> Counts {
            let host = format!("127.0.0.1:{port}, ");
            outgoing.sum_by(|row| Some(row.label().strip_prefix(&host)?.into()))
        };
        for words in ports {
            let [client, port, refusing] = words[..] else { panic!("{listing}") };
            let expected = counts([("200", 3), ("302", 1), ("404", 1)]);
            assert_eq!(by_status(port), expected, "{client} on {jdk}");
            assert_slow(&report, "outgoing", &format!("127.0.0.1:{port}, 200"));
            // The JDK's client tries twice.
            let tries = if client.starts_with("jdk") { 2 } else { 1 };
            let thrown = if client == "okhttp" { "RouteException" } else { "ConnectException" };
            let refused = Vec::from_iter(by_status(refusing));
            let is_right =
                |(failure, count): &(String, i64)| failure.ends_with(thrown) && *count == tries;
            assert!(matches!(&refused[..], [it] if is_right(it)), "{client} on {jdk}: {refused:?}");
        }
        report.assert_no_warning();
    }
}
