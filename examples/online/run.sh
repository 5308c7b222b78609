#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Usage: run.sh [--verify] [--debug] [--clients N] [--ticks N] [--seed N] [--monsters N] [--budget BYTES]
              [--latency MS] [--loss SHARE] [--jitter MS] [--listen ADDRESS] [--explore]

Runs a small action game at 20 ticks a second: a server and a bot for each client, each in a process
of its own, over UDP.

  --latency   The delay of every datagram, each way.
  --loss      The share of datagrams that are lost each way, such as 0.05.
  --jitter    The most delay that is added at random. With --loss the default is 20 ms, which reorders
              a client's replies, and else it is 0. Over 50 ms reorders the server's packets too.
  --monsters  How many there are, 60 by default.
  --budget    The most bytes of a packet, from 256 to the default of 1198. Packets are full with
              --monsters 400 --budget 400.
  --verify    Also kills and restarts a client, tries two tokens that must not get in, compares every
              mirror with the server at rest, and replays the server's journal. It prints:
                corrected  the share of the bots' ticks that they predicted wrongly
                agreed     the share of shots that hit on the server what they hit for the shooter
                missing    the reliable events that were lost, repeated or out of order
              It fails on any difference, on a missing event, if under 0.99 agreed, or if the run was too
              short to tell, as it is under about 500 ticks of all clients together.
  --listen    Where the server listens, if not on a free port of 127.0.0.1. It takes only clients with
              a token, and its key lasts for this run.
  --explore   Prints the address of the server's explorer, and plays until it is stopped. The bots
              leave if a pause outlasts their connections' timeout.
  --debug     Uses a debug build. Its times mean little.
END
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

verify=false features="" profile=release clients=8 seed=1 loss=0 latency=0 jitter="" settings=()
while [ $# -gt 0 ]; do
    case $1 in
    --verify) verify=true ;;
    --debug) profile=dev ;;
    --explore) features=explore settings+=("$1") ;;
    --loss)
        [[ ${2-} =~ ^(0|0?\.[0-9]{1,6})$ ]] || fail "--loss needs a share from 0 to below 1"
        loss=$2
        shift
        ;;
    --clients | --ticks | --seed | --monsters | --budget | --latency | --jitter)
        [[ ${2-} =~ ^(0|[1-9][0-9]*)$ ]] || fail "$1 needs a number"
        case $1 in
        --clients) clients=$2 ;;
        --seed) seed=$2 ;;
        --latency) latency=$2 ;;
        --jitter) jitter=$2 ;;
        *) settings+=("$1" "$2") ;;
        esac
        shift
        ;;
    --listen)
        settings+=("$1" "${2?--listen needs an address}")
        shift
        ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
    shift
done
if [[ $loss =~ [1-9] ]]; then jitter=${jitter:-20}; else jitter=${jitter:-0}; fi
((latency <= 5000 && jitter <= 5000)) || fail "--latency and --jitter are at most 5000"

cd "$(dirname "$0")"
cargo build --locked --profile "$profile" --features "$features" --target-dir "${CARGO_TARGET_DIR:=target}"
program=$CARGO_TARGET_DIR/${profile/dev/debug}/online

folder=$(mktemp -d)
log=$folder/log tokens=0
clean_up() {
    # shellcheck disable=SC2046 # One word for each process.
    { kill -KILL $(jobs -pr) || true; wait; } 2>/dev/null
    rm -rf "$folder"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# Waits for the server to write a line that matches $1.
await_line() {
    local running=true
    until grep -q "$1" "$log"; do
        $running || fail "the server ended too early"
        kill -0 "$server" 2>/dev/null || running=false
        sleep 0.02
    done
}

# Makes a token for the account $2 with the key $1, as a login service would, and names it in $token.
log_in() {
    token=$folder/token$((++tokens))
    "$program" token --key "$folder/$1" --server "$address" --account "$2" --out "$token"
}

start_bot() {
    log_in key "$1"
    "$program" bot --token "$token" --loss "$loss" --latency "$latency" --jitter "$jitter" --seed "$seed" &
    bots[$1]=$!
}

# Starts a bot that must end with an error that matches $3.
start_intruder() {
    log_in "$1" "$2"
    (! "$program" bot --token "$token" 2>"$token.error" && grep -q "$3" "$token.error") &
    intruders+=($!)
}

"$program" key --out "$folder/key"
touch "$log"
if $verify; then settings+=(--verify --journal "$folder/journal"); fi
"$program" server --key "$folder/key" --clients "$clients" --seed "$seed" ${settings[@]+"${settings[@]}"} >"$log" &
server=$! bots=() intruders=()
await_line "^listening on"
address=$(sed -n 's/^listening on //p' "$log")
echo "running $clients clients against $address"
if [ "$features" = explore ]; then
    await_line "^explorer"
    grep "^explorer" "$log"
fi
for ((account = 0; account < clients; account++)); do
    start_bot "$account"
done

if $verify; then
    head -c 32 /dev/zero >"$folder/zeros"
    ! log_in zeros 0 2>/dev/null || fail "a key of zeros was taken"
    "$program" key --out "$folder/another"
    start_intruder another 0 "timed out during request"
    await_line "^the round begins"
    start_intruder key "$clients" "terminated by server"
    sleep 1
    status=0
    { kill -KILL "${bots[0]}" && wait "${bots[0]}"; } 2>/dev/null || status=$?
    [ "$status" = 137 ] || fail "the client of account 0 had ended before it could be killed"
    echo "killed the client of account 0"
    start_bot 0
fi

status=0
wait "$server" || status=$?
sed 1d "$log"
[ "$status" = 0 ] || fail "the server stopped with an error"
for bot in "${bots[@]}"; do
    wait "$bot" || fail "a client stopped with an error"
done
if $verify; then
    wait "${intruders[0]}" || fail "a token of another key was not ignored"
    wait "${intruders[1]}" || fail "a client without an account did not end with an error"
    echo "a token of another key and one without an account did not get in"
fi
