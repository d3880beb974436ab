//! Headers and passwords reach the server that they are for, and nothing else.

use zt::{ErrorKind, OpenOptions, Result, Tensor};

use super::server::response;
use super::{array, serving};

fn with_tokens() -> OpenOptions {
    OpenOptions::new().header("Authorization", "Bearer secret").header("X-Api-Key", "secret")
}

fn load(options: &OpenOptions, url: &str) -> Result<Tensor> {
    options.open(url)?.primary()?.read()
}

#[test]
fn headers_follow_a_redirect_within_the_server_but_not_to_another() {
    let store = serving(|request, object| {
        match request.header("Authorization").or(request.header("X-Api-Key")) {
            None => request.partial(object, ""),
            Some(_) => response(400, "", b""),
        }
    });
    let target = store.url("a");
    let hub = serving(move |request, _| {
        match (request.header("Authorization"), request.header("X-Api-Key")) {
            (Some("Bearer secret"), Some("secret")) if request.target == "/a" => {
                response(307, "Location: b\r\n", b"")
            }
            (Some("Bearer secret"), Some("secret")) => {
                response(302, &format!("Location: {target}\r\n"), b"")
            }
            _ => response(401, "", b""),
        }
    });
    assert_eq!(load(&with_tokens(), &hub.url("a")).unwrap(), array());
    assert!(load(&OpenOptions::new(), &hub.url("a")).unwrap_err().message().contains("401"));
}

#[test]
fn a_urls_password_is_decoded_and_stays_with_its_server() {
    let store = serving(|request, object| match request.header("Authorization") {
        None => request.partial(object, ""),
        Some(_) => response(400, "", b""),
    });
    let target = store.url("a");
    let hub = serving(move |request, _| match request.header("Authorization") {
        // The example of RFC 7617: "Aladdin" and "open sesame".
        Some("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==") => {
            response(302, &format!("Location: {target}\r\n"), b"")
        }
        _ => response(401, "", b""),
    });
    let url = hub.url("a").replace("//", "//%41laddin:open%20sesame@");
    assert_eq!(load(&OpenOptions::new(), &url).unwrap(), array());
}

#[test]
fn no_message_shows_a_header() {
    let server = serving(|_, _| response(403, "", b""));
    for (options, kind) in [
        (with_tokens(), ErrorKind::Io),
        (OpenOptions::new().header("Authorization: Bearer secret", ""), ErrorKind::InvalidArgument),
        (
            OpenOptions::new().header("Authorization", "secret\r\nHost: other"),
            ErrorKind::InvalidArgument,
        ),
        (OpenOptions::new().header("range", "secret"), ErrorKind::InvalidArgument),
    ] {
        let error = load(&options, &server.url("a")).unwrap_err();
        assert_eq!(error.kind(), kind);
        assert!(!format!("{error} {error:?} {options:?}").contains("secret"));
    }
    assert_eq!(server.requests(), 1);
}
