//! Filling the cache, from the real channel and from a faulty mirror on loopback.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    os::unix::fs::symlink,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
};

use super::downloaded;
use crate::support::{Ran, Sandbox};

const TABLE: &str = include_str!("../../../src/provider/download/packages.txt");

/// A cache of its own, which lacks only the default release's kubectl.
struct Cache {
    sandbox: Sandbox,
    release_dir: PathBuf,
}

impl Cache {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let shared = downloaded(&sandbox, "1.34.3");
        let release_dir = sandbox.path("cache/linux-64/kubernetes-1.34.3");
        fs::create_dir_all(&release_dir).unwrap();
        symlink(shared.with_file_name("etcd-3.4.16"), release_dir.with_file_name("etcd-3.4.16")).unwrap();
        for server in &super::PROGRAMS[1..] {
            symlink(shared.join(server), release_dir.join(server)).unwrap();
        }
        Self { sandbox, release_dir }
    }

    fn download(&self) -> Command {
        let mut command = self.sandbox.command(&["download", "--kubernetes", "1.34.3"]);
        command.env("LABCTL_CACHE_DIR", self.sandbox.path("cache"));
        command
    }

    fn download_from(&self, mirror: &TcpListener) -> Command {
        let mut command = self.download();
        command.env("LABCTL_CHANNEL", format!("http://{}/t/hush/", mirror.local_addr().unwrap()));
        command.env("NO_PROXY", "127.0.0.1");
        command
    }

    fn files(&self) -> usize {
        self.release_dir.read_dir().unwrap().count()
    }
}

/// Answers one request, and leaves the connection open.
fn answer(mirror: &TcpListener, head: &str, body_bytes: usize) -> TcpStream {
    let (mut stream, _) = mirror.accept().unwrap();
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    assert!(request[0].starts_with("GET /t/hush/linux-64/kubernetes-client-1.34.3-"), "{request:?}");
    // labctl may hang up early.
    let _ = write!(stream, "HTTP/1.1 {head}\r\n\r\n").and_then(|()| stream.write_all(&vec![0; body_bytes]));
    stream
}

#[test]
fn a_bad_download_leaves_nothing_and_rivals_then_fetch_once() {
    let cache = Cache::new();
    let row = TABLE.lines().find(|row| row.starts_with("kubernetes-client-1.34.3-")).unwrap();
    let size: usize = row.split(' ').nth(1).unwrap().parse().unwrap();
    let whole = format!("200 OK\r\nContent-Length: {size}");
    let mirror = TcpListener::bind("127.0.0.1:0").unwrap();
    for (head, body_bytes, cause) in [
        (whole.as_str(), 1000, "cut short"),
        ("200 OK", 1000, "cut short"),
        ("200 OK", size + 1, "larger than"),
        (whole.as_str(), size, "wrong SHA-256 digest"),
        ("404 Not Found", 0, "the channel answered 404"),
    ] {
        thread::scope(|scope| {
            scope.spawn(|| drop(answer(&mirror, head, body_bytes)));
            let ran = Ran::of(&mut cache.download_from(&mirror)).exits(3);
            ran.says("cannot download kubernetes-client 1.34.3").says(cause).says("--bin-dir").omits("hush");
        });
        assert_eq!(cache.files(), 3);
    }

    let mut killed = cache.download_from(&mirror).stderr(Stdio::null()).spawn().unwrap();
    let _stalled = answer(&mirror, &whole, size / 2);
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_eq!(cache.files(), 3);

    let rivals = thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(|| Ran::of(&mut cache.download()).success()))
            .map(|rival| rival.join().unwrap())
    });
    assert_eq!(rivals.iter().filter(|rival| rival.stderr.contains("downloading")).count(), 1);
    assert_eq!(cache.files(), 4);
    let mut kubectl = cache.sandbox.program(cache.release_dir.join("kubectl"));
    Ran::of(kubectl.args(["version", "--client"])).success().prints("v1.34.3");
}

#[test]
fn what_cannot_be_downloaded_says_what_to_do() {
    let sandbox = Sandbox::new();
    let run = |arguments: &[&str]| {
        Ran::of(sandbox.command(arguments).env("LABCTL_CACHE_DIR", sandbox.path("cache")))
    };
    for command in [&["up", "--offline"][..], &["up", "--offline", "--dry-run"], &["download", "--offline"]] {
        run(command).exits(3).says("`labctl download --kubernetes 1.34.3`").says("--bin-dir");
    }
    run(&["download", "--kubernetes", "1.19"]).exits(2).says("1.20 or later");
    let plan = run(&["up", "--dry-run"]).success();
    plan.prints("download kubernetes-server 1.34.3").omits("kubernetes-client");
    assert!(!sandbox.path("cache").exists());
}
