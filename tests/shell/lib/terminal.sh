# shellcheck shell=bash
# Drives a full-screen program in a tmux server of the test's own.
needs tmux

terminal() {
	tmux -u -f /dev/null -S tmux.socket "$@"
}

# start_terminal WIDTH HEIGHT: opens a shell.
start_terminal() {
	terminal new-session -d -x "$1" -y "$2" -e "PERF=$PERF" -e "PS1=ready> " -e HISTFILE=/dev/null bash --norc --noprofile
	on_exit 'terminal kill-server 2>/dev/null'
	expect_screen '^ready>'
}

# press KEY...: tmux's names of keys, or text.
press() {
	terminal send-keys "$@"
}

# await WHAT COMMAND...: until the command succeeds on a fresh screen.txt.
await() {
	local what=$1 deadline=$((SECONDS + ${SCREEN_TIMEOUT:-90}))
	shift
	until terminal capture-pane -p >screen.txt && "$@"; do
		((SECONDS < deadline)) || fail "the screen never $what:"$'\n'"$(cat screen.txt)"
		sleep 0.03
	done
}

# expect_screen REGEX...
expect_screen() {
	local pattern
	for pattern; do
		await "showed '$pattern'" grep -qE -- "$pattern" screen.txt
	done
}

screen_lacks() {
	! grep -qE -- "$1" screen.txt
}

# expect_gone REGEX
expect_gone() {
	await "lost '$1'" screen_lacks "$1"
}

# run_in_terminal COMMAND: expect_exit then checks its status, and that it left the terminal as it found it.
run_in_terminal() {
	press "clear; modes=\$(stty -g); $1; status=\$?; [[ \$(stty -g) == \"\$modes\" ]] && echo \"exit \$status\"" Enter
}

# expect_exit STATUS
expect_exit() {
	expect_screen "^exit $1\$"
	expect_equal "alternate screen and cursor" "$(terminal display-message -p '#{alternate_on} #{cursor_flag}')" "0 1"
}
