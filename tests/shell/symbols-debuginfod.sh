#!/usr/bin/env bash
# symbols: debuginfod supplies the binaries that have samples, and no others
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
workload sym_inlined.c -Wl,--build-id
id=$(build_id_of sym_inlined)
every_address_of sym_inlined shell | samples_at sym_inlined hit.data
samples_at sym_inlined idle.data <<<ffffff
mkdir -p "served/buildid/$id"
objcopy --only-keep-debug sym_inlined "served/buildid/$id/debuginfo"
objcopy --strip-all sym_inlined "served/buildid/$id/executable"
rm sym_inlined

mkfifo announced
python3 - >announced 2>requests.txt <<'END' &
import functools, http.server
server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory="served"))
print(server.server_port, flush=True)
server.serve_forever()
END
on_exit "kill $!"
read -r port <announced

expect_equal 'no server named' "$(names_in hit.data | sort -u)" '[unknown]'
export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/downloads no_proxy=127.0.0.1
names_in idle.data >names
expect_no_match requests.txt GET
names_in hit.data >names
expect_match names '^stir<knead<shell$'
