#!/usr/bin/env bash
# The manual has a page for each command, with the options that -h lists
. "$(dirname "$0")/lib/common.sh"

manual=$SUITE/../../Documentation
[[ -d $manual ]] || skip "needs the source tree"

for command in $("$PERF" --list-cmds); do
	[[ $command == help ]] && continue
	page=$manual/perf-$command.md
	[[ -f $page ]] || echo "perf-$command.md is missing" >>faults
	# The options that every reading command shares are described once.
	pages=("$page")
	grep -qs '(reading.md' "$page" && pages+=("$manual/reading.md")
	for option in $("$PERF" "$command" --list-opts | cut -f 1); do
		grep -qsE -- "--(no-|\[no-\])?${option#--}([^a-z0-9-]|$)" "${pages[@]}" || echo "perf-$command.md lacks $option" >>faults
	done
	# Each option in the first column of a table is one that the command takes.
	# shellcheck disable=SC2013 # options are single words
	for option in $(grep -soE '^\| `-[^|]*' "$page" | grep -oE -- '--[a-z][a-z0-9_-]*' | sort -u); do
		said=$("$PERF" "$command" "$option" --zzzz-end --zzzz-end 2>&1 || true)
		[[ $said != *"unknown option $option"* ]] || echo "perf-$command.md has $option, which is unknown" >>faults
	done
done

for page in "$manual"/*.md "$manual/../README.md"; do
	for link in $(grep -oE '\]\([^)#:]+[)#]' "$page" | tr -d '](#)'); do
		[[ -e $(dirname "$page")/$link ]] || echo "${page##*/} links to $link, which is missing" >>faults
	done
done
[[ ! -s faults ]] || fail "$(<faults)"
