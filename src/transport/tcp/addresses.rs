//! Where this process listens, and in which order it tries a peer's addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::{fs, io};

use ipnet::IpNet;
use rustix::net::{self, AddressFamily, SocketFlags, SocketType};
use serde::{Deserialize, Serialize};

use crate::mca::params;

/// So many fit in a port's name.
const MOST: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct Addresses {
    /// Equal for processes that share a loopback interface.
    stack: u64,
    port: u16,
    /// Each with the length of its network's prefix.
    ips: Vec<(IpAddr, u8)>,
}

/// Whether a list of interface names and networks, such as `eth0,10.1.0.0/16`, has this one.
fn lists(list: &str, name: &str, ip: IpAddr) -> bool {
    list.split(',').map(str::trim).any(|it| it == name || it.parse().is_ok_and(|network: IpNet| network.contains(&ip)))
}

fn choose(mut interfaces: Vec<(String, IpAddr, u8)>, include: &str, exclude: &str) -> Vec<(IpAddr, u8)> {
    // Scripts name interfaces that this host has not.
    if interfaces.iter().any(|(name, ip, _)| lists(include, name, *ip)) {
        interfaces.retain(|(name, ip, _)| lists(include, name, *ip));
    }
    interfaces.retain(|(name, ip, _)| !lists(exclude, name, *ip));
    interfaces.sort_by_key(|(_, ip, _)| ip.is_ipv6());
    interfaces.into_iter().filter(|(_, ip, _)| !ip.is_loopback()).map(|(_, ip, bits)| (ip, bits)).take(MOST).collect()
}

fn listen_at(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = socket_for(address)?;
    if address.is_ipv6() {
        net::sockopt::set_ipv6_v6only(&socket, false)?;
    }
    net::bind(&socket, &address)?;
    net::listen(&socket, i32::MAX)?;
    Ok(socket.into())
}

pub fn socket_for(address: SocketAddr) -> io::Result<std::os::fd::OwnedFd> {
    let family = if address.is_ipv6() { AddressFamily::INET6 } else { AddressFamily::INET };
    Ok(net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)?)
}

pub fn listen() -> io::Result<(TcpListener, Addresses)> {
    let usable = if_addrs::get_if_addrs()?.into_iter().filter(|it| !(it.ip().is_ipv6() && it.is_link_local()));
    let interfaces = usable.map(|it| match it.addr {
        if_addrs::IfAddr::V4(address) => (it.name, address.ip.into(), address.prefixlen),
        if_addrs::IfAddr::V6(address) => (it.name, address.ip.into(), address.prefixlen),
    });
    let ips = choose(interfaces.collect(), &params::TCP_INCLUDE.text(), &params::TCP_EXCLUDE.text());
    let ip: IpAddr = match ips.last() {
        None => Ipv4Addr::LOCALHOST.into(),
        Some((IpAddr::V4(_), _)) => Ipv4Addr::UNSPECIFIED.into(),
        Some((IpAddr::V6(_), _)) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let first = params::TCP_FIRST_PORT.number();
    let mut ports = (first..first.saturating_add(params::TCP_PORTS.number())).map_while(|port| port.try_into().ok());
    let is_taken = |outcome: &io::Result<_>| outcome.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::AddrInUse);
    let listener = ports.find_map(|port| Some(listen_at(SocketAddr::new(ip, port))).filter(|it| !is_taken(it)));
    let listener = listener.ok_or_else(|| io::Error::other(format!("no port from {first} on is free")))??;

    let stack = (fs::read("/proc/sys/kernel/random/boot_id")?, fs::read_link("/proc/self/ns/net")?);
    let port = listener.local_addr()?.port();
    Ok((listener, Addresses { stack: crate::sys::digest(stack), port, ips }))
}

impl Addresses {
    /// The best first: those on a network of ours. One that we have too, as a bridge's may be, would lead back here.
    pub fn routes_to(&self, peer: &Self) -> Vec<SocketAddr> {
        if self.stack == peer.stack {
            return vec![(Ipv4Addr::LOCALHOST, peer.port).into()];
        }
        let is_near = |ip| self.ips.iter().any(|&(ours, bits)| IpNet::new(ours, bits).is_ok_and(|it| it.contains(&ip)));
        let is_elsewhere = |ip: &IpAddr| self.ips.iter().all(|(ours, _)| ours != ip);
        let mut ips: Vec<_> = peer.ips.iter().map(|&(ip, _)| ip).filter(is_elsewhere).collect();
        ips.sort_by_key(|&ip| !is_near(ip));
        ips.into_iter().map(|ip| SocketAddr::new(ip, peer.port)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(stack: u64, eth0: &str, include: &str, exclude: &str) -> Addresses {
        let all = [("lo", "127.0.0.1/8"), ("ib0", &format!("fd00::{stack}/64")), ("docker0", "172.17.0.1/16")];
        let far = format!("192.168.{stack}.1/24");
        let interfaces = all.into_iter().chain([("wan", far.as_str()), ("eth0", eth0)]);
        let parsed =
            interfaces.map(|(name, net)| net.parse().map(|it: IpNet| (name.into(), it.addr(), it.prefix_len())));
        Addresses { stack, port: 7, ips: choose(parsed.map(Result::unwrap).collect(), include, exclude) }
    }

    #[test]
    fn routes_prefer_a_common_network_and_heed_the_lists() {
        let routes = |include, exclude| {
            let [ours, theirs] = [(1, "10.0.0.1/24"), (2, "10.0.0.2/24")].map(|it| host(it.0, it.1, include, exclude));
            format!("{:?}", ours.routes_to(&theirs))
        };
        assert_eq!(routes("", ""), "[10.0.0.2:7, [fd00::2]:7, 192.168.2.1:7]");
        assert_eq!(routes("absent0", ""), routes("", ""));
        assert_eq!(routes("ib0, 192.168.0.0/16", ""), "[[fd00::2]:7, 192.168.2.1:7]");
        assert_eq!(routes("", "eth0,fd00::/8"), "[192.168.2.1:7]");
        assert_eq!(routes("lo", ""), "[]");
    }
}
