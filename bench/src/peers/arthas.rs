//! Arthas's `monitor`, its cheapest way to count and time a method's calls.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use jscript_harness::{Launch, Process, jar};

use crate::timing::{Tool, Watched, jdk};

const PACKAGE: &str = "com.taobao.arthas:arthas-packaging:4.1.5:zip:bin";

pub struct Monitor {
    pub class: &'static str,
    pub method: &'static str,
    pub each_round: u64,
}

impl Tool for Monitor {
    fn start(&self, workload: &Launch) -> Watched {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let mut unzip = jdk().command("jar");
        Process::spawn(unzip.arg("xf").arg(jar(PACKAGE)).current_dir(&folder)).wait().success();
        let address = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr());
        let (address, home) = (address.expect("a free port"), folder.path().display());
        // The agent alone, since its launcher would look for a newer version online.
        let options =
            format!("ip=127.0.0.1;telnetPort={};httpPort=-1;outputPath={home}", address.port());
        let agent = format!("-javaagent:{home}/arthas-agent.jar={home}/arthas-core.jar;{options}");
        let jvm = workload.clone().flag(agent).flag(format!("-Duser.home={home}")).start();

        let mut console = TcpStream::connect(address).expect("Arthas listens");
        console.set_read_timeout(Some(Duration::from_secs(20))).expect("a timeout is valid");
        let Monitor { class, method, each_round } = *self;
        // Telnet's way to give the window's size, which Arthas waits for.
        console.write_all(b"\xff\xfb\x1f\xff\xfa\x1f\x00\xc8\x00\x32\xff\xf0").expect("it reads");
        write!(console, "monitor -c 1 -n 100000 {class} {method}\r\n").expect("it reads");
        let lines = BufReader::new(console).split(b'\n').map_while(Result::ok);
        let mut lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
        assert!(lines.any(|line| line.contains("method count: 1")), "Arthas wove nothing");

        let check = move |_jvm, rounds| {
            let calls = |row: String| {
                let mut cells = row.split_whitespace().skip_while(|&cell| cell != method);
                cells.nth(1)?.parse::<u64>().ok()
            };
            let mut seen = 0;
            for calls in lines.filter_map(calls).take(1000) {
                seen += calls;
                if seen >= rounds * each_round {
                    break;
                }
            }
            assert_eq!(seen, rounds * each_round, "the calls that Arthas counted");
            drop(folder);
        };
        Watched { jvm, check: Box::new(check) }
    }
}
