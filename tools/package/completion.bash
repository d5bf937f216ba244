# Bash completion for physd and physctl. All that it offers comes from their --help.
# shellcheck shell=bash

# usage: _physd_options PROGRAM [COMMAND]
# Prints the lines of the help that name the options in force.
_physd_options() {
    "$1" --help 2>/dev/null | awk -v command="${2-}" '
        function names_it() { return command != "" && $0 ~ " " command "([ ,:]|$)" }
        /^commands/ { skips = 1 }
        /^options/ { skips = / of / && !names_it() }
        /^(options|  --)/ && (!skips || /also for/ && names_it())'
}

# Prints the words of a list such as "a, b or c" or "a|b|c" in its input.
_physd_choices() {
    grep -m 1 -oE '\<([a-z0-9_]+, )*[a-z0-9_]+ or [a-z0-9_]+|([a-z0-9]+\|)+[a-z0-9]+' |
        sed 's/ or / /; s/[,|]/ /g'
}

# Offers those words of its input that go on from the caller's `cur`, and expands none of them.
_physd_offer() {
    local word
    while IFS= read -r word; do
        [[ $word && $word == "$cur"* ]] && COMPREPLY+=("$word")
    done
}

# usage: _physd_value PROGRAM PLACEHOLDER LINE
_physd_value() {
    case ${2//[][]/} in
    NAME)
        _physd_offer < <("${1%phys*}physctl" list --json 2>/dev/null |
            grep -oE '"name": ?"[A-Za-z0-9._-]+"' | cut -d '"' -f 4)
        ;;
    GROUP) _physd_offer < <(compgen -g) ;;
    SET | WAY | WHAT | *'|'*) _physd_offer < <(_physd_choices <<<"$3" | tr ' ' '\n') ;;
    DIR) _filedir -d ;;
    FILE.so) _filedir so ;;
    MODEL) _filedir '@(gltf|glb|fbx|obj)' ;;
    SCRIPT.lua) _filedir lua ;;
    SCENE.json | SNAPSHOT | FILE | PATH | A) _filedir ;;
    esac
}

# usage: _physd_option PROGRAM COMMAND
# Completes an option or its value. Fails if the word is neither.
_physd_option() {
    local pattern=" $prev ([^ ,-][^ ]*)" line
    if [[ $prev =~ ^--[a-z-]+$ ]]; then
        line=$("$1" --help 2>/dev/null | grep -m 1 -E "^  (--.*)?$prev [^ ,-]")
        if [[ $line =~ $pattern ]]; then
            _physd_value "$1" "${BASH_REMATCH[1]}" "$line"
            return 0
        fi
    fi
    [[ $cur == -* ]] || return 1
    _physd_offer < <(_physd_options "$@" | grep -oE -- '--[a-z][a-z-]*' | sort -u)
}

_physd() {
    local cur prev words cword i
    _init_completion -s || return
    for ((i = 1; i < cword; i++)); do
        if [[ ${words[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done
    _physd_option "$1" '' || _filedir
}

_physctl() {
    local cur prev words cword i commands line='' command='' placeholder
    _init_completion -s || return
    commands=$("$1" --help 2>/dev/null | sed -n '/^commands/,/^$/s/^  //p')
    for ((i = 1; i < cword && ! ${#line}; i++)); do
        [[ ${words[i - 1]} != --name && ${words[i]} =~ ^[a-z]+$ ]] &&
            line=$(grep "^${words[i]} " <<<"$commands")
    done
    read -r command placeholder _ <<<"$line"
    if _physd_option "$1" "$command"; then
        return
    elif [[ ! $command ]]; then
        _physd_offer < <(cut -d ' ' -f 1 <<<"$commands")
    elif [[ $command == port ]]; then
        _filedir
    else
        _physd_value "$1" "$placeholder" "$line"
    fi
}

complete -F _physd physd
complete -F _physctl physctl
