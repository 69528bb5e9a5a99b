# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Bash completion for perfx, perfx-read and perfx-record. Commands and options come
# from the tool's own --help, so they are always those of the installed version.

_perfx_commands() {
	PERFX_PERF='' "$@" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p'
}

_perfx_options() {
	# What is on by default is of use only with "no-".
	PERFX_PERF='' "$@" --help 2>/dev/null |
		sed -n -e '/^Options:/,/^$/!d' -e '/(the default/{h;s/^[^-]*\(-., \)\?--\([^ []*\).*/--no-\2/p;g}' \
			-e 's/^ \{2,6\}\(-[^-],\?\)\? \?\(--[[:alnum:]_-]*\)\?.*/\1 \2/p' |
		tr -d ,
}

# Print the index of the first word that is not one of perfx's own options.
_perfx_after_globals() {
	local i

	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--*-dir | --debug | --debug-file) ((++i)) ;;
		-*) ;;
		*) break ;;
		esac
	done
	echo "$i"
}

_perfx() {
	local tool=$1 word=$2 words='' first='' command=() first_word i

	COMPREPLY=()
	# After "--" stands the command to record, which has completions of its own.
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		declare -F _command_offset >/dev/null && _command_offset $((i + 1))
		return 0
	done

	# Subcommands may nest, as in "sched timehist".
	if [[ $tool != *perfx-record ]]; then
		first_word=1
		[[ $tool == *perfx-read ]] || first_word=$(_perfx_after_globals)
		for ((i = first_word; i < COMP_CWORD; i++)); do
			[[ ${COMP_WORDS[i]} == -* ]] && break
			command+=("${COMP_WORDS[i]}")
		done
		((i < COMP_CWORD)) || words=$(_perfx_commands "$tool" "${command[@]}")
		if [[ $tool == *perfx-read ]]; then
			((${#command[@]})) || command=(report)
			((COMP_CWORD > 1)) || first=--version
		elif ((!${#command[@]})); then
			words=$("$tool" --list-cmds)
		fi
	fi
	[[ $word == -* ]] && words="$first $(_perfx_options "$tool" "${command[@]}")"
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _perfx perfx perfx-read perfx-record
