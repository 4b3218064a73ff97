/* Sockets. */
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <sys/socket.h>

#include "util/syscall/rules.h"

#define SOCKET_TYPE 0xf

const struct constant address_families[] = {
	VALUE(AF_, UNSPEC),    VALUE(AF_, LOCAL), VALUE(AF_, INET),	  VALUE(AF_, AX25),
	VALUE(AF_, BRIDGE),    VALUE(AF_, INET6), VALUE(AF_, KEY),	  VALUE(AF_, NETLINK),
	VALUE(AF_, PACKET),    VALUE(AF_, RDS),	  VALUE(AF_, PPPOX),	  VALUE(AF_, LLC),
	VALUE(AF_, IB),	       VALUE(AF_, MPLS),  VALUE(AF_, CAN),	  VALUE(AF_, TIPC),
	VALUE(AF_, BLUETOOTH), VALUE(AF_, RXRPC), VALUE(AF_, IEEE802154), VALUE(AF_, ALG),
	VALUE(AF_, NFC),       VALUE(AF_, VSOCK), VALUE(AF_, KCM),	  VALUE(AF_, QIPCRTR),
	VALUE(AF_, SMC),       VALUE(AF_, XDP),	  VALUE(AF_, MCTP),	  { 0 },
};

static const struct constant socket_types[] = {
	FIELD(SOCKET_TYPE, SOCK_, STREAM),
	FIELD(SOCKET_TYPE, SOCK_, DGRAM),
	FIELD(SOCKET_TYPE, SOCK_, RAW),
	FIELD(SOCKET_TYPE, SOCK_, RDM),
	FIELD(SOCKET_TYPE, SOCK_, SEQPACKET),
	FIELD(SOCKET_TYPE, SOCK_, DCCP),
	FIELD(SOCKET_TYPE, SOCK_, PACKET),
	FLAG(SOCK_, CLOEXEC),
	FLAG(SOCK_, NONBLOCK),
	{ 0 },
};

static const struct constant ip_protocols[] = {
	VALUE(IPPROTO_, ICMP),	  VALUE(IPPROTO_, IGMP), VALUE(IPPROTO_, TCP),	  VALUE(IPPROTO_, UDP),
	VALUE(IPPROTO_, IPV6),	  VALUE(IPPROTO_, GRE),	 VALUE(IPPROTO_, ICMPV6), VALUE(IPPROTO_, SCTP),
	VALUE(IPPROTO_, UDPLITE), VALUE(IPPROTO_, RAW),	 VALUE(IPPROTO_, MPTCP),  { 0 },
};

static const struct constant netlink_protocols[] = {
	VALUE(NETLINK_, ROUTE),
	VALUE(NETLINK_, USERSOCK),
	VALUE(NETLINK_, SOCK_DIAG),
	VALUE(NETLINK_, XFRM),
	VALUE(NETLINK_, SELINUX),
	VALUE(NETLINK_, AUDIT),
	VALUE(NETLINK_, CONNECTOR),
	VALUE(NETLINK_, NETFILTER),
	VALUE(NETLINK_, KOBJECT_UEVENT),
	VALUE(NETLINK_, GENERIC),
	VALUE(NETLINK_, RDMA),
	VALUE(NETLINK_, CRYPTO),
	{ 0 },
};

static const struct constant message_flags[] = {
	FLAG(MSG_, OOB),
	FLAG(MSG_, PEEK),
	FLAG(MSG_, DONTROUTE),
	FLAG(MSG_, CTRUNC),
	FLAG(MSG_, TRUNC),
	FLAG(MSG_, DONTWAIT),
	FLAG(MSG_, EOR),
	FLAG(MSG_, WAITALL),
	FLAG(MSG_, CONFIRM),
	FLAG(MSG_, ERRQUEUE),
	FLAG(MSG_, NOSIGNAL),
	FLAG(MSG_, MORE),
	FLAG(MSG_, WAITFORONE),
	FLAG(MSG_, ZEROCOPY),
	FLAG(MSG_, FASTOPEN),
	FLAG(MSG_, CMSG_CLOEXEC),
	{ 0 },
};

static const struct constant directions[] = {
	VALUE(SHUT_, RD),
	VALUE(SHUT_, WR),
	VALUE(SHUT_, RDWR),
	{ 0 },
};

static const struct constant levels[] = {
	VALUE(SOL_, IP),
	VALUE(SOL_, SOCKET),
	VALUE(SOL_, TCP),
	EXACTLY(17, "UDP"),
	VALUE(SOL_, IPV6),
	VALUE(SOL_, ICMPV6),
	VALUE(SOL_, RAW),
	VALUE(SOL_, PACKET),
	VALUE(SOL_, NETLINK),
	VALUE(SOL_, ALG),
	VALUE(SOL_, TLS),
	VALUE(SOL_, XDP),
	{ 0 },
};

static const struct constant socket_options[] = {
	VALUE(SO_, DEBUG),	   VALUE(SO_, REUSEADDR),
	VALUE(SO_, TYPE),	   VALUE(SO_, ERROR),
	VALUE(SO_, DONTROUTE),	   VALUE(SO_, BROADCAST),
	VALUE(SO_, SNDBUF),	   VALUE(SO_, RCVBUF),
	VALUE(SO_, KEEPALIVE),	   VALUE(SO_, OOBINLINE),
	VALUE(SO_, PRIORITY),	   VALUE(SO_, LINGER),
	VALUE(SO_, REUSEPORT),	   VALUE(SO_, PASSCRED),
	VALUE(SO_, PEERCRED),	   VALUE(SO_, RCVLOWAT),
	VALUE(SO_, SNDLOWAT),	   VALUE(SO_, RCVTIMEO),
	VALUE(SO_, SNDTIMEO),	   VALUE(SO_, BINDTODEVICE),
	VALUE(SO_, ATTACH_FILTER), VALUE(SO_, DETACH_FILTER),
	VALUE(SO_, TIMESTAMP),	   VALUE(SO_, ACCEPTCONN),
	VALUE(SO_, PEERSEC),	   VALUE(SO_, SNDBUFFORCE),
	VALUE(SO_, RCVBUFFORCE),   VALUE(SO_, PASSSEC),
	VALUE(SO_, TIMESTAMPNS),   VALUE(SO_, MARK),
	VALUE(SO_, TIMESTAMPING),  VALUE(SO_, PROTOCOL),
	VALUE(SO_, DOMAIN),	   VALUE(SO_, BUSY_POLL),
	VALUE(SO_, INCOMING_CPU),  VALUE(SO_, PEERGROUPS),
	VALUE(SO_, ZEROCOPY),	   { 0 },
};

static const struct constant ip_options[] = {
	VALUE(IP_, TOS),
	VALUE(IP_, TTL),
	VALUE(IP_, HDRINCL),
	VALUE(IP_, OPTIONS),
	VALUE(IP_, PKTINFO),
	VALUE(IP_, MTU_DISCOVER),
	VALUE(IP_, RECVERR),
	VALUE(IP_, RECVTTL),
	VALUE(IP_, RECVTOS),
	VALUE(IP_, MTU),
	VALUE(IP_, FREEBIND),
	VALUE(IP_, TRANSPARENT),
	VALUE(IP_, BIND_ADDRESS_NO_PORT),
	VALUE(IP_, MULTICAST_IF),
	VALUE(IP_, MULTICAST_TTL),
	VALUE(IP_, MULTICAST_LOOP),
	VALUE(IP_, ADD_MEMBERSHIP),
	VALUE(IP_, DROP_MEMBERSHIP),
	{ 0 },
};

static const struct constant ipv6_options[] = {
	VALUE(IPV6_, UNICAST_HOPS),
	VALUE(IPV6_, MULTICAST_IF),
	VALUE(IPV6_, MULTICAST_HOPS),
	VALUE(IPV6_, MULTICAST_LOOP),
	VALUE(IPV6_, JOIN_GROUP),
	VALUE(IPV6_, LEAVE_GROUP),
	VALUE(IPV6_, MTU_DISCOVER),
	VALUE(IPV6_, RECVERR),
	VALUE(IPV6_, V6ONLY),
	VALUE(IPV6_, RECVPKTINFO),
	VALUE(IPV6_, RECVHOPLIMIT),
	VALUE(IPV6_, TCLASS),
	{ 0 },
};

static const struct constant tcp_options[] = {
	VALUE(TCP_, NODELAY),
	VALUE(TCP_, MAXSEG),
	VALUE(TCP_, CORK),
	VALUE(TCP_, KEEPIDLE),
	VALUE(TCP_, KEEPINTVL),
	VALUE(TCP_, KEEPCNT),
	VALUE(TCP_, SYNCNT),
	VALUE(TCP_, LINGER2),
	VALUE(TCP_, DEFER_ACCEPT),
	VALUE(TCP_, WINDOW_CLAMP),
	VALUE(TCP_, INFO),
	VALUE(TCP_, QUICKACK),
	VALUE(TCP_, CONGESTION),
	VALUE(TCP_, USER_TIMEOUT),
	VALUE(TCP_, FASTOPEN),
	VALUE(TCP_, NOTSENT_LOWAT),
	VALUE(TCP_, FASTOPEN_CONNECT),
	VALUE(TCP_, ULP),
	{ 0 },
};

static const struct constant socket_calls[] = {
	EXACTLY(1, "SOCKET"),	   EXACTLY(2, "BIND"),	      EXACTLY(3, "CONNECT"),
	EXACTLY(4, "LISTEN"),	   EXACTLY(5, "ACCEPT"),      EXACTLY(6, "GETSOCKNAME"),
	EXACTLY(7, "GETPEERNAME"), EXACTLY(8, "SOCKETPAIR"),  EXACTLY(9, "SEND"),
	EXACTLY(10, "RECV"),	   EXACTLY(11, "SENDTO"),     EXACTLY(12, "RECVFROM"),
	EXACTLY(13, "SHUTDOWN"),   EXACTLY(14, "SETSOCKOPT"), EXACTLY(15, "GETSOCKOPT"),
	EXACTLY(16, "SENDMSG"),	   EXACTLY(17, "RECVMSG"),    EXACTLY(18, "ACCEPT4"),
	EXACTLY(19, "RECVMMSG"),   EXACTLY(20, "SENDMMSG"),   { 0 },
};

static struct arg_style protocol_of_family(struct arg_style usual, const uint64_t *args)
{
	switch ((uint32_t)args[0]) {
	case AF_INET:
	case AF_INET6:
		return (struct arg_style){ ARG_CONSTANTS, ip_protocols };
	case AF_NETLINK:
		return (struct arg_style){ ARG_CONSTANTS, netlink_protocols };
	default:
		return usual;
	}
}

static struct arg_style option_of_level(struct arg_style usual, const uint64_t *args)
{
	switch ((uint32_t)args[1]) {
	case SOL_SOCKET:
		return (struct arg_style){ ARG_CONSTANTS, socket_options };
	case SOL_IP:
		return (struct arg_style){ ARG_CONSTANTS, ip_options };
	case SOL_IPV6:
		return (struct arg_style){ ARG_CONSTANTS, ipv6_options };
	case SOL_TCP:
		return (struct arg_style){ ARG_CONSTANTS, tcp_options };
	default:
		return usual;
	}
}

const struct arg_rule net_rules[] = {
	{ "family", "socket socketpair", ARG_CONSTANTS, address_families, NULL },
	{ "type", "socket socketpair", ARG_CONSTANTS, socket_types, NULL },
	{ "protocol", "socket socketpair", ARG_SIGNED, NULL, protocol_of_family },
	{ "usockvec", "socketpair", ARG_OUT_FD_PAIR, NULL, NULL },
	{ "call", "socketcall", ARG_CONSTANTS, socket_calls, NULL },
	{ "*addr", "bind connect sendto", ARG_SOCKADDR, NULL, NULL },
	{ "*addr", "accept accept4 recvfrom getsockname getpeername", ARG_OUT_SOCKADDR, NULL, NULL },
	{ "msg", "sendmsg", ARG_MESSAGE, NULL, NULL },
	{ "msg", "recvmsg", ARG_OUT_MESSAGE, NULL, NULL },
	{ "buff", "send sendto", ARG_BUFFER, NULL, NULL },
	{ "ubuf", "recv recvfrom", ARG_OUT_BUFFER, NULL, NULL },
	{ "flags", "accept4", ARG_CONSTANTS, socket_types, NULL },
	{ "flags", "send sendto send*msg recv*", ARG_CONSTANTS, message_flags, NULL },
	{ "how", "shutdown", ARG_CONSTANTS, directions, NULL },
	{ "level", "?etsockopt", ARG_CONSTANTS, levels, NULL },
	{ "optname", "?etsockopt", ARG_SIGNED, NULL, option_of_level },
	{ 0 },
};
