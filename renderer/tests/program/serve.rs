//! `serve`: its stream, its gate and its page, all on loopback.

use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use framecast::Image;
use serde_json::{Value, json};
use tungstenite::protocol::Role;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{Message, WebSocket};

use crate::containers::scratch_with_store;
use crate::launch::{REPOSITORY, Scratch, descendants, signal, succeed};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// The key, and the answer that is expected to it, are the example in RFC 6455.
fn handshake(path: &str, token: &str, host: &str, origin: &str) -> String {
    format!(
        "GET {path}?token={token} HTTP/1.1\r\nHost: {host}\r\n{origin}\
         Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
         Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"
    )
}

struct Served {
    job: Child,
    url: String,
    address: String,
    token: String,
}

impl Served {
    fn start(scratch: &Scratch, ranks: u32, flags: &str) -> Self {
        Self::of_volume(scratch, ranks, "knot.nrrd", flags)
    }

    fn of_volume(scratch: &Scratch, ranks: u32, volume: &str, flags: &str) -> Self {
        let plain = scratch.command(ranks, &format!("serve {volume} {flags}"));
        // A job in the background inherits an ignored SIGINT, which a terminal's does not.
        let mut command = Command::new("env");
        command.arg("--default-signal=INT").arg(plain.get_program()).args(plain.get_args());
        command.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(scratch.path("")).stdin(Stdio::null()).stdout(Stdio::piped());
        let (mut job, mut line) = (command.spawn().unwrap(), String::new());
        BufReader::new(job.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        // Where the tests run in a batch job, the line names a file.
        let url = std::fs::read_to_string(line.trim()).unwrap_or(line).trim().to_owned();
        let (address, token) = url.trim_start_matches("http://").split_once("/?token=").unwrap();
        let served = Self { job, address: address.into(), token: token.into(), url };
        assert!(served.address.starts_with("127.0.0.1:"), "{}", served.url);
        served
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// The whole answer to these bytes.
    fn ask(&self, request: &str) -> String {
        let (mut stream, mut answer) = (self.connect(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    fn viewer(&self) -> Viewer {
        let (mut stream, mut head, own) = (self.connect(), Vec::new(), &self.address);
        let request = handshake("/stream", &self.token, own, &format!("Origin: http://{own}\r\n"));
        stream.write_all(request.as_bytes()).unwrap();
        while !head.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            stream.read_exact(&mut byte).unwrap();
            head.extend(byte);
        }
        assert!(String::from_utf8_lossy(&head).contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="));
        Viewer { socket: WebSocket::from_raw_socket(stream, Role::Client, None), inputs: 0 }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        // A killed mpirun would leave its ranks behind.
        if self.job.try_wait().unwrap().is_none() {
            signal("TERM", self.job.id());
            self.job.wait().unwrap();
        }
    }
}

struct Viewer {
    socket: WebSocket<TcpStream>,
    inputs: u64,
}

impl Viewer {
    fn change(&mut self, change: Value) {
        self.socket.send(Message::text(change.to_string())).unwrap();
        self.inputs += 1;
    }

    /// Heartbeats hold off the socket's own timeout for ever.
    fn read_by(&mut self, deadline: Instant) -> Message {
        assert!(Instant::now() < deadline, "the message never came");
        self.socket.read().unwrap()
    }

    /// The first report that is `wanted`, with its picture's file.
    fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> (Value, Vec<u8>) {
        let (deadline, mut report) = (Instant::now() + PATIENCE, Value::Null);
        loop {
            match self.read_by(deadline) {
                Message::Text(text) => report = serde_json::from_str(&text).unwrap(),
                Message::Binary(file) => {
                    self.socket.send(Message::text("\"next\"")).unwrap();
                    if wanted(&report) {
                        return (report, file.to_vec());
                    }
                }
                _ => {}
            }
        }
    }

    /// The report and the RGB bytes of the exact picture that shows every change so far.
    fn settled(&mut self, scratch: &Scratch) -> (Value, Vec<u8>) {
        let inputs = self.inputs;
        let (report, file) = self.until(|r| r["inputs"] == inputs && r["exact"] == true);
        let number = |value: &Value| value.as_u64().unwrap() as usize;
        let image: Image = report["frame"]["view"]["image"].as_str().unwrap().parse().unwrap();
        let width = image.width() as usize;
        let first = number(&report["corner"][1]) * width + number(&report["corner"][0]);
        let part = png::Decoder::new(Cursor::new(&file)).read_header_info().unwrap().width;
        scratch.write("part.png", file);
        let mut whole = vec![0; 3 * image.pixels() as usize];
        for (y, row) in scratch.picture("part.png").chunks(3 * part as usize).enumerate() {
            whole[3 * (first + y * width)..][..row.len()].copy_from_slice(row);
        }
        (report, whole)
    }

    fn closing(&mut self) -> (CloseCode, String) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Message::Close(Some(why)) = self.read_by(deadline) {
                return (why.code, why.reason.to_string());
            }
        }
    }
}

fn frame_number(report: &Value) -> u64 {
    report["frame"]["number"].as_u64().unwrap()
}

#[test]
fn after_each_change_four_ranks_stream_the_picture_that_render_draws_alone() {
    let scratch = Scratch::new();
    let served = Served::start(&scratch, 4, "--image 96x80 --zoom 1.25 --sparse");
    let mut viewer = served.viewer();
    for (changes, flags) in [
        (json!([]), "--image 96x80 --zoom 1.25"),
        (
            json!([{"turn": [50, 10]}, {"turn": [-80, 15]}, {"zoom": 1.2}, {"tint": true},
                   {"image": "1x1"}, {"scheme": "naive"}, {"image": "131x97"}, {"tint": false}]),
            "--image 131x97 --zoom 1.5 --azimuth -30 --elevation 25",
        ),
        (
            json!([{"transfer": "fog"}, {"scheme": "direct-send"}, "reset", {"turn": [0, 200]}]),
            "--image 131x97 --zoom 1.25 --elevation 90 --transfer fog",
        ),
        // This one spans other values than the volume's.
        (
            json!([{"transfer": "ct-bone"}, "reset"]),
            "--image 131x97 --zoom 1.25 --transfer ct-bone",
        ),
    ] {
        for (index, change) in changes.as_array().unwrap().iter().enumerate() {
            // Each gets a frame of its own.
            if index > 0 {
                let inputs = viewer.inputs;
                viewer.until(|report| report["inputs"] == inputs);
            }
            viewer.change(change.clone());
        }
        let (report, found) = viewer.settled(&scratch);
        scratch.run(0, &format!("render knot.nrrd {flags} -o expected.png"));
        let expected = scratch.picture("expected.png");
        assert!(expected.iter().any(|channel| *channel > 40), "{flags} shows nothing");
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(&expected).all(|(a, b)| a.abs_diff(*b) <= 2), "{flags}");
        let ranks = report["frame"]["ranks"].as_array().unwrap();
        assert_eq!(ranks.len(), 4);
        assert!(ranks.iter().all(|times| times["render_ms"].as_f64().unwrap() > 0.0));
    }
}

#[test]
fn a_store_is_served_as_its_voxels_are_drawn() {
    let scratch = scratch_with_store();
    let served = Served::of_volume(&scratch, 3, "cells.zarr", "--channel 1 --image 64x64");
    let mut viewer = served.viewer();
    viewer.change(json!({"transfer": "fog"}));
    let (_, found) = viewer.settled(&scratch);
    scratch.run(0, "render knot_64x56x48_uint8.raw --image 64x64 --transfer fog -o expected.png");
    let expected = scratch.picture("expected.png");
    assert!(expected.iter().any(|channel| *channel > 40));
    assert!(found.iter().zip(&expected).all(|(a, b)| a.abs_diff(*b) <= 2));
}

#[test]
fn a_tinted_brick_has_the_colour_that_the_page_gives_its_rank() {
    let scratch = Scratch::new();
    let served = Served::start(&scratch, 2, "--image 96x96 --transfer fog --zoom 1.5");
    let mut viewer = served.viewer();
    let hello: Value =
        serde_json::from_str(viewer.socket.read().unwrap().to_text().unwrap()).unwrap();
    viewer.change(json!({"tint": true}));
    let (_, picture) = viewer.settled(&scratch);
    // The first cut is across x, and the camera looks along it: each half of the image is a rank's.
    let mut sums = [[0.0; 3]; 2];
    for (at, channel) in picture.iter().enumerate() {
        sums[at / 3 % 96 / 48][at % 3] += f64::from(*channel);
    }
    let hues = sums.map(|sum| sum.map(|part| part / sum.into_iter().fold(0.0, f64::max)));
    for (rank, hue) in hues.iter().enumerate() {
        let colour = hello["hello"]["ranks"][rank]["colour"].as_array().unwrap();
        let is_near = |(a, b): (&f64, &Value)| (a - b.as_f64().unwrap()).abs() < 0.05;
        assert!(hue.iter().zip(colour).all(is_near), "{hue:?} is not {colour:?}");
    }
    assert!((hues[0][0] - hues[1][0]).abs() > 0.5, "{hues:?}");
}

#[test]
fn a_wrong_token_host_or_origin_gets_one_line_and_no_more() {
    let scratch = Scratch::new();
    let served = Served::start(&scratch, 0, "--image 32x32");
    let (own, token) = (served.address.as_str(), served.token.as_str());
    assert!(token.len() == 32 && token != Served::start(&scratch, 0, "--image 1x1").token);
    let get = |path: &str, token: &str, host: &str, origin: &str| {
        served.ask(&handshake(path, token, host, origin))
    };
    let origin = |host: &str| format!("Origin: http://{host}\r\n");
    for path in ["/", "/operator.js", "/operator.css", "/stream"] {
        for (answer, cause) in [
            (get(path, "", own, &origin(own)), "token"),
            (get(path, &token[1..], own, &origin(own)), "token"),
            (get(path, &"0".repeat(32), own, &origin(own)), "token"),
            (get(path, token, "site.example", &origin("site.example")), "name"),
            (get(path, token, own, &origin("site.example")), "another site"),
            (get(path, token, own, &origin("127.0.0.1:1")), "another site"),
            (get(path, token, own, "Origin: null\r\n"), "another site"),
        ] {
            let (head, body) = answer.split_once("\r\n\r\n").unwrap();
            assert!(head.starts_with("HTTP/1.1 403") && !answer.contains(token), "{answer}");
            assert!(body.lines().count() == 1 && body.contains(cause), "{path}: {body}");
        }
    }
    assert!(get("/stream", token, own, "").starts_with("HTTP/1.1 403"));
    assert!(get("/", token, "localhost:9000", "").contains("<canvas"), "a tunnel's own port");
    let keyless = handshake("/stream", token, own, &origin(own)).replace("-Key", "-Other");
    assert!(served.ask(&keyless).starts_with("HTTP/1.1 400"));
    assert!(served.ask("POST / HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 501"));
    assert!(get("/../knot.nrrd", token, own, "").starts_with("HTTP/1.1 404"));
    for request in ["\0\0\0\r\n\r\n".to_owned(), format!("GET /{}", "a".repeat(40_000))] {
        assert!(served.ask(&request).starts_with("HTTP/1.1 400"));
    }
}

#[test]
fn a_bad_message_closes_its_own_connection_and_changes_nothing() {
    let scratch = Scratch::new();
    let served = Served::start(&scratch, 0, "--image 48x48");
    let mut bystander = served.viewer();
    let (before, _) = bystander.settled(&scratch);
    let text = |text: &str| Message::text(text.to_owned());
    for (message, code, cause) in [
        (text("{\"turn\": [1,"), CloseCode::Policy, "EOF"),
        (text("{\"turn\": [1e999, 0]}"), CloseCode::Policy, "out of range"),
        (text("{\"zoom\": -1}"), CloseCode::Policy, "above 0"),
        (text("{\"image\": \"4097x1\"}"), CloseCode::Policy, "4096 pixels a side"),
        (text("{\"image\": \"0x5\"}"), CloseCode::Policy, "width"),
        (text("{\"scheme\": \"best\"}"), CloseCode::Policy, "not a scheme"),
        (text("{\"transfer\": \"knot.nrrd\"}"), CloseCode::Policy, "no such transfer"),
        (text(&format!("\"{}\"", "é".repeat(500))), CloseCode::Policy, "unknown variant"),
        (Message::binary(vec![1, 2, 3]), CloseCode::Unsupported, "JSON"),
        (text(&format!("\"reset\"{}", " ".repeat(100_000))), CloseCode::Size, "4096 bytes"),
    ] {
        let mut viewer = served.viewer();
        viewer.socket.send(message).unwrap();
        let closing = viewer.closing();
        assert!(closing.0 == code && closing.1.contains(cause), "{cause}: {closing:?}");
    }
    let mut viewer = served.viewer();
    viewer.socket.get_mut().write_all(&[0xFF, 0x80, 0, 0, 0, 0]).unwrap();
    assert_eq!(viewer.closing().0, CloseCode::Protocol);

    bystander.change(json!({"turn": [0, 0]}));
    let (after, _) = bystander.settled(&scratch);
    assert_eq!(after["frame"]["view"], before["frame"]["view"]);
    assert_eq!([&before, &after].map(frame_number), [1, 2], "a frame was drawn for nothing");
}

#[test]
fn viewers_that_lag_never_read_or_vanish_hold_up_nobody() {
    let scratch = Scratch::new();
    let served = Served::start(&scratch, 2, "--image 384x384 --zoom 2.5 --step 8");
    let [mut quick, mut deaf, vanishing] = [(); 3].map(|()| served.viewer());
    let _silent = served.connect();
    quick.change(json!({"orbit": true}));
    quick.until(|report| frame_number(report) > 3);
    drop(vanishing);
    // The deaf one asks for every picture, until they are more than its socket's buffers hold.
    let mut bytes = 0;
    while bytes < 5 << 20 {
        // This fails once the server has given up on it, which a slow machine may reach.
        let _ = deaf.socket.send(Message::text("\"next\""));
        bytes += quick.until(|_| true).1.len();
    }
    let mut lagging = served.viewer();
    // Once it is greeted it has its place, and would be queued every picture from here on.
    lagging.socket.read().unwrap();
    let newest = (0..20).map(|_| frame_number(&quick.until(|_| true).0)).max().unwrap();
    let numbers = [(); 3].map(|()| frame_number(&lagging.until(|_| true).0));
    assert!(numbers[2] >= newest, "{numbers:?} after {newest}");
}

#[test]
fn an_orbit_pauses_while_nobody_watches_and_the_sixty_fifth_viewer_is_told_why_not() {
    let scratch = Scratch::new();
    let served = Served::start(&scratch, 0, "--image 16x16");
    let mut viewers: Vec<Viewer> = (0..64).map(|_| served.viewer()).collect();
    for viewer in &mut viewers {
        viewer.until(|_| true);
    }
    let (code, why) = served.viewer().closing();
    assert!(code == CloseCode::Again && why.contains("64"), "{why}");
    viewers[0].change(json!({"orbit": true}));
    viewers[0].until(|report| frame_number(report) > 5);
    drop(viewers);
    // A thread that draws or encodes is switched in, and one that sleeps never is.
    let switches = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", served.job.id())).unwrap();
        status.lines().filter(|line| line.contains("ctxt_switches")).collect::<String>()
    };
    let falls_asleep = (0..200).any(|_| {
        let before = switches();
        std::thread::sleep(Duration::from_millis(500));
        !before.is_empty() && switches() == before
    });
    assert!(falls_asleep);
    let mut viewer = served.viewer();
    let last = frame_number(&viewer.until(|_| true).0);
    viewer.until(|report| frame_number(report) > last + 5);
}

#[test]
fn ctrl_c_ends_every_rank_whether_it_draws_or_sleeps() {
    for (ranks, orbit) in [(0, true), (4, true), (4, false)] {
        let scratch = Scratch::new();
        let mut served = Served::start(&scratch, ranks, "--image 64x64");
        let mut viewer = served.viewer();
        viewer.change(json!({"orbit": orbit}));
        viewer.until(|report| report["inputs"] == 1 && report["exact"] == !orbit);
        let processes = descendants(served.job.id());
        assert_eq!(processes.len(), ranks as usize);
        signal("INT", served.job.id());
        let runs = |process: &u32| std::fs::read_link(format!("/proc/{process}/exe")).is_ok();
        let has_ended = (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            served.job.try_wait().unwrap().is_some() && !processes.iter().any(runs)
        });
        assert!(has_ended, "{ranks} ranks");
    }
}

#[test]
fn a_taken_port_and_too_large_an_image_are_refused_once() {
    let (scratch, taken) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    for (flags, cause) in [
        (format!("--listen {port}"), format!("cannot listen on 127.0.0.1:{port}")),
        ("--image 5000x100".into(), "limit of 4096 pixels a side".into()),
    ] {
        let printed = scratch.refuse(2, &format!("serve knot.nrrd {flags}"));
        assert_eq!(printed.matches(&cause).count(), 1, "{printed}");
    }
}

#[test]
#[ignore = "needs Chromium and Playwright: scripts/test"]
fn with_python_chromium_steers_four_ranks_through_the_page() {
    let scratch = Scratch::new();
    let served = Served::start(&scratch, 4, "--image 200x160 --zoom 1.5");
    scratch.run(0, "render knot.nrrd --image 200x160 --zoom 1.5 -o expected.png");
    scratch.write("expected.rgb", scratch.picture("expected.png"));
    let mut python = Command::new(std::env::var("FRAMECAST_PYTHON").unwrap());
    python.arg(Path::new(REPOSITORY).join("renderer/tests/drive_page.py"));
    let rank = *descendants(served.job.id()).last().unwrap();
    succeed(python.arg(&served.url).arg(scratch.path("expected.rgb")).arg(rank.to_string()));
}
