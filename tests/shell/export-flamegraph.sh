#!/usr/bin/env bash
# export: the flame graph works in a browser, and names stay text
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"

recording_of perf.data <<'END'
{"tid": 1, "comm": "one", "period": 50, "stack": ["main", "parse", "parse", "alloc"]}
{"tid": 1, "comm": "one", "period": 10, "stack": ["main", "parse"]}
{"tid": 2, "comm": "<b>two", "period": 30, "stack": ["main", "draw", "alloc"]}
{"tid": 2, "comm": "<b>two", "period": 10, "stack": ["main", "</script><img/src=x/onerror=alert(1)><!--"]}
END
"$PERF" export -i perf.data --kallsyms perf.data.kallsyms --title '</title><i>' -o graph.html
expect_no_match graph.html 'https?://|<img|<b>|<i>'
expect_equal "script ends" "$(grep -o '</script' graph.html | wc -l)" 2

needs chromium
{
	cat graph.html
	echo '<script>'
	cat "$SUITE/lib/flamegraph_user.js"
	echo '</script>'
} >test.html
timeout 100 chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-dev-shm-usage \
	--user-data-dir="$PWD/browser" --window-size=1200,800 --dump-dom "file://$PWD/test.html" >page.txt 2>browser.err ||
	skip "chromium does not run here: $(tail -n 1 browser.err)"
expect_equal "what the user saw" "$(sed -n 's/^seen: //p' page.txt)" 'title &lt;/title&gt;&lt;i&gt;
by self alloc 80.00% 80.00%
by total main 0.00% 100.00%
recursion parse 10.00% 60.00%
injected 0
hover one 60.00% · 60 events
zoom 60.00% · 60 events · parse
painted true
reset 100 events · click a frame to zoom
search 90.00% 2 rows
literal &lt;/script&gt;&lt;img/src=x/onerror=alert(1)&gt;&lt;!-- 10.00% 10.00%
inverted alloc 80.00% · 80 events
caller parse 50.00% · 50 events
thread alloc 75.00% 75.00%'
