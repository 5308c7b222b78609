//! The thread that speaks HTTP: who may ask, how much, and for how long.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use constant_time_eq::constant_time_eq;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use super::call::{Answer, Call, Claim, Refusal, Request};

pub(super) const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD: usize = 16 << 10;
const MAX_BODY: usize = 64 << 10;
/// For the head of a request, and again for its body.
const TIME_TO_ASK: Duration = Duration::from_secs(5);
/// For the tick that is running.
const TIME_TO_BE_HEARD: Duration = Duration::from_secs(20);
const TIME_FOR_ALL: Duration = Duration::from_secs(120);

const JSON: &str = "application/json";
/// The page runs only its own files, so even markup that got into it could do nothing.
const POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($kind:literal: $($path:literal)*;)*) => {
        &[$($(($path, $kind, include_str!(concat!("page/", $path)))),*),*]
    };
}

const FILES: &[(&str, &str, &str)] = files! {
    "text/html; charset=utf-8": "index.html";
    "image/svg+xml": "icon.svg";
    "text/css": "theme.css" "layout.css" "parts.css" "tables.css" "vendor/uPlot.min.css";
    "text/javascript": "api.js" "charts.js" "editor.js" "entities.js" "format.js" "gestures.js" "inspector.js"
        "legend.js" "main.js" "map.js" "paint.js" "palette.js" "parameters.js" "plots.js" "resources.js"
        "snapshots.js" "store.js" "systems.js" "transport.js" "widgets.js"
        "vendor/lit-html.js" "vendor/uPlot.iife.min.js";
};

type Response = hyper::Response<Full<Bytes>>;

/// The program's end of the server.
pub(super) struct Listener {
    pub(super) url: String,
    pub(super) calls: mpsc::Receiver<Call>,
    has_calls: Arc<AtomicBool>,
    thread: Option<(oneshot::Sender<Infallible>, JoinHandle<io::Result<()>>)>,
}

/// The server's end.
struct Door {
    token: String,
    calls: mpsc::SyncSender<Call>,
    has_calls: Arc<AtomicBool>,
}

impl Listener {
    pub(super) fn open(port: u16) -> io::Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|why| io::Error::other(why.to_string()))?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        socket.set_nonblocking(true)?;
        let url = format!("http://{}/{token}/", socket.local_addr()?);

        let ((sender, calls), has_calls) = (mpsc::sync_channel(MAX_CONNECTIONS), Arc::default());
        let door = Arc::new(Door { token, calls: sender, has_calls: Arc::clone(&has_calls) });
        let ((stop, stopped), (started, start)) = (oneshot::channel(), mpsc::channel());
        // The runtime lives and dies on that thread, since the program may be inside a runtime of its own.
        let serve = move || -> io::Result<()> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let _inside = runtime.enter();
            runtime.spawn(door.accept(TcpListener::from_std(socket)?));
            _ = started.send(());
            _ = runtime.block_on(stopped);
            Ok(())
        };
        let thread = thread::Builder::new().name("explorer".to_owned()).spawn(serve)?;
        if start.recv().is_err() {
            return Err(thread
                .join()
                .ok()
                .and_then(Result::err)
                .unwrap_or(io::ErrorKind::Other.into()));
        }
        Ok(Self { url, calls, has_calls, thread: Some((stop, thread)) })
    }

    #[inline]
    pub(super) fn has_calls(&self) -> bool {
        self.has_calls.load(Relaxed)
    }

    /// The calls that have come, but no more than could have waited, so that a flood holds up no tick.
    pub(super) fn take_calls(&self) -> Vec<Call> {
        self.has_calls.swap(false, AcqRel);
        self.calls.try_iter().take(MAX_CONNECTIONS).collect()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

impl Door {
    async fn accept(self: Arc<Self>, socket: TcpListener) {
        let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(place) = Arc::clone(&room).acquire_owned().await {
            let Ok((stream, _)) = socket.accept().await else {
                // The process is out of files, which may pass.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let door = Arc::clone(&self);
            tokio::spawn(async move {
                let respond = |request| async { Ok::<_, Infallible>(door.respond(request).await) };
                // With one request for each connection, one limit covers a browser that stops reading.
                let connection = http1::Builder::new()
                    .keep_alive(false)
                    .max_buf_size(MAX_HEAD)
                    .timer(TokioTimer::new())
                    .header_read_timeout(TIME_TO_ASK)
                    .serve_connection(TokioIo::new(stream), service_fn(respond));
                _ = timeout(TIME_FOR_ALL, connection).await;
                drop(place);
            });
        }
    }

    async fn respond(&self, request: hyper::Request<Incoming>) -> Response {
        self.route(request).await.unwrap_or_else(|Refusal(status, why)| {
            response(status, JSON, serde_json::json!({ "error": why }).to_string())
        })
    }

    async fn route(&self, request: hyper::Request<Incoming>) -> Result<Response, Refusal> {
        let (head, body) = request.into_parts();
        check_origin(&head.headers)?;
        let path = head.uri.path().trim_start_matches('/');
        let given = path
            .split_once('/')
            .filter(|it| constant_time_eq(it.0.as_bytes(), self.token.as_bytes()));
        let Some((_, path)) = given else {
            let why = "the token is wrong: use the address that the program has printed, up to its last slash";
            return Err(Refusal(StatusCode::FORBIDDEN, why.to_owned()));
        };
        let request = match (head.method, path.strip_prefix("api/")) {
            (Method::GET, None) => return file(if path.is_empty() { "index.html" } else { path }),
            (Method::GET, Some(name)) => Request::get(name, head.uri.query().unwrap_or_default())?,
            (Method::POST, Some(_)) if head.uri.query().is_some() => {
                return Err(Refusal::bad("a POST has its arguments in its body, as JSON"));
            }
            (Method::POST, Some(name)) => Request::post(name, &read(body).await?)?,
            _ => return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "use GET or POST".to_owned())),
        };
        let json = serde_json::to_vec(&self.ask(request).await?).expect("an answer is plain data");
        Ok(response(StatusCode::OK, JSON, json))
    }

    async fn ask(&self, request: Request) -> Answer {
        let busy = || {
            let why = "the program has not come to this request, and will not: it is busy with a tick, or with others";
            Refusal(StatusCode::SERVICE_UNAVAILABLE, why.to_owned())
        };
        let (claim, (reply, mut answer)) = (Claim::default(), oneshot::channel());
        self.calls.try_send(Call { request, claim: claim.clone(), reply }).map_err(|_| busy())?;
        self.has_calls.store(true, Release);
        let answer = match timeout(TIME_TO_BE_HEARD, &mut answer).await {
            Ok(answer) => answer,
            Err(_) if claim.take() => return Err(busy()),
            Err(_) => answer.await,
        };
        answer.map_err(|_| busy())?
    }
}

/// Another site can make a browser send requests here, and by its own DNS even read the answers. It cannot make
/// the browser lie in these headers. Any port will do, since a tunnel has one of its own.
fn check_origin(headers: &HeaderMap) -> Result<(), Refusal> {
    let host = headers.get(header::HOST).and_then(|it| Authority::try_from(it.as_bytes()).ok());
    let host = host.filter(|it| ["127.0.0.1", "localhost", "[::1]"].contains(&it.host()));
    let foreign =
        |name| Refusal(StatusCode::FORBIDDEN, format!("the request has a foreign `{name}`"));
    let own = format!("http://{}", host.ok_or_else(|| foreign("Host"))?);
    headers
        .get_all(header::ORIGIN)
        .iter()
        .all(|it| *it == own)
        .then_some(())
        .ok_or_else(|| foreign("Origin"))
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    match timeout(TIME_TO_ASK, Limited::new(body, MAX_BODY).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(why)) if why.is::<LengthLimitError>() => Err(Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("a body has at most {MAX_BODY} bytes"),
        )),
        Ok(Err(why)) => Err(Refusal::bad(why)),
        Err(_) => {
            Err(Refusal(StatusCode::REQUEST_TIMEOUT, "the body has not come in time".to_owned()))
        }
    }
}

fn file(path: &str) -> Result<Response, Refusal> {
    let found = FILES
        .iter()
        .find(|it| it.0 == path)
        .ok_or_else(|| Refusal::missing("there is no such file"))?;
    Ok(response(StatusCode::OK, found.1, found.2))
}

fn response(status: StatusCode, kind: &str, body: impl Into<Bytes>) -> Response {
    let response = hyper::Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, kind)
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::CONTENT_SECURITY_POLICY, POLICY)
        .header(header::REFERRER_POLICY, "same-origin")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    response.body(Full::new(body.into())).expect("the headers are constants")
}
