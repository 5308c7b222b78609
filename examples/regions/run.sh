#!/usr/bin/env bash
set -euo pipefail

usage() {
    cat <<'END'
Usage: run.sh [--verify] [--debug] [--ticks N] [--creatures N] [--side N] [--seed N] [--cargo BYTES]

Runs a map of four regions, each in a process of its own, on a temporary NATS server.

  --verify  Also sends a letter of over 1 MiB, kills and restarts a region and then the broker, and
            compares the final state with that of one process. Fails on any difference.
  --debug   Uses the build that `cargo test` makes. Its times mean little.
END
}

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

verify=false profile=release ticks=600 settings=() cargo_bytes=
while [ $# -gt 0 ]; do
    case $1 in
    --verify) verify=true ;;
    --debug) profile=dev ;;
    --ticks | --creatures | --side | --seed | --cargo)
        [[ ${2-} =~ ^(0|[1-9][0-9]*)$ ]] || fail "$1 needs a number"
        case $1 in
        --ticks) ticks=$2 ;;
        --cargo) cargo_bytes=$2 ;;
        *) settings+=("$1" "$2") ;;
        esac
        shift
        ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
    shift
done
if $verify; then
    [ "$ticks" -ge 200 ] || fail "--verify needs 200 ticks or more, to have time for its kills"
    : "${cargo_bytes:=2500000}"
fi

# Debian puts it in /usr/sbin, which is not on a user's path.
nats_server=$(PATH=$PATH:/usr/sbin:/usr/local/sbin command -v nats-server) ||
    fail "nats-server is not installed. Try \`sudo apt-get install nats-server\` or" \
        "\`brew install nats-server\`, or get it from https://github.com/nats-io/nats-server/releases"

cd "$(dirname "$0")"
cargo build --locked --profile "$profile" --target-dir "${CARGO_TARGET_DIR:=target}"
program=$CARGO_TARGET_DIR/${profile/dev/debug}/regions

# These are meant for some other broker.
unset NATS_URL NATS_USER NATS_PASSWORD NATS_TOKEN NATS_CREDS NATS_NKEY NATS_CA NATS_CERT NATS_KEY

work=$(mktemp -d)
job=(--saves "$work/saves" --ticks "$ticks" --cargo "${cargo_bytes:-0}" ${settings[@]+"${settings[@]}"})
regions=(0-0 0-1 1-0 1-1)
pids=()

clean_up() {
    # shellcheck disable=SC2046 # One word for each process.
    { kill -KILL $(jobs -pr) || true; wait; } 2>/dev/null
    rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# Waits for the process $1 to write a line that matches $3 to the log $2.
await_line() {
    local running=true
    until grep -qs "$3" "$work/$2.log"; do
        $running || { cat "$work/$2.log" >&2 && fail "$2 ended too early"; }
        kill -0 "$1" 2>/dev/null || running=false
        sleep 0.02
    done
}

# Port -1 makes the server pick a free one.
start_broker() {
    : >"$work/broker.log"
    "$nats_server" --addr 127.0.0.1 --port "${port:--1}" --jetstream --store_dir "$work/store" \
        >>"$work/broker.log" 2>&1 &
    broker=$!
    await_line "$broker" broker "Server is ready"
    port=$(sed -n 's/.*client connections on 127.0.0.1:\([0-9]*\).*/\1/p' "$work/broker.log")
}

start_region() {
    "$program" run "${regions[$1]}" --server "nats://127.0.0.1:$port" "${job[@]}" \
        >>"$work/${regions[$1]}.log" 2>&1 &
    pids[$1]=$!
}

await_save() {
    await_line "${pids[$1]}" "${regions[$1]}" "saved tick $2\$"
}

crash() {
    local status=0
    { kill -KILL "$1" && wait "$1"; } 2>/dev/null || status=$?
    [ "$status" = 137 ] || fail "$2 had ended before it could be killed; give it more --ticks"
    echo "killed $2"
}

start_broker
echo "nats-server is on port $port; running ${#regions[@]} regions for $ticks ticks"
for nth in "${!regions[@]}"; do
    start_region "$nth"
done

if $verify; then
    await_save 3 50
    # Some ticks later, so that there is something to replay.
    sleep 0.05
    crash "${pids[3]}" "region ${regions[3]}"
    start_region 3
    await_line "${pids[3]}" "${regions[3]}" "starts at tick [1-9]"
    grep "starts at tick [1-9]" "$work/${regions[3]}.log"

    await_save 0 100
    crash "$broker" "the broker"
    sleep 0.5
    start_broker
    echo "the broker is back"
fi

failures=0
for nth in "${!regions[@]}"; do
    wait "${pids[$nth]}" || failures=$((failures + 1))
    grep -v -e "saved tick" -e "starts at tick" "$work/${regions[$nth]}.log" || true
done
[ "$failures" = 0 ] || fail "$failures regions stopped with an error"
echo "the broker's store takes $(du -sk "$work/store" | cut -f1) KiB"

if $verify; then
    grep -q "broker: disconnected" "$work"/?-?.log || fail "the run was over before the broker's end"
    if [ "$cargo_bytes" -gt $((1 << 20)) ]; then
        grep -q "split [1-9]" "$work/0-0.log" || fail "no letter was split"
    fi
    "$program" verify "${job[@]}"
fi
