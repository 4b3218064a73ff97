#!/bin/bash
# report: the terminal browser, in tmux
# shellcheck source=tests/shell/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/shell/lib/call-tree.sh
. "$SUITE/lib/call-tree.sh"
# shellcheck source=tests/shell/lib/terminal.sh
. "$SUITE/lib/terminal.sh"

BETA=$'bé\e[2J日本' record_call_tree
start_terminal 120 40
# shellcheck disable=SC2016
browse='"$PERF" report -d call-tree -S hash,walk,parse,render'
run_in_terminal "$browse"
expect_screen "Samples: .* of event 'page-faults:u', callers first" '\+ .*% .*% +alpha +call-tree +\[\.\] parse' \
	'bé\\x1b\[2J日本'
press q
expect_exit 0

run_in_terminal "$browse -c alpha --percentage relative"
expect_screen '^\+ +57.00% +16.00% +call-tree +\[\.\] render' 'Callers of main' '100.00% run'

# Case counts only in a search that has a capital.
press / Walk Enter
expect_screen 'No rows match'

# Searching, unfolding, and the pane that follows the cursor.
press / walk Enter
expect_screen 'Search: walk' 'Callers of walk' '100.00% parse' '68.00% hash' '32.00% \(self\)'
expect_gone render
press Enter
expect_screen '^ +\+ 17.00% walk' '^ +\+ 8.00% main'
press r
expect_screen 'callees first' '^ +- 25.00% walk' '^ +\+ 23.00% walk' '^ +\+ 2.00% parse'
press e
expect_screen '^ +- 2.00% parse'
press C
expect_gone '2.00% parse'
press Left
expect_screen 'blend \(inlined\)'
press E
expect_screen '^ +- 44.00% render'
press C i
expect_screen 'inlines folded'
expect_gone blend
press i s s
expect_screen '^\+ +100.00% +100.00% +call-tree$'
press S smy Enter
expect_screen "unknown sort key 'smy'"
press S inline Enter
expect_screen '54.00% +13.00% +\[\.\] blend \(inlined\)'

# An inlined function is annotated in the function that holds it.
press / blend Enter a
expect_screen '160 samples in call-tree: render' '81.25 +81.25 +blend \(inlined at call-tree.c' '^ +81.25 : .*┃ '
press / CALL-TREE.C Enter
expect_screen 'Nothing matches'
press q Left

press f
expect_screen 'flame graph' '▏render.*▏parse' '100.00%, 1000 samples: all'
press Down Down Down Right Enter
expect_screen '43.00%, 430 samples: parse'
expect_gone render
press q h
expect_screen 'reverse the call trees'
press q
expect_gone 'reverse the call trees'

# Every view survives a tiny window, and comes back.
terminal resize-window -x 12 -y 4
press E f Down Enter q a q h q m q n q C
terminal resize-window -x 100 -y 30
expect_screen '54.00% +13.00% +\[\.\] blend \(inlined\)' 'h help'
press C-c
expect_exit 0

# A fatal signal, without colour or UTF-8.
run_in_terminal "NO_COLOR=1 LC_ALL=C sh -c 'echo \$\$ >pid; exec $browse'"
expect_screen 'Callers of'
press t
expect_screen 'Thread: '
press f
expect_screen '\|main'
terminal capture-pane -p -e >colors.txt
expect_no_match colors.txt $'\e\\[([0-9;]*;)?[34][0-8]'
kill -TERM "$(cat pid)"
expect_exit 143

# A search in small letters finds any case, and the flame graph joins a binary's nameless addresses.
generate <<'END'
from perfdata import CALLCHAIN, CONTEXT_USER, IP, PERIOD, TID, TIME, Recording
recording = Recording(IP | TID | TIME | PERIOD | CALLCHAIN)
recording.mmap(1, 7, 0x1000, 0x1000, "/nowhere/stripped")
recording.mmap(2, 7, 0x4000, 0x1000, "//anon")
for i in range(400):
    address = 0x1000 + i if i % 4 else 0x4000
    recording.sample(10 + i, 7, address, (CONTEXT_USER, address))
recording.write("perf.data")
END
mkdir tmp
echo '4000 10 ParseJSON' >tmp/perf-7.map
# shellcheck disable=SC2016
run_in_terminal '"$PERF" report -q --symfs .'
expect_screen 'h help'
press / parsejson Enter
expect_screen 'Search: parsejson' '25.00% .* ParseJSON'
press f Down
expect_screen '75.00%, 300 samples: \[stripped\]'
press q q
expect_exit 0

# Several events start with a menu.
"$PERF" record -q -N -o perf.data -e page-faults:u,minor-faults:u -c 1 ./call-tree
run_in_terminal "$browse"
expect_screen 'Available samples' 'minor-faults:u'
press Down Enter
expect_screen "of event 'minor-faults:u'"
press Tab
expect_screen "of event 'page-faults:u'"
press q
expect_exit 0
