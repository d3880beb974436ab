//! Files that name others, which lie beside their URL.

use std::sync::{Arc, Mutex};

use zt::{Entry, OpenOptions, SaveOptions};

use super::array;
use super::server::{Server, response};

/// Serves an index and one of its shards to whoever has the token, and keeps each request's target.
fn model(weight_map: &str) -> (Server, Arc<Mutex<Vec<String>>>) {
    let index = format!(r#"{{"metadata": {{}}, "weight_map": {weight_map}}}"#);
    let shard =
        SaveOptions::new().format("safetensors").encode(Entry::from_tensor("w", array())).unwrap();
    let targets = Arc::new(Mutex::new(Vec::new()));
    let asked = targets.clone();
    let server = Server::start(move |request| {
        asked.lock().unwrap().push(request.target.clone());
        match (&*request.target, request.header("X-Token")) {
            (_, None) => response(401, "", b""),
            ("/m/model.safetensors.index.json?key=secret", _) => {
                request.partial(index.as_bytes(), "")
            }
            ("/m/part%20%231%3F.safetensors?key=secret", _) => request.partial(&shard, ""),
            _ => response(404, "", b""),
        }
    });
    (server, targets)
}

fn open(server: &Server) -> zt::Result<zt::Archive> {
    OpenOptions::new()
        .header("X-Token", "1")
        .open(server.url("m/model.safetensors.index.json?key=secret"))
}

#[test]
fn a_shard_is_fetched_only_when_it_is_read() {
    let (server, targets) = model(r#"{"w": "part #1?.safetensors", "b": "absent.safetensors"}"#);
    let archive = open(&server).unwrap();
    assert_eq!((archive.entries().len(), server.requests()), (2, 1));
    assert_eq!(archive.entry("w").unwrap().read().unwrap(), array());
    assert!(!targets.lock().unwrap().iter().any(|target| target.contains("absent")));

    let error = archive.entry("b").unwrap().read().unwrap_err().to_string();
    assert!(
        error.contains("absent.safetensors") && error.contains("404") && !error.contains("secret"),
        "{error}"
    );
}

#[test]
fn a_name_cannot_leave_the_folder() {
    for name in ["../a.safetensors", "/a.safetensors", "%2e%2e/a.safetensors"] {
        let (server, targets) = model(&format!(r#"{{"w": "{name}"}}"#));
        assert!(open(&server).and_then(|archive| archive.entry("w")?.read()).is_err());
        let is_inside = |target: &String| {
            target.starts_with("/m/model.") || target.starts_with("/m/%252e%252e/")
        };
        assert!(targets.lock().unwrap().iter().all(is_inside), "{name}");
    }
}
