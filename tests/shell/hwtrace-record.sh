#!/usr/bin/env bash
# Record cs_etm and intel_bts against a fake sysfs and trace unit
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"
needs cc python3
"$PERF" record -q -e dummy:u -o probe.data true 2>/dev/null || skip "this user may not open events"

cc -shared -fPIC -D_GNU_SOURCE -o fake.so "$SUITE/lib/hwtrace/fake-tracer.c"
seq 1000 1959 | tr '\n' ' ' >trace # 4800 bytes: whole frames, and whole BTS records

# put PATH VALUE
put() {
	mkdir -p "$(dirname "sys/$1")"
	echo "$2" >"sys/$1"
}

cpu=$(sed 's/[-,].*//' /sys/devices/system/cpu/online)
put devices/system/cpu/online "$(cat /sys/devices/system/cpu/online)"
devices=bus/event_source/devices
etm=$devices/cs_etm
for pmu in cs_etm intel_bts intel_pt; do
	put "$devices/$pmu/type" 77
done
for entry in contextid1=config:14 contextid2=config:15 timestamp=config:28 cycacc=config:12 sinkid=config2:0-31; do
	put "$etm/format/${entry%=*}" "${entry#*=}"
done
put "$etm/sinks/tmc_etr0" 0x7e3c91a2
for entry in trcidr/trcidr0=0x28000ea1 trcidr/trcidr1=0x4100f421 trcidr/trcidr2=0x20001088 trcidr/trcidr8=0x0 \
	mgmt/trcauthstatus=0xcc ts_source=1; do
	put "$etm/cpu$cpu/${entry%=*}" "${entry#*=}"
done

record() {
	SYSFS_PATH=$PWD/sys FAKE_TRACE=trace LD_PRELOAD=$PWD/fake.so ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 \
		"$PERF" record -q -N -o out.data "$@" true
}

# Prints the first event's config and config2, then the words of AUXTRACE_INFO. Checks the trace and its index.
contents() {
	python3 - <<'END'
import struct
data = open("out.data", "rb").read()
attrs, _, at, size = struct.unpack_from("<4Q", data, 24)
end, trace, places = at + size, b"", []
print("%x %x" % struct.unpack_from("<8xQ48xQ", data, attrs))
while at < end:
    kind, _, length = struct.unpack_from("<IHH", data, at)
    if kind == 70:
        print(*("%x" % word for word in struct.unpack_from(f"<{length // 8 - 1}Q", data, at + 8)))
    if kind == 71:
        payload = struct.unpack_from("<Q", data, at + 8)[0]
        trace += data[at + length:at + length + payload]
        places += [at, length]
        length += payload
    at += length
assert trace == open("trace", "rb").read()
assert struct.pack(f"<{len(places) + 1}Q", len(places) // 2, *places) in data[end:]
END
}

# expect_etm WHAT CONFIGS TRCCONFIGR
expect_etm() {
	local unit
	unit=$(printf '4040404040404040 %x 8 %s %x' "$cpu" "$3" $((0x10 + 2 * cpu)))
	expect_equal "$1" "$(contents)" "$2"$'\n'"3 2 4d00000001 0 $unit 28000ea1 4100f421 20001088 0 cc 1"
}

put "$etm/format/contextid" config:15
record -e cs_etm/@tmc_etr0/u
expect_etm "a kernel at EL2" "10008000 7e3c91a2" 8880
"$PERF" script -i out.data >/dev/null 2>warnings
expect_no_match warnings 'metadata'

put "$etm/format/contextid" config:14
record -e task-clock:u -e cs_etm/cycacc/u -m ,64K
expect_etm "a kernel at EL1" "10005000 0" 850
record -e cs_etm/contextid2,timestamp=0/u
expect_etm "terms that were given" "8000 0" 8080
record -e cs_etm//u --per-thread
expect_etm "one thread" "0 0" 0

put "$etm/cpu$cpu/mgmt/trcdevarch" 0x47705a13
record -e cs_etm//u
expect_match <(contents) ' 5050505050505050 [0-9a-f]+ 9 840 .* cc 47705a13 1$'

expect_error "unknown CoreSight sink 'tmc_etr1': did you mean 'tmc_etr0'" record -e cs_etm/@tmc_etr1/u
put "$etm/cpu$cpu/trcidr/trcidr2" 0x88
expect_error 'cannot trace CONTEXTIDR_EL2' record -e cs_etm/contextid2/u
expect_error 'intel_pt is not supported' record -e intel_pt//u
expect_error 'follows threads' record -e intel_bts//u -C "$cpu"

record -e intel_bts//u
expect_equal "BTS" "$(contents)" "0 0"$'\n'"2 4d 0 1 0 0 0"
expect_same <(rows out -F ip,addr 2>/dev/null) <(od -A n -v -t x8 -w24 trace | awk '{ print $1, "=>", $2 }')
