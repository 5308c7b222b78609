# Shared by the scripts here.

install_package() {
    local root=()
    [ "$(id -u)" = 0 ] || root=(sudo)
    "${root[@]}" apt-get update -qq >&2
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >&2
}

# Packages both crates, and unpacks them in a folder.
unpack_crates() {
    cargo package --quiet --allow-dirty --no-verify --target-dir "$1/packaged" \
        -p slotwise-ecs-derive -p slotwise-ecs
    for crate in "$1"/packaged/package/*.crate; do
        tar -xzf "$crate" -C "$1"
    done
}
