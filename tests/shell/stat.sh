#!/usr/bin/env bash
# stat: counts, repeats, intervals and targets
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands
stat=("$PERF" stat -x ',' -o counts.csv -e faults:u)

"${stat[@]}" ./errands
idle=$(counted faults:u)
"${stat[@]}" ./errands touch 1000 thread touch 2000 child touch 4000
expect_between "with children" $(($(counted faults:u) - idle)) 6950 7100
"${stat[@]}" -i ./errands touch 1000 thread touch 2000 child touch 4000
expect_between "-i" $(($(counted faults:u) - idle)) 950 1100
"${stat[@]}" -e '{minor-faults,major-faults}:u,duration_time,user_time' ./errands touch 1000 burn 50
expect_equal "a group" $(($(counted minor-faults) + $(counted major-faults))) "$(counted faults:u)"
expect_at_least "duration_time" "$(counted duration_time)" 45000000
expect_at_least "user_time" "$(counted user_time)" 1

"$PERF" stat -d ./errands burn 20 >out.txt 2>counts.txt
[[ ! -s out.txt ]] || fail "stat wrote to standard output"
expect_match counts.txt "^ Performance counter stats for './errands burn 20':$"
expect_match counts.txt '^ +[0-9]+\.[0-9]{2} msec task-clock(:u)? +# +[0-9.]+ CPUs utilized$'
expect_match counts.txt '^ +[0-9]+ +page-faults(:u)? +# +[0-9.]+ K?/sec$'
expect_match counts.txt '^ +([0-9]+|<not supported>|<not counted>) +.*L1-dcache-load-misses'
expect_match counts.txt '^ +[0-9]+\.[0-9]{9} seconds (time elapsed|user|sys)$'

# Runs of 1000, 2000 and 3000 pages: the standard error of their mean is 577.
echo 0 >pages
# shellcheck disable=SC2016 # the commands expand them
"${stat[@]}" -r 3 --pre 'echo $(($(cat pages) + 1000)) >pages' --post 'echo >>runs' \
	sh -c 'read -r n <pages; exec ./errands touch $n'
expect_between "the mean" "$(counted faults:u)" 2000 2300
expect_match counts.csv ',faults:u,2[5-8]\.[0-9]{2}%,'
expect_equal "--post" "$(wc -l <runs)" 3
"$PERF" stat -n -r 2 --table true 2>counts.txt
expect_equal "rows of the table" "$(count_lines '^ +[0-9.]+ \([-+][0-9.]+\) #+$' <counts.txt)" 2
expect_match counts.txt '[0-9] \+- [0-9.]+ seconds time elapsed  \( \+-'

"${stat[@]}" -I 20 --summary ./errands touch 1000 burn 100 touch 1000
expect_equal "the sum of the intervals" "$(awk -F , '/^[0-9]/ { n += $2 } END { print n }' counts.csv)" \
	"$(awk -F , '$1 == "summary" { print $2 }' counts.csv)"
expect_match counts.csv '^summary,2[0-9]{3},'
"${stat[@]}" -I 10 --interval-count 3 sleep 100
expect_equal "--interval-count" "$(count_lines faults <counts.csv)" 3
"${stat[@]}" --timeout 20 --append sleep 100
expect_equal "--append" "$(count_lines faults <counts.csv)" 4

start_server
./ask touch 1
"${stat[@]}" -p "$server_pid" ./ask touch 500
expect_between "-p" "$(counted faults:u)" 500 505
"${stat[@]}" --per-thread -p "$server_pid" ./ask touch 500
expect_match counts.csv "^server-$server_tid,50[0-5],"
expect_match counts.csv "^errands-$server_pid,(<not counted>|[0-9]),"
mkfifo commands acks
"${stat[@]}" -t "$server_tid" -D -1 --control fifo:commands,acks \
	sh -c './ask touch 500; echo enable >commands; read -r _ <acks; ./ask touch 70'
expect_between "--control" "$(counted faults:u)" 70 75
# A time in which the events are off is not part of the elapsed time.
started=${EPOCHREALTIME/./}
"${stat[@]}" -e duration_time -D -1 --control fifo:commands,acks \
	sh -c 'sleep 0.2; echo enable >commands; read -r _ <acks; sleep 0.05; echo disable >commands; read -r _ <acks; sleep 0.2'
expect_between "microseconds counted" $(($(counted duration_time) / 1000)) 50000 $((${EPOCHREALTIME/./} - started - 400000))

# Without a command it counts until the process ends.
rm counts.csv
"${stat[@]}" -p "$server_pid" -I 10 &
counter=$!
await "an interval" grep -qs faults counts.csv
stop_server
wait "$counter"

# The process may outlive every thread that it had at first.
rm counts.csv
./errands relay <requests >answers &
server_pid=$!
exec 8>requests 9<answers
"${stat[@]}" -p "$server_pid" -I 10 --summary &
counter=$!
await "an interval" grep -qs faults counts.csv
echo >&8
await "the first thread to end" grep -q '^State:.Z' "/proc/$server_pid/status"
sleep 0.2
./ask touch 500
stop_server
wait "$counter"
expect_between "a later thread" "$(awk -F , '/summary/ { print $2 }' counts.csv)" 500 700

expect_status 3 "${stat[@]}" sh -c 'exit 3'
expect_status 143 "${stat[@]}" sh -c 'kill $$'
expect_error 'cannot run ./absent' "${stat[@]}" ./absent
expect_error 'need -a or -C' "${stat[@]}" --per-core true
expect_error 'needs -p, -t or -a' "${stat[@]}" --per-thread true
expect_error 'tied to some CPUs' "${stat[@]}" -e cs/cpu=0/ true
expect_error 'status 1' "${stat[@]}" --pre false true
