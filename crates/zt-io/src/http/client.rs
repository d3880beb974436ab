//! Requests for one URL: their headers, proxies and redirects.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ureq::http::HeaderMap;
use ureq::http::header::{AUTHORIZATION, LOCATION};
use ureq::{Agent, Proxy};
use zt_core::{Context, Error, ErrorKind, Result};

use super::failure::{Failure, Retries, extended};
use super::reply::Reply;
use super::url::Url;
use super::{proxy, transport};

const MAX_REDIRECTS: usize = 10;

/// Reading a redirect's text keeps its connection, which is not worth more than this.
const MAX_REDIRECT_BODY: u64 = 16 << 10;

/// What a file and its siblings share.
pub(super) struct Session {
    timeout: Duration,
    retries: u32,
    headers: HeaderMap,
    context: Context,
    /// One for each proxy, with the process that made it: a forked child must not share its
    /// parent's connections.
    agents: Mutex<Vec<(u32, Option<Proxy>, Agent)>>,
}

impl Session {
    pub(super) fn new(
        timeout: Duration,
        retries: u32,
        headers: HeaderMap,
        context: &Context,
    ) -> Self {
        Self { timeout, retries, headers, context: context.clone(), agents: Mutex::default() }
    }

    fn agent(&self, url: &Url) -> Result<Agent> {
        let (process, proxy) =
            (std::process::id(), proxy::choose(url, |name| std::env::var(name).ok())?);
        let mut agents = lock(&self.agents);
        if let Some((.., agent)) = agents.iter().find(|kept| kept.0 == process && kept.1 == proxy) {
            return Ok(agent.clone());
        }
        let agent = transport::new_agent(self.timeout, proxy.clone(), &self.context);
        agents.push((process, proxy, agent.clone()));
        Ok(agent)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Client {
    session: Arc<Session>,
    url: Url,
    /// Where the redirects last led. Hubs count the requests to the first URL against a quota.
    target: Mutex<Option<Url>>,
}

impl Client {
    pub(super) fn new(session: Arc<Session>, url: Url) -> Self {
        Self { session, url, target: Mutex::default() }
    }

    pub(super) fn context(&self) -> &Context {
        &self.session.context
    }

    pub(super) fn retries(&self) -> Retries<'_> {
        Retries::new(self.session.retries, self.context())
    }

    /// Hands the reply of [`request`](Self::request) to `receive`, again if either fails in passing.
    pub(super) fn get<T>(
        &self,
        range: Option<&str>,
        mut receive: impl FnMut(Reply) -> Result<T, Failure>,
    ) -> Result<T> {
        let mut retries = self.retries();
        loop {
            match self.request(range).and_then(&mut receive) {
                Ok(result) => return Ok(result),
                Err(failure) => retries.pause(failure)?,
            }
        }
    }

    /// Asks once for `range`, such as `0-99`, or for everything. The reply is a 200, or for a
    /// range a 206 or 416.
    pub(super) fn request(&self, range: Option<&str>) -> Result<Reply, Failure> {
        let kept = lock(&self.target).clone();
        if let Some(target) = kept {
            // Services tell that a link has expired in many ways, and a mirror may just be gone.
            match self.follow(target, range) {
                Err(Failure::Final(error)) if error.kind() == ErrorKind::Io => {
                    *lock(&self.target) = None
                }
                Err(failure @ Failure::Passing(_, None)) => {
                    *lock(&self.target) = None;
                    return Err(failure);
                }
                outcome => return outcome,
            }
        }
        self.follow(self.url.clone(), range)
    }

    fn follow(&self, mut url: Url, range: Option<&str>) -> Result<Reply, Failure> {
        let failed = |message| Error::new(ErrorKind::Io, message);
        for redirects in 0..=MAX_REDIRECTS {
            let reply = self.send(&url, range)?;
            match (reply.status().as_u16(), range) {
                (200, _) | (206 | 416, Some(_)) => {
                    if redirects > 0 {
                        *lock(&self.target) = Some(url);
                    }
                    return Ok(reply);
                }
                (301 | 302 | 303 | 307 | 308, _) => {
                    let next = reply
                        .0
                        .headers()
                        .get(LOCATION)
                        .and_then(|to| url.follow(to.as_bytes()).ok());
                    url = next.ok_or_else(|| failed("the server redirects to no HTTP URL"))?;
                    let mut text = reply.0.into_body().into_reader().take(MAX_REDIRECT_BODY);
                    let _ = io::copy(&mut text, &mut io::sink());
                }
                _ => return Err(Failure::refused(&reply)),
            }
        }
        Err(failed("too many redirects").into())
    }

    /// It is always a GET, since a pre-signed link is signed for one method.
    fn send(&self, url: &Url, range: Option<&str>) -> Result<Reply, Failure> {
        self.context().check_interrupt()?;
        let is_trusted = self.url.trusts(url);
        let mut headers = if is_trusted { self.session.headers.clone() } else { HeaderMap::new() };
        let inherited = self.url.credentials.as_ref().filter(|_| is_trusted);
        if let Some(credentials) = url.credentials.as_ref().or(inherited) {
            headers.entry(AUTHORIZATION).or_insert_with(|| credentials.clone());
        }
        let agent = self.session.agent(url)?;
        let mut request = agent.get(&url.uri).header("Accept-Encoding", "identity");
        for (name, value) in &headers {
            request = request.header(name, value);
        }
        if let Some(range) = range {
            request = request.header("Range", format!("bytes={range}"));
        }
        request.call().map(Reply).map_err(|cause| match Failure::from(cause) {
            Failure::Passing(error, pause) if agent.config().proxy().is_some() => Failure::Passing(
                extended(&error, ", through the proxy that the environment names"),
                pause,
            ),
            failure => failure,
        })
    }
}
