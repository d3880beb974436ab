//! Which proxy serves a URL. `ureq` parses and matches; the variables are chosen as curl does.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::{Proxy, ProxyProtocol};
use zt_core::{Error, Result};

use super::url::Url;

/// `variable` looks up the environment.
pub(super) fn choose(
    url: &Url,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>> {
    let first = |names: &[&'static str]| {
        names
            .iter()
            .find_map(|&name| Some((name, variable(name).filter(|value| !value.is_empty())?)))
    };
    // Under CGI a request can set HTTP_PROXY, so only its lower-case form counts.
    let by_scheme: &[_] =
        if url.is_secure() { &["https_proxy", "HTTPS_PROXY"] } else { &["http_proxy"] };
    let Some((name, proxy)) = first(by_scheme).or_else(|| first(&["all_proxy", "ALL_PROXY"]))
    else {
        return Ok(None);
    };
    if first(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, exempt)| is_exempt(url, &exempt)) {
        return Ok(None);
    }
    let unusable =
        |_| Error::invalid(format!("{name} is not the URL of an HTTP, HTTPS or SOCKS proxy"));
    Proxy::new(proxy.trim()).map(Some).map_err(unusable)
}

fn is_exempt(url: &Url, list: &str) -> bool {
    let mut items = list.split([',', ' ', '\t']).filter(|item| !item.is_empty());
    let address = |text: &str| text.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    if let Some(host) = url.uri.host().and_then(address) {
        let holds = |item: &str| item.parse::<IpNet>().is_ok_and(|network| network.contains(&host));
        return items.any(|item| item == "*" || address(item) == Some(host) || holds(item));
    }
    // For curl a name stands for its subdomains too, and `ureq` has a pattern for each.
    let mut rules = Proxy::builder(ProxyProtocol::Http);
    for name in items.map(|item| item.trim_matches('.')) {
        rules = rules.no_proxy(name).no_proxy(&format!(".{name}"));
    }
    rules.build().is_ok_and(|rules| rules.is_no_proxy(&url.uri))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let variable =
            |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Ok(choose(&Url::parse(url)?, variable)?.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn the_scheme_chooses_the_variable() -> Result<()> {
        let variables =
            [("HTTPS_PROXY", "secure:1"), ("HTTP_PROXY", "cgi:1"), ("ALL_PROXY", "socks5h://any")];
        assert_eq!(proxy("https://a.test/", &variables)?.as_deref(), Some("secure"));
        assert_eq!(proxy("http://a.test/", &variables)?.as_deref(), Some("any"));
        assert_eq!(
            proxy("https://a.test/", &[("http_proxy", "plain"), ("https_proxy", "")])?,
            None
        );
        assert!(proxy("http://a.test/", &[("http_proxy", "gopher://a")]).is_err());
        Ok(())
    }

    #[test]
    fn no_proxy_has_spaces_subdomains_and_networks() -> Result<()> {
        let variables = [("all_proxy", "any"), ("NO_PROXY", "a.test , .b.test,192.0.2.0/25 ::1")];
        for host in ["a.test", "x.A.test:8080", "b.test", "x.b.test", "192.0.2.7", "[::1]"] {
            assert_eq!(proxy(&format!("http://{host}/"), &variables)?, None, "{host}");
        }
        for host in ["nota.test", "a.test.example", "192.0.2.200"] {
            assert!(proxy(&format!("http://{host}/"), &variables)?.is_some(), "{host}");
        }
        assert_eq!(proxy("http://c.test/", &[("all_proxy", "any"), ("no_proxy", "*")])?, None);
        Ok(())
    }
}
