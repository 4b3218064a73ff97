# shellcheck shell=bash
# Commands and options come from the binary's own tables. Anything else completes as a file.
_perf_complete() {
	local word=${COMP_WORDS[COMP_CWORD]} perf=${COMP_WORDS[0]} commands command='' earlier choices=''
	commands=$("$perf" --list-cmds)
	for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ -z $command && " $commands " == *" $earlier "* ]] && command=$earlier
	done
	if [[ $word == -* ]]; then
		choices=$("$perf" ${command:+"$command"} --list-opts 2>/dev/null | cut -f 1)
	elif [[ -z $command || $command == help ]]; then
		choices=$commands
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o bashdefault -o default -F _perf_complete perf
