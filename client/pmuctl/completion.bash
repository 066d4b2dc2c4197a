# Bash completion for pmuctl. Names of events, categories, metrics and sessions come from the daemon.
# shellcheck shell=bash

# Prints one member of every object in a reply, for values that need no quoting in a shell.
_pmuctl_ask() {
    local member=$1
    shift
    timeout 5 "$program" "${socket[@]}" "$@" 2>/dev/null |
        grep -o "\"$member\":\"[A-Za-z0-9_.:/=+@-]*\"" | cut -d '"' -f 4
}

# Offers the arguments that begin with $current, in any letter case, after $kept.
_pmuctl_offer() {
    local word
    for word; do
        if [[ ${word,,} == "${current,,}"* ]]; then
            COMPREPLY+=("$kept$word")
        fi
    done
}

_pmuctl_offer_lines() {
    local -a lines
    mapfile -t lines < <("$@")
    _pmuctl_offer "${lines[@]}"
}

_pmuctl_offer_names() {
    kept+=${current%"${current##*[,\{]}"}
    current=${current##*[,\{]}
    _pmuctl_offer_lines _pmuctl_ask name list --json "${model[@]}"
}

_pmuctl_options() {
    "$program" ${command:+"$command"} --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '-[-A-Za-z]+'
}

_pmuctl_commands() {
    "$program" --help | grep -oE '^  [a-z]+' | tr -d ' '
}

_pmuctl_cgroups() {
    local root
    root=$(findmnt -nt cgroup2 -o TARGET 2>/dev/null | head -n 1)
    [[ $root ]] && cd -- "$root" && compgen -d -- "$current"
}

_pmuctl_offer_files() {
    compopt -o filenames 2>/dev/null
    _pmuctl_offer_lines compgen "$1" -- "$current"
}

_pmuctl_offer_value() {
    case $1 in
    -[eM] | --event | --events | --metrics) _pmuctl_offer_names ;;
    --sort) _pmuctl_offer key && _pmuctl_offer_names ;;
    --td-level) _pmuctl_offer 1 2 ;;
    --pre | --post) _pmuctl_offer_files -c ;;
    --by) _pmuctl_offer total cpu core package node cgroup process ;;
    --model)
        _pmuctl_offer arm64 cortex-a76 neoverse-{n1,v1,n2,n2-r0p2,v2} armv7 cortex-a9 skylake{,x} \
            cascadelakex icelake{,x} tigerlake {sapphire,emerald,granite}rapids alderlake-{p,e} \
            zen{1..5} mips74k xtensa generic
        ;;
    --kubelet-logs) _pmuctl_offer_files -d ;;
    -o | --output | --socket) _pmuctl_offer_files -f ;;
    -[pt] | --pid | --tid) _pmuctl_offer_lines eval 'cd /proc && compgen -G "[0-9]*"' ;;
    -G | --cgroup | --for-each-cgroup)
        compopt -o filenames -o nospace 2>/dev/null
        _pmuctl_offer_lines _pmuctl_cgroups
        ;;
    esac
}

# Offers what may follow the command and $count other arguments.
_pmuctl_offer_argument() {
    case $command:$count in
    :* | help:0) _pmuctl_offer_lines _pmuctl_commands ;;
    list:0) _pmuctl_offer events categories metrics && _pmuctl_offer_names ;;
    list:1 | explain:*) _pmuctl_offer_names ;;
    read:0 | top:0) _pmuctl_offer_lines _pmuctl_ask session call session.list ;;
    call:0)
        _pmuctl_offer daemon.{info,diagnose} events.{list,explain} pmu.{reserve,release} \
            session.{open,read,subscribe,unsubscribe,close,list} rpc.discover
        ;;
    stat:0 | reserve:0) _pmuctl_offer_files -c ;;
    stat:* | reserve:*) _pmuctl_offer_files -f ;;
    esac
}

# Notes the words before the cursor. Leaves $option set if the current word is its value.
_pmuctl_scan() {
    local word
    for word; do
        if [[ $option ]]; then
            [[ $option == --socket ]] && socket=(--socket "${word/#\~\//$HOME/}")
            [[ $option == --model ]] && model=(--model "$word")
            option=
        elif [[ $ended || $word != -* ]]; then
            [[ $command == stat || $command == reserve ]] && ended=yes
            [[ $command ]] && count=$((count + 1))
            command=${command:-$word}
        else
            case $word in
            --) ended=yes ;;
            --socket=* | --model=*) _pmuctl_scan "${word%%=*}" "${word#*=}" ;;
            -[aAdi][eCDGIMoprtx]) option=-${word:2} ;;
            -[eCDGIMoprtx] | --event | --events | --metric | --metrics | --td-level) option=$word ;;
            --cpu | --cpus | --pid | --tid | --cgroup | --for-each-cgroup) option=$word ;;
            --repeat | --delay | --timeout | --pre | --post) option=$word ;;
            --interval | --interval-print | --interval-count) option=$word ;;
            --field-separator | --output | --log-fd) option=$word ;;
            --by | --sort | --model | --socket | --kubelet-logs) option=$word ;;
            esac
        fi
    done
}

_pmuctl() {
    local program=${1/#\~\//$HOME/} command='' option='' ended='' kept='' count=0
    local -a words socket=() model=()

    # Readline splits words at colons and equals signs, which names hold, so split the line afresh.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
    local whole=${words[-1]%.}
    local current=$whole
    _pmuctl_scan "${words[@]:1:${#words[@]}-2}"
    if [[ ! $option$ended && $current == --*=* ]]; then
        option=${current%%=*} kept=${current%%=*}= current=${current#*=}
    fi

    COMPREPLY=()
    if [[ $option ]]; then
        _pmuctl_offer_value "$option"
    elif [[ ! $ended && $current == -* ]]; then
        _pmuctl_offer_lines _pmuctl_options
    else
        _pmuctl_offer_argument
    fi

    # Readline replaces only its own last word, $2.
    local i before=${whole%"$2"}
    for i in "${!COMPREPLY[@]}"; do
        COMPREPLY[i]=${COMPREPLY[i]:${#before}}
    done
}

complete -F _pmuctl pmuctl
