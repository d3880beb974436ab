//! Connections that make the interrupt check while they wait.

use std::io;
use std::time::{Duration, Instant};

use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, NextTimeout, RustlsConnector,
    SocksConnector, TcpConnector, Transport,
};
use ureq::{Agent, Proxy};
use zt_core::Context;

/// How long any wait lasts between two interrupt checks.
pub(super) const POLL: Duration = Duration::from_millis(100);

/// The most ranges of one read that are fetched at once.
pub(super) const MAX_CONNECTIONS: usize = 8;

/// A connection cannot be waited for in steps, only begun again. TCP itself sends its first
/// packet again after a second; later tries are longer, for a slow link.
const FIRST_TRY: Duration = Duration::from_secs(1);
const LONGER_TRY: Duration = Duration::from_millis(200);

/// Clocks overflow far beyond this, and nobody waits so long.
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) fn new_agent(timeout: Duration, proxy: Option<Proxy>, context: &Context) -> Agent {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider.into());
    let timeout = Some(timeout.min(MAX_TIMEOUT));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(2 * MAX_CONNECTIONS)
        .max_idle_connections_per_host(MAX_CONNECTIONS)
        .user_agent(concat!("zt/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_send_request(timeout)
        .timeout_recv_response(timeout)
        .timeout_per_read(timeout)
        .build();
    // The check goes beneath TLS, so that it covers the handshake too.
    let connector =
        ().chain(SocksConnector::default())
            .chain(ConnectProxyConnector::default())
            .chain(Dialer(context.clone()))
            .chain(RustlsConnector::default());
    Agent::with_parts(config, connector, DefaultResolver::default())
}

/// Calls `wait` with parts of `timeout`, of the lengths that `step` gives, until it ends otherwise
/// than by timing out.
fn in_steps<T>(
    timeout: NextTimeout,
    context: &Context,
    mut step: impl FnMut() -> Duration,
    mut wait: impl FnMut(NextTimeout) -> Result<T, ureq::Error>,
) -> Result<T, ureq::Error> {
    let limit = timeout.per_read.map_or(*timeout.after, |per_read| *per_read.min(timeout.after));
    let start = Instant::now();
    loop {
        context.check_interrupt().map_err(io::Error::other)?;
        let after = step().min(limit.saturating_sub(start.elapsed())).max(Duration::from_millis(1));
        match wait(NextTimeout { after: after.into(), ..timeout }) {
            Err(ureq::Error::Timeout(_)) if start.elapsed() < limit => {}
            outcome => return outcome,
        }
    }
}

#[derive(Debug)]
struct Dialer(Context);

impl<In: Transport> Connector<In> for Dialer {
    type Out = Watched;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        chained: Option<In>,
    ) -> Result<Option<Watched>, ureq::Error> {
        let watch = |inner| Watched { inner, context: self.0.clone() };
        if let Some(proxied) = chained {
            return Ok(Some(watch(Box::new(proxied))));
        }
        let mut tries = (0..).map(|number| FIRST_TRY + LONGER_TRY * number);
        let step = || tries.next().unwrap_or(FIRST_TRY);
        let socket = in_steps(details.timeout, &self.0, step, |timeout| {
            let details = ConnectionDetails {
                timeout,
                addrs: details.addrs.clone(),
                current_time: details.current_time.clone(),
                run_connector: details.run_connector.clone(),
                register_shutdown: details.register_shutdown.clone(),
                ..*details
            };
            TcpConnector::default().connect(&details, None::<()>)
        })?;
        Ok(socket.map(|socket| watch(Box::new(socket))))
    }
}

#[derive(Debug)]
struct Watched {
    inner: Box<dyn Transport>,
    context: Context,
}

impl Transport for Watched {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.inner.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        in_steps(timeout, &self.context, || POLL, |timeout| self.inner.await_input(timeout))
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}
