//! Publishes, approves and reads on two replicas, while they and Postgres are killed and their connections cut.
//! `FAULTS` and `FAULT_SEED` set a longer or another run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};
use std::thread;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use plugdepot::model::Digest;
use plugdepot::store::cluster::{Cluster, ClusterOptions};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::Value;

use crate::support::{Api, Database, Link, Plugin, Reply, Run, block_on, eventually, noise, postmaster, scratch};

/// Enough that some uploads share a transaction.
const WRITERS: usize = 8;

struct Site {
    origins: RwLock<[String; 2]>,
    author: Api,
    admin: Api,
    over: AtomicBool,
}

impl Site {
    /// Tries the replicas in turn until one gives a real answer. Also says whether an earlier try was left in doubt.
    fn persist(&self, caller: &Api, method: Method, path: &str, body: &[u8]) -> (Reply, bool) {
        let (first, mut tries) = (rand::random_range(0..2), 0);
        eventually("a replica answers", || {
            tries += 1;
            let origin = self.origins.read().unwrap()[(first + tries) % 2].clone();
            let reply = caller.at(&origin).try_send(method.clone(), path, body.to_vec()).ok();
            Some((reply.filter(|reply| reply.status != 503)?, tries > 1))
        })
    }

    /// Finishes each plugin before the next, so that a whole catalog has no gap in a writer's numbers.
    fn write(&self, writer: usize) -> Vec<(String, Value)> {
        let mut acknowledged = Vec::new();
        while !self.over.load(Ordering::Relaxed) {
            let number = acknowledged.len();
            let name = format!("w{writer}-{number}");
            let zip = Plugin::new(&name, "1.0.0").file("data", noise(number as u64, number % 4 * 200_000)).zip();
            let (upload, in_doubt) = self.persist(&self.author, Method::POST, "/releases", &zip);
            assert!(upload.status == 201 || (upload.status == 200 && in_doubt), "{}", upload.text());
            let (approval, in_doubt) =
                self.persist(&self.admin, Method::POST, &format!("/plugins/{name}/releases/1.0.0/approve"), b"");
            assert!(
                approval.status == 200 || (approval.json()["state"] == "approved" && in_doubt),
                "{}",
                approval.text()
            );
            acknowledged.push((name, upload.json()["sha256"].clone()));
        }
        acknowledged
    }

    fn read(&self) -> usize {
        let mut catalogs = 0;
        while !self.over.load(Ordering::Relaxed) {
            let catalog = self.persist(&self.admin, Method::GET, "/m/team/marketplace.json", b"").0.expect(200).json();
            let mut numbers = BTreeMap::<_, Vec<usize>>::new();
            for entry in catalog["plugins"].as_array().unwrap() {
                let (writer, number) = entry["name"].as_str().unwrap().split_once('-').unwrap();
                numbers.entry(writer).or_default().push(number.parse().unwrap());
            }
            for (writer, numbers) in numbers {
                assert_eq!(numbers.iter().max().unwrap() + 1, numbers.len(), "a catalog lacks plugins of {writer}");
            }
            catalogs += 1;
            thread::sleep(Duration::from_millis(30));
        }
        catalogs
    }
}

#[test]
fn nothing_acknowledged_is_lost_and_nothing_is_half_there() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (faults, mut random) = (setting("FAULTS", 12), SmallRng::seed_from_u64(setting("FAULT_SEED", 1)));
    let data = scratch();
    let cluster =
        block_on(Cluster::start(&ClusterOptions { data: Some(data.path().into()), ..Default::default() })).unwrap();
    let database = Arc::new(Database::create_in(&cluster));
    let links = [(); 2].map(|()| Link::to(&database));
    let mut replicas = links.each_ref().map(|link| link.server(&database));
    let site = Site {
        origins: RwLock::new(replicas.each_ref().map(|replica| replica.origin.clone())),
        author: replicas[0].service("author", "publisher"),
        admin: replicas[0].admin(),
        over: AtomicBool::new(false),
    };

    let (acknowledged, catalogs) = thread::scope(|scope| {
        let site = &site;
        let writers: Vec<_> = (0..WRITERS).map(|writer| scope.spawn(move || site.write(writer))).collect();
        let reader = scope.spawn(|| site.read());
        for fault in 0..faults {
            thread::sleep(Duration::from_millis(random.random_range(50..400)));
            let victim = random.random_range(0..2);
            // The first three are one of each, so that a short run has them all.
            match if fault < 3 { fault } else { random.random_range(0..3) } {
                0 => links[victim].cut(),
                1 => {
                    replicas[victim].process.stop(Signal::SIGKILL);
                    replicas[victim] = links[victim].server(&database);
                    site.origins.write().unwrap()[victim] = replicas[victim].origin.clone();
                }
                _ => {
                    let killed = postmaster(data.path()).unwrap();
                    let backends = database.sql("SELECT pid FROM pg_stat_activity");
                    for pid in
                        backends.iter().map(|pid| nix::unistd::Pid::from_raw(pid.parse().unwrap())).chain([killed])
                    {
                        let _ = kill(pid, Signal::SIGKILL);
                    }
                    let restarted = || postmaster(data.path()).is_some_and(|pid| pid != killed);
                    eventually("Postgres is back", || restarted().then(|| database.try_sql("SELECT 1").ok())?);
                }
            }
        }
        site.over.store(true, Ordering::Relaxed);
        (writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect::<Vec<_>>(), reader.join().unwrap())
    });

    println!("{faults} faults, {} releases, {catalogs} catalogs read", acknowledged.len());
    assert!(!acknowledged.is_empty() && catalogs > 0);
    for (name, sha256) in &acknowledged {
        let archive = site.persist(&site.admin, Method::GET, &format!("/m/team/archives/{name}/1.0.0.zip"), b"").0;
        assert_eq!(*sha256, Digest::of(archive.expect(200).body).to_string());
    }
    let audited = |verb| format!("audit_log WHERE action = 'release.{verb}'");
    let listed = "listings WHERE channel = 'stable'";
    for rows in ["plugins", "releases", "archives", "reports", listed, &audited("submitted"), &audited("approved")] {
        assert_eq!(database.count(rows), acknowledged.len(), "{rows}");
    }
    replicas[0].operate("verify").run().success();
}
