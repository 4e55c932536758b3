//! A web server on this machine, which serves a folder and misbehaves as a path's first name tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

pub struct Server {
    pub url: String,
    /// Each request's path, and the first byte that it asked for.
    pub requests: Arc<Mutex<Vec<(String, usize)>>>,
}

impl Server {
    pub fn of(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let folder = folder.clone();
                let requests = Arc::clone(&requests);
                thread::spawn(move || answer(connection, &folder, &requests));
            }
        });
        server
    }
}

fn answer(
    mut connection: TcpStream,
    folder: &Path,
    requests: &Mutex<Vec<(String, usize)>>,
) -> io::Result<()> {
    let lines = BufReader::new(connection.try_clone()?).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let [_, path, ..] = head[0].split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
    let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
    let first = range.map_or(0, |(first, _)| first.parse().unwrap());
    requests.lock().unwrap().push((path.into(), first));

    // A proxy is given the whole link.
    let path = path.strip_prefix("http://").unwrap_or(path);
    let [_, mode, name] = path.splitn(3, '/').collect::<Vec<_>>()[..] else { return Ok(()) };
    let mut send = |head: String, body: &[u8]| {
        connection.write_all(format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").as_bytes())?;
        connection.write_all(body)
    };
    let Ok(bytes) = fs::read(folder.join(name)) else { return send("404 Not Found".into(), &[]) };
    let length = bytes.len() + if mode == "overstates" { 1_000 } else { 0 };
    let range = if mode == "no-ranges" { None } else { range };
    let first = if range.is_some() { first } else { 0 };
    let end = range.and_then(|(_, last)| last.parse().ok()).map_or(length, |last: usize| last + 1);
    match mode {
        "redirects" => return send(format!("302 Found\r\nLocation: /plain/{name}"), &[]),
        "loops" => return send(format!("302 Found\r\nLocation: /loops/{name}"), &[]),
        _ if first >= bytes.len() => return send("416 Range Not Satisfiable".into(), &[]),
        _ => {}
    }

    let end = if mode == "understates" && range.is_none() { end / 2 } else { end };
    let end = if mode == "trickles" && range.is_some() { end.min(first + length / 4) } else { end };
    let mut head = match range {
        Some(_) if mode == "trickles" => {
            format!("206 Partial Content\r\nContent-Range: bytes {first}-{}/*", end - 1)
        }
        Some(_) => {
            format!("206 Partial Content\r\nContent-Range: bytes {first}-{}/{length}", end - 1)
        }
        None => "200 OK".into(),
    };
    head += &format!(
        "\r\nContent-Length: {}\r\nAccept-Ranges: bytes\r\nETag: \"{}\"",
        end - first,
        bytes.len()
    );
    if mode == "renames" {
        head += "\r\nContent-Disposition: attachment; filename=\"../../.evil.sh\"";
    }
    let body = &bytes[first..end.min(bytes.len())];
    let earlier = requests.lock().unwrap().len();
    let is_broken = matches!(mode, "stalls" | "drops" | "trickles")
        || (mode == "no-ranges" && earlier < 3)
        || folder.join("down").exists();
    let share = if folder.join("down").exists() {
        (bytes.len() / 2).saturating_sub(first)
    } else {
        bytes.len() / 3 + 1
    };
    send(head, if is_broken { &body[..share.min(body.len())] } else { body })?;
    if mode == "stalls" {
        connection.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}
